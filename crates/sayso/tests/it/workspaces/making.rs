//! Worktrees and clones, from every shape of repository.

use std::thread;

use super::*;

const KINDS: [&str; 2] = ["worktree", "clone"];

#[test]
fn the_agent_commits_on_its_own_branch_but_cannot_touch_hooks_or_config() {
    let world = world();
    for kind in KINDS {
        let session = start(&world, kind);
        assert_eq!(session.get()["project"], json!(world.ws()));
        let done =
            agent_runs(&world, &session, "echo new >> kept.txt && git commit -qam Work && git branch --show-current");
        assert_eq!(done.trim(), branch(&session));
        if session.get()["sandbox"] == "strict" {
            let hook = "touch \"$(git rev-parse --git-common-dir)/hooks/pre-commit\"";
            for attempt in ["git config core.pager x", hook, &format!("touch {}/new", world.ws().display())] {
                assert_eq!(agent_starts(&world, &session, attempt).tool_result()["outcome"], "error", "{attempt}");
            }
        }
    }
    assert_eq!(world.bash("git status --short --branch; git log -1 --format=%s"), "## main\nFiles\n");
}

#[test]
fn sixteen_worktrees_start_and_close_at_once() {
    let world = world();
    let sessions: Vec<Session> = thread::scope(|scope| {
        let starts: Vec<_> = (0..16).map(|_| scope.spawn(|| start(&world, "worktree"))).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    let mut branches: Vec<_> = sessions.iter().map(branch).collect();
    branches.sort();
    assert_eq!(world.bash("git branch --list 'sayso/*' --format='%(refname:short)'"), branches.join("\n") + "\n");
    assert!(sessions.iter().all(|session| world.read(folder(session).join("kept.txt")) == "one\n"));
    thread::scope(|scope| sessions.iter().for_each(|session| drop(scope.spawn(|| session.close()))));
    assert_nothing_is_left(&world);
}

#[test]
fn work_starts_from_the_head_or_the_ref_that_is_named() {
    let world = world();
    world.bash("git tag v1; git branch sayso; git checkout -q --detach; echo later > kept.txt; git commit -qam Later");
    for kind in KINDS {
        assert_eq!(inside(&world, &start(&world, kind), "cat kept.txt"), "later\n");
        for base_ref in ["v1", "main", "HEAD~1"] {
            let session = world.new_session(json!({"workspace": kind, "base_ref": base_ref}));
            assert_eq!(inside(&world, &session, "cat kept.txt; git status --short"), "one\n");
        }
    }
}

#[test]
fn a_branch_named_sayso_is_no_obstacle() {
    let world = world();
    world.bash("git switch -qc sayso");
    for session in KINDS.map(|kind| start(&world, kind)) {
        assert!(branch(&session).starts_with("sayso-"));
        assert_eq!(inside(&world, &session, "git branch --show-current").trim(), branch(&session));
    }
}

#[test]
fn uncommitted_changes_stay_behind_and_the_session_says_so() {
    let world = world();
    world.write("kept.txt", "edited\n");
    let session = start(&world, "worktree");
    assert_eq!(inside(&world, &session, "cat kept.txt"), "one\n");
    let warnings = session.events_of("warning");
    assert!(warnings[0]["code"] == "uncommitted_changes" && text(&warnings[0]["message"]).ends_with("kept.txt"));
    assert_eq!(world.read("kept.txt"), "edited\n");
}

#[test]
fn a_session_started_in_a_subfolder_works_in_that_subfolder() {
    let world = world();
    for kind in KINDS {
        let session = world.new_session(json!({"workspace": kind, "repo_path": world.ws().join("a part")}));
        let done = agent_runs(
            &world,
            &session,
            &format!("cat née.txt ../kept.txt; touch new; git add .; git commit -qm {kind}"),
        );
        assert_eq!(done, "two\none\n");
        assert_eq!(inside(&world, &session, "git show --format= --name-only"), "a part/new\n");
        world.delete(&session.path("")).expect(409);
    }
}

#[test]
fn a_repository_with_no_commit_and_an_odd_name_serves_too() {
    let world = world();
    world.bash("git init -q '../out/été -x'");
    for kind in KINDS {
        let fields = json!({"workspace": kind, "repo_path": world.out().join("été -x")});
        world.new_session(fields.clone()).close();
        let session = world.new_session(fields);
        agent_runs(&world, &session, &format!("touch first && git add . && git commit -qm {kind}"));
        assert_says(&world.delete(&session.path("")).expect(409), "unsaved_work", "1 commit");
    }
}

#[test]
fn submodules_are_filled_from_the_checkout() {
    let world = world();
    world.bash(
        "git clone -q . ../out/library; git -c protocol.file.allow=always submodule -q add ../out/library 'deps/a b'
         git commit -qm Library; rm -rf ../out/library",
    );
    for kind in KINDS {
        let session = start(&world, kind);
        assert_eq!(agent_runs(&world, &session, "cat 'deps/a b/kept.txt'; git status --short"), "one\n");
        agent_runs(&world, &session, "cd 'deps/a b' && git commit -q --allow-empty -m Inner");
        assert_says(&world.delete(&session.path("")).expect(409), "unsaved_work", "deps/a b");
        world.delete(&session.path("?force=true")).ok();
    }
    assert_eq!(world.bash("git -C 'deps/a b' log -1 --format=%s; git status --short"), "Files\n");
    assert_nothing_is_left(&world);
}

#[test]
fn a_url_is_cloned_and_its_password_is_shown_to_nobody() {
    let world = world();
    world.bash("git checkout -qb side; echo side > kept.txt; git commit -qam Side; git checkout -q main");
    let address = serve_out(&world);
    let url = format!("http://me:hunter2@{address}/app.git");
    let session = world.create_session(json!({"repo_url": url, "base_ref": "side"}));
    assert_eq!(session.get()["project"], format!("http://{address}/app.git"));
    assert_eq!(inside(&world, &session, "cat kept.txt; grep -rl hunter2 . || true"), "side\n");
    session.close();

    let refusal = world.post("/sessions", json!({"repo_url": url.replace("app", "absent")})).expect(422);
    assert_says(&refusal, "clone_failed", "not found");
    assert!(!refusal.to_string().contains("hunter2"));
    assert_says(&world.post("/sessions", json!({"repo_url": url, "base_ref": "no"})).expect(422), "invalid", "`no`");
    assert_nothing_is_left(&world);
}

#[test]
fn the_projects_files_are_copied_in_and_its_set_up_runs_confined() {
    let settings = "[projects.'{root}/ws']\ncopy = ['.env*', 'certs']\nsetup = 'cp .env \"$OUT\"; touch ~/x || true'";
    let world = world_with(settings);
    world.write("certs/a/key", "key");
    let session = world.new_session(json!({"workspace": "worktree", "env": {"OUT": "made"}}));
    assert_eq!(inside(&world, &session, "cat made certs/a/key"), "KEY=secret\nkey");
    assert_eq!(world.exists("../home/x"), session.get()["sandbox"] == "none");
    // Neither is the agent's work.
    session.close();

    let bare = world.new_session(json!({"workspace": "clone", "copy": [], "setup": ""}));
    assert_eq!(inside(&world, &bare, "git status --short --ignored"), "");
}

#[test]
fn nothing_is_copied_through_a_link() {
    let world = world();
    world.write("../out/private", "x");
    world.bash("ln -s ../out link");
    let session = world.new_session(json!({"workspace": "worktree", "copy": ["link/private", ".git/config"]}));
    assert_eq!(inside(&world, &session, "git status --short --ignored"), "");
    assert_eq!(session.events_of("warning")[0]["code"], "not_copied");
}

#[test]
fn a_failed_set_up_is_quoted_and_leaves_nothing() {
    let world = world();
    for kind in KINDS {
        let body = json!({"repo_path": world.ws(), "workspace": kind, "setup": "touch a; echo no disk >&2; exit 7"});
        assert_says(&world.post("/sessions", body).expect(422), "setup_failed", "no disk\n[exit code 7]");
    }
    assert_eq!(world.list("/sessions", "sessions").len(), 0);
    assert_nothing_is_left(&world);
}

#[test]
fn a_crash_during_the_set_up_leaves_nothing() {
    let mut world = world();
    let body = json!({"repo_path": world.ws(), "workspace": "worktree", "setup": "touch begun; sleep 1000"});
    let call = world.call("POST", "/sessions").json(body);
    let request = thread::spawn(move || call.try_send().is_ok());
    wait_until("the set-up to begin", || !world.bash("find ../state -name begun").is_empty());
    world.kill_and_restart_daemon();
    assert!(!request.join().unwrap());
    wait_until("the leftovers to go", || world.bash("ls ../state/workspaces").is_empty());
    assert_nothing_is_left(&world);
}

#[test]
fn a_bad_source_is_refused_with_its_cause() {
    let world = world();
    let ws = world.ws();
    for (body, cause) in [
        (json!({"workspace": "worktree"}), "needs a `repo_path`"),
        (json!({"workspace": "worktree", "repo_path": world.out()}), "not in a git repository"),
        (json!({"repo_path": ws, "repo_url": ws}), "not both"),
        (json!({"repo_path": ws, "base_ref": "main"}), "`base_ref` needs"),
        (json!({"repo_path": ws, "setup": "true"}), "`setup`"),
        (json!({"workspace": "worktree", "repo_path": ws, "base_ref": "absent"}), "no branch, tag or commit `absent`"),
        (json!({"workspace": "clone", "repo_path": ws, "base_ref": "--all"}), "`base_ref`"),
        (json!({"workspace": "clone", "repo_path": ws, "copy": ["../out"]}), "`copy`"),
        (json!({"repo_url": "--upload-pack=true"}), "`repo_url`"),
        (json!({"repo_url": "ext::true"}), "`repo_url`"),
    ] {
        let refusal = world.post("/sessions", body).expect(422);
        assert!(text(&refusal["error"]["message"]).contains(cause), "{refusal}");
    }
    assert_nothing_is_left(&world);
}
