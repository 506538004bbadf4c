//! Shows and hands over a session's files. The executor makes each reply, and the daemon passes it on in chunks.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use sayso_core::api::{Diff, FileQuery, Manifest, SavedFiles, Session, SnapshotQuery};
use sayso_core::id::{SnapshotId, TransferId};
use sayso_core::operation::snapshot::{CloseDownload, MarkSaved, OpenDownload, ReadDownload, Subject};
use utoipa::ToSchema;

use crate::chance;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::Result;
use crate::http::input::{JsonBody, Query};
use crate::http::{App, Shared};
use crate::runtime::{Fault, Runtime};

/// Any bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct RawBytes(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

type Reader = Allowed<ToRead, Session>;

/// Lists what has changed since the session's start.
#[utoipa::path(get, path = "/sessions/{id}/workspace/diff", params(SnapshotQuery), responses((status = 200, description = "The changes.", body = Diff)))]
pub async fn get_diff(State(app): Shared, allowed: Reader, Query(query): Query<SnapshotQuery>) -> Result<Response> {
    download(&app, &allowed, query.snapshot_id, Subject::Diff).await
}

/// Gives the changes since the session's start as a patch for `git apply`.
#[utoipa::path(get, path = "/sessions/{id}/workspace/patch", params(SnapshotQuery), responses((status = 200, description = "The patch. It is empty if nothing has changed.", body = String, content_type = "text/plain")))]
pub async fn get_patch(State(app): Shared, allowed: Reader, Query(query): Query<SnapshotQuery>) -> Result<Response> {
    download(&app, &allowed, query.snapshot_id, Subject::Patch).await
}

/// Gives one file of a snapshot.
#[utoipa::path(get, path = "/sessions/{id}/workspace/file", params(FileQuery), responses((status = 200, description = "Its content, or a symlink's target.", body = inline(RawBytes), content_type = "application/octet-stream")))]
pub async fn get_file(State(app): Shared, allowed: Reader, Query(query): Query<FileQuery>) -> Result<Response> {
    download(&app, &allowed, query.snapshot_id, Subject::File(query.path)).await
}

/// Describes the archive of the session's files.
///
/// Pass its `snapshot_id` to the archive route to get exactly what it describes.
#[utoipa::path(get, path = "/sessions/{id}/workspace/archive/manifest", params(SnapshotQuery), responses((status = 200, description = "The manifest.", body = Manifest)))]
pub async fn get_manifest(State(app): Shared, allowed: Reader, Query(query): Query<SnapshotQuery>) -> Result<Response> {
    download(&app, &allowed, query.snapshot_id, Subject::Manifest).await
}

/// Streams the session's files.
///
/// A failure on the way breaks the connection.
#[utoipa::path(get, path = "/sessions/{id}/workspace/archive", params(SnapshotQuery), responses((status = 200, description = "A `.tar.gz` with no top folder.", body = inline(RawBytes), content_type = "application/gzip")))]
pub async fn get_archive(State(app): Shared, allowed: Reader, Query(query): Query<SnapshotQuery>) -> Result<Response> {
    download(&app, &allowed, query.snapshot_id, Subject::Archive).await
}

/// Is the same as the archive route.
#[utoipa::path(get, path = "/sessions/{id}/workspace", params(SnapshotQuery), responses((status = 200, description = "A `.tar.gz` with no top folder.", body = inline(RawBytes), content_type = "application/gzip")))]
pub async fn get_workspace(app: Shared, allowed: Reader, query: Query<SnapshotQuery>) -> Result<Response> {
    get_archive(app, allowed, query).await
}

/// Says that a snapshot's changes have been taken home, so that they no longer keep the session from being closed.
#[utoipa::path(put, path = "/sessions/{id}/workspace/saved", request_body = SavedFiles, responses((status = 200, description = "Noted.", body = SavedFiles)))]
pub async fn put_saved(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    JsonBody(saved): JsonBody<SavedFiles>,
) -> Result<Json<SavedFiles>> {
    let (session_id, snapshot_id) = (allowed.thing.session_id.root(), saved.snapshot_id.clone());
    let place = app.runtime.place(&app.runtime.state(&session_id).await?.origin);
    app.runtime.operate(&allowed.thing.executor, MarkSaved { place, session_id, snapshot_id }).await?;
    Ok(Json(saved))
}

async fn download(app: &App, reader: &Reader, snapshot_id: Option<SnapshotId>, subject: Subject) -> Result<Response> {
    let session = &reader.thing;
    // Saved work may be removed, which a token that only reads must not bring about.
    let saves = subject == Subject::Archive && reader.may::<ToWork>();
    let (runtime, session_id) = (Arc::clone(&app.runtime), session.session_id.root());
    // A browser must never take a workspace's file for a page of the daemon's.
    let (media_type, disposition) = match subject {
        Subject::Diff | Subject::Manifest => ("application/json", "inline".to_owned()),
        Subject::Patch => ("text/plain; charset=utf-8", "inline".to_owned()),
        Subject::Archive => ("application/gzip", format!("attachment; filename=\"{}.tar.gz\"", session_id.short())),
        Subject::File(_) => ("application/octet-stream", "attachment".to_owned()),
    };
    let place = runtime.place(&runtime.glance(&session_id).await?.origin);
    let mut download = Download { runtime, executor: session.executor.clone(), id: chance::ids().fresh(), chunks: 0 };
    let open = OpenDownload { place, session_id, transfer_id: download.id.clone(), snapshot_id, subject, saves };
    download.runtime.operate_through_takeover(&download.executor, open).await?;
    // What fails before the first byte still gets its status.
    let body = match download.next().await? {
        Some(first) => {
            let rest = stream::try_unfold(download, |mut download| async move {
                let next = download.next().await.inspect_err(|fault| tracing::warn!("a download broke off: {fault}"));
                next.map(|chunk| Some((chunk?, download)))
            });
            Body::from_stream(stream::iter([Ok(first)]).chain(rest))
        }
        None => Body::empty(),
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, body).into_response())
}

struct Download {
    runtime: Arc<Runtime>,
    executor: String,
    id: TransferId,
    chunks: u64,
}

impl Download {
    async fn next(&mut self) -> std::result::Result<Option<Bytes>, Fault> {
        let read = ReadDownload { transfer_id: self.id.clone(), number: self.chunks };
        let bytes =
            self.runtime.operate_through_takeover(&self.executor, read).await?.bytes().map_err(Fault::Executor)?;
        self.chunks += 1;
        Ok((!bytes.is_empty()).then(|| bytes.into()))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let (runtime, executor) = (Arc::clone(&self.runtime), self.executor.clone());
        let close = CloseDownload { transfer_id: self.id.clone() };
        tokio::spawn(async move { drop(runtime.operate(&executor, close).await) });
    }
}
