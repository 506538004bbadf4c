//! Lets an upload bring its history, and nothing that would make git run a program or reach outside.

use std::path::Path;

use tar::EntryType;

use super::unpack::refused;
use crate::files::read_small;
use crate::snapshot::fault::Result;
use crate::snapshot::node::{is_git_folder, on_disk};

const MAX_CONFIG_BYTES: usize = 1024 * 1024;
const KEPT: [&[u8]; 9] =
    [b"HEAD", b"config", b"index", b"packed-refs", b"shallow", b"refs", b"reftable", b"logs", b"objects"];

#[rustfmt::skip]
const HARMLESS: &[(&str, &[&str])] = &[
    ("core", &["repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "precomposeunicode",
        "symlinks", "autocrlf", "eol"]),
    ("extensions", &["objectformat", "refstorage"]),
    ("remote", &["url", "pushurl", "fetch", "tagopt", "gh-resolved"]),
    ("branch", &["remote", "pushremote", "merge", "rebase", "description", "vscode-merge-base"]),
    ("user", &["name", "email"]),
    ("init", &["defaultbranch"]),
    ("pull", &["rebase", "ff"]),
    ("push", &["default", "autosetupremote"]),
    ("submodule", &["url", "active"]),
    ("lfs", &["repositoryformatversion"]),
];

/// Whether an entry in some `.git` is unpacked. Only the history of the top one is.
pub fn admits(path: &[u8], kind: EntryType) -> Result<bool> {
    let steps: Vec<_> = path.split(|byte| *byte == b'/').collect();
    let inside = steps.iter().position(|step| is_git_folder(step)).map_or(&[][..], |at| &steps[at + 1..]);
    if kind == EntryType::Symlink {
        return Err(refused(path, "is a link in a repository's own folder"));
    }
    if let [folder, hook] = inside
        && folder.eq_ignore_ascii_case(b"hooks")
        && !hook.ends_with(b".sample")
    {
        return Err(refused(path, "is a git hook, which would run code"));
    }
    Ok(match steps[..] {
        [b".git", b"info", b"exclude"] => true,
        // It can name other repositories to read from.
        [b".git", b"objects", folder, ..] if folder.eq_ignore_ascii_case(b"info") => false,
        [b".git", first, ..] => KEPT.contains(&first),
        _ => false,
    })
}

/// Checks a file that was admitted. A line that is not plainly harmless counts as harmful.
pub fn check(root: &Path, path: &[u8]) -> Result<()> {
    if path != b".git/config" {
        return Ok(());
    }
    let config =
        read_small(&on_disk(root, path), MAX_CONFIG_BYTES).map_err(|_| refused(path, "is not readable text"))?;
    let mut section = String::new();
    for line in config.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
        let is_plain = !line.contains('\\') && !line.contains(|letter: char| letter.is_control() && letter != '\t');
        let header = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(|it| !it.contains(']'));
        if let Some(header) = header.filter(|_| is_plain) {
            section = header.split([' ', '\t', '.']).next().unwrap_or_default().to_ascii_lowercase();
            continue;
        }
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        let key = key.trim().to_ascii_lowercase();
        let is_known = HARMLESS.iter().any(|(name, keys)| *name == section && keys.contains(&key.as_str()));
        // `name::address` runs the program git-remote-name.
        if !is_plain || !is_known || value.replace('"', "").contains("::") {
            let key = sayso_core::text::first_line(&key, 80);
            return Err(refused(path, &format!("sets `{section}.{key}`, which could run code")));
        }
    }
    Ok(())
}
