//! What the demo's model says and does. It reads the real results, and claims nothing else.

use serde_json::{Value, json};

use super::project::{BUG, FAILED, FIX, PASSED, SOURCE_FILE, TEST_COMMAND};

pub const FIXING: &str = "fix the failing test";
pub const ASKING: &str = "add a licence note";
pub const PLANNING: &str = "plan a days_in_month function";

const PLAN: &str = "\
## Add `days_in_month`

1. Put `days_in_month YEAR MONTH` in a new file, `month.sh`.
2. Ask `is_leap_year` about February, so that the rule stays in one place.
3. Leave `leap.sh` as it is.";
const MONTH: &str = "\
source ./leap.sh

days_in_month() {
  case $2 in
    2) if is_leap_year \"$1\"; then echo 29; else echo 28; fi ;;
    4 | 6 | 9 | 11) echo 30 ;;
    *) echo 31 ;;
  esac
}
";
const LICENCES: [(&str, &str); 2] =
    [("MIT", "Short and permissive"), ("Apache-2.0", "Permissive, with a patent grant")];
const OUT_OF_LINES: &str = "A real model would go on from here, but my script ends.";

type Reply = (&'static str, Option<(&'static str, Value)>);

/// What it says and calls next, given the prompts and the results of its calls so far.
pub fn reply(prompt: &str, results: &[String]) -> Reply {
    match () {
        () if prompt.contains(FIXING) => fix(results),
        () if prompt.contains(ASKING) => ask(results),
        () if prompt.contains(PLANNING) => plan(results),
        () => (
            "I am only the demo's script, and have no lines for that. With a model set up, an agent answers here.",
            None,
        ),
    }
}

fn fix(results: &[String]) -> Reply {
    let run_tests = |reason| Some(("shell", json!({"command": TEST_COMMAND, "reason": reason})));
    match results {
        [] => ("I'll run the tests first, to see what fails.", run_tests("See which test fails")),
        [tests] if tests.contains(FAILED) => {
            ("The year 2000 fails. Let me read the code.", Some(("read_file", json!({"path": SOURCE_FILE}))))
        }
        [_, source] if source.contains(BUG) => (
            "It rules out every century, but a century that divides by 400 is a leap year.",
            Some(("edit_file", json!({"path": SOURCE_FILE, "old_string": BUG, "new_string": FIX}))),
        ),
        [_, _, _] => ("Now I'll run the tests again.", run_tests("Check the fix")),
        [_, _, _, tests] if tests.contains(PASSED) => {
            ("Fixed: is_leap_year missed the 400-year rule. All four tests pass now.", None)
        }
        _ => ("I have not seen the tests pass. A real model would try another way, but my script ends here.", None),
    }
}

fn ask(results: &[String]) -> Reply {
    let chosen = LICENCES.iter().find(|(name, _)| results.first().is_some_and(|answer| answer.contains(name)));
    match (results, chosen) {
        ([], _) => {
            let options = LICENCES.map(|(label, description)| json!({"label": label, "description": description}));
            let questions = json!([{"question": "Which licence should the project have?", "options": options}]);
            (
                "The repository names no licence, and that is not mine to choose.",
                Some(("ask_user", json!({"questions": questions}))),
            )
        }
        ([_], Some((name, _))) => {
            let note = json!({"path": "NOTICE", "content": format!("SPDX-License-Identifier: {name}\n")});
            ("I'll note that in a new file.", Some(("write_file", note)))
        }
        _ => (OUT_OF_LINES, None),
    }
}

fn plan(results: &[String]) -> Reply {
    match results {
        [] => ("Let me see what is there.", Some(("read_file", json!({"path": SOURCE_FILE})))),
        [_] => ("It can build on `is_leap_year`.", Some(("propose_plan", json!({"plan": PLAN})))),
        [_, answer] if answer.contains("approved the plan") => {
            ("Then I'll write it.", Some(("write_file", json!({"path": "month.sh", "content": MONTH}))))
        }
        _ => (OUT_OF_LINES, None),
    }
}
