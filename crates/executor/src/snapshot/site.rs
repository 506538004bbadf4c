//! A workspace with its store: the way in for every operation.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Instant;

use sayso_core::id::{SessionId, SnapshotId, ToolCallId};
use sayso_core::protocol::{CallRef, Place};
use sayso_core::workspace::WorkspaceKind;

use super::Snapshots;
use super::fault::{Fault, Result};
use super::node::{Edit, Hash, Kind, Node};
use super::scan::{self, Ground, Tracked};
use super::store::journal::{Change, State};
use super::store::marks::Role;
use super::store::{Handle, Store};
use crate::files::{Reach, StateFolders};
use crate::sandbox;

/// The name of the fact that lists the files of the last upload. They count even where a rule ignores them.
pub const UPLOADED: &str = "uploaded";
/// A folder that was too large is not walked again for this many times as long as finding that out took.
const REST_FACTOR: u32 = 20;

pub struct Site<'a> {
    snapshots: &'a Snapshots,
    pub state: &'a StateFolders,
    pub place: &'a Place,
    pub root: &'a Path,
    pub handle: Handle,
}

impl<'a> Site<'a> {
    pub fn new(snapshots: &'a Snapshots, state: &'a StateFolders, place: &'a Place) -> Self {
        let path = &place.workspace.path;
        Self { snapshots, state, place, root: Path::new(path), handle: snapshots.handle(state, path) }
    }

    /// Takes the store. First it learns of the calls that it missed, and of those that ended without a word.
    pub fn with<T>(&self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let mut store = self.handle.lock()?;
        let missed = self.snapshots.unnoted().get(&self.place.workspace.path).cloned();
        for call in missed.iter().flatten() {
            store.open_change(&call.session_id.root(), &call.tool_call_id, State::Unknown, None, &[])?;
            self.snapshots.unnoted().retain(|_, calls| {
                calls.retain(|other| other.tool_call_id != call.tool_call_id);
                !calls.is_empty()
            });
        }
        for id in store.open_changes()?.iter().filter(|id| !self.snapshots.running().contains(id)) {
            self.close(&mut store, id).or_else(|_| store.close_change(id, State::Unknown, &[]))?;
        }
        work(&mut store)
    }

    /// For a call that goes ahead without an entry, which an undo must not take for one that changed nothing.
    pub fn miss(&self, call: &CallRef) {
        self.snapshots.unnoted().entry(self.place.workspace.path.clone()).or_default().push(call.clone());
        let _ = self.with(|_| Ok(()));
    }

    pub fn look(&self, store: &mut Store) -> Result<Hash> {
        let (began, workspace) = (Instant::now(), &self.place.workspace);
        let mut hidden = sandbox::covered(self.place);
        hidden.extend_from_slice(self.state.hidden());
        hidden.retain(|path| path.starts_with(self.root));
        let uploaded = Tracked::new(store.fact(UPLOADED)?.unwrap_or_default());
        let ground = Ground { root: self.root, heed_parents: workspace.is_git, hidden, uploaded };
        let tree = scan::capture(store, &ground, &self.reach());
        store.too_large = match &tree {
            Err(Fault::Refused(problem)) => Some((problem.clone(), Instant::now() + began.elapsed() * REST_FACTOR)),
            Ok(_) | Err(_) => None,
        };
        tree.map_err(|fault| match fault {
            Fault::Disk(cause) if cause.kind() == ErrorKind::NotFound && !self.root.exists() => {
                let message = format!("the workspace {} has been removed or moved", workspace.path);
                Fault::refused("not_found", message, "put it back, or start a new session")
            }
            fault => fault,
        })
    }

    /// For what happens by itself, and often.
    pub fn look_unless_too_large(&self, store: &mut Store) -> Result<Hash> {
        match &store.too_large {
            Some((problem, until)) if Instant::now() < *until => Err(Fault::Refused(problem.clone())),
            Some(_) | None => self.look(store),
        }
    }

    pub fn look_at(&self, store: &mut Store, paths: &[&[u8]]) -> Result<Vec<Node>> {
        scan::capture_paths(store, self.root, &self.reach(), paths)
    }

    pub fn reach(&self) -> Reach<'a> {
        Reach::new(self.state, self.place)
    }

    /// Notes the session's start, unless it has one or has already changed something.
    pub fn begin(&self, store: &mut Store, session: &SessionId) -> Result<()> {
        if store.marked(session, Role::Start)?.is_none() && !store.has_changes(session)? {
            let tree = self.look_unless_too_large(store)?;
            store.mark(session, Role::Start, &tree)?;
        }
        Ok(())
    }

    /// A start that could not be noted when the session was made is noted now, if that is still true to it.
    pub fn start(&self, store: &mut Store, session: &SessionId) -> Result<Hash> {
        if self.place.workspace.kind == WorkspaceKind::Empty && store.marked(session, Role::Start)?.is_none() {
            store.mark(session, Role::Start, &store.empty_tree()?)?;
        }
        self.begin(store, session)?;
        if let Some(start) = store.marked(session, Role::Start)? {
            return Ok(start);
        }
        // What keeps the files from being noted now says more.
        self.look(store)?;
        let message = "the files could not be noted at the session's start, so there is nothing to compare with";
        Err(Fault::refused("no_checkpoints", message, "use git to see the changes, or start a new session"))
    }

    /// The tree that the id names, or without one the files as they are now.
    pub fn view(&self, store: &mut Store, session: &SessionId, id: Option<&SnapshotId>) -> Result<Hash> {
        let tree = match id {
            Some(id) => store.snapshot(Some(session), id)?,
            None => self.look(store)?,
        };
        store.mark(session, Role::View, &tree)?;
        Ok(tree)
    }

    pub fn close(&self, store: &mut Store, id: &ToolCallId) -> Result<()> {
        let Some(change) = store.change(id)?.filter(|change| change.state == State::Running) else { return Ok(()) };
        let edits = self.edits_so_far(store, &change)?;
        store.close_change(id, State::Done, &edits)
    }

    /// What a running call has done until now.
    pub fn edits_so_far(&self, store: &mut Store, change: &Change) -> Result<Vec<Edit>> {
        let mut edits = match &change.tree {
            Some(before) => {
                let after = if self.root.exists() { self.look(store)? } else { store.empty_tree()? };
                store.compare(before, &after)?
            }
            None => {
                let paths: Vec<_> = change.edits.iter().map(|edit| edit.path.as_slice()).collect();
                let now = self.look_at(store, &paths)?;
                change.edits.iter().zip(now).map(|(edit, after)| Edit { after, ..edit.clone() }).collect()
            }
        };
        // A file that a changed rule brings into view was not made by the call, nor was one that it hides removed.
        edits.retain(|edit| edit.before != edit.after && !edit.involves(Kind::Ignored));
        Ok(edits)
    }
}
