//! The places where SQLite and PostgreSQL differ unless the store sees to it.

use std::thread;

use super::*;

const AWKWARD: &str = "nul \0 escape \u{1}0 written \\u0000 quote ' mark ?1 $1 é 🦀";

#[test]
fn status_and_doctor_name_the_database() {
    let world = World::with_model([]);
    let (kind, name) = if world.postgres().is_some() { ("postgres", "PostgreSQL 1") } else { ("sqlite", "SQLite 3") };
    assert_eq!(world.get("/status").ok()["database"]["kind"], kind);
    for command in ["status", "doctor"] {
        let said = world.cli(&[command]).run().stdout;
        assert!(said.contains(name) && !said.contains(POSTGRES_PASSWORD), "{said}");
    }
}

#[test]
fn any_text_is_kept_as_it_was_and_breaks_no_list() {
    let mut world = World::with_model([calls("no\0such", json!({"key": AWKWARD})), says(AWKWARD)]);
    let session = world.new_session(json!({"title": AWKWARD}));
    session.prompt(AWKWARD).wait_for_answer();
    world.kill_and_restart_daemon();

    let turn = world.get(&session.path("/result")).ok();
    assert_eq!([&session.get()["title"], &turn["prompt"], &turn["final_answer"]], [AWKWARD; 3]);
    assert_eq!(ids(&world.list("/sessions?q=nul%20%00", "sessions")), [&session.id]);
    assert_eq!(world.list("/projects", "projects").len(), 1);
    assert_eq!(world.list("/decisions?tool=no%00such", "decisions").len(), 1);
    assert_eq!(world.list("/sessions?project=%00", "sessions").len(), 0);
    world.get("/sessions/%00").expect(404);
}

#[test]
fn a_search_knows_no_wildcards_and_ignores_the_case_of_ascii() {
    let world = World::with_model([]);
    let [_, odd, _] = ["Plain words", "100%_É\\", "é"].map(|title| world.new_session(json!({"title": title})));
    let found = |q: &str| world.list(&format!("/sessions?q={q}"), "sessions");
    for q in ["%25", "%25_", "%5C", "%C3%89"] {
        assert_eq!(ids(&found(q)), [&odd.id], "{q}");
    }
    assert_eq!((found("pLAIN").len(), found("Pl_in").len()), (1, 0));
}

#[test]
fn a_prefix_finds_its_id_whatever_the_language_of_the_server() {
    let world = World::with_model([]);
    for session in (0..8).map(|_| world.create_session(json!({}))) {
        for length in [1, 3, session.id.len()] {
            let prefix = &session.id[..length];
            let found = world.list(&format!("/sessions?id_prefix={prefix}"), "sessions");
            assert!(ids(&found).contains(&&*session.id) && ids(&found).iter().all(|id| id.starts_with(prefix)));
        }
    }
}

#[test]
fn a_path_too_long_for_an_index_is_kept() {
    let world = World::with_model([says("done")]);
    let names = noise(3200).as_bytes().chunks(200).map(String::from_utf8_lossy).collect::<Vec<_>>().join("/");
    let deep = world.ws().join(names);
    std::fs::create_dir_all(&deep).unwrap();
    let grant = || world.post("/grants", json!({"repo_path": deep, "rules": ["shell(ls)"]})).ok();
    assert_eq!(grant(), grant());
    assert_eq!(world.new_session(json!({"repo_path": deep})).prompt("go").wait_for_answer(), "done");
}

#[test]
fn pages_of_large_events_join_up_in_both_directions() {
    let world = World::with_model([says(noise(200_000))]);
    let session = world.session();
    (0..4).for_each(|_| drop(session.prompt("go").wait_for_answer()));
    let all = session.events();
    assert_eq!(session.stream().read_until("the end", |event| event["seq"] == all.len()), all);

    let page = world.call("GET", &session.path("/events?before=9999&limit=3")).header("accept", "application/json");
    assert_eq!(page.send().ok()["events"], json!(all[all.len() - 3..]));
}

#[test]
fn writes_that_fail_take_none_with_them_that_share_their_commit() {
    let world = World::with_model([]);
    let create = |key: usize| {
        let call = world.call("POST", "/tokens").header("idempotency-key", &key.to_string());
        call.json(json!({"owner": format!("owner{key}")})).send().ok()["token_id"].clone()
    };
    let made: Vec<Value> = thread::scope(|scope| {
        let racers: Vec<_> = (0..60).map(|nth| scope.spawn(move || create(nth / 4))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert!(made.chunks(4).all(|repeats| repeats.iter().all(|id| *id == repeats[0])));
    assert_eq!(world.list("/tokens?limit=4", "tokens").len(), 15);
}

#[test]
fn a_turn_that_waits_shows_what_it_has_used_so_far() {
    let world = World::with_model([calls_shell("true"), says("done")]);
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    assert!(turn.get()["usage"]["input_tokens"].as_u64() > Some(0));
    assert_eq!(turn.get()["usage"], turn.session.get()["usage"]);
    world.approve(&request).wait_for_answer();
    assert_eq!(turn.get()["usage"], turn.session.get()["usage"]);
}
