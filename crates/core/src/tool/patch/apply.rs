//! Applies hunks to a file's bytes. Lines are matched forgivingly, but a line that stays keeps its very bytes.

use super::{Hunk, Line};
use crate::text::first_line;

const BOM: &[u8] = "\u{feff}".as_bytes();
const MAX_LINES: usize = 2_000_000;
/// Only a file and a hunk that both repeat one line at length come near this.
const MAX_COMPARISONS: usize = 50_000_000;

type Likeness = fn(&str, &str) -> bool;

/// The strictest that finds a match decides.
const LIKENESSES: [Likeness; 3] = [
    |found, given| found == given,
    |found, given| found.trim_end() == given.trim_end(),
    |found, given| found.trim().chars().map(plain).eq(given.trim().chars().map(plain)),
];

/// The error is written for the model.
pub fn apply(file: &[u8], hunks: &[Hunk<'_>]) -> Result<Vec<u8>, String> {
    let (bom, body) = file.split_at(if file.starts_with(BOM) { BOM.len() } else { 0 });
    let lines: Vec<&[u8]> = body.split_inclusive(|byte| *byte == b'\n').take(MAX_LINES + 1).collect();
    if lines.len() > MAX_LINES {
        return Err(format!("it has more than {MAX_LINES} lines, so use a command"));
    }
    let mut search = Search { lines: &lines, comparisons: 0 };
    let mut patched = Patched { bytes: bom.to_vec(), lines: &lines, next: 0, last_ending: 0 };
    for (number, hunk) in (1..).zip(hunks) {
        let (start, changes) = search.place(hunk, patched.next).map_err(|fault| format!("hunk {number} {fault}"))?;
        patched.keep_up_to(start);
        for change in changes {
            match change {
                Line::Kept(_) => patched.keep_up_to(patched.next + 1),
                Line::Removed(_) => patched.next += 1,
                Line::Added(text) => patched.push(text.as_bytes(), patched.nearest_ending()),
            }
        }
    }
    Ok(patched.finish())
}

struct Search<'a> {
    lines: &'a [&'a [u8]],
    comparisons: usize,
}

impl Search<'_> {
    /// The line at which a hunk starts, and as much of the hunk as counts.
    fn place<'h>(&mut self, hunk: &'h Hunk<'h>, from: usize) -> Result<(usize, &'h [Line<'h>]), String> {
        let anchor = self.last_anchor(&hunk.anchors, from)?;
        // Empty lines at a hunk's end often only set it off from what follows.
        let spacers = hunk.lines.iter().rev().take_while(|line| **line == Line::Kept("")).count();
        let (whole, bare) = (&hunk.lines[..], &hunk.lines[..hunk.lines.len() - spacers]);
        for changes in [whole, bare] {
            let old = old_lines(changes);
            if old.is_empty() {
                return Ok((anchor.filter(|_| !hunk.ends_file).map_or(self.lines.len(), |at| at + 1), changes));
            }
            let from = anchor.unwrap_or(from);
            let from = if hunk.ends_file { from.max(self.lines.len().saturating_sub(old.len())) } else { from };
            if let Some(start) = self.find(&old, from, &LIKENESSES)? {
                return Ok((start, changes));
            }
        }
        Err(self.mismatch(&old_lines(bare))?)
    }

    fn last_anchor(&mut self, anchors: &[&str], from: usize) -> Result<Option<usize>, String> {
        let [exact, _, loose] = LIKENESSES;
        let likenesses = [exact, loose, |found, given| found.trim().starts_with(given.trim())];
        let mut last = None;
        for anchor in anchors {
            match self.find(&[anchor], last.map_or(from, |at| at + 1), &likenesses)? {
                Some(at) => last = Some(at),
                // A second hunk in one function names that function again.
                None if self.find(&[anchor], 0, &likenesses)?.is_some() => {}
                None => return Err(format!("follows `@@ {}`, and there is no such line", first_line(anchor, 200))),
            }
        }
        Ok(last)
    }

    fn find(&mut self, wanted: &[&str], from: usize, likenesses: &[Likeness]) -> Result<Option<usize>, String> {
        for is_like in likenesses {
            for (start, window) in (from..).zip(self.lines[from..].windows(wanted.len())) {
                // As `read_file` shows it, whatever the encoding.
                let matches = |(line, given): &(&&[u8], &&str)| is_like(&String::from_utf8_lossy(split(line).0), given);
                let matched = window.iter().zip(wanted).take_while(matches).count();
                if matched == wanted.len() {
                    return Ok(Some(start));
                }
                self.comparisons += matched + 1;
                if self.comparisons > MAX_COMPARISONS {
                    return Err("takes too long to find; send fewer hunks, with lines that stand out".to_owned());
                }
            }
        }
        Ok(None)
    }

    fn mismatch(&mut self, old: &[&str]) -> Result<String, String> {
        if let Some(at) = self.find(old, 0, &LIKENESSES)? {
            let advice = "not where the patch puts it; hunks go in the file's order and must not overlap";
            return Ok(format!("matches at line {}, {advice}", at + 1));
        }
        for line in old {
            if self.find(&[line], 0, &LIKENESSES[2..])?.is_none() {
                return Ok(format!("expects the line `{}`, and there is none", first_line(line, 200)));
            }
        }
        Ok("has lines that are in the file, but not one after the other".to_owned())
    }
}

fn old_lines<'a>(changes: &[Line<'a>]) -> Vec<&'a str> {
    let old = |change: &Line<'a>| match *change {
        Line::Kept(text) | Line::Removed(text) => Some(text),
        Line::Added(_) => None,
    };
    changes.iter().filter_map(old).collect()
}

/// Models write ASCII for typographic dashes, quotes and spaces.
fn plain(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}

/// A line's text and its ending.
fn split(line: &[u8]) -> (&[u8], &[u8]) {
    let text = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line);
    line.split_at(text.len())
}

struct Patched<'a> {
    bytes: Vec<u8>,
    lines: &'a [&'a [u8]],
    /// The first old line that is neither kept nor removed yet.
    next: usize,
    /// The length of the last line's ending.
    last_ending: usize,
}

impl<'a> Patched<'a> {
    fn keep_up_to(&mut self, end: usize) {
        while self.next < end {
            let (text, ending) = split(self.lines[self.next]);
            self.next += 1;
            self.push(text, if ending.is_empty() { self.nearest_ending() } else { ending });
        }
    }

    fn nearest_ending(&self) -> &'a [u8] {
        let before = self.lines[..self.next].iter().rev().take(2);
        let mut endings = before.chain(self.lines.get(self.next)).map(|line| split(line).1);
        endings.find(|ending| !ending.is_empty()).unwrap_or(b"\n")
    }

    fn push(&mut self, text: &[u8], ending: &[u8]) {
        self.bytes.extend(text);
        self.bytes.extend(ending);
        self.last_ending = ending.len();
    }

    /// A file that had no line break at its end gets none.
    fn finish(mut self) -> Vec<u8> {
        self.keep_up_to(self.lines.len());
        if self.lines.last().is_some_and(|line| !line.ends_with(b"\n")) {
            self.bytes.truncate(self.bytes.len() - self.last_ending);
        }
        self.bytes
    }
}
