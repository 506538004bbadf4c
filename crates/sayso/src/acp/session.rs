//! One session that is open in the editor: follows its events, and those of its subagents, and takes the editor's
//! commands in their order. Turns that other clients start are shown like the editor's own.

use std::future::pending;
use std::time::Duration;

use sayso_core::api::{EventBody, Prompt, Session, SessionEvent, SessionPatch, Waiting};
use sayso_core::id::TurnId;
use sayso_core::message::Image;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::calls::Calls;
use super::desk::Desk;
use super::fault::{Result, sentence};
use super::opening::Opened;
use super::options::Options;
use super::prompts::Prompts;
use super::subagents::Subagents;
use super::transcript::Transcript;
use super::view::{Abilities, View};
use super::{typed, wire};
use crate::client::Client;
use crate::client::stream::{Stream, Update};
use crate::failure::{self, Exit, Failure};

const OUTPUT_PAUSE: Duration = Duration::from_millis(100);

pub enum Command {
    Prompt {
        id: Value,
        typed: String,
        prompt: Prompt,
    },
    Change {
        id: Value,
        patch: SessionPatch,
        lists_options: bool,
    },
    Cancel,
    /// To a request of any session's.
    Reply {
        id: u64,
        result: Option<Value>,
    },
}

pub struct OpenSession {
    pub(super) client: Client,
    pub(super) view: View,
    pub(super) desk: Desk,
    pub(super) prompts: Prompts,
    pub(super) running: Option<TurnId>,
    pub(super) seq: u64,
    pub(super) is_outside: bool,
    options: Options,
    transcript: Transcript,
    calls: Calls,
    /// `None` once the session is closed.
    events: Option<Stream<SessionEvent>>,
    subagents: Subagents,
    /// Events up to this `seq` are history.
    present: u64,
    title: Option<String>,
    standstill: Option<Waiting>,
    output_shown_at: Instant,
    is_offline: bool,
}

impl OpenSession {
    /// Responds to the request `id` that opened the session, and serves it until `commands` ends.
    pub async fn serve(id: Value, opened: Opened, abilities: Abilities, mut commands: UnboundedReceiver<Command>) {
        let Opened { client, session, is_new, folder, warnings } = opened;
        let view = View { session_id: session.session_id.clone(), abilities };
        let mut this = Self {
            desk: Desk::new(view.clone(), client.clone()),
            prompts: Prompts::default(),
            running: None,
            seq: 0,
            is_outside: session.is_outside(),
            options: Options::of(&session, &client).await,
            transcript: Transcript::new(view.clone()),
            calls: Calls::new(view.clone(), folder),
            events: Some(client.events(&session.session_id, 0)),
            subagents: Subagents::new(client.clone()),
            present: if is_new { 0 } else { session.last_seq },
            title: session.title.clone(),
            standstill: None,
            output_shown_at: Instant::now(),
            is_offline: false,
            client,
            view,
        };
        if let Err(failure) = this.replay().await {
            return wire::respond(&id, Err(failure.into()));
        }
        this.greet(&id, is_new, &warnings);
        this.show_agents_usage(&session);
        let left = this.follow(&mut commands).await;
        this.leave(left.err(), commands);
    }

    async fn replay(&mut self) -> failure::Result {
        while let (true, Some(events)) = (self.seq < self.present, &mut self.events) {
            if let Update::Item { item, .. } = events.next().await? {
                self.take(item).await;
            }
        }
        self.prompts.adopt(self.running.clone());
        Ok(())
    }

    fn greet(&mut self, id: &Value, is_new: bool, warnings: &[String]) {
        let mut response = json!({"modes": self.options.modes(), "configOptions": self.options.pickers()});
        if is_new {
            response["sessionId"] = json!(self.view.session_id);
        }
        wire::respond(id, Ok(response));
        self.view.update("available_commands_update", json!({"availableCommands": typed::commands()}));
        if self.title.is_some() {
            self.view.update("session_info_update", json!({"title": self.title}));
        }
        // No notices, since an editor need not show those.
        warnings.iter().for_each(|warning| self.view.tell(warning));
        self.tell_standstill();
    }

    async fn follow(&mut self, commands: &mut UnboundedReceiver<Command>) -> failure::Result {
        loop {
            let deadline = self.catch_up();
            tokio::select! {
                biased;
                command = commands.recv() => match command {
                    Some(command) => self.obey(command).await,
                    None => return Ok(()),
                },
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
                update = next_event(&mut self.events) => match update? {
                    Update::Item { item, .. } if matches!(item.body, EventBody::Reset { .. }) => return Err(reset()),
                    Update::Item { item, .. } => self.take(item).await,
                    Update::Lost => self.set_offline(true),
                    Update::Back => self.set_offline(false),
                },
                () = self.subagents.show_next(&mut self.calls) => {}
            }
        }
    }

    /// Shows what is due, and says when more will be.
    fn catch_up(&mut self) -> Option<Instant> {
        self.transcript.show_usage(self.options.context_window().filter(|_| !self.is_outside));
        if self.output_shown_at.elapsed() >= OUTPUT_PAUSE && self.calls.has_news() {
            self.calls.show_output();
            self.output_shown_at = Instant::now();
        }
        if !self.is_offline {
            self.desk.ask(self.options.policy, &mut self.calls);
        }
        if self.desk.needs_words() {
            self.prompts.hand_back();
        }
        self.prompts.reach(self.seq);
        let output = self.calls.has_news().then(|| self.output_shown_at + OUTPUT_PAUSE);
        output.into_iter().chain(self.desk.deadline().filter(|_| !self.is_offline)).min()
    }

    fn leave(mut self, failure: Option<Failure>, mut commands: UnboundedReceiver<Command>) {
        let failure = match failure {
            Some(failure) => {
                self.view.tell(&format!("The session can no longer be followed: {}.", sentence(&failure)));
                failure
            }
            None => Failure::failed("the editor has left the session, and the turn goes on"),
        };
        self.desk.withdraw_all();
        commands.close();
        let unread = std::iter::from_fn(|| commands.try_recv().ok()).filter_map(|command| match command {
            Command::Prompt { id, .. } | Command::Change { id, .. } => Some(id),
            Command::Cancel | Command::Reply { .. } => None,
        });
        let refusal = Err(failure.into());
        self.prompts.into_ids().chain(unread).for_each(|id| wire::respond(&id, refusal.clone()));
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Prompt { id, typed, prompt } => self.prompt(id, &typed, prompt).await,
            Command::Change { id, patch, lists_options } => {
                let changed = self.change(&patch).await;
                let response = if lists_options { json!({"configOptions": self.options.pickers()}) } else { json!({}) };
                wire::respond(&id, changed.map(|()| response));
            }
            Command::Cancel => self.cancel().await,
            Command::Reply { id, result } => self.desk.take_reply(id, result).await,
        }
    }

    pub(super) fn path(&self, rest: &str) -> String {
        format!("/sessions/{}{rest}", self.view.session_id)
    }

    pub(super) async fn change(&mut self, patch: &SessionPatch) -> Result<()> {
        self.client.start_daemon().await?;
        let session: Session = self.client.patch(&self.path(""), patch).await?;
        (self.options.policy, self.options.plan_mode) = (session.approval_policy, session.plan_mode);
        self.options.choose_model(&session.model, &self.client).await;
        Ok(())
    }

    fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
        if self.running.is_some() && is_offline {
            self.view.notice("warning", "Lost the daemon. Nothing else is lost. Reconnecting.");
        } else if self.running.is_some() {
            self.view.notice("info", "Reconnected.");
        }
    }

    fn tell_standstill(&self) {
        match &self.standstill {
            Some(Waiting { code, message, .. }) if code == "not_configured" => {
                self.view.tell(&format!("The turn waits: {message}"));
            }
            Some(Waiting { message, .. }) => self.view.notice("warning", &format!("The turn waits: {message}")),
            None => {}
        }
    }

    async fn take(&mut self, event: SessionEvent) {
        self.seq = event.seq.unwrap_or(self.seq);
        let is_live = self.seq > self.present;
        if let EventBody::ToolResult { tool_call_id, .. } = &event.body {
            self.subagents.finish(tool_call_id, &mut self.calls).await;
        }
        self.calls.take(&event.body, false);
        self.subagents.notice(&event.body, None);
        if !self.prompts.is_echo(&event) {
            self.transcript.take(&event.body);
            self.show_pictures(&event.body).await;
        }
        if is_live
            && self.is_outside
            && matches!(event.body, EventBody::TurnEnded { .. })
            && let Ok(session) = self.client.get(&self.path("")).await
        {
            self.show_agents_usage(&session);
        }
        self.prompts.take(&event, &self.view);
        match event.body {
            EventBody::TurnStarted => self.running = event.turn_id,
            EventBody::TurnEnded { .. } if self.running == event.turn_id => {
                (self.running, self.standstill) = (None, None)
            }
            EventBody::UserMessage { .. } if is_live && self.title.is_none() => {
                let session = self.client.get::<Session>(&self.path("")).await;
                self.set_title(session.ok().and_then(|session| session.title));
            }
            EventBody::InteractionRequested { interaction } => self.desk.add(*interaction),
            EventBody::InteractionResolved { interaction } => self.desk.remove(&interaction, &mut self.calls),
            EventBody::TurnWaiting(waiting) => {
                self.standstill = Some(waiting);
                if is_live {
                    self.tell_standstill();
                }
            }
            EventBody::TurnResumed => self.standstill = None,
            EventBody::SessionUpdated { title, model, approval_policy, plan_mode, .. } if is_live => {
                (self.options.policy, self.options.plan_mode) = (approval_policy, plan_mode);
                self.options.choose_model(&model, &self.client).await;
                self.view.update("current_mode_update", json!({"currentModeId": self.options.mode()}));
                self.view.update("config_option_update", json!({"configOptions": self.options.pickers()}));
                self.set_title(title);
            }
            EventBody::SessionClosed => self.events = None,
            _ => {}
        }
    }

    /// An event only describes them.
    async fn show_pictures(&self, event: &EventBody) {
        if let EventBody::UserMessage { message_id, images, .. } = event
            && !images.is_empty()
        {
            let path = self.path("/images");
            let pictures = self.client.list::<Image>(&path, &[("seq", self.seq)], images.len()).await;
            for Image { media_type, data } in pictures.unwrap_or_default() {
                let content = json!({"type": "image", "mimeType": media_type, "data": data});
                self.view.update("user_message_chunk", json!({"messageId": message_id, "content": content}));
            }
        }
    }

    /// Only an outside agent knows its window, and its events do not say.
    fn show_agents_usage(&self, session: &Session) {
        if let Some(context) = session.context.filter(|_| self.is_outside) {
            self.view.usage(context.used_tokens, context.window_tokens, session.usage.cost_usd);
        }
    }

    fn set_title(&mut self, title: Option<String>) {
        if title.is_some() && title != self.title {
            self.view.update("session_info_update", json!({"title": title}));
            self.title = title;
        }
    }
}

/// What the editor shows may never have happened, and a turn that it waits for may never end.
fn reset() -> Failure {
    Failure::new(Exit::Failed, "reset", "the database was restored from a backup, and what came after that is lost")
        .advise("open the session again to see where it stands")
}

async fn next_event(events: &mut Option<Stream<SessionEvent>>) -> failure::Result<Update<SessionEvent>> {
    match events {
        Some(events) => events.next().await,
        None => pending().await,
    }
}
