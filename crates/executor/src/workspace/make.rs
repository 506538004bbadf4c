//! Makes a workspace from its source, and runs its set-up command.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::operation::workspace::{Made, Make, SetUp, Source};
use sayso_core::protocol::Place;
use sayso_core::tool::{Access, Outcome};
use sayso_core::workspace::WorkspaceKind;

use super::confined::{Confined, at_the_top, command};
use super::find::{describe, find, text};
use super::host::Host;
use super::record::{self, History, Record};
use super::remote::Remote;
use super::repository::Repository;
use super::{Result, Slot, cannot, clone, copy, failed, fork, on_thread, remove, some_of, unsaved, worktree};
use crate::files::resolve;
use crate::log;
use crate::service::Shared;

/// A workspace in the making.
pub struct Making<'a> {
    pub shared: &'a Arc<Shared>,
    pub slot: &'a Slot,
    pub order: &'a Make,
    pub record: Record,
    pub warnings: Vec<Problem>,
}

pub async fn make(shared: &Arc<Shared>, order: Make) -> Result<Made> {
    let slot = shared.workspaces.slot(&order.session_id);
    let _turn = slot.turn.lock().await;
    if let Some(record) = Record::load(&shared.state, &order.session_id)? {
        return Ok(Made { workspace: record.place.workspace, warnings: Vec::new() });
    }
    let workspace = describe(WorkspaceKind::Empty, &record::folder(&shared.state, &order.session_id)?)?;
    let record = Record {
        session_id: order.session_id.clone(),
        place: Place {
            workspace,
            is_trusted: order.is_trusted,
            isolation: order.isolation,
            sandbox: order.sandbox.clone(),
            container: None,
            is_personal: false,
        },
        is_ready: false,
        has_credentials: order.is_trusted,
        recipe: order.recipe.clone(),
        copied: Vec::new(),
        inherited: Vec::new(),
        sources: Vec::new(),
        history: None,
    };
    let mut making = Making { shared, slot: &slot, order: &order, record, warnings: Vec::new() };
    if let Err(problem) = making.fill().await {
        remove::clear(shared, &making.record).await.unwrap_or_else(|fault| log(fault.message));
        return Err(problem);
    }
    Ok(Made { workspace: making.record.place.workspace, warnings: making.warnings })
}

pub async fn set_up(shared: &Arc<Shared>, order: SetUp) -> Result<()> {
    let slot = shared.workspaces.slot(&order.session_id);
    let _turn = slot.turn.lock().await;
    let gone = || Problem::new("not_found", "the workspace has been removed");
    let mut record = Record::load(&shared.state, &order.session_id)?.ok_or_else(gone)?;
    if let Some(setup) = record.recipe.setup.clone().filter(|_| !record.is_ready) {
        let (shell, place) = (command(setup, Access::Network), at_the_top(order.place));
        let result = shared.commands.run(&shell, &place, &order.env, slot.abandoned(), |_, _| {}).await;
        if result.outcome != Outcome::Ok {
            let hint = "it runs in the sandbox with network access, at the top of the new workspace";
            return Err(failed("setup_failed", "the set-up command", &result.output).hint(hint));
        }
    }
    record.is_ready = true;
    on_thread(shared, &record, |shared, record| record.save(&shared.state)).await
}

impl Making<'_> {
    async fn fill(&mut self) -> Result<()> {
        match &self.order.source {
            Source::Nothing => return self.make_folder().await,
            Source::Direct { path } => self.note_direct(path)?,
            Source::Worktree { path, base_ref } => self.copy_checkout(WorkspaceKind::Worktree, path, base_ref).await?,
            Source::Clone { path, base_ref } => self.copy_checkout(WorkspaceKind::Clone, path, base_ref).await?,
            Source::Url { url, base_ref } => clone::from_url(self, url, base_ref.as_deref()).await?,
            Source::Fork { from, session_id, files } => fork::fork(self, from, session_id, files).await?,
        }
        self.save().await
    }

    fn note_direct(&mut self, path: &str) -> Result<()> {
        self.record.place.workspace = find(&self.shared.state, path)?.workspace;
        self.record.history = Repository::holding(Path::new(path)).as_ref().map(history_of);
        self.record.is_ready = true;
        Ok(())
    }

    async fn copy_checkout(&mut self, kind: WorkspaceKind, path: &str, base_ref: &Option<String>) -> Result<()> {
        let found = find(&self.shared.state, path)?.workspace;
        let source = Repository::holding(Path::new(path)).ok_or_else(|| {
            let problem = Problem::new("bad_folder", format!("{path} is not in a git repository"));
            problem.hint("run `git init` there, or work in the folder itself with the workspace `direct`")
        })?;
        source.check_untampered()?;
        self.record.place.workspace.project.clone_from(&found.project);
        self.record.sources.extend(source.top.clone());
        let mut history = history_of(&source);
        history.base = self.host().on(&source).commit_of(base_ref.as_deref().unwrap_or("HEAD")).await;
        if let Some(name) = base_ref {
            history.base.as_ref().ok_or_else(|| no_such_ref(name))?;
            history.base_branch = Some(name.clone());
        }
        if kind == WorkspaceKind::Worktree {
            worktree::add(self, &source, history).await?;
        } else {
            clone::from_repository(self, &source, history).await?;
        }
        let Some(top) = &source.top else { return Ok(()) };
        self.fill_submodules(top).await;
        self.enter(Path::new(path).strip_prefix(top).unwrap_or(Path::new("")))?;
        let mut checkout = self.record.place.clone();
        checkout.workspace = found;
        self.copy_in(checkout.clone(), top).await?;
        if base_ref.is_none() {
            self.warn_of_uncommitted(checkout).await;
        }
        Ok(())
    }

    pub fn host(&self) -> Host {
        Host::new(&self.record, &self.order.env)
    }

    pub async fn save(&self) -> Result<()> {
        on_thread(self.shared, &self.record, |shared, record| record.save(&shared.state)).await
    }

    pub async fn make_folder(&self) -> Result<()> {
        self.save().await?;
        let top = self.record.top();
        DirBuilder::new().mode(0o700).create(top).map_err(cannot(format_args!("make {}", top.display())))
    }

    /// Notes that it is to be a repository on a new branch, before git makes either.
    pub async fn become_git(&mut self, kind: WorkspaceKind, branch: String, history: History) -> Result<()> {
        let workspace = &mut self.record.place.workspace;
        (workspace.kind, workspace.is_git, workspace.branch) = (kind, true, Some(branch));
        self.record.history = Some(history);
        self.make_folder().await
    }

    /// Has the session work in the part of the new checkout where the person was.
    pub fn enter(&mut self, subfolder: &Path) -> Result<()> {
        if subfolder.as_os_str().is_empty() {
            return Ok(());
        }
        let path = self.record.top().join(subfolder);
        if resolve(&path).real != path || fs::create_dir_all(&path).is_err() {
            let message = format!("{} is not a folder in the commit that the work starts from", subfolder.display());
            return Err(Problem::new("bad_folder", message).hint("start from the repository's top folder"));
        }
        let workspace = &mut self.record.place.workspace;
        workspace.within = Some(std::mem::replace(&mut workspace.path, text(&path)?));
        Ok(())
    }

    pub async fn fill_submodules(&mut self, source: &Path) {
        if !self.record.top().join(".gitmodules").is_file() {
            return;
        }
        let source = source.to_string_lossy().into_owned();
        let mut git = Confined::new(self.shared, &self.record).with("SOURCE", &source);
        git.place.sandbox.readable.push(source);
        if let Err(problem) = git.run("submodules", "filling the submodules").await {
            self.warnings.push(Problem::new("submodules", problem.message));
        }
    }

    /// Brings in the recipe's files from `top`, as far as the tools of a session at `from` could read them.
    pub async fn copy_in(&mut self, from: Place, top: &Path) -> Result<()> {
        let top = top.to_owned();
        let copy = move |shared: &Shared, record: &Record| copy::copy(&shared.state, &from, &top, record);
        let copy::Copied { paths, missing } = on_thread(self.shared, &self.record, copy).await?;
        self.record.copied.extend(paths);
        if !missing.is_empty() {
            let message = format!("there was nothing to copy in for {}", some_of(&missing));
            self.warnings.push(Problem::new("not_copied", message));
        }
        Ok(())
    }

    async fn warn_of_uncommitted(&mut self, checkout: Place) {
        let mut git = Confined::new(self.shared, &self.record);
        git.place.workspace = checkout.workspace;
        let status = git.run("uncommitted", "looking for uncommitted changes").await.unwrap_or_default();
        let left: Vec<_> = unsaved::uncommitted(&status, &self.record).collect();
        if !left.is_empty() {
            let (folder, left) = (&git.place.workspace.path, some_of(&left));
            let message = format!("the workspace starts from the last commit; these changes stay in {folder}: {left}");
            self.warnings.push(Problem::new("uncommitted_changes", message));
        }
    }
}

pub fn history_of(repository: &Repository) -> History {
    History {
        repository: repository.clone(),
        base: None,
        base_branch: repository.branch(),
        remote: Remote::of(repository),
        published: Vec::new(),
    }
}

pub fn branch_of(record: &Record) -> String {
    format!("sayso/{}", record.session_id.short())
}

/// A branch cannot lie under another.
pub async fn free_branch(record: &Record, git: &Host) -> String {
    let branch = branch_of(record);
    if git.commit_of("refs/heads/sayso").await.is_some() { branch.replace('/', "-") } else { branch }
}

pub fn no_such_ref(name: &str) -> Problem {
    Problem::new("invalid", format!("`base_ref`: the repository has no branch, tag or commit `{name}`"))
}
