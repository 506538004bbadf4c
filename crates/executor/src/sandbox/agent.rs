//! What an outside agent gets beyond a command with the network: its own state, less whatever would act later,
//! outside the sandbox.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, DirEntry, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sayso_core::agent::AgentSpec;
use sayso_core::operation::mcp::fill;
use sayso_core::workspace::Workspace;

use super::layout::{Layout, View};
use super::{failed, temporary};

/// People keep what their settings run, such as a status line, beside those settings.
const PROGRAM_FOLDERS: [&str; 4] = ["bin", "scripts", "node_modules", ".git"];
const PROGRAM_ENDINGS: [&str; 8] = [".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".config.toml"];

/// The paths of an [`AgentSpec`], on this machine.
pub struct OwnFolders {
    state: Vec<PathBuf>,
    read_only: Vec<PathBuf>,
    reserved: Vec<PathBuf>,
    private: Vec<PathBuf>,
}

impl OwnFolders {
    pub fn of(spec: &AgentSpec, env: &BTreeMap<String, String>, workspace: &Workspace) -> Result<Self, String> {
        let absolute = |path: &String| {
            let path = fill(path, &mut |name| env.get(name).cloned())
                .map_err(|name| format!("its settings name `${{{name}}}`, which is not set"))?;
            Ok(match path.strip_prefix("~/") {
                Some(rest) => Path::new(&workspace.user_home).join(rest),
                None => Path::new(&workspace.path).join(path),
            })
        };
        let all = |paths: &[String]| paths.iter().map(absolute).collect::<Result<Vec<_>, String>>();
        Ok(Self {
            state: all(&spec.state)?,
            read_only: all(&spec.read_only)?,
            reserved: all(&spec.reserved)?,
            private: all(&spec.private)?,
        })
    }

    /// The stand-ins of private folders are kept under `stand_ins`. Without mounts there can be none.
    pub(super) fn open(&self, workspace: &Path, stand_ins: Option<&Path>, layout: &mut Layout) -> io::Result<()> {
        for folder in &self.state {
            let real = make_folder(folder, layout)?;
            layout.set(real, View::Writable);
        }
        for folder in &self.private {
            let real = make_folder(folder, layout)?;
            let key = PathBuf::from(format!("{}:{}", workspace.display(), real.display()));
            let stand_in = stand_ins.map(|root| temporary::folder(root, &key)).transpose()?;
            layout.set(real, stand_in.map_or(View::Writable, View::Replaced));
        }
        for path in self.reserved.iter().filter(|path| path.symlink_metadata().is_err()) {
            let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
            if is_folder { make_folder(path, layout).map(drop) } else { make_file(path, layout) }?;
        }
        let entries = self.state.iter().flat_map(fs::read_dir).flatten().flatten();
        entries.filter(is_program).for_each(|entry| layout.lock(&entry.path()));
        for path in self.reserved.iter().chain(&self.read_only) {
            if let Some(real) = layout.follow(path) {
                layout.uncover(real);
            }
            layout.lock(path);
        }
        Ok(())
    }
}

fn is_program(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().into_owned();
    PROGRAM_FOLDERS.contains(&name.as_str())
        || PROGRAM_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || entry.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
}

/// Gives its real path.
fn make_folder(folder: &Path, layout: &Layout) -> io::Result<PathBuf> {
    let real = real_path(folder, layout)?;
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&real);
    made.map_err(failed(format!("cannot make {}", folder.display()))).map(|()| real)
}

fn make_file(path: &Path, layout: &Layout) -> io::Result<()> {
    let real = real_path(path, layout)?;
    if let Some(folder) = real.parent() {
        make_folder(folder, layout)?;
    }
    let nothing = if path.extension().is_some_and(|kind| kind == "json") { "{}\n" } else { "" };
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(real) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        made => made.and_then(|mut file| file.write_all(nothing.as_bytes())),
    }
    .map_err(failed(format!("cannot make {}", path.display())))
}

fn real_path(path: &Path, layout: &Layout) -> io::Result<PathBuf> {
    let planted = || format!("the way to {} leads through a link that the agent could change", path.display());
    layout.follow(path).ok_or_else(|| io::Error::other(planted()))
}
