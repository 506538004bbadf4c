//! The decision log: one row for each call, in the order of deciding.

use sayso_core::api::{Decision, DecisionQuery};
use sayso_core::id::{SessionId, ToolCallId};
use sayso_core::tool::Outcome;

use super::query::{Select, body, from_word, word};
use super::sql::Transaction;
use super::value::{Row, values};
use super::{Listed, Page, Result, Sight, Store};

impl Store {
    pub async fn decisions(&self, sight: &Sight, query: DecisionQuery, page: Page) -> Result<Listed<Decision>> {
        let select = Select::new("number, body, outcome FROM decisions")
            .seen_by("owner", sight)
            .and("root_id = ?", query.session_id.as_ref().map(|id| id.root().to_string()))
            .and("? IN (root_id, session_id)", query.session_id.map(|id| id.to_string()))
            .and("at >= ?", query.since)
            .and("decider = ?", query.by.map(word))
            .and("person = ?", query.person)
            .and("tool = ?", query.tool)
            .and("allowed = ?", query.allowed);
        if query.newest_first == Some(true) {
            return self.read(move |sql| select.newest_first(sql, "number", page, read)).await;
        }
        self.read(move |sql| select.oldest_first(sql, "number", page, read)).await
    }
}

fn read(row: &Row<'_>) -> Result<Decision> {
    Ok(Decision { outcome: row.get::<Option<String>>(2)?.map(from_word).transpose()?, ..body(row)? })
}

pub fn insert(transaction: &Transaction<'_>, owner: &str, decision: &Decision) -> Result<()> {
    let Decision { session_id, tool_call_id, at, tool, allowed, decided_by: by, .. } = decision;
    let body = serde_json::to_string(decision)?;
    transaction.execute(
        "INSERT INTO decisions (root_id, session_id, tool_call_id, owner, at, tool, allowed, decider, person, body)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        values![
            session_id.root().as_str(),
            session_id.as_str(),
            tool_call_id.as_str(),
            owner,
            at,
            tool,
            allowed,
            word(by.kind),
            by.owner,
            body
        ],
    )
}

pub fn set_outcome(
    transaction: &Transaction<'_>,
    session_id: &SessionId,
    call: &ToolCallId,
    outcome: Outcome,
) -> Result<()> {
    transaction.execute(
        "UPDATE decisions SET outcome = ?3 WHERE root_id = ?1 AND tool_call_id = ?2",
        values![session_id.root().as_str(), call.as_str(), word(outcome)],
    )
}
