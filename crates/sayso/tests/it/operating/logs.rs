use sayso_testkit::*;

/// Every line of the daemon's log, which must be JSON.
fn lines(world: &World) -> Vec<Value> {
    let logs = world.logs();
    let own = logs.lines().skip(1).take_while(|line| !line.starts_with("--- "));
    own.map(|line| line.parse().unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[test]
fn json_lines_name_the_request_and_the_session_and_hold_no_secret() {
    let world = World::builder([calls_shell("echo private-command"), fails(400, &format!("bad\nkey {MODEL_KEY}"))])
        .settings("[log]\nformat = 'json'")
        .env("SAYSO_LOG", "trace")
        .start();
    let (session, ana) = (world.session(), world.as_caller("ana", "admin"));
    let prompt = ana.call("POST", &session.path("/prompt")).header("X-Request-Id", "trace-1");
    let reply = prompt.json(json!({"prompt": "private-words"})).send();
    assert_eq!(reply.headers.get("x-request-id"), Some("trace-1"));
    let turn = session.turn_by_id(text(&reply.json["turn_id"]));
    world.approve(&turn.wait_for_request()).wait_for_turn_end();
    world.get(&format!("/sessions/{}?token={}", ana.token(), ana.token()));
    world.with_token("wrong-token").get("/sessions");

    let of = |message: &str| Vec::from_iter(lines(&world).into_iter().filter(|line| line["message"] == message));
    wait_until("the end to be logged", || !of("turn_ended").is_empty());
    let line = of("request").into_iter().find(|line| line["request_id"] == "trace-1").unwrap();
    let fields = ["level", "method", "route", "status", "owner", "session_id"].map(|field| line[field].clone());
    assert_eq!(json!(fields), json!(["info", "POST", "/sessions/{id}/prompt", 202, "ana", session.id]));
    for route in ["/sessions", "/interactions/{id}/resolve"] {
        assert!(of("request").iter().any(|line| line["route"] == route && line["session_id"] == session.id), "{route}");
    }
    for message in ["turn_started", "interaction_requested", "interaction_resolved", "turn_ended"] {
        assert_eq!(json!([of(message)[0]["session_id"], of(message)[0]["turn_id"]]), json!([session.id, turn.id]));
    }
    assert!(lines(&world).iter().any(|line| line["level"] == "warn" && line["session_id"] == session.id));
    for secret in [&*world.token(), &ana.token(), "wrong-token", MODEL_KEY, "private-"] {
        assert!(!world.logs().contains(secret), "{secret}");
    }
}

#[test]
fn a_request_id_that_is_not_plain_is_replaced() {
    let world = World::builder([]).env("SAYSO_ADMIN_TOKEN", "chosen-by-an-admin").start();
    let admin = world.with_token("chosen-by-an-admin");
    for given in ["", "two words", "a\"b", "é", &"x".repeat(129), &world.token(), "chosen-by-an-admin"] {
        let reply = admin.call("GET", "/nowhere").header("X-Request-Id", given).send();
        assert_eq!((reply.status, reply.headers.get("x-request-id").map(str::len)), (404, Some(20)), "{given}");
    }
    assert!(!world.logs().contains("route="), "a text log has no line for a request unless it is asked to");
}

#[test]
fn the_variable_comes_before_the_setting() {
    let mut world = World::builder([]).settings("[log]\nactivity = true").without_daemon();
    world.cli(&["serve"]).env("SAYSO_LOG_FORMAT", "yaml").run().expect(2);
    world.set_env("SAYSO_LOG_FORMAT", "json");
    world.start_daemon();
    assert!(lines(&world).iter().any(|line| text(&line["message"]).starts_with("listening")));
    let second = world.cli(&["serve"]).run().expect(1);
    assert!(text(&second.stderr.parse::<Value>().unwrap()["error"]["message"]).contains("another daemon"));
}
