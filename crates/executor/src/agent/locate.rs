//! Finds an agent's program. A session from the web UI has no `PATH`, so the usual places of installers count too.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Under the home folder.
const INSTALLED: [&str; 8] = [
    ".local/bin",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".opencode/bin",
    ".local/share/pnpm",
    ".local/share/mise/shims",
    ".asdf/shims",
];
/// Folders with a Node for each version, and where its programs are.
const VERSIONED: [(&str, &str); 2] =
    [(".nvm/versions/node", "bin"), (".local/share/fnm/node-versions", "installation/bin")];

#[derive(Debug, PartialEq)]
pub struct Found {
    pub program: String,
    /// The `PATH` to run it with: its interpreter may lie beside it.
    pub path: String,
}

pub fn find(program: &str, path: &str, home: &Path) -> Option<Found> {
    let found = |program: PathBuf, path: String| {
        let is_program = program.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
        // Version managers put links to their folders under `/run`, which the sandbox covers.
        let program = program.parent()?.canonicalize().ok()?.join(program.file_name()?);
        is_program.then_some(Found { program: program.into_os_string().into_string().ok()?, path })
    };
    if program.contains('/') {
        return found(home.join(program.strip_prefix("~/").unwrap_or(program)), path.to_owned());
    }
    // A relative entry would let a repository supply the agent, and so read its sign-in.
    let mut on_path = path.split(':').map(Path::new).filter(|folder| folder.is_absolute());
    on_path.find_map(|folder| found(folder.join(program), path.to_owned())).or_else(|| {
        usual_folders(home).find_map(|folder| found(folder.join(program), format!("{}:{path}", folder.display())))
    })
}

fn usual_folders(home: &Path) -> impl Iterator<Item = PathBuf> {
    let newest_first = |(folder, programs): (&str, &'static str)| {
        let mut versions: Vec<_> = fs::read_dir(home.join(folder)).into_iter().flatten().flatten().collect();
        versions.sort_by_cached_key(|version| numbers(&version.file_name().to_string_lossy()));
        versions.into_iter().rev().map(move |version| version.path().join(programs))
    };
    INSTALLED.into_iter().map(|folder| home.join(folder)).chain(VERSIONED.into_iter().flat_map(newest_first))
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_comes_first_and_then_the_newest_node() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        let [old, new, own] =
            [".nvm/versions/node/v9.1.0/bin", ".nvm/versions/node/v24.0.0/bin", "own"].map(|folder| {
                let folder = home.join(folder);
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join("agent"), "").unwrap();
                fs::set_permissions(folder.join("agent"), fs::Permissions::from_mode(0o755)).unwrap();
                folder.display().to_string()
            });
        let at = |folder: &str, path: &str| Some(Found { program: format!("{folder}/agent"), path: path.to_owned() });
        assert_eq!(find("agent", &own, &home), at(&own, &own));
        assert_eq!(find("~/own/agent", &old, &home), at(&own, &old));
        assert_eq!(find("agent", "own", &home), at(&new, &format!("{new}:own")));
        assert_eq!(find("other", &own, &home), None);
    }
}
