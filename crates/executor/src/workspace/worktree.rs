//! Adds and removes linked worktrees. The person's checkout, index and other worktrees stay as they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use sayso_core::tool::Access;
use sayso_core::workspace::WorkspaceKind;

use super::confined::Confined;
use super::host::Host;
use super::make::{Making, free_branch};
use super::record::{History, Record};
use super::repository::Repository;
use super::{Result, on_thread, remove};
use crate::service::Shared;

/// Starts at `history.base`.
pub async fn add(making: &mut Making<'_>, source: &Repository, history: History) -> Result<()> {
    let top = making.record.workspace().path.clone();
    let git = making.host().on(source);
    let branch = free_branch(&making.record, &git).await;
    let own = source.common.join("worktrees").join(making.record.session_id.as_str());
    let repository = Repository { top: Some(top.clone().into()), own, common: source.common.clone() };
    let base = history.base.clone();
    making.become_git(WorkspaceKind::Worktree, branch.clone(), History { repository, ..history }).await?;

    let turn = making.shared.workspaces.worktrees.lock().await;
    let Some(base) = base else {
        return git.git(&["worktree", "add", "--quiet", "--orphan", "-b", &branch, "--", &top]).await.map(drop);
    };
    git.git(&["worktree", "add", "--quiet", "--no-checkout", "-b", &branch, "--", &top, &base]).await?;
    drop(turn);

    // A checkout runs the repository's filters. Those of LFS, and a partial clone, may have to fetch.
    let mut git = Confined::new(making.shared, &making.record);
    if git.run("check_out", "the checkout").await.is_err() {
        git.access = Access::Network;
        git.run("check_out", "the checkout").await?;
    }
    Ok(())
}

/// Takes it off the repository's list. Its branch goes too, unless it holds commits that no other ref does.
pub async fn unlist(shared: &Arc<Shared>, record: &Record, history: &History) -> Result<()> {
    let _turn = shared.workspaces.worktrees.lock().await;
    let Repository { own, common, .. } = history.repository.clone();
    let main = Repository { top: None, own: common.clone(), common };
    on_thread(shared, record, move |_, _| remove::remove_folder(&own)).await?;
    let Some(branch) = &record.workspace().branch else { return Ok(()) };
    let git = Host::new(record, &BTreeMap::new()).on(&main);
    if main.check_untampered().is_err() {
        return Ok(());
    }
    let name = format!("refs/heads/{branch}");
    let Some(tip) = git.commit_of(&name).await else { return Ok(()) };
    let is_none = async |arguments: &[&str]| git.git(arguments).await.is_ok_and(|found| found.is_empty());
    let exclude = format!("--exclude={branch}");
    let only_here = ["rev-list", "--max-count=1", &tip, "--not", &exclude, "--branches", "--remotes", "--tags"];
    let has_no_work = history.base.as_ref() == Some(&tip) || is_none(&only_here).await;
    // If the person has checked it out, it is theirs.
    if has_no_work && is_none(&["for-each-ref", "--format=%(worktreepath)", &name]).await {
        // `git branch -D` would replace the config file, and so unlock it for the commands that are running.
        git.git(&["update-ref", "--no-deref", "-d", &name, &tip]).await?;
    }
    Ok(())
}
