//! Turns a token into a caller. Neither loopback nor the peer's user counts for anything: an agent has both.

use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use sayso_core::api::{Caller, Role};
use sayso_core::id::sha256_hex;
use tokio::sync::watch;
use tokio::time::timeout;

use super::cluster::FromNode;
use super::error::{ApiError, Result};
use super::sign_ins::SignIns;
use super::{App, Shared};
use crate::home::{Home, write_private};
use crate::store::{Store, StoreError};
use crate::{chance, clock};

/// The id and the owner of the local CLI's token.
const LOCAL: &str = "local";
/// The id of `SAYSO_ADMIN_TOKEN`.
const ADMIN: &str = "admin";
const EXPIRY_CHECK: Duration = Duration::from_secs(30);

/// The two tokens that the database does not hold, as hashes.
pub struct Tokens {
    local: String,
    admin: Option<String>,
    sign_ins: Mutex<SignIns>,
    code_guesses: Mutex<SignIns>,
    /// Where `SAYSO_ADMIN_TOKEN` has been used. A lockout spares these.
    admin_addresses: Mutex<HashSet<IpAddr>>,
    revoked: watch::Sender<()>,
}

impl Tokens {
    /// Makes the local token if there is none.
    pub fn load(home: &Home) -> io::Result<Self> {
        let hash = |token: &str| {
            Some(token.trim()).filter(|token| !token.is_empty()).map(|token| sha256_hex(token.as_bytes()))
        };
        let local = match std::fs::read_to_string(home.token_file()).ok().as_deref().and_then(hash) {
            Some(kept) => kept,
            None => {
                let token = chance::token();
                write_private(&home.token_file(), token.as_bytes())?;
                sha256_hex(token.as_bytes())
            }
        };
        let admin = std::env::var("SAYSO_ADMIN_TOKEN").ok().as_deref().and_then(hash);
        Ok(Self {
            local,
            admin,
            sign_ins: Mutex::default(),
            code_guesses: Mutex::default(),
            admin_addresses: Mutex::default(),
            revoked: Default::default(),
        })
    }

    /// Neither can be revoked, so replacing one ends the devices that it paired. A daemon that was started without
    /// `SAYSO_ADMIN_TOKEN`, as any shell may start one, has not replaced it.
    pub async fn revoke_devices_of_replaced(&self, home: &Home, store: &Store) -> std::result::Result<(), StoreError> {
        store.revoke_if_replaced(LOCAL.into(), &home.id()?, self.local.clone(), clock::now()).await?;
        let Some(admin) = &self.admin else { return Ok(()) };
        store.revoke_of_former_owners(ADMIN.into(), owner_label(admin), clock::now()).await
    }

    /// Counts a try at a pairing code as wrong before it is looked up, so that tries at once cannot outrun the limit.
    pub(super) fn guess_code(&self, address: IpAddr) -> Result<()> {
        let mut guesses = self.code_guesses.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(wait) = guesses.lockout(address, Instant::now()) else {
            guesses.guess(address, Instant::now());
            return Ok(());
        };
        Err(locked_out("codes", wait).hint("try again in a minute"))
    }

    pub(super) fn code_was_right(&self, address: IpAddr) {
        self.code_guesses.lock().unwrap_or_else(PoisonError::into_inner).forgive_guess(address);
    }
}

/// The owner of a token that was given none.
pub fn owner_label(token_hash: &str) -> String {
    format!("owner:{token_hash}")
}

pub async fn authenticate(
    State(app): Shared,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    if request.extensions().get::<FromNode>().is_some() {
        return Ok(next.run(request).await);
    }
    let token = presented(request.headers()).ok_or_else(|| {
        unauthorized("this route needs a token")
            .hint("send `Authorization: Bearer TOKEN`; `sayso token create` makes one")
    })?;
    let caller = app.identify(&sha256_hex(token), peer.ip()).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub(super) fn presented(headers: &HeaderMap) -> Option<&[u8]> {
    let bearer = headers.get(header::AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.as_bytes().split_at_checked("Bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then_some(token)
    });
    bearer.or_else(|| Some(headers.get("x-api-key")?.as_bytes())).map(<[u8]>::trim_ascii)
}

fn unauthorized(message: &str) -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
}

fn locked_out(guesses: &str, wait: Duration) -> ApiError {
    let message = format!("too many wrong {guesses} have come from this address");
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too_many_failures", message).retry_after(wait.as_secs() + 1)
}

impl App {
    /// Hashes are compared, so the time taken tells nothing of a token. The tokens that Sayso makes cannot be
    /// guessed and pass a lockout, or anyone behind the same proxy could shut everyone out.
    async fn identify(&self, hash: &str, address: IpAddr) -> Result<Caller> {
        let tokens = &self.tokens;
        let admin = |id: &str, owner| Caller { token_id: id.into(), owner, role: Role::Admin, expires_at: None };
        if hash == tokens.local {
            return Ok(admin(LOCAL, LOCAL.to_owned()));
        }
        if let Some(token) = self.runtime.store.token_with_hash(hash).await? {
            return match token.lapse(clock::now()) {
                Some(reason) => Err(unauthorized(reason).hint("ask an admin for a new one")),
                None => Ok(Caller {
                    token_id: token.token_id,
                    owner: token.owner,
                    role: token.role,
                    expires_at: token.expires_at,
                }),
            };
        }
        let mut sign_ins = tokens.sign_ins.lock().unwrap_or_else(PoisonError::into_inner);
        let lockout = sign_ins.lockout(address, Instant::now());
        if tokens.admin.as_deref() == Some(hash) {
            let mut known = tokens.admin_addresses.lock().unwrap_or_else(PoisonError::into_inner);
            if lockout.is_none() || known.contains(&address) {
                known.insert(address);
                return Ok(admin(ADMIN, owner_label(hash)));
            }
        }
        if let Some(wait) = lockout {
            return Err(locked_out("tokens", wait).hint("check the token, and try again in a minute"));
        }
        sign_ins.fail(address, hash, Instant::now());
        Err(unauthorized("the token is not known to this daemon").hint("check SAYSO_TOKEN and SAYSO_URL"))
    }

    pub(super) fn announce_revocation(&self) {
        self.tokens.revoked.send_replace(());
        self.runtime.cluster.iter().for_each(|cluster| cluster.wake_all());
    }

    pub(super) async fn follow_other_nodes_revocations(self: Arc<Self>) {
        if let Some(cluster) = &self.runtime.cluster {
            cluster.watch_revocations(|| self.tokens.revoked.send_replace(())).await;
        }
    }

    /// Returns when the caller's token is revoked or expires.
    pub(super) async fn token_lapsed(self: Arc<Self>, caller: Caller) {
        if [LOCAL, ADMIN].contains(&caller.token_id.as_str()) {
            return std::future::pending().await;
        }
        let mut revoked = self.tokens.revoked.subscribe();
        while self
            .runtime
            .store
            .token(&caller.token_id)
            .await
            .is_ok_and(|token| token.is_some_and(|token| token.lapse(clock::now()).is_none()))
        {
            match caller.expires_at {
                Some(at) => drop(timeout(at.since(clock::now()).min(EXPIRY_CHECK), revoked.changed()).await),
                None => drop(revoked.changed().await),
            }
        }
    }
}
