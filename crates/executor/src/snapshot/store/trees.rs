//! Reads and compares stored trees. Equal folders have equal hashes, so a comparison costs only what differs.

use std::collections::BTreeMap;

use super::{MAX_INLINE_BYTES, Store};
use crate::snapshot::fault::Result;
use crate::snapshot::node::{Edit, Hash, Kind, Node, entries, join};

impl Store {
    /// Every path, each folder before what it holds.
    pub fn list(&self, tree: &Hash) -> Result<Vec<(Vec<u8>, Node)>> {
        let mut all = Vec::new();
        self.list_below(b"", tree, &mut all)?;
        Ok(all)
    }

    fn list_below(&self, folder: &[u8], tree: &Hash, all: &mut Vec<(Vec<u8>, Node)>) -> Result<()> {
        for (name, node) in entries(&self.object(tree)?) {
            all.push((join(folder, name), node.shallow()));
            if node.is_folder() {
                self.list_below(&join(folder, name), &node.hash, all)?;
            }
        }
        Ok(())
    }

    pub fn find(&self, tree: &Hash, path: &[u8]) -> Result<Node> {
        let mut node = Node { hash: *tree, ..Node::NEW_FOLDER };
        for step in path.split(|byte| *byte == b'/') {
            let tree = self.tree_of(&node)?;
            node = entries(&tree).find(|(name, _)| *name == step).map_or(Node::ABSENT, |(_, node)| node);
        }
        Ok(node)
    }

    /// What differs, in the order of the paths. What lies in a folder that was not entered is never taken for absent.
    pub fn compare(&self, before: &Hash, after: &Hash) -> Result<Vec<Edit>> {
        let [before, after] = [before, after].map(|tree| Node { hash: *tree, ..Node::NEW_FOLDER });
        let mut edits = Vec::new();
        self.compare_at(Vec::new(), before, after, &mut edits)?;
        edits.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(edits)
    }

    fn compare_at(&self, path: Vec<u8>, before: Node, after: Node, edits: &mut Vec<Edit>) -> Result<()> {
        if before != after && (before.is_folder() || after.is_folder()) {
            let trees = [self.tree_of(&before)?, self.tree_of(&after)?];
            let unlisted = [before, after].map(|folder| match folder.kind {
                Kind::Ignored => Node::IGNORED,
                Kind::Skipped => Node::SKIPPED,
                Kind::Absent | Kind::File | Kind::Link | Kind::Folder => Node::ABSENT,
            });
            let mut pairs = BTreeMap::new();
            for (side, tree) in trees.iter().enumerate() {
                entries(tree).for_each(|(name, node)| pairs.entry(name).or_insert(unlisted)[side] = node);
            }
            for (name, [before, after]) in pairs.into_iter().filter(|(_, [before, after])| before != after) {
                self.compare_at(join(&path, name), before, after, edits)?;
            }
        }
        if before.shallow() != after.shallow() {
            edits.push(Edit { path, before: before.shallow(), after: after.shallow() });
        }
        Ok(())
    }

    fn tree_of(&self, node: &Node) -> Result<Vec<u8>> {
        if node.is_folder() { self.object(&node.hash) } else { Ok(Vec::new()) }
    }

    /// Brings in a tree of another store's, with all that it names.
    pub fn copy_tree(&self, from: &Store, tree: &Hash) -> Result<()> {
        let listed = from.object(tree)?;
        for (_, node) in entries(&listed) {
            match node.kind {
                Kind::Folder => self.copy_tree(from, &node.hash)?,
                Kind::File | Kind::Link if node.size <= MAX_INLINE_BYTES => {
                    self.put(&node.hash, &from.object(&node.hash)?)?;
                }
                Kind::File | Kind::Link if !self.has_large(&node.hash) => drop(self.put_large(from.content(&node)?)?),
                Kind::File | Kind::Link | Kind::Absent | Kind::Ignored | Kind::Skipped => {}
            }
        }
        self.put(tree, &listed)
    }

    /// The tree of a folder with nothing in it.
    pub fn empty_tree(&self) -> Result<Hash> {
        let hash = crate::snapshot::node::hash_of(b"");
        self.put(&hash, b"")?;
        Ok(hash)
    }
}
