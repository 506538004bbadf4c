//! One prompt to an agent, up to its reply or its end.

use std::time::Duration;

use sayso_core::api::{ContextUse, Problem};
use sayso_core::id::ToolCallId;
use sayso_core::message::Usage;
use sayso_core::outside::{Call, Ending, Frame, Order, Prompt};
use sayso_core::text::first_line;
use sayso_core::tool::Todo;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::agent::Agent;
use super::calls::OpenCall;
use super::choices::mode_in_chunk;
use super::connection::{Fault, Incoming};
use super::host::{Mailbox, wait_until};
use super::outbox::Outlet;
use super::report::text_of;
use super::requests::Request;
use super::translate;
use crate::snapshot::Stretch;

/// How long an agent gets to heed a cancel. The daemon waits longer.
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);
const MAX_NOTICE_CHARS: usize = 1000;
const RECAP: &str = "You are taking over a conversation that you have no record of. It ended like this:";

pub struct Run {
    pub agent: Agent,
    pub outlet: Outlet,
    pub calls: Vec<OpenCall>,
    pub requests: Vec<Request>,
    /// The approved calls that an identical request may still take.
    pub owed: Vec<Call>,
    pub cancelled_at: Option<Instant>,
    /// Open while the agent may be changing files.
    pub stretch: Stretch,
    /// The list as it was last stored.
    pub todos: Option<Vec<Todo>>,
    must_interrupt: bool,
    active_at: Instant,
    /// The agent's id of the message that it is writing.
    message: Option<String>,
    usage: Usage,
}

/// What brought a run to its end.
enum Finish {
    Replied(Value),
    Fault(Fault),
    /// The agent is to be killed.
    Cut(Ending),
}

/// Gives the agent back, if it is fit for another run.
pub async fn converse(agent: Agent, outlet: Outlet, prompt: &Prompt, mailbox: &mut Mailbox) -> Option<Agent> {
    let stretch = Stretch::new(&outlet.shared, &prompt.place, &outlet.run.session_id);
    let mut run = Run {
        usage: Usage { cost_usd: agent.cost_usd.map(|_| 0.0), ..Usage::default() },
        agent,
        outlet,
        calls: Vec::new(),
        requests: Vec::new(),
        owed: prompt.owed.clone(),
        cancelled_at: None,
        stretch,
        todos: None,
        must_interrupt: false,
        active_at: Instant::now(),
        message: None,
    };
    run.stretch.open(run.outlet.run.run_id.as_call()).await;
    let asked = run.send(prompt);
    let finish = run.follow(asked, mailbox).await;
    run.end(finish).await
}

impl Run {
    fn send(&mut self, prompt: &Prompt) -> u64 {
        // Prompts that no agent ever got are no conversation.
        let has_past = prompt.agent_session.is_some() || prompt.last_words.is_some();
        let is_blank = std::mem::take(&mut self.agent.is_blank) && has_past && !prompt.recap.is_empty();
        let recap = is_blank.then(|| format!("<sayso>{RECAP}\n\n{}</sayso>", prompt.recap));
        let mut blocks: Vec<Value> =
            recap.iter().chain(&prompt.texts).map(|text| json!({"type": "text", "text": text})).collect();
        if self.agent.sees_images() {
            let images = prompt.images.iter();
            blocks
                .extend(images.map(|image| json!({"type": "image", "mimeType": image.media_type, "data": image.data})));
        } else if !prompt.images.is_empty() {
            self.warn("agent_images", format!("{} takes no images, so they were left out", prompt.agent.title));
        }
        self.outlet.push(Frame::Opened { agent_session: self.agent.session.clone() });
        self.active_at = Instant::now();
        self.agent.connection.request("session/prompt", json!({"sessionId": self.agent.session, "prompt": blocks}))
    }

    async fn follow(&mut self, asked: u64, mailbox: &mut Mailbox) -> Finish {
        let run_id = self.outlet.run.run_id.clone();
        loop {
            self.announce_slow_calls();
            if self.must_interrupt && self.requests.is_empty() && !self.is_working() {
                self.cancel();
            }
            self.mind_stretch().await;
            let is_full = self.outlet.is_full();
            let limit = self.limit().filter(|_| !is_full || self.cancelled_at.is_some());
            let (deadline, announcement) = (limit.as_ref().map(|(at, _)| *at), self.next_announcement());
            tokio::select! {
                // An answer that is here already beats an unloading that is due.
                biased;
                order = mailbox.order_for(&run_id) => match order {
                    Some(order) => self.obey(order).await,
                    None => return Finish::Cut(Ending::Lost),
                },
                incoming = self.agent.connection.next(), if !is_full => match incoming {
                    Ok(Incoming::Response { id, outcome }) if id == asked => {
                        return outcome.map_or_else(Finish::Fault, Finish::Replied);
                    }
                    Ok(incoming) => {
                        if let Err(fault) = self.take(incoming).await {
                            return Finish::Fault(fault);
                        }
                    }
                    Err(fault) => return Finish::Fault(fault),
                },
                () = wait_until(deadline) => return limit.map_or(Finish::Cut(Ending::Lost), |(_, finish)| finish),
                () = wait_until(announcement) => {}
            }
            // An agent that never stops printing never lets the timer speak.
            if self.cancelled_at.is_some_and(|at| at.elapsed() > CANCEL_PATIENCE) {
                return Finish::Cut(Ending::Done);
            }
        }
    }

    /// When silence would end the run, and how. A call may take as long as it takes.
    fn limit(&self) -> Option<(Instant, Finish)> {
        if let Some(at) = self.cancelled_at {
            return Some((at + CANCEL_PATIENCE, Finish::Cut(Ending::Done)));
        }
        if self.is_parked() {
            return Some((self.agent.unload_at(self.active_at)?, Finish::Cut(Ending::Unloaded)));
        }
        let silence = self.agent.silence_limit();
        self.calls.is_empty().then(|| (self.active_at + silence, Finish::Fault(Fault::Silent(silence))))
    }

    /// Whether the agent does nothing but wait for a reply.
    pub fn is_parked(&self) -> bool {
        !self.requests.is_empty() && !self.is_working()
    }

    /// What a person changes while the agent waits is not the agent's, and an undo must leave it.
    pub async fn mind_stretch(&mut self) {
        let is_parked = self.is_parked();
        self.outlet.set_parked(is_parked);
        if is_parked {
            self.stretch.close().await;
        } else if !self.stretch.is_open() {
            let id: ToolCallId = self.outlet.fresh_id();
            self.outlet.push(Frame::Changes(id.clone()));
            self.stretch.open(id).await;
        }
    }

    async fn obey(&mut self, order: Order) {
        match order {
            Order::Reply { tool_call_id, reply } => {
                self.active_at = Instant::now();
                self.reply(&tool_call_id, reply).await;
            }
            Order::Interrupt => self.must_interrupt = true,
            Order::Stop => self.cancel(),
            // The agent may have been kept waiting for room, which was no silence of its own.
            Order::Ack { .. } => self.active_at = Instant::now(),
            Order::Prompt(_) | Order::Join => {}
        }
    }

    fn cancel(&mut self) {
        if self.cancelled_at.is_none() {
            self.cancelled_at = Some(Instant::now());
            self.agent.connection.notify("session/cancel", json!({"sessionId": self.agent.session}));
            self.turn_down_requests();
        }
    }

    async fn take(&mut self, incoming: Incoming) -> Result<(), Fault> {
        match incoming {
            Incoming::Request { id, method, params } => {
                self.active_at = Instant::now();
                self.take_request(id, &method, &params).await?;
            }
            Incoming::Notification { method, params } if method == "session/update" => {
                self.take_update(&params["update"])?
            }
            Incoming::Notification { method, params } if method == "$/cancel_request" => {
                self.withdraw(&params["requestId"]);
            }
            Incoming::Notification { .. } | Incoming::Response { .. } => {}
        }
        Ok(())
    }

    fn take_update(&mut self, update: &Value) -> Result<(), Fault> {
        if self.agent.choices.take_update(update) {
            self.agent.return_to_asking();
        }
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" if mode_in_chunk(update).is_some() => {}
            "agent_message_chunk" => self.take_chunk(update, &text_of(&update["content"]), ""),
            "agent_thought_chunk" => self.take_chunk(update, "", &text_of(&update["content"])),
            "tool_call" | "tool_call_update" => self.take_report(update)?,
            "plan" => self.take_todos(&update["entries"]),
            "usage_update" => {
                self.take_usage(update);
                return Ok(());
            }
            "notice" if update["severity"] != "info" => {
                let parts: Vec<&str> =
                    ["title", "description"].iter().filter_map(|part| update[part].as_str()).collect();
                let told = first_line(&parts.join(": ").replace('\n', " "), MAX_NOTICE_CHARS);
                self.warn("agent_notice", format!("{} says: {told}", self.agent.terms.spec.title));
            }
            _ => return Ok(()),
        }
        self.active_at = Instant::now();
        Ok(())
    }

    fn take_chunk(&mut self, update: &Value, text: &str, thinking: &str) {
        // Some agents name a thought apart from the words that follow it, so only words begin a message.
        if let Some(message) = update["messageId"].as_str().filter(|_| !text.is_empty())
            && self.message.replace(message.to_owned()).is_some_and(|last| last != message)
        {
            self.outlet.end_message(Usage::default());
        }
        if !text.is_empty() || !thinking.is_empty() {
            self.outlet.say(text, thinking);
        }
    }

    /// The cost is a running total, which some agents begin anew in each process.
    fn take_usage(&mut self, update: &Value) {
        if let Some((used_tokens, window_tokens)) = update["used"].as_u64().zip(update["size"].as_u64()) {
            self.outlet.push_unhurried(Frame::Fill(ContextUse { used_tokens, window_tokens }));
        }
        let total = update["cost"]["amount"].as_f64().filter(|usd| update["cost"]["currency"] == "USD" && *usd >= 0.0);
        if let Some(total) = total {
            let before = self.agent.cost_usd.replace(total).filter(|before| *before <= total);
            *self.usage.cost_usd.get_or_insert(0.0) += total - before.unwrap_or_default();
        }
    }

    pub fn warn(&self, code: &str, message: String) {
        self.outlet.push(Frame::Warning(Problem::new(code, message)));
    }

    /// The files are noted only once the agent can no longer change them.
    async fn end(mut self, finish: Finish) -> Option<Agent> {
        let has_replied = matches!(finish, Finish::Replied(_));
        let ending = match finish {
            Finish::Replied(reply) => {
                self.usage = Usage { cost_usd: self.usage.cost_usd, ..translate::usage(&reply["usage"]) };
                self.turn_down_requests();
                translate::ending(&reply["stopReason"])
            }
            Finish::Fault(Fault::Refused { .. }) if self.cancelled_at.is_some() => Ending::Done,
            Finish::Fault(fault) => Ending::Failed { problem: self.agent.explain(fault).await },
            Finish::Cut(ending) => ending,
        };
        let is_free = self.usage == Usage { cost_usd: Some(0.0), ..Usage::default() };
        let usage = if is_free { Usage::default() } else { self.usage };
        let results = self.close_calls(has_replied);
        let Self { agent, mut outlet, mut stretch, .. } = self;
        let mut agent = Some(agent);
        if let Some(agent) = agent.take_if(|_| !has_replied) {
            agent.connection.kill(&outlet.shared.commands).await;
        }
        stretch.close().await;
        // Only now, so that it shares a commit with the end.
        outlet.end_message(usage);
        let unnoted = stretch.warning().map(|told| Frame::Warning(Problem::new("executor", told)));
        results.into_iter().chain(unnoted).for_each(|frame| outlet.push(frame));
        outlet.end(ending);
        agent
    }
}
