//! The supervisor's hold on every process below it. On Linux orphans come to the supervisor, so that neither `setsid`
//! nor a double fork gets away. Elsewhere it has only the program's process group.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process, kill_process_group, wait};

/// How long processes get between SIGTERM and SIGKILL, to remove their lock files.
const GRACE: Duration = Duration::from_millis(500);
/// When to give up on a process that has become another user's, or is stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(30);
const RECHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

static BELL: AtomicI32 = AtomicI32::new(-1);
static TOLD_TO_END: AtomicBool = AtomicBool::new(false);

extern "C" fn ring(signal: libc::c_int) {
    TOLD_TO_END.fetch_or(signal != libc::SIGCHLD, Ordering::Relaxed);
    // SAFETY: `write` may be called in a handler, and the descriptor is never closed.
    unsafe { libc::write(BELL.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
}

pub struct Tree {
    /// Readable after a signal.
    bell: UnixStream,
}

impl Tree {
    pub fn new() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let (bell, rope) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        rope.set_nonblocking(true)?;
        BELL.store(rope.into_raw_fd(), Ordering::Relaxed);
        for signal in [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            // SAFETY: the handler only touches atomics and writes a byte.
            unsafe { libc::signal(signal, ring as *const () as libc::sighandler_t) };
        }
        Ok(Self { bell })
    }

    /// Waits until `program` exits, or gives `None` as soon as `executor` closes or the supervisor is told to end.
    pub fn wait_for(&mut self, program: Pid, executor: &UnixStream) -> Option<WaitStatus> {
        while !TOLD_TO_END.load(Ordering::Relaxed) {
            while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
                if pid == program {
                    return Some(status);
                }
            }
            let mut watched = [PollFd::new(executor, PollFlags::IN), PollFd::new(&self.bell, PollFlags::IN)];
            if poll(&mut watched, None).is_ok() && !watched[0].revents().is_empty() {
                break;
            }
            self.hush();
        }
        None
    }

    /// Returns when no process is left.
    pub fn end(&mut self, program: Pid) {
        if !any_left(program) {
            return;
        }
        signal_all(program, Signal::TERM);
        let since = Instant::now();
        while any_left(program) && since.elapsed() < PATIENCE {
            if since.elapsed() > GRACE {
                signal_all(program, Signal::KILL);
            }
            let _ = poll(&mut [PollFd::new(&self.bell, PollFlags::IN)], Some(&RECHECK));
            self.hush();
        }
    }

    fn hush(&mut self) {
        let _ = self.bell.read(&mut [0; 256]);
    }
}

/// Also collects those that have exited.
fn any_left(group: Pid) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return !cfg!(target_os = "linux") && rustix::process::test_kill_process_group(group).is_ok(),
        }
    }
}

fn signal_all(program: Pid, signal: Signal) {
    let _ = kill_process_group(program, signal);
    for pid in if cfg!(target_os = "linux") { descendants() } else { Vec::new() } {
        // A second SIGTERM tells many programs to skip their clean-up.
        if rustix::process::getpgid(Some(pid)) != Ok(program) {
            let _ = kill_process(pid, signal);
        }
    }
}

/// Parents come before their children.
fn descendants() -> Vec<Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    let mut others: Vec<(Pid, Pid)> = pids.filter_map(|pid| Some((pid, parent_of(pid)?))).collect();
    let mut found = vec![rustix::process::getpid()];
    let mut next = 0;
    while let Some(&ancestor) = found.get(next) {
        found.extend(others.extract_if(.., |(_, parent)| *parent == ancestor).map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

fn parent_of(pid: Pid) -> Option<Pid> {
    let stat = std::fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    // The fields follow the process's name, which may hold any byte.
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)
}
