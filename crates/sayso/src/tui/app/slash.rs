//! Carries out the commands that start with a slash. Before the first prompt, they choose for the session to come.

use sayso_core::agent::BUILTIN;
use sayso_core::api::{Prompt, Session, SessionPatch};
use sayso_core::id::SessionId;
use sayso_core::policy::ApprovalPolicy;

use super::{App, Order, Screen};
use crate::commands::{Undo, dollars};
use crate::terminal::line::Tone;
use crate::tui::command::Name;
use crate::tui::jobs::Job;
use crate::tui::log::Log;

const NO_SESSION: &str = "there is no session yet: it starts with your first prompt";

impl App {
    pub(super) fn obey(&mut self, name: Name, argument: &str) {
        let (none, text) = (SessionPatch::default(), Some(argument.to_owned()));
        match name {
            Name::Help => self.show(Screen::Help),
            Name::Diff => self.show(Screen::Changes),
            Name::Inbox => self.show(Screen::Inbox),
            Name::Resume if argument.is_empty() => self.show(Screen::Sessions),
            Name::Resume => self.start(Job::Open(argument.to_owned())),
            Name::New => {
                self.open(None, Log::default(), 0);
                self.send_words(argument, false);
            }
            Name::Agent => {
                // A model of the one would mean nothing to the other.
                (self.next.agent, self.next.model) = (text, None);
                self.open(None, Log::default(), 0);
            }
            Name::Model => self.choose(SessionPatch { model: text, ..none }),
            Name::Title => self.choose(SessionPatch { title: text, ..none }),
            Name::Policy => match serde_json::from_value(argument.into()) {
                Ok(policy) => self.choose(SessionPatch { approval_policy: Some(policy), ..none }),
                Err(_) => self.flash(Tone::Bad, "the policies are interactive, auto and yolo"),
            },
            Name::Budget => match dollars(argument) {
                Ok(budget) => self.choose(SessionPatch { budget_usd: Some(budget), ..none }),
                Err(cause) => self.flash(Tone::Bad, cause),
            },
            Name::Plan => self.plan(argument),
            Name::Compact => self.with_session(Job::Compact),
            Name::Fork => self.with_session(Job::Fork),
            Name::Undo | Name::Redo => self.undo(name == Name::Redo, argument),
            Name::Image => self.start(Job::Attach(argument.to_owned())),
            Name::Copy => match self.chat.log.last_reply() {
                Some(reply) => {
                    self.orders.push(Order::Copy(reply.to_owned()));
                    self.flash(Tone::Dim, "The last reply went to the terminal's clipboard.");
                }
                None => self.flash(Tone::Bad, "there is no reply yet"),
            },
            Name::Login => self.orders.push(Order::Login(argument.to_owned())),
            Name::Mouse => {
                self.has_mouse = !self.has_mouse;
                self.orders.push(Order::Mouse(self.has_mouse));
                self.flash(
                    Tone::Dim,
                    if self.has_mouse { "The wheel scrolls." } else { "The mouse selects text; PgUp scrolls." },
                );
            }
            Name::Passed(word) => self.pass_on(word, argument),
            Name::Quit => self.quit(),
        }
    }

    fn choose(&mut self, patch: SessionPatch) {
        if let Some(id) = self.session_id() {
            return self.start(Job::Update(id, patch));
        }
        self.prefer(patch.model, patch.approval_policy);
        self.next.title = patch.title.or(self.next.title.take());
        self.next.budget_usd = patch.budget_usd.or(self.next.budget_usd);
        self.next.plan_mode = patch.plan_mode.or(self.next.plan_mode);
    }

    /// These two also hold for the sessions that are started from here later.
    pub(super) fn prefer(&mut self, model: Option<String>, policy: Option<ApprovalPolicy>) {
        self.next.model = model.or(self.next.model.take());
        self.next.approval_policy = policy.or(self.next.approval_policy);
    }

    pub fn next_agent(&self) -> &str {
        self.next.agent.as_deref().unwrap_or(BUILTIN)
    }

    /// Runs the command of the same name, about the open session.
    fn pass_on(&mut self, word: &str, argument: &str) {
        let session = match (word, self.session_id()) {
            ("apply" | "publish" | "close", None) => return self.flash(Tone::Bad, NO_SESSION),
            ("apply" | "publish" | "close", Some(id)) => Some(id.short().to_owned()),
            ("usage" | "grants", _) => None,
            (_, id) => id.map(|id| format!("--session={}", id.short())),
        };
        let words = [word.to_owned()].into_iter().chain(session).chain(argument.split_whitespace().map(str::to_owned));
        self.start(Job::Command(words.collect()));
    }

    fn plan(&mut self, words: &str) {
        let is_on = self.chat.session.as_ref().map_or(self.next.plan_mode == Some(true), |session| session.plan_mode);
        if words.is_empty() {
            self.choose(SessionPatch { plan_mode: Some(!is_on), ..SessionPatch::default() });
        }
        self.send_words(words, true);
    }

    fn undo(&mut self, redo: bool, argument: &str) {
        let mut undo = Undo::default();
        undo.redo = redo;
        for word in argument.split_whitespace() {
            match word {
                "files" if !undo.history => undo.files = true,
                "history" if !undo.files => undo.history = true,
                "force" => undo.force = true,
                _ => {
                    return self
                        .flash(Tone::Bad, "say `files` or `history` to take back only that, and `force` to overwrite");
                }
            }
        }
        // An outside agent keeps its own history.
        undo.files |= !undo.history && self.chat.session.as_ref().is_some_and(Session::is_outside);
        self.with_session(|id| Job::Undo(id, undo));
    }

    fn with_session(&mut self, job: impl FnOnce(SessionId) -> Job) {
        match self.session_id() {
            Some(id) => self.start(job(id)),
            None => self.flash(Tone::Bad, NO_SESSION),
        }
    }

    fn send_words(&mut self, words: &str, is_plan: bool) {
        if !words.is_empty() {
            let images = std::mem::take(&mut self.composer.images);
            self.send(Prompt { prompt: words.to_owned(), images, delivery: None }, is_plan);
        }
    }
}
