//! A client of the HTTP API. A request that a restart of the daemon cuts off is sent again, and has one effect.

pub mod daemon;
pub mod environment;
mod find;
pub mod remotes;
pub mod server;
pub mod starts;
pub mod stream;
pub mod transfer;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response, StatusCode};
use sayso_core::api::ErrorReply;
use sayso_core::text::root_cause;
use sayso_server::LOCAL;
use sayso_server::home::Home;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep};

pub use self::find::only_match;
use self::server::Server;
use crate::failure::{Exit, Failure, Result};

/// How long a request waits for a daemon that has gone away.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY_DELAY: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Streams send a comment every 15 seconds, so a link that is silent for this long is dead.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(50);

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: Arc<Server>,
    home: Home,
    /// A server that never answered is more likely misnamed than restarting, and is not waited for.
    has_answered: Arc<AtomicBool>,
}

enum Fault {
    /// Worth another try.
    Away(Failure),
    Refused(Failure),
}

impl Client {
    /// Starts the local daemon if that is the server and it does not run.
    pub async fn connect(server: Server) -> Result<Self> {
        if let Server::Local { daemon, .. } = &server {
            daemon.ensure_running().await?;
        }
        Self::new(server)
    }

    pub fn new(server: Server) -> Result<Self> {
        let home = match &server {
            Server::Local { daemon, .. } => daemon.home().clone(),
            Server::Remote { .. } => Home::from_env()?,
        };
        let has_answered = Arc::new(AtomicBool::new(matches!(server, Server::Local { .. })));
        Ok(Self { http: Self::http(&server, Some(SILENCE_TIMEOUT))?, server: Arc::new(server), home, has_answered })
    }

    /// For work that may take minutes before it answers, such as a clone. TCP's own probes find a dead link.
    pub fn patient(&self) -> Result<Self> {
        Ok(Self { http: Self::http(&self.server, None)?, ..self.clone() })
    }

    fn http(server: &Server, silence: Option<Duration>) -> Result<reqwest::Client> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(SILENCE_TIMEOUT);
        if let Some(silence) = silence {
            http = http.read_timeout(silence);
        }
        if server.is_on_this_machine() {
            http = http.no_proxy();
        }
        if !server.uses_tls() {
            // Loading the system's certificates takes longer than most commands do.
            http = http.tls_certs_only([]);
        }
        http.build().map_err(|fault| Failure::failed(format!("cannot set up HTTP: {}", root_cause(&fault))))
    }

    /// For a client that lives long: the local daemon, even if it was stopped on purpose, starts when a person acts.
    pub async fn start_daemon(&self) -> Result {
        match &*self.server {
            Server::Local { daemon, .. } => daemon.ensure_running().await.map(drop),
            Server::Remote { .. } => Ok(()),
        }
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// Another address on this machine may be a tunnel, or a daemon in a container.
    pub fn is_own_daemon(&self) -> bool {
        let Server::Remote { url, .. } = &*self.server else { return true };
        let own = self.home.daemon().and_then(|daemon| reqwest::Url::parse(&daemon.url).ok());
        own.is_some_and(|own| own == *url || self.server.is_on_this_machine() && own.port() == url.port())
    }

    /// Whether a path here means the same to that executor.
    pub fn shares_disk(&self, executor: Option<&str>) -> bool {
        executor.is_none_or(|name| name == LOCAL) && self.is_own_daemon()
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, |request| request).await
    }

    pub async fn query<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.call(Method::GET, path, |request| request.query(query)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|cause| Failure::failed(format!("cannot get random bytes: {cause}")))?;
        let key = format!("{:032x}", u128::from_le_bytes(random));
        self.call(Method::POST, path, |request| request.header("Idempotency-Key", &key).json(body)).await
    }

    /// A POST for what does no harm if it is done twice.
    pub async fn trigger<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        body: &impl Serialize,
    ) -> Result<T> {
        self.call(Method::POST, path, |request| request.query(query).json(body)).await
    }

    pub async fn put<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        body: &impl Serialize,
    ) -> Result<T> {
        self.call(Method::PUT, path, |request| request.query(query).json(body)).await
    }

    pub async fn patch<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.call(Method::PATCH, path, |request| request.json(body)).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.call(Method::DELETE, path, |request| request.query(query)).await
    }

    /// Hands over every item of a list, a page at a time. The items are in the field named after the path's last part.
    pub async fn each_page<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
        mut take: impl FnMut(Vec<T>) -> Result<bool>,
    ) -> Result {
        let mut cursor: Option<String> = None;
        loop {
            let ask = |request: RequestBuilder| request.query(query).query(&[("cursor", &cursor)]);
            let mut page: serde_json::Map<String, Value> = self.call(Method::GET, path, ask).await?;
            let items = page.remove(path.rsplit('/').next().unwrap_or(path)).unwrap_or_default();
            let wants_more = take(serde_json::from_value(items).map_err(unintelligible)?)?;
            cursor = page.get("next_cursor").and_then(Value::as_str).map(str::to_owned);
            if cursor.is_none() || !wants_more {
                return Ok(());
            }
        }
    }

    /// The first `most` items of a list.
    pub async fn list<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize, most: usize) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let take = |items| {
            all.extend(items);
            Ok(all.len() < most)
        };
        self.each_page(path, query, take).await?;
        all.truncate(most);
        Ok(all)
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        shape: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T> {
        let shape = |request: RequestBuilder| shape(request.header("Accept", "application/json"));
        let attempt =
            || async { self.send(method.clone(), path, shape).await?.bytes().await.map_err(|fault| self.away(&fault)) };
        let body = self.persist(attempt).await?;
        serde_json::from_slice(if body.is_empty() { b"null" } else { &body }).map_err(unintelligible)
    }

    /// Tries again while the server is away, for a while.
    async fn persist<T, Attempt: Future<Output = Result<T, Fault>>>(&self, attempt: impl Fn() -> Attempt) -> Result<T> {
        let mut deadline = None;
        loop {
            match attempt().await {
                Ok(done) => return Ok(done),
                Err(Fault::Away(_)) if Instant::now() < *deadline.get_or_insert(Instant::now() + PATIENCE) => {
                    sleep(RETRY_DELAY).await;
                    self.server.revive().await?;
                }
                Err(Fault::Away(failure) | Fault::Refused(failure)) => return Err(failure),
            }
        }
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        shape: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Fault> {
        let Some(address) = self.server.address() else {
            let stopped = Failure::new(Exit::Failed, "unreachable", "the daemon has been stopped");
            return Err(Fault::Away(stopped.advise("`sayso restart` starts it, and its sessions go on")));
        };
        let mut request = shape(self.http.request(method, format!("{}{path}", address.url)));
        if let Some(token) = &address.token {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.map_err(|fault| self.away(&fault))?;
        let status = response.status();
        if status.is_success() {
            self.has_answered.store(true, Ordering::Relaxed);
            return Ok(response);
        }
        let failure = match response.json::<ErrorReply>().await {
            Ok(reply) => self.refusal(status, reply),
            Err(_) => Failure::new(
                Exit::Failed,
                "bad_reply",
                format!("{} answered {status}, and not as Sayso does", address.url),
            )
            .advise("check the server's URL, with its scheme and any path"),
        };
        // A proxy says so while its server restarts.
        let is_away = matches!(status.as_u16(), 502..=504) && self.has_answered.load(Ordering::Relaxed);
        Err(if is_away || failure.code() == "rate_limited" { Fault::Away(failure) } else { Fault::Refused(failure) })
    }

    fn refusal(&self, status: StatusCode, mut reply: ErrorReply) -> Failure {
        if status == StatusCode::UNAUTHORIZED {
            reply.error.hint = Some(self.server.how_to_sign_in());
        }
        // A clone, a set-up command or a push that failed was asked for properly.
        let is_misuse = matches!(status.as_u16(), 400 | 413 | 422) && !reply.error.code.ends_with("_failed");
        let exit = if is_misuse { Exit::Usage } else { Exit::Failed };
        Failure { exit, reply: Some(Box::new(reply)) }
    }

    fn away(&self, fault: &reqwest::Error) -> Fault {
        if fault.is_builder() {
            return Fault::Refused(
                Failure::usage(format!("cannot make the request: {}", root_cause(fault)))
                    .hint(self.server.how_to_sign_in()),
            );
        }
        let failure =
            Failure::new(Exit::Failed, "unreachable", format!("cannot reach {}: {}", self.server, root_cause(fault)));
        let failure = failure.hint(self.server.how_to_reach());
        if self.has_answered.load(Ordering::Relaxed) { Fault::Away(failure) } else { Fault::Refused(failure) }
    }
}

/// A name as one part of a URL's path.
pub fn segment(name: &str) -> Result<String> {
    if matches!(name, "" | "." | "..") {
        return Err(Failure::usage(format!("`{name}` is not a name")));
    }
    let spell = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    Ok(name.bytes().map(spell).collect())
}

pub fn unintelligible(fault: serde_json::Error) -> Failure {
    Failure::new(Exit::Failed, "bad_reply", format!("cannot understand the server's reply: {fault}"))
        .advise("check that it is a Sayso server, and no newer than this program")
}
