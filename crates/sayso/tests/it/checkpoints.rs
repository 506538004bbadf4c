//! Going back: files, history or both, and forks.

use sayso_testkit::*;

/// Each prompt is a command to run.
fn obeys() -> Script {
    Script::by(|request| match request.messages().last().unwrap().to_string().contains("tool_result") {
        true => says("done"),
        false => calls_shell(request.prompts().last().unwrap().rsplit("</sayso>").next().unwrap()),
    })
}

fn obedient_world() -> World {
    World::builder(obeys()).policy("yolo").start()
}

fn checkpoints(world: &World) -> Vec<Value> {
    world.list(&world.session().path("/checkpoints?limit=2"), "checkpoints")
}

fn latest(world: &World, kind: &str) -> Value {
    checkpoints(world)
        .into_iter()
        .rfind(|checkpoint| checkpoint["kind"] == kind && checkpoint["undone"] == false)
        .unwrap()
}

fn restore(world: &World, checkpoint: &Value, body: Value) -> Response {
    world.post(&world.session().path(&format!("/checkpoints/{}/restore", text(&checkpoint["checkpoint_id"]))), body)
}

fn undo(world: &World) -> Response {
    restore(world, &latest(world, "before_turn"), json!({}))
}

/// Every name, kind, mode, link and content, and git's own view.
fn tree(world: &World) -> String {
    world.bash(
        "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort
         find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0r cksum
         cksum .git/index; git for-each-ref; git stash list",
    )
}

fn remembered(world: &World) -> Vec<String> {
    world.prompt("true").wait_for_answer();
    world.model.last_request().prompts()
}

#[test]
fn undo_after_rm_rf_gives_back_the_exact_tree_and_can_itself_be_undone() {
    let world = obedient_world();
    world.bash(
        "mkdir -p src/deep; echo a > src/a; printf '\\0\\377' > src/deep/bin; echo run > src/run; chmod 755 src/run
         ln -s a src/link; git add .; git commit -qm first; echo unsaved >> src/a; echo mine > src/untracked",
    );
    let before = tree(&world);
    world.prompt("rm -rf src; mkdir new; echo x > new/file").wait_for_answer();
    let after = tree(&world);
    assert_ne!(after, before);

    let checkpoint = latest(&world, "before_turn");
    restore(&world, &checkpoint, json!({})).expect(200);
    assert_eq!(tree(&world), before);
    let restored = world.session().events_of("restored").remove(0);
    assert_eq!((&restored["checkpoint_id"], &restored["to_seq"]), (&checkpoint["checkpoint_id"], &checkpoint["seq"]));

    restore(&world, &checkpoints(&world).pop().unwrap(), json!({})).expect(200);
    assert_eq!(tree(&world), after);
    assert_eq!(remembered(&world), ["rm -rf src; mkdir new; echo x > new/file", "true"]);
}

#[test]
fn undo_goes_back_a_turn_at_a_time_and_holds_after_a_kill() {
    let mut world = obedient_world();
    for command in ["echo 1 > a", "echo 2 > a", "echo 3 > a"] {
        world.prompt(command).wait_for_answer();
    }
    let spent = world.session().get()["usage"].clone();
    undo(&world).ok();
    assert_eq!(undo(&world).ok()["usage"], spent);
    world.kill_and_restart_daemon();
    assert_eq!(world.read("a"), "1\n");
    assert_eq!(remembered(&world), ["echo 1 > a", "true"]);
}

#[test]
fn files_and_history_can_go_back_apart() {
    let world = obedient_world();
    world.prompt("touch kept").wait_for_answer();
    restore(&world, &latest(&world, "before_turn"), json!({"files": false})).ok();
    world.prompt("touch gone").wait_for_answer();
    restore(&world, &latest(&world, "before_turn"), json!({"history": false})).ok();
    assert!(world.exists("kept") && !world.exists("gone"));
    let remembered = remembered(&world);
    assert!(remembered[0] == "touch gone" && remembered[1].contains("earlier state:\ngone"), "{remembered:?}");
    restore(&world, &latest(&world, "before_turn"), json!({"files": false, "history": false})).expect(422);
}

#[test]
fn what_the_person_changed_during_a_wait_or_since_is_left_alone() {
    let world = World::with_model([calls_shell("echo agent > a"), calls_shell("echo agent > b"), says("done")]);
    let turn = world.prompt("go");
    world.approve(&turn.wait_for_request());
    let second = turn.wait_for_request();
    world.write("during", "mine");
    assert_eq!(undo(&world).expect(409)["error"]["code"], "in_use");
    world.approve(&second).wait_for_answer();
    world.write("since", "mine");
    undo(&world).ok();
    assert_eq!(world.bash("ls"), "during\nsince\n");
}

#[test]
fn a_file_that_the_person_has_changed_too_is_refused_unless_forced() {
    let world = obedient_world();
    world.prompt("echo agent | tee shared > other").wait_for_answer();
    world.write("shared", "mine");
    let last_seq = world.session().get()["last_seq"].clone();
    let refusal = undo(&world).expect(409);
    assert!(text(&refusal["error"]["message"]).contains("shared"), "{refusal}");
    assert_eq!((world.bash("ls"), &world.session().get()["last_seq"]), ("other\nshared\n".to_owned(), &last_seq));

    restore(&world, &latest(&world, "before_turn"), json!({"force": true})).ok();
    assert_eq!(world.bash("ls"), "");
    restore(&world, &checkpoints(&world).pop().unwrap(), json!({})).ok();
    assert_eq!(world.read("shared"), "mine");
}

#[test]
fn another_sessions_turn_in_the_workspace_holds_a_restore_off() {
    let world = obedient_world();
    world.prompt("touch a").wait_for_answer();
    let other = world.new_session(json!({"approval_policy": "interactive"}));
    other.prompt("touch b").wait_for_request();
    undo(&world).expect(409);
    other.cancel();
    undo(&world).ok();
}

#[test]
fn undo_covers_subagents_and_a_command_whose_executor_died() {
    let script = Script::when("go", [calls("subagent", json!({"goal": "part"})), says("done")])
        .or_when("part", [calls_shell("rm precious; touch began; sleep 300"), says("lost")]);
    let mut world = World::builder(script).policy("yolo").start();
    world.write("precious", "words");
    let turn = world.prompt("go");
    world.wait_for_file("began");
    world.kill_executor();
    turn.wait_for_answer();
    undo(&world).ok();
    assert_eq!((world.bash("ls"), world.read("precious")), ("precious\n".to_owned(), "words".to_owned()));
}

#[test]
fn a_checkpoint_in_the_middle_of_a_turn_can_be_gone_on_from() {
    let world = World::with_model([calls_shell("touch a"), says("done")]);
    let request = world.prompt("go").wait_for_request();
    let made = world.post(&world.session().path("/checkpoints"), json!({"label": "here"})).expect(201);
    world.approve(&request).wait_for_answer();
    assert_eq!(latest(&world, "requested"), made);
    restore(&world, &made, json!({})).ok();
    assert!(!world.exists("a"));
    world.prompt("again").wait_for_answer();
    assert!(world.model.last_request().last_tool_result().contains("taken back"));
    restore(&world, &json!({"checkpoint_id": "nothing"}), json!({})).expect(404);
}

#[test]
fn a_fork_has_the_history_and_its_own_copy_of_the_files() {
    let world = obedient_world();
    world.prompt("echo 1 > a").wait_for_answer();
    let first = latest(&world, "after_turn");
    world.prompt("echo 2 > a").wait_for_answer();
    for (body, content, prompts) in [
        (json!({}), "2\n", &["echo 1 > a", "echo 2 > a", "cat a; echo fork > a"][..]),
        (json!({"checkpoint_id": first["checkpoint_id"]}), "1\n", &["echo 1 > a", "cat a; echo fork > a"]),
    ] {
        let fork = world.post(&world.session().path("/fork"), body).expect(201);
        let turn = world.session_by_id(text(&fork["session_id"])).prompt("cat a; echo fork > a");
        assert_eq!(turn.tool_result()["output"], content);
        assert_eq!(world.model.last_request().prompts(), prompts);
    }
    assert_eq!(world.read("a"), "2\n");
}

#[test]
fn going_back_to_a_time_of_planning_tells_the_model_that_it_is_over() {
    let world = World::with_model(Script::by(|_| says("done")));
    let session = world.session();
    for plan_mode in [true, false] {
        world.patch(&session.path(""), json!({"plan_mode": plan_mode})).ok();
        session.prompt("go").wait_for_answer();
    }
    undo(&world).expect(200);
    let fork = world.post(&session.path("/fork"), json!({})).expect(201);
    for session in [session, world.session_by_id(text(&fork["session_id"]))] {
        session.prompt("again").wait_for_answer();
        let told = world.model.last_request().body["messages"].to_string();
        let modes: Vec<&str> = told.split("Plan mode is ").skip(1).map(|rest| &rest[..3]).collect();
        assert_eq!(modes, ["on.", "off"]);
    }
}

#[test]
fn undoing_the_files_after_the_history_takes_back_the_same_turn() {
    let world = obedient_world();
    for command in ["touch first", "touch second"] {
        world.prompt(command).wait_for_answer();
    }
    for part in ["--history", "--files"] {
        world.cli(&["undo", &world.session().id, part]).run().ok();
    }
    assert_eq!(world.bash("ls"), "first\n");
}

#[test]
fn a_worktrees_work_in_a_subfolder_is_applied_to_that_subfolder() {
    let world = obedient_world();
    world.bash("mkdir sub; echo same | tee twin > sub/twin; git add .; git commit -qm twins");
    let session = world.new_session(json!({"repo_path": world.ws().join("sub"), "workspace": "worktree"}));
    session.prompt("rm twin; touch new").wait_for_answer();
    world.cli(&["apply", &session.id]).run().ok();
    assert_eq!(world.bash("ls . sub"), ".:\nsub\ntwin\n\nsub:\nnew\n");
}
