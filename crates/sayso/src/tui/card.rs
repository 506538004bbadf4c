//! One request on the screen. It takes no key until it has been drawn and the keyboard has been still. A letter counts
//! only if no other follows it, and a lasting answer takes Enter, so that words meant for the prompt answer nothing.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sayso_core::interaction::{Answer, Interaction, Question, Request};

use super::entry::indented;
use super::scroll::{Rows, Scroll};
use crate::follow::desk::STILLNESS;
use crate::terminal::dialog::{self, Dialog, Reaction};
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};
use crate::terminal::screen::Footer;
use crate::terminal::{block, request};

/// A letter that another follows within this time was the start of a word.
const WORD_GAP: Duration = Duration::from_millis(300);

pub struct Card {
    dialog: Dialog,
    pub guard: Guard,
    /// Whether keys are for it, and not for the prompt or the list.
    pub has_focus: bool,
    /// The answer that is on its way.
    pub sent: Option<Answer>,
    pub scroll: Scroll,
    /// Whether its text was taller than its place when it was last drawn.
    pub is_cut: bool,
    /// A choice that waits for Enter or, if it has a time, for that.
    armed: Option<(char, Option<Instant>)>,
    /// The option that the arrows are on, and those that have been ticked.
    pointer: Option<usize>,
    ticked: BTreeSet<usize>,
    is_uncut: bool,
    drawn: Option<(usize, Rows)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    Unseen,
    Until(Instant),
    Down,
}

pub enum Move {
    Stay,
    /// The focus goes back, with the keys that were not meant for the request.
    Leave(Vec<Key>),
    Edit(String),
    Answer(Box<Answer>),
}

impl Card {
    pub fn new(interaction: Interaction) -> Self {
        Self {
            dialog: Dialog::new(interaction),
            guard: Guard::Unseen,
            has_focus: false,
            sent: None,
            scroll: Scroll::default(),
            is_cut: false,
            armed: None,
            pointer: None,
            ticked: BTreeSet::new(),
            is_uncut: false,
            drawn: None,
        }
    }

    pub fn interaction(&self) -> &Interaction {
        &self.dialog.interaction
    }

    pub fn wait_for_stillness(&mut self, now: Instant) {
        self.guard = Guard::Until(now + STILLNESS);
    }

    /// For when it has been out of sight.
    pub fn raise_guard(&mut self) {
        (self.guard, self.armed) = (Guard::Unseen, None);
    }

    /// When the letter that was pressed counts.
    pub fn choice_due(&self) -> Option<Instant> {
        self.armed?.1
    }

    /// What the person has written in it.
    pub fn typed(&self) -> &str {
        let is_original = |text: &str| matches!(&self.interaction().request, Request::Permission(asked) if asked.input["command"] == text);
        self.dialog.edited_text().or(self.dialog.typed()).filter(|text| !is_original(text)).unwrap_or_default()
    }

    pub fn press(&mut self, key: Key, now: Instant) -> Move {
        match (self.armed.take().map(|(letter, _)| letter), &key) {
            (_, Key::Char(_) | Key::Paste(_)) if self.sent.is_some() => Move::Leave(vec![key]),
            _ if self.sent.is_some() => Move::Stay,
            (Some(letter), Key::Enter) => self.pass(Key::Char(letter)),
            (Some(letter), Key::Char(_) | Key::Paste(_)) => Move::Leave(vec![Key::Char(letter), key]),
            (Some(_), _) => Move::Stay,
            (None, Key::Tab) => Move::Leave(Vec::new()),
            (None, _) if self.scroll.turn(&key) => Move::Stay,
            (None, _) if self.dialog.asking().is_some() => self.answer_question(key),
            (None, _) if self.dialog.typed().is_none() && self.scroll.press(&key) => Move::Stay,
            (None, _) if self.dialog.is_choosing() => self.choose(key, now),
            (None, _) => self.pass(key),
        }
    }

    pub fn edited(&mut self, text: String) {
        self.dialog.edited(text, usize::MAX);
        self.redraw();
    }

    fn choose(&mut self, key: Key, now: Instant) -> Move {
        let is_offered = |letter: &char| self.dialog.choices().iter().any(|(offered, _)| offered == letter);
        match key {
            Key::Char(letter @ ('s' | 'a' | 'u' | 'i')) if is_offered(&letter) => {
                self.armed = Some((letter, None));
                // Rules that are too many to stay in view come last.
                self.scroll.go_to(usize::MAX);
            }
            Key::Char(letter @ 'v') if is_offered(&letter) => {
                self.is_uncut = !self.is_uncut;
                self.redraw();
            }
            Key::Char(letter) if is_offered(&letter) => self.armed = Some((letter, Some(now + WORD_GAP))),
            Key::Char(_) | Key::Paste(_) => return Move::Leave(vec![key]),
            Key::Escape => return Move::Leave(Vec::new()),
            _ => {}
        }
        Move::Stay
    }

    fn answer_question(&mut self, key: Key) -> Move {
        let Some((_, question)) = self.dialog.asking() else { return Move::Stay };
        let (count, is_picking) = (question.options.len(), self.typed().is_empty());
        match (&key, self.pointer) {
            (Key::Up | Key::Down, _) if count == 0 => drop(self.scroll.press(&key)),
            (Key::Down, at) => self.pointer = Some(at.map_or(0, |at| (at + 1) % count)),
            (Key::Up, at) => self.pointer = Some((at.unwrap_or(0) + count - 1) % count),
            (Key::Char(' '), Some(at)) if is_picking && question.multi_select => {
                if !self.ticked.remove(&at) {
                    self.ticked.insert(at);
                }
            }
            (Key::Enter, at) if is_picking && (at.is_some() || !self.ticked.is_empty()) => {
                let picked = self.ticked.iter().copied().chain(at.filter(|_| self.ticked.is_empty()));
                let labels = picked.map(|index| question.options[index].label.clone()).collect();
                let reaction = self.dialog.give(labels, usize::MAX);
                return self.react(reaction);
            }
            _ => {
                self.pointer = None;
                return self.pass(key);
            }
        }
        Move::Stay
    }

    fn pass(&mut self, key: Key) -> Move {
        let reaction = self.dialog.press(key, usize::MAX);
        self.react(reaction)
    }

    fn react(&mut self, reaction: Reaction) -> Move {
        match reaction {
            Reaction::Nothing => {}
            Reaction::Show(_) => {
                (self.pointer, self.ticked) = Default::default();
                self.redraw();
            }
            Reaction::Edit(text) => return Move::Edit(text),
            Reaction::Answer(answer) => return Move::Answer(answer),
        }
        Move::Stay
    }

    fn redraw(&mut self) {
        (self.drawn, self.scroll) = Default::default();
    }

    /// What is asked, which may be of any length.
    pub fn body(&mut self, width: usize) -> Rows {
        self.drawn.take_if(|(drawn, _)| *drawn != width);
        let draw = || match (&self.dialog.interaction.request, self.dialog.edited_text()) {
            (_, Some(text)) => {
                [request::detail("As edited", Line::default(), width), block::quoted(text, Tone::Plain, width)].concat()
            }
            (Request::Permission(asked), _) if self.is_uncut => request::uncut(asked, width),
            (Request::Permission(asked), _) => request::subject(asked, width),
            (Request::PlanApproval { plan }, _) => indented(plan, width),
            (Request::Question { questions }, _) => {
                let index = self.dialog.asking().map_or(0, |(index, _)| index);
                let number =
                    if questions.len() > 1 { format!("({}/{}) ", index + 1, questions.len()) } else { String::new() };
                let text = questions.get(index).map_or("", |question| &question.question);
                block::quoted_prose(&format!("{number}{text}"), width)
            }
        };
        self.drawn.get_or_insert_with(|| (width, draw().into())).1.clone()
    }

    /// The options of the question at hand, and the row that must be in view.
    pub fn options(&self, width: usize) -> (Vec<Line>, Option<usize>) {
        let Some((_, question)) = self.dialog.asking() else { return Default::default() };
        let (mut rows, mut pointed) = (Vec::new(), None);
        for index in 0..question.options.len() {
            rows.extend(self.option(question, index, width));
            pointed = pointed.or((self.pointer == Some(index)).then(|| rows.len() - 1));
        }
        (rows, pointed)
    }

    fn option(&self, question: &Question, index: usize, width: usize) -> Vec<Line> {
        let (option, is_pointed) = (&question.options[index], self.pointer == Some(index));
        let number = if request::is_numbered(question) {
            format!("{:>1$}. ", index + 1, question.options.len().to_string().len())
        } else {
            String::new()
        };
        let tick = match (question.multi_select, self.ticked.contains(&index)) {
            (false, _) => "",
            (true, true) => "[x] ",
            (true, false) => "[ ] ",
        };
        let mark = Line::of(Tone::Accent, format!("  {} {number}{tick}", if is_pointed { "❯" } else { " " }));
        let label = Line::prose(if is_pointed { Tone::Accent } else { Tone::Strong }, &option.label);
        label.then(Line::prose(Tone::Dim, &format!("  {}", option.description))).hanging(&mark, width)
    }

    /// The choices, or the field to type in.
    pub fn footer(&self, width: usize) -> Footer {
        let Some((letter, None)) = self.armed else { return self.dialog.footer(width) };
        let effect = match letter {
            's' => "Allow this, and what the rule covers for the rest of this session?",
            'a' => "Allow this, and what the rule covers in every session of this project?",
            'u' => "Go ahead, with edits and sandboxed commands running unasked?",
            _ => "Go ahead, asking you before each edit and command?",
        };
        let mut rows = Line::of(Tone::Warn, effect).hanging(&Line::blank(2), width);
        rows.extend(dialog::menu(&[("Enter", "yes"), ("Esc", "back")], width).rows);
        Footer { rows, cursor: None }
    }

    pub fn hints(&self) -> &'static [(&'static str, &'static str)] {
        match self.dialog.asking() {
            Some((_, question)) if question.multi_select => {
                &[("↑↓", "move"), ("Space", "tick"), ("Enter", "answer"), ("Tab", "later")]
            }
            Some((_, question)) if !question.options.is_empty() => {
                &[("↑↓", "pick"), ("Enter", "answer"), ("Tab", "later")]
            }
            _ => &[("Tab", "later"), ("Ctrl-D", "leave; it is kept")],
        }
    }
}
