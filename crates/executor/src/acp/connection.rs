//! JSON-RPC with an agent's process, one message on each line. What else it prints is kept to explain a failure.

use std::collections::VecDeque;
use std::time::Duration;

use sayso_core::api::Problem;
use sayso_core::text::head_and_tail;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::agent::Launched;
use crate::mend::mended;
use crate::process::{Commands, ErrorTail, Program};

const MAX_LINE_BYTES: usize = 16 * 1024 * 1024;
/// The most that an agent may print between two messages.
const MAX_JUNK_BYTES: usize = 1024 * 1024;
/// An agent with this many messages unread has stopped reading.
const MAX_UNREAD: usize = 4096;
const MAX_ERROR_BYTES: usize = 4096;
/// How long an agent that has closed its output gets to exit.
const LAST_WORDS: Duration = Duration::from_secs(2);
const MAX_READ_AHEAD: usize = 64;
const NO_SUCH_METHOD: i64 = -32601;
pub const BAD_PARAMS: i64 = -32602;

/// Dropping it ends the agent.
pub struct Connection {
    program: Program,
    output: BufReader<pipe::Receiver>,
    outgoing: mpsc::Sender<Vec<u8>>,
    writer: JoinSet<()>,
    errors: ErrorTail,
    line: Vec<u8>,
    read_ahead: VecDeque<Result<Incoming, Fault>>,
    junk_bytes: usize,
    requests_made: u64,
}

pub enum Incoming {
    Response { id: u64, outcome: Result<Value, Fault> },
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
}

pub enum Fault {
    /// The agent answered with an error.
    Refused {
        code: i64,
        message: String,
    },
    /// It cannot be talked to any more, for this reason.
    Broken(String),
    Silent(Duration),
}

impl Connection {
    pub fn new(Launched { program, mut input, output, errors }: Launched) -> Self {
        let ((outgoing, mut to_write), mut writer) = (mpsc::channel::<Vec<u8>>(MAX_UNREAD), JoinSet::new());
        writer.spawn(async move {
            while let Some(line) = to_write.recv().await {
                // An agent that has closed its input is about to exit, and that says more.
                let _ = input.write_all(&line).await;
            }
        });
        let output = BufReader::with_capacity(64 * 1024, output);
        let (line, read_ahead) = Default::default();
        Self { program, output, outgoing, writer, errors, line, read_ahead, junk_bytes: 0, requests_made: 0 }
    }

    /// Gives the id that its response will have.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.requests_made += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests_made, "method": method, "params": params}));
        self.requests_made
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn respond(&self, id: &Value, result: Value) {
        self.send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    /// For a request that nobody is going to be asked about.
    pub fn turn_down(&self, id: &Value, method: &str) {
        match method {
            "session/request_permission" => self.respond(id, json!({"outcome": {"outcome": "cancelled"}})),
            "elicitation/create" => self.respond(id, json!({"action": "cancel"})),
            _ => self.refuse(id, NO_SUCH_METHOD, "Method not found"),
        }
    }

    pub fn refuse(&self, id: &Value, code: i64, message: &str) {
        self.send(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}));
    }

    fn send(&self, message: Value) {
        let _ = self.outgoing.try_send(format!("{message}\n").into_bytes());
    }

    /// Cancel-safe. All that the agent wrote before it died is read first.
    pub async fn next(&mut self) -> Result<Incoming, Fault> {
        match self.read_ahead.pop_front() {
            Some(incoming) => incoming,
            None => self.read().await,
        }
    }

    /// Waits for the first update that `is_wanted`. It still comes from [`Self::next`], as does all before it.
    /// Cancel-safe.
    pub async fn peek_update(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        for nth in 0..MAX_READ_AHEAD {
            if nth == self.read_ahead.len() {
                let incoming = self.read().await;
                self.read_ahead.push_back(incoming);
            }
            if let Incoming::Notification { params, .. } = self.read_ahead[nth].as_ref().ok()?
                && is_wanted(&params["update"])
            {
                return Some(params["update"].clone());
            }
        }
        None
    }

    async fn read(&mut self) -> Result<Incoming, Fault> {
        loop {
            // The executor has one thread, and a flood must leave some of it to everyone else.
            tokio::task::coop::consume_budget().await;
            let room = (MAX_LINE_BYTES + 1).saturating_sub(self.line.len()) as u64;
            let read = (&mut self.output).take(room).read_until(b'\n', &mut self.line).await;
            if self.line.len() > MAX_LINE_BYTES {
                return Err(Fault::Broken(format!("it sent a line of more than {} MiB", MAX_LINE_BYTES >> 20)));
            }
            if read.is_err() || self.line.is_empty() {
                let ending = timeout(LAST_WORDS, self.program.ended()).await;
                return Err(Fault::Broken(ending.unwrap_or_else(|_| "it closed its output".to_owned())));
            }
            let line = std::mem::take(&mut self.line);
            // A stray print with no newline must not cost the message that follows it.
            let (junk, message) = line.split_at(memchr::memchr(b'{', &line).unwrap_or(0));
            if let Some(incoming) = parse(message) {
                self.errors.note(junk);
                self.junk_bytes = 0;
                return Ok(incoming);
            }
            self.errors.note(&line);
            self.junk_bytes += line.len();
            if self.junk_bytes > MAX_JUNK_BYTES {
                return Err(Fault::Broken(format!(
                    "it printed more than {} MiB that is not ACP",
                    MAX_JUNK_BYTES >> 20
                )));
            }
        }
    }

    /// Adds the last lines that the agent printed.
    pub async fn explain(&self, problem: Problem, lines: usize) -> Problem {
        // Its last words may lie unread in their pipe.
        tokio::time::sleep(Duration::from_millis(20)).await;
        let (message, tail) = (self.errors.mask(problem.message), self.errors.text());
        let tail = tail.rmatch_indices('\n').nth(lines - 1).map_or(tail.as_str(), |(at, _)| &tail[at + 1..]);
        let message = if tail.is_empty() { message } else { format!("{message}\nIts last output:\n{tail}") };
        Problem { message, ..problem }
    }

    /// Closes its input, which lets it save what it holds.
    pub async fn close(mut self, commands: &Commands) {
        self.writer.shutdown().await;
        commands.stop_program(self.program).await;
    }

    /// Its input stays open to the end: an agent takes a closed one for a refusal, and works on.
    pub async fn kill(self, commands: &Commands) {
        commands.kill_program(self.program).await;
    }
}

fn parse(line: &[u8]) -> Option<Incoming> {
    let line = String::from_utf8_lossy(line);
    let read = |line: &str| serde_json::from_str::<Map<String, Value>>(line).ok();
    let mut message = read(&line).or_else(|| line.starts_with('{').then(|| read(&mended(&line)))?)?;
    let mut take = |field: &str| message.remove(field).filter(|value| !value.is_null());
    Some(match (take("id"), take("method")) {
        (id, Some(Value::String(method))) => {
            let params = take("params").unwrap_or_default();
            match id {
                Some(id) => Incoming::Request { id, method, params },
                None => Incoming::Notification { method, params },
            }
        }
        (Some(id), None) => Incoming::Response {
            id: id.as_u64().or_else(|| id.as_str()?.parse().ok())?,
            outcome: take("error").map_or_else(|| Ok(take("result").unwrap_or_default()), |error| Err(refusal(&error))),
        },
        _ => return None,
    })
}

/// Agents put the real cause in `data`.
fn refusal(error: &Value) -> Fault {
    let (data, mut message) =
        (&error["data"], error["message"].as_str().unwrap_or("an error with no message").to_owned());
    let details = [data, &data["details"], &data["message"]].into_iter().find_map(Value::as_str);
    if let Some(details) = details.filter(|details| !message.contains(details)) {
        message = format!("{message}: {details}");
    }
    let message = head_and_tail(&message, MAX_ERROR_BYTES).into_owned();
    Fault::Refused { code: error["code"].as_i64().unwrap_or_default(), message }
}
