//! The executor's log, which is its standard error.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;

const MAX_BYTES: u64 = 4 << 20;

static FILE: OnceLock<PathBuf> = OnceLock::new();

/// Keeps this file small from now on, if it is where standard error goes.
pub fn cap(file: PathBuf) {
    let _ = FILE.set(file);
    make_room();
}

/// Unlike `eprintln!`, it does not panic when the log's disk is full.
pub fn log(message: impl Display) {
    make_room();
    let _ = writeln!(io::stderr(), "executor {}: {message}", std::process::id());
}

/// A full log's content moves to a second file, which replaces the last.
fn make_room() {
    let Some(path) = FILE.get() else { return };
    let is_ours = |file: &fs::Metadata| rustix::fs::fstat(io::stderr()).is_ok_and(|ours| ours.st_ino == file.ino());
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES && is_ours(&file)) {
        let _ = fs::copy(path, path.with_extension("old"));
        let _ = rustix::fs::ftruncate(io::stderr(), 0);
    }
}
