//! Reads a 200's body into a reply. Its first byte says what it is, since servers mislabel their streams.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use sayso_core::message::Reply;
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};
use tokio::time::{Instant, timeout, timeout_at};

use super::fault::{Fault, Refusal};
use super::wire::{Decoder, Draft, MAX_REPLY_MIB, Origin};

const MAX_EVENT_BYTES: usize = MAX_REPLY_MIB << 20;
/// Keep-alives and empty events put off a stall for this many stall timeouts, so that they cannot hold a turn for ever.
const KEEP_ALIVE_STALLS: u32 = 6;
/// How long to wait for the usage and the last event, once the reply itself has ended.
const LAST_EVENT_WAIT: Duration = Duration::from_secs(10);

pub(super) trait Chunks: Stream<Item = Result<Bytes, Fault>> + Send + Unpin {}
impl<T: Stream<Item = Result<Bytes, Fault>> + Send + Unpin> Chunks for T {}

/// Returns with the last event, without waiting for the end of `chunks`.
pub(super) async fn read<D: Decoder>(
    chunks: &mut impl Chunks,
    stall: Duration,
    origin: &Origin,
    draft: &mut Draft<'_>,
) -> Result<Reply, Fault> {
    let mut decoder = D::default();
    let start = timeout(stall * KEEP_ALIVE_STALLS, start(chunks, stall)).await;
    let start = start.map_err(|_| Fault::Stalled(stall * KEEP_ALIVE_STALLS))??;
    match start[0] {
        b'<' => return Err(Fault::NotThisApi("a web page")),
        b'{' | b'[' => decoder.whole(whole(start, chunks, stall).await?, draft)?,
        _ => events(&mut decoder, start, chunks, stall, draft).await?,
    }
    Ok(decoder.finish(origin))
}

async fn next(chunks: &mut impl Chunks, stall: Duration) -> Result<Option<Bytes>, Fault> {
    timeout(stall, chunks.next()).await.map_err(|_| Fault::Stalled(stall))?.transpose()
}

/// The first bytes after any white space and byte order mark. Never empty.
async fn start(chunks: &mut impl Chunks, stall: Duration) -> Result<Bytes, Fault> {
    while let Some(chunk) = next(chunks, stall).await? {
        if let Some(first) = chunk.iter().position(|byte| !b" \t\r\n\xEF\xBB\xBF".contains(byte)) {
            return Ok(chunk.slice(first..));
        }
    }
    Err(Fault::Dropped("the body was empty".to_owned()))
}

async fn whole(start: Bytes, chunks: &mut impl Chunks, stall: Duration) -> Result<Value, Fault> {
    let mut body = Vec::from(start);
    while let Some(chunk) = next(chunks, stall).await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_EVENT_BYTES {
            return Err(Fault::TooLarge);
        }
    }
    let reply: Value = serde_json::from_slice(&body).map_err(|cause| match cause.is_eof() {
        true => Fault::BrokeOff("its JSON ends too soon".to_owned()),
        false => Fault::NotThisApi("something that is neither JSON nor events"),
    })?;
    Fault::check(reply.get(0).unwrap_or(&reply))?;
    Ok(reply)
}

async fn events(
    decoder: &mut impl Decoder,
    start: Bytes,
    chunks: &mut impl Chunks,
    stall: Duration,
    draft: &mut Draft<'_>,
) -> Result<(), Fault> {
    let looks_like_events = start[0] == b':' || b"deir".contains(&start[0]);
    let unparsed = AtomicUsize::new(0);
    let rest = stream::try_unfold((chunks, &unparsed), |(chunks, unparsed)| async move {
        let Some(chunk) = next(chunks, stall).await? else { return Ok(None) };
        if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_EVENT_BYTES {
            return Err(Fault::TooLarge);
        }
        Ok(Some((chunk, (chunks, unparsed))))
    });
    // Some servers close without the blank line that ends their last event.
    let bytes = stream::iter([Ok(start)]).chain(rest).chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
    let mut events = SseByteStream::new(bytes.boxed());
    let mut last_news = Instant::now();
    let fault = loop {
        let patience = if decoder.has_stopped() { LAST_EVENT_WAIT.min(stall) } else { stall * KEEP_ALIVE_STALLS };
        let event = match timeout_at(last_news + patience, events.next()).await {
            Ok(Some(Ok(event))) => event,
            Ok(Some(Err(sse_stream::Error::Body(cause)))) => {
                break cause.downcast().map_or_else(|cause| Fault::BrokeOff(cause.to_string()), |fault| *fault);
            }
            Ok(Some(Err(_))) => break Fault::BrokeOff("an event is not UTF-8".to_owned()),
            Ok(None) if looks_like_events => break Fault::BrokeOff("the stream ended too soon".to_owned()),
            Ok(None) => break Fault::NotThisApi("something that is neither JSON nor events"),
            Err(_) => break Fault::Stalled(patience),
        };
        unparsed.store(0, Ordering::Relaxed);
        let before = (draft.bytes(), decoder.has_stopped());
        if take_in(&event, decoder, draft)? {
            return Ok(());
        }
        if (draft.bytes(), decoder.has_stopped()) != before {
            last_news = Instant::now();
        }
    };
    if decoder.has_stopped() { Ok(()) } else { Err(fault) }
}

/// Hands one event to the decoder, and tells whether the reply is whole.
fn take_in(event: &Sse, decoder: &mut impl Decoder, draft: &mut Draft<'_>) -> Result<bool, Fault> {
    let data = event.data.as_deref().unwrap_or_default().trim();
    if event.event.as_deref() == Some("error") {
        return Err(Fault::Refused(Refusal::new(None, data, None)));
    }
    if data == "[DONE]" || !data.starts_with(['{', '[']) {
        return Ok(data == "[DONE]");
    }
    let event: Value = match serde_json::from_str(data) {
        Ok(event) => event,
        Err(_) if decoder.has_stopped() => return Ok(true),
        Err(_) => return Err(Fault::BrokeOff("an event is not valid JSON".to_owned())),
    };
    Fault::check(event.get(0).unwrap_or(&event))?;
    decoder.event(event, draft)
}
