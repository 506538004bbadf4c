//! `sayso diff`: what a session has changed since its start.

use std::io::{self, BufRead, BufReader, IsTerminal};

use sayso_core::api::{Diff, SnapshotQuery};

use super::Context;
use crate::failure::Result;
use crate::terminal::line::Line;
use crate::terminal::meter::Meter;
use crate::terminal::patch::{Part, stat};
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
        return patch.split(b'\n').try_for_each(|line| {
            let line = String::from_utf8_lossy(&line?).into_owned();
            let shown = part.show(&line);
            part = part.after(&line);
            output::print(shown)
        });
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
