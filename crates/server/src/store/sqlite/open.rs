//! Opens the database and brings it to the current format. One of a newer format is never touched.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::store::{Result, StoreError};

/// Format N is what the first N leave behind. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql")];
const BUSY_PATIENCE: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS: usize = 128;

pub fn for_writing(path: &Path) -> Result<Connection> {
    // SQLite would let everyone read it, and gives its side files the same mode.
    if !path.exists() {
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    }
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let found: usize = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    if found > MIGRATIONS.len() {
        return Err(StoreError::TooNew { found, known: MIGRATIONS.len() });
    }
    // An empty file has nothing to roll back to, and a journal would cost six syncs.
    if connection.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0))? == 0 {
        connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA fullfsync = ON;
         PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA journal_size_limit = 8388608;",
    )?;
    if found < MIGRATIONS.len() {
        let transaction = connection.transaction()?;
        MIGRATIONS[found..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()?;
    }
    Ok(connection)
}

/// Reads the whole file, to see that it is Sayso's and is not damaged.
pub fn check(path: &Path) -> Result<()> {
    let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let tables = "SELECT count(*) FROM sqlite_schema WHERE name IN ('events', 'interactions', 'receipts')";
    if connection.query_row(tables, [], |row| row.get::<_, i64>(0))? < 3 {
        return Err(StoreError::Unfit("it is not one of Sayso's".to_owned()));
    }
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(StoreError::Unreadable(format!("it is malformed: {verdict}"))) }
}

/// Leaves all in the one file, which then needs no side files to be read.
pub fn close(connection: Connection) -> Result<()> {
    connection.execute_batch("PRAGMA journal_mode = DELETE")?;
    connection.close().map_err(|(_, fault)| fault.into())
}

pub fn for_reading(path: &Path) -> Result<Connection> {
    let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // Every commit empties a reader's cache, so a large one would only hold memory.
    connection.pragma_update(None, "cache_size", -256)?;
    Ok(connection)
}

fn connect(path: &Path, mode: OpenFlags) -> Result<Connection> {
    let connection = Connection::open_with_flags(path, mode | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_migrated_with_its_rows() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sayso.db");
        let token = "INSERT INTO tokens (id, sha256, owner, body) VALUES ('t', 'hash', 'ada', '{}')";
        let old = format!("{}; {token}; PRAGMA user_version = 1", MIGRATIONS[0]);
        Connection::open(&path).unwrap().execute_batch(&old).unwrap();

        let migrated = for_writing(&path).unwrap();
        let found = "SELECT owner, paired_by, user_version FROM tokens, pragma_user_version";
        let found: (String, Option<String>, u32) = migrated.query_row(found, [], |row| row.try_into()).unwrap();
        assert_eq!(found, ("ada".to_owned(), None, MIGRATIONS.len() as u32));
    }
}
