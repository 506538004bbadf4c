//! Runs commands. Each runs under a supervisor that confines it, and nothing that it starts outlives it.

pub(crate) mod environment;
mod error_tail;
pub(crate) mod link;
mod output;
mod program;
mod running;
mod self_check;
pub(crate) mod spare;
pub(crate) mod supervisor;
mod tree;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sayso_core::protocol::Place;
use sayso_core::tool::{DEFAULT_TIMEOUT_SECONDS, Outcome, Shell, ToolResult};
use sayso_core::workspace::{Isolation, SandboxReport};

pub use self::error_tail::ErrorTail;
use self::output::Output;
pub(crate) use self::output::remark;
pub use self::program::{Program, Streams};
use self::running::{Finished, Running};
use self::spare::Spare;
use self::supervisor::{Ending, Job};
use crate::container::{Containers, Engine};
use crate::sandbox::network::Lease;
use crate::sandbox::{self, Confinement, Mechanism, Sandbox};

/// Runs one of the subcommands that commands need and exits, if the command line names one.
pub fn run_if_internal() {
    let done = match std::env::args_os().nth(1).as_ref().and_then(|name| name.to_str()) {
        Some(supervisor::SUBCOMMAND) => supervisor::main(),
        #[cfg(target_os = "linux")]
        Some(sandbox::network::SUBCOMMAND) => sandbox::holder::main(),
        _ => return,
    };
    std::process::exit(i32::from(done.is_err()));
}

pub struct Commands {
    launcher: Launcher,
    containers: Containers,
    /// Runs the container engine's client, which no sandbox may hinder.
    unconfined: Launcher,
    report: SandboxReport,
}

struct Launcher {
    bash: PathBuf,
    sandbox: Sandbox,
    supervisor: Spare<Running>,
}

enum Stop {
    Cancel,
    Timeout(u64),
}

impl Commands {
    /// `state` is Sayso's own folders, and `folder` the executor's. It finds the best sandbox by running a command in it.
    pub fn new(state: Vec<PathBuf>, folder: &Path) -> Self {
        let launcher = |mechanism| Launcher {
            bash: environment::bash(),
            sandbox: Sandbox::new(mechanism, &state, folder),
            supervisor: Spare::default(),
        };
        let (mechanism, report) = sandbox::choose(|mechanism| self_check::run(&launcher(mechanism), folder));
        let containers = Containers::new(&state, folder);
        Self { launcher: launcher(mechanism), containers, unconfined: launcher(Mechanism::None), report }
    }

    pub fn report(&self) -> &SandboxReport {
        &self.report
    }

    /// Runs a command to its end. `output` is given its latest text and that text's offset, at a bounded rate.
    /// For a background command it is given all of the text as it comes, and the result holds only the closing remarks.
    pub async fn run(
        &self,
        shell: &Shell,
        place: &Place,
        env: &BTreeMap<String, String>,
        cancel: impl Future<Output = ()> + Send,
        output: impl FnMut(u64, &str) + Send,
    ) -> ToolResult {
        if place.isolation != Isolation::Container {
            return self.launcher.run(shell, place, env, cancel, output).await;
        }
        let mut cancel = std::pin::pin!(cancel);
        let call = tokio::select! {
            entered = self.containers.enter(shell, place, env) => match entered {
                Ok(call) => call,
                Err(cause) => return ToolResult::new(Outcome::Error, format!("[{}]", not_started(&cause.to_string()))),
            },
            () = &mut cancel => return ToolResult::new(Outcome::Interrupted, "[interrupted while its container started]"),
        };
        let result = self.unconfined.run(&call.client, place, &Engine::environment(), cancel, output).await;
        call.finish(result.outcome).await;
        result
    }
}

impl Launcher {
    async fn run(
        &self,
        shell: &Shell,
        place: &Place,
        env: &BTreeMap<String, String>,
        cancel: impl Future<Output = ()>,
        output: impl FnMut(u64, &str),
    ) -> ToolResult {
        let (running, network) = match self.start(shell, place, env).await {
            Ok(started) => started,
            Err(cause) => return ToolResult::new(Outcome::Error, format!("[{}]", not_started(&cause.to_string()))),
        };
        let seconds =
            shell.timeout_seconds.unwrap_or(if shell.background { u64::MAX } else { DEFAULT_TIMEOUT_SECONDS });
        let stop = async {
            let cancelled = tokio::time::timeout(Duration::from_secs(seconds), cancel).await;
            cancelled.map_or(Stop::Timeout(seconds), |()| Stop::Cancel)
        };
        let gathered = if shell.background { Output::streamed() } else { Output::default() };
        let Finished { output, ending, stopped } = running.finish(gathered, stop, output).await;
        let ran = !matches!(ending, Some(Ending::NotStarted(_)));
        let (outcome, last_words) = conclude(ending, stopped);
        let mut result = output.into_result(outcome);
        let reach = self.sandbox.reach(place, shell.access);
        let hint = sandbox::hint(reach, &result.output).filter(|_| ran && outcome == Outcome::Error);
        let warnings = network.as_ref().map(|lease| lease.warnings().join(" ")).filter(|text| !text.is_empty());
        if shell.background {
            result.output = String::new();
        }
        for text in [warnings.as_deref(), hint, last_words.as_deref()].into_iter().flatten() {
            remark(&mut result, text);
        }
        if let Some(lease) = network {
            self.sandbox.release(lease).await;
        }
        self.supervisor.refill(async { Running::spawn() });
        result
    }

    async fn start(
        &self,
        shell: &Shell,
        place: &Place,
        env: &BTreeMap<String, String>,
    ) -> io::Result<(Running, Option<Lease>)> {
        // The supervisor loads while its walls are worked out.
        let mut running = self.supervisor.take().and_then(Running::if_alive).map_or_else(Running::spawn, Ok)?;
        let mut env = environment::build(&place.workspace.user_home, env);
        let Confinement { walls, network } = self.sandbox.confine(place, shell.access, None, &mut env).await?;
        let arguments = ["--noprofile", "--norc", "-c", "--", &shell.command].map(str::to_owned).into();
        let folder = PathBuf::from(&place.workspace.path);
        running.start(&Job { program: self.bash.clone(), arguments, folder, env, walls }).await?;
        Ok((running, network))
    }
}

/// The outcome, and the line that closes the output.
fn conclude(ending: Option<Ending>, stopped: Option<Stop>) -> (Outcome, Option<String>) {
    let (outcome, last_words) = match (ending, stopped) {
        (Some(Ending::Exited(0)), _) => return (Outcome::Ok, None),
        (Some(Ending::Exited(code)), _) => (Outcome::Error, format!("exit code {code}")),
        (Some(Ending::Signalled(signal)), _) => (Outcome::Error, format!("killed by signal {signal}")),
        (Some(Ending::NotStarted(cause)), _) => (Outcome::Error, not_started(&cause)),
        (Some(Ending::Stopped) | None, Some(Stop::Cancel)) => (Outcome::Interrupted, "interrupted".to_owned()),
        (Some(Ending::Stopped) | None, Some(Stop::Timeout(seconds))) => {
            (Outcome::Error, format!("timed out after {seconds} s; `timeout_seconds` sets the limit"))
        }
        (Some(Ending::Stopped) | None, None) => (Outcome::Error, "stopped: its supervisor was killed".to_owned()),
    };
    (outcome, Some(last_words))
}

fn not_started(cause: &str) -> String {
    format!("the command did not start: {cause}")
}
