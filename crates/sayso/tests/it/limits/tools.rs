//! What a call's arguments may hold.

use super::*;

#[test]
fn commands_paths_and_patterns() {
    in_plain_world(|world| {
        world.write("f", "text\n");
        world.write("ff", "text\n");
        let call = |tool, input| call(world, tool, input);
        edge(120 * KIB, "122880 bytes", |bytes| call("shell", json!({"command": padded("true", bytes)})));
        edge(86_400, "to 86400", |seconds| call("shell", json!({"command": "true", "timeout_seconds": seconds})));
        edge(4096, "4096 bytes", |bytes| {
            call("read_file", json!({"path": "./".repeat(2047) + &"f".repeat(bytes - 4094)}))
        });
        edge(4096, "4096 bytes", |bytes| call("glob", json!({"pattern": x(bytes)})));
    });
}

#[test]
fn questions_plans_goals_and_todos() {
    in_plain_world(|world| {
        let call = |tool, input| call(world, tool, input);
        let ask = |questions| call("ask_user", json!({"questions": questions}));
        edge(20, "20 questions", |count| ask(several(count, |_| json!({"question": "Which?"}))));
        edge(50, "50 options", |count| {
            ask(json!([{"question": "Which?", "options": several(count, |nth| json!({"label": nth.to_string()}))}]))
        });
        edge(48 * KIB, "49152 bytes", |bytes| ask(json!([{"question": x(bytes)}])));
        edge(MIB, "1048576 bytes", |bytes| {
            let turn = world.start_call(json!({"plan_mode": true}), "propose_plan", json!({"plan": x(bytes)}));
            if asks(&turn) { Ok(()) } else { Err(turn.wait_for_event("tool_result").to_string()) }
        });
        refused("1048576 bytes", call("subagent", json!({"goal": x(MIB + 1)})));
        let todos =
            |count, bytes| json!({"todos": several(count, |_| json!({"content": x(bytes), "status": "pending"}))});
        edge(200, "200 items", |count| call("todo", todos(count, 1)));
        edge(2000, "2000 bytes", |bytes| call("todo", todos(1, bytes)));
    });
}
