//! Sets up each connection: events leave at once, and a reader that is gone or has stopped reading is dropped.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::serve::Listener;
use rustix::net::sockopt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

const PATIENCE: Duration = Duration::from_secs(60);
/// How long the last connections get to send their request. A proxy tries a refused one elsewhere, but not one that
/// was accepted and then closed.
pub const LAST_CALL: Duration = Duration::from_millis(250);

/// Refuses connections from the moment that the daemon stops, and still hands over those that have arrived.
pub struct Closing {
    listener: Option<TcpListener>,
    stopping: watch::Receiver<bool>,
    last: Vec<(std::net::TcpStream, SocketAddr)>,
}

impl Closing {
    pub fn new(listener: TcpListener, stopping: watch::Receiver<bool>) -> Self {
        Self { listener: Some(listener), stopping, last: Vec::new() }
    }
}

impl Listener for Closing {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        if let Some(listener) = &mut self.listener {
            tokio::select! {
                accepted = Listener::accept(listener) => return accepted,
                _ = self.stopping.wait_for(|stopping| *stopping) => {}
            }
        }
        if let Some(Ok(listener)) = self.listener.take().map(TcpListener::into_std) {
            self.last.extend(std::iter::from_fn(|| listener.accept().ok()));
        }
        while let Some((connection, peer)) = self.last.pop() {
            if let Ok(connection) = connection.set_nonblocking(true).and_then(|()| TcpStream::from_std(connection)) {
                return (connection, peer);
            }
        }
        std::future::pending().await
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.as_ref().ok_or(io::ErrorKind::NotConnected)?.local_addr()
    }
}

pub fn tune(connection: &mut TcpStream) {
    // A connection works without any of these, so a refusal is no reason to turn it away.
    let _ = connection.set_nodelay(true);
    let _ = sockopt::set_socket_keepalive(&*connection, true);
    let _ = sockopt::set_tcp_keepidle(&*connection, PATIENCE);
    #[cfg(target_os = "linux")]
    let _ = sockopt::set_tcp_user_timeout(&*connection, PATIENCE.as_millis() as u32);
}
