//! Puts a backup in place, or moves a home into PostgreSQL. Neither deletes anything, and each holds the home's lock,
//! so no daemon starts meanwhile.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Draft, URL_VARIABLE, address, in_postgres, in_sqlite, note_postgres, open_as_it_is};
use crate::feed::Feed;
use crate::home::Home;
use crate::store::{Address, Contents, DatabaseFile, Store};
use crate::{ServeError, clock};

const WAL: &str = "-wal";

type Result<T> = std::result::Result<T, ServeError>;

#[derive(Debug, Serialize)]
pub struct Replaced {
    /// Where the data now is.
    pub location: String,
    #[serde(flatten)]
    pub contents: Contents,
    /// The SQLite file that is no longer used.
    pub kept: Option<PathBuf>,
}

pub fn restore(home: &Home, backup: &Path) -> Result<Replaced> {
    let (address, _lock) = (address()?, take(home)?);
    let draft = Draft::new(home)?;
    let unusable = |cause: String| {
        let fault = ServeError::new(format!("cannot restore {}: {cause}", backup.display()), "nothing was changed");
        ServeError { is_settings: true, ..fault }
    };
    copy(backup, &draft.file()).map_err(|cause| unusable(cause.to_string()))?;
    // A database that was set aside has its last commits there.
    if beside(backup, WAL).exists() {
        copy(&beside(backup, WAL), &beside(&draft.file(), WAL)).map_err(|cause| unusable(cause.to_string()))?;
    }
    let file = DatabaseFile::open(&draft.file()).map_err(|fault| unusable(fault.to_string()))?;
    let contents = file.mark_restored().and_then(|()| file.contents()).map_err(|fault| unusable(fault.to_string()))?;
    if let Some(address) = address {
        return Ok(Replaced { location: import(home, &address, &file)?, contents, kept: None });
    }
    file.close().map_err(|fault| unusable(fault.to_string()))?;
    let database = home.database();
    let kept = database.with_extension(format!("db.before-{}", clock::now().millis() / 1000));
    let kept = database.exists().then_some(kept);
    set_aside(&database, kept.as_deref())?;
    fs::rename(draft.file(), &database)?;
    File::open(home.data())?.sync_all()?;
    Ok(Replaced { location: database.display().to_string(), contents, kept })
}

pub fn move_to_postgres(home: &Home) -> Result<Replaced> {
    let refusal = |message: String, hint: &str| ServeError { is_settings: true, ..ServeError::new(message, hint) };
    let Some(address) = address()? else {
        return Err(refusal(format!("{URL_VARIABLE} is not set"), "set it to the empty database that is to take over"));
    };
    let (database, _lock) = (home.database(), take(home)?);
    if !database.exists() {
        return Err(refusal(
            format!("there is no {}", database.display()),
            "set SAYSO_HOME to the home that is to move",
        ));
    }
    let file = DatabaseFile::open(&database).map_err(|fault| in_sqlite(&database, &fault))?;
    let contents = file.contents().map_err(|fault| in_sqlite(&database, &fault))?;
    let location = import(home, &address, &file)?;
    drop(file);
    let kept = database.with_extension("db.moved");
    set_aside(&database, Some(&kept))?;
    File::open(home.data())?.sync_all()?;
    Ok(Replaced { location, contents, kept: Some(kept) })
}

/// Gives the database's location.
pub fn mark_restored(home: &Home) -> Result<String> {
    let _lock = take(home)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let store = open_as_it_is(home, Feed::new()).await?;
        store.mark_restored().await.map_err(io::Error::other)?;
        Ok(store.database.location.clone())
    })
}

fn take(home: &Home) -> Result<File> {
    home.create()?;
    if let Some(pid) = home.daemon_pid() {
        return Err(ServeError::new(format!("the daemon (pid {pid}) is running"), "end it first, with `sayso stop`"));
    }
    crate::serve::lock(home)
}

/// A backup that is read-only, or that others may read, does not pass that on.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.metadata()?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut copy = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.sync_all()
}

fn import(home: &Home, address: &Address, file: &DatabaseFile) -> Result<String> {
    let tokio = tokio::runtime::Runtime::new()?;
    let _inside = tokio.enter();
    Store::import(address.clone(), file).map_err(|fault| in_postgres(address, &fault))?;
    note_postgres(home, address)?;
    Ok(format!("PostgreSQL at {address}"))
}

/// With its side files, which SQLite would otherwise apply to the next database of that name.
fn set_aside(database: &Path, to: Option<&Path>) -> io::Result<()> {
    if let Some(taken) = to.filter(|to| to.exists()) {
        set_aside(taken, Some(&beside(taken, &format!(".{}", clock::now().millis()))))?;
    }
    for suffix in ["", WAL, "-shm"] {
        let file = beside(database, suffix);
        match to {
            _ if !file.exists() => {}
            Some(to) => fs::rename(file, beside(to, suffix))?,
            None => fs::remove_file(file)?,
        }
    }
    Ok(())
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
