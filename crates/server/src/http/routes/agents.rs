//! Which agents a new session can have, and how to get the rest.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::agent::{AgentSpec, BUILTIN, confinement_gap};
use sayso_core::api::{Agent, AgentList, AgentQuery, AgentSource, AgentStatus, Caller, NewSession, Problem};
use sayso_core::operation::agent::Locate;
use sayso_core::workspace::Isolation;

use super::folder::Machine;
use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::Query;
use crate::http::{App, Shared};

/// Lists the agents, with what each one lacks on an executor. None is started.
#[utoipa::path(get, path = "/agents", params(AgentQuery), responses((status = 200, description = "All of them.", body = AgentList)))]
pub async fn list_agents(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<AgentQuery>,
) -> Result<Json<AgentList>> {
    let machine = app.machine(&allowed.caller, query.executor.as_deref()).await?;
    let settings = app.runtime.settings.current();
    let mut agents = vec![builtin(app.runtime.models.default_model().is_some())];
    for spec in settings.agent_names().into_iter().filter_map(|name| settings.agent(name)) {
        let found = match app.runtime.permitted_agent(&spec.name, &machine.link.name, machine.is_trusted) {
            Ok(spec) => {
                locate(&machine, &spec, query.path.as_ref()).await?.ok_or((AgentStatus::Missing, spec.missing()))
            }
            Err(problem) => Err((AgentStatus::Unavailable, problem)),
        };
        let source = if settings.agents.contains_key(&spec.name) { AgentSource::Settings } else { AgentSource::Preset };
        agents.push(describe(spec, source, found.map(Some)));
    }
    let warning = confinement_gap(machine.link.hello.sandbox.level).map(str::to_owned);
    Ok(Json(AgentList { agents, warning }))
}

impl App {
    /// Refuses a new session whose outside agent could not be started.
    pub(super) async fn check_agent(&self, caller: &Caller, new: &NewSession) -> Result<()> {
        let Some(name) = new.outside_agent() else { return Ok(()) };
        let machine = self.machine(caller, new.executor.as_deref()).await?;
        let spec = self.runtime.permitted_agent(name, &machine.link.name, machine.is_trusted).map_err(refusal)?;
        if new.isolation == Some(Isolation::Container) {
            return Err(ApiError::invalid("an outside agent cannot run in a container")
                .hint("leave `isolation` out, or run `sayso executor` in a container that has the agent"));
        }
        check_plan_mode(&spec, new.plan_mode)?;
        let path = new.env.as_ref().and_then(|env| env.get("PATH"));
        locate(&machine, &spec, path).await?.map(drop).ok_or_else(|| refusal(spec.missing()))
    }
}

pub(super) fn check_plan_mode(
    AgentSpec { name, title, plan_mode, .. }: &AgentSpec,
    wanted: Option<bool>,
) -> Result<()> {
    if wanted == Some(true) && plan_mode.is_none() {
        return Err(ApiError::invalid(format!("{title} has no mode for planning"))
            .hint(format!("leave plan mode out, or name such a mode as `plan_mode` under [agents.{name}]")));
    }
    Ok(())
}

async fn locate(machine: &Machine, spec: &AgentSpec, path: Option<&String>) -> Result<Option<String>> {
    let locate = Locate { program: spec.program().to_owned(), path: spec.env.get("PATH").or(path).cloned() };
    Ok(machine.link.operate(locate).await?)
}

fn refusal(problem: Problem) -> ApiError {
    let is_forbidden = problem.code == "agent_unavailable";
    ApiError::with(if is_forbidden { StatusCode::FORBIDDEN } else { StatusCode::UNPROCESSABLE_ENTITY }, problem)
}

fn builtin(has_model: bool) -> Agent {
    let spec = AgentSpec { title: "Sayso".to_owned(), ..AgentSpec::named(BUILTIN) };
    let no_model = Problem::new("no_model", "no model is configured")
        .hint("run `sayso login anthropic` or `sayso login openai`, or set `model` in the settings");
    let found = if has_model { Ok(None) } else { Err((AgentStatus::Missing, no_model)) };
    Agent { can_plan: true, ..describe(spec, AgentSource::Builtin, found) }
}

fn describe(
    spec: AgentSpec,
    source: AgentSource,
    found: std::result::Result<Option<String>, (AgentStatus, Problem)>,
) -> Agent {
    let (status, program, reason, hint) = match found {
        Ok(program) => (AgentStatus::Ready, program, None, None),
        Err((status, problem)) => (status, None, Some(problem.message), problem.hint),
    };
    let AgentSpec { name, title, plan_mode, .. } = spec;
    Agent { name, title, source, status, program, can_plan: plan_mode.is_some(), reason, hint }
}
