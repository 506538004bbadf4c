//! The usual places of credentials, and of sockets that give power over the machine.

use std::path::{Path, PathBuf};

const ON_THE_MACHINE: [&str; 8] =
    ["/dev", "/run", "/var/run", "/etc/shadow", "/etc/ssh", "/var/lib/incus", "/var/lib/lxd", "/var/snap/lxd"];

/// Registry addresses stand beside tokens in these, so they are readable with `network` access.
pub const REGISTRY_SETTINGS: [&str; 2] = [".npmrc", ".yarnrc.yml"];

#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    ".ssh", ".gnupg", ".netrc", ".pgpass", ".my.cnf", ".password-store", ".local/share/keyrings", "Library/Keychains",
    ".config/op", ".config/sops", ".vault-token",
    // Code hosts and registries
    ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli", ".config/hub",
    ".cargo/credentials", ".cargo/credentials.toml", ".pypirc", ".gem/credentials", ".cache/huggingface/token",
    // Clouds and containers
    ".aws", ".azure", ".config/gcloud", ".config/doctl", ".config/rclone", ".oci", ".kube",
    ".terraform.d/credentials.tfrc.json", ".docker", ".config/containers", ".colima", ".lima", ".orbstack",
    // Agents, other installations of Sayso among them
    ".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".local/share/opencode", ".config/github-copilot",
    ".local/share/sayso", ".config/sayso", "Library/Application Support/sayso",
    // Browsers
    ".mozilla", ".config/google-chrome", ".config/chromium", "Library/Cookies",
    "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome",
    // Shells
    ".bash_history", ".zsh_history", ".local/share/fish",
];

/// This is where people export their provider keys.
const SHELL_SETTINGS: [&str; 7] =
    [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish"];

/// Those that do not exist yet are named too.
pub fn real_paths(home: &Path, workspace: &Path) -> impl Iterator<Item = PathBuf> {
    let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
    let real = |path: PathBuf| if path.exists() { path.canonicalize().unwrap_or(path) } else { path };
    let mut paths: Vec<_> = ON_THE_MACHINE.iter().map(|path| real(path.into())).collect();
    paths.extend(CREDENTIALS.iter().chain(&REGISTRY_SETTINGS).map(|name| real(home.join(name))));
    // In a repository of dotfiles, they are the work.
    let is_the_work = |path: &PathBuf| path.starts_with(workspace) && !home.starts_with(workspace);
    paths.extend(SHELL_SETTINGS.iter().map(|name| real(home.join(name))).filter(|path| !is_the_work(path)));
    // People link a history file to /dev/null.
    paths.into_iter().filter(|path| path.parent() != Some(Path::new("/dev")))
}
