//! A change to a file as an editor shows it: the old and the new text of each stretch that differs.

use std::path::Path;

use sayso_core::tool::Action;
use sayso_core::tool::patch::{Edit, Hunk, Line, Section};
use serde_json::{Value, json};

use super::markdown;

const NO_FILE: &str = "/dev/null";

fn stretch(folder: &Path, path: &str, old: Option<&str>, new: &str) -> Value {
    json!({"type": "diff", "path": folder.join(path).to_string_lossy(), "oldText": old, "newText": new})
}

/// As far as the call's input tells, which does not hold what a write replaces.
pub fn of_call(action: &Action, folder: &Path) -> Vec<Value> {
    match action {
        Action::WriteFile(write) => vec![stretch(folder, &write.path, None, &write.content)],
        Action::EditFile(edit) => vec![stretch(folder, &edit.path, Some(&edit.old_string), &edit.new_string)],
        Action::ApplyPatch(patch) => patch.sections().iter().flat_map(|section| of_section(section, folder)).collect(),
        _ => Vec::new(),
    }
}

fn of_section(section: &Section, folder: &Path) -> Vec<Value> {
    let of_hunk = |hunk: &Hunk| {
        let (mut old, mut new) = (String::new(), String::new());
        for line in &hunk.lines {
            if let Line::Kept(text) | Line::Removed(text) = line {
                old.extend([*text, "\n"]);
            }
            if let Line::Kept(text) | Line::Added(text) = line {
                new.extend([*text, "\n"]);
            }
        }
        stretch(folder, section.move_to().unwrap_or(section.path), Some(&old), &new)
    };
    let changes = match &section.edit {
        Edit::Add(lines) => vec![stretch(folder, section.path, None, &(lines.join("\n") + "\n"))],
        Edit::Update { hunks, .. } => hunks.iter().map(of_hunk).collect(),
        Edit::Delete => Vec::new(),
    };
    removal(section).into_iter().chain(changes).collect()
}

/// What no diff of texts can show.
pub fn removal(section: &Section) -> Option<Value> {
    let sentence = match (&section.edit, section.move_to()) {
        (Edit::Delete, _) => format!("Deletes {}", section.path),
        (_, target) => format!("Moves {} to {}", section.path, target?),
    };
    Some(markdown::content(&markdown::plain(&sentence)))
}

/// From the unified diff of a request, which the executor made from the files as they are.
pub fn of_unified(diff: &str, folder: &Path) -> Vec<Value> {
    let (mut lines, mut stretches) = (diff.split_inclusive('\n').peekable(), Vec::new());
    let (mut old_name, mut new_name) = ("", "");
    while let Some(line) = lines.next().map(|line| line.trim_end_matches('\n')) {
        if let Some(name) = line.strip_prefix("--- ") {
            old_name = name.strip_prefix("a/").unwrap_or(name);
        } else if let Some(name) = line.strip_prefix("+++ ") {
            new_name = name.strip_prefix("b/").unwrap_or(name);
        } else if let Some(mut lacking) = hunk_sizes(line) {
            // Counting tells a removed `-- x` from the next file's name.
            let mut texts = [String::new(), String::new()];
            while let Some(line) = lines.next_if(|line| lacking != [0, 0] && line.starts_with([' ', '-', '+'])) {
                let ends_bare = lines.next_if(|next| next.starts_with('\\')).is_some();
                let text = if ends_bare { line[1..].trim_end_matches('\n') } else { &line[1..] };
                for side in (0..2).filter(|side| !line.starts_with(['+', '-'][*side])) {
                    texts[side].push_str(text);
                    lacking[side] = lacking[side].saturating_sub(1);
                }
            }
            let path = if new_name == NO_FILE { old_name } else { new_name };
            stretches.push(stretch(folder, path, (old_name != NO_FILE).then_some(&texts[0]), &texts[1]));
        }
    }
    stretches
}

/// How many old and new lines `@@ -3,2 +3 @@` announces.
fn hunk_sizes(line: &str) -> Option<[usize; 2]> {
    let mut ranges = line.strip_prefix("@@ ")?.split(' ');
    let mut size = || ranges.next()?.split_once(',').map_or(Some(1), |(_, size)| size.parse().ok());
    Some([size()?, size()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unified_diff_becomes_its_stretches() {
        let diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n same\n\
            @@ -9 +9 @@\n-end\n\\ No newline at end of file\n+end\n\
            --- /dev/null\n+++ /out/new\n@@ -0,0 +1,900 @@\n+é\n[... 9 bytes left out ...]\n\
            --- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";
        let stretches = of_unified(diff, Path::new("/ws"));
        let found = Vec::from_iter(stretches.iter().map(|one| json!([one["path"], one["oldText"], one["newText"]])));
        let wanted = json!([
            ["/ws/q.sql", "-- old\nsame\n", "++ new\nsame\n"],
            ["/ws/q.sql", "end", "end\n"],
            ["/out/new", null, "é\n"],
            ["/ws/gone", "x\n", ""],
        ]);
        assert_eq!(json!(found), wanted);
    }
}
