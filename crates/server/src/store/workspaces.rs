//! Which workspaces Sayso keeps, which are pinned, and which outlive their session. Also the projects in use.

use sayso_core::api::{Project, Session, WorkspaceQuery};
use sayso_core::id::SessionId;

use super::query::{Select, body};
use super::sessions::ids;
use super::value::{Row, values};
use super::{Listed, Page, Result, Sight, Store, StoreError};

/// A workspace that Sayso made has its session's id in its path, which leaves out the subagents that share it.
const KEPT: &str = "(SELECT * FROM sessions WHERE instr(workspace_path, id) > 0
    AND (status != 'closed' OR id IN (SELECT session_id FROM leftovers))) AS kept";
const IS_PINNED: &str = "id IN (SELECT session_id FROM pins)";

/// What is still to be removed for a closed session: its executor was away, or it holds unsaved work.
#[derive(Clone, Debug)]
pub struct Leftover {
    pub session_id: SessionId,
    pub executor: String,
    /// The workspace's path, if the session has been purged.
    pub purge: Option<String>,
    pub force: bool,
}

impl Store {
    /// Each with whether it is pinned.
    pub async fn workspaces(&self, sight: Sight, query: WorkspaceQuery, page: Page) -> Result<Listed<(Session, bool)>> {
        let select = Select::new(&format!("number, body, {IS_PINNED} FROM {KEPT}"))
            .seen_by("owner", &sight)
            .and("project = ?", query.project)
            .and("executor = ?", query.executor);
        self.read(move |sql| select.newest_first(sql, "number", page, |row| Ok((body(row)?, row.get(2)?)))).await
    }

    /// Whether the owner has this many workspaces, not counting `besides`.
    pub async fn has_workspaces(&self, owner: String, at_least: u64, besides: &[SessionId]) -> Result<bool> {
        let besides = serde_json::to_string(besides)?;
        let of_owner = move |from| Select::new(&format!("count(*) FROM {from}")).and("owner = ?", Some(owner.clone()));
        self.read(move |sql| {
            // The first count needs only an index.
            let others = of_owner(KEPT).and("id NOT IN (SELECT value FROM json_each(?))", Some(besides));
            Ok(of_owner("sessions").count(sql)? >= at_least && others.count(sql)? >= at_least)
        })
        .await
    }

    /// Says whether the session has a workspace to pin.
    pub async fn pin(&self, session_id: SessionId, pinned: bool) -> Result<bool> {
        self.write(move |transaction| {
            let id = session_id.as_str();
            let kept = Select::new(&format!("count(*) FROM {KEPT}")).and("id = ?", Some(id.to_owned()));
            let is_kept = kept.count(transaction.sql)? > 0;
            match pinned && is_kept {
                true => transaction.execute("INSERT INTO pins VALUES (?1) ON CONFLICT DO NOTHING", values![id])?,
                false => transaction.execute("DELETE FROM pins WHERE session_id = ?1", values![id])?,
            };
            Ok(is_kept)
        })
        .await
    }

    /// Those of `held` that belong to no open session, and are not pinned.
    pub async fn without_open_session(&self, held: &[SessionId]) -> Result<Vec<SessionId>> {
        let held = serde_json::to_string(held)?;
        let select = "SELECT value FROM json_each(?1) WHERE value NOT IN (SELECT session_id FROM pins)
            AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = value AND status != 'closed')";
        self.read(move |sql| ids(sql, select, values![held])).await
    }

    pub async fn leftovers(&self, executor: String) -> Result<Vec<Leftover>> {
        self.read(move |sql| {
            let select = "SELECT session_id, purge, force FROM leftovers
                WHERE executor = ?1 AND (force OR session_id NOT IN (SELECT session_id FROM pins))";
            let read = |row: &Row<'_>| {
                let (session_id, executor) = (row.get::<String>(0)?.into(), executor.clone());
                Ok(Leftover { session_id, executor, purge: row.get(1)?, force: row.get(2)? })
            };
            sql.all(select, values![executor], read)
        })
        .await
    }

    pub async fn note_leftover(&self, Leftover { session_id, executor, purge, force }: Leftover) -> Result<()> {
        let note = "INSERT INTO leftovers VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (session_id) DO UPDATE SET purge = coalesce(?3, leftovers.purge), force = ?4 OR leftovers.force";
        self.write(move |transaction| transaction.execute(note, values![session_id.as_str(), executor, purge, force]))
            .await
    }

    pub async fn forget_workspace(&self, session_id: SessionId) -> Result<()> {
        self.write(move |transaction| {
            for table in ["leftovers", "pins"] {
                transaction
                    .execute(&format!("DELETE FROM {table} WHERE session_id = ?1"), values![session_id.as_str()])?;
            }
            Ok(())
        })
        .await
    }

    pub async fn projects(&self, sight: Sight, page: Page) -> Result<Listed<Project>> {
        let owner = match sight {
            Sight::Everyone => String::new(),
            Sight::Owner(owner) => owner,
        };
        self.read(move |sql| {
            let projects = format!(
                "newest, project, executor, sessions, open_sessions, last_used_at FROM (
                 SELECT max(number) AS newest, project, executor, count(*) AS sessions,
                     count(*) FILTER (WHERE status != 'closed') AS open_sessions, max(body ->> 'updated_at') AS last_used_at
                 FROM sessions WHERE {} (?1 = '' OR owner = ?1) AND body ->> 'workspace' != 'empty' AND parent_id IS NULL
                 GROUP BY project, executor) AS projects",
                sql.either("json_valid(body) AND", "")
            );
            Select::new(&projects).and("? IS NOT NULL", Some(owner)).newest_first(sql, "newest", page, project)
        })
        .await
    }
}

fn project(row: &Row<'_>) -> Result<Project> {
    Ok(Project {
        project: row.get(1)?,
        executor: row.get(2)?,
        sessions: row.get(3)?,
        open_sessions: row.get(4)?,
        last_used_at: row.text(5)?.parse().map_err(StoreError::Unreadable)?,
    })
}
