//! Named servers and their tokens, kept with Sayso's state, where no agent can read them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use sayso_server::home::{Home, write_private};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};

/// The name of this machine's own daemon.
pub const LOCAL: &str = "local";

#[derive(Default, Serialize, Deserialize)]
pub struct Remotes {
    /// Where commands go when nothing else says.
    pub in_use: Option<String>,
    pub servers: BTreeMap<String, Remote>,
}

/// Has no `Debug`, so that it cannot be logged.
#[derive(Serialize, Deserialize)]
pub struct Remote {
    pub url: String,
    pub token: String,
}

impl Remotes {
    pub fn load(home: &Home) -> Result<Self> {
        let unreadable = |cause: String| {
            Failure::settings(format!("cannot read {}: {cause}", file(home).display()))
                .advise("mend it, or remove it and add the remotes again")
        };
        match fs::read(file(home)) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|fault| unreadable(format!("line {} is damaged", fault.line())))
            }
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(Self::default())
            }
            Err(cause) => Err(unreadable(cause.to_string())),
        }
    }

    pub fn save(&self, home: &Home) -> io::Result<()> {
        home.create()?;
        write_private(&file(home), &serde_json::to_vec_pretty(self)?)
    }

    pub fn get(&self, name: &str) -> Result<&Remote> {
        let unknown = || {
            Failure::usage(format!("there is no remote named `{name}`"))
                .advise("see `sayso remote list`, or add it with `sayso remote add`")
        };
        self.servers.get(name).ok_or_else(unknown)
    }
}

fn file(home: &Home) -> PathBuf {
    home.data().join("remotes.json")
}
