//! The terminal UI: what `sayso` alone opens. This file is all of its waiting. It joins the keys, the streams and the
//! jobs to an [`App`], which decides, and to [`view`], which draws.

mod app;
mod board;
mod card;
mod changes;
mod command;
mod complete;
mod composer;
mod display;
mod entry;
mod jobs;
mod log;
mod memory;
mod scroll;
#[cfg(test)]
mod tests;
mod view;

use std::io;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use sayso_core::api::{FeedItem, NewSession, Session, SessionEvent};
use sayso_server::home::Home;
use tokio::signal::unix::{Signal, SignalKind, signal};

use self::app::{App, News, Order, Setting, Text};
use self::composer::Composer;
use self::display::Display;
use self::jobs::{Job, Worker};
use self::memory::Memory;
use crate::client::Client;
use crate::client::stream::{Stream, Update};
use crate::commands::Opener;
use crate::failure::{Exit, Failure, Result};
use crate::follow::editor;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output::{self, Diversion};
use crate::terminal::signals::{Leave, Signals};
use crate::terminal::words;

/// The least time between two frames. Whatever comes within it is drawn together.
const FRAME_GAP: Duration = Duration::from_millis(16);
const LAST_LOOK: Duration = Duration::from_secs(1);
const SAVE_DELAY: Duration = Duration::from_secs(1);

struct Ui<'a> {
    app: App,
    display: Display,
    memory: Memory,
    worker: &'a Worker,
    jobs: FuturesUnordered<LocalBoxFuture<'a, News>>,
    feed: Stream<FeedItem>,
    events: Option<Stream<SessionEvent>>,
    remarks: Diversion,
    signals: Signals,
    resized: Signal,
    continued: Signal,
    drawn_at: Instant,
    is_stale: bool,
    save_at: Option<Instant>,
}

/// Runs until the person leaves, and gives the session that was open then.
pub async fn run(
    client: Client,
    home: &Home,
    opener: Opener,
    next: NewSession,
    resumed: Option<Session>,
) -> Result<Option<Session>> {
    let worker = Worker { client, opener, folder: std::env::current_dir()? };
    let (memory, now) = (Memory::of(home, &worker.folder), Instant::now());
    let server = (!worker.client.is_own_daemon()).then(|| worker.client.server().to_string());
    let setting =
        Setting { folder: words::path(&worker.folder), server, has_colour: output::has_colour(&io::stdout()) };
    let mut app = App::new(setting, Composer::new(memory.history(), memory.draft()), next, now);
    if let Some(session) = resumed {
        app.take(worker.open(session).await?, now);
    }
    let mut ui = Ui {
        signals: Signals::catch()?,
        resized: signal(SignalKind::window_change())?,
        continued: signal(SignalKind::from_raw(libc::SIGCONT))?,
        display: Display::open(
            Keyboard::open_raw().ok_or_else(|| Failure::usage("the terminal is not this job's to read"))?,
        ),
        remarks: output::divert(),
        app,
        memory,
        worker: &worker,
        jobs: FuturesUnordered::new(),
        feed: worker.client.feed(),
        events: None,
        drawn_at: now,
        is_stale: true,
        save_at: None,
    };
    while ui.obey().await {
        if let Some(news) = ui.wait().await? {
            ui.tell(news);
        }
    }
    let Some(known) = ui.app.chat.session.clone() else { return Ok(None) };
    // The feed may not yet have told of the last prompt or answer.
    let path = format!("/sessions/{}", known.session_id);
    let fresh = tokio::time::timeout(LAST_LOOK, worker.client.get(&path)).await;
    Ok(Some(fresh.ok().and_then(Result::ok).unwrap_or(known)))
}

impl Ui<'_> {
    async fn wait(&mut self) -> Result<Option<News>> {
        let until = |time: Option<Instant>| async move {
            tokio::time::sleep_until(time?.into()).await;
            Some(())
        };
        let is_due = self.is_stale && self.drawn_at.elapsed() >= FRAME_GAP;
        tokio::select! {
            biased;
            leave = self.signals.next() => return Err(ended_by(leave)),
            _ = self.continued.recv() => {
                self.display.take_over();
                return Ok(Some(News::Resumed));
            }
            _ = self.resized.recv() => self.repaint(),
            () = async {}, if is_due => self.draw()?,
            key = self.display.keyboard.next() => return key.map(News::Key).map(Some).ok_or(ended_by(Leave::HangUp)),
            Some(lines) = self.remarks.next() => return Ok(Some(News::Remark(lines))),
            Some(news) = self.jobs.next() => return Ok(Some(news)),
            update = self.feed.next() => return Ok(Some(match update? {
                Update::Item { item, .. } => News::Feed(item),
                Update::Lost => News::Offline(true),
                Update::Back => News::Offline(false),
            })),
            Some(update) = async { Some(self.events.as_mut()?.next().await) } => return Ok(self.event(update)),
            Some(()) = until(self.is_stale.then_some(self.drawn_at + FRAME_GAP)) => {}
            Some(()) = until(self.app.next_tick()) => return Ok(Some(News::Tick)),
            Some(()) = until(self.save_at) => self.save(),
        }
        Ok(None)
    }

    fn event(&mut self, update: Result<Update<SessionEvent>>) -> Option<News> {
        match update {
            Ok(Update::Item { item, .. }) => Some(News::Event(item)),
            Ok(Update::Lost | Update::Back) => None,
            Err(failure) => {
                self.events = None;
                Some(News::Failed(failure))
            }
        }
    }

    fn tell(&mut self, news: News) {
        if !matches!(news, News::Tick | News::Feed(_) | News::Event(_)) {
            self.save_at.get_or_insert(Instant::now() + SAVE_DELAY);
        }
        self.app.take(news, Instant::now());
        self.is_stale = true;
    }

    /// Says whether to go on.
    async fn obey(&mut self) -> bool {
        while !self.app.orders.is_empty() {
            match self.app.orders.remove(0) {
                Order::Start(job) => self.start(job),
                Order::Follow(from) => self.events = from.map(|(id, after)| self.worker.client.events(&id, after)),
                Order::Edit(whose, text) => {
                    self.display.hand_back();
                    let edited =
                        editor::edit(&text, if whose == Text::Prompt { "prompt.md" } else { "request.txt" }).await;
                    self.come_back(edited.map(|text| News::Edited(whose, text))).await;
                }
                Order::Login(provider) => {
                    self.display.hand_back();
                    let said = self.worker.opener.login(&provider).await;
                    self.come_back(said.map(News::Remark)).await;
                    self.start(Job::Survey);
                }
                Order::Remember(prompt) => {
                    self.memory.remember(&prompt).unwrap_or_else(|cause| warn_of_loss("the history", &cause))
                }
                Order::Copy(text) => self.display.copy(&text),
                Order::Mouse(has_mouse) => self.display.use_mouse(has_mouse),
                Order::Ring => self.display.ring(),
                Order::Repaint => self.repaint(),
                Order::Suspend => {
                    self.save();
                    self.display.hand_back();
                    self.display.keyboard.suspend();
                    self.come_back(Ok(News::Tick)).await;
                }
                Order::Quit => return false,
            }
        }
        !(self.app.is_leaving && self.jobs.is_empty())
    }

    fn start(&mut self, job: Job) {
        self.jobs.push(Box::pin(self.worker.run(job)));
    }

    async fn come_back(&mut self, outcome: Result<News>) {
        self.signals.forget_interrupt().await;
        self.display.take_over();
        self.tell(outcome.unwrap_or_else(News::Failed));
        self.tell(News::Resumed);
    }

    fn repaint(&mut self) {
        self.display.forget();
        self.is_stale = true;
    }

    fn draw(&mut self) -> Result {
        self.app.now = Instant::now();
        self.display.draw(view::title(&self.app), |frame| view::draw(frame, &mut self.app))?;
        (self.drawn_at, self.is_stale) = (Instant::now(), false);
        Ok(())
    }

    fn save(&mut self) {
        self.save_at = None;
        self.memory.keep_draft(self.app.draft()).unwrap_or_else(|cause| warn_of_loss("the draft", &cause));
    }
}

/// However it ends, a panic included.
impl Drop for Ui<'_> {
    fn drop(&mut self) {
        self.save();
    }
}

fn ended_by(leave: Leave) -> Failure {
    Failure::silent(if leave == Leave::Interrupt { Exit::Interrupted } else { Exit::Failed })
}

fn warn_of_loss(what: &str, cause: &io::Error) {
    output::warn(&format!("{what} will not outlast this run: {cause}"));
}
