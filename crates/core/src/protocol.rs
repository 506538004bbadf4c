//! The messages between a daemon and an executor: one JSON object on each line.
//!
//! The executor speaks first, with `Hello`. It then sends `Finished` again for every result that it still holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::Problem;
use crate::id::{Incarnation, SessionId, ToolCallId};
use crate::interaction::Question;
use crate::operation::knowledge::Guide;
use crate::operation::mcp::Permitted;
use crate::outside::{News, Order, RunRef};
use crate::policy::Limits;
use crate::tool::{Action, ToolResult};
use crate::workspace::{
    ContainerSpec, Isolation, ResolvedPath, SandboxLevel, SandboxReport, SandboxSettings, Workspace,
};

pub const VERSION: u32 = 1;
/// The longest line. It leaves room for the largest input or result, with every byte escaped.
pub const MAX_MESSAGE_BYTES: usize = 64 * 1024 * 1024;
/// The most of a command's live output that anyone keeps for late joiners.
pub const LIVE_OUTPUT_BYTES: usize = 64 * 1024;
/// A repository's own settings, relative to its top folder.
pub const PROJECT_SETTINGS: &str = ".sayso/config.toml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToExecutor {
    /// Looks at what a call would touch, and changes nothing.
    Inspect { request: u64, place: Box<Place>, action: Action, paths: Vec<String> },
    /// Starts a call. For a known id it joins the call or hands over its result, and never starts it again.
    Start(Box<Start>),
    /// Stops a call. An id that was never seen is answered as `cancelled`, and can no longer start.
    Cancel(CallRef),
    /// The result is committed and may be dropped. The id can no longer start.
    Ack { tool_call_id: ToolCallId },
    /// Carries out an [`crate::operation::Operation`].
    Operate { request: u64, name: String, body: serde_json::Value },
    /// A person's answers to a running call's `Question`, or `None` if they declined. It may come more than once.
    Answer { call: CallRef, key: String, answers: Option<Vec<Vec<String>>> },
    /// For an outside agent.
    Agent { run: RunRef, order: Order },
    /// Asks the executor to exit as soon as no call runs, so that a newer one can take its place.
    Retire,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromExecutor {
    Hello(Hello),
    Inspected {
        request: u64,
        inspection: Inspection,
    },
    Operated {
        request: u64,
        reply: Result<serde_json::Value, Problem>,
    },
    /// A running call needs a person. It is sent again, under the same `key`, on each new link until it is answered.
    Question {
        call: CallRef,
        key: String,
        questions: Vec<Question>,
    },
    SkillsChanged {
        workspace_path: String,
    },
    /// The number of background commands that run has changed.
    Background {
        running: u64,
    },
    /// Live output. `offset` counts UTF-8 bytes, and jumps where output came too fast to pass on.
    Output {
        call: CallRef,
        offset: u64,
        text: String,
    },
    Finished {
        call: CallRef,
        result: ToolResult,
    },
    /// Of an outside agent.
    Agent {
        run: RunRef,
        news: News,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    /// The program's version.
    pub version: String,
    pub pid: u32,
    pub incarnation: Incarnation,
    pub sandbox: SandboxReport,
    pub running: Vec<CallRef>,
    /// How many background commands run.
    #[serde(default)]
    pub background: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallRef {
    pub session_id: SessionId,
    pub tool_call_id: ToolCallId,
}

/// Where a call works, and within which walls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub workspace: Workspace,
    /// Whether its owner may act as the executor's user. If not, that user's files and caches are kept from it.
    #[serde(default)]
    pub is_trusted: bool,
    pub isolation: Isolation,
    pub sandbox: SandboxSettings,
    /// For `Isolation::Container`, unless the session's image is no longer allowed.
    #[serde(default)]
    pub container: Option<ContainerSpec>,
    /// Whether the session is that of the executor's own user, and so gets their personal skills. A member who is
    /// trusted by `[members] allow_full_access` is still someone else.
    #[serde(default)]
    pub is_personal: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub call: CallRef,
    pub place: Place,
    pub action: Action,
    pub env: BTreeMap<String, String>,
    /// For a file tool: what was judged. If the path leads elsewhere now, or the file has changed, nothing is done.
    pub target: Option<Target>,
    pub limits: Limits,
    /// For an MCP call: its server, unless the session may no longer use it.
    #[serde(default)]
    pub mcp_server: Option<Permitted>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub real_path: String,
    /// For a write or an edit: the file's SHA-256, or `absent`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// One for each path that was asked for, in order.
    pub paths: Vec<ResolvedPath>,
    /// For a file tool.
    pub target: Option<Target>,
    /// For a write or an edit: a unified diff.
    pub diff: Option<String>,
    /// Why the call is bound to fail, written for the model.
    pub problem: Option<String>,
    /// The nested instructions that apply to what a file tool works on, outermost first.
    #[serde(default)]
    pub guides: Vec<Guide>,
    /// The sandbox that a command would get now.
    pub sandbox: SandboxLevel,
    /// The text of the repository's own settings, if it has any, or why they cannot be read.
    pub project_settings: Option<Result<String, String>>,
}
