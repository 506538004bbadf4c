//! Where a session works, and how its commands are confined there.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkspaceKind {
    /// The given folder itself.
    Direct,
    /// A git worktree of the given repository, on a branch of its own.
    Worktree,
    /// A clone of the given repository, on a branch of its own.
    Clone,
    /// A new folder that Sayso keeps.
    Empty,
}

impl WorkspaceKind {
    /// Whether Sayso made the folder, and so removes it too.
    pub fn is_kept(self) -> bool {
        self != Self::Direct
    }
}

/// A workspace as its executor found it when the session was made. Paths are absolute and free of symlinks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    pub kind: WorkspaceKind,
    pub path: String,
    /// The repository that holds `path` (for a git worktree, the main one), or else `path` itself.
    pub project: String,
    pub is_git: bool,
    /// The branch that Sayso made for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The top folder of a worktree or a clone, when `path` is a subfolder of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The executor's operating system: `linux`, `macos`.
    pub os: String,
    /// The home folder of the executor's user, which is what `~` means.
    pub user_home: String,
}

impl Workspace {
    /// The whole of the folder that Sayso made, or else `path`.
    pub fn top(&self) -> &str {
        self.within.as_ref().unwrap_or(&self.path)
    }
}

/// What a session asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    #[default]
    Sandbox,
    /// Commands run in a container, and file tools stay inside the workspace.
    Container,
    None,
}

/// The container that a session's commands get, under the settings of the moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContainerSpec {
    /// A program. By default docker, or else podman.
    pub engine: Option<String>,
    pub image: String,
    pub cpus: f64,
    pub memory_megabytes: u64,
    pub max_processes: u32,
    /// How long it is kept after its last command.
    pub idle_seconds: u64,
}

impl Isolation {
    /// What it comes to on a machine whose sandbox is `best`. A command that cannot have its container does not run.
    pub fn level(self, best: SandboxLevel) -> SandboxLevel {
        match self {
            Self::Sandbox => best,
            Self::Container => SandboxLevel::Strict,
            Self::None => SandboxLevel::None,
        }
    }
}

/// What a session gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SandboxLevel {
    None,
    Partial,
    Strict,
}

/// The best sandbox that a machine can give, found by trying it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SandboxReport {
    pub level: SandboxLevel,
    /// What this level does not stop here, a sentence each.
    pub gaps: Vec<String>,
    /// How to get a better level.
    pub cure: Option<String>,
}

/// The `[sandbox]` table of the settings. A path is absolute or starts with `~/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// Paths to uncover, such as a credentials folder that a build needs.
    pub readable: Vec<String>,
    pub writable: Vec<String>,
    /// More paths to cover.
    pub hidden: Vec<String>,
    /// Loopback ports of the machine that commands may reach: a local database.
    pub forward_in: Vec<u16>,
    /// Loopback ports of the sandbox that the machine may reach: a dev server.
    pub forward_out: Vec<u16>,
}

/// A path that a call names, looked up on the executor's machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolvedPath {
    /// As it was asked for: absolute, relative to the workspace, or starting with `~/`.
    pub given: String,
    /// Absolute, after `..` and every symlink, a dangling one too. It need not exist.
    pub real: String,
    /// Out of every tool's reach: Sayso's own state and, in a sandboxed session, what the sandbox covers.
    pub hidden: bool,
}
