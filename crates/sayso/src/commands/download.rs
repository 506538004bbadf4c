//! `sayso download`: shows a session's manifest, fetches that very archive, checks it, and only then touches a file.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use sayso_core::api::{Manifest, SnapshotQuery};
use sayso_core::id::SessionId;
use sayso_executor::archive;
use serde_json::json;

use super::{Context, destination};
use crate::checkout::changes::{Changes, Receipt};
use crate::checkout::folder::{Folder, Found};
use crate::checkout::plan::Plan;
use crate::client::Client;
use crate::client::transfer::damaged;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::meter::Meter;
use crate::terminal::{output, typed, words};

const EXCLUDED_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Go ahead without being asked
    #[arg(long, short)]
    yes: bool,
    /// The folder to change. A new or empty one gets every file [default: as for `apply`]
    #[arg(long, value_name = "PATH")]
    into: Option<PathBuf>,
    /// Keep the archive as this new .tar.gz, and change no other file
    #[arg(long, short, value_name = "FILE", conflicts_with = "into")]
    output: Option<PathBuf>,
}

struct Download<'a> {
    client: &'a Client,
    context: &'a Context,
    session_id: &'a SessionId,
    manifest: Manifest,
    is_confirmed: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = &context.client().await?.patient()?;
    let session = client.session(args.session.as_deref()).await?;
    let session_id = &session.session_id;
    destination::warn_if_busy(&session);
    let path = format!("/sessions/{session_id}/workspace/archive/manifest");
    let manifest = Meter::show("Reading the manifest", async |_| client.get(&path).await).await?;
    let download = Download { client, context, session_id, manifest, is_confirmed: args.yes };
    download.show(download.heading());
    if let Some(file) = &args.output {
        return download.keep(file).await;
    }
    let folder = destination::choose(args.into.as_deref(), &session, client)?;
    let is_empty = match folder.read_dir() {
        Ok(mut entries) => entries.next().is_none(),
        Err(cause) => cause.kind() == io::ErrorKind::NotFound,
    };
    if is_empty { download.fill(&folder).await } else { download.update(&Folder::open(&folder)?).await }
}

impl Download<'_> {
    fn heading(&self) -> Vec<Line> {
        let Manifest { file_count, total_bytes, changed_files, deleted_files, excluded_files, .. } = &self.manifest;
        let (id, files, size) = (self.session_id.short(), words::count(*file_count, "file"), words::size(*total_bytes));
        let (changed, deleted, width) = (changed_files.len(), deleted_files.len(), output::size_of(io::stderr()).0);
        let heading = format!("Session {id} holds {files}, {size}: {changed} new or changed, {deleted} deleted.");
        let mut lines = Line::plain(heading).rows(width);
        if !excluded_files.is_empty() {
            let names = Line::plain(words::some(excluded_files, EXCLUDED_SHOWN));
            lines.extend(names.hanging(&Line::of(Tone::Dim, "  left out  "), width));
        }
        lines
    }

    async fn keep(&self, file: &Path) -> Result {
        let unwritable = |cause| Failure::usage(format!("cannot write {}: {cause}", file.display()));
        if file.symlink_metadata().is_ok() {
            return Err(unwritable(io::Error::other("it exists")).advise("remove it, or name another file"));
        }
        let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
        let mut draft = tempfile::Builder::new().prefix(".sayso-").tempfile_in(folder).map_err(unwritable)?;
        let sha256 = Meter::show("Downloading", async |meter| self.fetch(draft.as_file_mut(), meter).await).await?;
        draft.persist_noclobber(file).map_err(|fault| unwritable(fault.error))?;
        self.context.say(
            &json!({"manifest": self.manifest, "archive": file.to_string_lossy(), "archive_sha256": sha256}),
            format!("Saved {}. Its checksum matches.", file.display()),
        )
    }

    async fn fill(&self, folder: &Path) -> Result {
        let (files, place) = (words::count(self.manifest.file_count, "file"), words::path(folder));
        self.confirm(&format!("Write {files} to {place}?")).await?;
        let scratch =
            fs::create_dir_all(folder).and_then(|()| tempfile::Builder::new().prefix(".sayso-").tempdir_in(folder));
        let scratch = scratch.map_err(|cause| Failure::usage(format!("cannot write to {place}: {cause}")))?;
        Meter::show("Downloading", async |meter| self.unpack(scratch.path(), meter).await).await?;
        if folder.read_dir()?.count() > 1 {
            return Err(Failure::new(
                Exit::Failed,
                "conflict",
                format!("{place} is no longer empty, so nothing was written"),
            ));
        }
        for entry in scratch.path().read_dir()?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), folder.join(entry.file_name()))?;
        }
        Receipt::of(&self.context.home()?, self.session_id, &folder.canonicalize()?).write(&self.changes())?;
        self.context.say(
            &json!({"manifest": self.manifest, "folder": folder.to_string_lossy()}),
            format!("Wrote {files} to {place}."),
        )
    }

    async fn update(&self, folder: &Folder) -> Result {
        let (home, changes, place) = (self.context.home()?, self.changes(), words::path(&folder.path));
        let receipt = Receipt::of(&home, self.session_id, &folder.path);
        let plan = Plan::make(changes.since(receipt.read(&changes).as_ref())?, folder, &home)?;
        let (entries, width) = (plan.entries(), output::size_of(io::stderr()).0);
        self.show(entries.iter().flat_map(|entry| entry.lines(width)).collect());
        if !plan.conflicts.is_empty() {
            return Err(self.refusal(&plan, &place));
        }
        let files = words::count(entries.len(), "file");
        let verdict = if entries.is_empty() {
            format!("Nothing to download: {place} has all that the session did.")
        } else {
            self.confirm(&format!("Change {files} in {place}?")).await?;
            Meter::show("Downloading", async |meter| self.carry_out(&plan, folder, meter).await).await?;
            format!("Changed {files} in {place}.")
        };
        receipt.write(&changes)?;
        let json = json!({"manifest": self.manifest, "folder": folder.path.to_string_lossy(), "files": entries});
        self.context.say(&json, verdict)
    }

    fn refusal(&self, plan: &Plan, place: &str) -> Failure {
        let paths: Vec<String> = plan.conflicts.keys().map(ToString::to_string).collect();
        let (program, id) = (self.client.server().program(), self.session_id.short());
        let cause = format!("this would overwrite your edits in {place}: {}", words::some(&paths, EXCLUDED_SHOWN));
        Failure::new(Exit::Failed, "conflict", cause).hint(format!(
            "nothing was changed; `{program} apply {id}` merges the two, and --into NEW_FOLDER keeps them apart"
        ))
    }

    async fn carry_out(&self, plan: &Plan, folder: &Folder, meter: &Meter) -> Result {
        let scratch = destination::staging(self.context)?;
        self.unpack(scratch.path(), meter).await?;
        let staging = Folder::open(scratch.path())?;
        for (path, wanted) in plan.wanted() {
            if !matches!(staging.look(path)?, Found::Version(found) if found.sha256 == wanted.sha256) {
                return Err(damaged(format!("the archive does not hold {path} as the manifest describes it")));
            }
        }
        plan.carry_out(folder, &staging)
    }

    async fn unpack(&self, into: &Path, meter: &Meter) -> Result {
        let mut file = tempfile::tempfile_in(destination::staging(self.context)?)?;
        self.fetch(&mut file, meter).await?;
        meter.begin("Unpacking", None);
        let into = into.to_owned();
        let unpacking = tokio::task::spawn_blocking(move || archive::unpack(BufReader::new(file), &into));
        unpacking.await.map_err(io::Error::from)??;
        Ok(())
    }

    /// Gives the checksum, which has been checked.
    async fn fetch(&self, file: &mut File, meter: &Meter) -> Result<String> {
        let Manifest { snapshot_id, archive_sha256, archive_bytes, .. } = &self.manifest;
        let path = format!("/sessions/{}/workspace/archive", self.session_id);
        let query = SnapshotQuery { snapshot_id: Some(snapshot_id.clone()) };
        meter.begin("Downloading", *archive_bytes);
        let received = self.client.download(&path, &query, file, *archive_bytes, meter).await?;
        // The server knows the checksum of a large archive only once it has sent it.
        let announced = match archive_sha256 {
            None => self.client.query::<Manifest>(&format!("{path}/manifest"), &query).await?.archive_sha256,
            known => known.clone(),
        };
        received.check("the archive", announced.as_deref())?;
        Ok(received.sha256)
    }

    async fn confirm(&self, question: &str) -> Result {
        if self.is_confirmed { Ok(()) } else { typed::confirm(question, "nothing was downloaded").await }
    }

    fn changes(&self) -> Changes {
        self.manifest.clone().into()
    }

    /// Whoever is asked must see what about, with `--json` too.
    fn show(&self, lines: Vec<Line>) {
        if !self.context.json || !self.is_confirmed && io::IsTerminal::is_terminal(&io::stderr()) {
            output::tell(lines);
        }
    }
}
