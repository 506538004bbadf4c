//! Has the user's systemd or launchd run the daemon. The home notes that it does, so that every other command leaves
//! starting to it, and two daemons never contend for the home.

mod launchd;
mod systemd;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use sayso_core::id::sha256_hex;
use sayso_core::text::first_line;
use sayso_server::home::{Home, write_private};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::client::environment::variable;
use crate::failure::{Failure, Result};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Init {
    Systemd,
    Launchd,
}

#[derive(Serialize, Deserialize)]
pub struct Service {
    pub init: Init,
    pub name: String,
    /// The unit, or the property list.
    pub file: PathBuf,
}

/// What a unit says, whatever its format.
pub struct Launch {
    pub command: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
    /// More variables, which the person may write.
    pub environment_file: String,
    pub log: String,
}

impl Init {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };
}

impl Launch {
    /// Of this shell it keeps where programs and the home are, and no key.
    pub fn new(home: &Home, program: PathBuf, flags: Vec<String>) -> Result<Self> {
        let text = |path: PathBuf| path.into_os_string().into_string().unwrap_or_else(|_| "\0".to_owned());
        let mut environment: Vec<_> =
            ["PATH", "LANG"].into_iter().filter_map(|name| Some((name, variable(name)?))).collect();
        if home.data() == home.config() {
            environment.push(("SAYSO_HOME", text(home.data().to_owned())));
        } else {
            let above = |folder: &std::path::Path| text(folder.parent().unwrap_or(folder).to_owned());
            environment.extend([("XDG_DATA_HOME", above(home.data())), ("XDG_CONFIG_HOME", above(home.config()))]);
        }
        let command = [vec![text(program), "serve".to_owned(), "--json".to_owned()], flags].concat();
        let (environment_file, log) = (text(environment_file(home)), text(home.daemon_log()));
        if command.iter().chain(environment.iter().map(|(_, value)| value)).any(|text| text.contains(char::is_control))
        {
            return Err(Failure::usage("PATH, the program's path or the home's is not one line of UTF-8 text")
                .advise("a service cannot name it; rename the folder"));
        }
        Ok(Self { command, environment, environment_file, log })
    }
}

pub fn environment_file(home: &Home) -> PathBuf {
    home.config().join("service.env")
}

fn record(home: &Home) -> PathBuf {
    home.data().join("service.json")
}

impl Service {
    /// Each `SAYSO_HOME` has a service of its own.
    pub fn for_home(home: &Home, init: Init) -> Result<Self> {
        let user = std::env::home_dir().ok_or_else(|| Failure::settings("HOME is not set"))?;
        let hash = sha256_hex(home.data().as_os_str().as_encoded_bytes());
        let name = variable("SAYSO_HOME").map_or("sayso".to_owned(), |_| format!("sayso-{}", &hash[..8]));
        let file = match init {
            Init::Systemd => {
                let config = variable("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
                config.unwrap_or(user.join(".config")).join(format!("systemd/user/{name}.service"))
            }
            Init::Launchd => user.join(format!("Library/LaunchAgents/{name}.plist")),
        };
        Ok(Self { init, name, file })
    }

    /// Not if its file has been removed by hand, nor if the home is a copy of the one that it serves.
    pub fn installed(home: &Home) -> Option<Self> {
        let (served, service): (PathBuf, Self) = serde_json::from_slice(&fs::read(record(home)).ok()?).ok()?;
        (served == home.data() && service.file.exists()).then_some(service)
    }

    pub fn text(&self, launch: &Launch) -> String {
        match self.init {
            Init::Systemd => systemd::unit(launch),
            Init::Launchd => launchd::property_list(&self.name, launch),
        }
    }

    /// Has it start with the machine, but does not start it now. If that fails, all is as it was.
    pub async fn install(&self, home: &Home, launch: &Launch) -> Result {
        let earlier = fs::read(&self.file).ok();
        fs::create_dir_all(self.file.parent().unwrap_or(&self.file))?;
        write_private(&self.file, self.text(launch).as_bytes())?;
        let enabled = match self.init {
            Init::Systemd => systemd::enable(self).await,
            Init::Launchd => launchd::enable(self).await,
        };
        if let Err(cause) = enabled {
            let _ = earlier.map_or_else(|| fs::remove_file(&self.file), |text| write_private(&self.file, &text));
            return Err(
                Failure::failed(cause).advise("without a service manager, have something else run `sayso serve`")
            );
        }
        let noted = serde_json::to_vec(&(home.data(), self)).map_err(std::io::Error::other)?;
        Ok(write_private(&record(home), &noted)?)
    }

    /// Its files go even if the service manager cannot be told, and that is then the warning.
    pub async fn uninstall(&self, home: &Home) -> Result<Option<String>> {
        let disabled = match self.init {
            Init::Systemd => systemd::disable(self).await,
            Init::Launchd => launchd::stop(self).await,
        };
        fs::remove_file(&self.file)?;
        fs::remove_file(record(home))?;
        Ok(disabled.err())
    }

    pub async fn start(&self) -> Result<(), String> {
        match self.init {
            Init::Systemd => systemd::start(self).await,
            Init::Launchd => launchd::start(self).await,
        }
    }

    /// Also calls off a restart that is under way. The executor is left alone.
    pub async fn stop(&self) -> Result<(), String> {
        match self.init {
            Init::Systemd => systemd::stop(self).await,
            Init::Launchd => launchd::stop(self).await,
        }
    }

    /// Has it run while nobody is logged in, where that can be asked for.
    pub async fn outlast_logins(&self) -> Result<(), String> {
        match self.init {
            Init::Systemd => call("loginctl", &["--no-ask-password", "enable-linger"]).await,
            Init::Launchd => Ok(()),
        }
    }
}

async fn call(program: &str, arguments: &[&str]) -> Result<(), String> {
    let shown = format!("`{program} {}`", arguments.join(" "));
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    match tokio::time::timeout(PATIENCE, output).await {
        Ok(Ok(ran)) if ran.status.success() => Ok(()),
        Ok(Ok(ran)) => Err(format!("{shown} failed: {}", first_line(&String::from_utf8_lossy(&ran.stderr), 300))),
        Ok(Err(cause)) => Err(format!("cannot run {program}: {cause}")),
        Err(_) => Err(format!("{shown} does not finish")),
    }
}
