//! The end of a running command's output, and how much of it the daemon has been sent. Its size is bounded.

use std::collections::VecDeque;

use sayso_core::protocol::LIVE_OUTPUT_BYTES;

#[derive(Default)]
pub struct Tail {
    /// Runs of text by offset, with a gap between each and the next.
    pieces: VecDeque<(u64, String)>,
    bytes: usize,
    sent: u64,
}

impl Tail {
    pub fn push(&mut self, offset: u64, text: &str) {
        match self.pieces.back_mut() {
            _ if text.is_empty() => return,
            Some((start, last)) if *start + last.len() as u64 == offset => last.push_str(text),
            _ => self.pieces.push_back((offset, text.to_owned())),
        }
        self.bytes += text.len();
        while self.bytes > LIVE_OUTPUT_BYTES
            && let Some((start, first)) = self.pieces.front_mut()
        {
            let cut = first.ceil_char_boundary((self.bytes - LIVE_OUTPUT_BYTES).min(first.len()));
            first.drain(..cut);
            *start += cut as u64;
            self.bytes -= cut;
            if first.is_empty() {
                self.pieces.pop_front();
            }
        }
    }

    /// The oldest run of text that has not been sent, which from now on counts as sent.
    pub fn take_unsent(&mut self) -> Option<(u64, String)> {
        let (start, text) = self.pieces.iter().find(|(start, text)| start + text.len() as u64 > self.sent)?;
        let from = self.sent.max(*start);
        self.sent = start + text.len() as u64;
        Some((from, text[(from - start) as usize..].to_owned()))
    }

    pub fn rewind(&mut self) {
        self.sent = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_sent_once_and_gaps_show_in_the_offsets() {
        let mut tail = Tail::default();
        tail.push(0, "ab");
        assert_eq!(tail.take_unsent(), Some((0, "ab".into())));
        tail.push(2, "c");
        tail.push(10, "z");
        assert_eq!(tail.take_unsent(), Some((2, "c".into())));
        assert_eq!(tail.take_unsent(), Some((10, "z".into())));
        assert_eq!(tail.take_unsent(), None);
        tail.rewind();
        assert_eq!(tail.take_unsent(), Some((0, "abc".into())));
    }

    #[test]
    fn only_the_end_is_kept_and_no_character_is_split() {
        let mut tail = Tail::default();
        tail.push(0, "first");
        tail.push(100, &"€".repeat(LIVE_OUTPUT_BYTES));
        let (offset, text) = tail.take_unsent().unwrap();
        assert_eq!(text, "€".repeat(LIVE_OUTPUT_BYTES / 3));
        assert_eq!(offset as usize + text.len(), 100 + 3 * LIVE_OUTPUT_BYTES);
    }
}
