//! Shows what a session has changed: its files with their counts, and a patch as git writes one.

use sayso_core::api::{FileDiff, FileStatus};

use super::line::{Line, Tone};
use super::{block, words};

/// Where in a patch a line is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Header,
    Hunks,
    Binary,
}

impl Part {
    /// Where `line` is, if the line before it was here.
    pub fn after(self, line: &str) -> Self {
        match self {
            _ if starts_file(line) => Self::Header,
            Self::Header if line == "GIT binary patch" => Self::Binary,
            Self::Header if line.starts_with('@') => Self::Hunks,
            part => part,
        }
    }

    /// How `line` looks, if the line before it was here.
    pub fn show(self, line: &str) -> Option<Line> {
        Some(match self.after(line) {
            Self::Header if starts_file(line) => Line::of(Tone::Strong, line),
            Self::Header => Line::of(Tone::Dim, line),
            Self::Binary if self == Self::Binary => return None,
            Self::Binary => Line::of(Tone::Dim, "(binary)"),
            Self::Hunks if line.starts_with('@') => Line::of(Tone::Accent, line),
            Self::Hunks => block::diff_line(line),
        })
    }
}

pub fn starts_file(line: &str) -> bool {
    line.starts_with("diff --git ")
}

pub fn stat(files: &[FileDiff], width: usize) -> Vec<Line> {
    let amount = |added: u64, deleted: u64| {
        Line::of(Tone::Good, format!("+{added}")).and(Tone::Plain, " ").and(Tone::Bad, format!("-{deleted}"))
    };
    let row = |file: &FileDiff| {
        let lines = if file.binary { Line::of(Tone::Dim, "binary") } else { amount(file.additions, file.deletions) };
        let old = file.old_path.as_ref().filter(|_| file.status == FileStatus::Renamed);
        let name = old.map_or_else(|| file.path.clone(), |old| format!("{old} → {}", file.path));
        let padding = Line::blank(12_usize.saturating_sub(lines.width()) + 1);
        let label = Line::plain(format!("  {:<10}", words::name(file.status))).then(lines).then(padding);
        Line::plain(name).hanging(&label, width)
    };
    let sum = |count: fn(&FileDiff) -> u64| files.iter().map(count).fold(0, u64::saturating_add);
    let total = Line::plain(format!("{} changed, ", words::count(files.len(), "file")));
    files
        .iter()
        .flat_map(row)
        .chain([total.then(amount(sum(|file| file.additions), sum(|file| file.deletions)))])
        .collect()
}
