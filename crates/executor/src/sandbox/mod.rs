//! Confines commands.

use std::io;
use std::path::Path;
use std::process::Command;

use sayso_core::protocol::Place;
use serde::{Deserialize, Serialize};

/// Whether the sandbox keeps `real` from the commands of this place.
pub fn covers(_place: &Place, real: &Path) -> bool {
    real.starts_with("/proc")
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Walls {
    None,
}

impl Walls {
    pub fn raise(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn lock(&self, program: &Path) -> io::Result<Command> {
        Ok(Command::new(program))
    }
}
