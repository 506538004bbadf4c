//! `sayso attach`: shows a session's latest turn and follows until the session is idle. Leaving never cancels.

use sayso_core::api::Session;
use sayso_server::LOCAL;

use super::Context;
use crate::failure::Result;
use crate::follow::desk::Desk;
use crate::follow::{Course, Follower};
use crate::terminal::line::{Line, Tone};
use crate::terminal::{output, words};

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let session = client.session(args.session.as_deref()).await?;
    if !context.json {
        output::tell(heading(&session));
    }
    let after = client.before_latest_turn(&session).await?;
    let course = Course { after, present: session.last_seq, turn: None, json: context.json };
    Follower::new(Desk::open(&client)?, &client, &session, course).see_through().await
}

pub fn heading(session: &Session) -> Vec<Line> {
    let mode = if session.plan_mode { " · plan mode" } else { "" };
    let (id, policy, folder) =
        (session.session_id.short(), words::name(session.approval_policy), words::path(&session.workspace_path));
    let budget = session.budget_usd.map(|budget| format!(" · budget {}", words::dollars(budget))).unwrap_or_default();
    let executor = if session.executor == LOCAL { String::new() } else { format!("{}:", session.executor) };
    let worker = match (session.is_outside(), session.model.as_str()) {
        (true, sayso_core::outside::DEFAULT_MODEL) => session.agent.clone(),
        (true, model) => format!("{} · {model}", session.agent),
        (false, model) => model.to_owned(),
    };
    let heading = Line::of(Tone::Dim, format!("Session {id} · {worker} · {policy}{mode}{budget} · {executor}{folder}"));
    heading.behind(&Line::default(), &Line::blank(2), output::size_of(std::io::stderr()).0)
}
