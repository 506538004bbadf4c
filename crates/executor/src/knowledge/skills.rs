//! Finds skills: folders that hold a `SKILL.md`. Of two with one name, the one nearer to the workspace wins.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use sayso_core::operation::knowledge::Skill;

use super::front_matter;
use super::project::{Project, Text};
use crate::files::resolve;

pub const FILE: &str = "SKILL.md";
const SHELVES: [&str; 3] = [".sayso/skills", ".agents/skills", ".claude/skills"];
const MAX_SKILLS: usize = 500;
/// For the entries of one shelf.
const MAX_ENTRIES: usize = 2000;
/// Only this much is read to list a skill.
const HEAD_BYTES: usize = 32 * 1024;

pub struct Found {
    pub skill: Skill,
    pub folder: Folder,
}

pub struct Folder {
    pub real: PathBuf,
    is_personal: bool,
}

impl Folder {
    /// Where one of the skill's files really is, if it is there.
    pub fn locate(&self, project: &Project<'_>, file: &Path) -> io::Result<Option<PathBuf>> {
        let path = self.real.join(file);
        if !self.is_personal {
            return project.locate(&path);
        }
        let (reach, real) = (project.reach, resolve(&path).real);
        // The sandbox covers all of `~/.claude`. No agent can have written a skill in there, so that one may be read.
        let is_covered_skill = real.starts_with(&self.real) && reach.hides_path(&self.real) && !reach.is_state(&real);
        match path.symlink_metadata() {
            Err(_) => Ok(None),
            Ok(_) if reach.hides(&real) && !is_covered_skill => {
                Err(io::Error::other("it is out of every tool's reach"))
            }
            Ok(_) => Ok(Some(real)),
        }
    }
}

/// By name.
pub fn find(project: &Project<'_>, warnings: &mut Vec<String>) -> Vec<Found> {
    let mut skills = BTreeMap::new();
    for (path, is_personal) in candidates(project) {
        let shown = project.reach.show(&path.join(FILE));
        match read(project, &path, is_personal, &shown) {
            Ok(None) => {}
            Ok(Some(_)) if skills.len() == MAX_SKILLS => {
                warnings.push(format!("{shown} and the skills after it are left out: {MAX_SKILLS} is the limit"));
                break;
            }
            Ok(Some(found)) => drop(skills.entry(found.skill.name.clone()).or_insert(found)),
            Err(warning) => warnings.push(warning),
        }
    }
    skills.into_values().collect()
}

/// Every folder that may be a skill, in order of precedence, and whether it is a personal one.
pub fn candidates(project: &Project<'_>) -> Vec<(PathBuf, bool)> {
    let place = project.reach.place;
    let home = Some(Path::new(&place.workspace.user_home)).filter(|_| place.is_personal);
    let own = project.folders().filter(|folder| Some(*folder) != home).map(|folder| (folder, false));
    let mut candidates = Vec::new();
    for (folder, is_personal) in own.chain(home.map(|home| (home, true))) {
        for shelf in SHELVES.map(|shelf| folder.join(shelf)) {
            if !is_personal && project.locate(&shelf).is_err() {
                // Even the names in it are not the project's to know. It gets one warning.
                candidates.push((shelf, false));
                continue;
            }
            let entries = shelf.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
            let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
            paths.sort();
            candidates.extend(paths.into_iter().map(|path| (path, is_personal)));
        }
    }
    candidates
}

fn read(project: &Project<'_>, path: &Path, is_personal: bool, shown: &str) -> Result<Option<Found>, String> {
    let left_out = |cause: io::Error| format!("{shown} is left out: {cause}");
    if !is_personal {
        project.locate(path).map_err(|cause| format!("{} is left out: {cause}", project.reach.show(path)))?;
    }
    let folder = Folder { real: resolve(path).real, is_personal };
    let Some(real) = folder.locate(project, FILE.as_ref()).map_err(left_out)? else { return Ok(None) };
    let head = Text::read(&real, HEAD_BYTES).map_err(left_out)?;
    let folder_name = path.file_name().unwrap_or_default().to_string_lossy();
    let (name, description) = front_matter::parse(&head.text, &folder_name)
        .map_err(|(line, cause)| format!("{shown}:{line}: {cause}; the skill is left out"))?;
    Ok(Some(Found { skill: Skill { name, description, path: shown.to_owned() }, folder }))
}
