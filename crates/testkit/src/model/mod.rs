//! A model server on loopback that follows a script, and refuses what the real APIs refuse.

mod anthropic;
mod connection;
mod gate;
mod openai;
mod request;
mod responses;
mod script;
mod step;
#[cfg(test)]
mod tests;
mod thinking;
mod validation;

use std::collections::{HashMap, VecDeque};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

pub use self::gate::Gate;
pub use self::request::ModelRequest;
pub use self::script::Script;
pub use self::step::{
    Step, Unplayed, calls, calls_raw, calls_shell, fails, hangs_up, responds, says, stalls, streams_raw, thinks,
};
use self::thinking::Thoughts;
use crate::{Call, Client, wait_for};

/// The only key that the model takes. Any other gets 401, which by itself fails no test.
pub const MODEL_KEY: &str = "sk-scripted-model-key";
/// What every finished reply reports as its input, with none of it cached, unless the model has a window.
pub const INPUT_TOKENS: u64 = 100;
/// What every finished reply reports as its output.
pub const OUTPUT_TOKENS: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// `POST /v1/messages`.
    Anthropic,
    /// `POST /v1/chat/completions`.
    OpenAi,
    /// `POST /v1/responses`.
    Responses,
}

impl Api {
    pub const BOTH: [Api; 2] = [Api::Anthropic, Api::OpenAi];
    pub const ALL: [Api; 3] = [Api::Anthropic, Api::OpenAi, Api::Responses];

    fn too_long(self, request: &ModelRequest, window: u64) -> Step {
        let tokens = request.input_tokens;
        match self {
            Self::Responses => streams_raw(responses::too_long(request)),
            Self::Anthropic => fails(400, &format!("prompt is too long: {tokens} tokens > {window} maximum")),
            Self::OpenAi => {
                let message = format!(
                    "This model's maximum context length is {window} tokens. However, your messages resulted in \
                     {tokens} tokens."
                );
                let mut body = self.error_body(400, &message);
                body["error"]["code"] = "context_length_exceeded".into();
                responds(400, body.to_string())
            }
        }
    }

    fn error_body(self, status: u16, message: &str) -> Value {
        match self {
            Self::Anthropic => anthropic::error_body(status, message),
            Self::OpenAi | Self::Responses => openai::error_body(status, message),
        }
    }
}

/// Serves every API. Dropping it fails the test if it refused a request as malformed, or had no step for one.
pub struct Model {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    script: Mutex<Script>,
    requests: Mutex<Requests>,
    window: Mutex<Option<u64>>,
    attempts: Mutex<HashMap<(String, usize), usize>>,
    rejections: Mutex<Vec<String>>,
    thoughts: Thoughts,
    connections: AtomicUsize,
    closed: AtomicBool,
    is_lenient: AtomicBool,
}

#[derive(Default)]
struct Requests {
    kept: VecDeque<ModelRequest>,
    /// How many came before those that are kept.
    dropped: usize,
    limit: Option<usize>,
}

impl Requests {
    fn push(&mut self, request: ModelRequest) {
        self.kept.push_back(request);
        while self.limit.is_some_and(|limit| self.kept.len() > limit) {
            self.kept.pop_front();
            self.dropped += 1;
        }
    }
}

/// A piece of a streamed reply.
enum Piece {
    /// Counts towards the points at which a step holds or fails.
    Delta(Vec<u8>),
    Framing(Vec<u8>),
}

impl Model {
    pub fn start(script: impl Into<Script>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let shared = Arc::new(Shared {
            script: Mutex::new(script.into()),
            requests: Mutex::default(),
            window: Mutex::default(),
            attempts: Mutex::default(),
            rejections: Mutex::default(),
            thoughts: Thoughts::default(),
            connections: AtomicUsize::new(0),
            closed: AtomicBool::new(false),
            is_lenient: AtomicBool::new(false),
        });
        let model = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !shared.closed.load(Ordering::SeqCst)) {
                shared.connections.fetch_add(1, Ordering::SeqCst);
                let shared = shared.clone();
                thread::spawn(move || connection::serve(&socket, &shared));
            }
        });
        model
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The base URL as that API's SDK takes it.
    pub fn base_url(&self, api: Api) -> String {
        match api {
            Api::Anthropic => self.url(),
            Api::OpenAi | Api::Responses => format!("{}/v1", self.url()),
        }
    }

    /// A request straight to the model, with its key and without a body yet.
    pub fn call(&self, api: Api) -> Call {
        let client = Client::at(self.address);
        match api {
            Api::Anthropic => client
                .call("POST", "/v1/messages")
                .header("x-api-key", MODEL_KEY)
                .header("anthropic-version", "2023-06-01"),
            Api::OpenAi => client.with_token(MODEL_KEY).call("POST", "/v1/chat/completions"),
            Api::Responses => client.with_token(MODEL_KEY).call("POST", "/v1/responses"),
        }
    }

    /// Replaces the script, for one that needs to know a path or a port.
    pub fn set_script(&self, script: impl Into<Script>) {
        *self.shared.script.lock().unwrap() = script.into();
    }

    /// From now on a request counts a token for every four bytes, and one with more than `tokens` is refused as its
    /// API refuses it. That fails no test.
    pub fn set_window(&self, tokens: u64) {
        *self.shared.window.lock().unwrap() = Some(tokens);
    }

    /// For other people's clients, which use more of each API than the checks know. The key is still checked.
    pub fn accept_any_shape(&self) {
        self.shared.is_lenient.store(true, Ordering::SeqCst);
    }

    /// For long runs: holds only the newest `count` requests. A [`Script::by`] still sees each one.
    pub fn keep_requests(&self, count: usize) {
        self.shared.requests.lock().unwrap().limit = Some(count);
    }

    /// Every request so far, the refused ones too, oldest first.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.shared.requests.lock().unwrap().kept.clone().into()
    }

    /// Like [`Self::requests`], and forgets them.
    pub fn take_requests(&self) -> Vec<ModelRequest> {
        std::mem::take(&mut self.shared.requests.lock().unwrap().kept).into()
    }

    #[track_caller]
    pub fn last_request(&self) -> ModelRequest {
        let last = self.shared.requests.lock().unwrap().kept.back().cloned();
        last.expect("the model was never asked")
    }

    /// Waits for the request with this index, counted from 0.
    #[track_caller]
    pub fn wait_for_request(&self, index: usize) -> ModelRequest {
        wait_for("a request to the model", || {
            let requests = self.shared.requests.lock().unwrap();
            requests.kept.get(index.checked_sub(requests.dropped).expect("that request was not kept")).cloned()
        })
    }

    /// How many connections were ever opened to it.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }

    /// Why requests were refused. Taking the reasons says that the test expected them.
    pub fn take_rejections(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.rejections.lock().unwrap())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        // Wakes the listening thread, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
        let rejections = self.take_rejections();
        if thread::panicking() {
            rejections.iter().for_each(|reason| eprintln!("the model refused a request: {reason}"));
        } else {
            assert!(rejections.is_empty(), "the model refused requests: {rejections:#?}");
        }
    }
}
