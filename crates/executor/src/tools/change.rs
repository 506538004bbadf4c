//! What writing and editing share: the file as it is, its fingerprint, the diff that a person sees, and the write.
//! The preview and the real thing take the same steps, so what was approved is what happens.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::OFlags;
use sayso_core::id::sha256_hex;
use sayso_core::tool::{Action, EditFile, Outcome, ToolResult, WriteFile};

use super::{Call, cannot, diff, edit_file, open_regular, write_file};
use crate::files::{self, Reach};

/// The largest file that is written or edited.
pub const MAX_FILE_BYTES: usize = 64 * 1024 * 1024;

/// Two sessions that change one file take turns, so that the second sees that its fingerprint is stale.
static TURNS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Write(&'a WriteFile),
    Edit(&'a EditFile),
}

/// A file before a change.
pub struct Original {
    name: String,
    /// `None` if there is no such file.
    found: Option<(File, Vec<u8>)>,
}

pub struct Changed {
    pub content: Vec<u8>,
    /// What the model is told once it is written.
    pub report: String,
}

impl<'a> Change<'a> {
    pub fn of(action: &'a Action) -> Option<Self> {
        match action {
            Action::WriteFile(input) => Some(Self::Write(input)),
            Action::EditFile(input) => Some(Self::Edit(input)),
            _ => None,
        }
    }

    pub fn open(self, reach: &Reach<'_>, real: &Path) -> Result<Original, String> {
        self.open_for(reach, real, OFlags::RDONLY)
    }

    pub fn apply(self, file: &Original) -> Result<Changed, String> {
        match (self, file.content()) {
            (Self::Write(input), old) => Ok(write_file::apply(&file.name, old, input)),
            (Self::Edit(input), Some(old)) => edit_file::apply(&file.name, old, input),
            (Self::Edit(_), None) => Err(format!("{} does not exist. To create it, use write_file.", file.name)),
        }
    }

    pub(super) fn run(self, call: &Call<'_>) -> Result<ToolResult, String> {
        let _turn = take_turns([call.real.as_path()]);
        let file = self.open_for(&call.reach, &call.real, OFlags::RDWR)?;
        let name = &file.name;
        let judged = call.start.target.as_ref().and_then(|target| target.fingerprint.as_ref());
        if judged.is_some_and(|judged| *judged != file.fingerprint()) {
            return Err(format!(
                "{name} has changed since this call was made, so nothing was written. Read it again, then redo the change."
            ));
        }
        let Changed { content, report } = self.apply(&file)?;
        let written = match &file.found {
            Some((handle, old)) => files::replace(&call.real, handle, old, &content),
            None => files::create(&call.real, &content),
        };
        written.map_err(|cause| format!("{} Nothing was changed.", cannot("write", name, &cause)))?;
        Ok(ToolResult::new(Outcome::Ok, report))
    }

    fn open_for(self, reach: &Reach<'_>, real: &Path, access: OFlags) -> Result<Original, String> {
        let (Self::Write(WriteFile { path, .. }) | Self::Edit(EditFile { path, .. })) = self;
        Original::open(reach, path, real, access)
    }
}

/// Always in one order, so that two patches cannot wait for each other.
pub fn take_turns<'a>(reals: impl IntoIterator<Item = &'a Path>) -> Vec<MutexGuard<'static, ()>> {
    let turn_of = |real| BuildHasherDefault::<DefaultHasher>::new().hash_one(real) as usize % TURNS.len();
    let turns: BTreeSet<usize> = reals.into_iter().map(turn_of).collect();
    turns.into_iter().map(|turn| TURNS[turn].lock().unwrap_or_else(PoisonError::into_inner)).collect()
}

fn load(file: File) -> io::Result<(File, Vec<u8>)> {
    let (mut content, limit) = (Vec::new(), MAX_FILE_BYTES as u64);
    if file.metadata()?.len() > limit || (&file).take(limit + 1).read_to_end(&mut content)? > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB, so use a command", limit >> 20)));
    }
    Ok((file, content))
}

impl Original {
    pub(super) fn open(reach: &Reach<'_>, path: &str, real: &Path, access: OFlags) -> Result<Self, String> {
        let name = reach.show(real);
        if path.ends_with('/') {
            return Err(format!("{path} names a folder. Give the path of a file."));
        }
        match open_regular(reach, real, access).and_then(load) {
            Ok(found) => Ok(Self { name, found: Some(found) }),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Self { name, found: None }),
            Err(cause) => Err(cannot("write", &name, &cause)),
        }
    }

    pub(super) fn into_content(self) -> Option<Vec<u8>> {
        self.found.map(|(_, content)| content)
    }

    fn content(&self) -> Option<&[u8]> {
        self.found.as_ref().map(|(_, content)| content.as_slice())
    }

    pub fn fingerprint(&self) -> String {
        self.content().map_or_else(|| "absent".to_owned(), sha256_hex)
    }

    pub fn diff(&self, new: &[u8]) -> String {
        diff::join(vec![diff::of_file(self.content().map(|old| (&*self.name, old)), Some((&self.name, new)))])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::scratch::Scratch;

    #[test]
    fn the_preview_is_a_unified_diff_and_changes_nothing() {
        let scratch = Scratch::new();
        scratch.write("f", "a\nb\n");
        let edit = scratch.inspect("edit_file", json!({"path": "f", "old_string": "b", "new_string": "B"}));
        assert_eq!(edit.diff.unwrap(), "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+B\n");
        assert_eq!(edit.target.unwrap().fingerprint.unwrap(), sha256_hex(b"a\nb\n"));
        let write = scratch.inspect("write_file", json!({"path": "new/f", "content": "x\ry"}));
        let diff = "--- /dev/null\n+++ b/new/f\n@@ -0,0 +1 @@\n+x\ry\n\\ No newline at end of file\n";
        assert_eq!(write.diff.unwrap(), diff);
        assert_eq!(write.target.unwrap().fingerprint.unwrap(), "absent");
        assert!(scratch.read("f") == "a\nb\n" && !scratch.path("new").exists());
    }

    #[test]
    fn a_huge_diff_is_cut_and_says_so() {
        let input = json!({"path": "f", "content": "line\n".repeat(100_000)});
        let diff = Scratch::new().inspect("write_file", input).diff.unwrap();
        assert!(diff.len() < diff::MAX_DIFF_BYTES + 100 && diff.ends_with("bytes left out ...]\n"));
    }

    #[test]
    fn what_changed_after_the_preview_is_left_alone() {
        let scratch = Scratch::new();
        scratch.bash("mkdir folder; echo old > gone");
        for (path, meanwhile, told) in [
            ("appears", "echo theirs > appears", "has changed"),
            ("gone", "rm gone", "has changed"),
            ("folder/f", "rmdir folder; ln -s ../out folder", "leads somewhere else"),
        ] {
            let input = json!({"path": path, "content": "ours"});
            let result = scratch.run_after("write_file", input, || scratch.bash(meanwhile));
            assert!(result.outcome == Outcome::Error && result.output.contains(told), "{result:?}");
        }
        scratch.bash("[ $(cat appears) = theirs ]; [ ! -e gone ]; [ ! -e ../out/f ]");
    }

    #[test]
    fn of_many_edits_judged_on_one_content_only_one_is_made() {
        let scratch = Scratch::new();
        scratch.write("f", "end\n");
        let all_judged = std::sync::Barrier::new(8);
        let edit = || {
            let input = json!({"path": "f", "old_string": "end", "new_string": "x\nend"});
            scratch.run_after("edit_file", input, || _ = all_judged.wait()).outcome
        };
        let outcomes = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(edit)).map(|edit| edit.join().unwrap()));
        assert_eq!(outcomes.iter().filter(|outcome| **outcome == Outcome::Ok).count(), 1);
        assert_eq!(scratch.read("f"), "x\nend\n");
    }

    #[test]
    fn only_a_regular_file_of_a_sane_size_is_changed() {
        let scratch = Scratch::new();
        scratch.bash("mkdir folder; mkfifo pipe");
        File::create(scratch.path("huge")).unwrap().set_len(2 << 30).unwrap();
        for (path, told) in [("folder", "a folder"), ("new/", "a folder"), ("pipe", "named pipe"), ("huge", "64 MiB")] {
            scratch.fails("write_file", json!({"path": path, "content": "x"}), told);
        }
        scratch.fails("edit_file", json!({"path": "absent", "old_string": "a", "new_string": "b"}), "use write_file");
    }
}
