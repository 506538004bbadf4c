//! The folder that each session was started from, where it works somewhere else. No server can know that.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use sayso_core::id::SessionId;
use serde::{Deserialize, Serialize};

use super::Client;
use crate::terminal::output;

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub session_id: SessionId,
    pub folder: PathBuf,
    /// Whether the session's files came from that folder.
    pub is_source: bool,
}

#[derive(Serialize, Deserialize)]
struct Row {
    server: String,
    #[serde(flatten)]
    start: Start,
}

impl Client {
    /// A failure only warns: the session can still be named.
    pub fn remember_start(&self, start: Start) {
        let append = || -> io::Result<()> {
            self.home.create()?;
            let row = serde_json::to_string(&Row { server: self.server_key(), start })?;
            // One write, which no other command's can split. It starts a line even after one that was cut short.
            let mut file = File::options().append(true).create(true).mode(0o600).open(self.starts_file())?;
            file.write_all(format!("\n{row}").as_bytes())
        };
        if let Err(cause) = append() {
            output::warn(&format!("cannot note that the session is this folder's, so name it by its id: {cause}"));
        }
    }

    /// Those on this server, newest first.
    pub fn starts(&self) -> Vec<Start> {
        let (bytes, server) = (fs::read(self.starts_file()).unwrap_or_default(), self.server_key());
        let rows = bytes.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Row>(line).ok());
        rows.filter(|row| row.server == server).map(|row| row.start).collect()
    }

    pub fn start_of(&self, session_id: &SessionId) -> Option<Start> {
        self.starts().into_iter().find(|start| start.session_id == session_id.root())
    }

    /// The local daemon may come back on another port.
    fn server_key(&self) -> String {
        if self.is_own_daemon() { String::new() } else { self.server.to_string() }
    }

    fn starts_file(&self) -> PathBuf {
        self.home.data().join("starts.jsonl")
    }
}
