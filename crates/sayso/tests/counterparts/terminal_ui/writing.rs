//! Writing prompts: pastes, files, pictures, the editor, the history, and words during a turn.

use super::*;

/// One grey pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

fn last_prompt(world: &World) -> String {
    text(&only_session(world).events_of("user_message").pop().unwrap()["text"]).to_owned()
}

#[test]
fn a_paste_of_any_size_is_one_prompt_and_is_sent_as_it_was() {
    let world = World::with_model([says("read")]);
    let tmux = Tmux::start(&world, "sayso");
    let log: String = (0..5000).map(|line| format!("line {line}\t日本 👍\n")).collect();
    tmux.paste("first\n\tsecond");
    tmux.press("C-j");
    tmux.paste(&log);
    assert_has(&tmux.expect("[Paste 1: 5000 lines"), &["> first", "second"]);
    assert!(world.list("/sessions", "sessions").is_empty());
    tmux.press("Enter");
    tmux.expect("✓ Done");
    assert_eq!(last_prompt(&world).trim_end(), format!("first\n\tsecond\n{log}").trim_end());
}

#[test]
fn files_are_completed_unless_ignored_and_a_picture_and_the_editor_join_the_prompt() {
    let world = World::with_model([says("seen")]);
    world.write(".gitignore", "target/\n");
    world.write("target/parser.o", "");
    world.write("src/parser.rs", "");
    world.bash(&format!("echo {PNG} | base64 -d > shot.png; echo 'printf edited >> \"$1\"' > ../out/editor"));
    let tmux = Tmux::start(&world, "EDITOR='bash ../out/editor' sayso");
    tmux.say("/image shot.png");
    tmux.expect("[image/png]");
    tmux.write("see @pars");
    assert!(!tmux.expect("❯ src/parser.rs").contains("parser.o"));
    tmux.press("Tab C-g");
    tmux.expect("> see @src/parser.rs edited");
    tmux.press("Enter");
    tmux.expect("✓ Done");
    let message = only_session(&world).events_of("user_message").remove(0);
    assert_eq!(
        (text(&message["text"]), text(&message["images"][0]["media_type"])),
        ("see @src/parser.rs edited", "image/png")
    );
}

#[test]
fn the_history_and_the_draft_outlast_a_run() {
    let world = World::with_model([says("ok")]);
    let tmux = Tmux::start(&world, "sayso; sayso");
    tmux.say("the first prompt");
    tmux.expect("✓ Done");
    tmux.write("half a thought");
    tmux.expect("> half a thought");
    world.bash(&format!("kill -TERM {}", tmux.program()));
    assert_has(&tmux.expect("A new session in"), &["> half a thought"]);
    tmux.press("Up");
    tmux.expect("> the first prompt");
    tmux.press("Down");
    tmux.expect("> half a thought");
}

#[test]
fn during_a_turn_prompts_queue_come_back_and_steer_and_escape_cancels() {
    let gate = Gate::new();
    let world = World::with_model([says("first").held_at(&gate), stalls()]);
    let tmux = Tmux::start(&world, "sayso");
    tmux.say("go");
    gate.wait_until_reached();
    tmux.say("use tabs");
    tmux.expect("queued: use tabs");
    tmux.press("Up");
    tmux.expect("> use tabs");
    tmux.press("C-s");
    tmux.expect("steering: use tabs");
    gate.open();
    assert_eq!(world.model.wait_for_request(1).prompts().last().unwrap(), "use tabs");
    tmux.press("Escape");
    tmux.expect("■ Cancelled");
    assert_eq!(only_session(&world).events_of("turn_started").len(), 1);
}

#[test]
fn a_request_that_comes_in_mid_sentence_leaves_the_keys_to_the_prompt() {
    let gate = Gate::new();
    let world = World::with_model([calls_shell("touch made").held_at(&gate), says("ok")]);
    let tmux = Tmux::start(&world, ASKING);
    tmux.say("go");
    tmux.write("and sa");
    tmux.expect("> and sa");
    gate.open();
    tmux.expect("[Tab] answer it");
    tmux.write("y yes");
    tmux.paste(" y");
    tmux.expect("> and say yes y");
    assert_eq!(world.pending().len(), 1);
    tmux.press("Tab y");
    assert_has(&tmux.expect("✓ Done"), &["> and say yes y"]);
}

#[test]
fn with_no_model_it_says_what_to_do_keeps_the_prompt_and_takes_a_key() {
    let world = World::builder([says("hello")]).without_env("ANTHROPIC_API_KEY").start();
    let tmux = Tmux::start(&world, "sayso");
    assert_has(&tmux.expect("No model is set up yet."), &["/login anthropic", "sayso demo"]);
    tmux.say("hi there");
    assert_has(&tmux.expect("no model is configured"), &["> hi there"]);
    tmux.press("C-c");
    tmux.say("/login anthropic");
    tmux.expect_gone("F3 inbox");
    tmux.expect("key");
    tmux.say(MODEL_KEY);
    tmux.expect("anthropic/");
    tmux.press("Up Up Enter");
    tmux.expect("✓ Done");
    assert_eq!(last_prompt(&world), "hi there");
}
