//! One run: a storm of faults that the seed picks, then a calm in which all work must end.

use std::time::Duration;

use sayso_core::event::Event;
use sayso_core::id::SessionId;
use sayso_core::session::{self, Decided, Input, Said, deadline};
use sayso_core::time::Timestamp;
use serde_json::json;

use crate::chance::Chance;
use crate::executor::Executor;
use crate::node::{Message, Node};
use crate::store::Store;
use crate::{Tally, checks};

const STORM_STEPS: usize = 400;
/// Far more than the longest queue of turns takes.
const CALM_STEPS: usize = 100_000;

/// In percent. Each seed has its own mix, and leaves some faults out, so that the others get further.
#[derive(Debug, Default)]
pub struct Odds {
    pub disorder: usize,
    pub store_fails: usize,
    node_fails: usize,
    executor_fails: usize,
    agent_dies: usize,
    time_leaps: usize,
    people_away: usize,
    calls_linger: usize,
}

pub struct World {
    pub chance: Chance,
    pub odds: Odds,
    pub now: Timestamp,
    pub root: SessionId,
    pub store: Store,
    pub nodes: [Node; 2],
    pub executor: Executor,
    /// The requests that got a 2xx, with what their clients were told.
    pub acknowledged: Vec<(Input, Decided)>,
    tally: Tally,
    is_traced: bool,
}

impl World {
    pub fn new(seed: u64, is_traced: bool) -> Self {
        let mut chance = Chance(seed);
        let mut odds = |most| if chance.percent(30) { 0 } else { 1 + chance.below(most) };
        let (disorder, store_fails, time_leaps) = (odds(30), odds(15), odds(12));
        let odds = Odds {
            disorder,
            store_fails,
            node_fails: odds(5),
            executor_fails: odds(4),
            agent_dies: odds(3),
            time_leaps,
            people_away: odds(99),
            calls_linger: odds(95),
        };
        let workspace = json!({"kind": "direct", "path": "/ws", "project": "/ws", "is_git": true, "os": "linux", "user_home": "/u"});
        let origin = json!({
            "owner": "local", "by_admin": true, "executor": "e", "workspace": workspace, "isolation": "sandbox",
            "agent": chance.percent(35).then_some("other"),
        });
        let options = json!({
            "model": "a/model", "approval_policy": "interactive", "plan_mode": chance.percent(10), "max_steps": 6,
            "approval_timeout_seconds": chance.percent(50).then_some(30), "sandbox": "strict", "env": {},
            "budget_usd": chance.percent(30).then_some(4.0),
        });
        let (root, now): (SessionId, _) = (chance.ids().fresh(), Timestamp::from_millis(0));
        let (origin, options) = (serde_json::from_value(origin).unwrap(), serde_json::from_value(options).unwrap());
        let mut store = Store::default();
        store.append(&session::create(root.clone(), origin, options, now), 0).unwrap();
        let (nodes, executor, tally) = (Default::default(), Executor::new(), Tally::new());
        Self { chance, odds, now, root, store, nodes, executor, acknowledged: Vec::new(), tally, is_traced }
    }

    pub fn run(mut self) -> Tally {
        self.attach(0);
        self.nodes[0].mailbox.push_back(Message::Request(self.root.clone(), Input::Prompt(Said::text("go"))));
        for _ in 0..STORM_STEPS {
            self.misfortune();
            let is_quiet = !self.work();
            let is_attended = !self.chance.percent(self.odds.people_away);
            let acts = is_attended && self.chance.percent(if is_quiet { 50 } else { 3 });
            if (acts && !self.someone_answers() && is_quiet) || self.chance.percent(1) {
                self.someone_directs();
            }
        }
        self.calm();
        checks::at_the_end(&self);
        self.tally
    }

    /// Lets one of the parts that have something to do take a step.
    fn work(&mut self) -> bool {
        let first = self.chance.below(13);
        (first..first + 13).any(|part| match part % 13 {
            node @ 0..6 => self.node_steps(node % 2),
            node @ 6..8 => self.a_job_ends(node % 2),
            8 => self.executor_reads(),
            9 => self.node_reads(),
            10 => self.agent_reports(),
            11 => !self.chance.percent(self.odds.calls_linger) && self.agent_steps(),
            _ => !self.chance.percent(self.odds.calls_linger) && self.a_call_ends(),
        })
    }

    fn misfortune(&mut self) {
        let node = self.chance.below(2);
        if self.chance.percent(self.odds.node_fails) && self.chance.percent(60) {
            if self.nodes[node].has_unacted_commit() {
                self.count("a node crashed before acting on a commit");
            }
            self.stop_node(node);
        } else if self.chance.percent(self.odds.node_fails) || self.nodes[node].is_frozen && self.chance.percent(10) {
            self.trace(|| format!("node {node} freezes or thaws"));
            self.nodes[node].is_frozen ^= true;
        }
        if self.chance.percent(self.odds.executor_fails) && self.chance.percent(50) {
            self.cut_link();
            match self.chance.below(3) {
                0 => self.count_and("the executor crashed", Executor::crash),
                1 => self.count_and("the executor handed over", Executor::hand_over),
                _ => {}
            }
        }
        if self.chance.percent(self.odds.agent_dies) {
            self.agent_dies();
        }
        if self.chance.percent(self.odds.time_leaps) {
            let leap = Duration::from_secs(self.chance.below(25) as u64);
            self.pass_until(self.now.plus(leap));
        }
        let is_served = self.executor.link.as_ref().is_some_and(|link| !self.nodes[link.node].is_frozen);
        if !is_served && !self.nodes[node].is_frozen && self.chance.percent(25) {
            if self.chance.percent(80) { self.attach(node) } else { self.take_over(node) }
        }
    }

    /// Nothing is nudged from here on, so a turn that waits for something that will never come is found.
    fn calm(&mut self) {
        self.trace(|| "the faults stop".to_owned());
        self.odds = Odds::default();
        self.nodes.iter_mut().for_each(|node| node.is_frozen = false);
        if self.executor.link.as_ref().is_none_or(|link| self.nodes[link.node].epoch != Some(self.store.epoch)) {
            self.attach(0);
        }
        for _ in 0..CALM_STEPS {
            if !self.work() && !self.someone_answers() {
                let Some(at) = self.store.replayed.values().filter_map(deadline).min() else { return };
                self.pass_until(at);
            }
        }
        panic!("the work does not end");
    }

    fn pass_until(&mut self, time: Timestamp) {
        self.now = self.now.max(time);
        if self.store.replayed.values().filter_map(deadline).any(|at| at <= self.now) {
            let awake = self.nodes.iter_mut().filter(|node| node.epoch.is_some());
            awake.for_each(|node| node.mailbox.push_back(Message::Report(self.root.clone(), Input::Tick)));
        }
    }

    fn attach(&mut self, node: usize) {
        self.cut_link();
        self.take_over(node);
        let (incarnation, running) = self.executor.attach(node);
        self.trace(|| format!("the executor attaches to node {node} as {incarnation}"));
        self.nodes[node].mailbox.extend(running.into_iter().map(Message::StillRunning));
        self.nodes[node].relink(Some(incarnation), &self.root);
    }

    /// The other node is not told.
    fn take_over(&mut self, node: usize) {
        if self.nodes[node].epoch != Some(self.store.epoch) {
            self.store.epoch += 1;
            self.stop_node(node);
            self.nodes[node].epoch = Some(self.store.epoch);
            self.nodes[node].relink(None, &self.root);
            self.trace(|| format!("node {node} takes over"));
        }
    }

    fn cut_link(&mut self) {
        if let Some(link) = self.executor.link.take() {
            self.trace(|| "the link is cut".to_owned());
            self.nodes[link.node].relink(None, &self.root);
        }
    }

    pub fn stop_node(&mut self, node: usize) {
        self.trace(|| format!("node {node} forgets everything"));
        self.executor.link.take_if(|link| link.node == node);
        self.nodes[node] = Node::default();
    }

    pub fn stored(&mut self, message: &Message, decided: &Decided) {
        for part in decided.parts() {
            for record in &part.records {
                self.trace(|| format!("  stored {} {}: {:?}", part.state.session_id, record.seq, record.event));
                match &record.event {
                    Event::ToolResult { result, .. } => self.count(&format!("result {:?}", result.outcome)),
                    Event::TurnEnded { status, .. } => self.count(&format!("turn {status:?}")),
                    Event::ToolStarted { decided_by, .. } if decided_by.grant_id.is_some() => {
                        self.count("a grant started a call");
                    }
                    Event::InteractionResolved { interaction, .. } if part.state.parent.is_none() => {
                        self.count(&format!("request {:?}", interaction.status));
                    }
                    Event::InteractionRequested { .. } if part.state.parent.is_some() => self.count("a subagent asked"),
                    _ => {}
                }
            }
        }
        checks::after_commit(self, message, decided);
    }

    fn count_and(&mut self, what: &str, happen: fn(&mut Executor)) {
        self.trace(|| what.to_owned());
        self.count(what);
        happen(&mut self.executor);
    }

    pub fn count(&mut self, what: &str) {
        *self.tally.entry(what.to_owned()).or_default() += 1;
    }

    pub fn trace(&self, step: impl FnOnce() -> String) {
        if self.is_traced {
            println!("{:.400}", step());
        }
    }
}
