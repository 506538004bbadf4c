//! The prompt that is being written: its text, its pictures, what could finish it, and the prompts before it.

use sayso_core::api::Prompt;
use sayso_core::message::Image;

use super::complete::{self, Menu, Sources};
use crate::terminal::field::{self, Field};
use crate::terminal::keys::Key;
use crate::terminal::words;

/// A larger paste is shown as a label, so that it does not bury the words around it.
const PASTE_LINES: usize = 12;
const PASTE_BYTES: usize = 2000;
/// The same for a text that comes back from the history or an editor.
const TEXT_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub struct Composer {
    pub field: Field,
    pub images: Vec<Image>,
    pub menu: Option<Menu>,
    pub sources: Sources,
    /// Whether the text is a search of the history.
    pub is_searching: bool,
    /// The width at which it was last drawn.
    pub width: usize,
    /// Each label, and the text that it stands for.
    pastes: Vec<(String, String)>,
    /// Oldest first.
    history: Vec<String>,
    /// The prompt of the history that is shown, and the draft that it covers.
    browsing: Option<(usize, String)>,
}

impl Composer {
    pub fn new(history: Vec<String>, draft: &str) -> Self {
        let mut composer = Self { history, ..Self::default() };
        composer.set(draft);
        composer
    }

    pub fn is_empty(&self) -> bool {
        self.field.text().is_empty() && self.images.is_empty()
    }

    /// With each paste in place of its label.
    pub fn text(&self) -> String {
        self.pastes.iter().rev().fold(self.field.text().to_owned(), |text, (label, whole)| text.replace(label, whole))
    }

    /// The words that are in no history yet.
    pub fn draft(&self) -> String {
        match &self.browsing {
            Some((index, covered)) if self.history[*index] == self.text() => covered.clone(),
            _ => self.text(),
        }
    }

    pub fn set(&mut self, text: &str) {
        let text = if text.len() > TEXT_BYTES { self.label(text) } else { text.to_owned() };
        self.field.replace(0..self.field.text().len(), &text);
        (self.menu, self.is_searching) = (None, false);
    }

    /// Takes back words that could not be sent, in front of any that have been written since.
    pub fn give_back(&mut self, text: &str, images: Vec<Image>) {
        let parts: Vec<String> = [text.to_owned(), self.text()].into_iter().filter(|part| !part.is_empty()).collect();
        self.set(&parts.join("\n"));
        self.images.extend(images);
    }

    /// Empties it into the history. A draft that the history covered comes back.
    pub fn take(&mut self) -> Prompt {
        let prompt = Prompt { prompt: self.text(), images: std::mem::take(&mut self.images), delivery: None };
        let covered = self.browsing.take().map(|(_, covered)| covered).unwrap_or_default();
        self.set(&covered);
        if !prompt.prompt.trim().is_empty() {
            self.history.retain(|earlier| *earlier != prompt.prompt);
            self.history.push(prompt.prompt.clone());
        }
        prompt
    }

    /// Says whether the key sends the text.
    pub fn press(&mut self, key: Key) -> bool {
        let (cursor, count) = (self.field.before_cursor().len(), self.menu.as_ref().map_or(1, |menu| menu.items.len()));
        match (key, &mut self.menu) {
            (Key::Up | Key::Ctrl('p'), Some(menu)) => menu.selected = (menu.selected + count - 1) % count,
            (Key::Down | Key::Ctrl('n' | 'r'), Some(menu)) => menu.selected = (menu.selected + 1) % count,
            (key @ (Key::Tab | Key::Enter), Some(_)) => return self.accept(key == Key::Enter),
            (Key::Escape, _) => (self.menu, self.is_searching) = (None, false),
            (Key::Enter, None) if self.is_searching => self.is_searching = false,
            (Key::Enter, None) if self.field.before_cursor().ends_with('\\') => {
                self.field.replace(cursor - 1..cursor, "\n")
            }
            (Key::Enter, None) => return true,
            (Key::Up | Key::Ctrl('p'), None) => self.go(-1),
            (Key::Down | Key::Ctrl('n'), None) => self.go(1),
            (key, _) => {
                self.edit(key);
                self.suggest();
            }
        }
        false
    }

    pub fn suggest(&mut self) {
        self.menu = match self.is_searching {
            true => complete::search(self.field.text(), &self.history),
            false => complete::suggest(self.field.before_cursor(), &self.sources),
        };
    }

    pub fn is_at_mention(&self) -> bool {
        complete::mention(self.field.before_cursor()).is_some() || self.field.text().starts_with("/image ")
    }

    fn edit(&mut self, key: Key) {
        let before = self.field.before_cursor();
        let (cursor, label) = (before.len(), self.pastes.iter().find(|(label, _)| before.ends_with(label)));
        match (key, label) {
            (Key::Ctrl('r'), _) => self.is_searching = true,
            (Key::Backspace, Some((label, _))) => self.field.replace(cursor - label.len()..cursor, ""),
            (Key::Backspace, _) if cursor == 0 => drop(self.images.pop()),
            (Key::Paste(text), _) => {
                let text = field::pasted(&text);
                let is_large = text.len() > PASTE_BYTES || text.lines().count() > PASTE_LINES;
                let text = if is_large { self.label(&text) } else { text };
                self.field.replace(cursor..cursor, &text);
            }
            (key, _) => self.field.press(key),
        }
    }

    fn label(&mut self, text: &str) -> String {
        let (lines, size) = (words::count(text.lines().count(), "line"), words::size(text.len() as u64));
        let label = format!("[Paste {}: {lines}, {size}]", self.pastes.len() + 1);
        self.pastes.push((label.clone(), text.to_owned()));
        label
    }

    fn accept(&mut self, may_send: bool) -> bool {
        let Some(mut menu) = self.menu.take() else { return false };
        let item = menu.items.swap_remove(menu.selected);
        if self.is_searching {
            self.set(&item.text);
            return false;
        }
        self.field.replace(menu.from..self.field.before_cursor().len(), &item.text);
        if !item.is_whole {
            self.suggest();
        }
        item.is_whole && may_send
    }

    /// A row up or down, and past the first or the last into the history.
    fn go(&mut self, step: isize) {
        if self.field.move_row(step, self.width) {
            return;
        }
        let at = self.browsing.as_ref().map_or(self.history.len(), |(index, _)| *index);
        let Some(next) = at.checked_add_signed(step).filter(|next| *next <= self.history.len()) else { return };
        let covered = self.browsing.clone().map(|(_, covered)| covered).filter(|covered| !covered.is_empty());
        let covered = covered.unwrap_or_else(|| self.draft());
        let text = self.history.get(next).unwrap_or(&covered).clone();
        self.browsing = (next < self.history.len()).then_some((next, covered));
        self.set(&text);
    }
}
