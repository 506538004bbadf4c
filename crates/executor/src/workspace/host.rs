//! Runs git and `gh` outside the sandbox, where they can have the person's credentials. No hook runs, no program comes
//! from a workspace, and only the transports that a step names are allowed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sayso_core::api::Problem;
use tokio::process::Command;

use super::record::Record;
use super::repository::Repository;
use super::{PATIENCE, Result, failed};
use crate::files::resolve;

const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin";
/// Taken from the session's variables, or else the executor's.
#[rustfmt::skip]
const NETWORK: [&str; 11] = [
    "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "NO_PROXY", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_CONFIG_NOSYSTEM",
];
#[rustfmt::skip]
const PERSONAL: [&str; 12] = [
    "USER", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS", "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GH_HOST", "GH_CONFIG_DIR",
];
const UNATTENDED: [(&str, &str); 6] = [
    ("LC_ALL", "C"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
];
const INERT: [(&str, &str); 4] =
    [("core.hooksPath", "/dev/null"), ("core.fsmonitor", "false"), ("gc.auto", "0"), ("maintenance.auto", "false")];

#[derive(Clone)]
pub struct Host {
    env: BTreeMap<String, String>,
    config: Vec<(String, String)>,
    folder: PathBuf,
    has_credentials: bool,
}

impl Host {
    /// Without credentials, programs get no home, no settings and none of the session's variables.
    pub fn new(record: &Record, session: &BTreeMap<String, String>) -> Self {
        let has_credentials = record.has_credentials;
        let chosen = |name: &str| session.get(name).filter(|_| has_credentials).cloned();
        let variable = |name: &&str| Some(((*name).to_owned(), chosen(name).or_else(|| std::env::var(name).ok())?));
        let personal = PERSONAL.iter().filter(|_| has_credentials);
        let mut env: BTreeMap<_, _> = NETWORK.iter().chain(personal).filter_map(variable).collect();
        let nobody = [("HOME", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")];
        let person = [("HOME", record.workspace().user_home.as_str())];
        let identity = if has_credentials { &person[..] } else { &nobody };
        env.extend(UNATTENDED.iter().chain(identity).map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        env.insert("PATH".to_owned(), path(record, chosen("PATH")));
        Self { env, config: Vec::new(), folder: PathBuf::from("/"), has_credentials }
    }

    pub fn path(&self) -> &str {
        &self.env["PATH"]
    }

    pub fn has(&self, program: &str) -> bool {
        self.path().split(':').any(|folder| Path::new(folder).join(program).is_file())
    }

    pub fn inside(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// For steps that read and write refs and objects, and no checkout.
    pub fn on(&self, repository: &Repository) -> Self {
        self.with("GIT_DIR", &repository.own.to_string_lossy())
    }

    pub fn configured(&self, config: Vec<(String, String)>) -> Self {
        Self { config, ..self.clone() }
    }

    pub fn with_files(&self) -> Self {
        self.with("GIT_ALLOW_PROTOCOL", "file")
    }

    /// SSH would find the user's keys whatever `HOME` is.
    pub fn with_network(&self) -> Self {
        self.with("GIT_ALLOW_PROTOCOL", if self.has_credentials { "https:http:git:ssh" } else { "https:http:git" })
    }

    fn with(&self, name: &str, value: &str) -> Self {
        let mut host = self.clone();
        host.env.insert(name.to_owned(), value.to_owned());
        host
    }

    /// Gives what it printed.
    pub async fn git(&self, arguments: &[&str]) -> Result<String> {
        self.run("git", arguments).await
    }

    pub async fn commit_of(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).await.ok()
    }

    pub async fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        let step = format!("`{program} {}`", arguments.first().unwrap_or(&""));
        let output = self.command(program, arguments).output();
        let output = match tokio::time::timeout(PATIENCE, output).await {
            Ok(Ok(output)) => output,
            Ok(Err(cause)) => {
                let problem = Problem::new("unsupported", format!("cannot run {program}: {cause}"));
                return Err(problem.hint(format!("install {program} on the executor's machine")));
            }
            Err(_) => return Err(failed("git_failed", &step, &format!("it took over {} s", PATIENCE.as_secs()))),
        };
        if !output.status.success() {
            return Err(failed("git_failed", &step, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    fn command(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(&self.env).current_dir(&self.folder);
        let config = self.config.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain(INERT);
        for (number, (key, value)) in config.enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
            command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        // SAFETY: `setsid` is safe after a fork. With no terminal, ssh cannot wait for a passphrase.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }
}

/// Less the folders that agents write in, such as a project's `.venv/bin`.
fn path(record: &Record, session: Option<String>) -> String {
    let workspace = record.workspace();
    let writable = [record.top(), Path::new(&workspace.project)];
    let writable = || writable.into_iter().chain(record.sources.iter().map(PathBuf::as_path));
    let is_safe = |folder: &&str| {
        let is_inside = |path: &Path| writable().any(|top| path.starts_with(top));
        folder.starts_with('/') && !is_inside(Path::new(folder)) && !is_inside(&resolve(Path::new(folder)).real)
    };
    let lists: Vec<String> = session.into_iter().chain(std::env::var("PATH")).collect();
    lists.iter().flat_map(|list| list.split(':')).filter(is_safe).chain([SYSTEM_PATH]).collect::<Vec<_>>().join(":")
}
