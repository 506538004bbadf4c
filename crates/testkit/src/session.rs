//! Handles on a session and on a turn. They hold only ids, so they stay good across restarts of the daemon.

use serde_json::{Value, json};

use crate::wait::patiently;
use crate::{Client, EventStream, items, text, wait_for};

#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    client: Client,
}

#[derive(Clone, Debug)]
pub struct Turn {
    pub id: String,
    pub session: Session,
}

impl Session {
    pub(crate) fn new(client: Client, id: &str) -> Self {
        Self { id: id.to_owned(), client }
    }

    /// `/sessions/ID` and then `rest`, such as `/cancel` or nothing.
    pub fn path(&self, rest: &str) -> String {
        format!("/sessions/{}{rest}", self.id)
    }

    /// The session as it is now.
    #[track_caller]
    pub fn get(&self) -> Value {
        self.client.get(&self.path("")).ok()
    }

    #[track_caller]
    pub fn update(&self, patch: Value) -> Value {
        self.client.patch(&self.path(""), patch).ok()
    }

    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> Turn {
        self.turn_by_id(text(&self.client.post(&self.path("/prompt"), json!({"prompt": prompt})).ok()["turn_id"]))
    }

    pub fn turn_by_id(&self, id: &str) -> Turn {
        Turn { id: id.to_owned(), session: self.clone() }
    }

    /// Cancels every turn.
    #[track_caller]
    pub fn cancel(&self) -> Value {
        self.client.post(&self.path("/cancel"), json!({})).ok()
    }

    #[track_caller]
    pub fn close(&self) -> Value {
        self.client.delete(&self.path("")).ok()
    }

    /// Its history, and then whatever happens.
    #[track_caller]
    pub fn stream(&self) -> EventStream {
        self.client.stream(&self.path("/events?after=0"))
    }

    /// Every stored event, oldest first.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        let mut events: Vec<Value> = Vec::new();
        loop {
            let after = events.last().map_or(json!(0), |event| event["seq"].clone());
            let page = self.client.get(&self.path(&format!("/events?after={after}"))).ok();
            events.extend_from_slice(items(&page["events"]));
            if page["next_cursor"].is_null() {
                return events;
            }
        }
    }

    /// The stored events of one `type`.
    #[track_caller]
    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        of_type(self.events(), kind)
    }

    /// Waits until a field of the session has this value: `wait_for("waiting_for", "executor")`.
    #[track_caller]
    pub fn wait_for(&self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_for(&format!("the session's {field} to be {value}"), || Some(self.get()).filter(|now| now[field] == value))
    }
}

impl Turn {
    /// The turn as it is now, with its `status` and `final_answer`.
    #[track_caller]
    pub fn get(&self) -> Value {
        self.session.client.get(&self.session.path(&format!("/turns/{}", self.id))).ok()
    }

    #[track_caller]
    pub fn cancel(&self) -> Value {
        self.session.client.post(&self.session.path("/cancel"), json!({"turn_id": self.id})).ok()
    }

    /// Its stored events so far.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        self.session.events().into_iter().filter(|event| event["turn_id"] == self.id).collect()
    }

    #[track_caller]
    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        of_type(self.events(), kind)
    }

    /// Waits for the turn's oldest pending request, and gives the whole interaction.
    #[track_caller]
    pub fn wait_for_request(&self) -> Value {
        self.wait_for_requests(1).remove(0)
    }

    /// Waits until at least `count` requests are pending at once.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Value> {
        self.watch("a request", |events| Some(pending(events)).filter(|pending| pending.len() >= count))
    }

    /// Waits for the turn's first stored event of this `type`.
    #[track_caller]
    pub fn wait_for_event(&self, kind: &str) -> Value {
        self.watch(kind, |events| events.iter().find(|event| event["type"] == kind).cloned())
    }

    /// Waits for `turn_ended`, whatever its `status`, and gives that event.
    #[track_caller]
    pub fn wait_for_turn_end(&self) -> Value {
        self.wait_for_event("turn_ended")
    }

    /// Waits for the end, which must be `completed`, and gives the final answer.
    #[track_caller]
    pub fn wait_for_answer(&self) -> String {
        assert_eq!(self.wait_for_turn_end()["status"], "completed", "{}", listing(&self.events()));
        self.get()["final_answer"].as_str().unwrap_or_default().to_owned()
    }

    /// Approves every request until the turn ends, and gives the requests.
    #[track_caller]
    pub fn approve_all(&self) -> Vec<Value> {
        let mut approved = Vec::new();
        let next = |events: &[Value]| match pending(events).into_iter().next() {
            None => has_ended(events).then_some(None),
            request => Some(request),
        };
        while let Some(request) = self.watch("a request or the end", next) {
            self.session.client.approve(&request);
            approved.push(request);
        }
        approved
    }

    /// Waits for the end, and gives the `tool_result` events in the order of their calls.
    #[track_caller]
    pub fn tool_results(&self) -> Vec<Value> {
        self.wait_for_turn_end();
        let results = self.events_of("tool_result");
        let result =
            |call: &Value| results.iter().find(|result| result["tool_call_id"] == call["tool_call_id"]).cloned();
        self.events_of("tool_call").iter().filter_map(result).collect()
    }

    /// Waits for the end of a turn that must have made one call, and gives its `tool_result` event.
    #[track_caller]
    pub fn tool_result(&self) -> Value {
        let mut results = self.tool_results();
        assert_eq!(results.len(), 1, "expected one result in:\n{}", listing(&self.events()));
        results.remove(0)
    }

    #[track_caller]
    fn watch<T>(&self, what: &str, look: impl Fn(&[Value]) -> Option<T>) -> T {
        let mut events = Vec::new();
        let outcome = patiently(|| {
            events = self.events();
            look(&events).map(Some).or(has_ended(&events).then_some(None))
        });
        let Some(found) = outcome.flatten() else { panic!("waited in vain for {what} in:\n{}", listing(&events)) };
        found
    }
}

fn of_type(events: Vec<Value>, kind: &str) -> Vec<Value> {
    events.into_iter().filter(|event| event["type"] == kind).collect()
}

fn has_ended(events: &[Value]) -> bool {
    events.iter().any(|event| event["type"] == "turn_ended")
}

fn pending(events: &[Value]) -> Vec<Value> {
    let requests = |kind| events.iter().filter(move |event| event["type"] == kind).map(|event| &event["interaction"]);
    let is_open = |asked: &&Value| {
        requests("interaction_resolved").all(|resolved| resolved["interaction_id"] != asked["interaction_id"])
    };
    requests("interaction_requested").filter(is_open).cloned().collect()
}

/// One line for each event, short enough to read in a failure.
pub(crate) fn listing(events: &[Value]) -> String {
    events.iter().map(|event| format!("{:.600}\n", event.to_string())).collect()
}
