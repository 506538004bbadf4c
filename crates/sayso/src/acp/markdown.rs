//! Editors render all text as Markdown. These keep a command, a path or a program's output from being taken for it.

use serde_json::{Value, json};

use crate::terminal::hidden::spell_in_prose;

/// A block that `text` cannot end, with what would not show spelled out.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", spell_in_prose(text).trim_end_matches('\n'))
}

/// One line that shows as it is written.
pub fn plain(text: &str) -> String {
    let escape = |character| match character {
        '\n' => " ".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '#' => format!("\\{character}"),
        _ => character.to_string(),
    };
    spell_in_prose(text).chars().map(escape).collect()
}

/// As [`plain`], but what stands between two backticks is code.
pub fn sentence(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return plain(text);
    }
    let code = |part| format!("`{}`", spell_in_prose(part).replace('\n', " "));
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { plain(part) }).collect()
}

/// Markdown as a part of a tool call.
pub fn content(markdown: &str) -> Value {
    json!({"type": "content", "content": {"type": "text", "text": markdown}})
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;

    const SLY: &str = "a ``` b\n```\n# [x](http://example.com) ![y](z) <b>*c*</b> &amp; \\";

    /// The text that shows, if nothing but paragraphs and code is there.
    fn shown(markdown: &str) -> String {
        let text = Parser::new(markdown).map(|event| match event {
            Event::Text(text) | Event::Code(text) => text.into_string(),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) | Event::End(_) => String::new(),
            other => panic!("{other:?} in {markdown}"),
        });
        text.collect()
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(shown(&fenced("sh", SLY)), format!("{SLY}\n"));
        assert_eq!(shown(&plain(SLY)), SLY.replace('\n', " "));
        assert_eq!(shown(&sentence(SLY)), SLY.replace('\n', " "));
        assert_eq!(shown(&sentence("run `a *b*`, *c*")), "run a *b*, *c*");
        assert_eq!(shown(&fenced("", "rm \u{202e}x")), "rm \\u{202e}x\n");
    }
}
