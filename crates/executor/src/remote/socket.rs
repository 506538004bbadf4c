//! Carries the protocol over a WebSocket, until it breaks or goes silent.

use std::convert::Infallible;
use std::error::Error;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use reqwest::Upgraded;
use sayso_core::dial::{HEARTBEAT, Lines, PIECE_BYTES, SILENCE};
use sayso_core::protocol::{FromExecutor, ToExecutor};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Bytes, Message};

type Socket = WebSocketStream<Upgraded>;
/// Why a link ended.
type Broken = Box<dyn Error + Send + Sync>;

/// The connection is closed by the time that this returns.
pub async fn carry(
    connection: Upgraded,
    received: mpsc::Sender<ToExecutor>,
    to_send: mpsc::Receiver<FromExecutor>,
) -> Broken {
    let limits = WebSocketConfig::default().max_message_size(Some(PIECE_BYTES)).max_frame_size(Some(PIECE_BYTES));
    let (sink, stream) = Socket::from_raw_socket(connection, Role::Client, Some(limits)).await.split();
    let Err(cause) = tokio::select! {
        broken = read(stream, received) => broken,
        broken = write(sink, to_send) => broken,
    };
    cause
}

async fn read(mut stream: SplitStream<Socket>, received: mpsc::Sender<ToExecutor>) -> Result<Infallible, Broken> {
    let mut lines = Lines::default();
    loop {
        let piece = match timeout(SILENCE, stream.next()).await.map_err(|_| "the link has gone silent")? {
            Some(Ok(Message::Binary(piece))) => piece,
            Some(Ok(Message::Close(_)) | Err(_)) | None => return Err("the connection has closed".into()),
            Some(Ok(_)) => continue,
        };
        for line in lines.push(&piece)? {
            // The parser's own words are left out: they quote the message, which may hold secrets.
            let message = serde_json::from_slice(&line)
                .map_err(|_| "the daemon sent a message that this version does not understand")?;
            received.send(message).await.map_err(|_| "the executor has let go of the link")?;
        }
    }
}

async fn write(
    mut sink: SplitSink<Socket, Message>,
    mut to_send: mpsc::Receiver<FromExecutor>,
) -> Result<Infallible, Broken> {
    loop {
        match timeout(HEARTBEAT, to_send.recv()).await {
            Ok(Some(message)) => {
                let mut line = serde_json::to_vec(&message)?;
                line.push(b'\n');
                for piece in line.chunks(PIECE_BYTES) {
                    sink.send(Message::Binary(Bytes::copy_from_slice(piece))).await?;
                }
            }
            // The daemon hangs up once it has read all that came before, and that ends the reader.
            Ok(None) => {
                sink.close().await?;
                return std::future::pending().await;
            }
            Err(_) => sink.send(Message::Ping(Bytes::new())).await?,
        }
    }
}
