//! What one request may hold.

use std::io::Read;
use std::net::TcpStream;

use base64::prelude::*;

use super::*;

fn check(world: &World, input: Value) -> Response {
    world.post(
        "/policy/check",
        json!({"tool": "shell", "input": input, "repo_path": world.ws(), "approval_policy": "yolo"}),
    )
}

#[test]
fn a_body() {
    in_plain_world(|world| {
        let send = |body: String| reply(world.call("POST", "/sessions").body(body).send());
        edge(24 * MIB, "25165824 bytes", |bytes| send(padded("{}", bytes)));
        let remark = |remark| reply(check(world, json!({"command": "ls", "description": remark})));
        edge(64, "64 levels", |levels| remark(nested(levels - 2)));
        edge(100_000, "100000 values", |values| remark(json!(vec![0; values - 6])));
        // Parsed, these would be larger than the cap.
        refused("100000 values", send(format!(r#"{{"copy": [{}0]}}"#, "0,".repeat(12 * MIB - 10))));
        edge(255, "255 bytes", |bytes| {
            reply(world.call("POST", "/sessions").header("idempotency-key", &x(bytes)).send())
        });
        assert_eq!(world.list("/sessions", "sessions").len(), 2);

        let code = world.post("/pairings", json!({})).ok()["code"].clone();
        let pair =
            |bytes| world.without_token().call("POST", "/pair").body(padded(&json!({"code": code}).to_string(), bytes));
        edge(4 * KIB, "4096 bytes", |bytes| reply(pair(bytes).send()));
    });
}

#[test]
fn a_request_without_an_end() {
    in_plain_world(|world| {
        let head = format!("HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n", world.token());
        let length = "content-length: 1000000000000\r\n\r\n";
        for (start, status) in [
            (format!("POST /sessions {head}{length}"), "413"),
            (format!("POST /sessions {head}transfer-encoding: chunked\r\n\r\nffffffffff\r\n"), "413"),
            (format!("POST /pair {head}{length}"), "413"),
            (format!("GET /sessions {head}x-padding: "), "431"),
        ] {
            let mut socket = TcpStream::connect(world.address()).unwrap();
            socket.write_all(start.as_bytes()).unwrap();
            flood(&socket, x(MIB).as_bytes());
            let mut line = [0; 12];
            socket.read_exact(&mut line).unwrap();
            assert_eq!(String::from_utf8_lossy(&line), format!("HTTP/1.1 {status}"), "{start}");
        }
    });
}

#[test]
fn a_sessions_fields() {
    in_plain_world(|world| {
        let create = |body| reply(world.post("/sessions", body));
        edge(500, "500 characters", |characters| create(json!({"title": "é".repeat(characters)})));
        edge(120 * KIB, "122880 bytes", |bytes| create(json!({"env": {"A": x(bytes - "A=\0".len())}})));
        edge(100_000, "to 100000", |steps| create(json!({"max_steps": steps})));
        edge(366 * 86_400, "to 31622400", |seconds| create(json!({"approval_timeout_seconds": seconds})));
        edge(1_000_000, "at most 1000000", |dollars| create(json!({"budget_usd": dollars})));
        edge(64 * KIB, "65536 bytes", |bytes| create(json!({"setup": padded("true", bytes)})));

        let worktree =
            |field: &str, value| create(json!({"repo_path": world.ws(), "workspace": "worktree", field: value}));
        world.bash(&format!("git branch {}", x(250)));
        edge(250, "250 bytes", |bytes| worktree("base_ref", json!(x(bytes))));
        edge(1000, "1000 paths", |paths| worktree("copy", several(paths, |nth| json!(format!("f{nth}")))));
        refused("4096 bytes", worktree("copy", json!([x(4097)])));
        refused("4096 bytes", create(json!({"repo_path": format!("/{}", x(4096))})));
        refused("4096 bytes", create(json!({"repo_url": format!("file:///{}", x(4089))})));
        assert_eq!(world.list("/sessions", "sessions").len(), 8);

        let post = |route, body| reply(world.post(&world.session().path(route), body));
        edge(500, "500 characters", |characters| post("/checkpoints", json!({"label": "é".repeat(characters)})));
        refused("60000 bytes", post("/publish", json!({"message": x(60_001)})));
        edge(200, "200 characters", |characters| reply(world.post("/tokens", json!({"name": "é".repeat(characters)}))));
    });
}

/// A header and an end, which is all that is looked at.
fn picture(width: usize, bytes: usize) -> Value {
    let mut png = [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &(width as u32).to_be_bytes(), &[0, 0, 0, 1]].concat();
    png.extend([vec![0; bytes - png.len() - 4], b"IEND".to_vec()].concat());
    json!({"media_type": "image/png", "data": BASE64_STANDARD.encode(png)})
}

#[test]
fn a_prompt() {
    in_world(World::builder([stalls()]), |world| {
        let session = world.session();
        // These wait behind a turn that never ends, so that no model is sent them.
        session.prompt("first");
        let queue =
            |prompt, images| reply(world.post(&session.path("/prompt"), json!({"prompt": prompt, "images": images})));
        edge(4 * MIB, "4194304 bytes", |bytes| queue(x(bytes), json!([])));
        edge(20, "20 images", |images| queue(x(1), several(images, |_| picture(1, 64))));
        edge(15 * MIB / 4, "3932160 bytes", |bytes| queue(x(1), json!([picture(1, bytes)])));
        edge(8000, "limit is 8000", |pixels| queue(x(1), json!([picture(pixels, 64)])));
        assert_eq!(session.cancel()["turn_ids"].as_array().unwrap().len(), 5);
    });
}

#[test]
fn an_answer_and_its_rules() {
    in_plain_world(|world| {
        let answer = |answer| {
            let turn =
                world.start_call(json!({"approval_policy": "interactive"}), "shell", json!({"command": "touch f0"}));
            let request = turn.wait_for_request();
            let outcome = reply(world.resolve(&request, answer));
            assert_eq!(world.reload(&request) == request, outcome.is_err());
            outcome
        };
        let rules = |count| several(count, |nth| json!(format!("shell(touch f{nth})")));
        edge(32 * KIB, "32768 bytes", |bytes| answer(json!({"approved": false, "feedback": x(bytes - 1)})));
        edge(100, "100 rules", |count| answer(json!({"approved": true, "scope": "session", "rules": rules(count)})));

        let grant = |rules| reply(world.post("/grants", json!({"repo_path": world.ws(), "rules": rules})));
        edge(8 * KIB, "8192 bytes", |bytes| grant(json!([format!("shell(ls {})", x(bytes - "shell(ls )".len()))])));
        edge(1000, "1000 rules", |count| grant(rules(count)));
    });
}

#[test]
fn a_command_that_is_judged() {
    in_plain_world(|world| {
        let judged = |command: String| {
            let verdict = check(world, json!({"command": command})).ok();
            unless(verdict["verdict"] == "ask", &verdict["reason"])
        };
        let words = |count, word: fn(usize) -> String| (0..count).map(word).collect::<String>();
        let told = "too long or too deeply nested";
        edge(24, told, |levels| judged(format!("{}ls{}", "echo $(".repeat(levels - 1), ")".repeat(levels - 1))));
        edge(3, told, |levels| judged(format!("{}ls{}", "case a in a) ".repeat(levels), "\nesac".repeat(levels))));
        edge(4096, told, |paths| judged(format!("cat{}", words(paths, |nth| format!(" f{nth}")))));
        assert_eq!(judged(format!("echo{}", " -a".repeat(10_000))), Ok(()));
        refused(told, judged(format!("echo{}", " -a".repeat(15_000))));

        edge(10, "[]", |programs| {
            let input = json!({"command": words(programs, |nth| format!("tool{nth} go;"))});
            let body =
                json!({"tool": "shell", "input": input, "repo_path": world.ws(), "approval_policy": "interactive"});
            let suggested = world.post("/policy/check", body).ok()["suggested_rules"].clone();
            unless(suggested.as_array().unwrap().len() != programs, suggested)
        });
    });
}
