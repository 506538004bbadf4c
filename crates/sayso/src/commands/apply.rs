//! `sayso apply`: merges a session's changes into the person's own folder. It needs no git and never runs it.

use std::path::PathBuf;

use sayso_core::api::{Diff, SavedFiles};
use serde_json::json;

use super::{Context, destination, diff};
use crate::checkout::changes::{Changes, Receipt};
use crate::checkout::folder::Folder;
use crate::checkout::merge::Merger;
use crate::checkout::plan::Plan;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::Line;
use crate::terminal::meter::Meter;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    check: bool,
    /// Apply in spite of conflicts: text gets markers, and other files a second copy
    #[arg(long, conflicts_with = "check")]
    conflicts: bool,
    /// Apply all that the session did, as if none of it had been applied before
    #[arg(long)]
    from_start: bool,
    /// The folder to change [default: this one, or the one above it that the session came from]
    #[arg(long, value_name = "PATH")]
    into: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let (client, home) = (context.client().await?.patient()?, context.home()?);
    let session = client.session(args.session.as_deref()).await?;
    let session_id = &session.session_id;
    let folder = Folder::open(&destination::choose(args.into.as_deref(), &session, &client)?)?;
    let receipt = Receipt::of(&home, session_id, &folder.path);
    destination::warn_if_busy(&session);

    let (plan, is_applied, excluded) = Meter::show("Comparing", async |meter| {
        let diff: Diff = client.get(&format!("/sessions/{session_id}/workspace/diff")).await?;
        let saved = SavedFiles { snapshot_id: diff.snapshot_id.clone() };
        let (excluded, changes) = (diff.excluded_files.clone(), &Changes::from(diff));
        let earlier = receipt.read(changes).filter(|_| !args.from_start);
        let mut plan = Plan::make(changes.since(earlier.as_ref())?, &folder, &home)?;
        let scratch = destination::staging(context)?;
        let (staging, earlier) = (&Folder::open(scratch.path())?, earlier.as_ref());
        let (client, folder, keeps_conflicts) = (&client, &folder, args.conflicts);
        let merger = Merger { client, session_id, changes, earlier, folder, staging, keeps_conflicts };
        merger.settle(&mut plan).await?;
        let applies = !args.check && (plan.conflicts.is_empty() || args.conflicts);
        if applies {
            merger.stage(&plan, meter).await?;
            plan.carry_out(folder, staging)?;
            receipt.write(changes)?;
        }
        if applies && plan.conflicts.is_empty() {
            // The files are here whatever comes of it, and a token that only reads may not say so.
            let _ = client.put::<SavedFiles>(&format!("/sessions/{session_id}/workspace/saved"), &(), &saved).await;
        }
        Ok((plan, applies, excluded))
    })
    .await?;

    diff::warn_of_excluded(&excluded);
    let (mut entries, id, place) = (plan.entries(), session_id.short(), words::path(&folder.path));
    if !(is_applied || args.check) {
        entries.retain(|entry| plan.conflicts.contains_key(&entry.path));
    }
    let files = words::count(entries.len(), "file");
    let verdict = match (entries.is_empty(), plan.conflicts.is_empty()) {
        (true, _) => Some(format!("Nothing to apply: {place} has all that session {id} did.")),
        (_, true) if is_applied => Some(format!("Applied session {id} to {place}: {files}.")),
        (_, true) => Some(format!("Session {id} applies cleanly to {place}: {files}. Nothing was changed.")),
        (_, false) => None,
    };
    let json = json!({"session_id": session_id, "folder": folder.path.to_string_lossy(), "applied": is_applied, "files": entries});
    let printed = context.print(&json, |width| {
        let verdict = verdict.iter().flat_map(move |verdict| Line::plain(verdict).rows(width));
        entries.iter().flat_map(move |entry| entry.lines(width)).chain(verdict)
    });
    if plan.conflicts.is_empty() {
        return printed;
    }
    let (conflicts, program) = (words::count(plan.conflicts.len(), "conflict"), client.server().program());
    let (cause, hint) = if is_applied {
        (format!("applied, with {conflicts} left in {place}"), "settle each as its line above says".to_owned())
    } else {
        let into = args.into.map(|_| format!(" --into {}", words::quoted(&folder.path))).unwrap_or_default();
        let hint = format!(
            "`{program} apply {id}{into} --conflicts` applies the rest and keeps both sides of each conflict for you to settle"
        );
        (format!("{conflicts} in {place}, so nothing was changed"), hint)
    };
    Err(Failure::new(Exit::Failed, "conflict", cause).hint(hint))
}
