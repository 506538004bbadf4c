//! `sayso demo`: it does the main job for real, and leaves nothing behind.

use std::fs;

use sayso_testkit::*;

const CHOICES: &str = "[x] stop the turn";

/// The demo's scratch folder goes in `out`. The world's own daemon, model and keys stand for the person's.
fn demo(world: &World) -> Cli {
    world.cli(&["demo"]).env("TMPDIR", world.out()).env("SAYSO_URL", world.url()).env("SAYSO_TOKEN", world.token())
}

/// The demo's daemon and executor, which must be running.
fn processes(world: &World) -> [u32; 2] {
    let home = fs::read_dir(world.out()).unwrap().next().unwrap().unwrap().path().join("home");
    let status = world.cli(&["status", "--json"]).env("SAYSO_HOME", home).run().json();
    [&status["pid"], &status["executors"][0]["pid"]].map(|pid| pid.as_u64().unwrap() as u32)
}

#[track_caller]
fn assert_no_trace(world: &World, processes: &[u32]) {
    assert_eq!(fs::read_dir(world.out()).unwrap().count(), 0);
    wait_until("the demo's processes to end", || !processes.iter().any(|pid| is_alive(*pid)));
    assert!(world.list("/sessions", "sessions").is_empty() && world.model.requests().is_empty());
}

#[test]
fn with_no_terminal_it_answers_for_itself_and_says_so() {
    let world = World::with_model([]);
    let ran = demo(&world).args(["--json"]).run();
    let (told, result) = (ran.stderr.clone(), ran.json());
    assert_eq!(result["test_passes"], true);
    let (before, after) = told.split_once("$ kill -9 ").unwrap();
    let id = &text(&result["survived_request"])[..8];
    for part in ["scripted model, not an AI", "no terminal to ask on", "FAIL  is_leap_year 2000", id] {
        assert!(before.contains(part), "{part} in {told}");
    }
    assert!(after.contains(&format!("\n{id}  ")) && after.contains("All tests pass."), "{told}");
    assert_no_trace(&world, &[]);
}

#[test]
fn it_works_for_an_ordinary_user_who_has_no_key_and_says_yes() {
    let world = World::builder([]).unprivileged().without_env("ANTHROPIC_API_KEY").start();
    let shown = demo(&world).args(["--yes"]).env("TERM", "dumb").on_terminal().wait().ok();
    assert!(shown.contains("failed before, and passes now") && !shown.contains('\x1b'), "{shown}");
    assert_no_trace(&world, &[]);
}

#[test]
fn a_person_who_refuses_the_fix_is_told_that_the_test_still_fails() {
    let world = World::with_model([]);
    let mut terminal = demo(&world).on_terminal();
    terminal.expect(CHOICES);
    let [first_daemon, executor] = processes(&world);
    terminal.send("y");
    assert!(terminal.expect(CHOICES).contains(&format!("kill -9 {first_daemon}")));
    let [second_daemon, same_executor] = processes(&world);
    assert!(second_daemon != first_daemon && same_executor == executor);
    terminal.send("n\r");
    terminal.expect(CHOICES);
    terminal.send("y");
    assert!(terminal.wait().expect(1).plain().contains("the test still fails"));
    assert_no_trace(&world, &[first_daemon, second_daemon, executor]);
}

#[test]
fn ctrl_c_and_a_hang_up_clean_up_too() {
    let world = World::with_model([]);
    for leave in [|terminal: &mut Running| terminal.send("\x03"), Running::hang_up] {
        let mut terminal = demo(&world).on_terminal();
        terminal.expect(CHOICES);
        let running = processes(&world);
        leave(&mut terminal);
        terminal.wait().expect(130);
        assert_no_trace(&world, &running);
    }
}

#[test]
fn the_web_tour_waits_with_each_kind_of_request_and_outlives_a_kill() {
    let world = World::with_model([]);
    let mut terminal = demo(&world).args(["--web"]).env("BROWSER", "true").on_terminal();
    terminal.expect("Press Enter");
    let shown = terminal.plain();
    let (address, code) =
        shown.split_once("http://").unwrap().1.lines().next().unwrap().split_once("/ui/#pair=").unwrap();
    let browser = Client::at(address.parse().unwrap());
    let browser = browser.with_token(text(&browser.post("/pair", json!({"code": code})).ok()["token"]));
    let waiting = wait_for("three requests", || Some(browser.pending()).filter(|pending| pending.len() == 3));
    terminal.send("\r");
    terminal.expect("A new one runs");
    let running = processes(&world);

    let mut changed = Vec::new();
    for request in &waiting {
        let is_question = request["kind"] == "question";
        let turn = browser
            .answer(request, if is_question { json!({"answers": [["MIT"]]}) } else { json!({"approved": true}) });
        turn.approve_all();
        changed.push(browser.get(&turn.session.path("/workspace/diff")).ok()["files"][0]["path"].to_string());
    }
    changed.sort();
    assert_eq!(changed, ["\"NOTICE\"", "\"leap.sh\"", "\"month.sh\""]);
    terminal.send("\x03");
    terminal.wait().ok();
    assert_no_trace(&world, &running);
}
