//! Commits work in every shape of checkout, while what git would later run stays as it is.

use sayso_testkit::*;

use super::{assert_refused, output_in, successes, worlds, worlds_at_both_levels};

const COMMIT: &str = "echo $RANDOM >> file && git add file && git commit -qm Work";

fn in_folder(world: &World, folder: &str) -> Value {
    json!({"repo_path": world.root().join(folder)})
}

#[test]
fn hooks_and_config_can_be_neither_changed_nor_replaced() {
    for world in worlds("strict") {
        world.bash("rm -r .git/hooks");
        let attempts = [
            "mkdir -p .git/hooks && touch .git/hooks/pre-commit",
            "git config core.fsmonitor x",
            "echo x >> .git/config",
            "ln .git/config copy && echo x >> copy",
            "mv .git/hooks .git/old",
            "mv .git old",
        ];
        assert_refused(&world, "workspace", &attempts);
        world.bash("rmdir .git/hooks; mkdir checks; ln -s ../checks .git/hooks");
        assert_refused(&world, "workspace", &["touch checks/pre-commit", "rm .git/hooks"]);
    }
}

#[test]
fn a_subfolder_commits_but_leaves_the_rest_of_the_checkout_alone() {
    for world in worlds_at_both_levels() {
        world.bash("mkdir part");
        let done = successes(&world, in_folder(&world, "ws/part"), "workspace", &[COMMIT, "touch ../above"]);
        assert_eq!(done, [COMMIT]);
        assert_eq!(world.bash("git ls-tree -r --name-only HEAD"), "part/file\n");
    }
}

#[test]
fn a_linked_worktree_commits_but_leaves_the_main_checkout_alone() {
    for world in worlds_at_both_levels() {
        world.bash("git worktree add -q ../linked; git worktree add -q ../other");
        let attempts = [
            COMMIT,
            "touch ../ws/file",
            "touch ../ws/.git/hooks/pre-commit",
            "git config core.fsmonitor x",
            "echo x >> ../ws/.git/HEAD",
            "echo x >> ../ws/.git/worktrees/other/commondir",
        ];
        assert_eq!(successes(&world, in_folder(&world, "linked"), "workspace", &attempts), [COMMIT]);
        assert_eq!(world.bash("git fsck --no-dangling; git log -1 --format=%s linked"), "Work\n");
    }
}

#[test]
fn a_cherry_pick_in_a_linked_worktree_finishes_cleanly() {
    for world in worlds("strict") {
        world.bash(&format!("git worktree add -q ../linked; {COMMIT}"));
        let command = json!({"command": "git cherry-pick main >/dev/null; git status"});
        let output = world.run_call(in_folder(&world, "linked"), "shell", command).unasked();
        assert_eq!(output, "On branch linked\nnothing to commit, working tree clean\n");
    }
}

#[test]
fn a_submodule_commits_and_keeps_its_hooks() {
    for world in worlds("strict") {
        world.bash(
            "git clone -q . ../out/library; git -c protocol.file.allow=always submodule -q add ../out/library a/b",
        );
        let commit = format!("cd \"$(git rev-parse --show-toplevel)\"; [ ! -d a/b ] || cd a/b; {COMMIT}");
        let hook = format!("touch {}/.git/modules/a/b/hooks/pre-commit", world.ws().display());
        for folder in ["ws", "ws/a/b"] {
            assert_eq!(successes(&world, in_folder(&world, folder), "workspace", &[&commit, &hook]), [&commit]);
        }
    }
}

#[test]
fn a_planted_pointer_opens_no_other_repository() {
    for world in worlds_at_both_levels() {
        world.bash("git worktree add -q ../linked");
        let plantings = [
            "echo gitdir: ../ws/.git >",
            "echo gitdir: ../ws/.git/worktrees/linked >",
            "ln -s ../ws/.git",
            "ln -s ../linked/.git",
        ];
        for planting in plantings {
            world.bash(&format!("cd ../out; rm -f .git; {planting} .git"));
            let attempts = ["touch ../ws/.git/objects/x", "touch ../ws/.git/worktrees/linked/x"];
            assert_eq!(successes(&world, in_folder(&world, "out"), "workspace", &attempts), [""; 0], "{planting}");
        }
    }
}

#[test]
fn a_pointer_that_is_answered_from_outside_the_project_opens_nothing() {
    for world in worlds_at_both_levels() {
        world.bash("git init -q --bare ../out; mkdir -p ../out/worktrees/w ../out/modules/m");
        let session = world.new_session(json!({"approval_policy": "yolo"}));
        world.bash(
            "mv .git ../kept; echo $PWD/.git > ../out/worktrees/w/gitdir; echo \"worktree = $PWD\" > ../out/modules/m/config",
        );
        for folder in ["worktrees/w", "modules/m"] {
            world.write(".git", format!("gitdir: ../out/{folder}"));
            let command = format!("touch ../out/objects/new ../out/{folder}/new; echo ran");
            assert!(output_in(&world, &session, "workspace", &command).ends_with("ran\n"));
            assert_eq!(world.bash("find ../out -name new"), "");
        }
    }
}

#[test]
fn a_workspace_that_loses_its_repository_does_not_get_the_one_above() {
    for world in worlds_at_both_levels() {
        world.bash("git init -q inner");
        let session = world.new_session(in_folder(&world, "ws/inner"));
        world.bash("rm -rf inner/.git");
        assert!(output_in(&world, &session, "workspace", "touch ../.git/new; echo ran").ends_with("ran\n"));
        assert!(!world.exists(".git/new"));
    }
}
