//! Copies content, and learns its hash and size on the way.

use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

use super::node::Hash;

/// Hashes and counts what passes through it.
pub struct Summing<W> {
    out: W,
    digest: Sha256,
    size: u64,
}

impl<W: Write> Summing<W> {
    pub fn new(out: W) -> Self {
        Self { out, digest: Sha256::new(), size: 0 }
    }

    pub fn finish(self) -> (W, Hash, u64) {
        (self.out, self.digest.finalize().into(), self.size)
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.digest.update(&bytes[..written]);
        self.size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// `io::copy` in steps that suit large files.
pub fn copy(from: impl Read, to: &mut impl Write) -> io::Result<u64> {
    io::copy(&mut io::BufReader::with_capacity(128 * 1024, from), to)
}
