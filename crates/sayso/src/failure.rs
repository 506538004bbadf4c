//! Why a command did not finish: the cause, the way out, and the exit code.

use std::io;

use sayso_core::api::{ErrorReply, Problem};
use sayso_server::settings::SettingsError;

use crate::terminal::line::{Line, Tone};
use crate::terminal::output;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    /// Bad arguments or settings.
    Usage = 2,
    /// The turn waits for something that nobody here can give.
    Waiting = 3,
    Interrupted = 130,
}

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// `None` when all has been said already.
    pub reply: Option<Box<ErrorReply>>,
}

impl Failure {
    pub fn new(exit: Exit, code: &str, message: impl Into<String>) -> Self {
        let error = Problem { code: code.to_owned(), message: message.into(), hint: None };
        Self { exit, reply: Some(Box::new(ErrorReply { error, interaction: None })) }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, "failed", message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, "usage", message)
    }

    pub fn settings(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, "bad_settings", message)
    }

    pub fn silent(exit: Exit) -> Self {
        Self { exit, reply: None }
    }

    pub fn hint(mut self, hint: impl Into<Option<String>>) -> Self {
        if let Some(reply) = &mut self.reply {
            reply.error.hint = hint.into();
        }
        self
    }

    pub fn advise(self, hint: &str) -> Self {
        self.hint(hint.to_owned())
    }

    /// Gives the hint only to a failure with this code.
    pub fn hint_for(self, code: &str, hint: String) -> Self {
        if self.code() == code { self.hint(hint) } else { self }
    }

    pub fn code(&self) -> &str {
        self.reply.as_ref().map_or("", |reply| &reply.error.code)
    }

    pub fn message(&self) -> &str {
        self.reply.as_ref().map_or("", |reply| &reply.error.message)
    }

    pub fn lines(&self) -> Vec<Line> {
        let Some(reply) = &self.reply else { return Vec::new() };
        let (tone, label) = if self.exit == Exit::Waiting { (Tone::Warn, "waiting") } else { (Tone::Bad, "error") };
        let mut lines = output::labelled(tone, label, &reply.error.message);
        lines.extend(reply.error.hint.iter().flat_map(|hint| output::labelled(Tone::Accent, "hint", hint)));
        lines
    }

    /// Writes it to standard error: as text, or in the shape of the API's errors.
    pub fn report(&self, json: bool) {
        match &self.reply {
            Some(reply) if json => output::tell_json(reply),
            _ => output::tell(self.lines()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::failed(cause.to_string())
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::new(Exit::Failed, &problem.code, problem.message).hint(problem.hint)
    }
}

impl From<sayso_server::ServeError> for Failure {
    fn from(fault: sayso_server::ServeError) -> Self {
        if fault.is_settings { Self::settings(fault.message) } else { Self::failed(fault.message) }.hint(fault.hint)
    }
}

impl From<SettingsError> for Failure {
    fn from(fault: SettingsError) -> Self {
        Self::settings(fault.to_string()).hint(fault.hint())
    }
}
