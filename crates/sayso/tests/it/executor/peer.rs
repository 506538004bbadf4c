//! Plays the daemon's part: starts the real executor in a world that has no daemon, and speaks the protocol to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};

use rustix::process::{Pid, kill_process};
use sayso_core::operation::Operation;
use sayso_core::operation::workspace::Find;
use sayso_core::protocol::{CallRef, FromExecutor, Hello, Place, Start, ToExecutor};
use sayso_core::tool::{Tool, ToolResult};
use sayso_core::workspace::{Isolation, SandboxSettings, Workspace};
use sayso_testkit::*;

pub fn world() -> World {
    World::builder([says("unused")]).without_daemon()
}

pub fn call(id: &str) -> CallRef {
    CallRef { session_id: "session".into(), tool_call_id: id.into() }
}

pub struct Executor {
    pub process: Child,
    folder: PathBuf,
    workspace: PathBuf,
}

impl Executor {
    pub fn start(world: &World) -> Self {
        Self::start_with(world, &world.home().join("executor"), &[])
    }

    pub fn start_with(world: &World, folder: &Path, arguments: &[&str]) -> Self {
        let (executor, said) = Self::spawn(world, folder, arguments);
        assert_eq!(said, "ready\n");
        executor
    }

    /// Also gives all that it wrote before it let go of stdout.
    pub fn spawn(world: &World, folder: &Path, arguments: &[&str]) -> (Self, String) {
        let mut command = world.command(sayso_binary());
        command.arg("__executor").arg("--folder").arg(folder).arg("--hide").arg(world.home());
        command.arg("--workspaces").arg(world.home().join("workspaces")).args(arguments);
        let process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut executor = Self { process, folder: folder.to_owned(), workspace: world.ws() };
        let mut said = String::new();
        executor.process.stdout.take().unwrap().read_to_string(&mut said).unwrap();
        (executor, said)
    }

    pub fn dial(&self) -> Peer {
        self.dial_at(&self.folder.join("socket"))
    }

    pub fn dial_at(&self, socket: &Path) -> Peer {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut link = BufReader::new(stream);
        let Some(FromExecutor::Hello(hello)) = receive(&mut link) else { panic!("it did not begin with hello") };
        Peer { link, hello, workspace: self.workspace.clone() }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_for("the executor to exit", || self.process.try_wait().unwrap())
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Peer {
    pub link: BufReader<UnixStream>,
    pub hello: Hello,
    workspace: PathBuf,
}

impl Peer {
    pub fn send(&mut self, message: &ToExecutor) {
        let line = serde_json::to_string(message).unwrap() + "\n";
        self.link.get_mut().write_all(line.as_bytes()).unwrap();
    }

    /// `None` once the executor has hung up.
    pub fn receive(&mut self) -> Option<FromExecutor> {
        receive(&mut self.link)
    }

    /// The next message must be the reply.
    pub fn operate<O: Operation>(&mut self, operation: O) -> Result<O::Output, String> {
        let body = serde_json::to_value(operation).unwrap();
        self.send(&ToExecutor::Operate { request: 7, name: O::NAME.to_owned(), body });
        match self.receive() {
            Some(FromExecutor::Operated { request: 7, reply }) => {
                reply.map(|output| serde_json::from_value(output).unwrap()).map_err(|problem| problem.message)
            }
            other => panic!("expected a reply, got {other:?}"),
        }
    }

    pub fn find(&mut self, path: &Path) -> Result<Workspace, String> {
        self.operate(Find { path: path.to_str().unwrap().to_owned() }).map(|found| found.workspace)
    }

    /// Returns once all that was sent has been handled, and shows that nothing else was owed.
    pub fn sync(&mut self) {
        self.find(Path::new("/")).unwrap();
    }

    pub fn start(&mut self, id: &str, tool: &str, input: Value) {
        let Ok(Tool::Action(action)) = Tool::parse(tool, &input) else { panic!("not an action") };
        let workspace = json!({
            "kind": "direct", "path": self.workspace, "project": self.workspace, "is_git": true,
            "os": std::env::consts::OS, "user_home": self.workspace.with_file_name("home"),
        });
        let workspace = serde_json::from_value(workspace).unwrap();
        let place = Place {
            workspace,
            is_trusted: true,
            isolation: Isolation::None,
            sandbox: SandboxSettings::default(),
            container: None,
            is_personal: false,
        };
        let env = [("PATH".to_owned(), std::env::var("PATH").unwrap())].into();
        self.send(&ToExecutor::Start(Box::new(Start {
            call: call(id),
            place,
            action,
            env,
            target: None,
            limits: Default::default(),
            mcp_server: None,
        })));
    }

    pub fn start_shell(&mut self, id: &str, command: &str) {
        self.start(id, "shell", json!({"command": command}));
    }

    pub fn acknowledge(&mut self, id: &str) {
        self.send(&ToExecutor::Ack { tool_call_id: id.into() });
    }

    /// Skips live output. The next result must be this call's.
    #[track_caller]
    pub fn result(&mut self, id: &str) -> ToolResult {
        loop {
            match self.receive() {
                Some(FromExecutor::Output { .. }) => {}
                Some(FromExecutor::Finished { call: finished, result }) if finished == call(id) => return result,
                other => panic!("expected the result of {id}, got {other:?}"),
            }
        }
    }
}

fn receive(link: &mut BufReader<UnixStream>) -> Option<FromExecutor> {
    let mut line = String::new();
    match link.read_line(&mut line) {
        Ok(0) => None,
        Ok(_) => Some(serde_json::from_str(&line).unwrap()),
        Err(cause) if cause.kind() == std::io::ErrorKind::ConnectionReset => None,
        Err(cause) => panic!("the executor said nothing: {cause}"),
    }
}
