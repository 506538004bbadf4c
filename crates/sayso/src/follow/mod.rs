//! Follows a session from the terminal. The turn belongs to the daemon: however following ends, only a cancel ends it.

pub mod desk;
pub mod editor;

use std::io::{self, IsTerminal};

use sayso_core::api::{Cancel, Cancelled, EventBody, Session, SessionEvent, SessionStatus, TurnStatus, Waiting};
use sayso_core::id::{SessionId, TurnId};
use sayso_core::interaction::Interaction;
use tokio::time::Instant;

use self::desk::{Desk, Progress};
use crate::client::Client;
use crate::client::stream::{Stream, Update};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::signals::Leave;
use crate::terminal::transcript::Transcript;
use crate::terminal::{output, request, words};

pub struct Follower {
    pub desk: Desk,
    client: Client,
    session_id: SessionId,
    course: Course,
    /// The last event that has been taken.
    seq: u64,
    transcript: Transcript,
    /// What the turn says last is its answer. Where that goes to standard output, a log need not have it twice.
    last_words: Vec<Line>,
    answer: Option<String>,
    prints_answer: bool,
    /// Whether the turn's own prompt has come, so that any further message is steering.
    has_prompt: bool,
    error: Option<Failure>,
    last_status: Option<TurnStatus>,
    standstill: Option<Waiting>,
    is_offline: bool,
    is_cancelling: bool,
    busy_since: Instant,
}

pub struct Course {
    /// Events up to this `seq` are not shown.
    pub after: u64,
    /// Events up to this `seq` are history, whose requests may have been answered since.
    pub present: u64,
    /// The turn to follow to its end, which Ctrl-C cancels. Without one, follow until the session is idle.
    pub turn: Option<TurnId>,
    /// Print the events in place of a transcript.
    pub json: bool,
}

pub enum Ending {
    /// With the status of the last turn, if there was one.
    Finished(Option<TurnStatus>),
    /// At a request that was not put to the person.
    Request(Box<Interaction>),
    /// A key or a provider's settings are missing, and nobody is here to see to it.
    NotConfigured(String),
    Left(Leave),
}

impl Follower {
    pub fn new(mut desk: Desk, client: &Client, session: &Session, course: Course) -> Self {
        desk.least_access = request::least_access(session);
        Self {
            desk,
            client: client.clone(),
            session_id: session.session_id.clone(),
            seq: course.after,
            prints_answer: !(course.json || io::stdout().is_terminal() && io::stderr().is_terminal()),
            course,
            transcript: Transcript::new(false),
            last_words: Vec::new(),
            has_prompt: false,
            answer: None,
            error: None,
            last_status: None,
            standstill: None,
            is_offline: false,
            is_cancelling: false,
            busy_since: Instant::now(),
        }
    }

    /// Leaves standard output to the caller.
    pub fn on_stderr_alone(self) -> Self {
        Self { prints_answer: false, ..self }
    }

    /// Follows to the end, asking the person, and gives the exit that scripts rely on.
    pub async fn see_through(mut self) -> Result {
        match self.follow(|_| false).await {
            // Standard output has been closed, which is not the turn's success.
            Err(failure) if failure.exit == Exit::Done => Err(self.detached(Exit::Failed)),
            ending => self.conclude(ending?),
        }
    }

    pub fn conclude(mut self, ending: Ending) -> Result {
        let program = self.client.server().program();
        let attach = format!("`{program} attach {}`", self.session_id.short());
        match ending {
            Ending::Finished(_) | Ending::Left(_) if self.is_cancelling => Err(Failure::silent(Exit::Interrupted)),
            Ending::Finished(status) => self.finished(status),
            Ending::Request(interaction) => {
                if !self.course.json {
                    self.desk.show(self.desk.whole(&interaction));
                }
                let cause = format!(
                    "request {} needs an answer, and there is no terminal to ask on",
                    interaction.interaction_id.short()
                );
                let hint = format!(
                    "{}; the turn then goes on, and {attach} follows it",
                    request::how_to_answer(&interaction, &program)
                );
                let mut failure = Failure::new(Exit::Waiting, "needs_input", cause).hint(hint);
                failure.reply.iter_mut().for_each(|reply| reply.interaction = Some(interaction.clone()));
                Err(failure)
            }
            Ending::NotConfigured(cause) => Err(Failure::new(Exit::Waiting, "not_configured", cause)
                .hint(format!("the turn then goes on, and {attach} follows it"))),
            Ending::Left(Leave::Detach) if self.desk.first_waiting().is_some() => Err(self.detached(Exit::Waiting)),
            Ending::Left(Leave::Detach) => Err(self.detached(Exit::Done)),
            Ending::Left(Leave::Interrupt | Leave::HangUp) => Err(self.detached(Exit::Interrupted)),
        }
    }

    fn finished(&mut self, status: Option<TurnStatus>) -> Result {
        if let Some(answer) =
            self.answer.as_ref().filter(|_| status == Some(TurnStatus::Completed) && self.prints_answer)
        {
            output::print_prose(answer)?;
        }
        match status {
            None | Some(TurnStatus::Completed) => Ok(()),
            Some(_) => Err(self.error.take().unwrap_or(Failure::silent(Exit::Failed))),
        }
    }

    fn detached(&mut self, exit: Exit) -> Failure {
        let (program, id) = (self.client.server().program(), self.session_id.short());
        let text = format!("Detached. The session goes on: `{program} attach {id}` follows it.");
        self.desk.show(Line::of(Tone::Dim, text).rows(self.desk.width()));
        Failure::silent(exit)
    }

    /// Follows until the end, or until a request comes up for which `stops_at` is true. It can be called again.
    pub async fn follow(&mut self, stops_at: impl Fn(&Interaction) -> bool) -> Result<Ending> {
        let mut events = self.client.events(&self.session_id, self.seq);
        let ending = loop {
            match self.step(&mut events, &stops_at).await {
                Ok(None) => {}
                Ok(Some(ending)) => break Ok(ending),
                Err(failure) => break Err(failure),
            }
        };
        self.desk.clear();
        ending
    }

    async fn step(
        &mut self,
        events: &mut Stream<SessionEvent>,
        stops_at: impl Fn(&Interaction) -> bool,
    ) -> Result<Option<Ending>> {
        if self.seq >= self.course.present && !self.is_cancelling {
            match (self.desk.first_waiting(), &self.standstill) {
                (Some(first), _) if stops_at(first) || !self.desk.can_ask() => {
                    return Ok(Some(Ending::Request(Box::new(first.clone()))));
                }
                (Some(_), _) => {
                    self.busy_since = Instant::now();
                    self.desk.ask_next();
                }
                (None, Some(Waiting { code, message, .. })) if code == "not_configured" && !self.desk.can_ask() => {
                    return Ok(Some(Ending::NotConfigured(message.clone())));
                }
                (None, _) => {}
            }
        }
        self.show(Vec::new());
        let update = tokio::select! {
            biased;
            input = self.desk.input() => return match self.desk.handle(input).await {
                Some(leave) => self.leave(leave).await,
                None => Ok(None),
            },
            update = events.next() => update?,
        };
        match update {
            Update::Item { item, json } => {
                if self.course.json {
                    self.desk.make_way();
                    output::print_json(&json)?;
                }
                return self.take(item).await;
            }
            Update::Lost => self.set_offline(true),
            Update::Back => self.set_offline(false),
        }
        Ok(None)
    }

    fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
        if !self.desk.is_live() && !self.course.json {
            let text = if is_offline { "Lost the daemon. Nothing else is lost. Reconnecting." } else { "Reconnected." };
            self.show(vec![Line::of(Tone::Warn, format!("! {text}"))]);
        }
    }

    /// The first Ctrl-C cancels the turn and waits for its end. A second one does not wait.
    async fn leave(&mut self, leave: Leave) -> Result<Option<Ending>> {
        if leave != Leave::Interrupt || self.is_cancelling || self.course.turn.is_none() {
            return Ok(Some(Ending::Left(leave)));
        }
        self.desk.clear();
        let (path, cancel) =
            (format!("/sessions/{}/cancel", self.session_id), Cancel { turn_id: self.course.turn.clone() });
        if self.is_offline {
            self.desk.show(vec![Line::of(
                Tone::Warn,
                "! Waiting for the daemon, to cancel. Ctrl-C again leaves the turn as it is.",
            )]);
        }
        match self.desk.unless_interrupted(self.client.post::<Cancelled>(&path, &cancel)).await {
            None => return Ok(Some(Ending::Left(leave))),
            Some(Err(failure)) => {
                let hint = format!(
                    "the turn is not cancelled; try `{} cancel {}`",
                    self.client.server().program(),
                    self.session_id.short()
                );
                return Err(Failure { exit: Exit::Interrupted, ..failure.hint(hint) });
            }
            Some(Ok(_)) => self.is_cancelling = true,
        }
        Ok(None)
    }

    async fn take(&mut self, event: SessionEvent) -> Result<Option<Ending>> {
        self.seq = event.seq.unwrap_or(self.seq);
        let is_ours = self.course.turn.is_none() || self.course.turn == event.turn_id;
        self.narrate(&event, is_ours);
        match event.body {
            EventBody::TurnStarted => (self.answer, self.error, self.last_status) = (None, None, None),
            EventBody::AssistantMessage { text, .. } => self.answer = Some(text),
            EventBody::ToolStarted { .. } | EventBody::ToolResult { .. } => self.busy_since = Instant::now(),
            EventBody::InteractionRequested { interaction } => {
                let goal = self.transcript.goal_of(&interaction.session_id);
                self.desk.add(*interaction, goal);
            }
            EventBody::InteractionResolved { interaction } => self.desk.settle(&interaction, false),
            EventBody::TurnWaiting(waiting) => self.standstill = Some(waiting),
            EventBody::TurnResumed => self.standstill = None,
            EventBody::Error { code, message } if is_ours => {
                self.error = Some(Failure::new(Exit::Failed, &code, message))
            }
            EventBody::TurnEnded { status, .. } if is_ours => {
                (self.last_status, self.standstill) = (Some(status), None);
                if self.course.turn.is_some() {
                    return Ok(Some(Ending::Finished(self.last_status)));
                }
            }
            EventBody::TurnEnded { .. } => self.standstill = None,
            EventBody::Reset { .. } if self.seq > self.course.present => {
                let (program, id) = (self.client.server().program(), self.session_id.short());
                let cause = "the database was restored from a backup, and what this session did since is lost";
                let hint = format!("`{program} attach {id}` shows where it stands; its files are as they were left");
                return Err(Failure::new(Exit::Failed, "reset", cause).hint(hint));
            }
            EventBody::SessionClosed => return Ok(Some(Ending::Finished(self.last_status))),
            _ => {}
        }
        if self.course.turn.is_none()
            && event.seq.is_some()
            && self.seq >= self.course.present
            && self.is_idle().await?
        {
            return Ok(Some(Ending::Finished(self.last_status)));
        }
        Ok(None)
    }

    async fn is_idle(&self) -> Result<bool> {
        if self.last_status.is_none() && self.seq > self.course.present {
            return Ok(false);
        }
        let session: Session = self.client.get(&format!("/sessions/{}", self.session_id)).await?;
        Ok(session.last_seq <= self.seq && matches!(session.status, SessionStatus::Idle | SessionStatus::Closed))
    }

    fn narrate(&mut self, event: &SessionEvent, is_ours: bool) {
        let is_awaited_turn = is_ours && self.course.turn.is_some();
        let mut lines = match &event.body {
            _ if self.course.json => return,
            // The person has just typed the one, and the other is reported as the command's own error.
            EventBody::UserMessage { .. } if is_awaited_turn && !std::mem::replace(&mut self.has_prompt, true) => {
                return;
            }
            EventBody::Error { .. } if is_awaited_turn => return,
            _ => self.transcript.take(event, self.desk.width()),
        };
        let holds_words = !self.desk.is_live() && self.prints_answer;
        match &event.body {
            EventBody::TextDelta { .. } | EventBody::AssistantMessage { .. } if holds_words => {
                return self.last_words.extend(lines);
            }
            EventBody::TurnEnded { status: TurnStatus::Completed, .. } if is_ours && !self.last_words.is_empty() => {
                self.last_words.clear();
                lines.retain(|line| line.width() > 0);
            }
            EventBody::InteractionRequested { .. } => lines.extend(self.transcript.set_apart()),
            _ => {}
        }
        if !lines.is_empty() {
            let earlier = std::mem::take(&mut self.last_words);
            self.show([earlier, lines].concat());
        }
    }

    fn show(&mut self, lines: Vec<Line>) {
        let activity = match &self.standstill {
            _ if self.is_offline => "Reconnecting".to_owned(),
            _ if self.is_cancelling => "Cancelling".to_owned(),
            Some(waiting) => format!("Waiting for the {}", words::name(waiting.waiting_for)),
            None => self.transcript.activity(),
        };
        let keys = match (&self.course.turn, self.desk.can_ask()) {
            (Some(_), true) if !self.is_cancelling => "Ctrl-C cancels, Ctrl-D detaches",
            (Some(_), false) if !self.is_cancelling => "Ctrl-C cancels",
            _ => "Ctrl-C detaches",
        };
        let status =
            Line::plain(activity).and(Tone::Dim, format!(" {} · {keys}", words::span(self.busy_since.elapsed())));
        let rows = if self.desk.is_live() { self.transcript.unfinished(self.desk.width()) } else { Vec::new() };
        self.desk.set_progress(Progress {
            rows,
            status: (!self.course.json).then_some(status),
            is_offline: self.is_offline,
        });
        self.desk.show(lines);
    }
}
