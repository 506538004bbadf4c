//! `sayso diff`: what a session has changed since its start.

use std::io::{self, BufRead, BufReader, IsTerminal};

use sayso_core::api::{Diff, FileDiff, FileStatus, SnapshotQuery};

use super::Context;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::meter::Meter;
use crate::terminal::{output, words};

const EXCLUDED_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// List the files, with how many lines changed in each
    #[arg(long)]
    stat: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let diff: Diff = client.get(&format!("/sessions/{id}/workspace/diff")).await?;
    if context.json {
        return output::print_json(&diff);
    }
    warn_of_excluded(&diff.excluded_files);
    if diff.files.is_empty() {
        output::tell([Line::plain(format!("Session {} has changed nothing.", id.short()))]);
        return Ok(());
    }
    if args.stat {
        return output::print(stat(&diff.files, output::width()));
    }
    let (query, mut file) = (SnapshotQuery { snapshot_id: Some(diff.snapshot_id) }, tempfile::tempfile()?);
    client.download(&format!("/sessions/{id}/workspace/patch"), &query, &mut file, None, &Meter::default()).await?;
    let mut patch = BufReader::new(file);
    if io::stdout().is_terminal() || output::has_colour(&io::stdout()) {
        let mut part = Part::Header;
        return patch.split(b'\n').try_for_each(|line| output::print(part.show(&String::from_utf8_lossy(&line?))));
    }
    // Byte for byte, or `git apply` would make other files of it.
    while let piece @ [_, ..] = patch.fill_buf()? {
        let length = piece.len();
        output::print_raw(piece)?;
        patch.consume(length);
    }
    Ok(())
}

pub fn warn_of_excluded(paths: &[String]) {
    if !paths.is_empty() {
        output::warn(&format!("too large, unreadable or special, so left out: {}", words::some(paths, EXCLUDED_SHOWN)));
    }
}

/// Where in a patch a line is.
#[derive(Clone, Copy)]
enum Part {
    Header,
    Hunks,
    Binary,
}

impl Part {
    fn show(&mut self, line: &str) -> Option<Line> {
        let (part, shown) = match (*self, line.as_bytes().first()) {
            _ if line.starts_with("diff --git ") => (Self::Header, Some(Line::of(Tone::Strong, line))),
            (Self::Binary, _) => (Self::Binary, None),
            (Self::Header, _) if line == "GIT binary patch" => (Self::Binary, Some(Line::of(Tone::Dim, "(binary)"))),
            (_, Some(b'@')) => (Self::Hunks, Some(Line::of(Tone::Accent, line))),
            (Self::Header, _) => (Self::Header, Some(Line::of(Tone::Dim, line))),
            (Self::Hunks, _) => (Self::Hunks, Some(crate::terminal::block::diff_line(line))),
        };
        *self = part;
        shown
    }
}

fn stat(files: &[FileDiff], width: usize) -> Vec<Line> {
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
