//! How an executor on another machine carries the protocol over a WebSocket.
//! The lines are cut into small binary messages, so that a long one on a slow link is never taken for silence.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::protocol::MAX_MESSAGE_BYTES;

/// The largest WebSocket message.
pub const PIECE_BYTES: usize = 32 * 1024;
/// Each end pings this often.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// An end that hears nothing for this long drops the link.
pub const SILENCE: Duration = Duration::from_secs(5);
const MAX_NAME_BYTES: usize = 63;

/// What an executor says of itself as it dials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Dial {
    /// The version of the executor protocol.
    pub protocol: u32,
    /// Random, and the same for as long as the process lives.
    pub process: u64,
    /// Rises with each of the process's attempts. One that arrives after a later one is refused.
    pub attempt: u64,
}

/// A name is also a folder and a part of a URL. The error is a sentence.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    if name == "local" {
        return Err("the name `local` belongs to the daemon's own executor".to_owned());
    }
    if name.len() > MAX_NAME_BYTES
        || !name.starts_with(is_plain)
        || !name.chars().all(|c| is_plain(c) || "-_.".contains(c))
    {
        return Err(format!(
            "an executor's name is 1 to {MAX_NAME_BYTES} of a-z, 0-9, `-`, `_` and `.`, and starts with a letter or a digit"
        ));
    }
    Ok(())
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a message is longer than {MAX_MESSAGE_BYTES} bytes")]
pub struct TooLong;

/// Puts pieces together again.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    /// Gives the lines that this piece completes.
    pub fn push(&mut self, piece: &[u8]) -> Result<Vec<Vec<u8>>, TooLong> {
        let mut lines = Vec::new();
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            if self.unfinished.len() + part.len() > MAX_MESSAGE_BYTES {
                return Err(TooLong);
            }
            self.unfinished.extend_from_slice(part);
            if part.ends_with(b"\n") {
                lines.push(std::mem::take(&mut self.unfinished));
            }
        }
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_out_whole_however_they_are_cut() {
        for size in 1..12 {
            let mut lines = Lines::default();
            let found: Vec<_> = b"one\ntwo\nthr".chunks(size).flat_map(|piece| lines.push(piece).unwrap()).collect();
            assert_eq!(found, [b"one\n", b"two\n"]);
        }
    }

    #[test]
    fn a_line_with_no_end_is_not_held_for_ever() {
        let mut lines = Lines { unfinished: vec![b' '; MAX_MESSAGE_BYTES] };
        assert_eq!(lines.push(b" "), Err(TooLong));
    }

    #[test]
    fn a_name_cannot_leave_its_folder_or_pass_for_another() {
        assert_eq!(check_name("big-box.lan_2"), Ok(()));
        for name in ["", "local", "Local", "..", "-x", "a/b", "a b", "a\n", "b\u{43e}x", &"a".repeat(64)] {
            assert!(check_name(name).is_err(), "{name:?}");
        }
    }
}
