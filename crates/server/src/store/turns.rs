//! Each turn's status and usage, and where in the log its prompt and its answer are.

use sayso_core::api::{Turn, TurnStatus};
use sayso_core::event::{Event, Record};
use sayso_core::id::{SessionId, TurnId};
use sayso_core::message::{Usage, text_of};
use sayso_core::session::State;

use super::query::{Select, body, from_word, json, word};
use super::sql::Transaction;
use super::value::{Row, values};
use super::{Listed, Page, Result, Store, StoreError};

impl Store {
    pub async fn turns(&self, session_id: &SessionId, status: Option<TurnStatus>, page: Page) -> Result<Listed<Turn>> {
        let select = select(session_id).and("t.status = ?", status.map(word));
        self.read(move |sql| select.oldest_first(sql, "t.prompt_seq", page, read)).await
    }

    pub async fn turn(&self, session_id: &SessionId, turn_id: &TurnId) -> Result<Option<Turn>> {
        let select = select(session_id).and("t.id = ?", Some(turn_id.to_string()));
        self.read(|sql| select.one(sql, read)).await
    }

    pub async fn last_turn(&self, session_id: &SessionId) -> Result<Option<Turn>> {
        let last = "t.prompt_seq = (SELECT max(prompt_seq) FROM turns JOIN sessions ON number = session \
                    WHERE sessions.id = ? AND NOT withdrawn)";
        let select = select(session_id).and(last, Some(session_id.to_string()));
        self.read(|sql| select.one(sql, read)).await
    }
}

fn select(session_id: &SessionId) -> Select {
    Select::new(
        "t.prompt_seq, prompt.payload, answer.payload, t.id, s.id, t.status, t.usage, t.created_at, t.ended_at
         FROM sessions s JOIN turns t ON t.session = s.number
         JOIN events prompt ON prompt.session = t.session AND prompt.seq = t.prompt_seq
         LEFT JOIN events answer ON answer.session = t.session AND answer.seq = t.answer_seq AND t.ended_at IS NOT NULL",
    )
    .and("s.id = ?", Some(session_id.to_string()))
}

fn read(row: &Row<'_>) -> Result<Turn> {
    let (Event::TurnQueued { prompt, .. } | Event::UserMessage { text: prompt, .. }) = body(row)? else {
        return Err(StoreError::Unreadable("a turn has no prompt".to_owned()));
    };
    let answer = row.text(2).ok().map(|json| serde_json::from_str(&json)).transpose()?;
    Ok(Turn {
        turn_id: row.get::<String>(3)?.into(),
        session_id: row.get::<String>(4)?.into(),
        status: from_word(row.get(5)?)?,
        prompt,
        final_answer: if let Some(Event::AssistantMessage { blocks, .. }) = answer {
            Some(text_of(&blocks))
        } else {
            None
        },
        usage: json(row, 6)?,
        created_at: row.get(7)?,
        ended_at: row.get(8)?,
    })
}

/// `state` is as it will be after this commit.
pub fn project(transaction: &Transaction<'_>, state: &State, record: &Record) -> Result<()> {
    let Some(id) = record.turn_id.as_ref().map(TurnId::as_str) else { return Ok(()) };
    let session = state.session_id.as_str();
    let begin = |status: TurnStatus| {
        transaction.execute(
            "INSERT INTO turns (session, id, prompt_seq, status, usage, created_at)
             VALUES ((SELECT number FROM sessions WHERE id = ?1), ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (session, id) DO UPDATE SET status = ?4",
            values![session, id, record.seq, word(status), serde_json::to_string(&Usage::default())?, record.at],
        )
    };
    // If the turn ends in this commit, its last event brings the total.
    let spend = |answer_seq: Option<u64>| {
        transaction.execute(
            "UPDATE turns SET usage = ?3, answer_seq = coalesce(?4, answer_seq)
             WHERE session = (SELECT number FROM sessions WHERE id = ?1) AND id = ?2",
            values![session, id, serde_json::to_string(&state.turn_usage())?, answer_seq],
        )
    };
    match &record.event {
        Event::TurnQueued { .. } => begin(TurnStatus::Queued),
        Event::UserMessage { .. } => begin(TurnStatus::Running),
        Event::AssistantMessage { blocks, .. } => spend((!text_of(blocks).trim().is_empty()).then_some(record.seq)),
        Event::Compacted { .. } | Event::SubagentEnded { .. } => spend(None),
        Event::TurnEnded { status, usage, .. } => transaction.execute(
            "UPDATE turns SET withdrawn = (status = 'queued'), status = ?3, ended_at = ?4, usage = ?5
             WHERE session = (SELECT number FROM sessions WHERE id = ?1) AND id = ?2",
            values![session, id, word(status), record.at, serde_json::to_string(usage)?],
        ),
        _ => Ok(()),
    }
}
