//! Opens the database that an installation is set to use, and says what to do if that fails.

use crate::ServeError;
use crate::feed::Feed;
use crate::home::Home;
use crate::store::{Address, Store, StoreError};

const URL_VARIABLE: &str = "SAYSO_DATABASE_URL";

/// None for SQLite.
fn address() -> Result<Option<Address>, ServeError> {
    let Some(url) = std::env::var_os(URL_VARIABLE).filter(|url| !url.is_empty()) else { return Ok(None) };
    Address::parse(&url.to_string_lossy()).map(Some).map_err(|fault| {
        let hint = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, or unset it to use SQLite";
        ServeError { is_settings: true, ..ServeError::new(format!("{URL_VARIABLE} cannot be used: {fault}"), hint) }
    })
}

pub(crate) async fn open(home: &Home, feed: Feed) -> Result<Store, ServeError> {
    match address()? {
        Some(address) => Store::connect(address.clone(), feed).await.map_err(|fault| in_postgres(&address, &fault)),
        None => Store::open(&home.database(), feed).map_err(|fault| in_sqlite(&home.database(), &fault)),
    }
}

const UPGRADE: &str = "upgrade Sayso; the database has not been changed";

fn in_sqlite(file: &std::path::Path, fault: &StoreError) -> ServeError {
    let hint = match fault {
        StoreError::TooNew { .. } => UPGRADE,
        StoreError::Unreadable(_) => "restore the file from a backup, or move it away to start afresh",
        _ => "check that the disk has room and that the file is yours to write",
    };
    ServeError::new(format!("{}: {fault}", file.display()), hint)
}

fn in_postgres(address: &Address, fault: &StoreError) -> ServeError {
    let hint = match fault {
        StoreError::TooNew { .. } => UPGRADE,
        StoreError::Unfit(_) => {
            "give Sayso an empty UTF8 database that its user owns, on PostgreSQL 15 or later: \
             CREATE DATABASE sayso OWNER sayso ENCODING 'UTF8' TEMPLATE template0"
        }
        _ => "check that the server runs, and the host, database, user, password and sslmode in SAYSO_DATABASE_URL",
    };
    ServeError::new(format!("PostgreSQL at {address}: {fault}"), hint)
}
