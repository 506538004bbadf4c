//! Encrypts a push for one browser, as RFC 8291 says: the service that carries it cannot read it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral};
use ring::error::Unspecified;
use ring::hkdf::{HKDF_SHA256, KeyType, Prk, Salt};
use ring::rand::{SystemRandom, generate};
use sayso_core::api::PushKeys;

const RECORD_SIZE: u32 = 4096;
const AUTH_BYTES: usize = 16;
/// Ends the last record, and there is only one.
const DELIMITER: u8 = 2;

/// Fails if the browser's keys are not what they should be.
pub fn encrypt(keys: &PushKeys, message: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let decode = |text: &str| URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).map_err(|_| Unspecified);
    let (theirs, auth) =
        (decode(&keys.p256dh)?, <[u8; AUTH_BYTES]>::try_from(decode(&keys.auth)?).or(Err(Unspecified))?);
    let chance = SystemRandom::new();
    let private = EphemeralPrivateKey::generate(&ECDH_P256, &chance)?;
    let ours = private.compute_public_key()?;
    let shared = agree_ephemeral(private, &UnparsedPublicKey::new(&ECDH_P256, &theirs), |secret| {
        Salt::new(HKDF_SHA256, &auth).extract(secret)
    })?;
    let material: [u8; 32] = derive(&shared, &[b"WebPush: info\0", &theirs, ours.as_ref()])?;

    let salt: [u8; 16] = generate(&chance)?.expose();
    let salted = Salt::new(HKDF_SHA256, &salt).extract(&material);
    let key: [u8; 16] = derive(&salted, &[b"Content-Encoding: aes128gcm\0"])?;
    let nonce: [u8; NONCE_LEN] = derive(&salted, &[b"Content-Encoding: nonce\0"])?;
    let mut record = [message, &[DELIMITER]].concat();
    let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?);
    key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut record)?;
    Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &[ours.as_ref().len() as u8], ours.as_ref(), &record].concat())
}

fn derive<const N: usize>(from: &Prk, info: &[&[u8]]) -> Result<[u8; N], Unspecified> {
    struct Length(usize);

    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }

    let mut derived = [0; N];
    from.expand(info, Length(N))?.fill(&mut derived)?;
    Ok(derived)
}
