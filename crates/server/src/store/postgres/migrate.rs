//! Checks a server, and brings its database to the current format. Of nodes that start together, one migrates.

use tokio_postgres::{Client, Transaction};

use crate::store::{Result, StoreError};

/// The same formats as SQLite's.
const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/postgres/1.sql"), include_str!("../migrations/postgres/2.sql")];
const OLDEST_SERVER: i32 = 15;

/// Gives the server's version.
pub async fn prepare(client: &mut Client) -> Result<String> {
    let version = check_server(client).await?;
    let transaction = client.transaction().await?;
    migrate(&transaction).await?;
    transaction.commit().await?;
    Ok(version)
}

async fn check_server(client: &Client) -> Result<String> {
    let settings = "SELECT current_setting('server_version_num')::INTEGER, current_setting('server_encoding')";
    let row = client.query_one(settings, &[]).await?;
    judge_server(row.try_get(0)?, row.try_get(1)?)
}

fn judge_server(version: i32, encoding: &str) -> Result<String> {
    let (major, minor) = (version / 10_000, version % 10_000);
    let unfit = if major < OLDEST_SERVER {
        format!("it is PostgreSQL {major}, and Sayso needs {OLDEST_SERVER} or later")
    } else if encoding != "UTF8" {
        format!("its encoding is {encoding}, and Sayso needs UTF8")
    } else {
        return Ok(format!("{major}.{minor}"));
    };
    Err(StoreError::Unfit(unfit))
}

async fn migrate(transaction: &Transaction<'_>) -> Result<()> {
    let lock = "SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
                SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext('format'))";
    transaction.batch_execute(lock).await?;
    let exists = "SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'sayso_format'";
    if transaction.query_opt(exists, &[]).await?.is_none() {
        let create = "CREATE TABLE sayso_format (number INTEGER NOT NULL); INSERT INTO sayso_format VALUES (0)";
        transaction.batch_execute(create).await.map_err(unfit)?;
    }
    let found: i32 = transaction.query_one("SELECT number FROM sayso_format", &[]).await?.try_get(0)?;
    let (found, known) = (found.unsigned_abs() as usize, MIGRATIONS.len());
    for migration in MIGRATIONS.get(found..).ok_or(StoreError::TooNew { found, known })? {
        transaction.batch_execute(migration).await.map_err(unfit)?;
        transaction.batch_execute("UPDATE sayso_format SET number = number + 1").await?;
    }
    Ok(())
}

/// Such as a right that is missing, or another program's table of the same name.
fn unfit(error: tokio_postgres::Error) -> StoreError {
    match error.as_db_error() {
        Some(said) => StoreError::Unfit(said.message().to_owned()),
        None => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_before_15_is_refused() {
        assert_eq!(judge_server(150_004, "UTF8").unwrap(), "15.4");
        assert!(judge_server(140_011, "UTF8").unwrap_err().to_string().contains("PostgreSQL 14, and Sayso needs 15"));
    }
}
