//! Judges a call of a file tool.

use super::rule::{Rule, Subject};
use super::situation::Restriction;
use super::target::{Operation, Target};
use super::{MAX_SUGGESTIONS, Situation, Verdict};
use crate::tool::patch::Edit;
use crate::tool::{Action, ApplyPatch};
use crate::workspace::ResolvedPath;

const MAX_REASONS: usize = 3;

pub(super) fn judge(action: &Action, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    let operation = match action {
        Action::Glob(_) | Action::Grep(_) => Operation::Search,
        _ if action.is_read() => Operation::Read,
        _ => Operation::Write,
    };
    // An edit tells the model whether the file holds some text.
    let reads = !matches!(action, Action::WriteFile(_));
    FileCall::new(action.path().unwrap_or_default(), operation, reads, paths, situation).verdict()
}

/// The strictest of the verdicts on its files. An update reads its file, and a move would carry it past a rule.
pub(super) fn judge_patch(patch: &ApplyPatch, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    let (mut allowed, mut reasons, mut suggestions) = (None, Vec::new(), Some(Vec::new()));
    for section in patch.sections() {
        let own = (section.path, matches!(section.edit, Edit::Update { .. }));
        for (given, reads) in [own].into_iter().chain(section.move_to().map(|path| (path, false))) {
            match FileCall::new(given, Operation::Write, reads, paths, situation).verdict() {
                denial @ Verdict::Deny { .. } => return denial,
                allowance @ Verdict::Allow { .. } => allowed = allowed.or(Some(allowance)),
                Verdict::Ask { reason, suggested_rules } => {
                    reasons.push((!suggested_rules.is_empty(), reason));
                    let so_far = suggestions.filter(|_| !suggested_rules.is_empty());
                    suggestions = so_far.map(|rules| [rules, suggested_rules].concat());
                }
            }
        }
    }
    if reasons.is_empty() {
        return allowed.unwrap_or_else(|| situation.refuse("the patch names no file".to_owned()));
    }
    let mut suggested_rules: Vec<Rule> = suggestions.unwrap_or_default();
    suggested_rules.sort_by(|one, other| one.as_str().cmp(other.as_str()));
    suggested_rules.dedup();
    if suggested_rules.len() > MAX_SUGGESTIONS {
        suggested_rules.clear();
    }
    Verdict::Ask { reason: joined(reasons), suggested_rules }
}

/// The first few reasons, those that no grant would settle before the others.
fn joined(mut reasons: Vec<(bool, String)>) -> String {
    reasons.sort_by_key(|(is_grantable, _)| *is_grantable);
    reasons.dedup();
    let told: Vec<&str> = reasons.iter().take(MAX_REASONS).map(|(_, reason)| reason.as_str()).collect();
    match reasons.len() - told.len() {
        0 => told.join("; "),
        more => format!("{}; and {more} more", told.join("; ")),
    }
}

struct FileCall<'a> {
    target: Target,
    operation: Operation,
    reads: bool,
    situation: &'a Situation<'a>,
}

impl<'a> FileCall<'a> {
    fn new(
        given: &str,
        operation: Operation,
        reads: bool,
        paths: &[ResolvedPath],
        situation: &'a Situation<'a>,
    ) -> Self {
        let target = Target::new(given, paths.iter().find(|path| path.given == given), situation.workspace);
        Self { target, operation, reads, situation }
    }

    fn verdict(&self) -> Verdict {
        self.refusal().or_else(|| self.doubt()).unwrap_or_else(|| self.default())
    }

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
