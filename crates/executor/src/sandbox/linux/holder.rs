//! `sayso __hold`: makes a workspace's user and network namespaces, and keeps them until the executor lets go.

use std::io::{self, Read};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;

use rustix::thread::UnshareFlags;

use super::forward::{Dialer, Listener};
use super::{enter_new_user, unshare};
use crate::process::link::Uplink;
use crate::sandbox::failed;
use crate::sandbox::network::{Forwards, Ready};

pub fn main() -> io::Result<()> {
    let (uplink, forwards) = Uplink::open()?;
    let ready: Ready = make_network(&forwards).map_err(|cause| cause.to_string());
    uplink.send(&ready);
    uplink.socket().read_to_end(&mut Vec::new()).map(drop)
}

/// A thread stays in the network that it was started in, so this one process can stand in both.
fn make_network(forwards: &Forwards) -> io::Result<Vec<String>> {
    if let Some(port) = forwards.inward.iter().find(|port| forwards.outward.contains(port)) {
        return Err(io::Error::other(format!("port {port} is in both `forward_in` and `forward_out` of [sandbox]")));
    }
    let mut warnings = Vec::new();
    let mut listen = |ports: &[u16], setting: &str| -> Vec<Listener> {
        let mut warn = |port, cause| warnings.push(format!("Port {port} of `{setting}` is not forwarded: {cause}."));
        ports.iter().filter_map(|&port| Listener::bind(port).map_err(|cause| warn(port, cause)).ok()).collect()
    };
    let outside = listen(&forwards.outward, "forward_out");
    enter_new_user()?;
    let machine = (!forwards.inward.is_empty()).then(Dialer::start).transpose()?;
    unshare(UnshareFlags::NEWNET)?;
    bring_up_loopback().map_err(failed("cannot bring up the sandbox's loopback"))?;
    if let Some(machine) = machine {
        listen(&forwards.inward, "forward_in").into_iter().try_for_each(|listener| listener.pass_to(&machine))?;
    }
    if !outside.is_empty() {
        let sandbox = Dialer::start()?;
        outside.into_iter().try_for_each(|listener| listener.pass_to(&sandbox))?;
    }
    Ok(warnings)
}

fn bring_up_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: all zeroes is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as _));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
