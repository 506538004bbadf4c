//! A consistent copy of the database, taken while the daemon works.

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::review::RawBytes;
use crate::database;
use crate::http::Shared;
use crate::http::access::{Allowed, ToAdminister};
use crate::http::error::Result;

const MEDIA_TYPE: &str = "application/vnd.sqlite3";
const PIECE_BYTES: usize = 256 * 1024;

/// A backup of the database, for `sayso database restore`.
///
/// It is a SQLite file, also when the daemon uses PostgreSQL. Nothing is sent until it has been made.
#[utoipa::path(get, path = "/backup", responses((status = 200, description = "The file.", body = inline(RawBytes), content_type = "application/vnd.sqlite3")))]
pub async fn backup(State(app): Shared, _: Allowed<ToAdminister>) -> Result<Response> {
    let (file, bytes) = database::back_up(app.runtime.clone(), app.home.clone()).await?;
    let pieces = stream::try_unfold(File::from_std(file), async |mut file| {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        file.read_buf(&mut piece).await.map(|read| (read > 0).then_some((piece, file)))
    });
    let headers = [
        (header::CONTENT_TYPE, MEDIA_TYPE),
        (header::CONTENT_LENGTH, &bytes.to_string()),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"sayso.db\""),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, Body::from_stream(pieces)).into_response())
}
