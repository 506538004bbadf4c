//! What must hold of any session's log at any moment, whatever the test was about.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// How a session's stored events break Sayso's promises, if they do: `seq` has no gaps, a call starts at most once,
/// and a turn ends once, after each of its calls has had one result and each of its requests one resolution.
pub fn broken_promise(events: &[Value]) -> Option<String> {
    let mut turns: HashMap<&Value, TurnSoFar> = HashMap::new();
    let mut seq = 0;
    events.iter().find_map(|event| {
        // Only a reset jumps ahead.
        let is_reset = event["type"] == "reset" && event["to_seq"] == seq;
        seq = event["seq"].as_u64().filter(|_| is_reset).unwrap_or_default().max(seq + 1);
        let fault = if event["seq"] != seq {
            Some("leaves a gap in seq")
        } else if event["turn_id"].is_null() {
            None
        } else {
            turns.entry(&event["turn_id"]).or_default().fault(event)
        };
        fault.map(|fault| format!("event {seq} ({}) {fault}", event["type"]))
    })
}

#[derive(Default)]
struct TurnSoFar<'a> {
    seen: HashSet<&'a Value>,
    open: HashSet<&'a Value>,
    started: HashSet<&'a Value>,
    ended: bool,
}

impl<'a> TurnSoFar<'a> {
    fn fault(&mut self, event: &'a Value) -> Option<&'static str> {
        if self.ended {
            return Some("follows the end of its turn");
        }
        let id = event.get("tool_call_id").unwrap_or(&event["interaction"]["interaction_id"]);
        let (holds, fault) = match event["type"].as_str()? {
            "tool_call" | "interaction_requested" => (self.seen.insert(id) && self.open.insert(id), "repeats an id"),
            "tool_result" | "interaction_resolved" => (self.open.remove(id), "answers nothing that is open"),
            "tool_started" => (self.open.contains(id) && self.started.insert(id), "starts a call that may not start"),
            "turn_ended" => {
                self.ended = true;
                (self.open.is_empty(), "leaves a call or a request open")
            }
            _ => return None,
        };
        (!holds).then_some(fault)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// One turn whose events all concern the same call.
    fn log(kinds: &str) -> Vec<Value> {
        let event = |(kind, seq)| json!({"type": kind, "seq": seq, "turn_id": "t", "tool_call_id": "c"});
        kinds.split(' ').zip(1..).map(event).collect()
    }

    #[test]
    fn each_broken_promise_is_named() {
        assert_eq!(broken_promise(&log("tool_call tool_started tool_result turn_ended")), None);
        for (events, fault) in [
            (log("tool_call turn_ended"), "leaves a call or a request open"),
            (log("interaction_requested turn_ended"), "leaves a call or a request open"),
            (log("tool_call tool_result tool_result"), "answers nothing"),
            (log("tool_call tool_started tool_started"), "may not start"),
            (log("turn_ended turn_ended"), "follows the end"),
            (log("turn_queued turn_started").split_off(1), "gap in seq"),
        ] {
            assert!(broken_promise(&events).is_some_and(|found| found.contains(fault)), "{fault}");
        }
    }
}
