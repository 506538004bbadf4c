//! Takes in what the streams, the jobs and the person's editor report.

use sayso_core::api::{EventBody, FeedItem, Prompt, Session, SessionEvent, SessionPatch};
use sayso_core::id::{InteractionId, SessionId};
use sayso_core::interaction::{Answer, Interaction};
use sayso_core::message::Image;

use super::{App, Reading, Screen, Text, Unsent};
use crate::failure::{Failure, Result};
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};
use crate::tui::card::Card;
use crate::tui::changes::Patch;
use crate::tui::jobs::{Job, Survey};
use crate::tui::log::Log;

pub enum News {
    Key(Key),
    /// Time has passed, or a job has ended with nothing to tell.
    Tick,
    /// The terminal was another program's for a while.
    Resumed,
    Feed(FeedItem),
    Event(SessionEvent),
    Offline(bool),
    Remark(Vec<Line>),
    Failed(Failure),
    Edited(Text, String),
    Surveyed(Survey),
    /// With the end of its log.
    Opened(Session, Vec<SessionEvent>),
    /// The events before this `seq`.
    ReadBack(SessionId, u64, Result<Vec<SessionEvent>>),
    Created(Result<Session>),
    Sent(Result),
    /// With what was asked for.
    Updated(Session, SessionPatch),
    Answered(InteractionId, Box<Answer>, Result<Interaction>),
    Changes(SessionId, Result<Patch>),
    Files(Vec<String>),
    Attached(Image),
    /// A paste that turned out to be no picture.
    Typed(String),
    /// A prompt that was withdrawn or undone, to be changed and sent again.
    Recalled(String),
}

impl App {
    pub(super) fn hear(&mut self, news: News) {
        match news {
            News::Key(key) => self.press(key),
            News::Tick => {}
            News::Resumed => self.card.iter_mut().for_each(Card::raise_guard),
            News::Feed(item) => {
                match &item {
                    FeedItem::InteractionRequested { interaction, .. } => self.mention_if_elsewhere(interaction),
                    FeedItem::InteractionResolved { interaction, .. } => self.card_resolved(interaction),
                    _ => {}
                }
                self.board.take(item);
                self.refresh_session();
            }
            News::Event(event) => self.event(event),
            News::Offline(true) => self.is_offline = true,
            News::Offline(false) => {
                self.is_offline = false;
                self.board.forget_resolved();
                self.start(Job::Survey);
            }
            News::Remark(lines) => {
                self.chat.log.say(lines);
                self.chat.scroll.go_to(usize::MAX);
            }
            News::Failed(failure) => self.fail(&failure),
            News::Edited(Text::Prompt, text) => {
                self.card.iter_mut().for_each(|card| card.has_focus = false);
                self.composer.set(&text);
            }
            News::Edited(Text::Request(id), text) => self.request_edited(&id, text),
            News::Surveyed(Survey { default_model, models, agents }) => {
                (self.chat.default_model, self.composer.sources.models) = (default_model, models);
                self.composer.sources.agents = agents;
                if self.composer.menu.is_none() && self.composer.field.text().starts_with('/') {
                    self.composer.suggest();
                }
            }
            News::Opened(session, events) => self.opened(session, events),
            News::ReadBack(id, ..) | News::Changes(id, _) if self.session_id().as_ref() != Some(&id) => {}
            // The session has been opened anew since.
            News::ReadBack(_, before, _) if self.chat.log.first_seq != Some(before) => {}
            News::ReadBack(.., page) => self.take_older(page),
            News::Changes(_, patch) => self.changes.loaded(patch),
            News::Created(Ok(session)) => self.created(session),
            News::Sent(Ok(())) => {
                self.outbox.pop_front();
                self.send_next();
            }
            News::Created(Err(failure)) | News::Sent(Err(failure)) => {
                while let Some(Unsent { prompt, .. }) = self.outbox.pop_back() {
                    self.composer.give_back(&prompt.prompt, prompt.images);
                }
                self.fail(&failure);
                self.flash(Tone::Warn, "Not sent. To give a command first, Ctrl-C clears it, and ↑ brings it back.");
            }
            News::Updated(session, patch) => {
                self.prefer(patch.model.filter(|_| session.agent == self.next_agent()), patch.approval_policy);
                self.board.update(session);
                self.refresh_session();
            }
            News::Answered(id, answer, outcome) => self.answered(&id, &answer, outcome),
            News::Files(files) => {
                self.composer.sources.files = files;
                if self.composer.is_at_mention() {
                    self.composer.suggest();
                }
            }
            News::Attached(image) => self.composer.images.push(image),
            News::Typed(text) => _ = self.composer.press(Key::Paste(text)),
            News::Recalled(text) => self.composer.give_back(&text, Vec::new()),
        }
    }

    pub(super) fn send(&mut self, prompt: Prompt, is_plan: bool) {
        self.outbox.push_back(Unsent { session_id: self.session_id(), prompt, is_plan });
        self.chat.scroll.go_to(usize::MAX);
        if self.outbox.len() == 1 {
            self.send_next();
        }
    }

    fn send_next(&mut self) {
        match self.outbox.front() {
            Some(Unsent { session_id: Some(id), prompt, is_plan: true }) => {
                self.start(Job::Plan(id.clone(), prompt.clone()))
            }
            Some(Unsent { session_id: Some(id), prompt, .. }) => self.start(Job::Prompt(id.clone(), prompt.clone())),
            Some(Unsent { session_id: None, .. }) => self.start(Job::Create(Box::new(self.next.clone()))),
            None => {}
        }
    }

    fn created(&mut self, session: Session) {
        for unsent in &mut self.outbox {
            unsent.session_id.get_or_insert_with(|| session.session_id.clone());
        }
        (self.next.title, self.next.plan_mode) = (None, None);
        if self.chat.session.is_none() {
            let log = std::mem::take(&mut self.chat.log);
            self.open(Some(session), log, 0);
        }
        self.send_next();
    }

    fn opened(&mut self, session: Session, events: Vec<SessionEvent>) {
        let (mut log, after) = (Log::default(), events.last().and_then(|event| event.seq).unwrap_or(0));
        events.into_iter().for_each(|event| log.take(event, false));
        self.open(Some(session), log, after);
        self.refresh_session();
        self.show(Screen::Chat);
    }

    fn take_older(&mut self, page: Result<Vec<SessionEvent>>) {
        self.chat.reading_back = if page.is_ok() { Reading::Idle } else { Reading::Failed };
        match page {
            Ok(events) => self.chat.scroll.shift(self.chat.log.prepend(events)),
            Err(failure) => self.flash(Tone::Bad, failure.message()),
        }
    }

    fn event(&mut self, event: SessionEvent) {
        if self.session_id().as_ref() != Some(&event.session_id) {
            return;
        }
        // The log jumps where a backup has been restored, and what was read before may be gone.
        if self.chat.log.last_seq > 0 && event.seq > Some(self.chat.log.last_seq + 1) {
            self.start(Job::Open(event.session_id.to_string()));
        }
        let mut is_ours = false;
        match &event.body {
            EventBody::InteractionResolved { interaction } => {
                is_ours = self.is_our_answer(interaction);
                self.card_resolved(interaction);
            }
            EventBody::ToolResult { .. } | EventBody::Restored { .. } => self.changes.outdate(),
            EventBody::TurnEnded { .. } => {
                self.changes.outdate();
                self.ring_if_away();
            }
            _ => {}
        }
        self.chat.log.take(event, is_ours);
    }

    fn refresh_session(&mut self) {
        if let Some(open) = &mut self.chat.session
            && let Some(newer) = self.board.session(&open.session_id).filter(|known| known.last_seq > open.last_seq)
        {
            open.clone_from(newer);
        }
    }
}
