//! What has been spent, by owner, day and model. Counts are floats, so that no provider's figure can overflow a sum.

use rusqlite::{Connection, params};
use sayso_core::message::Usage;
use sayso_core::time::Timestamp;

use super::query::Select;
use super::writer::Transaction;
use super::{Result, Sight};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

pub fn add(transaction: &Transaction<'_>, owner: &str, at: Timestamp, model: &str, usage: &Usage) -> Result<()> {
    if *usage == Usage::default() {
        return Ok(());
    }
    let [input, output, read, written] =
        [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens].map(|n| n as f64);
    transaction.execute(
        "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
         input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5, cache_read_tokens = cache_read_tokens + ?6,
         cache_write_tokens = cache_write_tokens + ?7, cost_usd = cost_usd + ?8",
        params![owner, at.millis() / DAY_MILLIS, model, input, output, read, written, usage.cost_usd],
    )?;
    Ok(())
}

pub fn total(sql: &Connection, sight: &Sight) -> Result<Usage> {
    let sums = "total(input_tokens), total(output_tokens), total(cache_read_tokens), total(cache_write_tokens),
                iif(count(cost_usd) = count(*), sum(cost_usd), NULL) FROM usage";
    let total = Select::new(sums).seen_by("owner", sight).one(sql, |row| {
        let count = |column| row.get::<_, f64>(column).map(|sum| sum as u64);
        Ok(Usage {
            input_tokens: count(0)?,
            output_tokens: count(1)?,
            cache_read_tokens: count(2)?,
            cache_write_tokens: count(3)?,
            cost_usd: row.get(4)?,
        })
    })?;
    Ok(total.unwrap_or_default())
}
