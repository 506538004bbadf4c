//! Starts this program again under an internal subcommand, tied to the executor by a socket on its standard input.
//! Each side writes lines of JSON. When the socket closes, for whatever reason, the child cleans up and exits.

use std::io::{self, BufRead, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::io::{FdFlags, fcntl_setfd};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::{Child, Command};

/// The executor's end.
pub struct Link {
    pub child: Child,
    lines: Lines<BufReader<OwnedReadHalf>>,
    writer: OwnedWriteHalf,
}

impl Link {
    pub fn spawn(subcommand: &str, stdout: Stdio, stderr: Stdio) -> io::Result<Self> {
        Self::spawn_with_input(subcommand, None, stdout, stderr)
    }

    /// The child finds `input` with [`handed_input`].
    pub fn spawn_with_input(
        subcommand: &str,
        input: Option<OwnedFd>,
        stdout: Stdio,
        stderr: Stdio,
    ) -> io::Result<Self> {
        let (near, far) = UnixStream::pair()?;
        near.set_nonblocking(true)?;
        let (reader, writer) = tokio::net::UnixStream::from_std(near)?.into_split();
        let mut command = Command::new(own_program()?);
        command.arg0("sayso").arg(subcommand).env_clear().stdin(OwnedFd::from(far)).stdout(stdout).stderr(stderr);
        if let Some(input) = input {
            command.arg(input.as_raw_fd().to_string());
            // SAFETY: it makes one system call, which only clears a descriptor's flag.
            unsafe { command.pre_exec(move || Ok(fcntl_setfd(&input, FdFlags::empty())?)) };
        }
        // In a group of its own, it is left to clean up when the executor's whole group is killed.
        let child = command.process_group(0).spawn()?;
        Ok(Self { child, lines: BufReader::new(reader).lines(), writer })
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let line = line(message)?;
        // Tokio would first wait to be told that a new socket is writable, and the child with it.
        let written = rustix::io::write(self.writer.as_ref(), &line).unwrap_or(0);
        self.writer.write_all(&line[written..]).await
    }

    /// `None` once the child is gone. Cancel-safe.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.lines.next_line().await.ok()??).ok()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Tells the child to finish. What it says before it exits can still be received.
    pub async fn hang_up(&mut self) {
        let _ = self.writer.shutdown().await;
    }
}

/// The child's end.
pub struct Uplink(UnixStream);

impl Uplink {
    /// Also gives the executor's one message.
    pub fn open<T: DeserializeOwned>() -> io::Result<(Self, T)> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut text = String::new();
        io::BufReader::new(&socket).read_line(&mut text)?;
        Ok((Self(socket), serde_json::from_str(&text)?))
    }

    /// A failure means that the executor is gone, which the socket's closing says too.
    pub fn send(&self, message: &impl Serialize) {
        let _ = line(message).and_then(|line| (&self.0).write_all(&line));
    }

    /// Turns readable when the executor hangs up or dies.
    pub fn socket(&self) -> &UnixStream {
        &self.0
    }
}

/// What the child's program is to read, if the executor handed it anything. Call it once.
pub fn handed_input() -> Option<OwnedFd> {
    let number = std::env::args().nth(2)?.parse().ok().filter(|number| *number > 2)?;
    // SAFETY: the executor left this descriptor open for this use alone.
    Some(unsafe { OwnedFd::from_raw_fd(number) })
}

fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// On Linux this is the running program even after an upgrade has replaced its file.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok(PathBuf::from("/proc/self/exe")) } else { std::env::current_exe() }
}
