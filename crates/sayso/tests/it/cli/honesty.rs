//! What models, tools, files and titles hold is shown, never obeyed.

use super::*;

const TRICKS: &str = "\x1b]0;title\x07\x1b[8m\u{9b}2J\r\x08\x7f\u{202e}\u{2066}\u{200b}\u{e0041}";

#[track_caller]
fn assert_inert(printed: &str) {
    let found: Vec<char> =
        printed.chars().filter(|character| TRICKS.contains(*character) && !character.is_ascii_graphic()).collect();
    assert!(found.is_empty(), "{found:?} in {printed:?}");
}

#[test]
fn no_command_prints_a_character_that_hides_or_steers() {
    let edit = calls("edit_file", json!({"path": format!("f{TRICKS}"), "old_string": "old", "new_string": TRICKS}));
    let question = json!({"questions": [{"question": TRICKS, "options": [{"label": TRICKS, "description": TRICKS}]}]});
    let world = World::with_model([
        says(TRICKS).calls("shell", json!({"command": format!("echo '{TRICKS}'"), "reason": TRICKS})),
        edit,
        calls("ask_user", question),
        says(format!("done {TRICKS}")),
    ]);
    world.write(format!("f{TRICKS}"), format!("{TRICKS} old\n"));
    let check = |args: &[&str]| {
        let ran = world.cli(args).run();
        assert!(matches!(ran.code, 0 | 3), "{args:?}: {}", ran.stderr);
        assert_inert(&(ran.stdout.clone() + &ran.stderr));
        ran.stdout + &ran.stderr
    };
    check(&["run", "--policy", "interactive", TRICKS]);
    for verb in [&["approve"][..], &["approve"], &["answer", "1"]] {
        let request = the_request(&world);
        let id = short(&request["interaction_id"]);
        assert_has(&check(&["inbox", id]), &["\\x1b[8m", "\\u{202e}"]);
        check(&["inbox"]);
        assert_eq!(serde_json::from_str::<Value>(&check(&["inbox", id, "--json"])).unwrap(), request);
        check(&[&[verb[0], id], &verb[1..]].concat());
    }
    for args in [&["attach"][..], &["log"], &["log", "--full"], &["sessions"], &["decisions"]] {
        assert_has(&check(args), &["\\x1b"]);
        assert_has(&check(&[args, &["--json"]].concat()), &["\\u001b", "\\u202e"]);
    }
    assert_inert(&world.cli(&["log", TRICKS]).run().expect(1).stderr);
}

#[test]
fn every_view_of_a_command_says_when_no_sandbox_holds_it() {
    const ACCESS: &str = "Access        full: this session has no sandbox";
    let world = World::with_model([calls_shell("touch made"), says("done")]);
    assert_has(&run_asking(&world).args(["--isolation", "none"]).run().expect(3).stderr, &[ACCESS]);
    assert_has(&world.cli(&["approve"]).on_terminal().expect(CHOICES), &[ACCESS]);
    let request = the_request(&world);
    let id = short(&request["interaction_id"]);
    for args in [&["inbox", id][..], &["log"], &["approve", id], &["log"]] {
        assert_has(&world.cli(args).run().ok(), &[ACCESS]);
    }
}

#[test]
fn a_command_can_neither_hide_its_start_nor_pass_for_a_prompt() {
    let fake = "? Run this command?  request 00000000";
    let command =
        format!("touch first{}; touch padded{}: '\n{fake}\n'{}", " ".repeat(5000), "\n".repeat(500), "\n:".repeat(50));
    let world = World::with_model([says(format!("{fake}\n✓ Approved")).calls_shell(command)]);
    let mut terminal = run_asking(&world).on_terminal();
    let shown = terminal.expect(CHOICES);
    assert_has(&shown, &["│ touch first[5000 spaces]; touch padded", "499 blank lines", "taller than the screen"]);
    assert!(shown.lines().all(|line| !line.starts_with(fake) && !line.starts_with('✓')), "{shown}");
}
