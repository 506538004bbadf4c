//! A target's secret. A file is read at each use, so it does not matter which shell started the daemon.

use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::settings::{Target, decode};

const MAX_BYTES: u64 = 4096;

/// `None` if the target names no secret. No error holds any of it.
pub fn read(target: &Target, settings_file: &Path) -> Result<Option<String>, String> {
    let (secret, source) = match (&target.secret_env, &target.secret_file) {
        (Some(name), _) => {
            let hint = "set it and run `sayso restart`, or use `secret_file`";
            (std::env::var(name).map_err(|_| format!("the daemon has no {name} in its environment; {hint}"))?, name)
        }
        (None, Some(file)) => {
            let path = match file.strip_prefix("~/").zip(std::env::home_dir()) {
                Some((rest, user)) => user.join(rest),
                None => settings_file.parent().unwrap_or(settings_file).join(file),
            };
            (read_file(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?, file)
        }
        (None, None) => return Ok(None),
    };
    let secret = secret.trim();
    if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!("{source} must hold the secret alone, as one word"));
    }
    Ok(Some(secret.to_owned()))
}

/// A pipe or an endless file cannot hold the daemon up.
fn read_file(path: &Path) -> std::io::Result<String> {
    let file =
        std::fs::File::options().read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32).open(path)?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    decode(&bytes).map_err(std::io::Error::other)
}
