//! What a session did to its files, against its start.
//!
//! A path is relative to the workspace. One that is not UTF-8, or starts with `"`, is quoted as git does it.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::id::SnapshotId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SnapshotQuery {
    /// From an earlier diff or manifest. Without it, the files as they are now.
    pub snapshot_id: Option<SnapshotId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FileQuery {
    pub path: String,
    /// From a diff or a manifest: its `snapshot_id` or its `start_snapshot_id`. Without it, the file as it is now.
    pub snapshot_id: Option<SnapshotId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    pub snapshot_id: SnapshotId,
    pub start_snapshot_id: SnapshotId,
    pub files: Vec<FileDiff>,
    /// What could not be compared: files that are too large or unreadable.
    pub excluded_files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub path: String,
    pub status: FileStatus,
    /// With `renamed`: the path at the start.
    pub old_path: Option<String>,
    /// Lines. Both are 0 for a binary file.
    pub additions: u64,
    pub deletions: u64,
    pub binary: bool,
    pub start: Option<FileVersion>,
    pub now: Option<FileVersion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    /// In its content, its mode or its kind.
    Modified,
    Deleted,
    Renamed,
}

/// One state of a file. A symlink's content is the path that it points to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileVersion {
    pub kind: FileKind,
    /// The nine permission bits: 420 is `rw-r--r--`.
    pub mode: u32,
    pub size: u64,
    pub sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    File,
    Symlink,
}

/// What the archive of one snapshot holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Manifest {
    pub snapshot_id: SnapshotId,
    pub start_snapshot_id: SnapshotId,
    /// Files and symlinks.
    pub file_count: u64,
    /// Their size when unpacked.
    pub total_bytes: u64,
    /// New files too.
    pub changed_files: Vec<String>,
    pub deleted_files: Vec<String>,
    /// What the archive leaves out: whatever git ignores (a folder by its own name), and files that are too large,
    /// unreadable, or neither a file nor a symlink.
    pub excluded_files: Vec<String>,
    /// Each changed or deleted file, at the start and now.
    pub changes: Vec<FileChange>,
    /// Of the bytes that the archive route sends. From 100 MB up it is null until they have been sent once.
    pub archive_sha256: Option<String>,
    /// How many bytes those are.
    pub archive_bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    /// Null for a new file.
    pub start: Option<FileVersion>,
    /// Null for a deleted one.
    pub now: Option<FileVersion>,
}

/// What an upload left in the workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Uploaded {
    /// The session's new start.
    pub snapshot_id: SnapshotId,
    pub file_count: u64,
    pub total_bytes: u64,
}

/// A path as the API spells it.
pub fn path_to_text(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok(text) if !text.starts_with('"') => text.to_owned(),
        Ok(_) | Err(_) => quote_path(path),
    }
}

/// In double quotes, with an octal escape for whatever is not plain ASCII.
pub fn quote_path(path: &[u8]) -> String {
    let spell = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.iter().map(spell).collect::<String>())
}

/// The bytes of a path that the API spelt. They are not checked: they may lead anywhere.
pub fn path_from_text(text: &str) -> Vec<u8> {
    let Some(quoted) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return text.into() };
    let (mut path, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return path,
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        path.push(byte);
        rest = after;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// Replace changes that have not been downloaded, too.
    pub force: Option<bool>,
}

/// The files that exist elsewhere too, and so are not unsaved work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedFiles {
    /// From a diff or a manifest.
    pub snapshot_id: SnapshotId,
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    #[test]
    fn any_path_comes_back_from_its_text() {
        assert_eq!(path_to_text("src/é \\n.rs".as_bytes()), "src/é \\n.rs");
        assert_eq!(path_to_text(b"caf\xe9"), r#""caf\351""#);
        for path in [&b"plain"[..], b"\"quoted\"", b"\"", b"\xff\\351\n\"", b"a\\"] {
            assert_eq!(path_from_text(&path_to_text(path)), path);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_bytes_come_back_from_their_text_and_their_quotation(
            path in vec(select(&b"a/ \"\\\n\x00\x7f0137\xc3\xa9\xff"[..]), 0..10),
        ) {
            let quoted = quote_path(&path);
            prop_assert!(quoted.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
            prop_assert_eq!(&path_from_text(&quoted), &path);
            prop_assert_eq!(path_from_text(&path_to_text(&path)), path);
        }
    }
}
