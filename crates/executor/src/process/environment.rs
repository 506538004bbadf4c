//! Builds a command's environment from nothing, so that no key of the daemon's can slip into it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const INHERITED: [&str; 3] = ["USER", "LOGNAME", "TZ"];
/// These would have bash run a file before the command.
const REFUSED: [&str; 2] = ["BASH_ENV", "ENV"];
/// Nobody is there to page, edit or type a password.
const UNATTENDED: [(&str, &str); 14] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // Git then takes the message that it proposed, and gives up if there is none.
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("PIP_NO_INPUT", "1"),
    ("PYTHONUNBUFFERED", "1"),
];
/// A variable or a header with one of these in its name is taken for a secret.
const SECRET_WORDS: [&str; 8] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "COOKIE", "DSN"];
const SHORTEST_SECRET: usize = 8;

pub fn build(home: &str, session: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let path = default_path(home);
    let language = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
    // `TMPDIR` is never unset: the model is told to use it, and `rm -r $TMPDIR/*` must not mean the root.
    let defaults = [("HOME", home), ("PATH", &path), ("LANG", language), ("TMPDIR", "/tmp")];
    let defaults = defaults.into_iter().chain(UNATTENDED);
    let mut env: BTreeMap<_, _> = defaults.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    env.extend(INHERITED.iter().filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?))));
    env.extend(session.clone());
    env.retain(|name, _| !REFUSED.contains(&name.as_str()));
    env
}

/// For a session that has no `PATH` of its own.
pub fn default_path(home: &str) -> String {
    format!("{home}/.local/bin:{home}/.cargo/bin:{SYSTEM_PATH}")
}

pub fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let is_named_so = SECRET_WORDS.iter().any(|word| name.contains(word)) || name.ends_with("_PAT");
    let holds_password = reqwest::Url::parse(value).is_ok_and(|url| url.password().is_some());
    value.len() >= SHORTEST_SECRET && (is_named_so || holds_password)
}

/// The session's `PATH` has no say: it may name a folder that commands can write.
pub fn bash() -> PathBuf {
    let own = std::env::var("PATH").unwrap_or_default();
    let folders = SYSTEM_PATH.split(':').chain(own.split(':')).map(Path::new).filter(|folder| folder.is_absolute());
    let found = folders.map(|folder| folder.join("bash")).find(|program| program.is_file());
    found.unwrap_or_else(|| PathBuf::from("/bin/bash"))
}
