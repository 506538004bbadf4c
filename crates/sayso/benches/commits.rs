//! How many commits a second a daemon takes, on SQLite and on PostgreSQL, beside `pgbench` on the same server.
//!
//! `cargo bench --bench commits [-- --quick]`. Each client renames its own running session over HTTP, as fast as it is
//! answered: one event and the session's row, synced to disk. `pgbench` runs an insert and an update of those sizes.

use std::fs;
use std::thread;
use std::time::Instant;

use sayso_testkit::*;

/// How many clients there are, and how many commits each makes.
const FULL: &[(usize, usize)] = &[(1, 4000), (8, 2000), (64, 500)];
const QUICK: &[(usize, usize)] = &[(1, 50), (8, 25)];
const TABLES: &str = "CREATE SCHEMA bench;
    CREATE TABLE bench.logs AS SELECT id, 0 AS seq, '' AS body FROM generate_series(0, 999) id;
    ALTER TABLE bench.logs ADD PRIMARY KEY (id);
    CREATE TABLE bench.events (log INTEGER, seq SERIAL, payload TEXT, PRIMARY KEY (log, seq))";
const ONE_APPEND: &str = "\\startpipeline
    BEGIN;
    UPDATE bench.logs SET seq = seq + 1, body = repeat('x', 700) WHERE id = :client_id;
    INSERT INTO bench.events (log, payload) VALUES (:client_id, repeat('x', 250));
    COMMIT;
    \\endpipeline\n";

fn main() {
    let loads = if std::env::args().any(|argument| argument == "--quick") { QUICK } else { FULL };
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures say nothing about a release.");
    }
    let postgres = Postgres::stopped();
    postgres.configure("fsync = on\nshared_buffers = 128MB\nmax_wal_size = 1GB");
    postgres.start();
    postgres.sql(TABLES);
    let script = postgres.data().with_file_name("append.sql");
    fs::write(&script, ONE_APPEND).unwrap();
    let script = format!("--file={}", script.display());
    let sqlite = World::builder([stalls()]).on_postgres(false).start();
    let shared = World::builder([stalls()]).on_postgres(false).env("SAYSO_DATABASE_URL", postgres.url()).start();

    println!("commits a second");
    println!("{:>8} {:>16} {:>20} {:>10}", "clients", "Sayso on SQLite", "Sayso on PostgreSQL", "pgbench");
    for &(clients, each) in loads {
        let [alone, together] = [&sqlite, &shared].map(|world| rate(world, clients, each));
        let load = [format!("--client={clients}"), format!("--transactions={each}"), script.clone()];
        let said = Cli::new(postgres.command("pgbench")).args(["-nMprepared", "-j2"]).args(load).run().ok();
        let theirs = said.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse::<f64>().ok());
        println!("{clients:>8} {alone:>16.0} {together:>20.0} {:>10.0}", theirs.expect("pgbench's rate"));
    }
    for mut world in [sqlite, shared] {
        world.skip_final_check();
    }
}

fn rate(world: &World, clients: usize, each: usize) -> f64 {
    let asked = world.model.requests().len();
    let sessions: Vec<_> = (0..clients).map(|_| world.new_session(json!({})).prompt("go").session).collect();
    world.model.wait_for_request(asked + clients - 1);
    let rename = |session: &Session| (0..each).for_each(|nth| drop(session.update(json!({"title": nth.to_string()}))));
    let start = Instant::now();
    thread::scope(|scope| sessions.iter().for_each(|session| drop(scope.spawn(move || rename(session)))));
    let rate = (clients * each) as f64 / start.elapsed().as_secs_f64();
    sessions.iter().for_each(|session| drop(session.cancel()));
    rate
}
