//! A disposable installation: scratch folders, an environment of its own, the scripted model and the real daemon.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::os::unix::fs::{DirBuilderExt, lchown};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::OnceLock;
use std::{env, fs, thread};

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::session::listing;
use crate::{
    Api, Cli, Client, MODEL_KEY, Model, Port, Postgres, Script, Session, Turn, broken_promise, sayso_binary, text,
    wait_until,
};

pub(crate) const NOBODY: u32 = 65534;

/// What each process of a world in the `it` suite may allocate. Benchmarks and other people's programs have no cap.
pub const MEMORY_CAP: u64 = 512 << 20;

/// Derefs to the [`Client`] of the local admin. When dropped it checks every session of a running daemon with
/// [`broken_promise`], ends its processes, prints their logs if the test failed, and removes its folders.
pub struct World {
    api: Api,
    pub model: Model,
    client: Client,
    scratch: TempDir,
    env: BTreeMap<String, OsString>,
    uid: Option<u32>,
    memory_cap: Option<u64>,
    session_defaults: Value,
    session: OnceLock<Session>,
    checks_promises: bool,
    _port: Port,
    postgres: Option<Postgres>,
    pub(crate) binary: PathBuf,
    pub(crate) daemon: Option<Child>,
}

#[must_use]
pub struct WorldBuilder {
    script: Script,
    api: Api,
    settings: String,
    env: Vec<(String, Option<OsString>)>,
    policy: String,
    unprivileged: bool,
    memory_cap: Option<u64>,
    on_postgres: bool,
}

impl WorldBuilder {
    /// Which provider's key and base URL are in the environment. Anthropic's by default.
    pub fn api(self, api: Api) -> Self {
        Self { api, ..self }
    }

    /// See [`World::write_settings`].
    pub fn settings(self, text: &str) -> Self {
        Self { settings: text.to_owned(), ..self }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.env.push((name.to_owned(), None));
        self
    }

    /// The policy of the world's sessions. By default `interactive`, under which commands ask whatever the sandbox.
    pub fn policy(self, policy: &str) -> Self {
        Self { policy: policy.to_owned(), ..self }
    }

    /// Where tests run as root, runs the world's processes as `nobody`.
    pub fn unprivileged(self) -> Self {
        Self { unprivileged: true, ..self }
    }

    /// In place of [`MEMORY_CAP`]: the `RLIMIT_DATA` of each process that the world starts, and of their children.
    pub fn memory_cap(self, bytes: u64) -> Self {
        Self { memory_cap: Some(bytes), ..self }
    }

    /// Whether the world has a PostgreSQL server of its own. `SAYSO_TEST_STORE=postgres` makes that the default.
    pub fn on_postgres(self, on_postgres: bool) -> Self {
        Self { on_postgres, ..self }
    }

    #[track_caller]
    pub fn start(self) -> World {
        let mut world = self.without_daemon();
        world.start_daemon();
        world
    }

    /// Leaves the daemon to [`World::start_daemon`], or to the command line, which starts it on the world's port.
    pub fn without_daemon(self) -> World {
        // Not /tmp: the sandbox replaces it, which would hide the whole world whether or not the sandbox meant to.
        let scratch = fs::canonicalize("/var/tmp")
            .and_then(|parent| TempDir::with_prefix_in("sayso-", parent))
            .or_else(|_| TempDir::with_prefix("sayso-"))
            .expect("a scratch folder");
        let port = Port::reserve();
        let model = Model::start(self.script);
        let mut world = World {
            api: self.api,
            env: environment(scratch.path(), self.api, &model),
            model,
            client: Client::at(port.address).with_token_file(scratch.path().join("state/token")),
            uid: (self.unprivileged && rustix::process::geteuid().is_root()).then_some(NOBODY),
            memory_cap: self.memory_cap,
            session_defaults: json!({"repo_path": scratch.path().join("ws"), "approval_policy": self.policy}),
            session: OnceLock::new(),
            checks_promises: true,
            _port: port,
            postgres: self.on_postgres.then(Postgres::launch),
            binary: sayso_binary(),
            daemon: None,
            scratch,
        };
        if let Some(url) = world.postgres().map(Postgres::url) {
            world.set_env("SAYSO_DATABASE_URL", url);
        }
        for (name, value) in self.env {
            match value {
                Some(value) => world.set_env(&name, value),
                None => world.remove_env(&name),
            }
        }
        world.furnish();
        world.write_settings(&self.settings);
        world
    }
}

impl World {
    /// A running world with every default.
    #[track_caller]
    pub fn with_model(script: impl Into<Script>) -> Self {
        Self::builder(script).start()
    }

    pub fn builder(script: impl Into<Script>) -> WorldBuilder {
        WorldBuilder {
            script: script.into(),
            api: Api::Anthropic,
            settings: String::new(),
            env: Vec::new(),
            policy: "interactive".to_owned(),
            unprivileged: false,
            memory_cap: is_it_suite().then_some(MEMORY_CAP),
            on_postgres: env::var_os("SAYSO_TEST_STORE").is_some_and(|store| store == "postgres"),
        }
    }

    /// Holds `state/`, `home/`, `ws/` and `out/`.
    pub fn root(&self) -> &Path {
        self.scratch.path()
    }

    /// `SAYSO_HOME`.
    pub fn home(&self) -> PathBuf {
        self.root().join("state")
    }

    pub fn postgres(&self) -> Option<&Postgres> {
        self.postgres.as_ref()
    }

    /// `HOME`.
    pub fn user_home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// The workspace: a git repository with one empty commit.
    pub fn ws(&self) -> PathBuf {
        self.root().join("ws")
    }

    /// A folder beside the workspace, which is `../out` from there.
    pub fn out(&self) -> PathBuf {
        self.root().join("out")
    }

    /// Writes a file and the folders above it. Here and below, a relative path starts at the workspace.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.ws().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        self.hand_over(&path);
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        match fs::read_to_string(self.ws().join(&path)) {
            Ok(content) => content,
            Err(cause) => panic!("cannot read {}: {cause}", path.as_ref().display()),
        }
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.ws().join(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub fn wait_for_file(&self, path: impl AsRef<Path>) {
        wait_until(&format!("{} to exist", path.as_ref().display()), || self.exists(&path));
    }

    /// Replaces `config.toml`. `{model_url}` and `{root}` are filled in, and the world's port is added as
    /// `[server] listen` unless the text has one, so that no test ever listens on the default port.
    pub fn write_settings(&self, text: &str) {
        let text = text.replace("{model_url}", &self.model.url()).replace("{root}", &self.root().to_string_lossy());
        let server = format!("[server]\nlisten = \"{}\"", self.address());
        let text = match (text.contains("listen ="), text.contains("[server]")) {
            (true, _) => text,
            (false, true) => text.replacen("[server]", &server, 1),
            (false, false) => format!("{text}\n{server}\n"),
        };
        let api = if self.api == Api::Responses { "\n[providers.openai]\napi = 'openai-responses'\n" } else { "" };
        let text = text + api;
        let draft = self.home().join("config.draft");
        self.write(&draft, text);
        fs::rename(draft, self.home().join("config.toml")).unwrap();
    }

    /// For every process that starts from now on, the next daemon included.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn remove_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Any program, in the workspace, with the world's environment, user and memory cap.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.ws());
        if let Some(uid) = self.uid {
            command.uid(uid).gid(uid);
        }
        if let cap @ Some(_) = self.memory_cap {
            // SAFETY: the closure makes one system call, which neither allocates nor locks.
            unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Data, Rlimit { current: cap, maximum: cap })?)) };
        }
        command
    }

    /// `sayso` with these arguments, in the workspace: `world.cli(&["inbox", "--json"]).run().json()`.
    pub fn cli(&self, args: &[&str]) -> Cli {
        Cli::new(self.command(&self.binary)).args(args)
    }

    /// Runs a bash script in the workspace, outside Sayso. It must succeed. Gives its stdout.
    #[track_caller]
    pub fn bash(&self, script: &str) -> String {
        Cli::new(self.command("bash")).args(["-ec", script]).run().ok()
    }

    /// The default session, made on first use: in the workspace, under the world's policy.
    #[track_caller]
    pub fn session(&self) -> Session {
        self.session.get_or_init(|| self.new_session(json!({}))).clone()
    }

    /// Another session like the default one, but for these fields.
    #[track_caller]
    pub fn new_session(&self, fields: Value) -> Session {
        let mut body = self.session_defaults.clone();
        fields.as_object().expect("an object").iter().for_each(|(name, value)| body[name] = value.clone());
        self.create_session(body)
    }

    /// Prompts the default session.
    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> Turn {
        self.session().prompt(prompt)
    }

    /// For a test that damages the log or revokes the local token on purpose.
    pub fn skip_final_check(&mut self) {
        self.checks_promises = false;
    }

    fn furnish(&mut self) {
        for folder in [self.home(), self.user_home(), self.ws(), self.out()] {
            fs::DirBuilder::new().mode(0o700).create(&folder).unwrap();
            self.hand_over(&folder);
        }
        if self.uid.is_some() {
            // The build may lie in a folder that only root can enter.
            let reachable = self.root().join("sayso");
            if fs::hard_link(&self.binary, &reachable).is_err() {
                Cli::new(Command::new("cp")).args([&self.binary, &reachable]).run().ok();
            }
            self.binary = reachable;
        }
        let identity = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n";
        self.write(self.user_home().join(".gitconfig"), identity);
        self.bash("git init -q && git commit -q --allow-empty -m Start");
    }

    /// Gives a file, and the folders above it, to the world's user.
    fn hand_over(&self, path: &Path) {
        for path in path.ancestors().take_while(|path| self.uid.is_some() && path.starts_with(self.root())) {
            lchown(path, self.uid, self.uid).unwrap();
        }
    }

    fn check_promises(&self) {
        let answers = || self.call("GET", "/healthz").try_send().is_ok();
        if !self.checks_promises || self.daemon_pid().is_none() || !answers() {
            return;
        }
        for session in self.list("/sessions", "sessions") {
            let events = self.session_by_id(text(&session["session_id"])).events();
            if let Some(fault) = broken_promise(&events) {
                panic!("{fault}:\n{}", listing(&events));
            }
        }
    }
}

impl Deref for World {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let checked =
            if thread::panicking() { Ok(()) } else { catch_unwind(AssertUnwindSafe(|| self.check_promises())) };
        self.end_processes();
        if thread::panicking() || checked.is_err() {
            eprintln!("{}", self.logs());
        }
        if let Err(panic) = checked {
            resume_unwind(panic);
        }
    }
}

/// Cargo names a test program after its suite.
fn is_it_suite() -> bool {
    env::current_exe().is_ok_and(|test| test.file_name().is_some_and(|name| name.to_string_lossy().starts_with("it-")))
}

fn environment(root: &Path, api: Api, model: &Model) -> BTreeMap<String, OsString> {
    let (key, base_url) = match api {
        Api::Anthropic => ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
        Api::OpenAi | Api::Responses => ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    };
    let variables = [
        ("PATH", env::var_os("PATH").unwrap_or_default()),
        ("HOME", root.join("home").into()),
        ("SAYSO_HOME", root.join("state").into()),
        ("LANG", "C.UTF-8".into()),
        ("TERM", "xterm-256color".into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        (key, MODEL_KEY.into()),
        (base_url, model.base_url(api).into()),
    ];
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
