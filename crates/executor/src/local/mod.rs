//! `sayso __executor`: the executor of the daemon's own machine. It is detached, alone in its folder, and listens there.

mod socket;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use crate::files::StateFolders;
use crate::folder::Folder;
use crate::process::Commands;
use crate::service::{Ending, Service};
use crate::{handover, log, logging};

const USAGE: &str = "usage: sayso __executor --folder PATH --workspaces PATH [--hide PATH]... [--linger-ms N]";
const DEFAULT_LINGER: Duration = Duration::from_secs(30);

struct Options {
    folder: PathBuf,
    workspaces: PathBuf,
    hide: Vec<PathBuf>,
    /// How long to stay after the last daemon and the last work.
    linger: Duration,
}

pub fn run(arguments: impl Iterator<Item = OsString>) -> io::Result<()> {
    let options = parse(arguments).ok_or_else(|| io::Error::other(USAGE))?;
    // It fails only for a group's leader, which the daemon's child is not.
    let _ = rustix::process::setsid();
    std::env::set_current_dir("/")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(serve(&options));
    // A read that hangs on a dead mount must not keep the process here.
    runtime.shutdown_background();
    served.map_err(|cause| io::Error::other(format!("cannot work in {}: {cause}", options.folder.display())))
}

fn parse(mut arguments: impl Iterator<Item = OsString>) -> Option<Options> {
    let (mut folder, mut workspaces, mut hide, mut linger) = (None, None, Vec::new(), DEFAULT_LINGER);
    while let Some(flag) = arguments.next() {
        let value = arguments.next()?;
        match flag.to_str()? {
            "--folder" => folder = Some(std::path::absolute(value).ok()?),
            "--workspaces" => workspaces = Some(std::path::absolute(value).ok()?),
            "--hide" => hide.push(std::path::absolute(value).ok()?),
            "--linger-ms" => linger = Duration::from_millis(value.to_str()?.parse::<u32>().ok()?.into()),
            _ => return None,
        }
    }
    Some(Options { folder: folder?, workspaces: workspaces?, hide, linger })
}

async fn serve(options: &Options) -> io::Result<()> {
    // Caught and dropped, not ignored: a child would inherit `SIG_IGN`.
    let _unheeded = [signal(SignalKind::hangup())?, signal(SignalKind::from_raw(libc::SIGXFSZ))?];
    let Some(folder) = Folder::take(&options.folder)? else { return Ok(()) };
    logging::cap(options.folder.join("log"));
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = socket::bind(&folder)?;
    let state = StateFolders::new(&options.hide, &options.folder, &options.workspaces);
    let commands = Commands::new(state.hidden().to_vec(), &options.folder);
    let memory = handover::take(&folder)?;
    let mut service = Service::new(state, commands, memory);
    let (dialled, mut links) = mpsc::channel(1);
    tokio::spawn(socket::accept(listener, dialled));
    announce_ready()?;
    loop {
        let stop = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        let ending = service.serve(&mut links, stop, Some(options.linger)).await;
        let memory = service.memory();
        match handover::leave(&folder, &memory) {
            // A folder that was deleted has no successor.
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                log(format!("cannot hand over: {cause}"));
                // Results that only this process holds are worth staying for.
                if ending == Ending::Unused && !(memory.results.is_empty() && memory.runs.is_empty()) {
                    continue;
                }
            }
            Ok(()) | Err(_) => {}
        }
        return socket::unbind(&folder);
    }
}

fn announce_ready() -> io::Result<()> {
    // Whoever started us may be dead already, and its successor finds the socket.
    let _ = io::stdout().write_all(b"ready\n");
    Ok(rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?)
}
