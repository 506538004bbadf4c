//! Matches one name against `*`, `?` and `[…]`, in time bounded by the product of their lengths.

use std::borrow::Cow;

use crate::text::is_unseen;

/// Whether a rule holds for something that is only partly known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    No,
    Maybe,
    Yes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Char(char),
    /// `?`
    AnyChar,
    /// `*`
    AnyText,
    /// `[a-z]` or `[!a-z]`
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Case {
    Exact,
    Ignored,
}

impl Case {
    pub fn same(self, a: &str, b: &str) -> bool {
        a == b || (self == Self::Ignored && a.chars().map(lower).eq(b.chars().map(lower)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Wildcard {
    Literal(String),
    Pattern(Vec<Token>),
}

impl Wildcard {
    pub fn new(mut tokens: Vec<Token>) -> Self {
        tokens.dedup_by(|a, b| *a == Token::AnyText && *b == Token::AnyText);
        let literal = tokens.iter().map(|token| if let Token::Char(c) = token { Some(*c) } else { None }).collect();
        match literal {
            Some(text) => Self::Literal(text),
            None => Self::Pattern(tokens),
        }
    }

    /// Reads text in which only `*` is special.
    pub fn of_stars(text: &str) -> Self {
        Self::new(text.chars().map(|c| if c == '*' { Token::AnyText } else { Token::Char(c) }).collect())
    }

    /// Reads a glob. A backslash makes the next character plain.
    pub fn of_glob(text: &str) -> Result<Self, &'static str> {
        let mut tokens = Vec::new();
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            tokens.push(match c {
                '\\' => Token::Char(chars.next().ok_or("it ends in a backslash")?),
                '*' => Token::AnyText,
                '?' => Token::AnyChar,
                '[' => class(&mut chars).ok_or("a `[` is not closed; write `\\[` for the character itself")?,
                _ => Token::Char(c),
            });
        }
        Ok(Self::new(tokens))
    }

    /// Reads a glob as bash does, to which an unclosed `[` is a plain character.
    pub fn of_shell_glob(text: &str) -> Self {
        Self::of_glob(text).unwrap_or_else(|_| Self::of_stars(text))
    }

    /// The characters that it spells out.
    pub fn letters(&self) -> Cow<'_, str> {
        match self {
            Self::Literal(text) => text.into(),
            Self::Pattern(tokens) => {
                tokens.iter().filter_map(|token| if let Token::Char(c) = token { Some(*c) } else { None }).collect()
            }
        }
    }

    pub fn ends_in_star(&self) -> bool {
        matches!(self, Self::Pattern(tokens) if tokens.last() == Some(&Token::AnyText))
    }

    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Pattern(_) => None,
        }
    }

    pub fn matches(&self, text: &str, case: Case) -> bool {
        match self {
            Self::Literal(literal) => case.same(literal, text),
            Self::Pattern(tokens) => {
                // Most names differ from a pattern such as `*.pem` in their last character.
                if let (Some(last @ Token::Char(_)), Some(c)) = (tokens.last(), text.chars().next_back())
                    && !last.accepts(c, case)
                {
                    return false;
                }
                matches_in_order(tokens, text.chars(), |token| *token == Token::AnyText, |t, c| t.accepts(*c, case))
            }
        }
    }
}

impl Token {
    fn accepts(&self, c: char, case: Case) -> bool {
        let either_case = case == Case::Ignored;
        match self {
            Self::Char(own) => *own == c || (either_case && lower(*own) == lower(c)),
            Self::AnyChar | Self::AnyText => true,
            Self::Class { negated, ranges } => {
                let holds = |c| ranges.iter().any(|(low, high)| (*low..=*high).contains(&c));
                holds(c) != *negated
                    || (either_case && [lower(c), c.to_ascii_uppercase()].map(holds).contains(&!negated))
            }
        }
    }
}

/// Whether `items` fit `pattern`, in which a gap stands for any number of them and every other part for one.
pub(super) fn matches_in_order<P, I: Iterator + Clone>(
    pattern: &[P],
    mut items: I,
    is_gap: impl Fn(&P) -> bool,
    accepts: impl Fn(&P, &I::Item) -> bool,
) -> bool {
    let mut at = 0;
    // Only the latest gap ever needs widening, which is what keeps this from being exponential.
    let mut latest_gap = None;
    loop {
        if pattern.get(at).is_some_and(&is_gap) {
            at += 1;
            if at == pattern.len() {
                return true;
            }
            latest_gap = Some((at, items.clone()));
            continue;
        }
        let Some(item) = items.next() else { return at == pattern.len() };
        if pattern.get(at).is_some_and(|part| accepts(part, &item)) {
            at += 1;
            continue;
        }
        let Some((after_gap, rest)) = &mut latest_gap else { return false };
        rest.next();
        (at, items) = (*after_gap, rest.clone());
    }
}

/// The glob that matches only `text`.
pub(super) fn escape_glob(text: &str) -> String {
    let needs_escape = |c: char| "\\*?[]{}".contains(c) || is_unseen(c);
    text.chars().flat_map(|c| needs_escape(c).then_some('\\').into_iter().chain([c])).collect()
}

fn class(chars: &mut std::str::Chars<'_>) -> Option<Token> {
    let negated = chars.as_str().starts_with(['!', '^']);
    if negated {
        chars.next();
    }
    let mut ranges = Vec::new();
    loop {
        let low = match chars.next()? {
            ']' if !ranges.is_empty() => return Some(Token::Class { negated, ranges }),
            '\\' => chars.next()?,
            c => c,
        };
        let is_range = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
        ranges.push((low, if is_range { chars.nth(1)? } else { low }));
    }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}
