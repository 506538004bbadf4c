//! Starts an outside agent, supervised and confined. What is said to it is no business of this module.

mod locate;

use std::collections::BTreeMap;
use std::path::Path;

use sayso_core::agent::AgentSpec;
use sayso_core::api::Problem;
use sayso_core::operation::Operation;
use sayso_core::operation::agent::Locate;
use sayso_core::protocol::Place;
use sayso_core::workspace::Isolation;
use serde_json::Value;
use tokio::net::unix::pipe;

use crate::operations::{self, Replied};
use crate::process::{Commands, ErrorTail, Program, Streams, environment};
use crate::sandbox::OwnFolders;

/// Nobody is at this machine to sign in, and the agent's own files cannot be written.
const UNATTENDED: [(&str, &str); 2] = [("NO_BROWSER", "1"), ("DISABLE_AUTOUPDATER", "1")];

pub struct Launched {
    /// Dropping it ends the agent and all that the agent started.
    pub program: Program,
    pub input: pipe::Sender,
    pub output: pipe::Receiver,
    /// It fills by itself.
    pub errors: ErrorTail,
}

pub async fn serve(name: &str, body: Value) -> Replied {
    if name != Locate::NAME {
        return Err(operations::unknown(name));
    }
    operations::run_blocking(body, |Locate { program, path }| {
        let home = std::env::home_dir().unwrap_or_default();
        let path = path.unwrap_or_else(|| environment::default_path(&home.to_string_lossy()));
        Ok(locate::find(&program, &path, &home).map(|found| found.program))
    })
    .await
}

/// Starts the agent in the workspace. `session` is the session's `env`.
pub async fn launch(
    commands: &Commands,
    spec: &AgentSpec,
    place: &Place,
    session: &BTreeMap<String, String>,
) -> Result<Launched, Problem> {
    let failed = |cause: &str| Problem::new("agent_failed", format!("{} did not start: {cause}", spec.title));
    if place.isolation == Isolation::Container || !place.is_trusted {
        return Err(failed("this session may not have an outside agent"));
    }
    let home = &place.workspace.user_home;
    let mut env = environment::build(home, session);
    env.extend(UNATTENDED.map(|(name, value)| (name.to_owned(), value.to_owned())));
    env.extend(spec.env.clone());
    let path = env.get("PATH").map_or("", String::as_str);
    let found = locate::find(spec.program(), path, Path::new(home)).ok_or_else(|| spec.missing())?;
    env.insert("PATH".to_owned(), found.path);

    let command: Vec<String> = [found.program].into_iter().chain(spec.command.iter().skip(1).cloned()).collect();
    let own = OwnFolders::of(spec, &env, &place.workspace).map_err(|cause| failed(&cause))?;
    let started = commands.start_agent(&command, place, &own, &env).await;
    let (program, Streams { input, output, errors: pipe }) = started.map_err(|cause| failed(&cause.to_string()))?;
    let errors = ErrorTail::masking(&env);
    tokio::spawn(errors.clone().gather(pipe));
    Ok(Launched { program, input, output, errors })
}
