//! SQLite, in a file of the home folder: one writer, and a few readers that never wait for it.

mod open;
mod writer;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

pub use self::open::{check, close, for_writing};
use super::sql::{Connection, Sql, Visit};
use super::value::{Columns, Kind, Row, Value};
use super::writer::{Gate, Writer};
use super::{Result, StoreError};

pub const READERS: usize = 4;

pub struct Sqlite {
    path: PathBuf,
    idle: Mutex<Vec<rusqlite::Connection>>,
}

impl Sqlite {
    /// Makes or migrates the database as needed.
    pub fn open(path: &Path, gate: Gate) -> Result<(Self, Writer)> {
        let connection = open::for_writing(path)?;
        let writer = Writer::start(move |jobs| writer::commit(&connection, &gate, jobs))?;
        Ok((Self { path: path.to_owned(), idle: Mutex::default() }, writer))
    }

    pub fn read<T>(&self, work: impl FnOnce(Sql<'_>) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = idle().pop();
        let connection = connection.map_or_else(|| open::for_reading(&self.path), Ok)?;
        let outcome = work(Sql(&connection));
        if connection.is_autocommit() || connection.send("ROLLBACK", &[], None).is_ok() {
            idle().push(connection);
        }
        outcome
    }
}

impl Connection for rusqlite::Connection {
    fn is_postgres(&self) -> bool {
        false
    }

    fn send(&self, statement: &str, values: &[Value<'_>], mut unless_found: Option<StoreError>) -> Result<()> {
        let mut statement = self.prepare_cached(statement)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while rows.next()?.is_some() {
            unless_found = None;
        }
        unless_found.map_or(Ok(()), Err)
    }

    fn visit(&self, statement: &str, values: &[Value<'_>], visit: &mut Visit<'_>) -> Result<()> {
        let mut statement = self.prepare_cached(statement)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()?
            && visit(&Row(row))?.is_continue()
        {}
        Ok(())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null(_) => assign.assign_null(),
            Self::Bool(truth) => truth.to_sql(assign),
            Self::Integer(number) => number.to_sql(assign),
            Self::Real(number) => number.to_sql(assign),
            Self::Text(text) => text.as_ref().to_sql(assign),
        }
    }
}

impl Columns for rusqlite::Row<'_> {
    fn column(&self, index: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(index)? {
            ValueRef::Null => Value::Null(Kind::Text),
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = str::from_utf8(bytes).map_err(|fault| StoreError::Unreadable(fault.to_string()))?;
                Value::Text(Cow::Borrowed(text))
            }
        })
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) | None => Self::Unreadable(error.to_string()),
            Some(_) => Self::Unavailable(error.to_string()),
        }
    }
}
