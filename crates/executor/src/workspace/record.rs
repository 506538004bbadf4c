//! What the executor knows of a workspace, in a file beside it that no agent can reach. It is written before anything
//! is made and removed last, so whatever a crash leaves can be found and cleared.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sayso_core::api::Problem;
use sayso_core::id::SessionId;
use sayso_core::operation::workspace::Recipe;
use sayso_core::protocol::Place;
use sayso_core::workspace::Workspace;
use serde::{Deserialize, Serialize};

use super::remote::Remote;
use super::repository::Repository;
use super::{Result, cannot};
use crate::files::StateFolders;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub session_id: SessionId,
    pub place: Place,
    /// Whether its set-up has run. Until then, and once its removal has begun, nothing in it counts as work.
    pub is_ready: bool,
    /// Whether git may use the credentials of the executor's user for it. That goes by whoever made it and every
    /// workspace that it was forked from, whereas the walls in `place` go by its session.
    #[serde(rename = "is_trusted")]
    pub has_credentials: bool,
    pub recipe: Recipe,
    /// What the recipe brought in, which is not the agent's work. These paths, like all here, start at the top.
    pub copied: Vec<String>,
    /// The work that a fork's start holds already, and that was unsaved where it came from.
    pub inherited: Vec<String>,
    /// The folders that it came from, the person's own first. A file that is the same in one of them is saved.
    pub sources: Vec<PathBuf>,
    pub history: Option<History>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct History {
    pub repository: Repository,
    /// The commit that the work started from, if there was one.
    pub base: Option<String>,
    /// What a pull request is to be merged into.
    pub base_branch: Option<String>,
    pub remote: Remote,
    /// The commits that have been pushed, oldest first.
    pub published: Vec<String>,
}

impl Record {
    pub fn load(state: &StateFolders, session_id: &SessionId) -> Result<Option<Self>> {
        let file = folder(state, session_id)?.with_extension("json");
        match fs::read(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .map_err(cannot(format_args!("read {}", file.display()))),
        }
    }

    pub fn save(&self, state: &StateFolders) -> Result<()> {
        let name = folder(state, &self.session_id)?;
        let (draft, file) = (name.with_extension("draft"), name.with_extension("json"));
        let write = || -> io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(state.workspaces())?;
            let mut out = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            out.write_all(&serde_json::to_vec(self)?)?;
            // Where no work hangs on the record, a session's start need not wait for the disk.
            if !self.workspace().kind.is_kept() {
                return fs::rename(&draft, &file);
            }
            out.sync_all()?;
            fs::rename(&draft, &file)?;
            fs::File::open(state.workspaces())?.sync_all()
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(cannot(format_args!("write {}", file.display())))
    }

    pub fn workspace(&self) -> &Workspace {
        &self.place.workspace
    }

    pub fn top(&self) -> &Path {
        Path::new(self.workspace().top())
    }

    /// Where the session works, from the top.
    pub fn subfolder(&self) -> &Path {
        Path::new(&self.workspace().path).strip_prefix(self.top()).unwrap_or(Path::new(""))
    }
}

/// Where a session's workspace is, if Sayso made it.
pub fn folder(state: &StateFolders, session_id: &SessionId) -> Result<PathBuf> {
    let name = session_id.as_str();
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(Problem::new("invalid", format!("{name:?} is not a session id")));
    }
    Ok(state.workspaces().join(name))
}

pub fn list(state: &StateFolders) -> Vec<SessionId> {
    let names = fs::read_dir(state.workspaces()).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| Some(SessionId::from(name.to_str()?.strip_suffix(".json")?))).collect()
}
