//! Copies every table from one database to the other kind. The tables are SQLite's, as it lists them, so a new one
//! needs no line here.

use std::ops::ControlFlow;

use super::sql::Sql;
use super::value::{Kind, Value, values};
use super::{Result, StoreError};

/// So many rows, or bytes, are sent to PostgreSQL before its answers are awaited.
const ROWS_AT_ONCE: usize = 1000;
const BYTES_AT_ONCE: usize = 8 << 20;

pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
}

/// What a database holds, for a person to recognise it by.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Contents {
    pub sessions: u64,
    pub events: u64,
    pub pending_interactions: u64,
}

pub fn contents(sql: Sql<'_>) -> Result<Contents> {
    let counts = "SELECT (SELECT count(*) FROM sessions), (SELECT count(*) FROM events),
                  (SELECT count(*) FROM interactions WHERE status = 'pending')";
    let read = sql.one(counts, &[], |row| {
        Ok(Contents { sessions: row.get(0)?, events: row.get(1)?, pending_interactions: row.get(2)? })
    });
    read?.ok_or_else(|| StoreError::Unreadable("a count gave no row".to_owned()))
}

pub fn tables(sqlite: Sql<'_>) -> Result<Vec<Table>> {
    let names = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
    let describe = |name: String| {
        let columns = sqlite.all("SELECT name FROM pragma_table_info(?1)", values![name], |row| row.get(0))?;
        Ok(Table { name, columns })
    };
    sqlite.all(names, &[], |row| row.get(0))?.into_iter().map(describe).collect()
}

/// Both must be inside a transaction.
pub fn copy(table: &Table, from: Sql<'_>, to: Sql<'_>) -> Result<()> {
    let kinds = kinds(table, to.either(from, to))?;
    let (name, columns) = (quoted(&table.name), table.columns.iter().map(|name| quoted(name)).collect::<Vec<_>>());
    let marks: Vec<_> = (1..=columns.len()).map(|nth| format!("?{nth}")).collect();
    let insert = format!("INSERT INTO {name} ({}) VALUES ({})", columns.join(", "), marks.join(", "));
    let (mut rows, mut bytes) = (0, 0);
    from.each(&format!("SELECT {} FROM {name}", columns.join(", ")), &[], |row| {
        let values = kinds.iter().enumerate().map(|(nth, kind)| Ok(as_kind(row.0.column(nth)?, *kind)));
        let values = values.collect::<Result<Vec<_>>>()?;
        to.0.send(&insert, &values, None)?;
        rows += 1;
        bytes += values.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 }).sum::<usize>();
        if rows >= ROWS_AT_ONCE || bytes >= BYTES_AT_ONCE {
            (rows, bytes) = (0, 0);
            to.one("SELECT 1", &[], |_| Ok(()))?;
        }
        Ok(ControlFlow::Continue(()))
    })
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Only PostgreSQL tells a flag from a number.
fn kinds(table: &Table, postgres: Sql<'_>) -> Result<Vec<Kind>> {
    let type_of = "SELECT CAST(data_type AS TEXT) FROM information_schema.columns
                   WHERE table_schema = current_schema() AND table_name = ?1 AND column_name = ?2";
    let kind = |column: &String| match postgres
        .one(type_of, values![table.name, column], |row| row.get::<String>(0))?
        .as_deref()
    {
        Some("boolean") => Ok(Kind::Bool),
        Some("bigint" | "integer") => Ok(Kind::Integer),
        Some("double precision") => Ok(Kind::Real),
        Some("text") => Ok(Kind::Text),
        _ => Err(StoreError::Unreadable(format!("PostgreSQL has no column to match {}.{column}", table.name))),
    };
    table.columns.iter().map(kind).collect()
}

fn as_kind(value: Value<'_>, kind: Kind) -> Value<'_> {
    match (value, kind) {
        (Value::Null(_), _) => Value::Null(kind),
        (Value::Integer(flag), Kind::Bool) => Value::Bool(flag != 0),
        (value, _) => value,
    }
}
