//! A path that a call names, both as it is written and where it really leads.

use std::path::Path;

use super::path_pattern::{Spot, case_of, tidy};
use super::rule::{Rule, Subject};
use super::situation::shown;
use super::wildcard::escape_glob;
use super::{ApprovalPolicy, Situation};
use crate::interaction::DecidedBy;
use crate::workspace::{ResolvedPath, Workspace};

/// What is written in these later runs outside the sandbox, or changes the rules.
const GUARDED: [&str; 2] = [".git", ".sayso"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Read,
    Search,
    Write,
}

/// Both paths are absolute.
#[derive(Debug)]
pub(super) struct Target {
    pub written: String,
    /// The same as `written` if it was not looked up.
    pub real: String,
    pub was_looked_up: bool,
    pub hidden: bool,
}

impl Target {
    pub fn new(given: &str, resolved: Option<&ResolvedPath>, workspace: &Workspace) -> Self {
        let written = tidy(&match given.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}/{rest}", workspace.user_home),
            _ if given.starts_with('/') => given.to_owned(),
            _ => format!("{}/{given}", workspace.path),
        });
        let real = resolved.map_or_else(|| written.clone(), |path| path.real.clone());
        Self { written, real, was_looked_up: resolved.is_some(), hidden: resolved.is_some_and(|path| path.hidden) }
    }

    /// What a glob in this folder spells, taken as a path.
    pub fn join(&self, glob: &str) -> Self {
        let join = |folder| tidy(&format!("{folder}/{glob}"));
        Self { written: join(&self.written), real: join(&self.real), ..*self }
    }

    /// For `deny` and `ask` rules, which hold for either path.
    pub fn spots(&self, workspace: &Workspace) -> Vec<Spot<'_>> {
        let written = (self.written != self.real).then_some(&self.written);
        [&self.real].into_iter().chain(written).map(|path| Spot::new(path, workspace)).collect()
    }

    pub fn is_inside(&self, workspace: &Workspace) -> bool {
        self.was_looked_up && Path::new(&self.real).starts_with(&workspace.path)
    }

    /// The guarded folder that it is or lies in.
    pub fn guarded(&self, workspace: &Workspace) -> Option<&'static str> {
        let spots = self.spots(workspace);
        let names = || spots.iter().flat_map(Spot::own_names);
        GUARDED.into_iter().find(|guarded| names().any(|name| case_of(workspace).same(name, guarded)))
    }

    /// Whether the session's policy lets a file tool do this unasked.
    pub fn is_free(&self, operation: Operation, situation: &Situation<'_>) -> bool {
        let inside = self.is_inside(situation.workspace);
        match (situation.policy, operation) {
            (ApprovalPolicy::Yolo, _) => true,
            (_, Operation::Read | Operation::Search) => inside,
            (ApprovalPolicy::Auto, Operation::Write) => inside && self.guarded(situation.workspace).is_none(),
            (ApprovalPolicy::Interactive, Operation::Write) => false,
        }
    }

    pub fn permit(&self, operation: Operation, situation: &Situation<'_>) -> Option<DecidedBy> {
        situation.permit(self.covered_by(operation, situation.workspace))
    }

    fn covered_by(&self, operation: Operation, workspace: &Workspace) -> impl Fn(&Subject) -> bool {
        let spot = Spot::new(&self.real, workspace);
        let guarded = if operation == Operation::Write { self.guarded(workspace) } else { None };
        move |subject| match (subject, operation) {
            (Subject::Read(pattern), Operation::Read | Operation::Search)
            | (Subject::Write(pattern), Operation::Write) => {
                self.was_looked_up && pattern.allows(&spot, operation == Operation::Search, guarded)
            }
            _ => false,
        }
    }

    /// A rule for the file's folder if that is a plain one within the workspace, and else for the file alone.
    pub fn suggestion(&self, operation: Operation, workspace: &Workspace) -> Option<Rule> {
        let path = self.relative(workspace);
        let folder = path.rsplit_once('/').map(|(folder, _)| folder);
        let folder = folder.filter(|_| self.is_inside(workspace) && self.guarded(workspace).is_none());
        let start = if path.starts_with(['~', '$', '!', ' ']) { "./" } else { "" };
        let text = match (operation, folder) {
            (Operation::Read, _) => format!("read({start}{})", escape_glob(path)),
            (Operation::Search, _) => format!("read({start}{}/**)", escape_glob(path)),
            (Operation::Write, Some(folder)) => format!("write({start}{}/**)", escape_glob(folder)),
            (Operation::Write, None) => format!("write({start}{})", escape_glob(path)),
        };
        let rule: Rule = text.parse().ok()?;
        let is_home = Path::new(&workspace.user_home).starts_with(&self.real);
        let works = self.covered_by(operation, workspace)(rule.subject());
        (works && !is_home && super::check_grantable(&rule, true).is_ok()).then_some(rule)
    }

    /// The real path, relative to the workspace if it is inside.
    fn relative(&self, workspace: &Workspace) -> &str {
        match Path::new(&self.real).strip_prefix(&workspace.path).ok().and_then(Path::to_str) {
            Some("") => ".",
            Some(relative) => relative,
            None => &self.real,
        }
    }

    /// For a reason: the real path, and the written one if a symlink leads from it.
    pub fn shown(&self, workspace: &Workspace) -> String {
        let real = shown(self.relative(workspace));
        if self.written == self.real {
            return real;
        }
        let written = Path::new(&self.written).strip_prefix(&workspace.path).ok().and_then(Path::to_str);
        format!("{real} (reached through {})", shown(written.unwrap_or(&self.written)))
    }
}
