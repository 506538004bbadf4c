//! A temporary folder for each workspace, which lasts from one command to the next.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sayso_core::id::sha256_hex;

use super::failed;

/// A folder that no command has used for this long is removed.
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub fn folder(root: &Path, workspace: &Path) -> io::Result<PathBuf> {
    // Short, since the path of a socket in it may not pass about 100 bytes.
    let folder = root.join(&sha256_hex(workspace.as_os_str().as_encoded_bytes())[..16]);
    let is_new = !folder.exists();
    let prepare = || {
        fs::create_dir_all(&folder)?;
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        File::open(&folder)?.set_modified(SystemTime::now())
    };
    prepare().map_err(failed(format!("cannot make the temporary folder {}", folder.display())))?;
    if is_new {
        let root = root.to_owned();
        let _ = std::thread::Builder::new().spawn(move || remove_unused(&root));
    }
    Ok(folder)
}

fn remove_unused(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let unused_for = entry.metadata().and_then(|entry| entry.modified()).ok().and_then(|at| at.elapsed().ok());
        if unused_for.is_some_and(|time| time > KEPT) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_folders_that_are_out_of_use_are_removed() {
        let root = tempfile::tempdir().unwrap();
        let [old, recent] = ["/old", "/recent"].map(|workspace| folder(root.path(), Path::new(workspace)).unwrap());
        File::open(&old).unwrap().set_modified(SystemTime::now() - 2 * KEPT).unwrap();
        remove_unused(root.path());
        assert_eq!((old.exists(), recent.exists()), (false, true));
    }
}
