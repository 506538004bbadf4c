//! Tells the daemon what a call would touch, so that it can be judged. Nothing is changed.

use std::io::ErrorKind;
use std::path::Path;

use sayso_core::protocol::{Inspection, PROJECT_SETTINGS, Place, Target};
use sayso_core::tool::Action;
use sayso_core::workspace::{Isolation, ResolvedPath, SandboxLevel};

use crate::files::{Reach, StateFolders, read_small, resolve};
use crate::tools::{self, Change};
use crate::workspace;

const MAX_PROJECT_SETTINGS_BYTES: usize = 256 * 1024;

pub fn inspect(state: &StateFolders, best: SandboxLevel, place: &Place, action: &Action, paths: &[String]) -> Inspection {
    let reach = Reach::new(state, place);
    let look_up = |given: &String| {
        let real = reach.resolve(given).real;
        ResolvedPath { given: given.clone(), real: real.to_string_lossy().into_owned(), hidden: reach.hides(&real) }
    };
    let mut inspection = Inspection {
        paths: paths.iter().map(look_up).collect(),
        target: None,
        diff: None,
        problem: None,
        sandbox: match place.isolation {
            Isolation::Sandbox => best,
            Isolation::None => SandboxLevel::None,
        },
        project_settings: project_settings(&reach),
    };
    inspection.problem = preview(&reach, action, &mut inspection).err();
    inspection
}

/// Fills in the target and the diff, as far as the call would get.
fn preview(reach: &Reach<'_>, action: &Action, inspection: &mut Inspection) -> Result<(), String> {
    let Some(given) = action.path() else { return workspace::check_present(&reach.place.workspace) };
    let resolved = reach.resolve(given);
    let real_path = resolved.real.to_string_lossy().into_owned();
    let target = inspection.target.insert(Target { real_path, fingerprint: None });
    tools::check_reachable(reach, given, &resolved)?;
    let Some(change) = Change::of(action) else { return Ok(()) };
    let file = change.open(reach, &resolved.real)?;
    target.fingerprint = Some(file.fingerprint());
    inspection.diff = Some(file.diff(&change.apply(&file)?.content));
    Ok(())
}

/// The project's own file comes first, so that one further in cannot take its place.
fn project_settings(reach: &Reach<'_>) -> Option<Result<String, String>> {
    let workspace = &reach.place.workspace;
    [&workspace.project, &workspace.path].into_iter().find_map(|top| {
        let path = Path::new(top).join(PROJECT_SETTINGS);
        let real = resolve(&path).real;
        if real.exists() && reach.hides(&real) {
            // With SAYSO_HOME at ~/.sayso, a session in ~ finds Sayso's own settings here, which already apply.
            return (real != path).then(|| Err(format!("{} leads to a file that is out of reach", path.display())));
        }
        match read_small(&real, MAX_PROJECT_SETTINGS_BYTES) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            read => Some(read.map_err(|cause| format!("cannot read {}: {cause}", path.display()))),
        }
    })
}
