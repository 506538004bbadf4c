//! Where notifications go, and how that is going.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushState {
    /// The `applicationServerKey` to subscribe with, in base64url.
    pub public_key: String,
    /// Whether the caller's token has a subscription.
    pub subscribed: bool,
}

/// What a browser's `PushSubscription.toJSON()` gives. Browsers may add fields, so unknown ones are skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushSubscription {
    pub endpoint: String,
    pub keys: PushKeys,
}

/// Both are in base64url.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotifyTarget {
    /// Its name in the settings, or `device:` and a token's id.
    pub name: String,
    /// `webhook`, `ntfy`, `slack`, `command` or `push`.
    pub kind: String,
    /// The host, the program or the device's name. Never a whole URL, which may be a secret.
    pub destination: String,
    /// How many notifications are still to be sent to it.
    pub waiting: u64,
    pub last_tried_at: Option<Timestamp>,
    /// Why the last try failed, or why the next would.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotifyTargetList {
    pub targets: Vec<NotifyTarget>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNotifyTest {
    /// By default, every target in the settings and every device of the caller's owner.
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotifyTest {
    pub target: String,
    /// Null if the target took it.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotifyTestList {
    pub tests: Vec<NotifyTest>,
}
