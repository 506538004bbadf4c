//! A launch agent of macOS.

use super::{Launch, Service, call};

/// launchd reads no file of variables, so a shell does. The paths are its arguments, never its script.
const WITH_VARIABLES: &str = r#"set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@""#;

pub fn property_list(label: &str, launch: &Launch) -> String {
    let Launch { command, environment, environment_file, log } = launch;
    let words =
        ["/bin/sh", "-c", WITH_VARIABLES, environment_file].into_iter().chain(command.iter().map(String::as_str));
    let command: String = words.map(|word| format!("    {}\n", string(word))).collect();
    let environment: String =
        environment.iter().map(|(name, value)| format!("    <key>{name}</key>{}\n", string(value))).collect();
    let (label, log) = (string(label), string(log));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by `sayso service install`, which replaces it each time. -->
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key>
  <array>
{command}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <!-- The executor, and the commands that it runs, outlive the daemon. -->
  <key>AbandonProcessGroup</key><true/>
  <!-- Builds and tests are not slowed down as background work would be. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}

fn string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

pub async fn enable(service: &Service) -> Result<(), String> {
    call("launchctl", &["enable", &target(service)]).await
}

/// Loading fails if it is loaded already, and starting does nothing if loading has started it.
pub async fn start(service: &Service) -> Result<(), String> {
    let loaded = call("launchctl", &["bootstrap", &domain(), &service.file.to_string_lossy()]).await;
    call("launchctl", &["kickstart", &target(service)]).await.map_err(|fault| loaded.err().unwrap_or(fault))
}

pub async fn stop(service: &Service) -> Result<(), String> {
    match call("launchctl", &["print", &target(service)]).await {
        Ok(()) => call("launchctl", &["bootout", &target(service)]).await,
        Err(_) => Ok(()),
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn target(service: &Service) -> String {
    format!("{}/{}", domain(), service.name)
}
