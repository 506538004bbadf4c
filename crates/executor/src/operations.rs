//! Hands each operation to the module that its name starts with.

use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::operation::Operation;
use serde_json::Value;

use crate::service::Shared;
use crate::{agent, background, knowledge, mcp, snapshot, workspace};

pub type Replied = Result<Value, Problem>;

pub async fn serve(shared: Arc<Shared>, name: String, body: Value) -> Replied {
    match name.split('.').next() {
        Some("agent") => agent::serve(&name, body).await,
        Some("background") => background::serve(shared, &name, body).await,
        Some("knowledge") => knowledge::serve(shared, &name, body).await,
        Some("mcp") => mcp::serve(shared, &name, body).await,
        Some("snapshot") => snapshot::serve(shared, &name, body).await,
        Some("workspace") => workspace::serve(shared, &name, body).await,
        _ => Err(unknown(&name)),
    }
}

pub async fn run<O: Operation>(body: Value, work: impl AsyncFnOnce(O) -> Result<O::Output, Problem>) -> Replied {
    let output = work(serde_json::from_value(body).map_err(|_| unknown(O::NAME))?).await?;
    serde_json::to_value(output).map_err(|fault| Problem::new("internal", fault.to_string()))
}

/// The same, on a thread of its own.
pub async fn run_blocking<O: Operation>(
    body: Value,
    work: impl FnOnce(O) -> Result<O::Output, Problem> + Send + 'static,
) -> Replied {
    let on_thread = async |operation| {
        let outcome = tokio::task::spawn_blocking(move || work(operation)).await;
        outcome.unwrap_or_else(|panic| Err(Problem::new("internal", panic.to_string())))
    };
    run::<O>(body, on_thread).await
}

pub fn unknown(name: &str) -> Problem {
    Problem::new("unsupported", format!("this executor cannot do `{name}`")).hint("upgrade it to the daemon's version")
}
