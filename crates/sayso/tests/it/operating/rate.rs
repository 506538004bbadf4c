use sayso_testkit::*;

use crate::data::tamper;

#[test]
fn an_owner_over_its_rate_is_refused_and_can_still_answer_and_cancel() {
    let mut world = World::with_model([calls_shell("touch made"), says("done")]);
    let [ana, anas_phone, ben] = ["ana", "ana", "ben"].map(|owner| world.as_caller(owner, "admin"));
    let session = ana.create_session(json!({"repo_path": world.ws(), "approval_policy": "interactive"}));
    let request = session.prompt("go").wait_for_request();
    world.write_settings("[limits]\nrequests_per_minute = 45\n[limits.owners.local]\nrequests_per_minute = 0");

    let statuses = Vec::from_iter([&ana, &anas_phone].repeat(25).iter().map(|client| client.get("/sessions").status));
    assert_eq!(statuses, [[200].repeat(45), [429].repeat(5)].concat());
    let refused = ana.post(&session.path("/prompt"), json!({"prompt": "more"}));
    let wait: u64 = refused.headers.get("retry-after").unwrap().parse().unwrap();
    assert!((1..=60).contains(&wait) && refused.json["error"]["code"] == "rate_limited");
    ben.get("/sessions").ok();

    world.kill_and_restart_daemon();
    assert_eq!(ana.get("/sessions").status, 429);
    assert_eq!(ana.pending(), std::slice::from_ref(&request));
    world.cli(&["approve", text(&request["interaction_id"])]).env("SAYSO_TOKEN", ana.token()).run().ok();
    world.wait_for_file("made");
    ana.post(&session.path("/cancel"), json!({})).expect(202);
    ana.delete(&format!("/tokens/{}", text(&anas_phone.get("/whoami").ok()["token_id"]))).ok();
}

#[test]
fn the_next_minute_starts_afresh() {
    let mut world = World::builder([]).settings("[limits.owners.ana]\nrequests_per_minute = 1").start();
    let ana = world.as_caller("ana", "viewer");
    assert_eq!([(); 2].map(|()| ana.get("/sessions").status), [200, 429]);
    world.kill_daemon();
    tamper(&world, "UPDATE request_counts SET ends_at = ends_at - 61000");
    world.start_daemon();
    assert_eq!([(); 2].map(|()| ana.get("/sessions").status), [200, 429]);
}
