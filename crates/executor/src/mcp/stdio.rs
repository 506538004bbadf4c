//! Runs a server as a child, with one JSON message on each line. What else it prints is kept for its failures.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use sayso_core::tool::Access;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::recipe::Recipe;
use super::{MAX_MESSAGE_BYTES, lock};
use crate::mend::mended;
use crate::process::{ErrorTail, Program, Streams};
use crate::service::Shared;

/// How long the pipes get to empty once the server has exited.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// Dropping it stops the server.
pub struct Pipes {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

/// What a server has left to explain a failure.
#[derive(Clone, Default)]
pub struct Traces {
    ending: Arc<Mutex<Option<String>>>,
    tail: ErrorTail,
}

impl Traces {
    pub fn ending(&self) -> Option<String> {
        lock(&self.ending).clone()
    }

    /// The end of its standard error, and of the lines on its standard output that were no messages.
    pub fn tail(&self) -> String {
        self.tail.text()
    }
}

pub async fn start(shared: &Arc<Shared>, recipe: &Recipe, traces: &Traces) -> Result<Pipes, String> {
    let (Recipe { permitted, place, server, .. }, commands) = (recipe, &shared.commands);
    if permitted.access == Access::Workspace && !commands.can_confine(place, permitted.access) {
        return Err("a member's server runs only in a sandbox, and there is none here".to_owned());
    }
    let started =
        commands.start_program(&server.command, Path::new(&permitted.folder), place, permitted.access, &server.env);
    let (mut program, streams) = started.await.map_err(|cause| cause.to_string())?;
    let ((outgoing, to_write), (read, incoming)) = (mpsc::unbounded_channel(), mpsc::channel(1));
    let (shared, traces) = (Arc::clone(shared), traces.clone());
    tokio::spawn(async move {
        let ending = attend(&mut program, streams, to_write, &read, &traces).await;
        *lock(&traces.ending) = ending;
        // Only now do the calls learn that it is gone.
        drop(read);
        shared.commands.stop_program(program).await;
    });
    Ok(Pipes { outgoing, incoming })
}

/// Carries messages until either side is gone, and says why if it was the server.
async fn attend(
    program: &mut Program,
    Streams { mut input, output, errors }: Streams,
    mut to_write: mpsc::UnboundedReceiver<Vec<u8>>,
    read: &mpsc::Sender<ServerJsonRpcMessage>,
    traces: &Traces,
) -> Option<String> {
    let write = async {
        while let Some(line) = to_write.recv().await {
            // A server that has closed its input is about to exit, and that says more.
            let _ = input.write_all(&line).await;
        }
    };
    let keep_errors = async {
        traces.tail.clone().gather(errors).await;
        Ok(())
    };
    let mut listen = std::pin::pin!(async { tokio::try_join!(read_messages(output, read, traces), keep_errors) });
    tokio::select! {
        ending = program.ended() => {
            let _ = timeout(LAST_WORDS, listen).await;
            Some(ending)
        }
        heard = &mut listen => match heard {
            Ok(_) => Some(timeout(LAST_WORDS, program.ended()).await.unwrap_or("it closed its output".to_owned())),
            Err(cause) => Some(cause),
        },
        () = write => None,
        // A server that reads nothing would keep `write` from ever ending.
        () = async { read.closed().await; sleep(LAST_WORDS).await } => None,
    }
}

async fn read_messages(
    output: pipe::Receiver,
    read: &mpsc::Sender<ServerJsonRpcMessage>,
    traces: &Traces,
) -> Result<(), String> {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        match (&mut output).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return Ok(()),
            Ok(count) if count > MAX_MESSAGE_BYTES => {
                return Err(format!("it sent a message of more than {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            Ok(_) => {}
        }
        let (junk, messages) = messages_on(&line);
        traces.tail.note(junk);
        for message in messages {
            let _ = read.send(message).await;
        }
        // The executor has one thread, and a flood must leave some of it to everyone else.
        tokio::task::coop::consume_budget().await;
    }
}

/// What of a line is no message, and the messages. The 2025-03-26 protocol allows a list of them.
fn messages_on(line: &[u8]) -> (&[u8], Vec<ServerJsonRpcMessage>) {
    if line.trim_ascii_start().starts_with(b"[")
        && let Some(batch) = parse(line)
    {
        return (&[], batch);
    }
    // A stray print with no newline must not cost the message that follows it.
    let (junk, message) = line.split_at(memchr::memchr(b'{', line).unwrap_or(0));
    parse(message).map_or((line, Vec::new()), |message| (junk, vec![message]))
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(&text).ok().or_else(|| serde_json::from_str(&mended(&text)).ok())
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let queued = serde_json::to_vec(&message).map(|mut line| {
            line.push(b'\n');
            // `receive` tells of a server that is gone.
            let _ = self.outgoing.send(line);
        });
        std::future::ready(queued.map_err(io::Error::from))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn messages_come_off_a_line_alone_in_a_batch_or_after_a_stray_print(
            texts in vec(any::<String>(), 1..4),
            stray in vec(select(&b"[] a\"\r\xff"[..]), 0..4),
        ) {
            let sent: Vec<_> = texts.iter().map(|text| json!({"jsonrpc": "2.0", "id": text, "result": {}})).collect();
            let read = |line: &[u8]| {
                let (junk, messages) = messages_on(line);
                (junk.to_vec(), json!(messages))
            };
            prop_assert_eq!(read(format!("{}\r\n", json!(sent)).as_bytes()), (Vec::new(), json!(sent)));
            let line = [&stray, sent[0].to_string().as_bytes()].concat();
            prop_assert_eq!(read(&line), (stray, json!([sent[0]])));
            let cut = &line[..line.len() - 1];
            prop_assert_eq!(read(cut), (cut.to_vec(), json!([])));
        }
    }
}
