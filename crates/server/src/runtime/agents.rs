//! Decides whether a session may have an outside agent, and what that agent is given. It is decided afresh for each
//! start.

use std::collections::BTreeMap;

use sayso_core::agent::{AgentSpec, preset};
use sayso_core::api::Problem;
use sayso_core::event::Origin;

use super::Runtime;
use crate::provider::keys;

impl Runtime {
    /// What the executor needs to start a session's agent. `env` is the session's.
    pub fn agent_spec(
        &self,
        name: &str,
        origin: &Origin,
        env: &BTreeMap<String, String>,
    ) -> Result<AgentSpec, Problem> {
        let mut spec = self.permitted_agent(name, &origin.executor, self.may_leave_sandbox(origin))?;
        if !self.executors.is_lent(&origin.executor) {
            let value = |variable: &str| Some((variable.to_owned(), self.passed_value(variable, env)?));
            let passed: Vec<_> = spec.passed().filter_map(value).collect();
            spec.env = passed.into_iter().chain(spec.env).collect();
        }
        Ok(spec)
    }

    /// An outside agent has the network and the sign-in of the executor's user, and so is only for those who may
    /// act as that user.
    pub fn permitted_agent(&self, name: &str, executor: &str, may_leave_sandbox: bool) -> Result<AgentSpec, Problem> {
        let settings = self.settings.current();
        let spec = settings.agent(name).ok_or_else(|| {
            let message = format!("there is no agent `{}`", sayso_core::text::first_line(name, 64));
            Problem::new("unknown_agent", message).hint(settings.suggest_agent(name))
        })?;
        let unavailable = |message: &str, hint: &str| Problem::new("agent_unavailable", message).hint(hint);
        if self.executors.is_lent(executor) {
            let message = "the settings may hold secrets, so their agents stay off a member's executor";
            return preset(name).ok_or_else(|| unavailable(message, "choose a preset, such as `claude`"));
        }
        if !may_leave_sandbox {
            return Err(unavailable(
                "an outside agent has the network and this machine's sign-in, so a member may not use one here",
                "lend your own machine with `sayso executor`, or ask an admin for `[members] allow_full_access`",
            ));
        }
        Ok(spec)
    }

    /// A provider's key is the one that the daemon would use now, so that it is in no log and outlives every shell.
    fn passed_value(&self, variable: &str, session: &BTreeMap<String, String>) -> Option<String> {
        let providers = keys::variables(&self.settings.current());
        let key = providers.iter().filter(|(_, name)| name == variable).find_map(|(name, _)| self.models.key(name));
        key.or_else(|| session.get(variable).cloned()).or_else(|| std::env::var(variable).ok())
    }
}
