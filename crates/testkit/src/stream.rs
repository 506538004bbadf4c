//! Reads server-sent events. Nothing is read unasked, so a stream that a test leaves alone is a slow client.

use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read};
use std::net::TcpStream;
use std::time::Instant;

use serde_json::Value;

use crate::wire::Body;
use crate::{Headers, PATIENCE};

/// Dropping it closes the connection.
pub struct EventStream {
    pub headers: Headers,
    fetched: Cursor<Vec<u8>>,
    body: BufReader<Body<BufReader<TcpStream>>>,
}

/// The lines up to a blank one.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub event: Option<String>,
    pub id: Option<String>,
    /// Null in a frame that has none, and a string if it is not JSON.
    pub data: Value,
    pub comment: Option<String>,
}

impl EventStream {
    pub(crate) fn new(headers: Headers, reader: BufReader<TcpStream>) -> Self {
        Self { body: BufReader::new(Body::new(reader, &headers)), fetched: Cursor::default(), headers }
    }

    /// Receives bytes until `words` are among them, and leaves their parsing for later, when no clock runs.
    #[track_caller]
    pub fn fetch_through(&mut self, words: &str) {
        while !self.fetch_towards(words) {}
    }

    /// The same, but it stops at the end of what has come, and tells whether it got that far.
    #[track_caller]
    pub fn fetch_towards(&mut self, words: &str) -> bool {
        let fetched = self.fetched.get_mut();
        loop {
            let searched = fetched.len().saturating_sub(words.len());
            let count = self.body.fill_buf().map_or(0, <[u8]>::len);
            assert!(count > 0, "the stream ended or fell silent before {words:?}");
            fetched.extend_from_slice(self.body.buffer());
            self.body.consume(count);
            let is_found = String::from_utf8_lossy(&fetched[searched..]).contains(words);
            if is_found || !self.body.get_ref().has_more_at_hand() {
                return is_found;
            }
        }
    }

    /// The next frame, even a mere comment. `None` once the stream has ended or broken.
    #[track_caller]
    pub fn next_frame(&mut self) -> Option<Frame> {
        let mut frame = Frame::default();
        loop {
            let mut line = String::new();
            match (&mut self.fetched).chain(&mut self.body).read_line(&mut line) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => panic!("the stream fell silent"),
                Ok(0) | Err(_) => return None,
                Ok(_) => {}
            }
            let Some((field, value)) = line.trim_end_matches(['\r', '\n']).split_once(':') else { return Some(frame) };
            let value = value.strip_prefix(' ').unwrap_or(value).to_owned();
            match field {
                "event" => frame.event = Some(value),
                "id" => frame.id = Some(value),
                "data" => frame.data = serde_json::from_str(&value).unwrap_or(Value::String(value)),
                "" => frame.comment = Some(value),
                _ => {}
            }
        }
    }

    /// The data of the next event.
    #[track_caller]
    pub fn next_event(&mut self) -> Value {
        self.read_until("an event", |_| true).remove(0)
    }

    /// Skips to the next event of this `type`.
    #[track_caller]
    pub fn wait_for(&mut self, kind: &str) -> Value {
        self.read_through(kind).pop().unwrap()
    }

    /// All events up to and with the next of this `type`.
    #[track_caller]
    pub fn read_through(&mut self, kind: &str) -> Vec<Value> {
        self.read_until(kind, |event| event["type"] == kind)
    }

    /// All events up to and with the first that is `wanted`.
    #[track_caller]
    pub fn read_until(&mut self, what: &str, wanted: impl FnMut(&Value) -> bool) -> Vec<Value> {
        let (events, found) = self.read(what, wanted);
        assert!(found, "the stream ended before {what}; it ended with {:#?}", events.last());
        events
    }

    /// All events until the stream ends or breaks.
    #[track_caller]
    pub fn read_to_end(&mut self) -> Vec<Value> {
        self.read("the end of the stream", |_| false).0
    }

    #[track_caller]
    fn read(&mut self, what: &str, mut wanted: impl FnMut(&Value) -> bool) -> (Vec<Value>, bool) {
        let start = Instant::now();
        let mut events = Vec::new();
        while let Some(Frame { data, .. }) = self.next_frame() {
            assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}; the last was {:#?}", events.last());
            if !data.is_null() {
                let found = wanted(&data);
                events.push(data);
                if found {
                    return (events, true);
                }
            }
        }
        (events, false)
    }
}
