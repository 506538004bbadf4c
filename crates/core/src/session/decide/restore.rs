//! Marks checkpoints and goes back to them. A restore is stored before a file is touched, so a crash cannot leave
//! one half done and forgotten.

use super::{Commit, Refusal};
use crate::api::Problem;
use crate::event::{Event, Restore, Topic};
use crate::id::{SnapshotId, ToolCallId};
use crate::text::head_and_tail;

const MAX_PATHS: usize = 1000;
const TOLD_BYTES: usize = 4000;

impl Commit<'_> {
    pub(super) fn checkpoint(&mut self, label: Option<String>, snapshot: SnapshotId) {
        let checkpoint_id = self.around.ids.fresh();
        self.emit(Event::Checkpoint { checkpoint_id, label, snapshot });
    }

    pub(super) fn begin_restore(&mut self, restore: Restore, seen_seq: u64) -> Result<(), Refusal> {
        if self.state.turn.is_some() || self.state.restoring.is_some() || self.state.seq != seen_seq {
            return Err(Refusal::Busy);
        }
        let (change_id, touches_files) = (restore.change_id.clone(), restore.files && !restore.changes.is_empty());
        self.emit(Event::Restoring { restore });
        if !touches_files {
            self.end_restore(&change_id, Ok(Vec::new()));
        }
        Ok(())
    }

    pub(super) fn end_restore(&mut self, change_id: &ToolCallId, outcome: Result<Vec<String>, Problem>) {
        let Some(restore) = self.state.restoring.as_deref().filter(|restore| restore.change_id == *change_id) else {
            return;
        };
        let restore = Restore { changes: Vec::new(), ..restore.clone() };
        let mut paths = match outcome {
            Ok(paths) => paths,
            Err(problem) => return self.emit(Event::RestoreFailed { problem }),
        };
        // A model that remembers its edits must hear that they are gone.
        if !restore.history && !paths.is_empty() {
            let told = format!("The user took these files back to an earlier state:\n{}", paths.join("\n"));
            self.note(Topic::FilesRestored, head_and_tail(&told, TOLD_BYTES));
        }
        paths.truncate(MAX_PATHS);
        self.emit(Event::Restored { restore, paths });
    }
}
