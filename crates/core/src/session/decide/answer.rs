//! Takes a person's answer. The first wins; one that does not fit its request changes nothing.

use super::ask::Asker;
use super::{Commit, Refusal};
use crate::event::Topic;
use crate::id::InteractionId;
use crate::interaction::{
    Answer, DecidedBy, Interaction, InteractionKind, InteractionStatus, Permission, Question, Request, Scope,
};
use crate::policy::{self, Grant, Rule};
use crate::session::turn::Call;
use crate::tool::{Outcome, Tool};

const MAX_RULES: usize = 100;
const MAX_WORDS_BYTES: usize = 32 * 1024;

impl Commit<'_> {
    pub(super) fn answer(&mut self, id: &InteractionId, answer: Answer, by: DecidedBy) -> Result<(), Refusal> {
        let asked =
            self.state.own_pending().find(|asked| asked.interaction_id == *id).ok_or(Refusal::NotPending)?.clone();
        let request = &asked.request;
        check_fields(request.kind(), &answer).map_err(Refusal::BadAnswer)?;
        let call = match self.asker(&asked) {
            Asker::Call(call) => *call,
            Asker::RunningCall => return self.answer_running_call(&asked, answer, &by),
            Asker::Budget => return self.answer_budget(&asked, answer, &by),
        };
        let feedback = answer.feedback.as_deref().map(str::trim).filter(|words| !words.is_empty());
        let words = feedback.map(|words| format!("\nThey say: {words}")).unwrap_or_default();

        if answer.approved == Some(false) {
            self.reject(&call, &asked, answer, &words, &by);
            return Ok(());
        }
        match request {
            Request::Permission(permission) => self.approve_call(&call, permission, answer, &words, &by)?,
            Request::Question { questions } => {
                let told = pair_up(questions, answer.answers.as_deref().unwrap_or_default())?;
                self.resolve(&asked, InteractionStatus::Answered, Some(answer), &by, Vec::new());
                self.settle(&call.id, Outcome::Ok, format!("The user answered.\n{told}{words}"), by);
            }
            Request::PlanApproval { .. } => {
                let policy = answer.approval_policy;
                self.resolve(&asked, InteractionStatus::Approved, Some(answer), &by, Vec::new());
                self.change_options(|options| {
                    options.plan_mode = false;
                    options.approval_policy = policy.unwrap_or(options.approval_policy);
                });
                self.settle(&call.id, Outcome::Ok, format!("The user approved the plan. Carry it out.{words}"), by);
            }
        }
        Ok(())
    }

    /// The answer goes to the call, not to the model. An empty one leaves out a field that the asker can do without.
    fn answer_running_call(&mut self, asked: &Interaction, answer: Answer, by: &DecidedBy) -> Result<(), Refusal> {
        if let (Request::Question { questions }, Some(answers)) = (&asked.request, &answer.answers) {
            check_count(questions, answers)?;
        }
        let stop = answer.stop == Some(true);
        let status = if answer.answers.is_some() { InteractionStatus::Answered } else { InteractionStatus::Rejected };
        self.resolve(asked, status, Some(answer), by, Vec::new());
        if stop {
            self.cancel_running_turn(by);
        }
        Ok(())
    }

    fn reject(&mut self, call: &Call, asked: &Interaction, answer: Answer, words: &str, by: &DecidedBy) {
        let refusal = match asked.request.kind() {
            InteractionKind::Permission => "The user rejected this call, and it did not run.",
            InteractionKind::Question => "The user chose not to answer.",
            InteractionKind::PlanApproval => "The user rejected the plan.",
        };
        let stop = answer.stop == Some(true);
        self.resolve(asked, InteractionStatus::Rejected, Some(answer), by, Vec::new());
        self.settle(&call.id, Outcome::Denied, format!("{refusal}{words}"), by.clone());
        if stop {
            self.cancel_running_turn(by);
        }
    }

    /// The call does not start yet: it is looked at and judged once more, as it is by then.
    fn approve_call(
        &mut self,
        call: &Call,
        permission: &Permission,
        answer: Answer,
        words: &str,
        by: &DecidedBy,
    ) -> Result<(), Refusal> {
        let edit = answer.input.clone().filter(|input| *input != *call.input);
        if let Some(input) = &edit {
            if !permission.editable {
                return Err(Refusal::BadAnswer(format!("the input of {} cannot be edited", call.name)));
            }
            Tool::parse(&call.name, input).map_err(|fault| Refusal::BadAnswer(format!("`input`: {fault}")))?;
        }
        let grants = self.grants(call, permission, &answer, by)?;
        self.resolve(
            call.interaction().ok_or(Refusal::NotPending)?,
            InteractionStatus::Approved,
            Some(answer),
            by,
            grants,
        );
        let name = &call.name;
        match edit {
            Some(input) => self.note(Topic::Approval, format!("The user changed your {name} call to {input}{words}")),
            None if words.is_empty() => {}
            None => self.note(Topic::Approval, format!("The user approved your {name} call.{words}")),
        }
        Ok(())
    }

    fn grants(
        &mut self,
        call: &Call,
        asked: &Permission,
        answer: &Answer,
        by: &DecidedBy,
    ) -> Result<Vec<Grant>, Refusal> {
        let scope = answer.scope.unwrap_or_default();
        if scope == Scope::Once {
            return Ok(Vec::new());
        }
        let rules = answer.rules.as_ref().unwrap_or(&asked.suggested_rules);
        if rules.is_empty() {
            let fault = "no narrow rule fits this call: approve it once, or name your own `rules`";
            return Err(Refusal::BadAnswer(fault.to_owned()));
        }
        let grant = |text: &String| {
            Ok(Grant {
                grant_id: self.around.ids.fresh(),
                rule: grantable(text, self.around.may_leave_sandbox)?,
                scope,
                owner: self.state.origin.owner.clone(),
                project: self.state.origin.workspace.project.clone(),
                session_id: Some(self.state.session_id.root()),
                interaction_id: call.interaction().map(|asked| asked.interaction_id.clone()),
                granted_by: by.clone(),
                created_at: self.around.now,
            })
        };
        rules.iter().map(grant).collect()
    }
}

/// Reads a rule that a person wants to store as a grant.
pub fn grantable(text: &str, may_leave_sandbox: bool) -> Result<Rule, Refusal> {
    let rule: Rule = text.parse().map_err(|fault| Refusal::BadAnswer(format!("`rules`: {fault}")))?;
    policy::check_grantable(&rule, true).map_err(Refusal::BadAnswer)?;
    policy::check_grantable(&rule, may_leave_sandbox).map_err(Refusal::Forbidden)?;
    Ok(rule)
}

/// A field that would be ignored is refused, so that nobody believes that it took effect.
fn check_fields(kind: InteractionKind, answer: &Answer) -> Result<(), String> {
    let rejects = answer.approved == Some(false);
    let approves = |wanted| kind == wanted && !rejects;
    let lasts = answer.scope.is_some_and(|scope| scope != Scope::Once);
    match kind {
        InteractionKind::Question if !rejects && answer.answers.is_none() => {
            return Err("a question takes `answers`, or `approved: false` to decline it".to_owned());
        }
        InteractionKind::Permission | InteractionKind::PlanApproval if answer.approved.is_none() => {
            return Err("this request takes `approved`: true or false".to_owned());
        }
        InteractionKind::Question | InteractionKind::Permission | InteractionKind::PlanApproval => {}
    }
    let permission = (approves(InteractionKind::Permission), "the approval of a permission");
    let fields = [
        ("stop", answer.stop == Some(true), (rejects, "a rejection")),
        ("input", answer.input.is_some(), permission),
        ("scope", lasts, permission),
        ("rules", answer.rules.is_some(), (lasts, "the scope `session` or `always`")),
        ("answers", answer.answers.is_some(), (approves(InteractionKind::Question), "a question that is not declined")),
        (
            "approval_policy",
            answer.approval_policy.is_some(),
            (approves(InteractionKind::PlanApproval), "an approved plan"),
        ),
    ];
    if let Some((field, _, (_, place))) = fields.iter().find(|(_, given, (fits, _))| *given && !fits) {
        return Err(format!("`{field}` goes only with {place}"));
    }
    let words = answer.feedback.iter().chain(answer.answers.iter().flatten().flatten());
    if words.map(|text| text.len() + 1).sum::<usize>() > MAX_WORDS_BYTES {
        return Err(format!("feedback and answers may come to {MAX_WORDS_BYTES} bytes at most"));
    }
    if answer.rules.as_ref().is_some_and(|rules| rules.len() > MAX_RULES) {
        return Err(format!("`rules` holds {MAX_RULES} rules at most"));
    }
    Ok(())
}

fn check_count(questions: &[Question], answers: &[Vec<String>]) -> Result<(), Refusal> {
    if answers.len() != questions.len() {
        let (wanted, got) = (questions.len(), answers.len());
        return Err(Refusal::BadAnswer(format!("`answers` needs one list for each question: {wanted}, not {got}")));
    }
    Ok(())
}

pub(super) fn pair_up(questions: &[Question], answers: &[Vec<String>]) -> Result<String, Refusal> {
    check_count(questions, answers)?;
    let pairs = questions.iter().zip(answers).enumerate().map(|(index, (question, answer))| {
        if answer.iter().all(|text| text.trim().is_empty()) && !question.multi_select {
            return Err(Refusal::BadAnswer(format!("question {} has no answer", index + 1)));
        }
        let answer = if answer.is_empty() { "(none of these)".to_owned() } else { answer.join("; ") };
        Ok(format!("Q: {}\nA: {answer}", question.question))
    });
    Ok(pairs.collect::<Result<Vec<_>, _>>()?.join("\n"))
}
