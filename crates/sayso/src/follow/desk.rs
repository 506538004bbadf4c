//! Where a person sits: it shows progress, puts waiting requests to them one at a time, and sends their answers.
//! A key counts only if it was typed after the choices appeared.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use sayso_core::id::{InteractionId, SessionId};
use sayso_core::interaction::{Answer, Interaction};
use sayso_core::tool::Access;
use tokio::time::{Instant, sleep_until};

use super::editor;
use crate::client::Client;
use crate::failure::Result;
use crate::terminal::dialog::{Dialog, Reaction};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::keys::Key;
use crate::terminal::line::{Line, Tone};
use crate::terminal::request;
use crate::terminal::screen::{Footer, Screen};
use crate::terminal::signals::{Leave, Signals};

/// How long the keyboard must be still before the choices appear, so that someone in mid-sentence cannot answer.
pub const STILLNESS: Duration = Duration::from_millis(350);
pub const FRAME: Duration = Duration::from_millis(100);
pub const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub struct Desk {
    /// That of the session whose requests these are.
    pub least_access: Access,
    client: Client,
    screen: Screen,
    keyboard: Option<Keyboard>,
    signals: Signals,
    waiting: VecDeque<Interaction>,
    /// What each subagent that has asked was told to do.
    goals: HashMap<SessionId, String>,
    open: Option<Open>,
    /// The request that was put to the person last, which need not be shown again when it ends.
    last_shown: Option<InteractionId>,
    /// What came while a request was open. It would push the request away from its choices.
    held: Vec<Line>,
    progress: Progress,
    next_frame: Instant,
    frames: usize,
}

/// What goes on while nobody is being asked.
#[derive(Default)]
pub struct Progress {
    pub rows: Vec<Line>,
    pub status: Option<Line>,
    /// Shown beside an open request too.
    pub is_offline: bool,
}

struct Open {
    dialog: Dialog,
    /// When the choices appear, if they have not yet.
    appears_at: Option<Instant>,
    is_taller_than_screen: bool,
}

pub enum Input {
    Key(Key),
    Leave(Leave),
    Frame,
}

impl Desk {
    /// From here on, signals are caught and typing is not echoed.
    pub fn open(client: &Client) -> Result<Self> {
        Ok(Self {
            least_access: Access::default(),
            client: client.clone(),
            signals: Signals::catch()?,
            screen: Screen::new(),
            keyboard: Keyboard::open(),
            waiting: VecDeque::new(),
            goals: HashMap::new(),
            open: None,
            last_shown: None,
            held: Vec::new(),
            progress: Progress::default(),
            next_frame: Instant::now(),
            frames: 0,
        })
    }

    pub fn can_ask(&self) -> bool {
        self.keyboard.is_some()
    }

    pub fn is_live(&self) -> bool {
        self.screen.is_live()
    }

    pub fn width(&self) -> usize {
        self.screen.width()
    }

    /// The request that is open, or else the next.
    pub fn first_waiting(&self) -> Option<&Interaction> {
        self.open.as_ref().map(|open| &open.dialog.interaction).or(self.waiting.front())
    }

    pub fn show(&mut self, lines: Vec<Line>) {
        let (now, later) = if self.open.is_some() { (Vec::new(), lines) } else { (lines, Vec::new()) };
        self.held.extend(later);
        self.draw(now);
    }

    /// Takes the footer away until the next drawing, so that something else can write to the terminal.
    pub fn make_way(&mut self) {
        self.screen.draw(Vec::new(), Footer::default());
    }

    /// Takes effect at the next drawing.
    pub fn set_progress(&mut self, progress: Progress) {
        self.progress = progress;
    }

    /// Takes away the footer, and shows what was held back.
    pub fn clear(&mut self) {
        self.progress = Progress::default();
        if let Some(open) = self.open.take() {
            self.waiting.push_front(open.dialog.interaction);
        }
        let held = std::mem::take(&mut self.held);
        self.draw(held);
    }

    /// `goal` is that of the subagent that asks.
    pub fn add(&mut self, interaction: Interaction, goal: Option<String>) {
        self.goals.extend(goal.map(|goal| (interaction.session_id.clone(), goal)));
        self.waiting.push_back(interaction);
    }

    /// Puts the next request to the person, unless one is open.
    pub fn ask_next(&mut self) {
        let Some(interaction) = self.waiting.pop_front_if(|_| self.open.is_none() && self.keyboard.is_some()) else {
            return;
        };
        self.last_shown = Some(interaction.interaction_id.clone());
        let (dialog, mut lines) = Dialog::open(interaction, self.least_access, self.width());
        if let Some(goal) = self.goals.get(&dialog.interaction.session_id) {
            lines.extend(request::detail("Its goal", Line::prose(Tone::Plain, goal), self.width()));
        }
        let is_taller_than_screen = lines.len() + dialog.footer(self.width()).rows.len() > self.screen.height();
        self.open = Some(Open { dialog, appears_at: Some(Instant::now() + STILLNESS), is_taller_than_screen });
        self.draw(lines);
    }

    /// Takes a request away and says how it ended. One that was never shown is shown first.
    pub fn settle(&mut self, resolved: &Interaction, here: bool) {
        let is_it = |interaction: &Interaction| interaction.interaction_id == resolved.interaction_id;
        let outcome = request::outcome(resolved, here, self.width());
        if self.open.take_if(|open| is_it(&open.dialog.interaction)).is_some() {
            let held = std::mem::take(&mut self.held);
            self.draw([outcome, held].concat());
        } else if let Some(index) = self.waiting.iter().position(is_it) {
            self.waiting.remove(index);
            let was_shown = self.last_shown.as_ref() == Some(&resolved.interaction_id);
            self.show(if was_shown { outcome } else { [self.whole(resolved), outcome].concat() });
        }
    }

    pub fn whole(&self, interaction: &Interaction) -> Vec<Line> {
        request::whole(interaction, self.least_access, self.width())
    }

    /// Safe to cancel. Pass what comes to [`Desk::handle`].
    pub async fn input(&mut self) -> Input {
        let wake = match &self.open {
            Some(open) => open.appears_at,
            None => (self.screen.is_live() && self.progress.status.is_some()).then_some(self.next_frame),
        };
        let keyboard = &mut self.keyboard;
        tokio::select! {
            biased;
            leave = self.signals.next() => Input::Leave(leave),
            Some(key) = async { Some(keyboard.as_mut()?.next().await) } => key.map_or(Input::Leave(Leave::HangUp), Input::Key),
            () = sleep_until(wake.unwrap_or(self.next_frame)), if wake.is_some() => Input::Frame,
        }
    }

    /// Says whether the person wants to leave.
    pub async fn handle(&mut self, input: Input) -> Option<Leave> {
        let holds_text =
            self.open.as_ref().is_some_and(|open| open.dialog.typed().is_some_and(|text| !text.is_empty()));
        match input {
            Input::Leave(leave) => return Some(leave),
            Input::Key(Key::Ctrl('d')) if !holds_text => return Some(Leave::Detach),
            Input::Key(Key::Ctrl('z')) => {
                let was_asking = self.open.is_some();
                self.clear();
                self.keyboard.iter().for_each(Keyboard::suspend);
                // Much may have scrolled by since, so the request is shown afresh.
                if was_asking {
                    self.ask_next();
                }
            }
            Input::Key(key) => return self.press(key).await,
            Input::Frame => {
                (self.frames, self.next_frame) = (self.frames + 1, Instant::now() + FRAME);
                if self.open.as_mut().and_then(|open| open.appears_at.take()).is_some() {
                    self.keyboard.iter_mut().for_each(Keyboard::discard_typed);
                }
            }
        }
        self.draw(Vec::new());
        None
    }

    async fn press(&mut self, key: Key) -> Option<Leave> {
        let width = self.width();
        let open = self.open.as_mut()?;
        if let Some(appears_at) = &mut open.appears_at {
            *appears_at = Instant::now() + STILLNESS;
            return None;
        }
        let lines = match open.dialog.press(key, width) {
            Reaction::Nothing => Vec::new(),
            Reaction::Show(lines) => lines,
            Reaction::Edit(text) => {
                self.screen.draw(Vec::new(), Footer::default());
                let keyboard = self.keyboard.as_ref()?;
                keyboard.hand_back();
                let edited = editor::edit(&text, "request.txt").await;
                self.signals.forget_interrupt().await;
                keyboard.take_over();
                open.appears_at = Some(Instant::now() + STILLNESS);
                edited.map_or_else(|failure| failure.lines(), |text| open.dialog.edited(text, width))
            }
            Reaction::Answer(answer) => {
                let interaction = open.dialog.interaction.clone();
                match self.answer(&interaction, &answer).await {
                    Ok(leave) => return leave,
                    Err(failure) => failure.lines(),
                }
            }
        };
        self.draw(lines);
        None
    }

    /// Sends an answer, unless the person leaves first. Coming second is no failure: the winner is shown.
    pub async fn answer(&mut self, interaction: &Interaction, answer: &Answer) -> Result<Option<Leave>> {
        self.screen.draw(Vec::new(), Footer { rows: vec![Line::of(Tone::Dim, "  Sending…")], cursor: None });
        let path = format!("/interactions/{}/resolve", interaction.interaction_id);
        let reply = tokio::select! {
            reply = self.client.post::<Interaction>(&path, answer) => reply,
            leave = self.signals.next() => return Ok(Some(leave)),
        };
        match reply {
            Ok(resolved) => self.settle(&resolved, true),
            Err(failure) => match failure.reply.as_ref().and_then(|reply| reply.interaction.as_ref()) {
                Some(winner) => self.settle(winner, false),
                None => return Err(failure),
            },
        }
        Ok(None)
    }

    /// Waits for `work`, unless a signal comes first.
    pub async fn unless_interrupted<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            done = work => Some(done),
            _ = self.signals.next() => None,
        }
    }

    fn draw(&mut self, lines: Vec<Line>) {
        let footer = self.footer();
        self.screen.draw(lines, footer);
    }

    fn footer(&self) -> Footer {
        let Some(open) = &self.open else {
            let spinner = Line::of(Tone::Accent, format!("{} ", SPINNER[self.frames % SPINNER.len()]));
            let status = self.progress.status.clone().map(|status| spinner.then(status));
            let rows = self.progress.rows.iter().cloned().chain(status).filter(|_| self.screen.is_live());
            return Footer { rows: rows.collect(), cursor: None };
        };
        if open.appears_at.is_some() {
            return Footer::default();
        }
        let mut footer = open.dialog.footer(self.width());
        let more = format!("  {} more will be asked after this.", self.waiting.len());
        let warnings = [
            (!self.waiting.is_empty(), more.as_str()),
            (self.progress.is_offline, "  The daemon is away. The request is kept. Reconnecting."),
            (open.is_taller_than_screen, "  This is taller than the screen: scroll up to read all of it."),
        ];
        for (_, warning) in warnings.into_iter().filter(|(applies, _)| *applies) {
            footer.rows.insert(0, Line::of(Tone::Warn, warning));
            footer.cursor = footer.cursor.map(|(row, column)| (row + 1, column));
        }
        footer
    }
}
