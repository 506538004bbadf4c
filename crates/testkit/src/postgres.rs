//! A private PostgreSQL server on loopback, which a test can stop, crash, freeze and start again.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, thread};

use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::daemon::{children, send_signal};
use crate::world::NOBODY;
use crate::{Cli, Port, sayso_binary, wait_until};

pub const POSTGRES_PASSWORD: &str = "pg-s3cret-word";

/// Plain connections send the password as it is, since SCRAM is slow in a build that is not optimised.
const ACCESS: &str = "local all all trust\nhostssl all all all scram-sha-256\nhostnossl all all all password\n";
const SETTINGS: &str = "listen_addresses = '127.0.0.1'\nfsync = off\nshared_buffers = 32MB\n";

/// Has a database `sayso`, owned by the ordinary user `sayso`. Ends when dropped.
pub struct Postgres {
    scratch: TempDir,
    port: Port,
    server: Mutex<Option<Child>>,
}

impl Postgres {
    #[track_caller]
    pub fn launch() -> Self {
        let postgres = Self::stopped();
        postgres.start();
        postgres
    }

    /// For a test that first calls [`Self::configure`] or adds files.
    #[track_caller]
    pub fn stopped() -> Self {
        let postgres = Self::without_data();
        Cli::new(Command::new("cp")).args([Path::new("-a"), template(), &postgres.data()]).run().ok();
        fs::write(postgres.data().join("pg_hba.conf"), ACCESS).unwrap();
        postgres.configure(SETTINGS);
        postgres
    }

    pub fn url(&self) -> String {
        self.url_of("sayso")
    }

    pub fn url_of(&self, database: &str) -> String {
        format!("postgres://sayso:{POSTGRES_PASSWORD}@{}/{database}", self.port.address)
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    #[track_caller]
    pub fn pid(&self) -> u32 {
        self.server().as_ref().expect("PostgreSQL does not run").id()
    }

    /// The server's own folder.
    pub fn data(&self) -> PathBuf {
        self.scratch.path().join("data")
    }

    /// Adds lines to `postgresql.conf`, for the next start.
    pub fn configure(&self, lines: &str) {
        let file = self.data().join("postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + lines + "\n").unwrap();
    }

    /// Always on the same port. Waits until it takes connections.
    #[track_caller]
    pub fn start(&self) {
        let log = File::options().create(true).append(true).open(self.scratch.path().join("log")).unwrap();
        let mut command = self.command("postgres");
        command.arg("-k").arg(self.scratch.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let mut server = self.server();
        assert!(server.is_none(), "PostgreSQL runs already");
        let server = server.insert(command.spawn().expect("cannot run postgres"));
        wait_until("PostgreSQL to be ready", || {
            assert_eq!(server.try_wait().unwrap(), None, "PostgreSQL ended: {}", self.log());
            let state = fs::read_to_string(self.data().join("postmaster.pid")).unwrap_or_default();
            state.starts_with(&format!("{}\n", server.id())) && state.trim_end().ends_with("ready")
        });
    }

    /// A fast shutdown, as a service manager would ask for.
    pub fn stop(&self) {
        self.end(Signal::INT);
    }

    /// An immediate one, after which the server recovers from its log.
    pub fn crash(&self) {
        self.end(Signal::QUIT);
    }

    /// Its connections stay open, and nothing answers.
    pub fn freeze(&self) {
        self.signal_all(Signal::STOP);
    }

    pub fn thaw(&self) {
        self.signal_all(Signal::CONT);
    }

    /// Runs SQL in the database `sayso` as the superuser. Gives a line for each row, with `|` between columns.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        Cli::new(self.command("psql")).args(["-XqAt", "-vON_ERROR_STOP=1", "-c", sql]).run().ok().trim_end().to_owned()
    }

    /// One of PostgreSQL's programs, such as `pg_dump`, set up to reach this server as the superuser.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(programs().join(program));
        command.env_clear().current_dir(self.scratch.path());
        command.env("PGDATA", self.data()).env("PGHOST", self.scratch.path()).env("PGCLIENTENCODING", "UTF8");
        command
            .env("PGPORT", self.port.address.port().to_string())
            .env("PGUSER", "postgres")
            .env("PGDATABASE", "sayso");
        // The server refuses to run as root.
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.scratch.path().join("log")).unwrap_or_default()).into_owned()
    }

    fn without_data() -> Self {
        let scratch = TempDir::with_prefix_in("sayso-pg-", "/var/tmp").expect("a scratch folder");
        if geteuid().is_root() {
            chown(scratch.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self { scratch, port: Port::reserve(), server: Mutex::default() }
    }

    fn server(&self) -> MutexGuard<'_, Option<Child>> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn signal_all(&self, signal: Signal) {
        if let Some(server) = &*self.server() {
            send_signal(server.id(), signal);
            children(server.id()).into_iter().for_each(|child| send_signal(child, signal));
        }
    }

    fn end(&self, signal: Signal) {
        self.thaw();
        if let Some(mut server) = self.server().take()
            && matches!(server.try_wait(), Ok(None))
        {
            send_signal(server.id(), signal);
            server.wait().unwrap();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
        if thread::panicking() {
            eprintln!("--- PostgreSQL\n{}", self.log());
        }
    }
}

/// Debian keeps the server's programs off PATH.
fn programs() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let path = env::var_os("PATH").unwrap_or_default();
        let mut folders = env::split_paths(&path).chain(debian.map(|version| version.path().join("bin")));
        let initdb = folders.find_map(|folder| folder.join("initdb").canonicalize().ok());
        let found = initdb.and_then(|initdb| initdb.parent().map(Path::to_owned));
        found.expect("PostgreSQL is not installed; `source scripts/tools.sh` installs it")
    })
}

/// `initdb` takes a second, so its result is kept beside the binary. It sorts text by language, as most servers do.
fn template() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let made = Postgres::without_data();
        let version = Cli::new(made.command("postgres")).args(["-V"]).run().ok();
        let version = version.split_whitespace().nth(2).unwrap_or_default();
        let kept = sayso_binary().with_file_name(format!("postgres-{version}-for-{}", geteuid().as_raw()));
        if !kept.exists() {
            let locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"];
            let initdb = Cli::new(made.command("initdb")).args(["-NU", "postgres", "--wal-segsize=1"]);
            initdb.args(locale).run().ok();
            made.start();
            let user = format!("CREATE USER sayso PASSWORD '{POSTGRES_PASSWORD}'");
            let create = ["-Xd", "postgres", "-c", &user, "-c", "CREATE DATABASE sayso OWNER sayso"];
            Cli::new(made.command("psql")).args(create).run().ok();
            made.stop();
            let draft = TempDir::new_in(kept.parent().unwrap()).unwrap();
            Cli::new(Command::new("cp")).args([Path::new("-a"), &made.data(), draft.path()]).run().ok();
            // Another process may have been quicker.
            let _ = fs::rename(draft.path().join("data"), &kept);
        }
        kept
    })
}
