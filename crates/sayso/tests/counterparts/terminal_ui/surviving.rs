//! What happens around the UI: resizes, signals, a daemon that dies or is far away, and long or idle hours.

use super::*;

#[test]
fn a_resize_lays_everything_out_anew() {
    let words = "word ".repeat(22) + "end";
    let world = World::with_model([says(&words).calls_shell("touch made"), says("ok")]);
    let tmux = Tmux::start(&world, ASKING);
    tmux.say("go");
    assert!(!tmux.expect(CHOICES).contains(&words));
    tmux.run(&["resize-window", "-x", "130", "-y", "40"]);
    assert_has(&tmux.expect(&words), &["│ touch made", CHOICES]);
    tmux.run(&["resize-window", "-x", "12", "-y", "4"]);
    tmux.expect("small");
    tmux.run(&["resize-window", "-x", "44", "-y", "18"]);
    assert_has(&tmux.expect(CHOICES), &["│ touch made"]);
    tmux.press("y");
    tmux.expect("✓ Done");
}

#[test]
fn a_killed_daemon_is_started_again_and_the_request_is_answered() {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("ok")]);
    let tmux = Tmux::start(&world, ASKING);
    tmux.say("go");
    tmux.expect(CHOICES);
    world.kill_daemon();
    tmux.press("y");
    tmux.expect("✓ Done");
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_remote_server_gets_an_upload_and_its_absence_shows_and_loses_nothing() {
    let mut world = World::with_model([calls_shell("cat note"), says("first"), says("second")]);
    world.write("note", "from the laptop");
    let far =
        format!("SAYSO_HOME=~/laptop SAYSO_URL={} SAYSO_TOKEN={} sayso --policy yolo", world.url(), world.token());
    let tmux = Tmux::start(&world, &far);
    tmux.say("go");
    assert_has(&tmux.expect("✓ Done"), &["Uploaded 1 file", "│ from the laptop"]);

    world.kill_daemon();
    tmux.expect("Offline");
    tmux.say("sent while away");
    tmux.write("and a draft");
    tmux.expect("sending: sent while away");
    world.start_daemon();
    tmux.expect("  second");
    assert_has(&tmux.expect_gone("Offline"), &["> and a draft"]);
    assert_eq!(only_session(&world).events_of("user_message").len(), 2);
}

#[test]
fn ctrl_z_and_every_signal_give_the_terminal_back_and_the_turn_runs_on() {
    let world = World::with_model([stalls()]);
    let tmux = Tmux::start(&world, "sayso");
    tmux.say("go");
    tmux.expect("Thinking");
    tmux.press("C-z");
    tmux.assert_restored();
    tmux.say("clear; fg");
    tmux.expect("Thinking");
    for signal in ["TERM", "HUP", "INT"] {
        world.bash(&format!("kill -{signal} {}", tmux.program()));
        tmux.assert_restored();
        tmux.say("clear; sayso -c");
        tmux.expect("Thinking");
    }
    tmux.press("C-d");
    tmux.expect("The turn goes on without you.");
    assert_eq!(only_session(&world).get()["status"], "running");
}

#[test]
fn a_prompt_that_is_followed_at_once_by_ctrl_d_is_sent() {
    let world = World::with_model([stalls()]);
    let tmux = Tmux::start(&world, "sayso");
    tmux.press("g o Enter C-d");
    tmux.expect("The turn goes on without you.");
    assert_eq!(only_session(&world).events_of("user_message")[0]["text"], "go");
}

#[test]
fn it_ends_when_its_terminal_is_closed() {
    let world = World::with_model([]);
    let tmux = Tmux::start(&world, "trap '' HUP; sayso");
    let program = tmux.program();
    drop(tmux);
    wait_until("its end", || !is_alive(program));
}

#[test]
fn a_long_session_opens_on_its_end_and_reads_back_to_its_start() {
    let world = World::with_model(Script::by(|_| says("a reply")));
    let session = world.session();
    (0..150).for_each(|number| drop(session.prompt(&format!("prompt {number}.")).wait_for_turn_end()));
    let tmux = Tmux::start(&world, "sayso -c");
    tmux.expect("> prompt 149.");
    wait_until("the first prompt", || {
        tmux.press("PageUp PageUp PageUp PageUp");
        tmux.screen().contains("> prompt 0.")
    });
    tmux.press("End");
    tmux.expect("> prompt 149.");
}

#[test]
fn without_a_terminal_it_prints_help_or_points_to_run() {
    let world = World::builder([]).without_daemon();
    assert_has(&world.cli(&[]).run().ok(), &["Start here:"]);
    assert_has(&world.cli(&["--plan"]).run().expect(2).stderr, &["needs a terminal", "sayso run PROMPT"]);
    assert_has(&world.cli(&["--plan", "run", "go"]).run().expect(2).stderr, &["put them after it"]);
    assert_eq!(world.daemon_pid(), None);
}
