//! A request's body that can be read again, however far it was read before. Nothing is read ahead.

use std::sync::Arc;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use futures_util::{StreamExt, stream};
use tokio::sync::Mutex;

use crate::http::input::MAX_BODY_BYTES;

pub struct Replay(Arc<Mutex<Recording>>);

struct Recording {
    /// None once there has been too much to keep, or the body has broken off.
    read: Option<Vec<Bytes>>,
    size: usize,
    /// None at the end.
    unread: Option<BodyDataStream>,
    /// Only the latest reader gets more: one that was given up may still be asking.
    readers: u64,
}

impl Replay {
    pub fn new(body: Body) -> Self {
        let unread = (!body.is_end_stream()).then(|| body.into_data_stream());
        Self(Arc::new(Mutex::new(Recording { read: Some(Vec::new()), size: 0, unread, readers: 0 })))
    }

    /// The body from its start, if that is still there.
    pub async fn again(&self) -> Option<Body> {
        let mut recording = self.0.lock().await;
        let read = recording.read.clone()?;
        if recording.unread.is_none() {
            return Some(read.concat().into());
        }
        recording.readers += 1;
        let reader = recording.readers;
        let unread = stream::unfold(self.0.clone(), move |recording| async move {
            let next = recording.lock().await.next(reader).await?;
            Some((next, recording))
        });
        Some(Body::from_stream(stream::iter(read).map(Ok).chain(unread)))
    }
}

impl Recording {
    async fn next(&mut self, reader: u64) -> Option<Result<Bytes, axum::Error>> {
        if reader != self.readers {
            return Some(Err(axum::Error::new("the request has gone elsewhere")));
        }
        let next = self.unread.as_mut()?.next().await;
        match &next {
            Some(Ok(chunk)) if self.size + chunk.len() <= MAX_BODY_BYTES => {
                self.size += chunk.len();
                self.read.iter_mut().for_each(|read| read.push(chunk.clone()));
            }
            Some(_) => self.read = None,
            None => self.unread = None,
        }
        next
    }
}

#[cfg(test)]
mod tests {
    use axum::body::to_bytes;

    use super::*;

    fn replay(chunks: Vec<Vec<u8>>) -> Replay {
        Replay::new(Body::from_stream(stream::iter(chunks).map(Ok::<_, axum::Error>)))
    }

    #[tokio::test]
    async fn a_body_that_was_read_in_part_comes_whole_to_the_next_reader_alone() {
        let replay = replay(vec![b"one ".into(), b"two".into()]);
        let mut first = replay.again().await.unwrap().into_data_stream();
        assert_eq!(first.next().await.unwrap().unwrap(), "one ");
        let second = replay.again().await.unwrap();
        assert!(first.next().await.unwrap().is_err());
        assert_eq!(to_bytes(second, 100).await.unwrap(), "one two");
        assert_eq!(to_bytes(replay.again().await.unwrap(), 100).await.unwrap(), "one two");
    }

    #[tokio::test]
    async fn a_long_body_passes_once_and_is_not_kept() {
        let replay = replay(vec![vec![0; MAX_BODY_BYTES], vec![1]]);
        assert_eq!(to_bytes(replay.again().await.unwrap(), usize::MAX).await.unwrap().len(), MAX_BODY_BYTES + 1);
        assert!(replay.again().await.is_none());
    }
}
