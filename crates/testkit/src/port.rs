//! A loopback port that stays a test's own while servers come and go on it.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{self, AddressFamily, SocketType};

/// Refuses connections until a server listens on it.
pub struct Port {
    pub address: SocketAddr,
    /// On Linux, a socket that is bound but does not listen keeps the port from being handed to anyone else, and
    /// still lets a server have it by number. Elsewhere it would be in the server's way.
    _holder: Option<OwnedFd>,
}

impl Port {
    pub fn reserve() -> Self {
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
        fcntl_setfd(&socket, FdFlags::CLOEXEC).unwrap();
        net::sockopt::set_socket_reuseaddr(&socket, true).unwrap();
        net::bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).unwrap();
        let address = net::getsockname(&socket).unwrap().try_into().unwrap();
        Self { address, _holder: cfg!(target_os = "linux").then_some(socket) }
    }
}
