//! Sets up each connection: events leave at once, and a reader that is gone or has stopped reading is dropped.

use std::time::Duration;

use rustix::net::sockopt;
use tokio::net::TcpStream;

const PATIENCE: Duration = Duration::from_secs(60);

pub fn tune(connection: &mut TcpStream) {
    // A connection works without any of these, so a refusal is no reason to turn it away.
    let _ = connection.set_nodelay(true);
    let _ = sockopt::set_socket_keepalive(&*connection, true);
    let _ = sockopt::set_tcp_keepidle(&*connection, PATIENCE);
    #[cfg(target_os = "linux")]
    let _ = sockopt::set_tcp_user_timeout(&*connection, PATIENCE.as_millis() as u32);
}
