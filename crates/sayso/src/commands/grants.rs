//! `sayso grants`: the rules that people stored by answering `session` or `always`.

use sayso_core::api::GrantQuery;
use sayso_core::interaction::Scope;
use sayso_core::policy::Grant;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Context;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only those of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Revoke a grant, so that its calls ask again
    Revoke {
        /// The grant
        id: String,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    if let Some(Command::Revoke { id }) = args.command {
        let grant: Grant = client.find("grant", "/grants", "grant_id", &id, "grants").await?;
        client.delete::<IgnoredAny>(&format!("/grants/{}", grant.grant_id), &()).await?;
        return context.say(&grant, format!("Revoked {}", grant.rule));
    }
    let mut query = GrantQuery::default();
    if let Some(prefix) = &args.session {
        query.session_id = Some(client.session(Some(prefix)).await?.session_id);
    }
    let grants: Vec<Grant> = client.list("/grants", &query, usize::MAX).await?;
    context.print(&json!({"grants": grants}), |width| match grants.as_slice() {
        [] => vec![Line::plain("No grants.")],
        grants => table(["ID", "AGE", "BY", "SCOPE", "WHERE", "RULE"], grants.iter().map(row), width),
    })
}

fn row(grant: &Grant) -> [Line; 6] {
    let place = match (&grant.session_id, grant.scope) {
        (Some(session_id), Scope::Session) => session_id.short().to_owned(),
        _ => words::path(&grant.project),
    };
    [
        Line::of(Tone::Accent, grant.grant_id.short()),
        Line::plain(words::age(grant.created_at)),
        Line::plain(words::decider(&grant.granted_by)),
        Line::plain(words::name(grant.scope)),
        Line::plain(place),
        Line::plain(grant.rule.as_str()),
    ]
}
