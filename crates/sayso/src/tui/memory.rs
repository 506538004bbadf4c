//! What outlasts a run, for each folder: the earlier prompts, and the draft. Both are the owner's alone to read.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sayso_core::id::sha256_hex;
use sayso_server::home::{Home, write_private};

const MOST_PROMPTS: usize = 1000;
const MOST_BYTES: usize = 16 * 1024 * 1024;

pub struct Memory {
    folder: PathBuf,
    /// The draft as this run last read or wrote it.
    draft: String,
}

impl Memory {
    pub fn of(home: &Home, folder: &Path) -> Self {
        let folder = home.data().join("prompts").join(&sha256_hex(folder.as_os_str().as_bytes())[..16]);
        Self { draft: fs::read_to_string(folder.join("draft")).unwrap_or_default(), folder }
    }

    pub fn draft(&self) -> &str {
        &self.draft
    }

    /// Oldest first, each once. A damaged line is skipped, and a file that has grown too long is cut.
    pub fn history(&self) -> Vec<String> {
        let bytes = fs::read(self.history_file()).unwrap_or_default();
        let (mut prompts, mut size) = (Vec::new(), 0);
        for line in bytes.rsplit(|byte| *byte == b'\n') {
            if prompts.len() == MOST_PROMPTS || size > MOST_BYTES {
                // If it cannot be cut, it is only longer.
                let _ = write_private(&self.history_file(), &bytes[bytes.len() - size..]);
                break;
            }
            size += line.len() + 1;
            prompts.extend(serde_json::from_slice::<String>(line).ok().filter(|prompt| !prompts.contains(prompt)));
        }
        prompts.reverse();
        prompts
    }

    /// One write, which no other run's can split.
    pub fn remember(&self, prompt: &str) -> io::Result<()> {
        self.create()?;
        let mut file = File::options().append(true).create(true).mode(0o600).open(self.history_file())?;
        file.write_all(format!("\n{}", serde_json::to_string(prompt)?).as_bytes())
    }

    /// Another run in this folder may have left its own draft there. That one goes to the history.
    pub fn keep_draft(&mut self, draft: String) -> io::Result<()> {
        let path = self.folder.join("draft");
        let found = fs::read_to_string(&path).unwrap_or_default();
        let is_others = found != self.draft && !found.is_empty();
        if found != draft && !(is_others && draft.is_empty()) {
            self.create()?;
            if is_others {
                self.remember(&found)?;
            }
            // Not synced: a slow disk must not hold up the keys.
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(draft.as_bytes())?;
            file.persist(path)?;
        }
        self.draft = draft;
        Ok(())
    }

    fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    fn history_file(&self) -> PathBuf {
        self.folder.join("history.jsonl")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_runs_in_one_folder_lose_neither_draft() {
        let home = tempfile::tempdir().unwrap();
        let run = || Memory::of(&Home::at(home.path()), Path::new("/work"));
        let (mut one, mut other) = (run(), run());
        one.keep_draft("mine".to_owned()).unwrap();
        other.keep_draft(String::new()).unwrap();
        assert_eq!(run().draft(), "mine");
        other.keep_draft("theirs".to_owned()).unwrap();
        assert_eq!((run().draft(), run().history()), ("theirs", vec!["mine".to_owned()]));
    }

    #[test]
    fn a_damaged_history_loses_one_line_and_a_long_one_its_oldest() {
        let home = tempfile::tempdir().unwrap();
        let memory = Memory::of(&Home::at(home.path()), Path::new("/work"));
        memory.create().unwrap();
        fs::write(memory.history_file(), b"\"kept\"\n\"cut sh\xff").unwrap();
        memory.remember("two\nlines").unwrap();
        assert_eq!(memory.history(), ["kept", "two\nlines"]);

        (0..MOST_PROMPTS).for_each(|number| memory.remember(&number.to_string()).unwrap());
        let newest = memory.history();
        assert_eq!((newest.len(), newest[0].as_str()), (MOST_PROMPTS, "0"));
        assert_eq!(memory.history(), newest);
        assert!(fs::read_to_string(memory.history_file()).unwrap().starts_with("\n\"0\""));
    }
}
