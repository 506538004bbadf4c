//! `/openapi.json` is valid, and tells the truth: every operation is tried, and what comes back is held against it.

use sayso_testkit::*;

use crate::python;

/// Makes calls and keeps them for the validator.
struct Recorder {
    client: Client,
    exchanges: Vec<Value>,
}

impl Recorder {
    /// A null `sent` means no body.
    #[track_caller]
    fn call(&mut self, method: &str, path: &str, sent: Value, status: u16) -> Value {
        let call = self.client.call(method, path);
        let body = if sent.is_null() { call } else { call.json(sent.clone()) }.send().expect(status);
        let bodies = Vec::from_iter(Some(&body).filter(|_| status != 204));
        self.exchanges.push(json!({
            "method": method, "path": path, "sent": sent,
            "status": status, "media_type": "application/json", "bodies": bodies,
        }));
        body
    }

    #[track_caller]
    fn get(&mut self, path: &str) -> Value {
        self.call("GET", path, Value::Null, 200)
    }

    fn streamed(&mut self, path: &str, events: Vec<Value>) {
        self.exchanges.push(json!({
            "method": "GET", "path": path, "sent": null,
            "status": 200, "media_type": "text/event-stream", "bodies": events,
        }));
    }
}

fn faults(world: &World, exchanges: &[Value]) -> String {
    let document = world.without_token().get("/openapi.json").ok();
    python(world, "openapi.py").stdin(json!({"document": document, "exchanges": exchanges}).to_string()).run().ok()
}

/// Asks in each of the three ways, and then fails a turn.
fn eventful_script() -> [Step; 6] {
    let question = json!({"question": "Which?", "options": [{"label": "this", "description": ""}]});
    [
        thinks("First a plan.").calls("propose_plan", json!({"plan": "1. Write"})),
        says("A question.").calls("ask_user", json!({"questions": [question]})),
        calls("write_file", json!({"path": "a.txt", "content": "a\n"})),
        calls_shell("echo b"),
        says("done"),
        fails(400, "No more"),
    ]
}

fn work_through_a_session(world: &World, api: &mut Recorder) -> Session {
    let new = json!({"repo_path": world.ws(), "approval_policy": "interactive", "plan_mode": true});
    let session = world.session_by_id(text(&api.call("POST", "/sessions", new, 201)["session_id"]));
    let mut events = session.stream();
    let prompted = api.call("POST", &session.path("/prompt"), json!({"prompt": "go"}), 202);
    let turn = session.turn_by_id(text(&prompted["turn_id"]));
    api.get(&session.path("/images?seq=1"));
    api.streamed("/events", vec![world.stream("/events").next_event()]);

    let answers =
        [json!({"approved": true}), json!({"answers": [["this"]]}), json!({"approved": false, "feedback": "Not that"})];
    for answer in answers {
        let path = format!("/interactions/{}", text(&turn.wait_for_request()["interaction_id"]));
        api.get(&path);
        api.call("POST", &format!("{path}/resolve"), answer, 200);
        api.call("POST", &format!("{path}/resolve"), json!({"approved": false}), 409);
    }
    let request = turn.wait_for_request();
    let answer = json!({"request_id": request["interaction_id"], "approved": true, "scope": "session", "rules": ["shell(echo *)"]});
    api.call("POST", &session.path("/approve"), answer, 200);
    turn.wait_for_answer();
    assert_eq!(session.prompt("again").wait_for_turn_end()["status"], "error");

    api.call("PATCH", &session.path(""), json!({"title": "Renamed"}), 200);
    api.call("POST", &session.path("/cancel"), json!({}), 202);
    for rest in ["", "/events?after=0&limit=500", "/turns", &format!("/turns/{}", turn.id), "/result"] {
        api.get(&session.path(rest));
    }
    api.streamed(&session.path("/events"), events.read_until("the rename", |event| event["title"] == "Renamed"));
    session
}

fn go_back_and_branch(world: &World, api: &mut Recorder) {
    let serve = calls("shell", json!({"command": "sleep 300", "background": true}));
    world.model.set_script([serve, says("done")]);
    let session = world.new_session(json!({"approval_policy": "yolo"}));
    let mut events = session.stream();
    let marked = api.call("POST", &session.path("/checkpoints"), json!({"label": "start"}), 201);
    let call = session.prompt("go").tool_result()["tool_call_id"].clone();
    api.get(&session.path("/commands"));
    api.call("DELETE", &session.path(&format!("/commands/{}", text(&call))), Value::Null, 200);
    api.call("POST", &session.path("/compact"), json!({}), 202);
    api.streamed(&session.path("/events"), events.read_through("compacted"));

    api.get(&session.path("/checkpoints"));
    api.call("POST", &session.path("/fork"), json!({}), 201);
    let restore = session.path(&format!("/checkpoints/{}/restore", text(&marked["checkpoint_id"])));
    api.call("POST", &restore, json!({}), 200);
    api.streamed(&session.path("/events"), events.read_through("restored"));
}

fn manage_access(world: &World, api: &mut Recorder) {
    let token = api.call("POST", "/tokens", json!({"owner": "ada", "role": "viewer"}), 201);
    api.get("/tokens");
    api.call("DELETE", &format!("/tokens/{}", text(&token["token_id"])), Value::Null, 200);

    api.call("POST", "/grants", json!({"repo_path": world.ws(), "rules": ["shell(make *)"]}), 201);
    let grant = api.get("/grants")["grants"][0].clone();
    api.call("DELETE", &format!("/grants/{}", text(&grant["grant_id"])), Value::Null, 200);
    let check = json!({"tool": "shell", "input": {"command": "make"}, "repo_path": world.ws()});
    api.call("POST", "/policy/check", check, 200);
}

fn reach_a_phone(world: &World, api: &mut Recorder) {
    let code = api.call("POST", "/pairings", json!({"name": "phone", "next": "/inbox"}), 201)["code"].clone();
    api.client = world.with_token(text(&api.call("POST", "/pair", json!({"code": code}), 201)["token"]));
    let service = Receiver::start();
    let keys = json!({"p256dh": api.get("/push")["public_key"], "auth": "A".repeat(22)});
    api.call("PUT", "/push/subscription", json!({"endpoint": service.url("/"), "keys": keys}), 200);
    api.call("POST", "/push/test", Value::Null, 200);
    api.call("POST", "/notify/test", json!({}), 200);
    api.get("/notify/targets");
    api.call("DELETE", "/push/subscription", Value::Null, 200);
    api.client = Client::clone(world);
}

fn publish_a_worktree(world: &World, api: &mut Recorder) {
    world.bash("git init -q --bare ../remote.git; git remote add origin ../remote.git");
    let session = api.call("POST", "/sessions", json!({"repo_path": world.ws(), "workspace": "worktree"}), 201);
    let id = text(&session["session_id"]);
    world.write(format!("{}/new", text(&session["workspace_path"])), "work");
    api.call("PATCH", &format!("/workspaces/{id}"), json!({"pinned": true}), 200);
    api.get("/workspaces");
    api.get("/projects");
    api.call("DELETE", &format!("/sessions/{id}"), Value::Null, 409);
    api.call("POST", &format!("/sessions/{id}/publish"), json!({}), 200);
}

fn move_files(world: &World, api: &mut Recorder) {
    let workspace = world.create_session(json!({})).path("/workspace");
    world.bash("echo a > a.txt; tar czf ../out/archive a.txt");
    let mut raw = |method: &str, rest: &str, body: Vec<u8>| {
        let path = format!("{workspace}{rest}");
        let reply = world.call(method, &path).body(body).send();
        assert_eq!(reply.status, 200, "{}", reply.text);
        let media_type = reply.headers.get("content-type").unwrap().split(';').next();
        let body = if media_type == Some("application/json") { reply.json } else { json!(reply.text) };
        api.exchanges.push(
            json!({"method": method, "path": path, "sent": null, "status": 200, "media_type": media_type, "bodies": [body]}),
        );
    };
    raw("PUT", "/archive", std::fs::read(world.out().join("archive")).unwrap());
    for rest in ["", "/archive", "/archive/manifest", "/diff", "/patch", "/file?path=a.txt"] {
        raw("GET", rest, Vec::new());
    }
    let snapshot_id = &world.get(&format!("{workspace}/diff")).ok()["snapshot_id"];
    api.call("PUT", &format!("{workspace}/saved"), json!({"snapshot_id": snapshot_id}), 200);
}

fn back_up(world: &World, api: &mut Recorder) {
    let reply = world.get("/backup");
    api.exchanges.push(json!({
        "method": "GET", "path": "/backup", "sent": null,
        "status": reply.status, "media_type": reply.headers.get("content-type"), "bodies": [reply.text],
    }));
}

fn extend_a_project(world: &World, api: &mut Recorder) {
    world.write(".mcp.json", json!({"mcpServers": {"brief": {"command": "true"}}}).to_string());
    world.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidies up.\n---\n");
    let path = |route: &str| format!("{route}?repo_path={}", world.ws().display());
    api.get(&path("/skills"));
    let hash = api.get(&path("/mcp/servers"))["servers"][0]["hash"].clone();
    api.call("PUT", &path("/mcp/servers/brief/consent"), json!({"hash": hash}), 200);
    api.call("POST", &path("/mcp/servers/brief/check"), json!({}), 200);
    api.call("DELETE", &path("/mcp/servers/brief/consent"), Value::Null, 204);
}

fn lend_a_machine(world: &World, api: &mut Recorder) {
    let token = world.executor_token();
    let _executor = world.lend("box", &token);
    api.client = world.with_token(&token);
    api.call("GET", "/executors/box/link", Value::Null, 422);
    api.client = Client::clone(world);
    api.call("DELETE", "/executors/box", Value::Null, 200);
}

#[test]
fn every_operation_does_what_the_document_says() {
    let world = World::with_model(eventful_script());
    let mut api = Recorder { client: world.clone(), exchanges: Vec::new() };
    let mut feed = world.stream("/events");

    let session = work_through_a_session(&world, &mut api);
    go_back_and_branch(&world, &mut api);
    manage_access(&world, &mut api);
    reach_a_phone(&world, &mut api);
    publish_a_worktree(&world, &mut api);
    move_files(&world, &mut api);
    back_up(&world, &mut api);
    extend_a_project(&world, &mut api);
    lend_a_machine(&world, &mut api);
    let lists = ["/sessions?limit=1", "/interactions?status=approved", "/decisions", "/executors", "/agents", "/usage"];
    api.get("/models");
    api.exchanges.push(json!({
        "method": "GET", "path": "/metrics", "sent": null,
        "status": 200, "media_type": "text/plain", "bodies": [world.get("/metrics").text],
    }));
    for path in lists.into_iter().chain(["/healthz", "/readyz", "/status", "/whoami", "/openapi.json"]) {
        api.get(path);
    }
    api.call("DELETE", &session.path("?purge=true"), Value::Null, 200);
    api.streamed("/events", feed.read_through("session_removed"));
    api.call("GET", &session.path(""), Value::Null, 404);
    api.client = world.without_token();
    api.call("GET", "/sessions", Value::Null, 401);

    let faults = faults(&world, &api.exchanges);
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn the_document_is_exact_enough_to_refuse_a_wrong_reply() {
    let world = World::with_model([]);
    let mut api = Recorder { client: world.clone(), exchanges: Vec::new() };
    api.get(&world.session().path(""));
    api.streamed("/events", vec![json!({"type": "session_removed"})]);
    api.exchanges[0]["bodies"][0]["pending"] = "none".into();

    let faults = faults(&world, &api.exchanges);
    assert!(faults.contains("$.pending: 'none' is not of type 'integer'"), "{faults}");
    assert!(faults.contains("GET /events: $: "), "{faults}");
}
