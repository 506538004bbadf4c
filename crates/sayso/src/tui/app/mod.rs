//! The state of the terminal UI. It has no I/O and no clock: news comes in, and orders go out.

mod keys;
mod news;
mod requests;
mod slash;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use sayso_core::api::{NewSession, Prompt, Session, SessionStatus};
use sayso_core::id::{InteractionId, SessionId};
use sayso_core::interaction::Answer;

pub use self::news::News;
use super::board::Board;
use super::card::{Card, Guard};
use super::changes::Changes;
use super::composer::Composer;
use super::jobs::Job;
use super::log::Log;
use super::scroll::Scroll;
use crate::failure::Failure;
use crate::follow::desk::FRAME;
use crate::terminal::field::Field;
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};

const FLASH: Duration = Duration::from_secs(4);
/// How often a list is drawn again for its ages alone.
const AGEING: Duration = Duration::from_secs(10);

pub struct App {
    pub setting: Setting,
    pub screen: Screen,
    pub board: Board,
    pub chat: Chat,
    pub composer: Composer,
    pub card: Option<Card>,
    pub roster: Roster,
    /// The request that the inbox is on.
    pub picked: Option<InteractionId>,
    pub changes: Changes,
    pub help: Scroll,
    /// What a new session starts with.
    pub next: NewSession,
    /// Prompts that the server has yet to take, oldest first. One is on its way at a time, so that they keep their order.
    pub outbox: VecDeque<Unsent>,
    pub is_offline: bool,
    /// The program ends once no job is under way, so that a last prompt, answer or cancel arrives.
    pub is_leaving: bool,
    /// Whether calls and thinking are unfolded.
    pub is_full: bool,
    /// Shown in place of the hints, until that time.
    pub flash: Option<(Line, Instant)>,
    pub now: Instant,
    pub started: Instant,
    pub orders: Vec<Order>,
    /// The last answer that was given here.
    answered: Option<(InteractionId, Answer)>,
    last_key: Instant,
    /// Until when another Ctrl-C quits.
    quits_until: Option<Instant>,
    has_mouse: bool,
}

/// What stays the same for a whole run.
pub struct Setting {
    pub folder: String,
    /// `None` for this machine's daemon.
    pub server: Option<String>,
    pub has_colour: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Chat,
    Sessions,
    Inbox,
    Changes,
    Help,
}

/// The session that is open. There is none until the first prompt.
pub struct Chat {
    pub session: Option<Session>,
    pub log: Log,
    pub scroll: Scroll,
    /// What a new session gets if it names no model. `Some(None)` if the server has none.
    pub default_model: Option<Option<String>>,
    reading_back: Reading,
}

#[derive(PartialEq)]
enum Reading {
    Idle,
    Busy,
    /// It is tried again at the next key that scrolls.
    Failed,
}

#[derive(Default)]
pub struct Roster {
    pub search: Field,
    pub picked: Option<SessionId>,
}

pub struct Unsent {
    /// `None` until its session has been made.
    pub session_id: Option<SessionId>,
    pub prompt: Prompt,
    /// Whether plan mode is to be turned on first.
    is_plan: bool,
}

/// Whose text is in the person's editor.
#[derive(Debug, PartialEq)]
pub enum Text {
    Prompt,
    Request(InteractionId),
}

/// What only the outside can do.
#[derive(Debug, PartialEq)]
pub enum Order {
    Start(Job),
    /// Stream this session's events past that `seq`, in place of any other's.
    Follow(Option<(SessionId, u64)>),
    /// Open the person's editor, and report [`News::Edited`].
    Edit(Text, String),
    Login(String),
    Remember(String),
    Copy(String),
    Mouse(bool),
    Ring,
    Repaint,
    Suspend,
    Quit,
}

impl App {
    pub fn new(setting: Setting, composer: Composer, next: NewSession, now: Instant) -> Self {
        let (log, scroll) = (Log::default(), Scroll::following());
        Self {
            setting,
            screen: Screen::Chat,
            board: Board::default(),
            chat: Chat { session: None, log, scroll, default_model: None, reading_back: Reading::Idle },
            composer,
            card: None,
            roster: Roster::default(),
            picked: None,
            changes: Changes::default(),
            help: Scroll::default(),
            next,
            outbox: VecDeque::new(),
            is_offline: false,
            is_leaving: false,
            is_full: false,
            flash: None,
            now,
            started: now,
            orders: vec![Order::Start(Job::Survey)],
            answered: None,
            last_key: now,
            quits_until: None,
            has_mouse: true,
        }
    }

    pub fn take(&mut self, news: News, now: Instant) {
        self.now = now;
        self.flash.take_if(|(_, until)| *until <= now);
        self.lower_guard();
        // A key that has waited to be read may have been typed in time.
        if !matches!(news, News::Key(_)) {
            self.release_choice();
        }
        self.hear(news);
        self.choose_card();
        if let Some(id) = self.session_id().filter(|_| self.screen == Screen::Changes && self.changes.begin_loading()) {
            self.start(Job::Changes(id));
        }
    }

    /// When time alone next changes the picture. Nothing wakes an idle prompt.
    pub fn next_tick(&self) -> Option<Instant> {
        let guard =
            self.card.as_ref().and_then(|card| if let Guard::Until(end) = card.guard { Some(end) } else { None });
        let motion = match self.screen {
            Screen::Chat if self.is_working() && !self.is_offline => Some(FRAME),
            Screen::Sessions | Screen::Inbox => Some(AGEING),
            Screen::Chat | Screen::Changes | Screen::Help => None,
        };
        [
            guard,
            self.card.as_ref().and_then(Card::choice_due),
            self.flash.as_ref().map(|(_, until)| *until),
            motion.map(|delay| self.now + delay),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Whether something is under way that needs nobody.
    pub fn is_working(&self) -> bool {
        let is_running = |session: &Session| session.status == SessionStatus::Running && session.waiting_for.is_none();
        self.chat.session.as_ref().is_some_and(is_running) || self.chat.log.is_compacting && self.card.is_none()
    }

    /// All the person's words that no server and no history has.
    pub fn draft(&self) -> String {
        let unsent = self.outbox.iter().map(|unsent| unsent.prompt.prompt.clone());
        let typed = [self.composer.draft(), self.card.as_ref().map(Card::typed).unwrap_or_default().to_owned()];
        unsent.chain(typed).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The view has reached the oldest entry.
    pub fn read_back(&mut self) {
        if let (Some(id), Some(before @ 2..)) = (self.session_id(), self.chat.log.first_seq)
            && self.chat.reading_back == Reading::Idle
        {
            self.chat.reading_back = Reading::Busy;
            self.start(Job::ReadBack(id, before));
        }
    }

    pub fn session_id(&self) -> Option<SessionId> {
        self.chat.session.as_ref().map(|session| session.session_id.clone())
    }

    fn open(&mut self, session: Option<Session>, log: Log, after: u64) {
        self.orders.push(Order::Follow(session.as_ref().map(|session| (session.session_id.clone(), after))));
        let default_model = self.chat.default_model.take();
        self.chat = Chat { session, log, scroll: Scroll::following(), default_model, reading_back: Reading::Idle };
        self.changes = Changes::default();
        self.composer.sources.files.clear();
    }

    fn show(&mut self, screen: Screen) {
        if let Some(card) = self.card.as_mut().filter(|_| screen != self.screen) {
            card.raise_guard();
            card.has_focus &= screen != Screen::Inbox;
        }
        self.screen = screen;
        match screen {
            Screen::Sessions => self.roster = Roster::default(),
            Screen::Changes => self.changes.outdate(),
            Screen::Chat | Screen::Inbox | Screen::Help => {}
        }
    }

    fn quit(&mut self) {
        if self.card.as_ref().and_then(Card::choice_due).is_some() {
            self.offer_to_card(Key::Enter);
        }
        if std::mem::replace(&mut self.is_leaving, true) {
            self.orders.push(Order::Quit);
        }
        self.flash(Tone::Warn, "Leaving once the server has replied. Ctrl-D leaves now.");
    }

    fn start(&mut self, job: Job) {
        self.orders.push(Order::Start(job));
    }

    fn flash(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.flash = Some((Line::of(tone, text), self.now + FLASH));
    }

    /// The transcript keeps it with its hint. Elsewhere its cause is flashed too.
    fn fail(&mut self, failure: &Failure) {
        self.is_leaving = false;
        self.chat.log.say(failure.lines());
        self.chat.scroll.go_to(usize::MAX);
        if self.screen != Screen::Chat {
            self.flash(Tone::Bad, failure.message());
        }
    }
}
