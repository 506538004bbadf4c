//! Where a new session works: in this folder, in a worktree or a clone, or in an upload of this folder.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use sayso_core::api::{CloseQuery, NewSession, Session, Uploaded};
use sayso_core::workspace::WorkspaceKind;
use sayso_executor::archive;
use sayso_server::LOCAL;

use crate::client::Client;
use crate::client::starts::Start;
use crate::commands::{Context, destination, values};
use crate::failure::{Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::meter::Meter;
use crate::terminal::{output, words};

const LEFT_OUT_SHOWN: usize = 8;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Where it works")]
pub struct Place {
    /// In a new git worktree, on a branch of its own
    #[arg(long, short, conflicts_with_all = ["existing", "clone"])]
    worktree: bool,
    /// In a new clone, on a branch of its own
    #[arg(long, conflicts_with = "existing")]
    clone: bool,
    /// A folder on the executor's machine, or a URL to clone [default: this folder, uploaded if need be]
    #[arg(id = "in_repo", long = "repo", value_name = "PATH|URL", conflicts_with = "in_session")]
    pub repo: Option<PathBuf>,
    /// The branch, tag or commit that a worktree or a clone starts from [default: HEAD]
    #[arg(long, value_name = "REF", conflicts_with = "existing")]
    base: Option<String>,
    /// On this machine of `sayso executors`
    #[arg(id = "on_executor", long = "executor", value_name = "NAME", conflicts_with = "existing")]
    pub executor: Option<String>,
    /// A command that readies a worktree or a clone, such as `npm ci`
    #[arg(long, value_name = "COMMAND", conflicts_with = "existing")]
    setup: Option<String>,
    /// An ignored file to copy into it, such as .env; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "existing")]
    copy: Option<Vec<String>>,
}

impl Place {
    /// Makes the session. `new` says all but where.
    pub async fn open(&self, new: NewSession, client: &Client, context: &Context) -> Result<Session> {
        let workspace = self.worktree.then_some(WorkspaceKind::Worktree).or(self.clone.then_some(WorkspaceKind::Clone));
        let (base_ref, setup, copy) = (self.base.clone(), self.setup.clone(), self.copy.clone());
        let mut new = NewSession { workspace, base_ref, setup, copy, executor: self.executor.clone(), ..new };
        let is_here = client.shares_disk(self.executor.as_deref());
        match self.url() {
            Some(url) => new.repo_url = Some(url.to_owned()),
            None if is_here || self.repo.is_some() => {
                new.repo_path = Some(values::folder_on(self.repo.as_deref(), is_here)?);
            }
            None if self.needs_copy() || workspace.is_some() => {
                let cause = "a worktree, a clone and their options need a repository that the executor can reach";
                let hint = "name one with --repo PATH or --repo URL, or leave them out to upload this folder";
                return Err(Failure::usage(cause).advise(hint));
            }
            None => return upload(&new, &client.patient()?, context).await,
        }
        let session: Session = match (workspace, &new.repo_url) {
            (None, None) if self.needs_copy() => {
                return Err(Failure::usage("--base, --setup and --copy are for a new copy of a repository")
                    .advise("add --worktree or --clone"));
            }
            (None, None) => client.post("/sessions", &new).await?,
            _ => {
                let client = client.patient()?;
                Meter::show("Making the workspace", async |_| client.post("/sessions", &new).await).await?
            }
        };
        let source = new.repo_path.filter(|_| is_here).map(PathBuf::from);
        if session.workspace.is_kept() || source.is_none() {
            let (is_source, folder) = (source.is_some(), source.map_or_else(std::env::current_dir, Ok)?);
            client.remember_start(Start { session_id: session.session_id.clone(), folder, is_source });
        }
        Ok(session)
    }

    fn needs_copy(&self) -> bool {
        self.base.is_some() || self.setup.is_some() || self.copy.is_some()
    }

    /// As git tells them apart: a colon before any slash makes a URL, as in `git@host:repo`.
    fn url(&self) -> Option<&str> {
        let text = self.repo.as_deref().filter(|path| !path.exists())?.to_str()?;
        text.split_once(':').is_some_and(|(before, _)| !before.contains('/')).then_some(text)
    }
}

async fn upload(new: &NewSession, client: &Client, context: &Context) -> Result<Session> {
    let (folder, home) = (std::env::current_dir()?, context.home()?);
    let is_within = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&folder));
    if std::env::home_dir().iter().map(PathBuf::as_path).chain([home.data(), home.config()]).any(is_within) {
        return Err(Failure::usage(format!(
            "{} holds your home or Sayso's keys, so it is not uploaded",
            folder.display()
        ))
        .advise("run this in a project's folder, or name a folder on that machine with --repo"));
    }
    let (file, packed) = Meter::show("Packing", async |meter| {
        let file = tempfile::tempfile_in(destination::staging(context)?)?;
        let (folder, meter) = (folder.clone(), meter.clone());
        let packing = tokio::task::spawn_blocking(move || {
            let mut out = Metered(BufWriter::new(&file), meter);
            let packed = archive::pack(&folder, &mut out)?;
            out.flush()?;
            drop(out);
            Ok((file, packed))
        });
        packing.await.map_err(io::Error::from)?
    })
    .await?;
    if !packed.left_out.is_empty() {
        let paths = words::some(&packed.left_out, LEFT_OUT_SHOWN);
        output::warn(&format!("not uploaded, being too large, unreadable or a link out of the folder: {paths}"));
    }

    let session: Session = Meter::show("Making the workspace", async |_| client.post("/sessions", new).await).await?;
    let path = format!("/sessions/{}", session.session_id);
    let route = format!("{path}/workspace/archive");
    let uploaded: Uploaded =
        match Meter::show("Uploading", async |meter| client.upload(&route, file, meter).await).await {
            Ok(uploaded) => uploaded,
            Err(failure) => {
                // It holds nothing. If the server is gone too, the first failure says so.
                let _ = client.delete::<Session>(&path, &CloseQuery { purge: Some(true), force: Some(true) }).await;
                return Err(failure);
            }
        };
    if !context.json {
        let (files, size) = (words::count(uploaded.file_count, "file"), words::size(uploaded.total_bytes));
        say(&format!("Uploaded {files}, {size}, from {}", words::path(&folder)));
    }
    client.remember_start(Start { session_id: session.session_id.clone(), folder, is_source: true });
    Ok(session)
}

/// Says how to get at work that is not in the person's own folder.
pub fn tell_way_home(session: &Session, client: &Client) {
    let (program, id) = (client.server().program(), session.session_id.short());
    let keeper = if session.executor == LOCAL { client.server().to_string() } else { session.executor.clone() };
    let (place, other) = match (session.workspace, &session.branch) {
        (WorkspaceKind::Direct, _) => return,
        (kind, Some(branch)) => (format!("a {} on the branch {branch}", words::name(kind)), ("publish", "pushes it")),
        (_, None) => (format!("a copy that {keeper} keeps"), ("download", "fetches it")),
    };
    say(&format!("The work is in {place}."));
    output::tell([("diff", "shows it"), ("apply", "merges it here"), other].map(|(command, effect)| {
        Line::plain(format!("  {program} {:<19}", format!("{command} {id}"))).and(Tone::Dim, effect)
    }));
}

fn say(text: &str) {
    output::tell(Line::of(Tone::Dim, text).behind(&Line::default(), &Line::blank(2), output::size_of(io::stderr()).0));
}

struct Metered<'a>(BufWriter<&'a File>, Meter);

impl Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|written| self.1.advance(*written))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
