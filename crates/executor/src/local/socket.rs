//! Carries the protocol over a unix socket, one JSON object on each line. The newest connection is the only one.

use std::io;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{fchdir, umask};
use sayso_core::protocol::{FromExecutor, MAX_MESSAGE_BYTES, ToExecutor};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{ReadHalf, WriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::folder::Folder;
use crate::log;
use crate::service::Link;

const NAME: &str = "socket";
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// Binds from inside the folder, whose path may be too long for an address. Call it before any thread starts.
pub fn bind(folder: &Folder) -> io::Result<UnixListener> {
    unbind(folder)?;
    fchdir(folder.handle())?;
    let usual = umask(Mode::from_raw_mode(0o177));
    let listener = UnixListener::bind(NAME);
    umask(usual);
    std::env::set_current_dir("/")?;
    listener
}

pub fn unbind(folder: &Folder) -> io::Result<()> {
    folder.remove(NAME).map(drop)
}

pub async fn accept(listener: UnixListener, links: mpsc::Sender<Link>) {
    let mut connection = JoinSet::new();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(cause) => {
                log(format!("cannot accept a connection: {cause}"));
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            }
        };
        let (link, received, to_send) = Link::new();
        connection.shutdown().await;
        connection.spawn(carry(stream, received, to_send));
        if links.send(link).await.is_err() {
            return;
        }
    }
}

async fn carry(mut stream: UnixStream, received: mpsc::Sender<ToExecutor>, to_send: mpsc::Receiver<FromExecutor>) {
    let (reader, writer) = stream.split();
    tokio::select! {
        () = read(reader, received) => {}
        () = write(writer, to_send) => {}
    }
}

async fn read(reader: ReadHalf<'_>, received: mpsc::Sender<ToExecutor>) {
    let mut reader = BufReader::new(reader);
    loop {
        let mut line = Vec::new();
        let read = (&mut reader).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await;
        if read.is_err() || line.last() != Some(&b'\n') {
            if line.len() > MAX_MESSAGE_BYTES {
                log(format!("hanging up on a message of more than {MAX_MESSAGE_BYTES} bytes"));
            }
            return;
        }
        // The parser's own words are left out of the log: they quote the message, which may hold secrets.
        let Ok(message) = serde_json::from_slice(&line) else {
            return log("hanging up on a message that this version does not understand");
        };
        if received.send(message).await.is_err() {
            return;
        }
    }
}

async fn write(mut writer: WriteHalf<'_>, mut to_send: mpsc::Receiver<FromExecutor>) {
    while let Some(message) = to_send.recv().await {
        let Ok(mut line) = serde_json::to_vec(&message) else { return };
        line.push(b'\n');
        // The reader ends the connection, once it has passed on all that the daemon sent before it went.
        let _ = writer.write_all(&line).await;
    }
}
