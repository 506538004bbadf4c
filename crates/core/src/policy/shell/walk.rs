//! Lists every command and path in a script's tree, wherever it stands, and follows `cd` on the way.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand, IoFileRedirectKind as Direction};

use super::flow::Flow;
use super::folders::{Folders, is_relative};
use super::word::{RawWord, Role};
use super::{Analysis, Budget, MAX_PATHS, Stop, Usage, Word, arguments, lex};

pub(in crate::policy) fn analyse(command: &str) -> Analysis {
    let mut found = Found { analysis: Analysis::default(), budget: Budget::new(), flow: Flow::default() };
    Walker { found: &mut found, words: &[], depth: 0, direct: true }.script(command, &Folders::workspace());
    let room = MAX_PATHS.saturating_sub(found.analysis.mentions.len());
    found.analysis.mentions.extend(found.flow.into_removed().take(room));
    found.analysis
}

pub(super) struct Found {
    pub analysis: Analysis,
    pub budget: Budget,
    pub flow: Flow,
}

/// Each method takes the folders in which a command may start, and gives those in which it ends if it succeeds.
pub(super) struct Walker<'a> {
    pub found: &'a mut Found,
    words: &'a [RawWord],
    pub depth: usize,
    /// As for a `Run`.
    pub direct: bool,
}

impl<'a> Walker<'a> {
    pub fn script(&mut self, text: &str, folders: &Folders) -> Folders {
        match lex::parse(text, self.depth, &mut self.found.budget) {
            Ok(script) => {
                let mut walker = Walker { found: self.found, words: &script.words, ..*self };
                walker.program(&script.program, folders)
            }
            Err(stop) => {
                self.stop(stop);
                folders.lose()
            }
        }
    }

    pub fn stop(&mut self, stop: Stop) {
        self.found.analysis.too_large |= stop == Stop::TooLarge;
        self.found.analysis.unseen = Some("the command cannot be parsed");
        self.obscure("what cannot be parsed");
    }

    pub fn obscure(&mut self, what: &'static str) {
        // What a wrapper runs needs a rule that spells it out, which vouches for all of it.
        if self.direct {
            self.found.analysis.obscure.get_or_insert(what);
        }
    }

    pub fn deeper(&mut self, direct: bool) -> Walker<'_> {
        Walker { found: self.found, words: self.words, depth: self.depth + 1, direct: self.direct && direct }
    }

    fn program(&mut self, program: &ast::Program, folders: &Folders) -> Folders {
        program.complete_commands.iter().fold(folders.clone(), |folders, list| self.list(list, &folders))
    }

    /// Gives where it may end, whether it succeeds or not.
    fn list(&mut self, list: &ast::CompoundList, folders: &Folders) -> Folders {
        let mut anywhere = folders.clone();
        for ast::CompoundListItem(chain, _) in &list.0 {
            let mut on_success = self.pipeline(&chain.first, &anywhere);
            anywhere.add(&on_success);
            for link in &chain.additional {
                match link {
                    ast::AndOr::And(next) => on_success = self.pipeline(next, &on_success),
                    ast::AndOr::Or(next) => on_success.add(&self.pipeline(next, &anywhere)),
                }
                anywhere.add(&on_success);
            }
        }
        anywhere
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, folders: &Folders) -> Folders {
        match &pipeline.seq[..] {
            [only] if !pipeline.bang => self.command(only, folders),
            commands => self.feeding(|walker| {
                commands.iter().fold(folders.clone(), |mut anywhere, command| {
                    anywhere.add(&walker.command(command, folders));
                    anywhere
                })
            }),
        }
    }

    /// Walks commands of which one may get what another prints.
    fn feeding<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let was_fed = std::mem::replace(&mut self.found.flow.is_fed, true);
        let walked = walk(self);
        self.found.flow.is_fed = was_fed;
        if !was_fed {
            self.found.flow.printed = 0;
        }
        walked
    }

    fn command(&mut self, command: &ast::Command, folders: &Folders) -> Folders {
        let (compound, redirects) = match command {
            ast::Command::Simple(simple) => return self.feeding(|walker| walker.simple(simple, folders)),
            ast::Command::Compound(compound, redirects) => (compound, redirects),
            ast::Command::Function(function) => {
                self.obscure("a function");
                (&function.body.0, &function.body.1)
            }
            ast::Command::ExtendedTest(..) => return self.unexpected(folders),
        };
        let Some(redirects) = redirects else { return self.deeper(true).compound(compound, folders) };
        self.feeding(|walker| {
            for redirect in &redirects.0 {
                walker.redirect(redirect, folders);
            }
            walker.deeper(true).compound(compound, folders)
        })
    }

    /// For what the lexer never lets the grammar see.
    fn unexpected(&mut self, folders: &Folders) -> Folders {
        self.stop(Stop::Syntax);
        folders.lose()
    }

    fn compound(&mut self, compound: &CompoundCommand, folders: &Folders) -> Folders {
        let lists: Vec<&ast::CompoundList> = match compound {
            CompoundCommand::Subshell(subshell) => {
                self.list(&subshell.list, folders);
                return folders.clone();
            }
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).collect()
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.obscure("a loop");
                vec![&clause.0, &clause.1.list]
            }
            CompoundCommand::ForClause(clause) => {
                self.obscure("a loop");
                let name = self.visit(&ast::Word::from(clause.variable_name.clone()), folders);
                let name = name.and_then(RawWord::bare).unwrap_or_default();
                for value in clause.values.iter().flatten() {
                    self.feeding(|walker| {
                        for word in walker.visit(value, folders).map(|raw| walker.expand(raw)).unwrap_or_default() {
                            walker.mention(&word, Usage::Read, folders);
                            walker.found.flow.bind(&name, &word, folders);
                        }
                    });
                }
                vec![&clause.body.list]
            }
            CompoundCommand::CaseClause(clause) => {
                self.obscure("a `case`");
                for token in clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]) {
                    self.visit(token, folders);
                }
                clause.cases.iter().filter_map(|case| case.cmd.as_ref()).collect()
            }
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_)
            | CompoundCommand::Coprocess(_) => {
                return self.unexpected(folders);
            }
        };
        lists.into_iter().fold(folders.clone(), |folders, list| self.list(list, &folders))
    }

    /// Walks what is substituted in a word, and gives the word.
    fn visit(&mut self, token: &ast::Word, folders: &Folders) -> Option<&'a RawWord> {
        let Some(raw) = lex::word_of(self.words, token) else {
            self.stop(Stop::Syntax);
            return None;
        };
        if let Some(what) = raw.obscure {
            self.obscure(what);
        }
        for script in &raw.scripts {
            self.deeper(true).program(script, folders);
        }
        Some(raw)
    }

    fn expand(&mut self, raw: &RawWord) -> Vec<Word> {
        if raw.has_intricate_braces() {
            self.obscure("a brace expansion");
        }
        raw.expand(&mut self.found.budget).unwrap_or_else(|stop| {
            self.stop(stop);
            vec![Word::unknown()]
        })
    }

    pub fn mention(&mut self, word: &Word, usage: Usage, folders: &Folders) {
        if self.found.analysis.mentions.len() >= MAX_PATHS {
            return self.stop(Stop::TooLarge);
        }
        self.found.analysis.mentions.extend(arguments::mentions(word, usage, folders, self.direct));
    }

    /// Gives the text of a here-document or here-string.
    fn redirect(&mut self, redirect: &ast::IoRedirect, folders: &Folders) -> Option<Word> {
        use ast::IoFileRedirectTarget::{Duplicate, Fd, Filename};
        let (direction, token) = match redirect {
            ast::IoRedirect::HereString(_, token) => return self.visit(token, folders).map(RawWord::unsplit),
            ast::IoRedirect::OutputAndError(token, _) => (&Direction::Write, token),
            ast::IoRedirect::File(_, direction, Filename(token) | Duplicate(token)) => (direction, token),
            // What `|&` adds.
            ast::IoRedirect::File(_, _, Fd(_)) => return None,
            ast::IoRedirect::File(..) | ast::IoRedirect::HereDocument(..) => {
                self.stop(Stop::Syntax);
                return None;
            }
        };
        let raw = self.visit(token, folders)?;
        for target in self.expand(raw) {
            let usages: &[Usage] = match (direction, target.text.as_str()) {
                (Direction::DuplicateOutput, "1" | "2" | "-") => continue,
                (Direction::DuplicateInput | Direction::DuplicateOutput, text)
                    if text.chars().all(|c| c.is_ascii_digit() || c == '-') =>
                {
                    self.obscure("a copied file descriptor");
                    continue;
                }
                (Direction::Read | Direction::DuplicateInput, _) => &[Usage::RedirectIn],
                (Direction::ReadAndWrite, _) => &[Usage::RedirectIn, Usage::RedirectOut],
                _ => &[Usage::RedirectOut],
            };
            let is_device = target.text.starts_with("/dev/") || target.text.starts_with("/proc/");
            let is_harmless = matches!(target.text.as_str(), "/dev/null" | "/dev/stdout" | "/dev/stderr");
            let listed = self.found.analysis.mentions.len();
            usages.iter().for_each(|usage| self.mention(&target, *usage, folders));
            let is_unknown = target.glob.is_some() || (folders.lost && is_relative(&target.text, target.from_home));
            if !is_harmless && (is_unknown || is_device || listed == self.found.analysis.mentions.len()) {
                self.obscure("a redirect to what is not a known file");
            }
        }
        None
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, folders: &Folders) -> Folders {
        let name = simple.word_or_name.clone().map(Item::Word);
        let before = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        let mut words = Vec::new();
        let mut assignments = 0;
        let mut input = None;
        for item in before.chain(&name).chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::IoRedirect(redirect) => input = self.redirect(redirect, folders).or(input),
                Item::Word(token) => match self.visit(token, folders) {
                    Some(raw) if raw.role == Role::Word => words.extend(self.expand(raw)),
                    Some(raw) if raw.role == Role::Assignment => {
                        assignments += 1;
                        words.push(self.assignment(raw, folders));
                    }
                    Some(raw) => self.check_subscripts(&raw.unsplit()),
                    None => {}
                },
                Item::AssignmentWord(..) | Item::ProcessSubstitution(..) => return self.unexpected(folders),
            }
        }
        if words.len() == assignments {
            self.obscure(if assignments > 0 { "a variable assignment" } else { "a redirect without a command" });
            return folders.clone();
        }
        if words[assignments].glob.is_some() || words[assignments].text.contains('=') {
            self.obscure("a program whose name is not spelled out");
        }
        self.run(words, assignments, input.as_ref(), folders).ends_in
    }

    fn assignment(&mut self, raw: &RawWord, folders: &Folders) -> Word {
        let word = raw.unsplit();
        self.check_subscripts(&word);
        self.found.flow.assign(&word, folders);
        if let Some(value) = arguments::embedded(&word, "") {
            self.mention(&value, Usage::Read, folders);
        }
        word
    }

    /// Bash runs the substitution in `a[$(…)]` wherever it takes text for a variable's name, quoted or not.
    pub fn check_subscripts(&mut self, word: &Word) {
        if word.text.split_once('[').is_some_and(|(_, rest)| rest.contains("$(") || rest.contains('`')) {
            self.found.analysis.unseen = Some("the command may run text as a subscript");
        }
    }
}
