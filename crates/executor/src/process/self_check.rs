//! Tries a sandbox with a real command, which must write within its walls and fail to read beyond them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, future, io, thread};

use sayso_core::protocol::Place;
use sayso_core::tool::{Access, Outcome, Shell, ToolResult};
use sayso_core::workspace::{Isolation, SandboxSettings, Workspace, WorkspaceKind};

use super::Launcher;

const COMMAND: &str = "true >inside && if true 2>/dev/null <../outside; then echo nothing is hidden; false; fi";
const TIMEOUT_SECONDS: u64 = 60;

/// Gives the cause of a failure.
pub fn run(launcher: &Launcher, folder: &Path) -> Result<(), String> {
    let folder = folder.join("self-check");
    // On a thread of its own, since the caller may or may not be within a runtime.
    let result = thread::scope(|scope| scope.spawn(|| try_in(launcher, &folder)).join());
    let _ = fs::remove_dir_all(&folder);
    match result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(result) if result.outcome == Outcome::Ok => Ok(()),
        Ok(result) => Err(result.output.trim_matches(['[', ']']).replace('\n', " ")),
        Err(cause) => Err(format!("{}: {cause}", folder.display())),
    }
}

fn try_in(launcher: &Launcher, folder: &Path) -> io::Result<ToolResult> {
    fs::create_dir_all(folder.join("workspace"))?;
    fs::write(folder.join("outside"), "")?;
    let path = folder.join("workspace").canonicalize()?.display().to_string();
    let workspace = Workspace {
        kind: WorkspaceKind::Empty,
        project: path.clone(),
        user_home: path.clone(),
        path,
        is_git: false,
        branch: None,
        within: None,
        os: std::env::consts::OS.to_owned(),
    };
    let place = Place {
        workspace,
        is_trusted: true,
        isolation: Isolation::Sandbox,
        sandbox: SandboxSettings::default(),
        container: None,
        is_personal: false,
    };
    let timeout_seconds = Some(TIMEOUT_SECONDS);
    let shell = Shell {
        command: COMMAND.to_owned(),
        timeout_seconds,
        access: Access::Workspace,
        reason: None,
        background: false,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(launcher.run(&shell, &place, &BTreeMap::new(), future::pending(), |_, _| {})))
}
