//! Holds an agent's requests until the daemon replies. A reply is only ever for this once: an "always" would hide the
//! calls that follow from the rules and the log.

use std::time::Duration;

use sayso_core::id::ToolCallId;
use sayso_core::interaction::Question;
use sayso_core::outside::{Call, Frame, Reply};
use sayso_core::tool::Outcome;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::calls::{MAX_OPEN, finished};
use super::connection::{BAD_PARAMS, Fault};
use super::questions::Questionnaire;
use super::run::Run;
use super::translate;
use crate::mcp::Step;

const INPUT_PATIENCE: Duration = Duration::from_secs(2);
const PERMISSION: &str = "session/request_permission";
const ELICITATION: &str = "elicitation/create";
const NO_ONCE: &str = "It did not run: the agent offered no way to allow it just this once.";

pub struct Request {
    rpc_id: Value,
    tool_call_id: ToolCallId,
    asks: Asks,
}

enum Asks {
    /// `key` is the agent's id of the call.
    Permission {
        key: String,
        tool: String,
        allow: Value,
        reject: Option<Value>,
    },
    Form(Questionnaire),
}

impl Request {
    fn method(&self) -> &'static str {
        if matches!(self.asks, Asks::Form(_)) { ELICITATION } else { PERMISSION }
    }

    fn key(&self) -> Option<&str> {
        if let Asks::Permission { key, .. } = &self.asks { Some(key) } else { None }
    }
}

impl Run {
    pub async fn take_request(&mut self, rpc_id: Value, method: &str, params: &Value) -> Result<(), Fault> {
        if self.requests.len() >= MAX_OPEN {
            return Err(Fault::Broken(format!("it had more than {MAX_OPEN} requests open at once")));
        }
        let asked = match method {
            PERMISSION => {
                self.await_input(&params["toolCall"]).await?;
                self.take_permission(&rpc_id, params)?
            }
            ELICITATION if self.cancelled_at.is_none() => match self.take_form(params) {
                Ok(asked) => Some(asked),
                Err(cause) => {
                    self.agent.connection.refuse(&rpc_id, BAD_PARAMS, &cause);
                    self.warn(
                        "agent_question",
                        format!("a question of {} was not asked: {cause}", self.agent.terms.spec.title),
                    );
                    return Ok(());
                }
            },
            _ => None,
        };
        match asked {
            Some((call, asks)) => self.ask(rpc_id, call, asks).await,
            None => self.agent.connection.turn_down(&rpc_id, method),
        }
        Ok(())
    }

    /// A request can overtake the update that holds its call's input. It then has an empty one, or from opencode a part.
    async fn await_input(&mut self, asked: &Value) -> Result<(), Fault> {
        let Some(key) = asked["toolCallId"].as_str() else { return Ok(()) };
        let is_known = self.calls.iter().any(|call| call.key == key);
        let may_be_partial = is_known && self.agent.terms.spec.preset.as_deref() == Some("opencode");
        let index = self.track(key)?;
        let report = &mut self.calls[index].report;
        let is_empty = report.input.is_null() && asked["rawInput"] == json!({});
        if report.has_begun || !(is_empty || may_be_partial) {
            return Ok(());
        }
        let is_last_word = |update: &Value| {
            let has_input = update["rawInput"].as_object().is_some_and(|input| !input.is_empty());
            update["toolCallId"] == key && (has_input || update["status"].as_str().is_some_and(|it| it != "pending"))
        };
        if let Ok(Some(update)) = timeout(INPUT_PATIENCE, self.agent.connection.peek_update(is_last_word)).await {
            report.merge(&json!({"rawInput": update["rawInput"]}));
        }
        Ok(())
    }

    /// The request may say less than the updates before it did, or be the first word of its call.
    fn take_permission(&mut self, rpc_id: &Value, params: &Value) -> Result<Option<(Call, Asks)>, Fault> {
        let key = params["toolCall"]["toolCallId"].as_str().map_or_else(|| format!("request {rpc_id}"), str::to_owned);
        if self.cancelled_at.is_some() {
            self.drop_call(&key);
            return Ok(None);
        }
        let index = self.track(&key)?;
        self.calls[index].report.merge(&params["toolCall"]);
        let call = self.name_request(index);
        let of_kind = |kind: &'static str| {
            let options = params["options"].as_array().into_iter().flatten();
            options.filter(move |option| option["kind"] == kind).map(|option| option["optionId"].clone())
        };
        // Qwen's first way to approve a plan goes back to a mode that may not ask.
        let allow =
            if call.tool == "propose_plan" { of_kind("allow_once").next_back() } else { of_kind("allow_once").next() };
        let Some(allow) = allow else {
            self.outlet.push(Frame::Announced(call.clone()));
            self.outlet.push(finished(call.tool_call_id, Outcome::Cancelled, NO_ONCE));
            self.drop_call(&key);
            return Ok(None);
        };
        let asks = Asks::Permission { key, tool: call.tool.clone(), allow, reject: of_kind("reject_once").next() };
        Ok(Some((call, asks)))
    }

    /// A form may stand for a call of the agent's tool for questions, or come from within another call.
    fn take_form(&mut self, params: &Value) -> Result<(Call, Asks), String> {
        let form = Questionnaire::new(&self.agent.terms.spec.title, params)?;
        if let Some(key) = params["toolCallId"].as_str() {
            let index = self.calls.iter().position(|call| call.key == key);
            if index.is_none_or(|index| translate::is_for_a_person(&self.translate(index).0)) {
                self.drop_call(key);
            }
        }
        Ok((self.question_call(form.questions()), Asks::Form(form)))
    }

    fn question_call(&mut self, questions: Vec<Question>) -> Call {
        Call {
            tool_call_id: self.outlet.fresh_id(),
            tool: "ask_user".to_owned(),
            input: json!({"questions": questions}),
        }
    }

    /// The files are noted before anyone hears of the request.
    async fn ask(&mut self, rpc_id: Value, call: Call, asks: Asks) {
        self.requests.push(Request { rpc_id, tool_call_id: call.tool_call_id.clone(), asks });
        self.mind_stretch().await;
        self.outlet.push(Frame::Asks(call));
    }

    pub fn is_asked_about(&self, key: &str) -> bool {
        self.requests.iter().any(|request| request.key() == Some(key))
    }

    /// For a call that has ended with its request still open.
    pub fn take_request_about(&mut self, key: &str) -> Option<ToolCallId> {
        let request = self.requests.extract_if(.., |request| request.key() == Some(key)).next()?;
        self.agent.connection.turn_down(&request.rpc_id, request.method());
        Some(request.tool_call_id)
    }

    /// A reply that comes twice finds no request.
    pub async fn reply(&mut self, id: &ToolCallId, reply: Reply) {
        let Some(request) = self.requests.extract_if(.., |request| request.tool_call_id == *id).next() else { return };
        self.stretch.open(id.clone()).await;
        self.outlet.push_unhurried(Frame::Replied(id.clone()));
        let Request { rpc_id, tool_call_id, asks } = request;
        let selected = |option: &Value| json!({"outcome": {"outcome": "selected", "optionId": option}});
        let result = match (asks, reply) {
            (Asks::Form(mut form), Reply::Answers(answers)) => match form.take(&answers) {
                Step::Accept(content) => json!({"action": "accept", "content": content}),
                Step::Decline => json!({"action": "decline"}),
                Step::AskAgain => {
                    let call = self.question_call(form.questions());
                    return self.ask(rpc_id, call, Asks::Form(form)).await;
                }
            },
            (Asks::Form(_), Reply::Allow | Reply::Refuse) => json!({"action": "decline"}),
            (Asks::Permission { key, tool, allow, .. }, Reply::Allow) => {
                self.go_ahead(&key, &tool, tool_call_id);
                selected(&allow)
            }
            // Qwen asks its questions as a permission, and takes the answers beside the outcome.
            (Asks::Permission { key, allow, .. }, Reply::Answers(answers)) => {
                self.drop_call(&key);
                let numbered =
                    answers.iter().enumerate().map(|(index, given)| (index.to_string(), given.join(", ").into()));
                json!({"outcome": selected(&allow)["outcome"], "answers": numbered.collect::<Map<String, Value>>()})
            }
            (Asks::Permission { key, reject, .. }, Reply::Refuse) => {
                self.drop_call(&key);
                reject.as_ref().map_or_else(|| json!({"outcome": {"outcome": "cancelled"}}), selected)
            }
        };
        self.agent.connection.respond(&rpc_id, result);
    }

    fn go_ahead(&mut self, key: &str, tool: &str, id: ToolCallId) {
        match self.calls.iter_mut().find(|call| call.key == key) {
            _ if tool == "propose_plan" => {
                self.agent.choices.forget_mode();
                self.drop_call(key);
            }
            Some(call) => call.allow(id),
            None => self.outlet.push(finished(id, Outcome::Error, "The agent had given this call up.")),
        }
    }

    /// The agent no longer wants a reply.
    pub fn withdraw(&mut self, rpc_id: &Value) {
        let Some(request) = self.requests.extract_if(.., |request| request.rpc_id == *rpc_id).next() else { return };
        self.turn_down(request);
    }

    pub fn turn_down_requests(&mut self) {
        std::mem::take(&mut self.requests).into_iter().for_each(|request| self.turn_down(request));
    }

    fn turn_down(&mut self, request: Request) {
        self.agent.connection.turn_down(&request.rpc_id, request.method());
        request.key().into_iter().for_each(|key| self.drop_call(key));
        self.outlet.push(finished(request.tool_call_id, Outcome::Cancelled, ""));
    }
}
