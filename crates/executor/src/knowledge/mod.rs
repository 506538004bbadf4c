//! Reads what a project tells its agents: instructions and skills. No link leads a read out of the project or to a
//! file that tools may not reach.

mod front_matter;
mod guides;
mod project;
mod skill_tool;
mod skills;
mod watch;

use std::sync::Arc;

use sayso_core::operation::Operation;
use sayso_core::operation::knowledge::{Knowledge, Survey, WatchSkills};
use serde_json::Value;

pub use self::guides::nested as nested_guides;
pub use self::project::{Project, Text};
pub use self::skill_tool::run as run_skill;
pub use self::watch::Watches;
use crate::files::Reach;
use crate::operations::{Replied, run_blocking, unknown};
use crate::service::Shared;

pub async fn serve(shared: Arc<Shared>, name: &str, body: Value) -> Replied {
    match name {
        Survey::NAME => {
            run_blocking(body, move |Survey { place }| Ok(survey(&Reach::new(&shared.state, &place)))).await
        }
        WatchSkills::NAME => run_blocking(body, move |WatchSkills { place }| Ok(watch::begin(&shared, place))).await,
        _ => Err(unknown(name)),
    }
}

fn survey(reach: &Reach<'_>) -> Knowledge {
    let project = Project::new(reach);
    let mut warnings = Vec::new();
    let guides = guides::outer(&project, &mut warnings);
    let skills = skills::find(&project, &mut warnings).into_iter().map(|found| found.skill).collect();
    Knowledge { guides, skills, warnings }
}
