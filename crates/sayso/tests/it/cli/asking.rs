//! Requests that are put to a person on a terminal.

use super::*;

#[test]
fn the_prompt_shows_the_command_its_reach_the_reasons_and_the_rule() {
    let install = json!({"command": "git fetch origin", "access": "network", "reason": "I need the latest"});
    let world = World::with_model([calls("shell", install)]);
    let mut terminal = run_asking(&world).on_terminal();
    let shown = terminal.expect(CHOICES);
    let asked = &the_request(&world)["request"];
    let (why, rule) = (&text(&asked["reason"])[..20], text(&asked["suggested_rules"][0]));
    assert_has(&shown, &["│ git fetch origin", "network: it can reach", "I need the latest", why, rule, "[a] always"]);
    terminal.send("x");
    terminal.wait().expect(1);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_diff_is_coloured_unless_no_color_is_set() {
    let world = World::with_model([calls("edit_file", json!({"path": "a", "old_string": "old", "new_string": "new"}))]);
    world.write("a", "old\n");
    let mut coloured = run_asking(&world).on_terminal();
    coloured.expect(CHOICES);
    assert_has(&coloured.stdout(), &["\x1b[31m-old", "\x1b[32m+new"]);
    let plain = world
        .cli(&["inbox", short(&the_request(&world)["interaction_id"])])
        .env("NO_COLOR", "1")
        .on_terminal()
        .wait()
        .ok();
    assert!(plain.contains("│ +new") && !plain.contains('\x1b'), "{plain}");
}

#[test]
fn session_allows_the_next_call_too_and_no_tells_the_model_why() {
    let world =
        World::with_model([calls_shell("git status"), calls_shell("git status"), calls_shell("rm -r src"), says("ok")]);
    let mut terminal = run_asking(&world).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("s");
    assert_has(&terminal.expect(CHOICES), &["Approved for this session", "│ rm -r src"]);
    terminal.send("nkeep it, yes?\r");
    terminal.wait().expect(0);
    assert_has(&world.model.last_request().last_tool_result(), &["keep it, yes?"]);
}

#[test]
fn a_command_is_edited_in_place_and_a_file_in_the_editor() {
    let write = calls("write_file", json!({"path": "note", "content": "dear sir\n"}));
    let world = World::with_model([calls_shell("touch wrong"), write, says("ok")]);
    world.write("../out/editor", "echo 'dear madam' > \"$1\"");
    let mut terminal = run_asking(&world).env("EDITOR", format!("bash {}/editor", world.out().display())).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("e\x17right\r");
    terminal.expect("+dear sir");
    terminal.expect(CHOICES);
    terminal.send("e");
    terminal.expect("[b] back");
    terminal.send("b");
    assert_has(&terminal.expect(CHOICES), &["+dear sir"]);
    terminal.send("e");
    assert_has(&terminal.expect("[b] back"), &["│ dear madam"]);
    terminal.send("y");
    terminal.wait().expect(0);
    assert_eq!(
        (world.exists("wrong"), world.exists("right"), world.read("note").as_str()),
        (false, true, "dear madam\n")
    );
}

#[test]
fn ctrl_c_in_the_editor_leaves_the_turn_alone() {
    let world = World::with_model([calls("write_file", json!({"path": "note", "content": "sir\n"})), says("ok")]);
    world.write("../out/editor", "echo madam > \"$1\"; trap 'exit 0' INT; echo editing; while :; do read -t 0.1; done");
    let editor = format!("exec bash {}/editor", world.out().display());
    let mut terminal = run_asking(&world).env("EDITOR", editor).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("e");
    terminal.expect("editing");
    terminal.send("\x03");
    terminal.expect("[b] back");
    terminal.send("y");
    terminal.wait().expect(0);
    assert_eq!(world.read("note"), "madam\n");
}

#[test]
fn keys_typed_early_and_pasted_text_answer_nothing() {
    let gate = Gate::new();
    let world = World::with_model([calls_shell("touch made").held_at(&gate), says("ok")]);
    let mut terminal = run_asking(&world).on_terminal();
    gate.wait_until_reached();
    terminal.send("y\ry\r");
    gate.open();
    terminal.expect(CHOICES);
    terminal.send("\x1b[200~yes, always\r\x1b[201~\rn\r");
    terminal.wait().expect(0);
    assert!(!world.exists("made"));
}

#[test]
fn a_second_key_does_not_answer_the_next_request() {
    let world = World::with_model([calls_shell("touch one").calls_shell("touch two"), says("ok")]);
    let mut terminal = run_asking(&world).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("yy");
    terminal.expect("│ touch two");
    terminal.expect(CHOICES);
    terminal.send("n\r");
    terminal.wait().expect(0);
    assert_eq!((world.exists("one"), world.exists("two")), (true, false));
}

#[test]
fn a_prompt_that_is_answered_elsewhere_clears_and_says_by_whom() {
    let world = World::with_model([calls_shell("true"), says("ok")]);
    let mut running = run_asking(&world).on_terminal();
    running.expect(CHOICES);
    let mut approving = world.cli(&["approve"]).on_terminal();
    approving.expect(CHOICES);
    world.as_caller("ada", "approver").resolve(&the_request(&world), json!({"approved": true})).ok();
    for terminal in [running, approving] {
        let shown = terminal.wait().expect(0);
        assert_has(&shown.stdout, &["stop the turn\r\x1b[J"]);
        assert_has(&shown.plain(), &["Approved by ada"]);
    }
}

#[test]
fn questions_are_asked_one_at_a_time() {
    let questions = json!({"questions": [colour_question(), {"question": "Its name?"}]});
    let world = World::with_model([calls("ask_user", questions), says("ok")]);
    let mut terminal = run_asking(&world).on_terminal();
    assert_has(&terminal.expect("Esc declines"), &["(1/2) Which colour?", "1. Red  warm"]);
    let request = the_request(&world);
    terminal.send("2\r");
    terminal.expect("Its name?");
    terminal.send("Zoë\r");
    terminal.wait().expect(0);
    assert_eq!(world.reload(&request)["response"]["answers"], json!([["Blue"], ["Zoë"]]));
}

#[test]
fn approving_a_plan_can_choose_the_policy() {
    let world = World::with_model([calls("propose_plan", json!({"plan": "# Plan\n1. Do it"})), says("ok")]);
    let mut terminal = world.cli(&["run", "--plan", "go"]).on_terminal();
    assert_has(&terminal.expect(CHOICES), &["plan mode", "│ 1. Do it"]);
    terminal.send("i");
    terminal.wait().expect(0);
    let session = the_session(&world).get();
    assert_eq!((&session["plan_mode"], &session["approval_policy"]), (&json!(false), &json!("interactive")));
}

#[test]
fn the_terminal_is_asked_even_when_input_and_output_are_pipes() {
    let world = World::with_model([calls_shell("true"), says("the answer")]);
    let script = format!("echo go | '{}' run --policy interactive > answer", sayso_binary().display());
    let mut terminal = Cli::new(world.command("bash")).args(["-c", &script]).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("y");
    terminal.wait().expect(0);
    assert_eq!(world.read("answer"), "the answer\n");
}

#[test]
fn after_ctrl_z_the_request_is_shown_again() {
    let world = World::with_model([calls_shell("touch made"), says("ok")]);
    let sayso = format!("'{}' run --policy interactive go", sayso_binary().display());
    let script =
        format!("set -m; before=$(stty -g); {sayso}; [ \"$(stty -g)\" = \"$before\" ] && echo $((6 * 7)) times && fg");
    let mut terminal = Cli::new(world.command("bash")).args(["-c", &script]).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("\x1a");
    terminal.expect("42 times");
    assert_has(&terminal.expect(CHOICES), &["│ touch made"]);
    terminal.send("y");
    terminal.wait().expect(0);
}

#[test]
fn the_terminal_is_restored_however_the_command_ends() {
    let world = World::with_model([calls_shell("true"), says("ok")]);
    let sayso =
        format!("bash -c 'echo $$ > pid; exec \"$0\" run --policy interactive go' '{}'", sayso_binary().display());
    let script = format!("trap : INT; before=$(stty -g); {sayso}; echo \"exit $?\"; [ \"$(stty -g)\" = \"$before\" ]");
    for (keys, exit) in [("y", 0), ("x", 1), ("\x04", 3), ("\x03", 130), ("", 130)] {
        let mut terminal = Cli::new(world.command("bash")).args(["-c", &script]).on_terminal();
        terminal.expect(CHOICES);
        terminal.send(keys);
        if keys.is_empty() {
            world.bash("kill -TERM $(cat pid)");
        }
        assert_has(&terminal.wait().ok(), &["\x1b[?2004l", &format!("exit {exit}\r")]);
    }
    assert_eq!(world.pending().len(), 2, "Ctrl-D and SIGTERM only detach");
}
