//! Sits between one node and PostgreSQL, and loses what it is told to lose.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use sayso_testkit::*;

/// The commit of a write that holds these words arrives, and its reply does not.
pub const FATEFUL: &str = "a fateful prompt";

#[derive(Default)]
pub struct Tap {
    pub loses_notifications: AtomicBool,
    pub notifications_lost: AtomicUsize,
    /// Nothing passes, and neither end is told.
    pub is_cut: AtomicBool,
    has_lost_a_commit: AtomicBool,
}

impl Tap {
    /// Starts the node with its database behind a new tap.
    pub fn start_node(cluster: &mut Cluster, node: usize) -> Arc<Self> {
        let (listener, tap) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Self>::default());
        let server = cluster.postgres.address();
        let url = cluster.postgres.url().replace(&server.to_string(), &listener.local_addr().unwrap().to_string());
        let shared = tap.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|node| drop(shared.join(node, server))));
        cluster.start_node_with(node, |serve| {
            serve.args(["--no-executor"]).env("SAYSO_DATABASE_URL", url + "?sslmode=disable")
        });
        tap
    }

    fn join(self: &Arc<Self>, node: TcpStream, server: SocketAddr) -> io::Result<()> {
        let (server, is_fateful) = (TcpStream::connect(server)?, Arc::new(AtomicBool::new(false)));
        for pump in [Self::ask, Self::answer] {
            let (tap, is_fateful, ends) = (self.clone(), is_fateful.clone(), [node.try_clone()?, server.try_clone()?]);
            ends.iter().try_for_each(|end| end.set_nodelay(true))?;
            thread::spawn(move || {
                let _ = pump(&tap, &ends, &is_fateful);
                ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
            });
        }
        Ok(())
    }

    fn ask(&self, [node, server]: &[TcpStream; 2], is_fateful: &AtomicBool) -> io::Result<()> {
        let mut buffer = vec![0; 65_536];
        while let count @ 1.. = (&*node).read(&mut buffer)? {
            if String::from_utf8_lossy(&buffer[..count]).contains(FATEFUL) {
                is_fateful.store(true, SeqCst);
            }
            if !self.is_cut.load(SeqCst) {
                (&*server).write_all(&buffer[..count])?;
            }
        }
        Ok(())
    }

    /// A server's message is a letter, its own length, and a body.
    fn answer(&self, [node, server]: &[TcpStream; 2], is_fateful: &AtomicBool) -> io::Result<()> {
        loop {
            let mut head = [0; 5];
            (&*server).read_exact(&mut head)?;
            let [letter, length @ ..] = head;
            let mut body = vec![0; u32::from_be_bytes(length) as usize - 4];
            (&*server).read_exact(&mut body)?;
            if body == b"COMMIT\0" && is_fateful.load(SeqCst) && !self.has_lost_a_commit.swap(true, SeqCst) {
                return Ok(());
            }
            if letter == b'A' && self.loses_notifications.load(SeqCst) {
                self.notifications_lost.fetch_add(1, SeqCst);
            } else if !self.is_cut.load(SeqCst) {
                (&*node).write_all(&[&head[..], &body].concat())?;
            }
        }
    }
}
