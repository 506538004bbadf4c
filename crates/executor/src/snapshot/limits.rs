//! How large a workspace may be, for checkpoints and archives alike, and how long its records are kept.

pub const GIB: u64 = 1024 * 1024 * 1024;

/// Files, links and folders. An ignored folder counts as one.
pub const MAX_ENTRIES: usize = 250_000;
pub const MAX_TOTAL_BYTES: u64 = 4 * GIB;
/// A larger file is left out by name.
pub const MAX_FILE_BYTES: u64 = 2 * GIB;
/// A deeper folder is left out by name.
pub const MAX_DEPTH: usize = 128;

pub const DAY_SECONDS: i64 = 24 * 60 * 60;
/// How long a change can be undone.
pub const CHANGE_DAYS: i64 = 30;
/// Beyond this much replaced content in one workspace, the oldest changes go sooner.
pub const MAX_REPLACED_BYTES: u64 = 8 * GIB;
/// How long the snapshot of a diff or a manifest can be named.
pub const VIEW_DAYS: i64 = 1;
