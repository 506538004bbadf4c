//! Gathers what a parallel search finds. It keeps the first page in the order of paths, so the result does not depend
//! on which thread was faster, and its memory does not depend on how much matches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sayso_core::tool::{Outcome, ToolResult};

use super::PAGE_BYTES;

#[derive(Default)]
pub struct Listing(Mutex<Found>);

#[derive(Default)]
struct Found {
    lines: BTreeMap<PathBuf, String>,
    bytes: usize,
}

impl Listing {
    pub fn add(&self, path: &Path, lines: String) {
        let found = &mut *self.found();
        found.bytes += lines.len();
        found.lines.insert(path.to_owned(), lines);
        while let Some(last) = found.lines.last_entry()
            && found.bytes - last.get().len() > PAGE_BYTES
        {
            found.bytes -= last.remove().len();
        }
    }

    /// Whether the page is already full of what comes before `path`.
    pub fn ends_before(&self, path: &Path) -> bool {
        let found = self.found();
        found.bytes > PAGE_BYTES && found.lines.last_key_value().is_some_and(|(last, _)| last.as_path() < path)
    }

    pub fn into_result(self, if_empty: &str, if_cut: &str, notes: &str) -> ToolResult {
        let mut output: String = self.found().lines.values().map(String::as_str).collect();
        let truncated = output.len() > PAGE_BYTES;
        if truncated {
            output.truncate(memchr::memrchr(b'\n', &output.as_bytes()[..PAGE_BYTES]).map_or(0, |end| end + 1));
            output.push_str(&format!("[{if_cut}]\n"));
        } else if output.is_empty() {
            output = format!("[{if_empty}]\n");
        }
        output.push_str(notes);
        ToolResult { truncated, ..ToolResult::new(Outcome::Ok, output) }
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
