//! Follows paths from a listing or a variable to the command that removes them, as in `ls -A | xargs rm -r`.
//! A listing of all that a folder holds stands for the folder.

use std::collections::HashMap;

use super::folders::{Folders, is_relative};
use super::word::UNKNOWN;
use super::{Mention, Usage, Word, arguments};
use crate::policy::wildcard::{Case, Wildcard};

/// Some of `Flow::paths`, a bit for each.
pub(super) type Paths = u128;

#[derive(Default)]
pub(super) struct Flow {
    paths: Vec<Mention>,
    variables: HashMap<String, Paths>,
    /// By the commands that may feed the one at hand.
    pub printed: Paths,
    /// Whether the command at hand is part of a pipeline or of another command.
    pub is_fed: bool,
    removed: Paths,
}

impl Flow {
    /// Notes what a call prints, keeps or removes without naming it.
    pub fn call(&mut self, call: &[Word], folders: &Folders) {
        let arguments = &call[1..];
        let has = |test: &dyn Fn(&str) -> bool| arguments.iter().any(|word| test(&word.text));
        let has_letter =
            |letter: char| has(&|text| text.starts_with('-') && !text.starts_with("--") && text.contains(letter));
        let operands = || arguments.iter().filter(|word| !word.text.starts_with('-'));
        match call[0].program() {
            "ls" if has_letter('a') || has_letter('A') || has(&|text| matches!(text, "--all" | "--almost-all")) => {
                self.printed |= self.all_or_here(operands(), folders);
            }
            "ls" | "echo" | "printf" | "realpath" => self.printed |= self.all(operands(), folders),
            "pwd" => self.printed |= self.plain(".", folders),
            "git" if has(&|text| text == "--show-toplevel") => self.printed |= self.plain(".", &Folders::workspace()),
            "git" if has(&|text| matches!(text, "--git-dir" | "--git-common-dir" | "--absolute-git-dir")) => {
                self.printed |= self.plain(".git", &Folders::workspace());
            }
            "find" => self.find(arguments, folders),
            "mktemp" => self.printed = 0,
            "grep" | "egrep" | "rg" if !has_letter('v') || has(&|text| text.contains("git")) => self.printed = 0,
            "rsync" if has(&|text| text.starts_with("--del")) && !has(&|text| text.contains(".git")) => {
                self.removed |= self.all(operands().next_back().into_iter(), folders);
            }
            "export" | "local" | "declare" | "readonly" => operands().for_each(|word| self.assign(word, folders)),
            _ => {}
        }
    }

    /// For `NAME=value`.
    pub fn assign(&mut self, word: &Word, folders: &Folders) {
        if let Some(((name, _), value)) = word.text.split_once('=').zip(arguments::embedded(word, "")) {
            self.bind(name, &value, folders);
        }
    }

    /// A variable keeps every value that it was given, since any branch may have run.
    pub fn bind(&mut self, name: &str, value: &Word, folders: &Folders) {
        let paths = self.meaning(value, folders);
        *self.variables.entry(name.to_owned()).or_default() |= paths;
    }

    pub fn remove(&mut self, word: &Word) {
        self.removed |= self.unnamed(word).unwrap_or(0);
    }

    pub fn into_removed(self) -> impl Iterator<Item = Mention> {
        let removed = self.removed;
        self.paths.into_iter().enumerate().filter(move |(at, _)| removed >> at & 1 == 1).map(|(_, path)| path)
    }

    fn find(&mut self, arguments: &[Word], folders: &Folders) {
        let options = arguments.iter().take_while(|word| matches!(&*word.text, "-H" | "-L" | "-P")).count();
        let arguments = &arguments[options..];
        let starts = arguments.iter().take_while(|word| !word.text.starts_with(['-', '!', '('])).count();
        let tests: Vec<&str> = arguments[starts..].iter().map(|word| word.text.as_str()).collect();
        self.printed = if passes_git_by(&tests) { 0 } else { self.all_or_here(arguments[..starts].iter(), folders) };
        if tests.contains(&"-delete") {
            self.removed |= self.printed;
        }
    }

    /// What a word stands for if it is nothing but a variable, a substitution or the `{}` of `find`.
    fn unnamed(&self, word: &Word) -> Option<Paths> {
        let text = word.text.trim_start_matches("./").trim_end_matches('/');
        if text == UNKNOWN || text == "{}" {
            return Some(self.printed);
        }
        let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '@'));
        let name = text.strip_prefix('$').filter(is_name)?;
        Some(self.variables.get(name).copied().unwrap_or(self.printed))
    }

    fn meaning(&mut self, word: &Word, folders: &Folders) -> Paths {
        if word.text == "$PWD" {
            return self.plain(".", folders);
        }
        self.unnamed(word).unwrap_or_else(|| self.named(word, folders))
    }

    fn all<'a>(&mut self, words: impl Iterator<Item = &'a Word>, folders: &Folders) -> Paths {
        words.fold(0, |paths, word| paths | self.meaning(word, folders))
    }

    fn all_or_here<'a>(&mut self, words: impl Iterator<Item = &'a Word>, folders: &Folders) -> Paths {
        let mut words = words.peekable();
        if words.peek().is_some() { self.all(words, folders) } else { self.plain(".", folders) }
    }

    fn plain(&mut self, path: &str, folders: &Folders) -> Paths {
        self.named(&Word { text: path.to_owned(), ..Word::default() }, folders)
    }

    /// There is room for few paths, so it keeps only those that could be the workspace or a hidden folder.
    fn named(&mut self, word: &Word, folders: &Folders) -> Paths {
        if is_relative(&word.text, word.from_home) && !word.text.split('/').any(|name| name.starts_with('.')) {
            return 0;
        }
        let mut paths = 0;
        for new in arguments::mentions(word, Usage::Remove, folders, false) {
            let is_same = |old: &Mention| (&old.path, &old.glob, old.certain) == (&new.path, &new.glob, new.certain);
            let at = self.paths.iter().position(is_same).unwrap_or(self.paths.len());
            if at < Paths::BITS as usize {
                paths |= 1 << at;
                self.paths.extend((at == self.paths.len()).then_some(new));
            }
        }
        paths
    }
}

/// Whether the tests of a `find` pick other things than git's files, or leave those out.
fn passes_git_by(tests: &[&str]) -> bool {
    let has = |pair: [&str; 2]| tests.windows(2).any(|words| words == pair);
    if has(["-maxdepth", "1"]) && has(["-type", "f"]) {
        return true;
    }
    let pruned = tests.iter().rposition(|word| *word == "-prune").unwrap_or(0);
    let mut in_negated_group = false;
    tests.iter().enumerate().any(|(at, test)| {
        let follows_not = at > 0 && matches!(tests[at - 1], "!" | "-not");
        let excludes = follows_not || in_negated_group || at < pruned;
        let value = tests.get(at + 1).copied().unwrap_or_default();
        match *test {
            "(" => in_negated_group |= follows_not,
            ")" => in_negated_group = false,
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => return may_be_git(value) == excludes,
            "-regex" | "-iregex" => return (value.contains("git") || value == ".*") == excludes,
            "-empty" | "-xtype" | "-lname" => return !excludes,
            "-type" => return !excludes && !value.contains(['f', 'd']),
            _ => {}
        }
        false
    })
}

fn may_be_git(pattern: &str) -> bool {
    let pattern = Wildcard::of_shell_glob(pattern);
    [".git", "HEAD", "./.git", "./.git/HEAD"].iter().any(|name| pattern.matches(name, Case::Exact))
}
