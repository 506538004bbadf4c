//! Undo, checkpoints and forks.

use super::*;

#[test]
fn undo_goes_back_a_turn_at_a_time_and_redo_takes_it_back() {
    let world = repository("mkdir src && echo code > src/main");
    let start = tree(&world, ".");
    work(&world, &[], "echo new > untracked");
    let middle = tree(&world, ".");
    work(&world, &["-c"], "rm -rf src");
    assert_has(&world.cli(&["undo", "--redo"]).run().expect(1).stderr, &["no undo to take back"]);

    assert_has(&world.cli(&["undo"]).run().ok(), &["before the turn “rm -rf src”", "  src/main\n"]);
    assert_eq!(tree(&world, "."), middle);
    world.cli(&["undo"]).run().ok();
    assert_eq!(tree(&world, "."), start);
    assert_has(&world.cli(&["undo"]).run().expect(1).stderr, &["no turn to undo"]);
    world.cli(&["undo", "--redo"]).run().ok();
    assert_eq!(tree(&world, "."), middle);
    assert_has(&world.cli(&["log"]).run().ok(), &["↶ Took the files and the conversation back"]);
}

#[test]
fn undo_spares_what_the_person_changed_since_unless_forced() {
    let world = repository("echo start > a");
    work(&world, &[], "echo agent > a");
    world.write("a", "mine\n");
    assert_has(&world.cli(&["undo"]).run().expect(1).stderr, &["--force"]);
    assert_eq!(world.read("a"), "mine\n");
    assert_eq!(world.cli(&["undo", "--files", "--force", "--json"]).run().json()["paths"], json!(["a"]));
    assert_eq!(world.read("a"), "start\n");
    work(&world, &["-c"], "true");
    assert_eq!(world.model.last_request().prompts().len(), 2);
}

#[test]
fn a_checkpoint_is_forked_and_restored_by_its_label() {
    let world = repository("echo 0 > a");
    let source = work(&world, &[], "echo 1 > a");
    world.cli(&["checkpoint", "all", "good"]).run().ok();
    work(&world, &["-c"], "echo 2 > a");
    assert_has(&world.cli(&["checkpoints"]).run().ok(), &["before_turn", "requested", "all good"]);

    let fork = world.cli(&["fork", "--at", "all good"]).run().ok();
    assert_eq!(work(&world, &["-c"], "echo forked >> a"), fork.trim());
    assert_eq!(world.read(format!("{}/a", workspace_of(&world, fork.trim()))), "1\nforked\n");
    assert_eq!(world.read("a"), "2\n");
    world.cli(&["undo", &source, "--to", "all good"]).run().ok();
    assert_eq!(world.read("a"), "1\n");
    assert_has(&world.cli(&["undo", "--to", "nowhere"]).run().expect(1).stderr, &["sayso checkpoints"]);
}
