//! Work is pushed to the person's remote, and nothing that an agent has set up has a say in it.

use super::*;

fn world_with_remote() -> World {
    let world = world();
    world.bash("git clone -q --bare . ../out/remote.git; git remote add origin ../out/remote.git");
    world
}

#[track_caller]
fn publish(world: &World, session: &Session, body: Value) -> Value {
    world.post(&session.path("/publish"), body).ok()
}

fn at_remote(world: &World, arguments: &str) -> String {
    world.bash(&format!("git -C ../out/remote.git {arguments}"))
}

#[test]
fn what_is_uncommitted_is_committed_and_pushed_and_then_counts_as_saved() {
    let world = world_with_remote();
    world.write("token", "not ignored, but not to be shared");
    for kind in ["worktree", "clone"] {
        let session = world.new_session(json!({"workspace": kind, "title": "Fix it", "copy": [".env", "token"]}));
        assert_says(&world.post(&session.path("/publish"), json!({})).expect(409), "conflict", "nothing to publish");
        agent_runs(&world, &session, "git rm -q kept.txt; git commit -qm First; echo work > new");
        let published = publish(&world, &session, json!({}));
        let branch = branch(&session);
        assert_eq!(published["branch_name"], branch);
        assert_eq!(at_remote(&world, &format!("rev-parse {branch}")).trim(), published["commit"]);
        assert_eq!(at_remote(&world, &format!("log -2 --format=%s,%an {branch}")), "Fix it,Tester\nFirst,Tester\n");
        assert_eq!(at_remote(&world, &format!("diff --name-status main {branch}")), "D\tkept.txt\nA\tnew\n");
        assert_eq!(publish(&world, &session, json!({})), published);
        session.close();
    }
}

#[test]
fn a_direct_workspace_keeps_its_branch_and_index_and_can_be_published_twice() {
    let world = world_with_remote();
    let session = start(&world, "direct");
    world.bash("echo staged > kept.txt; git add kept.txt");
    let looks = || world.bash("git for-each-ref; git symbolic-ref HEAD; cksum .git/index");
    let before = looks();
    for (file, message) in [("one", "-m `x` $HOME"), ("two", "Second")] {
        agent_runs(&world, &session, &format!("touch {file}"));
        publish(&world, &session, json!({"branch_name": "fix/été", "message": message}));
    }
    assert_eq!(looks(), before);
    assert_eq!(at_remote(&world, "log -3 --format=%s fix/été"), "Second\n-m `x` $HOME\nFiles\n");
    assert_eq!(at_remote(&world, "diff --name-only main fix/été"), "kept.txt\none\ntwo\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_worktree_lives_its_whole_life_in_a_partial_sandbox_and_as_an_ordinary_user() {
    for level in ["strict", "partial"] {
        let builder = World::builder([says("hello")]).policy("yolo").env("SAYSO_SANDBOX", level).unprivileged();
        let world = furnished(builder.start());
        world.bash("git clone -q --bare . ../out/remote.git; git remote add origin ../out/remote.git");
        let session = world.new_session(json!({"workspace": "worktree", "copy": [".env"], "setup": "test -f .env"}));
        agent_runs(&world, &session, "echo 1 > new; git add new; git commit -qm One; echo 2 > new");
        world.delete(&session.path("")).expect(409);
        publish(&world, &session, json!({"branch_name": "done"}));
        assert_eq!(at_remote(&world, "show done:new"), "2\n");
        session.close();
    }
}

#[test]
fn a_push_is_never_forced() {
    let world = world_with_remote();
    let session = start(&world, "worktree");
    world.bash("git commit -q --allow-empty -m Theirs; git push -q origin HEAD:taken");
    inside(&world, &session, "touch new");
    let refusal = world.post(&session.path("/publish"), json!({"branch_name": "taken"})).expect(409);
    assert_says(&refusal, "conflict", "has commits that this work lacks");
    for branch_name in ["+taken", "--force", "a:taken", "a..b", ""] {
        world.post(&session.path("/publish"), json!({"branch_name": branch_name})).expect(422);
    }
    assert_eq!(at_remote(&world, "log -1 --format=%s taken"), "Theirs\n");
    world.delete(&session.path("")).expect(409);
}

#[test]
fn hooks_programs_and_remotes_that_came_after_the_start_have_no_say() {
    let world = world_with_remote();
    world.bash("git init -q --bare ../out/other.git");
    let (marker, other) = (world.out().join("ran"), world.out().join("other.git"));
    let program = format!("#!/bin/sh\ntouch {}\ncat\n", marker.display());
    for kind in ["clone", "worktree", "direct"] {
        let path = format!("{}/bin:{}", world.ws().display(), std::env::var("PATH").unwrap());
        let session = world.new_session(json!({"workspace": kind, "env": {"PATH": path}}));
        for name in ["git", "pre-push", "pre-commit", "reference-transaction", "filter"] {
            world.write(folder(&session).join("bin").join(name), &program);
        }
        let filter = if session.get()["sandbox"] == "none" { "cat" } else { "$PWD/bin/filter" };
        let changes = format!(
            "chmod +x bin/*; echo '* filter=x' > .gitattributes; git config filter.x.clean {filter}
             git config core.hooksPath $PWD/bin; git remote set-url origin {}",
            other.display()
        );
        inside(&world, &session, &changes);
        publish(&world, &session, json!({"branch_name": kind}));
        assert_eq!(at_remote(&world, &format!("show {kind}:.gitattributes")), "* filter=x\n");
        session.close();
        world.bash("git remote set-url origin ../out/remote.git");
    }
    assert!(!marker.exists());
    assert_eq!(world.bash("git ls-remote ../out/other.git"), "");
}

#[test]
fn a_pull_request_is_opened_through_gh() {
    let world = world_with_remote();
    let gh = r#"#!/bin/sh
        cd "$HOME"; printf '%s\n' "$@" > asked
        if [ -f failure ]; then cat failure >&2; exit 1; fi
        echo https://example.com/pull/7"#;
    world.write("../out/bin/gh", gh);
    world.bash("chmod +x ../out/bin/gh");
    let path = format!("{}/bin:{}", world.out().display(), std::env::var("PATH").unwrap());
    let session = world.new_session(json!({"workspace": "worktree", "env": {"PATH": path}}));
    inside(&world, &session, "touch new");

    let body = json!({"mode": "pr", "branch_name": "fix", "message": "Fix it\n\nBecause."});
    assert_eq!(publish(&world, &session, body.clone())["pr_url"], "https://example.com/pull/7");
    let remote = world.out().join("remote.git");
    let asked = format!("pr|create|--repo|{}|--head|fix|--title|Fix it|--body|Because.|--base|main|", remote.display());
    assert_eq!(world.read("../home/asked").replace('\n', "|"), asked);

    world.write("../home/failure", "a pull request for branch \"fix\" already exists:\nhttps://example.com/pull/7\n");
    assert_eq!(publish(&world, &session, body.clone())["pr_url"], "https://example.com/pull/7");
    world.write("../home/failure", "not signed in");
    assert_says(&world.post(&session.path("/publish"), body).expect(422), "pr_failed", "was pushed, but");
}

#[test]
fn a_clone_of_a_repository_with_no_remote_is_pushed_back_to_it() {
    let world = world();
    world.bash("rm ../home/.gitconfig");
    let session = start(&world, "clone");
    inside(&world, &session, "touch new");
    publish(&world, &session, json!({"branch_name": "home"}));
    assert_eq!(world.bash("git show --format=%an --name-only home; git status --short"), "Sayso\n\nnew\n");
}

#[test]
fn with_nowhere_to_push_nothing_is_committed() {
    let world = world();
    let session = start(&world, "worktree");
    inside(&world, &session, "touch new");
    assert_says(&world.post(&session.path("/publish"), json!({})).expect(409), "conflict", "no remote");
    assert_eq!(inside(&world, &session, "git status --short"), "?? new\n");
    let empty = world.create_session(json!({}));
    assert_says(&world.post(&empty.path("/publish"), json!({})).expect(409), "conflict", "git repository");
}
