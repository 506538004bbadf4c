//! The file tools, from the model's call to the bytes on disk.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use sayso_testkit::*;

/// The input of a `read_file` that takes many minutes: it looks for a line at the far end of a sparse terabyte.
pub fn endless_read(world: &World) -> Value {
    write_sparse(world, "endless", 1 << 40);
    json!({"path": "endless", "offset": 1_000_000})
}

/// Starts with text, and takes next to no room.
fn write_sparse(world: &World, path: &str, size: u64) {
    world.write(path, "a line\n".repeat(20_000));
    File::options().write(true).open(world.ws().join(path)).unwrap().set_len(size).unwrap();
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old_string": old, "new_string": new})
}

/// A world whose model makes these calls in one reply, and in which edits inside the workspace run unasked.
fn world_that_calls(tool: &str, inputs: impl IntoIterator<Item = Value>) -> World {
    let reply = inputs.into_iter().fold(says("On it."), |reply, input| reply.calls(tool, input));
    World::builder([reply, says("done")]).policy("auto").start()
}

#[track_caller]
fn assert_result(result: &Value, outcome: &str, told: &str) {
    assert!(result["outcome"] == outcome && text(&result["output"]).contains(told), "{result:.600}");
}

#[test]
fn an_edit_changes_no_byte_but_those_it_names() {
    let files: [(&str, &[u8], &[u8]); 3] = [
        ("endings", b"a\r\nb\r\nc\n", b"a\r\nB\r\nc\n"),
        ("bom", b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfa\nB\n"),
        ("latin1", b"caf\xe9\na\nb\n\xff", b"caf\xe9\na\nB\n\xff"),
    ];
    let world = world_that_calls("edit_file", files.map(|(name, ..)| edit(name, "a\nb", "a\nB")));
    files.iter().for_each(|(name, before, _)| world.write(name, before));
    world.prompt("go").wait_for_answer();
    for (name, _, after) in files {
        assert_eq!(fs::read(world.ws().join(name)).unwrap(), after, "{name}");
    }
}

#[test]
fn modes_and_links_survive_edits_and_writes() {
    let names = ["script", "private", "soft", "hard"];
    let inputs = [
        ("edit_file", names.map(|name| edit(name, "the old text", "new"))),
        ("write_file", names.map(|name| json!({"path": name, "content": "new\n"}))),
    ];
    for (tool, inputs) in inputs {
        let world = world_that_calls(tool, inputs);
        world.bash(
            "for name in script private target twin; do echo the old text > $name; done
             chmod 755 script; chmod 600 private; ln -s target soft; ln twin hard",
        );
        world.prompt("go").wait_for_answer();
        assert_eq!(world.bash("cat script private target twin; readlink soft"), "new\nnew\nnew\nnew\ntarget\n");
        let mode = |name| world.ws().join(name).metadata().unwrap().mode() & 0o7777;
        assert_eq!((mode("script"), mode("private")), (0o755, 0o600));
        assert_eq!(world.bash("ls -A").lines().count(), 7, "a draft was left behind");
    }
}

#[test]
fn a_read_only_file_is_refused_and_a_file_in_a_read_only_folder_is_not() {
    let reply = calls("edit_file", edit("locked", "old", "new")).calls("edit_file", edit("shut/f", "old", "new"));
    let world = World::builder([reply, says("done")]).policy("auto").unprivileged().start();
    world.bash("mkdir shut; echo old | tee locked shut/f; chmod 444 locked; chmod 555 shut");
    let results = world.prompt("go").tool_results();
    assert_result(&results[0], "error", "Permission denied");
    assert_eq!(world.bash("chmod 755 shut; cat locked shut/f"), "old\nnew\n");
}

#[test]
fn an_edit_that_matches_twice_or_never_says_which_and_asks_nobody() {
    let reply = calls("edit_file", edit("f", "x", "y")).calls("edit_file", edit("f", "z", "y"));
    let world = World::with_model([reply, says("done")]);
    world.write("f", "x\nx\n");
    let results = world.prompt("go").tool_results();
    assert_result(&results[0], "error", "matches 2 times");
    assert_result(&results[1], "error", "was not found");
    assert_eq!(world.read("f"), "x\nx\n");
}

#[test]
fn two_edits_of_one_file_in_one_reply_both_apply() {
    let world = world_that_calls("edit_file", [edit("f", "a", "b"), edit("f", "b", "c")]);
    world.write("f", "a\n");
    world.prompt("go").wait_for_answer();
    assert_eq!(world.read("f"), "c\n");
}

#[test]
fn a_write_through_a_link_out_of_the_workspace_asks_and_shows_the_real_path() {
    for (link, path) in [("ln -s ../out vendor", "vendor/new.txt"), ("ln -s ../out/new.txt dangling", "dangling")] {
        let world = world_that_calls("write_file", [json!({"path": path, "content": "x"})]);
        world.bash(link);
        let request = world.prompt("go").wait_for_request();
        let real = world.out().join("new.txt");
        assert!(text(&request["request"]["summary"]).contains(real.to_str().unwrap()), "{request}");
        assert!(!real.exists());
        world.approve(&request).wait_for_answer();
        assert_eq!(world.read(real), "x");
    }
}

#[test]
fn an_edit_is_not_applied_to_a_file_that_changed_while_it_waited() {
    let mut world = World::with_model([calls("edit_file", edit("f", "old", "new")), says("done")]);
    world.write("f", "old\n");
    let request = world.prompt("go").wait_for_request();
    assert!(text(&request["request"]["diff"]).contains("-old\n+new\n"), "{request}");
    world.write("f", "old\nand a line of the person's\n");
    world.kill_and_restart_daemon();
    assert_result(&world.approve(&request).tool_result(), "error", "changed");
    assert_eq!(world.read("f"), "old\nand a line of the person's\n");
}

#[test]
fn a_write_does_not_follow_a_link_that_was_made_while_it_waited() {
    let world = World::with_model([calls("write_file", json!({"path": "docs/f", "content": "x"})), says("done")]);
    let request = world.prompt("go").wait_for_request();
    world.bash("ln -s ../out docs");
    assert_result(&world.approve(&request).tool_result(), "error", "changed");
    assert!(!world.exists("../out/f"));
}

#[test]
fn reading_a_huge_file_a_binary_or_a_fifo_gives_something_useful() {
    let world = world_that_calls("read_file", ["huge", "binary", "pipe"].map(|path| json!({"path": path})));
    write_sparse(&world, "huge", 2 << 30);
    world.bash(r"printf '\x7fELF\0\0' > binary; mkfifo pipe");
    let results = world.prompt("go").tool_results();
    assert_result(&results[0], "ok", "1\ta line\n");
    assert_result(&results[1], "error", "binary file of 6 bytes");
    assert_result(&results[2], "error", "named pipe");
    let part = &world.model.last_request().tool_results()[0];
    assert!(part.contains("Go on with offset=") && !part.contains("left out"), "the model got only some of the part");
}

#[test]
fn no_policy_lets_a_file_tool_reach_the_token() {
    let reply = calls("read_file", json!({"path": "../state/token"}))
        .calls("read_file", json!({"path": "linked"}))
        .calls("write_file", json!({"path": "../state/config.toml", "content": ""}))
        .calls("grep", json!({"pattern": ".", "path": "..", "include": "{token,linked}"}));
    let world = World::with_model([reply, says("done")]);
    world.bash("ln ../state/token linked");
    let session = world.new_session(json!({"approval_policy": "yolo", "isolation": "none"}));
    let results = session.prompt("go").tool_results();
    assert!(results[..3].iter().all(|result| result["outcome"] != "ok"), "{results:?}");
    assert_result(&results[3], "ok", "Some paths were skipped");
    assert!(!json!(results).to_string().contains(&world.token()) && !world.read("../state/config.toml").is_empty());
}

#[test]
fn a_search_skips_what_a_rule_denies() {
    let world = World::builder([calls("grep", json!({"pattern": "KEY"})), says("done")])
        .settings("[policy]\ndeny = [\"read(**/.env)\"]")
        .start();
    world.write("app/.env", "KEY=secret\n");
    world.write("app/main.py", "env.KEY\n");
    let found = "app/main.py:1:env.KEY\n[Some paths were skipped: this session may not read them.]\n";
    assert_eq!(world.prompt("go").tool_result()["output"], found);
}
