//! One connection, for a thread that may block. Statements whose answer nobody needs yet are held back, and then sent
//! together without waiting in between.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, TryStreamExt, future};
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{Client, Statement};

use super::codec::type_of;
use super::fault::cause_of;
use crate::store::sql::{Connection, Visit};
use crate::store::value::{Row, Value};
use crate::store::{Result, StoreError};

/// The server gives up on a statement sooner than this, so a longer silence is a dead link.
const SILENCE: Duration = Duration::from_secs(12);
/// Lists make a statement for each mix of filters.
const CACHED_STATEMENTS: usize = 512;

/// The worst that a connection has met since its transaction began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Sound,
    /// The transaction lost out to another, and is worth running again.
    Deadlocked,
    /// The server has said that it will commit nothing more here.
    Refused,
    /// What was sent may or may not have been done.
    Lost,
}

pub struct Link {
    client: Client,
    tokio: Handle,
    /// By whether a row is required, and then by text.
    prepared: RefCell<[HashMap<String, Statement>; 2]>,
    held: RefCell<Vec<Held>>,
    health: Cell<Health>,
    has_begun: Cell<bool>,
    /// Closes the socket even while a statement is unanswered.
    _task: super::Task,
}

struct Held {
    statement: Statement,
    values: Vec<Value<'static>>,
    unless_found: Option<StoreError>,
}

impl Link {
    pub fn new(client: Client, task: super::Task, tokio: Handle) -> Result<Self> {
        let (prepared, held, has_begun) = Default::default();
        let link = Self { client, tokio, prepared, held, has_begun, health: Cell::new(Health::Sound), _task: task };
        // Should a BEGIN ever fail, the statements sent behind it must not commit one by one.
        link.block_on(link.client.batch_execute("SET default_transaction_read_only = on"))?;
        Ok(link)
    }

    pub fn health(&self) -> Health {
        self.health.get()
    }

    /// Whether anything but queries has been sent since the last rollback.
    pub fn has_begun(&self) -> bool {
        self.has_begun.get()
    }

    pub fn is_usable(&self) -> bool {
        self.health() == Health::Sound && !self.client.is_closed()
    }

    /// Sends what is held, and the COMMIT behind it.
    pub fn commit(&self) -> Result<()> {
        self.send("COMMIT", &[], None)?;
        if self.client.is_closed() {
            self.health.set(Health::Refused);
            return Err(StoreError::Unavailable("connection closed".to_owned()));
        }
        let last = self.held.borrow().len() - 1;
        self.send_held().map_err(|(nth, fault)| match (self.health(), fault) {
            (Health::Lost, StoreError::Unavailable(cause)) => StoreError::Uncertain(cause),
            // A server that is told to stop can end a connection just after its commit.
            (Health::Refused, StoreError::Unavailable(cause)) if nth == last => StoreError::Uncertain(cause),
            (_, fault) => fault,
        })
    }

    pub fn roll_back(&self) {
        self.held.take();
        self.has_begun.set(false);
        if matches!(self.health(), Health::Sound | Health::Deadlocked) {
            self.health.set(Health::Sound);
            let _ = self.block_on(self.client.batch_execute("ROLLBACK"));
        }
    }

    fn prepare(&self, text: &str, values: &[Value<'_>], must_find: bool) -> Result<Statement> {
        let prepared = &mut self.prepared.borrow_mut()[usize::from(must_find)];
        if let Some(statement) = prepared.get(text) {
            return Ok(statement.clone());
        }
        let mut ours = text.replace('?', "$");
        if must_find {
            ours = format!("WITH found AS ({ours}) SELECT require_rows(count(*)) FROM found");
        }
        let types: Vec<_> = values.iter().map(type_of).collect();
        let statement = self.block_on(self.client.prepare_typed(&ours, &types))?;
        if prepared.len() >= CACHED_STATEMENTS {
            prepared.clear();
        }
        prepared.insert(text.to_owned(), statement.clone());
        Ok(statement)
    }

    /// On failure, also says which statement failed.
    fn send_held(&self) -> std::result::Result<(), (usize, StoreError)> {
        let held = self.held.take();
        let mut answers = Vec::new();
        for Held { statement, values, .. } in &held {
            // The first poll sends it. Nothing may follow one that could not be sent.
            let mut answer = Box::pin(self.client.execute_raw(statement, values));
            let early = answer.as_mut().now_or_never();
            let has_failed = matches!(early, Some(Err(_)));
            answers.push(early.map_or_else(|| answer.left_future(), |early| future::ready(early).right_future()));
            if has_failed {
                break;
            }
        }
        self.tokio.block_on(async {
            for (nth, (answer, held)) in answers.into_iter().zip(&held).enumerate() {
                self.hear(answer, held.unless_found.as_ref()).await.map_err(|fault| (nth, fault))?;
            }
            Ok(())
        })
    }

    fn block_on<T>(&self, answer: impl Future<Output = Answer<T>>) -> Result<T> {
        self.tokio.block_on(self.hear(answer, None))
    }

    async fn hear<T>(&self, answer: impl Future<Output = Answer<T>>, unless_found: Option<&StoreError>) -> Result<T> {
        let error = match timeout(SILENCE, answer).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error,
            Err(_) => {
                self.health.set(Health::Lost);
                return Err(StoreError::Unavailable(format!("no answer for {} s", SILENCE.as_secs())));
            }
        };
        let Some(said) = error.as_db_error() else {
            self.health.set(Health::Lost);
            return Err(StoreError::Unavailable(cause_of(&error)));
        };
        match (said.code(), unless_found) {
            (&SqlState::NO_DATA_FOUND, Some(otherwise)) => return Err(otherwise.clone()),
            (&SqlState::T_R_DEADLOCK_DETECTED, _) => self.health.set(Health::Deadlocked),
            // This server is now a standby, or a migration has outdated a statement.
            (&SqlState::READ_ONLY_SQL_TRANSACTION | &SqlState::FEATURE_NOT_SUPPORTED, _) => {
                self.health.set(Health::Refused);
            }
            _ if said.parsed_severity() != Some(Severity::Error) => self.health.set(Health::Refused),
            _ => {}
        }
        Err(error.into())
    }
}

type Answer<T> = std::result::Result<T, tokio_postgres::Error>;

impl Connection for Link {
    fn is_postgres(&self) -> bool {
        true
    }

    fn send(&self, statement: &str, values: &[Value<'_>], unless_found: Option<StoreError>) -> Result<()> {
        let statement = self.prepare(statement, values, unless_found.is_some())?;
        let values = values.iter().cloned().map(Value::into_owned).collect();
        self.has_begun.set(true);
        self.held.borrow_mut().push(Held { statement, values, unless_found });
        Ok(())
    }

    fn visit(&self, statement: &str, values: &[Value<'_>], visit: &mut Visit<'_>) -> Result<()> {
        let statement = self.prepare(statement, values, false)?;
        self.send_held().map_err(|(_, fault)| fault)?;
        let mut rows = pin!(self.block_on(self.client.query_raw(&statement, values))?);
        while let Some(row) = self.block_on(rows.try_next())?
            && visit(&Row(&row))?.is_continue()
        {}
        Ok(())
    }
}
