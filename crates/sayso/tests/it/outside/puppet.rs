//! An outside agent that the test plays, message by message. Its process only relays its streams to a socket here.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sayso_testkit::*;

/// A world with no model or key of its own, and the agent `puppet`.
pub struct Stage {
    world: World,
    listener: TcpListener,
    pub session: Session,
    /// What the agent says that it can do.
    pub capabilities: Value,
}

/// One process of the agent. Dropping it makes that process exit with code 3.
pub struct Puppet {
    from_sayso: BufReader<TcpStream>,
    /// The requests that came before the latest prompt.
    pub setup: Vec<Value>,
    pub prompt: Value,
    requests_made: u64,
}

impl Stage {
    pub fn new() -> Self {
        Self::with("", json!({}))
    }

    /// `settings` go on in the agent's table.
    pub fn with(settings: &str, mut session: Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let relay =
            format!("exec 3<>/dev/tcp/127.0.0.1/{port}; cat <&0 >&3 & cat <&3 & wait -n; echo strings cut >&2; exit 3");
        let settings = format!(
            "[agents.puppet]\ncommand = ['bash', '-c', '{relay}']\nmode = 'ask'\nplan_mode = 'plan'\n{settings}"
        );
        let world = World::builder([]).without_env("ANTHROPIC_API_KEY").settings(&settings).start();
        session["agent"] = "puppet".into();
        let session = world.new_session(session);
        Self {
            world,
            listener,
            session,
            capabilities: json!({"loadSession": true, "promptCapabilities": {"image": true}}),
        }
    }

    /// The next process that Sayso starts, with nothing said yet.
    #[track_caller]
    pub fn process(&self) -> Puppet {
        let (socket, _) = wait_for("the agent to start", || self.listener.accept().ok());
        socket.set_nonblocking(false).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Puppet { from_sayso: BufReader::new(socket), setup: Vec::new(), prompt: Value::Null, requests_made: 0 }
    }

    /// The next process, once it has been prompted.
    #[track_caller]
    pub fn agent(&self) -> Puppet {
        let mut agent = self.process();
        agent.answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": self.capabilities}));
        agent.next_prompt();
        agent
    }

    #[track_caller]
    pub fn begin(&self, prompt: &str) -> (Turn, Puppet) {
        (self.session.prompt(prompt), self.agent())
    }

    pub fn has_started_another(&self) -> bool {
        self.listener.accept().is_ok()
    }

    /// Each as its tool, whether it was allowed, and by whom.
    pub fn decisions(&self) -> Vec<String> {
        let spell = |it: &Value| format!("{} {} {}", text(&it["tool"]), it["allowed"], text(&it["decided_by"]["kind"]));
        self.list("/decisions", "decisions").iter().map(spell).collect()
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

pub fn offer() -> Value {
    let modes = ["free", "ask", "plan"].map(|id| json!({"id": id, "name": id}));
    let models = ["small", "large"].map(|id| json!({"value": id, "name": id}));
    json!({
        "sessionId": "theirs",
        "modes": {"currentModeId": "free", "availableModes": modes},
        "configOptions": [{"id": "brain", "category": "model", "type": "select", "currentValue": "small", "options": models}],
    })
}

pub fn command(id: &str, command: &str) -> Value {
    json!({"toolCallId": id, "title": "Terminal", "kind": "execute", "status": "pending", "rawInput": {"command": command}})
}

impl Puppet {
    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.print(&format!("{message}\n"));
    }

    pub fn print(&self, text: &str) {
        self.from_sayso.get_ref().write_all(text.as_bytes()).unwrap();
    }

    /// Gives what is left of the text, if Sayso has not read it in that time.
    pub fn print_within<'a>(&self, patience: Duration, text: &'a str) -> &'a str {
        let mut socket = self.from_sayso.get_ref();
        socket.set_write_timeout(Some(patience)).unwrap();
        let written = socket.write(text.as_bytes()).unwrap_or(0);
        socket.set_write_timeout(None).unwrap();
        &text[written..]
    }

    /// `None` once the process has been ended.
    #[track_caller]
    pub fn try_read(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.from_sayso.read_line(&mut line) {
            Err(cause) if cause.kind() != std::io::ErrorKind::ConnectionReset => panic!("Sayso said nothing: {cause}"),
            Ok(0) | Err(_) => None,
            Ok(_) => Some(serde_json::from_str(&line).unwrap()),
        }
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        self.try_read().expect("the agent was ended")
    }

    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Value {
        let message = self.read();
        assert_eq!(message["method"], method, "{message}");
        message
    }

    #[track_caller]
    pub fn answer(&mut self, method: &str, result: Value) {
        let request = self.expect(method);
        self.send(json!({"id": request["id"], "result": result}));
    }

    /// Agrees to all that comes before it, and gives its text.
    #[track_caller]
    pub fn next_prompt(&mut self) -> String {
        self.setup.clear();
        loop {
            let request = self.read();
            match text(&request["method"]) {
                "session/prompt" => break self.prompt = request,
                "session/cancel" => {}
                _ => {
                    self.send(json!({"id": request["id"], "result": offer()}));
                    self.setup.push(request);
                }
            }
        }
        self.told()
    }

    pub fn told(&self) -> String {
        let blocks = self.prompt["params"]["prompt"].as_array().unwrap();
        blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Each method, with the mode or value that it sets.
    pub fn steps(&self) -> Vec<String> {
        let spell = |request: &Value| {
            let value = request["params"]["modeId"].as_str().or(request["params"]["value"].as_str());
            format!("{} {}", text(&request["method"]), value.unwrap_or_default()).trim().to_owned()
        };
        self.setup.iter().map(spell).collect()
    }

    pub fn update(&self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = kind.into();
        self.send(json!({"method": "session/update", "params": {"sessionId": "theirs", "update": update}}));
    }

    pub fn say(&self, words: &str) {
        self.update("agent_message_chunk", json!({"content": {"type": "text", "text": words}}));
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.requests_made += 1;
        self.send(json!({"id": self.requests_made, "method": method, "params": params}));
        self.requests_made
    }

    pub fn ask(&mut self, call: Value) -> u64 {
        let kinds = ["allow_always", "allow_once", "reject_always", "reject_once"];
        let options = kinds.map(|kind| json!({"optionId": kind, "kind": kind, "name": kind}));
        self.request("session/request_permission", json!({"sessionId": "theirs", "toolCall": call, "options": options}))
    }

    pub fn ask_to_run(&mut self, id: &str, script: &str) -> u64 {
        self.update("tool_call", command(id, script));
        self.ask(json!({"toolCallId": id}))
    }

    /// The option that was chosen, or `cancelled`.
    #[track_caller]
    pub fn verdict(&mut self) -> String {
        let outcome = self.read()["result"]["outcome"].clone();
        text(outcome.get("optionId").unwrap_or(&outcome["outcome"])).to_owned()
    }

    pub fn complete(&self, id: &str, output: &str) {
        self.update("tool_call_update", json!({"toolCallId": id, "status": "completed", "rawOutput": output}));
    }

    pub fn stop(&self, reason: &str) {
        self.send(json!({"id": self.prompt["id"], "result": {"stopReason": reason}}));
    }

    pub fn end(&self, words: &str) {
        self.say(words);
        self.stop("end_turn");
    }

    /// Returns once Sayso has read all that came before.
    #[track_caller]
    pub fn sync(&mut self) {
        self.request("_puppet/ping", json!({}));
        assert_eq!(self.read()["error"]["code"], -32601);
    }
}
