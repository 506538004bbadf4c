//! What a container gets of the host: the sandbox's layout, cut down to the workspace and its repository.

use std::io;
use std::path::{Path, PathBuf};

use sayso_core::protocol::Place;
use sayso_core::workspace::SandboxSettings;

use super::git;
use super::layout::{Layout, View};

#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    Writable,
    ReadOnly,
    Covered,
}

/// Parents come before their children.
pub fn exposed(place: &Place, state: &[PathBuf]) -> io::Result<Vec<(PathBuf, Exposure)>> {
    let workspace = Path::new(&place.workspace.path);
    if workspace.canonicalize()? != workspace {
        return Err(io::Error::other(format!("{} has been replaced by a link", workspace.display())));
    }
    let sandbox = SandboxSettings { hidden: place.sandbox.hidden.clone(), ..SandboxSettings::default() };
    let mut layout = Layout::of(&Place { sandbox, ..place.clone() });
    git::open_repository(place, true, &mut layout);
    layout.hide_state(workspace, state);
    layout.lock(&workspace.join(".sayso"));

    let mut exposed: Vec<(PathBuf, Exposure)> = Vec::new();
    for (path, view) in layout.settled().entries() {
        let is_within = exposed.iter().any(|(outer, _)| path.starts_with(outer));
        let exposure = match view {
            View::Writable if !path.starts_with("/dev") || path.starts_with(workspace) => Exposure::Writable,
            View::Locked | View::ReadOnly if is_within => Exposure::ReadOnly,
            View::Hidden if is_within => Exposure::Covered,
            _ => continue,
        };
        exposed.push((path.to_owned(), exposure));
    }
    Ok(exposed)
}
