//! The terminal UI, as the real program in a real terminal: tmux.

mod surviving;
mod tmux;
mod writing;

use sayso_testkit::*;

use self::tmux::Tmux;

const CHOICES: &str = "[y] yes";
const ASKING: &str = "sayso --policy interactive";

#[track_caller]
fn assert_has(screen: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(screen.contains(part), "no `{part}` in\n{screen}"));
}

fn only_session(world: &World) -> Session {
    let [session] = &world.list("/sessions", "sessions")[..] else { panic!("not one session") };
    world.session_by_id(text(&session["session_id"]))
}

#[test]
fn a_command_is_shown_approved_and_run_and_leaving_says_how_to_come_back() {
    let world = World::with_model([calls_shell("echo made > made; echo printed"), says("It is **done**.")]);
    let tmux = Tmux::start(&world, ASKING);
    tmux.say("make it");
    assert_has(&tmux.expect(CHOICES), &["> make it", "Run this command?", "│ echo made > made", "F3 inbox 1"]);
    assert!(!world.exists("made"));

    tmux.press("y");
    assert_has(&tmux.expect("✓ Done"), &["✓ Approved", "│ printed", "It is done."]);
    tmux.expect("% of ");
    assert_eq!(world.read("made"), "made\n");

    tmux.press("C-d");
    let id = only_session(&world).get()["session_id"].clone();
    tmux.expect(&format!("To come back: sayso --session {}", &text(&id)[..8]));
    tmux.assert_restored();
    tmux.say("sayso -c");
    tmux.expect("It is done.");
}

#[test]
fn it_takes_the_options_of_run_and_a_resumed_session_gets_this_shells_variables() {
    let world = World::with_model([says("first"), calls_shell("echo in $VIRTUAL_ENV"), says("second")]);
    let tmux = Tmux::start(&world, "VIRTUAL_ENV=/old sayso --title Chores --max-steps 7 --policy yolo");
    tmux.say("go");
    tmux.expect("✓ Done");
    let session = only_session(&world).get();
    assert_eq!(json!([session["title"], session["max_steps"]]), json!(["Chores", 7]));

    tmux.press("C-d");
    tmux.assert_restored();
    tmux.say("clear; VIRTUAL_ENV=/new sayso -c");
    tmux.expect("  first");
    tmux.say("again");
    tmux.expect("│ in /new");
    tmux.expect("  second");

    tmux.press("C-d");
    tmux.assert_restored();
    only_session(&world).close();
    tmux.say(&format!("clear; sayso --session {}", text(&session["session_id"])));
    tmux.expect("This session is closed");
}

#[test]
fn a_rule_is_shown_before_it_is_stored_and_edits_and_feedback_reach_the_agent() {
    let steps = ["git status", "git status", "touch wrong", "rm -r src"].map(calls_shell);
    let world = World::with_model(steps.into_iter().chain([says("ok")]).collect::<Vec<_>>());
    let tmux = Tmux::start(&world, ASKING);
    tmux.say("go");
    tmux.expect(CHOICES);
    tmux.press("a");
    assert_has(&tmux.expect("in every session of this project?"), &["shell(git status"]);
    assert!(world.list("/grants", "grants").is_empty());
    tmux.press("Enter");

    tmux.expect("│ touch wrong");
    tmux.expect(CHOICES);
    tmux.press("e");
    tmux.expect("as edited");
    tmux.press("C-w");
    tmux.say("right");
    tmux.expect("│ rm -r src");
    tmux.expect(CHOICES);
    tmux.press("n");
    tmux.expect("Tell the agent why");
    tmux.say("keep it");
    tmux.expect("✓ Done");
    assert_eq!((world.exists("wrong"), world.exists("right")), (false, true));
    assert_has(&world.model.last_request().last_tool_result(), &["keep it"]);
    tmux.say("/background");
    tmux.expect("has no background command");
    tmux.say("/grants");
    tmux.expect("shell(git status");
    assert_eq!(world.list("/grants", "grants")[0]["scope"], "always");
}

#[test]
fn questions_are_answered_by_arrows_ticks_and_words() {
    let options = json!([{"label": "red"}, {"label": "green"}, {"label": "blue"}]);
    let questions = json!({"questions": [
        {"question": "Which one?", "options": options},
        {"question": "Which ones?", "options": options, "multi_select": true},
        {"question": "Its name?"},
    ]});
    let world = World::with_model([calls("ask_user", questions), says("ok")]);
    let tmux = Tmux::start(&world, "sayso");
    tmux.say("ask me");
    tmux.expect("Type a number");
    tmux.press("Down Down Enter Down Space Down Down Space Enter");
    tmux.expect("(3/3) Its name?");
    tmux.say("日本");
    tmux.expect("✓ Done");
    let resolved = &only_session(&world).events_of("interaction_resolved")[0];
    assert_eq!(resolved["interaction"]["response"]["answers"], json!([["green"], ["red", "blue"], ["日本"]]));
}

#[test]
fn a_long_plan_is_read_to_its_end_and_approving_it_ends_plan_mode() {
    let plan: String = (1..=60).map(|step| format!("{step}. Step number {step}\n")).collect();
    let world = World::with_model([calls("propose_plan", json!({"plan": plan})), says("ok")]);
    let tmux = Tmux::start(&world, "sayso");
    tmux.say("/plan think first");
    assert_has(&tmux.expect(CHOICES), &["Go ahead with this plan?", "1. Step number 1", "↓ more below", "plan mode"]);
    tmux.press("End");
    tmux.expect("60. Step number 60");
    tmux.press("y");
    tmux.expect("✓ Done");
    tmux.expect_gone("─ plan mode");
    assert_eq!(only_session(&world).get()["plan_mode"], false);
}

#[test]
fn the_inbox_and_the_roster_are_live_and_an_answer_from_elsewhere_says_whose_it_was() {
    let world =
        World::builder([calls_shell("touch one"), calls_shell("touch two"), says("ok")]).policy("interactive").start();
    let tmux = Tmux::start(&world, "sayso");
    tmux.press("F3");
    tmux.expect("Nothing waits for you.");
    let request = world.prompt("from a script").wait_for_request();
    tmux.expect("│ touch one");
    world.as_caller("ada", "approver").resolve(&request, json!({"approved": true})).ok();
    tmux.expect("Approved by ada");

    tmux.expect("│ touch two");
    tmux.press("Enter");
    tmux.expect(CHOICES);
    tmux.press("y");
    tmux.expect("Nothing waits for you.");
    tmux.press("F2");
    assert_has(&tmux.expect("idle"), &["from a script"]);
    tmux.press("Enter");
    assert_has(&tmux.expect("✓ Done"), &["Approved by ada"]);
}

#[test]
fn changes_are_live_and_undo_takes_them_back_and_returns_the_prompt() {
    let gate = Gate::new();
    let edit = calls("edit_file", json!({"path": "a.txt", "old_string": "old", "new_string": "new"}));
    let world = World::with_model([edit.held_at(&gate), says("ok")]);
    world.write("a.txt", "old\n");
    let tmux = Tmux::start(&world, "sayso");
    tmux.say("renew it");
    tmux.expect("Thinking");
    tmux.press("F4");
    tmux.expect("This session has changed nothing.");
    gate.open();
    assert_has(&tmux.expect("+new"), &["-old", "1 file changed"]);

    tmux.press("F4");
    tmux.expect("✓ Done");
    tmux.say("/undo");
    tmux.expect("Took the files and the conversation back");
    tmux.expect("─\n > renew it");
    assert_eq!(world.read("a.txt"), "old\n");
}

#[test]
fn escapes_from_a_model_or_a_command_stay_text_and_no_color_is_obeyed() {
    let attack = "\x1b]2;owned\x07\x1b[?1049l\x1b[31m";
    let world = World::with_model([calls_shell(r"printf '\033[2Jfrom the tool'"), says(format!("`said` {attack}"))]);
    let tmux = Tmux::start(&world, "NO_COLOR=1 sayso --policy yolo");
    tmux.say("go");
    assert_has(&tmux.expect("✓ Done"), &[r"\x1b[2Jfrom the tool", r"said \x1b]2;owned\x07\x1b[?1049l"]);
    assert_eq!(tmux.run(&["display-message", "-p", "#{alternate_on} #{pane_title}"]).trim(), "1 sayso: go");
    let styled = tmux.run(&["capture-pane", "-p", "-e"]);
    assert!((31..=38).all(|colour| !styled.contains(&format!("\x1b[{colour}"))), "{styled:?}");
}

#[test]
fn claude_code_is_picked_asks_and_is_answered_in_the_same_way() {
    offline(|| {
        let agent = RealAgent::Claude;
        let world = agent.world("");
        world.model.set_script(agent.script(move |asked| match asked.body.to_string().contains("ran-42") {
            true => says("It printed."),
            false => agent.runs("touch made; echo ran-$((6 * 7))"),
        }));
        let tmux = Tmux::start(&world, ASKING);
        tmux.write("/agent cla");
        tmux.expect("❯ claude");
        tmux.press("Enter");
        tmux.say("go");
        assert_has(&tmux.expect(CHOICES), &["│ touch made;", "interactive · claude"]);
        tmux.press("y");
        assert_has(&tmux.expect("✓ Done"), &["│ ran-42", "It printed."]);
        tmux.say("/undo");
        tmux.expect("Took the files back");
        assert!(!world.exists("made"));
    });
}
