//! What a session that is not trusted may read of the machine: the system and the toolchains, and nobody's files.

use std::fs;
use std::path::{Path, PathBuf};

/// Every other entry of `/` is covered. `/dev`, `/run` and `/tmp` have covers of their own.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "etc", "opt", "nix", "gnu", "snap",
    "proc", "sys", "dev", "run", "tmp", "System", "Library", "Applications",
];

/// The parts of the system that lie in covered folders, or may be links into them.
#[rustfmt::skip]
const SYSTEM_ELSEWHERE: &[&str] = &[
    "/etc", "/etc/resolv.conf", "/opt", "/usr/local", "/home/linuxbrew/.linuxbrew",
    "/var/cache/fontconfig", "/var/lib/ca-certificates", "/var/lib/dpkg", "/var/lib/gems", "/var/lib/rpm",
    "/var/lib/texmf", "/private/var/db/timezone", "/private/var/select",
];

/// Under the home folder. Where a tool keeps logins or downloads beside its programs, only the programs are named.
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    ".gitconfig", ".config/git/config", ".config/git/ignore", ".config/git/attributes",
    ".local/bin", ".local/lib", ".tool-versions", ".asdf", ".local/share/mise",
    ".cargo/bin", ".cargo/config.toml", ".cargo/env", ".rustup",
    ".nvm", ".volta", ".fnm", ".local/share/fnm", ".bun/bin", ".deno/bin",
    ".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/pipx",
    "miniconda3", "miniforge3", "anaconda3",
    "go/bin", ".rbenv", ".rvm", ".sdkman", ".ghcup", ".opam", ".elan",
];

/// Real paths, of folders and files.
pub fn covered(home: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir("/").into_iter().flatten().flatten();
    let others = entries.filter(|entry| !SYSTEM.iter().any(|name| entry.file_name() == *name));
    let mut paths: Vec<_> = others.map(|entry| entry.path()).filter(|path| !path.is_symlink()).collect();
    paths.push("/run/media".into());
    paths.extend(home.canonicalize().ok().filter(|home| home.parent().is_some()));
    paths
}

/// What stays readable within them.
pub fn spared(home: &Path) -> impl Iterator<Item = PathBuf> {
    SYSTEM_ELSEWHERE.iter().map(PathBuf::from).chain(TOOLCHAINS.iter().map(move |name| home.join(name)))
}
