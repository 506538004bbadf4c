//! A backup is a SQLite file, whichever database it came from. It is marked as one, so that a daemon which finds it
//! in place of its database knows that time has been turned back.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::copy::{self, Contents};
use super::sql::{Sql, Transaction};
use super::value::values;
use super::{Address, Backend, Postgres, Result, Store, StoreError, reset, sqlite};

impl Store {
    /// Writes a new file with all that had committed when it began. Writes go on meanwhile.
    pub async fn back_up(&self, file: PathBuf) -> Result<()> {
        let backend = self.backend.clone();
        let work = move || {
            File::options().write(true).create_new(true).mode(0o600).open(&file)?;
            let backup = match backend {
                Backend::Sqlite(sqlite) => sqlite.read(|sql| vacuum_into(sql, &file))?,
                Backend::Postgres(postgres) => {
                    let backup = sqlite::for_writing(&file)?;
                    postgres.export(Sql(&backup))?;
                    backup
                }
            };
            reset::mark(&Transaction::new(&backup))?;
            sqlite::close(backup)
        };
        tokio::task::spawn_blocking(work).await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
    }

    /// Fills an empty PostgreSQL database. It blocks, and needs a runtime.
    pub fn import(address: Address, file: &DatabaseFile) -> Result<()> {
        Postgres::at(address).import(file)
    }
}

fn vacuum_into(sql: Sql<'_>, file: &Path) -> Result<Connection> {
    let name = file.to_str().ok_or_else(|| StoreError::Unfit("the home's path is not UTF-8".to_owned()))?;
    sql.0.send("VACUUM INTO ?1", values![name], None)?;
    sqlite::for_writing(file)
}

/// A SQLite file that nobody else has open, checked and in the current format.
pub struct DatabaseFile(pub(super) Connection);

impl DatabaseFile {
    pub fn open(file: &Path) -> Result<Self> {
        sqlite::check(file)?;
        Ok(Self(sqlite::for_writing(file)?))
    }

    pub fn contents(&self) -> Result<Contents> {
        copy::contents(Sql(&self.0))
    }

    pub fn mark_restored(&self) -> Result<()> {
        reset::mark(&Transaction::new(&self.0))
    }

    /// Leaves one file, which can be moved.
    pub fn close(self) -> Result<()> {
        sqlite::close(self.0)
    }
}
