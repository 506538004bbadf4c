//! JSON-RPC on standard input and output, one message a line. A line that is no message gets an error, and that is all.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use agent_client_protocol_schema::v1::Error;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};
use tokio::sync::mpsc;

/// Above the largest body that the daemon takes.
const MAX_LINE_MIB: usize = 32;
const LINES_AHEAD: usize = 16;

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// To a request of ours. An error has no `result`.
    Reply {
        id: Value,
        result: Option<Value>,
    },
    Junk {
        id: Value,
        error: Error,
    },
}

/// Reads on a thread of its own, so that an editor is never stuck writing while we are stuck writing to it.
pub fn messages() -> mpsc::Receiver<Message> {
    let (sender, messages) = mpsc::channel(LINES_AHEAD);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(message)) = next_message(&mut input) {
            if sender.blocking_send(message).is_err() {
                break;
            }
        }
    });
    messages
}

fn next_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (limit, mut line) = (MAX_LINE_MIB << 20, Vec::new());
    while line.trim_ascii().is_empty() {
        line.clear();
        if input.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    if line.len() > limit && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let cause = format!("the message is larger than {MAX_LINE_MIB} MiB; attach less, or name the files instead");
        return Ok(Some(junk(request_id(&line), Error::invalid_request(), cause)));
    }
    Ok(Some(match serde_json::from_slice(&line) {
        Ok(message) => sort(message),
        Err(fault) => junk(request_id(&line), Error::parse_error(), format!("the line is not JSON: {fault}")),
    }))
}

fn sort(mut message: Value) -> Message {
    let mut take = |name| message.as_object_mut().and_then(|fields| fields.remove(name));
    let (params, is_current) =
        (take("params").filter(|params| !params.is_null()), take("jsonrpc") == Some("2.0".into()));
    let params = params.unwrap_or_else(|| json!({}));
    match (take("id"), take("method"), take("result"), take("error")) {
        (Some(id), Some(Value::String(method)), ..) if is_current && is_id(&id) => {
            Message::Request { id, method, params }
        }
        (None, Some(Value::String(method)), ..) if is_current => Message::Notification { method, params },
        (Some(id), None, _, Some(error)) if !error.is_null() => Message::Reply { id, result: None },
        (Some(id), None, result @ Some(_), _) => Message::Reply { id, result },
        (id, ..) => {
            let cause = "a line must hold one JSON-RPC 2.0 request, notification or response";
            junk(id.filter(is_id).unwrap_or_default(), Error::invalid_request(), cause.to_owned())
        }
    }
}

fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_i64() || id.is_null()
}

fn junk(id: Value, mut error: Error, cause: String) -> Message {
    error.message = cause;
    Message::Junk { id, error }
}

/// The id of a request that is broken further on, so that the editor does not wait on it for ever.
fn request_id(line: &[u8]) -> Value {
    #[derive(Default)]
    struct Head {
        id: Value,
        has_method: bool,
    }

    impl<'de> Visitor<'de> for &mut Head {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<Fields: MapAccess<'de>>(self, mut fields: Fields) -> Result<(), Fields::Error> {
            while let Some(name) = fields.next_key::<String>()? {
                self.has_method |= name == "method";
                if name == "id" {
                    self.id = fields.next_value()?;
                } else {
                    fields.next_value::<IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut head = Head::default();
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(&mut head);
    if head.has_method && is_id(&head.id) { head.id } else { Value::Null }
}

pub fn respond(id: &Value, outcome: Result<Value, Error>) {
    send(&match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    });
}

pub fn notify(method: &str, params: Value) {
    send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

/// Gives the id that the reply will have.
pub fn request(method: &str, params: Value) -> u64 {
    static SENT: AtomicU64 = AtomicU64::new(0);
    let id = SENT.fetch_add(1, Ordering::Relaxed) + 1;
    send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    id
}

/// Blocks, so a slow editor slows its streams and nothing piles up. One that is gone closes our input too.
fn send(message: &Value) {
    let mut output = io::stdout().lock();
    let _ = output.write_all(format!("{message}\n").as_bytes()).and_then(|()| output.flush());
}
