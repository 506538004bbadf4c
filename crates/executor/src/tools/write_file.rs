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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::tools::scratch::Scratch;

    #[test]
    fn a_new_file_gets_its_folders_and_exactly_its_content() {
        let scratch = Scratch::new();
        assert_eq!(scratch.ok("write_file", json!({"path": "a/b/f", "content": "x\r\ny"})), "Created a/b/f (2 lines).");
        assert_eq!(scratch.read("a/b/f"), "x\r\ny");
    }

    #[test]
    fn a_replaced_file_keeps_what_the_model_cannot_see() {
        let scratch = Scratch::new();
        for (old, kept) in [("\u{feff}a\r\n", "\u{feff}x\r\ny\r\n"), ("a\r\nb\n", "x\ny\n"), ("", "x\ny\n")] {
            scratch.write("f", old);
            scratch.ok("write_file", json!({"path": "f", "content": "x\ny\n"}));
            assert_eq!(scratch.read("f"), kept);
        }
    }
}
