//! Turns the bytes that a terminal sends into keys.

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

/// The bits of a key's modifiers, as xterm and kitty report them.
const SHIFT: u32 = 1;
const ALT: u32 = 2;
const CTRL: u32 = 4;
/// What kitty's protocol calls the Enter of the keypad.
const KEYPAD_ENTER: u32 = 57414;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// A letter with Ctrl held, in lower case. Enter with any modifier is `Ctrl('j')`.
    Ctrl(char),
    /// A character with Alt held. Left and Right with a modifier are `Alt('b')` and `Alt('f')`.
    Alt(char),
    /// Pasted text is never taken for a choice.
    Paste(String),
    Function(u8),
    Enter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
    WheelUp,
    WheelDown,
    Other,
}

/// The first key and how many bytes it takes, or `None` if it is not all there. A lone escape byte may be the start of
/// a longer key, so the caller decides when it is [`Key::Escape`].
pub fn decode(bytes: &[u8]) -> Option<(Key, usize)> {
    if let Some(pasted) = bytes.strip_prefix(PASTE_START) {
        let length = pasted.windows(PASTE_END.len()).position(|window| window == PASTE_END)?;
        let text = String::from_utf8_lossy(&pasted[..length]).into_owned();
        return Some((Key::Paste(text), PASTE_START.len() + length + PASTE_END.len()));
    }
    Some(match bytes {
        [] | [0x1b] => return None,
        // The Linux console's function keys.
        [0x1b, b'[', b'[', letter @ b'A'..=b'E', ..] => (Key::Function(letter - b'@'), 4),
        [0x1b, b'[', b'['] => return None,
        [0x1b, b'[' | b'O', rest @ ..] => {
            let last = rest.iter().position(|byte| !(0x20..0x40).contains(byte))?;
            match rest[last] {
                letter @ 0x40..0x7f => (sequence(&String::from_utf8_lossy(&rest[..last]), letter), last + 3),
                // Alt with `[` or `O` starts the same way, and must not swallow the start of the next key.
                _ => (Key::Other, last + 2),
            }
        }
        [0x1b, 0x1b, ..] => (Key::Escape, 1),
        [0x1b, held, ..] if held.is_ascii() => (modified(u32::from(*held), ALT), 2),
        [0x1b, ..] => (Key::Other, 1),
        [b'\r', ..] => (Key::Enter, 1),
        [b'\t', ..] => (Key::Tab, 1),
        [0x7f | 0x08, ..] => (Key::Backspace, 1),
        [control @ 1..=26, ..] => (Key::Ctrl(char::from(b'a' + control - 1)), 1),
        [0x1f, ..] => (Key::Ctrl('_'), 1),
        [0..0x20, ..] => (Key::Other, 1),
        [first, ..] => {
            let length = (first.leading_ones() as usize).clamp(1, 4);
            match str::from_utf8(&bytes[..length.min(bytes.len())]) {
                Ok(text) => (Key::Char(text.chars().next()?), length),
                Err(fault) => (Key::Other, fault.error_len()?),
            }
        }
    })
}

fn sequence(parameters: &str, last: u8) -> Key {
    // kitty sends `key:shifted:base`, where the base is the key's place on a Latin layout.
    let number = |index| {
        let parts: Vec<&str> = parameters.split(';').nth(index)?.split(':').collect();
        parts.get(2).unwrap_or(&parts[0]).parse::<u32>().ok()
    };
    let held = number(1).unwrap_or(1).saturating_sub(1) & (SHIFT | ALT | CTRL);
    match (last, number(0)) {
        (b'M', _) if parameters.starts_with("<64;") => Key::WheelUp,
        (b'M', _) if parameters.starts_with("<65;") => Key::WheelDown,
        (b'A', _) => Key::Up,
        (b'B', _) => Key::Down,
        (b'C', _) if held & (ALT | CTRL) != 0 => Key::Alt('f'),
        (b'D', _) if held & (ALT | CTRL) != 0 => Key::Alt('b'),
        (b'C', _) => Key::Right,
        (b'D', _) => Key::Left,
        (b'H', _) | (b'~', Some(1 | 7)) => Key::Home,
        (b'F', _) | (b'~', Some(4 | 8)) => Key::End,
        (b'Z', _) => Key::BackTab,
        (b'P'..=b'S', _) => Key::Function(last - b'O'),
        (b'~', Some(3)) => Key::Delete,
        (b'~', Some(5)) => Key::PageUp,
        (b'~', Some(6)) => Key::PageDown,
        (b'~', Some(code @ 11..=14)) => Key::Function(code as u8 - 10),
        (b'~', Some(27)) => number(2).map_or(Key::Other, |code| modified(code, held)),
        (b'u', Some(code)) => modified(code, held),
        _ => Key::Other,
    }
}

fn modified(code: u32, held: u32) -> Key {
    match (code, held) {
        (13 | KEYPAD_ENTER, 0) => Key::Enter,
        (13 | KEYPAD_ENTER, _) => Key::Ctrl('j'),
        (27, _) | (91, CTRL) => Key::Escape,
        (9, 0) => Key::Tab,
        (9, _) => Key::BackTab,
        (127, 0 | SHIFT) | (104, CTRL) => Key::Backspace,
        (8 | 127, _) => Key::Alt('\x7f'),
        (45 | 47 | 95, _) if held & CTRL != 0 => Key::Ctrl('_'),
        (32..127, CTRL) => Key::Ctrl(char::from(code as u8)),
        (32..127, ALT) => Key::Alt(char::from(code as u8)),
        (32, SHIFT) => Key::Char(' '),
        _ => Key::Other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::Key::*;
    use super::*;

    /// Decodes them a byte at a time.
    fn keys(typed: &[u8]) -> Vec<Key> {
        let (mut keys, mut held) = (Vec::new(), Vec::new());
        for byte in typed {
            held.push(*byte);
            while let Some((key, length)) = decode(&held) {
                keys.push(key);
                held.drain(..length);
            }
        }
        keys
    }

    #[test]
    fn keys_are_the_same_however_their_bytes_are_split() {
        assert_eq!(
            keys(b"y\xc3\xa9\x1b[A\x1bOD\x1b[3~\x1b[200~yes\r\x1b[201~\x1by\xff\x17\r"),
            [Char('y'), Char('é'), Up, Left, Delete, Paste("yes\r".into()), Alt('y'), Other, Ctrl('w'), Enter]
        );
    }

    #[test]
    fn each_terminals_way_to_say_a_key_is_understood() {
        assert_eq!(keys(b"\n\x1b\r\x1b[13;2u\x1b[27;2;13~"), vec![Ctrl('j'); 4]);
        assert_eq!(keys(b"\x1bOR\x1b[13~\x1b[[C"), vec![Function(3); 3]);
        assert_eq!(keys(b"\x03\x1b[99;5u\x1b[99;133u\x1b[1089::99;5u"), vec![Ctrl('c'); 4]);
        assert_eq!(keys(b"\x1bb\x1b[1;5D\x1b[1;3D"), vec![Alt('b'); 3]);
        assert_eq!(keys(b"\x1b[<64;3;9M\x1b[<0;3;9M\x1b[<0;3;9m\x1b[27u"), [WheelUp, Other, Other, Escape]);
    }

    fn noise() -> impl Strategy<Value = Vec<u8>> {
        let parts: &[&[u8]] = &[
            b"\x1b",
            b"\x1b[",
            b"\x1bO",
            b"[",
            b"13",
            b"99999999999",
            b";",
            b":",
            b"u",
            b"~",
            b"A",
            b"\x03",
            b"\xc3",
            b"\xa9",
            b"\xf0\x9f",
            b"\xff",
        ];
        vec(select(parts), 0..8).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn bytes_give_the_same_keys_at_once_as_one_by_one(typed in noise()) {
            let (mut at_once, mut rest) = (Vec::new(), &typed[..]);
            while let Some((key, length)) = decode(rest) {
                prop_assert!(length > 0);
                at_once.push(key);
                rest = &rest[length..];
            }
            prop_assert_eq!(at_once, keys(&typed));
        }

        #[test]
        fn a_paste_and_typed_text_come_through_after_any_unfinished_key(before in noise(), text in "\\PC{0,6}") {
            let bytes = [&before, PASTE_START, text.as_bytes(), b"\r", PASTE_END, text.as_bytes()].concat();
            let wanted: Vec<Key> = [Paste(format!("{text}\r"))].into_iter().chain(text.chars().map(Char)).collect();
            prop_assert!(keys(&bytes).ends_with(&wanted), "{:?}", keys(&bytes));
        }
    }
}
