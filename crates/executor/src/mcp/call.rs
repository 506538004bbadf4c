//! Carries out one call of a server's tool. Its clock stands still while a person is asked.

use std::sync::Arc;
use std::time::Duration;

use sayso_core::protocol::Start;
use sayso_core::text::{first_line, head_and_tail};
use sayso_core::tool::{McpCall, Outcome, STORED_OUTPUT_BYTES, ToolResult};
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::connection::{Connection, Failure};
use super::pool::Slot;
use super::recipe::Recipe;
use super::{questions, result};
use crate::service::Shared;

/// How often a stateless server may come back for more input.
const MAX_ROUNDS: usize = 100;
/// Between rounds in which it asks for nothing.
const ROUND_PAUSE: Duration = Duration::from_millis(250);
const UNSURE: &str = "The call may have taken effect, and was not repeated.";

pub async fn run(
    shared: &Arc<Shared>,
    start: &Start,
    call: &McpCall,
    cancel: impl Future<Output = ()>,
    output: impl FnMut(u64, &str),
) -> ToolResult {
    let name = &call.server;
    let Some(permitted) = &start.mcp_server else {
        return ToolResult::new(Outcome::Error, format!("This session has no MCP server `{name}` that it may use."));
    };
    let slot = match Recipe::new(permitted, &start.place, &start.env) {
        Ok(recipe) => shared.mcp.pool.slot(recipe),
        Err(cause) => return ToolResult::new(Outcome::Error, not_started(name, &cause)),
    };
    let mut result = tokio::select! {
        biased;
        () = cancel => ToolResult::new(Outcome::Interrupted, format!("Interrupted. {UNSURE}")),
        done = carry_out(shared, &slot, start, call, output) => {
            done.unwrap_or_else(|problem| ToolResult::new(Outcome::Error, problem))
        }
    };
    let output = slot.recipe.mask(result.output);
    result.truncated = output.len() > STORED_OUTPUT_BYTES;
    result.output = head_and_tail(&output, STORED_OUTPUT_BYTES).into_owned();
    result
}

fn not_started(name: &str, cause: &str) -> String {
    format!("Nothing was done, since the MCP server `{name}` did not start: {cause}")
}

async fn carry_out(
    shared: &Arc<Shared>,
    slot: &Arc<Slot>,
    start: &Start,
    call: &McpCall,
    mut output: impl FnMut(u64, &str),
) -> Result<ToolResult, String> {
    let name = &call.server;
    let (mut connection, catalogue) = slot.connect(shared).await.map_err(|cause| not_started(name, &cause))?;
    let tool = catalogue.own_name(&call.tool).ok_or(format!("The MCP server `{name}` has no tool `{}`.", call.tool))?;
    let first = json!({"name": tool, "arguments": call.arguments});
    let (mut params, mut offset) = (first.clone(), 0);
    let mut show = |progress: &Value| {
        let line = slot.recipe.mask(progress_line(progress));
        output(offset, &line);
        offset += line.len() as u64;
    };
    for _ in 0..MAX_ROUNDS {
        let reply = tokio::select! {
            reply = connection.call(&start.call, &params, &mut show) => reply,
            cause = time_out(slot.recipe.timeout(), connection.asking()) => Err(Failure::Broken(cause)),
        };
        let returned = reply.map_err(|failure| explain(slot, &connection, failure))?;
        match returned["resultType"].as_str() {
            None | Some("complete") => return Ok(result::convert(&returned)),
            Some("input_required") => {}
            Some(other) => {
                let kind = first_line(other, 80);
                return Err(format!("The MCP server `{name}` gave a result of the unknown type `{kind}`. {UNSURE}"));
            }
        }
        params = first.clone();
        supply(shared, start, name, &returned, &mut params).await?;
        // A stateless server may have died while the person took their time.
        connection = slot.connect(shared).await.map_err(|cause| format!("The MCP server `{name}` is gone: {cause}"))?.0;
    }
    Err(format!("The MCP server `{name}` still wanted more after {MAX_ROUNDS} rounds. {UNSURE}"))
}

fn explain(slot: &Slot, connection: &Arc<Connection>, failure: Failure) -> String {
    let name = slot.recipe.name();
    match failure {
        Failure::Refused(cause) => format!("The MCP server `{name}` answered with an error: {cause}"),
        Failure::Broken(cause) => {
            slot.retire(connection);
            format!("The MCP server `{name}` failed: {}\n{UNSURE}", slot.explain(&cause, connection.traces()))
        }
    }
}

/// Adds to `params` what an `input_required` result asks for.
async fn supply(shared: &Shared, start: &Start, name: &str, asked: &Value, params: &mut Value) -> Result<(), String> {
    let mut responses = Map::new();
    for (key, request) in asked["inputRequests"].as_object().into_iter().flatten() {
        let response = match request["method"].as_str().unwrap_or_default() {
            "elicitation/create" => questions::elicit(shared, &start.call, name, &request["params"]).await,
            method => Err(format!("`{}` is not offered", first_line(method, 80))),
        };
        let response = response.map_err(|cause| format!("The MCP server `{name}` asked for too much: {cause}."))?;
        responses.insert(key.clone(), response);
    }
    if responses.is_empty() {
        sleep(ROUND_PAUSE).await;
    } else {
        params["inputResponses"] = responses.into();
    }
    if let Some(state) = asked["requestState"].as_str() {
        params["requestState"] = state.into();
    }
    Ok(())
}

/// Returns once `limit` has passed with no question open.
async fn time_out(limit: Duration, mut asking: watch::Receiver<usize>) -> String {
    let mut left = limit;
    loop {
        let since = Instant::now();
        if !timeout(left, asking.wait_for(|asking| *asking > 0)).await.is_ok_and(|asked| asked.is_ok()) {
            return format!("it gave no answer within {} s, its `timeout_seconds`", limit.as_secs());
        }
        left = left.saturating_sub(since.elapsed());
        let _ = asking.wait_for(|asking| *asking == 0).await;
    }
}

fn progress_line(params: &Value) -> String {
    let done = params["progress"].as_f64().unwrap_or_default();
    let total = params["total"].as_f64().map(|total| format!("/{total}")).unwrap_or_default();
    let line = format!("[{done}{total}] {}", first_line(params["message"].as_str().unwrap_or_default(), 1000));
    format!("{}\n", line.trim_end())
}
