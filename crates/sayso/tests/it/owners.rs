//! Tokens, owners and roles: nobody sees or does more than theirs allows.

use std::time::{Duration, SystemTime};

use sayso_core::time::Timestamp;
use sayso_testkit::*;

const OPEN_ROUTES: [&str; 3] = ["/healthz", "/readyz", "/openapi.json"];
const ROLES: [&str; 6] = ["admin", "member", "approver", "viewer", "executor", "monitor"];

fn world_with_roots(script: impl Into<Script>, more_settings: &str) -> World {
    World::builder(script).settings(&format!("[workspaces]\nroots = [\"{{root}}/ws\"]\n{more_settings}")).start()
}

fn asks() -> [Step; 2] {
    [calls_shell("touch made"), says("done")]
}

fn request_of(client: &Client, world: &World) -> Value {
    client
        .create_session(json!({"repo_path": world.ws(), "approval_policy": "interactive"}))
        .prompt("go")
        .wait_for_request()
}

/// A route that is not named here is held to the strictest rule for its method.
fn roles_for(method: &str, path: &str) -> &'static [&'static str] {
    match (method, path) {
        (_, "/whoami") => &ROLES,
        (_, "/status" | "/backup" | "/executors/{name}") => &["admin"],
        (_, "/notify/targets" | "/notify/test") => &["admin"],
        (_, "/pairings" | "/push/subscription" | "/push/test") => &["admin", "member", "approver", "viewer"],
        (_, "/metrics") => &["admin", "monitor"],
        (_, "/executors/{name}/link") => &["executor"],
        (_, "/tokens" | "/tokens/{id}") => &["admin", "member"],
        ("POST", "/interactions/{id}/resolve" | "/sessions/{id}/approve") => &["admin", "member", "approver"],
        ("GET", _) => &["admin", "member", "approver", "viewer"],
        _ => &["admin", "member"],
    }
}

/// Asks for JSON and sends a body that no route takes, so that a call which gets through changes nothing.
fn status_of(client: &Client, method: &str, path: &str) -> u16 {
    if path == "/events" && client.call("HEAD", path).header("connection", "close").send().status == 200 {
        return 200;
    }
    let query = if method == "DELETE" && path.starts_with("/sessions") { "?nothing=1" } else { "" };
    let call = client.call(method, &format!("{path}{query}")).header("accept", "application/json");
    if ["GET", "DELETE"].contains(&method) { call } else { call.json(json!({"no_such_field": 1})) }.send().status
}

#[test]
fn every_route_is_guarded_by_token_then_owner_then_role() {
    let world = world_with_roots(asks(), "");
    let owner = world.as_caller("ours", "member");
    let request = request_of(&owner, &world);
    let callers: Vec<_> = ROLES
        .iter()
        .flat_map(|role| ["ours", "theirs"].map(|name| (*role, name, world.as_caller(name, role))))
        .collect();
    let fill = |template: &str| {
        let id = match template.split('/').nth(1).unwrap() {
            "sessions" | "workspaces" => request["session_id"].clone(),
            "interactions" => request["interaction_id"].clone(),
            "grants" => owner.post("/grants", json!({"repo_path": world.ws(), "rules": ["shell(ls)"]})).ok()["grants"]
                [0]["grant_id"]
                .clone(),
            "tokens" => world.post("/tokens", json!({})).ok()["token_id"].clone(),
            _ => json!(""),
        };
        template.replace("{name}", "local").replace("{id}", text(&id)).replace("{turn_id}", text(&request["turn_id"]))
    };

    let spec = world.get("/openapi.json").ok();
    let paths = spec["paths"].as_object().unwrap();
    assert!(paths.len() > 20);
    // Its code takes the place of a token.
    for (template, item) in paths.iter().filter(|(template, _)| *template != "/pair") {
        for method in item.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let anonymous = status_of(&world.without_token(), &method, &fill(template));
            assert_eq!(anonymous, if OPEN_ROUTES.contains(&&**template) { 200 } else { 401 }, "{method} {template}");
            for (role, name, client) in callers.iter().filter(|_| anonymous == 401) {
                let is_owned = template.contains("{id}") && !template.starts_with("/tokens");
                let expected: &[u16] = match () {
                    () if is_owned && *name == "theirs" && !["admin", "approver"].contains(role) => &[404],
                    () if !roles_for(&method, template).contains(role) => &[403],
                    () if (&**template, *role) == ("/tokens/{id}", "member") => &[404],
                    () => &[200, 422],
                };
                let status = status_of(client, &method, &fill(template));
                assert!(expected.contains(&status), "{method} {template} as {role} of {name}: {status}");
            }
        }
    }
    assert_eq!(world.reload(&request), request);
}

#[test]
fn lists_and_the_feed_hold_only_an_owners_own() {
    let world = world_with_roots(asks(), "");
    let (ours, theirs) = (world.as_caller("ours", "member"), world.as_caller("theirs", "member"));
    let early = request_of(&theirs, &world);
    let mut feed = ours.stream("/events");
    theirs.answer(&early, json!({"approved": true, "scope": "session"})).wait_for_answer();
    request_of(&theirs, &world);
    let own = request_of(&ours, &world);

    let mut seen = feed.read_through("interaction_requested");
    assert_eq!(
        (&seen[0]["sessions_total"], &seen[0]["interactions_total"], &seen[0]["usage"]["input_tokens"]),
        (&json!(0), &json!(0), &json!(0))
    );
    for list in ["sessions", "interactions", "grants", "decisions"] {
        assert!(!theirs.list(&format!("/{list}"), list).is_empty(), "{list}");
        seen.extend(ours.list(&format!("/{list}"), list));
        if list != "sessions" {
            seen.extend(ours.list(&format!("/{list}?session_id={}", text(&early["session_id"])), list));
        }
    }
    let (usage, rest): (Vec<_>, Vec<_>) = seen[1..].iter().partition(|item| item["type"] == "usage_changed");
    assert!(usage.iter().all(|item| item["usage"]["input_tokens"] == INPUT_TOKENS), "{usage:?}");
    assert!(rest.iter().all(|item| item["session_id"] == own["session_id"]), "{rest:?}");
    let check = json!({"tool": "shell", "input": {"command": "ls"}, "session_id": early["session_id"]});
    ours.post("/policy/check", check).expect(404);
    assert_eq!(world.as_caller("anyone", "approver").pending().len(), 2);
}

#[test]
fn an_approver_says_yes_or_no_and_nothing_more() {
    let world = World::with_model(asks());
    let request = world.prompt("go").wait_for_request();
    let approver = world.as_caller("on-call", "approver");
    approver.resolve(&request, json!({"approved": true, "input": {"command": "id"}})).expect(403);
    approver.resolve(&request, json!({"approved": true, "scope": "always"})).expect(403);
    approver.resolve(&request, json!({"approved": true, "scope": "session", "rules": ["shell(id)"]})).expect(403);
    approver.answer(&request, json!({"approved": true, "scope": "session"})).wait_for_answer();
    assert_eq!(world.reload(&request)["resolved_by"]["owner"], "on-call");
}

#[test]
fn a_member_reaches_only_the_listed_folders() {
    let world = world_with_roots([says("ok")], "");
    world.bash("mkdir sub ../ws-twin; ln -s ../out link");
    let member = world.as_caller("ours", "member");
    let create = |path: &str| member.post("/sessions", json!({"repo_path": world.ws().join(path)}));
    create("sub").expect(201);
    create("missing").expect(422);
    for path in ["../out", "link", "../ws-twin", "../missing", "/", "/missing"] {
        assert!(text(&create(path).expect(403)["error"]["message"]).contains("[workspaces] roots"), "{path}");
    }
    member.post("/sessions", json!({})).expect(201);
    member.post("/grants", json!({"repo_path": world.out(), "rules": []})).expect(403);
    member
        .post("/policy/check", json!({"repo_path": world.out(), "tool": "glob", "input": {"pattern": "*"}}))
        .expect(403);
}

#[test]
fn a_member_stays_in_the_sandbox_unless_an_admin_allows_more() {
    let reach_out = calls("shell", json!({"command": "touch ../out/a", "access": "full"}))
        .calls("write_file", json!({"path": "../out/b", "content": ""}));
    let world = world_with_roots([reach_out, says("done")], "");
    let member = world.as_caller("ours", "member");
    let unconfined = json!({"repo_path": world.ws(), "isolation": "none"});
    let full_grant = json!({"repo_path": world.ws(), "rules": ["shell+full(touch ../out/a)"]});
    let outcomes = || -> Vec<Value> {
        let turn = member.create_session(json!({"repo_path": world.ws(), "approval_policy": "yolo"})).prompt("go");
        turn.tool_results().iter().map(|result| result["outcome"].clone()).collect()
    };
    member.post("/sessions", unconfined.clone()).expect(403);
    member.post("/grants", full_grant.clone()).expect(403);
    assert_eq!(outcomes(), ["denied", "denied"]);
    assert!(!world.exists("../out/a") && !world.exists("../out/b"));

    world.write_settings("[workspaces]\nroots = [\"{root}/ws\"]\n[members]\nallow_full_access = true");
    member.post("/sessions", unconfined).expect(201);
    member.post("/grants", full_grant).expect(201);
    assert_eq!(outcomes(), ["ok", "ok"]);
}

#[test]
fn a_secret_is_shown_once_and_stored_nowhere() {
    let mut world = World::with_model([says("ok")]);
    let create = || {
        world.call("POST", "/tokens").header("idempotency-key", "k").json(json!({"name": "phone"})).send().expect(201)
    };
    let (mut made, repeated) = (create(), create());
    let secret = text(&made.as_object_mut().unwrap().shift_remove("token").unwrap()).to_owned();
    assert_eq!((&repeated, world.list("/tokens", "tokens")), (&made, vec![made.clone()]));
    assert_eq!(made["owner"], format!("owner:{}", sayso_core::id::sha256_hex(secret.as_bytes())));

    world.kill_and_restart_daemon();
    let caller = world.without_token().call("GET", "/whoami").header("x-api-key", &secret).send().ok();
    assert_eq!((&caller["token_id"], &caller["role"]), (&made["token_id"], &json!("member")));
    let holders = world.command("grep").args(["-rlF", &secret]).arg(world.home()).output().unwrap();
    assert_eq!((holders.status.code(), world.logs().contains(&secret)), (Some(1), false));
}

#[test]
fn revoking_a_token_ends_its_streams() {
    let world = World::with_model([says("ok")]);
    let token = world.post("/tokens", json!({"owner": "local", "role": "viewer"})).ok();
    let viewer = world.with_token(text(&token["token"]));
    let streams = [viewer.stream("/events"), viewer.stream(&world.session().path("/events"))];
    let mut bystander = world.as_caller("local", "viewer").stream("/events");
    world.delete(&format!("/tokens/{}", text(&token["token_id"]))).ok();
    streams.into_iter().for_each(|mut stream| drop(stream.read_to_end()));
    assert!(text(&viewer.get("/sessions").expect(401)["error"]["message"]).contains("revoked"));
    world.prompt("go");
    bystander.wait_for("session_changed");
}

#[test]
fn a_token_and_its_streams_end_when_it_expires() {
    let world = World::with_model([says("ok")]);
    world.post("/tokens", json!({"expires_at": "2020-01-01T00:00:00Z"})).expect(422);
    // A crowded machine may need a longer-lived token to open the stream in time.
    let mut seconds = 0;
    let client = wait_for("a stream to open", || {
        seconds += 1;
        let soon = Timestamp::from(SystemTime::now() + Duration::from_secs(seconds));
        let token = world.post("/tokens", json!({"expires_at": soon}));
        let client = world.with_token(token.json["token"].as_str()?);
        (client.get("/events").status == 200).then_some(client)
    });
    assert!(text(&client.get("/sessions").expect(401)["error"]["message"]).contains("expired"));
}

#[test]
fn guessing_is_cut_off_without_locking_anyone_out() {
    let world = World::builder([says("ok")]).env("SAYSO_ADMIN_TOKEN", "an operator's own token").start();
    let (operator, member) = (world.with_token("an operator's own token"), world.as_caller("ours", "member"));
    assert_eq!(operator.get("/whoami").ok()["role"], "admin");
    let guesses: Vec<u16> =
        (0..21).map(|guess| world.with_token(&format!("guess {guess}")).get("/sessions").status).collect();
    assert_eq!(guesses, [[401; 20].as_slice(), &[429]].concat());
    for client in [&operator, &member, &world] {
        client.get("/sessions").expect(200);
    }
}

#[test]
fn a_right_guess_of_the_admin_token_is_no_use_during_a_lockout() {
    let world = World::builder([says("ok")]).env("SAYSO_ADMIN_TOKEN", "guess 25").start();
    assert!((0..30).all(|guess| world.with_token(&format!("guess {guess}")).get("/sessions").status != 200));
}

#[test]
fn only_an_admins_purge_erases_decisions() {
    let world = world_with_roots(asks(), "");
    let member = world.as_caller("ours", "member");
    for (purger, left) in [(&member, 1), (&*world, 0)] {
        let turn = member.approve(&request_of(&member, &world));
        turn.wait_for_answer();
        purger.delete(&turn.session.path("?purge=true")).ok();
        assert_eq!(world.list(&format!("/decisions?session_id={}", turn.session.id), "decisions").len(), left);
    }
}

#[test]
fn a_viewers_download_does_not_make_work_count_as_saved() {
    let world = World::with_model([says("ok")]);
    let session = world.create_session(json!({}));
    world.write(format!("{}/work", text(&session.get()["workspace_path"])), "words");
    assert_eq!(world.as_caller("local", "viewer").get(&session.path("/workspace/archive")).status, 200);
    world.delete(&session.path("")).expect(409);
    assert_eq!(world.get(&session.path("/workspace/archive")).status, 200);
    world.delete(&session.path("")).expect(200);
}
