//! Signing a device in with a code.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Role;
use crate::time::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPairing {
    /// By default the caller's own, and never more.
    pub role: Option<Role>,
    /// What to call the device. It comes before the name that the device gives itself.
    pub name: Option<String>,
    /// The page of the web UI to open after signing in, such as `/inbox`.
    pub next: Option<String>,
}

/// The reply to a repeated request lacks `code`, `url` and `qr`, since they are kept nowhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pairing {
    /// Good for one use. Case and dashes do not matter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The web UI, with the code in the fragment, which a browser sends to no server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// `url` as a QR code with no margin: rows in which `1` is a dark square and `0` a light one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qr: Option<Vec<String>>,
    pub role: Role,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub code: String,
    /// What the device calls itself.
    pub name: Option<String>,
}

impl Role {
    /// Whether `other` may do nothing that this role may not.
    pub fn includes(self, other: Self) -> bool {
        match self {
            Self::Admin => true,
            Self::Member | Self::Approver => other == self || other == Self::Viewer,
            Self::Viewer | Self::Executor | Self::Monitor => other == self,
        }
    }
}
