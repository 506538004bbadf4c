//! Reads keys from the person's terminal, also when standard input is a pipe. Dropping it restores the terminal.

use std::fs::{File, OpenOptions};
use std::io::{self, IsTerminal, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Signal, getpgrp, kill_current_process_group};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::time::{Instant, timeout_at};

use super::keys::{Key, PASTE_END, PASTE_START, decode};
use super::output;

/// How long the rest of a key may take to follow its escape byte.
const ESCAPE_DELAY: Duration = Duration::from_millis(50);

pub struct Keyboard {
    terminal: AsyncFd<File>,
    original: Termios,
    /// Whether Ctrl-C, Ctrl-S and Ctrl-J are keys too.
    is_raw: bool,
    unread: Vec<u8>,
    last_read: Instant,
}

impl Keyboard {
    /// `None` if nobody can see a question and answer it: there is no terminal, or this is a background job.
    pub fn open() -> Option<Self> {
        Self::open_as(false)
    }

    /// For a program that has the whole screen, and a use for every key.
    pub fn open_raw() -> Option<Self> {
        Self::open_as(true)
    }

    fn open_as(is_raw: bool) -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        // macOS cannot wait on /dev/tty, only on the device behind it.
        let device = || watch(Path::new(termios::ttyname(io::stderr(), Vec::new()).ok()?.to_str().ok()?));
        let terminal = watch(Path::new("/dev/tty")).or_else(device)?;
        if termios::tcgetpgrp(&terminal).is_ok_and(|foreground| foreground != getpgrp()) {
            return None;
        }
        let original = termios::tcgetattr(&terminal).ok()?;
        let keyboard = Self { terminal, original, is_raw, unread: Vec::new(), last_read: Instant::now() };
        keyboard.take_over();
        Some(keyboard)
    }

    /// Unless it is raw, Ctrl-C stays a signal. Ctrl-Z and Ctrl-\ become keys, so that neither leaves the terminal without echo.
    pub fn take_over(&self) {
        let mut modes = self.original.clone();
        modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO | LocalModes::IEXTEN);
        if self.is_raw {
            modes.local_modes.remove(LocalModes::ISIG);
            modes.input_modes.remove(InputModes::ICRNL | InputModes::IXON);
        }
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        modes.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
        modes.special_codes[SpecialCodeIndex::VQUIT] = libc::_POSIX_VDISABLE;
        self.set(&modes, "\x1b[?2004h");
    }

    pub fn hand_back(&self) {
        self.set(&self.original, "\x1b[?2004l");
    }

    /// A terminal that refuses has hung up, and the next read says so.
    fn set(&self, modes: &Termios, paste_mode: &str) {
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, modes);
        if output::is_capable(&io::stderr()) {
            output::tell_raw(paste_mode);
        }
    }

    /// What Ctrl-Z does. Returns once the job is in the foreground again.
    pub fn suspend(&self) {
        self.hand_back();
        let _ = kill_current_process_group(Signal::TSTP);
        self.take_over();
    }

    pub fn discard_typed(&mut self) {
        self.unread.clear();
        let _ = termios::tcflush(&self.terminal, QueueSelector::IFlush);
    }

    /// `None` once the terminal has hung up. Safe to cancel.
    pub async fn next(&mut self) -> Option<Key> {
        // A long paste is not searched from its start again at every read.
        let mut searched = 0;
        loop {
            let may_be_whole = !self.unread.starts_with(PASTE_START)
                || self.unread[searched..].windows(PASTE_END.len()).any(|window| window == PASTE_END);
            if let Some((key, length)) = may_be_whole.then(|| decode(&self.unread)).flatten() {
                self.unread.drain(..length);
                return Some(if key == Key::Ctrl('j') && !self.is_raw { Key::Enter } else { key });
            }
            searched = self.unread.len().saturating_sub(PASTE_END.len());
            if self.unread != [0x1b] {
                self.read().await?;
            } else if let Ok(read) = timeout_at(self.last_read + ESCAPE_DELAY, self.read()).await {
                read?;
            } else {
                self.unread.clear();
                return Some(Key::Escape);
            }
        }
    }

    async fn read(&mut self) -> Option<()> {
        let mut chunk = [0; 4096];
        let read = self.terminal.async_io(Interest::READABLE, |mut file| file.read(&mut chunk));
        let length = read.await.ok().filter(|length| *length > 0)?;
        self.unread.extend(&chunk[..length]);
        self.last_read = Instant::now();
        Some(())
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        self.hand_back();
    }
}

fn watch(device: &Path) -> Option<AsyncFd<File>> {
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(device).ok()?;
    // SAFETY: the file is moved in and never replaced, so its descriptor stays open and the same.
    unsafe { AsyncFd::register_with_interest(file, Interest::READABLE) }.ok()
}
