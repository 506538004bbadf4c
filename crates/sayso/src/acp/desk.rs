//! The requests that wait, and how each stands in the editor. Only a button, a form or typed words answer one:
//! a dialog that is closed, fails or gets a reply that was not on offer leaves its request waiting.

use std::time::Duration;

use sayso_core::id::InteractionId;
use sayso_core::interaction::{Answer, Interaction, InteractionStatus, Request};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::tool::Outcome;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::calls::Calls;
use super::dialog::{Button, Dialog, call_id, verdict};
use super::fault::sentence;
use super::view::View;
use super::{questions, wire};
use crate::client::Client;
use crate::terminal::request::how_to_answer;
use crate::terminal::words;

/// An editor closes its dialogs as it cancels a turn, in either order. This is how long the cancel is waited for.
const CANCEL_FOLLOWS: Duration = Duration::from_secs(1);

pub struct Desk {
    view: View,
    client: Client,
    /// Oldest first.
    waiting: Vec<Waiting>,
}

struct Waiting {
    interaction: Interaction,
    stand: Stand,
}

enum Stand {
    Unasked,
    Dialog {
        id: u64,
        buttons: Vec<Button>,
    },
    Form {
        id: u64,
    },
    /// Put in words, with the answers so far.
    Spoken(Vec<Vec<String>>),
    Closed {
        at: Instant,
    },
    /// Not shown again until the person asks, or an editor that closes every dialog would be asked without end.
    Aside,
    /// Answered or cancelled from here, which the stream will confirm.
    Settled,
}

impl Desk {
    pub fn new(view: View, client: Client) -> Self {
        Self { view, client, waiting: Vec::new() }
    }

    pub fn add(&mut self, interaction: Interaction) {
        self.waiting.push(Waiting { interaction, stand: Stand::Unasked });
    }

    pub fn remove(&mut self, resolved: &Interaction, calls: &mut Calls) {
        let Some(index) = self.position(&resolved.interaction_id) else { return };
        let stand = self.waiting.remove(index).stand;
        stand.withdraw();
        if !matches!(stand, Stand::Unasked | Stand::Settled) {
            self.view.tell(&outcome(resolved));
        }
        if resolved.tool_call_id.is_none() {
            let outcome = if resolved.status == InteractionStatus::Approved { Outcome::Ok } else { Outcome::Denied };
            calls.end(&call_id(resolved), outcome, "", None);
        }
    }

    fn position(&self, id: &InteractionId) -> Option<usize> {
        self.waiting.iter().position(|waiting| waiting.interaction.interaction_id == *id)
    }

    /// Shows what has not been shown, and sets aside what was closed a while ago.
    pub fn ask(&mut self, policy: ApprovalPolicy, calls: &mut Calls) {
        let mut is_speaking = self.spoken().is_some();
        for Waiting { interaction, stand } in &mut self.waiting {
            *stand = match (&*stand, &interaction.request) {
                (Stand::Unasked, Request::Permission(asked)) => {
                    show_dialog(&self.view, Dialog::permission(interaction, asked, calls))
                }
                (Stand::Unasked, Request::PlanApproval { plan }) => {
                    show_dialog(&self.view, Dialog::plan(interaction, plan, policy, calls))
                }
                (Stand::Unasked, Request::Question { questions }) if self.view.abilities.forms => {
                    let params = json!({
                        "mode": "form",
                        "sessionId": self.view.session_id,
                        "message": format!("The agent has {}", words::count(questions.len(), "question")),
                        "requestedSchema": questions::form(questions),
                    });
                    Stand::Form { id: wire::request("elicitation/create", params) }
                }
                (Stand::Unasked, Request::Question { questions }) if !is_speaking && !questions.is_empty() => {
                    is_speaking = true;
                    self.view.say(&questions::in_words(questions, 0));
                    Stand::Spoken(Vec::new())
                }
                (Stand::Closed { at }, _) if at.elapsed() >= CANCEL_FOLLOWS => {
                    let how = how_to_answer(interaction, &self.client.server().program());
                    self.view.tell(&format!("The request still waits. `/pending` shows it again, or {how}."));
                    Stand::Aside
                }
                _ => continue,
            };
        }
    }

    /// When [`Self::ask`] next has something to do by itself.
    pub fn deadline(&self) -> Option<Instant> {
        let deadline = |waiting: &Waiting| if let Stand::Closed { at } = waiting.stand { Some(at) } else { None };
        self.waiting.iter().filter_map(deadline).min().map(|at| at + CANCEL_FOLLOWS)
    }

    /// Whether requests wait, and only the person's next message can move any of them from here.
    pub fn needs_words(&self) -> bool {
        let stands = || self.waiting.iter().map(|waiting| &waiting.stand);
        stands().any(|stand| matches!(stand, Stand::Spoken(_) | Stand::Aside))
            && stands().all(|stand| matches!(stand, Stand::Spoken(_) | Stand::Aside | Stand::Unasked))
    }

    pub fn ask_again(&mut self) {
        for waiting in &mut self.waiting {
            if matches!(waiting.stand, Stand::Closed { .. } | Stand::Aside | Stand::Spoken(_)) {
                waiting.stand = Stand::Unasked;
            }
        }
    }

    /// For a turn that is being cancelled or steered, and for a session that is left.
    pub fn withdraw_all(&mut self) {
        for waiting in &mut self.waiting {
            std::mem::replace(&mut waiting.stand, Stand::Settled).withdraw();
        }
    }

    pub async fn take_reply(&mut self, reply_id: u64, result: Option<Value>) {
        let Some(index) = self.waiting.iter().position(|waiting| waiting.stand.open_id() == Some(reply_id)) else {
            return;
        };
        let (waiting, result) = (&mut self.waiting[index], result.unwrap_or_default());
        let stand = std::mem::replace(&mut waiting.stand, Stand::Closed { at: Instant::now() });
        let answer = match (stand, &waiting.interaction.request) {
            (Stand::Dialog { buttons, .. }, _) if result["outcome"]["outcome"] == "selected" => {
                let pressed = buttons.into_iter().find(|button| result["outcome"]["optionId"] == button.id);
                pressed.map(|button| button.answer)
            }
            (Stand::Form { .. }, Request::Question { questions }) => match result["action"].as_str() {
                Some("accept") if result["content"].is_object() => {
                    Some(answers(questions::filled_in(questions, &result["content"])))
                }
                Some("decline") => Some(verdict(false)),
                _ => None,
            },
            _ => None,
        };
        if let Some(answer) = answer {
            self.resolve(index, &answer).await;
        }
    }

    fn spoken(&self) -> Option<usize> {
        self.waiting.iter().position(|waiting| matches!(waiting.stand, Stand::Spoken(_)))
    }

    /// Takes a message as the answer to the question that was put in words. False if there is none.
    pub async fn take_words(&mut self, typed: &str, whole: &str) -> bool {
        let Some(index) = self.spoken() else { return false };
        let Waiting { interaction, stand } = &mut self.waiting[index];
        let (Stand::Spoken(given), Request::Question { questions }) = (stand, &interaction.request) else {
            return false;
        };
        given.push(questions::chosen(&questions[given.len()], typed).unwrap_or_else(|| vec![whole.trim().to_owned()]));
        if given.len() < questions.len() {
            self.view.say(&questions::in_words(questions, given.len()));
        } else {
            let answer = answers(std::mem::take(given));
            self.resolve(index, &answer).await;
        }
        true
    }

    /// Rejects the question that was put in words, or else the oldest request. False if none waits.
    pub async fn deny(&mut self, feedback: &str) -> bool {
        let oldest = || self.waiting.iter().position(|waiting| !matches!(waiting.stand, Stand::Settled));
        let Some(index) = self.spoken().or_else(oldest) else { return false };
        self.waiting[index].stand.withdraw();
        let feedback = (!feedback.is_empty()).then(|| feedback.to_owned());
        self.resolve(index, &Answer { feedback, ..verdict(false) }).await;
        true
    }

    async fn resolve(&mut self, index: usize, answer: &Answer) {
        let waiting = &mut self.waiting[index];
        let path = format!("/interactions/{}/resolve", waiting.interaction.interaction_id);
        waiting.stand = Stand::Settled;
        let sent = async {
            self.client.start_daemon().await?;
            self.client.post::<Interaction>(&path, answer).await
        };
        let Err(failure) = sent.await else { return };
        match failure.reply.as_ref().and_then(|reply| reply.interaction.as_ref()) {
            Some(winner) => self.view.tell(&format!("Your answer came too late. {}", outcome(winner))),
            None => {
                self.view.tell(&format!("Your answer was not taken: {}.", sentence(&failure)));
                let is_away = failure.code() == "unreachable";
                waiting.stand = if is_away { Stand::Unasked } else { Stand::Closed { at: Instant::now() } };
            }
        }
    }
}

impl Stand {
    fn open_id(&self) -> Option<u64> {
        if let Self::Dialog { id, .. } | Self::Form { id } = self { Some(*id) } else { None }
    }

    fn withdraw(&self) {
        if let Some(id) = self.open_id() {
            wire::notify("$/cancel_request", json!({"requestId": id}));
        }
    }
}

fn show_dialog(view: &View, dialog: Dialog) -> Stand {
    let params = json!({"sessionId": view.session_id, "toolCall": dialog.tool_call, "options": dialog.options()});
    Stand::Dialog { id: wire::request("session/request_permission", params), buttons: dialog.buttons }
}

fn answers(answers: Vec<Vec<String>>) -> Answer {
    Answer { answers: Some(answers), ..Answer::default() }
}

fn outcome(resolved: &Interaction) -> String {
    let by = resolved.resolved_by.as_ref().map(|by| format!(" by {}", words::decider(by))).unwrap_or_default();
    match resolved.status {
        InteractionStatus::TimedOut => "The request timed out.".to_owned(),
        status => format!("The request was {}{by}, outside this dialog.", words::name(status)),
    }
}
