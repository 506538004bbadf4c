//! The executor's memory of the calls that it was sent, which is why none starts twice.
//! Messages are made from it only when the link has room, so a daemon that does not read costs no memory.

use std::collections::{HashMap, HashSet, VecDeque};

use sayso_core::id::{Incarnation, ToolCallId};
use sayso_core::protocol::{CallRef, FromExecutor};
use sayso_core::tool::{Outcome, ToolResult};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::acp::Kept;
use crate::tail::Tail;

/// A tombstone guards against a `Start` that was already on its way, so only recent ones matter.
const MAX_TOMBSTONES: usize = 10_000;

pub struct Ledger {
    incarnation: Incarnation,
    calls: HashMap<ToolCallId, Entry>,
    tombstones: HashSet<ToolCallId>,
    oldest_tombstones: VecDeque<ToolCallId>,
    /// The calls that may have something to send, served in turn.
    due: VecDeque<ToolCallId>,
}

struct Entry {
    call: CallRef,
    state: State,
    tail: Tail,
    /// Whether the present daemon has asked for this call. Output waits for that, so it never arrives out of order.
    joined: bool,
    is_due: bool,
}

enum State {
    Running { cancel: Option<oneshot::Sender<()>> },
    Finished(ToolResult),
}

/// What a `Start` comes to.
pub enum Admission {
    /// Run it, until this resolves.
    New(oneshot::Receiver<()>),
    /// Its output or its result is on the way.
    Known,
    /// It is over, and its result was dropped.
    Forgotten,
}

/// What one process leaves to the next, so that both are the same incarnation.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub incarnation: Incarnation,
    pub tombstones: Vec<ToolCallId>,
    pub results: Vec<(CallRef, ToolResult)>,
    /// Of outside agents.
    #[serde(default)]
    pub runs: Vec<Kept>,
}

impl Memory {
    pub fn blank(incarnation: Incarnation) -> Self {
        Self { incarnation, tombstones: Vec::new(), results: Vec::new(), runs: Vec::new() }
    }
}

impl Ledger {
    pub fn new(memory: Memory) -> Self {
        let mut ledger = Self {
            incarnation: memory.incarnation,
            calls: HashMap::new(),
            tombstones: memory.tombstones.iter().cloned().collect(),
            oldest_tombstones: memory.tombstones.into(),
            due: VecDeque::new(),
        };
        for (call, result) in memory.results {
            ledger.insert(call, State::Finished(result));
        }
        ledger
    }

    pub fn memory(&self) -> Memory {
        let results = self.calls.values().map(|entry| match &entry.state {
            State::Finished(result) => (entry.call.clone(), result.clone()),
            State::Running { .. } => {
                let told = "The executor was stopped before this call ended. It may or may not have taken effect.";
                (entry.call.clone(), ToolResult::new(Outcome::Unknown, told))
            }
        });
        Memory {
            incarnation: self.incarnation.clone(),
            tombstones: self.oldest_tombstones.iter().cloned().collect(),
            results: results.collect(),
            runs: Vec::new(),
        }
    }

    pub fn incarnation(&self) -> &Incarnation {
        &self.incarnation
    }

    /// Begins again with a new daemon: every result is due once more. Gives the calls that run.
    pub fn attach(&mut self) -> Vec<CallRef> {
        self.due.clear();
        let mut running = Vec::new();
        for (id, entry) in &mut self.calls {
            entry.joined = false;
            entry.is_due = matches!(entry.state, State::Finished(_));
            if entry.is_due {
                self.due.push_back(id.clone());
            } else {
                running.push(entry.call.clone());
            }
        }
        running
    }

    pub fn start(&mut self, call: &CallRef) -> Admission {
        let id = &call.tool_call_id;
        if self.tombstones.contains(id) {
            return Admission::Forgotten;
        }
        if let Some(entry) = self.calls.get_mut(id) {
            entry.joined = true;
            entry.tail.rewind();
            self.make_due(id);
            return Admission::Known;
        }
        let (cancel, cancelled) = oneshot::channel();
        self.insert(call.clone(), State::Running { cancel: Some(cancel) });
        Admission::New(cancelled)
    }

    pub fn has_forgotten(&self, id: &ToolCallId) -> bool {
        self.tombstones.contains(id)
    }

    /// Whether a result will follow, which it does unless the call is forgotten.
    pub fn cancel(&mut self, call: &CallRef) -> bool {
        let id = &call.tool_call_id;
        if self.tombstones.contains(id) {
            return false;
        }
        match self.calls.get_mut(id).map(|entry| &mut entry.state) {
            Some(State::Running { cancel }) => *cancel = None,
            Some(State::Finished(_)) => self.make_due(id),
            None => {
                let result = ToolResult::new(Outcome::Cancelled, "The call was cancelled before it started.");
                self.insert(call.clone(), State::Finished(result));
                self.make_due(id);
            }
        }
        true
    }

    pub fn cancel_all(&mut self) {
        for entry in self.calls.values_mut() {
            if let State::Running { cancel } = &mut entry.state {
                *cancel = None;
            }
        }
    }

    /// A call that still runs was settled without us, and nobody waits for it: dropping its entry cancels it.
    pub fn acknowledge(&mut self, id: ToolCallId) {
        if self.calls.remove(&id).is_some_and(|entry| entry.is_due) {
            self.due.retain(|due| *due != id);
        }
        if self.tombstones.insert(id.clone()) {
            self.oldest_tombstones.push_back(id);
        }
        if self.oldest_tombstones.len() > MAX_TOMBSTONES
            && let Some(oldest) = self.oldest_tombstones.pop_front()
        {
            self.tombstones.remove(&oldest);
        }
    }

    pub fn output(&mut self, id: &ToolCallId, offset: u64, text: &str) {
        if let Some(entry) = self.calls.get_mut(id) {
            entry.tail.push(offset, text);
            self.make_due(id);
        }
    }

    pub fn finish(&mut self, id: &ToolCallId, result: ToolResult) {
        if let Some(entry) = self.calls.get_mut(id) {
            entry.state = State::Finished(result);
            self.make_due(id);
        }
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// A call's output goes before its result.
    pub fn next_message(&mut self) -> Option<FromExecutor> {
        while let Some(id) = self.due.pop_front() {
            let Some(entry) = self.calls.get_mut(&id) else { continue };
            if entry.joined
                && let Some((offset, text)) = entry.tail.take_unsent()
            {
                self.due.push_back(id);
                return Some(FromExecutor::Output { call: entry.call.clone(), offset, text });
            }
            entry.is_due = false;
            if let State::Finished(result) = &entry.state {
                entry.tail = Tail::default();
                return Some(FromExecutor::Finished { call: entry.call.clone(), result: result.clone() });
            }
        }
        None
    }

    fn insert(&mut self, call: CallRef, state: State) {
        let id = call.tool_call_id.clone();
        self.calls.insert(id, Entry { call, state, tail: Tail::default(), joined: true, is_due: false });
    }

    fn make_due(&mut self, id: &ToolCallId) {
        if let Some(entry) = self.calls.get_mut(id)
            && !std::mem::replace(&mut entry.is_due, true)
        {
            self.due.push_back(id.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(id: &str) -> CallRef {
        CallRef { session_id: "s".into(), tool_call_id: id.into() }
    }

    fn ledger() -> Ledger {
        Ledger::new(Memory::blank("one".into()))
    }

    #[test]
    fn only_recent_tombstones_are_kept() {
        let mut ledger = ledger();
        (0..=MAX_TOMBSTONES).for_each(|number| ledger.acknowledge(number.to_string().into()));
        assert_eq!(ledger.memory().tombstones.len(), MAX_TOMBSTONES);
        assert!(matches!(ledger.start(&call("1")), Admission::Forgotten));
    }

    #[test]
    fn a_flood_of_output_does_not_hold_back_another_result() {
        let mut ledger = ledger();
        let _running = [ledger.start(&call("loud")), ledger.start(&call("quiet"))];
        ledger.output(&"loud".into(), 0, "y");
        ledger.finish(&"quiet".into(), ToolResult::new(Outcome::Ok, ""));
        assert!(matches!(ledger.next_message(), Some(FromExecutor::Output { .. })));
        ledger.output(&"loud".into(), 1, "y");
        assert!(matches!(ledger.next_message(), Some(FromExecutor::Finished { .. })));
    }

    #[test]
    fn a_call_that_would_not_end_is_handed_over_as_unknown() {
        let mut ledger = ledger();
        let _running = ledger.start(&call("stuck"));
        let mut next = Ledger::new(ledger.memory());
        assert!(matches!(next.start(&call("stuck")), Admission::Known));
        let Some(FromExecutor::Finished { result, .. }) = next.next_message() else { panic!("no result") };
        assert_eq!(result.outcome, Outcome::Unknown);
    }
}
