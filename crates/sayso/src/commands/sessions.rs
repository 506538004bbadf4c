//! `sayso sessions`: the roster.

use std::path::Path;

use sayso_core::api::{Session, SessionQuery, SessionStatus};
use serde_json::json;

use super::{Context, values};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{output, words};

#[derive(clap::Args)]
pub struct Args {
    /// Only those with this text in their title or folder
    text: Option<String>,
    /// Only those in this state
    #[arg(long, value_parser = values::one_of::<SessionStatus>(&["idle", "running", "needs_input", "closed"]))]
    status: Option<SessionStatus>,
    /// Only those of this folder
    #[arg(long)]
    here: bool,
    /// All of them, not just the newest 50
    #[arg(long, short)]
    all: bool,
}

const NEWEST: usize = 50;

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let workspace_path = args.here.then(|| values::folder(None, &client)).transpose()?;
    let query = SessionQuery { status: args.status, q: args.text, workspace_path, ..SessionQuery::default() };
    let mut sessions: Vec<Session> =
        client.list("/sessions", &query, if args.all { usize::MAX } else { NEWEST + 1 }).await?;
    let is_cut = !args.all && sessions.len() > NEWEST;
    sessions.truncate(sessions.len() - usize::from(is_cut));

    context.print(&json!({"sessions": sessions}), |width| match sessions.as_slice() {
        [] => vec![Line::plain("No sessions.")],
        sessions => table(["ID", "STATUS", "AGE", "FOLDER", "TITLE"], sessions.iter().map(row), width),
    })?;
    if is_cut {
        output::note(&format!("these are the newest {NEWEST}; --all lists the rest too"));
    }
    Ok(())
}

fn row(session: &Session) -> [Line; 5] {
    let status = match (session.status, session.waiting_for) {
        (SessionStatus::Running, Some(missing)) => Line::of(Tone::Warn, format!("no {}", words::name(missing))),
        (status @ SessionStatus::NeedsInput, _) => Line::of(Tone::Warn, words::name(status)),
        (status @ SessionStatus::Running, None) => Line::of(Tone::Good, words::name(status)),
        (status @ (SessionStatus::Idle | SessionStatus::Closed), _) => Line::of(Tone::Dim, words::name(status)),
    };
    let title = Line::prose(Tone::Plain, session.title.as_deref().unwrap_or_default());
    [
        Line::of(Tone::Accent, session.session_id.short()),
        status,
        Line::plain(words::age(session.updated_at)),
        folder(session),
        title,
    ]
}

/// The last part of its path, which is what tells projects apart.
pub fn folder(session: &Session) -> Line {
    let path = Path::new(&session.workspace_path);
    Line::plain(path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
}
