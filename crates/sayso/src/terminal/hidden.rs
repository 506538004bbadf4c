//! The characters that a terminal would obey or not show, and how each is written instead.

use std::fmt::Write;

/// Controls, every space but the plain one, and Unicode's default-ignorable characters, the bidirectional ones too.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || (character.is_whitespace() && character != ' ')
        || matches!(u32::from(character),
            0xAD | 0x34F | 0x61C | 0x115F..=0x1160 | 0x17B4..=0x17B5 | 0x180B..=0x180F | 0x200B..=0x200F
            | 0x202A..=0x202E | 0x2060..=0x206F | 0x2800 | 0x3164 | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0
            | 0xFFF0..=0xFFFC | 0x13430..=0x1343F | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

/// Whether ordinary writing needs this hidden character here: a typographic space, or a joiner in an emoji or a word.
pub fn belongs_in_prose(before: Option<char>, character: char) -> bool {
    match character {
        '\u{A0}' | '\u{2009}' | '\u{202F}' | '\u{3000}' => true,
        '\u{200C}' | '\u{200D}' | '\u{FE0E}' | '\u{FE0F}' => before.is_some_and(|before| {
            !before.is_ascii() && (!is_hidden(before) || (before, character) == ('\u{FE0F}', '\u{200D}'))
        }),
        _ => false,
    }
}

pub fn spell(character: char) -> String {
    match character {
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        '\t' => "\\t".to_owned(),
        _ if character.is_ascii() => format!("\\x{:02x}", u32::from(character)),
        _ => character.escape_unicode().to_string(),
    }
}

/// Prose for a pipe or a file: lines and tabs stay, and what a terminal further on would obey is spelled out.
pub fn spell_in_prose(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut before = None;
    for character in text.replace("\r\n", "\n").chars() {
        if is_hidden(character) && !matches!(character, '\n' | '\t') && !belongs_in_prose(before, character) {
            safe.push_str(&spell(character));
        } else {
            safe.push(character);
        }
        before = Some(character);
    }
    safe
}

/// Compact JSON with the same meaning, in which every hidden character is a `\u` escape.
pub fn spell_in_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if is_hidden(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(character);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_meaning_with_every_character_escaped_that_hides() {
        let every: String =
            (char::MIN..=char::MAX).filter(|character| is_hidden(*character)).chain("é😀".chars()).collect();
        let safe = spell_in_json(&serde_json::to_string(&every).unwrap());
        assert_eq!(safe.chars().filter(|character| !character.is_ascii_graphic()).collect::<String>(), "é😀");
        assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), every);
    }

    #[test]
    fn prose_keeps_emoji_and_joined_scripts_but_no_controls() {
        let writing = "❤\u{FE0F}\u{200D}🔥 می\u{200C}خواهم 10\u{A0}km\n\tdone";
        assert_eq!(spell_in_prose(writing), writing);
        assert_eq!(
            spell_in_prose("a\u{200D}b\x1b[2J\u{9B}\u{202E}\rc\r\n"),
            "a\\u{200d}b\\x1b[2J\\u{9b}\\u{202e}\\rc\n"
        );
        assert_eq!(spell_in_prose("é\u{200D}\u{200D}"), "é\u{200D}\\u{200d}");
    }
}
