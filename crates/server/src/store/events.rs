//! The log's rows. A bad one is an error, never skipped: a session with a hole in its past must not go on.

use std::ops::ControlFlow;

use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;

use super::query::json;
use super::sql::{Sql, Transaction};
use super::value::{Row, values};
use super::{Result, Store, StoreError};

const PAYLOAD_VERSION: i64 = 1;

/// Which records to read: those between two `seq`s, both left out, up to a count or a size.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub after: u64,
    pub before: u64,
    /// Take the newest that fit, not the oldest.
    pub from_end: bool,
    pub count: usize,
    /// At least one record is read, whatever its size.
    pub bytes: usize,
}

impl Span {
    /// The next part of a log that is read from front to back.
    pub fn after(seq: u64) -> Self {
        Self { after: seq, before: u64::MAX, from_end: false, count: 512, bytes: 256 * 1024 }
    }
}

impl Store {
    /// Shows `visit` a whole log, a part at a time, and gives its last `seq`.
    pub async fn read_log(&self, session_id: &SessionId, mut visit: impl FnMut(&Record)) -> Result<u64> {
        let mut seq = 0;
        loop {
            let (records, more) = self.records(session_id, Span::after(seq)).await?;
            for record in &records {
                seq += 1;
                if matches!(record.event, Event::Reset { to_seq } if to_seq + 1 == seq) {
                    seq = record.seq;
                } else if record.seq != seq {
                    return Err(StoreError::Unreadable(format!("event {seq} is missing")));
                }
                visit(record);
            }
            if !more {
                return Ok(seq);
            }
        }
    }

    /// Oldest first, and whether the span holds more.
    pub async fn records(&self, session_id: &SessionId, span: Span) -> Result<(Vec<Record>, bool)> {
        let session_id = session_id.clone();
        self.read(move |sql| {
            let (mut records, mut bytes, mut more) = (Vec::new(), 0, false);
            let [after, before, count, room] = [span.after, span.before, span.count as u64, span.bytes as u64];
            let (id, rows) = (session_id.as_str(), count.saturating_add(1));
            let values = values![id, after, before, rows, room];
            sql.each(&select(sql, span.from_end), sql.either(&values[..3], values), |row| {
                more = records.len() >= span.count || bytes >= span.bytes;
                if more {
                    return Ok(ControlFlow::Break(()));
                }
                bytes += row.text(1)?.len();
                records.push(read(row)?);
                Ok(ControlFlow::Continue(()))
            })?;
            if span.from_end {
                records.reverse();
            }
            Ok((records, more))
        })
        .await
    }
}

/// PostgreSQL sends all rows whether or not they are read, so it is told the count and the size as well.
fn select(sql: Sql<'_>, from_end: bool) -> String {
    let order = if from_end { "ORDER BY seq DESC" } else { "ORDER BY seq" };
    let if_it_fits = "CASE WHEN sum(octet_length(payload)) OVER so_far - octet_length(payload) < ?5 THEN payload END";
    let limit = format!("WINDOW so_far AS ({order} ROWS UNBOUNDED PRECEDING) {order} LIMIT ?4");
    let (payload, end) = sql.either(("payload", order), (if_it_fits, &limit));
    format!(
        "SELECT seq, {payload}, at, turn_id, version FROM events
         WHERE session = (SELECT number FROM sessions WHERE id = ?1) AND seq > ?2 AND seq < ?3 {end}"
    )
}

fn read(row: &Row<'_>) -> Result<Record> {
    let (seq, version): (u64, i64) = (row.get(0)?, row.get(4)?);
    let unreadable = |fault: String| StoreError::Unreadable(format!("event {seq}: {fault}"));
    if version != PAYLOAD_VERSION {
        return Err(unreadable(format!("it has version {version}")));
    }
    Ok(Record {
        seq,
        at: row.get(2)?,
        turn_id: row.get::<Option<String>>(3)?.map(Into::into),
        event: json::<Event>(row, 1).map_err(|fault| unreadable(fault.to_string()))?,
    })
}

pub fn insert(transaction: &Transaction<'_>, session_id: &SessionId, record: &Record) -> Result<()> {
    let turn_id = record.turn_id.as_ref().map(|id| id.as_str());
    let payload = serde_json::to_string(&record.event)?;
    transaction.execute(
        "INSERT INTO events (session, seq, at, turn_id, version, payload)
         VALUES ((SELECT number FROM sessions WHERE id = ?1), ?2, ?3, ?4, ?5, ?6)",
        values![session_id.as_str(), record.seq, record.at, turn_id, PAYLOAD_VERSION, payload],
    )
}
