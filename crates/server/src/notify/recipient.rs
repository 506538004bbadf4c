//! Who can be notified just now: the targets in the settings, and the devices whose tokens still work.

use std::time::Duration;

use reqwest::Url;
use sayso_core::api::{PushSubscription, Role, Token};
use sayso_core::id::TokenId;

use super::{Notifier, push};
use crate::clock;
use crate::settings::Target;
use crate::store::{DEVICE, Result};

pub enum Recipient {
    Target(Target),
    Device { token: Token, subscription: PushSubscription },
}

impl Recipient {
    pub fn name(&self) -> String {
        match self {
            Self::Target(target) => target.name.clone(),
            Self::Device { token, .. } => format!("{DEVICE}{}", token.token_id),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Target(target) => target.kind.name(),
            Self::Device { .. } => "push",
        }
    }

    pub fn destination(&self) -> String {
        match self {
            Self::Target(Target { url: Some(url), .. }) => {
                Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
            }
            Self::Target(target) => target.command.first().cloned().unwrap_or_default(),
            Self::Device { token, .. } => format!("{} of {}", token.name.as_deref().unwrap_or("a device"), token.owner),
        }
    }

    pub fn may_see(&self, owner: &str) -> bool {
        match self {
            Self::Target(target) => target.hears_of(owner),
            Self::Device { token, .. } => token.owner == owner || matches!(token.role, Role::Admin | Role::Approver),
        }
    }
}

impl Notifier {
    pub async fn recipient(&self, name: &str) -> Result<Option<Recipient>> {
        match name.strip_prefix(DEVICE) {
            Some(token_id) => self.device(&token_id.into()).await,
            None => {
                let settings = self.runtime.settings.current();
                Ok(settings.notify.iter().find(|target| target.name == name).cloned().map(Recipient::Target))
            }
        }
    }

    pub async fn recipients(&self) -> Result<Vec<Recipient>> {
        let mut all: Vec<_> = self.runtime.settings.current().notify.iter().cloned().map(Recipient::Target).collect();
        for token_id in self.runtime.store.subscribers(None).await? {
            all.extend(self.device(&token_id).await?);
        }
        Ok(all)
    }

    /// A subscription that may no longer be used is removed.
    pub async fn device(&self, token_id: &TokenId) -> Result<Option<Recipient>> {
        let store = &self.runtime.store;
        let Some(subscription) = store.subscription(token_id).await? else { return Ok(None) };
        let is_usable = |token: &Token| {
            let is_allowed = |url| push::may_post_to(&url, token.role, &self.runtime.settings.current().push);
            token.lapse(clock::now()).is_none() && Url::parse(&subscription.endpoint).is_ok_and(is_allowed)
        };
        match store.token(token_id).await?.filter(is_usable) {
            Some(token) => Ok(Some(Recipient::Device { token, subscription })),
            None => store.unsubscribe(token_id).await.map(|()| None),
        }
    }

    /// How long after an event the recipient is first told.
    pub(super) fn delay(&self, recipient: &Recipient) -> Duration {
        let seconds = match recipient {
            Recipient::Target(target) => target.after_seconds,
            Recipient::Device { .. } => self.runtime.settings.current().push.after_seconds,
        };
        Duration::from_secs(seconds.into())
    }
}
