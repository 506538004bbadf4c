//! What asks with no rule of the user's: losing a repository's history, and what a partial sandbox cannot confine.

use std::path::Path;
use std::sync::LazyLock;

use super::command::Named;
use super::command_pattern::CommandPattern;
use super::path_pattern::{PathPattern, Spot, case_of};
use super::shell::{Analysis, Run, Usage};
use super::wildcard::Match;
use crate::workspace::{Workspace, WorkspaceKind};

const IRREVERSIBLE: [(&str, &str); 8] = [
    ("git update-ref -d *", "deletes a ref"),
    ("git stash drop *", "deletes a stash"),
    ("git stash clear *", "deletes every stash"),
    ("git reflog expire *", "deletes git's record of lost commits"),
    ("git reflog delete *", "deletes git's record of lost commits"),
    ("git reflog drop *", "deletes git's record of lost commits"),
    ("git clean -x *", "deletes ignored files"),
    ("git clean -X *", "deletes ignored files"),
];

static PATTERNS: LazyLock<Vec<(CommandPattern, &str)>> = LazyLock::new(|| {
    IRREVERSIBLE.map(|(text, loss)| (CommandPattern::parse(text).expect("a built-in pattern parses"), loss)).into()
});
static GIT_FOLDER: LazyLock<PathPattern> =
    LazyLock::new(|| PathPattern::parse("**/.git").expect("a built-in pattern parses"));

/// The built-in `ask` rules of a workspace that is the person's own folder.
pub(super) fn irreversible(
    command: &str,
    analysis: &Analysis,
    named: &[Named<'_>],
    workspace: &Workspace,
) -> Option<String> {
    if workspace.kind != WorkspaceKind::Direct {
        return None;
    }
    let by_git = analysis.runs.iter().filter(|run| !is_dry_clean(run)).find_map(|run| {
        let by_pattern = PATTERNS.iter().find(|(pattern, _)| pattern.catches(run, case_of(workspace)) == Match::Yes);
        let loss = by_pattern.map(|(_, loss)| *loss).or_else(|| lost_branch(run, workspace))?;
        Some(format!("`{}` {loss}", run.shown()))
    });
    let by_removal = || {
        let named = named.iter().find(|named| removes_history(named, workspace))?;
        Some(format!("removing {} deletes git's history", named.target.shown(workspace)))
    };
    if let Some(loss) = by_git.or_else(by_removal) {
        return Some(format!("{loss}, which cannot be undone"));
    }
    let cause = analysis.unseen.filter(|_| command.split(|c: char| !c.is_alphanumeric()).any(|word| word == "git"))?;
    Some(format!("{cause}, and may do to git what cannot be undone"))
}

fn lost_branch(run: &Run, workspace: &Workspace) -> Option<&'static str> {
    let [_, subcommand, arguments @ ..] = run.call() else { return None };
    if !case_of(workspace).same(&run.program, "git") || subcommand.text != "branch" {
        return None;
    }
    let options = || arguments.iter().map(|word| word.text.as_str()).take_while(|text| *text != "--");
    // With any other letter it is a value, as in `--sort -committerdate`.
    let is_cluster = |letters: &&str| letters.chars().all(|letter| "acCdDfilmMqrtv".contains(letter));
    let has_short = |letter: char| {
        options().filter_map(|text| text.strip_prefix('-')).filter(is_cluster).any(|it| it.contains(letter))
    };
    // Git takes any start of a long option that fits no other.
    let has =
        |letter: char, long: &str| has_short(letter) || options().any(|text| text.len() > 2 && long.starts_with(text));
    if has('d', "--delete") || has_short('D') {
        return Some("deletes a branch");
    }
    let is_forced = has('f', "--force") && (has('m', "--move") || has('c', "--copy"));
    (is_forced || has_short('M') || has_short('C')).then_some("may overwrite a branch")
}

fn is_dry_clean(run: &Run) -> bool {
    let is_dry = |text: &str| {
        text == "--dry-run" || (text.starts_with('-') && text.trim_matches(['-', 'd', 'f', 'x', 'X']) == "n")
    };
    let options = run.call().iter().take_while(|word| word.text != "--");
    run.call().iter().any(|word| word.text == "clean") && options.into_iter().any(|word| is_dry(&word.text))
}

fn removes_history(named: &Named<'_>, workspace: &Workspace) -> bool {
    let Named { mention, target, .. } = named;
    if !matches!(mention.usage, Usage::Remove | Usage::Prune) || target.real.ends_with(".lock") {
        return false;
    }
    let takes_workspace = mention.usage == Usage::Remove
        && mention.certain
        && workspace.is_git
        && Path::new(&workspace.path).starts_with(&target.written);
    let is_ours = Spot::new(&target.real, workspace).is_in_project();
    takes_workspace || (is_ours && named.matcher(workspace)(&GIT_FOLDER, false) != Match::No)
}

pub(super) fn past_a_partial_sandbox(
    analysis: &Analysis,
    named: &[Named<'_>],
    workspace: &Workspace,
) -> Option<String> {
    let by_program =
        analysis.runs.iter().find_map(|run| Some(format!("`{}` {}", run.shown(), unconfined_effect(run)?)));
    let by_path = || {
        named.iter().find_map(|Named { mention, target, .. }| {
            let may_write = mention.usage.surely_writes() || mention.usage == Usage::Unknown;
            let is_outside = !(mention.certain && target.is_inside(workspace));
            if mention.usage == Usage::ChangeMode && is_outside {
                Some(format!("the command changes the mode of {}", target.shown(workspace)))
            } else if may_write && target.guarded(workspace).is_some() && !target.real.ends_with(".lock") {
                Some(format!("the command may write {}", target.shown(workspace)))
            } else {
                None
            }
        })
    };
    by_program.or_else(by_path).map(|reach| format!("{reach}, which the partial sandbox cannot confine"))
}

fn unconfined_effect(run: &Run) -> Option<&'static str> {
    let (program, arguments) = run.call().split_first()?;
    let operands = || arguments.iter().filter(|word| !word.text.starts_with('-'));
    let has_option = |starts: &[&str]| arguments.iter().any(|word| starts.iter().any(|s| word.text.starts_with(s)));
    match program.program() {
        "kill" if operands().all(|word| word.text.starts_with('%') || word.text == "$!") && operands().count() > 0 => {
            None
        }
        "kill" | "pkill" | "killall" => Some("signals other processes"),
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" if arguments.iter().any(|word| word.has_expansion) => {
            Some("changes the modes of files that it does not name")
        }
        "git" if arguments.first()?.text == "config" => {
            let only_reads = has_option(&["--get", "--list", "-l"])
                || operands().nth(1).is_some_and(|word| matches!(word.text.as_str(), "get" | "list"))
                || (operands().count() == 2 && !has_option(&["--unset", "--remove", "--edit", "-e"]));
            (!only_reads).then_some("changes git's settings")
        }
        _ => None,
    }
}
