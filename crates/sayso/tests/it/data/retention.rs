//! Old sessions are erased, and nothing that anyone still needs.

use super::*;

const AGE: &str = "UPDATE events SET at = at - CAST(31 AS BIGINT) * 86400000; UPDATE decisions SET at = 0";

/// Retention runs when an executor attaches.
fn age_all_and_restart(world: &mut World) {
    world.terminate_daemon();
    tamper(world, AGE);
    let runs = world.logs().matches("retention:").count();
    world.write_settings("[retention]\ndays = 30");
    world.start_daemon();
    wait_until("retention to run", || world.logs().matches("retention:").count() > runs);
}

fn stored_bytes(world: &World) -> u64 {
    let size = |name| world.home().join(name).metadata().map_or(0, |file| file.len());
    match world.postgres() {
        Some(postgres) => postgres.sql("SELECT pg_total_relation_size('events')").parse().unwrap(),
        None => size("sayso.db") + size("sayso.db-wal"),
    }
}

#[test]
fn only_what_is_old_at_rest_saved_and_unpinned_is_erased() {
    let script = Script::when("ask", [calls_shell("true"), says("done")]).or_when("run", [stalls()]);
    let mut world = World::with_model(script);
    let [idle, closed, purged, asking, running] = [(); 5].map(|()| world.new_session(json!({})));
    let [saved, unsaved, pinned] = [(); 3].map(|()| world.new_session(json!({"workspace": "worktree"})));
    let folder = |session: &Session| std::path::PathBuf::from(text(&session.get()["workspace_path"]));
    let saved_folder = folder(&saved);
    world.write(folder(&unsaved).join("new"), "work");
    world.patch(&format!("/workspaces/{}", pinned.id), json!({"pinned": true})).ok();
    [&idle, &purged].iter().for_each(|session| drop(session.prompt("ask").approve_all()));
    world.as_caller("local", "member").delete(&purged.path("?purge=true")).ok();
    closed.close();
    let request = asking.prompt("ask").wait_for_request();
    running.prompt("run");
    let spent = world.get("/usage").ok();
    assert_eq!(world.list("/decisions", "decisions").len(), 2);

    age_all_and_restart(&mut world);
    assert_eq!(ids(&world.list("/sessions", "sessions")), [&pinned.id, &unsaved.id, &running.id, &asking.id]);
    assert!(!saved_folder.exists() && folder(&unsaved).join("new").exists() && world.exists(".git"));
    assert_eq!((world.list("/decisions", "decisions").len(), world.get("/usage").ok()), (0, spent));
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
}

#[test]
fn a_session_younger_than_the_setting_stays_and_by_default_all_do() {
    for settings in ["", "[retention]\ndays = 32"] {
        let mut world = World::builder([]).settings(settings).start();
        let (old, unused) = (world.session(), world.create_session(json!({})));
        let mut feed = world.stream("/events");
        feed.wait_for("snapshot");
        tamper(&world, AGE);
        // Workspaces are cleaned up after retention, which shows that the sweep is past it.
        tamper(&world, "UPDATE sessions SET body = replace(body, '\"updated_at\":\"2', '\"updated_at\":\"1')");
        world.restart_daemon();
        unused.wait_for("status", "closed");
        assert_eq!(old.get()["status"], "idle");
    }
}

#[test]
fn the_space_is_given_back() {
    let mut world = World::with_model([says(noise(1_000_000))]);
    (0..3).for_each(|_| drop(world.new_session(json!({})).prompt("go").wait_for_answer()));
    assert!(stored_bytes(&world) > 3_000_000);
    age_all_and_restart(&mut world);
    assert!(stored_bytes(&world) < 600_000, "{}", stored_bytes(&world));
}
