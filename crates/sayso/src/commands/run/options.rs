//! Which session a prompt goes to, and how it is set up. `sayso run` and the terminal UI both take these options.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use sayso_core::api::{NewSession, Session, SessionPatch};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::workspace::Isolation;
use sayso_server::settings::Settings;

use super::place::Place;
use crate::client::{Client, environment};
use crate::commands::{Context, values};
use crate::failure::Result;

// An id differs from its flag where a command has a global option of that name, whose value clap would copy up to here.
#[derive(clap::Args, Default, PartialEq)]
pub struct Options {
    /// An outside agent to do the work, such as claude or codex [default: builtin]
    #[arg(long, short, conflicts_with = "existing")]
    agent: Option<String>,
    /// The model, as provider/model, or one of an outside agent's own
    #[arg(long, short)]
    model: Option<String>,
    /// What runs unasked [default: auto]
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Change nothing until a plan is approved
    #[arg(long)]
    plan: bool,
    /// Go on in this session
    #[arg(id = "in_session", long = "session", value_name = "ID", group = "existing")]
    session: Option<String>,
    /// Go on in this folder's latest session
    #[arg(long = "continue", short, group = "existing")]
    continues: bool,
    /// Ask whether to go on once the session has cost this many dollars
    #[arg(long, value_name = "USD", value_parser = values::dollars)]
    budget: Option<f64>,
    /// A name for the session
    #[arg(long)]
    title: Option<String>,
    /// The most replies of the model in one turn
    #[arg(long, value_name = "N")]
    max_steps: Option<u32>,
    /// Reject a request that has waited this long, such as 15m
    #[arg(long, value_name = "DURATION", value_parser = values::duration, conflicts_with = "existing")]
    approval_timeout: Option<Duration>,
    /// How commands are confined [default: sandbox]
    #[arg(long, value_parser = values::one_of::<Isolation>(&["sandbox", "container", "none"]), conflicts_with = "existing")]
    isolation: Option<Isolation>,
    /// The image for `--isolation container` [default: the first that the settings allow]
    #[arg(long, value_name = "IMAGE", requires = "isolation")]
    container_image: Option<String>,
    #[command(flatten)]
    place: Place,
}

impl Options {
    /// The session to go on in, if one is named.
    pub async fn existing(&self, client: &Client) -> Result<Option<Session>> {
        Ok(Some(match &self.session {
            Some(prefix) => client.session(Some(prefix)).await?,
            None if self.continues => {
                client.latest_open_session(Path::new(&values::folder(self.place.repo.as_deref(), client)?)).await?
            }
            None => return Ok(None),
        }))
    }

    /// Gives a session that exists these options, and this shell's variables.
    pub async fn update(&self, session: &Session, client: &Client, settings: Option<&Settings>) -> Result<Session> {
        let env = variables(client, settings, Some(&session.executor), Some(&session.agent));
        client.patch(&format!("/sessions/{}", session.session_id), &SessionPatch { env, ..self.patch() }).await
    }

    /// What they change in a session that exists.
    pub fn patch(&self) -> SessionPatch {
        let NewSession { title, model, approval_policy, plan_mode, max_steps, budget_usd, .. } = self.new_session();
        SessionPatch { title, model, approval_policy, plan_mode, max_steps, budget_usd, env: None }
    }

    /// All but its place and its variables, which [`Options::create`] adds.
    pub fn new_session(&self) -> NewSession {
        NewSession {
            agent: self.agent.clone(),
            model: self.model.clone(),
            approval_policy: self.policy,
            plan_mode: self.plan.then_some(true),
            budget_usd: self.budget,
            title: self.title.clone(),
            max_steps: self.max_steps,
            approval_timeout_seconds: self.approval_timeout.map(|timeout| timeout.as_secs()),
            isolation: self.isolation,
            image: self.container_image.clone(),
            ..NewSession::default()
        }
    }

    pub async fn create(
        &self,
        new: NewSession,
        client: &Client,
        settings: Option<&Settings>,
        context: &Context,
    ) -> Result<Session> {
        let env = variables(client, settings, self.place.executor.as_deref(), new.agent.as_deref());
        self.place.open(NewSession { env, ..new }, client, context).await
    }
}

/// This shell's variables, if the session's commands run on this machine.
fn variables(
    client: &Client,
    settings: Option<&Settings>,
    executor: Option<&str>,
    agent: Option<&str>,
) -> Option<BTreeMap<String, String>> {
    let is_here = client.shares_disk(executor);
    is_here.then(|| environment::for_agent(&settings.cloned().unwrap_or_default(), agent))
}
