//! `sayso service`: keeps the daemon running across logouts, crashes and reboots.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::process::Signal;
use sayso_core::api::{KeySource, Status};
use sayso_server::home::Home;
use sayso_server::provider::keys;
use sayso_server::settings::Settings;
use serde_json::json;

use super::Context;
use crate::client::Client;
use crate::client::daemon::{Daemon, flags_of};
use crate::client::environment::variable;
use crate::client::server::Server;
use crate::failure::{Failure, Result};
use crate::service::{Init, Launch, Service, environment_file};
use crate::terminal::{output, words};

/// What a daemon may need of the shell, beside keys and the targets' secrets.
const NEEDED: [&str; 4] = ["SAYSO_ADMIN_TOKEN", "HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have systemd or launchd run the daemon, from now on and after each reboot
    Install,
    /// Remove the service; the daemon is started on demand again
    Uninstall,
    /// Say whether the service is installed, and whether the daemon runs
    Status,
    /// Print what `install` would write
    Print {
        /// The service manager [default: this machine's]
        #[arg(long = "for", value_name = "MANAGER")]
        init: Option<Init>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    let daemon = context.daemon("service")?;
    let home = daemon.home();
    match (command, Service::installed(home)) {
        (Command::Install, earlier) => install(&daemon, earlier, context).await,
        (Command::Print { init }, _) => {
            let service = Service::for_home(home, init.unwrap_or(Init::NATIVE))?;
            let text = service.text(&launch(home)?);
            if context.json {
                output::print_json(&json!({"file": service.file, "text": text}))
            } else {
                output::print_prose(&text)
            }
        }
        (Command::Uninstall | Command::Status, None) => {
            context.say(&json!({"installed": false}), "No service is installed. `sayso service install` makes one.")
        }
        (Command::Uninstall, Some(service)) => {
            service.uninstall(home).await?.inspect(|fault| output::warn(fault));
            let sentence = format!("Removed {}. Any command starts the daemon again.", words::path(&service.file));
            context.say(&json!({"installed": false}), sentence)
        }
        (Command::Status, Some(service)) => report(home, &service, context),
    }
}

async fn install(daemon: &Daemon, earlier: Option<Service>, context: &Context) -> Result {
    let home = daemon.home();
    // Settings that the next daemon would refuse must not cost the person this one.
    let settings = Settings::load(home)?;
    if is_left_behind(home, "SAYSO_DATABASE_URL") {
        return Err(Failure::settings("this shell has SAYSO_DATABASE_URL, and the service would use another database")
            .hint(format!("write SAYSO_DATABASE_URL=… in {}", words::path(environment_file(home)))));
    }
    home.create()?;
    let service = earlier.map_or_else(|| Service::for_home(home, Init::NATIVE), Ok)?;
    service.install(home, &launch(home)?).await?;
    service.stop().await.map_err(Failure::failed)?;
    daemon.end_daemon(Signal::TERM).await?;
    daemon.ensure_running().await?;
    if let Err(fault) = service.outlast_logins().await {
        output::warn(&format!(
            "it runs only while you are logged in, until `sudo loginctl enable-linger $USER`: {fault}"
        ));
    }
    warn_of_what_stays_here(daemon, &settings).await?;
    report(home, &service, context)
}

fn report(home: &Home, service: &Service, context: &Context) -> Result {
    let running = home.daemon();
    let state = match &running {
        Some(daemon) => format!("The daemon runs: pid {}, at {}", daemon.pid, daemon.url),
        None => "The daemon is stopped; any command starts it.".to_owned(),
    };
    let json = json!({"installed": true, "name": service.name, "file": service.file, "daemon": running});
    context.say(&json, format!("The service is installed, as {}. {state}", words::path(&service.file)))
}

fn launch(home: &Home) -> Result<Launch> {
    Launch::new(home, program()?, flags_of(home.daemon().as_ref()))
}

/// By its name on `PATH` if it has one: a package manager's link outlasts the version that it points to.
fn program() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    let identity = |path: &PathBuf| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let folders: Vec<PathBuf> = std::env::split_paths(&variable("PATH").unwrap_or_default()).collect();
    let mut named = folders.iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join("sayso"));
    Ok(named.find(|path| identity(path) == identity(&own)).unwrap_or(own))
}

/// Whether this shell has the variable, and the service has not.
fn is_left_behind(home: &Home, name: &str) -> bool {
    let written = std::fs::read_to_string(environment_file(home)).unwrap_or_default();
    variable(name).is_some() && !written.lines().any(|line| line.trim_start().starts_with(&format!("{name}=")))
}

async fn warn_of_what_stays_here(daemon: &Daemon, settings: &Settings) -> Result {
    let home = daemon.home();
    let Status { providers, .. } =
        Client::new(Server::Local { daemon: daemon.clone(), token: None })?.get("/status").await?;
    for (name, variable) in keys::variables(settings) {
        let is_stored = providers.iter().any(|provider| provider.name == name && provider.key == KeySource::Stored);
        if !is_stored && is_left_behind(home, &variable) {
            output::warn(&format!("the service does not get this shell's {variable}; `sayso login {name}` stores it"));
        }
    }
    let secrets = settings.notify.iter().filter_map(|target| target.secret_env.as_deref());
    for name in secrets.chain(NEEDED).filter(|name| is_left_behind(home, name)) {
        let file = words::path(environment_file(home));
        output::warn(&format!(
            "the service does not get this shell's {name}; write {name}=… in {file}, then `sayso restart`"
        ));
    }
    Ok(())
}
