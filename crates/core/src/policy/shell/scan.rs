//! Reads one word: its quotes, escapes and expansions, and the commands substituted in it.

use super::Stop;
use super::lex::Lexer;
use super::word::{Piece, RawWord};

const SUBSTITUTION: &str = "a command substitution";

impl Lexer<'_> {
    /// The next character, past line continuations, which bash removes even from the middle of an operator.
    pub fn peek(&mut self) -> Option<char> {
        while let Some(rest) = self.rest.strip_prefix("\\\n") {
            self.rest = rest;
        }
        self.rest.chars().next()
    }

    pub fn bump(&mut self) -> Option<char> {
        self.peek();
        self.bump_raw()
    }

    fn bump_raw(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = text.chars().all(|c| self.bump() == Some(c));
        if !found {
            self.rest = start;
        }
        found
    }

    fn sees(&mut self, text: &str) -> bool {
        let start = self.rest;
        let found = self.eat(text);
        self.rest = start;
        found
    }

    /// Skips a comment too.
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) {
            self.bump();
        }
        if self.peek() == Some('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    pub fn at_word(&mut self) -> bool {
        match self.peek() {
            Some('<' | '>') => self.sees("<(") || self.sees(">("),
            Some(' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')') | None => false,
            Some(_) => true,
        }
    }

    /// Reads other text as a part of this script.
    pub fn within<T>(&mut self, text: &str, read: impl FnOnce(&mut Lexer<'_>) -> Result<T, Stop>) -> Result<T, Stop> {
        self.budget.spend(text.len())?;
        read(&mut Lexer { rest: text, depth: self.depth, words: self.words, budget: self.budget })
    }

    pub fn word(&mut self) -> Result<RawWord, Stop> {
        let mut word = RawWord::default();
        while self.at_word() {
            match self.bump().ok_or(Stop::Syntax)? {
                '\\' => word.pieces.push(Piece::Quoted(self.bump_raw().unwrap_or('\\'))),
                '\'' => {
                    word.pieces.push(Piece::Quotes);
                    word.pieces.extend(self.single_quoted()?.chars().map(Piece::Quoted));
                }
                '"' => self.quoted(Some('"'), &mut word)?,
                '$' => self.dollar(false, &mut word)?,
                '`' => self.backquoted(false, &mut word)?,
                '<' | '>' => self.substitution(true, &mut word)?,
                c => word.pieces.push(Piece::Plain(c)),
            }
        }
        if word.pieces.last() == Some(&Piece::Plain('=')) && word.is_assignment() && self.eat("(") {
            self.array(&mut word)?;
        }
        Ok(word)
    }

    fn array(&mut self, word: &mut RawWord) -> Result<(), Stop> {
        self.descend()?;
        loop {
            self.skip_blanks();
            if self.at_word() {
                word.scripts.extend(self.word()?.scripts);
            } else if self.eat(")") {
                break;
            } else if !self.eat("\n") {
                return Err(Stop::Syntax);
            }
        }
        self.depth -= 1;
        word.push_unknown("an array", true);
        Ok(())
    }

    fn single_quoted(&mut self) -> Result<String, Stop> {
        let (text, rest) = self.rest.split_once('\'').ok_or(Stop::Syntax)?;
        self.rest = rest;
        Ok(text.to_owned())
    }

    /// Reads up to a closing double quote or, for a here-document, to the end.
    pub fn quoted(&mut self, end: Option<char>, word: &mut RawWord) -> Result<(), Stop> {
        word.pieces.push(Piece::Quotes);
        loop {
            let next = self.bump();
            if next == end {
                return Ok(());
            }
            match next.ok_or(Stop::Syntax)? {
                '\\' if self.rest.starts_with(|c| "$`\\".contains(c) || Some(c) == end) => {
                    word.pieces.extend(self.bump_raw().map(Piece::Quoted));
                }
                '$' => self.dollar(true, word)?,
                '`' => self.backquoted(end.is_some(), word)?,
                c => word.pieces.push(Piece::Quoted(c)),
            }
        }
    }

    fn dollar(&mut self, quoted: bool, word: &mut RawWord) -> Result<(), Stop> {
        match self.peek() {
            Some('(') if self.at_arithmetic()? => self.arithmetic(word)?,
            Some('(') => self.substitution(quoted, word)?,
            Some('{') => self.braced(quoted, word)?,
            Some('[') => {
                self.bump();
                self.enclosed(Some('['), ']', word)?;
                word.push_unknown("arithmetic", true);
            }
            Some('\'') if !quoted => self.ansi_c(word)?,
            Some('"') if !quoted => word.obscure = Some("a translated string"),
            Some(c) if c.is_ascii_digit() || "?$!#@*-".contains(c) => {
                self.bump();
                word.push_variable(&c.to_string(), quoted && c != '@');
            }
            Some(c) if c.is_ascii_alphabetic() || c == '_' => word.push_variable(&self.name(), quoted),
            _ => word.pieces.push(Piece::Quoted('$')),
        }
        Ok(())
    }

    fn name(&mut self) -> String {
        let mut name = String::new();
        while self.peek().is_some_and(|c| c.is_ascii_alphanumeric() || c == '_') {
            name.extend(self.bump());
        }
        name
    }

    fn braced(&mut self, quoted: bool, word: &mut RawWord) -> Result<(), Stop> {
        self.bump();
        let name = self.name();
        if !name.is_empty() && self.eat("}") {
            word.push_variable(&name, quoted);
            return Ok(());
        }
        if name.is_empty() && matches!(self.peek(), Some(' ' | '\t' | '\n' | '|')) {
            // From bash 5.3, `${ command; }` runs a command.
            return Err(Stop::Syntax);
        }
        self.enclosed(None, '}', word)?;
        // Even in quotes, `${list[@]}` gives many words.
        word.push_unknown("a `${…}` expansion", quoted && !name.is_empty());
        Ok(())
    }

    fn substitution(&mut self, quoted: bool, word: &mut RawWord) -> Result<(), Stop> {
        self.bump();
        word.scripts.push(self.program(true)?);
        word.push_unknown(SUBSTITUTION, quoted);
        Ok(())
    }

    fn backquoted(&mut self, in_double_quotes: bool, word: &mut RawWord) -> Result<(), Stop> {
        let mut script = String::new();
        loop {
            match self.bump().ok_or(Stop::Syntax)? {
                '`' => break,
                '\\' if self.rest.starts_with(|c| "$`\\".contains(c) || (in_double_quotes && c == '"')) => {
                    script.extend(self.bump_raw());
                }
                c => script.push(c),
            }
        }
        word.scripts.push(self.within(&script, |lexer| lexer.program(false))?);
        word.push_unknown(SUBSTITUTION, in_double_quotes);
        Ok(())
    }

    /// Whether `((` starts arithmetic and not two subshells, which bash tells by whether they end in `))`.
    pub fn at_arithmetic(&mut self) -> Result<bool, Stop> {
        let start = self.rest;
        let mut open = usize::from(self.eat("(("));
        let was_opened = open > 0;
        let mut quote = None;
        while open > 0 {
            match (self.bump().ok_or(Stop::Syntax)?, quote) {
                ('\\', None | Some('"')) => drop(self.bump_raw()),
                (c @ ('\'' | '"'), None) => quote = Some(c),
                (c, Some(end)) if c == end => quote = None,
                ('(', None) => open += 1,
                (')', None) => open -= 1,
                _ => {}
            }
        }
        let found = was_opened && self.eat(")");
        self.budget.spend(start.len() - self.rest.len())?;
        self.rest = start;
        Ok(found)
    }

    pub fn arithmetic(&mut self, word: &mut RawWord) -> Result<(), Stop> {
        self.bump();
        self.enclosed(Some('('), ')', word)?;
        word.push_unknown("arithmetic", true);
        Ok(())
    }

    /// Reads up to `close`, keeping only the substitutions on the way.
    fn enclosed(&mut self, open: Option<char>, close: char, word: &mut RawWord) -> Result<(), Stop> {
        self.descend()?;
        let mut inside = RawWord::default();
        let mut unclosed = 1;
        while unclosed > 0 {
            match self.bump().ok_or(Stop::Syntax)? {
                '\\' => drop(self.bump_raw()),
                // Single quotes hide the closing bracket here, but do not always stop a substitution.
                '\'' => {
                    let text = self.single_quoted()?;
                    self.within(&text, |lexer| lexer.quoted(None, &mut inside))?;
                }
                '"' => self.quoted(Some('"'), &mut inside)?,
                '$' => self.dollar(false, &mut inside)?,
                '`' => self.backquoted(false, &mut inside)?,
                '<' | '>' if open.is_none() && self.peek() == Some('(') => self.substitution(true, &mut inside)?,
                c if c == close => unclosed -= 1,
                c if Some(c) == open => unclosed += 1,
                _ => {}
            }
        }
        self.depth -= 1;
        word.scripts.extend(inside.scripts);
        Ok(())
    }

    /// Reads `$'…'`.
    fn ansi_c(&mut self, word: &mut RawWord) -> Result<(), Stop> {
        self.bump();
        let mut text = String::new();
        loop {
            match self.bump_raw().ok_or(Stop::Syntax)? {
                '\'' => break,
                '\\' => match self.bump_raw().ok_or(Stop::Syntax)? {
                    c @ ('\\' | '\'' | '"') => text.push(c),
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    'r' => text.push('\r'),
                    escape => {
                        word.obscure = Some("a coded character");
                        text.push(self.coded_character(escape));
                    }
                },
                c => text.push(c),
            }
        }
        word.pieces.push(Piece::Quotes);
        word.pieces.extend(text.chars().take_while(|c| *c != '\0').map(Piece::Quoted));
        Ok(())
    }

    fn coded_character(&mut self, escape: char) -> char {
        let (radix, most_digits, mut code) = match escape {
            '0'..='7' => (8, 2, escape as u32 - '0' as u32),
            'x' => (16, 2, 0),
            'u' => (16, 4, 0),
            'U' => (16, 8, 0),
            _ => return char::REPLACEMENT_CHARACTER,
        };
        for _ in 0..most_digits {
            let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(radix)) else { break };
            self.bump_raw();
            code = code * radix + digit;
        }
        char::from_u32(if radix == 8 { code % 256 } else { code }).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}
