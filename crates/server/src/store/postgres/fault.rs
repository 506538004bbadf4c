//! Says what an error of PostgreSQL's means to the store's callers.

use std::error::Error;

use crate::store::StoreError;

/// Bad data, a limit that is passed, and corruption. Trying again mends none of these.
const LASTING_CLASSES: [&str; 3] = ["22", "54", "XX"];

/// The server's details are left out, because they can quote a row.
pub fn cause_of(error: &tokio_postgres::Error) -> String {
    if let Some(said) = error.as_db_error() {
        return said.message().to_owned();
    }
    let causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let lasts = error.code().is_some_and(|code| LASTING_CLASSES.iter().any(|class| code.code().starts_with(class)));
        if lasts { Self::Unreadable(cause_of(&error)) } else { Self::Unavailable(cause_of(&error)) }
    }
}
