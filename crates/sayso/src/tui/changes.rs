//! What the open session has changed: its files, then their patch. It is fetched again whenever a call has ended.

use sayso_core::api::Diff;

use super::scroll::{Rows, Scroll, Window};
use crate::failure::Result;
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};
use crate::terminal::patch::{self, Part};
use crate::terminal::words;

pub const MOST_BYTES: u64 = 16 * 1024 * 1024;
const EXCLUDED_SHOWN: usize = 8;

pub struct Patch {
    diff: Diff,
    /// Each line, with the part that the one before it was in. `None` if the patch is too large.
    lines: Option<Vec<(Part, String)>>,
}

#[derive(Default)]
pub struct Changes {
    patch: Option<Result<Patch>>,
    scroll: Scroll,
    /// The list of files, and the width at which it was drawn.
    summary: Option<(usize, Rows)>,
    is_current: bool,
    is_loading: bool,
}

impl Patch {
    pub fn new(diff: Diff, text: Option<&str>) -> Self {
        let mut part = Part::Header;
        let mut place = |line: &str| {
            let next = part.after(line);
            (std::mem::replace(&mut part, next), line.to_owned())
        };
        Self { diff, lines: text.map(|text| text.split_terminator('\n').map(&mut place).collect()) }
    }

    fn summary(&self, width: usize) -> Vec<Line> {
        let (files, excluded) = (&self.diff.files, &self.diff.excluded_files);
        let mut rows = if files.is_empty() {
            vec![Line::plain("This session has changed nothing.")]
        } else {
            patch::stat(files, width)
        };
        let notes = [
            (!excluded.is_empty())
                .then(|| format!("Too large, unreadable or special: {}", words::some(excluded, EXCLUDED_SHOWN))),
            self.lines
                .is_none()
                .then(|| format!("The patch is over {}; `sayso diff` prints it.", words::size(MOST_BYTES))),
        ];
        rows.extend(notes.into_iter().flatten().flat_map(|note| Line::of(Tone::Warn, note).rows(width)));
        rows
    }
}

impl Changes {
    pub fn outdate(&mut self) {
        self.is_current = false;
    }

    /// Says whether to fetch it now. One fetch runs at a time.
    pub fn begin_loading(&mut self) -> bool {
        let begins = !self.is_current && !self.is_loading;
        (self.is_current, self.is_loading) = (self.is_current || begins, self.is_loading || begins);
        begins
    }

    pub fn loaded(&mut self, patch: Result<Patch>) {
        (self.patch, self.summary, self.is_loading) = (Some(patch), None, false);
    }

    pub fn press(&mut self, key: &Key) {
        // Block 0 is the list of files.
        let lines = lines(&self.patch).iter().zip(1..);
        let mut files = lines.filter(|((_, line), _)| patch::starts_file(line)).map(|(_, block)| block);
        let at = self.scroll.first_block();
        match key {
            Key::Char('n') => self.scroll.go_to(files.find(|block| *block > at).unwrap_or(at)),
            Key::Char('p') => self.scroll.go_to(files.take_while(|block| *block < at).last().unwrap_or(0)),
            Key::Char('r') => self.outdate(),
            Key::Char(' ') => _ = self.scroll.press(&Key::PageDown),
            key => _ = self.scroll.press(key),
        }
    }

    pub fn window(&mut self, width: usize, height: usize) -> Window {
        self.summary.take_if(|(drawn, _)| *drawn != width);
        let draw = || match &self.patch {
            None => vec![Line::of(Tone::Dim, "Comparing…")],
            Some(Ok(patch)) => patch.summary(width),
            Some(Err(failure)) => failure.lines(),
        };
        let (summary, lines) = (&self.summary.get_or_insert_with(|| (width, draw().into())).1, lines(&self.patch));
        self.scroll.window(lines.len() + 1, height, |block| match block.checked_sub(1) {
            None => summary.clone(),
            Some(index) => rows(lines[index].0, &lines[index].1, width).into(),
        })
    }
}

fn lines(patch: &Option<Result<Patch>>) -> &[(Part, String)] {
    patch.as_ref().and_then(|patch| patch.as_ref().ok()?.lines.as_deref()).unwrap_or_default()
}

fn rows(before: Part, line: &str, width: usize) -> Vec<Line> {
    let is_noise =
        before.after(line) == Part::Header && ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start));
    let shown = path_of(line)
        .map(|path| Line::of(Tone::Picked, format!(" {path} ")))
        .or(before.show(line))
        .filter(|_| !is_noise);
    let rows = shown.iter().flat_map(|line| line.behind(&Line::default(), &Line::of(Tone::Dim, "↪"), width));
    patch::starts_file(line).then(Line::default).into_iter().chain(rows).collect()
}

/// The file that a line starts, unless it is renamed or has a name that git quotes.
fn path_of(line: &str) -> Option<&str> {
    let names = line.strip_prefix("diff --git a/")?;
    let (old, new) = names.split_at_checked(names.len().checked_sub(" b/".len())? / 2)?;
    new.strip_prefix(" b/").filter(|new| *new == old)
}
