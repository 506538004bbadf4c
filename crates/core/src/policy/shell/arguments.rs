//! Which arguments of a command may be paths, and what it does to them.

use super::folders::{Folders, is_relative};
use super::programs::verb_length;
use super::word::UNKNOWN;
use super::{Mention, Usage, Word};
use crate::policy::wildcard::Wildcard;

pub(super) const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;

const WITHOUT_PATHS: &[&str] = &["echo", "printf", "true", "false", ":", "sleep", "which", "type", "tr", "seq", "kill"];
const READERS: &[&str] = &[
    "cat",
    "ls",
    "head",
    "tail",
    "less",
    "more",
    "wc",
    "stat",
    "file",
    "du",
    "df",
    "tree",
    "diff",
    "cmp",
    "comm",
    "cut",
    "nl",
    "od",
    "strings",
    "base64",
    "md5sum",
    "sha1sum",
    "sha256sum",
    "shasum",
    "realpath",
    "readlink",
    "basename",
    "dirname",
    "test",
    "[",
    "cd",
    "pushd",
    "source",
    ".",
    "grep",
    "egrep",
    "fgrep",
    "rg",
    "jq",
];
const GIT_READERS: &[&str] =
    &["diff", "log", "show", "status", "add", "commit", "blame", "grep", "ls-files", "check-ignore", "rev-parse"];

/// The words of a call that may be paths. For git, `call` has no global options.
pub(super) fn usages(call: &[Word]) -> Vec<(Word, Usage)> {
    let program = call[0].program();
    if WITHOUT_PATHS.contains(&program) {
        return Vec::new();
    }
    let arguments = &call[verb_length(call)..];
    let usage = usage_of(call);
    let has_option =
        |options: &[&str]| arguments.iter().any(|word| options.iter().any(|option| word.text.starts_with(option)));
    let takes_pattern_first = matches!(program, "grep" | "egrep" | "fgrep" | "rg" | "sed" | "awk" | "jq")
        && !has_option(&["-e", "-f", "--regexp", "--file", "--expression"]);
    let mut skips_operand = takes_pattern_first || matches!(program, "chmod" | "chown" | "chgrp");
    let mut found = Vec::new();
    let mut last_operand = None;
    let mut options_ended = false;
    let mut previous = "";
    for word in arguments {
        let follows = std::mem::replace(&mut previous, &word.text);
        if names_no_file(program, follows) || word.text.starts_with("--exclude") {
            continue;
        }
        if word.text == "--" {
            options_ended = true;
        } else if options_ended || !word.text.starts_with('-') {
            if !std::mem::take(&mut skips_operand) {
                last_operand = Some(found.len());
                found.push((word.clone(), usage));
            }
        } else if program == "chmod" && word.text.ends_with(['r', 'w', 'x']) {
            skips_operand = false;
        }
        let writes = word.text.starts_with("--output=") || (program == "dd" && word.text.starts_with("of="));
        found.extend(embedded(word, program).map(|path| (path, if writes { Usage::Change } else { usage })));
    }
    if matches!(program, "cp" | "mv" | "ln" | "install" | "rsync") {
        match last_operand.filter(|_| program == "rsync" || !has_option(&["-t", "--target-directory"])) {
            Some(at) => found[at].1 = Usage::Change,
            None => found.iter_mut().take(1).for_each(|target| target.1 = Usage::Change),
        }
    }
    found
}

fn usage_of(call: &[Word]) -> Usage {
    let has = |texts: &[&str]| call.iter().any(|word| texts.contains(&word.text.as_str()));
    let in_place = |word: &Word| {
        let letters = word.text.strip_prefix('-').unwrap_or_default();
        letters.starts_with("-in-place") || letters.trim_start_matches(['n', 'E', 'r', 'p', '0']).starts_with('i')
    };
    match (call[0].program(), call.get(1).map_or("", |word| word.text.as_str())) {
        ("rm" | "rmdir" | "unlink" | "shred" | "trash" | "mv", _) => Usage::Remove,
        ("find", _) if has(&["-delete", "rm"]) => Usage::Prune,
        ("find", _) if !has(&["-exec", "-execdir", "-fprint", "-fprintf", "-fls"]) => Usage::Read,
        ("chmod" | "chown" | "chgrp" | "chattr" | "setfacl", _) => Usage::ChangeMode,
        ("touch" | "tee" | "mkdir" | "truncate" | "mkfifo", _) | ("git", "rm" | "mv" | "restore") => Usage::Change,
        ("sed" | "perl", _) if call.iter().any(in_place) => Usage::Change,
        ("sed" | "cp" | "ln" | "install" | "rsync" | "dd", _) => Usage::Read,
        ("awk" | "sort", _) if !has(&["-i", "-o"]) => Usage::Read,
        ("git", subcommand) if GIT_READERS.contains(&subcommand) => Usage::Read,
        (program, _) if READERS.contains(&program) => Usage::Read,
        _ => Usage::Unknown,
    }
}

/// Whether the word after `option` is a message, a pattern or something to leave out.
fn names_no_file(program: &str, option: &str) -> bool {
    match program {
        "git" => matches!(option, "-m" | "-am" | "--message" | "--grep"),
        "grep" | "rg" | "sed" => matches!(option, "-e" | "--regexp" | "--exclude" | "--exclude-dir"),
        "find" => matches!(option, "-path" | "-type"),
        _ => option == "--exclude",
    }
}

/// The path in `--file=x`, `if=x`, `-f./x`, `@x` or git's `HEAD:x`.
pub(super) fn embedded(word: &Word, program: &str) -> Option<Word> {
    let value = |text: &str| {
        let is_short_option = text.starts_with('-') && !text.starts_with("--") && text.contains(['.', '/']);
        let value = match (text.split_once('='), text.split_once(':')) {
            (Some((_, value)), _) => value,
            (None, Some((_, path))) if program == "git" && !path.starts_with("//") => path,
            _ if is_short_option => text.get(2..)?,
            _ => text.strip_prefix('@')?,
        };
        Some(value.trim_start_matches('@').to_owned())
    };
    let text = value(&word.text)?;
    let glob = word.glob.as_deref().and_then(value);
    Some(Word { from_home: text.starts_with("~/"), text, glob, ..word.clone() })
}

/// What a word may name in each of `folders`: nothing, if no file could have such a name.
pub(super) fn mentions(word: &Word, usage: Usage, folders: &Folders, direct: bool) -> Vec<Mention> {
    let whole = word.glob.as_ref().unwrap_or(&word.text);
    let is_unknown = word.has_expansion && whole.chars().all(|c| matches!(c, '*' | '/'));
    let is_too_long = whole.len() > MAX_PATH_BYTES || whole.split('/').any(|name| name.len() > MAX_NAME_BYTES);
    if whole.is_empty() || is_unknown || is_too_long || is_stream(whole) {
        return Vec::new();
    }
    let (path, glob) = match &word.glob {
        // `$TMPDIR/a` is in a folder that is not known, and not in each folder here.
        Some(glob) if word.has_expansion => split_glob(
            &glob.split('/').map(|name| if name == "*" { UNKNOWN } else { name }).collect::<Vec<_>>().join("/"),
        ),
        Some(glob) => split_glob(glob),
        None => (word.text.clone(), None),
    };
    let certain = !(folders.lost && is_relative(&path, word.from_home));
    let paths = folders.locate(&path, word.from_home);
    paths.into_iter().map(|path| Mention { path, glob: glob.clone(), usage, certain, direct }).collect()
}

/// These are no files, and the executor would look them up as its own.
fn is_stream(path: &str) -> bool {
    path.strip_prefix("/dev/").is_some_and(|name| {
        matches!(name, "null" | "zero" | "random" | "urandom" | "tty" | "stdin" | "stdout" | "stderr")
            || name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok())
    })
}

/// The folder that a glob spells out, and the rest of it.
fn split_glob(glob: &str) -> (String, Option<String>) {
    let mut folder = String::new();
    let mut rest = glob;
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find('/').map_or(rest.len(), |slash| slash + 1));
        let Wildcard::Literal(name) = Wildcard::of_shell_glob(name) else { return (folder, Some(rest.to_owned())) };
        folder.push_str(&name);
        rest = after;
    }
    (folder, None)
}
