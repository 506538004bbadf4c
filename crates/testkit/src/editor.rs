//! A scripted editor: runs `sayso acp`, and keeps every frame that it writes.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use serde_json::{Value, json};

use crate::{PATIENCE, World, text, wait_for};

/// Dropping it kills the agent, as a crash of the editor would.
pub struct Editor {
    /// What `initialize` gave.
    pub agent: Value,
    /// The session that was last made or loaded.
    pub session_id: String,
    /// All that the agent has written, as far as it has been read.
    pub frames: Vec<Value>,
    /// The method of each request that was sent. Its index is its id.
    pub methods: Vec<String>,
    taken: Vec<usize>,
    folder: PathBuf,
    child: Child,
    lines: Receiver<String>,
}

impl World {
    /// An editor with no capabilities, whose new sessions are `interactive`.
    #[track_caller]
    pub fn editor(&self) -> Editor {
        self.editor_with(&["--policy", "interactive"], json!({}))
    }

    #[track_caller]
    pub fn editor_with(&self, args: &[&str], capabilities: Value) -> Editor {
        let mut command = self.command(&self.binary);
        let mut child = command.arg("acp").args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let (agent, session_id, frames, methods, taken) = Default::default();
        let mut editor = Editor { agent, session_id, frames, methods, taken, folder: self.ws(), child, lines };
        editor.agent = editor.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        editor
    }
}

impl Editor {
    pub fn write_line(&mut self, line: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write_line(message.to_string().as_bytes());
    }

    /// Gives the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> usize {
        let id = self.methods.len();
        self.methods.push(method.to_owned());
        self.write(json!({"id": id, "method": method, "params": params}));
        id
    }

    /// The first frame that fits and has not been given out before.
    #[track_caller]
    pub fn expect(&mut self, what: &str, fits: impl Fn(&Value) -> bool) -> Value {
        for index in 0.. {
            if index == self.frames.len() {
                let Ok(line) = self.lines.recv_timeout(PATIENCE) else { break };
                self.frames.push(serde_json::from_str(&line).expect("a line of JSON"));
            }
            if !self.taken.contains(&index) && fits(&self.frames[index]) {
                self.taken.push(index);
                return self.frames[index].clone();
            }
        }
        panic!("gave up waiting for {what} after {:#}", json!(self.frames))
    }

    /// The whole response, with its `result` or `error`.
    #[track_caller]
    pub fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.expect(&format!("the response to {id}"), |frame| frame.get("id") == Some(&id) && frame["method"].is_null())
    }

    #[track_caller]
    pub fn result(&mut self, id: usize) -> Value {
        let response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// The error of a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.response(id);
        assert!(response["error"].is_object(), "{response}");
        response["error"].clone()
    }

    #[track_caller]
    pub fn new_session(&mut self) -> Value {
        let made = self.call("session/new", json!({"cwd": self.folder, "mcpServers": []}));
        self.session_id = text(&made["sessionId"]).to_owned();
        made
    }

    #[track_caller]
    pub fn load(&mut self, session_id: &str) -> Value {
        session_id.clone_into(&mut self.session_id);
        self.call("session/load", json!({"sessionId": session_id, "cwd": self.folder, "mcpServers": []}))
    }

    /// Makes a session first if there is none. Gives the request's id.
    #[track_caller]
    pub fn prompt(&mut self, words: &str) -> usize {
        if self.session_id.is_empty() {
            self.new_session();
        }
        self.send("session/prompt", json!({"sessionId": self.session_id, "prompt": [{"type": "text", "text": words}]}))
    }

    #[track_caller]
    pub fn stop_reason(&mut self, prompt: usize) -> String {
        text(&self.result(prompt)["stopReason"]).to_owned()
    }

    /// A prompt that must end with `end_turn`.
    #[track_caller]
    pub fn converse(&mut self, words: &str) {
        let prompt = self.prompt(words);
        assert_eq!(self.stop_reason(prompt), "end_turn");
    }

    pub fn cancel(&mut self) {
        self.write(json!({"method": "session/cancel", "params": {"sessionId": self.session_id}}));
    }

    /// The agent's next request or notification with this method.
    #[track_caller]
    pub fn next(&mut self, method: &str) -> Value {
        self.expect(method, |frame| frame["method"] == method)
    }

    #[track_caller]
    pub fn dialog(&mut self) -> Value {
        self.next("session/request_permission")
    }

    pub fn reply(&mut self, request: &Value, result: Value) {
        self.write(json!({"id": request["id"], "result": result}));
    }

    pub fn choose(&mut self, dialog: &Value, option: &str) {
        self.reply(dialog, json!({"outcome": {"outcome": "selected", "optionId": option}}));
    }

    /// The next update of this kind whose JSON holds these words.
    #[track_caller]
    pub fn update(&mut self, kind: &str, words: &str) -> Value {
        let fits = |update: &Value| update["sessionUpdate"] == kind && update.to_string().contains(words);
        self.expect(&format!("{kind} with {words:?}"), |frame| fits(&frame["params"]["update"]))["params"]["update"]
            .take()
    }

    /// The updates of this kind that have been read.
    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self.frames.iter().map(|frame| &frame["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    /// The chunks of this kind that have been read, joined.
    pub fn text(&self, kind: &str) -> String {
        self.updates(kind).into_iter().map(|chunk| text(&chunk["content"]["text"])).collect()
    }

    /// Closes the agent's input, and waits for it to end well.
    #[track_caller]
    pub fn quit(&mut self) {
        drop(self.child.stdin.take());
        assert!(wait_for("the agent to end", || self.child.try_wait().unwrap()).success());
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
