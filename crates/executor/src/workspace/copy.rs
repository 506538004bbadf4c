//! Copies the files that git does not bring along, such as `.env`. No link is followed, and nothing is overwritten.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use globset::Glob;
use rustix::fs::OFlags;
use sayso_core::api::Problem;
use sayso_core::protocol::Place;

use super::record::Record;
use super::{Result, cannot};
use crate::files::{Reach, StateFolders, open_file, resolve};

const MAX_ENTRIES: usize = 500_000;

#[derive(Default)]
pub struct Copied {
    /// Each is a file or a whole folder that the workspace did not have.
    pub paths: Vec<String>,
    /// The entries of the list that named nothing.
    pub missing: Vec<String>,
}

pub fn copy(state: &StateFolders, from: &Place, source: &Path, record: &Record) -> Result<Copied> {
    let reach = Reach::new(state, from);
    let may_copy = |path: &PathBuf| {
        let stays_inside = |top: &Path| top.join(path).parent().is_some_and(|above| resolve(above).real == above);
        let is_plain = path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        is_plain && stays_inside(source) && stays_inside(record.top()) && !reach.hides(&source.join(path))
    };
    let mut copied = Copied::default();
    let mut ahead = Vec::new();
    for pattern in &record.recipe.copy {
        let found: Vec<_> = matches(source, pattern).into_iter().filter(may_copy).collect();
        copied.missing.extend(found.is_empty().then(|| pattern.clone()));
        ahead.extend(found.into_iter().map(|path| (path, false)));
    }
    for _ in 0..MAX_ENTRIES {
        let Some((path, is_counted)) = ahead.pop() else { return Ok(copied) };
        let (original, twin) = (source.join(&path), record.top().join(&path));
        let is_new = twin.symlink_metadata().is_err();
        if is_new {
            copy_entry(source, &original, &twin).map_err(cannot(format_args!("copy {}", original.display())))?;
            copied.paths.extend((!is_counted).then(|| path.to_string_lossy().into_owned()));
        }
        if is_folder(&original) && is_folder(&twin) {
            ahead.extend(entries(source, &path).filter(may_copy).map(|inner| (inner, is_counted || is_new)));
        }
    }
    let problem = Problem::new("too_large", format!("`copy` names more than {MAX_ENTRIES} files"));
    Err(problem.hint("have the set-up command make them instead"))
}

/// The last part of a pattern may hold wildcards.
fn matches(source: &Path, pattern: &str) -> Vec<PathBuf> {
    let path: PathBuf = Path::new(pattern).components().filter(|part| *part != Component::CurDir).collect();
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let glob = Glob::new(&name.to_string_lossy()).ok().map(|glob| glob.compile_matcher());
    let fits = |own: &std::ffi::OsStr| own == name || glob.as_ref().is_some_and(|glob| glob.is_match(own));
    entries(source, folder).filter(|entry| entry.file_name().is_some_and(fits)).collect()
}

fn entries(source: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(source.join(folder)).into_iter().flatten().flatten().map(move |entry| folder.join(entry.file_name()))
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

fn copy_entry(source: &Path, original: &Path, twin: &Path) -> io::Result<()> {
    let metadata = original.symlink_metadata()?;
    twin.parent().map_or(Ok(()), fs::create_dir_all)?;
    if metadata.is_dir() {
        fs::create_dir(twin)?;
    } else if metadata.is_symlink() {
        // A relative link to something outside would lead elsewhere from the new place.
        let real = resolve(original).real;
        symlink(if real.starts_with(source) { fs::read_link(original)? } else { real }, twin)?;
    } else if metadata.is_file() {
        let mode = metadata.permissions().mode() & 0o777;
        let mut out = OpenOptions::new().write(true).create_new(true).mode(mode).open(twin)?;
        io::copy(&mut open_file(original, OFlags::RDONLY)?, &mut out)?;
    }
    Ok(())
}
