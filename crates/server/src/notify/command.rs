//! Runs the person's own program. It gets the event on its standard input and the words in variables, so that no
//! text from a session is ever part of a command line.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use sayso_core::text::first_line;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::notice::{Notice, plain};

/// Enough to reach the person's desktop, and no key.
const INHERITED: [&str; 12] = [
    "HOME",
    "USER",
    "LOGNAME",
    "PATH",
    "LANG",
    "TZ",
    "TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
];
const COMPLAINT_BYTES: u64 = 4096;
/// How long what a failed program said may take to arrive. Something that it started may hold the pipe open.
const COMPLAINT_PATIENCE: Duration = Duration::from_millis(200);

/// Ends a program, and what it started, if it is given up on.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

pub async fn run(words: &[String], notice: &Notice) -> Result<(), String> {
    let (program, arguments) = words.split_first().ok_or("it names no program")?;
    let mut child = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .env("SAYSO_NOTIFY_TYPE", notice.kind)
        .env("SAYSO_NOTIFY_TITLE", &notice.title)
        .env("SAYSO_NOTIFY_BODY", &notice.body)
        .env("SAYSO_NOTIFY_URL", &notice.url)
        .env("SAYSO_NOTIFY_ID", &notice.id)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .map_err(|cause| format!("cannot run {program}: {cause}"))?;
    let mut group = Group(child.id().and_then(|pid| Pid::from_raw(pid.try_into().ok()?)));
    let (stdin, stderr, event) = (child.stdin.take(), child.stderr.take(), format!("{}\n", notice.event));
    let feeding = tokio::spawn(async move { stdin?.write_all(event.as_bytes()).await.ok() });
    let complaint = tokio::spawn(async move {
        let (mut stderr, mut start) = (stderr?, Vec::new());
        (&mut stderr).take(COMPLAINT_BYTES).read_to_end(&mut start).await.ok()?;
        tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await.ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    });
    let status = child.wait().await.map_err(|cause| cause.to_string())?;
    group.0 = None;
    feeding.abort();
    if status.success() {
        return Ok(());
    }
    let said = tokio::time::timeout(COMPLAINT_PATIENCE, complaint).await.ok().and_then(Result::ok).flatten();
    let said = plain(&first_line(&said.unwrap_or_default(), 200), usize::MAX);
    Err(format!("{program} ended with {status}: {said}").trim_end_matches([':', ' ']).to_owned())
}
