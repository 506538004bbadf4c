//! Makes readable what is sound JSON to an agent or an MCP server and not to our parser. A message that was dropped
//! would leave one side waiting.

/// Deeper than any input that is stored, and less deep than the parser goes.
const MAX_DEPTH: usize = 100;
const TOO_DEEP: &str = "\"[nested too deeply]\"";

/// Replaces half a surrogate pair, which JavaScript leaves where it cuts a text, and what is nested too deeply.
pub fn mended(mut rest: &str) -> String {
    let (mut line, mut depth, mut is_in_text) = (String::with_capacity(rest.len()), 0_usize, false);
    while let Some(first) = rest.chars().next() {
        let (bytes, is_whole) = if is_in_text && first == '\\' { escape(rest) } else { (first.len_utf8(), true) };
        let opens = !is_in_text && matches!(first, '[' | '{');
        depth += usize::from(opens);
        if depth <= MAX_DEPTH {
            line += if is_whole { &rest[..bytes] } else { "\u{fffd}" };
        } else if opens && depth == MAX_DEPTH + 1 {
            line += TOO_DEEP;
        }
        depth = depth.saturating_sub(usize::from(!is_in_text && matches!(first, ']' | '}')));
        is_in_text ^= first == '"';
        rest = &rest[bytes..];
    }
    line
}

/// How long the escape at the start of `text` is, and whether it is a whole character.
fn escape(text: &str) -> (usize, bool) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match (unit(0), unit(6)) {
        (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, true),
        (Some(0xd800..=0xdfff), _) => (6, false),
        _ => (text.chars().take(2).map(char::len_utf8).sum(), true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_characters_and_what_is_too_deep_change() {
        let sound = r#"{"a": ["\ud83d\ude00 \\ud83d \"[{ é\u00e9"]}"#;
        assert_eq!(mended(sound), sound);
        assert_eq!(mended(r#"["\ud83d", "\ude00\ud83d\n\"#), "[\"\u{fffd}\", \"\u{fffd}\u{fffd}\\n\\");
        let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(mended(&nested(5000, r#""]", {}"#)), nested(MAX_DEPTH, TOO_DEEP));
    }
}
