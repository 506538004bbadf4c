//! One command's confinement, as its supervisor is told it.

use std::io;
use std::path::Path;
use std::process::Command;

use sayso_core::tool::Access;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::seatbelt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mechanism {
    /// Linux namespaces, with Landlock and seccomp inside them.
    Namespaces,
    /// Landlock and seccomp alone.
    Landlock,
    Seatbelt,
    None,
}

#[derive(Serialize, Deserialize)]
pub struct Walls {
    pub(super) mechanism: Mechanism,
    pub(super) access: Access,
    pub(super) layout: Layout,
    /// The process that holds the workspace's network.
    pub(super) holder: Option<u32>,
    /// The ports that the settings forward, either way.
    pub(super) ports: Vec<u16>,
}

impl Walls {
    /// Raises the walls that the supervisor shares with its program. It may return in a new process.
    pub fn raise(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.mechanism == Mechanism::Namespaces {
            return super::linux::enter_namespaces(self);
        }
        Ok(())
    }

    /// Binds the calling process for good, and says how it is to run `program`.
    pub fn lock(&self, program: &Path) -> io::Result<Command> {
        match self.mechanism {
            #[cfg(target_os = "linux")]
            Mechanism::Namespaces | Mechanism::Landlock => super::linux::restrict(self).map(|()| Command::new(program)),
            #[cfg(not(target_os = "linux"))]
            Mechanism::Namespaces | Mechanism::Landlock => Err(io::ErrorKind::Unsupported.into()),
            Mechanism::Seatbelt => Ok(seatbelt::command(self, program)),
            Mechanism::None => Ok(Command::new(program)),
        }
    }
}
