//! Sayso as it comes: full syncs, the sandbox and checkpoints.

use sayso_testkit::*;

use super::{Seen, Server, Watcher};
use crate::processes::Trees;

pub struct Sayso(World);

pub struct Events(EventStream);

impl Server for Sayso {
    const NAME: &str = "Sayso";
    type Watcher = Events;

    fn install() -> Self {
        Self(World::builder([]).api(Api::OpenAi).without_daemon())
    }

    fn start(&mut self) {
        self.0.start_daemon();
    }

    fn kill(&mut self) {
        self.0.kill_daemon();
        self.0.kill_executor();
    }

    fn world(&self) -> &World {
        &self.0
    }

    fn processes(&self) -> Trees {
        Trees::of(&self.0)
    }

    fn shell_call(command: &str) -> Step {
        calls_shell(command)
    }

    fn new_session(&mut self) -> String {
        let made = self.0.post("/sessions", json!({"repo_path": self.0.ws(), "approval_policy": "interactive"})).ok();
        assert_eq!(made["sandbox"], "strict");
        self.0.skip_final_check();
        text(&made["session_id"]).to_owned()
    }

    fn watch(&mut self, session: &str, count: usize) -> Vec<Events> {
        (0..count).map(|_| Events(self.0.session_by_id(session).stream())).collect()
    }

    fn prompt(&mut self, _: &mut Events, session: &str) {
        self.0.session_by_id(session).prompt("go");
    }

    fn approve(&mut self, _: &mut Events, request: &Value) {
        self.0.approve(request);
    }

    fn has_request(&mut self, session: &str) -> bool {
        self.0.pending().iter().any(|request| request["session_id"] == session)
    }
}

impl Watcher for Events {
    fn next(&mut self) -> Seen {
        let mut event = self.0.next_event();
        match text(&event["type"]) {
            "interaction_requested" => Seen::Request(event["interaction"].take()),
            "text_delta" => Seen::Text(text(&event["text"]).to_owned()),
            "turn_ended" => Seen::End,
            _ => Seen::Other,
        }
    }

    fn skip_through(&mut self, words: &str) {
        self.0.fetch_through(words);
    }
}
