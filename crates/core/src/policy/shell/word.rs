//! A word as it was written, and the words that bash would make of it, as far as that can be known.

use std::rc::Rc;

use brush_parser::ast;

use super::arguments::MAX_PATH_BYTES;
use super::{Budget, Stop, WORD_COST};
use crate::policy::wildcard::{Case, Wildcard, escape_glob};

/// Stands for an expansion, and is one again when a wrapper's script is parsed.
pub(super) const UNKNOWN: &str = "${…}";
/// A longer `{1..n}` counts as words that are not known.
const MAX_SEQUENCE: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Plain(char),
    Quoted(char),
    /// Marks that there were quotes, perhaps around nothing.
    Quotes,
    Expansion {
        text: Rc<str>,
        quoted: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Word,
    Assignment,
    /// Neither a program nor an argument: `[[ … ]]`, `(( … ))`.
    Test,
}

#[derive(Debug, Default)]
pub(super) struct RawWord {
    pub pieces: Vec<Piece>,
    /// The commands that are substituted in it.
    pub scripts: Vec<ast::Program>,
    /// As for an `Analysis`.
    pub obscure: Option<&'static str>,
    pub role: Role,
}

/// A word without its quotes.
#[derive(Clone, Debug, Default)]
pub(in crate::policy) struct Word {
    /// Variables and globs stay as they were written, but for a leading `$HOME`, which becomes `~`.
    pub text: String,
    /// What it may become, with `*` for each expansion. None if it is just `text`.
    pub glob: Option<String>,
    pub has_expansion: bool,
    /// Whether it may become several words, or none.
    pub splits: bool,
    /// Whether a leading `~` is the home folder.
    pub from_home: bool,
}

impl RawWord {
    pub fn push_variable(&mut self, name: &str, quoted: bool) {
        // These hold text of the command itself.
        if name == "_" || name.starts_with("BASH_") {
            self.obscure = Some("a variable that bash sets");
        }
        self.pieces.push(Piece::Expansion { text: format!("${name}").into(), quoted });
    }

    pub fn push_unknown(&mut self, what: &'static str, quoted: bool) {
        self.obscure = Some(what);
        self.pieces.push(Piece::Expansion { text: UNKNOWN.into(), quoted });
    }

    /// Its text, if it has no quote or expansion.
    pub fn bare(&self) -> Option<String> {
        self.pieces.iter().map(|piece| if let Piece::Plain(c) = piece { Some(*c) } else { None }).collect()
    }

    /// Its text without quotes, if it has no expansion.
    pub fn literal(&self) -> Option<String> {
        let word = self.unsplit();
        (!word.has_expansion && !word.from_home && self.obscure.is_none()).then_some(word.text)
    }

    pub fn is_assignment(&self) -> bool {
        is_assignment(&self.skeleton())
    }

    pub fn opens_subscript(&self) -> bool {
        let skeleton = self.skeleton();
        skeleton.split_once('[').is_some_and(|(name, _)| is_name(name))
            && skeleton.matches('[').count() > skeleton.matches(']').count()
    }

    /// Its unquoted characters, with a stand-in for all else.
    fn skeleton(&self) -> String {
        self.pieces.iter().map(|piece| if let Piece::Plain(c) = piece { *c } else { '"' }).collect()
    }

    /// The one word that it gives where bash expands neither braces nor globs.
    pub fn unsplit(&self) -> Word {
        let word = Word::of(&self.pieces);
        Word { glob: word.glob.filter(|_| word.has_expansion), splits: false, ..word }
    }

    /// Whether bash might expand its braces otherwise than `expand` does.
    pub fn has_intricate_braces(&self) -> bool {
        if !self.pieces.contains(&Piece::Plain('{')) {
            return false;
        }
        let skeleton = self.skeleton();
        let braces: String = skeleton.chars().filter(|c| matches!(c, '{' | '}')).collect();
        let is_flat = braces.as_bytes().chunks(2).all(|pair| pair == b"{}");
        let has_sequence =
            skeleton.split('{').skip(1).any(|rest| rest.split('}').next().unwrap_or(rest).contains(".."));
        // `$a{b,c}` makes the names `$ab` and `$ac`, and `{$,}a` makes `$a`.
        let has_dollar = self.pieces.iter().any(|piece| matches!(piece, Piece::Expansion { .. } | Piece::Quoted('$')));
        has_sequence || (skeleton.contains(',') && (!is_flat || has_dollar || skeleton.contains("{}")))
    }

    /// The words that it gives after brace expansion.
    pub fn expand(&self, budget: &mut Budget) -> Result<Vec<Word>, Stop> {
        if !self.pieces.contains(&Piece::Plain('{')) {
            return Ok(vec![Word::of(&self.pieces)]);
        }
        let mut words = Vec::new();
        let mut pending = vec![self.pieces.clone()];
        while let Some(pieces) = pending.pop() {
            let Some((start, end, choices)) = first_group(&pieces, budget)? else {
                words.extend((!pieces.is_empty()).then(|| Word::of(&pieces)));
                continue;
            };
            for choice in choices.iter().rev() {
                budget.spend(WORD_COST + pieces.len())?;
                pending.push([&pieces[..start], choice, &pieces[end + 1..]].concat());
            }
        }
        Ok(words)
    }
}

impl Word {
    /// Any words at all, such as those that `xargs` adds.
    pub(super) fn unknown() -> Self {
        Self::of(&[Piece::Expansion { text: UNKNOWN.into(), quoted: false }])
    }

    fn of(pieces: &[Piece]) -> Self {
        let (mut word, pieces) = Self::start(pieces);
        let mut has_wildcard = false;
        let mut bracket_is_open = false;
        for piece in pieces {
            match piece {
                Piece::Plain(c) | Piece::Quoted(c) => word.text.push(*c),
                Piece::Quotes => {}
                Piece::Expansion { text, quoted } => {
                    word.text.push_str(text);
                    word.has_expansion = true;
                    word.splits |= !quoted;
                }
            }
            bracket_is_open |= *piece == Piece::Plain('[');
            has_wildcard |=
                matches!(piece, Piece::Plain('*' | '?')) || (bracket_is_open && *piece == Piece::Plain(']'));
        }
        word.splits |= has_wildcard;
        if has_wildcard || word.has_expansion {
            let glob = word.glob.get_or_insert_with(|| if word.from_home { "~" } else { "" }.to_owned());
            pieces.iter().for_each(|piece| match piece {
                Piece::Plain(c) => glob.push(*c),
                Piece::Quoted(c) => glob.push_str(&escape_glob(c.encode_utf8(&mut [0; 4]))),
                Piece::Quotes => {}
                Piece::Expansion { .. } => glob.push('*'),
            });
        }
        word
    }

    /// Reads a start that stands for a folder: `~`, `$HOME`, `$PWD` or `~someone`.
    fn start(pieces: &[Piece]) -> (Self, &[Piece]) {
        let first = pieces.iter().position(|piece| *piece != Piece::Quotes).unwrap_or(0);
        let rest = pieces.get(first + 1..).unwrap_or_default();
        let next = rest.iter().find(|piece| **piece != Piece::Quotes);
        let is_whole_name = matches!(next, None | Some(Piece::Plain('/') | Piece::Quoted('/')));
        let home = || Self { text: "~".to_owned(), from_home: true, ..Self::default() };
        let folder = |text: &str, glob: &str| Self {
            text: text.to_owned(),
            glob: Some(glob.to_owned()),
            has_expansion: true,
            ..Self::default()
        };
        match (pieces.get(first), first) {
            (Some(Piece::Plain('~')), 0) if matches!(rest.first(), None | Some(Piece::Plain('/'))) => (home(), rest),
            (Some(Piece::Plain('~')), 0) => (folder("~", "*"), rest),
            (Some(Piece::Expansion { text, .. }), _) if is_whole_name && &**text == "$HOME" => (home(), rest),
            (Some(Piece::Expansion { text, .. }), _) if is_whole_name && &**text == "$PWD" => (folder(text, "."), rest),
            _ => (Self::default(), pieces),
        }
    }

    /// Its text, if bash passes just that on.
    pub fn literal(&self) -> Option<&str> {
        self.glob.is_none().then_some(&self.text)
    }

    /// As a program: its name without a folder.
    pub fn program(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    pub fn may_be_program(&self, name: &str) -> bool {
        let last = self.glob.as_ref().and_then(|glob| glob.rsplit('/').next());
        last.is_some_and(|glob| may_match(glob, name))
    }

    /// Whether one of the words that it becomes could be `text`.
    pub fn may_be(&self, text: &str) -> bool {
        let Some(glob) = &self.glob else { return false };
        (self.has_expansion || glob.matches('/').count() == text.matches('/').count()) && may_match(glob, text)
    }
}

fn may_match(glob: &str, text: &str) -> bool {
    glob.len() > MAX_PATH_BYTES || Wildcard::of_shell_glob(glob).matches(text, Case::Exact)
}

/// Whether `text` starts with `NAME=`, `NAME+=` or `NAME[…]=`.
pub(in crate::policy) fn is_assignment(text: &str) -> bool {
    let (name, rest) = text.split_at(text.find(['=', '+', '[']).unwrap_or(0));
    is_name(name)
        && (rest.starts_with('=')
            || rest.starts_with("+=")
            || (rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="))))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

type Group = (usize, usize, Vec<Vec<Piece>>);

/// The first `{a,b}` or `{1..3}`: where its braces are, and what it stands for.
fn first_group(pieces: &[Piece], budget: &mut Budget) -> Result<Option<Group>, Stop> {
    for start in (0..pieces.len()).filter(|at| pieces[*at] == Piece::Plain('{')) {
        let mut bounds = vec![start];
        let mut open = 0;
        let end = (start..pieces.len()).find(|at| {
            match pieces[*at] {
                Piece::Plain('{') => open += 1,
                Piece::Plain('}') => open -= 1,
                Piece::Plain(',') if open == 1 => bounds.push(*at),
                _ => {}
            }
            open == 0
        });
        budget.spend(end.unwrap_or(pieces.len()) - start)?;
        let Some(end) = end else { continue };
        bounds.push(end);
        let choices = match bounds.len() {
            2 => sequence(&pieces[start + 1..end]),
            _ => Some(bounds.windows(2).map(|pair| pieces[pair[0] + 1..pair[1]].to_vec()).collect()),
        };
        if let Some(choices) = choices {
            return Ok(Some((start, end, choices)));
        }
    }
    Ok(None)
}

fn sequence(pieces: &[Piece]) -> Option<Vec<Vec<Piece>>> {
    let text = RawWord { pieces: pieces.to_vec(), ..RawWord::default() }.bare()?;
    let (from, to) = text.split_once("..")?;
    let texts: Vec<String> = match (from.parse::<u32>(), to.parse::<u32>(), from.as_bytes(), to.as_bytes()) {
        (Ok(a), Ok(b), ..) if a <= b && b - a < MAX_SEQUENCE && from == a.to_string() => {
            (a..=b).map(|number| number.to_string()).collect()
        }
        (Err(_), Err(_), [a], [b]) if a <= b => (*a..=*b).map(|byte| char::from(byte).to_string()).collect(),
        _ => return Some(vec![vec![Piece::Expansion { text: UNKNOWN.into(), quoted: false }]]),
    };
    Some(texts.iter().map(|text| text.chars().map(Piece::Quoted).collect()).collect())
}
