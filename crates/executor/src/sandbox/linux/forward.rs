//! Carries TCP connections from a loopback port in one network to the same port in another.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

/// The most connections at once, in each direction. Further ones are closed.
const MAX_CONNECTIONS: usize = 400;
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// The pause after a failure to accept, which is mostly for lack of descriptors.
const PAUSE: Duration = Duration::from_millis(50);

pub struct Listener {
    port: u16,
    sockets: Vec<TcpListener>,
}

impl Listener {
    /// IPv6 may be switched off, so only IPv4 must work.
    pub fn bind(port: u16) -> io::Result<Self> {
        let [four, six] = LOOPBACKS.map(|address| TcpListener::bind((address, port)));
        Ok(Self { port, sockets: std::iter::once(four?).chain(six).collect() })
    }

    pub fn pass_to(self, dialer: &Dialer) -> io::Result<()> {
        for socket in self.sockets {
            let (port, dialer) = (self.port, dialer.0.clone());
            thread::Builder::new().spawn(move || {
                for caller in socket.incoming() {
                    match caller {
                        Ok(caller) => drop(dialer.send((caller, port))),
                        Err(_) => thread::sleep(PAUSE),
                    }
                }
            })?;
        }
        Ok(())
    }
}

/// Connects callers onward, in the network of the thread that started it.
pub struct Dialer(mpsc::SyncSender<(TcpStream, u16)>);

impl Dialer {
    pub fn start() -> io::Result<Self> {
        let (sender, callers) = mpsc::sync_channel(0);
        thread::Builder::new().spawn(move || {
            let open = Arc::new(());
            for (caller, port) in callers.iter().filter(|_| Arc::strong_count(&open) <= MAX_CONNECTIONS) {
                let counted = Arc::clone(&open);
                let _ = thread::Builder::new().spawn(move || (connect(&caller, port), counted).0);
            }
        })?;
        Ok(Self(sender))
    }
}

fn connect(caller: &TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect(&LOOPBACKS.map(|address| SocketAddr::new(address, port))[..])?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || carry(caller, &server))?;
        carry(&server, caller);
        Ok(())
    })
}

fn carry(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = to.set_nodelay(true);
    let broke = io::copy(&mut from, &mut to).is_err();
    let _ = to.shutdown(if broke { Shutdown::Both } else { Shutdown::Write });
}
