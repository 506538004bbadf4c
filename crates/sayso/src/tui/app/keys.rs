//! What each key does, on each screen.

use sayso_core::api::Delivery;

use super::{App, FLASH, Order, Reading, Screen, Text};
use crate::terminal::keys::Key;
use crate::terminal::line::Tone;
use crate::tui::card::Card;
use crate::tui::command::{self, Name};
use crate::tui::complete;
use crate::tui::jobs::Job;

const LIST_PAGE: isize = 10;

impl App {
    pub(super) fn press(&mut self, key: Key) {
        // Such as a click that only brings the window to the front.
        if key == Key::Other {
            return;
        }

        self.last_key = self.now;
        let quits = self.quits_until.take().is_some_and(|until| self.now < until);
        // It stays through the keys that were on their way when it appeared.
        self.flash.take_if(|_| quits || matches!(key, Key::Enter | Key::Escape | Key::Function(_)));
        match key {
            Key::Ctrl('c') if quits => self.quit(),
            Key::Ctrl('c') => self.interrupt(),
            Key::Ctrl('d') if !self.has_words() => self.quit(),
            Key::Ctrl('z') => self.orders.push(Order::Suspend),
            Key::Ctrl('l') => self.orders.push(Order::Repaint),
            Key::Ctrl('o') => self.is_full = !self.is_full,
            Key::Ctrl('t') => self.show(match self.screen {
                Screen::Chat => Screen::Sessions,
                Screen::Sessions => Screen::Inbox,
                Screen::Inbox => Screen::Changes,
                Screen::Changes | Screen::Help => Screen::Chat,
            }),
            Key::Function(number @ 1..=4) => {
                let screen = [Screen::Help, Screen::Sessions, Screen::Inbox, Screen::Changes][usize::from(number - 1)];
                self.show(if screen == self.screen { Screen::Chat } else { screen });
            }
            key => match (self.offer_to_card(key), self.screen) {
                (None, _) => {}
                (Some(key), Screen::Chat) => self.press_in_chat(key),
                (Some(Key::Escape), _) | (Some(Key::Char('q')), Screen::Inbox | Screen::Changes | Screen::Help) => {
                    self.show(Screen::Chat);
                }
                (Some(key), Screen::Sessions) => self.press_in_roster(key),
                (Some(key), Screen::Inbox) => self.press_in_inbox(&key),
                (Some(key), Screen::Changes) => self.changes.press(&key),
                (Some(key), Screen::Help) => _ = self.help.press(&key),
            },
        }
    }

    fn has_words(&self) -> bool {
        !self.composer.is_empty() || self.card.as_ref().is_some_and(|card| !card.typed().is_empty())
    }

    /// Ctrl-C ends the nearest thing: a screen, a draft, a turn, and last the program.
    fn interrupt(&mut self) {
        let has_words = self.has_words();
        if self.screen != Screen::Chat {
            self.show(Screen::Chat);
        } else if let Some(card) = self.card.as_mut().filter(|card| card.has_focus && has_words) {
            card.has_focus = false;
        } else if !self.composer.is_empty() {
            let cleared = self.composer.take();
            self.orders.push(Order::Remember(cleared.prompt));
            self.flash(Tone::Dim, "Cleared. ↑ brings it back.");
        } else {
            self.cancel();
            self.quits_until = Some(self.now + FLASH);
            self.flash(Tone::Warn, "Ctrl-C again quits.");
        }
    }

    fn cancel(&mut self) {
        if let (Some(id), Some(turn)) = (self.session_id(), &self.chat.log.turn) {
            self.start(Job::Cancel(id, turn.id.clone()));
        }
    }

    fn press_in_chat(&mut self, key: Key) {
        let is_plain = self.composer.menu.is_none() && !self.composer.is_searching;
        if self.chat.scroll.turn(&key) {
            if self.chat.reading_back == Reading::Failed {
                self.chat.reading_back = Reading::Idle;
            }
            return;
        }
        match key {
            Key::Escape if is_plain => {
                self.chat.scroll.go_to(usize::MAX);
                self.cancel();
            }
            Key::End if self.composer.is_empty() => self.chat.scroll.go_to(usize::MAX),
            Key::BackTab => self.obey(Name::Plan, ""),
            Key::Ctrl('g') => self.orders.push(Order::Edit(Text::Prompt, self.composer.text())),
            Key::Ctrl('s') => self.submit(Some(Delivery::Steer)),
            Key::Up if self.composer.is_empty() && is_plain && !self.chat.log.queued.is_empty() => {
                let last = self.session_id().zip(self.chat.log.queued.last().cloned());
                last.into_iter().for_each(|(id, (turn, text))| self.start(Job::Withdraw(id, turn, text)));
            }
            // A file that is dropped on a terminal comes as its path.
            Key::Paste(text) if is_dropped_image(&text) => self.start(Job::Dropped(text)),
            key => {
                let was_at_mention = self.composer.is_at_mention();
                if self.composer.press(key) {
                    self.submit(None);
                } else if self.composer.is_at_mention() && !was_at_mention {
                    self.start(Job::ListFiles(self.chat.session.clone().map(Box::new)));
                }
            }
        }
    }

    fn submit(&mut self, delivery: Option<Delivery>) {
        let text = self.composer.text();
        let command = match command::parse(&text).transpose() {
            _ if text.trim().is_empty() => return,
            Err(failure) => return self.flash(Tone::Bad, failure.message()),
            Ok(command) => command,
        };
        let mut prompt = self.composer.take();
        // With the draft out of its way, a request that waits gets its turn again.
        self.card.iter_mut().for_each(Card::raise_guard);
        self.orders.push(Order::Remember(text.clone()));
        match command {
            Some((name, argument)) => {
                self.composer.images = prompt.images;
                self.obey(name, argument);
            }
            None => {
                prompt.delivery = delivery;
                self.send(prompt, false);
            }
        }
    }

    fn press_in_roster(&mut self, key: Key) {
        let ids: Vec<_> = self.board.roster(self.roster.search.text()).into_iter().map(|one| &one.session_id).collect();
        let at = ids.iter().position(|id| Some(*id) == self.roster.picked.as_ref()).unwrap_or(0);
        match (step(at, ids.len(), &key), key) {
            (Some(next), _) => self.roster.picked = ids.get(next).map(|id| (*id).clone()),
            (None, Key::Enter) => {
                let wanted = ids.get(at).map(|id| id.to_string());
                wanted.into_iter().for_each(|id| self.start(Job::Open(id)));
            }
            (None, key) => {
                self.roster.search.press(key);
                self.roster.picked = None;
            }
        }
    }

    fn press_in_inbox(&mut self, key: &Key) {
        let Some(card) = &mut self.card else { return };
        let requests = self.board.requests();
        let at = requests.iter().position(|one| Some(&one.interaction_id) == self.picked.as_ref()).unwrap_or(0);
        match (step(at, requests.len(), key), key) {
            (Some(next), _) => self.picked = requests.get(next).map(|one| one.interaction_id.clone()),
            (None, Key::Enter | Key::Tab) => card.has_focus = true,
            (None, Key::Char('o')) => {
                let root = card.interaction().session_id.root();
                self.start(Job::Open(root.to_string()));
            }
            (None, _) => {}
        }
    }
}

/// Where a key moves to in a list, if it is one that does.
fn step(at: usize, count: usize, key: &Key) -> Option<usize> {
    let rows = match key {
        Key::Up | Key::Ctrl('p') | Key::WheelUp => -1,
        Key::Down | Key::Ctrl('n') | Key::WheelDown => 1,
        Key::PageUp => -LIST_PAGE,
        Key::PageDown => LIST_PAGE,
        _ => return None,
    };
    Some(at.saturating_add_signed(rows).min(count.saturating_sub(1)))
}

fn is_dropped_image(pasted: &str) -> bool {
    let path = pasted.trim().trim_matches('\'');
    path.starts_with('/') && !path.contains(['\n', '\r']) && complete::is_image(path)
}
