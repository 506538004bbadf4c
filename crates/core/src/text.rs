//! Shortens text without breaking a character.

use std::borrow::Cow;
use std::error::Error;

/// Keeps the head and the tail of `text`, about `limit` bytes in all, and says how much is left out.
pub fn head_and_tail(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let head = &text[..text.floor_char_boundary(limit / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - limit / 2)..];
    Cow::Owned(format!("{head}{}{tail}", gap((text.len() - head.len() - tail.len()) as u64)))
}

/// What stands in for bytes that were left out.
pub fn gap(bytes: u64) -> String {
    format!("\n[... {bytes} bytes left out ...]\n")
}

/// The first line that is not blank, cut to `limit` characters. An ellipsis shows that there was more.
pub fn first_line(text: &str, limit: usize) -> String {
    let text = text.trim();
    let line: String = text.lines().next().unwrap_or_default().chars().take(limit).collect();
    if line.len() < text.len() { format!("{}…", line.trim_end()) } else { line }
}

/// At most this many bytes of the end.
pub fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Gives how many bytes went.
pub fn keep_last(text: &mut String, bytes: usize) -> usize {
    let excess = text.len() - last(text, bytes).len();
    text.drain(..excess);
    excess
}

/// The outer errors of a chain often only say that a request failed.
pub fn root_cause(fault: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(fault), |fault| (*fault).source()).last().unwrap_or(fault).to_string()
}

/// Whether it passes for a plain space, or does not show. The joiners are left out, since some scripts need them.
pub fn is_unseen(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii())
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_and_tail_cut_between_characters() {
        assert_eq!(head_and_tail("ééééé", 6), "é\n[... 6 bytes left out ...]\né");
        assert_eq!(head_and_tail("ééé", 6), "ééé");
    }

    #[test]
    fn first_line_shows_that_there_was_more() {
        assert_eq!(first_line("\n ls\nrm -rf x", 10), "ls…");
        assert_eq!(first_line("héllo", 2), "hé…");
        assert_eq!(first_line("ls\n", 10), "ls");
    }
}
