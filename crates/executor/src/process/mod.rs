//! Runs commands. Each runs under a supervisor that confines it, and nothing that it starts outlives its call.

mod environment;
pub(crate) mod link;
mod output;
mod running;
pub(crate) mod supervisor;
mod tree;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sayso_core::protocol::Place;
use sayso_core::tool::{DEFAULT_TIMEOUT_SECONDS, Outcome, Shell, ToolResult};
use sayso_core::workspace::{SandboxLevel, SandboxReport};

use self::output::remark;
use self::running::{Finished, Running};
use self::supervisor::{Ending, Job};
use crate::sandbox::Walls;

/// Runs one of the subcommands that commands need and exits, if the command line names one.
pub fn run_if_internal() {
    let done = match std::env::args_os().nth(1).as_ref().and_then(|name| name.to_str()) {
        Some(supervisor::SUBCOMMAND) => supervisor::main(),
        _ => return,
    };
    std::process::exit(i32::from(done.is_err()));
}

pub struct Commands {
    bash: PathBuf,
    report: SandboxReport,
}

enum Stop {
    Cancel,
    Timeout(u64),
}

impl Commands {
    pub fn new(_state: Vec<PathBuf>, _folder: &Path) -> Self {
        let gaps = vec!["Commands can do whatever this user can.".to_owned()];
        Self { bash: environment::bash(), report: SandboxReport { level: SandboxLevel::None, gaps, cure: None } }
    }

    pub fn report(&self) -> &SandboxReport {
        &self.report
    }

    /// Runs a command to its end. `output` is given its latest text and that text's offset, at a bounded rate.
    pub async fn run(
        &self,
        shell: &Shell,
        place: &Place,
        env: &BTreeMap<String, String>,
        cancel: impl Future<Output = ()> + Send,
        output: impl FnMut(u64, &str) + Send,
    ) -> ToolResult {
        let seconds = shell.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let stop = async {
            tokio::time::timeout(Duration::from_secs(seconds), cancel)
                .await
                .map_or(Stop::Timeout(seconds), |()| Stop::Cancel)
        };
        match self.start(shell, place, env).await {
            Ok(running) => conclude(running.finish(stop, output).await),
            Err(cause) => ToolResult::new(Outcome::Error, format!("[The command did not start: {cause}.]")),
        }
    }

    async fn start(&self, shell: &Shell, place: &Place, env: &BTreeMap<String, String>) -> io::Result<Running> {
        let mut running = Running::spawn()?;
        let job = Job {
            program: self.bash.clone(),
            arguments: ["--noprofile", "--norc", "-c", "--", &shell.command].map(str::to_owned).into(),
            folder: PathBuf::from(&place.workspace.path),
            env: environment::build(&place.workspace.user_home, env),
            walls: Walls::None,
        };
        running.start(&job).await?;
        Ok(running)
    }
}

fn conclude(finished: Finished<Stop>) -> ToolResult {
    let (outcome, last_words) = match (finished.ending, finished.stopped) {
        (Some(Ending::Exited(0)), _) => return finished.output.into_result(Outcome::Ok),
        (Some(Ending::Exited(code)), _) => (Outcome::Error, format!("exit code {code}")),
        (Some(Ending::Signalled(signal)), _) => (Outcome::Error, format!("killed by signal {signal}")),
        (Some(Ending::NotStarted(cause)), _) => (Outcome::Error, format!("The command did not start: {cause}.")),
        (Some(Ending::Stopped) | None, Some(Stop::Cancel)) => (Outcome::Interrupted, "interrupted".to_owned()),
        (Some(Ending::Stopped) | None, Some(Stop::Timeout(seconds))) => {
            (Outcome::Error, format!("timed out after {seconds} s; `timeout_seconds` sets the limit"))
        }
        (Some(Ending::Stopped) | None, None) => (Outcome::Error, "stopped: its supervisor was killed".to_owned()),
    };
    let mut result = finished.output.into_result(outcome);
    remark(&mut result, &last_words);
    result
}
