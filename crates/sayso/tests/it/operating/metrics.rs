use sayso_testkit::*;

use super::metric;

#[test]
fn metrics_follow_a_turn_and_count_a_subagents_request_once() {
    let script = Script::when("go", [calls("subagent", json!({"goal": "help"})), says("done")])
        .or_when("help", [calls_shell("true"), says("helped")]);
    let mut world = World::builder(script).settings("model = 'anthropic/claude-haiku-4-5'").start();
    let (turn, monitor) = (world.prompt("go"), world.as_caller("prometheus", "monitor"));
    let request = turn.wait_for_request();
    assert_eq!(metric(&monitor, "sayso_turns_started_total"), 1.0);

    world.kill_and_restart_daemon();
    assert_eq!(metric(&monitor, "sayso_interactions_pending{kind=\"permission\"}"), 1.0);
    assert_eq!(metric(&monitor, "sayso_sessions{status=\"needs_input\"}"), 1.0);
    let age = || metric(&monitor, "sayso_interaction_oldest_age_seconds{kind=\"permission\"}");
    let earlier = age();
    assert!(earlier > 0.0 && earlier < 3600.0);
    wait_until("the request to age", || age() > earlier);

    world.approve(&request);
    turn.wait_for_answer();
    wait_until("the turn to be counted", || metric(&monitor, "sayso_turns_ended_total{status=\"completed\"}") == 1.0);
    for (series, value) in [
        ("sayso_turns_ended_total{status=\"error\"}", 0.0),
        ("sayso_tool_calls_total{outcome=\"ok\"}", 2.0),
        ("sayso_interactions_pending{kind=\"permission\"}", 0.0),
        ("sayso_interaction_oldest_age_seconds{kind=\"permission\"}", 0.0),
        ("sayso_interactions_resolved_total{kind=\"permission\",status=\"approved\"}", 1.0),
        ("sayso_interaction_wait_seconds_count", 1.0),
        ("sayso_tokens_total{model=\"anthropic/claude-haiku-4-5\",kind=\"output\"}", 2.0 * OUTPUT_TOKENS as f64),
        ("sayso_http_requests_total{method=\"POST\",route=\"/interactions/{id}/resolve\",status=\"200\"}", 1.0),
        ("sayso_executors{status=\"online\"}", 1.0),
        ("sayso_database_up", 1.0),
    ] {
        assert_eq!(metric(&monitor, series), value, "{series}");
    }
    assert!(metric(&monitor, "sayso_commit_duration_seconds_count") >= 4.0);
    assert!(metric(&monitor, "sayso_cost_usd_total{model=\"anthropic/claude-haiku-4-5\"}") > 0.0);
    let all = monitor.get("/metrics").text;
    assert!([&*world.session().id, text(&request["interaction_id"]), "prometheus"].iter().all(|id| !all.contains(id)));
}

#[test]
fn no_caller_can_make_labels_without_end() {
    let world = World::with_model([says("done")]);
    for number in 0..52 {
        world.new_session(json!({"model": format!("anthropic/m{number}")})).prompt("go").wait_for_answer();
        world.without_token().call(&format!("ODD{number}"), &format!("/odd/{number}")).send();
    }
    let series = "sayso_tokens_total{model=\"other\",kind=\"output\"}";
    wait_until("the last models to be counted", || metric(&world, series) == 2.0 * OUTPUT_TOKENS as f64);
    assert_eq!(metric(&world, "sayso_http_requests_total{method=\"other\",route=\"other\",status=\"401\"}"), 52.0);
}
