//! Finds the commands that another command runs: `env …`, `sudo …`, `find -exec …`, `bash -c …`.

use std::ops::Range;

use super::programs::is_shell;
use super::word::UNKNOWN;
use super::{Word, is_assignment};

pub(super) enum Inner {
    /// Some of the wrapper's own words.
    Call { words: Range<usize>, kind: Kind },
    /// Text for a shell.
    Script(String),
    /// A shell reads its script from its input.
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Runs the command as it is, so that a rule for the command covers both.
    Transparent,
    /// A rule must name the wrapper and the command.
    Plain,
    /// As `Plain`, and it adds arguments.
    Appending,
    /// A rule must give all of it.
    Embedded,
    /// A tool's own way to start programs, which a rule for that tool covers.
    Launcher,
}

struct Wrapper {
    name: &'static str,
    kind: Kind,
    /// The short options that take a value.
    short: &'static str,
    long: &'static [&'static str],
    /// How many arguments come between the options and the command.
    operands: usize,
}

const fn wrapper(
    name: &'static str,
    kind: Kind,
    short: &'static str,
    long: &'static [&'static str],
    operands: usize,
) -> Wrapper {
    Wrapper { name, kind, short, long, operands }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("timeout", Kind::Transparent, "sk", &["signal", "kill-after"], 1),
    wrapper("time", Kind::Transparent, "fo", &["format", "output"], 0),
    wrapper("nice", Kind::Transparent, "n", &["adjustment"], 0),
    wrapper("nohup", Kind::Plain, "", &[], 0),
    wrapper("env", Kind::Plain, "uCa", &["unset", "chdir", "argv0"], 0),
    wrapper("command", Kind::Plain, "", &[], 0),
    wrapper("builtin", Kind::Plain, "", &[], 0),
    wrapper("exec", Kind::Plain, "a", &[], 0),
    wrapper("coproc", Kind::Plain, "", &[], 0),
    wrapper("sudo", Kind::Plain, "ugCDhpRrTtU", &["user", "group", "chdir", "host", "prompt", "chroot"], 0),
    wrapper("doas", Kind::Plain, "uC", &[], 0),
    wrapper("setsid", Kind::Plain, "", &[], 0),
    wrapper("stdbuf", Kind::Plain, "ioe", &["input", "output", "error"], 0),
    wrapper("ionice", Kind::Plain, "cn", &["class", "classdata"], 0),
    wrapper("taskset", Kind::Plain, "", &[], 1),
    wrapper("chrt", Kind::Plain, "", &[], 1),
    wrapper("chroot", Kind::Plain, "", &["userspec", "groups"], 1),
    wrapper("flock", Kind::Plain, "wE", &["timeout", "conflict-exit-code"], 1),
    wrapper("unshare", Kind::Plain, "SGRw", &["setuid", "setgid", "root", "wd"], 0),
    wrapper("strace", Kind::Plain, "eopsuEPIbaXOS", &["output"], 0),
    wrapper("busybox", Kind::Plain, "", &[], 0),
    wrapper("caffeinate", Kind::Plain, "tw", &[], 0),
    wrapper("xargs", Kind::Appending, "adEILnPs", &["arg-file", "delimiter", "max-args", "max-procs", "max-chars"], 0),
    wrapper("npx", Kind::Launcher, "p", &["package"], 0),
    wrapper("bunx", Kind::Launcher, "p", &["package"], 0),
    wrapper("uvx", Kind::Launcher, "p", &["from", "with", "python"], 0),
];
const LAUNCHER: Wrapper = wrapper("", Kind::Launcher, "p", &["with", "python", "project", "package"], 0);
const WATCH: Wrapper = wrapper("watch", Kind::Embedded, "nq", &["interval"], 0);
const GIT: Wrapper = wrapper("git", Kind::Launcher, "Cc", &["git-dir", "work-tree", "namespace", "config-env"], 0);

pub(super) fn is_wrapper(program: &str) -> bool {
    WRAPPERS.iter().any(|wrapper| wrapper.name == program)
}

/// Where git's subcommand stands, after its global options.
pub(super) fn git_subcommand(call: &[Word]) -> usize {
    GIT.skip_options(call, 1)
}

pub(super) fn inner(call: &[Word]) -> Vec<Inner> {
    let text = |at: usize| call.get(at).map_or("", |word| word.text.as_str());
    let script_from = |at: usize| {
        let words: Vec<&str> = call.iter().skip(at).map(|word| word.text.as_str()).collect();
        Inner::Script(words.join(" "))
    };
    let after_dashes = if text(1) == "--" { 2 } else { 1 };
    match (call[0].program(), text(1)) {
        (program, _) if is_shell(program) => shell_script(call).into_iter().collect(),
        ("eval", _) => vec![script_from(after_dashes)],
        ("trap", _) => vec![Inner::Script(text(after_dashes).to_owned())],
        ("watch", _) => vec![script_from(WATCH.skip_options(call, 1))],
        ("source" | ".", path) if path == "/dev/stdin" || path == UNKNOWN => vec![Inner::Input],
        ("alias", _) => {
            call.iter().filter_map(|word| Some(Inner::Script(word.text.split_once('=')?.1.into()))).collect()
        }
        ("find", _) => found_commands(call),
        ("command", "-v" | "-V") => Vec::new(),
        ("su" | "runuser" | "script", _) => {
            option_value(call, "-c", "--command").map(Inner::Script).into_iter().collect()
        }
        ("flock", _) if text(2) == "-c" => vec![Inner::Script(text(3).to_owned())],
        ("env", _) if let Some(script) = split_string(call) => vec![Inner::Script(script)],
        ("git", "rebase") => option_value(call, "-x", "--exec").map(Inner::Script).into_iter().collect(),
        ("git", "submodule") if text(2) == "foreach" => vec![script_from(GIT.skip_options(call, 3))],
        ("git", "bisect") if text(2) == "run" => vec![script_from(3)],
        ("uv" | "poetry" | "pipenv" | "pdm" | "conda", "run")
        | ("npm" | "pnpm" | "yarn" | "bundle", "exec" | "dlx") => LAUNCHER.command(call, 2).into_iter().collect(),
        (program, _) => {
            let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.name == program);
            wrapper.and_then(|wrapper| wrapper.command(call, 1)).into_iter().collect()
        }
    }
}

impl Wrapper {
    fn command(&self, call: &[Word], from: usize) -> Option<Inner> {
        let mut start = self.skip_options(call, from) + self.operands;
        while call.get(start).is_some_and(|word| is_assignment(&word.text) || matches!(&*word.text, "!" | "-")) {
            start += 1;
        }
        let is_bare = call[0].text == self.name
            && start == from + self.operands
            && call.iter().take(start).all(|word| word.glob.is_none());
        let kind = if self.kind == Kind::Transparent && !is_bare { Kind::Plain } else { self.kind };
        (start < call.len()).then_some(Inner::Call { words: start..call.len(), kind })
    }

    fn skip_options(&self, call: &[Word], mut at: usize) -> usize {
        while let Some(option) = call.get(at).and_then(|word| word.text.strip_prefix('-')) {
            let takes_value = match option.strip_prefix('-') {
                Some("") => return at + 1,
                // A long option may be cut short.
                Some(name) => self.long.iter().any(|long| long.starts_with(name)),
                None => option.find(|c| self.short.contains(c)).is_some_and(|letter| letter + 1 == option.len()),
            };
            at += 1 + usize::from(takes_value);
        }
        at.min(call.len())
    }
}

fn shell_script(call: &[Word]) -> Option<Inner> {
    let mut letters = String::new();
    let mut at = 1;
    while let Some(option) = call.get(at).map(|word| word.text.as_str()).filter(|text| text.starts_with(['-', '+'])) {
        let takes_value = match option {
            "--version" | "--help" => return None,
            _ if option.starts_with("--") => matches!(option, "--rcfile" | "--init-file"),
            _ => {
                letters.push_str(option);
                option.contains(['o', 'O'])
            }
        };
        at += 1 + usize::from(takes_value);
    }
    match call.get(at) {
        Some(script) if letters.contains('c') => Some(Inner::Script(script.text.clone())),
        Some(file) if !letters.contains('s') && !matches!(&*file.text, "/dev/stdin" | UNKNOWN) => None,
        _ => Some(Inner::Input),
    }
}

/// `env -S 'a b' c` is `env a b c`.
fn split_string(call: &[Word]) -> Option<String> {
    let mut options = call.iter().enumerate().skip(1).take_while(|(_, word)| word.text.starts_with('-'));
    let (at, first) = options.find_map(|(at, word)| match word.text.strip_prefix("--split-string") {
        Some(value) => Some((at, value.trim_start_matches('='))),
        None => Some((at, word.text.trim_start_matches(['-', 'i', 'v']).strip_prefix('S')?)),
    })?;
    let rest = call[at + 1..].iter().map(|word| word.text.as_str());
    Some(["env", first].into_iter().chain(rest).collect::<Vec<_>>().join(" "))
}

fn found_commands(call: &[Word]) -> Vec<Inner> {
    let mut commands = Vec::new();
    let mut start = None;
    for (at, word) in call.iter().enumerate() {
        match (word.text.as_str(), start) {
            ("-exec" | "-execdir" | "-ok" | "-okdir", None) => start = Some(at + 1),
            (";" | "+", Some(first)) if word.text == ";" || call[at - 1].text == "{}" => {
                commands.push(first..at);
                start = None;
            }
            _ => {}
        }
    }
    commands.extend(start.map(|first| first..call.len()));
    let commands = commands.into_iter().filter(|words| !words.is_empty());
    commands.map(|words| Inner::Call { words, kind: Kind::Embedded }).collect()
}

fn option_value(call: &[Word], short: &str, long: &str) -> Option<String> {
    call.iter().enumerate().find_map(|(at, word)| {
        if word.text == short || word.text == long {
            return call.get(at + 1).map(|value| value.text.clone());
        }
        Some(word.text.strip_prefix(long)?.strip_prefix('=')?.to_owned())
    })
}
