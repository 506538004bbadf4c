//! Makes, finds and lists sessions for an editor, and says what of the editor's set-up they do not get.

use std::path::{Path, PathBuf};

use agent_client_protocol_schema::v1::{ListSessionsRequest, LoadSessionRequest, McpServer, NewSessionRequest};
use sayso_core::api::{McpServerList, McpState, NewSession, Session, SessionList, SessionQuery, SessionStatus};
use sayso_core::tool::mcp_name;
use sayso_core::workspace::{Isolation, SandboxLevel};
use sayso_server::home::Home;
use sayso_server::settings::Settings;
use serde_json::json;

use super::fault::{Result, invalid};
use crate::client::server::Server;
use crate::client::{Client, environment, segment};
use crate::failure::Failure;
use crate::terminal::words;

const NAMES_SHOWN: usize = 8;

pub struct Setup {
    pub home: Home,
    pub remote: Option<String>,
    /// What the command line says of new sessions.
    pub choices: NewSession,
}

pub struct Opened {
    pub client: Client,
    pub session: Session,
    pub is_new: bool,
    /// The workspace as the editor spells it, which may be through a symlink.
    pub folder: PathBuf,
    pub warnings: Vec<String>,
}

impl Setup {
    /// For each request, so that a fault in the settings is shown in the editor, and mending it needs no restart.
    async fn client(&self) -> Result<Client> {
        let mut server = Server::choose(&self.home, self.remote.as_deref())?;
        if let Server::Local { daemon, .. } = &mut server {
            daemon.disown();
        }
        Ok(Client::connect(server).await?)
    }

    pub(super) async fn create(&self, request: NewSessionRequest) -> Result<Opened> {
        let repo_path = Some(absolute(&request.cwd)?.to_owned());
        let client = self.client().await?;
        let is_here = client.shares_disk(self.choices.executor.as_deref());
        if !is_here && self.choices.executor.is_none() {
            let cause = format!("the server is {}, which may not have this folder", client.server());
            let hint = "lend it this machine with `sayso executor` and add `--executor NAME` to the agent's arguments, \
                or add `--remote local`";
            return Err(Failure::usage(cause).advise(hint).into());
        }
        let agent = self.choices.agent.as_deref();
        let env = is_here.then(|| environment::for_agent(&Settings::load(&self.home).unwrap_or_default(), agent));
        let session = client.post("/sessions", &NewSession { repo_path, env, ..self.choices.clone() }).await?;
        let mut opened = Opened::new(client, session, true, request.cwd);
        opened.warn_of_sandbox();
        opened.warn_of_editor(&request.mcp_servers, &request.additional_directories).await;
        Ok(opened)
    }

    pub(super) async fn find(&self, request: LoadSessionRequest) -> Result<Opened> {
        let (path, client) = (format!("/sessions/{}", segment(&request.session_id.0)?), self.client().await?);
        let session = client.get(&path).await?;
        let mut opened = Opened::new(client, session, false, request.cwd);
        opened.warn_of_editor(&request.mcp_servers, &request.additional_directories).await;
        Ok(opened)
    }

    pub(super) async fn list(&self, request: ListSessionsRequest) -> Result {
        let cwd = request.cwd.as_deref().map(absolute).transpose()?;
        let workspace_path = cwd.map(|cwd| real(Path::new(cwd)).to_string_lossy().into_owned());
        let query =
            SessionQuery { top_level: Some(true), workspace_path, cursor: request.cursor, ..SessionQuery::default() };
        let page: SessionList = self.client().await?.query("/sessions", &query).await?;
        let open = page.sessions.iter().filter(|session| session.status != SessionStatus::Closed);
        let sessions = open.map(|session| {
            json!({
                "sessionId": session.session_id,
                "cwd": cwd.unwrap_or(&session.workspace_path),
                "title": session.title,
                "updatedAt": session.updated_at,
            })
        });
        Ok(json!({"sessions": Vec::from_iter(sessions), "nextCursor": page.next_cursor}))
    }
}

impl Opened {
    fn new(client: Client, session: Session, is_new: bool, cwd: PathBuf) -> Self {
        let (workspace, mut warnings) = (PathBuf::from(&session.workspace_path), Vec::new());
        let is_same = cwd.is_absolute() && real(&cwd) == workspace;
        if !is_same && !is_new {
            warnings.push(format!("This session works in {}, not in the editor's folder.", workspace.display()));
        }
        Self { client, session, is_new, folder: if is_same { cwd } else { workspace }, warnings }
    }

    fn warn_of_sandbox(&mut self) {
        let warning = match (self.session.isolation, self.session.sandbox) {
            (Isolation::Sandbox, SandboxLevel::Partial) => {
                "The sandbox here is partial; `sayso doctor` names its gaps."
            }
            (Isolation::Sandbox, SandboxLevel::None) => "There is no sandbox here; `sayso doctor` says why.",
            _ => return,
        };
        self.warnings.push(warning.to_owned());
    }

    async fn warn_of_editor(&mut self, servers: &[McpServer], folders: &[PathBuf]) {
        if !folders.is_empty() {
            self.warnings.push(format!("The session has one workspace, {}.", self.session.workspace_path));
        }
        if servers.is_empty() {
            return;
        }
        let own = self.client.query::<McpServerList>("/mcp/servers", &[("session_id", &self.session.session_id)]).await;
        let own = own.map(|list| list.servers).unwrap_or_default();
        let (mut missing, mut untrusted) = (Vec::new(), Vec::new());
        for name in servers.iter().filter_map(|server| json!(server)["name"].as_str().map(str::to_owned)) {
            match own.iter().find(|server| server.name == mcp_name::of_server(&name)).map(|server| server.state) {
                None | Some(McpState::Unavailable) => missing.push(name),
                Some(McpState::NeedsConsent) => untrusted.push(name),
                Some(McpState::Stopped | McpState::Starting | McpState::Running | McpState::Failed) => {}
            }
        }
        if !missing.is_empty() {
            self.warnings.push(format!(
                "The editor's MCP servers are not used: {}. A turn outlives the editor, so Sayso runs its own. \
                Name each under `[mcp.NAME]` in Sayso's settings, or in the project's `.mcp.json`.",
                words::some(&missing, NAMES_SHOWN)
            ));
        }
        if !untrusted.is_empty() {
            self.warnings.push(format!(
                "These MCP servers are not used until you run `sayso mcp trust` in this folder: {}.",
                words::some(&untrusted, NAMES_SHOWN)
            ));
        }
    }
}

fn absolute(cwd: &Path) -> Result<&str> {
    cwd.to_str().filter(|_| cwd.is_absolute()).ok_or_else(|| invalid("`cwd` must be an absolute path"))
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
