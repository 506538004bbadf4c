//! The unified diff that a person sees before a change. Its memory is bounded however many lines the files have.

use std::time::{Duration, Instant};

use memchr::{memchr_iter, memrchr_iter};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

pub const MAX_DIFF_BYTES: usize = 256 * 1024;
/// After this long the diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);
/// Counted from the first change. The lines beyond count as left out.
const MAX_COMPARED_LINES: usize = 250_000;
const CONTEXT_LINES: usize = 3;
/// Unchanged lines that are compared all the same, since a change among like lines may be shown further on.
const MARGIN_LINES: usize = 100;
const BLOCK_BYTES: usize = 4096;

/// A file's name and content, or `None` where there is no file.
type Side<'a> = Option<(&'a str, &'a [u8])>;

/// The start of one file's diff.
pub struct Diff {
    text: String,
    left_out: usize,
}

pub fn of_file(old: Side<'_>, new: Side<'_>) -> Diff {
    let mut diff = Diff { text: format!("--- {}\n+++ {}\n", label("a", old), label("b", new)), left_out: 0 };
    let (lines_before, parts) = changed_parts([old, new].map(|side| side.unwrap_or_default().1));
    let [old, new] = parts.map(first_lines);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_TIME));
    for hunk in group_diff_ops(steps, CONTEXT_LINES) {
        let spans = [DiffOp::old_range, DiffOp::new_range].map(|side| {
            // A hunk that does not open with context is at the top.
            let start = hunk.first().filter(|step| step.tag() == DiffTag::Equal).map_or(0, |step| side(step).start);
            span(lines_before + start, hunk.iter().map(|step| side(step).len()).sum())
        });
        diff.push(format!("@@ -{} +{} @@\n", spans[0], spans[1]).as_bytes());
        for step in hunk {
            if step.tag() == DiffTag::Equal {
                diff.push_lines(b" ", &old[step.old_range()]);
            } else {
                diff.push_lines(b"-", &old[step.old_range()]);
                diff.push_lines(b"+", &new[step.new_range()]);
            }
        }
    }
    let compared: usize = old.iter().chain(&new).map(|line| line.len()).sum();
    diff.left_out += parts[0].len() + parts[1].len() - compared;
    diff
}

/// If they are too long together, each is cut, so that no file can push another out of sight.
pub fn join(diffs: Vec<Diff>) -> String {
    let is_short = diffs.iter().map(|diff| diff.text.len()).sum::<usize>() <= MAX_DIFF_BYTES;
    let share = if is_short { MAX_DIFF_BYTES } else { MAX_DIFF_BYTES / diffs.len() };
    diffs.into_iter().map(|diff| diff.cut(share)).collect()
}

impl Diff {
    fn push_lines(&mut self, sign: &[u8], lines: &[&[u8]]) {
        for line in lines {
            self.push(sign);
            self.push(line);
            if !line.ends_with(b"\n") {
                self.push(b"\n\\ No newline at end of file\n");
            }
        }
    }

    /// Keeps a little more than can be shown, so that a character that is split here is cut off later.
    fn push(&mut self, bytes: &[u8]) {
        let room = (MAX_DIFF_BYTES + size_of::<char>()).saturating_sub(self.text.len()).min(bytes.len());
        if room > 0 {
            self.text.push_str(&String::from_utf8_lossy(&bytes[..room]));
        }
        self.left_out += bytes.len() - room;
    }

    /// The two lines that name the file always stay.
    fn cut(self, limit: usize) -> String {
        let Self { mut text, left_out } = self;
        let header: usize = text.split_inclusive('\n').take(2).map(str::len).sum();
        let kept = text.floor_char_boundary(limit.max(header));
        let left_out = left_out + text.len() - kept;
        if left_out > 0 {
            text.replace_range(kept.., &sayso_core::text::gap(left_out as u64));
        }
        text
    }
}

/// Drops most of the lines that both start and end with. Also gives how many went from the start.
fn changed_parts([old, new]: [&[u8]; 2]) -> (usize, [&[u8]; 2]) {
    let head = shared_bytes(old.chunks(BLOCK_BYTES).zip(new.chunks(BLOCK_BYTES)));
    let tail = shared_bytes(old[head..].rchunks(BLOCK_BYTES).zip(new[head..].rchunks(BLOCK_BYTES)));
    let before = memrchr_iter(b'\n', &old[..head]).nth(MARGIN_LINES).map_or(0, |feed| feed + 1);
    let after = memchr_iter(b'\n', &old[old.len() - tail..]).nth(MARGIN_LINES).map_or(0, |feed| tail - feed - 1);
    (memchr_iter(b'\n', &old[..before]).count(), [old, new].map(|text| &text[before..text.len() - after]))
}

fn shared_bytes<'a>(blocks: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
    blocks.take_while(|(old, new)| old == new).map(|(old, _)| old.len()).sum()
}

/// Only a line feed ends a line. A lone CR would leave the rest of it without a sign.
fn first_lines(text: &[u8]) -> Vec<&[u8]> {
    let (ends, mut start) = (memchr_iter(b'\n', text).map(|feed| feed + 1).chain([text.len()]), 0);
    let lines = ends.map(|end| &text[std::mem::replace(&mut start, end)..end]);
    lines.filter(|line| !line.is_empty()).take(MAX_COMPARED_LINES).collect()
}

/// One side of a hunk's header.
pub fn span(start: usize, length: usize) -> String {
    match length {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        _ => format!("{},{length}", start + 1),
    }
}

fn label(prefix: &str, side: Side<'_>) -> String {
    // A line break in a name must not pass for a line of the diff.
    match side.map(|(name, _)| name.replace('\n', "\\n").replace('\r', "\\r")) {
        None => "/dev/null".to_owned(),
        Some(name) if name.starts_with('/') => name,
        Some(name) => format!("{prefix}/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "--- a/f\n+++ b/f\n";

    fn between(old: &str, new: &str) -> String {
        join(vec![of_file(Some(("f", old.as_bytes())), Some(("f", new.as_bytes())))])
    }

    fn numbers(count: usize) -> String {
        (1..=count).map(|number| format!("{number}\n")).collect()
    }

    #[test]
    fn a_change_anywhere_in_a_long_file_is_shown_as_the_library_shows_it() {
        let old = numbers(4000);
        for line in [1, 2, 4, 5, 1040, 1041, 1042, 2500, 3997, 4000] {
            for replacement in ["", "new\n", "one\ntwo\n", "joined"] {
                let change = |number| if number == line { replacement.to_owned() } else { format!("{number}\n") };
                let new: String = (1..=4000).map(change).collect();
                let expected = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
                assert_eq!(between(&old, &new), format!("{HEADER}{expected}"), "{line} {replacement:?}");
            }
        }
        assert_eq!(between(&old, &old), HEADER);
    }

    #[test]
    fn a_change_too_far_from_the_first_is_not_passed_over_in_silence() {
        let middle = "\n".repeat(MAX_COMPARED_LINES);
        let diff = between(&format!("a\n{middle}b\n"), &format!("A\n{middle}B\n"));
        assert_eq!(diff, format!("{HEADER}@@ -1,4 +1,4 @@\n-a\n+A\n \n \n \n\n[... 6 bytes left out ...]\n"));
    }

    #[test]
    fn a_diff_that_is_cut_to_its_share_counts_all_that_is_left_out() {
        let line = format!("{}\n", "x".repeat(1_000_000));
        let whole = "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+".len() + line.len();
        for files in [1, 2] {
            let joined = join((0..files).map(|_| of_file(None, Some(("f", line.as_bytes())))).collect());
            let mark = format!("[... {} bytes left out ...]", whole - MAX_DIFF_BYTES / files);
            assert_eq!(joined.matches(&mark).count(), files);
        }
    }
}
