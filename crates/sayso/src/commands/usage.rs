//! `sayso usage`: tokens and dollars by day, model and owner.

use sayso_core::api::{DailyUsage, Spend, UsageList, UsageQuery};
use sayso_core::time::Timestamp;

use super::{Context, values};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{output, words};

#[derive(clap::Args)]
pub struct Args {
    /// From that day on, in UTC, such as 7d or 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = values::past)]
    since: Option<Timestamp>,
    /// Up to and including that day
    #[arg(long, value_name = "WHEN", value_parser = values::past)]
    until: Option<Timestamp>,
    /// Only this model, as provider/model
    #[arg(long, short)]
    model: Option<String>,
    /// Only this owner's
    #[arg(long)]
    owner: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let day = |time: Timestamp| time.to_string().split('T').next().unwrap_or_default().to_owned();
    let (since, until) = (args.since.map(day), args.until.map(day));
    let mut query = UsageQuery { since, until, model: args.model, owner: args.owner, ..UsageQuery::default() };
    let mut list: UsageList = client.query("/usage", &query).await?;
    while let Some(cursor) = list.next_cursor.take() {
        query.cursor = Some(cursor);
        let page: UsageList = client.query("/usage", &query).await?;
        list.usage.extend(page.usage);
        list.next_cursor = page.next_cursor;
    }
    context.print(&list, |width| {
        if list.usage.is_empty() {
            return vec![Line::plain("Nothing has been spent.")];
        }
        let daily = list.usage.iter().map(|DailyUsage { day, model, owner, spend }| row([day, owner, model], spend));
        let total = row(["Total", "", ""], &list.total);
        table(["DAY", "OWNER", "MODEL", "IN", "CACHED", "OUT", "COST"], daily.chain([total]), width)
    })?;
    if !context.json && !list.usage.is_empty() && list.total.usage.cost_usd.is_none() {
        output::note("a model's price can be set under [models] in the settings");
    }
    Ok(())
}

fn row([day, owner, model]: [&str; 3], Spend { usage, known_cost_usd }: &Spend) -> [Line; 7] {
    let cost = match usage.cost_usd {
        Some(cost) => Line::plain(words::dollars(cost)),
        None if *known_cost_usd > 0.0 => Line::of(Tone::Warn, format!("{} + unknown", words::dollars(*known_cost_usd))),
        None => Line::of(Tone::Warn, "unknown"),
    };
    let [input, cached, output] = [usage.input_tokens, usage.cache_read_tokens, usage.output_tokens]
        .map(|count| Line::plain(words::tokens(count)));
    [Line::plain(day), Line::plain(owner), Line::plain(model), input, cached, output, cost]
}
