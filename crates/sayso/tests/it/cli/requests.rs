//! `inbox`, `approve`, `deny` and `answer`, with ids.

use super::*;

#[test]
fn deny_passes_on_its_words_and_a_late_approval_is_told_who_won() {
    let world = World::with_model([calls_shell("touch made"), says("ok")]);
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    let id = short(&request["interaction_id"]);
    assert_eq!(world.cli(&["inbox", "--json"]).run().json(), json!({"interactions": [request]}));
    assert_has(
        &world.cli(&["deny", &id.to_uppercase(), "-m", "use git"]).run().ok(),
        &["│ touch made", "Rejected: use git"],
    );
    turn.wait_for_answer();
    assert_has(&world.model.last_request().last_tool_result(), &["use git"]);

    assert_has(&world.cli(&["approve", id]).run().expect(1).stderr, &["was already rejected by local"]);
    let as_json: Value = serde_json::from_str(&world.cli(&["approve", id, "--json"]).run().expect(1).stderr).unwrap();
    assert_eq!(
        (&as_json["error"]["code"], &as_json["interaction"]["status"]),
        (&json!("already_resolved"), &json!("rejected"))
    );
    assert_eq!(world.cli(&["inbox"]).run().ok(), "Nothing is waiting.\n");
}

#[test]
fn approve_with_no_id_never_answers_by_itself() {
    let world = World::with_model([calls_shell("touch made"), says("ok")]);
    let (oldest, newer) =
        (world.prompt("go").wait_for_request(), world.new_session(json!({})).prompt("go").wait_for_request());
    let piped = world.cli(&["approve"]).stdin("y\n").run().expect(3);
    assert_has(&piped.stdout, &[short(&oldest["interaction_id"]), "│ touch made"]);

    let mut terminal = world.cli(&["approve"]).on_terminal();
    terminal.expect(CHOICES);
    terminal.send("y");
    terminal.wait().expect(0);
    assert_eq!(world.pending(), [newer]);
}

#[test]
fn an_id_must_name_exactly_one_thing() {
    let world = World::with_model([]);
    // Of 33 ids, two share their first character.
    let mut firsts: Vec<String> =
        (0..33).map(|_| text(&world.new_session(json!({})).get()["session_id"])[..1].to_owned()).collect();
    firsts.sort();
    let shared = &firsts.windows(2).find(|pair| pair[0] == pair[1]).unwrap()[0];
    assert_has(&world.cli(&["close", shared]).run().expect(2).stderr, &["several sessions", "give more of it"]);
    assert_has(&world.cli(&["close", ""]).run().expect(2).stderr, &["empty"]);
    for odd in ["%", "../status", "a&limit=0"] {
        assert_has(&world.cli(&["close", odd]).run().expect(1).stderr, &["no session has an id"]);
    }
    assert_eq!(world.cli(&["sessions", "--status", "closed"]).run().ok(), "No sessions.\n");
}

#[test]
fn answer_takes_labels_numbers_and_words() {
    let two = json!({"questions": [colour_question(), {"question": "Why?"}]});
    let world = World::with_model([
        calls("ask_user", json!({"questions": [colour_question()]})),
        calls("ask_user", two),
        says("ok"),
    ]);
    let turn = world.prompt("go");
    let first = turn.wait_for_request();
    let id = short(&first["interaction_id"]);
    assert_has(&world.cli(&["approve", id]).run().expect(2).stderr, &[&format!("sayso answer {id} TEXT")]);
    assert_eq!(
        world.cli(&["answer", id, "sea", "green", "--json"]).run().json()["response"]["answers"],
        json!([["sea green"]])
    );

    let second = the_request(&world);
    let id = short(&second["interaction_id"]);
    assert_has(&world.cli(&["answer", id, "2"]).run().expect(2).stderr, &["has 2 questions"]);
    assert_has(&world.cli(&["answer", id, "2", "it is calm"]).run().ok(), &["Answered: Blue; it is calm"]);
    turn.wait_for_answer();
}

#[test]
fn watching_reports_each_request_once_across_a_restart() {
    let mut world = World::with_model([calls_shell("touch one"), calls_shell("touch two"), says("ok")]);
    let first = world.prompt("go").wait_for_request();
    let mut watching = world.cli(&["inbox", "--watch"]).spawn();
    watching.expect("? Run touch one");
    world.restart_daemon();
    watching.expect_stderr("reconnected");
    world.approve(&first);
    watching.expect("Approved by local");
    watching.expect("? Run touch two");
    watching.signal(Signal::INT);
    assert_eq!(watching.wait().expect(130).stdout.lines().count(), 3);
}
