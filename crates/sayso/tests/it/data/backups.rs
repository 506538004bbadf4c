//! A backup is taken while the daemon works, and a restore repeats nothing behind anyone's back.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use super::*;

const FILE: &str = "../out/backup.db";

pub fn back_up(world: &World) {
    world.cli(&["backup", FILE, "--force"]).run().ok();
}

/// The executor lives on, as one on another machine would.
pub fn restore(world: &mut World) -> Value {
    world.terminate_daemon();
    if let Some(postgres) = world.postgres() {
        postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION sayso");
    }
    let restored = world.cli(&["database", "restore", FILE, "--json"]).run().json();
    world.start_daemon();
    restored
}

#[test]
fn a_backup_taken_among_commits_is_whole_and_private() {
    let mut world = World::with_model([says("done")]);
    let early = world.prompt("early");
    early.wait_for_answer();
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                world.new_session(json!({})).prompt("busy").wait_for_answer();
            }
        });
        let outcome = world.cli(&["backup", FILE]).run();
        is_done.store(true, Ordering::SeqCst);
        outcome.ok();
    });
    assert_eq!(fs::metadata(world.ws().join(FILE)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(world.bash("ls -A ../out ../state/drafts | grep -v :").trim(), "backup.db");
    let late = world.new_session(json!({}));

    let restored = restore(&mut world);
    assert_eq!(restored["sessions"], world.list("/sessions", "sessions").len());
    assert_eq!(early.get()["final_answer"], "done");
    world.get(&late.path("")).expect(404);
    assert_eq!(world.new_session(json!({})).prompt("new").wait_for_answer(), "done");
}

#[test]
fn a_restored_request_says_that_it_may_have_run_and_can_be_answered() {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
    let [ran, waited] = [(); 2].map(|()| world.new_session(json!({})).prompt("go").wait_for_request());
    back_up(&world);
    world.approve(&ran).wait_for_answer();

    assert_eq!(restore(&mut world)["pending_interactions"], 2);
    for request in world.pending() {
        assert!(text(&request["request"]["summary"]).starts_with("(may have run) "), "{request}");
        assert!(text(&request["request"]["reason"]).contains("restored from a backup"), "{request}");
    }
    assert_eq!(world.approve(&ran).tool_result()["outcome"], "unknown");
    assert_eq!(world.approve(&waited).tool_result()["outcome"], "ok");
    assert_eq!(world.read("runs"), "x\nx\n");
}

#[test]
fn calls_that_ran_or_were_next_at_the_backup_are_unknown_and_not_repeated() {
    let first = "echo first >> runs; until [ -e go ]; do sleep 0.02; done";
    let script = [calls_shell(first).calls_shell("echo second >> runs"), says("done")];
    let mut world = World::builder(script).policy("yolo").start();
    let turn = world.prompt("go");
    world.wait_for_file("runs");
    back_up(&world);
    world.write("go", "");
    turn.wait_for_answer();
    // A new executor has no memory of either call.
    world.kill_executor();

    restore(&mut world);
    assert_eq!(turn.wait_for_answer(), "done");
    let outcomes: Vec<_> = turn.tool_results().iter().map(|result| result["outcome"].clone()).collect();
    assert_eq!(outcomes, ["unknown", "unknown"]);
    assert_eq!(world.read("runs"), "first\nsecond\n");
}

#[test]
fn an_old_cursor_gets_a_reset_however_far_the_log_has_grown_again() {
    let mut world = World::with_model([says("done")]);
    let session = world.session();
    session.prompt("kept").wait_for_answer();
    let backed_up = session.get()["last_seq"].clone();
    back_up(&world);
    for round in ["first", "second"] {
        session.prompt("lost").wait_for_answer();
        let cursor = session.get()["last_seq"].clone();
        restore(&mut world);
        (0..2).for_each(|_| drop(session.prompt(round).wait_for_answer()));

        let next = world.stream(&session.path(&format!("/events?after={cursor}"))).next_event();
        assert_eq!((text(&next["type"]), &next["to_seq"]), ("reset", &backed_up));
    }
    let prompts: Vec<_> = session.events_of("user_message").iter().map(|event| event["text"].clone()).collect();
    assert_eq!(prompts, ["kept", "second", "second"]);
    assert!(world.model.last_request().body.to_string().contains("restored from a backup"));

    world.kill_and_restart_daemon();
    assert_eq!(session.events_of("reset").len(), 1);
}

#[test]
fn the_command_line_stops_following_a_turn_that_a_restore_has_undone() {
    let mut world = World::with_model([stalls()]);
    let session = world.session();
    back_up(&world);
    // Given a URL, it starts no daemon of its own while the database is replaced.
    let run = world.cli(&["run", "go", "--session", &session.id]);
    let run = run.env("SAYSO_URL", world.url()).env("SAYSO_TOKEN", world.token()).spawn();
    world.model.wait_for_request(0);

    restore(&mut world);
    let ended = run.wait().expect(1);
    assert!(ended.stderr.contains("restored from a backup") && ended.stderr.contains("attach"), "{}", ended.stderr);
}

#[test]
fn a_backup_that_is_just_copied_into_place_is_known_for_one_and_meets_no_other_log() {
    let mut world = World::builder([calls_shell("true")]).on_postgres(false).start();
    let request = world.prompt("go").wait_for_request();
    back_up(&world);
    world.kill_daemon();
    world.bash(&format!("cp {FILE} ../state/sayso.db"));
    let refusal = world.cli(&["serve"]).run().expect(1).stderr;
    assert!(refusal.contains("sayso.db-wal"), "{refusal}");

    world.bash("rm ../state/sayso.db-wal");
    world.start_daemon();
    assert!(text(&world.reload(&request)["request"]["summary"]).contains("may have run"));
}

#[test]
fn a_database_put_back_by_other_means_can_be_marked() {
    let mut world = World::with_model([]);
    let session = world.session();
    world.terminate_daemon();
    world.cli(&["database", "mark-restored"]).run().ok();
    world.start_daemon();
    assert_eq!(session.events_of("reset").len(), 1);
}

#[test]
fn a_home_with_no_database_is_not_marked() {
    let world = World::builder([]).on_postgres(false).without_daemon();
    let refusal = world.cli(&["database", "mark-restored"]).run().expect(2).stderr;
    assert!(refusal.contains("SAYSO_DATABASE_URL"), "{refusal}");
    assert!(!world.home().join("sayso.db").exists());
}

#[test]
fn a_log_that_lies_beside_a_backup_is_not_restored_with_it() {
    let mut world = World::builder([]).on_postgres(false).start();
    back_up(&world);
    world.session();
    world.bash(&format!("cp ../state/sayso.db-wal {FILE}-wal"));
    assert_eq!(restore(&mut world)["sessions"], 0);
}

#[test]
fn a_home_that_has_gone_over_to_postgres_uses_sqlite_again_only_after_a_restore() {
    let mut world = World::builder([]).on_postgres(false).start();
    back_up(&world);
    world.terminate_daemon();
    world.write("../state/uses-postgres", "sayso@db.example.net:5432/sayso\n");
    let refusal = world.cli(&["serve"]).run().expect(2).stderr;
    assert!(refusal.contains("this home uses PostgreSQL"), "{refusal}");

    world.cli(&["database", "restore", FILE]).run().ok();
    world.start_daemon();
    assert_eq!(world.get("/status").ok()["database"]["kind"], "sqlite");
}

#[test]
fn a_restore_keeps_the_database_that_it_replaces() {
    let mut world = World::builder([]).on_postgres(false).start();
    back_up(&world);
    let late = world.session();
    let kept = restore(&mut world)["kept"].clone();
    world.terminate_daemon();
    let said = world.cli(&["database", "restore", text(&kept)]).run().ok();
    assert!(said.starts_with("Restored 1 session and 0 waiting requests") && said.contains("\nThe former"), "{said}");
    world.start_daemon();
    assert_eq!(late.get()["status"], "idle");
}

#[test]
fn a_wrong_file_is_refused_and_changes_nothing() {
    let mut world = World::with_model([]);
    let session = world.session();
    back_up(&world);
    let refused = |world: &World, args: &[&str], code, words: &str| {
        let said = world.cli(args).run().expect(code).stderr;
        assert!(said.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{args:?}: {said}");
    };
    refused(&world, &["backup", FILE], 2, "--force");
    refused(&world, &["backup", "../out", "--force"], 2, "not a plain file");
    refused(&world, &["backup", "no/such/folder"], 2, "cannot write");
    refused(&world, &["database", "restore", FILE], 1, "sayso stop");
    if world.postgres().is_none() {
        refused(&world, &["backup", "../state/sayso.db", "--force"], 2, "the database itself");
    }

    world.terminate_daemon();
    world.bash(&format!("touch empty; seq 9999 > text; head -c 50000 {FILE} > cut; cp {FILE} newer"));
    let open = |name| rusqlite::Connection::open(world.ws().join(name)).unwrap();
    open("newer").pragma_update(None, "user_version", 999).unwrap();
    open("other").execute_batch("CREATE TABLE notes (text); PRAGMA user_version = 2").unwrap();
    for (file, words) in [
        ("missing", "No such file"),
        ("empty", "not one of Sayso's"),
        ("other", "not one of Sayso's"),
        ("text", "not a database"),
        ("cut", "malformed"),
        ("newer", "format 999"),
    ] {
        refused(&world, &["database", "restore", file], 2, words);
    }
    world.start_daemon();
    assert_eq!(session.events().len(), 1);
}
