//! Turns the bytes that a terminal sends into keys.

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// A letter with Ctrl held, in lower case.
    Ctrl(char),
    /// Pasted text is never taken for a choice.
    Paste(String),
    Enter,
    Escape,
    Backspace,
    Delete,
    Left,
    Right,
    Up,
    Down,
    Home,
    End,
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
        [0x1b, b'[' | b'O', rest @ ..] => {
            let last = rest.iter().position(|byte| !(0x20..0x40).contains(byte))?;
            (sequence(&rest[..=last]), last + 3)
        }
        [0x1b, 0x1b, ..] => (Key::Escape, 1),
        [0x1b, ..] => (Key::Other, 2),
        [b'\r' | b'\n', ..] => (Key::Enter, 1),
        [0x7f | 0x08, ..] => (Key::Backspace, 1),
        [control @ 1..=26, ..] => (Key::Ctrl(char::from(b'a' + control - 1)), 1),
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

fn sequence(code: &[u8]) -> Key {
    match code {
        [.., b'A'] => Key::Up,
        [.., b'B'] => Key::Down,
        [.., b'C'] => Key::Right,
        [.., b'D'] => Key::Left,
        b"H" | b"1~" | b"7~" => Key::Home,
        b"F" | b"4~" | b"8~" => Key::End,
        b"3~" => Key::Delete,
        _ => Key::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_the_same_however_their_bytes_are_split() {
        let typed = b"y\xc3\xa9\x1b[A\x1bOD\x1b[3~\x1b[200~yes\r\x1b[201~\x1by\xff\x17\r";
        let (mut keys, mut held) = (Vec::new(), Vec::new());
        for byte in typed {
            held.push(*byte);
            while let Some((key, length)) = decode(&held) {
                keys.push(key);
                held.drain(..length);
            }
        }
        use Key::*;
        assert_eq!(
            keys,
            [Char('y'), Char('é'), Up, Left, Delete, Paste("yes\r".into()), Other, Other, Ctrl('w'), Enter]
        );
    }
}
