//! On a shared executor a member gets neither folders outside the roots nor the credentials of the executor's user.

use super::*;

const ROOTS: &str = "[workspaces]\nroots = ['{root}/ws']";

#[test]
fn a_member_copies_only_repositories_that_lie_wholly_under_a_root() {
    let world = world_with(ROOTS);
    let member = world.as_caller("ada", "member");
    world.bash(
        "git clone -q . ../out/private; git clone -q --shared ../out/private borrowing
         git -C ../out/private worktree add -q ../../ws/linked",
    );
    let private = world.out().join("private");
    for kind in ["worktree", "clone"] {
        member.create_session(json!({"workspace": kind, "repo_path": world.ws()}));
        for path in [private.clone(), world.ws().join("borrowing"), world.ws().join("linked")] {
            member.post("/sessions", json!({"workspace": kind, "repo_path": path})).expect(403);
        }
    }
    for url in [json!(private), json!(format!("file://{}", private.display()))] {
        member.post("/sessions", json!({"repo_url": url})).expect(403);
    }
}

#[test]
fn a_member_clones_with_their_own_credentials_or_none() {
    let world = world();
    let (member, address) = (world.as_caller("ada", "member"), serve_out(&world));
    world.write("../home/.git-credentials", format!("http://me:hunter2@{address}\n"));
    world.write("../home/.netrc", "default login me password hunter2\n");
    world.bash("git config --global credential.helper store");

    let body = json!({"repo_url": format!("http://{address}/app.git"), "env": {"HOME": world.user_home()}});
    world.post("/sessions", body.clone()).expect(201);
    assert_says(&member.post("/sessions", body).expect(422), "clone_failed", "could not read Username");
    member.post("/sessions", json!({"repo_url": format!("ssh://git@{address}/app.git")})).expect(403);
    member.create_session(json!({"repo_url": format!("http://me:hunter2@{address}/app.git")}));
}

#[test]
fn on_their_own_machine_a_member_works_anywhere_and_publishes() {
    let world = world();
    world.bash("git init -q --bare ../out/remote.git; git remote add origin ../out/remote.git");
    let member = world.as_caller("ada", "member");
    let _laptop = world.lend("laptop", &member.executor_token());
    let session =
        member.create_session(json!({"workspace": "worktree", "repo_path": world.ws(), "executor": "laptop"}));
    assert!(folder(&session).starts_with(world.far_home()));
    agent_runs(&world, &session, "touch new");
    let published = member.post(&session.path("/publish"), json!({})).ok();
    assert!(world.bash("git ls-remote origin").starts_with(text(&published["commit"])));
    session.close();
    assert!(!folder(&session).exists());
}

#[test]
fn a_member_cannot_publish_as_the_executors_user() {
    let world = world_with(ROOTS);
    world.bash("git init -q --bare ../out/remote.git; git remote add origin ../out/remote.git");
    let member = world.as_caller("ada", "member");
    let session = member.create_session(json!({"workspace": "worktree", "repo_path": world.ws()}));
    inside(&world, &session, "touch new");
    assert_says(&member.post(&session.path("/publish"), json!({})).expect(403), "forbidden", "member");
    assert_eq!(world.bash("git ls-remote origin"), "");
}
