//! What the model gets beyond the built-in tools: a project's instructions and skills, and MCP servers' tools.

use std::io::ErrorKind;
use std::sync::Arc;

use sayso_core::api::McpState;
use sayso_core::message::ToolSpec;
use sayso_core::operation::knowledge::{Guide, Knowledge, MAX_GUIDE_BYTES, Survey};
use sayso_core::operation::mcp::{Effort, Report};
use sayso_core::session::{Provisions, State};
use sayso_core::text::head_and_tail;

use super::mcp::{Offered, Offers, Standing};
use super::{Fault, Runtime};
use crate::settings::Api;

/// OpenAI's APIs take 128 tools, the built-in ones included.
const MAX_TOOLS_FOR_OPENAI: usize = 110;
const MAX_TOOLS: usize = 500;
const MAX_WARNINGS: usize = 50;

impl Runtime {
    /// Asked at the start of each turn. A part that is broken becomes a warning, and the rest still works.
    pub(super) async fn provisions(self: &Arc<Self>, state: &State) -> Result<Provisions, Fault> {
        let (origin, mut warnings) = (&state.origin, Vec::new());
        let (knowledge, tools) =
            tokio::join!(self.operate(&origin.executor, Survey { place: self.place(origin) }), self.mcp_tools(state));
        let Knowledge { mut guides, skills, warnings: unread } = or_warning(knowledge, &mut warnings)?;
        let (tools, unusable) = or_warning(tools, &mut warnings)?;
        if origin.by_admin {
            guides.splice(
                ..0,
                self.personal_guide().await.unwrap_or_else(|warning| {
                    warnings.push(warning);
                    None
                }),
            );
        }
        warnings.extend(unusable.into_iter().chain(unread));
        warnings.truncate(MAX_WARNINGS);
        guides.iter_mut().map(|guide| &mut guide.text).chain(&mut warnings).for_each(|text| self.redact(text));
        Ok(Provisions { guides, skills, tools, warnings })
    }

    /// The `AGENTS.md` beside the settings.
    async fn personal_guide(&self) -> Result<Option<Guide>, String> {
        let path = self.settings.file().with_file_name("AGENTS.md");
        let read = match path.metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(found) if !found.is_file() => Err(ErrorKind::InvalidInput.into()),
            _ => tokio::fs::read_to_string(&path).await,
        };
        let text = read.map_err(|cause| format!("{} is left out: {cause}", path.display()))?;
        let text = head_and_tail(text.trim_start_matches('\u{feff}'), MAX_GUIDE_BYTES).into_owned();
        Ok(Some(Guide { path: "the user's own AGENTS.md".to_owned(), text }))
    }

    async fn mcp_tools(&self, state: &State) -> Result<(Vec<ToolSpec>, Vec<String>), Fault> {
        let Offers { servers, mut warnings } = self.mcp_offers(&state.origin).await?;
        let (limit, mut tools) = (self.most_tools(&state.options.model), Vec::new());
        for (offered, report) in
            self.mcp_reports(&state.origin, Some(&state.options.env), servers, Effort::Learn).await?
        {
            warnings.extend(absence(&offered, report.as_ref()));
            let Some(mut report) = report else { continue };
            warnings.append(&mut report.warnings);
            let room = limit - tools.len();
            if report.tools.len() > room {
                let (name, count) = (offered.name, report.tools.len() - room);
                warnings
                    .push(format!("MCP server `{name}`: {count} of its tools are left out; this model takes {limit}"));
            }
            tools.extend(report.tools.into_iter().take(room));
        }
        Ok((tools, warnings))
    }

    fn most_tools(&self, model: &str) -> usize {
        let provider = model.split('/').next().unwrap_or_default();
        let api = self.settings.current().providers.get(provider).and_then(|provider| provider.api);
        if api.map_or(provider == "anthropic", |api| api == Api::Anthropic) { MAX_TOOLS } else { MAX_TOOLS_FOR_OPENAI }
    }
}

/// An executor's refusal would only come again, so the turn goes on without that part.
fn or_warning<T: Default>(outcome: Result<T, Fault>, warnings: &mut Vec<String>) -> Result<T, Fault> {
    match outcome {
        Err(Fault::Executor(problem)) => {
            warnings.push(problem.message);
            Ok(T::default())
        }
        outcome => outcome,
    }
}

/// Why the model gets none of a server's tools, if a person should know.
fn absence(offered: &Offered, report: Option<&Report>) -> Option<String> {
    let name = &offered.name;
    let cause = match &offered.standing {
        Standing::NeedsConsent { has_changed } => {
            let state = if *has_changed { "has changed and needs consent again" } else { "needs your consent" };
            format!("its entry in .mcp.json {state}; read it and decide with `sayso mcp trust {name}`")
        }
        Standing::Unavailable(cause) => offered.entry.as_ref().map(|_| (*cause).to_owned())?,
        Standing::Permitted(_) => {
            let report = report.filter(|report| report.tools.is_empty())?;
            let slow = (report.state == McpState::Starting)
                .then(|| "it is still starting, and may join a later turn".to_owned());
            report.failure.clone().or(slow)?
        }
    };
    Some(format!("MCP server `{name}` is left out: {cause}"))
}
