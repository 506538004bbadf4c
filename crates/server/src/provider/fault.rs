//! Why one request failed, whether another may do better, and what to tell a person.

use std::time::Duration;

use serde_json::Value;

use super::CONTEXT_FULL;
use super::endpoint::WORKSPACE_VARIABLE;
use super::wire::{Concessions, MAX_BLOCKS, MAX_REPLY_MIB, text_at};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a model request failed")]
pub(super) enum Fault {
    /// No connection was made.
    Unreachable(String),
    /// The connection ended before any answer.
    Dropped(String),
    /// A reply began and did not end.
    BrokeOff(String),
    Stalled(Duration),
    Refused(Refusal),
    /// To this address. It is not followed, since the key would go along.
    Redirected(String),
    /// The server answered with this in place of a reply.
    NotThisApi(&'static str),
    TooLarge,
}

/// An error that the provider itself reported.
#[derive(Debug, PartialEq)]
pub(super) struct Refusal {
    status: u16,
    message: String,
    /// The whole body in lower case. Servers agree on no field for the kind of an error, but do on the words.
    clues: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reason {
    Key,
    Workspace,
    Quota,
    Model,
    Context,
    Access,
    Rate,
    Outage,
    Request,
}

/// Who was asked, in words that are safe to show.
pub(super) struct Subject<'a> {
    pub provider: &'a str,
    pub name: &'a str,
    pub url: &'a str,
}

pub(super) struct Explanation {
    pub code: &'static str,
    pub cause: String,
    pub way_out: String,
}

impl Fault {
    /// Finds an error object inside a 200.
    pub fn check(object: &Value) -> Result<(), Self> {
        let error = &object["error"];
        let is_error =
            error.as_object().is_some_and(|fields| !fields.is_empty()) || !text_at(object, "error").is_empty();
        if is_error || object["type"] == "error" || object["object"] == "error" {
            return Err(Self::Refused(Refusal::new(None, &object.to_string(), None)));
        }
        Ok(())
    }

    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Dropped(_) | Self::BrokeOff(_) | Self::Stalled(_) => true,
            Self::Refused(refusal) => matches!(refusal.reason(), Reason::Rate | Reason::Outage),
            Self::Redirected(_) | Self::NotThisApi(_) | Self::TooLarge => false,
        }
    }

    pub fn explain(&self, subject: &Subject<'_>) -> Explanation {
        let Subject { provider, url, .. } = subject;
        let check_address = "check the provider's base URL and `api`";
        let (code, cause, way_out) = match self {
            Self::Unreachable(cause) => (
                "provider_unreachable",
                format!("cannot connect to {provider} at {url}: {cause}"),
                if cause.contains("certificate") {
                    "add its certificate authority to the system's store or SSL_CERT_FILE, and run `sayso restart`"
                } else {
                    "check that the server runs, the network is up and the base URL is right"
                },
            ),
            Self::Dropped(cause) => {
                ("provider_error", format!("{provider} at {url} hung up without an answer: {cause}"), check_address)
            }
            Self::BrokeOff(cause) => {
                ("provider_error", format!("the reply of {provider} broke off: {cause}"), TRY_LATER)
            }
            Self::Stalled(time) => (
                "provider_stalled",
                format!("{provider} stalled: no part of a reply came for {} s", time.as_secs()),
                "if the model is this slow, raise `stall_timeout_seconds` under [turns]",
            ),
            Self::Refused(refusal) => return refusal.explain(subject),
            Self::Redirected(to) => (
                "bad_reply",
                format!("{provider} at {url} redirects to {to}"),
                "a key never follows a redirect, so change the base URL if you trust that address",
            ),
            Self::NotThisApi(what) => ("bad_reply", format!("{provider} at {url} answered with {what}"), check_address),
            Self::TooLarge => (
                "reply_too_large",
                format!("the reply of {provider} passed {MAX_REPLY_MIB} MiB or {MAX_BLOCKS} blocks"),
                "set `max_output_tokens` for the model",
            ),
        };
        Explanation { code, cause, way_out: way_out.to_owned() }
    }
}

const TRY_LATER: &str = "send a prompt to go on, later or with another model";

impl Refusal {
    /// With no `status`, the body says which one is meant.
    pub fn new(status: Option<u16>, body: &str, retry_after: Option<Duration>) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let top = parsed.get(0).unwrap_or(&parsed);
        let error = top.get("error").unwrap_or(top);
        let said = [&error["message"], error, &top["detail"]].into_iter().find_map(Value::as_str).unwrap_or(body);
        let message = if said.trim_start().starts_with('<') { "a web page" } else { said.trim() };
        // OpenRouter passes on the real provider's words here.
        let message = format!("{message} {}", text_at(&error["metadata"], "raw")).trim().to_owned();
        let status = status.unwrap_or_else(|| implied_status(error));
        Self { status, message, clues: body.to_lowercase(), retry_after }
    }

    /// The wait that the message asks for. An error inside a stream has no header for it, and Gemini sends none.
    pub fn wait_in_words(&self) -> Option<Duration> {
        let message = self.message.to_lowercase();
        let (_, rest) =
            ["try again in ", "retry in ", "retry after "].into_iter().find_map(|lead| message.split_once(lead))?;
        let words: Vec<&str> = rest.split_whitespace().take(2).collect();
        let wait = [2, 1].into_iter().find_map(|count| {
            words.get(..count)?.join(" ").trim_end_matches(['.', ',']).parse::<jiff::SignedDuration>().ok()
        });
        wait?.try_into().ok()
    }

    fn says(&self, clues: &[&str]) -> bool {
        clues.iter().any(|clue| self.clues.contains(clue))
    }

    fn reason(&self) -> Reason {
        const QUOTA: &[&str] = &[
            "insufficient_quota",
            "credit balance",
            "credit_balance",
            "insufficient balance",
            "spend_limit",
            "api usage limits",
            "usage_limit",
            "billing_hard_limit",
            "billing_not_active",
            "exceeded_current_quota_error",
        ];
        const CONTEXT: &[&str] = &[
            "context length",
            "context_length",
            "context window",
            "context size",
            "prompt is too long",
            "input token count",
            "context limit",
            "context_size",
            "maximum model length",
            "maximum prompt length",
            "prompt too long",
            "input is too long",
            "input tokens exceed",
            "exceeded model token limit",
            "reduce the length of the messages",
        ];
        const KEY: &[&str] = &["valid api key", "invalid_api_key", "api_key_invalid", "incorrect api key"];
        const MODEL: &[&str] = &["model_not_found", "not a valid model", "invalid model", "model not exist"];
        match self.status {
            401 => Reason::Key,
            402 => Reason::Quota,
            _ if self.says(QUOTA) => Reason::Quota,
            429 if self.says(&["request too large"]) => Reason::Request,
            429 => Reason::Rate,
            413 => Reason::Context,
            _ if self.says(CONTEXT) => Reason::Context,
            400 if self.says(&["anthropic-workspace-id"]) => Reason::Workspace,
            _ if self.says(KEY) => Reason::Key,
            _ if self.says(MODEL) => Reason::Model,
            404 if self.says(&["model"]) && self.message != "a web page" => Reason::Model,
            403 => Reason::Access,
            408 | 409 | 425 | 500 | 502.. => Reason::Outage,
            _ => Reason::Request,
        }
    }

    /// What else to change, if the provider's words name something that a request can spare or supply.
    pub fn concede(&self, mut concessions: Concessions) -> Concessions {
        const UNKNOWN: &[&str] = &["unsupported", "not permitted", "not allowed", "unknown", "unrecognized"];
        const DISOWNED: &[&str] = &[
            "invalid `signature`",
            "latest assistant message cannot be modified",
            "assistant message cannot be `thinking`",
            "must contain thinking",
            "corrupted thought signature",
            "invalid_encrypted_content",
            "items are not persisted",
            "was provided without its required",
        ];
        if matches!(self.status, 400 | 422) {
            concessions.no_reasoning |= self.says(&["set reasoning_effort to 'none'"]);
            concessions.no_stream_options |= self.says(&["stream_options"]);
            concessions.no_summary |= self.says(&["reasoning.summary", "reasoning summaries"]);
            concessions.no_reasoning_items |= self.says(&["encrypted content is not supported"]);
            concessions.stand_in_reasoning |=
                self.says(&["reasoning_content"]) && self.says(&["must be passed back", "missing"]);
            concessions.stand_in_signatures |= self.says(&["missing a thought_signature"]);
            concessions.no_opaque_fields |=
                self.says(&["messages"]) && self.says(&["reasoning", "extra_content"]) && self.says(UNKNOWN);
        }
        if matches!(self.status, 400 | 404 | 422) {
            concessions.no_opaque_fields |= self.says(DISOWNED);
            concessions.no_cache_control |= self.says(&["cache_control"]);
        }
        concessions
    }

    /// Servers refuse a picture with any status, and not all of them name it.
    pub fn may_be_about_images(&self) -> bool {
        match self.reason() {
            Reason::Request if matches!(self.status, 400 | 415 | 422) => true,
            Reason::Request | Reason::Model | Reason::Outage => self.says(&["image", "multimodal"]),
            Reason::Key | Reason::Workspace | Reason::Quota | Reason::Context | Reason::Access | Reason::Rate => false,
        }
    }

    fn explain(&self, Subject { provider, name, url }: &Subject<'_>) -> Explanation {
        let (code, what, way_out) = match self.reason() {
            Reason::Key => ("invalid_key", "refused the key".into(), format!("run `sayso login {provider}`")),
            Reason::Workspace => (
                "invalid_key",
                "needs the key's workspace".into(),
                format!(
                    "run `sayso login {provider}` with a key made for one workspace, or set {WORKSPACE_VARIABLE} and \
                     run `sayso restart`"
                ),
            ),
            Reason::Quota => (
                "no_quota",
                "has no credit or quota left for this key".into(),
                "top up the account, or use another model".into(),
            ),
            Reason::Model => (
                "model_not_found",
                format!("has no model `{name}`"),
                "name another with --model or `model` in the settings".into(),
            ),
            Reason::Context => (
                CONTEXT_FULL,
                format!("finds the conversation too long for `{name}`"),
                "start a new session, or use a model with a larger context".into(),
            ),
            Reason::Access => {
                ("access_denied", "denied access".into(), format!("check that the key may use `{name}` from here"))
            }
            Reason::Rate => ("rate_limited", "is limiting the rate of requests".into(), TRY_LATER.into()),
            Reason::Outage => ("provider_error", "failed".into(), TRY_LATER.into()),
            Reason::Request if self.says(&["use /v1/responses"]) => (
                "request_refused",
                format!("does not take this request for `{name}` on Chat Completions"),
                format!("set `api = \"openai-responses\"` under [providers.{provider}]"),
            ),
            Reason::Request => (
                "request_refused",
                format!("at {url} refused the request"),
                "check the provider's base URL and the model's settings".into(),
            ),
        };
        let said = if self.message.is_empty() { String::new() } else { format!(": {}", self.message) };
        Explanation { code, cause: format!("{provider} {what} ({}){said}", self.status), way_out }
    }
}

fn implied_status(error: &Value) -> u16 {
    let given = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let named = match text_at(error, "code") {
        "rate_limit_exceeded" => Some(429),
        code if ["invalid_prompt", "image", "policy", "mismatch"].iter().any(|word| code.contains(word)) => Some(400),
        _ => None,
    };
    given.filter(|code| (400..600).contains(code)).or(named).unwrap_or(match text_at(error, "type") {
        "invalid_request_error" => 400,
        "authentication_error" => 401,
        "billing_error" => 402,
        "permission_error" => 403,
        "not_found_error" => 404,
        "request_too_large" => 413,
        "rate_limit_error" => 429,
        "overloaded_error" => 529,
        _ => 500,
    })
}
