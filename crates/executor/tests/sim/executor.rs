//! The real ledger, with commands that only count their runs, and the link to one node.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sayso_core::id::{Incarnation, RunId, ToolCallId};
use sayso_core::protocol::{CallRef, FromExecutor};
use sayso_core::tool::{Outcome, ToolResult};
use sayso_executor::ledger::{Admission, Ledger, Memory};
use serde_json::json;
use tokio::sync::oneshot::{self, error::TryRecvError};

use crate::agent::{Agent, AgentOrder};
use crate::checks;
use crate::world::World;

#[derive(Clone, Debug)]
pub enum Order {
    Start { call: CallRef, is_read: bool },
    Cancel(CallRef),
    Ack(ToolCallId),
    Tell(ToolCallId),
    Agent(RunId, AgentOrder),
}

/// What is on its way is lost with it.
pub struct Link {
    pub node: usize,
    pub orders: VecDeque<Order>,
    pub news: VecDeque<FromExecutor>,
}

struct Process {
    call: CallRef,
    cancelled: oneshot::Receiver<()>,
    /// It does not end until it is told the answer.
    is_asking: bool,
}

pub struct Executor {
    pub ledger: Ledger,
    pub link: Option<Link>,
    running: BTreeMap<ToolCallId, Process>,
    /// Of the calls that change something.
    pub runs: BTreeMap<ToolCallId, u32>,
    crashes: u32,
    pub agent: Agent,
    /// The calls that an outside agent was making when it died.
    pub killed: BTreeSet<ToolCallId>,
}

impl Executor {
    pub fn new() -> Self {
        let ledger = Ledger::new(Memory::blank("first".into()));
        Self {
            ledger,
            link: None,
            running: BTreeMap::new(),
            runs: BTreeMap::new(),
            crashes: 0,
            agent: Agent::default(),
            killed: BTreeSet::new(),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty() && self.ledger.memory().results.is_empty() && self.agent.is_idle()
    }

    /// Gives its incarnation and the calls that run.
    pub fn attach(&mut self, node: usize) -> (Incarnation, Vec<CallRef>) {
        self.agent.attach();
        let mut running = self.ledger.attach();
        running.sort_by_key(|call| call.tool_call_id.clone());
        let news = self.running.values().filter(|process| process.is_asking).map(|process| question(&process.call));
        self.link = Some(Link { node, orders: VecDeque::new(), news: news.collect() });
        self.flush();
        (self.ledger.incarnation().clone(), running)
    }

    pub fn crash(&mut self) {
        self.crashes += 1;
        self.ledger = Ledger::new(Memory::blank(format!("after crash {}", self.crashes).into()));
        (self.link, self.running, self.agent) = Default::default();
    }

    /// A clean exit interrupts what runs, and leaves its memory to the next process.
    pub fn hand_over(&mut self) {
        for id in std::mem::take(&mut self.running).keys() {
            self.ledger.finish(id, ToolResult::new(Outcome::Interrupted, ""));
        }
        self.killed.extend(self.agent.hand_over());
        let memory = serde_json::to_string(&self.ledger.memory()).unwrap();
        (self.ledger, self.link) = (Ledger::new(serde_json::from_str(&memory).unwrap()), None);
    }

    pub fn say(&mut self, news: FromExecutor) {
        self.link.iter_mut().for_each(|link| link.news.push_back(news.clone()));
    }

    fn say_forgotten(&mut self, call: CallRef) {
        self.say(FromExecutor::Finished { call, result: ToolResult::new(Outcome::Unknown, "") });
    }

    /// Sorted, since the ledger's own order is a hash table's.
    fn flush(&mut self) {
        let Some(link) = &mut self.link else { return };
        let mut due: Vec<_> = std::iter::from_fn(|| self.ledger.next_message()).collect();
        due.sort_by_cached_key(|news| format!("{news:?}"));
        link.news.extend(due);
    }
}

fn question(call: &CallRef) -> FromExecutor {
    let questions = serde_json::from_value(json!([{"question": "Sure?"}])).unwrap();
    FromExecutor::Question { call: call.clone(), key: "first".to_owned(), questions }
}

impl World {
    pub fn executor_reads(&mut self) -> bool {
        let Some(order) = self.deliver(|link| &mut link.orders) else { return false };
        self.trace(|| format!("the executor reads {order:?}"));
        match order {
            Order::Start { call, is_read } => self.start(call, is_read),
            Order::Cancel(call) if !self.executor.ledger.cancel(&call) => self.executor.say_forgotten(call),
            Order::Cancel(_) => {}
            Order::Agent(run_id, order) => self.agent_obeys(run_id, order),
            Order::Ack(id) => self.executor.ledger.acknowledge(id),
            Order::Tell(id) => self.executor.running.get_mut(&id).into_iter().for_each(|it| it.is_asking = false),
        }
        self.executor.flush();
        true
    }

    fn start(&mut self, call: CallRef, is_read: bool) {
        match self.executor.ledger.start(&call) {
            Admission::New(cancelled) => {
                if !is_read {
                    *self.executor.runs.entry(call.tool_call_id.clone()).or_default() += 1;
                    checks::calls::may_run(self, &call);
                }
                let is_asking = !is_read && self.chance.percent(15);
                if is_asking {
                    self.executor.say(question(&call));
                }
                self.executor.running.insert(call.tool_call_id.clone(), Process { call, cancelled, is_asking });
            }
            Admission::Known => self.count("a start joined its call"),
            Admission::Forgotten => {
                self.count("a start met a tombstone");
                self.executor.say_forgotten(call);
            }
        }
    }

    pub fn a_call_ends(&mut self) -> bool {
        let ending = self.executor.running.iter_mut().filter_map(|(id, process)| {
            let is_cancelled = process.cancelled.try_recv() == Err(TryRecvError::Closed);
            (is_cancelled || !process.is_asking).then(|| (id.clone(), is_cancelled))
        });
        let Some((id, is_cancelled)) = self.chance.pick(ending) else { return false };
        let outcome = if is_cancelled && self.chance.percent(80) { Outcome::Interrupted } else { Outcome::Ok };
        self.trace(|| format!("the call {id} ends: {outcome:?}"));
        self.executor.running.remove(&id);
        self.executor.ledger.finish(&id, ToolResult::new(outcome, ""));
        self.executor.flush();
        true
    }

    /// The next message on the link, or under faults any of them, and maybe not for the last time.
    pub fn deliver<T: Clone>(&mut self, queue: impl Fn(&mut Link) -> &mut VecDeque<T>) -> Option<T> {
        let queue = queue(self.executor.link.as_mut()?);
        let is_disorderly = !queue.is_empty() && self.chance.percent(self.odds.disorder);
        let message = queue.remove(if is_disorderly { self.chance.below(queue.len()) } else { 0 })?;
        if self.chance.percent(self.odds.disorder) {
            queue.push_back(message.clone());
            self.count("a message was repeated");
        }
        Some(message)
    }
}
