//! Why files could not be noted, compared or put back.

use std::io;

use sayso_core::api::{Problem, path_to_text};
use sayso_core::text::first_line;

const MAX_NAMED_PATHS: usize = 20;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{}", .0.message)]
    Refused(Problem),
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error(transparent)]
    Store(#[from] rusqlite::Error),
}

impl Fault {
    pub fn refused(code: &str, message: impl Into<String>, hint: &str) -> Self {
        Self::Refused(Problem::new(code, message).hint(hint))
    }

    /// Names the path that a system call failed on.
    pub fn at(path: &[u8], cause: io::Error) -> Self {
        Self::Disk(io::Error::new(cause.kind(), format!("{}: {cause}", name(path))))
    }
}

impl From<rustix::io::Errno> for Fault {
    fn from(cause: rustix::io::Errno) -> Self {
        Self::Disk(cause.into())
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(problem) => problem,
            Fault::Disk(_) | Fault::Store(_) => {
                Self::new("unavailable", format!("cannot read or write files: {fault}"))
                    .hint("check that the disk has room and that the files may be read and changed, then try again")
            }
        }
    }
}

pub fn name(path: &[u8]) -> String {
    format!("`{}`", first_line(&path_to_text(path), 200))
}

pub fn name_some(paths: &[Vec<u8>]) -> String {
    let named = paths.iter().take(MAX_NAMED_PATHS).map(|path| name(path)).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(MAX_NAMED_PATHS) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
