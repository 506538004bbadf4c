//! Gathers a command's output in bounded memory: its head and tail to store, and its latest text to show live.

use sayso_core::text::{gap, keep_last};
use sayso_core::tool::{Outcome, STORED_OUTPUT_BYTES, ToolResult};

/// Kept free for the gap's marker and the closing remarks.
const REMARKS_BYTES: usize = 8 * 1024;
const HALF: usize = (STORED_OUTPUT_BYTES - REMARKS_BYTES) / 2;
/// The most that one live message carries.
const LIVE_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub struct Output {
    head: String,
    tail: String,
    unshown: String,
    /// The first bytes of a character whose rest has not come yet.
    split: Vec<u8>,
    /// The length of all the text so far, kept or not.
    total: u64,
    is_streamed: bool,
}

impl Output {
    /// For output that is kept elsewhere: all of it is shown, and only its very end is stored.
    pub fn streamed() -> Self {
        Self { is_streamed: true, ..Self::default() }
    }

    pub fn is_streamed(&self) -> bool {
        self.is_streamed
    }

    /// Takes bytes that may be split anywhere. What is not UTF-8 becomes U+FFFD.
    pub fn push(&mut self, bytes: &[u8]) {
        let mut joined = std::mem::take(&mut self.split);
        joined.extend_from_slice(bytes);
        self.split = joined.split_off(joined.len() - unfinished_bytes(&joined));
        match str::from_utf8(&joined) {
            Ok(text) => self.push_text(text),
            Err(_) => self.push_text(&String::from_utf8_lossy(&joined)),
        }
    }

    /// Marks the end of the bytes, after which no character can be completed.
    pub fn close(&mut self) {
        if !std::mem::take(&mut self.split).is_empty() {
            self.push_text("\u{fffd}");
        }
    }

    fn push_text(&mut self, text: &str) {
        self.unshown.push_str(text);
        if self.is_streamed {
            self.tail.push_str(text);
            keep_last(&mut self.tail, LIVE_BYTES);
        } else {
            self.store(text);
            keep_last(&mut self.unshown, LIVE_BYTES);
        }
        self.total += text.len() as u64;
    }

    fn store(&mut self, text: &str) {
        let room = if self.total == self.head.len() as u64 { HALF - self.head.len() } else { 0 };
        let (first, rest) = text.split_at(text.floor_char_boundary(room));
        self.head.push_str(first);
        self.tail.push_str(rest);
        if self.tail.len() > 2 * HALF {
            keep_last(&mut self.tail, HALF);
        }
    }

    pub fn has_unshown(&self) -> bool {
        !self.unshown.is_empty()
    }

    /// Hands over the latest text that has not been shown, with its offset.
    pub fn show(&mut self, live: &mut impl FnMut(u64, &str)) {
        if self.has_unshown() {
            live(self.total - self.unshown.len() as u64, &self.unshown);
            self.unshown.clear();
        }
    }

    pub fn into_result(mut self, outcome: Outcome) -> ToolResult {
        keep_last(&mut self.tail, HALF);
        let left_out = self.total - (self.head.len() + self.tail.len()) as u64;
        let marker = if left_out > 0 { gap(left_out) } else { String::new() };
        ToolResult { truncated: left_out > 0, ..ToolResult::new(outcome, self.head + &marker + &self.tail) }
    }
}

/// Adds a line of Sayso's own after a command's output.
pub fn remark(result: &mut ToolResult, text: &str) {
    if !result.output.is_empty() && !result.output.ends_with('\n') {
        result.output.push('\n');
    }
    result.output.extend(["[", &text[..text.floor_char_boundary(REMARKS_BYTES / 4)], "]"]);
}

/// How many bytes at the end begin a character without finishing it.
fn unfinished_bytes(bytes: &[u8]) -> usize {
    let is_unfinished =
        |end: &[u8]| str::from_utf8(end).is_err_and(|fault| fault.valid_up_to() == 0 && fault.error_len().is_none());
    (1..=bytes.len().min(3)).find(|count| is_unfinished(&bytes[bytes.len() - count..])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gathered(bytes: &[u8], step: usize) -> ToolResult {
        let mut output = Output::default();
        bytes.chunks(step).for_each(|chunk| output.push(chunk));
        output.close();
        output.into_result(Outcome::Ok)
    }

    #[test]
    fn bytes_split_anywhere_give_the_same_text() {
        let bytes = ["aé€😀".as_bytes(), b"\xff\xe2\x82z\xf0\x9f"].concat();
        for step in 1..=bytes.len() {
            assert_eq!(gathered(&bytes, step).output, String::from_utf8_lossy(&bytes), "in steps of {step}");
        }
    }

    #[test]
    fn a_flood_keeps_its_head_and_tail_and_counts_the_rest() {
        let text = format!("first{}last", "€".repeat(STORED_OUTPUT_BYTES));
        let result = gathered(text.as_bytes(), 65_536);
        let (head, rest) = result.output.split_once('\n').unwrap();
        let (_, tail) = rest.split_once('\n').unwrap();
        assert!(result.truncated && result.output.len() < STORED_OUTPUT_BYTES);
        assert!(text.starts_with(head) && text.ends_with(tail) && tail.len() > HALF - 4);
        assert!(result.output.contains(&gap((text.len() - head.len() - tail.len()) as u64)));
    }

    #[test]
    fn live_offsets_jump_over_what_came_too_fast() {
        let mut output = Output::default();
        let mut shown = Vec::new();
        for bytes in ["é".as_bytes(), b"", &[b'x'; LIVE_BYTES + 10]] {
            output.push(bytes);
            output.show(&mut |offset, text| shown.push((offset, text.len())));
        }
        assert_eq!(shown, [(0, 2), (12, LIVE_BYTES)]);
    }
}
