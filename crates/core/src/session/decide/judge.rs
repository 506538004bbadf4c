//! Judges a call that the executor has looked at. This is the only place where one is started there.

use super::Commit;
use crate::event::{Event, Launch, Origin, Topic};
use crate::id::ToolCallId;
use crate::interaction::{DecidedBy, DeciderKind, InteractionStatus, Permission, Request};
use crate::operation::knowledge::Guide;
use crate::policy::{self, ApprovalPolicy, Grant, Rule, Rules, Situation, Verdict};
use crate::protocol::Inspection;
use crate::session::turn::{Call, Phase};
use crate::tool::{Action, Outcome, ReadFile};
use crate::workspace::ResolvedPath;

const STALE: &str = "Nothing was done: the file changed after the user was asked, so their approval no longer fits \
                     it. Read it again, then make a new call.";
const WITH_NETWORK: &str = "it runs with the network, as all of this agent's commands do";

#[derive(Clone, Debug)]
pub struct Inspected {
    pub tool_call_id: ToolCallId,
    /// What was looked at. A person may have edited the call since.
    pub action: Action,
    pub evidence: Evidence,
}

/// A fresh look at a call, with the rules and grants in force.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub inspection: Inspection,
    pub rules: Rules,
    pub project_rules: Result<Rules, String>,
    pub grants: Vec<Grant>,
}

impl Evidence {
    pub fn situation<'a>(
        &'a self,
        origin: &'a Origin,
        policy: ApprovalPolicy,
        plan_mode: bool,
        may_leave_sandbox: bool,
    ) -> Situation<'a> {
        Situation {
            policy,
            plan_mode,
            sandbox: self.inspection.sandbox,
            workspace: &origin.workspace,
            rules: &self.rules,
            project_rules: self.project_rules.as_ref().map_err(String::as_str),
            grants: &self.grants,
            may_leave_sandbox,
        }
    }
}

impl Commit<'_> {
    pub(super) fn judge(&mut self, inspected: Inspected) {
        let Inspected { tool_call_id, action, evidence } = inspected;
        let inspection = &evidence.inspection;
        let is_it = |call: &&Call| call.id == tool_call_id && call.action() == Some(&action) && !call.has_started();
        let call = self.state.current_calls().iter().find(is_it).cloned();
        let (Some(call), Some(incarnation)) = (call, self.around.executor.clone()) else { return };

        // The machine may give another sandbox than it did when the session was made. That is never silent.
        self.change_options(|options| options.sandbox = inspection.sandbox);
        let (origin, options) = (self.state.origin.clone(), &self.state.options);
        let situation =
            evidence.situation(&origin, options.approval_policy, options.plan_mode, self.around.may_leave_sandbox);
        let launch = Launch {
            incarnation,
            target: inspection.target.clone(),
            limits: policy::limits(&action, &inspection.paths, &situation),
        };
        let searches_all = self.state.is_outside() && matches!(action, Action::Grep(_));
        let verdict = match policy::judge(&action, &inspection.paths, &situation) {
            Verdict::Allow { .. } if searches_all && !launch.limits.unreadable.is_empty() => Verdict::Ask {
                reason: "this agent's search does not skip the files that `read` rules cover".to_owned(),
                suggested_rules: Vec::new(),
            },
            verdict => verdict,
        };
        match (verdict, &call.phase) {
            (Verdict::Deny { by, reason }, _) => {
                self.withdraw(&call, InteractionStatus::Rejected, &by);
                self.settle(&call.id, Outcome::Denied, format!("Denied: {reason}"), by);
            }
            (_, Phase::Approved { target: seen @ Some(_), .. }) if *seen != inspection.target => {
                self.settle(&call.id, Outcome::Error, STALE, DeciderKind::System);
            }
            (_, Phase::Approved { by, edited, .. }) => {
                self.start(&call, by.clone(), *edited, launch, &inspection.guides)
            }
            (Verdict::Allow { by, .. }, _) => {
                self.withdraw(&call, InteractionStatus::Approved, &by);
                self.start(&call, by, false, launch, &inspection.guides);
            }
            (
                Verdict::Ask { .. },
                Phase::Announced | Phase::Asking { .. } | Phase::Started(_) | Phase::Delegated(_),
            ) => {}
            (Verdict::Ask { reason, suggested_rules }, Phase::Proposed) => {
                let is_unreadable = |path: &ResolvedPath| {
                    let read = Action::ReadFile(ReadFile { path: path.given.clone(), offset: None, limit: None });
                    matches!(policy::judge(&read, &inspection.paths, &situation), Verdict::Deny { .. })
                };
                // A diff would put the old content in the log, for everyone who may see the request.
                let diff = inspection.diff.clone().filter(|_| !inspection.paths.iter().any(is_unreadable));
                self.ask_permission(
                    &call,
                    &action,
                    Inspection { diff, ..inspection.clone() },
                    reason,
                    &suggested_rules,
                );
            }
        }
    }

    fn start(&mut self, call: &Call, decided_by: DecidedBy, edited: bool, launch: Launch, guides: &[Guide]) {
        if self.state.is_outside() {
            return self.allow_agent(call, decided_by);
        }
        let input = edited.then(|| (*call.input).clone());
        self.emit(Event::ToolStarted { tool_call_id: call.id.clone(), decided_by, input, launch });
        for Guide { path, text } in guides {
            if !self.state.context.known_guides.contains(path) {
                self.note(
                    Topic::Guide(path.clone()),
                    format!("{path} has instructions for the files beside and below it:\n{text}"),
                );
            }
        }
    }

    fn ask_permission(&mut self, call: &Call, action: &Action, seen: Inspection, reason: String, suggested: &[Rule]) {
        let real_path = seen.target.as_ref().map(|target| target.real_path.clone());
        let inside = real_path
            .as_deref()
            .and_then(|path| std::path::Path::new(path).strip_prefix(&self.state.origin.workspace.path).ok()?.to_str());
        // Nobody is asked about an edit that cannot work. Outside the workspace even that tells what a file holds.
        // An outside agent makes its edits its own way, which may work where ours would not.
        let (is_ours, problem) = (!self.state.is_outside(), seen.problem);
        if let Some(problem) =
            problem.filter(|_| is_ours).filter(|_| real_path.is_none() || inside.is_some() && !action.is_read())
        {
            return self.settle(&call.id, Outcome::Error, problem, DeciderKind::System);
        }
        let shown = inside.or(real_path.as_deref()).filter(|path| !path.is_empty()).unwrap_or(".");
        let has_network = !is_ours && matches!(action, Action::Shell(_));
        let reason = if has_network { format!("{reason}; {WITH_NETWORK}") } else { reason };
        let permission = Permission {
            tool: call.name.clone(),
            input: (*call.input).clone(),
            summary: action.summary(shown),
            reason,
            real_path,
            diff: seen.diff,
            editable: is_ours && !action.is_read(),
            suggested_rules: suggested.iter().map(Rule::to_string).collect(),
        };
        self.ask(Some(&call.id), Request::Permission(permission), seen.target, None);
    }
}
