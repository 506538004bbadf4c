//! What a release promised still holds: its stored data opens, and its API is all there.

mod api;
mod data;

use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/released").join(name)
}

fn may_bless() -> bool {
    std::env::var_os("SAYSO_RELEASE").is_some()
}
