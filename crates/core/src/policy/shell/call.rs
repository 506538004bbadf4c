//! Lists one simple command, with the paths that it names and the commands that it runs in turn.

use super::folders::Folders;
use super::walk::Walker;
use super::wrapper::{Inner, Kind};
use super::{MAX_DEPTH, Run, Stop, Usage, WHOLE, WORD_COST, Word, arguments, programs, wrapper};

/// What running a call comes to.
pub(super) struct Called {
    pub ends_in: Folders,
    /// As for a `Run`, without its assignments.
    spelled: usize,
    proper: usize,
}

impl Walker<'_> {
    pub fn run(&mut self, words: Vec<Word>, assignments: usize, input: Option<&Word>, folders: &Folders) -> Called {
        let at = self.found.analysis.runs.len();
        let called = self.call(&words[assignments..], input, folders);
        let spelled = if called.spelled == 0 { 0 } else { called.spelled.saturating_add(assignments) };
        let proper = if assignments == 0 { called.proper } else { 0 };
        let program = words[assignments].program().to_owned();
        self.found.analysis.runs.insert(at, Run { program, words, assignments, direct: self.direct, spelled, proper });
        called
    }

    fn call(&mut self, call: &[Word], input: Option<&Word>, folders: &Folders) -> Called {
        let mut called = Called { ends_in: after_cd(call, folders), spelled: 0, proper: 0 };
        if call[0].text.contains('/') {
            self.mention(&call[0], Usage::Read, folders);
        }
        if programs::changes_the_shell(call) {
            called.spelled = WHOLE;
            call.iter().for_each(|word| self.check_subscripts(word));
        }
        if call[0].program() == "git" && wrapper::git_subcommand(call) > 1 {
            called.spelled = self.git(call, folders);
            return called;
        }
        let inner = wrapper::inner(call);
        let own_words = match inner.first() {
            Some(Inner::Call { words, kind }) if *kind != Kind::Embedded => &call[..words.start],
            _ => call,
        };
        self.found.flow.call(own_words, folders);
        for (word, usage) in arguments::usages(own_words) {
            if usage == Usage::Remove {
                self.found.flow.remove(&word);
            }
            self.mention(&word, usage, folders);
        }
        for inner in inner {
            self.inner(inner, call, input, folders, &mut called);
        }
        called
    }

    fn inner(&mut self, inner: Inner, call: &[Word], input: Option<&Word>, folders: &Folders, called: &mut Called) {
        let ends_in = match (inner, input) {
            (Inner::Call { words, kind }, _) => {
                let start = words.start;
                let mut words = call[words].to_vec();
                words.extend((kind == Kind::Appending).then(Word::unknown));
                let moves = call[..start]
                    .iter()
                    .any(|word| ["-C", "--chdir", "-execdir"].iter().any(|option| word.text.starts_with(option)));
                let folders = if moves { folders.lose() } else { folders.clone() };
                let Some(inner) = self.wrapped(words, input, &folders) else { return };
                called.spelled = called.spelled.max(match kind {
                    Kind::Transparent | Kind::Plain | Kind::Appending => inner.spelled.max(1).saturating_add(start),
                    Kind::Embedded => WHOLE,
                    Kind::Launcher => 0,
                });
                if kind == Kind::Transparent && call[start].glob.is_none() {
                    called.proper = start + inner.proper;
                }
                inner.ends_in
            }
            (Inner::Script(text), _) => {
                called.spelled = WHOLE;
                self.deeper(false).script(&text, folders)
            }
            (Inner::Input, Some(input)) => {
                self.obscure("a script for another shell");
                self.deeper(false).script(&input.text, folders)
            }
            (Inner::Input, None) => {
                self.obscure("a script for another shell");
                self.found.analysis.unseen = Some("the command feeds a script to a shell");
                return;
            }
        };
        if matches!(call[0].text.as_str(), "eval" | "command" | "builtin" | "time") {
            called.ends_in.add(&ends_in);
        }
    }

    fn wrapped(&mut self, words: Vec<Word>, input: Option<&Word>, folders: &Folders) -> Option<Called> {
        let cost = words.iter().map(|word| WORD_COST / 4 + word.text.len()).sum();
        if self.depth >= MAX_DEPTH || self.found.budget.spend(cost).is_err() {
            self.stop(Stop::TooLarge);
            return None;
        }
        Some(self.deeper(false).run(words, 0, input, folders))
    }

    /// Lists `git OPTIONS SUBCOMMAND` once more without the options. Gives how many words a rule must spell.
    fn git(&mut self, call: &[Word], folders: &Folders) -> usize {
        let (options, rest) = call.split_at(wrapper::git_subcommand(call));
        let mut folders = folders.clone();
        let mut sets_config = false;
        for pair in options.windows(2) {
            match pair[0].text.as_str() {
                "-C" => {
                    self.mention(&pair[1], Usage::Read, &folders);
                    folders = folders.enter(&pair[1]);
                }
                "-c" if pair[1].text.to_lowercase().starts_with("alias.") => {
                    self.found.analysis.unseen = Some("the command defines a git alias");
                    sets_config = true;
                }
                "-c" => sets_config = true,
                _ => {}
            }
        }
        let inner = self.wrapped([&call[..1], rest].concat(), None, &folders);
        match inner {
            Some(inner) if inner.spelled == 0 => usize::from(sets_config) * options.len(),
            _ => WHOLE,
        }
    }
}

fn after_cd(call: &[Word], folders: &Folders) -> Folders {
    let target = call[1..].iter().find(|word| !matches!(word.text.as_str(), "-L" | "-P" | "-e" | "--"));
    match (call[0].text.as_str(), target) {
        ("cd" | "pushd", Some(target)) if !target.text.starts_with(['-', '+']) => folders.enter(target),
        ("cd", None) => folders.enter(&Word { text: "~".to_owned(), from_home: true, ..Word::default() }),
        ("cd" | "pushd" | "popd", _) => folders.lose(),
        _ => folders.clone(),
    }
}
