//! Long conversations: trimmed, then summarised, with the log whole and the cache used in between.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use sayso_testkit::*;

const WINDOW: u64 = 10_000;
const KNOWN_WINDOW: &str = "model = \"anthropic/m\"\n[models.\"anthropic/m\"]\ncontext_window = 10000";

fn wants_summary(request: &ModelRequest) -> bool {
    request.prompts().last().is_some_and(|last| last.contains("replaced by your summary"))
}

/// Reads the file `big` for `steps` steps, thinking as it goes, and summarises when it is asked to.
fn reads(steps: usize, see: impl Fn(&ModelRequest) + Send + Sync + 'static) -> Script {
    let done = AtomicUsize::new(0);
    Script::by(move |request| {
        see(request);
        if wants_summary(request) {
            return says("THE SUMMARY");
        }
        match done.fetch_add(1, Ordering::SeqCst) {
            step if step < steps => thinks("on").calls("read_file", json!({"path": "big", "limit": step + 1})),
            _ => says("done"),
        }
    })
}

fn world_with_window(script: Script, settings: &str) -> World {
    let world = World::builder(script).settings(settings).start();
    world.model.set_window(WINDOW);
    world.write("big", "0123456789".repeat(150));
    world
}

/// What a request holds, less the marks that say where the cache ends.
fn parts(request: &ModelRequest) -> Vec<String> {
    let blocks = request.messages().iter().flat_map(|message| message["content"].as_array().unwrap().clone());
    let unmarked = blocks.map(|mut block| {
        block.as_object_mut().unwrap().shift_remove("cache_control");
        block.to_string()
    });
    [request.system(), request.body["tools"].to_string()].into_iter().chain(unmarked).collect()
}

#[test]
fn two_thousand_steps_fit_a_small_window_and_each_request_extends_the_last_between_compactions() {
    let seen = Arc::new(Mutex::new((Vec::new(), 0, 0)));
    let watched = seen.clone();
    let script = reads(2000, move |request| {
        let (last, requests, breaks) = &mut *watched.lock().unwrap();
        let now = parts(request);
        *breaks += usize::from(!now.starts_with(last));
        (*last, *requests) = (now, *requests + 1);
    });
    let world = world_with_window(script, KNOWN_WINDOW);
    world.model.keep_requests(1);
    let session = world.new_session(json!({"max_steps": 3000}));
    let mut stream = session.stream();
    session.prompt("keep reading");
    while stream.next_event()["type"] != "turn_ended" {}

    let events = session.events();
    let count = |kind: &str| events.iter().filter(|event| event["type"] == kind).count();
    assert_eq!(events.last().unwrap()["status"], "completed");
    assert_eq!(
        events.iter().filter(|event| event["output"].as_str().is_some_and(|output| output.len() > 1500)).count(),
        2000
    );
    let (_, requests, breaks) = *seen.lock().unwrap();
    assert_eq!(requests, 2001 + count("compacted"), "no request was refused");
    assert_eq!(breaks, count("context_trimmed") + count("compacted"));
    assert!(count("compacted") > 0 && breaks < 500, "{breaks}");
}

#[test]
fn old_output_goes_before_anything_is_summarised() {
    let world = world_with_window(reads(32, |_| ()), &KNOWN_WINDOW.replace("10000", "20000"));
    world.model.set_window(20_000);
    let turn = world.prompt("keep reading");
    turn.wait_for_answer();
    assert_eq!((turn.events_of("context_trimmed").is_empty(), turn.events_of("compacted").is_empty()), (false, true));
    let results = world.model.last_request().tool_results();
    assert!(results[0].contains("left out") && results[31].contains("0123456789"));
}

#[test]
fn a_window_that_is_smaller_than_was_thought_is_learnt_from_the_refusal() {
    for api in Api::BOTH {
        let world = World::builder(reads(60, |_| ())).api(api).start();
        world.model.set_window(WINDOW);
        world.write("big", "0123456789".repeat(150));
        assert_eq!(world.prompt("keep reading").wait_for_answer(), "done");
        assert_eq!(world.model.requests().iter().filter(|request| request.input_tokens > WINDOW).count(), 1);
    }
}

#[test]
fn one_result_that_overflows_the_window_is_got_past() {
    let world = world_with_window(reads(1, |_| ()), KNOWN_WINDOW);
    world.write("big", "0123456789".repeat(800));
    world.model.set_window(WINDOW / 2);
    assert_eq!(world.prompt("keep reading").wait_for_answer(), "done");
}

#[test]
fn a_prompt_that_can_never_fit_fails_its_turn_and_not_the_session() {
    let world = world_with_window(reads(0, |_| ()), KNOWN_WINDOW);
    let turn = world.prompt(&"words ".repeat(20_000));
    assert_eq!(turn.wait_for_event("error")["code"], "context_full");
    assert_eq!(world.prompt("something short").wait_for_answer(), "done");
    assert_eq!(world.model.last_request().prompts().concat().matches("something short").count(), 1);
}

#[test]
fn compacting_on_request_survives_a_kill_and_keeps_the_prompt_the_todos_and_plan_mode() {
    let gate = Gate::new();
    let held = gate.clone();
    let mut world = World::with_model(Script::by(move |request| match request.replies() {
        _ if wants_summary(request) => says("THE SUMMARY").held_at(&held),
        0 if !request.first_prompt().contains("THE SUMMARY") => {
            calls("todo", json!({"todos": [{"content": "A TASK", "status": "pending"}]}))
        }
        _ => says("OLD WORDS"),
    }));
    let session = world.new_session(json!({"plan_mode": true}));
    session.prompt("THE PROMPT").wait_for_answer();
    world.post(&session.path("/compact"), json!({})).expect(202);
    gate.wait_until_reached();
    world.kill_and_restart_daemon();
    gate.open();
    session.stream().wait_for("compacted");

    session.prompt("next").wait_for_answer();
    let sent = json!(world.model.last_request().messages()).to_string();
    assert!(
        ["THE SUMMARY", "THE PROMPT", "A TASK", "Plan mode is on"].iter().all(|kept| sent.contains(kept)),
        "{sent}"
    );
    assert!(!sent.contains("OLD WORDS"));
    assert_eq!(session.get()["usage"]["output_tokens"], 4 * OUTPUT_TOKENS);
}

#[test]
fn a_compaction_that_cannot_be_made_says_why_and_changes_nothing() {
    let world =
        World::with_model(Script::by(|request| if wants_summary(request) { fails(402, "pay up") } else { says("ok") }));
    let mut stream = world.session().stream();
    let mut compact = || {
        world.post(&world.session().path("/compact"), json!({})).expect(202);
        text(&stream.wait_for("compaction_failed")["message"]).to_owned()
    };
    assert!(compact().contains("nothing to compact"));
    world.prompt("first").wait_for_answer();
    assert!(compact().contains("pay up"));
    world.prompt("second").wait_for_answer();
    assert_eq!(world.model.last_request().prompts(), ["first", "second"]);
}

#[test]
fn a_session_tells_how_full_its_window_is_until_a_compaction_empties_it() {
    // A third is kept for the reply.
    const ROOM: u64 = WINDOW - WINDOW / 3;
    let world = world_with_window(reads(1, |_| {}), KNOWN_WINDOW);
    let session = world.session();
    assert_eq!(session.get()["context"], Value::Null);

    session.prompt("go").wait_for_answer();
    let last = &session.events_of("assistant_message")[0]["usage"];
    let used = last["input_tokens"].as_u64().unwrap() + last["output_tokens"].as_u64().unwrap();
    assert_eq!(session.get()["context"], json!({"used_tokens": used, "window_tokens": ROOM}));

    world.cli(&["compact"]).run().ok();
    assert_eq!(session.get()["context"], Value::Null);
    session.prompt("again").wait_for_answer();
    assert_eq!(session.get()["context"]["window_tokens"], ROOM);
}
