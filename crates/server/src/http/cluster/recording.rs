//! Keeps a request's body as its handler reads it, so that the request can be repeated. Nothing is read ahead.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::{Body, Bytes};
use futures_util::StreamExt;

use crate::http::input::MAX_BODY_BYTES;

/// None once the body is longer than any that is read whole, or has broken off.
#[derive(Clone)]
pub struct Recording(Arc<Mutex<Option<Vec<u8>>>>);

impl Recording {
    pub fn of(body: Body) -> (Self, Body) {
        let recording = Self(Arc::new(Mutex::new(Some(Vec::new()))));
        let recorder = recording.clone();
        let chunks = body.into_data_stream().inspect(move |chunk| {
            let mut read = recorder.read();
            match (&mut *read, chunk) {
                (Some(read), Ok(chunk)) if read.len() + chunk.len() <= MAX_BODY_BYTES => read.extend_from_slice(chunk),
                _ => *read = None,
            }
        });
        (recording, Body::from_stream(chunks))
    }

    /// What the handler has read, which is all that a repeat would.
    pub fn into_bytes(self) -> Option<Bytes> {
        self.read().take().map(Bytes::from)
    }

    fn read(&self) -> MutexGuard<'_, Option<Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use axum::body::to_bytes;
    use futures_util::stream;

    use super::*;

    #[tokio::test]
    async fn any_body_passes_and_only_one_within_the_limit_is_kept() {
        for (length, is_kept) in [(MAX_BODY_BYTES - 1, true), (MAX_BODY_BYTES, false)] {
            let chunks = stream::iter([vec![0; length], vec![1]]).map(Ok::<_, axum::Error>);
            let (recording, body) = Recording::of(Body::from_stream(chunks));
            let read = to_bytes(body, usize::MAX).await.unwrap();
            assert_eq!(read.len(), length + 1);
            assert!(recording.into_bytes() == is_kept.then_some(read));
        }
    }
}
