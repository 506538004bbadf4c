//! Golden cases: a task, the tools that it should and should not lead to, and a recording of one run.

pub mod case;
pub mod export;
pub mod live;
pub mod score;
pub mod transcript;

use std::fs;
use std::path::Path;

use sayso_server::settings::decode;

/// What is wrong with a file, as `FILE, line N: cause`.
fn at(file: &Path, line: u64, cause: &str) -> String {
    format!("{}, line {line}: {cause}", file.display())
}

fn read(file: &Path, most_mib: u64) -> Result<String, String> {
    let unreadable = |cause: String| format!("cannot read {}: {cause}", file.display());
    let found = fs::metadata(file).map_err(|cause| unreadable(cause.to_string()))?;
    if !found.is_file() || found.len() > most_mib << 20 {
        return Err(unreadable(format!("it must be a regular file of at most {most_mib} MiB")));
    }
    let bytes = fs::read(file).map_err(|cause| unreadable(cause.to_string()))?;
    decode(&bytes).map_err(|cause| unreadable(format!("{cause}; save it as UTF-8")))
}
