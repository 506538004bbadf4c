//! Runs `sayso executor` as if on another machine: with a home of its own, and none of the daemon's keys.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Cli, Client, Running, World, text, wait_for};

impl Client {
    pub fn executor_token(&self) -> String {
        text(&self.post("/tokens", json!({"role": "executor"})).ok()["token"]).to_owned()
    }

    /// Waits until `/executors` shows it as `online` or `away`.
    #[track_caller]
    pub fn wait_for_executor(&self, name: &str, status: &str) -> Value {
        wait_for(&format!("the executor {name} to be {status}"), || {
            self.list("/executors", "executors").into_iter().find(|one| one["name"] == name && one["status"] == status)
        })
    }
}

impl World {
    /// The other machine's `SAYSO_HOME`.
    pub fn far_home(&self) -> PathBuf {
        self.root().join("far")
    }

    /// Needs a `--url`.
    pub fn executor_cli(&self, name: &str, token: &str) -> Cli {
        let cli = self.cli(&["executor", "--name", name]).env("SAYSO_TOKEN", token).env("SAYSO_HOME", self.far_home());
        cli.without_env("ANTHROPIC_API_KEY").without_env("OPENAI_API_KEY")
    }

    /// Waits until it is attached. Dropping it kills it.
    #[track_caller]
    pub fn lend(&self, name: &str, token: &str) -> Running {
        self.lend_through(&self.url(), name, token)
    }

    #[track_caller]
    pub fn lend_through(&self, url: &str, name: &str, token: &str) -> Running {
        let running = self.executor_cli(name, token).args(["--url", url]).spawn();
        running.expect_stderr("attached to");
        self.wait_for_executor(name, "online");
        running
    }
}
