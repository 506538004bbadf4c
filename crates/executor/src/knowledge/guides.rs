//! Finds a folder's `AGENTS.md`, or else its `CLAUDE.md`.

use std::io;
use std::path::Path;

use sayso_core::operation::knowledge::{Guide, MAX_GUIDE_BYTES};

use super::project::{Project, Text};
use crate::files::Reach;

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// What a link may lead to. Anything else, such as `.env`, would reach the model past the `read` rules.
const DOCUMENTS: [&str; 5] = [".md", ".mdc", ".markdown", ".txt", "rules"];
/// For all the files that are given at once.
const MAX_TOTAL_BYTES: usize = 2 * MAX_GUIDE_BYTES;

/// From the repository's top down to the workspace.
pub fn outer(project: &Project<'_>, warnings: &mut Vec<String>) -> Vec<Guide> {
    gather(project, project.folders(), warnings)
}

/// From below the workspace down to `real`, which a file tool works on.
pub fn nested(reach: &Reach<'_>, real: &Path) -> Vec<Guide> {
    let project = Project::new(reach);
    let is_below = |folder: &&Path| folder.parent().is_some_and(|parent| parent.starts_with(project.workspace()));
    gather(&project, real.ancestors().take_while(is_below), &mut Vec::new())
}

/// `folders` come innermost first, since the nearest instructions are the last that should be cut.
fn gather<'a>(
    project: &Project<'_>,
    folders: impl Iterator<Item = &'a Path>,
    warnings: &mut Vec<String>,
) -> Vec<Guide> {
    let (mut guides, mut room) = (Vec::new(), MAX_TOTAL_BYTES);
    for folder in folders {
        let limit = room.min(MAX_GUIDE_BYTES);
        let found = NAMES.iter().find_map(|name| {
            let path = folder.join(name);
            let shown = || project.reach.show(&path);
            let text =
                read(project, &path, limit).map_err(|cause| warnings.push(format!("{} is left out: {cause}", shown())));
            text.ok()?.filter(|read| !read.is_whole || !read.text.trim().is_empty()).map(|read| (shown(), read))
        });
        let Some((path, Text { mut text, is_whole })) = found else { continue };
        room = room.saturating_sub(text.len());
        if !is_whole {
            warnings.push(format!("{path} is too long: the model gets its first {limit} bytes"));
            text.push_str("\n[The file goes on. Read the rest if you need it.]");
        }
        guides.push(Guide { path, text });
    }
    guides.reverse();
    guides
}

fn read(project: &Project<'_>, path: &Path, limit: usize) -> io::Result<Option<Text>> {
    let Some(real) = project.locate(path)? else { return Ok(None) };
    let name = real.to_string_lossy().to_lowercase();
    if !DOCUMENTS.iter().any(|ending| name.ends_with(ending)) {
        return Err(io::Error::other("it is a link to a file that is not Markdown or text"));
    }
    Text::read(&real, limit).map(Some)
}
