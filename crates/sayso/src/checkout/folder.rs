//! A folder that is reached only through its descriptor, one name at a time, so that no path leads out of it, through a
//! symlink or into `.git`.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use sayso_core::api::{FileKind, FileVersion, path_from_text, path_to_text};
use serde::{Serialize, Serializer};

use crate::client::transfer::Checksum;
use crate::failure::{Exit, Failure, Result};

const PERMISSION_BITS: u32 = 0o777;
const MAX_LINK_BYTES: u64 = 4096;

/// A path of plain names, none of them `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relative(PathBuf);

/// What is at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Nothing,
    Version(FileVersion),
    Folder,
    /// A socket, a pipe or a device.
    Special,
    /// This path above it is a symlink or a file.
    Blocked(Relative),
}

pub struct Folder {
    pub path: PathBuf,
    top: OwnedFd,
}

impl Relative {
    pub fn parse(text: &str) -> Result<Self> {
        let bytes = path_from_text(text);
        let is_plain = |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.contains(&0) && !means_git(name);
        if !bytes.split(|byte| *byte == b'/').all(is_plain) {
            let cause = format!("the server names the path `{text}`, which leads out of the folder or into .git");
            return Err(Failure::new(Exit::Failed, "unsafe_path", cause).advise("nothing was changed"));
        }
        Ok(Self(OsStr::from_bytes(&bytes).into()))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        let mut path = self.0.clone().into_os_string();
        path.push(suffix.replace(['/', '\0'], "_"));
        Self(path.into())
    }

    /// The folders that hold it, the nearest first.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        self.0.ancestors().skip(1).filter(|path| !path.as_os_str().is_empty()).map(|path| Self(path.to_owned()))
    }

    fn name(&self) -> &OsStr {
        self.0.file_name().unwrap_or_default()
    }
}

/// Some file systems take other spellings for the same name: in any case, with invisible characters, or with dots after.
fn means_git(name: &[u8]) -> bool {
    let is_ignored = |character: &char| matches!(character, '\u{200c}'..='\u{206f}' | '\u{feff}');
    let name: String = String::from_utf8_lossy(name).chars().filter(|character| !is_ignored(character)).collect();
    matches!(name.trim_end_matches(['.', ' ']).to_ascii_lowercase().as_str(), ".git" | "git~1")
}

impl fmt::Display for Relative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&path_to_text(self.0.as_os_str().as_bytes()))
    }
}

impl Serialize for Relative {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let top = fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
            .map_err(|cause| Failure::usage(format!("cannot use the folder {}: {cause}", path.display())))?;
        Ok(Self { path: path.to_owned(), top })
    }

    pub fn look(&self, path: &Relative) -> Result<Found> {
        self.try_look(path).map_err(|cause| self.fault("read", path, &cause))
    }

    fn try_look(&self, path: &Relative) -> io::Result<Found> {
        let parent = match self.parent(path, false) {
            Ok(parent) => parent,
            Err((Errno::NOENT, _)) => return Ok(Found::Nothing),
            Err((Errno::NOTDIR | Errno::LOOP, above)) => return Ok(Found::Blocked(above)),
            Err((cause, _)) => return Err(cause.into()),
        };
        let stat = match fs::statat(&parent, path.name(), AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(Found::Nothing),
            stat => stat?,
        };
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => FileKind::File,
            FileType::Symlink => FileKind::Symlink,
            FileType::Directory => return Ok(Found::Folder),
            _ => return Ok(Found::Special),
        };
        let mut checksum = Checksum::default();
        let size = io::copy(&mut self.content(path)?, &mut checksum)?;
        #[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
        let mode = u32::from(stat.st_mode) & PERMISSION_BITS;
        Ok(Found::Version(FileVersion { kind, mode, size, sha256: checksum.hex() }))
    }

    /// A symlink's content is the path that it points to.
    pub fn content(&self, path: &Relative) -> io::Result<Box<dyn Read>> {
        let parent = self.parent(path, false).map_err(|(cause, _)| cause)?;
        match fs::readlinkat(&parent, path.name(), Vec::new()) {
            Ok(target) => Ok(Box::new(io::Cursor::new(target.into_bytes()))),
            Err(_) => Ok(Box::new(File::from(open_file(&parent, path)?))),
        }
    }

    /// The files and symlinks under a path that [`Folder::look`] found to be a folder.
    pub fn files_under(&self, path: &Relative) -> Result<Vec<Relative>> {
        let (mut files, mut ahead) = (Vec::new(), vec![path.0.clone()]);
        while let Some(folder) = ahead.pop() {
            for entry in self.path.join(&folder).read_dir().map_err(|cause| self.fault("read", path, &cause))? {
                let entry = entry?;
                let inner = folder.join(entry.file_name());
                if entry.file_type()?.is_dir() { ahead.push(inner) } else { files.push(Relative(inner)) }
            }
        }
        Ok(files)
    }

    /// Replaces a file or a symlink in one step.
    pub fn write(&self, path: &Relative, kind: FileKind, mode: u32, content: impl Read) -> Result {
        let write = || {
            let parent = self.parent(path, true).map_err(|(cause, _)| cause)?;
            let draft =
                format!(".sayso-{:016x}", getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?);
            // An empty folder may be in the way. Anything else makes this fail, and is left to the rename.
            let _ = fs::unlinkat(&parent, path.name(), AtFlags::REMOVEDIR);
            let written = make(&parent, &draft, kind, mode, content)
                .and_then(|()| Ok(fs::renameat(&parent, &draft, &parent, path.name())?));
            if written.is_err() {
                let _ = fs::unlinkat(&parent, &draft, AtFlags::empty());
            }
            written
        };
        write().map_err(|cause| self.fault("write", path, &cause))
    }

    pub fn set_mode(&self, path: &Relative, mode: u32) -> Result {
        let parent = self.parent(path, false).map_err(|(cause, _)| cause);
        let set = parent.and_then(|parent| fs::fchmod(open_file(&parent, path)?, permissions(mode)));
        set.map_err(|cause| self.fault("change the mode of", path, &cause.into()))
    }

    /// Also removes the folders that this leaves empty, as git does.
    pub fn delete(&self, path: &Relative) -> Result {
        let unlink = |path: &Relative, flags| {
            fs::unlinkat(self.parent(path, false).map_err(|(cause, _)| cause)?, path.name(), flags)
        };
        unlink(path, AtFlags::empty()).map_err(|cause| self.fault("delete", path, &cause.into()))?;
        let _ = path.parents().try_for_each(|parent| unlink(&parent, AtFlags::REMOVEDIR));
        Ok(())
    }

    /// The error comes with the path at which it arose.
    fn parent(&self, path: &Relative, makes_missing: bool) -> Result<OwnedFd, (Errno, Relative)> {
        let enter = |above: &OwnedFd, name: &OsStr| {
            if makes_missing {
                // If it is there already this fails, and any other fault shows when it is opened.
                let _ = fs::mkdirat(above, name, permissions(PERMISSION_BITS));
            }
            fs::openat(above, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
        };
        let top = enter(&self.top, OsStr::new(".")).map_err(|cause| (cause, path.clone()))?;
        let parents: Vec<Relative> = path.parents().collect();
        parents.into_iter().rev().try_fold(top, |above, next| enter(&above, next.name()).map_err(|cause| (cause, next)))
    }

    fn fault(&self, verb: &str, path: &Relative, cause: &io::Error) -> Failure {
        Failure::failed(format!("cannot {verb} {}: {cause}", self.path.join(&path.0).display()))
    }
}

fn open_file(parent: &OwnedFd, path: &Relative) -> Result<OwnedFd, Errno> {
    fs::openat(parent, path.name(), OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())
}

fn make(parent: &OwnedFd, name: &str, kind: FileKind, mode: u32, mut content: impl Read) -> io::Result<()> {
    if kind == FileKind::Symlink {
        let mut target = Vec::new();
        content.take(MAX_LINK_BYTES).read_to_end(&mut target)?;
        return Ok(fs::symlinkat(target, parent, name)?);
    }
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(fs::openat(parent, name, flags, permissions(0o600))?);
    io::copy(&mut content, &mut file)?;
    Ok(fs::fchmod(&file, permissions(mode))?)
}

fn permissions(mode: u32) -> Mode {
    Mode::from_raw_mode((mode & PERMISSION_BITS) as fs::RawMode)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    #[test]
    fn a_path_cannot_leave_the_folder_or_enter_git() {
        for bad in [
            "",
            "/etc/x",
            "../x",
            "a/../../x",
            "a//b",
            "./a",
            "a/",
            ".git",
            ".git/hooks/x",
            "sub/.GIT/config",
            ".g\u{200c}it/x",
            ".git. /x",
            "GIT~1/x",
            r#""\056git/x""#,
            r#""a\000""#,
        ] {
            assert!(Relative::parse(bad).is_err(), "{bad}");
        }
        for good in [".gitignore", ".github/ci.yml", "a b/é..", r#""caf\351""#] {
            assert_eq!(Relative::parse(good).unwrap().to_string(), good);
        }
    }

    #[test]
    fn nothing_is_reached_through_a_symlink() {
        let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(outside.path().join("x"), "mine").unwrap();
        std::os::unix::fs::symlink(outside.path(), inside.path().join("out")).unwrap();
        std::os::unix::fs::symlink(outside.path().join("x"), inside.path().join("link")).unwrap();
        let folder = Folder::open(inside.path()).unwrap();
        let [out, through, link] = ["out", "out/x", "link"].map(|path| Relative::parse(path).unwrap());

        assert_eq!(folder.look(&through).unwrap(), Found::Blocked(out));
        assert!(folder.write(&through, FileKind::File, 0o644, &b"theirs"[..]).is_err());
        assert!(folder.delete(&through).is_err() && folder.set_mode(&link, 0o777).is_err());
        folder.write(&link, FileKind::File, 0o4755, &b"theirs"[..]).unwrap();
        assert!(matches!(folder.look(&link).unwrap(), Found::Version(FileVersion { mode: 0o755, size: 6, .. })));
        assert_eq!(std::fs::read_to_string(outside.path().join("x")).unwrap(), "mine");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_path_that_is_taken_has_only_plain_steps_however_it_was_spelt(
            parts in vec(select(&[
                "a", "é", "/", "/", ".", "..", "\\056", "\\057", "\\000", "\\", "git", ".GIT",
            ]), 0..6),
            quote in select(&["", "\""]),
        ) {
            if let Ok(path) = Relative::parse(&format!("{quote}{}{quote}", parts.concat())) {
                let is_plain =
                    |step| matches!(step, std::path::Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
                prop_assert!(path.as_path().components().all(is_plain));
                prop_assert_eq!(Relative::parse(&path.to_string()).ok(), Some(path));
            }
        }
    }
}
