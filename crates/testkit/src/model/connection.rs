//! Answers the requests on one connection: records each, checks it, and plays its step.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::sync::atomic::Ordering;
use std::time::Instant;

use rustix::net::{RecvFlags, recv};

use super::step::{Content, Fault, Point, Unplayed};
use super::{
    Api, Gate, INPUT_TOKENS, MODEL_KEY, ModelRequest, Piece, Shared, Step, anthropic, fails, openai, responses,
};
use crate::Headers;
use crate::wire::{Body, chunk, read_head};

pub(super) fn serve(socket: &TcpStream, shared: &Shared) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut reader = BufReader::new(socket);
    loop {
        let (start_line, headers) = read_head(&mut reader)?;
        let body = Body::new(&mut reader, &headers).into_bytes()?;
        let arrived_at = Instant::now();
        let route = start_line.rsplit_once(' ').map_or("", |(route, _)| route);
        let route = route.strip_suffix("?beta=true").unwrap_or(route);
        let api = match route.rsplit('/').next() {
            Some("messages") => Api::Anthropic,
            Some("responses") => Api::Responses,
            _ => Api::OpenAi,
        };
        let input_tokens = shared.window.lock().unwrap().map_or(INPUT_TOKENS, |_| body.len().div_ceil(4) as u64);
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let last_byte_at = Default::default();
        let mut request = ModelRequest { api, headers, body, input_tokens, arrived_at, attempt: 0, last_byte_at };
        request.attempt =
            *shared.attempts.lock().unwrap().entry(request.place()).and_modify(|count| *count += 1).or_default();
        shared.requests.lock().unwrap().push(request.clone());
        let step = choose(route, &request, shared);
        Playback { socket, shared, request: &request, step: &step }.play()?;
    }
}

fn choose(route: &str, request: &ModelRequest, shared: &Shared) -> Step {
    let reject = |status, reason: String| {
        let step = fails(status, &reason);
        shared.rejections.lock().unwrap().push(reason);
        step
    };
    let bearer = request.headers.get("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let checked = match route {
        "POST /v1/messages" if request.headers.get("x-api-key").or(bearer) != Some(MODEL_KEY) => {
            return fails(401, "invalid x-api-key");
        }
        "POST /v1/chat/completions" | "POST /v1/responses" if bearer != Some(MODEL_KEY) => {
            return fails(401, "Incorrect API key provided.");
        }
        "POST /v1/messages" => anthropic::check(request, &shared.thoughts),
        "POST /v1/chat/completions" => openai::check(request, &shared.thoughts),
        "POST /v1/responses" => responses::check(request, &shared.thoughts),
        _ => return reject(404, format!("Not found: {route}")),
    };
    if let Err(reason) = checked
        && !shared.is_lenient.load(Ordering::SeqCst)
    {
        return reject(400, reason);
    }
    if request.body["stream"] != true {
        return reject(400, "stream: the scripted model only streams".to_owned());
    }
    if let Some(window) = shared.window.lock().unwrap().filter(|window| request.input_tokens > *window) {
        return request.api.too_long(request, window);
    }
    let script = shared.script.lock().unwrap().clone();
    match script.step(request) {
        Some(step) => step.on_attempt(request.attempt),
        None => reject(400, format!("the script has no step {} for {:?}", request.replies(), request.first_prompt())),
    }
}

/// Any error closes the connection, which is also how a step breaks off.
struct Playback<'a> {
    socket: &'a TcpStream,
    shared: &'a Shared,
    request: &'a ModelRequest,
    step: &'a Step,
}

impl Playback<'_> {
    fn play(mut self) -> io::Result<()> {
        self.reach(Point::BeforeHeaders)?;
        let Self { request, step, shared, .. } = self;
        match (&step.content, request.api) {
            (Content::Error { status, message }, api) => {
                self.send(*status, &api.error_body(*status, message).to_string())
            }
            (Content::Document { status, body }, _) => self.send(*status, body),
            (Content::Raw(pieces), _) => self.stream(pieces.iter().cloned().map(Piece::Delta).collect()),
            (Content::Blocks(blocks), Api::Anthropic) => {
                self.stream(anthropic::pieces(request, step, blocks, &shared.thoughts))
            }
            (Content::Blocks(blocks), Api::Responses) => {
                self.stream(responses::pieces(request, step, blocks, &shared.thoughts))
            }
            (Content::Blocks(blocks), Api::OpenAi) => {
                self.stream(openai::pieces(request, step, blocks, &shared.thoughts))
            }
        }
    }

    fn send(&mut self, status: u16, body: &str) -> io::Result<()> {
        let head = self.head(status, "application/json", ("content-length", &body.len().to_string()));
        self.finish(&[&head, body.as_bytes()].concat())
    }

    fn stream(&mut self, pieces: Vec<Piece>) -> io::Result<()> {
        self.socket.write_all(&self.head(200, "text/event-stream; charset=utf-8", ("transfer-encoding", "chunked")))?;
        self.reach(Point::AfterDeltas(0))?;
        let (mut writes, mut unsent) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (Piece::Framing(bytes) | Piece::Delta(bytes)) = &piece;
            unsent.extend(chunk(bytes));
            if matches!(piece, Piece::Delta(_)) {
                writes.push(std::mem::take(&mut unsent));
            }
        }
        unsent.extend(chunk(b""));
        if let Some(player) = &self.step.player {
            writes.push(unsent);
            let _ = player.send(Unplayed { socket: self.socket.try_clone()?, writes });
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        for (sent, delta) in (1..).zip(writes) {
            self.step.before_delta.iter().for_each(|hook| hook());
            self.socket.write_all(&delta)?;
            self.reach(Point::AfterDeltas(sent))?;
        }
        self.finish(&unsent)
    }

    fn head(&self, status: u16, content_type: &str, framing: (&str, &str)) -> Vec<u8> {
        let mut headers = Headers::default();
        headers.set("content-type", content_type);
        headers.set(framing.0, framing.1);
        self.step.headers.iter().for_each(|(name, value)| headers.set(name, value));
        headers.under(&format!("HTTP/1.1 {status} Scripted"))
    }

    fn finish(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Taken first: the write may hand the processor to the reader, and a later reading would flatter it.
        self.request.last_byte_at.get_or_init(Instant::now);
        self.socket.write_all(bytes)
    }

    fn reach(&mut self, point: Point) -> io::Result<()> {
        for (_, gate) in self.step.holds.iter().filter(|(at, _)| *at == point) {
            gate.pass(|| self.abandoned());
        }
        let Some((_, fault)) = self.step.fault.filter(|(at, _)| *at == point) else { return Ok(()) };
        match fault {
            Fault::Break => {}
            Fault::Stall => Gate::new().pass(|| self.abandoned()),
            Fault::Overloaded => {
                let name = if self.request.api == Api::OpenAi { "" } else { "event: error\n" };
                let event = format!("{name}data: {}\n\n", self.request.api.error_body(529, "Overloaded"));
                self.finish(&[chunk(event.as_bytes()), chunk(b"")].concat())?;
            }
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }

    fn abandoned(&self) -> bool {
        let peeked = recv(self.socket, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        self.shared.closed.load(Ordering::SeqCst) || !matches!(peeked, Ok((1, _)) | Err(rustix::io::Errno::AGAIN))
    }
}
