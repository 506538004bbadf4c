//! What a newcomer types: each costs nothing, and is told the way.

use super::*;

#[test]
fn a_prompt_in_place_of_a_command_is_pointed_to_run() {
    let world = World::builder([]).without_daemon();
    for args in [&["fix the test"][..], &["fix", "the", "diff"], &["-c", "go on"], &["resume"]] {
        assert_has(&world.cli(args).run().expect(2).stderr, &["`sayso run PROMPT`", "`sayso -c`"]);
    }
    assert!(!world.cli(&["token", "make"]).run().expect(2).stderr.contains("PROMPT"));
}

#[test]
fn neither_a_sessions_id_nor_a_bare_close_touches_a_request_that_waits() {
    let world = World::with_model([calls_shell("touch made"), says("done")]);
    let session = run_asking(&world).args(["--detach"]).run().ok();
    let (session, request) = (&session[..8], the_request(&world));

    assert_has(&world.cli(&["approve", session]).run().expect(1).stderr, &[&format!("`sayso attach {session}`")]);
    assert_has(&world.cli(&["close"]).run().expect(1).stderr, &["sayso cancel", &format!("`sayso close {session}`")]);
    assert_has(&world.cli(&["reject", short(&request["interaction_id"])]).run().ok(), &["Rejected"]);
}
