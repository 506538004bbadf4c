//! An agent's process with its session open: a new one, or the one that an earlier process left.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use sayso_core::agent::AgentSpec;
use sayso_core::api::Problem;
use sayso_core::operation::mcp::{McpServer, Permitted};
use sayso_core::outside::{Frame, Prompt};
use sayso_core::protocol::Place;
use sayso_core::text::keep_last;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::choices::Choices;
use super::connection::{Connection, Fault, Incoming};
use super::outbox::Outlet;
use super::report::is_final;

const VERSION: u64 = 1;
const NOT_SIGNED_IN: i64 = -32000;
const GREETING_PATIENCE: Duration = Duration::from_secs(60);
/// For each other request before a prompt. Opening a session starts its MCP servers.
const PATIENCE: Duration = Duration::from_secs(180);
/// A replay may go on after the response to `session/load`. It is over after this long a pause, once it has reached
/// the agent's last words, and otherwise after the longer one.
const REPLAY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];
const REPLAY_TAIL_BYTES: usize = 64 * 1024;
/// How much longer it is kept while a call of its may still run in the background.
const BACKGROUND_GRACE: Duration = Duration::from_secs(3600);
const MAX_PAST_CALLS: usize = 20_000;
const MAX_NAME_BYTES: usize = 1024;

pub struct Agent {
    pub connection: Connection,
    pub terms: Terms,
    pub session: String,
    pub choices: Choices,
    capabilities: Value,
    /// Whether its session holds nothing of the conversation so far.
    pub is_blank: bool,
    /// The session's cost, as it last gave it.
    pub cost_usd: Option<f64>,
    /// Its ids of the calls that are over.
    past_calls: HashSet<String>,
    /// Its ids of the calls that may still run in the background.
    lasting_calls: HashSet<String>,
    /// The path and the text of its last write or edit.
    pub last_written: Option<(String, String)>,
    /// The end of what it has said outside a run.
    replayed: String,
}

/// All that a process was started with. If any of it changes, another is started.
#[derive(PartialEq)]
pub struct Terms {
    pub spec: AgentSpec,
    pub place: Place,
    env: BTreeMap<String, String>,
    pub servers: Vec<Permitted>,
}

impl Terms {
    pub fn of(prompt: &Prompt) -> Self {
        let (spec, place) = (prompt.agent.clone(), prompt.place.clone());
        Self { spec, place, env: prompt.env.clone(), servers: prompt.mcp_servers.clone() }
    }
}

impl Agent {
    pub async fn start(outlet: &Outlet, prompt: &Prompt) -> Result<Self, Problem> {
        let launched = crate::agent::launch(&outlet.shared.commands, &prompt.agent, &prompt.place, &prompt.env).await?;
        let mut agent = Self {
            connection: Connection::new(launched),
            terms: Terms::of(prompt),
            session: String::new(),
            choices: Choices::default(),
            capabilities: Value::Null,
            is_blank: true,
            cost_usd: None,
            past_calls: HashSet::new(),
            lasting_calls: HashSet::new(),
            last_written: None,
            replayed: String::new(),
        };
        match agent.open(outlet, prompt).await {
            Ok(()) => Ok(agent),
            Err(fault) => Err(agent.explain(fault).await),
        }
    }

    async fn open(&mut self, outlet: &Outlet, prompt: &Prompt) -> Result<(), Fault> {
        let greeting = json!({
            "protocolVersion": VERSION,
            "clientCapabilities": {"elicitation": {"form": {}}, "session": {"notices": {}}},
            "clientInfo": {"name": "sayso", "title": "Sayso", "version": env!("CARGO_PKG_VERSION")},
        });
        let greeted = self.call_within(GREETING_PATIENCE, "initialize", greeting).await?;
        if let Some(version) = greeted["protocolVersion"].as_u64().filter(|version| *version != VERSION) {
            return Err(Fault::Broken(format!("it speaks version {version} of ACP, and Sayso version {VERSION}")));
        }
        self.capabilities = greeted["agentCapabilities"].clone();
        let mut params = json!({"cwd": prompt.place.workspace.path, "mcpServers": self.mcp_servers(outlet)});
        if let Some(meta) = &prompt.agent.session_meta {
            params["_meta"] = meta.clone();
        }
        if let Some(session) = &prompt.agent_session {
            match self.reopen(session, params.clone(), prompt).await {
                Err(Fault::Refused { code, message }) if code != NOT_SIGNED_IN => {
                    let told = format!(
                        "{} could not load its session ({message}), so it starts anew from a recap of the conversation",
                        prompt.agent.title
                    );
                    outlet.push_unhurried(Frame::Warning(Problem::new("agent_session_lost", told)));
                }
                outcome => return outcome,
            }
        }
        let opened = self.call("session/new", params).await?;
        let session = opened["sessionId"].as_str().filter(|session| session.len() <= MAX_NAME_BYTES);
        self.session = session.ok_or_else(|| Fault::Broken("it gave its new session no id".to_owned()))?.to_owned();
        self.choices = Choices::offered(&opened);
        Ok(())
    }

    /// A resume comes first, since it replays nothing.
    async fn reopen(&mut self, session: &str, mut params: Value, prompt: &Prompt) -> Result<(), Fault> {
        params["sessionId"] = session.into();
        let opened = if self.can_resume() {
            self.call("session/resume", params).await?
        } else if self.can_reopen() {
            let loaded = self.call("session/load", params).await?;
            self.sit_out_replay(prompt.last_words.as_deref().unwrap_or_default()).await?;
            loaded
        } else {
            return Err(Fault::Refused { code: 0, message: "it has no way to".to_owned() });
        };
        (self.session, self.choices, self.is_blank) = (session.to_owned(), Choices::offered_again(&opened), false);
        self.cost_usd = Some(prompt.spent_usd).filter(|spent| *spent > 0.0);
        Ok(())
    }

    async fn sit_out_replay(&mut self, last_words: &str) -> Result<(), Fault> {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            let pause = REPLAY_PAUSES[usize::from(!self.replayed.trim_end().ends_with(last_words.trim_end()))];
            let Ok(incoming) = timeout(pause, self.connection.next()).await else { break };
            self.overhear(incoming?);
        }
        Ok(())
    }

    fn can_resume(&self) -> bool {
        self.capabilities["sessionCapabilities"]["resume"].is_object()
    }

    fn can_reopen(&self) -> bool {
        self.can_resume() || self.capabilities["loadSession"] == true
    }

    /// Never, if ending its process would cost it the conversation.
    pub fn unload_at(&self, quiet_since: Instant) -> Option<Instant> {
        let grace = if self.lasting_calls.is_empty() { Duration::ZERO } else { BACKGROUND_GRACE };
        let wait = Duration::from_secs(self.terms.spec.unload_after_seconds).saturating_add(grace);
        quiet_since.checked_add(wait).filter(|_| self.can_reopen())
    }

    /// The call goes on in the background, until the agent says that it is over.
    pub fn note_lasting_call(&mut self, key: String) {
        if self.lasting_calls.len() < MAX_PAST_CALLS && key.len() <= MAX_NAME_BYTES {
            self.lasting_calls.insert(key);
        }
    }

    pub fn sees_images(&self) -> bool {
        self.capabilities["promptCapabilities"]["image"] == true
    }

    pub fn silence_limit(&self) -> Duration {
        Duration::from_secs(self.terms.spec.silence_seconds)
    }

    fn mcp_servers(&self, outlet: &Outlet) -> Vec<Value> {
        let Terms { place, env, servers, .. } = &self.terms;
        let pairs = |map: &BTreeMap<String, String>| -> Vec<Value> {
            map.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
        };
        let describe = |permitted: &Permitted| {
            let (McpServer { command, url, env, headers, .. }, name) =
                (crate::mcp::filled(permitted, place, env)?, &permitted.name);
            match (url, command.split_first()) {
                (Some(url), _) if self.capabilities["mcpCapabilities"]["http"] == true => {
                    Ok(json!({"type": "http", "name": name, "url": url, "headers": pairs(&headers)}))
                }
                (None, Some(_)) if permitted.folder != place.workspace.path => {
                    // ACP has no field for a server's folder.
                    let mut args = vec!["-c", r#"cd -- "$0" && exec "$@""#, &permitted.folder];
                    args.extend(command.iter().map(String::as_str));
                    Ok(json!({"name": name, "command": "/bin/sh", "args": args, "env": pairs(&env)}))
                }
                (None, Some((program, args))) => {
                    Ok(json!({"name": name, "command": program, "args": args, "env": pairs(&env)}))
                }
                _ => Err("the agent takes no server by its URL".to_owned()),
            }
        };
        let left_out = |permitted: &Permitted, cause: String| {
            let told = format!("MCP server `{}` is left out: {cause}", permitted.name);
            outlet.push_unhurried(Frame::Warning(Problem::new("mcp", told)));
        };
        servers.iter().filter_map(|server| describe(server).map_err(|cause| left_out(server, cause)).ok()).collect()
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        self.call_within(PATIENCE, method, params).await
    }

    async fn call_within(&mut self, patience: Duration, method: &str, params: Value) -> Result<Value, Fault> {
        let patience = patience.min(self.silence_limit());
        let (asked, deadline) = (self.connection.request(method, params), Instant::now() + patience);
        loop {
            match timeout_at(deadline, self.connection.next()).await.map_err(|_| Fault::Silent(patience))?? {
                Incoming::Response { id, outcome } if id == asked => return outcome,
                incoming => self.overhear(incoming),
            }
        }
    }

    /// Takes what comes outside a run. None of it is stored: it is a replay, or belongs to no turn.
    pub fn overhear(&mut self, incoming: Incoming) {
        let update = match &incoming {
            Incoming::Request { id, method, .. } => return self.connection.turn_down(id, method),
            Incoming::Notification { method, params } if method == "session/update" => &params["update"],
            Incoming::Notification { .. } | Incoming::Response { .. } => return,
        };
        self.choices.take_update(update);
        if let Some(key) = update["toolCallId"].as_str() {
            self.note_past_call(key, update);
        } else if update["sessionUpdate"] == "agent_message_chunk" {
            self.replayed += update["content"]["text"].as_str().unwrap_or_default();
            keep_last(&mut self.replayed, REPLAY_TAIL_BYTES);
        }
    }

    pub fn is_past_call(&self, key: &str) -> bool {
        self.past_calls.contains(key)
    }

    pub fn note_past_call(&mut self, key: &str, update: &Value) {
        if is_final(&update["status"]) {
            self.lasting_calls.remove(key);
        }
        if self.past_calls.len() >= MAX_PAST_CALLS {
            self.past_calls.clear();
        }
        self.past_calls.extend((key.len() <= MAX_NAME_BYTES).then(|| key.to_owned()));
    }

    pub async fn explain(&self, fault: Fault) -> Problem {
        let spec = &self.terms.spec;
        let (title, by_hand) =
            (&spec.title, format!("`{}` must speak ACP on its standard streams", spec.command.join(" ")));
        // An agent that has said why needs less of its log shown.
        let lines = if matches!(fault, Fault::Refused { .. }) { 3 } else { 30 };
        let problem = match fault {
            Fault::Refused { code: NOT_SIGNED_IN, message } => {
                Problem::new("agent_not_signed_in", format!("{title} is not signed in: {message}"))
                    .hint(spec.sign_in_hint())
            }
            Fault::Refused { message, .. } => {
                Problem::new("agent_error", format!("{title} reported an error: {message}"))
            }
            Fault::Broken(cause) if self.capabilities.is_null() => {
                Problem::new("agent_failed", format!("{title} did not start: {cause}")).hint(by_hand)
            }
            Fault::Broken(cause) => Problem::new("agent_failed", format!("{title} failed: {cause}"))
                .hint("the next prompt starts it again, with its session"),
            Fault::Silent(time) => {
                let told = format!("{title} did not answer for {} seconds, and was stopped", time.as_secs());
                let patience = format!("if it needs longer, raise `silence_seconds` under [agents.{}]", spec.name);
                Problem::new("agent_silent", told).hint(if self.capabilities.is_null() { by_hand } else { patience })
            }
        };
        self.connection.explain(problem, lines).await
    }
}
