//! Any node serves anything. Here node 0 holds the executor, and the others are asked.

use std::sync::Barrier;
use std::thread;

use sayso_testkit::*;

use super::{HELD, assert_whole, cluster_of, session_through, through};

#[test]
fn deltas_and_output_reach_readers_on_other_nodes_and_a_cancel_there_keeps_the_draft() {
    let (first, second) = (Gate::new(), Gate::new());
    let script =
        [says("first words").calls_shell(HELD).held_after(1, &first), says("cut short").held_after(1, &second)];
    let cluster = cluster_of(3, script);
    let session = session_through(&cluster.node(1), &cluster, "yolo");
    let mut early = cluster.node(1).call("POST", &session.path("/prompt")).json(json!({"prompt": "go"})).stream();
    assert_eq!(early.wait_for("text_delta")["text"], "first words");
    let mut late = cluster.node(2).session_by_id(&session.id).stream();
    assert_eq!(late.wait_for("text_delta")["text"], "first words");

    first.open();
    for stream in [&mut early, &mut late] {
        let events = stream.read_through("tool_output");
        assert!(events.iter().all(|event| event["type"] != "text_delta"), "{events:?}");
        assert_eq!(events.last().unwrap()["text"], "before\n");
    }
    cluster.world.write("go", "");
    assert_eq!(late.wait_for("text_delta")["text"], "cut short");
    session.cancel();
    assert_eq!(late.wait_for("assistant_message")["text"], "cut short");
    assert_eq!(early.read_to_end().last().unwrap()["status"], "cancelled");
    assert_eq!(session.events_of("user_message").len(), 1);

    cluster.node(1).delete(&session.path("?purge=true")).ok();
    late.read_to_end();
    cluster.node(2).get(&session.path("")).expect(404);
}

#[test]
fn an_archive_goes_up_and_comes_down_through_another_node_while_holders_die() {
    let mut cluster = cluster_of(3, []);
    let session = cluster.node(2).create_session(json!({"executor": "box"}));
    let url = cluster.node(2).url() + &session.path("/workspace/archive");
    let curl = format!("curl --fail --silent --show-error --oauth2-bearer {} {url}", cluster.token());
    // More than the sockets on the way can hold.
    cluster.world.bash("head -c 20000000 /dev/urandom > big; tar czf up.tar.gz big");
    let up = format!("(head -c 15000000; pause; cat) < up.tar.gz | {curl} --upload-file -");
    let down = format!("{curl} | (dd bs=1 count=1 status=none; pause; cat) | tar xzO big | cmp - big");
    for (holder, transfer) in [up, down].into_iter().enumerate() {
        let pause = "pause() { touch paused; while [ -e paused ]; do sleep 0.05; done; }";
        let transfer = Cli::new(cluster.world.command("bash"))
            .args(["-o", "pipefail", "-c", &format!("{pause}; {transfer}")])
            .spawn();
        cluster.world.wait_for_file("paused");
        cluster.kill(holder);
        cluster.world.bash("rm paused");
        transfer.wait().expect(0);
        let listed = cluster.node(2).list("/workspaces", "workspaces");
        assert!(listed[0]["size_bytes"].as_u64() >= Some(20_000_000), "{listed:?}");
    }
}

#[test]
fn opposite_answers_sent_to_different_nodes_at_once_give_one_winner() {
    let cluster = cluster_of(3, [calls_shell("echo x >> runs"), says("done")]);
    cluster.world.write("runs", "");
    let people: Vec<String> = (0..6).map(|n| cluster.as_caller(&format!("person-{n}"), "approver").token()).collect();
    let mut approvals = 0;
    for _ in 0..5 {
        let turn = session_through(&cluster, &cluster, "interactive").prompt("go");
        let (request, start) = (&turn.wait_for_request(), &Barrier::new(people.len()));
        let replies: Vec<Response> = thread::scope(|scope| {
            let answer = |(n, token): (usize, &String)| {
                let client = cluster.node(n % 3).with_token(token);
                scope.spawn(move || {
                    start.wait();
                    client.resolve(request, json!({"approved": n % 2 == 0}))
                })
            };
            let answering: Vec<_> = people.iter().enumerate().map(answer).collect();
            answering.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let (won, lost): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 200);
        let [winner] = &won[..] else { panic!("{won:?}") };
        lost.into_iter().for_each(|reply| assert_eq!(reply.expect(409)["interaction"], winner.json));
        turn.wait_for_answer();
        assert_eq!(turn.events_of("interaction_resolved").len(), 1);
        approvals += usize::from(winner.json["status"] == "approved");
        assert_eq!(cluster.world.read("runs").lines().count(), approvals);
    }
}

#[test]
fn the_feed_of_one_node_tells_of_what_another_commits() {
    let mut cluster = cluster_of(2, [calls_shell("true"), says("done")]);
    let mut feed = cluster.node(1).stream("/events");
    let mut strangers = cluster.node(1).as_caller("eve", "member").stream("/events");
    assert_eq!(feed.next_event()["executors"][0]["status"], "online");
    let turn = session_through(&cluster.node(0), &cluster, "interactive").prompt("go");
    let request = feed.wait_for("interaction_requested")["interaction"].clone();
    cluster.node(0).approve(&request).wait_for_answer();
    let mut items = feed.read_until("the turn's end", |item| item["session"]["status"] == "idle");

    drop(cluster.take_executor());
    items.extend(feed.read_through("executor_changed"));
    assert_eq!(items.last().unwrap()["executor"]["status"], "away");
    let of_type = |kind: &str| items.iter().filter(|item| item["type"] == kind).collect::<Vec<_>>();
    assert_eq!((of_type("interaction_requested").len(), of_type("interaction_resolved").len()), (0, 1));
    assert_eq!(of_type("usage_changed").last().unwrap()["usage"], turn.session.get()["usage"]);
    let told: Vec<Value> = strangers.read_through("executor_changed").iter().map(|item| item["type"].clone()).collect();
    assert_eq!(told, ["snapshot", "executor_changed"]);

    cluster.node(1).delete("/executors/box").ok();
    feed.wait_for("executor_removed");
    assert_eq!(through(&cluster.node(1), &turn).session.get()["status"], "closed");
}

#[test]
fn a_token_revoked_on_one_node_loses_its_streams_and_its_link_on_another() {
    let mut cluster = cluster_of(2, []);
    let mut feed = cluster.node(0).as_caller("ada", "viewer").stream("/events");
    feed.next_event();
    for token in cluster.list("/tokens", "tokens") {
        cluster.node(1).delete(&format!("/tokens/{}", text(&token["token_id"]))).ok();
    }
    feed.read_to_end();
    assert!(cluster.take_executor().wait().expect(1).stderr.contains("the token has been revoked"));
}

#[test]
fn a_grant_made_on_one_node_releases_a_request_that_another_holds() {
    let mut cluster = cluster_of(2, [calls_shell("touch made"), says("done")]);
    cluster.lend_through("other", &[cluster.node(1).url()]);
    let on_other = json!({"executor": "other", "repo_path": cluster.world.ws(), "approval_policy": "interactive"});
    let turns = [session_through(&cluster, &cluster, "interactive"), cluster.create_session(on_other)];
    let turns = turns.map(|session| session.prompt("go"));
    let [request, _] = turns.each_ref().map(Turn::wait_for_request);

    cluster.answer(&request, json!({"approved": true, "scope": "always"}));
    assert_eq!(turns[1].wait_for_answer(), "done");
    assert_eq!(turns[1].wait_for_event("tool_started")["decided_by"]["kind"], "grant");
}

#[test]
fn a_second_process_cannot_take_an_executors_place_through_another_node() {
    let cluster = Cluster::start(World::builder([]), 2);
    let token = cluster.executor_token();
    let lend = |node: usize| cluster.world.executor_cli("box", &token).args(["--url", &cluster.node(node).url()]);
    let first = lend(0).spawn();
    cluster.wait_for_executor("box", "online");
    let second = lend(1).env("SAYSO_HOME", cluster.world.out()).run();
    assert!(second.expect(1).stderr.contains("another process is attached"));
    assert_eq!(cluster.node(1).wait_for_executor("box", "online")["pid"], first.pid());
}

#[test]
fn only_a_node_is_believed_about_who_calls() {
    let cluster = Cluster::start(World::builder([]), 1);
    let (node, id) = (cluster.node(0), cluster.postgres.sql("SELECT id FROM nodes"));
    let admin = node.get("/whoami").ok().to_string();
    let claim = || node.without_token().call("GET", "/sessions").header("sayso-caller", &admin);
    claim().send().expect(401);
    let stored = cluster.postgres.sql("SELECT key_sha256 FROM nodes");
    claim().header("sayso-node", &id).header("sayso-node-key", &stored).send().expect(421);
    node.get("/cluster/sessions/any/live").expect(404);
}

#[test]
fn local_is_the_executor_of_the_first_home_that_has_one_until_it_is_removed() {
    let mut cluster = Cluster::prepare(World::builder([calls_shell("pwd"), says("done")]), 2);
    (0..2).for_each(|node| cluster.start_node_with(node, |serve| serve));
    let works_in = |cluster: &Cluster, asked: usize, home: usize| {
        let turn = cluster.node(asked).create_session(json!({"approval_policy": "yolo"})).prompt("go");
        assert!(text(&turn.tool_result()["output"]).starts_with(cluster.home(home).to_str().unwrap()));
        turn.session
    };
    let session = works_in(&cluster, 1, 0);
    assert!(cluster.log(1).contains("belongs to another node"));
    cluster.node(1).delete("/executors/local").expect(422);

    cluster.terminate(0);
    cluster.start_node_with(1, |serve| serve);
    cluster.node(1).wait_for_executor("local", "away");
    cluster.node(1).delete("/executors/local").ok();
    assert_eq!(session.get()["status"], "closed");
    cluster.start_node_with(1, |serve| serve);
    assert_whole(&works_in(&cluster, 1, 1));
    for node in 0..2 {
        cluster.world.cli(&["stop", "--force"]).env("SAYSO_HOME", cluster.home(node)).run().ok();
    }
}

#[test]
fn status_says_which_node_holds_what_and_a_bad_address_is_refused() {
    let cluster = cluster_of(2, []);
    let status = cluster.world.cli(&["status"]).env("SAYSO_URL", cluster.node(1).url());
    let shown = status.env("SAYSO_TOKEN", cluster.token()).run().ok();
    assert!(shown.contains(&format!("{}, holds box", cluster.node(0).url())), "{shown}");
    assert!(shown.contains(&format!("{} (this one), holds no executor", cluster.node(1).url())), "{shown}");

    for url in ["127.0.0.1:1", "http://127.0.0.1:1/sayso", "http://ada:secret@127.0.0.1:1"] {
        let serve = cluster.world.cli(&["serve"]).env("SAYSO_DATABASE_URL", cluster.postgres.url());
        let told = serve.env("SAYSO_NODE_URL", url).run().expect(2).stderr;
        assert!(told.contains("SAYSO_NODE_URL must be") && !told.contains("secret"), "{told}");
    }
}
