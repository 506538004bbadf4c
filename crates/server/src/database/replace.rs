//! Puts a backup in place, or moves a home into PostgreSQL. Neither deletes anything, and each holds the home's lock,
//! so no daemon starts meanwhile.

use std::error::Error;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::side_files::{self, set_aside, stands_alone, wal};
use super::{
    Draft, URL_VARIABLE, address, chosen, forget_postgres, in_postgres, in_sqlite, misuse, note_postgres, open_as_it_is,
};
use crate::feed::Feed;
use crate::home::Home;
use crate::store::{Address, Contents, DatabaseFile, Store};
use crate::{ServeError, clock};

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
    let unusable =
        |cause: Box<dyn Error>| misuse(format!("cannot restore {}: {cause}", backup.display()), "nothing was changed");
    let (file, contents) = prepare(backup, &draft).map_err(unusable)?;
    if let Some(address) = address {
        return Ok(Replaced { location: import(home, &address, &file)?, contents, kept: None });
    }
    file.close().map_err(|fault| unusable(fault.into()))?;
    let database = home.database();
    let aside = database.with_extension(format!("db.before-{}", clock::now().millis() / 1000));
    let kept = database.exists().then(|| aside.clone());
    set_aside(&database, &aside)?;
    fs::rename(draft.file(), &database)?;
    forget_postgres(home)?;
    File::open(home.data())?.sync_all()?;
    Ok(Replaced { location: database.display().to_string(), contents, kept })
}

/// Copies the backup, checks and migrates the copy, and marks it as restored.
fn prepare(backup: &Path, draft: &Draft) -> std::result::Result<(DatabaseFile, Contents), Box<dyn Error>> {
    copy(backup, &draft.file())?;
    // A database that was set aside has its last commits there.
    if wal(backup).exists() && !stands_alone(backup) {
        copy(&wal(backup), &wal(&draft.file()))?;
    }
    let file = DatabaseFile::open(&draft.file())?;
    file.mark_restored()?;
    let contents = file.contents()?;
    Ok((file, contents))
}

pub fn move_to_postgres(home: &Home) -> Result<Replaced> {
    let Some(address) = address()? else {
        return Err(misuse(format!("{URL_VARIABLE} is not set"), "set it to the empty database that is to take over"));
    };
    let (database, _lock) = (home.database(), take(home)?);
    if !database.exists() {
        return Err(misuse(
            format!("there is no {}", database.display()),
            "set SAYSO_HOME to the home that is to move",
        ));
    }
    side_files::check(&database)?;
    let file = DatabaseFile::open(&database).map_err(|fault| in_sqlite(&database, &fault))?;
    let contents = file.contents().map_err(|fault| in_sqlite(&database, &fault))?;
    let location = import(home, &address, &file)?;
    drop(file);
    let kept = database.with_extension("db.moved");
    set_aside(&database, &kept)?;
    File::open(home.data())?.sync_all()?;
    Ok(Replaced { location, contents, kept: Some(kept) })
}

/// Gives the database's location.
pub fn mark_restored(home: &Home) -> Result<String> {
    let _lock = take(home)?;
    // Opening would make an empty one, and the database that was meant would stay unmarked.
    if chosen(home)?.is_none() && !home.database().exists() {
        return Err(misuse(
            format!("there is no {}", home.database().display()),
            format!("set {URL_VARIABLE} or SAYSO_HOME to the database that was put back"),
        ));
    }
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
