//! A home moves from SQLite into PostgreSQL with all that it holds.

use super::*;

fn on_sqlite(script: impl Into<Script>) -> World {
    World::builder(script).on_postgres(false).start()
}

fn move_home(world: &mut World, postgres: &Postgres) -> Value {
    world.terminate_daemon();
    world.set_env("SAYSO_DATABASE_URL", postgres.url());
    let moved = world.cli(&["database", "move", "--json"]).run().json();
    world.start_daemon();
    moved
}

fn everything(world: &World) -> Value {
    let lists = ["sessions", "interactions", "decisions", "grants", "tokens", "projects"];
    let sessions = world.list("/sessions", "sessions");
    let events = sessions.iter().map(|session| world.session_by_id(text(&session["session_id"])).events());
    json!([
        lists.map(|name| world.list(&format!("/{name}"), name)),
        events.collect::<Vec<_>>(),
        world.get("/usage").ok()
    ])
}

#[test]
fn a_home_moves_with_its_pending_requests_tokens_and_history() {
    let postgres = Postgres::launch();
    let mut world = on_sqlite([calls_shell("touch first"), calls_shell("echo x >> runs"), says("done")]);
    let turn = world.new_session(json!({"title": "nul \0 and é"})).prompt("go");
    world.answer(&turn.wait_for_request(), json!({"approved": true, "scope": "always"}));
    let request = turn.wait_for_request();
    let approver = world.as_caller("ada", "approver");
    let before = everything(&world);

    let moved = move_home(&mut world, &postgres);
    assert_eq!((&moved["sessions"], &moved["pending_interactions"]), (&json!(1), &json!(1)));
    assert_eq!(world.get("/status").ok()["database"]["kind"], "postgres");
    assert_eq!(everything(&world), before);
    assert_eq!(approver.approve(&request).wait_for_answer(), "done");
    assert_eq!(world.read("runs"), "x\n");
    // Numbers go on where they were.
    world.post("/tokens", json!({})).ok();
    world.new_session(json!({})).prompt("go").approve_all();

    world.terminate_daemon();
    assert_start_is_refused(&world, "", 2, "this home uses PostgreSQL");
}

#[test]
fn a_command_that_runs_through_the_move_keeps_its_result() {
    let postgres = Postgres::launch();
    let mut world = on_sqlite([calls_shell("echo x >> runs; until [ -e go ]; do sleep 0.02; done"), says("done")]);
    let turn = world.approve(&world.prompt("go").wait_for_request());
    world.wait_for_file("runs");
    move_home(&mut world, &postgres);
    world.write("go", "");
    assert_eq!((text(&turn.tool_result()["outcome"]), &*world.read("runs")), ("ok", "x\n"));
}

#[test]
fn a_move_that_is_refused_or_fails_changes_nothing() {
    let mut other = world([]).start();
    let mut home = on_sqlite([]);
    let (session, url) = (home.session(), other.postgres().unwrap().url());
    let assert_refused = |home: &World, url: &str, code, words: &str| {
        let said = refusal(home.cli(&["database", "move"]), url, code);
        assert!(said.contains(words), "{said}");
    };
    assert_refused(&home, &url, 1, "sayso stop");
    home.terminate_daemon();
    assert_refused(&home, "", 2, "is not set");
    assert_refused(&home, &url, 1, "a daemon runs on it");

    other.post("/tokens", json!({})).ok();
    other.terminate_daemon();
    let postgres = other.postgres().unwrap();
    wait_until("its connections to end", || {
        postgres.sql("SELECT 1 FROM pg_stat_activity WHERE usename = 'sayso'").is_empty()
    });
    assert_refused(&home, &url, 1, "`tokens` has rows");

    postgres.sql("DELETE FROM tokens; ALTER TABLE sessions ADD CONSTRAINT broken CHECK (FALSE)");
    assert_refused(&home, &url, 1, "broken");
    assert_eq!(postgres.sql("SELECT count(*) FROM events"), "0");
    home.start_daemon();
    assert_eq!(session.get()["status"], "idle");
}

#[test]
fn a_backup_of_postgres_runs_on_sqlite() {
    let team = world([calls_shell("true")]).start();
    let request = team.prompt("go").wait_for_request();
    let file = team.out().join("backup.db").display().to_string();
    team.cli(&["backup", &file]).run().ok();

    let mut laptop = World::builder([]).on_postgres(false).without_daemon();
    laptop.cli(&["database", "restore", &file]).run().ok();
    laptop.start_daemon();
    assert_eq!(laptop.reload(&request)["status"], "pending");
}

#[test]
fn pg_dump_and_pg_restore_carry_the_store() {
    let mut world = world([calls_shell("true"), says("done")]).start();
    let request = world.prompt("go").wait_for_request();
    world.post("/grants", json!({"repo_path": world.ws(), "rules": ["shell(ls)"]})).ok();
    world.terminate_daemon();
    let postgres = world.postgres().unwrap();
    Cli::new(postgres.command("pg_dump")).args(["-Fc", "-f", "dump"]).run().ok();
    postgres.sql("CREATE DATABASE again OWNER sayso");
    Cli::new(postgres.command("pg_restore")).args(["-ed", "again", "dump"]).run().ok();

    world.set_env("SAYSO_DATABASE_URL", postgres.url_of("again"));
    world.cli(&["database", "mark-restored"]).run().ok();
    world.start_daemon();
    assert!(text(&world.reload(&request)["request"]["summary"]).contains("may have run"));
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
}

#[test]
fn both_databases_have_the_same_columns() {
    let (home, team) = (on_sqlite([]), world([]).start());
    let sqlite = rusqlite::Connection::open(home.home().join("sayso.db")).unwrap();
    let tables = "SELECT t.name, (SELECT group_concat(name, ' ' ORDER BY name) FROM pragma_table_info(t.name))
                  FROM sqlite_schema t WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    let mut tables = sqlite.prepare(tables).unwrap();
    let tables: Vec<(String, String)> =
        tables.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    assert!(tables.len() > 10);
    for (table, columns) in tables {
        let theirs = format!(
            "SELECT string_agg(column_name, ' ' ORDER BY column_name) FROM information_schema.columns
             WHERE table_schema = 'public' AND table_name = '{table}'"
        );
        assert_eq!(team.postgres().unwrap().sql(&theirs), columns, "{table}");
    }
}
