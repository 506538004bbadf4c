//! One reply of the scripted model: what it holds, and how it goes wrong on the way.
//!
//! Start with a function and chain methods: `thinks("hm").says("Both.").calls_shell("a").calls_shell("b")`.

use std::net::TcpStream;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde_json::{Value, json};

use super::Gate;

/// The default is a reply that ends properly and holds nothing.
#[derive(Clone, Default)]
pub struct Step {
    pub(super) content: Content,
    pub(super) headers: Vec<(String, String)>,
    pub(super) stop: Option<Stop>,
    pub(super) deltas: Option<usize>,
    pub(super) holds: Vec<(Point, Gate)>,
    pub(super) before_delta: Option<Arc<dyn Fn() + Send + Sync>>,
    pub(super) player: Option<Sender<Unplayed>>,
    pub(super) fault: Option<(Point, Fault)>,
    failures: Vec<(usize, Step)>,
}

/// A reply whose head has been sent.
pub struct Unplayed {
    pub socket: TcpStream,
    /// One for each delta, and one for the end.
    pub writes: Vec<Vec<u8>>,
}

#[derive(Clone)]
pub(super) enum Content {
    Blocks(Vec<Block>),
    Error { status: u16, message: String },
    Document { status: u16, body: String },
    Raw(Vec<Vec<u8>>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Blocks(Vec::new())
    }
}

#[derive(Clone)]
pub(super) enum Block {
    Text(String),
    Thinking(String),
    Call { id: Option<String>, name: String, arguments: String },
}

#[derive(Clone, Copy)]
pub(super) enum Stop {
    Length,
    Refusal,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Point {
    BeforeHeaders,
    AfterDeltas(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Break,
    Stall,
    Overloaded,
}

pub fn says(text: impl Into<String>) -> Step {
    Step::default().says(text)
}

/// Signed thinking from Anthropic's API, `reasoning_content` from Chat Completions, and a reasoning item from Responses.
pub fn thinks(text: impl Into<String>) -> Step {
    Step::default().thinks(text)
}

pub fn calls(tool: &str, input: Value) -> Step {
    Step::default().calls(tool, input)
}

pub fn calls_shell(command: impl AsRef<str>) -> Step {
    Step::default().calls_shell(command)
}

/// A call whose arguments are sent as they are, whether JSON or not.
pub fn calls_raw(tool: &str, arguments: &str) -> Step {
    Step::default().calls_raw(tool, arguments)
}

/// An HTTP error, with the body that the API gives for that status.
pub fn fails(status: u16, message: &str) -> Step {
    Step { content: Content::Error { status, message: message.to_owned() }, ..Step::default() }
}

/// Any status and any body, labelled JSON unless a header says otherwise.
pub fn responds(status: u16, body: impl Into<String>) -> Step {
    Step { content: Content::Document { status, body: body.into() }, ..Step::default() }
}

/// An event stream of exactly these bytes, one HTTP chunk for each piece. A piece counts as a delta.
pub fn streams_raw(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Step {
    let pieces = pieces.into_iter().map(|piece| piece.as_ref().to_vec()).filter(|piece| !piece.is_empty());
    Step { content: Content::Raw(pieces.collect()), ..Step::default() }
}

/// Takes the request and never sends a byte.
pub fn stalls() -> Step {
    Step { fault: Some((Point::BeforeHeaders, Fault::Stall)), ..Step::default() }
}

/// Takes the request and closes the connection.
pub fn hangs_up() -> Step {
    Step { fault: Some((Point::BeforeHeaders, Fault::Break)), ..Step::default() }
}

impl Step {
    pub fn says(self, text: impl Into<String>) -> Self {
        self.with_block(Block::Text(text.into()))
    }

    pub fn thinks(self, text: impl Into<String>) -> Self {
        self.with_block(Block::Thinking(text.into()))
    }

    pub fn calls(self, tool: &str, input: Value) -> Self {
        self.calls_raw(tool, &input.to_string())
    }

    pub fn calls_shell(self, command: impl AsRef<str>) -> Self {
        self.calls("shell", json!({"command": command.as_ref()}))
    }

    pub fn calls_raw(self, tool: &str, arguments: &str) -> Self {
        self.with_block(Block::Call { id: None, name: tool.to_owned(), arguments: arguments.to_owned() })
    }

    /// Names the call that was added last. Other calls get ids that are unique in their conversation.
    pub fn with_call_id(mut self, chosen: &str) -> Self {
        let Some(Block::Call { id, .. }) = self.blocks().last_mut() else { panic!("an id must follow a call") };
        *id = Some(chosen.to_owned());
        self
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Cuts each block into `count` even deltas, or into single characters if it is shorter.
    /// Without this, text and thinking come in one delta and a call's arguments in two.
    pub fn in_deltas(self, count: usize) -> Self {
        Self { deltas: Some(count.max(1)), ..self }
    }

    /// For benchmarks, which pace the deltas and note when each was sent.
    pub fn before_each_delta(self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        Self { before_delta: Some(Arc::new(hook)), ..self }
    }

    /// For benchmarks, which play many replies from one thread.
    pub fn handed_to(self, player: Sender<Unplayed>) -> Self {
        Self { player: Some(player), ..self }
    }

    /// Ends as a reply does that has reached the output limit.
    pub fn cut_off(self) -> Self {
        Self { stop: Some(Stop::Length), ..self }
    }

    /// Ends as a reply does that the provider's filter has stopped.
    pub fn filtered(self) -> Self {
        Self { stop: Some(Stop::Refusal), ..self }
    }

    /// Sends nothing until the gate is open.
    pub fn held_at(mut self, gate: &Gate) -> Self {
        self.holds.push((Point::BeforeHeaders, gate.clone()));
        self
    }

    /// Sends this many deltas, and the rest once the gate is open.
    pub fn held_after(mut self, deltas: usize, gate: &Gate) -> Self {
        self.holds.push((Point::AfterDeltas(deltas), gate.clone()));
        self
    }

    /// Closes the connection after this many deltas.
    pub fn breaks_after(self, deltas: usize) -> Self {
        Self { fault: Some((Point::AfterDeltas(deltas), Fault::Break)), ..self }
    }

    /// Falls silent after this many deltas, until the client leaves.
    pub fn stalls_after(self, deltas: usize) -> Self {
        Self { fault: Some((Point::AfterDeltas(deltas), Fault::Stall)), ..self }
    }

    /// Ends the stream with the API's error event after this many deltas.
    pub fn overloaded_after(self, deltas: usize) -> Self {
        Self { fault: Some((Point::AfterDeltas(deltas), Fault::Overloaded)), ..self }
    }

    /// The first `times` attempts get `failure` instead: `says("done").after_failing(2, fails(529, "Overloaded"))`.
    /// Several of these take effect in the order in which they are written.
    pub fn after_failing(mut self, times: usize, failure: Step) -> Self {
        self.failures.push((times, failure));
        self
    }

    pub(super) fn on_attempt(mut self, mut attempt: usize) -> Self {
        for (times, failure) in std::mem::take(&mut self.failures) {
            match attempt.checked_sub(times) {
                Some(later) => attempt = later,
                None => return failure,
            }
        }
        self
    }

    pub(super) fn makes_calls(&self) -> bool {
        matches!(&self.content, Content::Blocks(blocks) if blocks.iter().any(|block| matches!(block, Block::Call { .. })))
    }

    /// Cuts a block's text as [`Self::in_deltas`] says.
    pub(super) fn cut<'a>(&self, text: &'a str, by_default: usize) -> Vec<&'a str> {
        let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).chain([text.len()]).collect();
        let characters = starts.len() - 1;
        let count = self.deltas.unwrap_or(by_default).min(characters);
        (0..count).map(|nth| &text[starts[nth * characters / count]..starts[(nth + 1) * characters / count]]).collect()
    }

    fn with_block(mut self, block: Block) -> Self {
        self.blocks().push(block);
        self
    }

    fn blocks(&mut self) -> &mut Vec<Block> {
        let Content::Blocks(blocks) = &mut self.content else { panic!("this step is not made of text and calls") };
        blocks
    }
}
