//! The part of the machine that a project's own files may come from.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use crate::files::{Reach, open_file, resolve};

pub struct Project<'a> {
    pub reach: &'a Reach<'a>,
    /// The repository's top folder, or else the workspace.
    top: &'a Path,
}

/// The start of a file.
pub struct Text {
    pub text: String,
    pub is_whole: bool,
}

impl<'a> Project<'a> {
    pub fn new(reach: &'a Reach<'a>) -> Self {
        let workspace = &reach.place.workspace;
        let own = Path::new(workspace.top());
        let is_within_repository = workspace.is_git && !workspace.kind.is_kept();
        let repository = own.ancestors().filter(|_| is_within_repository).find(|folder| folder.join(".git").exists());
        Self { reach, top: repository.unwrap_or(own) }
    }

    pub fn workspace(&self) -> &'a Path {
        Path::new(&self.reach.place.workspace.path)
    }

    /// From the workspace up to the top.
    pub fn folders(&self) -> impl Iterator<Item = &'a Path> {
        self.workspace().ancestors().take_while(|folder| folder.starts_with(self.top))
    }

    /// Where `path` really leads, if anything is there.
    pub fn locate(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let real = resolve(path).real;
        if !real.starts_with(self.top) {
            return Err(io::Error::other("it is a link that leads out of the project"));
        }
        if self.reach.hides(&real) {
            return Err(io::Error::other("it is out of every tool's reach"));
        }
        Ok(Some(real))
    }
}

impl Text {
    /// Reads at most `limit` bytes, as editors save them: UTF-8 or UTF-16, with any line ending.
    pub fn read(real: &Path, limit: usize) -> io::Result<Self> {
        if !real.symlink_metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        open_file(real, OFlags::RDONLY)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        let is_whole = bytes.len() <= limit;
        bytes.truncate(limit);
        let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
        };
        let text = match bytes.as_slice() {
            [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
        };
        if text.contains('\0') {
            return Err(io::Error::other("it is not text; save it as UTF-8"));
        }
        Ok(Self { text: text.replace("\r\n", "\n").replace('\r', "\n"), is_whole })
    }
}
