//! One command in a container. It and its variables go there in a file, so the engine's arguments hold no secret.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use sayso_core::tool::{DEFAULT_TIMEOUT_SECONDS, Outcome, Shell};
use sayso_core::workspace::Workspace;
use tokio::time::timeout;

use super::instance::Container;
use crate::process::environment;

const SCRIPT: &str = include_str!("call.sh");
const MARK: &str = "SAYSO_CALL";

pub struct Call {
    /// What to run on the host.
    pub client: Shell,
    id: String,
    file: PathBuf,
    container: Arc<Container>,
    began: Instant,
}

impl Call {
    pub fn new(
        container: Arc<Container>,
        shell: &Shell,
        workspace: &Workspace,
        env: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        let id = super::random_word()?;
        let file = container.folder.join(&id);
        let variables = variables(workspace, env).into_iter().map(|(name, value)| format!("{name}={value}\0"));
        if shell.command.contains('\0') {
            return Err(io::Error::other("it holds a NUL"));
        }
        let content = format!("{}\0{}", shell.command, variables.collect::<String>());
        OpenOptions::new().write(true).create_new(true).mode(0o600).open(&file)?.write_all(content.as_bytes())?;

        let (mark, folder) = (format!("--env={MARK}={id}"), format!("--workdir={}", workspace.path));
        let (program, path) = (container.engine.program.to_string_lossy(), file.to_string_lossy());
        let words = [&*program, "exec", &mark, &folder, &container.name, "bash", "-c", SCRIPT, "sayso", "run", &path];
        let words = words.map(|word| format!("'{}'", word.replace('\'', r"'\''")));
        let client = Shell { command: format!("exec {}", words.join(" ")), ..shell.clone() };
        Ok(Self { client, id, file, container, began: Instant::now() })
    }

    /// Ending the engine's client ends nothing in the container, so whatever did not succeed is ended there too.
    pub async fn finish(self, outcome: Outcome) {
        let Self { client, id, file, container, began } = self;
        let limit = client.timeout_seconds.or((!client.background).then_some(DEFAULT_TIMEOUT_SECONDS));
        let timed_out = limit.is_some_and(|seconds| began.elapsed().as_secs() >= seconds);
        // A command that has not started by now no longer can.
        let _ = fs::remove_file(file);
        if outcome != Outcome::Ok {
            let stop = ["exec", &container.name, "bash", "-c", SCRIPT, "sayso", "stop", &id];
            if container.engine.call(&stop).await.is_err() {
                container.destroy().await;
            }
        }
        // A process can shed both its group and its mark, but not its container.
        if (outcome == Outcome::Interrupted || timed_out) && !container.has_calls() {
            container.retired.send_replace(true);
        }
        if !container.plan.has_network {
            // It lives for as long as anything holds it.
            tokio::spawn(async move {
                let idle = Duration::from_secs(container.plan.spec.idle_seconds);
                let mut retired = container.retired.subscribe();
                let _ = timeout(idle, retired.wait_for(|retired| *retired)).await;
            });
        }
    }
}

/// The image has its own `PATH` and toolchains, so a variable that names a place on the host stays behind.
fn variables(workspace: &Workspace, session: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut session = session.clone();
    session.retain(|_, value| !value.starts_with('/') || Path::new(value).starts_with(workspace.top()));
    let mut variables = environment::build("/tmp", &session);
    variables.retain(|name, _| name != "PATH" && name != MARK);
    variables
}
