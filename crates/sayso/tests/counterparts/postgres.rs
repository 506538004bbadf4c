//! What only a real PostgreSQL can show. What both databases must do alike is in `it`, which runs on each.

mod moving;
mod outages;
mod starting;
mod tls;

use sayso_testkit::*;

fn world(script: impl Into<Script>) -> WorldBuilder {
    World::builder(script).on_postgres(true)
}

/// Gives what the command said, on one line. It must fail, and must not show the password.
#[track_caller]
fn refusal(command: Cli, url: &str, code: i32) -> String {
    let said = command.env("SAYSO_DATABASE_URL", url).run().expect(code).stderr;
    assert!(!said.contains(POSTGRES_PASSWORD), "{said}");
    said.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_start_is_refused(world: &World, url: &str, code: i32, words: &str) {
    let said = refusal(world.cli(&["serve"]), url, code);
    assert!(said.contains(words) && said.contains("hint:"), "{said}");
}
