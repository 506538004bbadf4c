//! The demo's model: a script served over the OpenAI chat API. It reads the real results, and claims nothing else.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::project::{BUG, FAILED, FIX, PASSED, SOURCE_FILE, TEST_COMMAND};

/// Serves until the program ends, and gives the base URL. `pace` is the pause before each word.
pub async fn serve(pace: Duration) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let routes =
        Router::new().route("/v1/chat/completions", post(move |Json(request)| async move { stream(&request, pace) }));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

/// What it says and calls next, given the results of its calls so far.
fn reply(results: &[String]) -> (&'static str, Option<(&'static str, Value)>) {
    let run_tests = |reason| Some(("shell", json!({"command": TEST_COMMAND, "reason": reason})));
    match results {
        [] => ("I'll run the tests first, to see what fails.", run_tests("See which test fails")),
        [tests] if tests.contains(FAILED) => {
            ("The year 2000 fails. Let me read the code.", Some(("read_file", json!({"path": SOURCE_FILE}))))
        }
        [_, source] if source.contains(BUG) => (
            "It rules out every century, but a century that divides by 400 is a leap year.",
            Some(("edit_file", json!({"path": SOURCE_FILE, "old_string": BUG, "new_string": FIX}))),
        ),
        [_, _, _] => ("Now I'll run the tests again.", run_tests("Check the fix")),
        [_, _, _, tests] if tests.contains(PASSED) => {
            ("Fixed: is_leap_year missed the 400-year rule. All four tests pass now.", None)
        }
        _ => ("I have not seen the tests pass. A real model would try another way, but my script ends here.", None),
    }
}

fn stream(request: &Value, pace: Duration) -> impl IntoResponse + use<> {
    let messages = request["messages"].as_array().into_iter().flatten();
    let results: Vec<String> =
        messages.filter(|message| message["role"] == "tool").map(|message| message["content"].to_string()).collect();
    let (text, call) = reply(&results);

    let chunk = |delta: Value, finish_reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        format!(
            "data: {}\n\n",
            json!({"id": "demo", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": [choice]})
        )
    };
    let mut chunks: Vec<String> = text.split_inclusive(' ').map(|word| chunk(json!({"content": word}), None)).collect();
    chunks.push(match call {
        Some((name, input)) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": format!("call_{}", results.len()), "type": "function", "function": function});
            chunk(json!({"tool_calls": [call]}), Some("tool_calls"))
        }
        None => chunk(json!({}), Some("stop")),
    });
    chunks.push("data: [DONE]\n\n".to_owned());
    let paced = futures_util::stream::iter(chunks).then(move |chunk| async move {
        tokio::time::sleep(pace).await;
        Ok::<_, Infallible>(chunk)
    });
    ([("content-type", "text/event-stream")], Body::from_stream(paced))
}
