//! One task for each session whose agent is loaded. It does one thing at a time, so an unloading never races a prompt,
//! and no second process starts before the first is gone.

use std::future::pending;
use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::id::{RunId, SessionId};
use sayso_core::outside::{Ending, Order, Prompt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::agent::{Agent, Terms};
use super::outbox::Outlet;
use super::run;
use crate::service::Shared;

pub enum Command {
    Run(Outlet, Box<Prompt>),
    Order(RunId, Order),
    /// It is answered by being dropped.
    Dismiss(oneshot::Sender<()>),
    Leave,
}

pub struct Mailbox {
    commands: mpsc::UnboundedReceiver<Command>,
    next_run: Option<(Outlet, Box<Prompt>)>,
    dismissals: Vec<oneshot::Sender<()>>,
    is_leaving: bool,
}

pub fn send_run(shared: &Arc<Shared>, outlet: Outlet, prompt: Box<Prompt>) {
    let (session_id, mut hosts) = (outlet.run.session_id.clone(), shared.agents.hosts());
    if hosts.get(&session_id).is_none_or(mpsc::UnboundedSender::is_closed) {
        let (sender, commands) = mpsc::unbounded_channel();
        hosts.insert(session_id.clone(), sender);
        let mailbox = Mailbox { commands, next_run: None, dismissals: Vec::new(), is_leaving: false };
        tokio::spawn(host(shared.clone(), session_id.clone(), mailbox));
    }
    let _ = hosts[&session_id].send(Command::Run(outlet, prompt));
}

impl Mailbox {
    /// The next order for this run, or `None` if the executor is leaving. Cancel-safe.
    pub async fn order_for(&mut self, run_id: &RunId) -> Option<Order> {
        while !self.is_leaving {
            match self.commands.recv().await? {
                Command::Order(id, order) if id == *run_id => return Some(order),
                // The daemon has given up on this one.
                command @ Command::Run(..) => {
                    self.put_by(command);
                    return Some(Order::Stop);
                }
                command => self.put_by(command),
            }
        }
        None
    }

    fn put_by(&mut self, command: Command) {
        match command {
            Command::Run(outlet, prompt) => self.next_run = Some((outlet, prompt)),
            Command::Order(id, Order::Stop) => {
                if let Some((outlet, _)) = self.next_run.take_if(|(outlet, _)| outlet.run.run_id == id) {
                    outlet.end(Ending::Done);
                }
            }
            Command::Order(..) => {}
            Command::Dismiss(tell) => self.dismissals.push(tell),
            Command::Leave => self.is_leaving = true,
        }
    }
}

async fn host(shared: Arc<Shared>, session_id: SessionId, mut mailbox: Mailbox) {
    let mut loaded: Option<Agent> = None;
    loop {
        if mailbox.is_leaving || !mailbox.dismissals.is_empty() {
            unload(&shared, loaded.take()).await;
            mailbox.dismissals.clear();
        }
        if let Some((outlet, prompt)) = mailbox.next_run.take() {
            loaded = take_run(loaded, outlet, &prompt, &mut mailbox).await;
        } else if let Some(agent) = &mut loaded {
            match idle(agent, &mut mailbox).await {
                Some(command) => mailbox.put_by(command),
                None => unload(&shared, loaded.take()).await,
            }
        } else {
            // Runs are sent under this lock, so none is lost.
            let mut hosts = shared.agents.hosts();
            let Ok(command) = mailbox.commands.try_recv() else { return drop(hosts.remove(&session_id)) };
            drop(hosts);
            mailbox.put_by(command);
        }
    }
}

/// Gives the next command, or `None` once the agent has died or been idle for long enough.
async fn idle(agent: &mut Agent, mailbox: &mut Mailbox) -> Option<Command> {
    let since = Instant::now();
    loop {
        let until = agent.unload_at(since);
        tokio::select! {
            // An agent that has died is noticed before it is given a run.
            biased;
            incoming = agent.connection.next() => agent.overhear(incoming.ok()?),
            command = mailbox.commands.recv() => return command,
            () = wait_until(until) => return None,
        }
        if !mailbox.commands.is_empty() {
            return mailbox.commands.recv().await;
        }
    }
}

async fn unload(shared: &Shared, agent: Option<Agent>) {
    if let Some(agent) = agent {
        agent.connection.close(&shared.commands).await;
    }
}

/// Gives the agent, if it is still there afterwards.
async fn take_run(loaded: Option<Agent>, outlet: Outlet, prompt: &Prompt, mailbox: &mut Mailbox) -> Option<Agent> {
    let stopped = async {
        loop {
            match mailbox.order_for(&outlet.run.run_id).await {
                Some(Order::Stop) => return Ending::Done,
                Some(_) => {}
                None => return Ending::Lost,
            }
        }
    };
    let ready = tokio::select! {
        biased;
        ending = stopped => Err(ending),
        ready = make_ready(loaded, &outlet, prompt) => ready.map_err(|problem| Ending::Failed { problem }),
    };
    match ready {
        Ok(agent) => run::converse(agent, outlet, prompt, mailbox).await,
        Err(ending) => {
            outlet.end(ending);
            None
        }
    }
}

async fn make_ready(mut loaded: Option<Agent>, outlet: &Outlet, prompt: &Prompt) -> Result<Agent, Problem> {
    unload(&outlet.shared, loaded.take_if(|agent| agent.terms != Terms::of(prompt))).await;
    let mut agent = match loaded {
        Some(agent) => agent,
        None => Agent::start(outlet, prompt).await?,
    };
    agent.choose(prompt.plan_mode, prompt.model.as_deref()).await?;
    Ok(agent)
}

/// Never, for no deadline.
pub async fn wait_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}
