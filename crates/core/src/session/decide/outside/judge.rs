//! Judges the requests of an outside agent that no rule can speak of: questions, plans, and calls that fit none of our
//! tools. All others are inspected and judged as the built-in agent's are.

use super::Commit;
use crate::event::Event;
use crate::interaction::{DecidedBy, DeciderKind, InteractionStatus, Permission, Request};
use crate::outside::FOREIGN_PREFIX;
use crate::policy::ApprovalPolicy;
use crate::session::turn::{Call, Phase};
use crate::tool::{Outcome, Tool};

const UNHEARD: &str =
    "It did not run: the agent had stopped before it could be told to go ahead. It may be made again.";

impl Commit<'_> {
    /// Says whether there was one to judge.
    pub(super) fn judge_without_rules(&mut self) -> bool {
        let is_due = |call: &&Call| match call.phase {
            Phase::Proposed => true,
            Phase::Approved { .. } => self.state.is_awaited(&call.id),
            Phase::Asking { .. } => self.allows_unasked(call),
            Phase::Announced | Phase::Started(_) | Phase::Delegated(_) => false,
        };
        let calls = self.state.calls().iter().filter(|call| call.action().is_none());
        let Some(call) = calls.into_iter().find(is_due).cloned() else { return false };
        let by_policy = |rule: &str| DecidedBy { rule: Some(rule.to_owned()), ..DeciderKind::Policy.into() };
        let (id, is_foreign) = (Some(&call.id), call.name.starts_with(FOREIGN_PREFIX));
        match (&*call.tool, &call.phase) {
            (Ok(Tool::AskUser(questions)), _) => {
                self.ask(id, Request::Question { questions: questions.clone() }, None, None)
            }
            (Ok(Tool::ProposePlan(plan)), _) => self.ask(id, Request::PlanApproval { plan: plan.clone() }, None, None),
            (Err(fault), _) if ["ask_user", "propose_plan"].contains(&&*call.name) => {
                self.settle(&call.id, Outcome::Error, fault, DeciderKind::System)
            }
            _ if self.state.options.plan_mode && !is_foreign => {
                self.settle(&call.id, Outcome::Denied, "Denied: plan mode is read-only", by_policy("plan_mode"))
            }
            (_, Phase::Approved { by, .. }) => self.allow_agent(&call, by.clone()),
            _ if self.allows_unasked(&call) => {
                self.withdraw(&call, InteractionStatus::Approved, &by_policy("yolo"));
                self.allow_agent(&call, by_policy("yolo"));
            }
            _ => self.ask_about_unknown(&call, is_foreign),
        }
        true
    }

    /// A command or an edit that cannot be read always asks, since a `deny` rule might hold for it.
    fn allows_unasked(&self, call: &Call) -> bool {
        let options = &self.state.options;
        call.name.starts_with(FOREIGN_PREFIX) && options.approval_policy == ApprovalPolicy::Yolo && !options.plan_mode
    }

    fn ask_about_unknown(&mut self, call: &Call, is_foreign: bool) {
        let reason = if is_foreign {
            "no rule can speak of this tool of the agent's"
        } else {
            "the agent does not say enough of this call to check it against the rules"
        };
        let permission = Permission {
            tool: call.name.clone(),
            input: (*call.input).clone(),
            summary: call.summary(),
            reason: reason.to_owned(),
            real_path: None,
            diff: None,
            editable: false,
            suggested_rules: Vec::new(),
        };
        self.ask(Some(&call.id), Request::Permission(permission), None, None);
    }

    /// Spends the answer, before the agent is told. With no agent to tell, a person's answer is kept for the next.
    pub(in super::super) fn allow_agent(&mut self, call: &Call, decided_by: DecidedBy) {
        match self.agents_launch().filter(|_| self.state.is_awaited(&call.id)) {
            Some(launch) => {
                self.emit(Event::ToolStarted { tool_call_id: call.id.clone(), decided_by, input: None, launch })
            }
            None if call.phase == Phase::Proposed => {
                self.settle(&call.id, Outcome::Cancelled, UNHEARD, DeciderKind::System)
            }
            None => {}
        }
    }
}
