//! Keeps servers: starts one when it is needed, stops it when it is idle, and remembers its tools in between, so that
//! a turn neither waits for a stopped server nor sees its tools come and go.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use sayso_core::api::McpState;
use sayso_core::operation::mcp::{Describe, Dismiss, Effort, Permitted, Report};
use sayso_core::protocol::Place;
use sayso_core::tool::Access;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::catalogue::{Catalogue, MAX_TOOLS};
use super::connection::Connection;
use super::lock;
use super::recipe::Recipe;
use super::stdio::Traces;
use crate::service::Shared;

/// A server that is fetched at its first start needs this long.
const START_LIMIT: Duration = Duration::from_secs(120);
/// How far into a server's first start turns wait for it, and into a start after a failure.
const FIRST_WAIT: Duration = Duration::from_secs(15);
const RETRY_WAIT: Duration = Duration::from_secs(1);
/// How long they wait for a list of tools in place of one that has run out.
const REFRESH_WAIT: Duration = Duration::from_secs(1);
const CHECK_WAIT: Duration = Duration::from_secs(30);
const IDLE_LIMIT: Duration = Duration::from_secs(15 * 60);
const IDLE_CHECK: Duration = Duration::from_secs(10);
/// The least time between two listings of a server's tools.
const LIST_PAUSE: Duration = Duration::from_millis(200);
/// Beyond this many, the stopped server that was used longest ago is forgotten.
const MAX_REMEMBERED: usize = 512;

#[derive(Default)]
pub struct Pool(Mutex<Vec<Arc<Slot>>>);

pub struct Slot {
    pub recipe: Recipe,
    status: watch::Sender<Status>,
    used_at: Mutex<Instant>,
}

#[derive(Default)]
struct Status {
    phase: Phase,
    catalogue: Option<Arc<Catalogue>>,
    /// When the catalogue of a server that has stopped runs out, if it said.
    stale_at: Option<Instant>,
    failure: Option<String>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Stopped,
    Starting {
        wait_until: Instant,
    },
    Running(Arc<Connection>),
}

pub async fn describe(shared: &Arc<Shared>, Describe { place, env, servers, effort }: Describe) -> Vec<Report> {
    let Some(env) = env else {
        return servers.iter().map(|permitted| shared.mcp.pool.last_report(permitted, &place)).collect();
    };
    let (recipes, pool) = (servers.iter().map(|permitted| Recipe::new(permitted, &place, &env)), &shared.mcp.pool);
    let slots: Vec<Result<Arc<Slot>, String>> = recipes.map(|recipe| Ok(pool.slot(recipe?))).collect();
    let is_wanted = |slot: &&Arc<Slot>| match effort {
        Effort::Look => false,
        Effort::Learn => slot.status.borrow().needs_a_start_to_list(),
        Effort::Check => true,
    };
    // All start before any is waited for.
    let starts: Vec<_> = slots.iter().flatten().filter(is_wanted).map(|slot| (slot, slot.start(shared))).collect();
    if effort != Effort::Look {
        let _ = timeout(REFRESH_WAIT, join_all(slots.iter().flatten().map(|slot| slot.refresh()))).await;
    }
    for (slot, wait_until) in starts {
        let deadline = if effort == Effort::Check { Instant::now() + CHECK_WAIT } else { wait_until };
        let _ = timeout_at(deadline, slot.settled()).await;
    }
    let failed = |failure| Report { state: McpState::Failed, failure, tools: Vec::new(), warnings: Vec::new() };
    slots
        .into_iter()
        .map(|slot| slot.map_or_else(|cause| failed(Some(cause)), |slot| slot.status.borrow().report()))
        .collect()
}

impl Pool {
    pub fn slot(&self, recipe: Recipe) -> Arc<Slot> {
        let mut slots = lock(&self.0);
        if let Some(slot) = slots.iter().find(|slot| slot.recipe == recipe) {
            return Arc::clone(slot);
        }
        // The same server as it was defined before may hold a port or a lock.
        let is_replaced = |Recipe { permitted, place, .. }: &Recipe| {
            (&permitted.owner, &permitted.name, &place.workspace)
                == (&recipe.permitted.owner, &recipe.permitted.name, &recipe.place.workspace)
                && permitted.server != recipe.permitted.server
        };
        slots.extract_if(.., |slot| is_replaced(&slot.recipe)).for_each(|slot| slot.stop());
        let stopped = slots.iter().enumerate().filter(|(_, slot)| matches!(slot.status.borrow().phase, Phase::Stopped));
        if slots.len() >= MAX_REMEMBERED
            && let Some((oldest, _)) = stopped.min_by_key(|(_, slot)| *lock(&slot.used_at))
        {
            slots.swap_remove(oldest);
        }
        let slot = Arc::new(Slot { recipe, status: watch::Sender::default(), used_at: Mutex::new(Instant::now()) });
        slots.push(Arc::clone(&slot));
        slot
    }

    fn last_report(&self, permitted: &Permitted, place: &Place) -> Report {
        let slots = lock(&self.0);
        let is_same = |recipe: &Recipe| recipe.permitted == *permitted && recipe.place.workspace == place.workspace;
        let last = slots.iter().filter(|slot| is_same(&slot.recipe)).max_by_key(|slot| *lock(&slot.used_at));
        last.map_or_else(|| Status::default().report(), |slot| slot.status.borrow().report())
    }

    pub fn dismiss(&self, Dismiss { owner, project, name }: &Dismiss) {
        let is_named = |Recipe { permitted, place, .. }: &Recipe| {
            (&permitted.owner, &permitted.name, &place.workspace.project) == (owner, name, project)
        };
        lock(&self.0).extract_if(.., |slot| is_named(&slot.recipe)).for_each(|slot| slot.stop());
    }
}

impl Slot {
    /// Starts the server if need be.
    pub async fn connect(self: &Arc<Self>, shared: &Arc<Shared>) -> Result<(Arc<Connection>, Arc<Catalogue>), String> {
        self.start(shared);
        self.settled().await;
        match &*self.status.borrow() {
            Status { phase: Phase::Running(connection), catalogue: Some(catalogue), .. } => {
                Ok((Arc::clone(connection), Arc::clone(catalogue)))
            }
            Status { failure, .. } => Err(failure.clone().unwrap_or_else(|| "it was stopped".to_owned())),
        }
    }

    /// Gives later calls a fresh server. This one ends when the calls that use it have.
    pub fn retire(&self, connection: &Arc<Connection>) {
        if self.status.borrow().runs(connection) {
            self.stop();
        }
    }

    /// A cause, with what the server last printed and without its secrets.
    pub fn explain(&self, cause: &str, traces: &Traces) -> String {
        let tail = traces.tail();
        self.recipe.mask(if tail.is_empty() { cause.to_owned() } else { format!("{cause}. It last printed:\n{tail}") })
    }

    fn stop(&self) {
        self.status.send_modify(|status| {
            if let Phase::Running(connection) = std::mem::take(&mut status.phase) {
                status.stale_at = connection.stale_at();
            }
        });
    }

    /// Gives the time until which a turn should wait for it.
    fn start(self: &Arc<Self>, shared: &Arc<Shared>) -> Instant {
        *lock(&self.used_at) = Instant::now();
        let wait_until = match &*self.status.borrow() {
            Status { phase: Phase::Starting { wait_until }, .. } => return *wait_until,
            Status { phase: Phase::Running(connection), .. } if !connection.is_closed() => return Instant::now(),
            Status { failure: Some(_), .. } => Instant::now() + RETRY_WAIT,
            Status { catalogue: Some(_), .. } => Instant::now() + REFRESH_WAIT,
            Status { failure: None, .. } => Instant::now() + FIRST_WAIT,
        };
        self.status.send_modify(|status| status.phase = Phase::Starting { wait_until });
        tokio::spawn(Arc::clone(self).keep(Arc::clone(shared)));
        wait_until
    }

    /// Has a running server list its tools again, if its last list has run out.
    async fn refresh(&self) {
        let mut changes = self.status.subscribe();
        match &changes.borrow().phase {
            Phase::Running(connection) if !connection.is_closed() && has_passed(connection.stale_at()) => {
                connection.doubt_tools();
            }
            Phase::Running(_) | Phase::Starting { .. } | Phase::Stopped => return,
        }
        let _ = changes.changed().await;
    }

    async fn settled(&self) {
        let _ = self.status.subscribe().wait_for(|status| !matches!(status.phase, Phase::Starting { .. })).await;
    }

    async fn keep(self: Arc<Self>, shared: Arc<Shared>) {
        let opened = tokio::select! {
            opened = self.open(&shared) => opened,
            () = self.settled() => return,
        };
        let (connection, catalogue) = match opened {
            Ok((connection, catalogue)) => (Arc::new(connection), Some(Arc::new(catalogue))),
            Err(failure) => {
                return self
                    .status
                    .send_modify(|status| (status.phase, status.failure) = (Phase::Stopped, Some(failure)));
            }
        };
        let phase = Phase::Running(Arc::clone(&connection));
        self.status.send_replace(Status { phase, catalogue, ..Status::default() });
        let mut changes = self.status.subscribe();
        tokio::select! {
            _ = async { tokio::join!(connection.subscribe(), self.follow_tools(&connection)) } => {}
            () = self.idle(&connection) => self.retire(&connection),
            () = async { drop(changes.wait_for(|status| !status.runs(&connection)).await) } => {}
        }
    }

    async fn open(&self, shared: &Arc<Shared>) -> Result<(Connection, Catalogue), String> {
        let (limit, mut traces) = (START_LIMIT.min(self.recipe.timeout().max(FIRST_WAIT)), Traces::default());
        let open = async {
            let connection = Connection::open(shared, &self.recipe, &mut traces).await?;
            let catalogue = Catalogue::new(self.recipe.name(), connection.list_tools(MAX_TOOLS).await?);
            Ok((connection, catalogue))
        };
        let opened = timeout(limit, open).await;
        opened.unwrap_or_else(|_| Err(format!("it was not ready within {} s", limit.as_secs()))).map_err(|cause| {
            let is_confined = self.recipe.permitted.access == Access::Network && self.recipe.server.url.is_none();
            let hint = if is_confined {
                " (a project's server runs in the sandbox; one in the settings does not)"
            } else {
                ""
            };
            self.explain(&format!("{cause}{hint}"), &traces)
        })
    }

    async fn follow_tools(&self, connection: &Connection) {
        loop {
            connection.tools_changed().await;
            if let Ok(Ok(listed)) = timeout(START_LIMIT, connection.list_tools(MAX_TOOLS)).await {
                let catalogue = Arc::new(Catalogue::new(self.recipe.name(), listed));
                self.status.send_modify(|status| status.catalogue = Some(catalogue));
            }
            sleep(LIST_PAUSE).await;
        }
    }

    /// Returns once the server has had no call for long, has died, or has lost its workspace.
    async fn idle(&self, connection: &Arc<Connection>) {
        while lock(&self.used_at).elapsed() < IDLE_LIMIT
            && !connection.is_closed()
            && tokio::fs::try_exists(&self.recipe.place.workspace.path).await.unwrap_or(true)
        {
            sleep(IDLE_CHECK).await;
            // The status and this task hold one each. Any other is a call's.
            if Arc::strong_count(connection) > 2 {
                *lock(&self.used_at) = Instant::now();
            }
        }
    }
}

fn has_passed(time: Option<Instant>) -> bool {
    time.is_some_and(|time| time <= Instant::now())
}

impl Status {
    fn report(&self) -> Report {
        let Self { phase, catalogue, failure, .. } = self;
        let state = match phase {
            Phase::Starting { .. } => McpState::Starting,
            Phase::Running(connection) if !connection.is_closed() => McpState::Running,
            Phase::Stopped if failure.is_some() => McpState::Failed,
            Phase::Running(_) | Phase::Stopped => McpState::Stopped,
        };
        let (tools, warnings) =
            catalogue.as_ref().map(|known| (known.specs(), known.warnings.clone())).unwrap_or_default();
        Report { state, failure: failure.clone(), tools, warnings }
    }

    fn needs_a_start_to_list(&self) -> bool {
        self.catalogue.is_none() || has_passed(self.stale_at)
    }

    fn runs(&self, connection: &Arc<Connection>) -> bool {
        matches!(&self.phase, Phase::Running(running) if Arc::ptr_eq(running, connection))
    }
}
