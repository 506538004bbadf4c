//! A daemon starts only on a database that it can use, and keeps the password to itself.

use std::thread;

use super::*;

#[test]
fn a_wrong_url_is_refused_with_its_cause_and_without_the_password() {
    let world = world([]).without_daemon();
    let (postgres, nobody) = (world.postgres().unwrap(), Port::reserve());
    postgres.sql("CREATE DATABASE latin OWNER sayso TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc");
    postgres.sql("CREATE DATABASE not_ours");
    postgres.sql("CREATE TABLE sessions (theirs TEXT)");
    for (url, code, words) in [
        (postgres.url().replace("postgres:", "mysql:"), 2, "postgres://"),
        (postgres.url() + "?colour=red", 2, "colour"),
        (postgres.url().replace('@', "x@"), 1, "password authentication failed"),
        (format!("postgres://sayso:{POSTGRES_PASSWORD}@{}/sayso", nobody.address), 1, "refused"),
        (postgres.url() + "?sslmode=require", 1, "does not support TLS"),
        (postgres.url_of("missing"), 1, "\"missing\" does not exist"),
        (postgres.url_of("latin"), 1, "LATIN1"),
        (postgres.url_of("not_ours"), 1, "permission denied"),
        (postgres.url(), 1, "\"sessions\" already exists"),
    ] {
        assert_start_is_refused(&world, &url, code, words);
    }
    assert_eq!(postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "sessions");

    postgres.freeze();
    assert_start_is_refused(&world, &(postgres.url() + "?connect_timeout=1"), 1, "no answer for 1 s");
    assert!(!world.home().join("sayso.db").exists());
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let mut world = world([]).start();
    world.terminate_daemon();
    let postgres = world.postgres().unwrap();
    postgres.sql("UPDATE sayso_format SET number = 999");
    assert_start_is_refused(&world, &postgres.url(), 1, "format 999");
    assert_eq!(postgres.sql("SELECT number FROM sayso_format"), "999");
}

#[test]
fn a_shell_without_the_url_neither_ends_the_daemon_nor_begins_another_database() {
    let mut world = world([]).start();
    let daemon = world.daemon_pid();
    assert!(refusal(world.cli(&["restart"]), "", 2).contains("SAYSO_DATABASE_URL is not set"));
    assert_eq!(world.daemon_pid(), daemon);

    world.terminate_daemon();
    assert!(refusal(world.cli(&["sessions"]), "", 2).contains("this home uses PostgreSQL at sayso@127.0.0.1"));
    assert!(!world.home().join("sayso.db").exists());
}

#[test]
fn nodes_that_start_together_migrate_once() {
    let postgres = Postgres::launch();
    let node = || World::builder([]).on_postgres(false).env("SAYSO_DATABASE_URL", postgres.url()).without_daemon();
    let mut nodes = [(); 4].map(|()| node());
    thread::scope(|scope| {
        nodes.iter_mut().for_each(|node| drop(scope.spawn(|| node.start_daemon_with(&["--no-executor"]))));
    });
    assert_eq!(postgres.sql("SELECT count(*) FROM sayso_format"), "1");
    assert!(!postgres.log().contains("ERROR"), "{}", postgres.log());
    nodes[0].post("/tokens", json!({})).ok();
    assert_eq!(nodes[3].list("/tokens", "tokens").len(), 1);
}

#[test]
fn a_schema_of_its_own_will_do() {
    let mut world = world([says("done")]).without_daemon();
    let postgres = world.postgres().unwrap();
    postgres.sql("CREATE TABLE sessions (theirs TEXT); CREATE SCHEMA agents AUTHORIZATION sayso");
    world.set_env("SAYSO_DATABASE_URL", postgres.url() + "?options=-csearch_path%3Dagents");
    world.start_daemon();
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
    assert_eq!(world.list("/projects", "projects").len(), 1);
}

#[test]
fn the_password_reaches_no_executor_command_file_or_log() {
    let script = [calls_shell("env; cat /proc/$PPID/environ"), says("done")];
    let world = world(script).settings("[shell]\npass_env = ['SAYSO_DATABASE_URL']").without_daemon();
    world.cli(&["run", "go", "--policy", "yolo"]).run().ok();
    let seen = world.model.last_request().body.to_string();
    assert!(seen.contains("PATH=") && !seen.contains(POSTGRES_PASSWORD), "{seen}");
    assert_eq!(world.get("/status").ok()["database"]["kind"], "postgres");

    let executor = format!("/proc/{0}/environ /proc/{0}/cmdline", world.executor_pid().unwrap());
    assert_eq!(world.bash(&format!("grep -rlsD skip {POSTGRES_PASSWORD} .. {executor} || true")), "");
}
