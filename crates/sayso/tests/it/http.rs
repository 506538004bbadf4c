//! The API's edges: bad input, lists, idempotency, hosts and the OpenAPI file.

use std::path::Path;

use sayso_testkit::*;

fn quiet_world() -> World {
    World::with_model([says("ok")])
}

fn assert_refused(response: Response, status: u16, cause: &str) {
    let error = response.expect(status)["error"].clone();
    assert!(error["code"].is_string() && text(&error["message"]).contains(cause), "{error} should name {cause}");
}

#[test]
fn a_session_has_every_default() {
    let world = quiet_world();
    let session = world.call("POST", "/sessions").send().expect(201);
    for (field, value) in [
        ("owner", json!("local")),
        ("status", json!("idle")),
        ("agent", json!("builtin")),
        ("approval_policy", json!("auto")),
        ("workspace", json!("empty")),
        ("isolation", json!("sandbox")),
        ("executor", json!("local")),
        ("pending", json!(0)),
        ("last_seq", json!(1)),
        ("parent_id", Value::Null),
        ("waiting_for", Value::Null),
    ] {
        assert_eq!(session.get(field), Some(&value), "{field}");
    }
    assert!(text(&session["model"]).starts_with("anthropic/"));

    let workspace = Path::new(text(&session["workspace_path"]));
    assert!(workspace.is_dir());
    world.delete(&format!("/sessions/{}?force=true", text(&session["session_id"]))).ok();
    wait_until("the empty workspace to go", || !workspace.exists());
}

#[test]
fn a_bad_session_is_refused_with_its_cause_and_leaves_nothing() {
    let world = quiet_world();
    world.write("file", "");
    for (body, cause) in [
        (json!({"repo_path": world.ws().join("missing")}), "missing"),
        (json!({"repo_path": world.ws().join("file")}), "file"),
        (json!({"repo_path": "ws"}), "absolute"),
        (json!({"repo_path": world.home()}), "Sayso"),
        (json!({"repo_path": "/a\0b"}), "`repo_path`"),
        (json!({"workspace": "direct"}), "`repo_path`"),
        (json!({"repo": "/"}), "unknown field `repo`"),
        (json!({"approval_policy": "never"}), "approval_policy: unknown variant `never`"),
        (json!({"model": "nobody/model"}), "nobody"),
        (json!({"agent": "other"}), "no agent `other`"),
        (json!({"executor": "other"}), "`executor`"),
        (json!({"max_steps": 0}), "`max_steps`"),
        (json!({"max_steps": -1}), "max_steps"),
        (json!({"approval_timeout_seconds": u64::MAX}), "`approval_timeout_seconds`"),
        (json!({"title": "x".repeat(501)}), "`title`"),
        (json!({"env": {"A=B": ""}}), "`env`"),
        (json!({"env": {"A": "x".repeat(130_000)}}), "`env`"),
        (json!([]), "JSON object"),
    ] {
        assert_refused(world.post("/sessions", body), 422, cause);
    }
    assert_eq!(world.list("/sessions", "sessions"), [] as [Value; 0]);
}

#[test]
fn a_bad_request_is_refused_with_its_cause() {
    let world = quiet_world();
    let prompt = world.session().path("/prompt");
    let send = |body: Vec<u8>| world.call("POST", &prompt).body(body).send();
    assert_refused(send(b"{\"prompt\": ".to_vec()), 400, "not valid JSON");
    assert_refused(send(b"{\"prompt\": \"\xff\"}".to_vec()), 400, "not valid JSON");
    assert_refused(send(vec![b'['; 100_000]), 400, "recursion limit");
    assert_refused(send(vec![b' '; 24 * 1024 * 1024 + 1]), 413, "25165824 bytes");
    assert_refused(world.post(&prompt, json!({"prompt": "x".repeat(4 * 1024 * 1024 + 1)})), 413, "`prompt`");
    assert_refused(world.post(&prompt, json!({})), 422, "missing field `prompt`");
    assert_refused(world.post(&prompt, json!({"prompt": " \n"})), 422, "`prompt` is empty");
    assert_refused(world.get("/sessions?limit=0"), 422, "`limit`");
    assert_refused(world.get("/sessions?cursor=x"), 422, "`cursor`");
    assert_refused(world.get("/sessions?status=busy"), 422, "unknown variant `busy`");
    assert_refused(world.get("/sessions?state=idle"), 422, "unknown field `state`");
    assert_refused(world.get("/sessions/nothing"), 404, "no session `nothing`");
    assert_refused(world.get("/sessions/%ff"), 404, "no route");
    assert_refused(world.get(&world.session().path("/turns/nothing")), 404, "no turn");
    assert_refused(world.get(&world.session().path("/result")), 404, "no turn yet");
    assert_refused(world.get("/nothing"), 404, "no route");
    assert_refused(world.delete("/sessions"), 405, "DELETE");
    assert_refused(world.delete("/healthz"), 405, "DELETE");
    assert_eq!(world.session().get()["last_seq"], 1);
}

#[test]
fn any_text_is_stored_as_it_came() {
    let world = quiet_world();
    let odd = "nul\0 '); DROP TABLE events; -- \u{1b}[2J \r\n\nevent: turn_ended\n\n 🦀";
    let session = world.new_session(json!({"title": odd}));
    session.prompt(odd).wait_for_answer();
    assert_eq!(session.stream().wait_for("user_message")["text"], odd);
    assert_eq!(session.get()["title"], odd);
}

#[test]
fn a_full_queue_is_refused() {
    let world = World::with_model([stalls()]);
    (0..=100).for_each(|_| drop(world.prompt("go")));
    assert_refused(world.post(&world.session().path("/prompt"), json!({"prompt": "more"})), 429, "100 prompts");
    assert_eq!(world.session().cancel()["turn_ids"].as_array().unwrap().len(), 101);
}

#[test]
fn sessions_are_listed_newest_first_and_can_be_filtered() {
    let world = quiet_world();
    let ids: Vec<String> =
        ["Fix 100%", "add tests", "fix docs"].map(|title| world.new_session(json!({"title": title})).id).into();
    world.session_by_id(&ids[1]).close();
    let found = |query: &str| -> Vec<usize> {
        let sessions = world.list(&format!("/sessions?{query}"), "sessions");
        sessions.iter().map(|session| ids.iter().position(|id| session["session_id"] == *id).unwrap()).collect()
    };
    assert_eq!(found("limit=1"), [2, 1, 0]);
    assert_eq!(found("q=FIX"), [2, 0]);
    assert_eq!(found("q=%25"), [0]);
    assert_eq!(found("status=closed"), [1]);
    assert_eq!(found(&format!("id_prefix={}", &ids[2][..8])), [2]);
    assert_eq!(found(&format!("parent_id={}", ids[0])), [0; 0]);
    assert_eq!(world.get("/sessions?limit=3").ok()["next_cursor"], Value::Null);
}

#[test]
fn a_sessions_variables_reach_its_commands_and_no_client() {
    let world = World::builder([calls_shell("test \"$WORD\" = sesame"), says("done")]).policy("yolo").start();
    let session = world.new_session(json!({"env": {"WORD": "mellon"}}));
    session.update(json!({"env": {"WORD": "sesame", "OTHER": "mellon"}}));
    assert_eq!(session.prompt("go").tool_result()["outcome"], "ok");
    assert!(!json!([session.get(), session.events()]).to_string().contains("mellon"));
}

#[test]
fn the_model_can_change_between_turns() {
    let world = World::builder([thinks("hm").calls_shell("true"), says("one"), says("two")])
        .settings("[providers.other]\napi = \"openai-chat\"\nbase_url = \"{model_url}/v1\"\napi_key_env = \"ANTHROPIC_API_KEY\"")
        .start();
    let request = world.prompt("first").wait_for_request();
    world.session().update(json!({"model": "other/model"}));
    world.approve(&request).wait_for_answer();
    assert_ne!(world.model.last_request().body["model"], "model");
    assert_eq!(world.prompt("second").wait_for_answer(), "two");
    assert_eq!(world.model.last_request().body["model"], "model");
}

#[test]
fn a_provider_key_in_a_file_never_reaches_the_log_or_the_model() {
    let read = calls("read_file", json!({"path": ".env"})).calls_shell("cat .env");
    let world = World::builder([read, says("done")]).policy("yolo").start();
    world.write(".env", format!("KEY={MODEL_KEY}\n"));
    let mut stream = world.session().stream();
    world.prompt("go");
    let seen = json!([stream.read_through("turn_ended"), world.model.last_request().body]).to_string();
    assert!(seen.contains("[redacted]") && !seen.contains(MODEL_KEY), "{seen}");
}

#[test]
fn a_repeated_post_has_one_effect_even_at_once_or_after_a_kill() {
    let mut world = quiet_world();
    let post = |client: &Client, path: &str, body: &str| {
        client.call("POST", path).header("idempotency-key", "k").body(body).send()
    };
    let created: Vec<Value> = std::thread::scope(|scope| {
        let posts: Vec<_> = (0..8).map(|_| scope.spawn(|| post(&world, "/sessions", "{}").expect(201))).collect();
        posts.into_iter().map(|post| post.join().unwrap()).collect()
    });
    assert_eq!(created, vec![created[0].clone(); 8]);
    assert_eq!(world.list("/sessions", "sessions").len(), 1);

    let session = world.session_by_id(text(&created[0]["session_id"]));
    let prompted = post(&world, &session.path("/prompt"), r#"{"prompt":"go","delivery":"queue"}"#).expect(202);
    world.kill_and_restart_daemon();
    assert_eq!(
        post(&world, &session.path("/prompt"), r#"{"delivery": "queue", "prompt": "go"}"#).expect(202),
        prompted
    );
    assert_refused(post(&world, &session.path("/prompt"), r#"{"prompt":"other"}"#), 422, "another body");
    assert_eq!(session.events_of("user_message").len(), 1);
    assert_ne!(post(&world.as_caller("local", "admin"), "/sessions", "{}").expect(201), created[0]);
}

#[test]
fn a_repeated_cancel_does_not_end_a_later_turn() {
    let world = World::with_model([calls_shell("true")]);
    let cancel =
        || world.call("POST", &world.session().path("/cancel")).header("idempotency-key", "k").send().expect(202);
    cancel();
    let request = world.prompt("go").wait_for_request();
    assert_eq!(cancel()["turn_ids"], json!([]));
    assert_eq!(world.reload(&request)["status"], "pending");
}

#[test]
fn a_key_is_forgotten_after_a_day() {
    let world = quiet_world();
    let create =
        || world.call("POST", "/sessions").header("idempotency-key", "k").send().expect(201)["session_id"].clone();
    let first = create();
    let age = |hours| {
        crate::data::tamper(&world, &format!("UPDATE receipts SET created_at = created_at - {hours} * 3600000"))
    };
    age(23);
    assert_eq!(create(), first);
    age(2);
    assert_ne!(create(), first);
}

#[test]
fn a_foreign_host_or_origin_is_refused_with_the_setting() {
    let settings = "[server]\npublic_url = \"https://box.example.net/sayso/\"\nallowed_hosts = [\"box.lan\"]";
    let world = World::builder([says("ok")]).settings(settings).start();
    let with = |header, value| world.call("GET", "/sessions").header(header, value).send();
    for host in ["localhost:7297", "LOCALHOST", "[::1]:7297", "box.example.net", "box.lan:8080"] {
        with("host", host).expect(200);
    }
    for origin in ["http://localhost:5173", "https://box.example.net"] {
        with("origin", origin).expect(200);
    }
    for host in ["other.example", "localhost.other.example", "box.lan.other.example", "other.example@localhost"] {
        assert_refused(with("host", host), 403, "`allowed_hosts`");
    }
    for origin in ["https://other.example", "null", "http://192.0.2.1"] {
        assert_refused(with("origin", origin), 403, "`public_url`");
    }
}

#[test]
fn without_an_executor_requests_stay_answerable_and_the_turn_says_why_it_waits() {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
    let request = world.prompt("go").wait_for_request();
    world.terminate_daemon();
    world.start_daemon_with(&["--no-executor"]);
    assert_refused(world.post("/sessions", json!({})), 503, "executor");
    let turn = world.approve(&request);
    world.session().wait_for("waiting_for", "executor");

    world.restart_daemon();
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(world.read("runs"), "x\n");
    world.without_token().get("/readyz").expect(200);
}

#[test]
fn a_database_of_a_newer_format_is_refused_untouched() {
    let mut world = World::builder([]).on_postgres(false).start();
    world.terminate_daemon();
    let path = world.home().join("sayso.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();
    let serve = world.command(sayso_binary()).arg("serve").output().unwrap();
    let said = String::from_utf8_lossy(&serve.stderr);
    assert!(serve.status.code() == Some(1) && said.contains("format 999") && said.contains("upgrade"), "{said}");
    assert!(std::fs::read(&path).unwrap() == before);
}

/// With `SAYSO_BLESS=1` this writes the file instead.
#[test]
fn the_openapi_file_is_what_the_daemon_serves() {
    let served = format!("{:#}\n", quiet_world().without_token().get("/openapi.json").ok());
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/openapi.json");
    if std::env::var_os("SAYSO_BLESS").is_some() {
        std::fs::write(&file, &served).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == served,
        "docs/openapi.json is stale: run this test with SAYSO_BLESS=1"
    );
}
