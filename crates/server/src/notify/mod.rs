//! Tells people that a request waits, or that a turn has ended. `routing` fills the outbox in the event's own
//! transaction and `dispatch` empties it, so no turn ever waits for a notification, and no crash loses one.

mod command;
mod dispatch;
mod notice;
mod ntfy;
mod post;
pub mod push;
mod recipient;
mod routing;
mod secret;
mod slack;
mod webhook;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{StatusCode, Url};
use sayso_core::api::{NotifyTarget, NotifyTest};
use sayso_core::id::SessionId;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use self::notice::Notice;
use self::post::{Undelivered, post};
use self::push::Identity;
pub use self::recipient::Recipient;
use crate::clock;
use crate::outbound::Clients;
use crate::runtime::Runtime;
use crate::settings::{Settings, Target, TargetKind};
use crate::store::Result;

const SEND_PATIENCE: Duration = Duration::from_secs(10);
const LEASE: Duration = SEND_PATIENCE.saturating_add(Duration::from_secs(5));

pub struct Notifier {
    runtime: Arc<Runtime>,
    /// Where the daemon listens.
    address: SocketAddr,
    clients: Clients,
    identity: OnceCell<Identity>,
}

impl Notifier {
    /// Must come before the first commit, which would otherwise notify nobody.
    pub fn start(runtime: Arc<Runtime>, address: SocketAddr) -> Arc<Self> {
        let settings = runtime.settings.clone();
        runtime.store.post_by(move |decided| routing::postings(&settings, decided));
        let notifier = Arc::new(Self { runtime, address, clients: Clients::default(), identity: OnceCell::new() });
        tokio::spawn(dispatch::run(notifier.clone()));
        notifier
    }

    pub async fn identity(&self) -> Result<&Identity> {
        self.identity.get_or_try_init(|| Identity::load(&self.runtime.store)).await
    }

    /// Sends a message at once, past the outbox.
    pub async fn test(&self, recipient: &Recipient) -> Result<NotifyTest> {
        let outcome = self.send(recipient, &Notice::test(&self.ui_url())).await;
        self.note(recipient, &outcome).await?;
        Ok(NotifyTest { target: recipient.name(), error: outcome.err().map(|failure| failure.cause) })
    }

    pub async fn report(&self) -> Result<Vec<NotifyTarget>> {
        let mut standings = self.runtime.store.standings().await?;
        let describe = |recipient: Recipient| {
            let standing = standings.remove(&recipient.name()).unwrap_or_default();
            let unusable = match &recipient {
                Recipient::Target(target) => self.check_secret(target).err(),
                Recipient::Device { .. } => None,
            };
            NotifyTarget {
                name: recipient.name(),
                kind: recipient.kind().to_owned(),
                destination: recipient.destination(),
                waiting: standing.waiting,
                last_tried_at: standing.last_tried_at,
                error: unusable.or(standing.error),
            }
        };
        Ok(self.recipients().await?.into_iter().map(describe).collect())
    }

    fn ui_url(&self) -> String {
        let host = if self.address.ip().is_unspecified() {
            format!("127.0.0.1:{}", self.address.port())
        } else {
            self.address.to_string()
        };
        ui_url(&self.runtime.settings.current(), &host)
    }

    async fn send(&self, recipient: &Recipient, notice: &Notice) -> std::result::Result<(), Undelivered> {
        let sending = async {
            match recipient {
                Recipient::Target(target) => self.send_to_target(target, notice).await,
                Recipient::Device { subscription, .. } => {
                    let identity = self.identity().await.map_err(|fault| fault.to_string())?;
                    push::send(&self.clients, identity, &self.runtime.settings.current(), subscription, notice).await
                }
            }
        };
        let late = |_| format!("it did not finish within {} seconds", SEND_PATIENCE.as_secs());
        timeout(SEND_PATIENCE, sending).await.map_err(late)?
    }

    async fn send_to_target(&self, target: &Target, notice: &Notice) -> std::result::Result<(), Undelivered> {
        let secret = secret::read(target, self.runtime.settings.file())?;
        let (url, has_details) = (target.url.as_deref().unwrap_or_default(), target.details.unwrap_or(true));
        match target.kind {
            TargetKind::Webhook => {
                let key = secret.as_deref().map(webhook::key).transpose()?;
                post(&self.clients, url, |request| webhook::fill(request, notice, key)).await
            }
            TargetKind::Ntfy => {
                post(&self.clients, url, |request| ntfy::fill(request, notice, has_details, secret)).await
            }
            TargetKind::Slack => {
                post(&self.clients, url, |request| request.json(&slack::message(notice, has_details))).await
            }
            TargetKind::Command => Ok(command::run(&target.command, notice).await?),
        }
    }

    fn check_secret(&self, target: &Target) -> std::result::Result<(), String> {
        let secret = secret::read(target, self.runtime.settings.file())?;
        secret.filter(|_| target.kind == TargetKind::Webhook).map_or(Ok(()), |secret| webhook::key(&secret).map(drop))
    }

    /// Keeps the outcome for `report`, and forgets a subscription that its service no longer knows.
    async fn note(&self, recipient: &Recipient, outcome: &std::result::Result<(), Undelivered>) -> Result<()> {
        let (store, failure) = (&self.runtime.store, outcome.as_ref().err());
        if failure.is_none() {
            // What piled up while the target was down need not sit out its pause. One that is leased is due sooner.
            let now = clock::now();
            store.hasten(recipient.name(), now, now.plus(LEASE * 2)).await?;
        }
        match (recipient, failure.and_then(|failure| failure.status)) {
            (Recipient::Device { token, .. }, Some(StatusCode::NOT_FOUND | StatusCode::GONE)) => {
                tracing::info!("the push subscription of {} has ended", recipient.name());
                store.unsubscribe(&token.token_id).await
            }
            _ => {
                store.note_delivery(recipient.name(), clock::now(), failure.map(|failure| failure.cause.clone())).await
            }
        }
    }
}

/// Where a browser finds the web UI: under `public_url`, or else at `host`.
pub fn ui_url(settings: &Settings, host: &str) -> String {
    match settings.server.public_url.as_deref().and_then(|url| Url::parse(url).ok()) {
        Some(url) => format!("{}{}/ui/", url.origin().ascii_serialization(), url.path().trim_end_matches('/')),
        None => format!("http://{host}/ui/"),
    }
}

/// Sends nothing about this event after all. The outbox is shared, so it does not matter which node would have.
pub fn call_off(runtime: Arc<Runtime>, session_id: SessionId, seq: u64) {
    tokio::spawn(async move {
        if let Err(fault) = runtime.store.call_off(&session_id, seq).await {
            tracing::warn!("a turn's end may be notified though it was watched: {fault}");
        }
    });
}
