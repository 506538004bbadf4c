//! Opens a workspace for a caller. A member gets only what is under a root, and learns nothing of what is not.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use sayso_core::api::{Caller, Role};
use sayso_core::event::Origin;
use sayso_core::id::SessionId;
use sayso_core::workspace::{Isolation, SandboxLevel};
use tokio::time::timeout;

use crate::http::App;
use crate::http::error::{ApiError, Result};
use crate::runtime::{Fault, LOCAL};

const EXECUTOR_PATIENCE: Duration = Duration::from_secs(10);
const MAX_PATH_BYTES: usize = 4096;

impl App {
    /// Also gives the sandbox that commands would get there.
    pub(super) async fn open_folder(
        &self,
        caller: &Caller,
        session_id: &SessionId,
        repo_path: Option<String>,
        isolation: Isolation,
    ) -> Result<(Origin, SandboxLevel)> {
        if repo_path.as_ref().is_some_and(|path| path.len() > MAX_PATH_BYTES || path.contains('\0')) {
            return Err(ApiError::invalid(format!("`repo_path` must be a path of at most {MAX_PATH_BYTES} bytes")));
        }
        if !self.has_executor {
            return Err(Fault::ExecutorAway.into());
        }
        let open = async {
            let link = self.runtime.executors.attached(crate::runtime::LOCAL).await.ok_or(Fault::ExecutorAway)?;
            Ok::<_, Fault>((
                link.open_workspace(session_id.clone(), repo_path.clone()).await?,
                link.hello.sandbox.level,
            ))
        };
        let (opened, best) = timeout(EXECUTOR_PATIENCE, open).await.map_err(|_| Fault::ExecutorAway)??;
        if let Some(given) = repo_path.as_ref().filter(|_| caller.role != Role::Admin) {
            self.check_under_root(Path::new(opened.as_ref().map_or(given, |workspace| &workspace.path)))?;
        }
        let workspace = opened.map_err(|fault| ApiError::invalid(fault).code("bad_folder"))?;
        let sandbox = match isolation {
            Isolation::Sandbox => best,
            Isolation::None => SandboxLevel::None,
        };
        let (owner, by_admin) = (caller.owner.clone(), caller.role == Role::Admin);
        Ok((Origin { owner, by_admin, executor: LOCAL.to_owned(), workspace, isolation }, sandbox))
    }

    fn check_under_root(&self, path: &Path) -> Result<()> {
        let settings = self.runtime.settings.current();
        let roots = &settings.workspaces.roots;
        let holds = |root: &String| {
            path.starts_with(root) || PathBuf::from(root).canonicalize().is_ok_and(|real| path.starts_with(real))
        };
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
