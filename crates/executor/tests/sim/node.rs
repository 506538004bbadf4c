//! A daemon's loop, cut into the steps between which it may die or freeze: decide, commit, act.

use std::collections::{BTreeMap, VecDeque};

use sayso_core::id::{Incarnation, SessionId, ToolCallId};
use sayso_core::outside::News;
use sayso_core::protocol::{CallRef, FromExecutor};
use sayso_core::session::{
    Decided, Effect, Input, State, SubagentLimits, Surroundings, Tree, deadline, decide, decide_further,
    is_stop_overdue, wanted,
};

use crate::agent::{self, AgentOrder};
use crate::executor::Order;
use crate::store::Refused;
use crate::world::World;
use crate::{checks, model};

const SUBAGENTS: SubagentLimits =
    SubagentLimits { max_depth: 2, max_at_once: 2, max_per_turn: 3, max_steps: 3, budget_usd: None };

#[derive(Clone, Debug)]
pub enum Message {
    /// From a client. It is tried once.
    Request(SessionId, Input),
    /// From the model, the executor or the clock. It is kept until it is committed.
    Report(SessionId, Input),
    StillRunning(CallRef),
}

#[derive(Default)]
enum Stage {
    #[default]
    Listening,
    Decided(Message, Decided),
    Committed(Message, Decided),
}

/// All of it is lost in a crash.
#[derive(Default)]
pub struct Node {
    /// The epoch under which it drives, if it thinks that it does.
    pub epoch: Option<u64>,
    pub is_frozen: bool,
    /// What it believes to be attached.
    pub executor: Option<Incarnation>,
    pub mailbox: VecDeque<Message>,
    stage: Stage,
    tree: Tree,
    under_way: Vec<(SessionId, Effect)>,
    /// Replies and inspections in the making. One may still arrive when it is no longer wanted.
    jobs: Vec<(SessionId, Input)>,
}

impl Node {
    pub fn has_unacted_commit(&self) -> bool {
        matches!(self.stage, Stage::Committed(..))
    }

    /// What went over the old link is sent again over the next.
    pub fn relink(&mut self, executor: Option<Incarnation>, root: &SessionId) {
        self.executor = executor;
        self.under_way.retain(|(_, effect)| matches!(effect, Effect::AskModel(_)));
        self.mailbox.push_back(Message::Report(root.clone(), Input::Tick));
    }

    fn reload(&mut self, root: &SessionId) {
        (self.tree, self.under_way) = (Tree::new(), Vec::new());
        self.mailbox.push_back(Message::Report(root.clone(), Input::Tick));
    }
}

impl World {
    pub fn node_steps(&mut self, node: usize) -> bool {
        if self.nodes[node].is_frozen || self.nodes[node].epoch.is_none() {
            return false;
        }
        match std::mem::take(&mut self.nodes[node].stage) {
            Stage::Listening => return self.decide_next(node),
            Stage::Decided(message, decided) => self.commit(node, message, decided),
            Stage::Committed(message, decided) => self.act(node, message, &decided),
        }
        true
    }

    fn decide_next(&mut self, index: usize) -> bool {
        let node = &mut self.nodes[index];
        let Some(mut message) = node.mailbox.pop_front() else { return false };
        let meant = match &message {
            Message::Request(id, _) | Message::Report(id, _) => id.clone(),
            Message::StillRunning(call) => call.session_id.clone(),
        };
        if !node.tree.contains_key(&meant) {
            let held = std::mem::replace(&mut node.tree, self.store.load(&meant));
            node.tree.extend(held);
        }
        let (now, begun) = (self.now, node.under_way.len());
        self.begin_wanted(index, |state| is_stop_overdue(state, now));
        if self.nodes[index].under_way.len() > begun {
            self.count("a stop was first sent when overdue");
        }
        let node = &mut self.nodes[index];
        if node.tree.values().filter_map(deadline).any(|at| at <= self.now) {
            node.mailbox.push_front(std::mem::replace(&mut message, Message::Report(meant.clone(), Input::Tick)));
        }
        let input = match &message {
            Message::Request(_, input) | Message::Report(_, input) => input.clone(),
            Message::StillRunning(_) => Input::Tick,
        };
        let around = self.surroundings(index);
        let outcome = decide(&self.nodes[index].tree, &meant, input, around);
        self.trace(|| format!("node {index} takes {message:?}: {:?}", outcome.as_ref().map(|_| ())));
        match outcome {
            Ok(decided) => self.nodes[index].stage = Stage::Decided(message, self.look_ahead(index, decided)),
            Err(refusal) => checks::requests::may_refuse(self, &message, &refusal),
        }
        true
    }

    fn surroundings(&mut self, node: usize) -> Surroundings {
        Surroundings {
            now: self.now,
            ids: self.chance.ids(),
            executor: self.nodes[node].executor.clone(),
            drafts: BTreeMap::new(),
            may_leave_sandbox: true,
            subagents: SUBAGENTS,
        }
    }

    /// Half of the lone inspections are quick enough for their verdict to share the commit.
    fn look_ahead(&mut self, index: usize, decided: Decided) -> Decided {
        let (node, state) = (&self.nodes[index], &decided.state);
        let is_under_way = |effect: &Effect| node.under_way.contains(&(state.session_id.clone(), effect.clone()));
        let mut due = wanted(state);
        due.retain(|effect| matches!(effect, Effect::Inspect(_)) && !is_under_way(effect));
        let [Effect::Inspect(call)] = &due[..] else { return decided };
        if decided.records.is_empty() || node.executor.is_none() || self.chance.percent(50) {
            return decided;
        }
        self.count("a verdict shared a commit");
        let (inspected, around) = (model::inspection(state, call, &self.store.grants), self.surroundings(index));
        decide_further(&self.nodes[index].tree, decided, inspected, around).expect("a verdict is never refused")
    }

    fn commit(&mut self, node: usize, message: Message, decided: Decided) {
        if decided.parts().iter().all(|part| part.records.is_empty()) {
            self.nodes[node].stage = Stage::Committed(message, decided);
            return;
        }
        if self.chance.percent(self.odds.store_fails) {
            return self.try_again_later(node, message);
        }
        match self.store.append(&decided, self.nodes[node].epoch.unwrap()) {
            Ok(()) => self.stored(&message, &decided),
            Err(Refused::StaleEpoch) => {
                self.count("a stale node was refused");
                return self.stop_node(node);
            }
            Err(Refused::Conflict) => {
                self.nodes[node].reload(&self.root);
                return self.try_again_later(node, message);
            }
        }
        if self.chance.percent(self.odds.store_fails) {
            self.count("a commit was reported as failed");
            self.nodes[node].reload(&self.root);
            return self.try_again_later(node, message);
        }
        self.nodes[node].stage = Stage::Committed(message, decided);
    }

    fn try_again_later(&mut self, node: usize, message: Message) {
        self.trace(|| format!("node {node} hears that its commit failed"));
        if !matches!(message, Message::Request(..)) {
            self.nodes[node].mailbox.push_back(message);
        }
    }

    fn act(&mut self, node: usize, message: Message, decided: &Decided) {
        self.nodes[node].tree.extend(decided.parts().iter().map(|it| (it.state.session_id.clone(), it.state.clone())));
        match message {
            Message::Request(_, input) => self.acknowledged.push((input, decided.clone())),
            Message::Report(_, Input::Finished { tool_call_id, .. }) => self.order(node, Order::Ack(tool_call_id)),
            Message::Report(_, Input::AgentHeard { run_id, first, frames }) => {
                let is_over = decided.state.outside.run.as_ref().is_none_or(|run| run.id != run_id);
                self.order(
                    node,
                    Order::Agent(run_id, AgentOrder::Ack { frame: first + frames.len() as u64 - 1, is_over }),
                );
            }
            Message::Report(session_id, Input::Inspected(inspected)) => {
                let ended = (session_id, Effect::Inspect(inspected.tool_call_id));
                self.nodes[node].under_way.retain(|begun| *begun != ended);
            }
            Message::StillRunning(call) if decided.state.call(&call.tool_call_id).is_none() => {
                self.order(node, Order::Cancel(call));
            }
            Message::Report(..) | Message::StillRunning(_) => {}
        }
        let Node { tree, under_way, .. } = &mut self.nodes[node];
        under_way.retain(|(id, effect)| tree.get(id).is_some_and(|state| wanted(state).contains(effect)));
        self.begin_wanted(node, |_| true);
    }

    fn begin_wanted(&mut self, node: usize, is_meant: impl Fn(&State) -> bool) {
        let states: Vec<State> = self.nodes[node].tree.values().filter(|state| is_meant(state)).cloned().collect();
        for state in &states {
            for effect in wanted(state) {
                let wish = (state.session_id.clone(), effect);
                if !self.nodes[node].under_way.contains(&wish) && self.begin(node, state, &wish.1).is_some() {
                    self.nodes[node].under_way.push(wish);
                }
            }
        }
    }

    fn begin(&mut self, node: usize, state: &State, effect: &Effect) -> Option<()> {
        let (session_id, executor) = (&state.session_id, self.nodes[node].executor.clone());
        let call_ref = |id: &ToolCallId| CallRef { session_id: session_id.clone(), tool_call_id: id.clone() };
        let knows = |id| Some(state.call(id)?.launch()?.incarnation == *executor.as_ref()?);
        let job = match effect {
            Effect::AskModel(_) if state.must_check_context() && executor.is_none() => return None,
            Effect::AskModel(step) => model::reply(self, state, step),
            Effect::Inspect(id) => {
                executor.as_ref().map(|_| Input::Inspected(model::inspection(state, id, &self.store.grants).into()))?
            }
            Effect::StopBackground => executor.as_ref().map(|_| Input::BackgroundStopped)?,
            Effect::Run(id) => {
                let is_read = state.call(id)?.is_read();
                return (knows(id)? || is_read).then(|| self.order(node, Order::Start { call: call_ref(id), is_read }));
            }
            Effect::Tell(id, _) => return knows(id)?.then(|| self.order(node, Order::Tell(id.clone()))),
            Effect::Stop(id) => return knows(id)?.then(|| self.order(node, Order::Cancel(call_ref(id)))),
            Effect::Converse(id) | Effect::Reply(id, _) | Effect::Interrupt(id) | Effect::StopRun(id) => {
                state.outside.run.as_ref().filter(|run| Some(&run.incarnation) == executor.as_ref())?;
                return agent::order_for(effect, state).map(|order| self.order(node, Order::Agent(id.clone(), order)));
            }
            Effect::AwaitExecutor => return None,
            other => panic!("{other:?} is not simulated"),
        };
        self.nodes[node].jobs.push((session_id.clone(), job));
        Some(())
    }

    /// It is lost if the executor has moved on to another node.
    fn order(&mut self, node: usize, order: Order) {
        if let Some(link) = self.executor.link.as_mut().filter(|link| link.node == node) {
            link.orders.push_back(order);
        }
    }

    pub fn a_job_ends(&mut self, node: usize) -> bool {
        let node = &mut self.nodes[node];
        let Some(nth) = self.chance.pick(0..node.jobs.len()).filter(|_| !node.is_frozen) else { return false };
        let (session_id, input) = node.jobs.remove(nth);
        node.mailbox.push_back(Message::Report(session_id, input));
        true
    }

    pub fn node_reads(&mut self) -> bool {
        let Some(node) = self.executor.link.as_ref().map(|link| link.node) else { return false };
        let news = (!self.nodes[node].is_frozen).then(|| self.deliver(|link| &mut link.news)).flatten();
        let (session_id, input) = match news {
            Some(FromExecutor::Finished { call, result }) => {
                (call.session_id, Input::Finished { tool_call_id: call.tool_call_id, result })
            }
            Some(FromExecutor::Question { call, key, questions }) => {
                (call.session_id, Input::CallAsks { tool_call_id: call.tool_call_id, key, questions })
            }
            Some(FromExecutor::Agent { run, news: News::Frames { first, frames } }) => {
                (run.session_id, Input::AgentHeard { run_id: run.run_id, first, frames })
            }
            Some(FromExecutor::Agent { run, .. }) => (run.session_id, Input::AgentLost { run_id: run.run_id }),
            other => return other.is_some(),
        };
        self.nodes[node].mailbox.push_back(Message::Report(session_id, input));
        true
    }
}
