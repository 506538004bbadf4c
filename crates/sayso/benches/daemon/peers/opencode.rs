//! `opencode serve`, through its first API, which is the faster. It has no sandbox, and its snapshots are off.

use std::fs;

use sayso_testkit::*;

use super::{Process, Seen, Server, Watcher};
use crate::processes::Trees;

const SWITCHED_OFF: [&str; 7] =
    ["AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE"];

pub struct Opencode {
    process: Option<Process>,
    world: World,
}

/// Its one stream carries every session.
pub struct Events {
    stream: EventStream,
    session: String,
}

impl Opencode {
    fn api(&self) -> Client {
        self.world.without_token()
    }
}

impl Server for Opencode {
    const NAME: &str = "opencode";
    type Watcher = Events;

    fn install() -> Self {
        let world = World::builder([]).without_daemon();
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": world.model.base_url(Api::OpenAi), "apiKey": MODEL_KEY},
            "models": {"m": {"tool_call": true, "limit": {"context": 200_000, "output": 32_000}}},
        });
        let settings = json!({
            "provider": {"scripted": provider}, "enabled_providers": ["scripted"], "model": "scripted/m",
            "permission": {"bash": "ask"}, "snapshot": false, "lsp": false, "formatter": false,
        });
        world.write(world.user_home().join(".config/opencode/opencode.json"), settings.to_string());
        Self { process: None, world }
    }

    fn start(&mut self) {
        let log = self.world.out().join("log");
        let _ = fs::remove_file(&log);
        let mut command = self.world.command("opencode");
        command.args(["serve", "--hostname", "127.0.0.1", "--port", &self.world.address().port().to_string()]);
        command.envs(SWITCHED_OFF.map(|part| (format!("OPENCODE_DISABLE_{part}"), "1"))).env("OPENCODE_PURE", "1");
        self.process = Some(Process::spawn(&self.world, command));
        wait_until("opencode to listen", || fs::read_to_string(&log).is_ok_and(|log| log.contains("listening on")));
    }

    fn kill(&mut self) {
        self.process = None;
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn processes(&self) -> Trees {
        Process::trees(self.process.as_ref())
    }

    fn shell_call(command: &str) -> Step {
        calls("bash", json!({"command": command, "description": "a command"}))
    }

    /// With a title, it does not ask the model for one.
    fn new_session(&mut self) -> String {
        text(&self.api().post("/session", json!({"title": "a title"})).ok()["id"]).to_owned()
    }

    fn watch(&mut self, session: &str, count: usize) -> Vec<Events> {
        let connect = |_| {
            let mut stream = self.api().stream("/event");
            stream.wait_for("server.connected");
            Events { stream, session: session.to_owned() }
        };
        (0..count).map(connect).collect()
    }

    fn prompt(&mut self, _: &mut Events, session: &str) {
        let parts = json!({"parts": [{"type": "text", "text": "go"}]});
        self.api().post(&format!("/session/{session}/prompt_async"), parts).ok();
    }

    fn approve(&mut self, _: &mut Events, request: &Value) {
        self.api().post(&format!("/permission/{}/reply", text(&request["id"])), json!({"reply": "once"})).ok();
    }

    fn has_request(&mut self, session: &str) -> bool {
        self.api().get("/permission").ok().as_array().unwrap().iter().any(|request| request["sessionID"] == session)
    }
}

impl Watcher for Events {
    fn next(&mut self) -> Seen {
        let event = self.stream.next_event();
        let about = &event["properties"];
        match text(&event["type"]) {
            _ if about["sessionID"] != self.session => Seen::Other,
            "permission.asked" => Seen::Request(about.clone()),
            "message.part.delta" => Seen::Text(text(&about["delta"]).to_owned()),
            "session.idle" => Seen::End,
            _ => Seen::Other,
        }
    }

    fn skip_through(&mut self, words: &str) {
        self.stream.fetch_through(words);
    }
}
