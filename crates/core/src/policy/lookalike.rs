//! Characters that get into a rule that is pasted from a web page or a word processor. The rule looks right and matches
//! nothing, so a denial would be lost without a word.

use crate::text::is_unseen;

/// What is unseen, and what stands in for the shell's quotes and for an option's dash.
pub(super) fn misleads_in_command(c: char) -> bool {
    is_unseen(c) || matches!(c, '‘' | '’' | '“' | '”' | '\u{2010}'..='\u{2015}' | '\u{2212}')
}

pub(super) fn fault(c: char) -> String {
    let what = if is_unseen(c) { "an unusual or invisible space" } else { "a typographic quote or dash" };
    format!("it holds {what}, U+{:04X}: type the rule again", u32::from(c))
}

/// For a pattern in which a backslash makes the next character plain.
pub(super) fn escapable_fault(c: char) -> String {
    format!("{}, or put a backslash before a character that is meant", fault(c))
}
