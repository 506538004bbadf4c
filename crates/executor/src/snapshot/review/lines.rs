//! Compares two texts by line, as git does: only `\n` ends one, and the bytes need not be UTF-8.

use std::io::{self, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::pairs::Pair;
use super::read_whole;
use crate::snapshot::fault::Result;
use crate::snapshot::store::Handle;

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

fn span(start: usize, length: usize) -> String {
    match length {
        0 => format!("{start},0"),
        1 => format!("{}", start + 1),
        _ => format!("{},{length}", start + 1),
    }
}

fn write_lines(sign: u8, lines: &[&[u8]], out: &mut impl Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
        [&[sign], *line, end].iter().try_for_each(|part| out.write_all(part))
    })
}
