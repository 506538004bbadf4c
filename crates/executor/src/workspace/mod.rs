//! Finds, makes and removes the folders that sessions work in, and publishes their work. Git runs in two ways only:
//! [`confined`] wherever an agent has been, and as [`host`] where it reads nothing that an agent can write.

mod clone;
mod confined;
mod copy;
mod find;
mod fork;
mod host;
mod make;
mod publish;
mod record;
mod remote;
mod remove;
mod repository;
mod unsaved;
mod worktree;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use sayso_core::api::Problem;
use sayso_core::id::SessionId;
use sayso_core::operation::Operation;
use sayso_core::operation::workspace::{Find, List, Make, Measure, Push, Remove, SetUp, Unsaved};
use sayso_core::text::{first_line, last};
use sayso_core::workspace::Workspace;
use serde_json::Value;
use tokio::sync::watch;

#[cfg(test)]
pub use self::find::{describe, find};
use self::record::Record;
pub use self::remove::remove_folder;
use crate::files::resolve;
use crate::operations::{Replied, run, run_blocking, unknown};
use crate::service::Shared;

/// The time that each slow step gets: a clone, a checkout, a set-up command, a push.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// How much of the end of a failed step's output is quoted.
const QUOTED_BYTES: usize = 8000;
const NAMED_AT_MOST: usize = 10;

type Result<T> = std::result::Result<T, Problem>;

#[derive(Default)]
pub struct Workspaces {
    in_use: Mutex<HashMap<SessionId, Weak<Slot>>>,
    /// Git trips over a worktree that another git is adding or removing.
    worktrees: tokio::sync::Mutex<()>,
}

/// Lets the operations on one workspace take turns.
#[derive(Default)]
struct Slot {
    turn: tokio::sync::Mutex<()>,
    /// Stops a clone or a set-up command whose session will never be.
    is_abandoned: watch::Sender<bool>,
}

pub async fn serve(shared: Arc<Shared>, name: &str, body: Value) -> Replied {
    match name {
        Find::NAME => run_blocking(body, move |Find { path }| find::find(&shared.state, &path)).await,
        Make::NAME => run(body, async move |order| make::make(&shared, order).await).await,
        SetUp::NAME => run(body, async move |order| make::set_up(&shared, order).await).await,
        List::NAME => run_blocking(body, move |List {}| Ok(record::list(&shared.state))).await,
        Measure::NAME => run_blocking(body, move |Measure { session_id }| remove::measure(&shared, &session_id)).await,
        Unsaved::NAME => run(body, async move |Unsaved { session_id }| unsaved::ask(&shared, &session_id).await).await,
        Remove::NAME => run(body, async move |order| remove::remove(&shared, order).await).await,
        Push::NAME => run(body, async move |order| publish::publish(&shared, order).await).await,
        _ => Err(unknown(name)),
    }
}

/// The error is written for the model.
pub fn check_present(workspace: &Workspace) -> std::result::Result<(), String> {
    let path = Path::new(&workspace.path);
    if path.is_dir() && resolve(path).real == path {
        return Ok(());
    }
    Err(format!(
        "The working directory {} has been removed or moved. Tell the user: no tool works until it is back.",
        workspace.path
    ))
}

impl Workspaces {
    fn slot(&self, session_id: &SessionId) -> Arc<Slot> {
        let mut in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|_, slot| slot.strong_count() > 0);
        let slot = in_use.get(session_id).and_then(Weak::upgrade).unwrap_or_default();
        in_use.insert(session_id.clone(), Arc::downgrade(&slot));
        slot
    }
}

impl Slot {
    async fn abandoned(&self) {
        let _ = self.is_abandoned.subscribe().wait_for(|is_abandoned| *is_abandoned).await;
    }
}

/// Does file work on a thread of its own, with a copy of the record.
async fn on_thread<T: Send + 'static>(
    shared: &Arc<Shared>,
    record: &Record,
    work: impl FnOnce(&Shared, &Record) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (shared, record) = (Arc::clone(shared), record.clone());
    tokio::task::spawn_blocking(move || work(&shared, &record)).await.map_err(cannot("finish"))?
}

/// For a fault of the machine, not of the request.
fn cannot<E: Display>(what: impl Display) -> impl FnOnce(E) -> Problem {
    move |cause| Problem::new("unavailable", format!("cannot {what}: {cause}"))
}

fn failed(code: &str, step: &str, output: &str) -> Problem {
    let output = output.trim();
    let end = last(output, QUOTED_BYTES);
    Problem::new(code, format!("{step} failed:\n{}{end}", if end.len() < output.len() { "…" } else { "" }))
}

/// Names the first few, for a message.
fn some_of(paths: &[String]) -> String {
    let named: Vec<_> = paths.iter().take(NAMED_AT_MOST).map(|path| first_line(path, 200)).collect();
    match paths.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
