//! Who may call: tokens, their owners and their roles.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::id::TokenId;
use crate::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Admin,
    /// Works in its owner's sessions.
    Member,
    /// Sees and answers every session's requests, but starts nothing.
    Approver,
    /// Reads its owner's sessions.
    Viewer,
    /// Only attaches an executor.
    Executor,
    /// Only reads `/metrics`.
    Monitor,
}

/// Who a request comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Caller {
    pub token_id: TokenId,
    pub owner: String,
    pub role: Role,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// By default `owner:` and the hex SHA-256 of the token. From a member, the member's own.
    pub owner: Option<String>,
    /// `member` by default. A member may make only `executor` tokens.
    pub role: Option<Role>,
    /// What it is for, such as `phone`.
    pub name: Option<String>,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub token_id: TokenId,
    /// The secret. Only the reply that makes the token has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub name: Option<String>,
    pub owner: String,
    pub role: Role,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// For the role `executor`: an admin made it, so it serves everyone's sessions and not only its owner's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub serves_everyone: bool,
    /// Whether a device got it with a code.
    #[serde(default)]
    pub paired: bool,
    /// For a paired device: the token that it goes back to, which is itself no device's. Revoking that revokes this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paired_by: Option<TokenId>,
}

impl Token {
    /// Why it no longer works, if it does not.
    pub fn lapse(&self, now: Timestamp) -> Option<&'static str> {
        let has_expired = self.expires_at.is_some_and(|at| at <= now);
        self.revoked_at.map(|_| "the token has been revoked").or(has_expired.then_some("the token has expired"))
    }

    /// The one owner whose sessions its executor serves.
    pub fn serves(&self) -> Option<&str> {
        (!self.serves_everyone).then_some(&self.owner)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TokenQuery {
    pub id_prefix: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// The tokens that have not been revoked, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenList {
    pub tokens: Vec<Token>,
    pub next_cursor: Option<String>,
}
