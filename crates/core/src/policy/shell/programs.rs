//! What is known of common programs by their names.

use super::Word;

const SHELLS: &[&str] = &["bash", "sh", "dash", "zsh", "ksh", "ash", "fish", "rbash"];

/// Run whatever their arguments say.
const INTERPRETERS: &[&str] = &[
    "python",
    "pypy",
    "node",
    "nodejs",
    "tsx",
    "ts-node",
    "ruby",
    "perl",
    "php",
    "lua",
    "luajit",
    "java",
    "Rscript",
    "julia",
    "osascript",
    "pwsh",
    "awk",
    "gawk",
    "mawk",
    "sed",
    "ssh",
    "expect",
    "tclsh",
    "parallel",
    "sqlite",
    "psql",
    "mysql",
    "vi",
    "vim",
    "nvim",
    "emacs",
    "gdb",
    "tmux",
    "screen",
    "eval",
    "source",
    ".",
    "su",
    "watch",
    "script",
];

/// Lose or send away data, or end processes.
const DESTRUCTIVE: &[&str] = &[
    "rm", "rmdir", "unlink", "shred", "mv", "cp", "ln", "dd", "tee", "truncate", "install", "chmod", "chown", "chgrp",
    "kill", "pkill", "killall", "mkfs", "mount", "umount", "shutdown", "reboot", "crontab", "curl", "wget", "rsync",
    "scp", "nc", "socat", "tar", "unzip", "patch", "find", "cd", "pushd", "dropdb",
];

/// Subcommands of which the same is true, or that run whatever they are given.
const DESTRUCTIVE_SUBCOMMANDS: &[&str] = &[
    "push",
    "reset",
    "clean",
    "checkout",
    "restore",
    "rebase",
    "config",
    "rm",
    "rmi",
    "remove",
    "delete",
    "destroy",
    "prune",
    "uninstall",
    "publish",
    "apply",
    "exec",
    "eval",
    "x",
    "dlx",
    "api",
    "kill",
    "down",
    "filter-branch",
];

/// Their first argument names what to do.
const WITH_SUBCOMMANDS: &[&str] = &[
    "git",
    "cargo",
    "rustup",
    "go",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "pip",
    "pipx",
    "uv",
    "poetry",
    "conda",
    "gem",
    "bundle",
    "rake",
    "rails",
    "composer",
    "mix",
    "dotnet",
    "swift",
    "mvn",
    "gradle",
    "gradlew",
    "make",
    "just",
    "bazel",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "terraform",
    "gh",
    "aws",
    "gcloud",
    "az",
    "apt",
    "apt-get",
    "dnf",
    "brew",
    "systemctl",
    "jj",
    "hg",
    "svn",
    "ruff",
    "flutter",
    "zig",
    "nix",
    "sayso",
];

/// Builtins that change what later commands mean, or evaluate their arguments.
const STATEFUL: &[&str] = &[
    "export",
    "declare",
    "typeset",
    "local",
    "readonly",
    "unset",
    "set",
    "shopt",
    "read",
    "mapfile",
    "readarray",
    "let",
    "getopts",
    "alias",
    "hash",
    "enable",
    "trap",
    "source",
    ".",
    "eval",
    "bind",
    "compgen",
    "complete",
    "fc",
    "jobs",
    "history",
    "coproc",
];

/// `python3.12` is `python`.
pub(super) fn family(program: &str) -> &str {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "" => program,
        family => family,
    }
}

pub(super) fn is_shell(program: &str) -> bool {
    SHELLS.contains(&program)
}

pub fn runs_anything(program: &str) -> bool {
    is_shell(program) || INTERPRETERS.contains(&family(program)) || super::wrapper::is_wrapper(program)
}

/// Whether a builtin, called so, could set variables or run text.
pub(super) fn changes_the_shell(call: &[Word]) -> bool {
    let may_be_option = |word: &Word, option| word.glob.is_some() || word.text.starts_with(option);
    match call[0].text.as_str() {
        "printf" => call.get(1).is_some_and(|word| may_be_option(word, "-v")),
        "test" | "[" => call[1..].iter().any(|word| may_be_option(word, "-v")),
        "wait" => call[1..].iter().any(|word| may_be_option(word, "-")),
        program => STATEFUL.contains(&program),
    }
}

/// How many words say what is done: 1 for `ls`, 2 for `cargo test`, 3 for `npm run build`.
pub(super) fn verb_length(call: &[Word]) -> usize {
    let name = |at: usize| {
        let text = call.get(at)?.literal()?;
        let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
        (is_name && text.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(text)
    };
    let program = family(call[0].program());
    let Some(subcommand) = name(1).filter(|_| WITH_SUBCOMMANDS.contains(&program)) else { return 1 };
    let is_group = match program {
        "gh" | "aws" | "gcloud" | "az" => true,
        "git" => matches!(subcommand, "stash" | "remote" | "worktree" | "submodule" | "bisect" | "reflog"),
        "docker" | "podman" => {
            matches!(subcommand, "compose" | "container" | "image" | "volume" | "network" | "system")
        }
        _ => matches!(subcommand, "run" | "run-script" | "task" | "pip" | "mod" | "tool"),
    };
    if is_group && name(2).is_some() { 3 } else { 2 }
}

/// How many words a suggested rule keeps before its ` *`. None if it should be for this very command.
pub fn safe_prefix(call: &[Word]) -> Option<usize> {
    let program = call[0].program();
    if runs_anything(program) || DESTRUCTIVE.contains(&program) {
        return None;
    }
    let length = verb_length(call);
    let verbs = &call[1..length];
    let is_open_ended = match (family(program), verbs.last().map(|verb| verb.text.as_str())) {
        (program, None) => WITH_SUBCOMMANDS.contains(&program),
        ("cargo", Some("run")) => false,
        (_, Some(verb)) => matches!(verb, "run" | "stash" | "remote" | "submodule" | "compose"),
    };
    let is_destructive = verbs.iter().any(|verb| DESTRUCTIVE_SUBCOMMANDS.contains(&verb.text.as_str()))
        || (matches!(program, "docker" | "podman") && verbs.iter().any(|verb| verb.text == "run"));
    (!is_open_ended && !is_destructive).then_some(length)
}
