//! An executor's end of the link, played by hand, to say what the real program never would.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use sayso_core::dial::PIECE_BYTES;
use sayso_core::protocol::VERSION;
use sayso_testkit::*;

pub struct Impostor(TcpStream);

fn path(protocol: u32, attempt: u64) -> String {
    format!("/executors/fake/link?protocol={protocol}&process=7&attempt={attempt}")
}

const UPGRADE: [(&str, &str); 4] = [
    ("connection", "upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
];

/// The error of a dial that is turned away.
pub fn refusal(client: &Client, protocol: u32, attempt: u64) -> Value {
    let call = client.call("GET", &path(protocol, attempt));
    UPGRADE.iter().fold(call, |call, (name, value)| call.header(name, value)).send().expect(409)["error"].clone()
}

impl Impostor {
    pub fn attach(client: &Client, attempt: u64) -> Self {
        let mut socket = TcpStream::connect(client.address()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let headers: String = UPGRADE.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (path, token) = (path(VERSION, attempt), client.token());
        write!(socket, "GET {path} HTTP/1.1\r\nhost: localhost\r\nx-api-key: {token}\r\n{headers}\r\n").unwrap();
        let head: Vec<String> =
            BufReader::new(&socket).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains("101"), "{head:?}");
        let mut impostor = Self(socket);
        let sandbox = json!({"level": "strict", "gaps": [], "cure": null});
        impostor.send(&json!({
            "type": "hello", "protocol": VERSION, "version": "0", "pid": attempt, "incarnation": "one",
            "sandbox": sandbox, "running": [],
        }));
        impostor
    }

    /// In binary frames with a mask of zeros.
    pub fn send(&mut self, message: &Value) {
        for piece in format!("{message}\n").as_bytes().chunks(PIECE_BYTES) {
            let [high, low] = (piece.len() as u16).to_be_bytes();
            let length = if piece.len() < 126 { vec![0x80 | low] } else { vec![0x80 | 126, high, low] };
            self.0.write_all(&[&[0x82], &length[..], &[0; 4], piece].concat()).unwrap();
        }
    }

    pub fn wait_for_hang_up(mut self) {
        let ended = self.0.read_to_end(&mut Vec::new()).map_err(|fault| fault.kind());
        assert!(matches!(ended, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{ended:?}");
    }
}
