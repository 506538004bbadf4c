//! The end of what a program printed beside its messages, kept to explain a failure.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use super::environment::is_secret;

const TAIL_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub struct ErrorTail {
    bytes: Arc<Mutex<Vec<u8>>>,
    secrets: Arc<[String]>,
}

impl ErrorTail {
    /// For a program with this environment, whose secrets the text will not hold.
    pub fn masking(env: &BTreeMap<String, String>) -> Self {
        let secrets = env.iter().filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value.clone());
        Self { bytes: Arc::default(), secrets: secrets.collect() }
    }

    /// Takes in a program's standard error, to its end.
    pub async fn gather(self, mut errors: pipe::Receiver) {
        let mut buffer = vec![0; 16 * TAIL_BYTES];
        while let Ok(count @ 1..) = errors.read(&mut buffer).await {
            self.note(&buffer[..count]);
        }
    }

    pub fn note(&self, bytes: &[u8]) {
        let mut tail = self.bytes();
        tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        let surplus = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..surplus);
    }

    pub fn text(&self) -> String {
        self.mask(String::from_utf8_lossy(&self.bytes()).trim().to_owned())
    }

    /// Takes the program's secrets out of something else that it said.
    pub fn mask(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, secret| text.replace(secret, "[redacted]"))
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
