//! What a daemon and an executor say to each other about an outside agent. None of it is ACP, which ends in the executor.
//!
//! A *run* is one prompt to the agent, up to its reply. A turn takes another run whenever the agent must be told
//! something: feedback, a steer, or what happened while it was gone. The executor numbers what a run gives, and keeps
//! each frame until it hears that the frame is committed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::AgentSpec;
use crate::api::{ContextUse, Problem};
use crate::id::{MessageId, RunId, SessionId, ToolCallId};
use crate::message::{Image, Usage};
use crate::operation::mcp::Permitted;
use crate::protocol::Place;
use crate::tool::{Todo, ToolResult};

/// The `model` of a session that leaves the choice to its agent.
pub const DEFAULT_MODEL: &str = "default";
/// What the name of a call starts with when Sayso has no tool like it. Its input is `title` and the agent's `input`.
pub const FOREIGN_PREFIX: &str = "agent__";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunRef {
    pub session_id: SessionId,
    pub run_id: RunId,
}

/// From the daemon. Each may come more than once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    /// Starts the run, or else joins it. It never starts twice.
    Prompt(Box<Prompt>),
    /// Asks for the run's live text from its start.
    Join,
    Reply {
        tool_call_id: ToolCallId,
        reply: Reply,
    },
    /// Ends the run as soon as none of its calls is open.
    Interrupt,
    /// Ends the run now. One that was never seen can no longer start.
    Stop,
    /// The frames up to this number are committed. With `is_over`, nobody waits for more.
    Ack {
        frame: u64,
        is_over: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub agent: AgentSpec,
    pub place: Place,
    pub env: BTreeMap<String, String>,
    pub mcp_servers: Vec<Permitted>,
    /// The agent's own name for the session, once it has one.
    pub agent_session: Option<String>,
    pub model: Option<String>,
    pub plan_mode: bool,
    pub texts: Vec<String>,
    pub images: Vec<Image>,
    /// The approved calls that the agent never heard of. An identical request takes such a call's id.
    pub owed: Vec<Call>,
    /// The conversation so far, for an agent that cannot load it.
    pub recap: String,
    /// The end of the agent's last message, by which the end of a replay is known.
    pub last_words: Option<String>,
    /// What the agent has said so far that the session cost.
    pub spent_usd: f64,
}

/// A call of the agent's, under the name and with the input of our own tool for the job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool_call_id: ToolCallId,
    pub tool: String,
    pub input: Value,
}

impl Call {
    /// Whether it would do the very same. A model words its reason for a command anew each time.
    pub fn is_same_as(&self, tool: &str, input: &Value) -> bool {
        let essence = |input: &Value| {
            let mut input = input.clone();
            input.as_object_mut().filter(|_| tool == "shell").map(|fields| fields.remove("reason"));
            input
        };
        self.tool == tool && essence(&self.input) == essence(input)
    }
}

/// Always for this once, so that the agent asks again next time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Allow,
    Refuse,
    Answers(Vec<Vec<String>>),
}

/// From the executor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "news", rename_all = "snake_case")]
pub enum News {
    /// Frames are numbered from 1. The next batch waits for this one's `Ack`, and each new link gets it again.
    Frames { first: u64, frames: Vec<Frame> },
    /// Live only: more of the message that the agent is writing, or with `from_start` all of it so far.
    Draft { message_id: MessageId, from_start: bool, text: String, thinking: String },
    /// The run is over, and its frames are gone.
    Forgotten,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frame {
    /// The agent is ready, and is being sent the prompt.
    Opened {
        agent_session: String,
    },
    Said {
        message_id: MessageId,
        text: String,
        thinking: String,
        usage: Usage,
    },
    Todos(Vec<Todo>),
    /// How full the agent's context is.
    Fill(ContextUse),
    /// The agent works again with no reply to set it off, and what it does to the files is noted under this name.
    Changes(ToolCallId),
    /// The agent has made a call, and may yet ask about it.
    Announced(Call),
    /// The agent waits for a reply.
    Asks(Call),
    /// The agent has been given the reply.
    Replied(ToolCallId),
    /// A call that nobody was asked about is surely running.
    Runs(ToolCallId),
    Finished {
        tool_call_id: ToolCallId,
        result: ToolResult,
    },
    Warning(Problem),
    /// The last frame. Each call that the agent was allowed has finished before it.
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum Ending {
    /// The agent replied to the prompt, at the end of its work or when it was told to stop.
    Done,
    /// It reached a limit of its own.
    Limit { reason: String },
    /// It was stopped to free its memory, while it waited for a person.
    Unloaded,
    /// It could not be started, gave an error, or died.
    Failed { problem: Problem },
    /// Its executor was stopped or lost.
    Lost,
}
