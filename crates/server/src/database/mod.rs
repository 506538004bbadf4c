//! Opens the database that an installation is set to use, and says what to do if that fails.

mod backup;
mod draft;
mod replace;
mod side_files;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use self::backup::back_up;
use self::draft::Draft;
pub use self::replace::{Replaced, mark_restored, move_to_postgres, restore};
use crate::feed::Feed;
use crate::home::{Home, write_private};
use crate::http::Tokens;
pub use crate::store::Contents;
use crate::store::{Address, Store, StoreError};
use crate::{ServeError, clock};

const URL_VARIABLE: &str = "SAYSO_DATABASE_URL";

/// None for SQLite.
fn address() -> Result<Option<Address>, ServeError> {
    let Some(url) = std::env::var_os(URL_VARIABLE).filter(|url| !url.is_empty()) else { return Ok(None) };
    Address::parse(&url.to_string_lossy()).map(Some).map_err(|fault| {
        let hint = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, or unset it to use SQLite";
        misuse(format!("{URL_VARIABLE} cannot be used: {fault}"), hint)
    })
}

/// For a daemon that holds the home's lock. Settles what was done to the installation while it was stopped.
pub(crate) async fn open(home: &Home, feed: Feed) -> Result<Store, ServeError> {
    Draft::clear(home);
    let mut store = open_as_it_is(home, feed).await?;
    store.finish_restore(clock::now()).await.map_err(|fault| {
        ServeError::new(format!("cannot finish the restore of {}: {fault}", store.database), "start the daemon again")
    })?;
    Tokens::load(home)?.revoke_devices_of_replaced(home, &store).await.map_err(|fault| {
        ServeError::new(
            format!("cannot check the paired devices in {}: {fault}", store.database),
            "start the daemon again",
        )
    })?;
    tracing::info!("storing in {}", store.database);
    Ok(store)
}

/// Whether [`open`] would make an SQLite database.
pub(crate) fn is_new(home: &Home) -> bool {
    matches!(chosen(home), Ok(None)) && !home.database().exists()
}

async fn open_as_it_is(home: &Home, feed: Feed) -> Result<Store, ServeError> {
    let file = home.database();
    let Some(address) = chosen(home)? else {
        side_files::check(&file)?;
        return Store::open(&file, feed).map_err(|fault| in_sqlite(&file, &fault));
    };
    if file.exists() {
        tracing::warn!("{} is not used; `sayso database move` takes its sessions along", file.display());
    }
    let store = Store::connect(address.clone(), feed).await.map_err(|fault| in_postgres(&address, &fault))?;
    note_postgres(home, &address)?;
    Ok(store)
}

/// Whether a daemon that this process started would be refused for its `SAYSO_DATABASE_URL`, or the lack of one.
pub fn check_url(home: &Home) -> Result<(), ServeError> {
    chosen(home).map(drop)
}

/// Any shell can start a daemon. One without the URL must not go on from an empty or an outdated SQLite database, and
/// clean up after that.
fn chosen(home: &Home) -> Result<Option<Address>, ServeError> {
    let (address, note) = (address()?, note_file(home));
    match fs::read_to_string(&note) {
        Ok(location) if address.is_none() => Err(misuse(
            format!("this home uses PostgreSQL at {}, but {URL_VARIABLE} is not set", location.trim()),
            format!("set it; or, to use SQLite again, remove {}", note.display()),
        )),
        _ => Ok(address),
    }
}

fn note_postgres(home: &Home, address: &Address) -> io::Result<()> {
    write_private(&note_file(home), format!("{address}\n").as_bytes())
}

fn forget_postgres(home: &Home) -> io::Result<()> {
    let note = note_file(home);
    if note.exists() { fs::remove_file(note) } else { Ok(()) }
}

fn note_file(home: &Home) -> PathBuf {
    home.data().join("uses-postgres")
}

/// A fault in what was asked for, not in the machine.
fn misuse(message: String, hint: impl Into<String>) -> ServeError {
    ServeError { is_settings: true, ..ServeError::new(message, hint) }
}

const UPGRADE: &str = "upgrade Sayso; the database has not been changed";

fn in_sqlite(file: &Path, fault: &StoreError) -> ServeError {
    let hint = match fault {
        StoreError::TooNew { .. } => UPGRADE,
        StoreError::Unreadable(_) => {
            "put a backup in its place with `sayso database restore`, or move it away to start afresh"
        }
        _ => "check that the disk has room and that the file is yours to write",
    };
    ServeError::new(format!("{}: {fault}", file.display()), hint)
}

fn in_postgres(address: &Address, fault: &StoreError) -> ServeError {
    let hint = match fault {
        StoreError::TooNew { .. } => UPGRADE,
        StoreError::InUse(_) => "nothing was changed; give SAYSO_DATABASE_URL a new, empty database",
        StoreError::Unfit(_) => {
            "give Sayso an empty UTF8 database that its user owns, on PostgreSQL 15 or later: \
             CREATE DATABASE sayso OWNER sayso ENCODING 'UTF8' TEMPLATE template0"
        }
        _ => "check that the server runs, and the host, database, user, password and sslmode in SAYSO_DATABASE_URL",
    };
    ServeError::new(format!("PostgreSQL at {address}: {fault}"), hint)
}
