//! A proxy that puts the daemon under a path prefix, and whose connections can die with neither end being told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

pub struct Cable {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    is_cut: AtomicBool,
    /// A connection works only until the next cut.
    cuts: AtomicUsize,
}

impl Cable {
    pub fn to(daemon: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("ws://{}/sayso/", listener.local_addr().unwrap());
        let state = Arc::<State>::default();
        let shared = state.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten().filter(|_| !shared.is_cut.load(Ordering::SeqCst)) {
                let _ = join(near, daemon, &shared);
            }
        });
        Self { url, state }
    }

    pub fn cut(&self) {
        self.state.is_cut.store(true, Ordering::SeqCst);
        self.state.cuts.fetch_add(1, Ordering::SeqCst);
    }

    pub fn mend(&self) {
        self.state.is_cut.store(false, Ordering::SeqCst);
    }
}

fn join(near: TcpStream, daemon: SocketAddr, state: &Arc<State>) -> std::io::Result<()> {
    let mut far = TcpStream::connect(daemon)?;
    let mut from_near = BufReader::new(near.try_clone()?);
    let mut request_line = String::new();
    from_near.read_line(&mut request_line)?;
    let rest = request_line.strip_prefix("GET /sayso/").ok_or(std::io::ErrorKind::InvalidData)?;
    write!(far, "GET /{rest}")?;
    pump(far.try_clone()?, near, state.clone());
    pump(from_near, far, state.clone());
    Ok(())
}

fn pump(mut from: impl Read + Send + 'static, mut to: TcpStream, state: Arc<State>) {
    let cuts = state.cuts.load(Ordering::SeqCst);
    let works = move || state.cuts.load(Ordering::SeqCst) == cuts;
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            if works() && to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        if works() {
            let _ = to.shutdown(Shutdown::Write);
        }
    });
}
