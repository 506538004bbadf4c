//! Compares two texts by line, as git does: only `\n` ends one, and the bytes need not be UTF-8.

use std::io::{self, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::pairs::Pair;
use super::read_whole;
use crate::snapshot::fault::Result;

use crate::snapshot::store::Handle;
use crate::tools::diff::span;

/// A larger file counts as binary.
const MAX_TEXT_BYTES: u64 = 8 * 1024 * 1024;
/// After this, the rest of a file is shown as replaced: still right, but longer.
const PATIENCE: Duration = Duration::from_secs(2);
const CONTEXT_LINES: usize = 3;

/// The old and the new text, unless one of them is binary.
pub fn texts(handle: &Handle, pair: &Pair) -> Result<Option<[Vec<u8>; 2]>> {
    if pair.before.size.max(pair.after.size) > MAX_TEXT_BYTES {
        return Ok(None);
    }
    let texts = [read_whole(handle, &pair.before)?, read_whole(handle, &pair.after)?];
    Ok(texts.iter().all(|text| memchr::memchr(0, text).is_none()).then_some(texts))
}

pub fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

pub struct Lines<'a> {
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    steps: Vec<DiffOp>,
}

impl<'a> Lines<'a> {
    pub fn compare(old: &'a [u8], new: &'a [u8]) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (split(old).collect(), split(new).collect());
        let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE));
        Self { old, new, steps }
    }

    /// Added and deleted.
    pub fn counts(&self) -> (u64, u64) {
        let changes = self.steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        changes.fold((0, 0), |(added, deleted), step| {
            (added + step.new_range().len() as u64, deleted + step.old_range().len() as u64)
        })
    }

    pub fn write_hunks(self, out: &mut impl Write) -> io::Result<()> {
        // The places are counted here: the library's place for the empty side of a step is not always the true one.
        let (mut old_at, mut shift) = (0, 0_isize);
        for hunk in group_diff_ops(self.steps, CONTEXT_LINES) {
            let length = |side: fn(&DiffOp) -> Range<usize>| hunk.iter().map(|step| side(step).len()).sum::<usize>();
            let (old_length, new_length) = (length(DiffOp::old_range), length(DiffOp::new_range));
            let first = hunk.iter().map(DiffOp::old_range).find(|lines| !lines.is_empty());
            old_at = first.map_or(old_at, |lines| lines.start);
            let new_at = old_at.saturating_add_signed(shift);
            writeln!(out, "@@ -{} +{} @@", span(old_at, old_length), span(new_at, new_length))?;
            shift += new_length.cast_signed() - old_length.cast_signed();
            for step in hunk {
                if step.tag() == DiffTag::Equal {
                    write_lines(b' ', &self.old[step.old_range()], out)?;
                } else {
                    write_lines(b'-', &self.old[step.old_range()], out)?;
                    write_lines(b'+', &self.new[step.new_range()], out)?;
                }
            }
        }
        Ok(())
    }
}

fn write_lines(sign: u8, lines: &[&[u8]], out: &mut impl Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
        [&[sign], *line, end].iter().try_for_each(|part| out.write_all(part))
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    /// Stricter than `git apply`, which would look for a hunk elsewhere.
    fn patched(old: &str, hunks: &str) -> String {
        let (old, mut new, mut at): (Vec<_>, Vec<&str>, _) = (old.split_inclusive('\n').collect(), Vec::new(), 0);
        let (mut lines, mut ends) = (hunks.split_inclusive('\n').peekable(), None);
        while let Some(line) = lines.next() {
            let (sign, text) = line.split_at(1);
            let text =
                if lines.next_if(|next| next.starts_with('\\')).is_some() { &text[..text.len() - 1] } else { text };
            if sign == "@" {
                assert!(ends.is_none_or(|ends| ends == (at, new.len())));
                let [from, to] = [1, 2].map(|nth| range(&line.split(' ').nth(nth).unwrap()[1..]));
                new.extend(&old[at..from.start]);
                assert_eq!(new.len(), to.start);
                (at, ends) = (from.start, Some((from.end, to.end)));
                continue;
            }
            if sign != "+" {
                assert_eq!(old[at], text);
                at += 1;
            }
            new.extend((sign != "-").then_some(text));
        }
        assert!(ends.is_none_or(|ends| ends == (at, new.len())));
        new.concat() + &old[at..].concat()
    }

    fn range(span: &str) -> Range<usize> {
        let (first, count) = span.split_once(',').unwrap_or((span, "1"));
        let [first, count] = [first, count].map(|number| number.parse::<usize>().unwrap());
        if count == 0 { first..first } else { first - 1..first - 1 + count }
    }

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_hunks_turn_the_old_text_into_the_new_at_the_places_that_they_name(
            lines in vec((select(&["a\n", "b\n", "\n", "\r\n", "é", "@@\n", "\\\n"]), 0..12_u8), 0..40),
        ) {
            let without = |side| lines.iter().filter(|line| line.1 != side).map(|line| line.0).collect::<String>();
            let (old, new, mut hunks) = (without(0), without(1), Vec::new());
            Lines::compare(old.as_bytes(), new.as_bytes()).write_hunks(&mut hunks).unwrap();
            prop_assert_eq!(patched(&old, str::from_utf8(&hunks).unwrap()), new);
        }
    }
}
