//! A workspace goes with its session, but never with work that exists nowhere else.

use super::*;

#[track_caller]
fn assert_unsaved(world: &World, session: &Session, what: &str) {
    assert_says(&world.delete(&session.path("")).expect(409), "unsaved_work", what);
    assert!(session.get()["status"] != "closed" && folder(session).exists());
}

#[test]
fn unsaved_work_is_named_and_goes_only_by_force() {
    let world = world();
    let empty = world.create_session(json!({"approval_policy": "yolo"}));
    for session in [start(&world, "worktree"), start(&world, "clone"), empty] {
        agent_runs(&world, &session, "mkdir new; echo work > 'new/été 1.txt'");
        assert_unsaved(&world, &session, "new/été 1.txt");
        world.delete(&session.path("?force=true")).ok();
    }
    assert_nothing_is_left(&world);
}

#[test]
fn a_change_to_a_tracked_file_is_work_even_if_git_would_ignore_the_name() {
    let world = world();
    world.bash("git add -f .env; git commit -qm Tracked");
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "echo more >> .env");
    assert_unsaved(&world, &session, ".env");
}

#[test]
fn files_in_a_submodule_that_was_never_filled_are_work_too() {
    let world = world();
    world.bash(
        "git clone -q . ../out/library; git -c protocol.file.allow=always submodule -q add ../out/library lib
         git commit -qm Library; git submodule -q deinit lib",
    );
    start(&world, "worktree").close();
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "touch lib/new");
    assert_unsaved(&world, &session, "lib");
}

#[test]
fn a_refusal_cancels_nothing() {
    let world = world();
    let session = world.new_session(json!({"workspace": "worktree", "approval_policy": "interactive"}));
    let request = agent_starts(&world, &session, "true").wait_for_request();
    inside(&world, &session, "rm kept.txt");
    assert_unsaved(&world, &session, "kept.txt");
    assert_eq!(world.reload(&request)["status"], "pending");
}

#[test]
fn commits_are_saved_once_they_are_merged() {
    let world = world();
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "echo 1 > new; git add .; git commit -qm One; git commit -q --allow-empty -m Two");
    assert_unsaved(&world, &session, "2 commits");
    world.bash(&format!("git merge -q {}; echo 2 > new", branch(&session)));
    let config = world.bash("ls -i .git/config");
    session.close();
    assert_nothing_is_left(&world);
    assert_eq!(world.bash("ls -i .git/config"), config, "the sandbox's lock is on that very file");
}

#[test]
fn even_force_leaves_a_branch_that_has_commits_of_its_own() {
    let world = world();
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "git commit -q --allow-empty -m Work");
    world.delete(&session.path("?force=true")).ok();
    assert_eq!(world.bash(&format!("git fsck; git log -1 --format=%s {}", branch(&session))), "Work\n");
    assert!(!folder(&session).exists());
}

#[test]
fn a_clones_stash_and_other_branches_are_work_too() {
    let world = world();
    for work in
        ["echo x > kept.txt; git stash -q", "git switch -qc b; git commit -q --allow-empty -m B; git switch -q -"]
    {
        let session = start(&world, "clone");
        agent_runs(&world, &session, work);
        assert_unsaved(&world, &session, "nowhere else");
    }
}

#[test]
fn work_that_was_applied_or_downloaded_is_saved() {
    let world = world();
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "echo work > new; rm kept.txt");
    world.write("new", "work\n");
    assert_unsaved(&world, &session, "changes to kept.txt");
    world.bash("rm kept.txt");
    session.close();

    for session in [start(&world, "worktree"), world.create_session(json!({"approval_policy": "yolo"}))] {
        agent_runs(&world, &session, "echo more > other");
        assert_unsaved(&world, &session, "other");
        assert_eq!(world.call("GET", &session.path("/workspace/archive")).send().status, 200);
        wait_until("the download to count", || world.delete(&session.path("")).status == 200);
    }
    assert_nothing_is_left(&world);
}

#[test]
fn work_that_was_merged_with_the_persons_own_edits_is_saved() {
    let world = world();
    world.bash("seq 9 > lines; git add lines; git commit -qm Lines");
    let session = start(&world, "worktree");
    agent_runs(&world, &session, "echo agent >> lines");
    world.bash("seq 0 9 > lines");
    assert_unsaved(&world, &session, "lines");
    world.bash("echo agent >> lines");
    session.close();
}

#[test]
fn the_persons_own_folder_is_never_touched() {
    let world = world();
    let session = start(&world, "direct");
    agent_runs(&world, &session, "echo work > new");
    session.close();
    world.delete(&session.path("?force=true&purge=true")).ok();
    assert_eq!(world.bash("git status --short"), "?? new\n");
    assert_nothing_is_left(&world);
}

#[test]
fn what_is_closed_while_the_executor_is_away_is_dealt_with_on_its_return() {
    let mut world = world();
    let [clean, unsaved, forced] = ["worktree"; 3].map(|kind| start(&world, kind));
    inside(&world, &unsaved, "touch new");
    inside(&world, &forced, "touch new");
    world.terminate_daemon();
    world.start_daemon_with(&["--no-executor"]);
    clean.close();
    unsaved.close();
    world.delete(&forced.path("?force=true")).ok();
    assert!(world.list("/workspaces", "workspaces").iter().all(|workspace| workspace["unsaved"].is_null()));

    world.restart_daemon();
    let left = wait_for("the sweep", || Some(world.list("/workspaces", "workspaces")).filter(|left| left.len() == 1));
    assert_eq!((text(&left[0]["session_id"]), &left[0]["unsaved"]), (&*unsaved.id, &json!(true)));
    world.delete(&unsaved.path("?force=true")).ok();
    assert_nothing_is_left(&world);
}

#[test]
fn a_workspace_or_a_repository_that_was_deleted_by_hand_still_closes() {
    let world = world();
    let session = start(&world, "worktree");
    std::fs::remove_dir_all(folder(&session)).unwrap();
    session.close();
    assert_nothing_is_left(&world);

    let session = start(&world, "worktree");
    world.bash("rm -rf .git");
    assert_unsaved(&world, &session, "cannot be checked");
    world.delete(&session.path("?force=true")).ok();
    assert!(!folder(&session).exists());
}
