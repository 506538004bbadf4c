//! Ids and secrets, from the system's randomness.

use sayso_core::id::{Ids, sha256_hex};

pub fn ids() -> Ids {
    Ids::from_seed(bytes())
}

/// The prefix lets secret scanners, and people, tell what it is.
pub fn token() -> String {
    format!("sayso_{}", sha256_hex(&bytes::<32>()))
}

fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}
