//! Finds the executor of this machine on its socket, or starts one, for as long as the daemon runs.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use sayso_core::protocol::{self, FromExecutor, MAX_MESSAGE_BYTES, ToExecutor};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::{LOCAL, Runtime};
use crate::home::Home;

/// All that the executor takes from the daemon's environment. Above all, it gets no key.
const INHERITED: &[&str] =
    &["HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "SAYSO_SANDBOX", "RUST_BACKTRACE"];
/// Where a container engine finds its daemon.
const FOR_ENGINES: &[&str] = &[
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "CONTAINER_HOST",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
];
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct LocalExecutor {
    home: Home,
    /// Noted at start: after an upgrade, the path holds the new program.
    program: PathBuf,
}

impl LocalExecutor {
    pub fn new(home: &Home) -> io::Result<Self> {
        Ok(Self { home: home.clone(), program: std::env::current_exe()? })
    }

    /// Starts one unless one runs, ahead of [`Self::keep_attached`], which will meet any failure again and report it.
    pub async fn start_early(self) {
        if self.home.executor_pid().is_none() {
            let _ = self.start().await;
        }
    }

    pub async fn keep_attached(self, runtime: Arc<Runtime>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let began = Instant::now();
            if let Err(fault) = self.attend(&runtime).await {
                tracing::warn!("the executor is away: {fault} (its log is in {})", self.home.executor().display());
            }
            pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
            sleep_until(began + pause).await;
        }
    }

    async fn attend(&self, runtime: &Arc<Runtime>) -> io::Result<()> {
        let folder = self.home.executor();
        let found = connect(&folder).await.ok();
        let was_running = found.is_some();
        let (reading, mut writing) = match found {
            Some(socket) => socket.into_split(),
            None => self.start().await.and(connect(&folder).await)?.into_split(),
        };
        let mut reading = BufReader::new(reading);
        let FromExecutor::Hello(hello) = read(&mut reading).await? else {
            return Err(io::Error::other("it did not begin with a hello"));
        };
        if hello.protocol != protocol::VERSION {
            write(&mut writing, &ToExecutor::Retire).await?;
            tokio::io::copy(&mut reading, &mut tokio::io::sink()).await?;
            return Err(io::Error::other(format!("it spoke protocol {}, and has been retired", hello.protocol)));
        }
        tracing::info!(pid = hello.pid, running = hello.running.len(), sandbox = ?hello.sandbox.level, "executor attached");
        let is_outdated = was_running && hello.version != env!("CARGO_PKG_VERSION");
        let attached = runtime.attach(LOCAL, None, hello).await.map_err(io::Error::other)?;
        let (link, outgoing) = attached.ok_or_else(|| io::Error::other("it may not attach here"))?;
        if is_outdated {
            link.send(ToExecutor::Retire);
        }
        let receive = async {
            loop {
                runtime.receive(&link, read(&mut reading).await?);
            }
        };
        let ended = tokio::select! {
            ended = receive => ended,
            ended = write_all(&mut writing, outgoing) => ended,
            () = runtime.executors.superseded(&link) => Err(io::Error::other("this node no longer holds it")),
        };
        runtime.detach(&link);
        ended
    }

    /// Returns once it listens, or has left because another holds its place.
    async fn start(&self) -> io::Result<()> {
        let home = &self.home;
        let log = OpenOptions::new().append(true).create(true).mode(0o600).open(home.executor().join("log"))?;
        let mut child = Command::new(&self.program)
            .arg("__executor")
            .args(["--folder".as_ref(), home.executor().as_path(), "--workspaces".as_ref(), &home.workspaces()])
            .args(["--hide".as_ref(), home.data(), "--hide".as_ref(), home.config()])
            .env_clear()
            .envs(INHERITED.iter().chain(FOR_ENGINES).filter_map(|name| Some((name, std::env::var_os(name)?))))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .map_err(|cause| io::Error::new(cause.kind(), format!("cannot run {}: {cause}", self.program.display())))?;
        let stdout = child.stdout.take();
        tokio::spawn(async move { child.wait().await });
        if let Some(stdout) = stdout {
            BufReader::new(stdout).read_line(&mut String::new()).await?;
        }
        Ok(())
    }
}

/// A socket's address holds only some hundred bytes, so a deeper folder is reached by a shorter name.
async fn connect(folder: &Path) -> io::Result<UnixStream> {
    match UnixStream::connect(folder.join("socket")).await {
        #[cfg(target_os = "linux")]
        Err(fault) if fault.kind() == io::ErrorKind::InvalidInput => {
            let handle = std::fs::File::open(folder)?;
            UnixStream::connect(format!("/proc/self/fd/{}/socket", std::os::fd::AsRawFd::as_raw_fd(&handle))).await
        }
        #[cfg(not(target_os = "linux"))]
        Err(fault) if fault.kind() == io::ErrorKind::InvalidInput => {
            let link = std::env::temp_dir().join(crate::chance::ids().fresh::<String>());
            std::os::unix::fs::symlink(folder, &link)?;
            let socket = UnixStream::connect(link.join("socket")).await;
            std::fs::remove_file(link).and(socket)
        }
        connected => connected,
    }
}

async fn read(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<FromExecutor> {
    let mut line = Vec::new();
    from.take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await?;
    if !line.ends_with(b"\n") {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its connection closed"));
    }
    Ok(serde_json::from_slice(&line)?)
}

async fn write(to: &mut (impl AsyncWrite + Unpin), message: &ToExecutor) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line).await
}

async fn write_all(to: &mut (impl AsyncWrite + Unpin), mut outgoing: UnboundedReceiver<ToExecutor>) -> io::Result<()> {
    while let Some(message) = outgoing.recv().await {
        write(to, &message).await?;
    }
    Ok(())
}
