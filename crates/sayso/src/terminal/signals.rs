//! Catches the signals that would end the program, so that it can first restore the terminal and say what goes on.

use std::io;

use futures_util::FutureExt;
use tokio::signal::unix::{Signal, SignalKind, signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    /// Ctrl-C.
    Interrupt,
    /// The terminal is gone, or the program was told to end.
    HangUp,
    /// Ctrl-D.
    Detach,
}

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// `None` under `nohup`.
    hang_up: Option<Signal>,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hang_up: (!is_ignored(libc::SIGHUP)).then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    /// Drops a Ctrl-C that was meant for a program which had the terminal.
    pub async fn forget_interrupt(&mut self) {
        // The runtime must have a turn to learn of it.
        tokio::task::yield_now().await;
        self.interrupt.recv().now_or_never();
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Leave {
        tokio::select! {
            _ = self.interrupt.recv() => Leave::Interrupt,
            _ = self.terminate.recv() => Leave::HangUp,
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => Leave::HangUp,
        }
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the current one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
