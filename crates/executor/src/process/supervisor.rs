//! `sayso __supervise`: confines one program, runs it, and ends all that it started when it exits or the executor
//! lets go. It has one thread, so anything may be done after a fork.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, WaitStatus};
use serde::{Deserialize, Serialize};

use super::link::{Uplink, handed_input};
use super::tree::Tree;
use crate::sandbox::{Walls, failed};

pub const SUBCOMMAND: &str = "__supervise";

/// It travels over the link, so that its environment never acts on the supervisor, which is not confined.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    pub walls: Walls,
}

/// The first one that is sent counts.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// The executor asked for it.
    Stopped,
    NotStarted(String),
}

impl From<WaitStatus> for Ending {
    fn from(status: WaitStatus) -> Self {
        status.terminating_signal().map_or_else(|| Self::Exited(status.exit_status().unwrap_or(1)), Self::Signalled)
    }
}

pub fn main() -> io::Result<()> {
    let (uplink, job) = Uplink::open()?;
    let ending = supervise(&job, &uplink).unwrap_or_else(|cause| Ending::NotStarted(cause.to_string()));
    uplink.send(&ending);
    Ok(())
}

fn supervise(job: &Job, uplink: &Uplink) -> io::Result<Ending> {
    job.walls.raise()?;
    let mut tree = Tree::new()?;
    let Some(program) = fork()? else {
        let Err(cause) = become_program(job);
        return Err(cause);
    };
    let status = tree.wait_for(program, uplink.socket());
    tree.end(program);
    Ok(status.map_or(Ending::Stopped, Ending::from))
}

fn become_program(job: &Job) -> io::Result<Infallible> {
    // A session of its own has no terminal, and keeps `kill 0` away from the supervisor.
    rustix::process::setsid()?;
    shed_inheritance();
    std::env::set_current_dir(&job.folder).map_err(failed(format!("cannot enter {}", job.folder.display())))?;
    let mut command = job.walls.lock(&job.program)?;
    let input = handed_input().map_or_else(Stdio::null, Stdio::from);
    let cause = command.args(&job.arguments).env_clear().envs(&job.env).stdin(input).exec();
    Err(failed(format!("cannot run {}", job.program.display()))(cause))
}

/// Drops the ignored signals and open files that came down from whoever started the daemon.
fn shed_inheritance() {
    for signal in 1..32 {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
        // SAFETY: it only sets a flag on descriptors.
        if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
            return;
        }
    }
    let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&number| number > 2) {
        // SAFETY: it only sets a flag on a descriptor.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Gives the child's id in the parent, and `None` in the child. For the supervisor alone.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the supervisor has one thread, so the child inherits no lock that another holds.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}
