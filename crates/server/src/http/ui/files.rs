//! The web UI's files, from inside the binary. Each is hashed and compressed when it is first asked for.

use std::io::Write;
use std::sync::OnceLock;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use sayso_core::id::sha256_hex;

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/ui.rs"));

#[derive(Clone)]
pub struct File {
    pub media_type: &'static str,
    /// In quotes.
    pub etag: String,
    pub plain: Bytes,
    /// Only if it is worth it.
    pub gzipped: Option<Bytes>,
}

pub fn find(name: &str) -> Option<File> {
    static PREPARED: OnceLock<Vec<OnceLock<File>>> = OnceLock::new();
    #[cfg(debug_assertions)]
    if let Some(folder) = std::env::var_os("SAYSO_WEB_DIST").filter(|folder| !folder.is_empty()) {
        return from_disk(folder.as_ref(), name);
    }
    let prepared = PREPARED.get_or_init(|| EMBEDDED.iter().map(|_| OnceLock::new()).collect());
    let ((_, content), file) = EMBEDDED.iter().zip(prepared).find(|((embedded, _), _)| *embedded == name)?;
    Some(file.get_or_init(|| prepare(name, Bytes::from_static(content))).clone())
}

/// For work on the UI without a new binary.
#[cfg(debug_assertions)]
fn from_disk(folder: &std::path::Path, name: &str) -> Option<File> {
    let is_inside = name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'));
    is_inside.then(|| std::fs::read(folder.join(name)).ok()).flatten().map(|content| prepare(name, content.into()))
}

fn prepare(name: &str, plain: Bytes) -> File {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    let gzipped = encoder.write_all(&plain).and_then(|()| encoder.finish()).ok();
    File {
        media_type: media_type(name),
        etag: format!("\"{}\"", &sha256_hex(&plain)[..32]),
        gzipped: gzipped.filter(|gzipped| gzipped.len() < plain.len() * 9 / 10).map(Bytes::from),
        plain,
    }
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit_once('.').unwrap_or_default().1 {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "json" | "map" => "application/json",
        "webmanifest" => "application/manifest+json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "webp" => "image/webp",
        "ico" => "image/x-icon",
        "woff2" => "font/woff2",
        _ => "application/octet-stream",
    }
}
