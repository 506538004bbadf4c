//! Judges a call: allow it, refuse it, or ask a person.
//!
//! The order is the same for every tool: what is out of reach, `deny` rules, plan mode, `ask` rules, `allow` rules and
//! grants, and last the session's policy. `deny` and `ask` are read widely, and `allow` narrowly.

mod command;
mod command_pattern;
mod file;
mod grant;
mod hazard;
pub mod import;
mod lookalike;
mod outside;
mod path_pattern;
mod rule;
mod shell;
mod situation;
mod target;
mod wildcard;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::grant::check_grantable;
pub use self::outside::FetchLimits;
pub use self::rule::Rule;
use self::rule::Subject;
use self::situation::Restriction;
use self::target::Target;
use crate::id::{GrantId, InteractionId, SessionId};
use crate::interaction::{DecidedBy, Scope};
use crate::time::Timestamp;
use crate::tool::Action;
use crate::workspace::{ResolvedPath, SandboxLevel, Workspace};

/// A person cannot be expected to read more.
const MAX_SUGGESTIONS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalPolicy {
    /// Only reads inside the workspace run unasked.
    Interactive,
    /// Also edits inside it, and commands that stay within the sandbox.
    #[default]
    Auto,
    /// Only `ask` rules ask.
    Yolo,
}

/// The `[policy]` table of a settings file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}

/// An `allow` rule that a person gave, for one session or for an owner's sessions in one project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Grant {
    pub grant_id: GrantId,
    pub rule: Rule,
    pub scope: Scope,
    /// Whose sessions it covers.
    pub owner: String,
    pub project: String,
    /// The session in which it was given, if any.
    pub session_id: Option<SessionId>,
    /// The request whose answer gave it, if any.
    pub interaction_id: Option<InteractionId>,
    pub granted_by: DecidedBy,
    pub created_at: Timestamp,
}

/// All that a verdict depends on, besides the call.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub policy: ApprovalPolicy,
    pub plan_mode: bool,
    pub sandbox: SandboxLevel,
    pub workspace: &'a Workspace,
    pub rules: &'a Rules,
    /// The repository's own rules, of which only `ask` and `deny` count, or why they cannot be read.
    pub project_rules: Result<&'a Rules, &'a str>,
    /// The grants that cover this session.
    pub grants: &'a [Grant],
    /// Whether the session may reach past the sandbox at all. If not, a call that would is refused, not asked about.
    pub may_leave_sandbox: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Allow { by: DecidedBy, reason: String },
    Ask { reason: String, suggested_rules: Vec<Rule> },
    Deny { by: DecidedBy, reason: String },
}

/// The paths that the executor must look up before [`judge`] can speak.
pub fn paths_to_resolve(action: &Action) -> Vec<String> {
    let Action::Shell(call) = action else { return action.paths().into_iter().map(str::to_owned).collect() };
    let mut paths: Vec<String> = shell::analyse(&call.command).mentions.into_iter().map(|named| named.path).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// `paths` are those of [`paths_to_resolve`], looked up.
pub fn judge(action: &Action, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    match action {
        Action::Shell(call) => command::judge(call, paths, situation),
        Action::ReadFile(_) | Action::WriteFile(_) | Action::EditFile(_) | Action::Glob(_) | Action::Grep(_) => {
            file::judge(action, paths, situation)
        }
        Action::ApplyPatch(call) => file::judge_patch(call, paths, situation),
        Action::WebFetch(call) => outside::judge_fetch(call, situation),
        Action::Mcp(call) => outside::judge_mcp(call, situation),
        Action::Skill(_) => situation.allow("reading skills"),
        Action::ShellOutput(_) | Action::ShellStop(_) => situation.allow("tending the session's own commands"),
    }
}

/// The `read(…)` rules whose files a search of `paths` must skip. An `ask` rule that holds for such a path itself has
/// been put to a person, and no longer hides anything.
pub fn unreadable_below(paths: &[ResolvedPath], situation: &Situation<'_>) -> Vec<Rule> {
    let roots: Vec<Target> =
        paths.iter().map(|path| Target::new(&path.given, Some(path), situation.workspace)).collect();
    let spots: Vec<_> = roots.iter().flat_map(|root| root.spots(situation.workspace)).collect();
    let denied = situation.restrictions(Restriction::Deny).filter(|rule| matches!(rule.subject(), Subject::Read(_)));
    let not_approved = situation.restrictions(Restriction::Ask).filter(
        |rule| matches!(rule.subject(), Subject::Read(pattern) if !spots.iter().any(|spot| pattern.catches(spot))),
    );
    denied.chain(not_approved).cloned().collect()
}

/// What a call that was allowed must still keep to, since only its executor can tell where it leads. It is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// The `read(…)` rules whose files a search must skip.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch: Option<Box<FetchLimits>>,
}

pub fn limits(action: &Action, paths: &[ResolvedPath], situation: &Situation<'_>) -> Limits {
    let is_search = matches!(action, Action::Glob(_) | Action::Grep(_));
    let unreadable = if is_search { unreadable_below(paths, situation) } else { Vec::new() };
    let fetch = matches!(action, Action::WebFetch(_)).then(|| Box::new(FetchLimits::new(situation)));
    Limits { unreadable: unreadable.iter().map(Rule::to_string).collect(), fetch }
}
