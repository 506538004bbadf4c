//! The key by which push services know this installation (VAPID, RFC 8292). A subscription is bound to it, so it is
//! kept in the database, where all nodes and any backup have the same.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::error::Unspecified;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::json;

use crate::clock;
use crate::store::{Result, Store, StoreError};

/// Services refuse more than a day, and clocks differ.
const SIGNATURE_LIFE: Duration = Duration::from_secs(12 * 3600);

pub struct Identity(EcdsaKeyPair);

impl Identity {
    /// Makes it if there is none.
    pub async fn load(store: &Store) -> Result<Self> {
        let chance = SystemRandom::new();
        let fresh = EcdsaKeyPair::generate_pkcs8(&ES256, &chance).expect("the system gives random bytes");
        let kept = URL_SAFE_NO_PAD.decode(store.shared_key("push", URL_SAFE_NO_PAD.encode(fresh)).await?);
        let pair = kept.ok().and_then(|kept| EcdsaKeyPair::from_pkcs8(&ES256, &kept, &chance).ok());
        pair.map(Self).ok_or_else(|| StoreError::Unreadable("the key for pushes is damaged".to_owned()))
    }

    pub fn public_key(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.0.public_key())
    }

    /// The `Authorization` header for the service at `origin`.
    pub fn authorization(&self, origin: &str, contact: &str) -> std::result::Result<String, Unspecified> {
        let claims = json!({"aud": origin, "exp": clock::now().plus(SIGNATURE_LIFE).millis() / 1000, "sub": contact});
        let signed =
            [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let signed = signed.join(".");
        let signature = URL_SAFE_NO_PAD.encode(self.0.sign(&SystemRandom::new(), signed.as_bytes())?);
        Ok(format!("vapid t={signed}.{signature}, k={}", self.public_key()))
    }
}
