//! Keys that `sayso login` stores: one private file for each provider, read at each use.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::BUILT_IN;
use crate::home::{Home, write_private};
use crate::settings::{Settings, check_url, is_provider_name};

const MAX_KEY_BYTES: usize = 16 * 1024;

/// Has no `Debug`, so that it cannot be logged.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub key: String,
    pub base_url: Option<String>,
}

/// `base_url` is the server that the key is for. With none, the key goes wherever the daemon's environment says.
pub fn store(home: &Home, provider: &str, key: &str, base_url: Option<&str>) -> io::Result<()> {
    let key = key.trim();
    if !is_well_formed(key) {
        return Err(invalid("that is not a key: a key is one word of visible ASCII characters, up to 16 KiB"));
    }
    if let Some(Err((cause, hint))) = base_url.map(check_url) {
        return Err(invalid(&format!("the base URL {cause}; {hint}")));
    }
    let file = file(home, provider)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder(home))?;
    write_private(&file, &serde_json::to_vec(&Stored { key: key.to_owned(), base_url: base_url.map(str::to_owned) })?)
}

/// Whether there was a key to remove.
pub fn remove(home: &Home, provider: &str) -> io::Result<bool> {
    match fs::remove_file(file(home, provider)?) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Tells two keys apart without showing either.
pub fn fingerprint(key: &str) -> String {
    Sha256::digest(key.trim()).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

/// Each provider that takes a key from the environment, with the variable's name.
pub fn variables(settings: &Settings) -> Vec<(String, String)> {
    let chosen = |name: &str| settings.providers.get(name).and_then(|provider| provider.api_key_env.clone());
    let usual = BUILT_IN.iter().filter(|built_in| chosen(built_in.name).is_none());
    let usual = usual.map(|built_in| (built_in.name.to_owned(), built_in.key_variable.to_owned()));
    usual.chain(settings.providers.keys().filter_map(|name| Some((name.clone(), chosen(name)?)))).collect()
}

/// The variable that moves a built-in provider to another server.
pub fn base_url_variable(provider: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|built_in| built_in.name == provider).map(|built_in| built_in.base_url_variable)
}

/// Where a built-in provider is when nothing moves it.
pub fn usual_base_url(provider: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|built_in| built_in.name == provider).map(|built_in| built_in.base_url)
}

pub(super) fn read(home: &Home, provider: &str) -> io::Result<Option<Stored>> {
    match fs::read(file(home, provider)?) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| invalid("the file is damaged")),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Whether it can go into a header.
pub(super) fn is_well_formed(key: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_graphic())
}

fn folder(home: &Home) -> PathBuf {
    home.data().join("keys")
}

fn file(home: &Home, provider: &str) -> io::Result<PathBuf> {
    if !is_provider_name(provider) {
        return Err(invalid("a provider's name is up to 64 letters, digits, - and _"));
    }
    Ok(folder(home).join(format!("{provider}.json")))
}

fn invalid(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}
