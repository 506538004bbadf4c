//! Where an installation keeps its files, and how its processes are found.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::process::{Flock, FlockType, fcntl_getlk};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Home {
    data: PathBuf,
    config: PathBuf,
}

/// What a daemon writes down once it listens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DaemonInfo {
    pub pid: u32,
    /// Where a client on this machine connects, with no slash at the end.
    pub url: String,
    pub version: String,
    /// Its `--listen`, so that a restart can repeat it.
    pub listen: Option<String>,
    pub no_executor: bool,
}

impl Home {
    /// `SAYSO_HOME`, or else the platform's data and config folders.
    pub fn from_env() -> io::Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(folder) = variable("SAYSO_HOME") {
            return Ok(Self::at(&std::path::absolute(folder)?));
        }
        let user = std::env::home_dir().ok_or_else(|| io::Error::other("neither SAYSO_HOME nor HOME is set"))?;
        if cfg!(target_os = "macos") {
            return Ok(Self::at(&user.join("Library/Application Support/sayso")));
        }
        let xdg = |name, default| variable(name).filter(|path| path.is_absolute()).unwrap_or(user.join(default));
        Ok(Self {
            data: xdg("XDG_DATA_HOME", ".local/share").join("sayso"),
            config: xdg("XDG_CONFIG_HOME", ".config").join("sayso"),
        })
    }

    pub fn at(folder: &Path) -> Self {
        Self { data: folder.to_owned(), config: folder.to_owned() }
    }

    /// Makes the folders that are missing, for their owner alone.
    pub fn create(&self) -> io::Result<()> {
        for folder in [&self.data, &self.config, &self.executor()] {
            DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|cause| named(folder, &cause))?;
        }
        Ok(())
    }

    pub fn data(&self) -> &Path {
        &self.data
    }

    pub fn config(&self) -> &Path {
        &self.config
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("sayso.db")
    }

    /// Holds the local CLI's token.
    pub fn token_file(&self) -> PathBuf {
        self.data.join("token")
    }

    /// Tells this home from those of other nodes. It is made when it is first asked for.
    pub fn id(&self) -> io::Result<String> {
        let file = self.data.join("id");
        if !file.try_exists()? {
            write_private(&file, crate::chance::ids().fresh::<String>().as_bytes())?;
        }
        Ok(std::fs::read_to_string(&file).map_err(|cause| named(&file, &cause))?.trim().to_owned())
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.data.join("daemon.lock")
    }

    pub fn daemon_file(&self) -> PathBuf {
        self.data.join("daemon.json")
    }

    /// Where a daemon that was started on demand writes its log.
    pub fn daemon_log(&self) -> PathBuf {
        self.data.join("daemon.log")
    }

    /// The local executor's own folder, with its `socket`, `lock` and `log`.
    pub fn executor(&self) -> PathBuf {
        self.data.join("executor")
    }

    pub fn workspaces(&self) -> PathBuf {
        self.data.join("workspaces")
    }

    /// The daemon's process, from the moment that it takes the home, which is before it listens.
    pub fn daemon_pid(&self) -> Option<u32> {
        lock_holder(&self.daemon_lock())
    }

    pub fn executor_pid(&self) -> Option<u32> {
        lock_holder(&self.executor().join("lock"))
    }

    /// The daemon, if it lives and listens. What a dead one wrote is never trusted: anyone may hold that port now.
    pub fn daemon(&self) -> Option<DaemonInfo> {
        let pid = self.daemon_pid()?;
        let info: DaemonInfo = serde_json::from_slice(&fs::read(self.daemon_file()).ok()?).ok()?;
        (info.pid == pid).then_some(info)
    }
}

/// Asks without taking the lock, so that looking never turns a starting process away.
/// The holder itself must not call this: closing any handle on the file would drop its lock.
fn lock_holder(path: &Path) -> Option<u32> {
    let lock = fcntl_getlk(File::open(path).ok()?, &Flock::from(FlockType::WriteLock)).ok()??;
    u32::try_from(lock.pid?.as_raw_nonzero().get()).ok()
}

/// Replaces a file whole or not at all, readable by its owner alone.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    let write = || {
        let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        file.write_all(content)?;
        file.sync_data()?;
        fs::rename(&draft, path)
    };
    write().map_err(|cause| {
        let _ = fs::remove_file(&draft);
        named(path, &cause)
    })
}

fn named(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
}
