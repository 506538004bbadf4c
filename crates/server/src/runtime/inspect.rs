//! Gathers what a verdict needs: the executor's look at the call, the rules and the grants. All are read afresh each
//! time, so a change applies to the very next call.

use std::sync::Arc;

use sayso_core::event::Origin;
use sayso_core::id::{SessionId, ToolCallId};
use sayso_core::policy::{Rules, paths_to_resolve};
use sayso_core::protocol::Place;
use sayso_core::session::{Evidence, Input, Inspected, Refusal, State};
use sayso_core::tool::Action;

use super::{Fault, Runtime};
use crate::settings::project_rules;

impl Runtime {
    pub fn place(&self, origin: &Origin) -> Place {
        let sandbox = self.settings.current().sandbox.clone();
        Place {
            workspace: origin.workspace.clone(),
            is_trusted: self.may_leave_sandbox(origin) || self.executors.is_lent(&origin.executor),
            isolation: origin.isolation,
            sandbox,
            container: self.container(origin.image.as_ref()),
            is_personal: origin.by_admin || self.executors.is_lent(&origin.executor),
        }
    }

    pub async fn evidence(
        &self,
        origin: &Origin,
        session_id: Option<&SessionId>,
        action: &Action,
    ) -> Result<Evidence, Fault> {
        let link = self.executors.link(&origin.executor).ok_or(Fault::ExecutorAway)?;
        let (inspection, grants) = tokio::join!(
            link.inspect(self.place(origin), action.clone(), paths_to_resolve(action)),
            self.store.grants_in_force(&origin.owner, &origin.workspace.project, session_id),
        );
        let mut inspection = inspection?;
        let guides = inspection.guides.iter_mut().map(|guide| &mut guide.text);
        for text in guides.chain(&mut inspection.diff).chain(&mut inspection.problem) {
            self.redact(text);
        }
        let project_rules = match inspection.project_settings.take() {
            Some(settings) => settings.and_then(|text| project_rules(&text)),
            None => Ok(Rules::default()),
        };
        Ok(Evidence { inspection, rules: self.settings.current().policy.clone(), project_rules, grants: grants? })
    }

    pub(super) async fn inspect_call(&self, state: &State, id: &ToolCallId) -> Result<Inspected, Fault> {
        let action = state.call(id).and_then(|call| call.action()).ok_or(Refusal::NotPending)?;
        let evidence = self.evidence(&state.origin, Some(&state.session_id.root()), action).await?;
        Ok(Inspected { tool_call_id: id.clone(), action: action.clone(), evidence })
    }

    /// Judges the waiting permission requests of a session and its subagents once more, for a grant or a policy that is newer than they are.
    pub async fn judge_again(self: &Arc<Self>, session_id: &SessionId) -> Result<(), Fault> {
        let state = self.state(session_id).await?;
        for call in state.calls().iter().filter(|call| call.interaction().is_some() && call.action().is_some()) {
            let inspected = self.inspect_call(&state, &call.id).await?;
            self.submit(session_id, Input::Inspected(Box::new(inspected)), None).await?;
        }
        for child in state.children() {
            Box::pin(self.judge_again(child)).await?;
        }
        Ok(())
    }
}
