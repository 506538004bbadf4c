//! A user unit of systemd.

use super::{Launch, Service, call};

pub fn unit(launch: &Launch) -> String {
    let Launch { command, environment, environment_file, log } = launch;
    // Variables are filled into a command's arguments, but not into its program.
    let word =
        |(place, word): (usize, &String)| quoted(&if place == 0 { word.clone() } else { word.replace('$', "$$") });
    let command = command.iter().enumerate().map(word).collect::<Vec<_>>().join(" ");
    let variable = |(name, value): &(&str, String)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let environment: String = environment.iter().map(variable).collect();
    let [environment_file, log] = [environment_file, log].map(|path| path.replace('%', "%%"));
    format!(
        "\
# Written by `sayso service install`, which replaces it each time.
[Unit]
Description=Sayso daemon
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{environment}EnvironmentFile=-{environment_file}
StandardOutput=append:{log}
Restart=on-failure
RestartSec=2
# Exit code 2 is a fault in the settings, which no restart mends.
RestartPreventExitStatus=2
# The executor, and the commands that it runs, outlive the daemon.
KillMode=process
# A command that runs out of memory ends alone.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    )
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

pub async fn enable(service: &Service) -> Result<(), String> {
    call("systemctl", &["--user", "daemon-reload"]).await?;
    control(&["enable"], service).await
}

pub async fn disable(service: &Service) -> Result<(), String> {
    control(&["disable", "--now"], service).await
}

/// A plain `start` would do nothing if systemd has yet to notice that the last daemon has gone.
pub async fn start(service: &Service) -> Result<(), String> {
    control(&["restart"], service).await
}

pub async fn stop(service: &Service) -> Result<(), String> {
    control(&["stop"], service).await
}

async fn control(verb: &[&str], service: &Service) -> Result<(), String> {
    call("systemctl", &[&["--user"], verb, &[&format!("{}.service", service.name)]].concat()).await
}
