//! Tells the daemon what a call would touch, so that it can be judged. Nothing is changed.

use std::io::ErrorKind;
use std::path::Path;

use sayso_core::protocol::{Inspection, PROJECT_SETTINGS, Place, Target};
use sayso_core::tool::Action;
use sayso_core::workspace::{ResolvedPath, SandboxLevel};

use crate::files::{Reach, StateFolders, read_small, resolve};
use crate::tools::apply_patch::{self, Places};
use crate::tools::{self, Change};
use crate::workspace;

const MAX_PROJECT_SETTINGS_BYTES: usize = 256 * 1024;

pub fn inspect(
    state: &StateFolders,
    best: SandboxLevel,
    place: &Place,
    action: &Action,
    paths: &[String],
) -> Inspection {
    let reach = Reach::new(state, place);
    // Looked up once, so that a link which changes meanwhile cannot set what is judged apart from what is done.
    let places: Places<'_> = action.paths().into_iter().map(|given| (given, reach.resolve(given))).collect();
    let look_up = |given: &String| {
        let real = places.get(given.as_str()).map_or_else(|| reach.resolve(given).real, |place| place.real.clone());
        ResolvedPath { given: given.clone(), real: real.to_string_lossy().into_owned(), hidden: reach.hides(&real) }
    };
    let mut inspection = Inspection {
        paths: paths.iter().map(look_up).collect(),
        target: None,
        diff: None,
        problem: None,
        guides: Vec::new(),
        sandbox: place.isolation.level(best),
        project_settings: project_settings(&reach),
    };
    inspection.problem = preview(&reach, action, &places, &mut inspection).err();
    if let Some(target) = &inspection.target {
        inspection.guides = crate::knowledge::nested_guides(&reach, Path::new(&target.real_path));
    }
    inspection
}

/// Fills in the target and the diff, as far as the call would get.
fn preview(reach: &Reach<'_>, action: &Action, places: &Places<'_>, inspection: &mut Inspection) -> Result<(), String> {
    if let Action::ApplyPatch(input) = action {
        return apply_patch::preview(reach, input, places, inspection);
    }
    let Some(given) = action.path() else { return workspace::check_present(&reach.place.workspace) };
    let resolved = &places[given];
    let real_path = resolved.real.to_string_lossy().into_owned();
    let target = inspection.target.insert(Target { real_path, fingerprint: None });
    tools::check_reachable(reach, given, resolved)?;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::tools::scratch::Scratch;

    #[test]
    fn state_is_hidden_by_whatever_name_it_is_reached() {
        let scratch = Scratch::new();
        scratch.write("../state/token", "secret");
        scratch.bash("ln -s ../state soft; ln ../state/token hard");
        let mut paths = vec!["../state/token", "~/../state/token", "soft/token", "soft/new", "hard"];
        paths.extend(cfg!(target_os = "linux").then_some("/proc/self/environ"));
        for path in paths {
            let write = json!({"path": path, "content": "x"});
            let inspection = scratch.inspect("write_file", write.clone());
            assert!(inspection.paths[0].hidden && inspection.diff.is_none(), "{path}: {inspection:?}");
            assert_eq!(inspection.target.unwrap().fingerprint, None);
            scratch.fails("write_file", write, "out of every tool's reach");
            scratch.fails("read_file", json!({"path": path}), "out of every tool's reach");
        }
        assert!(!scratch.inspect("read_file", json!({"path": "../state-of-the-art"})).paths[0].hidden);
    }

    #[test]
    fn an_empty_workspace_is_open_to_its_own_session_alone() {
        let mut scratch = Scratch::new();
        let own = scratch.state.workspaces().join("mine");
        std::fs::create_dir_all(&own).unwrap();
        scratch.place.workspace =
            crate::workspace::describe(sayso_core::workspace::WorkspaceKind::Empty, &own).unwrap();
        scratch.ok("write_file", json!({"path": "f", "content": "x"}));
        assert_eq!(scratch.ok("grep", json!({"pattern": "x"})), "f:1:x\n");
        assert!(scratch.inspect("read_file", json!({"path": "../theirs/f"})).paths[0].hidden);
    }

    #[test]
    fn a_repositorys_settings_are_read_or_the_reason_is_given() {
        let scratch = Scratch::new();
        scratch.write("../state/token", "secret");
        let settings = || scratch.inspect("shell", json!({"command": "ls"})).project_settings;
        assert_eq!(settings(), None);
        scratch.write(".sayso/config.toml", "[policy]");
        assert_eq!(settings(), Some(Ok("[policy]".to_owned())));
        for (make, told) in [
            ("mkfifo", "not a regular file"),
            ("ln -s ../../state/token", "out of reach"),
            ("head -c 300000 /dev/zero >", "larger than"),
        ] {
            scratch.bash(&format!("cd .sayso; rm config.toml; {make} config.toml"));
            assert!(settings().unwrap().unwrap_err().contains(told), "{make}");
        }
    }

    #[test]
    fn a_vanished_workspace_is_a_problem_and_is_not_made_again() {
        let scratch = Scratch::new();
        scratch.bash("mv ../ws ../elsewhere");
        assert!(scratch.inspect("shell", json!({"command": "ls"})).problem.unwrap().contains("removed or moved"));
        scratch.fails("write_file", json!({"path": "f", "content": "x"}), "removed or moved");
        assert!(!scratch.path(".").exists());
    }
}
