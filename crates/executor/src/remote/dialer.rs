//! Dials the daemon, and again whenever the link is lost, until the daemon itself refuses. One link is open at a time.

use std::collections::HashSet;
use std::time::Duration;

use reqwest::header::{self, HeaderValue};
use reqwest::{Client, Response, StatusCode, Upgraded, Url};
use sayso_core::api::{ErrorReply, Problem};
use sayso_core::dial::{Dial, HEARTBEAT};
use sayso_core::protocol;
use sayso_core::text::root_cause;
use sayso_core::web::is_loopback;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::{Notice, Options, socket};
use crate::service::Link;

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
/// The daemon may first wait for the link of an earlier process to go silent.
const ANSWER_PATIENCE: Duration = Duration::from_secs(20);
/// A frozen daemon accepts connections and never answers, so no attempt is waited for alone any longer than this.
const HEAD_START: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MAX_REFUSAL_BYTES: usize = 64 * 1024;

pub struct Dialer {
    addresses: Vec<Address>,
    name: String,
    authorization: HeaderValue,
    dial: Dial,
}

#[derive(Clone)]
struct Address {
    /// With no slash at the end.
    url: String,
    client: Client,
    /// What was last told of it, so that a long outage is told once.
    told: Option<String>,
}

enum Failure {
    /// By the daemon, for a reason that will not pass.
    Refused(Problem),
    /// Something answers there, but not as a daemon does, nor as a proxy whose daemon is down.
    Stranger(String),
    Passing(String),
}

impl Dialer {
    pub fn new(options: &Options) -> Result<Self, Problem> {
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", options.token))
            .map_err(|_| Problem::new("unauthorized", "SAYSO_TOKEN holds characters that no token has"))?;
        authorization.set_sensitive(true);
        let process = getrandom::u64().map_err(|cause| Problem::new("failed", format!("no randomness: {cause}")))?;
        Ok(Self {
            addresses: options.urls.iter().map(Address::new).collect::<Result<_, _>>()?,
            name: options.name.clone(),
            authorization,
            dial: Dial { protocol: protocol::VERSION, process, attempt: 0 },
        })
    }

    /// Gives the refusal that ends it.
    pub async fn keep_attached(mut self, links: mpsc::Sender<Link>, tell: impl Fn(Notice)) -> Problem {
        let (mut pause, mut has_attached) = (FIRST_PAUSE, false);
        loop {
            match self.dial_in_order(has_attached, &tell).await {
                Err(refusal) => return refusal,
                Ok(None) => {}
                Ok(Some((url, connection))) => {
                    has_attached = true;
                    let since = Instant::now();
                    let (link, received, to_send) = Link::new();
                    let _ = links.send(link).await;
                    tell(Notice::Attached { url: url.clone() });
                    let cause = socket::carry(connection, received, to_send).await;
                    tell(Notice::Away { url, cause: cause.to_string() });
                    if since.elapsed() > HEARTBEAT {
                        pause = FIRST_PAUSE;
                    }
                }
            }
            // Spread out, so that a restarted daemon does not get every executor at once.
            sleep(pause.mul_f64(0.5 + f64::from(getrandom::u32().unwrap_or(0) % 512) / 1024.0)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// Goes on to the next address when one fails or is slow, and keeps the first connection that is granted. The
    /// others are dropped before they have said hello, and so count for nothing.
    ///
    /// Strangers at every address are a mistake at the start. Later, they are more likely a proxy that is being changed.
    async fn dial_in_order(
        &mut self,
        has_attached: bool,
        tell: &impl Fn(Notice),
    ) -> Result<Option<(String, Upgraded)>, Problem> {
        let (count, mut begun, mut strangers) = (self.addresses.len(), 0, HashSet::new());
        let (mut attempts, mut next_at) = (JoinSet::new(), Instant::now());
        loop {
            let (place, dialled) = tokio::select! {
                Some(Ok(ended)) = attempts.join_next() => ended,
                () = sleep_until(next_at) => {
                    attempts.spawn(self.attempt(begun % count));
                    (begun, next_at) = (begun + 1, Instant::now() + HEAD_START);
                    continue;
                }
            };
            let address = &mut self.addresses[place];
            let cause = match dialled {
                Ok(connection) => {
                    address.told = None;
                    return Ok(Some((address.url.clone(), connection)));
                }
                Err(Failure::Refused(problem)) => return Err(problem),
                Err(Failure::Stranger(cause)) => {
                    strangers.insert(place);
                    cause
                }
                Err(Failure::Passing(cause)) => cause,
            };
            if !has_attached && strangers.len() == count {
                let problem = Problem::new("not_a_daemon", format!("{}: {cause}", address.url));
                return Err(
                    problem.hint("check --url, with its scheme and any path that a proxy puts the daemon under")
                );
            }
            if address.told.replace(cause.clone()).as_ref() != Some(&cause) {
                tell(Notice::Away { url: address.url.clone(), cause });
            }
            if begun < count {
                next_at = Instant::now();
            } else if attempts.is_empty() {
                return Ok(None);
            }
        }
    }

    fn attempt(&mut self, place: usize) -> impl Future<Output = (usize, Result<Upgraded, Failure>)> + use<> {
        self.dial.attempt += 1;
        let (address, name, authorization, dial) =
            (self.addresses[place].clone(), self.name.clone(), self.authorization.clone(), self.dial.clone());
        async move {
            let dialled = timeout(ANSWER_PATIENCE, address.dial(&name, &authorization, &dial)).await;
            (place, dialled.unwrap_or_else(|_| Err(Failure::Passing("no answer came".to_owned()))))
        }
    }
}

impl Address {
    fn new(url: &Url) -> Result<Self, Problem> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Client::builder()
            .user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION")))
            .http1_only()
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0)
            .connect_timeout(CONNECT_PATIENCE);
        if is_loopback(url) {
            client = client.no_proxy();
        }
        if url.scheme() == "http" {
            // A machine with no certificates can still do without TLS.
            client = client.tls_certs_only([]);
        }
        let client = client
            .build()
            .map_err(|fault| Problem::new("failed", format!("cannot set up HTTP: {}", root_cause(&fault))))?;
        Ok(Self { url: url.as_str().trim_end_matches('/').to_owned(), client, told: None })
    }

    async fn dial(&self, name: &str, authorization: &HeaderValue, dial: &Dial) -> Result<Upgraded, Failure> {
        let passing = |fault: reqwest::Error| Failure::Passing(root_cause(&fault));
        let key = generate_key();
        let request = self
            .client
            .get(format!("{}/executors/{name}/link", self.url))
            .query(dial)
            .header(header::AUTHORIZATION, authorization)
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        let response = request.send().await.map_err(passing)?;
        let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
        if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
            return Err(judge(response).await);
        }
        response.upgrade().await.map_err(passing)
    }
}

async fn judge(mut response: Response) -> Failure {
    let status = response.status();
    let mut body = Vec::new();
    while body.len() < MAX_REFUSAL_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let passes =
        status.is_server_error() || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
    match serde_json::from_slice::<ErrorReply>(&body).map(|reply| reply.error) {
        Ok(problem) if passes || problem.code == "late_attach" => Failure::Passing(problem.message),
        Ok(problem) if status == StatusCode::NOT_FOUND => Failure::Stranger(problem.message),
        Ok(problem) => Failure::Refused(problem),
        Err(_) if passes => Failure::Passing(format!("the answer is {status}")),
        Err(_) => Failure::Stranger(format!("the answer is {status}, and not a Sayso daemon's")),
    }
}
