//! Works out what a bash command would run and which paths it names, without running it.
//!
//! Text becomes tokens (`lex`, `scan`), brush-parser makes a tree of them, and `walk` lists what is in the tree. All of
//! it draws on one budget, so no input can take long or go deep.

mod arguments;
mod call;
mod flow;
mod folders;
mod lex;
pub(super) mod programs;
mod scan;
mod walk;
mod word;
mod wrapper;

pub(super) use self::walk::analyse;
pub(super) use self::word::{Word, is_assignment};
use crate::text::first_line;

/// How deep substitutions, compound commands and wrappers may nest.
const MAX_DEPTH: usize = 24;
/// Roughly: operators count too, and a short command has some room to spare.
const MAX_WORDS: usize = 10_000;
const MAX_PATHS: usize = 4096;
/// What a word costs, in bytes of the budget.
const WORD_COST: usize = 100;
/// As `Run::spelled`: every word, and no more may follow.
pub(super) const WHOLE: usize = usize::MAX;

#[derive(Debug, Default)]
pub(super) struct Analysis {
    pub runs: Vec<Run>,
    pub mentions: Vec<Mention>,
    /// What it holds that no `allow` rule can vouch for.
    pub obscure: Option<&'static str>,
    /// Why it may run commands that are not in `runs`.
    pub unseen: Option<&'static str>,
    pub too_large: bool,
}

/// One simple command.
#[derive(Debug)]
pub(super) struct Run {
    /// Its name without a folder.
    pub program: String,
    /// Never empty after the leading `NAME=value` words.
    pub words: Vec<Word>,
    pub assignments: usize,
    /// Whether bash itself runs it, and not a wrapper that is listed too.
    pub direct: bool,
    /// How many leading words an `allow` rule must spell out, since they say what else is run.
    pub spelled: usize,
    /// Where the command proper starts, after wrappers that change nothing about it, such as `timeout 5`.
    pub proper: usize,
}

impl Run {
    /// The program and its arguments.
    pub fn call(&self) -> &[Word] {
        &self.words[self.assignments..]
    }

    /// As `spelled`, for the words from `proper` on.
    pub fn spelled_after_wrappers(&self) -> usize {
        match self.spelled {
            WHOLE => WHOLE,
            spelled if spelled <= self.proper + 1 => 0,
            spelled => spelled - self.proper,
        }
    }

    pub fn shown(&self) -> String {
        let words: Vec<&str> = self.words.iter().take(40).map(|word| word.text.as_str()).collect();
        first_line(&words.join(" "), 80)
    }
}

/// A path that a command names.
#[derive(Debug)]
pub(super) struct Mention {
    /// In the form that an executor looks up. With a glob, the folder in which that starts.
    pub path: String,
    pub glob: Option<String>,
    pub usage: Usage,
    /// False after a `cd` to who knows where.
    pub certain: bool,
    /// As for a `Run`.
    pub direct: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Usage {
    Read,
    /// An argument of a program that may do anything with it.
    Unknown,
    Change,
    ChangeMode,
    /// Removed with all that is in it.
    Remove,
    /// Some of what is in it is removed.
    Prune,
    RedirectIn,
    RedirectOut,
}

impl Usage {
    pub fn surely_writes(self) -> bool {
        match self {
            Self::Change | Self::ChangeMode | Self::Remove | Self::Prune | Self::RedirectOut => true,
            Self::Read | Self::Unknown | Self::RedirectIn => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stop {
    Syntax,
    TooLarge,
}

/// The work that is left, counted in bytes read or copied.
struct Budget(usize);

impl Budget {
    fn new() -> Self {
        Self(MAX_WORDS * WORD_COST + 4 * crate::tool::MAX_COMMAND_BYTES)
    }

    fn spend(&mut self, cost: usize) -> Result<(), Stop> {
        self.0 = self.0.saturating_sub(cost);
        if self.0 == 0 { Err(Stop::TooLarge) } else { Ok(()) }
    }
}
