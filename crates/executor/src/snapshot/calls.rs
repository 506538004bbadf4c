//! Notes the files around each call that may change them.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::id::ToolCallId;
use sayso_core::protocol::{CallRef, Place, Start};
use sayso_core::tool::ToolResult;

use super::fault::Result;
use super::node::{Edit, ancestors, is_git_folder};
use super::site::Site;
use super::store::Store;
use super::store::journal::State;
use crate::service::Shared;

/// What a call may change.
pub enum Extent {
    /// Those at these paths, as the call gives them.
    Files(Vec<String>),
    Anything,
}

/// Runs a call, noting the files before and after it if it may change them. If they cannot be noted it still runs,
/// and its result says why.
pub async fn around(shared: &Arc<Shared>, start: &Start, call: impl Future<Output = ToolResult>) -> ToolResult {
    if !start.action.may_change_files() {
        return call.await;
    }
    let paths: Vec<_> = start.action.paths().into_iter().map(String::from).collect();
    let extent = if paths.is_empty() { Extent::Anything } else { Extent::Files(paths) };
    let _running = Running::new(shared, &start.call.tool_call_id);
    let (first, second) = (start.call.clone(), start.call.tool_call_id.clone());
    let opened = on_thread(shared, &start.place, move |site| before(site, &first, &extent)).await;
    let result = call.await;
    let noted = match opened {
        Ok(true) => on_thread(shared, &start.place, move |site| after(site, &second)).await,
        Ok(false) => Ok(()),
        Err(problem) => Err(problem),
    };
    let Err(problem) = noted else { return result };
    ToolResult { warning: Some(unnoted(problem)), ..result }
}

pub(super) fn unnoted(Problem { message, hint, .. }: Problem) -> String {
    let way_out = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
    format!("Changes cannot be undone: {message}{way_out}.")
}

pub(super) async fn on_thread<T: Send + 'static>(
    shared: &Arc<Shared>,
    place: &Place,
    work: impl FnOnce(&Site) -> Result<T> + Send + 'static,
) -> std::result::Result<T, Problem> {
    let (shared, place) = (Arc::clone(shared), place.clone());
    let outcome = tokio::task::spawn_blocking(move || Ok(work(&super::site(&shared, &place))?)).await;
    outcome.unwrap_or_else(|_| Err(Problem::new("internal", "the executor failed to note the files")))
}

/// Gives whether an entry was opened. A file outside the workspace, or in `.git`, gets none.
pub fn before(site: &Site, call: &CallRef, extent: &Extent) -> Result<bool> {
    let (session, id) = (call.session_id.root(), &call.tool_call_id);
    let files: Option<Vec<_>> = match extent {
        Extent::Files(given) => Some(given.iter().filter_map(|given| inside(site, given)).collect()),
        Extent::Anything => None,
    };
    if files.as_ref().is_some_and(Vec::is_empty) {
        return Ok(false);
    }
    let open = |store: &mut Store| {
        // This is the last chance for a start that is missing. A call does not need one to be undone.
        if !store.has_changes(&session)? {
            let _ = site.start(store, &session);
        }
        let Some(files) = &files else {
            let tree = site.look_unless_too_large(store)?;
            return store.open_change(&session, id, State::Running, Some(&tree), &[]);
        };
        let files = files.iter().map(|file| file.as_os_str().as_bytes());
        let paths = Vec::from_iter(files.flat_map(|file| ancestors(file).chain([file])).collect::<BTreeSet<_>>());
        let nodes = paths.iter().zip(site.look_at(store, &paths)?).filter(|(_, node)| !node.is_folder());
        let edits: Vec<_> = nodes.map(|(path, node)| Edit { path: path.to_vec(), before: node, after: node }).collect();
        store.open_change(&session, id, State::Running, None, &edits)
    };
    site.with(open).inspect_err(|_| site.miss(call))?;
    Ok(true)
}

pub fn after(site: &Site, id: &ToolCallId) -> Result<()> {
    site.with(|store| site.close(store, id).inspect_err(|_| drop(store.close_change(id, State::Unknown, &[]))))
}

fn inside(site: &Site, given: &str) -> Option<PathBuf> {
    let reach = site.reach();
    let real = reach.resolve(given).real;
    let path = real.strip_prefix(site.root).ok().filter(|path| !path.as_os_str().is_empty())?;
    (!path.iter().any(|step| is_git_folder(step.as_bytes())) && !reach.hides_path(&real)).then(|| path.to_owned())
}

/// Tells a call that is under way from one whose executor died, or that panicked.
struct Running<'a>(&'a Shared, &'a ToolCallId);

impl<'a> Running<'a> {
    fn new(shared: &'a Shared, id: &'a ToolCallId) -> Self {
        shared.snapshots.running().insert(id.clone());
        Self(shared, id)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.snapshots.running().remove(self.1);
    }
}
