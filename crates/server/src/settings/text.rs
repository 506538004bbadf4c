//! Reads a file that a person wrote, whichever editor saved it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::SettingsError;

const MAX_MIB: u64 = 4;

/// Takes UTF-8, with or without a byte order mark, and UTF-16 with one. The error is a clause about "it".
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => str::from_utf8(rest).map(str::to_owned).map_err(|fault| {
            let line = rest[..fault.valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("line {line} is not UTF-8")
        })?,
    };
    if text.contains('\0') {
        return Err("it is binary, or UTF-16 with no byte order mark".to_owned());
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>();
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| "it starts as UTF-16 but does not go on so".to_owned())
}

/// A missing file reads as an empty one.
pub(super) fn read(file: &Path) -> Result<String, SettingsError> {
    let fault = |cause: &str, hint| SettingsError::new(file, None, cause, hint);
    let unreadable = |cause: io::Error| fault(&format!("cannot read it: {cause}"), "check its owner and permissions");
    match fs::metadata(file) {
        Ok(found) if found.is_file() => {}
        Ok(_) => return Err(fault("it is not a regular file", "replace it with a TOML file, or remove it")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(unreadable(cause)),
        Err(_) if file.is_symlink() => return Err(fault("it is a link to nothing", "mend the link, or remove it")),
        Err(_) => return Ok(String::new()),
    }
    let (mut bytes, limit) = (Vec::new(), MAX_MIB << 20);
    File::open(file).and_then(|opened| opened.take(limit + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(fault(&format!("it is larger than {MAX_MIB} MiB"), "check that it is the right file"));
    }
    decode(&bytes).map_err(|cause| fault(&cause, "save it as UTF-8"))
}
