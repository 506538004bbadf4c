//! A real model behind a real llama-server. It is far too small to do real work: this checks the wire format.

use std::net::SocketAddr;

use sayso_testkit::*;

use crate::fixture;

fn start_llama_server(world: &World, address: SocketAddr) -> Running {
    let weights = std::env::var("SAYSO_TEST_GGUF").expect("SAYSO_TEST_GGUF is not set; run scripts/counterparts");
    let mut server = Cli::new(world.command("llama-server"))
        .args(["--model", &weights, "--offline", "--host", "127.0.0.1", "--port", &address.port().to_string()])
        .args(["--temp", "0", "--threads", "1", "--parallel", "1", "--ctx-size", "2048", "--predict", "64"])
        .args(["--jinja", "--chat-template-file"])
        .args([fixture("smollm.jinja")])
        .spawn();
    wait_until("llama-server to load its model", || {
        assert!(!server.has_exited(), "{}", server.stderr());
        Client::at(address).call("GET", "/health").try_send().is_ok_and(|health| health.status == 200)
    });
    server
}

#[test]
fn a_real_models_call_survives_a_kill_and_its_turn_completes() {
    let port = Port::reserve();
    let settings = format!(
        "model = 'local/smollm'\n[providers.local]\napi = 'openai-chat'\nbase_url = 'http://{}/v1'\n",
        port.address
    );
    let mut world = World::builder([]).settings(&settings).start();
    let _server = start_llama_server(&world, port.address);

    let request = world.prompt("Run: echo hello").wait_for_request();
    assert_eq!(request["request"]["input"], json!({"command": "echo hello"}));
    world.kill_and_restart_daemon();
    let turn = world.approve(&request);

    assert_eq!(turn.wait_for_answer(), "It printed hello.");
    assert_eq!(text(&turn.tool_result()["output"]).trim(), "hello");
    assert!(turn.get()["usage"]["output_tokens"].as_u64() > Some(0), "{}", turn.get());
}
