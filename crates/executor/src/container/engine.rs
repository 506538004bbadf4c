//! Calls the docker or podman command line.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use sayso_core::text::first_line;
use tokio::process::Command;

/// What an engine needs to find its daemon, its settings and its helpers.
const INHERITED: [&str; 6] = ["PATH", "HOME", "USER", "LOGNAME", "XDG_", "DBUS_SESSION_BUS_ADDRESS"];
const OWN: [&str; 2] = ["DOCKER_", "CONTAINER"];
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq)]
pub struct Engine {
    pub program: PathBuf,
}

impl Engine {
    pub fn find(named: Option<&str>) -> io::Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let look_for = |name: &str| {
            let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
            folders.map(|folder| folder.join(name)).find(|program| program.is_file())
        };
        let found = named.map_or_else(|| look_for("docker").or_else(|| look_for("podman")), look_for);
        found.map(|program| Self { program }).ok_or_else(|| {
            let name = named.unwrap_or("docker or podman");
            io::Error::other(format!("the executor cannot find {name}; install it, or set `[containers] engine`"))
        })
    }

    pub fn environment() -> BTreeMap<String, String> {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        variables.filter(|(name, _)| INHERITED.iter().chain(&OWN).any(|start| name.starts_with(start))).collect()
    }

    /// In a group of its own, so that Ctrl-C at the executor's terminal does not reach it.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().envs(Self::environment()).current_dir("/").process_group(0);
        command
    }

    /// Gives what it prints.
    pub async fn call(&self, arguments: &[&str]) -> io::Result<String> {
        let mut command = self.command();
        let running = command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(PATIENCE, running).await??;
        if !output.status.success() {
            let cause = first_line(String::from_utf8_lossy(&output.stderr).trim(), 500);
            return Err(io::Error::other(format!("{} failed: {cause}", self.program.display())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// It may be installed under the name `docker`.
    pub async fn is_podman(&self) -> io::Result<bool> {
        Ok(self.call(&["--version"]).await?.to_lowercase().contains("podman"))
    }

    pub async fn remove_labelled(&self, label: &str) -> io::Result<()> {
        let listed = self.call(&["ps", "--all", "--quiet", "--filter", &format!("label={label}")]).await?;
        for id in listed.split_whitespace() {
            self.remove(id).await;
        }
        Ok(())
    }

    /// One that has ended has removed itself, so a failure says nothing.
    pub async fn remove(&self, container: &str) {
        let _ = self.call(&["kill", container]).await;
        let _ = self.call(&["rm", "--force", "--volumes", container]).await;
    }
}
