//! The log's rows. A bad one is an error, never skipped: a session with a hole in its past must not go on.

use rusqlite::{Row, params};
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::time::Timestamp;

use super::query::{json, text};
use super::writer::Transaction;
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
    /// Shows `visit` a whole log, a part at a time, and gives its length.
    pub async fn read_log(&self, session_id: &SessionId, mut visit: impl FnMut(&Record)) -> Result<u64> {
        let mut seq = 0;
        loop {
            let (records, more) = self.records(session_id, Span::after(seq)).await?;
            for record in &records {
                seq += 1;
                if record.seq != seq {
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
            let mut statement = sql.prepare_cached(&format!(
                "SELECT seq, payload, at, turn_id, version FROM events
                 WHERE session = (SELECT number FROM sessions WHERE id = ?1) AND seq > ?2 AND seq < ?3
                 ORDER BY seq {}",
                if span.from_end { "DESC" } else { "" }
            ))?;
            let bound = |seq: u64| i64::try_from(seq).unwrap_or(i64::MAX);
            let mut rows = statement.query(params![session_id.as_str(), bound(span.after), bound(span.before)])?;
            let (mut records, mut bytes) = (Vec::new(), 0);
            let more = loop {
                let Some(row) = rows.next()? else { break false };
                if records.len() >= span.count || bytes >= span.bytes {
                    break true;
                }
                bytes += text(row, 1)?.len();
                records.push(read(row)?);
            };
            if span.from_end {
                records.reverse();
            }
            Ok((records, more))
        })
        .await
    }
}

fn read(row: &Row<'_>) -> Result<Record> {
    let (seq, version): (i64, i64) = (row.get(0)?, row.get(4)?);
    let unreadable = |fault: String| StoreError::Unreadable(format!("event {seq}: {fault}"));
    if version != PAYLOAD_VERSION {
        return Err(unreadable(format!("it has version {version}")));
    }
    Ok(Record {
        seq: seq.unsigned_abs(),
        at: Timestamp::from_millis(row.get(2)?),
        turn_id: row.get::<_, Option<String>>(3)?.map(Into::into),
        event: json::<Event>(row, 1).map_err(|fault| unreadable(fault.to_string()))?,
    })
}

pub fn insert(transaction: &Transaction<'_>, session: i64, record: &Record) -> Result<()> {
    let turn_id = record.turn_id.as_ref().map(|id| id.as_str());
    let payload = serde_json::to_string(&record.event)?;
    transaction.execute(
        "INSERT INTO events (session, seq, at, turn_id, version, payload) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        params![session, record.seq as i64, record.at.millis(), turn_id, PAYLOAD_VERSION, payload],
    )?;
    Ok(())
}
