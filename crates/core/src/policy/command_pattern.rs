//! The pattern of a `shell(…)` rule: the words of one command, quoted as in bash, with `*` as the only wildcard.

use super::lookalike;
use super::shell::{Run, WHOLE, Word, is_assignment, programs};
use super::wildcard::{Case, Match, Token, Wildcard, matches_in_order};

#[derive(Debug)]
pub(super) struct CommandPattern {
    /// Never empty after the leading `NAME=value` parts.
    parts: Vec<Part>,
    assignments: usize,
    /// The program's name without a folder, if it is spelled out: most rules are passed over by this alone.
    program: Option<String>,
}

#[derive(Debug, PartialEq)]
enum Part {
    /// A `*` on its own.
    AnyWords,
    Word {
        pattern: Wildcard,
        /// In quotes, `'*'` is only that character. With a backslash, `\*` is also the shell's glob.
        quoted: bool,
    },
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.ends_with(":*") && !text[..text.len() - 2].contains(' ') {
            return Err(format!("for any arguments write `{} *`", &text[..text.len() - 2]));
        }
        let mut parts = Vec::new();
        let mut word: Option<Vec<Token>> = None;
        let mut quote = None;
        let mut quoted = false;
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            let token = match (c, quote) {
                (' ' | '\t', None) => {
                    parts.extend(word.take().map(|tokens| Part::new(tokens, quoted)));
                    quoted = false;
                    continue;
                }
                ('\'' | '"', None) => {
                    (quote, quoted) = (Some(c), true);
                    None
                }
                _ if quote == Some(c) => {
                    quote = None;
                    None
                }
                ('\\', None) => Some(Token::Char(chars.next().ok_or("it ends in a backslash")?)),
                ('\\', Some('"')) => Some(Token::Char(chars.next_if(|next| "\"\\$`".contains(*next)).unwrap_or(c))),
                ('*', None) => Some(Token::AnyText),
                ('&' | '|' | ';' | '(' | ')' | '`', None) => {
                    return Err(format!("a rule is about one command, so give one for each or quote the `{c}`"));
                }
                ('<' | '>', None) => return Err("redirects are judged by `read(…)` and `write(…)` rules".to_owned()),
                (_, None) if lookalike::misleads_in_command(c) => return Err(lookalike::escapable_fault(c)),
                _ => Some(Token::Char(c)),
            };
            word.get_or_insert_default().extend(token);
        }
        if let Some(quote) = quote {
            return Err(format!("a {quote} quote is not closed"));
        }
        parts.extend(word.map(|tokens| Part::new(tokens, quoted)));
        parts.dedup_by(|a, b| *a == Part::AnyWords && *b == Part::AnyWords);
        Self::of_parts(parts)
    }

    fn of_parts(parts: Vec<Part>) -> Result<Self, String> {
        let assignments =
            parts.iter().take_while(|part| part.pattern().is_some_and(|p| is_assignment(&p.letters()))).count();
        let program = parts.get(assignments).ok_or("it names no program")?;
        let program = program.literal().and_then(|path| path.rsplit('/').next()).map(str::to_owned);
        Ok(Self { parts, assignments, program })
    }

    /// Whether it names no program, or leaves open what a program that runs anything is to run.
    pub fn is_boundless(&self) -> bool {
        let Some(program) = &self.program else { return true };
        let arguments = &self.parts[self.assignments + 1..];
        let says_what = |part: &Part| part.literal().is_some_and(|text| !text.starts_with('-'));
        programs::runs_anything(program) && arguments.contains(&Part::AnyWords) && !arguments.iter().any(says_what)
    }

    /// The narrow reading, for `allow`: the command as it is written.
    pub fn allows(&self, run: &Run) -> bool {
        match &self.program {
            Some(program) if run.proper == 0 && *program != run.program => return false,
            None if self.parts == [Part::AnyWords] => return true,
            _ => {}
        }
        self.assignments == run.assignments
            && (self.allows_words(&run.words, run.spelled)
                || (run.proper > 0 && self.allows_words(&run.words[run.proper..], run.spelled_after_wrappers())))
    }

    fn allows_words(&self, words: &[Word], spelled: usize) -> bool {
        let literal_parts = self.parts.iter().take_while(|part| part.literal().is_some()).count();
        if !self.parts[..literal_parts].iter().zip(words).all(|(part, word)| part.allows(word)) {
            return false;
        }
        if literal_parts < if spelled == WHOLE { self.parts.len() } else { spelled } {
            return false;
        }
        // Before other parts, `*` stands for at least one word.
        let mut steps: Vec<Option<&Part>> = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            if *part != Part::AnyWords || at + 1 < self.parts.len() {
                steps.push(Some(part));
            }
            if *part == Part::AnyWords {
                steps.push(None);
            }
        }
        matches_in_order(&steps, words.iter(), Option::is_none, |step, word| step.is_some_and(|part| part.allows(word)))
    }

    /// The wide reading, for `deny` and `ask`: the program from any folder, and its options in any place.
    pub fn catches(&self, run: &Run, case: Case) -> Match {
        let call = run.call();
        let named = self.names(run, case);
        if named == Match::No {
            return Match::No;
        }
        let is_open = self.parts.last().and_then(Part::pattern).is_none_or(Wildcard::ends_in_star);
        let (settings, rest) = self.parts.split_at(self.assignments);
        if rest[0] == Part::AnyWords {
            return in_order(&self.parts.iter().collect::<Vec<_>>(), &exact(&run.words), is_open);
        }
        let is_among = |part: &Part, words: &[Word]| words.iter().any(|word| part.catches(word) != Match::No);
        if !settings.iter().all(|part| is_among(part, &run.words[..run.assignments])) {
            return Match::No;
        }
        // An unquoted `$COMMAND` may bring its own arguments.
        if named == Match::Maybe && call[0].splits && call[0].has_expansion {
            return Match::Maybe;
        }
        let (parts, arguments) = (&rest[1..], &call[1..]);
        if parts.iter().any(|part| part.literal().is_some_and(|text| !is_option(text)) && !is_among(part, arguments)) {
            return Match::No;
        }
        let as_written = in_order(&parts.iter().collect::<Vec<_>>(), &exact(arguments), is_open);
        named.min(as_written.max(in_any_order(parts, arguments, is_open)))
    }

    /// Whether it is about this command's program.
    fn names(&self, run: &Run, case: Case) -> Match {
        let word = &run.call()[0];
        let (surely, maybe) = match &self.program {
            Some(name) => (case.same(name, &run.program), word.may_be_program(name)),
            None => {
                let matches =
                    |pattern: &Wildcard| pattern.matches(&word.text, case) || pattern.matches(&run.program, case);
                (self.parts[self.assignments].pattern().is_none_or(matches), word.glob.is_some())
            }
        };
        match (surely, maybe) {
            (true, _) => Match::Yes,
            (false, true) => Match::Maybe,
            (false, false) => Match::No,
        }
    }
}

fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with(['-', '+'])
}

/// Matches options wherever they stand, and the other words in order.
fn in_any_order(parts: &[Part], words: &[Word], is_open: bool) -> Match {
    let (options, operands): (Vec<&Part>, Vec<&Part>) =
        parts.iter().partition(|part| part.pattern().is_some_and(|pattern| is_option(&pattern.letters())));
    if options.is_empty() && operands.is_empty() && !is_open {
        return Match::No;
    }
    let has_options = options.iter().map(|option| has_option(option, words)).min().unwrap_or(Match::Yes);
    if has_options == Match::No {
        return Match::No;
    }
    let may_take_value = |at: usize| is_option(&words[at].text) && !words[at].text.contains('=');
    let others: Vec<(&Word, bool)> = (0..words.len())
        .filter(|at| !is_option(&words[*at].text))
        .map(|at| (&words[at], at > 0 && may_take_value(at - 1)))
        .collect();
    has_options.min(in_order(&operands, &others, is_open))
}

/// `-rf` is also `-fr` and `-r -f`, and `--force` is also `--force=yes`.
fn has_option(option: &Part, words: &[Word]) -> Match {
    let whole = words.iter().map(|word| option.catches(word)).max().unwrap_or(Match::No);
    let Some(text) = option.literal() else { return whole };
    let letters = |text: &'_ str, most: usize| {
        text.len() <= most + 1
            && text.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphabetic()))
    };
    let has_letter = |letter| words.iter().any(|word| letters(&word.text, 5) && word.text.contains(letter));
    let has_value = |word: &Word| word.text.strip_prefix(text).is_some_and(|rest| rest.starts_with('='));
    if (letters(text, 3) && text.chars().skip(1).all(has_letter)) || words.iter().any(has_value) {
        Match::Yes
    } else {
        whole
    }
}

fn exact(words: &[Word]) -> Vec<(&Word, bool)> {
    words.iter().map(|word| (word, false)).collect()
}

/// Matches words of which some are not known, and some, marked true, may be only an option's value.
fn in_order(parts: &[&Part], words: &[(&Word, bool)], is_open: bool) -> Match {
    // How surely the words so far have used up each number of parts.
    let mut reached = vec![Match::No; parts.len() + 1];
    reached[0] = Match::Yes;
    let mut best = Match::No;
    let mut words = words.iter();
    loop {
        for at in 0..parts.len() {
            if *parts[at] == Part::AnyWords {
                reached[at + 1] = reached[at + 1].max(reached[at]);
            }
        }
        let Some((word, may_be_value)) = words.next() else { return best.max(reached[parts.len()]) };
        if is_open {
            best = best.max(reached[parts.len()]);
        }
        let may_vanish = *may_be_value || (word.splits && word.has_expansion);
        let skipped = if may_vanish { Match::Maybe } else { Match::No };
        let mut next: Vec<Match> = reached.iter().map(|before| skipped.min(*before)).collect();
        for (at, part) in parts.iter().enumerate() {
            let before = if word.splits { reached[at].max(next[at].min(Match::Maybe)) } else { reached[at] };
            let to = if **part == Part::AnyWords { at } else { at + 1 };
            if before != Match::No {
                next[to] = next[to].max(before.min(part.catches(word)));
            }
        }
        if best == Match::Yes || next.iter().all(|state| *state == Match::No) {
            return best;
        }
        reached = next;
    }
}

impl Part {
    fn new(mut tokens: Vec<Token>, quoted: bool) -> Self {
        // A command's own `$HOME` is read as `~` too.
        let home = "$HOME".chars().map(Token::Char).collect::<Vec<_>>();
        if tokens.starts_with(&home) && tokens.get(home.len()).is_none_or(|next| *next == Token::Char('/')) && !quoted {
            tokens.splice(..home.len(), [Token::Char('~')]);
        }
        match Wildcard::new(tokens) {
            Wildcard::Pattern(tokens) if tokens == [Token::AnyText] => Self::AnyWords,
            pattern => Self::Word { pattern, quoted },
        }
    }

    fn pattern(&self) -> Option<&Wildcard> {
        match self {
            Self::Word { pattern, .. } => Some(pattern),
            Self::AnyWords => None,
        }
    }

    fn literal(&self) -> Option<&str> {
        self.pattern()?.literal()
    }

    fn allows(&self, word: &Word) -> bool {
        match self {
            Self::AnyWords => true,
            Self::Word { pattern: Wildcard::Literal(text), quoted } => {
                *text == word.text && !(*quoted && (word.glob.is_some() || word.from_home))
            }
            // `build/*` must not reach `build/../src`.
            Self::Word { pattern, .. } => {
                let may_climb =
                    |name: &str| name == ".." || (word.glob.is_some() && name.starts_with('.') && name != ".");
                !word.has_expansion
                    && !word.text.split(['/', '=']).any(may_climb)
                    && pattern.matches(&word.text, Case::Exact)
            }
        }
    }

    fn catches(&self, word: &Word) -> Match {
        let Some(pattern) = self.pattern() else { return Match::Yes };
        if pattern.matches(&word.text, Case::Exact) {
            Match::Yes
        } else if word.glob.is_some() && word.may_be(&pattern.letters()) {
            Match::Maybe
        } else {
            Match::No
        }
    }
}

/// A word as a pattern that matches only it.
pub(super) fn quote(word: &Word) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,^".contains(c);
    if word.glob.is_some() || word.from_home {
        let needs_escape = |c: char| " \t*\\'\"&|;()<>`".contains(c) || lookalike::misleads_in_command(c);
        word.text.chars().flat_map(|c| needs_escape(c).then_some('\\').into_iter().chain([c])).collect()
    } else if !word.text.is_empty() && word.text.chars().all(is_plain) {
        word.text.clone()
    } else {
        format!("'{}'", word.text.replace('\'', "'\\''"))
    }
}
