//! Stands in for whatever takes notifications over HTTP, and keeps what it is sent.

use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use crate::wire::{Body, read_head};
use crate::{Headers, wait_for};

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: Headers,
    pub bytes: Vec<u8>,
}

pub struct Receiver {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

struct State {
    received: Vec<Received>,
    /// With none, it never answers.
    status: Option<u16>,
}

impl Receiver {
    /// It answers 200 until it is told otherwise.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { received: Vec::new(), status: Some(200) }));
        let receiver = Self { address: listener.local_addr().unwrap(), state: state.clone() };
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || attend(&connection, &state));
            }
        });
        receiver
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// A redirect leads to `/moved`.
    pub fn answer(&self, status: u16) {
        self.state.lock().unwrap().status = Some(status);
    }

    pub fn never_answer(&self) {
        self.state.lock().unwrap().status = None;
    }

    /// What has come to this path so far, oldest first.
    pub fn received(&self, path: &str) -> Vec<Received> {
        self.state.lock().unwrap().received.iter().filter(|received| received.path == path).cloned().collect()
    }

    /// The `nth` request to this path, counting from 1.
    #[track_caller]
    pub fn wait_for(&self, path: &str, nth: usize) -> Received {
        wait_for(&format!("request {nth} to {path}"), || self.received(path).into_iter().nth(nth - 1))
    }
}

impl Received {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).expect("a JSON body")
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let Some(value) = self.headers.get(name) else { panic!("no {name} in {:?}", self.headers) };
        value
    }
}

fn attend(mut connection: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    let (start_line, headers) = read_head(&mut reader)?;
    let bytes = Body::new(&mut reader, &headers).into_bytes()?;
    let path = start_line.split(' ').nth(1).unwrap_or_default().to_owned();
    let status = {
        let mut state = state.lock().unwrap();
        state.received.push(Received { path, headers, bytes });
        state.status
    };
    match status {
        Some(status) => write!(
            connection,
            "HTTP/1.1 {status} \r\nlocation: /moved\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        ),
        None => reader.read_to_end(&mut Vec::new()).map(drop),
    }
}
