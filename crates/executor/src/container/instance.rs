//! One running container. Its first process waits on a pipe from the executor, so it ends when the executor does.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use sayso_core::text::head_and_tail;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::watch;
use tokio::time::timeout;

use super::engine::Engine;
use super::plan::Plan;

/// The image may have to be pulled first.
const START_PATIENCE: Duration = Duration::from_secs(15 * 60);
const FIRST_PROCESS: &str = "echo ready; read -r";
const LOG: &str = "engine.log";
const MAX_COMPLAINT_BYTES: usize = 2000;

/// Dropping it removes the container.
pub struct Container {
    pub name: String,
    pub engine: Engine,
    pub plan: Plan,
    /// Holds each running call's command. The container can read it, under the same path.
    pub folder: PathBuf,
    /// Whether it takes no more commands.
    pub retired: watch::Sender<bool>,
    lifeline: Option<ChildStdin>,
}

impl Container {
    /// `root` is the folder of this executor's containers.
    pub async fn start(engine: Engine, plan: Plan, root: &Path, label: &str) -> io::Result<Self> {
        let name = format!("sayso-{}", super::random_word()?);
        let (folder, empty) = (root.join(&name), root.join("empty"));
        let mut container = Self { name, engine, plan, folder, retired: watch::Sender::new(false), lifeline: None };
        let Self { name, engine, plan, folder, retired, lifeline } = &mut container;
        [&*folder, &empty].into_iter().try_for_each(fs::create_dir_all)?;
        let (log, before) = (folder.join(LOG), plan.change_times());
        let mut client = engine
            .command()
            .args(["run", "--rm", "--interactive", &format!("--name={name}"), &format!("--label={label}")])
            .args(plan.arguments(folder, &empty, engine.is_podman().await?))
            .args(["--entrypoint=bash", &plan.spec.image, "-c", FIRST_PROCESS])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log)?)
            .spawn()?;
        *lifeline = client.stdin.take();
        let mut lines = BufReader::new(client.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        let ended = retired.clone();
        tokio::spawn(async move {
            let _ = client.wait().await;
            ended.send_replace(true);
        });
        if timeout(START_PATIENCE, lines.next_line()).await??.as_deref() != Some("ready") {
            let complaint = String::from_utf8_lossy(&fs::read(log)?).trim().to_owned();
            let complaint = head_and_tail(&complaint, MAX_COMPLAINT_BYTES);
            return Err(io::Error::other(format!("no container of {} came up: {complaint}", plan.spec.image)));
        }
        if before.contains(&None) || before != plan.change_times() {
            return Err(io::Error::other("the repository's own files changed while its container started; try again"));
        }
        Ok(container)
    }

    pub fn has_calls(&self) -> bool {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().any(|entry| entry.file_name() != LOG)
    }

    pub fn is_retired(&self) -> bool {
        *self.retired.borrow()
    }

    /// Ends all that runs in it, and returns once that is done.
    pub async fn destroy(&self) {
        self.retired.send_replace(true);
        self.engine.remove(&self.name).await;
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        if let (Some(_), Ok(runtime)) = (self.lifeline.take(), tokio::runtime::Handle::try_current()) {
            let (engine, name) = (self.engine.clone(), self.name.clone());
            runtime.spawn(async move { engine.remove(&name).await });
        }
    }
}
