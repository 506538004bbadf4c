//! Finds sessions without reading their logs.

use sayso_core::api::{Session, SessionQuery, SessionStatus};
use sayso_core::id::SessionId;
use sayso_core::time::Timestamp;

use super::query::{Select, body, word};
use super::sql::Sql;
use super::value::{Value, values};
use super::{Listed, Page, Result, Sight, Store};

impl Store {
    pub async fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        let select = Select::new("number, body FROM sessions").and("id = ?", Some(id.to_string()));
        self.read(|sql| select.one(sql, body)).await
    }

    pub async fn sessions(&self, sight: Sight, query: SessionQuery, page: Page) -> Result<Listed<Session>> {
        self.read(move |sql| list(sql, &sight, query, page)).await
    }

    pub async fn count_sessions(&self, status: SessionStatus) -> Result<u64> {
        self.read(move |sql| Select::new("count(*) FROM sessions").and("status = ?", Some(word(status))).count(sql))
            .await
    }

    /// Those that want something done. One that waits for a person is not among them.
    pub async fn unfinished_sessions(&self, executor: Option<String>) -> Result<Vec<SessionId>> {
        self.read(move |sql| {
            ids(
                sql,
                "SELECT id FROM sessions WHERE unfinished AND executor = coalesce(?1, executor)",
                values![executor],
            )
        })
        .await
    }

    /// Subagents are left out: they close with their roots.
    pub async fn open_sessions_on(&self, executor: &str) -> Result<Vec<SessionId>> {
        let open = "SELECT id FROM sessions WHERE executor = ?1 AND status != 'closed' AND parent_id IS NULL";
        let executor = executor.to_owned();
        self.read(move |sql| ids(sql, open, values![executor])).await
    }

    /// Whether any session has a turn in this workspace.
    pub async fn is_in_use(&self, executor: &str, workspace_path: &str) -> Result<bool> {
        // `|| ''` keeps the planner to the narrower index, that of paths.
        let busy = "SELECT id FROM sessions WHERE workspace_path = ?1 AND executor = ?2
                    AND status || '' IN ('running', 'needs_input') LIMIT 1";
        let (path, executor) = (workspace_path.to_owned(), executor.to_owned());
        self.read(move |sql| Ok(!ids(sql, busy, values![path, executor])?.is_empty())).await
    }

    /// The sessions whose deadline has come, and the first deadline that has not.
    pub async fn due_sessions(&self, now: Timestamp) -> Result<(Vec<SessionId>, Option<Timestamp>)> {
        self.read(move |sql| {
            let due = ids(sql, "SELECT id FROM sessions WHERE deadline <= ?1", values![now])?;
            let next =
                sql.one("SELECT min(deadline) FROM sessions WHERE deadline > ?1", values![now], |row| row.get(0))?;
            Ok((due, next.flatten()))
        })
        .await
    }
}

pub fn list(sql: Sql<'_>, sight: &Sight, query: SessionQuery, page: Page) -> Result<Listed<Session>> {
    Select::new("number, body FROM sessions")
        .seen_by("owner", sight)
        .and("status = ?", query.status.map(word))
        .and("parent_id = ?", query.parent_id.map(|id| id.to_string()))
        .and("(parent_id IS NULL) = ?", query.top_level)
        .and(
            "instr(lower(title), ?) > 0 OR instr(lower(workspace_path), ?) > 0",
            query.q.map(|q| q.to_ascii_lowercase()),
        )
        .and("workspace_path = ?", query.workspace_path)
        .and("project = ?", query.project)
        .starting_with("id", query.id_prefix)
        .newest_first(sql, "number", page, body)
}

pub fn ids(sql: Sql<'_>, statement: &str, values: &[Value<'_>]) -> Result<Vec<SessionId>> {
    sql.all(statement, values, |row| row.get::<String>(0).map(SessionId::from))
}
