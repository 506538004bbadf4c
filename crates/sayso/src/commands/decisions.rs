//! `sayso decisions`: every call that was allowed or refused, oldest first, and who decided.

use sayso_core::api::{Decision, DecisionQuery};
use sayso_core::interaction::DeciderKind;
use sayso_core::time::Timestamp;
use sayso_core::tool::Outcome;
use serde_json::Value;

use super::{Context, values};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{call, output, words};

#[derive(clap::Args)]
pub struct Args {
    /// Only those of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only those since then, such as 2h, 7d or 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = values::past)]
    since: Option<Timestamp>,
    /// Only those by this kind of decider
    #[arg(long, value_name = "KIND", value_parser = values::one_of::<DeciderKind>(&["person", "rule", "grant", "policy", "timeout", "system", "agent"]))]
    by: Option<DeciderKind>,
    /// Only those by this person
    #[arg(long, value_name = "OWNER")]
    person: Option<String>,
    /// Only calls of this tool
    #[arg(long)]
    tool: Option<String>,
    /// Only what was allowed
    #[arg(long, conflicts_with = "refused")]
    allowed: bool,
    /// Only what was refused
    #[arg(long)]
    refused: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let Args { session, since, by, person, tool, allowed, refused } = args;
    let mut query = DecisionQuery {
        since,
        by,
        person,
        tool,
        allowed: (allowed || refused).then_some(allowed),
        ..DecisionQuery::default()
    };
    if let Some(prefix) = &session {
        query.session_id = Some(client.session(Some(prefix)).await?.session_id);
    }
    if context.json {
        let export = |page: Vec<Value>| page.iter().try_for_each(output::print_json).map(|()| true);
        return client.each_page("/decisions", &query, export).await;
    }
    let mut rows = Vec::new();
    let collect = |page: Vec<Decision>| {
        rows.extend(page.iter().map(row));
        Ok(true)
    };
    client.each_page("/decisions", &query, collect).await?;
    if rows.is_empty() {
        return output::print_text("No decisions.");
    }
    output::print(table(["AGE", "SESSION", "RESULT", "DECIDED BY", "CALL"], rows, output::width()))
}

fn row(decision: &Decision) -> [Line; 5] {
    let result = match decision.outcome {
        _ if !decision.allowed => Line::of(Tone::Bad, "refused"),
        None => Line::plain("running"),
        Some(Outcome::Ok) => Line::of(Tone::Good, "ok"),
        Some(outcome) => Line::of(Tone::Warn, words::name(outcome)),
    };
    [
        Line::plain(words::age(decision.at)),
        Line::of(Tone::Accent, decision.session_id.short()),
        result,
        Line::plain(words::decider(&decision.decided_by)),
        Line::plain(call::summary(&decision.tool, &decision.input)),
    ]
}
