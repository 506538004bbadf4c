//! The inbox: each request's status, and where in the log its latest record is.

use sayso_core::api::InteractionQuery;
use sayso_core::event::Event;
use sayso_core::id::InteractionId;
use sayso_core::interaction::{Interaction, InteractionStatus};

use super::query::{Select, body, word};
use super::sql::{Sql, Transaction};
use super::value::{Row, values};
use super::{Listed, Page, Result, Sight, Store, StoreError};

const JOINED: &str =
    "i.number, (SELECT payload FROM events e WHERE e.session = i.session AND e.seq = i.seq) FROM interactions i";

impl Store {
    pub async fn interaction(&self, sight: &Sight, id: &InteractionId) -> Result<Option<Interaction>> {
        let select = Select::new(JOINED).seen_by("i.owner", sight).and("i.id = ?", Some(id.to_string()));
        self.read(|sql| select.one(sql, read)).await
    }

    pub async fn interactions(&self, sight: Sight, query: InteractionQuery, page: Page) -> Result<Listed<Interaction>> {
        self.read(move |sql| list(sql, &sight, query, page)).await
    }

    pub async fn count_pending(&self) -> Result<u64> {
        self.read(|sql| count_pending(sql, &Sight::Everyone)).await
    }
}

pub fn list(sql: Sql<'_>, sight: &Sight, query: InteractionQuery, page: Page) -> Result<Listed<Interaction>> {
    // The unary plus keeps SQLite from walking a whole inbox by status when a narrower index is to be had.
    let narrowed = query.session_id.is_some() || query.id_prefix.is_some();
    Select::new(JOINED)
        .seen_by("i.owner", sight)
        .and(
            if narrowed { sql.either("+i.status = ?", "i.status = ?") } else { "i.status = ?" },
            query.status.map(word),
        )
        .and("i.kind = ?", query.kind.map(word))
        .and(
            "i.session IN (SELECT number FROM sessions WHERE id = ? OR root_id = ?)",
            query.session_id.map(|id| id.to_string()),
        )
        .starting_with("i.id", query.id_prefix)
        .oldest_first(sql, "i.number", page, read)
}

pub fn count_pending(sql: Sql<'_>, sight: &Sight) -> Result<u64> {
    let pending = Some(word(InteractionStatus::Pending));
    Select::new("count(*) FROM interactions").seen_by("owner", sight).and("status = ?", pending).count(sql)
}

fn read(row: &Row<'_>) -> Result<Interaction> {
    match body(row)? {
        Event::InteractionRequested { interaction, .. } | Event::InteractionResolved { interaction, .. } => {
            Ok(*interaction)
        }
        _ => Err(StoreError::Unreadable("a request points at another kind of event".to_owned())),
    }
}

pub fn write(transaction: &Transaction<'_>, owner: &str, latest: &Interaction, seq: u64) -> Result<()> {
    let (id, kind, status) = (latest.interaction_id.as_str(), word(latest.request.kind()), word(latest.status));
    transaction.execute(
        "INSERT INTO interactions (id, session, owner, kind, status, seq)
         VALUES (?1, (SELECT number FROM sessions WHERE id = ?2), ?3, ?4, ?5, ?6)
         ON CONFLICT (id) DO UPDATE SET status = ?5, seq = ?6",
        values![id, latest.session_id.as_str(), owner, kind, status, seq],
    )
}
