//! Judges a shell command: each command that it runs, and each path that it names.

use std::collections::HashMap;

use super::path_pattern::{PathPattern, Spot, case_of, names};
use super::rule::{Rule, Subject};
use super::shell::{Analysis, Mention, Run, Usage, analyse};
use super::situation::{Restriction, shown};
use super::target::{Operation, Target};
use super::wildcard::{Match, Wildcard};
use super::{ApprovalPolicy, MAX_SUGGESTIONS, Situation, Verdict, grant, hazard};
use crate::interaction::DecidedBy;
use crate::tool::{Access, Shell};
use crate::workspace::{ResolvedPath, SandboxLevel, Workspace};

pub(super) fn judge(shell: &Shell, paths: &[ResolvedPath], situation: &Situation<'_>) -> Verdict {
    let analysis = analyse(&shell.command);
    let resolved: HashMap<&str, &ResolvedPath> = paths.iter().map(|path| (path.given.as_str(), path)).collect();
    let name = |mention| Named::new(mention, resolved.get(mention.path.as_str()).copied(), situation.workspace);
    let named = analysis.mentions.iter().map(name).collect();
    let command = Command { shell, analysis: &analysis, named, situation };

    let denials = command.search(Restriction::Deny);
    if let Some(refusal) = command.refusal(&denials) {
        return refusal;
    }
    let questions = command.search(Restriction::Ask);
    let by_rule = [&questions.sure, &denials.possible, &questions.possible].into_iter().flatten().next();
    let doubt = by_rule.map(|hit| hit.reason.clone()).or_else(|| command.doubt());
    doubt
        .map(Verdict::ask)
        .or_else(|| situation.doubt_about_project_rules())
        .unwrap_or_else(|| command.default(denials.unless_allowed.or(questions.unless_allowed).map(|hit| hit.reason)))
}

/// A path that the command names, looked up.
pub(super) struct Named<'a> {
    pub mention: &'a Mention,
    /// With its glob, if it has one, taken as plain text.
    pub target: Target,
    /// The folder in which a glob starts, and the glob's names.
    pub glob: Option<(Target, Vec<Wildcard>)>,
}

impl<'a> Named<'a> {
    fn new(mention: &'a Mention, resolved: Option<&ResolvedPath>, workspace: &Workspace) -> Self {
        let target = Target::new(&mention.path, resolved, workspace);
        let Some(glob) = &mention.glob else { return Self { mention, target, glob: None } };
        Self {
            mention,
            target: target.join(glob),
            glob: Some((target, names(glob).map(Wildcard::of_shell_glob).collect())),
        }
    }

    /// Prepares to be matched by many patterns.
    pub fn matcher(&self, workspace: &Workspace) -> impl Fn(&PathPattern, bool) -> Match {
        let spots = self.target.spots(workspace);
        let glob: Option<(Vec<Spot<'_>>, _)> = self.glob.as_ref().map(|(folder, glob)| (folder.spots(workspace), glob));
        move |pattern, is_removed| {
            if spots.iter().any(|spot| pattern.catches(spot)) {
                return if self.mention.certain { Match::Yes } else { Match::Maybe };
            }
            let by_glob = glob.iter().any(|(folders, glob)| folders.iter().any(|at| pattern.may_catch_glob(at, glob)));
            let by_folder = is_removed && spots.iter().any(|spot| pattern.leads_through(spot));
            if by_glob || by_folder { Match::Maybe } else { Match::No }
        }
    }
}

struct Command<'a> {
    shell: &'a Shell,
    analysis: &'a Analysis,
    named: Vec<Named<'a>>,
    situation: &'a Situation<'a>,
}

struct Hit<'a> {
    rule: &'a Rule,
    reason: String,
}

/// The first rule of each strength that holds for a command.
#[derive(Default)]
struct Hits<'a> {
    sure: Option<Hit<'a>>,
    /// It depends on a variable, a glob or the like.
    possible: Option<Hit<'a>>,
    /// A `write` rule holds for an argument of a program that may only read it.
    unless_allowed: Option<Hit<'a>>,
}

/// What `allow` rules and grants make of a command's parts.
#[derive(Default)]
struct Cover {
    permits: Vec<DecidedBy>,
    /// The first part that they do not cover.
    gap: Option<String>,
    /// One for each such part.
    suggestions: Vec<Option<Rule>>,
}

impl<'a> Command<'a> {
    fn search(&self, restriction: Restriction) -> Hits<'a> {
        let workspace = self.situation.workspace;
        let mut hits = Hits::default();
        let hit = |rule, what: String, verb| Hit { rule, reason: format!("{what} {verb} {}", restriction.name(rule)) };
        let case = case_of(workspace);
        let matchers: Vec<_> = self.named.iter().map(|named| (named, named.matcher(workspace))).collect();
        for rule in self.situation.restrictions(restriction) {
            let (pattern, is_write) = match rule.subject() {
                Subject::Shell(_, pattern) => {
                    for run in &self.analysis.runs {
                        let (slot, verb) = match pattern.catches(run, case) {
                            Match::Yes => (&mut hits.sure, "matches"),
                            Match::Maybe => (&mut hits.possible, "may match"),
                            Match::No => continue,
                        };
                        slot.get_or_insert_with(|| hit(rule, format!("`{}`", run.shown()), verb));
                    }
                    continue;
                }
                Subject::Read(pattern) => (pattern, false),
                Subject::Write(pattern) => (pattern, true),
                Subject::Mcp { .. } | Subject::Fetch(_) => continue,
            };
            for (named, matcher) in &matchers {
                let usage = named.mention.usage;
                let may_write = usage.surely_writes() || usage == Usage::Unknown;
                if (is_write && !may_write) || (!is_write && usage == Usage::RedirectOut) {
                    continue;
                }
                let (slot, verb) = match matcher(pattern, is_write && usage == Usage::Remove) {
                    Match::No => continue,
                    _ if is_write && usage == Usage::Unknown => (&mut hits.unless_allowed, "may be written, against"),
                    Match::Yes => (&mut hits.sure, "matches"),
                    Match::Maybe => (&mut hits.possible, "may match"),
                };
                slot.get_or_insert_with(|| hit(rule, named.target.shown(workspace), verb));
            }
        }
        hits
    }

    fn hidden(&self) -> Option<&str> {
        // The executor looked these up among its own processes, which are not those that the command sees.
        let own = if self.situation.sandbox == SandboxLevel::None { "/proc/self/" } else { "/proc/" };
        let is_own = |target: &Target| target.written.starts_with(own) && target.real.starts_with("/proc/");
        let named = self.named.iter().find(|it| it.target.hidden && it.mention.certain && !is_own(&it.target))?;
        Some(&named.target.real)
    }

    fn refusal(&self, denials: &Hits<'_>) -> Option<Verdict> {
        let situation = self.situation;
        if let Some(path) = self.hidden().filter(|_| self.shell.access != Access::Full) {
            return Some(situation.refuse_hidden(path));
        }
        if let Some(hit) = &denials.sure {
            return Some(Verdict::denied_by(hit.rule, hit.reason.clone()));
        }
        situation.refusal_by_plan_mode().or_else(|| {
            let reach = match (situation.may_leave_sandbox, self.shell.access, situation.sandbox) {
                (true, ..) => None,
                (_, Access::Full, _) => Some("the command asks for full access".to_owned()),
                (_, _, SandboxLevel::None) => Some("the command would run with no sandbox".to_owned()),
                _ => self.unconfined(),
            };
            reach.map(|reach| situation.refuse_leaving(&reach))
        })
    }

    /// Why it asks whatever is allowed, besides a rule that matches.
    fn doubt(&self) -> Option<String> {
        let situation = self.situation;
        if self.analysis.too_large {
            return Some("the command is too long or too deeply nested to judge".to_owned());
        }
        if let Some(path) = self.hidden().filter(|_| situation.sandbox == SandboxLevel::None) {
            return Some(format!("{} is hidden, and there is no sandbox to cover it", shown(path)));
        }
        let unchecked = self.analysis.unseen.and_then(|cause| {
            let is_about_commands = |rule: &&Rule| !matches!(rule.subject(), Subject::Mcp { .. } | Subject::Fetch(_));
            [Restriction::Deny, Restriction::Ask].into_iter().find_map(|restriction| {
                let rule = situation.restrictions(restriction).find(is_about_commands)?;
                Some(format!("{cause}, so it cannot be checked against {}", restriction.name(rule)))
            })
        });
        unchecked.or_else(|| hazard::irreversible(&self.shell.command, self.analysis, &self.named, situation.workspace))
    }

    fn unconfined(&self) -> Option<String> {
        let is_partial = self.situation.sandbox == SandboxLevel::Partial;
        is_partial.then(|| hazard::past_a_partial_sandbox(self.analysis, &self.named, self.situation.workspace))?
    }

    fn default(&self, caution: Option<String>) -> Verdict {
        let situation = self.situation;
        let cover = self.cover();
        if let Some(verdict) = Verdict::permitted(&cover.permits).filter(|_| cover.gap.is_none()) {
            return verdict;
        }
        let uncovered =
            |but: &str| format!("{}, and {but}", cover.gap.as_deref().unwrap_or("the command matches no allow rule"));
        let reason = match (caution, situation.policy, self.shell.access, situation.sandbox) {
            (Some(caution), ..) => caution,
            (_, ApprovalPolicy::Yolo, ..) => return situation.allow("all that no rule stops"),
            (_, _, Access::Full, _) => uncovered("it asks for full access, outside the sandbox"),
            (_, _, Access::Network, _) => uncovered("it asks for the network"),
            (_, ApprovalPolicy::Interactive, ..) => uncovered("the interactive policy asks about commands"),
            (_, ApprovalPolicy::Auto, _, SandboxLevel::None) => uncovered("there is no sandbox to confine it"),
            (_, ApprovalPolicy::Auto, _, SandboxLevel::Partial | SandboxLevel::Strict) => match self.unconfined() {
                Some(reach) => reach,
                None => return situation.allow("commands that stay within the sandbox"),
            },
        };
        let mut suggested_rules = cover.suggestions.into_iter().collect::<Option<Vec<Rule>>>().unwrap_or_default();
        if suggested_rules.len() > MAX_SUGGESTIONS {
            suggested_rules.clear();
        }
        Verdict::Ask { reason, suggested_rules }
    }

    fn cover(&self) -> Cover {
        let mut cover = Cover::default();
        if let Some(what) = self.analysis.obscure {
            return Cover { gap: Some(format!("no allow rule can cover {what}")), ..cover };
        }
        for run in self.analysis.runs.iter().filter(|run| run.direct) {
            match self.situation.permit(|subject| self.covers(subject, run)) {
                Some(permit) => cover.permits.push(permit),
                None => cover.lacks(
                    || format!("`{}` matches no allow rule", run.shown()),
                    || grant::for_command(run, self.shell.access).filter(|rule| self.covers(rule.subject(), run)),
                ),
            }
        }
        let workspace = self.situation.workspace;
        for Named { mention, target, .. } in self.named.iter().filter(|named| named.mention.direct) {
            let (operation, verb) = match mention.usage {
                Usage::RedirectIn => (Operation::Read, "reading"),
                Usage::RedirectOut => (Operation::Write, "writing"),
                _ => continue,
            };
            match target.permit(operation, self.situation) {
                Some(permit) => cover.permits.push(permit),
                None if target.is_free(operation, self.situation) => {}
                None => cover.lacks(
                    || format!("{verb} {} matches no allow rule", target.shown(workspace)),
                    || target.suggestion(operation, workspace),
                ),
            }
        }
        cover
    }

    fn covers(&self, subject: &Subject, run: &Run) -> bool {
        matches!(subject, Subject::Shell(access, pattern) if *access >= self.shell.access && pattern.allows(run))
    }
}

impl Cover {
    fn lacks(&mut self, gap: impl FnOnce() -> String, suggest: impl FnOnce() -> Option<Rule>) {
        self.gap.get_or_insert_with(gap);
        if self.suggestions.len() <= MAX_SUGGESTIONS {
            let suggestion = suggest();
            if !self.suggestions.contains(&suggestion) {
                self.suggestions.push(suggestion);
            }
        }
    }
}
