//! What is wrong with a settings file. An error is safe to show: it holds no pasted key and no control character.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct SettingsError {
    file: PathBuf,
    line: Option<usize>,
    cause: String,
    hint: String,
}

impl SettingsError {
    pub(super) fn new(file: &Path, line: Option<usize>, cause: &str, hint: &str) -> Self {
        Self { file: file.to_owned(), line, cause: harmless(cause), hint: harmless(hint) }
    }

    /// The way out.
    pub fn hint(&self) -> Option<String> {
        Some(self.hint.clone()).filter(|hint| !hint.is_empty())
    }

    /// The cause and the way out, on one line.
    pub fn with_hint(&self) -> String {
        self.hint().map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file.display(), self.cause),
            None => write!(f, "{}: {}", self.file.display(), self.cause),
        }
    }
}

impl std::error::Error for SettingsError {}

fn harmless(text: &str) -> String {
    const LIMIT: usize = 600;
    let in_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let mut shown = String::new();
    for piece in text.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        shown.push_str(if looks_secret(word) { "[hidden]" } else { word });
        for c in piece[word.len()..].chars() {
            if c.is_ascii_graphic() { shown.push(c) } else { shown.extend(c.escape_debug()) }
        }
    }
    sayso_core::text::first_line(&shown, LIMIT)
}

/// Keys start with `sk-`, or hold a longer run of letters and digits than names do.
pub(super) fn looks_secret(word: &str) -> bool {
    let is_random = |run: &str| run.len() >= 20 && run.bytes().any(|byte| byte.is_ascii_digit());
    word.starts_with("sk-") || word.split(['-', '_']).any(is_random)
}
