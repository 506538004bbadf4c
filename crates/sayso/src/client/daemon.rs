//! Starts and stops this machine's daemon. A started daemon keeps nothing of the shell but its environment.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use sayso_core::api::ErrorReply;
use sayso_core::protocol::{FromExecutor, MAX_MESSAGE_BYTES};
use sayso_server::home::{DaemonInfo, Home};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

use crate::failure::{Exit, Failure, Result};
use crate::service::Service;
use crate::terminal::{output, words};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(4);

#[derive(Clone)]
pub struct Daemon {
    home: Home,
    /// Whether it gets only `PATH` and `HOME` of this process's environment, and so none of the person's keys.
    is_sealed: bool,
    is_disowned: bool,
}

impl Daemon {
    pub fn at(home: &Home) -> Self {
        Self { home: home.clone(), is_sealed: false, is_disowned: false }
    }

    pub fn sealed(home: &Home) -> Self {
        Self { is_sealed: true, ..Self::at(home) }
    }

    /// A daemon that this starts is no child of this process. Editors end an agent together with its descendants.
    pub fn disown(&mut self) {
        self.is_disowned = true;
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn token(&self) -> Option<String> {
        fs::read_to_string(self.home.token_file()).ok().map(|token| token.trim().to_owned())
    }

    /// What the last daemon wrote down, whether or not it lives. A clean exit removes it.
    pub fn last_known(&self) -> Option<DaemonInfo> {
        serde_json::from_slice(&fs::read(self.home.daemon_file()).ok()?).ok()
    }

    pub async fn ensure_running(&self) -> Result<DaemonInfo> {
        self.start_like(None).await
    }

    pub(super) async fn revive(&self) -> Result {
        if let (None, Some(crashed)) = (self.home.daemon_pid(), self.last_known()) {
            self.start_like(Some(&crashed)).await?;
        }
        Ok(())
    }

    /// Starts a daemon with the flags of `former`, unless one runs. Of several clients that try at once, one does.
    pub async fn start_like(&self, former: Option<&DaemonInfo>) -> Result<DaemonInfo> {
        if let Some(running) = self.home.daemon() {
            return Ok(running);
        }
        self.home
            .create()
            .map_err(|cause| Failure::from(cause).advise("set SAYSO_HOME to a folder that you may write to"))?;
        let turn = private_file(&self.home.data().join("start.lock"))?;
        let mut started: Option<(Option<Child>, u64)> = None;
        let deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(running) = self.home.daemon() {
                return Ok(running);
            }
            let child = started.as_mut().and_then(|(child, _)| child.as_mut());
            let ended = child.map(Child::try_wait).transpose()?.flatten();
            if self.home.daemon_pid().is_none() {
                match (&started, ended) {
                    (Some((_, log_start)), Some(status)) => return Err(self.last_words(*log_start, status)),
                    (Some((None, log_start)), None) => self.complaint(*log_start).map_or(Ok(()), Err)?,
                    (None, _) if !matches!(turn.try_lock(), Err(TryLockError::WouldBlock)) => {
                        started = Some(self.launch(former).await?)
                    }
                    _ => {}
                }
            }
            sleep(POLL).await;
        }
        Err(Failure::failed("the daemon did not start listening within a minute").hint(self.see_log()))
    }

    /// The process, if it is our child, and where its part of the log starts.
    async fn launch(&self, former: Option<&DaemonInfo>) -> Result<(Option<Child>, u64)> {
        let log = private_file(&self.home.daemon_log())?;
        let log_start = log.metadata()?.len();
        if let Some(service) = Service::installed(&self.home) {
            match service.start().await {
                Ok(()) => return Ok((None, log_start)),
                Err(fault) => output::warn(&format!("the daemon is started without its service: {fault}")),
            }
        }
        let mut child = self.spawn(former, log)?;
        if self.is_disowned {
            child.wait().await?;
            return Ok((None, log_start));
        }
        Ok((Some(child), log_start))
    }

    fn spawn(&self, former: Option<&DaemonInfo>, log: File) -> Result<Child> {
        let mut command = Command::new(own_program()?);
        command.args(["serve", "--any-port", "--json"]).args(flags_of(former));
        if self.is_sealed {
            command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME"));
        }
        if self.home.data() == self.home.config() {
            command.env("SAYSO_HOME", self.home.data());
        }
        command.env_remove("SAYSO_URL").env_remove("SAYSO_TOKEN").current_dir("/");
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        keep_inherited_files_to_ourselves();
        if self.is_disowned {
            // SAFETY: `fork` and `_exit` are safe to call between fork and exec, and the closure touches nothing else.
            unsafe {
                command.pre_exec(|| match libc::fork() {
                    -1 => Err(io::Error::last_os_error()),
                    0 => Ok(()),
                    _ => libc::_exit(0),
                })
            };
        }
        // SAFETY: `setsid` is safe to call between fork and exec, and the closure touches nothing else.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command.spawn().map_err(|cause| Failure::failed(format!("cannot start the daemon: {cause}")))
    }

    fn last_words(&self, log_start: u64, status: ExitStatus) -> Failure {
        let silent = || Failure::failed(format!("the daemon ended as it started ({status})")).hint(self.see_log());
        self.complaint(log_start).unwrap_or_else(silent)
    }

    /// The error with which a daemon has ended since the log was this long.
    fn complaint(&self, log_start: u64) -> Option<Failure> {
        let mut log = String::new();
        if let Ok(mut file) = File::open(self.home.daemon_log()) {
            let start = if file.metadata().is_ok_and(|file| file.len() >= log_start) { log_start } else { 0 };
            let _ = file.seek(io::SeekFrom::Start(start)).and_then(|_| file.read_to_string(&mut log));
        }
        let reply = log.lines().rev().find_map(|line| serde_json::from_str::<ErrorReply>(line).ok())?;
        let exit = if reply.error.code == "bad_settings" { Exit::Usage } else { Exit::Failed };
        Some(Failure { exit, reply: Some(Box::new(reply)) })
    }

    fn see_log(&self) -> String {
        format!("see {}", words::path(self.home.daemon_log()))
    }

    /// Ends the daemon alone and gives its pid, if it ran.
    pub async fn end_daemon(&self, signal: Signal) -> Result<Option<u32>> {
        end("daemon", signal, || self.home.daemon_pid()).await
    }

    /// Ends the daemon and then its executor, which a living daemon would start again. Gives the pids of those that ran.
    pub async fn stop(&self, force: bool) -> Result<[Option<u32>; 2]> {
        let daemon = match self.end_daemon(Signal::TERM).await {
            Err(_) if force => self.end_daemon(Signal::KILL).await,
            ended => ended,
        }?;
        // A service manager takes a kill for a crash, and would start the daemon again.
        if let Some(service) = Service::installed(&self.home)
            && let Err(fault) = service.stop().await
        {
            output::warn(&fault);
        }
        if self.home.daemon_pid().is_none() {
            // What a crash left behind would tell a following client to start it again.
            let _ = fs::remove_file(self.home.daemon_file());
        }
        let executor = match end("executor", Signal::TERM, || self.home.executor_pid()).await {
            Err(_) if force => end("executor", Signal::KILL, || self.home.executor_pid()).await,
            ended => ended,
        }?;
        Ok([daemon, executor])
    }

    /// Asks the executor itself. Only for when no daemon runs: it would lose its own connection.
    pub async fn orphaned_calls(&self) -> Result<usize> {
        let greeting = async {
            // A socket's address is short, and the home's path need not be.
            let links = tempfile::tempdir().ok()?;
            std::os::unix::fs::symlink(self.home.executor(), links.path().join("e")).ok()?;
            let socket = tokio::net::UnixStream::connect(links.path().join("e/socket")).await.ok()?;
            let mut line = String::new();
            BufReader::new(socket.take(MAX_MESSAGE_BYTES as u64)).read_line(&mut line).await.ok()?;
            serde_json::from_str(&line).ok()
        };
        match timeout(STOP_TIMEOUT, greeting).await {
            Ok(Some(FromExecutor::Hello(hello))) => Ok(hello.running.len() + hello.background as usize),
            _ if self.home.executor_pid().is_none() => Ok(0),
            _ => Err(Failure::failed("the executor does not say whether calls are running")
                .advise("`sayso stop --force` ends it regardless")),
        }
    }
}

/// The flags of `serve` that make a daemon like `former`.
pub fn flags_of(former: Option<&DaemonInfo>) -> Vec<String> {
    let listen = former.and_then(|former| former.listen.as_ref()).map(|listen| format!("--listen={listen}"));
    listen.into_iter().chain(former.filter(|former| former.no_executor).map(|_| "--no-executor".to_owned())).collect()
}

async fn end(name: &str, signal: Signal, holder: impl Fn() -> Option<u32>) -> Result<Option<u32>> {
    let Some(pid) = holder() else { return Ok(None) };
    match i32::try_from(pid).ok().and_then(Pid::from_raw).map(|pid| kill_process(pid, signal)) {
        Some(Err(cause)) if cause != rustix::io::Errno::SRCH => {
            return Err(Failure::failed(format!("cannot end the {name} (pid {pid}): {cause}")));
        }
        _ => {}
    }
    let deadline = Instant::now() + STOP_TIMEOUT;
    while holder() == Some(pid) {
        if Instant::now() > deadline {
            return Err(
                Failure::failed(format!("the {name} (pid {pid}) does not end")).advise("`sayso stop --force` kills it")
            );
        }
        sleep(POLL).await;
    }
    Ok(Some(pid))
}

fn private_file(path: &Path) -> Result<File> {
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
    file.map_err(|cause| Failure::failed(format!("cannot write {}: {cause}", path.display())))
}

/// After an upgrade in place, Linux names the running program `… (deleted)`. The new one is then the one to start.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).filter(|_| !path.exists());
    Ok(replaced.map(PathBuf::from).unwrap_or(path))
}

/// Whoever reads a pipe that the shell handed down, as `make` and test runners do, would wait for the daemon to end.
fn keep_inherited_files_to_ourselves() {
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in
        names.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok()).filter(|number| *number > 2)
    {
        // SAFETY: this only sets a flag, and fails harmlessly if the descriptor has been closed since.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
