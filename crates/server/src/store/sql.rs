//! What queries are written against, once for both databases.
//!
//! A statement is SQL that both understand, with `?1` for its first value and `TRUE` and `FALSE` for flags.
//! PostgreSQL is also taught SQLite's `instr`, `json_each` and `->>` on text. For the rest there is [`Sql::either`].

use std::ops::ControlFlow;

use super::value::{Row, Value, values};
use super::{Result, StoreError};
use crate::feed::Change;

pub type Visit<'a> = dyn FnMut(&Row<'_>) -> Result<ControlFlow<()>> + 'a;

/// A connection to one of the databases. Each call blocks.
pub trait Connection {
    fn is_postgres(&self) -> bool;

    /// May be put off until the next read or the commit, which then gives its error.
    /// With `unless_found`, that is the error if the statement gives no row.
    fn send(&self, statement: &str, values: &[Value<'_>], unless_found: Option<StoreError>) -> Result<()>;

    fn visit(&self, statement: &str, values: &[Value<'_>], visit: &mut Visit<'_>) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Sql<'a>(pub &'a dyn Connection);

impl Sql<'_> {
    pub fn either<T>(self, sqlite: T, postgres: T) -> T {
        if self.0.is_postgres() { postgres } else { sqlite }
    }

    pub fn each(
        self,
        statement: &str,
        values: &[Value<'_>],
        mut visit: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.0.visit(statement, values, &mut visit)
    }

    pub fn all<T>(self, statement: &str, values: &[Value<'_>], read: impl Fn(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(statement, values, |row| read(row).map(|item| items.push(item)).map(ControlFlow::Continue))?;
        Ok(items)
    }

    /// For a statement that gives at most one row.
    pub fn one<T>(
        self,
        statement: &str,
        values: &[Value<'_>],
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, values, read)?.pop())
    }

    /// From here to the end of this read, every query sees the database as the first one did.
    pub fn hold_still(self) -> Result<()> {
        self.0.send(self.either("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"), &[], None)
    }
}

/// One write. It shares a commit with others, which do not suffer if it fails.
///
/// On PostgreSQL other nodes write meanwhile, so what was read may have changed unless it is locked. Each read also
/// costs a round trip, whereas a write that only calls `execute` and `require` travels with its commit.
pub struct Transaction<'a> {
    pub sql: Sql<'a>,
    /// Published once committed.
    pub changes: Vec<Change>,
    /// Asks for freed pages to be given back to the file system.
    pub shrink: bool,
    /// See [`Self::execute_last`].
    pub last: Vec<(String, &'static str, Vec<Value<'static>>)>,
}

impl<'a> Transaction<'a> {
    pub fn new(connection: &'a dyn Connection) -> Self {
        Self { sql: Sql(connection), changes: Vec::new(), shrink: false, last: Vec::new() }
    }

    /// To learn what a statement changed, give it a `RETURNING` and run it through `sql`.
    pub fn execute(&self, statement: &str, values: &[Value<'_>]) -> Result<()> {
        self.sql.0.send(statement, values, None)
    }

    /// For a row that many writes change, which `key` names. All nodes lock such rows in one order and just before
    /// they commit, so they neither deadlock on them nor hold them long.
    pub fn execute_last(&mut self, key: String, statement: &'static str, values: &[Value<'_>]) {
        self.last.push((key, statement, values.iter().cloned().map(Value::into_owned).collect()));
    }

    pub fn execute_last_ones(&mut self) -> Result<()> {
        let mut last = std::mem::take(&mut self.last);
        last.sort_by(|one, other| one.0.cmp(&other.0));
        last.iter().try_for_each(|(_, statement, values)| self.execute(statement, values))
    }

    /// Fails the write with `otherwise` unless the statement, a `SELECT` or one with `RETURNING`, gives a row.
    pub fn require(&self, statement: &str, values: &[Value<'_>], otherwise: StoreError) -> Result<()> {
        self.sql.0.send(statement, values, Some(otherwise))
    }

    /// Keeps other writes that ask for this name waiting until the commit. SQLite has one writer anyway.
    pub fn lock(&self, name: &str) -> Result<()> {
        let lock = "SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(?1))";
        if self.sql.0.is_postgres() { self.execute(lock, values![name]) } else { Ok(()) }
    }
}
