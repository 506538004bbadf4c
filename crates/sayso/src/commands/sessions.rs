//! `sayso sessions`: the roster.

use std::path::Path;

use sayso_core::api::{Session, SessionQuery, SessionStatus};
use sayso_core::workspace::WorkspaceKind;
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
    /// The subagents of this session, which are otherwise left out
    #[arg(long, value_name = "ID", conflicts_with = "here")]
    parent: Option<String>,
    /// All of them, not just the newest 50
    #[arg(long, short)]
    all: bool,
}

const NEWEST: usize = 50;

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let most = if args.all { usize::MAX } else { NEWEST + 1 };
    let mut sessions: Vec<Session> = match &args.parent {
        None if args.here => {
            client.sessions_of(&std::env::current_dir()?, most, |session| args.admits(session)).await?
        }
        parent => {
            let mut query = SessionQuery { status: args.status, q: args.text, ..SessionQuery::default() };
            match parent {
                Some(prefix) => query.parent_id = Some(client.session(Some(prefix)).await?.session_id),
                None => query.top_level = Some(true),
            }
            client.list("/sessions", &query, most).await?
        }
    };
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

impl Args {
    fn admits(&self, session: &Session) -> bool {
        let names = format!("{}\n{}", session.title.as_deref().unwrap_or_default(), session.workspace_path);
        self.status.is_none_or(|status| status == session.status)
            && self.text.as_ref().is_none_or(|text| names.to_lowercase().contains(&text.to_lowercase()))
    }
}

fn row(session: &Session) -> [Line; 5] {
    let title = Line::prose(Tone::Plain, session.title.as_deref().unwrap_or_default());
    [
        Line::of(Tone::Accent, session.session_id.short()),
        status(session),
        Line::plain(words::age(session.updated_at)),
        folder(session),
        title,
    ]
}

pub fn status(session: &Session) -> Line {
    match (session.status, session.waiting_for) {
        (SessionStatus::Running, Some(missing)) => Line::of(Tone::Warn, format!("no {}", words::name(missing))),
        (status @ SessionStatus::NeedsInput, _) => Line::of(Tone::Warn, words::name(status)),
        (status @ SessionStatus::Running, None) => Line::of(Tone::Good, words::name(status)),
        (status @ (SessionStatus::Idle | SessionStatus::Closed), _) => Line::of(Tone::Dim, words::name(status)),
    }
}

/// The last part of its path, which is what tells projects apart. A folder that Sayso made goes by its project.
pub fn folder(session: &Session) -> Line {
    let name = |path: &str| Line::plain(Path::new(path).file_name().map_or(path.into(), |name| name.to_string_lossy()));
    match session.workspace {
        WorkspaceKind::Direct => name(&session.workspace_path),
        WorkspaceKind::Empty => Line::of(Tone::Dim, "(copy)"),
        kind => name(&session.project).and(Tone::Dim, format!(" ({})", words::name(kind))),
    }
}

pub fn is_busy(session: &Session) -> bool {
    matches!(session.status, SessionStatus::Running | SessionStatus::NeedsInput)
}
