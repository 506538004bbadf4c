//! The state and its picture, on ratatui's test backend and a clock that the test moves.

mod requests;
mod transcript;
mod writing;

use std::time::{Duration, Instant};

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use sayso_core::api::NewSession;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::app::{App, News, Order, Setting};
use super::composer::Composer;
use super::jobs::Job;
use super::view;
use crate::terminal::keys::{Key, decode};

const TIME: &str = "2027-01-31T09:00:00Z";

struct Rig {
    app: App,
    size: (u16, u16),
    now: Instant,
    seq: u64,
}

fn made<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn usage() -> Value {
    json!({"input_tokens": 900, "output_tokens": 100, "cache_read_tokens": 0, "cache_write_tokens": 0, "cost_usd": 0.25})
}

fn session(id: &str, status: &str) -> Value {
    json!({
        "session_id": id, "owner": "local", "title": format!("title of {id}"), "status": status, "agent": "builtin",
        "model": "local/m", "approval_policy": "auto", "plan_mode": false, "max_steps": 9, "workspace": "direct",
        "workspace_path": "/work", "project": "/work", "executor": "local", "isolation": "sandbox", "sandbox": "strict",
        "pending": 0, "usage": usage(), "context": {"used_tokens": 80_000, "window_tokens": 200_000}, "last_seq": 1,
        "created_at": TIME, "updated_at": TIME,
    })
}

fn permission(id: &str, command: &str) -> Value {
    json!({
        "interaction_id": id, "session_id": "s", "turn_id": "t", "kind": "permission", "status": "pending", "created_at": TIME,
        "request": {
            "tool": "shell", "input": {"command": command, "access": "full"}, "summary": "Run it", "reason": "it leaves the sandbox",
            "editable": true, "suggested_rules": ["shell+full(make *)"],
        },
    })
}

#[track_caller]
fn assert_has(screen: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(screen.contains(part), "no `{part}` in\n{screen}"));
}

impl Rig {
    fn new() -> Self {
        let (setting, now) = (Setting { folder: "/work".to_owned(), server: None, has_colour: true }, Instant::now());
        Self { app: App::new(setting, Composer::default(), NewSession::default(), now), size: (80, 24), now, seq: 1 }
    }

    /// With the session `s` open.
    fn on_session(status: &str) -> Self {
        let mut rig = Self::new();
        rig.tell(News::Opened(made(session("s", status)), Vec::new()));
        rig.jobs();
        rig
    }

    /// A frame follows, as it does in the program.
    fn tell(&mut self, news: News) {
        self.app.take(news, self.now);
        self.screen();
    }

    fn stamped(&mut self, mut event: Value) -> Value {
        self.seq += 1;
        (event["session_id"], event["turn_id"], event["at"]) =
            ("s".into(), event.get("turn_id").cloned().unwrap_or("t".into()), TIME.into());
        if event.get("offset").is_none() {
            event["seq"] = self.seq.into();
        }
        event
    }

    fn event(&mut self, event: Value) {
        let event = made(self.stamped(event));
        self.tell(News::Event(event));
    }

    fn feed(&mut self, kind: &str, field: &str, item: &Value) {
        self.tell(News::Feed(made(json!({"type": kind, "session_id": item["session_id"], "seq": 1, field: item}))));
    }

    fn ask(&mut self, request: &Value) {
        self.feed("interaction_requested", "interaction", request);
    }

    /// Bytes as a terminal sends them.
    fn keys(&mut self, typed: &str) {
        let mut rest = typed.as_bytes();
        while !rest.is_empty() {
            let (key, length) = decode(rest).unwrap_or((Key::Escape, 1));
            rest = &rest[length..];
            self.tell(News::Key(key));
        }
    }

    fn wait(&mut self, millis: u64) {
        self.now += Duration::from_millis(millis);
        self.tell(News::Tick);
    }

    /// Those that were started since the last look.
    fn jobs(&mut self) -> Vec<Job> {
        self.app
            .orders
            .drain(..)
            .filter_map(|order| if let Order::Start(job) = order { Some(job) } else { None })
            .collect()
    }

    fn screen(&mut self) -> String {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| view::draw(frame, &mut self.app)).unwrap();
        let rows = terminal.backend().buffer().content.chunks(self.size.0.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n").collect()
    }
}

#[test]
fn every_screen_is_drawn_at_any_size() {
    let question =
        json!({"questions": [{"question": "Which?", "options": vec![json!({"label": "日本語".repeat(20)}); 30]}]});
    let mut question_request = permission("q", "");
    (question_request["kind"], question_request["request"]) = ("question".into(), question);
    for request in [permission("p", &"make all\n".repeat(40)), question_request] {
        for size in [(1, 1), (29, 40), (30, 10), (31, 13), (45, 11), (80, 24), (250, 70)] {
            let mut rig = Rig { size, ..Rig::on_session("needs_input") };
            rig.feed("session_changed", "session", &session("s", "needs_input"));
            rig.ask(&request);
            rig.wait(500);
            for keys in
                ["\x1b[An\r", &"long ".repeat(40), "\t/", "\x1bOP", "\x1bOQ", &"x".repeat(90), "\x1bOR\r", "\x1bOS"]
            {
                rig.keys(keys);
                let screen = rig.screen();
                assert!(
                    screen.lines().next().unwrap().contains(if size.0 < 30 { "T" } else { "F3 inbox 1" }),
                    "{screen}"
                );
            }
        }
    }
}

#[test]
fn only_work_or_a_list_of_ages_needs_a_clock() {
    assert_eq!(Rig::new().app.next_tick(), None);
    assert!(Rig::on_session("running").app.next_tick().is_some());
    let mut waiting = Rig::on_session("needs_input");
    waiting.ask(&permission("p", "make"));
    waiting.wait(500);
    assert_eq!(waiting.app.next_tick(), None);
}

#[test]
fn the_roster_is_searched_and_its_mark_stays_on_a_session_that_moves() {
    let mut rig = Rig::new();
    ["ab", "ac", "zz"].iter().for_each(|id| rig.feed("session_changed", "session", &session(id, "idle")));
    rig.keys("\x1bOQof a\x1b[B");
    rig.feed("session_changed", "session", &session("ad", "needs_input"));
    rig.jobs();
    rig.keys("\r");
    assert_eq!(rig.jobs(), [Job::Open("ac".to_owned())]);
}
