//! Finds a folder for a caller. On a shared executor a member gets only what is under a root, and learns nothing of
//! what is not.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sayso_core::api::{Caller, Role};
use sayso_core::event::Origin;
use sayso_core::operation::workspace::{Find, Found};
use sayso_core::workspace::{Isolation, Workspace};
use tokio::time::timeout;

use crate::http::App;
use crate::http::error::{ApiError, Result};
use crate::runtime::{Fault, LOCAL, Link};

const EXECUTOR_PATIENCE: Duration = Duration::from_secs(10);
const MAX_PATH_BYTES: usize = 4096;

/// An attached executor, as one caller may use it.
pub(super) struct Machine {
    pub link: Arc<Link>,
    /// Whether the caller may act as the executor's user, and so use their git credentials.
    pub is_trusted: bool,
    /// None if the caller may work anywhere on it.
    roots: Option<Vec<String>>,
}

impl App {
    /// The origin that a new `direct` session of the caller's would have in this folder.
    pub(super) async fn origin_in(&self, caller: &Caller, executor: Option<&str>, repo_path: String) -> Result<Origin> {
        let machine = self.machine(caller, executor).await?;
        let workspace = machine.find(repo_path).await?.workspace;
        Ok(machine.origin(caller, workspace, Isolation::default()))
    }

    /// Waits a little for one that is away, as the local one is while it starts.
    pub(super) async fn machine(&self, caller: &Caller, executor: Option<&str>) -> Result<Machine> {
        let chosen = self.runtime.choose_executor(caller, executor).await?;
        let link = timeout(EXECUTOR_PATIENCE, self.runtime.attached(&chosen.name)).await;
        let settings = self.runtime.settings.current();
        let is_free = caller.role == Role::Admin || chosen.is_own;
        Ok(Machine {
            link: link.unwrap_or(Err(Fault::ExecutorAway))?,
            is_trusted: is_free || settings.members.allow_full_access,
            roots: (!is_free).then(|| settings.workspaces.roots.clone()),
        })
    }
}

impl Machine {
    pub fn origin(&self, caller: &Caller, workspace: Workspace, isolation: Isolation) -> Origin {
        let (owner, by_admin) = (caller.owner.clone(), caller.role == Role::Admin);
        Origin { owner, by_admin, executor: self.link.name.clone(), workspace, isolation, image: None, agent: None }
    }

    pub async fn find(&self, path: String) -> Result<Found> {
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(ApiError::invalid(format!("`repo_path` must be a path of at most {MAX_PATH_BYTES} bytes")));
        }
        let found = timeout(EXECUTOR_PATIENCE, self.link.operate(Find { path: path.clone() })).await;
        let found = found.map_err(|_| Fault::ExecutorAway)?;
        self.check_under_root(found.as_ref().map_or(&path, |found| &found.workspace.path))?;
        Ok(found?)
    }

    /// For a worktree or a clone, which hands out the whole repository wherever its parts are.
    pub async fn find_repository(&self, path: String) -> Result<Workspace> {
        let found = self.find(path).await?;
        found.draws_on.iter().try_for_each(|folder| self.check_under_root(folder))?;
        Ok(found.workspace)
    }

    fn check_under_root(&self, path: &str) -> Result<()> {
        let (Some(roots), path) = (&self.roots, Path::new(path)) else { return Ok(()) };
        let real = |root: &String| PathBuf::from(root).canonicalize().ok().filter(|_| self.link.name == LOCAL);
        let holds = |root: &String| path.starts_with(root) || real(root).is_some_and(|real| path.starts_with(real));
        if !path.components().any(|part| part == Component::ParentDir) && roots.iter().any(holds) {
            return Ok(());
        }
        let hint = match roots.as_slice() {
            [] => "leave `repo_path` out for an empty workspace, or ask an admin to list a root".to_owned(),
            roots => format!("the roots are {}", roots.join(", ")),
        };
        Err(ApiError::forbidden("a member may work only in folders under `[workspaces] roots`").hint(hint))
    }
}
