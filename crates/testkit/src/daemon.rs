//! Starts, finds and ends a world's processes. They are found by the locks in its home, so none is ever a stranger's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use rustix::process::{Flock, FlockType, Pid, Signal, fcntl_getlk, kill_process, test_kill_process};
use serde_json::Value;

use crate::wait::patiently;
use crate::{World, wait_for, wait_until};

/// The `sayso` that cargo built for this test or benchmark.
pub fn sayso_binary() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let binary = test.ancestors().skip(1).map(|folder| folder.join("sayso")).find(|path| path.is_file());
    binary.expect("sayso has not been built; run `cargo build`")
}

/// Whether a process runs. One that has ended and only waits to be reaped does not.
pub fn is_alive(pid: u32) -> bool {
    let is_zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    !is_zombie && Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid).is_ok())
}

impl World {
    /// The daemon that holds this home, whoever started it.
    pub fn daemon_pid(&self) -> Option<u32> {
        lock_holder(&self.daemon_lock())
    }

    pub fn executor_pid(&self) -> Option<u32> {
        lock_holder(&self.executor_lock())
    }

    /// Runs `sayso serve`, always on the same port, and waits until it listens.
    #[track_caller]
    pub fn start_daemon(&mut self) {
        self.start_daemon_with(&[]);
    }

    /// The same with more arguments, such as `--no-executor`.
    #[track_caller]
    pub fn start_daemon_with(&mut self, args: &[&str]) {
        self.reap();
        let log = File::options().create(true).append(true).open(self.serve_log()).unwrap();
        let mut command = self.command(&self.binary);
        command.args(["serve", "--listen", &self.address().to_string()]).args(args).current_dir(self.root());
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let announcement = self.home().join("daemon.json");
        let daemon = self.daemon.insert(command.spawn().expect("cannot run sayso"));
        wait_until("the daemon to listen", || {
            assert_eq!(daemon.try_wait().unwrap(), None, "the daemon ended before it listened");
            let info = fs::read(&announcement).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
            info.is_some_and(|info| info["pid"] == daemon.id())
        });
    }

    /// `kill -9`. The executor lives on.
    #[track_caller]
    pub fn kill_daemon(&mut self) {
        assert!(end_holder(&self.daemon_lock(), Signal::KILL), "no daemon runs");
        self.reap();
    }

    /// SIGTERM. Gives the exit status of a daemon that the world started itself.
    #[track_caller]
    pub fn terminate_daemon(&mut self) -> Option<ExitStatus> {
        assert!(end_holder(&self.daemon_lock(), Signal::TERM), "no daemon runs, or it did not end");
        self.daemon.take().map(|mut daemon| daemon.wait().unwrap())
    }

    #[track_caller]
    pub fn kill_and_restart_daemon(&mut self) {
        self.kill_daemon();
        self.start_daemon();
    }

    /// SIGTERM, then a new daemon.
    #[track_caller]
    pub fn restart_daemon(&mut self) {
        self.terminate_daemon();
        self.start_daemon();
    }

    /// `kill -9`, once there is an executor. Gives its pid.
    #[track_caller]
    pub fn kill_executor(&mut self) -> u32 {
        let pid = wait_for("an executor", || self.executor_pid());
        assert!(end_holder(&self.executor_lock(), Signal::KILL), "the executor did not end");
        pid
    }

    /// Every process below the executor. Empty where there is no `/proc`.
    pub fn executor_descendants(&self) -> Vec<u32> {
        let mut found = self.executor_pid().map(children).unwrap_or_default();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(children(parent));
            next += 1;
        }
        found.into_iter().filter(|&pid| is_alive(pid)).collect()
    }

    /// What the daemons and executors of this world have logged.
    pub fn logs(&self) -> String {
        let files = [self.serve_log(), self.home().join("daemon.log"), self.home().join("executor/log")];
        let section = |file: &PathBuf| {
            Some(format!("--- {}\n{}", file.display(), String::from_utf8_lossy(&fs::read(file).ok()?)))
        };
        files.iter().filter_map(section).collect()
    }

    pub(crate) fn end_processes(&mut self) {
        // An executor that is still starting holds no lock yet, but it is the daemon's child.
        if let Some(daemon) = self.daemon_pid() {
            send_signal(daemon, Signal::STOP);
            children(daemon).into_iter().for_each(|child| send_signal(child, Signal::KILL));
        }
        end_holder(&self.daemon_lock(), Signal::KILL);
        self.reap();
        end_holder(&self.executor_lock(), Signal::KILL);
    }

    fn reap(&mut self) {
        if let Some(mut daemon) = self.daemon.take() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }

    fn daemon_lock(&self) -> PathBuf {
        self.home().join("daemon.lock")
    }

    fn executor_lock(&self) -> PathBuf {
        self.home().join("executor/lock")
    }

    fn serve_log(&self) -> PathBuf {
        self.root().join("serve.log")
    }
}

fn lock_holder(lock: &Path) -> Option<u32> {
    let held = fcntl_getlk(File::open(lock).ok()?, &Flock::from(FlockType::WriteLock)).ok()??;
    u32::try_from(held.pid?.as_raw_nonzero().get()).ok()
}

/// Empty where there is no `/proc`.
pub(crate) fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let listed: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    listed.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

pub fn send_signal(pid: u32, signal: Signal) {
    let _ = Pid::from_raw(pid as i32).map(|pid| kill_process(pid, signal));
}

/// Whether the lock had a holder, and that holder has ended.
fn end_holder(lock: &Path, signal: Signal) -> bool {
    let Some(holder) = lock_holder(lock) else { return false };
    send_signal(holder, signal);
    patiently(|| (lock_holder(lock) != Some(holder)).then_some(())).is_some()
}
