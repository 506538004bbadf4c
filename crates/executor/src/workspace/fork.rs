//! Gives a new session its own copy of another's workspace: the same commit, and the files as a checkpoint has them.

use std::path::{Path, PathBuf};

use sayso_core::api::Problem;
use sayso_core::id::SessionId;
use sayso_core::operation::snapshot::AsOf;
use sayso_core::protocol::Place;
use sayso_core::workspace::WorkspaceKind;

use super::confined::{Confined, commit_id};
use super::make::{Making, history_of};
use super::record::{History, Record};
use super::remote::without_password;
use super::repository::Repository;
use super::{Result, check_present, clone, on_thread, unsaved, worktree};
use crate::service::Shared;
use crate::snapshot;

pub async fn fork(making: &mut Making<'_>, from: &Place, session_id: &SessionId, files: &AsOf) -> Result<()> {
    if check_present(&from.workspace).is_err() {
        return Err(Problem::new("conflict", format!("the workspace {} is gone", from.workspace.path)));
    }
    let parent = match Record::load(&making.shared.state, session_id)? {
        Some(parent) => parent,
        None => {
            let repository = Repository::holding(Path::new(&from.workspace.path)).filter(|_| from.workspace.is_git);
            Record { place: from.clone(), history: repository.as_ref().map(history_of), ..making.record.clone() }
        }
    };
    let history = parent.history.as_ref();
    let top = history.and_then(|history| history.repository.top.as_deref()).unwrap_or(parent.top());
    let record = &mut making.record;
    record.place.workspace.project.clone_from(&from.workspace.project);
    record.has_credentials &= parent.has_credentials;
    record.place.is_trusted = from.is_trusted;
    record.sources = parent.sources.iter().cloned().chain([top.to_owned()]).collect();
    record.copied.clone_from(&parent.copied);
    if from.workspace.kind.is_kept() {
        record.recipe = parent.recipe.clone();
    }
    match history {
        Some(history) => branch_off(making, &parent, history).await?,
        None => making.make_folder().await?,
    }
    // The sandbox shows no other workspace of Sayso's, so they come from the person's checkout.
    making.fill_submodules(parent.sources.first().map_or(top, PathBuf::as_path)).await;
    making.enter(Path::new(&from.workspace.path).strip_prefix(top).unwrap_or(Path::new("")))?;

    let (place, files, into) = (from.clone(), files.clone(), PathBuf::from(&making.record.workspace().path));
    on_thread(making.shared, &parent, move |shared, _| snapshot::materialize(shared, &place, &files, &into)).await?;
    making.copy_in(from.clone(), top).await?;
    inherit(making, &parent).await
}

/// What a kept parent did is the fork's work too. What a `direct` one did is in the person's folder already.
async fn inherit(making: &mut Making<'_>, parent: &Record) -> Result<()> {
    let is_kept = parent.workspace().kind.is_kept();
    let (from, parent_id) = (parent.place.clone(), parent.session_id.clone());
    let take_start = move |shared: &Shared, fork: &Record| {
        snapshot::inherit_start(shared, (&from, &parent_id), (&fork.place, &fork.session_id))
    };
    if is_kept && on_thread(making.shared, &making.record, take_start).await.is_ok() {
        making.record.inherited.clone_from(&parent.inherited);
        return Ok(());
    }
    making.record.inherited = unsaved::inherited(making.shared, &making.record, parent).await?;
    if is_kept && !making.record.inherited.is_empty() {
        let told = "the parent's start is not known, so the fork's diff and `sayso apply` leave out the parent's \
                    changes: download or publish the fork";
        making.warnings.push(Problem::new("inherited_changes", told));
    }
    Ok(())
}

/// A worktree of a clone would not outlive that clone, so a clone is cloned.
async fn branch_off(making: &mut Making<'_>, parent: &Record, history: &History) -> Result<()> {
    let source = &history.repository;
    source.check_untampered()?;
    let head = Confined::new(making.shared, parent).run("head_commit", "finding the commit to fork").await?;
    let head = commit_id(&head)?;
    let at_head = History { base: head.clone(), ..history.clone() };
    if parent.workspace().kind == WorkspaceKind::Clone {
        source.check_within(parent.top())?;
        clone::from_repository(making, source, at_head).await?;
        // The parent's branches go with it, so they must not pass for a remote's.
        let git = making.host().with_files().inside(making.record.top());
        git.git(&["update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD"]).await?;
        git.git(&["fetch", "--quiet", "--prune", "origin", "+refs/remotes/origin/*:refs/remotes/origin/*"]).await?;
        let origin = without_password(history.remote.fallback.as_deref().unwrap_or_default());
        git.git(&["remote", "set-url", "--", "origin", &origin]).await?;
    } else {
        worktree::add(making, source, at_head).await?;
    }
    // The parent's commits are the fork's work too. A person's own are not.
    if let Some(own) = making.record.history.as_mut().filter(|_| parent.workspace().kind.is_kept()) {
        own.base.clone_from(&history.base);
    }
    Ok(())
}
