//! Appends to a session's log. All that follows from the events is written in the same transaction.

use std::sync::Arc;

use sayso_core::api::{FeedItem, Session};
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::session::{Decided, State, deadline, wanted};

use super::query::word;
use super::sql::Transaction;
use super::value::values;
use super::{
    Fence, Receipt, Result, Store, StoreError, decisions, events, grants, interactions, outbox, receipts, turns, usage,
};
use crate::feed::Change;

impl Store {
    /// Fails with `Conflict` unless the records are the very next of their log.
    pub async fn append(&self, decided: Arc<Decided>, receipt: Option<Receipt>, fence: Option<Fence>) -> Result<()> {
        let postings = self.routing.get().map(|route| route(&decided)).unwrap_or_default();
        self.write(move |transaction| {
            fence.iter().try_for_each(|fence| fence.check(transaction))?;
            // Before the events, so that a request which is resolved in the same commit takes its own back.
            postings.iter().try_for_each(|posting| outbox::insert(transaction, posting))?;
            let parts = decided.parts();
            for part in &parts {
                append(transaction, part)?;
            }
            receipts::insert(transaction, receipt.as_ref(), parts.first().map(|root| &root.state.session_id))
        })
        .await
    }
}

/// Reads nothing, so that on PostgreSQL an append is one round trip.
fn append(transaction: &mut Transaction<'_>, part: &Decided) -> Result<()> {
    let Decided { records, decisions, state, .. } = part;
    let session = state.session();
    write_session(transaction, state, &session, state.seq - records.len() as u64)?;
    for decision in decisions {
        decisions::insert(transaction, &state.origin.owner, decision)?;
    }
    for record in records {
        events::insert(transaction, &state.session_id, record)?;
        turns::project(transaction, state, record)?;
        project(transaction, state, record)?;
    }
    if !records.is_empty() {
        let (session_id, seq) = (state.session_id.clone(), state.seq);
        announce(transaction, state, FeedItem::SessionChanged { session_id, seq, session: Box::new(session) });
    }
    Ok(())
}

/// The session's row is the lock on its log: of two nodes that expect the same `seq`, the second finds it changed.
fn write_session(transaction: &Transaction<'_>, state: &State, session: &Session, expected_seq: u64) -> Result<()> {
    let (id, body) = (session.session_id.as_str(), serde_json::to_string(session)?);
    if expected_seq == 0 {
        let parent = session.parent_id.as_ref().map(SessionId::as_str);
        let root = parent.map(|_| session.session_id.root().to_string());
        transaction.execute(
            "INSERT INTO sessions (id, owner, parent_id, root_id, executor, project, workspace_path, status, last_seq,
             unfinished, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, '', 0, FALSE, '') ON CONFLICT DO NOTHING",
            values![id, session.owner, parent, root, session.executor, session.project, session.workspace_path],
        )?;
    }
    let (status, waiting_for, unfinished) =
        (word(session.status), session.waiting_for.map(word), !wanted(state).is_empty());
    transaction.require(
        "UPDATE sessions SET title = ?3, status = ?4, last_seq = ?5, unfinished = ?6, deadline = ?7, body = ?8,
         waiting_for = ?9 WHERE id = ?1 AND last_seq = ?2 RETURNING 1",
        values![id, expected_seq, session.title, status, state.seq, unfinished, deadline(state), body, waiting_for],
        StoreError::Conflict,
    )
}

fn project(transaction: &mut Transaction<'_>, state: &State, record: &Record) -> Result<()> {
    let (session_id, seq) = (state.session_id.clone(), record.seq);
    match &record.event {
        // The inbox has a subagent's request once, from the subagent's own log.
        Event::InteractionRequested { interaction, .. } | Event::InteractionResolved { interaction, .. }
            if interaction.session_id != session_id => {}
        Event::InteractionRequested { interaction, .. } => {
            interactions::write(transaction, &state.origin.owner, interaction, seq)?;
            let interaction = interaction.clone();
            announce(transaction, state, FeedItem::InteractionRequested { session_id, seq, interaction });
        }
        Event::InteractionResolved { interaction, grants } => {
            interactions::write(transaction, &state.origin.owner, interaction, seq)?;
            outbox::call_off_request(transaction, &session_id, &interaction.interaction_id)?;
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
