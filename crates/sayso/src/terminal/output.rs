//! Writes results to standard output and remarks to standard error. A closed pipe ends a command quietly.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use serde::Serialize;
use tokio::sync::mpsc;

use super::hidden::{spell_in_json, spell_in_prose};
use super::line::{Line, Tone};
use crate::failure::{Exit, Failure, Result};

/// The width of what is no terminal: nothing is wrapped or cut.
pub const UNLIMITED: usize = usize::MAX / 2;

thread_local! {
    static DIVERTED: RefCell<Option<mpsc::UnboundedSender<Vec<Line>>>> = const { RefCell::new(None) };
}

/// While it lives, this thread's remarks come to it and no meter is drawn, so that nothing writes over a whole screen.
pub struct Diversion(mpsc::UnboundedReceiver<Vec<Line>>);

pub fn divert() -> Diversion {
    let (sender, receiver) = mpsc::unbounded_channel();
    DIVERTED.set(Some(sender));
    Diversion(receiver)
}

pub(super) fn is_diverted() -> bool {
    DIVERTED.with_borrow(Option::is_some)
}

impl Diversion {
    pub async fn next(&mut self) -> Option<Vec<Line>> {
        self.0.recv().await
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        DIVERTED.set(None);
    }
}

/// The columns that a line may fill and the rows of a terminal. The last column stays free, as terminals differ on it.
pub fn size_of(stream: impl AsFd + IsTerminal) -> (usize, usize) {
    match rustix::termios::tcgetwinsize(&stream) {
        Ok(size) if size.ws_col > 1 && size.ws_row > 0 => (usize::from(size.ws_col - 1), usize::from(size.ws_row)),
        _ if stream.is_terminal() => (79, 24),
        _ => (UNLIMITED, UNLIMITED),
    }
}

pub fn width() -> usize {
    size_of(io::stdout()).0
}

/// Whether the stream is a terminal that can move its cursor.
pub fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || is_capable(stream))
}

pub fn painted(lines: impl IntoIterator<Item = Line>, colour: bool) -> String {
    lines.into_iter().map(|line| line.paint(colour).trim_end_matches(' ').to_owned() + "\n").collect()
}

pub fn print(lines: impl IntoIterator<Item = Line>) -> Result {
    print_raw(painted(lines, has_colour(&io::stdout())).as_bytes())
}

pub fn print_text(text: impl AsRef<str>) -> Result {
    print([Line::plain(text)])
}

/// Prints a model's words with their own lines and tabs.
pub fn print_prose(text: &str) -> Result {
    print_raw(format!("{}\n", spell_in_prose(text).trim_end_matches('\n')).as_bytes())
}

pub fn print_json(value: &impl Serialize) -> Result {
    print_raw(json_line(value).as_bytes())
}

/// Only for bytes that Sayso wrote itself, or for a patch that goes to no terminal.
pub fn print_raw(bytes: &[u8]) -> Result {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::silent(Exit::Done),
        _ => Failure::failed(format!("cannot write to standard output: {cause}")),
    })
}

pub fn tell(lines: impl IntoIterator<Item = Line>) {
    DIVERTED.with_borrow(|diverted| match diverted {
        Some(sender) => drop(sender.send(lines.into_iter().collect())),
        None => tell_raw(&painted(lines, has_colour(&io::stderr()))),
    });
}

pub fn tell_json(value: &impl Serialize) {
    tell_raw(&json_line(value));
}

/// If standard error is gone, there is nowhere left to say so.
pub(super) fn tell_raw(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn warn(text: &str) {
    tell(labelled(Tone::Warn, "warning", text));
}

pub fn note(text: &str) {
    tell(labelled(Tone::Accent, "note", text));
}

/// `label: text`, for standard error. Further lines are indented, so that none can pass for a message of its own.
pub fn labelled(tone: Tone, label: &str, text: &str) -> Vec<Line> {
    let (label, indent) = (Line::of(tone, format!("{label}: ")), Line::blank(2));
    let width = if is_diverted() { UNLIMITED } else { size_of(io::stderr()).0 };
    let lines = text.lines().enumerate();
    lines
        .flat_map(|(index, line)| Line::plain(line).behind(if index == 0 { &label } else { &indent }, &indent, width))
        .collect()
}

fn json_line(value: &impl Serialize) -> String {
    spell_in_json(&serde_json::to_string(value).expect("the API's types have only string keys")) + "\n"
}
