//! Which request is on the screen, and when keys count for it. A request never takes the focus from a draft.

use std::time::Duration;

use sayso_core::id::InteractionId;
use sayso_core::interaction::{Answer, Interaction};

use super::{App, FLASH, Order, Screen, Text};
use crate::failure::Result;
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};
use crate::terminal::request;
use crate::tui::card::{Card, Guard, Move};
use crate::tui::jobs::Job;

/// After this long without a key, the person is likely looking elsewhere.
const ABSENCE: Duration = Duration::from_secs(20);

impl App {
    /// The open session's requests, its subagents' too, oldest first. The feed has those that are older than the part
    /// of the log that was read, and the log those that are past the feed's limit.
    pub fn waiting_here(&self) -> Vec<&Interaction> {
        let Some(session) = &self.chat.session else { return Vec::new() };
        let is_here =
            |request: &&Interaction| [&request.session_id, &request.session_id.root()].contains(&&session.session_id);
        let mut waiting: Vec<&Interaction> = self.board.requests().iter().filter(is_here).collect();
        for request in self.chat.log.pending.iter().filter(|request| !self.board.is_resolved(request)) {
            if waiting.iter().all(|known| known.interaction_id != request.interaction_id) {
                waiting.push(request);
            }
        }
        waiting
    }

    /// A card stays with its request. Another request gets a new card, with its guard up.
    pub(super) fn choose_card(&mut self) {
        let shown = self.card.as_ref().map(|card| &card.interaction().interaction_id);
        let (candidates, kept) = match self.screen {
            Screen::Chat => (self.waiting_here(), shown),
            Screen::Inbox => (self.board.requests().iter().collect(), self.picked.as_ref()),
            // A look at another screen costs nothing that has been written in it.
            Screen::Sessions | Screen::Changes | Screen::Help => (
                self.card.iter().map(Card::interaction).filter(|request| !self.board.is_resolved(request)).collect(),
                shown,
            ),
        };
        let wanted = candidates.iter().find(|request| Some(&request.interaction_id) == kept).or(candidates.first());
        if wanted.map(|request| &request.interaction_id) == shown {
            return;
        }
        let wanted = wanted.map(|request| (*request).clone());
        self.put_card_away();
        if let Some(request) = wanted {
            self.picked = Some(request.interaction_id.clone());
            self.card = Some(Card::new(request));
            self.ring_if_away();
        }
    }

    /// What had been written in it, and not sent, goes to the prompt.
    fn put_card_away(&mut self) {
        if let Some(card) = self.card.take().filter(|card| card.sent.is_none() && !card.typed().is_empty()) {
            self.composer.give_back(card.typed(), Vec::new());
        }
    }

    pub(super) fn mention_if_elsewhere(&mut self, request: &Interaction) {
        if self.screen != Screen::Inbox && self.session_id().map(|id| id.root()) != Some(request.session_id.root()) {
            self.flash = Some((
                Line::of(Tone::Warn, "F3: another session asks. ").then(request::summary(request)),
                self.now + FLASH,
            ));
            self.ring_if_away();
        }
    }

    pub(super) fn lower_guard(&mut self) {
        if let Some(card) = self.card.as_mut().filter(|card| matches!(card.guard, Guard::Until(end) if end <= self.now))
        {
            card.guard = Guard::Down;
            card.has_focus |= self.screen == Screen::Chat && self.composer.is_empty();
        }
    }

    /// A letter that stood alone now counts, as if Enter had followed it.
    pub(super) fn release_choice(&mut self) {
        if self.card.as_ref().and_then(Card::choice_due).is_some_and(|due| due <= self.now) {
            self.offer_to_card(Key::Enter);
        }
    }

    /// Gives the key back if it is not for the card.
    pub(super) fn offer_to_card(&mut self, key: Key) -> Option<Key> {
        let Some(card) = self.card.as_mut().filter(|_| matches!(self.screen, Screen::Chat | Screen::Inbox)) else {
            return Some(key);
        };
        if card.guard != Guard::Down {
            if card.guard != Guard::Unseen && (card.has_focus || self.composer.is_empty()) {
                card.wait_for_stillness(self.now);
            }
            // Steering rejects the request, so that is an answer too.
            return Some(key).filter(|key| !card.has_focus && *key != Key::Ctrl('s'));
        }
        if !card.has_focus {
            card.has_focus = key == Key::Tab && self.screen == Screen::Chat && self.composer.menu.is_none();
            return Some(key).filter(|_| !card.has_focus);
        }
        if !card.is_cut && self.screen == Screen::Chat && self.chat.scroll.turn(&key) {
            return None;
        }
        match card.press(key, self.now) {
            Move::Stay => {}
            Move::Leave(keys) => {
                card.has_focus = false;
                keys.into_iter().filter(|_| self.screen == Screen::Chat).for_each(|key| _ = self.composer.press(key));
            }
            Move::Edit(text) => {
                self.orders.push(Order::Edit(Text::Request(card.interaction().interaction_id.clone()), text))
            }
            Move::Answer(answer) => {
                let id = card.interaction().interaction_id.clone();
                card.sent = Some((*answer).clone());
                self.answered = Some((id.clone(), (*answer).clone()));
                self.start(Job::Answer(id, answer));
            }
        }
        None
    }

    fn card_of(&mut self, id: &InteractionId) -> Option<&mut Card> {
        self.card.as_mut().filter(|card| card.interaction().interaction_id == *id)
    }

    /// The request may have ended, and another taken its place, as the editor opened.
    pub(super) fn request_edited(&mut self, id: &InteractionId, text: String) {
        match self.card_of(id) {
            Some(card) => card.edited(text),
            None => self.composer.give_back(&text, Vec::new()),
        }
    }

    /// Coming second is no failure: the winner is shown. Words that did not arrive stay in their card, or go to the prompt.
    pub(super) fn answered(&mut self, id: &InteractionId, answer: &Answer, outcome: Result<Interaction>) {
        match outcome {
            Ok(resolved) => self.card_resolved(&resolved),
            Err(failure) => match failure.reply.as_ref().and_then(|reply| reply.interaction.as_deref()) {
                Some(winner) => self.card_resolved(winner),
                None => {
                    match self.card_of(id) {
                        Some(card) => card.sent = None,
                        None => self.composer.give_back(&words_of(answer), Vec::new()),
                    }
                    self.fail(&failure);
                    self.flash(Tone::Bad, failure.message());
                }
            },
        }
    }

    pub(super) fn card_resolved(&mut self, resolved: &Interaction) {
        self.board.resolve(&resolved.interaction_id);
        let is_ours = self.is_our_answer(resolved);
        let Some(card) = self.card.as_mut().filter(|card| card.interaction().interaction_id == resolved.interaction_id)
        else {
            return;
        };
        card.sent.take_if(|_| !is_ours);
        // The transcript shows one's own answer.
        if !is_ours || self.screen != Screen::Chat {
            self.flash = request::outcome(resolved, is_ours, usize::MAX).pop().map(|line| (line, self.now + FLASH));
        }
    }

    pub(super) fn is_our_answer(&self, resolved: &Interaction) -> bool {
        self.answered
            .as_ref()
            .is_some_and(|(id, answer)| *id == resolved.interaction_id && Some(answer) == resolved.response.as_ref())
    }

    pub(super) fn ring_if_away(&mut self) {
        if self.now >= self.last_key + ABSENCE {
            self.orders.push(Order::Ring);
        }
    }
}

fn words_of(answer: &Answer) -> String {
    let answers = answer.answers.iter().flatten().flatten().map(String::as_str);
    let command = answer.input.as_ref().and_then(|input| input["command"].as_str());
    answers.chain(command).chain(answer.feedback.as_deref()).collect::<Vec<_>>().join("\n")
}
