//! Decides which MCP servers a session may use, and on what terms. It is decided afresh for each turn and each call.

use std::collections::BTreeMap;

use sayso_core::api::{McpServerStatus, McpSource, McpState};
use sayso_core::event::Origin;
use sayso_core::operation::mcp::{Describe, Effort, Entries, Entry, McpServer, Permitted, ReadEntries, Report};
use sayso_core::tool::Access;
use sayso_core::workspace::Isolation;

use super::{Fault, Runtime};
use crate::provider::keys;

/// The servers that the settings and a project name.
pub struct Offers {
    /// By name.
    pub servers: Vec<Offered>,
    pub warnings: Vec<String>,
}

pub struct Offered {
    pub name: String,
    /// None for a server from the settings.
    pub entry: Option<Entry>,
    pub standing: Standing,
}

pub enum Standing {
    Permitted(Box<Permitted>),
    NeedsConsent { has_changed: bool },
    Unavailable(&'static str),
}

/// What consent to a project's server is stored under.
pub fn consent_subject(name: &str) -> String {
    format!("mcp/{name}")
}

impl Runtime {
    pub async fn mcp_offers(&self, origin: &Origin) -> Result<Offers, Fault> {
        let read = self.operate(&origin.executor, ReadEntries { place: self.place(origin) }).await;
        let Entries { folder, entries, mut warnings } = match read {
            Err(Fault::Executor(problem)) => Entries { warnings: vec![problem.message], ..Entries::default() },
            read => read?,
        };
        let settings = self.settings.current();
        warnings.extend(settings.warnings.iter().filter(|_| origin.by_admin).cloned());
        let own = settings.mcp.iter().map(|(name, server)| (name.clone(), self.offer_own(origin, name, server)));
        let mut servers: BTreeMap<String, Offered> = own.collect();
        let consents = if entries.is_empty() { Default::default() } else { self.store.consents(origin).await? };
        for entry in entries {
            let name = entry.name.clone();
            if servers.get(&name).is_some_and(|own| own.permitted().is_some()) {
                warnings
                    .push(format!(".mcp.json: the server `{name}` is left out, since the settings have one so named"));
                continue;
            }
            let standing = self.standing(origin, &folder, &entry, consents.get(&consent_subject(&name)));
            servers.insert(name.clone(), Offered { name, entry: Some(entry), standing });
        }
        Ok(Offers { servers: servers.into_values().collect(), warnings })
    }

    /// The server of this name, if the session may use it now.
    pub(super) async fn mcp_server(&self, origin: &Origin, name: &str) -> Result<Option<Permitted>, Fault> {
        let offers = self.mcp_offers(origin).await?;
        Ok(offers.servers.iter().find(|offered| offered.name == name).and_then(Offered::permitted).cloned())
    }

    /// Gives each server a report, if it is permitted.
    pub async fn mcp_reports(
        &self,
        origin: &Origin,
        env: Option<&BTreeMap<String, String>>,
        offered: Vec<Offered>,
        effort: Effort,
    ) -> Result<Vec<(Offered, Option<Report>)>, Fault> {
        let servers: Vec<Permitted> = offered.iter().filter_map(Offered::permitted).cloned().collect();
        let mut reports = Vec::new().into_iter();
        if !servers.is_empty() {
            let describe = Describe { place: self.place(origin), env: env.cloned(), servers, effort };
            reports = self.operate(&origin.executor, describe).await?.into_iter();
        }
        let pair = |offered: Offered| {
            let mut report = offered.permitted().and_then(|_| reports.next());
            report.iter_mut().flat_map(|report| &mut report.failure).for_each(|failure| self.redact(failure));
            (offered, report)
        };
        Ok(offered.into_iter().map(pair).collect())
    }

    /// A server from the settings runs outside the sandbox, so a session that may not leave it has no say in how:
    /// neither through its `env` nor through files in its workspace.
    fn offer_own(&self, origin: &Origin, name: &str, server: &McpServer) -> Offered {
        let standing = if self.executors.is_lent(&origin.executor) {
            Standing::Unavailable("the settings may hold secrets, so their servers stay off a member's executor")
        } else {
            let (heeds_session, workspace) = (self.may_leave_sandbox(origin), &origin.workspace);
            Standing::Permitted(Box::new(Permitted {
                name: name.to_owned(),
                owner: origin.owner.clone(),
                server: server.clone(),
                folder: if heeds_session { &workspace.path } else { &workspace.user_home }.clone(),
                access: Access::Full,
                heeds_session,
                variables: self.own_variables(server),
            }))
        };
        Offered { name: name.to_owned(), entry: None, standing }
    }

    /// The daemon's values for the variables that `server` names. Its own secrets are never among them.
    fn own_variables(&self, server: &McpServer) -> BTreeMap<String, String> {
        let (key_variables, mut variables) = (keys::variables(&self.settings.current()), BTreeMap::new());
        let is_own = |name: &str| name.starts_with("SAYSO_") || key_variables.iter().any(|(_, key)| key == name);
        let _ = server.fill(|name| {
            variables.extend(std::env::var(name).ok().filter(|_| !is_own(name)).map(|value| (name.to_owned(), value)));
            Some(String::new())
        });
        variables
    }

    /// The agent can edit the files that a project's server runs, so that one stays in the sandbox.
    fn standing(&self, origin: &Origin, folder: &str, entry: &Entry, consented: Option<&String>) -> Standing {
        let may_leave = self.may_leave_sandbox(origin);
        if entry.server.url.is_some() && !may_leave {
            return Standing::Unavailable("it is on the network, and this session may not leave the sandbox");
        }
        if origin.isolation == Isolation::Container && !may_leave {
            return Standing::Unavailable("it would run outside the container, which this session may not leave");
        }
        if consented != Some(&entry.hash) {
            return Standing::NeedsConsent { has_changed: consented.is_some() };
        }
        Standing::Permitted(Box::new(Permitted {
            name: entry.name.clone(),
            owner: origin.owner.clone(),
            server: entry.server.clone(),
            folder: folder.to_owned(),
            access: if may_leave { Access::Network } else { Access::Workspace },
            heeds_session: true,
            variables: BTreeMap::new(),
        }))
    }
}

impl Offered {
    pub(super) fn permitted(&self) -> Option<&Permitted> {
        match &self.standing {
            Standing::Permitted(permitted) => Some(permitted),
            Standing::NeedsConsent { .. } | Standing::Unavailable(_) => None,
        }
    }

    pub fn status(self, report: Option<Report>) -> McpServerStatus {
        let (state, reason, tools) = match (self.standing, report) {
            (Standing::NeedsConsent { has_changed }, _) => {
                let reason = has_changed.then(|| "its entry has changed since consent was given".to_owned());
                (McpState::NeedsConsent, reason, Vec::new())
            }
            (Standing::Unavailable(reason), _) => (McpState::Unavailable, Some(reason.to_owned()), Vec::new()),
            (Standing::Permitted(_), Some(report)) => (report.state, report.failure, report.tools),
            (Standing::Permitted(_), None) => (McpState::Stopped, None, Vec::new()),
        };
        let source = if self.entry.is_some() { McpSource::Project } else { McpSource::Settings };
        let (entry, hash) = self.entry.map(|entry| (entry.text, entry.hash)).unzip();
        let tools = tools.into_iter().map(|tool| tool.name).collect();
        McpServerStatus { name: self.name, source, state, reason, entry, hash, tools }
    }
}
