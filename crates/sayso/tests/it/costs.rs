//! Tokens and dollars are counted by turn, session, owner and day, and an unknown price never looks like nothing.

use sayso_testkit::*;

/// A scripted reply of `local/priced` costs 100 × 5,000 + 10 × 25,000 millionths: 0.75 dollars.
const SETTINGS: &str = "model = 'local/priced'
    [providers.local]
    api = 'openai-chat'
    base_url = '{model_url}/v1'
    api_key_env = 'ANTHROPIC_API_KEY'
    [models.'local/priced']
    price = { input = 5000, output = 25000 }";

fn world(script: impl Into<Script>) -> World {
    World::builder(script).policy("yolo").settings(SETTINGS).start()
}

fn spend(client: &Client, model: &str) -> Session {
    let session = client.create_session(json!({"model": model}));
    session.prompt("go").wait_for_answer();
    session
}

fn columns(rows: &[Value], names: [&str; 3]) -> Value {
    rows.iter().map(|row| json!(names.map(|name| &row[name]))).collect()
}

#[test]
fn costs_add_up_by_turn_and_session_and_outlast_a_kill_and_a_purge() {
    let mut world = world([calls_shell("true"), says("done")]);
    assert_eq!(world.prompt("go").wait_for_turn_end()["usage"]["cost_usd"], 1.5);
    world.kill_and_restart_daemon();
    assert_eq!(world.prompt("more").wait_for_turn_end()["usage"]["cost_usd"], 0.75);
    let session = world.session().get();
    assert_eq!(session["usage"]["cost_usd"], 2.25);

    world.delete(&world.session().path("?purge=true")).ok();
    let spent = world.get("/usage").ok();
    assert_eq!((&spent["total"]["cost_usd"], &spent["total"]["input_tokens"]), (&json!(2.25), &json!(300)));
    let day = text(&spent["usage"][0]["day"]);
    assert!((&text(&session["created_at"])[..10]..=&text(&session["updated_at"])[..10]).contains(&day), "{day}");
}

#[test]
fn a_known_model_is_priced_from_the_list_with_its_cache_apart() {
    let usage = json!({
        "input_tokens": 1_000_000, "cache_read_input_tokens": 10_000_000, "cache_creation_input_tokens": 2_000_000,
        "output_tokens": 100_000,
    });
    let reply = json!({"content": [{"type": "text", "text": "hi"}], "stop_reason": "end_turn", "usage": usage});
    let world = World::with_model([responds(200, reply.to_string())]);
    assert_eq!(world.prompt("go").wait_for_turn_end()["usage"]["cost_usd"], 2.0 + 1.0 + 5.0 + 1.0);
}

#[test]
fn a_cost_that_the_provider_reports_is_taken() {
    let usage =
        json!({"prompt_tokens": 5, "cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 4}});
    let world =
        world([responds(200, json!({"choices": [{"message": {"content": "hi"}}], "usage": usage}).to_string())]);
    assert_eq!(spend(&world, "local/other").get()["usage"]["cost_usd"], 4.25);
}

#[test]
fn one_unknown_price_makes_the_total_unknown_and_leaves_the_known_part() {
    let world = world([says("done")]);
    spend(&world, "local/priced");
    assert_eq!(spend(&world, "local/other").get()["usage"]["cost_usd"], Value::Null);
    let spent = world.get("/usage").ok();
    let rows = columns(spent["usage"].as_array().unwrap(), ["model", "cost_usd", "output_tokens"]);
    assert_eq!(rows, json!([["local/other", null, 10], ["local/priced", 0.75, 10]]));
    assert_eq!((&spent["total"]["cost_usd"], &spent["total"]["known_cost_usd"]), (&Value::Null, &json!(0.75)));
}

#[test]
fn usage_is_filtered_paged_and_kept_from_other_owners() {
    let world = world([says("done")]);
    let [ada, bob] = ["ada", "bob"].map(|owner| world.as_caller(owner, "member"));
    for (client, model) in [(&ada, "local/priced"), (&bob, "local/priced"), (&ada, "local/other")] {
        spend(client, model);
    }
    let seen = |client: &Client, query: &str| {
        columns(&client.list(&format!("/usage?{query}"), "usage"), ["owner", "model", "cost_usd"])
    };
    let [adas, bobs] = ["ada", "bob"].map(|owner| json!([owner, "local/priced", 0.75]));
    assert_eq!(seen(&world, "limit=1&since=2000-01-01"), json!([["ada", "local/other", null], bobs, adas]));
    assert_eq!(seen(&world, "owner=ada&model=local/priced"), json!([adas]));
    assert_eq!(seen(&bob, "limit=9"), json!([bobs]));
    assert_eq!((seen(&bob, "owner=ada"), seen(&world, "until=2000-01-01")), (json!([]), json!([])));
    assert_eq!(world.get("/usage?limit=1&model=local/priced").ok()["total"]["cost_usd"], 1.5);
    assert_eq!(bob.get("/usage").ok()["total"]["cost_usd"], 0.75);
    assert!(world.get("/usage?since=2027-02-30").text.contains("`since` must be a day"));
}

#[test]
fn each_reader_of_the_feed_is_pushed_the_total_that_it_may_see() {
    let world = world([says("done")]);
    let [ada, bob] = ["ada", "bob"].map(|owner| world.as_caller(owner, "member"));
    spend(&ada, "local/priced");
    let [mut admins, mut adas] = [world.stream("/events"), ada.stream("/events")];
    for feed in [&mut admins, &mut adas] {
        assert_eq!(feed.wait_for("snapshot")["usage"]["cost_usd"], 0.75);
    }
    spend(&bob, "local/priced");
    spend(&bob, "local/priced");
    spend(&ada, "local/priced");
    let next = |feed: &mut EventStream| feed.wait_for("usage_changed")["usage"]["cost_usd"].take();
    assert_eq!([next(&mut admins), next(&mut admins), next(&mut admins)], [1.5, 2.25, 3.0]);
    assert_eq!(next(&mut adas), 1.5);
}
