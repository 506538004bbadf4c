//! `write_file`. The model sees neither a BOM nor CRLF when it reads, so a file that has them keeps them.

use sayso_core::tool::WriteFile;

use super::change::Changed;
use super::{BOM, count};

pub fn apply(name: &str, old: Option<&[u8]>, input: &WriteFile) -> Changed {
    let lines = count(input.content.lines().count(), "line");
    let mut content = input.content.clone();
    let Some(old) = old else {
        return Changed { content: content.into_bytes(), report: format!("Created {name} ({lines}).") };
    };
    let mut report = format!("Replaced {name} ({lines}).");
    if is_all_crlf(old) && content.contains('\n') && !content.contains('\r') {
        content = content.replace('\n', "\r\n");
        report.push_str(" It keeps its CRLF line endings; to change them, use a command.");
    }
    if old.starts_with(BOM.as_bytes()) && !content.starts_with(BOM) {
        content.insert_str(0, BOM);
    }
    Changed { content: content.into_bytes(), report }
}

fn is_all_crlf(text: &[u8]) -> bool {
    let mut breaks = memchr::memchr_iter(b'\n', text).peekable();
    breaks.peek().is_some() && breaks.all(|at| text[..at].ends_with(b"\r"))
}
