//! Opaque ids, one type for each kind of thing. They are random from the first character, so a short prefix is unique.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: usize = 20;
const SHORT_LENGTH: usize = 8;

/// Makes ids from a seed, so that the core needs no randomness of its own.
#[derive(Debug)]
pub struct Ids {
    seed: [u8; 16],
    made: u64,
}

impl Ids {
    pub fn from_seed(seed: [u8; 16]) -> Self {
        Self { seed, made: 0 }
    }

    pub fn fresh<T: From<String>>(&mut self) -> T {
        self.made += 1;
        let digest = Sha256::new().chain_update(self.seed).chain_update(self.made.to_le_bytes()).finalize();
        spell(&digest)
    }
}

macro_rules! id_types {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The prefix that people see and type.
            pub fn short(&self) -> &str {
                self.0.get(..SHORT_LENGTH).unwrap_or(&self.0)
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

id_types! {
    SessionId,
    TurnId,
    MessageId,
    ToolCallId,
    /// Names one prompt to an outside agent, up to its reply.
    RunId,
    InteractionId,
    GrantId,
    TokenId,
    CheckpointId,
    SnapshotId,
    /// Names one upload or download between a daemon and an executor.
    TransferId,
    /// Names an executor's memory of the calls that it was sent. It changes whenever that memory is lost.
    Incarnation,
}

impl SessionId {
    /// A subagent's id ends in its root's, so a tree is found without a look-up.
    pub fn child(&self, call: &ToolCallId) -> Self {
        Self(derived::<String>(&format!("{self} {call}")) + self.root().as_str())
    }

    pub fn root(&self) -> Self {
        Self(self.0.get(LENGTH..).filter(|root| root.len() == LENGTH).unwrap_or(&self.0).to_owned())
    }
}

impl RunId {
    /// The name under which its executor notes the files and remembers it, as it does a call.
    pub fn as_call(&self) -> ToolCallId {
        ToolCallId(self.0.clone())
    }
}

/// An id that is the same whenever it is made from the same name.
pub fn derived<T: From<String>>(name: &str) -> T {
    spell(&Sha256::digest(name))
}

fn spell<T: From<String>>(digest: &[u8]) -> T {
    T::from(digest[..LENGTH].iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
}

/// The hex SHA-256 of `bytes`.
pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use std::collections::HashSet;

    use super::*;

    #[test]
    fn short_prefixes_are_unique() {
        let mut ids = Ids::from_seed([7; 16]);
        let prefixes: HashSet<String> = (0..10_000).map(|_| ids.fresh::<SessionId>().short().to_owned()).collect();
        assert_eq!(prefixes.len(), 10_000);
    }

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_descendants_id_leads_to_its_root_and_any_other_text_to_its_own_end(
            seed: [u8; 16],
            depth in 0..4_u8,
            typed in vec(select(&["a", "é", "0123456789"]), 0..9),
        ) {
            let mut ids = Ids::from_seed(seed);
            let root: SessionId = ids.fresh();
            prop_assert_eq!((0..depth).fold(root.clone(), |parent, _| parent.child(&ids.fresh())).root(), root);
            let typed = SessionId::from(typed.concat());
            prop_assert!(typed.0.starts_with(typed.short()) && typed.0.ends_with(&typed.root().0));
        }
    }
}
