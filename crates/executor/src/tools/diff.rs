//! The unified diff that a person sees before a change.

use std::time::Duration;

use similar::TextDiff;

pub const MAX_DIFF_BYTES: usize = 256 * 1024;
/// After this long the diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// A file's name and content, or `None` where there is no file.
type Side<'a> = Option<(&'a str, &'a [u8])>;

pub fn of_file(old: Side<'_>, new: Side<'_>) -> String {
    let header = format!("--- {}\n+++ {}\n", label("a", old), label("b", new));
    let [old, new] = [old, new].map(|side| String::from_utf8_lossy(side.unwrap_or_default().1));
    // Split here, since the library would also end a line at a lone CR and leave the rest of it unmarked.
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let lines = TextDiff::configure().timeout(DIFF_TIME).newline_terminated(true).diff_slices(&old, &new);
    cut(header + &lines.unified_diff().to_string(), MAX_DIFF_BYTES)
}

/// If they are too long together, each is cut, so that no file can push another out of sight.
pub fn join(diffs: Vec<String>) -> String {
    let is_short = diffs.iter().map(String::len).sum::<usize>() <= MAX_DIFF_BYTES;
    let share = if is_short { MAX_DIFF_BYTES } else { MAX_DIFF_BYTES / diffs.len() };
    diffs.into_iter().map(|diff| cut(diff, share)).collect()
}

fn label(prefix: &str, side: Side<'_>) -> String {
    // A line break in a name must not pass for a line of the diff.
    match side.map(|(name, _)| name.replace('\n', "\\n").replace('\r', "\\r")) {
        None => "/dev/null".to_owned(),
        Some(name) if name.starts_with('/') => name,
        Some(name) => format!("{prefix}/{name}"),
    }
}

/// The two lines that name the file always stay.
fn cut(mut diff: String, limit: usize) -> String {
    let header: usize = diff.split_inclusive('\n').take(2).map(str::len).sum();
    let kept = diff.floor_char_boundary(limit.max(header));
    if kept < diff.len() {
        let gap = sayso_core::text::gap((diff.len() - kept) as u64);
        diff.replace_range(kept.., &gap);
    }
    diff
}
