//! Every way in which a request can fail, as a status with a cause and a way out.

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use sayso_core::api::{ErrorReply, Problem};
use sayso_core::interaction::Interaction;
use sayso_core::session::Refusal;
use sayso_core::text::first_line;

use super::cluster::Elsewhere;
use crate::runtime::Fault;
use crate::store::StoreError;

pub type Result<T> = std::result::Result<T, ApiError>;

const REPEATED: &str = "idempotency_key_in_use";

#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    reply: Box<ErrorReply>,
    retry_after_seconds: Option<u64>,
    elsewhere: Option<Elsewhere>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self::with(status, Problem { code: code.to_owned(), message: message.into(), hint: None })
    }

    pub fn with(status: StatusCode, error: Problem) -> Self {
        Self {
            status,
            reply: Box::new(ErrorReply { error, interaction: None }),
            retry_after_seconds: None,
            elsewhere: None,
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.reply.error.hint = Some(hint.into());
        self
    }

    pub fn code(mut self, code: &str) -> Self {
        code.clone_into(&mut self.reply.error.code);
        self
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid", message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", message)
    }

    /// The same for what does not exist and for what is another owner's.
    pub fn not_found(kind: &str, id: impl ToString) -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("there is no {kind} `{}`", first_line(&id.to_string(), 80)),
        )
    }

    pub fn no_route(request: &Request) -> Self {
        Self::not_found("route", request.uri().path()).hint("GET /openapi.json lists the routes")
    }

    pub fn wrong_method(request: &Request) -> Self {
        let message = format!("this route does not take {}", request.method());
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
            .hint("GET /openapi.json lists the routes")
    }

    pub fn already_resolved(winner: Interaction) -> Self {
        let status = serde_json::to_value(winner.status).unwrap_or_default();
        let by = winner.resolved_by.as_ref().and_then(|by| by.owner.as_ref()).map(|owner| format!(" by {owner}"));
        let message = format!("too late: the request is already {status}{}", by.unwrap_or_default());
        let mut error = Self::new(StatusCode::CONFLICT, "already_resolved", message);
        error.reply.interaction = Some(Box::new(winner));
        error
    }

    pub fn is_repeat(&self) -> bool {
        self.reply.error.code == REPEATED
    }

    pub fn problem(self) -> Problem {
        self.reply.error
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.reply)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(seconds) = self.retry_after_seconds {
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        if let Some(elsewhere) = self.elsewhere {
            response.extensions_mut().insert(elsewhere);
        }
        response
    }
}

impl From<StoreError> for ApiError {
    fn from(fault: StoreError) -> Self {
        let message = fault.to_string();
        match fault {
            StoreError::Unavailable(_) | StoreError::Conflict | StoreError::Fenced => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "store_unavailable", message)
                    .hint("nothing was changed; check that the daemon's database runs and has room, then try again")
                    .retry_after(1)
            }
            StoreError::Uncertain(_) => Self::new(StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown", message)
                .hint("look whether it took effect, or repeat it with the same Idempotency-Key")
                .retry_after(1),
            StoreError::Repeated => Self::new(StatusCode::CONFLICT, REPEATED, message),
            StoreError::Unreadable(_) | StoreError::Unfit(_) | StoreError::InUse(_) | StoreError::TooNew { .. } => {
                tracing::error!("{message}");
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "unreadable", message)
                    .hint("other sessions are not affected; restore the database from a backup to get this back")
            }
        }
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        let message = fault.to_string();
        match fault {
            Fault::NoSession => Self::new(StatusCode::NOT_FOUND, "not_found", message),
            Fault::ExecutorAway => Self::new(StatusCode::SERVICE_UNAVAILABLE, "executor_away", message)
                .hint("`sayso doctor` says why; a daemon started with --no-executor has none")
                .retry_after(1),
            Fault::Elsewhere(executor) => Self {
                elsewhere: Some(Elsewhere(executor)),
                ..Self::new(StatusCode::SERVICE_UNAVAILABLE, "node_unreachable", message).retry_after(1)
            },
            Fault::Executor(problem) => {
                let status = match problem.code.as_str() {
                    "not_found" => StatusCode::NOT_FOUND,
                    "conflict" | "unsaved_work" | "unsupported" | "no_checkpoints" => StatusCode::CONFLICT,
                    "forbidden" => StatusCode::FORBIDDEN,
                    "too_large" => StatusCode::PAYLOAD_TOO_LARGE,
                    "quota" => StatusCode::TOO_MANY_REQUESTS,
                    "internal" | "unavailable" => StatusCode::SERVICE_UNAVAILABLE,
                    _ => StatusCode::UNPROCESSABLE_ENTITY,
                };
                Self::with(status, problem)
            }
            Fault::DriverFailed => {
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message).hint("the daemon's log has more")
            }
            Fault::Store(fault) => fault.into(),
            Fault::Refused(Refusal::Closed) => {
                Self::new(StatusCode::CONFLICT, "session_closed", message).hint("start a new session")
            }
            Fault::Refused(Refusal::Subagent) => {
                Self::new(StatusCode::CONFLICT, "subagent", message).hint("use the session at the top of its tree")
            }
            Fault::Refused(Refusal::Busy) => {
                Self::new(StatusCode::CONFLICT, "in_use", message).hint("wait for it to end, or cancel it")
            }
            Fault::Refused(Refusal::NotPending) => Self::new(StatusCode::CONFLICT, "already_resolved", message),
            Fault::Refused(Refusal::BadAnswer(_)) => Self::invalid(message),
            Fault::Refused(Refusal::Forbidden(_)) => Self::forbidden(message),
            Fault::Refused(Refusal::QueueFull(_)) => Self::new(StatusCode::TOO_MANY_REQUESTS, "queue_full", message)
                .hint("wait for a turn to end, or cancel some"),
        }
    }
}
