//! A workspace's files over time: checkpoints, undo, diffs and archives. It never runs git and never writes in `.git`,
//! so a repository's settings can run nothing, and a plain folder works as well.

pub mod archive;
mod calls;
mod download;
mod fault;
mod limits;
mod node;
mod plan;
mod restore;
mod revert;
mod review;
mod scan;
mod site;
mod store;
mod stretch;
mod summing;
mod swap;
#[cfg(test)]
mod tests;
mod upload;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::api::Problem;
use sayso_core::id::{SessionId, ToolCallId, derived};
use sayso_core::operation::Operation;
use sayso_core::operation::snapshot::{
    AsOf, Begin, CloseDownload, DropUpload, FinishUpload, MarkSaved, OpenDownload, ReadDownload, Revert, Take,
    WriteUpload,
};
use sayso_core::protocol::{CallRef, Place};
use sayso_core::workspace::WorkspaceKind;
use serde_json::Value;

pub use self::calls::around;
use self::download::Downloads;
use self::site::Site;
use self::store::marks::Role;
use self::store::{Handle, Shelf};
pub use self::stretch::Stretch;
pub use self::upload::finish_swaps;
use crate::files::StateFolders;
use crate::log;
use crate::operations::{Replied, run, run_blocking, unknown};
use crate::service::Shared;

#[derive(Default)]
pub struct Snapshots {
    shelf: Shelf,
    running: Mutex<HashSet<ToolCallId>>,
    /// By workspace, the calls that ran while its store could not be written, until it can be told of them.
    unnoted: Mutex<HashMap<String, Vec<CallRef>>>,
    downloads: Downloads,
}

impl Snapshots {
    fn handle(&self, state: &StateFolders, workspace_path: &str) -> Handle {
        self.shelf.handle(state.executor().join("snapshots").join(derived::<String>(workspace_path)))
    }

    fn running(&self) -> MutexGuard<'_, HashSet<ToolCallId>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unnoted(&self) -> MutexGuard<'_, HashMap<String, Vec<CallRef>>> {
        self.unnoted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub async fn serve(shared: Arc<Shared>, name: &str, body: Value) -> Replied {
    let downloads = &shared.snapshots.downloads;
    match name {
        Begin::NAME => {
            run_blocking(body, move |Begin { place, session_id }| {
                Ok(begin(&site(&shared, &place), &session_id.root())?)
            })
            .await
        }
        Take::NAME => {
            run_blocking(body, move |Take { place, session_id }| {
                let site = site(&shared, &place);
                Ok(site.with(|store| {
                    site.look(store).and_then(|tree| store.mark(&session_id.root(), Role::Kept, &tree))
                })?)
            })
            .await
        }
        MarkSaved::NAME => {
            run_blocking(body, move |MarkSaved { place, session_id, snapshot_id }| {
                let session = session_id.root();
                Ok(site(&shared, &place).with(|store| {
                    store.mark(&session, Role::Saved, &store.snapshot(Some(&session), &snapshot_id)?).map(drop)
                })?)
            })
            .await
        }
        Revert::NAME => {
            run_blocking(body, move |request: Revert| {
                let site = site(&shared, &request.place);
                Ok(site.with(|store| revert::revert(&site, store, &request))?)
            })
            .await
        }
        OpenDownload::NAME => run(body, async |request: OpenDownload| download::open(&shared, request)).await,
        ReadDownload::NAME => run(body, async |request: ReadDownload| downloads.read(request).await).await,
        CloseDownload::NAME => {
            run(body, async |CloseDownload { transfer_id }| {
                downloads.close(&transfer_id);
                Ok(())
            })
            .await
        }
        WriteUpload::NAME => {
            run_blocking(body, move |part: WriteUpload| Ok(upload::write(&shared.state, &part)?)).await
        }
        FinishUpload::NAME => {
            run_blocking(body, move |request: FinishUpload| {
                Ok(upload::finish(&site(&shared, &request.place), &request)?)
            })
            .await
        }
        DropUpload::NAME => {
            run_blocking(body, move |DropUpload { transfer_id }| {
                upload::discard(&shared.state, &transfer_id);
                Ok(())
            })
            .await
        }
        _ => Err(unknown(name)),
    }
}

fn site<'a>(shared: &'a Shared, place: &'a Place) -> Site<'a> {
    Site::new(&shared.snapshots, &shared.state, place)
}

/// An `empty` workspace with nothing in it needs no record.
fn begin(site: &Site, session: &SessionId) -> fault::Result<()> {
    if site.place.workspace.kind == WorkspaceKind::Empty && is_bare(site) {
        return Ok(());
    }
    site.with(|store| site.begin(store, session))
}

fn is_bare(site: &Site) -> bool {
    site.root.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Makes `into` hold exactly those files, and leaves its `.git` and its submodules' alone. It blocks.
pub fn materialize(shared: &Shared, from: &Place, files: &AsOf, into: &Path) -> Result<(), Problem> {
    Ok(revert::materialize(&site(shared, from), files, into)?)
}

/// Has a fork compare with its parent's start, and count as saved what its parent does. It blocks.
pub fn inherit_start(
    shared: &Shared,
    (from, parent): (&Place, &SessionId),
    (to, fork): (&Place, &SessionId),
) -> Result<(), Problem> {
    let (from, to, parent) = (site(shared, from), site(shared, to), parent.root());
    Ok(from.with(|theirs| {
        let (start, saved) = (from.start(theirs, &parent)?, theirs.marked(&parent, Role::Saved)?);
        let ours = to.handle.lock()?;
        ours.set_fact(site::UPLOADED, theirs.fact::<Vec<u8>>(site::UPLOADED)?.unwrap_or_default())?;
        for (role, tree) in saved.map(|saved| (Role::Saved, saved)).into_iter().chain([(Role::Start, start)]) {
            ours.together(|| ours.copy_tree(theirs, &tree))?;
            ours.mark(fork, role, &tree)?;
        }
        Ok(())
    })?)
}

/// The paths that differ from the session's start, and from the last archive that was downloaded whole. It blocks.
pub fn unsaved(shared: &Shared, place: &Place, session_id: &SessionId) -> Result<Vec<String>, Problem> {
    let site = site(shared, place);
    if is_bare(&site) && !site.handle.exists() {
        return Ok(Vec::new());
    }
    Ok(site.with(|store| review::unsaved(&site, store, &session_id.root()))?)
}

/// Drops a session's records, and frees the content that nothing else needs. It blocks.
pub fn forget(shared: &Shared, workspace_path: &str, session_id: &SessionId) {
    if let Err(fault) = shared.snapshots.handle(&shared.state, workspace_path).forget(session_id) {
        log(format!("cannot drop the checkpoints of {workspace_path}: {fault}"));
    }
}
