//! `sayso inbox`: every request that waits for a person, oldest first.

use std::collections::HashMap;

use sayso_core::api::{FeedItem, InteractionQuery, Session, SessionQuery, SessionStatus};
use sayso_core::id::InteractionId;
use sayso_core::interaction::{Interaction, InteractionStatus};
use serde_json::json;

use super::{Context, attach, sessions};
use crate::client::Client;
use crate::client::stream::Update;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::signals::Signals;
use crate::terminal::table::table;
use crate::terminal::{output, request, words};

#[derive(clap::Args)]
pub struct Args {
    /// Show this request whole
    id: Option<String>,
    /// Keep printing requests as they come and are answered
    #[arg(long, short, conflicts_with = "id")]
    watch: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    if args.watch {
        let mut signals = Signals::catch()?;
        return tokio::select! {
            result = watch(&client, context) => result,
            _ = signals.next() => Err(Failure::silent(Exit::Interrupted)),
        };
    }
    if let Some(prefix) = &args.id {
        let interaction = client.interaction(prefix).await?;
        let session = client.get(&format!("/sessions/{}", interaction.session_id)).await?;
        if !context.json {
            output::tell(attach::heading(&session));
        }
        let least = request::least_access(&session);
        return context.print(&interaction, |width| {
            [request::whole(&interaction, least, width), request::outcome(&interaction, false, width)].concat()
        });
    }
    if context.json {
        return output::print_json(&json!({"interactions": pending(&client, None, usize::MAX).await?}));
    }
    let lines = listing(&client).await?;
    let is_empty = lines.len() == 1;
    output::print(lines)?;
    if !is_empty && output::is_capable(&std::io::stdout()) {
        let program = client.server().program();
        output::tell([Line::of(
            Tone::Dim,
            format!("`{program} approve` shows the oldest and asks; `{program} inbox ID` shows one whole."),
        )]);
    }
    Ok(())
}

pub async fn pending(client: &Client, session: Option<&Session>, most: usize) -> Result<Vec<Interaction>> {
    let session_id = session.map(|session| session.session_id.clone());
    let limit = u32::try_from(most).ok();
    let query =
        InteractionQuery { status: Some(InteractionStatus::Pending), session_id, limit, ..InteractionQuery::default() };
    client.list("/interactions", &query, most).await
}

pub async fn listing(client: &Client) -> Result<Vec<Line>> {
    let waiting = pending(client, None, usize::MAX).await?;
    if waiting.is_empty() {
        return Ok(vec![Line::plain("Nothing is waiting.")]);
    }
    let query = SessionQuery { status: Some(SessionStatus::NeedsInput), ..SessionQuery::default() };
    let askers: Vec<Session> = client.list("/sessions", &query, usize::MAX).await?;
    let folders: HashMap<_, _> =
        askers.iter().map(|session| (&session.session_id, sessions::folder(session))).collect();
    let rows = waiting.iter().map(|interaction| {
        [
            Line::of(Tone::Accent, interaction.interaction_id.short()),
            Line::plain(words::age(interaction.created_at)),
            Line::plain(interaction.session_id.short()),
            folders.get(&interaction.session_id).cloned().unwrap_or_default(),
            request::summary(interaction),
        ]
    });
    Ok(table(["ID", "AGE", "SESSION", "FOLDER", "REQUEST"], rows, output::width()))
}

/// Each request is printed once as it comes and once as it ends, also if that was while the daemon was out of reach.
async fn watch(client: &Client, context: &Context) -> Result {
    let mut feed = client.feed();
    let mut waiting: Vec<InteractionId> = Vec::new();
    output::note("watching for requests; Ctrl-C ends");
    loop {
        let changed = match feed.next().await? {
            Update::Item { item: FeedItem::Snapshot(snapshot), .. } => {
                let is_cut = snapshot.interactions_total > snapshot.interactions.len() as u64;
                let mut changed = if is_cut { pending(client, None, usize::MAX).await? } else { snapshot.interactions };
                let gone: Vec<_> =
                    waiting.iter().filter(|id| changed.iter().all(|still| still.interaction_id != **id)).collect();
                for id in gone {
                    // Its session may have been purged since.
                    changed.extend(client.get::<Interaction>(&format!("/interactions/{id}")).await.ok());
                }
                changed
            }
            Update::Item {
                item:
                    FeedItem::InteractionRequested { interaction, .. } | FeedItem::InteractionResolved { interaction, .. },
                ..
            } => {
                vec![*interaction]
            }
            Update::Lost => {
                output::warn(&format!("lost {}; reconnecting", client.server()));
                continue;
            }
            Update::Back => {
                output::note("reconnected");
                continue;
            }
            Update::Item { .. } => continue,
        };
        for interaction in changed {
            let is_pending = interaction.status == InteractionStatus::Pending;
            if is_pending && waiting.contains(&interaction.interaction_id) {
                continue;
            }
            waiting.retain(|id| *id != interaction.interaction_id);
            waiting.extend(is_pending.then(|| interaction.interaction_id.clone()));
            announce(&interaction, context)?;
        }
    }
}

fn announce(interaction: &Interaction, context: &Context) -> Result {
    let is_pending = interaction.status == InteractionStatus::Pending;
    let kind = if is_pending { "interaction_requested" } else { "interaction_resolved" };
    let id = Line::of(Tone::Accent, format!("{}  ", interaction.interaction_id.short()));
    context.print(&json!({"type": kind, "session_id": interaction.session_id, "interaction": interaction}), |width| {
        let asked = is_pending.then(|| Line::of(Tone::Warn, "? ").then(request::summary(interaction)));
        let news = asked.into_iter().chain(request::outcome(interaction, false, output::UNLIMITED));
        news.flat_map(|line| line.hanging(&id, width)).collect::<Vec<_>>()
    })
}
