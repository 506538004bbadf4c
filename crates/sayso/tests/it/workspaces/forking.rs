//! A fork has the files of the session that it came from, and outlives it.

use super::*;

#[track_caller]
fn fork(world: &World, session: &Session) -> Session {
    world.session_by_id(text(&world.post(&session.path("/fork"), json!({})).expect(201)["session_id"]))
}

#[test]
fn a_fork_has_the_commit_the_changes_and_the_copied_files() {
    let world = world_with("[projects.'{root}/ws']\ncopy = ['.env']");
    for (kind, kind_of_fork) in [("worktree", "worktree"), ("clone", "clone"), ("direct", "worktree")] {
        let session = start(&world, kind);
        agent_runs(&world, &session, &format!("git commit -q --allow-empty -m {kind}; rm kept.txt; echo {kind} > new"));
        let fork = fork(&world, &session);
        assert_eq!((&fork.get()["workspace"], &fork.get()["project"]), (&json!(kind_of_fork), &json!(world.ws())));
        world.delete(&session.path("?force=true")).ok();

        let seen =
            inside(&world, &fork, "git log -1 --format=%s; git status --short; cat .env; git fsck --no-dangling");
        assert_eq!(seen, format!("{kind}\n D kept.txt\n?? new\nKEY=secret\n"));
        // Only the person's own folder still has that work.
        assert_eq!(world.delete(&fork.path("")).status, if kind == "direct" { 200 } else { 409 });
    }
}

#[test]
fn a_fork_of_a_plain_folder_is_a_new_folder() {
    let world = world();
    for fields in [json!({"repo_path": world.out()}), json!({"repo_path": null})] {
        let session = world.new_session(fields.clone());
        agent_runs(&world, &session, "echo work > new");
        let (untouched, fork) = (fork(&world, &session), fork(&world, &session));
        untouched.close();
        world.delete(&session.path("?force=true")).ok();
        assert_eq!(inside(&world, &fork, "cat new"), "work\n");
        assert_eq!(world.delete(&fork.path("")).status, if fields["repo_path"].is_null() { 409 } else { 200 });
    }
}

#[test]
fn a_fork_keeps_its_subfolder_its_submodules_and_tracked_files_with_ignored_names() {
    let world = world();
    world.bash(
        "git clone -q . ../out/library; git -c protocol.file.allow=always submodule -q add ../out/library 'a part/lib'
         touch 'a part/.env'; git add -f 'a part/.env'; git commit -qm Library",
    );
    let session = world.new_session(json!({"workspace": "worktree", "repo_path": world.ws().join("a part")}));
    agent_runs(&world, &session, "echo more >> lib/kept.txt");
    let fork = fork(&world, &session);
    assert_eq!(inside(&world, &fork, "git status --short; cat lib/kept.txt ../kept.txt"), " m lib\none\nmore\none\n");
}
