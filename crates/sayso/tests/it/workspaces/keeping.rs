//! Listing, pins, quotas and clean-up by age.

use std::thread;

use super::*;

#[test]
fn workspaces_and_projects_are_listed_for_their_owner() {
    let world = world();
    let [worktree, clone, direct] = ["worktree", "clone", "direct"].map(|kind| start(&world, kind));
    inside(&world, &worktree, "head -c 300000 /dev/urandom > large");
    assert_eq!(world.patch(&format!("/workspaces/{}", clone.id), json!({"pinned": true})).ok()["pinned"], true);
    world.patch(&format!("/workspaces/{}", direct.id), json!({"pinned": true})).expect(422);
    direct.close();

    let listed = world.list("/workspaces?limit=1", "workspaces");
    let facts: Vec<_> =
        listed.iter().map(|it| json!([it["kind"], it["branch"], it["pinned"], it["unsaved"]])).collect();
    assert_eq!(
        facts,
        [json!(["clone", branch(&clone), true, false]), json!(["worktree", branch(&worktree), false, true])]
    );
    assert!(listed[1]["size_bytes"].as_u64().unwrap() > 300_000);

    let member = world.as_caller("ada", "member");
    member.create_session(json!({}));
    let projects = world.list("/projects", "projects");
    let facts: Vec<_> = projects.iter().map(|it| json!([it["project"], it["sessions"], it["open_sessions"]])).collect();
    assert_eq!(facts, [json!([world.ws(), 3, 2])]);
    assert_eq!((member.list("/workspaces", "workspaces").len(), member.list("/projects", "projects").len()), (1, 0));
}

#[test]
fn the_quota_holds_in_a_rush_and_frees_on_closing() {
    let world = world_with("[workspaces]\nmax_per_owner = 3");
    let body = json!({"repo_path": world.ws(), "workspace": "worktree"});
    let mut statuses: Vec<_> = thread::scope(|scope| {
        let starts: Vec<_> = (0..6).map(|_| scope.spawn(|| world.post("/sessions", body.clone()).status)).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 201, 201, 429, 429, 429]);
    assert_says(&world.post("/sessions", json!({})).expect(429), "quota", "limit of 3");
    world.session_by_id(text(&world.list("/workspaces", "workspaces")[0]["session_id"])).close();
    world.post("/sessions", body).expect(201);

    start(&world, "direct");
    world.as_caller("ada", "member").create_session(json!({}));
}

#[test]
fn clean_up_takes_only_what_is_old_saved_unpinned_and_idle() {
    let mut world = world();
    // Clean-up goes from the newest to the oldest.
    let [unused, unsaved, pinned, recent] = ["worktree"; 4].map(|kind| start(&world, kind));
    let asking = world.new_session(json!({"workspace": "worktree", "approval_policy": "interactive"}));
    agent_starts(&world, &asking, "true").wait_for_request();
    let direct = start(&world, "direct");
    inside(&world, &unsaved, "touch new");
    world.patch(&format!("/workspaces/{}", pinned.id), json!({"pinned": true})).ok();

    world.terminate_daemon();
    let age = r#"UPDATE sessions SET body = replace(body, '"updated_at":"2', '"updated_at":"1')"#;
    crate::data::tamper(&world, &format!("{age} WHERE id != '{}'", recent.id));
    world.start_daemon();

    unused.wait_for("status", "closed");
    wait_until("the workspace to go", || !folder(&unused).exists());
    for session in [unsaved, pinned, recent, asking, direct] {
        assert!(session.get()["status"] != "closed" && folder(&session).exists());
    }
}
