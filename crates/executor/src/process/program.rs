//! Runs a long-lived program that is talked to over its standard streams. Like a command, it runs under a supervisor.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use sayso_core::protocol::Place;
use sayso_core::tool::Access;
use tokio::net::unix::pipe;

use super::link::Link;
use super::supervisor::{self, Ending, Job};
use super::{Commands, environment};
use crate::sandbox::network::Lease;
use crate::sandbox::{Confinement, OwnFolders};

/// How long a program gets to leave by itself once its input has closed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it stops the program and all that it started.
pub struct Program {
    link: Link,
    network: Option<Lease>,
}

pub struct Streams {
    pub input: pipe::Sender,
    pub output: pipe::Receiver,
    pub errors: pipe::Receiver,
}

impl Commands {
    /// Whether this machine can keep a program to `access` there.
    pub fn can_confine(&self, place: &Place, access: Access) -> bool {
        self.launcher.sandbox.reach(place, access) == access
    }

    pub async fn start_program(
        &self,
        command: &[String],
        folder: &Path,
        place: &Place,
        access: Access,
        env: &BTreeMap<String, String>,
    ) -> io::Result<(Program, Streams)> {
        self.start_within(command, folder, place, access, None, env).await
    }

    /// An outside agent gets the network, the workspace and its own folders.
    pub async fn start_agent(
        &self,
        command: &[String],
        place: &Place,
        own: &OwnFolders,
        env: &BTreeMap<String, String>,
    ) -> io::Result<(Program, Streams)> {
        self.start_within(command, Path::new(&place.workspace.path), place, Access::Network, Some(own), env).await
    }

    async fn start_within(
        &self,
        command: &[String],
        folder: &Path,
        place: &Place,
        access: Access,
        own: Option<&OwnFolders>,
        env: &BTreeMap<String, String>,
    ) -> io::Result<(Program, Streams)> {
        let (program, arguments) = command.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut link =
            Link::spawn_with_input(supervisor::SUBCOMMAND, Some(input.0.into()), output.1.into(), errors.1.into())?;
        let mut env = environment::build(&place.workspace.user_home, env);
        let Confinement { walls, network } = self.launcher.sandbox.confine(place, access, own, &mut env).await?;
        link.send(&Job { program: program.into(), arguments: arguments.to_vec(), folder: folder.into(), env, walls })
            .await?;
        let streams = Streams {
            input: pipe::Sender::from_owned_fd(input.1.into())?,
            output: pipe::Receiver::from_owned_fd(output.0.into())?,
            errors: pipe::Receiver::from_owned_fd(errors.0.into())?,
        };
        Ok((Program { link, network }, streams))
    }

    /// Call it after closing the program's input.
    pub async fn stop_program(&self, mut program: Program) {
        let _ = tokio::time::timeout(GRACE, program.link.child.wait()).await;
        self.kill_program(program).await;
    }

    /// Returns once it and all that it started are gone.
    pub async fn kill_program(&self, mut program: Program) {
        program.link.hang_up().await;
        let _ = program.link.child.wait().await;
        if let Some(lease) = program.network {
            self.launcher.sandbox.release(lease).await;
        }
    }
}

impl Program {
    /// Waits for its end, and says how that came. Cancel-safe.
    pub async fn ended(&mut self) -> String {
        match self.link.receive().await {
            Some(Ending::Exited(code)) => format!("it exited with code {code}"),
            Some(Ending::Signalled(signal)) => format!("it was killed by signal {signal}"),
            Some(Ending::NotStarted(cause)) => cause,
            Some(Ending::Stopped) | None => "its supervisor was killed".to_owned(),
        }
    }
}
