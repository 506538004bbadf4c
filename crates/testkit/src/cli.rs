//! Runs the command line as a script would, on pipes, or as a person would, on a terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process, setsid};
use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::Value;

use crate::wait::patiently;

/// A command that has not been started yet. It never has the terminal that the tests run on.
#[must_use]
pub struct Cli {
    command: Command,
    stdin: Option<Vec<u8>>,
}

impl Cli {
    pub fn new(command: Command) -> Self {
        Self { command, stdin: None }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Pipes these bytes in and closes the pipe. Otherwise stdin is `/dev/null`, or the terminal.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }

    /// Runs it to its end, on pipes.
    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    /// Starts it on pipes.
    #[track_caller]
    pub fn spawn(mut self) -> Running {
        self.command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.start(None)
    }

    /// Starts it on a terminal of 40 rows and 100 columns. All that it shows there counts as `stdout`.
    #[track_caller]
    pub fn on_terminal(mut self) -> Running {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let ours = rustix::fs::open("/dev/ptmx", flags, Mode::empty()).expect("a pseudo-terminal");
        grantpt(&ours).and_then(|()| unlockpt(&ours)).unwrap();
        let theirs = rustix::fs::open(ptsname(&ours, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        tcsetwinsize(&theirs, Winsize { ws_row: 40, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        self.command.stdin(theirs.try_clone().unwrap()).stdout(theirs.try_clone().unwrap()).stderr(theirs);
        self.start(Some(ours.into()))
    }

    #[track_caller]
    fn start(mut self, terminal: Option<File>) -> Running {
        let has_terminal = terminal.is_some();
        let own_session = move || {
            setsid()?;
            Ok(if has_terminal { ioctl_tiocsctty(rustix::stdio::stderr()) } else { Ok(()) }?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { self.command.pre_exec(own_session) };
        if self.stdin.is_some() {
            self.command.stdin(Stdio::piped());
        }
        let mut child = match self.command.spawn() {
            Ok(child) => child,
            Err(cause) => panic!("cannot run {:?}: {cause}", self.command.get_program()),
        };
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(self.stdin) {
            thread::spawn(move || pipe.write_all(&bytes));
        }
        let screen = terminal.as_ref().map(|terminal| terminal.try_clone().unwrap().into());
        let stdout = Tap::on(screen.or(child.stdout.take().map(OwnedFd::from)));
        let stderr = Tap::on(child.stderr.take().map(OwnedFd::from));
        Running { child, terminal, stdout, stderr, seen: 0 }
    }
}

/// A command that has been started. Dropping it kills it.
pub struct Running {
    child: Child,
    terminal: Option<File>,
    stdout: Tap,
    stderr: Tap,
    seen: usize,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// All of stdout or the terminal so far, escape sequences included.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// All of stdout or the terminal so far, without escape sequences and carriage returns.
    pub fn plain(&self) -> String {
        without_escapes(&self.stdout())
    }

    /// Waits for `words` in [`Self::plain`], past what was expected before. Gives the text up to and with them.
    #[track_caller]
    pub fn expect(&mut self, words: &str) -> String {
        let passed = self.await_text(words, &self.stdout, || self.plain().get(self.seen..).unwrap_or("").to_owned());
        self.seen += passed.len();
        passed
    }

    /// Waits for `words` anywhere in a piped stderr.
    #[track_caller]
    pub fn expect_stderr(&self, words: &str) {
        self.await_text(words, &self.stderr, || self.stderr());
    }

    /// Types on the terminal: `"y\r"`, or `"\x03"` for Ctrl-C.
    #[track_caller]
    pub fn send(&mut self, keys: &str) {
        self.terminal.as_ref().expect("it has no terminal").write_all(keys.as_bytes()).unwrap();
    }

    /// Closes the terminal, as closing its window would.
    pub fn hang_up(&mut self) {
        self.stdout.stop();
        self.terminal = None;
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits until it has exited and nothing holds its output open.
    #[track_caller]
    pub fn wait(mut self) -> Output {
        let status =
            patiently(|| self.child.try_wait().unwrap().filter(|_| self.stdout.ended() && self.stderr.ended()));
        let (stdout, stderr) = (self.stdout(), self.stderr());
        let Some(status) = status else { panic!("it runs on, or a child holds its output:\n{stdout}\n{stderr}") };
        Output { code: status.code().or(status.signal().map(|signal| -signal)).unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn await_text(&self, words: &str, tap: &Tap, read: impl Fn() -> String) -> String {
        let found = patiently(|| {
            let (ended, text) = (tap.ended(), read());
            text.find(words).map(|start| Some(text[..start + words.len()].to_owned())).or(ended.then_some(None))
        });
        let Some(passed) = found.flatten() else {
            panic!("expected {words:?} in:\n{}\n{}", self.plain(), self.stderr())
        };
        passed
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    /// The exit code, or minus the signal that ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// The stdout of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        self.expect(0).stdout
    }

    /// The same, parsed.
    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        let Ok(json) = serde_json::from_str(&stdout) else { panic!("stdout is not JSON:\n{stdout}") };
        json
    }

    /// `stdout` without escape sequences and carriage returns.
    pub fn plain(&self) -> String {
        without_escapes(&self.stdout)
    }
}

/// Collects an output all the time, so that the command never blocks on it.
struct Tap {
    bytes: Arc<Mutex<Vec<u8>>>,
    stopped: Arc<AtomicBool>,
    reader: Option<JoinHandle<()>>,
}

impl Tap {
    fn on(source: Option<OwnedFd>) -> Self {
        let (bytes, stopped) = (Arc::<Mutex<Vec<u8>>>::default(), Arc::<AtomicBool>::default());
        let reader = source.map(File::from).map(|mut source| {
            let (bytes, stopped) = (bytes.clone(), stopped.clone());
            thread::spawn(move || {
                let mut buffer = [0; 16 * 1024];
                let pause = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
                while !stopped.load(Ordering::SeqCst) {
                    if poll(&mut [PollFd::new(&source, PollFlags::IN)], Some(&pause)) == Ok(1) {
                        let Ok(count @ 1..) = source.read(&mut buffer) else { return };
                        bytes.lock().unwrap().extend_from_slice(&buffer[..count]);
                    }
                }
            })
        });
        Self { bytes, stopped, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }

    fn ended(&self) -> bool {
        self.reader.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn stop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        self.reader.take().map(JoinHandle::join);
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.stop();
    }
}

fn without_escapes(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\x1b' if characters.next() == Some('[') => drop(characters.find(|last| ('@'..='~').contains(last))),
            '\x1b' | '\r' => {}
            _ => plain.push(character),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bash(script: &str) -> Cli {
        Cli::new(Command::new("bash")).args(["-c", script])
    }

    #[test]
    fn a_terminal_takes_keys_and_hangs_up() {
        let mut shell =
            bash(r"read -rp $'\e[1mName\e[0m? ' name </dev/tty; echo hi $name; exec sleep 600").on_terminal();
        shell.expect("Name? ");
        shell.send("ada\r");
        assert_eq!(shell.expect("hi ada"), "ada\nhi ada");
        shell.hang_up();
        assert_eq!(shell.wait().code, -Signal::HUP.as_raw());
    }

    #[test]
    fn pipes_keep_the_outputs_apart() {
        let output = bash("cat; echo oops >&2; exit 3").stdin("in").run().expect(3);
        assert_eq!([output.stdout, output.stderr], ["in", "oops\n"]);
    }
}
