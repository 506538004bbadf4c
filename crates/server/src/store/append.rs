//! Appends to a session's log. All that follows from the events is written in the same transaction.

use std::sync::Arc;

use rusqlite::{OptionalExtension, params};
use sayso_core::api::{FeedItem, Session};
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::session::{Decided, State, deadline, wanted};
use sayso_core::time::Timestamp;

use super::query::word;
use super::writer::Transaction;
use super::{Receipt, Result, Store, StoreError, decisions, events, grants, interactions, receipts, turns, usage};
use crate::feed::Change;

impl Store {
    /// Fails with `Conflict` unless the records are the very next of their log.
    pub async fn append(&self, decided: Arc<Decided>, receipt: Option<Receipt>) -> Result<()> {
        self.write(move |transaction| {
            let mut root = None;
            for part in decided.parts() {
                root.get_or_insert(append(transaction, part)?);
            }
            receipts::insert(transaction, receipt, root)
        })
        .await
    }
}

/// Gives the session's number.
fn append(transaction: &mut Transaction<'_>, part: &Decided) -> Result<i64> {
    let Decided { records, decisions, state, .. } = part;
    let session = state.session();
    let number = write_session(transaction, state, &session, state.seq - records.len() as u64)?;
    for decision in decisions {
        decisions::insert(transaction, &state.origin.owner, decision)?;
    }
    for record in records {
        events::insert(transaction, number, record)?;
        turns::project(transaction, number, record)?;
        project(transaction, number, state, record)?;
    }
    if !records.is_empty() {
        let (session_id, seq) = (state.session_id.clone(), state.seq);
        announce(transaction, state, FeedItem::SessionChanged { session_id, seq, session: Box::new(session) });
    }
    Ok(number)
}

fn write_session(transaction: &Transaction<'_>, state: &State, session: &Session, expected_seq: u64) -> Result<i64> {
    let (id, body) = (session.session_id.as_str(), serde_json::to_string(session)?);
    if expected_seq == 0 {
        let parent = session.parent_id.as_ref().map(SessionId::as_str);
        let root = parent.map(|_| session.session_id.root().to_string());
        transaction.execute(
            "INSERT INTO sessions (id, owner, parent_id, root_id, executor, project, workspace_path, status, last_seq,
             unfinished, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, '', 0, 0, '') ON CONFLICT DO NOTHING",
            params![id, session.owner, parent, root, session.executor, session.project, session.workspace_path],
        )?;
    }
    let mut update = transaction.sql.prepare_cached(
        "UPDATE sessions SET title = ?3, status = ?4, last_seq = ?5, unfinished = ?6, deadline = ?7, body = ?8
         WHERE id = ?1 AND last_seq = ?2 RETURNING number",
    )?;
    let values = params![
        id,
        expected_seq as i64,
        session.title,
        word(session.status),
        state.seq as i64,
        !wanted(state).is_empty(),
        deadline(state).map(Timestamp::millis),
        body,
    ];
    update.query_row(values, |row| row.get(0)).optional()?.ok_or(StoreError::Conflict)
}

fn project(transaction: &mut Transaction<'_>, number: i64, state: &State, record: &Record) -> Result<()> {
    let (session_id, seq) = (state.session_id.clone(), record.seq);
    match &record.event {
        // The inbox has a subagent's request once, from the subagent's own log.
        Event::InteractionRequested { interaction, .. } | Event::InteractionResolved { interaction, .. }
            if interaction.session_id != session_id => {}
        Event::InteractionRequested { interaction, .. } => {
            interactions::write(transaction, number, &state.origin.owner, interaction, seq)?;
            let interaction = interaction.clone();
            announce(transaction, state, FeedItem::InteractionRequested { session_id, seq, interaction });
        }
        Event::InteractionResolved { interaction, grants } => {
            interactions::write(transaction, number, &state.origin.owner, interaction, seq)?;
            for grant in grants {
                grants::insert(transaction, grant)?;
            }
            let interaction = interaction.clone();
            announce(transaction, state, FeedItem::InteractionResolved { session_id, seq, interaction });
        }
        Event::ToolResult { tool_call_id, result, .. } => {
            decisions::set_outcome(transaction, &session_id, tool_call_id, result.outcome)?;
        }
        Event::AssistantMessage { model, usage: spent, .. } | Event::Compacted { model, usage: spent, .. } => {
            usage::add(transaction, &state.origin.owner, record.at, model, spent)?;
        }
        Event::SessionClosed => grants::drop_for_session(transaction, &state.session_id)?,
        _ => {}
    }
    Ok(())
}

fn announce(transaction: &mut Transaction<'_>, state: &State, item: FeedItem) {
    transaction.changes.push(Change { owner: Some(state.origin.owner.clone()), item });
}
