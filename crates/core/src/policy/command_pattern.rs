//! The pattern of a `shell(…)` rule: the words of one command, quoted as in bash, with `*` as the only wildcard.

use super::wildcard::{Token, Wildcard};

#[derive(Debug)]
pub(super) struct CommandPattern(Vec<Part>);

#[derive(Debug, PartialEq)]
enum Part {
    /// A `*` on its own.
    AnyWords,
    Word(Wildcard),
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.ends_with(":*") && !text[..text.len() - 2].contains(' ') {
            return Err(format!("for any arguments write `{} *`", &text[..text.len() - 2]));
        }
        let mut parts = Vec::new();
        let mut word: Option<Vec<Token>> = None;
        let mut quote = None;
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            let token = match (c, quote) {
                (' ' | '\t', None) => {
                    parts.extend(word.take().map(Part::new));
                    continue;
                }
                ('\'' | '"', None) => {
                    quote = Some(c);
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
                _ => Some(Token::Char(c)),
            };
            word.get_or_insert_default().extend(token);
        }
        if let Some(quote) = quote {
            return Err(format!("a {quote} quote is not closed"));
        }
        parts.extend(word.map(Part::new));
        parts.dedup_by(|a, b| *a == Part::AnyWords && *b == Part::AnyWords);
        Ok(Self(parts))
    }
}

impl Part {
    fn new(tokens: Vec<Token>) -> Self {
        match Wildcard::new(tokens) {
            Wildcard::Pattern(tokens) if tokens == [Token::AnyText] => Self::AnyWords,
            word => Self::Word(word),
        }
    }
}
