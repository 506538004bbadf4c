//! Reviewing the work of worktree sessions, and merging it into the person's checkout.

use super::*;

const EVERY_KIND: &str = r"sed -i s/^2$/two/ lines && printf 'a\0b' > new.bin && mv moved 'é moved' && rm -r gone &&
    chmod +x tool && ln -s lines link && rm was_file && mkdir was_file && echo in > was_file/x &&
    rm -r was_folder && echo flat > was_folder";
const START: &str = "seq 20 > lines && seq 100 140 > moved && echo t > tool && echo f > was_file &&
    mkdir -p gone/deep was_folder && echo g > gone/deep/x && echo w > was_folder/y";

#[test]
fn five_agents_work_side_by_side_and_one_is_undone_and_one_applied_beside_a_local_edit() {
    let world = repository("seq 20 > lines");
    let start = |line: usize| {
        let task = format!("sed -i 's/^{line}$/agent {line}/' lines; echo new > file{line}");
        world.cli(&["run", "--worktree", "--policy", "yolo", "--title", &format!("agent {line}"), &task]).spawn()
    };
    for running in (1..=5).map(start).collect::<Vec<_>>() {
        assert_has(&running.wait().expect(0).stderr, &["in a worktree on the branch", "sayso apply "]);
    }
    let sessions = world.cli(&["sessions", "--here", "--json"]).run().json()["sessions"].clone();
    let id = |title: &str| {
        short(&sessions.as_array().unwrap().iter().find(|one| one["title"] == title).unwrap()["session_id"])
    };
    assert_eq!(world.bash("git status --porcelain"), "");
    assert_has(&world.cli(&["diff", id("agent 2")]).run().ok(), &["-2\n+agent 2\n", "+++ b/file2"]);

    assert_has(&world.cli(&["undo", id("agent 2")]).run().ok(), &["  file2\n  lines\n", "--redo"]);
    assert_eq!(world.cli(&["diff", id("agent 2")]).run().ok(), "");

    world.bash(
        "sed -i s/^19$/staged/ lines && git add lines && sed -i s/^20$/unstaged/ lines && cp .git/index ../index",
    );
    let before = tree(&world, ".");
    assert_has(&world.cli(&["apply", id("agent 3"), "--check"]).run().ok(), &["merged    lines", "applies cleanly"]);
    assert_eq!(tree(&world, "."), before);
    assert_has(&world.cli(&["apply", id("agent 3")]).run().ok(), &["added     file3", "merged    lines"]);
    assert_eq!(world.bash("grep '[a-z]' lines; cmp .git/index ../index"), "agent 3\nstaged\nunstaged\n");
}

#[test]
fn every_kind_of_change_arrives_by_apply_and_by_a_piped_diff() {
    let world = repository(START);
    let theirs = tree(&world, &workspace_of(&world, &work(&world, &["--worktree"], EVERY_KIND)));
    world.write("../patch", world.cli(&["diff"]).run().ok());
    world.bash("git clone -q . ../patched && cd ../patched && git apply ../patch");
    assert_eq!(tree(&world, "../patched"), theirs);
    assert_has(&world.cli(&["diff", "--stat"]).run().ok(), &["moved → é moved", "binary", "+1 -1"]);
    let coloured = world.cli(&["diff"]).on_terminal().wait().ok();
    assert!(coloured.contains("\x1b[32m+two") && coloured.contains("(binary)") && !coloured.contains("literal"));

    world.bash("mkdir sub");
    world.cli(&["apply"]).in_folder(world.ws().join("sub")).run().ok();
    assert_eq!(tree(&world, "."), theirs);
    assert!(!world.exists("gone"));
    assert_has(&world.cli(&["apply"]).run().ok(), &["Nothing to apply"]);
}

#[test]
fn a_local_edit_follows_a_rename_and_a_local_mode_stays() {
    let world = repository(START);
    work(&world, &["--worktree"], "mv moved there && echo end >> there && echo u >> tool");
    world.bash("sed -i s/^100$/mine/ moved; chmod 600 tool");
    world.cli(&["apply"]).run().ok();
    assert_eq!(world.bash("grep '[a-z]' there; stat -c %a tool"), "mine\nend\n600\n");
    assert!(!world.exists("moved"));
}

#[test]
fn a_conflict_changes_nothing_until_asked_and_then_keeps_both_sides() {
    let world = repository(r"echo 1 > text && printf '\0' > binary && echo d > doomed");
    let id = work(&world, &["--worktree"], r"echo theirs > text; printf '\0theirs' > binary; rm doomed; echo n > new");
    world.bash(r"echo mine > text; printf '\0mine' > binary; echo mine > doomed");
    let before = tree(&world, ".");
    let refused = world.cli(&["apply"]).run().expect(1);
    assert_has(&refused.stdout, &["text: you and the session changed the same lines", "session deleted it"]);
    assert!(!refused.stdout.contains("added"));
    assert_has(&refused.stderr, &["3 conflicts", "nothing was changed", "--conflicts"]);
    assert_eq!(tree(&world, "."), before);

    world.cli(&["apply", "--conflicts"]).run().expect(1);
    assert_eq!(world.read("text"), "<<<<<<< ours\nmine\n=======\ntheirs\n>>>>>>> theirs\n");
    let kept = ["binary", &format!("binary.sayso-{}", &id[..8]), "doomed", "new"].map(|path| world.read(path));
    assert_eq!(kept, ["\0mine", "\0theirs", "mine\n", "n\n"]);
    world.write("text", "settled\n");
    assert_has(&world.cli(&["apply"]).run().ok(), &["Nothing to apply"]);
}

#[test]
fn a_second_apply_brings_only_what_is_new() {
    let world = repository("seq 20 > lines");
    work(&world, &["--worktree"], "sed -i s/^2$/first/ lines; echo x > scratch");
    world.cli(&["apply"]).run().ok();
    world.bash("echo mine >> lines");
    work(&world, &["-c"], "sed -i s/first/second/ lines; rm scratch");
    assert_has(&world.cli(&["apply"]).run().ok(), &["merged    lines", "deleted   scratch"]);
    assert_eq!(world.bash("grep '[a-z]' lines"), "second\nmine\n");
}

#[test]
fn nothing_is_applied_through_a_symlink_of_the_checkout() {
    let world = repository("echo x > x");
    work(&world, &["--worktree"], "mkdir docs; echo theirs > docs/page");
    world.bash("ln -s ../out docs");
    for flags in [&[][..], &["--conflicts"]] {
        assert_has(&world.cli(&["apply"]).args(flags).run().expect(1).stdout, &["docs is a symlink"]);
    }
    assert_eq!(world.bash("ls -A ../out"), "");
}

#[test]
fn a_worktree_gets_its_base_its_copies_and_its_set_up() {
    let world = repository("echo old > a && echo .env > .gitignore");
    world.bash("git tag v1; echo new > a; git commit -qam new; echo key > .env; echo dirty > a");
    let flags = ["--worktree", "--base", "v1", "--copy", ".env", "--setup", "echo ready > ready"];
    let id = work(&world, &flags, "cat a .env ready > seen");
    assert_eq!(world.read(format!("{}/seen", workspace_of(&world, &id))), "old\nkey\nready\n");
    assert_has(
        &world.cli(&["run", "--worktree", "-d", "true"]).run().expect(0).stderr,
        &["warning:", "starts from the last commit"],
    );
    assert_has(&world.cli(&["run", "--base", "v1", "go"]).run().expect(2).stderr, &["add --worktree"]);
}

#[test]
fn unsaved_work_keeps_a_workspace_until_it_is_published_or_given_up() {
    let world = repository("echo x > x");
    world.bash("git clone -q --bare . ../origin.git");
    let url = format!("file://{}/origin.git", world.root().display());
    let (kept, dropped) = (work(&world, &["--repo", &url], "echo 1 > y"), work(&world, &["--clone"], "echo 2 > y"));
    world.cli(&["workspaces", "pin", &kept]).run().ok();
    assert_has(&world.cli(&["workspaces"]).run().ok(), &[&kept[..8], &dropped[..8], "unsaved", "[pinned]"]);
    assert_has(&world.cli(&["close"]).run().expect(1).stderr, &[&format!("sayso diff {}", &dropped[..8]), "--force"]);
    world.cli(&["workspaces", "remove", &dropped, "--force"]).run().ok();

    assert_has(&world.cli(&["publish", &kept, "--branch", "topic"]).run().ok(), &["to the branch topic"]);
    assert_eq!(world.bash("git -C ../origin.git show topic:y"), "1\n");
    world.cli(&["close", &kept]).run().ok();
    assert_has(&world.cli(&["workspaces"]).run().ok(), &["No workspaces"]);
}

#[test]
fn applying_a_fork_brings_what_its_parent_did_too() {
    let world = repository("seq 20 > lines; head -c 2000000 /dev/zero > large");
    let parent = work(&world, &["--worktree"], "sed -i s/^2$/parent/ lines; echo more >> large");
    let fork = world.cli(&["fork", &parent, "--json"]).run().json()["session_id"].clone();
    world.cli(&["close", &parent, "--force"]).run().ok();
    world.cli(&["run", "--session", text(&fork), "sed -i s/^9$/fork/ lines"]).run().ok();
    assert_has(&world.cli(&["diff", text(&fork)]).run().ok(), &["-2\n+parent\n", "-9\n+fork\n", "large"]);
    world.cli(&["apply", text(&fork)]).run().ok();
    assert_eq!(world.bash("grep '[a-z]' lines; tail -c 5 large"), "parent\nfork\nmore\n");
}

#[test]
fn what_has_been_applied_is_saved_though_the_executor_cannot_see_where_it_went() {
    let world = repository("seq 20 > lines");
    let url = format!("file://{}", world.ws().display());
    let session = work(&world, &["--repo", &url], "sed -i s/^2$/agent/ lines");
    let apply = |flags: &[&str]| world.cli(&["apply", &session, "--into", "."]).args(flags).run().ok();
    world.bash("sed -i s/^19$/person/ lines");
    apply(&["--check"]);
    world.cli(&["close", &session]).run().expect(1);
    apply(&[]);
    world.bash("git checkout -q lines");
    assert_has(&apply(&["--from-start"]), &["Applied"]);
    world.cli(&["close", &session]).run().ok();
}
