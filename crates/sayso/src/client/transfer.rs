//! Moves files of any size to and from the server, a piece at a time.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use reqwest::{Body, Method};
use sayso_core::text::root_cause;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::Client;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::meter::Meter;
use crate::terminal::words;

const PIECE_BYTES: usize = 256 * 1024;

/// The SHA-256 of what is written to it.
#[derive(Default)]
pub struct Checksum(Sha256);

pub struct Received {
    pub sha256: String,
}

impl Client {
    /// Fills `file` with a reply of at most `most` bytes, and leaves it at its start.
    pub async fn download(
        &self,
        path: &str,
        query: &impl Serialize,
        file: &mut File,
        most: Option<u64>,
        meter: &Meter,
    ) -> Result<Received> {
        let mut response = self.persist(|| self.send(Method::GET, path, |request| request.query(query))).await?;
        let broke_off = |fault: reqwest::Error| {
            Failure::new(Exit::Failed, "unreachable", format!("the download broke off: {}", root_cause(&fault)))
                .advise("nothing was changed; run the command again")
        };
        let (mut checksum, mut bytes) = (Checksum::default(), 0);
        while let Some(piece) = response.chunk().await.map_err(broke_off)? {
            bytes += piece.len() as u64;
            if let Some(most) = most.filter(|most| bytes > *most) {
                return Err(damaged(format!("the server sent more than the {} that it announced", words::size(most))));
            }
            checksum.0.update(&piece);
            file.write_all(&piece).map_err(|cause| Failure::failed(format!("cannot store the download: {cause}")))?;
            meter.advance(piece.len());
        }
        file.rewind()?;
        Ok(Received { sha256: checksum.hex() })
    }

    pub async fn upload<T: DeserializeOwned>(&self, path: &str, file: File, meter: &Meter) -> Result<T> {
        let (size, file) = (file.metadata()?.len(), Arc::new(file));
        let body = || {
            meter.begin("Uploading", Some(size));
            let (file, meter) = (file.clone(), meter.clone());
            let pieces = (0..size).step_by(PIECE_BYTES).map(move |offset| {
                let mut piece = vec![0; (size - offset).min(PIECE_BYTES as u64) as usize];
                meter.advance(piece.len());
                file.read_exact_at(&mut piece, offset).map(|()| piece)
            });
            Body::wrap_stream(futures_util::stream::iter(pieces))
        };
        self.call(Method::PUT, path, |request| {
            request.header("Content-Type", "application/gzip").header("Content-Length", size).body(body())
        })
        .await
    }
}

impl Received {
    pub fn check(&self, name: &str, sha256: Option<&str>) -> Result {
        match sha256 {
            Some(sha256) if sha256 == self.sha256 => Ok(()),
            Some(_) => Err(damaged(format!("{name} does not match its checksum"))),
            None => Err(damaged(format!("the server gives no checksum for {name}"))),
        }
    }
}

pub fn damaged(cause: String) -> Failure {
    Failure::new(Exit::Failed, "bad_checksum", cause).advise("nothing was changed; run the command again")
}

impl Checksum {
    pub fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
