//! `sayso executor`: lends this machine to a daemon elsewhere. It dials out, and its calls run on while the link is down.

mod dialer;
mod socket;
mod token;

use std::future::pending;
use std::io;
use std::path::PathBuf;

use reqwest::Url;
use sayso_core::api::Problem;
use serde::Serialize;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;

use self::dialer::Dialer;
pub use self::token::take_token;
use crate::files::StateFolders;
use crate::folder::Folder;
use crate::handover;
use crate::process::Commands;
use crate::service::Service;

pub struct Options {
    /// The daemon's `http` or `https` addresses, in the order in which they are tried.
    pub urls: Vec<Url>,
    pub name: String,
    pub token: String,
    /// Holds this executor's state and its workspaces.
    pub folder: PathBuf,
    /// The rest of Sayso's state on this machine.
    pub hide: Vec<PathBuf>,
}

/// For whoever runs the executor.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    Attached {
        url: String,
    },
    /// It will try again.
    Away {
        url: String,
        cause: String,
    },
}

/// Runs until a signal stops it or the daemon refuses it for good. Either way, what runs is interrupted.
pub async fn run(options: Options, tell: impl Fn(Notice) + Send + Sync + 'static) -> Result<(), Problem> {
    let unusable = |cause: io::Error| {
        Problem::new("failed", format!("cannot work in {}: {cause}", options.folder.display()))
            .hint("set SAYSO_HOME to a folder that you may write")
    };
    let own = options.folder.join("executor");
    let folder = Folder::take(&own).map_err(unusable)?.ok_or_else(|| {
        Problem::new("name_in_use", format!("an executor named `{}` already runs on this machine", options.name))
            .hint("stop that one, or choose another --name")
    })?;
    let mut signals = Signals::catch().map_err(unusable)?;
    let dialer = Dialer::new(&options)?;
    let state = StateFolders::new(&options.hide, &own, &options.folder.join("workspaces"));
    let commands = Commands::new(state.hidden().to_vec(), &own);
    let mut service = Service::new(state, commands, handover::take(&folder).map_err(unusable)?);

    let (dialled, mut links) = mpsc::channel(1);
    let mut dialling = tokio::spawn(dialer.keep_attached(dialled, tell));
    let mut refusal = None;
    let stop = async {
        tokio::select! {
            ended = &mut dialling => refusal = Some(ended.unwrap_or_else(|panic| Problem::new("internal", panic.to_string()))),
            () = signals.next() => {}
        }
    };
    service.serve(&mut links, stop, None).await;
    dialling.abort();
    handover::leave(&folder, &service.memory()).map_err(unusable)?;
    refusal.map_or(Ok(()), Err)
}

/// The signals that ask for a clean exit.
struct Signals {
    terminate: Signal,
    interrupt: Signal,
    /// None under `nohup`.
    hangup: Option<Signal>,
}

impl Signals {
    fn catch() -> io::Result<Self> {
        // Past a limit on file size, a write should fail as it does on a full disk.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        // SAFETY: ignoring a signal runs no code of ours.
        let was_ignored = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            hangup: (!was_ignored).then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    async fn next(&mut self) {
        let hangup = async {
            match &mut self.hangup {
                Some(hangup) => hangup.recv().await,
                None => pending().await,
            }
        };
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
            _ = hangup => {}
        }
    }
}
