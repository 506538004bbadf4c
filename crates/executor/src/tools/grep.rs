//! `grep`. Binary files are passed over.

use std::cell::LazyCell;
use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::DirEntry;
use rustix::fs::OFlags;
use sayso_core::text::head_and_tail;
use sayso_core::tool::{Search, ToolResult};

use super::listing::Listing;
use super::walk::{Pattern, Walk};
use super::{Call, PAGE_BYTES, open_listed};

/// How much of a matching line is shown.
const SHOWN_BYTES: usize = 400;
/// With its ending. A file is searched only up to a longer one.
const MAX_LINE_BYTES: usize = 32 * 1024 * 1024;

pub fn run(call: &Call<'_>, input: &Search) -> Result<ToolResult, String> {
    let matcher =
        RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(&input.pattern);
    let matcher = matcher.map_err(|fault| {
        let fault = fault.to_string();
        format!("`pattern` is not a regular expression for one line: {}", head_and_tail(&fault, 1000))
    })?;
    let include = input.include.as_deref().filter(|glob| !glob.is_empty());
    let include = include.map(|glob| Pattern::new(glob, &call.real)).transpose()?;
    let (walk, listing) = (&Walk::new(call)?, Listing::default());
    walk.run(include.as_ref(), || {
        let mut builder = SearcherBuilder::new();
        let searcher = builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_LINE_BYTES)).build();
        let (mut grep, listing) = (Grep { call, matcher: matcher.clone(), searcher }, &listing);
        move |entry: &DirEntry| {
            if !entry.file_type().is_some_and(|kind| kind.is_file()) || listing.ends_before(entry.path()) {
                return;
            }
            let mut lines = String::new();
            if grep.search(entry.path(), &mut lines).is_err() {
                walk.note_failure();
            }
            if !lines.is_empty() {
                listing.add(entry.path(), lines);
            }
        }
    });
    let if_cut = "There are more matches. Narrow the pattern, `path` or `include`.";
    Ok(listing.into_result("No matches.", if_cut, &walk.notes()))
}

struct Grep<'a> {
    call: &'a Call<'a>,
    matcher: RegexMatcher,
    searcher: Searcher,
}

impl Grep<'_> {
    fn search(&mut self, real: &Path, lines: &mut String) -> io::Result<()> {
        let Self { call, matcher, searcher } = self;
        let file = Stoppable { call, file: open_listed(&call.reach, real, OFlags::RDONLY)? };
        let name = LazyCell::new(|| call.reach.show(real));
        let sink = sinks::Bytes(|number, line| {
            let _ = writeln!(lines, "{}:{number}:{}", *name, excerpt(matcher, line));
            Ok(lines.len() <= PAGE_BYTES)
        });
        match searcher.search_reader(&*matcher, file, sink) {
            // The library has no other way to say that it met its heap limit.
            Err(cause) if cause.to_string().contains("allocation limit") => {
                let _ = writeln!(
                    lines,
                    "[{} is searched only up to a line of more than {} MiB.]",
                    *name,
                    MAX_LINE_BYTES >> 20
                );
                Ok(())
            }
            searched => searched,
        }
    }
}

/// The line, or of a long one the part around its first match.
fn excerpt(matcher: &RegexMatcher, line: &[u8]) -> String {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    if line.len() <= SHOWN_BYTES {
        return String::from_utf8_lossy(line).into_owned();
    }
    let start = matcher.find(line).ok().flatten().map_or(0, |found| found.start().saturating_sub(SHOWN_BYTES / 4));
    let end = line.len().min(start + SHOWN_BYTES);
    let mark = |is_cut| if is_cut { "[...]" } else { "" };
    let text = String::from_utf8_lossy(&line[start..end]);
    format!("{}{}{}", mark(start > 0), text.trim_matches(char::REPLACEMENT_CHARACTER), mark(end < line.len()))
}

/// Ends early when the call is stopped, however large the file.
struct Stoppable<'a> {
    call: &'a Call<'a>,
    file: File,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.call.is_stopped() { Ok(0) } else { self.file.read(buffer) }
    }
}

#[cfg(test)]
mod tests {
    use sayso_core::tool::MODEL_OUTPUT_BYTES;
    use serde_json::json;

    use crate::tools::scratch::Scratch;

    #[test]
    fn matches_come_in_the_order_of_paths_and_lines() {
        let scratch = Scratch::new();
        scratch.write("b.rs", "Needle\r\nhay\r\nneedle\r\n");
        [".a", "ignored", ".git/config", "../out/f"].iter().for_each(|path| scratch.write(path, "needle\n"));
        scratch.bash(r"echo ignored > .gitignore; printf '\0needle\n' > binary; mkfifo pipe; ln -s ../out/f link");
        let grep = |input| scratch.ok("grep", input);
        assert_eq!(grep(json!({"pattern": "^needle$"})), ".a:1:needle\nb.rs:3:needle\n");
        assert_eq!(grep(json!({"pattern": "(?i)needle", "include": "*.rs"})), "b.rs:1:Needle\nb.rs:3:needle\n");
        assert_eq!(grep(json!({"pattern": "needle", "path": "ignored"})), "ignored:1:needle\n");
        assert_eq!(grep(json!({"pattern": "thread"})), "[No matches.]\n");
        scratch.fails("grep", json!({"pattern": "f("}), "unclosed group");
    }

    #[test]
    fn an_ignore_file_without_an_end_hangs_nothing() {
        let scratch = Scratch::new();
        ["open", "odd/f"].iter().for_each(|path| scratch.write(path, "needle\n"));
        scratch.bash("mkfifo odd/.gitignore");
        let found = scratch.ok("grep", json!({"pattern": "needle"}));
        assert_eq!(found, "open:1:needle\n[Some paths were skipped: they could not be read.]\n");
        assert_eq!(scratch.ok("grep", json!({"pattern": "needle", "path": "odd"})), "odd/f:1:needle\n");
    }

    #[test]
    fn a_long_line_is_shown_around_its_match() {
        let scratch = Scratch::new();
        scratch.write("min.js", format!("{0}needle{0}", "é".repeat(50_000)));
        let found = scratch.ok("grep", json!({"pattern": "needle"}));
        assert!(found.len() < 500 && found.starts_with("min.js:1:[...]é") && found.contains("éneedleé"), "{found}");
    }

    #[test]
    fn too_many_matches_always_give_the_first_ones() {
        let scratch = Scratch::new();
        let names: Vec<String> = (0..100).map(|number| format!("{}/{number:02}", number / 10)).collect();
        names.iter().for_each(|name| scratch.write(name, "needle\n".repeat(200)));
        let all = names.iter().flat_map(|name| (1..=200).map(move |line| format!("{name}:{line}:needle\n")));
        let result = scratch.run("grep", json!({"pattern": "needle"}));
        let (listed, _) = result.output.split_once("[There are more matches").unwrap();
        assert!(result.truncated && result.output.len() <= MODEL_OUTPUT_BYTES);
        assert!(listed.len() > MODEL_OUTPUT_BYTES / 2 && all.collect::<String>().starts_with(listed));
    }

    #[test]
    fn what_may_not_be_read_is_skipped_and_the_model_is_told() {
        let mut scratch = Scratch::new();
        scratch.unreadable = vec!["read(**/.env)".to_owned()];
        ["open", "deep/.env", "../state/token"].iter().for_each(|path| scratch.write(path, "needle\n"));
        scratch.bash("ln ../state/token linked");
        for path in [".", ".."] {
            let found = scratch.ok("grep", json!({"pattern": "needle", "path": path}));
            assert!(found.starts_with("open:1:needle\n[Some paths were skipped: this session may not"), "{found}");
        }
        assert!(scratch.ok("glob", json!({"pattern": "{.env,token}", "path": ".."})).starts_with("[No files match.]"));
        scratch.unreadable = vec!["read(".to_owned()];
        scratch.fails("grep", json!({"pattern": "needle"}), "Nothing was searched");
    }
}
