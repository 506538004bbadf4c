//! Tells the daemon when skills change, in the workspaces whose skills a client has listed. It looks at file times,
//! which works on every file system and before a skills folder exists.

use std::collections::VecDeque;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sayso_core::api::SkillList;
use sayso_core::protocol::{FromExecutor, Place};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::project::Project;
use super::skills;
use crate::files::Reach;
use crate::service::Shared;

const INTERVAL: Duration = Duration::from_secs(1);
/// Counted from the last listing.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_WATCHES: usize = 128;

/// Oldest first.
#[derive(Default)]
pub struct Watches(Mutex<VecDeque<Watch>>);

struct Watch {
    place: Place,
    stamps: Arc<Mutex<Stamps>>,
    task: AbortHandle,
}

/// Each `SKILL.md`, with its size and the time of its last change.
type Stamps = Vec<(PathBuf, [i64; 3])>;

pub fn begin(shared: &Arc<Shared>, place: Place) -> SkillList {
    // The watch comes first, so that no change falls between it and the list.
    renew(shared, &place);
    let mut warnings = Vec::new();
    let found = skills::find(&Project::new(&Reach::new(&shared.state, &place)), &mut warnings);
    let skills = found.into_iter().map(|found| found.skill).collect();
    SkillList { workspace_path: place.workspace.path, skills, warnings }
}

fn renew(shared: &Arc<Shared>, place: &Place) {
    let fresh = stamps(shared, place);
    let mut watches = shared.watches.0.lock().unwrap_or_else(PoisonError::into_inner);
    watches.retain(|watch| !watch.task.is_finished());
    let same = |watch: &Watch| {
        watch.place.workspace.path == place.workspace.path && watch.place.is_personal == place.is_personal
    };
    let former = watches.iter().position(same).and_then(|index| watches.remove(index));
    if watches.len() == MAX_WATCHES {
        watches.pop_front();
    }
    // Other clients have yet to hear of a change since the former watch last looked.
    let stamps = former.map_or_else(|| Arc::new(Mutex::new(fresh)), |watch| Arc::clone(&watch.stamps));
    let task = tokio::spawn(timeout(LIFETIME, follow(Arc::clone(shared), place.clone(), Arc::clone(&stamps))));
    watches.push_back(Watch { place: place.clone(), stamps, task: task.abort_handle() });
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Ends with the workspace.
async fn follow(shared: Arc<Shared>, place: Place, known: Arc<Mutex<Stamps>>) {
    let look = Arc::new(move || {
        let now = stamps(&shared, &place);
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        if *known != now {
            *known = now;
            shared.notify(FromExecutor::SkillsChanged { workspace_path: place.workspace.path.clone() });
        }
        std::fs::exists(&place.workspace.path).unwrap_or(false)
    });
    loop {
        sleep(INTERVAL).await;
        let look = Arc::clone(&look);
        if !tokio::task::spawn_blocking(move || look()).await.unwrap_or(false) {
            return;
        }
    }
}

fn stamps(shared: &Shared, place: &Place) -> Stamps {
    let stamp = |(folder, _): (PathBuf, bool)| {
        let file = folder.join(skills::FILE).metadata().ok()?;
        Some((folder, [file.size().cast_signed(), file.ctime(), file.ctime_nsec()]))
    };
    skills::candidates(&Project::new(&Reach::new(&shared.state, place))).into_iter().filter_map(stamp).collect()
}
