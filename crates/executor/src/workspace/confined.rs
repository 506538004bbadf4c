//! Runs git where an agent has been. It gets the walls that the agent had, so a planted program gains nothing by it.

use std::collections::BTreeMap;
use std::future::pending;

use sayso_core::api::Problem;
use sayso_core::protocol::Place;
use sayso_core::text::first_line;
use sayso_core::tool::{Access, Outcome, Shell};
use sayso_core::workspace::{Isolation, SandboxLevel};

use super::host::Host;
use super::record::Record;
use super::{PATIENCE, Result, failed};
use crate::service::Shared;

/// Calls a function of the scripts, and shows what it wrote to stderr only if it fails.
const CALL: &str = r#"
exec 3>&1
complaints=$(exec 2>&1 >&3; set -eo pipefail; "$STEP")
status=$?
[ $status = 0 ] || printf '\0%s' "$complaints"
exit $status"#;

pub struct Confined<'a> {
    shared: &'a Shared,
    pub place: Place,
    pub access: Access,
    env: BTreeMap<String, String>,
    /// An agent has worked here in a container, and this machine has no sandbox to take its place.
    lacks_walls: bool,
}

impl<'a> Confined<'a> {
    pub fn new(shared: &'a Shared, record: &Record) -> Self {
        let mut place = at_the_top(record.place.clone());
        // Ports belong to the agent's own commands.
        (place.sandbox.forward_in, place.sandbox.forward_out) = Default::default();
        // A container's image need not hold git.
        if place.isolation != Isolation::None {
            place.isolation = Isolation::Sandbox;
        }
        let path = Host::new(record, &BTreeMap::new()).path().to_owned();
        let lacks_walls = record.is_ready
            && record.place.isolation == Isolation::Container
            && shared.commands.report().level == SandboxLevel::None;
        let confined = Self { shared, place, access: Access::Workspace, env: BTreeMap::new(), lacks_walls };
        confined.with("PATH", &path).with("COPIED", &record.copied.join("\n"))
    }

    /// Values reach a script as variables, never as part of its text.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Runs one of the functions in `steps.sh`, and gives what it printed. `deed` names it for a person.
    pub async fn run(&self, step: &str, deed: &str) -> Result<String> {
        if self.lacks_walls {
            return Err(failed("unsupported", deed, "this machine has no sandbox to run git on a container's files"));
        }
        let shell = command(format!("STEP={step}\n{}{CALL}", include_str!("steps.sh")), self.access);
        let result = self.shared.commands.run(&shell, &self.place, &self.env, pending(), |_, _| {}).await;
        match (result.outcome == Outcome::Ok, result.truncated) {
            (true, false) => Ok(result.output),
            (true, true) => Err(failed("too_large", deed, "there are too many changes to list")),
            (false, _) => Err(failed("git_failed", deed, result.output.rsplit('\0').next().unwrap_or_default())),
        }
    }
}

/// The whole of the folder that Sayso made, even if the session works in a part of it.
pub fn at_the_top(mut place: Place) -> Place {
    if let Some(top) = place.workspace.within.take() {
        place.workspace.path = top;
    }
    place
}

pub fn command(command: String, access: Access) -> Shell {
    Shell { command, timeout_seconds: Some(PATIENCE.as_secs()), access, reason: None, background: false }
}

/// Reads the commit that a step printed, if it printed one.
pub fn commit_id(printed: &str) -> Result<Option<String>> {
    match printed.trim() {
        "" => Ok(None),
        id if matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(Some(id.to_owned())),
        other => Err(garbled(other)),
    }
}

pub fn garbled(printed: &str) -> Problem {
    Problem::new("git_failed", format!("git answered {:?}", first_line(printed, 200)))
}
