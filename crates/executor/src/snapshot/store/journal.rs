//! What each call and each revert did to the files. An entry is on disk before its change starts; its end need not
//! be, since the next look closes an entry that was left open.

use rusqlite::Row;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use sayso_core::id::{SessionId, ToolCallId};

use super::{Store, now};
use crate::snapshot::fault::Result;
use crate::snapshot::node::{Edit, Hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// A revert whose edits may be only partly made.
    Reverting,
    Done,
    /// What it did could not be noted, or is no longer kept.
    Unknown,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Reverting => "reverting",
            Self::Done => "done",
            Self::Unknown => "unknown",
        }
    }
}

impl FromSql for State {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = value.as_str()?;
        let all = [Self::Running, Self::Reverting, Self::Done, Self::Unknown];
        all.into_iter().find(|state| state.name() == name).ok_or(FromSqlError::InvalidType)
    }
}

pub struct Change {
    pub id: ToolCallId,
    pub state: State,
    pub opened: i64,
    /// `i64::MAX` while it runs.
    pub closed: i64,
    /// Whether its edits are surely its own. A command's are all that changed while it ran.
    pub exact: bool,
    /// For a running command, the files before it. A running file tool has them in `edits`.
    pub tree: Option<Hash>,
    pub edits: Vec<Edit>,
}

const SELECT: &str = "SELECT id, state, opened, closed, exact, tree, edits FROM changes";

fn read(row: &Row) -> rusqlite::Result<Change> {
    Ok(Change {
        id: row.get::<_, String>(0)?.into(),
        state: row.get(1)?,
        opened: row.get(2)?,
        closed: row.get::<_, Option<i64>>(3)?.unwrap_or(i64::MAX),
        exact: row.get(4)?,
        tree: row.get(5)?,
        edits: Edit::parse(row.get_ref(6)?.as_blob()?),
    })
}

impl Store {
    pub(super) fn last_tick(&self) -> Result<i64> {
        let query = "SELECT max(coalesce((SELECT max(closed) FROM changes), 0),
                                coalesce((SELECT max(opened) FROM changes WHERE closed IS NULL), 0))";
        Ok(self.value(query, [])?.unwrap_or(0))
    }

    pub fn open_change(
        &mut self,
        session: &SessionId,
        id: &ToolCallId,
        state: State,
        tree: Option<&Hash>,
        edits: &[Edit],
    ) -> Result<()> {
        self.tick += 1;
        let closed = (state != State::Running).then_some(self.tick);
        let statement = "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (id, session, exact) = (id.as_str(), session.as_str(), tree.is_none());
        let (bytes, edits) = (replaced_bytes(edits), Edit::spell(edits));
        let values = (id, session, state.name(), now(), self.tick, closed, exact, tree, bytes, edits);
        self.durably(|| self.run(statement, values)).map(drop)
    }

    pub fn close_change(&mut self, id: &ToolCallId, state: State, edits: &[Edit]) -> Result<()> {
        self.tick += 1;
        let statement =
            "UPDATE changes SET state = ?, closed = ?, tree = NULL, replaced_bytes = ?, edits = ? WHERE id = ?";
        self.run(statement, (state.name(), self.tick, replaced_bytes(edits), Edit::spell(edits), id.as_str())).map(drop)
    }

    /// For a revert that was rolled back.
    pub fn drop_change(&self, id: &ToolCallId) -> Result<()> {
        self.run("DELETE FROM changes WHERE id = ?", [id.as_str()]).map(drop)
    }

    pub fn change(&self, id: &ToolCallId) -> Result<Option<Change>> {
        self.row(&format!("{SELECT} WHERE id = ?"), [id.as_str()], read)
    }

    pub fn open_changes(&self) -> Result<Vec<ToolCallId>> {
        self.rows("SELECT id FROM changes WHERE closed IS NULL", [], |row| Ok(row.get::<_, String>(0)?.into()))
    }

    /// Those that were under way at any time from one tick to the other.
    pub fn changes_between(&self, from: i64, to: i64) -> Result<Vec<Change>> {
        self.rows(&format!("{SELECT} WHERE (closed >= ? OR closed IS NULL) AND opened <= ?"), (from, to), read)
    }

    pub fn has_changes(&self, session: &SessionId) -> Result<bool> {
        Ok(self.value::<i64>("SELECT 1 FROM changes WHERE session = ?", [session.as_str()])?.is_some())
    }
}

fn replaced_bytes(edits: &[Edit]) -> i64 {
    edits.iter().filter(|edit| edit.before.has_content()).map(|edit| edit.before.size.cast_signed()).sum()
}
