//! A node dies, freezes or drains, and another goes on where it stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use sayso_testkit::*;

use super::{HELD, assert_whole, cluster_of, session_through, through};

#[test]
fn a_command_runs_on_through_a_kill_and_a_stream_on_another_node_never_breaks() {
    let mut cluster = cluster_of(3, [calls_shell(HELD), says("done")]);
    let session = session_through(&cluster.node(2), &cluster, "yolo");
    let mut stream = cluster.node(2).call("POST", &session.path("/prompt")).json(json!({"prompt": "go"})).stream();
    let mut events = stream.read_through("tool_output");

    cluster.kill(0);
    cluster.wait_for_holder("box", Some(0));
    cluster.world.write("go", "");
    events.extend(stream.read_to_end());
    let output = events.iter().filter(|event| event["type"] == "tool_output").map(|event| text(&event["text"]));
    assert!("before\nafter\n".starts_with(&output.collect::<String>()));
    events.retain(|event| event["seq"].is_u64());
    let turn = session.turn_by_id(text(&events[0]["turn_id"]));
    assert_eq!((turn.wait_for_answer(), turn.events()), ("done".into(), events));
    assert_eq!(
        (turn.tool_result()["output"].clone(), cluster.world.read("runs")),
        (json!("before\nafter\n"), "x\n".into())
    );
}

#[test]
fn a_node_that_thaws_writes_nothing_and_starts_nothing() {
    let gate = Gate::new();
    let cluster = cluster_of(2, [says("stale").calls_shell("echo stale >> runs").held_after(1, &gate)]);
    let turn = session_through(&cluster.node(1), &cluster, "yolo").prompt("go");
    let mut stream = turn.session.stream();
    let draft = stream.wait_for("text_delta")["message_id"].clone();

    cluster.signal(0, Signal::STOP);
    cluster.world.model.set_script([says("fresh").calls_shell("echo fresh >> runs"), says("done")]);
    gate.open();
    // It lies in the frozen node's socket, and is sent again to the next.
    let queued = turn.session.prompt("and then");
    assert_eq!(stream.wait_for("message_discarded")["message_id"], draft);
    queued.wait_for_answer();
    let (events, asked) = (turn.session.events(), cluster.world.model.requests().len());

    cluster.signal(0, Signal::CONT);
    wait_until("the thawed node to be ready", || cluster.node(0).is_ready());
    // It takes this after all that was waiting for the session, and passes it on.
    through(&cluster.node(0), &turn).cancel();
    assert_eq!((turn.session.events(), cluster.world.model.requests().len()), (events, asked));
    assert_eq!((cluster.world.read("runs"), turn.session.events_of("user_message").len()), ("fresh\n".into(), 2));
}

#[test]
fn a_write_under_an_old_epoch_is_refused_in_its_own_transaction() {
    let cluster = cluster_of(2, [says("done")]);
    let session = session_through(&cluster.node(0), &cluster, "yolo");
    // As a takeover does, with a pause in which the node still sees itself as the holder.
    let takeover = "BEGIN; SELECT pg_advisory_xact_lock(7297, hold_key('box'));
        UPDATE holders SET epoch = epoch + 1, presence = NULL, node = (SELECT id FROM nodes WHERE id != node)
        WHERE executor = 'box';
        DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE classid = 7297 AND NOT granted) LOOP
            PERFORM pg_sleep(0.01); END LOOP; END $$;
        COMMIT";
    let turn = thread::scope(|scope| {
        scope.spawn(|| cluster.postgres.sql(takeover));
        let locks = "SELECT count(*) FROM pg_locks WHERE classid = 7297 AND mode = 'ExclusiveLock'";
        wait_until("the takeover to begin", || cluster.postgres.sql(locks) == "1");
        session.prompt("go")
    });
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(cluster.postgres.sql("SELECT count(*) FROM receipts"), "1", "only a repeated request is given a key");
    assert_eq!(session.events_of("user_message").len(), 1);
}

#[test]
fn a_transaction_that_a_dead_node_left_open_does_not_block_the_takeover() {
    let mut cluster = cluster_of(2, [says("done")]);
    let stuck = "SELECT holds('box', 0), pg_sleep(600)";
    let psql = Cli::new(cluster.postgres.command("psql")).args([&cluster.postgres.url(), "-c", stuck]).spawn();
    let locks = "SELECT count(*) FROM pg_locks WHERE classid = 7297";
    wait_until("the lock to be taken", || cluster.postgres.sql(locks) == "1");
    cluster.kill(0);
    assert_eq!(session_through(&cluster.node(1), &cluster, "yolo").prompt("go").wait_for_answer(), "done");
    psql.expect_stderr("terminating connection");
}

#[test]
fn sessions_whose_executor_and_node_are_both_gone_are_answered_cancelled_and_timed_out() {
    let script = Script::when("ask", [calls_shell("true"), says("done")]).or_when("run", [calls_shell(HELD)]);
    let mut cluster = cluster_of(3, script);
    let start = |policy, prompt| session_through(&cluster.node(1), &cluster, policy).prompt(prompt);
    let (asking, running) = (start("interactive", "ask"), start("yolo", "run"));
    let request = asking.wait_for_request();
    cluster.world.wait_for_file("runs");
    let impatient = json!({"executor": "box", "approval_policy": "interactive", "approval_timeout_seconds": 5});
    let timing_out = cluster.node(1).create_session(impatient).prompt("ask");
    timing_out.wait_for_event("interaction_requested");
    cluster.signal(0, Signal::STOP);
    drop(cluster.take_executor());
    cluster.kill(0);

    cluster.node(1).approve(&request);
    asking.session.wait_for("waiting_for", "executor");
    through(&cluster.node(2), &running).cancel();
    assert_eq!(running.tool_result()["outcome"], "unknown");
    assert_eq!(timing_out.wait_for_answer(), "done");
    assert_eq!(timing_out.wait_for_event("interaction_resolved")["interaction"]["status"], "timed_out");
    [asking, running, timing_out].iter().for_each(|turn| assert_whole(&turn.session));
}

#[test]
fn a_rolling_restart_fails_no_request_and_no_turn() {
    let script = Script::by(|request| match request.replies() % 2 {
        0 => calls_shell("echo x >> runs"),
        _ => says("done"),
    });
    let mut cluster = Cluster::start(World::builder(script), 3);
    cluster.lend("box");
    let sessions = [(); 2].map(|()| session_through(&cluster, &cluster, "interactive"));
    let is_over = &AtomicBool::new(false);
    let turns: usize = thread::scope(|scope| {
        let work = |session: &Session| {
            let turns = std::iter::from_fn(|| (!is_over.load(Ordering::SeqCst)).then(|| session.prompt("go")));
            turns
                .inspect(|turn| assert_eq!((turn.approve_all().len(), turn.wait_for_answer()), (1, "done".into())))
                .count()
        };
        let workers = sessions.each_ref().map(|session| scope.spawn(move || work(session)));
        let rolling = scope.spawn(|| {
            for node in [0, 1, 2, 0, 1, 2] {
                let ended = sessions[0].events_of("turn_ended").len();
                wait_until("another turn", || sessions[0].events_of("turn_ended").len() > ended);
                cluster.terminate(node);
                cluster.start_node(node);
            }
        });
        let rolled = rolling.join();
        is_over.store(true, Ordering::SeqCst);
        let turns = workers.map(|worker| worker.join().unwrap());
        rolled.unwrap();
        turns.iter().sum()
    });
    assert_eq!(cluster.world.read("runs").lines().count(), turns);
    sessions.iter().for_each(assert_whole);
}
