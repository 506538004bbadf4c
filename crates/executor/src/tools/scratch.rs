//! A folder for the tools' tests, with a workspace `ws/`, its sibling `out/` and Sayso's `state/`.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use sayso_core::protocol::{CallRef, Inspection, Place, Start};
use sayso_core::tool::{Action, Outcome, Tool, ToolResult};
use sayso_core::workspace::{Isolation, SandboxLevel, SandboxSettings};
use serde_json::Value;
use tempfile::TempDir;

use crate::files::StateFolders;

pub struct Scratch {
    _folder: TempDir,
    pub state: StateFolders,
    pub place: Place,
    pub unreadable: Vec<String>,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        ["ws/.git", "out", "state"].iter().for_each(|name| fs::create_dir_all(top.join(name)).unwrap());
        fs::write(top.join("ws/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        let state = StateFolders::new(&[top.join("state")], &top.join("state/executor"), &top.join("state/workspaces"));
        let mut workspace = crate::workspace::find(&state, top.join("ws").to_str().unwrap()).unwrap().workspace;
        workspace.user_home = top.join("out").to_str().unwrap().to_owned();
        let place = Place {
            workspace,
            is_trusted: true,
            isolation: Isolation::None,
            sandbox: SandboxSettings::default(),
            container: None,
            is_personal: false,
        };
        Self { _folder: folder, state, place, unreadable: Vec::new() }
    }

    /// Here and below, a path starts at the workspace.
    pub fn path(&self, path: &str) -> PathBuf {
        crate::files::resolve(&PathBuf::from(&self.place.workspace.path).join(path)).real
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn bash(&self, script: &str) {
        let mut bash = std::process::Command::new("bash");
        assert!(bash.args(["-ec", script]).current_dir(self.path(".")).status().unwrap().success());
    }

    pub fn inspect(&self, tool: &str, input: Value) -> Inspection {
        let action = action(tool, &input);
        let paths = sayso_core::policy::paths_to_resolve(&action);
        crate::inspect::inspect(&self.state, SandboxLevel::Strict, &self.place, &action, &paths)
    }

    /// Inspects a call, lets `meanwhile` happen, and runs it.
    pub fn run_after(&self, tool: &str, input: Value, meanwhile: impl FnOnce()) -> ToolResult {
        let start = Start {
            call: CallRef { session_id: "s".into(), tool_call_id: "c".into() },
            place: self.place.clone(),
            action: action(tool, &input),
            env: Default::default(),
            target: self.inspect(tool, input).target,
            limits: sayso_core::policy::Limits { unreadable: self.unreadable.clone(), fetch: None },
            mcp_server: None,
        };
        meanwhile();
        super::run_here(&self.state, &start, &AtomicBool::new(false))
    }

    pub fn run(&self, tool: &str, input: Value) -> ToolResult {
        self.run_after(tool, input, || ())
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, input: Value) -> String {
        let result = self.run(tool, input);
        assert_eq!(result.outcome, Outcome::Ok, "{}", result.output);
        result.output
    }

    #[track_caller]
    pub fn fails(&self, tool: &str, input: Value, told: &str) {
        let result = self.run(tool, input);
        assert!(result.outcome == Outcome::Error && result.output.contains(told), "{result:?}");
    }
}

fn action(tool: &str, input: &Value) -> Action {
    let Ok(Tool::Action(action)) = Tool::parse(tool, input) else { panic!("not an action: {tool} {input}") };
    action
}
