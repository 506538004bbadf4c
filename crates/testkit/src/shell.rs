//! Has the scripted agent make one call in a session of its own, for tests about what a call can do.

use serde_json::{Value, json};

use crate::{Turn, World, calls, says, text};

/// What came of a call.
#[derive(Debug)]
pub struct Ran {
    pub outcome: String,
    pub output: String,
    pub truncated: bool,
    /// Whether a person had to approve it.
    pub asked: bool,
}

impl Ran {
    /// The output of a call that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.outcome, "ok", "{}", self.output);
        self.output
    }

    /// The output of a call that must have succeeded with nobody asked.
    #[track_caller]
    pub fn unasked(self) -> String {
        assert!(!self.asked, "a person was asked: {self:?}");
        self.ok()
    }

    /// The output of a call that must have run and failed.
    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.outcome, "error", "{}", self.output);
        self.output
    }
}

impl World {
    /// Replaces the model's script and starts the turn. `session` is as for [`World::new_session`].
    #[track_caller]
    pub fn start_call(&self, session: Value, tool: &str, input: Value) -> Turn {
        self.model.set_script([calls(tool, input), says("done")]);
        self.new_session(session).prompt("go")
    }

    /// The same, approving the call if it asks, and waiting for its result.
    #[track_caller]
    pub fn run_call(&self, session: Value, tool: &str, input: Value) -> Ran {
        let turn = self.start_call(session, tool, input);
        let asked = !turn.approve_all().is_empty();
        let result = turn.tool_result();
        let [outcome, output] = ["outcome", "output"].map(|field| text(&result[field]).to_owned());
        Ran { outcome, output, truncated: result["truncated"] == true, asked }
    }

    #[track_caller]
    pub fn shell(&self, command: &str) -> Ran {
        self.shell_with("workspace", command)
    }

    #[track_caller]
    pub fn shell_with(&self, access: &str, command: &str) -> Ran {
        self.run_call(json!({}), "shell", json!({"command": command, "access": access}))
    }
}
