//! Splits a script into tokens for brush-parser's grammar, in which each word is only its index in a list.
//!
//! brush-parser's own tokenizer and word parser recurse without limit, backtrack exponentially and can panic. Its
//! grammar is safe once nesting is bounded and it meets no `((`, no `[[` and no text of a word.

use brush_parser::{ParserOptions, SourceSpan, Token, ast};

use super::word::{Piece, RawWord, Role};
use super::{Budget, MAX_DEPTH, Stop, WORD_COST};

/// The grammar parses the last branch of a `case` twice, so each level doubles the time.
const MAX_CASE_DEPTH: usize = 3;
/// Longest first.
const REDIRECTS: [&str; 12] = ["<<<", "<<-", "&>>", "<<", "<&", "<>", ">>", ">&", ">|", "&>", "<", ">"];
const SEPARATORS: [&str; 9] = [";;&", ";;", ";&", "&&", "||", "|&", ";", "&", "|"];

pub(super) struct Script {
    pub program: ast::Program,
    pub words: Vec<RawWord>,
}

pub(super) fn parse(text: &str, depth: usize, budget: &mut Budget) -> Result<Script, Stop> {
    budget.spend(text.len())?;
    let mut words = Vec::new();
    let program = Lexer { rest: text, depth, words: &mut words, budget }.program(false)?;
    Ok(Script { program, words })
}

/// The word that a token of the tree stands for.
pub(super) fn word_of<'a>(words: &'a [RawWord], token: &ast::Word) -> Option<&'a RawWord> {
    words.get(token.value.strip_prefix('w')?.parse::<usize>().ok()?)
}

pub(super) struct Lexer<'a> {
    pub rest: &'a str,
    pub depth: usize,
    pub words: &'a mut Vec<RawWord>,
    pub budget: &'a mut Budget,
}

/// What the next word is, which decides whether it can be a reserved word.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    #[default]
    Command,
    /// After assignments and redirects, before the program.
    Program,
    Argument,
    FunctionName,
    LoopVariable,
    LoopIn,
    CaseValue,
    CaseIn,
    FirstPattern,
    Pattern,
}

#[derive(Default)]
struct Tokens {
    list: Vec<Token>,
    expect: Expect,
    /// What closes each construct that is open.
    closers: Vec<&'static str>,
    /// Their bodies start on the next line.
    here_documents: Vec<HereDocument>,
}

struct HereDocument {
    word: usize,
    end: String,
    expands: bool,
    strips_tabs: bool,
}

impl Tokens {
    fn operator(&mut self, text: &str) {
        self.list.push(Token::Operator(text.to_owned(), SourceSpan::default()));
    }

    fn word(&mut self, text: impl Into<String>) {
        self.list.push(Token::Word(text.into(), SourceSpan::default()));
    }

    fn in_patterns(&self) -> bool {
        matches!(self.expect, Expect::FirstPattern | Expect::Pattern)
    }
}

impl Lexer<'_> {
    /// Reads commands up to the end of the text or, in a substitution, up to its `)`.
    pub fn program(&mut self, in_substitution: bool) -> Result<ast::Program, Stop> {
        self.descend()?;
        let mut tokens = Tokens::default();
        loop {
            self.skip_blanks();
            self.budget.spend(WORD_COST)?;
            match self.peek() {
                None if in_substitution => return Err(Stop::Syntax),
                None => break,
                Some(')') if in_substitution && tokens.closers.is_empty() => break,
                Some('\n') => self.line_end(&mut tokens, in_substitution)?,
                Some('(' | ')') => self.bracket(&mut tokens)?,
                Some(_) => self.token(&mut tokens)?,
            }
        }
        self.bump();
        if !tokens.closers.is_empty() || !tokens.here_documents.is_empty() {
            return Err(Stop::Syntax);
        }
        self.depth -= 1;
        brush_parser::parse_tokens(&tokens.list, &ParserOptions::default()).map_err(|_| Stop::Syntax)
    }

    pub fn descend(&mut self) -> Result<(), Stop> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Stop::TooLarge) } else { Ok(()) }
    }

    fn token(&mut self, tokens: &mut Tokens) -> Result<(), Stop> {
        if self.at_word() {
            let word = self.word()?;
            return self.place(word, tokens);
        }
        if let Some(redirect) = REDIRECTS.into_iter().find(|redirect| self.eat(redirect)) {
            return self.redirect(redirect, false, tokens);
        }
        let separator = SEPARATORS.into_iter().find(|separator| self.eat(separator)).ok_or(Stop::Syntax)?;
        tokens.operator(separator);
        tokens.expect = match separator {
            ";;&" | ";;" | ";&" => Expect::FirstPattern,
            "|" if tokens.in_patterns() => Expect::Pattern,
            _ => Expect::Command,
        };
        Ok(())
    }

    fn bracket(&mut self, tokens: &mut Tokens) -> Result<(), Stop> {
        if tokens.in_patterns() {
            let opens = self.bump() == Some('(');
            if opens && tokens.expect == Expect::Pattern {
                return Err(Stop::Syntax);
            }
            tokens.operator(if opens { "(" } else { ")" });
            tokens.expect = if opens { Expect::Pattern } else { Expect::Command };
        } else if self.eat(")") {
            self.close(")", tokens)?;
            tokens.operator(")");
            tokens.expect = Expect::Command;
        } else if self.at_arithmetic()? {
            let mut word = RawWord { role: Role::Test, ..RawWord::default() };
            self.arithmetic(&mut word)?;
            self.push(word, tokens);
            tokens.expect = if tokens.expect == Expect::LoopVariable { Expect::LoopIn } else { Expect::Argument };
        } else {
            self.bump();
            self.open(")", tokens)?;
            if tokens.list.last().is_some_and(|last| last.to_str() == "(") {
                // The grammar would take `( (` for arithmetic.
                tokens.operator("\n");
            }
            tokens.operator("(");
            tokens.expect = Expect::Command;
        }
        Ok(())
    }

    fn open(&mut self, closer: &'static str, tokens: &mut Tokens) -> Result<(), Stop> {
        tokens.closers.push(closer);
        if tokens.closers.iter().filter(|closer| **closer == "esac").count() > MAX_CASE_DEPTH {
            return Err(Stop::TooLarge);
        }
        self.descend()
    }

    fn close(&mut self, closer: &str, tokens: &mut Tokens) -> Result<(), Stop> {
        tokens.closers.pop().filter(|open| *open == closer).ok_or(Stop::Syntax)?;
        self.depth -= 1;
        Ok(())
    }

    fn push(&mut self, word: RawWord, tokens: &mut Tokens) {
        tokens.word(format!("w{}", self.words.len()));
        self.words.push(word);
    }

    fn place(&mut self, mut word: RawWord, tokens: &mut Tokens) -> Result<(), Stop> {
        let bare = word.bare().unwrap_or_default();
        if matches!(self.peek(), Some('<' | '>')) {
            if word.pieces.first() == Some(&Piece::Plain('{')) && word.pieces.last() == Some(&Piece::Plain('}')) {
                // `{name}>file` sets a variable, and is no argument.
                word.obscure = Some("a named file descriptor");
                word.role = Role::Test;
            } else if !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_digit()) && bare.len() < 10 {
                let redirect = REDIRECTS.into_iter().find(|redirect| self.eat(redirect)).ok_or(Stop::Syntax)?;
                return self.redirect(redirect, true, tokens);
            }
        }
        if self.reserved(&bare, tokens)? {
            return Ok(());
        }
        tokens.expect = match tokens.expect {
            Expect::Command | Expect::Program if word.is_assignment() => {
                word.role = Role::Assignment;
                Expect::Program
            }
            // Bash would read on to the `]`, past blanks and comments.
            Expect::Command | Expect::Program if word.opens_subscript() => return Err(Stop::Syntax),
            Expect::Command | Expect::Program if word.role == Role::Test => Expect::Program,
            Expect::Command | Expect::Program | Expect::Argument => Expect::Argument,
            Expect::FunctionName => Expect::Command,
            Expect::LoopVariable => Expect::LoopIn,
            Expect::CaseValue => Expect::CaseIn,
            Expect::FirstPattern | Expect::Pattern => Expect::Pattern,
            Expect::LoopIn | Expect::CaseIn => return Err(Stop::Syntax),
        };
        self.push(word, tokens);
        Ok(())
    }

    /// Takes `bare` as a reserved word, if it is one here.
    fn reserved(&mut self, bare: &str, tokens: &mut Tokens) -> Result<bool, Stop> {
        let (closer, next) = match (tokens.expect, bare) {
            (Expect::Command, "{") => (Some("}"), Expect::Command),
            (Expect::Command, "if") => (Some("fi"), Expect::Command),
            (Expect::Command, "while" | "until") => (Some("done"), Expect::Command),
            (Expect::Command, "for" | "select") => (Some("done"), Expect::LoopVariable),
            (Expect::Command, "case") => (Some("esac"), Expect::CaseValue),
            (Expect::Command, "}" | "fi" | "done") | (Expect::Command | Expect::FirstPattern, "esac") => {
                self.close(bare, tokens)?;
                (None, Expect::Command)
            }
            (Expect::Command, "!" | "then" | "elif" | "else") | (Expect::Command | Expect::LoopIn, "do") => {
                (None, Expect::Command)
            }
            (Expect::Command, "function") => (None, Expect::FunctionName),
            (Expect::LoopIn, "in") => (None, Expect::Argument),
            (Expect::CaseIn, "in") => (None, Expect::FirstPattern),
            (Expect::Command, "[[") => {
                let test = self.test()?;
                self.push(test, tokens);
                tokens.expect = Expect::Argument;
                return Ok(true);
            }
            // Before a simple command, `time` is judged like any wrapper.
            (Expect::Command, "time") => {
                self.skip_blanks();
                return Ok(["(", "{ ", "for ", "while ", "if "].iter().any(|start| self.rest.starts_with(start)));
            }
            _ => return Ok(false),
        };
        if let Some(closer) = closer {
            self.open(closer, tokens)?;
        }
        tokens.word(if bare == "select" { "for" } else { bare });
        tokens.expect = next;
        Ok(true)
    }

    /// Reads the rest of `[[ … ]]`, keeping only its substitutions.
    fn test(&mut self) -> Result<RawWord, Stop> {
        let mut test = RawWord { role: Role::Test, obscure: Some("a `[[` test"), ..RawWord::default() };
        loop {
            self.skip_blanks();
            if !self.at_word() {
                self.bump().ok_or(Stop::Syntax)?;
                continue;
            }
            let word = self.word()?;
            if word.bare().is_some_and(|bare| bare == "]]") {
                return Ok(test);
            }
            test.pieces.extend(word.pieces);
            test.scripts.extend(word.scripts);
        }
    }

    fn redirect(&mut self, operator: &str, numbered: bool, tokens: &mut Tokens) -> Result<(), Stop> {
        self.skip_blanks();
        if !self.at_word() || tokens.in_patterns() {
            return Err(Stop::Syntax);
        }
        let mut target = self.word()?;
        if numbered && operator.starts_with('<') {
            // After `1<file`, writing to /dev/stdout would change the file.
            target.obscure = Some("a numbered input");
        }
        if matches!(operator, "<<" | "<<-") {
            tokens.here_documents.push(HereDocument {
                word: self.words.len(),
                end: target.literal().ok_or(Stop::Syntax)?,
                expands: target.bare().is_some(),
                strips_tabs: operator == "<<-",
            });
            target.pieces.clear();
            tokens.operator("<<<");
        } else {
            tokens.operator(operator);
        }
        self.push(target, tokens);
        if tokens.expect == Expect::Command {
            tokens.expect = Expect::Program;
        }
        Ok(())
    }

    fn line_end(&mut self, tokens: &mut Tokens, in_substitution: bool) -> Result<(), Stop> {
        self.bump();
        tokens.operator("\n");
        if matches!(tokens.expect, Expect::Program | Expect::Argument) {
            tokens.expect = Expect::Command;
        }
        for document in std::mem::take(&mut tokens.here_documents) {
            let body = self.here_document_body(&document, in_substitution)?;
            let mut word = std::mem::take(&mut self.words[document.word]);
            if document.expands {
                self.within(&body, |lexer| lexer.quoted(None, &mut word))?;
            } else {
                word.pieces.extend(body.chars().map(Piece::Quoted));
            }
            self.words[document.word] = word;
        }
        Ok(())
    }

    fn here_document_body(&mut self, document: &HereDocument, in_substitution: bool) -> Result<String, Stop> {
        let mut body = String::new();
        let mut line = String::new();
        while !self.rest.is_empty() {
            let (part, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            line.push_str(part);
            if document.expands && part.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
                line.pop();
                continue;
            }
            let text = if document.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if text == document.end || line == document.end {
                return Ok(body);
            }
            if in_substitution && text.starts_with(&document.end) && text.contains(')') {
                // Versions of bash differ on whether this ends the document.
                break;
            }
            body.extend([text, "\n"]);
            line.clear();
        }
        Err(Stop::Syntax)
    }
}
