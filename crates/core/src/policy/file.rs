//! Judges a call of a file tool.

use super::rule::{Rule, Subject};
use super::situation::Restriction;
use super::target::{Operation, Target};
use super::{Situation, Verdict};
use crate::tool::Action;
use crate::workspace::ResolvedPath;

pub(super) fn judge(action: &Action, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    let given = action.path().unwrap_or_default();
    let target = Target::new(given, paths.iter().find(|path| path.given == given), situation.workspace);
    let operation = match action {
        Action::Glob(_) | Action::Grep(_) => Operation::Search,
        _ if action.is_read() => Operation::Read,
        _ => Operation::Write,
    };
    // An edit tells the model whether the file holds some text.
    let reads = !matches!(action, Action::WriteFile(_));
    let call = FileCall { target, operation, reads, situation };
    call.refusal().or_else(|| call.doubt()).unwrap_or_else(|| call.default())
}

struct FileCall<'a> {
    target: Target,
    operation: Operation,
    reads: bool,
    situation: &'a Situation<'a>,
}

impl FileCall<'_> {
    fn refusal(&self) -> Option<Verdict> {
        let situation = self.situation;
        if self.target.hidden {
            return Some(situation.refuse_hidden(&self.target.real));
        }
        if let Some((rule, reason)) = self.restricted(Restriction::Deny) {
            return Some(Verdict::denied_by(rule, reason));
        }
        if let Some(refusal) = situation.refusal_by_plan_mode().filter(|_| self.operation == Operation::Write) {
            return Some(refusal);
        }
        if situation.may_leave_sandbox { None } else { self.reach().map(|reach| situation.refuse_leaving(&reach)) }
    }

    fn doubt(&self) -> Option<Verdict> {
        let by_rule = self.restricted(Restriction::Ask).map(|(_, reason)| Verdict::ask(reason));
        by_rule.or_else(|| self.situation.doubt_about_project_rules())
    }

    fn default(&self) -> Verdict {
        let Self { target, operation, situation, .. } = self;
        if let Some(verdict) = Verdict::permitted(target.permit(*operation, situation).as_slice()) {
            return verdict;
        }
        if target.is_free(*operation, situation) {
            return situation.allow(match (self.reach(), operation) {
                (Some(_), _) => "all that no rule stops",
                (None, Operation::Write) => "edits inside the workspace",
                (None, Operation::Read | Operation::Search) => "reads inside the workspace",
            });
        }
        let reason = self.reach().unwrap_or_else(|| {
            format!("{} matches no allow rule, and the interactive policy asks about edits", self.shown())
        });
        Verdict::Ask {
            reason,
            suggested_rules: target.suggestion(*operation, situation.workspace).into_iter().collect(),
        }
    }

    fn restricted(&self, restriction: Restriction) -> Option<(&Rule, String)> {
        let spots = self.target.spots(self.situation.workspace);
        let rule = self.situation.restrictions(restriction).find(|rule| match rule.subject() {
            Subject::Read(pattern) => self.reads && spots.iter().any(|spot| pattern.catches(spot)),
            Subject::Write(pattern) => {
                self.operation == Operation::Write && spots.iter().any(|spot| pattern.catches(spot))
            }
            Subject::Shell(..) | Subject::Mcp { .. } | Subject::Fetch(_) => false,
        })?;
        Some((rule, format!("{} matches {}", self.shown(), restriction.name(rule))))
    }

    /// How it goes past what a sandboxed command could do, if it does.
    fn reach(&self) -> Option<String> {
        let workspace = self.situation.workspace;
        if !self.target.is_inside(workspace) {
            return Some(format!("{} is outside the workspace", self.shown()));
        }
        let effect = match self.target.guarded(workspace).filter(|_| self.operation == Operation::Write)? {
            ".git" => "can make git run code outside the sandbox",
            _ => "can change the rules",
        };
        Some(format!("writing {} {effect}", self.shown()))
    }

    fn shown(&self) -> String {
        self.target.shown(self.situation.workspace)
    }
}
