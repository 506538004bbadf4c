//! `apply_patch`. The whole patch is worked out in memory first, for the preview and the real thing alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use sayso_core::id::sha256_hex;
use sayso_core::protocol::{Inspection, Start, Target};
use sayso_core::tool::patch::{self, Edit, Hunk};
use sayso_core::tool::{ApplyPatch, Outcome, ToolResult, WriteFile};

use super::change::{MAX_FILE_BYTES, Original, take_turns};
use super::{cannot, check_reachable, diff, write_file};
use crate::files::batch::{self, Step};
use crate::files::{Reach, Resolved};

/// Where each path of a call leads.
pub type Places<'a> = BTreeMap<&'a str, Resolved>;

pub fn preview(
    reach: &Reach<'_>,
    input: &ApplyPatch,
    places: &Places<'_>,
    seen: &mut Inspection,
) -> Result<(), String> {
    let (target, plan) = Plan::start(reach, places);
    seen.target = Some(target);
    seen.diff = Some(diff::join(plan?.follow(input)?.diffs));
    Ok(())
}

pub fn run(reach: &Reach<'_>, start: &Start, input: &ApplyPatch) -> Result<ToolResult, String> {
    let places: Places<'_> = start.action.paths().into_iter().map(|given| (given, reach.resolve(given))).collect();
    let _turns = take_turns(places.values().map(|place| place.real.as_path()));
    let (target, plan) = Plan::start(reach, &places);
    if start.target.as_ref().is_some_and(|judged| *judged != target) {
        return Err(
            "A file of this patch has changed since the call was made, so nothing was written. Read the files \
                    again, then redo the patch."
                .to_owned(),
        );
    }
    let plan = plan?.follow(input)?;
    batch::take_all(plan.steps).map_err(|failure| {
        let state = if failure.is_undone { "Nothing was changed." } else { "Part of the patch is applied: check." };
        format!("{} {state}", cannot("change", &reach.show(&failure.real), &failure.cause))
    })?;
    Ok(ToolResult::new(Outcome::Ok, plan.reports.join("\n")))
}

struct Plan<'a> {
    reach: &'a Reach<'a>,
    places: &'a Places<'a>,
    /// The files that exist after the sections so far.
    contents: BTreeMap<PathBuf, Vec<u8>>,
    /// How much more may be worked on.
    room: usize,
    steps: Vec<Step>,
    diffs: Vec<diff::Diff>,
    reports: Vec<String>,
}

impl<'a> Plan<'a> {
    /// Reads every file. The target covers where each path leads and what is there, even if the patch cannot apply.
    fn start(reach: &'a Reach<'a>, places: &'a Places<'a>) -> (Target, Result<Self, String>) {
        let (mut contents, mut prints, mut problem, mut bytes) = (BTreeMap::new(), Vec::new(), None, 0);
        for (given, place) in places {
            let opened = check_reachable(reach, given, place)
                .and_then(|()| if bytes > MAX_FILE_BYTES { Err(too_large()) } else { Ok(()) })
                .and_then(|()| Original::open(reach, given, &place.real, OFlags::RDONLY));
            prints.extend([place.real.as_os_str().as_encoded_bytes(), b"\0"].concat());
            prints.extend(opened.as_ref().map_or_else(|_| "unusable".to_owned(), Original::fingerprint).bytes());
            match opened.map(Original::into_content) {
                Ok(Some(content)) => {
                    bytes += content.len();
                    contents.insert(place.real.clone(), content);
                }
                Ok(None) => {}
                Err(fault) => problem = problem.or(Some(fault)),
            }
        }
        // A path outside the workspace is the one that a person must see.
        let reals = places.values().map(|place| &place.real);
        let foremost = reals.min_by_key(|real| real.starts_with(&reach.place.workspace.path));
        let real_path = foremost.map(|real| real.to_string_lossy().into_owned()).unwrap_or_default();
        let (steps, diffs, reports) = Default::default();
        let plan = Self { reach, places, contents, room: MAX_FILE_BYTES, steps, diffs, reports };
        (Target { real_path, fingerprint: Some(sha256_hex(&prints)) }, problem.map_or(Ok(plan), Err))
    }

    fn follow(mut self, input: &ApplyPatch) -> Result<Self, String> {
        for section in input.sections() {
            let done = match &section.edit {
                Edit::Add(lines) => self.add(section.path, lines),
                Edit::Delete => self.delete(section.path),
                Edit::Update { move_to, hunks } => self.update(section.path, *move_to, hunks),
            };
            done.map_err(|fault| format!("{fault} No part of the patch was applied."))?;
        }
        Ok(self)
    }

    fn add(&mut self, given: &str, lines: &[&str]) -> Result<(), String> {
        let (real, name) = self.find(given);
        let old = self.take(&real)?;
        let input = WriteFile { path: given.to_owned(), content: lines.iter().flat_map(|line| [line, "\n"]).collect() };
        let changed = write_file::apply(&name, old.as_deref(), &input);
        self.diffs.push(diff::of_file(old.as_deref().map(|old| (&*name, old)), Some((&name, &changed.content))));
        self.reports.push(changed.report);
        self.contents.insert(real.clone(), changed.content.clone());
        self.steps.push(match old {
            Some(old) => Step::Replace { real, old, new: changed.content },
            None => Step::Create { real, content: changed.content },
        });
        Ok(())
    }

    fn delete(&mut self, given: &str) -> Result<(), String> {
        let (real, name) = self.find(given);
        self.refuse_link(given, "Delete")?;
        let old = self.take(&real)?.ok_or_else(|| format!("{name} does not exist."))?;
        self.diffs.push(diff::of_file(Some((&name, &old)), None));
        self.reports.push(format!("Deleted {name}."));
        self.steps.push(Step::Remove { real });
        Ok(())
    }

    fn update(&mut self, given: &str, move_to: Option<&str>, hunks: &[Hunk<'_>]) -> Result<(), String> {
        let ((real, name), (to, new_name)) = (self.find(given), self.find(move_to.unwrap_or(given)));
        let old =
            self.take(&real)?.ok_or_else(|| format!("{name} does not exist. To create it, use `*** Add File:`."))?;
        let new = patch::apply(&old, hunks).map_err(|fault| format!("Cannot update {name}: {fault}."))?;
        self.diffs.push(diff::of_file(Some((&name, &old)), Some((&new_name, &new))));
        if self.contents.insert(to.clone(), new.clone()).is_some() {
            return Err(format!("{new_name} exists. To replace it, delete it earlier in the patch."));
        }
        if to == real {
            self.reports.push(if new == old { format!("{name} is unchanged.") } else { format!("Updated {name}.") });
        } else {
            self.refuse_link(given, "Move")?;
            self.reports
                .push(format!("{} {name} to {new_name}.", if new == old { "Moved" } else { "Updated and moved" }));
            self.steps.push(Step::Move { real, to: to.clone() });
        }
        self.steps.extend((new != old).then_some(Step::Replace { real: to, old, new }));
        Ok(())
    }

    fn find(&self, given: &str) -> (PathBuf, String) {
        let real = &self.places[given].real;
        (real.clone(), self.reach.show(real))
    }

    fn take(&mut self, real: &Path) -> Result<Option<Vec<u8>>, String> {
        let content = self.contents.remove(real);
        self.room = self.room.checked_sub(content.as_ref().map_or(0, Vec::len)).ok_or_else(too_large)?;
        Ok(content)
    }

    /// What was judged is the file that a link leads to, and that is not what the model means to remove.
    fn refuse_link(&self, given: &str, verb: &str) -> Result<(), String> {
        let (folder, name) = given.split_at(given.rfind('/').map_or(0, |slash| slash + 1));
        if self.reach.resolve(folder).real.join(name).is_symlink() {
            return Err(format!("{given} is a symbolic link. {verb} it with a command."));
        }
        Ok(())
    }
}

fn too_large() -> String {
    format!("The files of one patch may hold {} MiB together.", MAX_FILE_BYTES >> 20)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::tools::scratch::Scratch;

    fn patch(sections: &str) -> Value {
        json!({"input": format!("*** Begin Patch\n{sections}\n*** End Patch\n")})
    }

    const MANY: &str = "*** Add File: new/deep/a\n+a\n*** Update File: b\n-b\n+B\n*** Delete File: c\n\
                        *** Update File: d\n*** Move to: bin/d";

    fn scratch() -> Scratch {
        let scratch = Scratch::new();
        scratch.bash("for name in b c d; do echo $name > $name; done; chmod 750 b c d; ln b b2; ln d d2");
        scratch
    }

    #[test]
    fn one_diff_shows_it_all_and_modes_and_links_survive() {
        let scratch = scratch();
        let diff = "--- /dev/null\n+++ b/new/deep/a\n@@ -0,0 +1 @@\n+a\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-b\n+B\n\
                    --- a/c\n+++ /dev/null\n@@ -1 +0,0 @@\n-c\n--- a/d\n+++ b/bin/d\n";
        assert_eq!(scratch.inspect("apply_patch", patch(MANY)).diff.unwrap(), diff);
        let report = "Created new/deep/a (1 line).\nUpdated b.\nDeleted c.\nMoved d to bin/d.";
        assert_eq!(scratch.ok("apply_patch", patch(MANY)), report);
        assert_eq!([scratch.read("new/deep/a"), scratch.read("b2")], ["a\n", "B\n"]);
        scratch.bash("[ -x b ]; [ -x bin/d ]; [ bin/d -ef d2 ]; [ $(ls -A | wc -l) = 6 ]");
    }

    #[test]
    fn a_failure_at_any_point_leaves_everything_as_it_was() {
        let scratch = scratch();
        scratch.bash("ln -s b2 link");
        for (last, told) in [
            ("*** Update File: b\n-z", "Cannot update b: hunk 1 expects the line `z`"),
            ("*** Delete File: c", "c does not exist"),
            ("*** Update File: b\n*** Move to: d2", "d2 exists"),
            ("*** Delete File: link", "symbolic link"),
            ("*** Add File: ../state/x", "out of every tool's reach"),
            // This one shows only once the other steps have been taken.
            ("*** Add File: new/deep/a/under", "is not a folder. Nothing was changed."),
        ] {
            scratch.fails("apply_patch", patch(&format!("{MANY}\n{last}")), told);
            assert_eq!(["b", "c", "d"].map(|name| scratch.read(name)), ["b\n", "c\n", "d\n"], "{last}");
            scratch.bash("[ -x c ]; [ $(ls -A | wc -l) = 7 ]");
        }
    }

    #[test]
    fn a_later_section_sees_what_an_earlier_one_did() {
        let scratch = scratch();
        scratch.bash("ln -s c link");
        let sections =
            "*** Update File: link\n-c\n+C\n*** Delete File: b\n*** Update File: ./c\n*** Move to: b\n C\n+D";
        scratch.ok("apply_patch", patch(sections));
        assert_eq!(scratch.read("b"), "C\nD\n");
    }

    #[test]
    fn the_preview_binds_every_file_and_names_one_that_is_outside() {
        for meanwhile in ["echo more >> c", "mkdir bin; touch bin/d", "ln -s ../out new"] {
            let scratch = scratch();
            let result = scratch.run_after("apply_patch", patch(MANY), || scratch.bash(meanwhile));
            assert!(result.output.contains("has changed") && scratch.read("b") == "b\n", "{result:?}");
        }
        let inspection = scratch().inspect("apply_patch", patch("*** Delete File: b\n*** Delete File: ~/absent"));
        assert!(inspection.target.unwrap().real_path.ends_with("/out/absent"));
    }
}
