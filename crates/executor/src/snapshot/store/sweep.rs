//! Drops old records, then the content that no record names.

use std::collections::HashSet;
use std::fs;

use sayso_core::id::SessionId;

use super::{LARGE, Store, now};
use crate::snapshot::fault::Result;
use crate::snapshot::limits::{CHANGE_DAYS, DAY_SECONDS, GIB, MAX_REPLACED_BYTES, VIEW_DAYS};
use crate::snapshot::node::{Edit, Hash, Node, entries, hex};

impl Store {
    pub(super) fn sweep_if_due(&mut self) -> Result<()> {
        if self.added_bytes >= GIB || now() - self.fact::<i64>("swept_at")?.unwrap_or(0) >= DAY_SECONDS {
            return self.sweep(now());
        }
        if self.fact::<i64>("added_bytes")?.unwrap_or(0) != self.added_bytes.cast_signed() {
            self.set_fact("added_bytes", self.added_bytes.cast_signed())?;
        }
        Ok(())
    }

    /// An expired change keeps its row, so that it is not taken for a call that never started.
    pub fn sweep(&mut self, now: i64) -> Result<()> {
        self.together(|| {
            self.run("DELETE FROM snapshots WHERE role = 'view' AND at < ?", [now - VIEW_DAYS * DAY_SECONDS])?;
            self.run(
                "UPDATE changes SET state = 'unknown', edits = x'', replaced_bytes = 0
                 WHERE closed IS NOT NULL AND edits != x'' AND (at < ? OR id IN (
                     SELECT id FROM (SELECT id, sum(replaced_bytes) OVER (ORDER BY opened DESC) AS kept FROM changes)
                     WHERE kept > ?))",
                [now - CHANGE_DAYS * DAY_SECONDS, MAX_REPLACED_BYTES.cast_signed()],
            )?;
            self.set_fact("added_bytes", 0)?;
            self.set_fact("swept_at", now)
        })?;
        self.added_bytes = 0;
        self.free_content()
    }

    /// Gives whether any other session has records here.
    pub(super) fn forget(&self, session: &SessionId) -> Result<bool> {
        let session = [session.as_str()];
        let own_content = "SELECT 1 FROM changes WHERE session = ?1 AND (edits != x'' OR tree IS NOT NULL) UNION ALL
             SELECT 1 FROM snapshots AS own WHERE session = ?1
             AND NOT EXISTS (SELECT 1 FROM snapshots WHERE tree = own.tree AND session != ?1)";
        let had_own_content = self.value::<i64>(own_content, session)?.is_some();
        self.together(|| {
            self.run("DELETE FROM changes WHERE session = ?", session)?;
            self.run("DELETE FROM snapshots WHERE session = ?", session)
        })?;
        let is_needed = self.value::<i64>("SELECT 1 FROM snapshots UNION ALL SELECT 1 FROM changes", [])?.is_some();
        if is_needed && had_own_content {
            self.free_content()?;
        }
        Ok(is_needed)
    }

    fn free_content(&self) -> Result<()> {
        let needed = self.needed()?;
        // The names must be gone for good before the large files go.
        self.durably(|| {
            for (table, column) in [("folders", "tree"), ("archives", "tree"), ("objects", "hash")] {
                let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, Hash>(1)?));
                let rows = self.rows(&format!("SELECT rowid, {column} FROM {table}"), [], read)?;
                for (row, _) in rows.into_iter().filter(|(_, hash)| !needed.contains(hash)) {
                    self.run(&format!("DELETE FROM {table} WHERE rowid = ?"), [row])?;
                }
            }
            Ok(())
        })?;
        self.rows("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        let mut large: HashSet<_> = fs::read_dir(self.folder.join(LARGE))?.flatten().map(|file| file.path()).collect();
        if !large.is_empty() {
            large = &large - &needed.iter().map(|hash| self.folder.join(LARGE).join(hex(hash))).collect();
        }
        Ok(large.into_iter().try_for_each(fs::remove_file)?)
    }

    fn needed(&self) -> Result<HashSet<Hash>> {
        let roots = "SELECT tree FROM snapshots UNION SELECT tree FROM changes WHERE tree IS NOT NULL
             UNION SELECT tree FROM folders WHERE path = x''";
        let mut ahead: Vec<Hash> = self.rows(roots, [], |row| row.get(0))?;
        // Kept apart from the files, since a file can have the very bytes of a tree.
        let (mut trees, mut needed) = (HashSet::new(), HashSet::new());
        while let Some(tree) = ahead.pop() {
            if trees.insert(tree) {
                for (_, node) in entries(&self.object(&tree)?) {
                    ahead.extend(node.is_folder().then_some(node.hash));
                    needed.extend(node.has_content().then_some(node.hash));
                }
            }
        }
        self.rows("SELECT edits FROM changes WHERE edits != x''", [], |row| {
            let nodes = Edit::parse(row.get_ref(0)?.as_blob()?).into_iter().flat_map(|edit| [edit.before, edit.after]);
            needed.extend(nodes.filter(Node::has_content).map(|node| node.hash));
            Ok(())
        })?;
        // The stat cache vouches for what its trees hold, so it may keep only those that were followed.
        let cached = self.rows("SELECT tree FROM folders", [], |row| row.get::<_, Hash>(0))?;
        for tree in cached.iter().filter(|tree| needed.contains(*tree) && !trees.contains(*tree)) {
            self.run("DELETE FROM folders WHERE tree = ?", [tree])?;
        }
        needed.extend(trees);
        Ok(needed)
    }
}
