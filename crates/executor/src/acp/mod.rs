//! The client's side of the Agent Client Protocol, version 1. An outside agent's streams end here, so it never notices
//! a daemon that comes or goes. Messages are read as plain JSON, since agents differ in what they leave out.
//!
//! | File | Job |
//! |---|---|
//! | `host` | one task for each session: loads its agent, gives it runs one at a time, unloads it |
//! | `agent`, `choices`, `connection` | the process, its session, its mode and model, and JSON-RPC |
//! | `run`, `calls`, `requests` | one prompt, and the calls and requests that it leads to |
//! | `report`, `translate`, `questions` | an agent's words for a call or a form, put into ours |
//! | `outbox` | what a run gave, until the daemon has committed it |

mod agent;
mod calls;
mod choices;
mod connection;
mod host;
mod outbox;
#[cfg(test)]
mod properties;
mod questions;
mod report;
mod requests;
mod run;
#[cfg(test)]
mod tests;
mod translate;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::id::SessionId;
use sayso_core::outside::{News, Order, RunRef};
use sayso_core::protocol::FromExecutor;
use tokio::sync::{Notify, mpsc, oneshot};

use self::host::Command;
pub use self::outbox::Kept;
use self::outbox::{Outbox, Outlet};
use crate::service::Shared;

#[derive(Default)]
pub struct Agents {
    hosts: Mutex<HashMap<SessionId, mpsc::UnboundedSender<Command>>>,
    outboxes: Mutex<HashMap<RunRef, Outbox>>,
    changed: Notify,
}

pub fn obey(shared: &Arc<Shared>, run: RunRef, order: Order) {
    let agents = &shared.agents;
    let is_known = agents.outboxes().contains_key(&run);
    match order {
        Order::Prompt(prompt) if !is_known && !shared.has_forgotten(&run.run_id.as_call()) => {
            agents.outboxes().insert(run.clone(), Outbox::default());
            host::send_run(shared, Outlet::new(shared, run), prompt);
        }
        Order::Prompt(_) | Order::Join | Order::Stop if !is_known => forget(shared, run),
        Order::Prompt(_) | Order::Join => drop(agents.outboxes().get_mut(&run).map(Outbox::join)),
        Order::Ack { frame, is_over } => {
            let is_spent = agents.outboxes().get_mut(&run).is_some_and(|outbox| outbox.acknowledge(frame));
            if is_spent || is_over {
                agents.outboxes().remove(&run);
                shared.forget(run.run_id.as_call());
            }
            agents.tell(&run.session_id, Command::Order(run.run_id, if is_over { Order::Stop } else { order }));
        }
        Order::Reply { .. } | Order::Interrupt | Order::Stop => {
            agents.tell(&run.session_id, Command::Order(run.run_id, order));
        }
    }
}

/// The run can no longer start, and the daemon is told that nothing will come of it.
fn forget(shared: &Shared, run: RunRef) {
    shared.agents.outboxes().remove(&run);
    shared.forget(run.run_id.as_call());
    shared.notify(FromExecutor::Agent { run, news: News::Forgotten });
}

impl Agents {
    pub fn new(kept: Vec<Kept>) -> Self {
        Self { outboxes: Mutex::new(kept.into_iter().map(Kept::open).collect()), ..Self::default() }
    }

    /// For the next process: the runs that have ended and are not committed, and the others, which it must not start.
    pub fn hand_over(&self) -> (Vec<Kept>, Vec<RunRef>) {
        let outboxes = self.outboxes();
        let unended = outboxes.iter().filter(|(_, outbox)| !outbox.has_ended()).map(|(run, _)| run.clone());
        (outboxes.iter().filter_map(|(run, outbox)| outbox.keep(run)).collect(), unended.collect())
    }

    /// Begins again with a new daemon: every frame is due once more.
    pub fn attach(&self) {
        self.outboxes().values_mut().for_each(Outbox::attach);
    }

    pub fn has_due(&self) -> bool {
        self.outboxes().values().any(Outbox::has_due)
    }

    /// Frames go first, so that no flood of live text holds back a request.
    pub fn next_message(&self) -> Option<FromExecutor> {
        let mut outboxes = self.outboxes();
        let frames = outboxes.iter_mut().find_map(|(run, outbox)| outbox.next_frames(run));
        frames.or_else(|| outboxes.iter_mut().find_map(|(run, outbox)| outbox.next_live(run)))
    }

    /// Whether a run is under way, if only to wait for a person.
    pub fn has_runs(&self) -> bool {
        self.outboxes().values().any(|outbox| !outbox.has_ended())
    }

    /// How many agents would lose work if they were stopped now.
    pub fn working(&self) -> u64 {
        self.outboxes().values().filter(|outbox| !outbox.has_ended() && !outbox.is_parked).count() as u64
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Ends the session's agent, and with it all that the agent has started, once its run is over.
    pub async fn dismiss(&self, session_id: &SessionId) {
        let (tell, told) = oneshot::channel();
        self.tell(session_id, Command::Dismiss(tell));
        let _ = told.await;
    }

    /// Ends every agent now.
    pub async fn leave(&self) {
        let hosts: Vec<_> = self.hosts().values().cloned().collect();
        hosts.iter().for_each(|host| drop(host.send(Command::Leave)));
        for host in hosts {
            host.closed().await;
        }
    }

    fn tell(&self, session_id: &SessionId, command: Command) {
        if let Some(host) = self.hosts().get(session_id) {
            let _ = host.send(command);
        }
    }

    fn hosts(&self) -> MutexGuard<'_, HashMap<SessionId, mpsc::UnboundedSender<Command>>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn outboxes(&self) -> MutexGuard<'_, HashMap<RunRef, Outbox>> {
        self.outboxes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
