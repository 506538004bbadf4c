//! Takes changes back. The edits are in the journal before the first is made, so a repeat finishes them after a crash.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sayso_core::api::path_to_text;
use sayso_core::operation::snapshot::{AsOf, Revert};

use super::fault::{Fault, Result, name_some};
use super::limits::CHANGE_DAYS;
use super::node::{Edit, Kind, Node, ancestors, join, on_disk};
use super::plan::plan;
use super::restore;
use super::site::Site;
use super::store::Store;
use super::store::journal::State;

pub fn revert(site: &Site, store: &mut Store, request: &Revert) -> Result<Vec<String>> {
    let id = &request.change_id;
    let edits = match store.change(id)? {
        Some(begun) if begun.state == State::Reverting && !request.dry_run => {
            let left = still_to_make(site, store, &begun.edits)?;
            restore::apply(store, site.root, &left)?;
            store.close_change(id, State::Done, &begun.edits)?;
            begun.edits
        }
        Some(earlier) => earlier.edits,
        None if request.dry_run => prepare(site, store, request)?,
        None => {
            let edits = prepare(site, store, request)?;
            store.open_change(&request.session_id.root(), id, State::Reverting, None, &edits)?;
            if let Err(fault) = restore::apply(store, site.root, &edits) {
                roll_back(site, store, &edits).and_then(|()| store.drop_change(id)).unwrap_or_else(crate::log);
                return Err(fault);
            }
            store.close_change(id, State::Done, &edits)?;
            edits
        }
    };
    Ok(edits.iter().filter(|edit| edit.concerns_a_file()).map(|edit| path_to_text(&edit.path)).collect())
}

fn roll_back(site: &Site, store: &mut Store, edits: &[Edit]) -> Result<()> {
    let inverse = edits.iter().filter(|edit| !matches!(edit.before.kind, Kind::Ignored | Kind::Skipped));
    let inverse: Vec<_> = inverse.map(|edit| Edit { before: edit.after, after: edit.before, ..edit.clone() }).collect();
    let left = still_to_make(site, store, &inverse)?;
    restore::apply(store, site.root, &left)
}

/// A path that is neither as it was nor half way there is done, or has been changed by someone since.
fn still_to_make(site: &Site, store: &mut Store, edits: &[Edit]) -> Result<Vec<Edit>> {
    let now = site.look_at(store, &edits.iter().map(|edit| edit.path.as_slice()).collect::<Vec<_>>())?;
    let is_due = |edit: &Edit, now: &Node| {
        *now == edit.before || (*now != edit.after && (now.is_absent() || (now.is_folder() && edit.after.is_folder())))
    };
    let due = edits.iter().zip(now).filter(|(edit, now)| is_due(edit, now));
    Ok(due.map(|(edit, before)| Edit { before, ..edit.clone() }).collect())
}

/// The edits that lead from the files as they are to the files without the changes.
fn prepare(site: &Site, store: &mut Store, request: &Revert) -> Result<Vec<Edit>> {
    let plan = plan(site, store, &request.changes)?;
    let folders = plan.paths.keys().flat_map(|path| ancestors(path));
    let paths = Vec::from_iter(plan.paths.keys().map(Vec::as_slice).chain(folders).collect::<BTreeSet<_>>());
    let now: BTreeMap<_, _> = paths.iter().copied().zip(site.look_at(store, &paths)?).collect();
    let (mut wanted, mut conflicts, mut unkept) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    for (path, step) in &plan.paths {
        let (path, now) = (path.as_slice(), now[path.as_slice()]);
        let is_untouched = now == step.after && !step.is_mixed;
        let is_a_folders = [step.before, step.after, now].iter().all(|node| node.is_folder() || node.is_absent());
        if now == step.before || (is_a_folders && now != step.after) {
            continue;
        }
        if step.before.kind == Kind::Skipped || now.kind == Kind::Skipped {
            unkept.push(path.to_vec());
        } else if !is_untouched && !is_a_folders {
            conflicts.insert(path.to_vec());
        }
        // Even force destroys nothing of which there is no copy.
        if !matches!(step.before.kind, Kind::Ignored | Kind::Skipped) && now.kind != Kind::Skipped {
            wanted.insert(path, step.before);
        }
    }
    conflicts.extend(make_room(site.root, &now, &mut wanted)?);
    if !request.force {
        refuse_unknown(plan.unknown)?;
        refuse_losses(&unkept, &Vec::from_iter(conflicts))?;
    }
    let edits = wanted.into_iter().map(|(path, after)| Edit { path: path.to_vec(), before: now[path], after });
    Ok(edits.filter(|edit| edit.before != edit.after).collect())
}

/// Adds the folders that the wanted files need, and gives what stands in their way.
fn make_room<'a>(
    root: &Path,
    now: &BTreeMap<&'a [u8], Node>,
    wanted: &mut BTreeMap<&'a [u8], Node>,
) -> Result<Vec<Vec<u8>>> {
    let present: Vec<_> = wanted.iter().filter(|(_, node)| !node.is_absent()).map(|(path, _)| *path).collect();
    let mut obstacles = Vec::new();
    for folder in present.iter().flat_map(|path| ancestors(path)) {
        let coming = wanted.get(folder).unwrap_or(&now[folder]);
        if !coming.is_folder() {
            obstacles.extend((!coming.is_absent()).then(|| folder.to_vec()));
            wanted.insert(folder, if now[folder].is_folder() { now[folder] } else { Node::NEW_FOLDER });
        }
    }
    let mut ahead: Vec<_> =
        present.iter().filter(|path| wanted[*path].has_content()).map(|path| path.to_vec()).collect();
    while let Some(path) = ahead.pop() {
        if !now[path.as_slice()].is_folder() {
            continue;
        }
        for entry in on_disk(root, &path).read_dir()? {
            let inner = join(&path, entry?.file_name().as_bytes());
            if !wanted.get(inner.as_slice()).is_some_and(Node::is_absent) {
                let message = format!("{} lies in a folder that has to become a file again", name_some(&[inner]));
                return Err(Fault::refused("conflict", message, "move it away, then try again"));
            }
            ahead.push(inner);
        }
    }
    Ok(obstacles)
}

fn refuse_unknown(changes: usize) -> Result<()> {
    if changes == 0 {
        return Ok(());
    }
    let message = format!(
        "what {changes} of the calls did to the files is not known: the folder was too large or could not be read, \
         or the record has expired, as it does after {CHANGE_DAYS} days"
    );
    Err(Fault::refused("no_checkpoints", message, "force it to take back the rest, or restore the history alone"))
}

fn refuse_losses(unkept: &[Vec<u8>], conflicts: &[Vec<u8>]) -> Result<()> {
    if !conflicts.is_empty() {
        let message = format!("someone else has changed {} too", name_some(conflicts));
        return Err(Fault::refused("conflict", message, "force it to overwrite those changes; that can be undone"));
    }
    if !unkept.is_empty() {
        let message = format!("there is no copy of {}: too large or unreadable", name_some(unkept));
        return Err(Fault::refused("no_checkpoints", message, "force it to take back all that can be"));
    }
    Ok(())
}

pub fn materialize(site: &Site, files: &AsOf, into: &Path) -> Result<()> {
    site.with(|store| {
        let (tree, without) = match files {
            AsOf::Snapshot(id) => (store.snapshot(None, id)?, &[][..]),
            AsOf::Without(changes) => (site.look(store)?, changes.as_slice()),
        };
        let plan = plan(site, store, without)?;
        refuse_unknown(plan.unknown)?;
        let mut all = BTreeMap::from_iter(store.list(&tree)?);
        all.extend(plan.paths.into_iter().map(|(path, step)| (path, step.before)));
        let fits = |path: &[u8]| ancestors(path).all(|folder| !all.get(folder).is_some_and(Node::has_content));
        let wanted = all.iter().filter(|(path, node)| (node.has_content() || node.is_folder()) && fits(path));
        let edits: Vec<_> =
            wanted.map(|(path, node)| Edit { path: path.clone(), before: Node::ABSENT, after: *node }).collect();
        std::fs::create_dir_all(into)?;
        restore::clear(into)?;
        restore::apply(store, &into.canonicalize()?, &edits)
    })
}
