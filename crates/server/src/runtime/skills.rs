//! Lists a workspace's skills, and tells those who have listed them when they change.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use sayso_core::api::{FeedItem, SkillList};
use sayso_core::event::Origin;
use sayso_core::operation::knowledge::WatchSkills;

use super::{Fault, Runtime};
use crate::feed::{Change, Feed};

const MAX_SKILL_WATCHERS: usize = 4096;

/// Who has listed the skills of which workspace, and so may see it: an executor, a path and an owner. Oldest first.
pub struct SkillWatchers {
    feed: Feed,
    known: Mutex<VecDeque<[String; 3]>>,
}

impl SkillWatchers {
    pub(super) fn new(feed: Feed) -> Self {
        Self { feed, known: Mutex::default() }
    }
}

impl Runtime {
    /// From now on, the origin's owner is told when they change.
    pub async fn list_skills(&self, origin: &Origin) -> Result<SkillList, Fault> {
        let watcher = [origin.executor.clone(), origin.workspace.path.clone(), origin.owner.clone()];
        {
            let mut known = self.skill_watchers.known.lock().unwrap_or_else(PoisonError::into_inner);
            known.retain(|known| *known != watcher);
            known.push_back(watcher);
            if known.len() > MAX_SKILL_WATCHERS {
                known.pop_front();
            }
        }
        self.operate(&origin.executor, WatchSkills { place: self.place(origin) }).await
    }

    pub(super) fn skills_changed(&self, executor: &str, workspace_path: String) {
        let SkillWatchers { feed, known } = &self.skill_watchers;
        let known = known.lock().unwrap_or_else(PoisonError::into_inner);
        for [.., owner] in known.iter().filter(|[name, path, _]| name == executor && *path == workspace_path) {
            let item =
                FeedItem::SkillsChanged { executor: executor.to_owned(), workspace_path: workspace_path.clone() };
            let change = Change { owner: Some(owner.clone()), item };
            match &self.cluster {
                Some(cluster) => cluster.announce(change),
                None => feed.publish(change),
            }
        }
    }
}
