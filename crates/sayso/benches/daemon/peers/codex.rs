//! `codex app-server`, over WebSockets, with its sandbox off.

use std::collections::VecDeque;
use std::net::TcpStream;

use sayso_testkit::*;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::{Process, Seen, Server, Watcher};
use crate::processes::Trees;

const SETTINGS: &str = r#"
model = "m"
model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "URL", env_key = "OPENAI_API_KEY", wire_api = "responses" }
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
"#;
const SWITCHED_OFF: [&str; 7] = [
    "api_key_model_discovery",
    "apps",
    "daemon_auto_start",
    "daemon_updates",
    "in_app_updates",
    "plugins",
    "remote_plugin",
];
const ASKS: &str = "item/commandExecution/requestApproval";

pub struct Codex {
    /// It makes the sessions, and so follows them from their start.
    owner: Option<Connection>,
    process: Option<Process>,
    world: World,
}

pub struct Connection {
    socket: WebSocket<TcpStream>,
    /// What came while a reply was awaited.
    unread: VecDeque<Value>,
    session: String,
}

impl Connection {
    fn open(world: &World) -> Self {
        let stream = wait_for("Codex to listen", || TcpStream::connect(world.address()).ok());
        stream.set_nodelay(true).and(stream.set_read_timeout(Some(PATIENCE))).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{}/", world.address()), stream).unwrap();
        let mut connection = Self { socket, unread: VecDeque::new(), session: String::new() };
        connection.call("initialize", json!({"clientInfo": {"name": "benchmark", "version": "1"}}));
        connection.send(&json!({"method": "initialized"}));
        connection
    }

    fn send(&mut self, message: &Value) {
        self.socket.send(Message::text(message.to_string())).unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_slice(&self.socket.read().unwrap().into_data()).unwrap_or_default()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"id": method, "method": method, "params": params}));
        loop {
            let mut message = self.receive();
            if message["id"] == method {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
            self.unread.push_back(message);
        }
    }

    fn prompt(&mut self) {
        self.call("turn/start", json!({"threadId": self.session, "input": [{"type": "text", "text": "go"}]}));
    }
}

impl Server for Codex {
    const NAME: &str = "Codex";
    type Watcher = Connection;

    fn install() -> Self {
        let world = World::builder([]).api(Api::Responses).without_daemon();
        let features = SWITCHED_OFF.map(|feature| format!("features.{feature} = false\n")).concat();
        let settings = SETTINGS.replace("URL", &world.model.base_url(Api::Responses)) + &features;
        world.write(world.user_home().join(".codex/config.toml"), settings);
        Self { owner: None, process: None, world }
    }

    fn start(&mut self) {
        let mut command = self.world.command("codex");
        command.args(["app-server", "--listen", &format!("ws://{}", self.world.address())]);
        self.process = Some(Process::spawn(&self.world, command));
        self.owner = Some(Connection::open(&self.world));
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
        calls("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000}))
    }

    fn new_session(&mut self) -> String {
        let terms = json!({"cwd": self.world.ws(), "approvalPolicy": "untrusted", "sandbox": "danger-full-access"});
        text(&self.owner.as_mut().unwrap().call("thread/start", terms)["thread"]["id"]).to_owned()
    }

    /// Others can join a session only once it has had a turn.
    fn watch(&mut self, session: &str, count: usize) -> Vec<Connection> {
        let mut owner = Connection { session: session.to_owned(), ..self.owner.take().unwrap() };
        if count > 1 {
            owner.prompt();
            while owner.next() != Seen::End {}
        }
        let join = |_| {
            let mut other = Connection { session: session.to_owned(), ..Connection::open(&self.world) };
            other.call("thread/resume", json!({"threadId": session}));
            other
        };
        [owner].into_iter().chain((1..count).map(join)).collect()
    }

    fn release(&mut self, watchers: Vec<Connection>) {
        self.owner = watchers.into_iter().next();
    }

    fn prompt(&mut self, connection: &mut Connection, _: &str) {
        connection.prompt();
    }

    fn approve(&mut self, connection: &mut Connection, request: &Value) {
        connection.send(&json!({"id": request, "result": {"decision": "accept"}}));
    }

    fn has_request(&mut self, session: &str) -> bool {
        let resumed = self.owner.as_mut().unwrap().call("thread/resume", json!({"threadId": session}));
        resumed["thread"]["status"]["type"] == "active"
    }
}

impl Watcher for Connection {
    fn next(&mut self) -> Seen {
        let message = self.unread.pop_front().unwrap_or_else(|| self.receive());
        match message["method"].as_str() {
            _ if message["params"]["threadId"] != self.session => Seen::Other,
            Some(ASKS) => Seen::Request(message["id"].clone()),
            Some("item/agentMessage/delta") => Seen::Text(text(&message["params"]["delta"]).to_owned()),
            Some("turn/completed") => Seen::End,
            _ => Seen::Other,
        }
    }

    fn skip_through(&mut self, words: &str) {
        while !self.socket.read().unwrap().to_text().is_ok_and(|frame| frame.contains(words)) {}
    }
}
