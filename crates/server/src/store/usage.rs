//! What has been spent, by owner, day and model. Counts are floats, so that no provider's figure can overflow a sum.

use jiff::civil::Date;
use rusqlite::{Connection, Row, params};
use sayso_core::api::{DailyUsage, FeedItem, Spend};
use sayso_core::message::Usage;
use sayso_core::time::Timestamp;

use super::query::Select;
use super::writer::Transaction;
use super::{Listed, Page, Result, Sight, Store};
use crate::feed::Change;

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
const DATE: &str = "date(day * 86400, 'unixepoch')";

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
            let sql = sql.unchecked_transaction()?;
            let columns = format!(
                "number, {DATE}, model, owner,
                 input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, known_cost_usd"
            );
            let listed = filter.select(&columns, &sight).newest_first(&sql, "number", page, |row| {
                Ok(DailyUsage { day: row.get(1)?, model: row.get(2)?, owner: row.get(3)?, spend: spend(row, 4)? })
            })?;
            Ok((listed, filter.total(&sql, &sight)?))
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
    transaction.execute(
        "INSERT INTO usage VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ifnull(?8, 0)) ON CONFLICT DO UPDATE SET
         input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5, cache_read_tokens = cache_read_tokens + ?6,
         cache_write_tokens = cache_write_tokens + ?7, cost_usd = cost_usd + ?8,
         known_cost_usd = known_cost_usd + ifnull(?8, 0)",
        params![owner, at.millis() / DAY_MILLIS, model, input, output, read, written, usage.cost_usd],
    )?;
    transaction.changes.push(Change { owner: Some(owner.to_owned()), item: FeedItem::UsageChanged { usage: *usage } });
    Ok(())
}

pub fn total(sql: &Connection, sight: &Sight) -> Result<Usage> {
    Ok(UsageFilter::default().total(sql, sight)?.usage)
}

impl UsageFilter {
    fn select(&self, columns: &str, sight: &Sight) -> Select {
        Select::new(&format!("{columns} FROM usage"))
            .seen_by("owner", sight)
            .and(&format!("{DATE} >= ?"), self.since.map(|day| day.to_string()))
            .and(&format!("{DATE} <= ?"), self.until.map(|day| day.to_string()))
            .and("model = ?", self.model.clone())
            .and("owner = ?", self.owner.clone())
    }

    fn total(&self, sql: &Connection, sight: &Sight) -> Result<Spend> {
        let sums = "total(input_tokens), total(output_tokens), total(cache_read_tokens), total(cache_write_tokens),
                    iif(count(cost_usd) = count(*), sum(cost_usd), NULL), total(known_cost_usd)";
        Ok(self.select(sums, sight).one(sql, |row| spend(row, 0))?.unwrap_or_default())
    }
}

fn spend(row: &Row<'_>, first: usize) -> Result<Spend> {
    let count = |nth| row.get::<_, f64>(first + nth).map(|sum| sum as u64);
    let usage = Usage {
        input_tokens: count(0)?,
        output_tokens: count(1)?,
        cache_read_tokens: count(2)?,
        cache_write_tokens: count(3)?,
        cost_usd: row.get(first + 4)?,
    };
    Ok(Spend { usage, known_cost_usd: row.get(first + 5)? })
}
