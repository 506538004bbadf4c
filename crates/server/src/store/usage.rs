//! What has been spent, by owner, day and model. Counts are floats, so that no provider's figure can overflow a sum.

use jiff::SignedDuration;
use jiff::civil::Date;
use sayso_core::api::{DailyUsage, FeedItem, Spend};
use sayso_core::message::Usage;
use sayso_core::time::Timestamp;

use super::query::Select;
use super::sql::{Sql, Transaction};
use super::value::{Row, values};
use super::{Listed, Page, Result, Sight, Store};
use crate::feed::Change;

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
/// An outside agent names its model as it likes, and an entry of an index has a limit.
const MAX_MODEL_BYTES: usize = 1024;
const FIRST_DAY: Date = jiff::civil::date(1970, 1, 1);

#[derive(Default)]
pub struct UsageFilter {
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub model: Option<String>,
    pub owner: Option<String>,
}

impl Store {
    /// A page, and the total of all pages.
    pub async fn usage(&self, sight: Sight, filter: UsageFilter, page: Page) -> Result<(Listed<DailyUsage>, Spend)> {
        self.read(move |sql| {
            sql.hold_still()?;
            let columns = "number, day, model, owner,
                input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, known_cost_usd";
            let listed = filter.select(columns, &sight).newest_first(sql, "number", page, |row| {
                let day = FIRST_DAY.saturating_add(SignedDuration::from_hours(24 * row.get::<i64>(1)?)).to_string();
                Ok(DailyUsage { day, model: row.get(2)?, owner: row.get(3)?, spend: spend(row, 4)? })
            })?;
            Ok((listed, filter.total(sql, &sight)?))
        })
        .await
    }
}

pub fn add(transaction: &mut Transaction<'_>, owner: &str, at: Timestamp, model: &str, usage: &Usage) -> Result<()> {
    if *usage == Usage::default() {
        return Ok(());
    }
    let [input, output, read, written] =
        [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens].map(|n| n as f64);
    let (day, model) = (at.millis() / DAY_MILLIS, &model[..model.floor_char_boundary(MAX_MODEL_BYTES)]);
    transaction.execute_last(
        format!("usage {owner} {day} {model}"),
        "INSERT INTO usage AS u (owner, day, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
         cost_usd, known_cost_usd) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?8, 0))
         ON CONFLICT (owner, day, model) DO UPDATE SET input_tokens = u.input_tokens + ?4,
         output_tokens = u.output_tokens + ?5, cache_read_tokens = u.cache_read_tokens + ?6,
         cache_write_tokens = u.cache_write_tokens + ?7, cost_usd = u.cost_usd + ?8,
         known_cost_usd = u.known_cost_usd + coalesce(?8, 0)",
        values![owner, day, model, input, output, read, written, usage.cost_usd],
    );
    transaction.changes.push(Change { owner: Some(owner.to_owned()), item: FeedItem::UsageChanged { usage: *usage } });
    Ok(())
}

pub fn total(sql: Sql<'_>, sight: &Sight) -> Result<Usage> {
    Ok(UsageFilter::default().total(sql, sight)?.usage)
}

impl UsageFilter {
    fn select(&self, columns: &str, sight: &Sight) -> Select {
        let number = |day: Date| day.duration_since(FIRST_DAY).as_hours() / 24;
        Select::new(&format!("{columns} FROM usage"))
            .seen_by("owner", sight)
            .and("day >= ?", self.since.map(number))
            .and("day <= ?", self.until.map(number))
            .and("model = ?", self.model.clone())
            .and("owner = ?", self.owner.clone())
    }

    fn total(&self, sql: Sql<'_>, sight: &Sight) -> Result<Spend> {
        let sums = "sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens),
                    CASE WHEN count(cost_usd) = count(*) THEN sum(cost_usd) END, sum(known_cost_usd)";
        Ok(self.select(sums, sight).one(sql, |row| spend(row, 0))?.unwrap_or_default())
    }
}

fn spend(row: &Row<'_>, first: usize) -> Result<Spend> {
    let sum = |nth| row.get::<Option<f64>>(first + nth).map(Option::unwrap_or_default);
    let count = |nth| sum(nth).map(|sum| sum as u64);
    let usage = Usage {
        input_tokens: count(0)?,
        output_tokens: count(1)?,
        cache_read_tokens: count(2)?,
        cache_write_tokens: count(3)?,
        cost_usd: row.get(first + 4)?,
    };
    Ok(Spend { usage, known_cost_usd: sum(5)? })
}
