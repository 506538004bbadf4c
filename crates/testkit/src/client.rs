//! Calls the HTTP API as one caller. Each call has a connection of its own, so a restart breaks nothing here.

use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::wire::{Body, read_head};
use crate::{EventStream, Headers, PATIENCE, Session, Turn, items, text};

#[derive(Clone, Debug)]
pub struct Client {
    address: SocketAddr,
    token: Token,
}

#[derive(Clone, Debug)]
enum Token {
    None,
    Given(String),
    InFile(PathBuf),
}

impl Client {
    /// A client of any HTTP server, with no token.
    pub fn at(address: SocketAddr) -> Self {
        Self { address, token: Token::None }
    }

    pub(crate) fn with_token_file(self, file: PathBuf) -> Self {
        Self { token: Token::InFile(file), ..self }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { address: self.address, token: Token::Given(token.to_owned()) }
    }

    pub fn without_token(&self) -> Self {
        Self::at(self.address)
    }

    /// Makes a token with `POST /tokens`, and a client that uses it.
    #[track_caller]
    pub fn as_caller(&self, owner: &str, role: &str) -> Self {
        self.with_token(text(&self.post("/tokens", json!({"owner": owner, "role": role})).ok()["token"]))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Empty if it has none.
    pub fn token(&self) -> String {
        match &self.token {
            Token::None => String::new(),
            Token::Given(token) => token.clone(),
            Token::InFile(file) => std::fs::read_to_string(file).unwrap_or_default().trim().to_owned(),
        }
    }

    /// Starts a call that needs headers or an odd body. `path` is sent as it is, with its query.
    pub fn call(&self, method: &str, path: &str) -> Call {
        let mut headers = Headers::default();
        headers.set("host", &self.address.to_string());
        if let Some(token) = Some(self.token()).filter(|token| !token.is_empty()) {
            headers.set("authorization", &format!("Bearer {token}"));
        }
        Call { address: self.address, start_line: format!("{method} {path} HTTP/1.1"), headers, body: Vec::new() }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        self.call("GET", path).send()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Response {
        self.call("POST", path).json(body).send()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, body: Value) -> Response {
        self.call("PATCH", path).json(body).send()
    }

    #[track_caller]
    pub fn delete(&self, path: &str) -> Response {
        self.call("DELETE", path).send()
    }

    /// The items under `field` on every page of a list: `list("/interactions?status=pending", "interactions")`.
    #[track_caller]
    pub fn list(&self, path: &str, field: &str) -> Vec<Value> {
        let joiner = if path.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        let mut page = self.get(path).ok();
        loop {
            assert!(page[field].is_array(), "{path} gave no list of {field}: {page}");
            all.extend_from_slice(items(&page[field]));
            let Some(cursor) = page["next_cursor"].as_str() else { return all };
            let cursor: String = cursor.bytes().map(|byte| format!("%{byte:02X}")).collect();
            page = self.get(&format!("{path}{joiner}cursor={cursor}")).ok();
        }
    }

    /// Opens an event stream, such as `/events`.
    #[track_caller]
    pub fn stream(&self, path: &str) -> EventStream {
        self.call("GET", path).stream()
    }

    /// Makes a session from exactly this body. [`crate::World::new_session`] fills in a world's defaults.
    #[track_caller]
    pub fn create_session(&self, body: Value) -> Session {
        self.session_by_id(text(&self.post("/sessions", body).ok()["session_id"]))
    }

    pub fn session_by_id(&self, id: &str) -> Session {
        Session::new(self.clone(), id)
    }

    /// The requests that wait for a person in all sessions, oldest first.
    #[track_caller]
    pub fn pending(&self) -> Vec<Value> {
        self.list("/interactions?status=pending", "interactions")
    }

    /// A request as it is now.
    #[track_caller]
    pub fn reload(&self, request: &Value) -> Value {
        self.get(&format!("/interactions/{}", text(&request["interaction_id"]))).ok()
    }

    /// Sends any answer, whatever comes of it.
    #[track_caller]
    pub fn resolve(&self, request: &Value, answer: Value) -> Response {
        self.post(&format!("/interactions/{}/resolve", text(&request["interaction_id"])), answer)
    }

    /// Sends an answer that must be taken, and gives the turn that asked.
    #[track_caller]
    pub fn answer(&self, request: &Value, answer: Value) -> Turn {
        self.resolve(request, answer).ok();
        self.session_by_id(text(&request["session_id"])).turn_by_id(text(&request["turn_id"]))
    }

    #[track_caller]
    pub fn approve(&self, request: &Value) -> Turn {
        self.answer(request, json!({"approved": true}))
    }

    #[track_caller]
    pub fn deny(&self, request: &Value) -> Turn {
        self.answer(request, json!({"approved": false}))
    }
}

/// A request that has not been sent yet.
#[must_use]
pub struct Call {
    address: SocketAddr,
    start_line: String,
    headers: Headers,
    body: Vec<u8>,
}

impl Call {
    /// Replaces any header of that name, `host` and `content-length` included.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn json(self, body: Value) -> Self {
        self.body(body.to_string())
    }

    /// Any bytes, labelled JSON unless a header says otherwise.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self.headers.set_default("content-type", "application/json");
        self
    }

    #[track_caller]
    pub fn send(self) -> Response {
        let start_line = self.start_line.clone();
        match self.try_send() {
            Ok(response) => response,
            Err(cause) => panic!("{start_line}: {cause}"),
        }
    }

    /// For a call that may meet no daemon, or lose it on the way.
    pub fn try_send(mut self) -> io::Result<Response> {
        self.headers.set_default("accept", "application/json");
        let (status, headers, reader) = self.open()?;
        let bytes =
            if self.start_line.starts_with("HEAD ") { Vec::new() } else { Body::new(reader, &headers).into_bytes()? };
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Response { status, headers, json, text: String::from_utf8_lossy(&bytes).into_owned(), bytes })
    }

    /// Asks for an event stream, which must be granted.
    #[track_caller]
    pub fn stream(self) -> EventStream {
        let start_line = self.start_line.clone();
        match self.try_stream() {
            Ok(stream) => stream,
            Err(cause) => panic!("{start_line}: {cause}"),
        }
    }

    pub fn try_stream(mut self) -> io::Result<EventStream> {
        self.headers.set_default("accept", "text/event-stream");
        let (status, headers, reader) = self.open()?;
        if !(200..300).contains(&status) {
            let body = Body::new(reader, &headers).into_bytes().unwrap_or_default();
            return Err(io::Error::other(format!("{status} {}", String::from_utf8_lossy(&body))));
        }
        Ok(EventStream::new(headers, reader))
    }

    fn open(&mut self) -> io::Result<(u16, Headers, BufReader<TcpStream>)> {
        let mut socket = TcpStream::connect(self.address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        if self.headers.get("transfer-encoding").is_none() {
            self.headers.set_default("content-length", &self.body.len().to_string());
        }
        // A server may refuse a large body before it has read it all, and its reply still counts.
        let _ = socket.write_all(&[&self.headers.under(&self.start_line), &self.body[..]].concat());
        let mut reader = BufReader::new(socket);
        let (status_line, headers) = read_head(&mut reader)?;
        let status = status_line.split(' ').nth(1).unwrap_or_default().parse().map_err(io::Error::other)?;
        Ok((status, headers, reader))
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    /// Null if the body is not JSON.
    pub json: Value,
    pub text: String,
    pub bytes: Vec<u8>,
}

impl Response {
    /// The body of a reply that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "expected a success, got {}: {}", self.status, self.text);
        self.json
    }

    /// The body of a reply that must have this status.
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }
}
