//! What both databases must do alike. These run on SQLite, and again under `SAYSO_TEST_STORE=postgres`.

pub mod backups;
mod conformance;
mod retention;

use sayso_testkit::*;

/// Changes the world's database behind the daemon's back, with SQL that both understand.
#[track_caller]
pub fn tamper(world: &World, sql: &str) {
    match world.postgres() {
        Some(postgres) => drop(postgres.sql(sql)),
        None => {
            let sqlite = rusqlite::Connection::open(world.home().join("sayso.db")).unwrap();
            sqlite.busy_timeout(PATIENCE).unwrap();
            sqlite.execute_batch(sql).unwrap();
        }
    }
}

/// Text that does not compress.
fn noise(bytes: usize) -> String {
    let states =
        std::iter::successors(Some(1_u64), |state| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1)));
    states.map(|state| char::from(b'a' + (state >> 40) as u8 % 26)).take(bytes).collect()
}

fn ids(sessions: &[Value]) -> Vec<&str> {
    sessions.iter().map(|session| text(&session["session_id"])).collect()
}
