//! Commits a batch of writes with one sync. Each has a savepoint, so one that fails takes no other with it.

use rusqlite::Connection;

use crate::store::sql::{Connection as _, Transaction};
use crate::store::writer::{Gate, Job, Jobs};
use crate::store::{Result, StoreError};

pub fn commit(connection: &Connection, gate: &Gate, jobs: Jobs<'_>) {
    let run = |statement| connection.send(statement, &[], None);
    let begun = run("BEGIN IMMEDIATE");
    let (mut ran, mut changes, mut should_shrink) = (Vec::new(), Vec::new(), false);
    for mut job in jobs {
        let outcome = begun.clone().and_then(|()| all_or_nothing(connection, job.as_mut())).map(|written| {
            changes.extend(written.changes);
            should_shrink |= written.shrink;
        });
        ran.push((job, outcome));
    }

    let committed = begun.and_then(|()| gate.publish_after(changes, || run("COMMIT")));
    if let Err(fault) = &committed {
        tracing::error!("a commit failed: {fault}");
        let _ = run("ROLLBACK");
    }
    if should_shrink && let Err(fault) = run("PRAGMA incremental_vacuum").and(run("PRAGMA wal_checkpoint(TRUNCATE)")) {
        tracing::warn!("freed space stays in the database for now: {fault}");
    }
    ran.into_iter().for_each(|(job, outcome)| job.report(outcome.and(committed.clone())));
}

fn all_or_nothing<'a>(connection: &'a Connection, job: &mut dyn Job) -> Result<Transaction<'a>> {
    // After some faults, a full disk among them, SQLite has already given up the whole batch.
    if connection.is_autocommit() {
        return Err(StoreError::Unavailable("a write just before this one failed".to_owned()));
    }
    let run = |statement| connection.send(statement, &[], None);
    run("SAVEPOINT job")?;
    let mut transaction = Transaction::new(connection);
    let outcome = job.run(&mut transaction).and_then(|()| transaction.execute_last_ones());
    let undone = if outcome.is_ok() { Ok(()) } else { run("ROLLBACK TO job") };
    if undone.and_then(|()| run("RELEASE job")).is_err() {
        let _ = run("ROLLBACK");
    }
    outcome.map(|()| transaction)
}
