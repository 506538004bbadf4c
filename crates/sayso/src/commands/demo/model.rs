//! The demo's model: a script served over the OpenAI chat API.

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

use super::script::reply;

/// Serves until the program ends, and gives the base URL. `pace` is the pause before each word.
pub async fn serve(pace: Duration) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let routes =
        Router::new().route("/v1/chat/completions", post(move |Json(request)| async move { stream(&request, pace) }));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

fn stream(request: &Value, pace: Duration) -> impl IntoResponse + use<> {
    let messages = request["messages"].as_array().into_iter().flatten();
    let said_by = |role: &str| -> Vec<String> {
        messages
            .clone()
            .filter(|message| message["role"] == role)
            .map(|message| message["content"].to_string())
            .collect()
    };
    let results = said_by("tool");
    let (text, call) = reply(&said_by("user").concat(), &results);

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
