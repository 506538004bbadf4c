//! Turns a failure into the protocol's error. Editors show only `message`, so it holds the way out too.

use agent_client_protocol_schema::v1::Error;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::failure::{Exit, Failure};

pub type Result<T = Value> = std::result::Result<T, Error>;

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let mut error = match (failure.code(), failure.exit) {
            ("no_model" | "unauthorized", _) => Self::auth_required(),
            ("not_found", _) => Self::resource_not_found(None),
            (_, Exit::Usage) => Self::invalid_params(),
            _ => Self::internal_error(),
        };
        error.message = sentence(&failure);
        error.data(failure.reply.map(|reply| json!(reply.error)))
    }
}

pub fn sentence(failure: &Failure) -> String {
    match failure.reply.as_ref().and_then(|reply| reply.error.hint.as_ref()) {
        Some(hint) => format!("{}; {hint}", failure.message()),
        None => failure.message().to_owned(),
    }
}

pub fn invalid(cause: impl Into<String>) -> Error {
    Failure::usage(cause).into()
}

pub fn parse<Params: DeserializeOwned>(params: Value) -> Result<Params> {
    serde_json::from_value(params).map_err(|fault| invalid(format!("bad `params`: {fault}")))
}
