//! While the database is away nothing starts and nothing is lost, and all resumes by itself.

use std::thread;

use super::*;

fn wait_until_ready(world: &World) {
    wait_until("the daemon to be ready again", || world.get("/readyz").status == 200);
}

#[test]
fn writes_get_503_and_a_running_command_keeps_its_result() {
    let slow = "echo x >> runs; until [ -e go ]; do sleep 0.02; done; touch ended; echo result";
    let script = Script::when("slow", [calls_shell(slow), says("done")]);
    let world = world(script.or_when("ask", [calls_shell("touch asked"), says("done")])).start();
    let postgres = world.postgres().unwrap();
    for end in [Postgres::stop, Postgres::crash] {
        world.bash("rm -f runs go ended asked");
        let request = world.new_session(json!({})).prompt("ask").wait_for_request();
        let running = world.new_session(json!({"approval_policy": "yolo"})).prompt("slow");
        world.wait_for_file("runs");

        end(postgres);
        let refused = world.resolve(&request, json!({"approved": true})).expect(503);
        assert_eq!(refused["error"]["code"], "store_unavailable");
        world.post("/tokens", json!({})).expect(503);
        world.get("/readyz").expect(503);
        world.get("/healthz").ok();
        world.write("go", "");
        world.wait_for_file("ended");
        assert!(!world.exists("asked"));

        postgres.start();
        wait_until_ready(&world);
        assert_eq!(running.wait_for_answer(), "done");
        assert!(text(&running.tool_result()["output"]).contains("result"));
        assert_eq!(world.read("runs"), "x\n");
        assert_eq!(world.approve(&request).tool_result()["outcome"], "ok");
    }
    assert!(!world.logs().contains(POSTGRES_PASSWORD));
}

#[test]
fn a_commit_that_gets_no_answer_is_of_unknown_fate_and_its_key_settles_it() {
    let world = world([]).start();
    let postgres = world.postgres().unwrap();
    world.post("/tokens", json!({})).ok();
    // The server takes longer to commit than the daemon waits, and then commits all the same.
    postgres.sql(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             WHILE NOT EXISTS (SELECT FROM pins) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON tokens INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall()",
    );
    let create = || world.call("POST", "/tokens").header("idempotency-key", "k").json(json!({})).send();
    assert_eq!(create().expect(503)["error"]["code"], "outcome_unknown");

    postgres.sql("INSERT INTO pins VALUES ('go on')");
    wait_until("the commit", || postgres.sql("SELECT count(*) FROM tokens") == "2");
    create().ok();
    assert_eq!(world.list("/tokens", "tokens").len(), 2);
}

#[test]
fn a_silent_server_is_given_up_on_and_found_again() {
    let world = world([says("done")]).start();
    let (postgres, session) = (world.postgres().unwrap(), world.session());
    postgres.freeze();
    thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| world.get("/sessions").expect(503));
        }
    });
    postgres.thaw();
    wait_until_ready(&world);
    assert_eq!(session.prompt("go").wait_for_answer(), "done");
}

#[test]
fn connections_that_are_cut_under_load_lose_and_repeat_nothing() {
    let world = world([calls_shell("echo x >> runs"), says("done")]).policy("yolo").start();
    let sessions: Vec<_> = (0..12).map(|_| world.new_session(json!({}))).collect();
    let prompt = |session: &Session| {
        let call = world.call("POST", &session.path("/prompt")).header("idempotency-key", "k");
        let reply = call.json(json!({"prompt": "go"})).send();
        assert!([202, 503].contains(&reply.status), "{}", reply.text);
        reply.status == 202
    };
    let postgres = world.postgres().unwrap();
    thread::scope(|scope| {
        let prompting = scope.spawn(|| sessions.iter().for_each(|session| wait_until("a 202", || prompt(session))));
        while !prompting.is_finished() {
            postgres.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'sayso'");
            wait_until("a new connection", || world.get("/sessions").status == 200);
            wait_until_ready(&world);
        }
    });
    wait_until("every turn", || postgres.sql("SELECT count(*) FROM turns WHERE status = 'completed'") == "12");
    assert_eq!(postgres.sql("SELECT count(*) FROM turns"), "12");
    assert_eq!(world.read("runs"), "x\n".repeat(12));
}

#[test]
fn a_write_that_loses_a_deadlock_is_run_again() {
    let world = world([]).start();
    let postgres = world.postgres().unwrap();
    postgres.sql(
        "CREATE SEQUENCE tries; GRANT ALL ON tries TO sayso;
         CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;
         CREATE TRIGGER lose AFTER INSERT ON tokens FOR EACH ROW EXECUTE FUNCTION lose()",
    );
    world.post("/tokens", json!({})).ok();
    assert_eq!(postgres.sql("SELECT last_value, (SELECT count(*) FROM tokens) FROM tries"), "2|1");
}

#[test]
fn one_key_sent_to_two_nodes_at_once_has_one_effect() {
    let postgres = Postgres::launch();
    let nodes = [(); 2].map(|()| {
        let node = World::builder([]).on_postgres(false).env("SAYSO_DATABASE_URL", postgres.url());
        let mut node = node.env("SAYSO_ADMIN_TOKEN", "one for all").without_daemon();
        node.start_daemon_with(&["--no-executor"]);
        node
    });
    for key in 0..20 {
        let create = |node: &World| {
            let call =
                node.with_token("one for all").call("POST", "/tokens").header("idempotency-key", &key.to_string());
            call.json(json!({})).send().ok()["token_id"].clone()
        };
        thread::scope(|scope| {
            let [one, other] = nodes.each_ref().map(|node| scope.spawn(|| create(node)));
            assert_eq!(one.join().unwrap(), other.join().unwrap());
        });
    }
    assert_eq!(postgres.sql("SELECT count(*) FROM tokens"), "20");
}
