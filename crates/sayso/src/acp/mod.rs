//! Sayso as an agent for editors: version 1 of the Agent Client Protocol on one side, the HTTP API on the other.
//! Nothing is kept here, so an editor may leave at any moment and its turns and requests stay as they are.

mod calls;
mod content;
mod desk;
mod dialog;
mod diff;
mod fault;
mod markdown;
mod opening;
mod options;
mod prompts;
mod questions;
mod session;
mod subagents;
mod transcript;
mod typed;
mod view;
mod wire;

use std::collections::HashMap;
use std::time::Duration;

use agent_client_protocol_schema::v1::{
    Error, InitializeRequest, PromptRequest, SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use sayso_core::text::first_line;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use self::fault::{Result, invalid, parse};
pub use self::opening::Setup;
use self::session::{Command, OpenSession};
use self::view::Abilities;
use self::wire::Message;
use crate::failure::{Exit, Failure};

/// How long the editor's last answers and cancels get to reach the daemon.
const PARTING: Duration = Duration::from_secs(5);
const NAME_CHARS: usize = 80;

struct Agent {
    setup: Setup,
    abilities: Abilities,
    sessions: HashMap<String, Handle>,
}

struct Handle {
    commands: mpsc::UnboundedSender<Command>,
    task: JoinHandle<()>,
}

/// Serves until standard input ends.
pub async fn serve(setup: Setup) {
    let mut agent = Agent { setup, abilities: Abilities::default(), sessions: HashMap::new() };
    let mut messages = wire::messages();
    while let Some(message) = messages.recv().await {
        agent.take(message).await;
    }
    let leaving = futures_util::future::join_all(agent.sessions.into_values().map(Handle::leave));
    let _ = tokio::time::timeout(PARTING, leaving).await;
}

impl Agent {
    async fn take(&mut self, message: Message) {
        match message {
            Message::Request { id, method, params } => {
                if let Some(outcome) = self.call(&id, &method, params).await.transpose() {
                    wire::respond(&id, outcome);
                }
            }
            Message::Notification { method, params } if method == "session/cancel" => {
                let _ = self.pass(params["sessionId"].as_str().unwrap_or_default(), Command::Cancel);
            }
            // `$/cancel_request` among them: an editor that no longer waits for a prompt has not stopped its turn.
            Message::Notification { .. } => {}
            Message::Reply { id, result } => {
                for (session, id) in self.sessions.values().zip(id.as_u64().into_iter().cycle()) {
                    let _ = session.commands.send(Command::Reply { id, result: result.clone() });
                }
            }
            Message::Junk { id, error } => wire::respond(&id, Err(error)),
        }
    }

    /// `None` if a session will respond.
    async fn call(&mut self, id: &Value, method: &str, params: Value) -> Result<Option<Value>> {
        let id = id.clone();
        match method {
            "initialize" => return Ok(Some(self.initialize(&parse(params)?))),
            "session/list" => return self.setup.list(parse(params)?).await.map(Some),
            "session/new" => self.open(id, self.setup.create(parse(params)?).await?).await,
            "session/load" => self.open(id, self.setup.find(parse(params)?).await?).await,
            "session/prompt" => {
                let request: PromptRequest = parse(params)?;
                let (typed, prompt) = (content::typed(&request.prompt), content::prompt(request.prompt)?);
                self.pass(&request.session_id.0, Command::Prompt { id, typed, prompt })?;
            }
            "session/set_mode" => {
                let request: SetSessionModeRequest = parse(params)?;
                let patch = options::patch(options::MODE, &request.mode_id.0)?;
                self.pass(&request.session_id.0, Command::Change { id, patch, lists_options: false })?;
            }
            "session/set_config_option" => {
                let request: SetSessionConfigOptionRequest = parse(params)?;
                let value = request.value.as_value_id().ok_or_else(|| invalid("`value` must be a string"))?;
                let patch = options::patch(&request.config_id.0, &value.0)?;
                self.pass(&request.session_id.0, Command::Change { id, patch, lists_options: true })?;
            }
            "authenticate" => return Err(invalid("run `sayso login anthropic` or `sayso login openai` in a terminal")),
            _ => {
                let mut error = Error::method_not_found();
                error.message = format!("Sayso has no method `{}`", first_line(method, NAME_CHARS));
                return Err(error);
            }
        }
        Ok(None)
    }

    /// Whatever version the editor asks for, it is told ours, and may leave.
    fn initialize(&mut self, request: &InitializeRequest) -> Value {
        let can = &request.client_capabilities;
        self.abilities = Abilities {
            forms: can.elicitation.as_ref().is_some_and(|elicitation| elicitation.form.is_some()),
            notices: can.session.as_ref().is_some_and(|session| session.notices.is_some()),
        };
        let logins = [("anthropic", "Anthropic"), ("openai", "OpenAI")].map(|(provider, maker)| {
            let name = format!("Enter an {maker} API key");
            json!({"type": "terminal", "id": provider, "name": name, "args": ["--login", provider]})
        });
        json!({
            "protocolVersion": 1,
            "agentInfo": {"name": "sayso", "title": "Sayso", "version": env!("CARGO_PKG_VERSION")},
            // No `session/close`: it would have to cancel the turn, and editors send it when a tab is closed.
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": {"image": true, "embeddedContext": true},
                "sessionCapabilities": {"list": {}},
            },
            "authMethods": if can.auth.terminal { &logins[..] } else { &[] },
        })
    }

    async fn open(&mut self, id: Value, opened: opening::Opened) {
        let key = opened.session.session_id.to_string();
        if let Some(earlier) = self.sessions.remove(&key) {
            earlier.leave().await;
        }
        let (commands, inbox) = mpsc::unbounded_channel();
        let task = tokio::spawn(OpenSession::serve(id, opened, self.abilities, inbox));
        self.sessions.insert(key, Handle { commands, task });
    }

    fn pass(&self, session_id: &str, command: Command) -> Result<()> {
        let passed = self.sessions.get(session_id).and_then(|session| session.commands.send(command).ok());
        passed.ok_or_else(|| {
            let cause = format!("the session `{}` is not open here", first_line(session_id, NAME_CHARS));
            Failure::new(Exit::Failed, "not_found", cause).advise("load it, or start a new one").into()
        })
    }
}

impl Handle {
    /// The session first carries out what it has been given.
    async fn leave(self) {
        drop(self.commands);
        let _ = self.task.await;
    }
}
