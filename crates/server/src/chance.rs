//! Ids and secrets, from the system's randomness.

use sayso_core::id::{Ids, sha256_hex};

pub fn ids() -> Ids {
    Ids::from_seed(bytes())
}

/// It lets secret scanners, and people, tell what a token is.
pub const TOKEN_PREFIX: &str = "sayso_";

pub fn token() -> String {
    format!("{TOKEN_PREFIX}{}", sha256_hex(&bytes::<32>()))
}

/// Sixty bits that a person can type, such as `7K2M-9QXD-4TRB`.
pub fn code() -> String {
    let symbols = bytes::<12>().map(|byte| char::from(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ"[usize::from(byte % 32)]));
    symbols.chunks(4).map(String::from_iter).collect::<Vec<_>>().join("-")
}

fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}
