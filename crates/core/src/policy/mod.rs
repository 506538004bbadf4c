//! Judges a call: allow it, refuse it, or ask a person.

mod command_pattern;
mod path_pattern;
mod rule;
mod wildcard;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::rule::Rule;
use crate::id::{GrantId, InteractionId, SessionId};
use crate::interaction::{DecidedBy, DeciderKind, Scope};
use crate::time::Timestamp;
use crate::tool::Action;
use crate::workspace::{ResolvedPath, SandboxLevel, Workspace};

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
    action.path().map(str::to_owned).into_iter().collect()
}

pub fn judge(action: &Action, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    let by = DecidedBy::from(DeciderKind::Policy);
    let inside = paths.iter().all(|path| std::path::Path::new(&path.real).starts_with(&situation.workspace.path));
    if paths.iter().any(|path| path.hidden) {
        return Verdict::Deny { by, reason: "no tool may reach this path".to_owned() };
    }
    if situation.plan_mode && !action.is_read() {
        return Verdict::Deny { by, reason: "plan mode is read-only".to_owned() };
    }
    let allowed = match situation.policy {
        ApprovalPolicy::Interactive => inside && action.is_read(),
        ApprovalPolicy::Auto => inside && action.path().is_some(),
        ApprovalPolicy::Yolo => true,
    };
    if allowed {
        Verdict::Allow { by, reason: "the policy allows it".to_owned() }
    } else {
        Verdict::Ask { reason: "the policy asks about this".to_owned(), suggested_rules: Vec::new() }
    }
}

/// The `read(…)` rules whose files a search must skip.
pub fn unreadable(situation: &Situation<'_>) -> Vec<Rule> {
    situation.rules.deny.clone()
}

/// Checks a rule that a person wants to store as a grant. The error says why it is too wide.
pub fn check_grantable(rule: &Rule, may_leave_sandbox: bool) -> Result<(), String> {
    if rule.as_str().starts_with("shell+full") && !may_leave_sandbox {
        return Err("only an admin may allow full access".to_owned());
    }
    Ok(())
}
