//! What a person does in the editor's message box: a prompt, the answer to a question, a slash command, a cancel.

use sayso_core::api::{
    Cancel, Cancelled, Checkpoint, CheckpointKind, Delivery, PageQuery, Prompt, Prompted, Session, TurnStatus,
};
use serde_json::{Value, json};

use super::fault::{Result, invalid, sentence};
use super::prompts::Until;
use super::session::OpenSession;
use super::{options, wire};
use crate::failure::Failure;

/// Name, description, and the hint for any words that follow.
const COMMANDS: [(&str, &str, Option<&str>); 7] = [
    ("pending", "Show the waiting requests again, and follow the running turn", None),
    ("deny", "Reject the waiting request, and say why", Some("what to do instead")),
    ("steer", "Tell the running turn something, and reject its waiting requests with it", Some("message")),
    ("stop", "Cancel all turns and background commands", None),
    ("undo", "Take back the last turn, with its changes to files", None),
    ("compact", "Summarise the older messages for the model", None),
    ("model", "Use a model that the picker does not list", Some("provider/model")),
];

pub fn commands() -> Value {
    let describe = |(name, description, hint): (&str, &str, Option<&str>)| json!({"name": name, "description": description, "input": hint.map(|hint| json!({"hint": hint}))});
    COMMANDS.into_iter().map(describe).collect()
}

/// Anything else that starts with a slash, such as a path, is for the model.
fn command(text: &str) -> Result<Option<(&'static str, String)>> {
    let Some(text) = text.trim().strip_prefix('/') else { return Ok(None) };
    let (typed, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match COMMANDS.into_iter().find(|(name, ..)| *name == typed) {
        Some((name, _, None)) if !rest.is_empty() => Err(invalid(format!("nothing may follow `/{name}`"))),
        found => Ok(found.map(|(name, ..)| (name, rest.trim().to_owned()))),
    }
}

impl OpenSession {
    pub(super) async fn prompt(&mut self, id: Value, typed: &str, prompt: Prompt) {
        match self.start(typed, prompt).await {
            Ok(until) => self.prompts.add(id, until),
            Err(error) => wire::respond(&id, Err(error)),
        }
    }

    async fn start(&mut self, typed: &str, prompt: Prompt) -> Result<Until> {
        self.client.start_daemon().await?;
        let Some((name, words)) = command(typed)? else {
            let is_words = prompt.images.is_empty() && !prompt.prompt.trim().is_empty();
            if is_words && self.desk.take_words(typed, &prompt.prompt).await {
                return Ok(self.follow_running());
            }
            return self.send(&prompt).await;
        };
        let with_attachments = prompt.prompt.replacen(&format!("/{name}"), "", 1).trim().to_owned();
        match name {
            "steer" => self.send(&Prompt { prompt: with_attachments, delivery: Some(Delivery::Steer), ..prompt }).await,
            "deny" if self.desk.deny(&with_attachments).await => Ok(self.follow_running()),
            "deny" => Ok(self.done("No request waits.")),
            "stop" => self.stop().await,
            "undo" => self.undo().await,
            "compact" => {
                self.client.post::<Session>(&self.path("/compact"), &json!({})).await?;
                Ok(Until::Summarised)
            }
            "model" => {
                self.change(&options::patch(options::MODEL, &words)?).await?;
                Ok(self.done(&format!("From the next turn on, the model is {words}.")))
            }
            _ if self.running.is_none() => Ok(self.done("No turn runs, and no request waits.")),
            _ => {
                self.desk.ask_again();
                Ok(self.follow_running())
            }
        }
    }

    async fn send(&mut self, prompt: &Prompt) -> Result<Until> {
        let Prompted { turn_id, status, .. } = self.client.post(&self.path("/prompt"), prompt).await?;
        if status == TurnStatus::Queued {
            self.view.tell("This prompt is queued behind the turn that is running.");
            self.desk.ask_again();
        } else if self.running.as_ref() == Some(&turn_id) {
            self.desk.withdraw_all();
        }
        self.prompts.adopt(self.running.clone());
        self.prompts.adopt(Some(turn_id.clone()));
        self.prompts.expect_echo(turn_id.clone());
        Ok(Until::TurnEnds(turn_id))
    }

    fn follow_running(&mut self) -> Until {
        self.prompts.adopt(self.running.clone());
        self.running.clone().map_or(Until::Shown(self.seq), Until::TurnEnds)
    }

    fn done(&self, sentence: &str) -> Until {
        self.view.tell(sentence);
        Until::Shown(self.seq)
    }

    async fn stop(&mut self) -> Result<Until> {
        self.client.post::<Cancelled>(&self.path("/cancel"), &Cancel::default()).await?;
        self.desk.withdraw_all();
        Ok(if self.running.is_some() { self.follow_running() } else { self.done("Nothing runs any more.") })
    }

    async fn undo(&mut self) -> Result<Until> {
        let (client, path) = (self.client.patient()?, self.path("/checkpoints"));
        let all: Vec<Checkpoint> = client.list(&path, &PageQuery::default(), usize::MAX).await?;
        // An outside agent keeps its history, so only its files can be undone.
        let is_undone = |one: &Checkpoint| one.files_undone && (one.undone || self.is_outside);
        let is_target = |one: &Checkpoint| one.kind == CheckpointKind::BeforeTurn && !is_undone(one);
        let Some(target) = all.into_iter().rfind(is_target) else { return Ok(self.done("There is no turn to undo.")) };
        let restored = client.post::<Session>(&format!("{path}/{}/restore", target.checkpoint_id), &json!({})).await;
        let undo = format!("{} undo {}", client.server().program(), self.view.session_id.short());
        let restored = restored.map_err(|failure| {
            failure
                .hint_for("conflict", format!("nothing was changed; `{undo} --force` overwrites them"))
                .hint_for("in_use", "wait for the turn to end, or end it with `/stop`".to_owned())
        })?;
        Ok(Until::Shown(restored.last_seq))
    }

    /// The newest turn first, so that a queued one does not start in between.
    pub(super) async fn cancel(&mut self) {
        self.prompts.cancel_others();
        for turn in self.prompts.adopted().into_iter().rev() {
            let cancel = Cancel { turn_id: Some(turn.clone()) };
            match self.client.post::<Cancelled>(&self.path("/cancel"), &cancel).await {
                Ok(_) if self.running == Some(turn) => self.desk.withdraw_all(),
                Ok(_) => {}
                Err(failure) => {
                    let failure = Failure::failed(format!("the turn is not cancelled: {}", sentence(&failure)));
                    self.view.tell(&format!("Warning: {}.", failure.message()));
                    return self.prompts.respond(|_| true, &Err(failure.into()));
                }
            }
        }
    }
}
