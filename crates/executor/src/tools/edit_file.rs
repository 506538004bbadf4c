//! `edit_file`. It works on bytes and changes only what differs, so line endings, a BOM and other encodings survive.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};
use sayso_core::tool::EditFile;

use super::change::{Changed, MAX_FILE_BYTES};
use super::{BOM, count};

const MAX_LINES_NAMED: usize = 10;
const MAX_MATCHES: usize = 1_000_000;

pub fn apply(name: &str, file: &[u8], input: &EditFile) -> Result<Changed, String> {
    let (bom, body) = file.split_at(if file.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 });
    let old = input.old_string.strip_prefix(BOM).filter(|_| !bom.is_empty()).unwrap_or(&input.old_string);
    if input.old_string == input.new_string {
        return Err("`old_string` and `new_string` are the same, so there is nothing to change.".to_owned());
    }
    if old.is_empty() && !body.is_empty() {
        return Err(format!("`old_string` is empty. Give the text to replace, or use write_file for all of {name}."));
    }
    // A model that spells out the file's carriage returns is taken at its word.
    let is_literal = old.contains('\r') && memmem::find(body, old.as_bytes()).is_some();
    let view = if is_literal { View::literal(body) } else { View::without_carriage_returns(body) };
    let fold = !is_literal && old.contains('\r');
    let [old, new] = [old, &input.new_string].map(|text| if fold { text.replace("\r\n", "\n") } else { text.into() });

    let starts = find(name, &view.text, &old, input.replace_all)?;
    if (file.len() - starts.len() * old.len()).saturating_add(starts.len().saturating_mul(new.len())) > MAX_FILE_BYTES {
        return Err(format!("The edit would make {name} larger than {} MiB.", MAX_FILE_BYTES >> 20));
    }
    let edited = view.replace(&starts, old.as_bytes(), new.as_bytes());
    let edited = edited.strip_prefix(BOM.as_bytes()).filter(|_| !body.starts_with(BOM.as_bytes())).unwrap_or(&edited);
    let report = format!("Edited {name}: {}, {}.", count(starts.len(), "replacement"), lines_of(&view.text, &starts));
    Ok(Changed { content: [bom, edited].concat(), report })
}

fn find(name: &str, text: &[u8], old: &str, replace_all: bool) -> Result<Vec<usize>, String> {
    let mut starts: Vec<usize> = memmem::find_iter(text, old).take(MAX_MATCHES + 1).collect();
    if starts.len() > MAX_MATCHES {
        return Err(format!(
            "`old_string` matches more than {MAX_MATCHES} times in {name}, so nothing changed. Use a command."
        ));
    }
    match starts[..] {
        [] => return Err(format!("`old_string` was not found in {name}, so nothing changed. {}", advice(text, old))),
        // A second match that overlaps the first is just as ambiguous.
        [only] if !replace_all && !old.is_empty() => {
            starts.extend(memmem::find(&text[only + 1..], old.as_bytes()).map(|next| only + 1 + next));
        }
        _ => {}
    }
    if starts.len() > 1 && !replace_all {
        return Err(format!(
            "`old_string` matches {} times in {name}, {}, so nothing changed. Add neighbouring lines until it matches \
             once, or set `replace_all`.",
            starts.len(),
            lines_of(text, &starts)
        ));
    }
    Ok(starts)
}

fn advice(text: &[u8], old: &str) -> String {
    let is_ink = |byte: &u8| !byte.is_ascii_whitespace();
    let [ink, old_ink] = [text, old.as_bytes()].map(|text| text.iter().copied().filter(is_ink).collect::<Vec<_>>());
    let near = memmem::find(&ink, &old_ink).filter(|_| !old_ink.is_empty());
    match near.and_then(|nth| text.iter().enumerate().filter(|(_, byte)| is_ink(byte)).nth(nth)) {
        Some((at, _)) => format!("The text {} differs only in whitespace: copy it exactly.", lines_of(text, &[at])),
        None => "Read the file again and copy the text exactly, without line numbers.".to_owned(),
    }
}

fn lines_of(text: &[u8], starts: &[usize]) -> String {
    let line = |at: &usize| (memchr_iter(b'\n', &text[..*at]).count() + 1).to_string();
    let mut lines: Vec<String> = starts.iter().take(MAX_LINES_NAMED).map(line).collect();
    lines.dedup();
    let more = if starts.len() > MAX_LINES_NAMED { " and further on" } else { "" };
    format!("at line{} {}{more}", if lines.len() == 1 { "" } else { "s" }, lines.join(", "))
}

/// A file's text as the model sees it, with the way back to its bytes.
struct View<'a> {
    bytes: &'a [u8],
    text: Vec<u8>,
    /// The line feeds in `text` that follow a carriage return in `bytes`.
    folded: Vec<usize>,
}

impl<'a> View<'a> {
    fn literal(bytes: &'a [u8]) -> Self {
        Self { bytes, text: bytes.to_vec(), folded: Vec::new() }
    }

    fn without_carriage_returns(bytes: &'a [u8]) -> Self {
        let (mut text, mut folded, mut from) = (Vec::with_capacity(bytes.len()), Vec::new(), 0);
        for at in memmem::find_iter(bytes, b"\r\n") {
            text.extend(&bytes[from..at]);
            folded.push(text.len());
            from = at + 1;
        }
        text.extend(&bytes[from..]);
        Self { bytes, text, folded }
    }

    fn in_bytes(&self, at: usize) -> usize {
        at + self.folded.partition_point(|feed| *feed < at)
    }

    fn replace(&self, starts: &[usize], old: &[u8], new: &[u8]) -> Vec<u8> {
        let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
        let (mut edited, mut from) = (Vec::with_capacity(self.bytes.len()), 0);
        for start in starts {
            let span = start + head..start + old.len() - tail;
            edited.extend(&self.bytes[from..self.in_bytes(span.start)]);
            from = self.in_bytes(span.end);
            self.write_in_place_of(span, &new[head..new.len() - tail], &mut edited);
        }
        edited.extend(&self.bytes[from..]);
        edited
    }

    /// Each new line ends as the one that it replaces did, and any further ones as their neighbour does.
    fn write_in_place_of(&self, span: Range<usize>, new: &[u8], edited: &mut Vec<u8>) {
        if self.folded.is_empty() || !new.contains(&b'\n') {
            return edited.extend(new);
        }
        let mut replaced = memchr_iter(b'\n', &self.text[span.clone()]).map(|at| span.start + at);
        let next = memchr(b'\n', &self.text[span.end..]).map(|at| span.end + at);
        let neighbour = next.or_else(|| memrchr(b'\n', &self.text));
        for &byte in new {
            if byte == b'\n'
                && replaced.next().or(neighbour).is_some_and(|feed| self.folded.binary_search(&feed).is_ok())
                && edited.last() != Some(&b'\r')
            {
                edited.push(b'\r');
            }
            edited.push(byte);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(file: &[u8], old: &str, new: &str, replace_all: bool) -> Result<Vec<u8>, String> {
        let input = EditFile { path: "f".into(), old_string: old.into(), new_string: new.into(), replace_all };
        apply("f", file, &input).map(|changed| changed.content)
    }

    #[test]
    fn line_endings_and_a_bom_stay_as_they_were() {
        for (file, old, new, edited) in [
            ("a\r\nb\r\nc\n", "a\nb", "a\nB", "a\r\nB\r\nc\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc", "A\nB\nC", "A\r\nB\nC\r\n"),
            ("a\r\nb\r\n", "a", "a\nnew", "a\r\nnew\r\nb\r\n"),
            ("a\r\nb", "b", "b\nc\n", "a\r\nb\r\nc\r\n"),
            ("a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"),
            ("a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"),
            ("a\nb\n", "a\r\nb", "a\r\nB", "a\nB\n"),
            ("a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", "a\nb\n"),
            ("a\rb\n", "b", "B", "a\rB\n"),
            ("\u{feff}a\n", "a", "b", "\u{feff}b\n"),
            ("\u{feff}a\n", "\u{feff}a", "b", "\u{feff}b\n"),
            ("\u{feff}a\n", "\u{feff}a", "\u{feff}b", "\u{feff}b\n"),
            ("a\n", "a", "\u{feff}b", "b\n"),
            ("é\n", "é", "è", "è\n"),
            ("", "", "first\n", "first\n"),
        ] {
            let got = String::from_utf8(edit(file.as_bytes(), old, new, false).unwrap()).unwrap();
            assert_eq!(got, edited, "{file:?}: {old:?} to {new:?}");
        }
    }

    #[test]
    fn any_edit_of_any_mix_of_endings_reads_as_a_plain_replacement() {
        fn texts(pieces: &[&str], longest: usize) -> Vec<String> {
            let shorter = if longest == 0 { Vec::new() } else { texts(pieces, longest - 1) };
            let longer = shorter.iter().flat_map(|text| pieces.iter().map(move |piece| format!("{text}{piece}")));
            longer.chain([String::new()]).collect()
        }
        let parts = texts(&["a", "\n"], 3);
        for file in texts(&["a", "\n", "\r\n"], 4) {
            let plain = file.replace('\r', "");
            for old in parts.iter().filter(|old| !old.is_empty() && plain.contains(*old)) {
                for new in parts.iter().filter(|new| *new != old) {
                    let edited = String::from_utf8(edit(file.as_bytes(), old, new, true).unwrap()).unwrap();
                    assert_eq!(edited.replace("\r\n", "\n"), plain.replace(old, new), "{file:?}: {old:?} to {new:?}");
                    let is_all_crlf = |text: &str| !text.replace("\r\n", "").contains('\n');
                    assert!(!file.contains('\n') || !is_all_crlf(&file) || is_all_crlf(&edited), "{edited:?}");
                }
            }
        }
    }

    #[test]
    fn bytes_that_are_not_utf8_survive() {
        assert_eq!(edit(b"caf\xe9\nold\n\xff\n", "old", "new", false).unwrap(), b"caf\xe9\nnew\n\xff\n");
    }

    #[test]
    fn every_match_takes_its_own_line_ending() {
        assert_eq!(edit(b"x\r\nx\n", "x", "y\nz", true).unwrap(), b"y\r\nz\r\ny\nz\n");
    }

    #[test]
    fn an_edit_that_cannot_be_made_says_why() {
        for (file, old, new, told) in [
            ("x\ny\nx\n", "x", "z", "matches 2 times in f, at lines 1, 3"),
            ("a\nb\r\na\r\nb\n", "a\nb", "z", "matches 2 times"),
            ("aaa", "aa", "b", "matches 2 times"),
            ("x\n", "y", "z", "was not found in f"),
            ("top\n\tif x {\n\t\ty\n", "    if x {\n        y", "z", "at line 2 differs only in whitespace"),
            ("x\n", "", "z", "is empty"),
            ("x\n", "x", "x", "are the same"),
        ] {
            let error = edit(file.as_bytes(), old, new, false).unwrap_err();
            assert!(error.contains(told), "{file:?}: {old:?}: {error}");
        }
        assert!(edit(&[b'x'; 10_000], "x", &"y".repeat(10_000), true).unwrap_err().contains("larger than 64 MiB"));
    }
}
