//! Holds a session to its budget. It is checked before each request, so one reply may take the spend past it.

use serde_json::json;

use super::{Commit, Refusal};
use crate::api::TurnStatus;
use crate::interaction::{Answer, DecidedBy, DeciderKind, Interaction, InteractionStatus, Permission, Request, Scope};

impl Commit<'_> {
    fn spent_budget(&self) -> Option<f64> {
        self.state.options.budget_usd.filter(|budget| self.state.spent_usd >= *budget)
    }

    /// A subagent stops and reports, and leaves the asking to its root.
    pub(super) fn mind_budget(&mut self) {
        let Some(budget) = self.spent_budget() else { return };
        if self.state.parent.is_some() {
            return self.end_at_budget();
        }
        let spent = self.state.spent_usd;
        let raised = ((spent + self.state.budget_step.unwrap_or(budget)) * 100.0).ceil() / 100.0;
        let permission = Permission {
            tool: "budget".to_owned(),
            input: json!({"budget_usd": raised}),
            summary: format!("Go on, up to ${raised:.2} in all"),
            reason: format!("the session has spent ${spent:.2} of its budget of ${budget:.2}"),
            real_path: None,
            diff: None,
            editable: true,
            suggested_rules: Vec::new(),
        };
        self.ask(None, Request::Permission(permission), None, None);
    }

    pub(super) fn answer_budget(&mut self, asked: &Interaction, answer: Answer, by: &DecidedBy) -> Result<(), Refusal> {
        let Request::Permission(permission) = &asked.request else { return Err(Refusal::NotPending) };
        if answer.approved != Some(true) {
            self.resolve(asked, InteractionStatus::Rejected, Some(answer), by, Vec::new());
            self.end_at_budget();
            return Ok(());
        }
        if answer.scope.is_some_and(|scope| scope != Scope::Once) {
            return Err(Refusal::BadAnswer("a budget is raised once: leave `scope` out".to_owned()));
        }
        let spent = self.state.spent_usd;
        let raised = answer.input.as_ref().unwrap_or(&permission.input).get("budget_usd").and_then(|usd| usd.as_f64());
        let raised = raised.filter(|raised| *raised > spent).ok_or_else(|| {
            Refusal::BadAnswer(format!("`input` needs a `budget_usd` above the ${spent:.2} that has been spent"))
        })?;
        self.resolve(asked, InteractionStatus::Approved, Some(answer), by, Vec::new());
        self.change_options(|options| options.budget_usd = Some(raised));
        Ok(())
    }

    /// A budget that is raised by other means answers the request too.
    pub(super) fn withdraw_budget_request(&mut self) {
        let asked = self.state.own_pending().find(|asked| asked.tool_call_id.is_none()).cloned();
        if let Some(asked) = asked.filter(|_| self.spent_budget().is_none()) {
            self.resolve(&asked, InteractionStatus::Approved, None, &DeciderKind::System.into(), Vec::new());
        }
    }

    pub(super) fn end_at_budget(&mut self) {
        let budget = self.state.options.budget_usd.unwrap_or_default();
        self.end_turn(TurnStatus::Limit, Some(format!("the budget of ${budget:.2} is spent")));
    }
}
