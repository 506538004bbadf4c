//! How large a file the tools take. The files lie beside the workspace, so that no checkpoint copies them.

use std::fs::{self, File};

use super::*;

const PATH: &str = "../out/file";

/// `start`, and then a hole that costs no disk.
pub fn write_sparse(world: &World, path: &str, start: &str, bytes: usize) {
    world.write(path, start);
    File::options().write(true).open(world.ws().join(path)).unwrap().set_len(bytes as u64).unwrap();
}

/// The call must change the file if it is taken, and only then.
#[track_caller]
fn change(world: &World, content: String, tool: &str, input: Value) -> Outcome {
    world.write(PATH, &content);
    let outcome = call(world, tool, input);
    let is_unchanged = fs::read(world.ws().join(PATH)).is_ok_and(|now| now == content.as_bytes());
    assert_eq!(is_unchanged, outcome.is_err(), "{outcome:?}");
    outcome
}

/// Blank lines cost the most: a list of them is sixteen times the file.
fn blank_lines_after(start: &str, bytes: usize) -> String {
    start.to_owned() + &"\n".repeat(bytes - start.len())
}

fn patch(sections: &str) -> Value {
    json!({"input": format!("*** Begin Patch\n{sections}*** End Patch")})
}

#[test]
fn a_file_that_is_written_or_edited() {
    in_plain_world(|world| {
        let write = json!({"path": PATH, "content": "new"});
        edge(64 * MIB, "64 MiB", |bytes| change(world, blank_lines_after("", bytes), "write_file", write.clone()));
        let edit = |content, new| {
            change(
                world,
                content,
                "edit_file",
                json!({"path": PATH, "old_string": "a", "new_string": new, "replace_all": true}),
            )
        };
        edge(64 * MIB, "64 MiB", |bytes| edit(blank_lines_after("a", 64 * MIB), x(bytes - 64 * MIB + 1)));
        edge(1_000_000, "1000000 times", |matches| edit("a".repeat(matches), x(1)));
        write_sparse(world, PATH, "a", 4 * MEMORY_CAP as usize);
        refused("64 MiB", call(world, "write_file", write));
    });
}

#[test]
fn a_patch() {
    in_plain_world(|world| {
        let update = format!("*** Update File: {PATH}\n-a\n+b\n");
        let apply = |content, more: &str| change(world, content, "apply_patch", patch(&format!("{update}{more}")));
        edge(2_000_000, "2000000 lines", |lines| apply(blank_lines_after("a", lines + 1), ""));
        edge(500, "500 files", |files| {
            apply(
                "a\n".to_owned(),
                &(1..files).map(|nth| format!("*** Add File: ../out/{nth}\n+x\n")).collect::<String>(),
            )
        });
        edge(64 * MIB, "64 MiB together", |bytes| {
            world.write("../out/other", blank_lines_after("", bytes - 2));
            apply("a\n".to_owned(), "*** Delete File: ../out/other\n")
        });
    });
}

#[test]
fn a_diff_that_a_person_sees() {
    in_plain_world(|world| {
        let around = "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+\n".len();
        edge(256 * KIB, "[... 1 bytes left out ...]", |bytes| {
            let input = json!({"path": "f", "content": x(bytes - around) + "\n"});
            let request =
                world.start_call(json!({"approval_policy": "interactive"}), "write_file", input).wait_for_request();
            let diff = text(&request["request"]["diff"]);
            unless(diff.len() != bytes, &diff[256 * KIB..])
        });
    });
}

#[test]
fn a_line_that_is_read_or_searched() {
    in_plain_world(|world| {
        let read = || call(world, "read_file", json!({"path": PATH}));
        for ending in ["", "\n", "\r\n"] {
            edge(8 * KIB, "cut at 8192 bytes", |bytes| {
                world.write(PATH, x(bytes) + ending);
                read()
            });
        }
        let search = || {
            let found =
                world.run_call(json!({"isolation": "none"}), "grep", json!({"pattern": "needle", "path": PATH})).ok();
            assert!(found.contains(":1:needle"), "{found}");
            unless(!found.contains(":3:needle"), found)
        };
        edge(32 * MIB, "a line of more than 32 MiB", |bytes| {
            world.write(PATH, format!("needle\n{}\nneedle\n", x(bytes - 1)));
            search()
        });
        write_sparse(world, PATH, &x(64 * KIB), 4 * MEMORY_CAP as usize);
        refused("Read further with a command", read());
    });
}
