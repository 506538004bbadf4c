//! Event streams and the feed: nothing is lost, repeated or reordered, and no reader can hold the daemon up.

use sayso_testkit::*;

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(&event["type"])).collect()
}

fn stored(events: Vec<Value>) -> Vec<Value> {
    events.into_iter().filter(|event| !event["seq"].is_null()).collect()
}

/// Joins deltas, each of which must start where the one before ended.
fn joined(events: &[Value], kind: &str) -> String {
    events.iter().filter(|event| event["type"] == kind).fold(String::new(), |so_far, delta| {
        assert_eq!(delta["offset"], so_far.len());
        so_far + text(&delta["text"])
    })
}

fn database_bytes(world: &World) -> u64 {
    let size = |name| std::fs::metadata(world.home().join(name)).map_or(0, |file| file.len());
    size("sayso.db") + size("sayso.db-wal")
}

#[test]
fn a_frame_names_its_type_and_only_a_stored_one_has_an_id() {
    let world = World::with_model([thinks("hm").says("two\n\nlines")]);
    let mut stream = world.session().stream();
    world.prompt("go");
    let mut seen = Vec::new();
    while seen.last().is_none_or(|kind| kind != "turn_ended") {
        let frame = stream.next_frame().unwrap();
        let Some(kind) = frame.event else { continue };
        assert_eq!((&frame.data["type"], &frame.data["session_id"]), (&json!(kind), &json!(world.session().id)));
        assert_eq!(frame.id, frame.data["seq"].as_u64().map(|seq| seq.to_string()));
        assert_eq!(frame.id.is_none(), kind.ends_with("_delta"));
        seen.push(kind);
    }
    let opening = ["session_created", "turn_started", "user_message", "context_opened"];
    assert_eq!(seen, [&opening[..], &["thinking_delta", "text_delta", "assistant_message", "turn_ended"]].concat());
}

#[test]
fn a_stream_resumes_after_a_restart_with_exactly_what_it_missed() {
    let mut world = World::with_model([says("ok")]);
    world.prompt("first");
    let last = world.session().stream().wait_for("turn_ended")["seq"].as_u64().unwrap();
    for _ in 0..13 {
        world.prompt("more").wait_for_answer();
    }
    world.kill_and_restart_daemon();

    let missed = world.session().events().split_off(last as usize);
    assert!(missed.len() >= 50);
    let by_header =
        world.call("GET", &world.session().path("/events?after=1")).header("last-event-id", &last.to_string());
    for mut stream in [by_header.stream(), world.stream(&world.session().path(&format!("/events?after={last}")))] {
        assert_eq!(stream.read_until("the last event", |event| Some(event) == missed.last()), missed);
    }
}

#[test]
fn a_cursor_past_the_end_is_an_error() {
    let world = World::with_model([says("ok")]);
    for accept in ["text/event-stream", "application/json"] {
        let refusal = world.call("GET", &world.session().path("/events?after=2")).header("accept", accept).send();
        assert_eq!(refusal.expect(422)["error"]["code"], "cursor_past_end");
    }
}

#[test]
fn a_client_that_joins_at_any_moment_gets_each_event_once() {
    let world = World::with_model([says("ok")]);
    let session = world.session();
    let mut streams: Vec<EventStream> = (0..30)
        .map(|_| {
            session.prompt("go");
            session.stream()
        })
        .collect();
    session.prompt("last").wait_for_answer();
    session.close();
    for stream in &mut streams {
        assert_eq!(stored(stream.read_to_end()), session.events());
    }
}

#[test]
fn a_late_joiner_gets_the_text_so_far_and_then_the_rest() {
    let gate = Gate::default();
    let world = World::with_model([says("één twee drie vier").in_deltas(6).held_after(3, &gate)]);
    let mut early = world.session().stream();
    world.prompt("go");
    let mut early_events = early.read_through("text_delta");

    let mut late = world.session().stream();
    let mut late_events = late.read_through("text_delta");
    gate.open();
    early_events.extend(early.read_through("turn_ended"));
    late_events.extend(late.read_through("turn_ended"));
    assert_eq!(joined(&early_events, "text_delta"), "één twee drie vier");
    assert_eq!(joined(&late_events, "text_delta"), "één twee drie vier");
}

#[test]
fn a_late_joiner_gets_a_commands_output_so_far_also_after_a_restart() {
    let command = "echo first; until [ -e go ]; do sleep 0.02; done";
    let mut world = World::builder([calls_shell(command), says("done")]).policy("yolo").start();
    let turn = world.prompt("go");
    assert_eq!(world.session().stream().wait_for("tool_output")["text"], "first\n");
    world.kill_and_restart_daemon();
    let output = world.session().stream().wait_for("tool_output");
    assert_eq!((&output["offset"], &output["text"]), (&json!(0), &json!("first\n")));
    world.write("go", "");
    turn.wait_for_answer();
}

#[test]
fn a_retried_draft_is_discarded_before_the_new_one_begins() {
    let gate = Gate::default();
    let broken = says("abandoned").in_deltas(3).held_after(1, &gate).breaks_after(2);
    let world = World::with_model([says("kept").after_failing(1, broken)]);
    let mut stream = world.session().stream();
    world.prompt("go");
    let first = stream.wait_for("text_delta");
    gate.open();
    assert_eq!(stream.wait_for("message_discarded")["message_id"], first["message_id"]);
    assert_eq!(joined(&stream.read_through("turn_ended"), "text_delta"), "kept");
    assert_eq!(world.session().events_of("assistant_message").len(), 1);
}

#[test]
fn a_cancel_keeps_the_text_so_far() {
    let world = World::with_model([says("half said").in_deltas(2).stalls_after(1), says("next")]);
    let mut stream = world.session().stream();
    let turn = world.prompt("go");
    let delta = stream.wait_for("text_delta");
    turn.cancel();
    let kept = stream.wait_for("assistant_message");
    assert_eq!((&kept["message_id"], &kept["text"]), (&delta["message_id"], &delta["text"]));
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    assert_eq!(world.prompt("again").wait_for_answer(), "next");
}

#[test]
fn a_prompt_can_stream_its_own_turn_alone() {
    let world = World::with_model([calls_shell("true"), says("one"), says("two")]);
    let request = world.prompt("first").wait_for_request();
    let mut stream = world.call("POST", &world.session().path("/prompt")).json(json!({"prompt": "second"})).stream();
    world.approve(&request);
    let events = stream.read_to_end();
    assert_eq!(
        types(&events),
        ["turn_queued", "turn_started", "user_message", "text_delta", "assistant_message", "turn_ended"]
    );
    assert_eq!(events[4]["text"], "two");
}

#[test]
fn pages_of_events_run_both_ways() {
    let world = World::with_model([says("ok")]);
    world.prompt("go").wait_for_answer();
    let page = |query: &str| {
        let path = world.session().path(&format!("/events?{query}"));
        let page = world.call("GET", &path).header("accept", "application/json").send().ok();
        let seqs: Vec<u64> =
            page["events"].as_array().unwrap().iter().map(|event| event["seq"].as_u64().unwrap()).collect();
        (seqs, page["next_cursor"].clone())
    };
    assert_eq!(page("after=0&limit=4"), (vec![1, 2, 3, 4], json!("4")));
    assert_eq!(page("after=0&limit=4&cursor=4"), (vec![5, 6], Value::Null));
    assert_eq!(page("before=6&limit=3"), (vec![3, 4, 5], json!("3")));
    assert_eq!(page("before=6&limit=3&cursor=3"), (vec![1, 2], Value::Null));
    assert_eq!(page("after=2&before=5"), (vec![3, 4], Value::Null));
}

#[cfg(target_os = "linux")]
#[test]
fn clients_that_never_read_hold_no_queue_and_slow_nobody() {
    const MEGABYTE: usize = 1024 * 1024;
    let world = World::with_model([says("x".repeat(MEGABYTE / 4))]);
    let heap_bytes = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", world.daemon_pid().unwrap())).unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() * 1024
    };
    let session = world.session();
    let mut asleep: Vec<EventStream> = (0..40).map(|_| session.stream()).collect();
    let mut awake = session.stream();
    let mut take_turns = || {
        for _ in 0..16 {
            session.prompt("go");
            assert_eq!(joined(&awake.read_through("turn_ended"), "text_delta").len(), MEGABYTE / 4);
        }
        heap_bytes()
    };
    let (before, after) = (take_turns(), take_turns());
    // Queues would have grown by 8 MB for each of the 40.
    assert!(after < before + 100 * MEGABYTE, "{before} bytes grew to {after}");
    session.close();
    assert_eq!(stored(asleep[0].read_to_end()), session.events());
}

#[test]
fn a_megabyte_of_deltas_is_stored_once_and_purging_frees_it() {
    let reply = "0123456789abcdefghi ".repeat(50_000);
    let world = World::builder([says(&reply).in_deltas(50_000)]).on_postgres(false).start();
    let session = world.session();
    let mut stream = session.stream();
    let empty = database_bytes(&world);
    session.prompt("go");
    assert_eq!(joined(&stream.read_through("turn_ended"), "text_delta"), reply);
    let grown = database_bytes(&world) - empty;
    assert!((1_000_000..1_400_000).contains(&grown), "{grown}");

    let mut feed = world.stream("/events");
    world.delete(&session.path("?purge=true")).ok();
    assert_eq!(feed.wait_for("session_removed")["session_id"], session.id);
    stream.read_to_end();
    world.get(&session.path("")).expect(404);
    assert!(database_bytes(&world) < 400_000, "{}", database_bytes(&world));
    assert!(!String::from_utf8_lossy(&std::fs::read(world.home().join("sayso.db")).unwrap()).contains("0123456789abc"));
}

#[test]
fn the_feed_opens_with_a_snapshot_and_then_has_each_change_once() {
    let world = World::with_model([calls_shell("true"), says("done")]);
    let request = world.prompt("go").wait_for_request();
    let mut feed = world.stream("/events");
    let snapshot = feed.next_event();
    assert_eq!(snapshot["type"], "snapshot");
    assert_eq!(
        (&snapshot["interactions"], &snapshot["sessions"]),
        (&json!([request]), &json!([world.session().get()]))
    );
    assert_eq!(
        (&snapshot["executors"][0]["status"], &snapshot["usage"]["input_tokens"]),
        (&json!("online"), &json!(INPUT_TOKENS))
    );

    world.approve(&request);
    let changes = feed.read_until("the session to be idle", |item| item["session"]["status"] == "idle");
    assert_eq!(changes[0]["interaction"], world.reload(&request));
    assert!(types(&changes[1..]).iter().all(|kind| ["session_changed", "usage_changed"].contains(kind)));
    assert!(changes.iter().filter_map(|item| item["seq"].as_u64()).is_sorted());
    assert!(changes[0]["seq"].as_u64() > snapshot["sessions"][0]["last_seq"].as_u64());
}

#[test]
fn a_feed_opened_among_commits_misses_and_repeats_no_request() {
    let world = World::with_model([calls_shell("true")]);
    let mut feeds: Vec<EventStream> = (0..20)
        .map(|_| {
            world.new_session(json!({})).prompt("go");
            world.stream("/events")
        })
        .collect();
    wait_until("all to ask", || world.pending().len() == 20);
    let last = world.new_session(json!({})).id;
    for feed in &mut feeds {
        let items = feed.read_until("the last session", |item| item["session_id"] == last);
        let mut requests = items[0]["interactions"].as_array().unwrap().clone();
        requests.extend(
            items.iter().filter(|item| item["type"] == "interaction_requested").map(|item| item["interaction"].clone()),
        );
        assert_eq!(requests, world.pending());
    }
}

#[test]
fn a_feed_client_that_falls_behind_gets_a_new_snapshot_cut_at_500() {
    let world = World::with_model([calls_shell(format!("# {}", "x".repeat(100_000)))]);
    let mut feed = world.stream("/events");
    feed.wait_for("snapshot");
    // Large requests fill the socket's buffers, and then small changes overflow the backlog.
    for _ in 0..120 {
        world.new_session(json!({})).prompt("go");
    }
    wait_until("all to ask", || world.get("/status").ok()["pending_interactions"] == 120);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..550).for_each(|_| drop(world.new_session(json!({})))));
        }
    });
    let snapshot = feed.wait_for("snapshot");
    assert_eq!((snapshot["sessions"].as_array().unwrap().len(), &snapshot["sessions_total"]), (500, &json!(2320)));
    assert_eq!(snapshot["interactions_total"], 120);
}

#[test]
fn a_bad_row_is_skipped_and_its_session_set_aside() {
    let mut world = World::with_model([calls_shell("true"), says("done")]);
    world.skip_final_check();
    let broken = world.prompt("go").wait_for_request();
    let whole = world.new_session(json!({})).prompt("go").wait_for_request();
    let request = text(&broken["interaction_id"]);
    crate::data::tamper(&world, &format!("UPDATE events SET payload = '{{' WHERE instr(payload, '{request}') > 0"));
    world.kill_and_restart_daemon();

    assert_eq!(world.stream("/events").next_event()["interactions"], json!([whole]));
    assert!(world.logs().contains("skipping a row"));
    let refusal = world.post(&world.session().path("/prompt"), json!({"prompt": "more"})).expect(500);
    assert_eq!(refusal["error"]["code"], "unreadable");
    assert_eq!(types(&world.session().stream().read_to_end()), ["stream_error"]);
    assert_eq!(world.approve(&whole).wait_for_answer(), "done");
}

#[test]
fn a_failed_snapshot_is_an_error_and_not_an_empty_list() {
    let mut world = World::with_model([says("ok")]);
    world.skip_final_check();
    crate::data::tamper(&world, "DROP TABLE interactions");
    assert!(world.get("/events").status >= 500);
}

#[test]
fn a_quiet_stream_gets_comments() {
    let world = World::with_model([says("ok")]);
    let mut feed = world.stream("/events");
    feed.wait_for("snapshot");
    assert!(feed.next_frame().unwrap().comment.is_some());
}

#[test]
fn the_stream_of_a_closed_session_ends_wherever_it_is_resumed() {
    let world = World::with_model([says("ok")]);
    let last_seq = world.session().close()["last_seq"].clone();
    assert_eq!(
        world.stream(&world.session().path(&format!("/events?after={last_seq}"))).read_to_end(),
        [] as [Value; 0]
    );
}
