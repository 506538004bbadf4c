//! Whatever a provider sends, or fails to, a turn either goes on or says why it cannot.

use std::time::Duration;

use sayso_testkit::*;

fn world(api: Api, script: impl Into<Script>) -> World {
    World::builder(script).api(api).policy("yolo").start()
}

/// A Chat Completions stream of these chunks.
fn chunks(chunks: impl IntoIterator<Item = Value>) -> Step {
    streams_raw(chunks.into_iter().map(|chunk| format!("data: {chunk}\n\n")).chain(["data: [DONE]\n\n".to_owned()]))
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn piece(call: Value) -> Value {
    delta(json!({"tool_calls": [call]}))
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"finish_reason": reason}]})
}

fn appends(word: &str) -> Value {
    json!({"name": "shell", "arguments": json!({"command": format!("echo {word} >> runs")}).to_string()})
}

/// A reply in the API's own events, as bytes.
fn raw_reply(api: Api, words: &str) -> Vec<u8> {
    let events = match api {
        Api::Anthropic => [
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": words}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        ],
        Api::OpenAi => [delta(json!({"content": words})), finish("stop")],
        Api::Responses => {
            [json!({"type": "response.output_text.delta", "delta": words}), json!({"type": "response.completed"})]
        }
    };
    events.iter().flat_map(|event| format!("data: {event}\r\n\r\n").into_bytes()).collect()
}

/// Waits for the turn to fail with this code, and gives the message.
#[track_caller]
fn failure(turn: &Turn, code: &str) -> String {
    assert_eq!(turn.wait_for_turn_end()["status"], "error");
    let events = turn.events();
    let error = &events[events.len() - 2];
    assert_eq!((text(&error["type"]), text(&error["code"])), ("error", code), "{error}");
    text(&error["message"]).to_owned()
}

#[test]
fn calls_run_however_their_chunks_are_numbered_and_named() {
    let reply = chunks([
        piece(json!({"index": 0, "id": "a", "function": appends("one")})),
        piece(json!({"index": 0, "id": "b", "function": appends("two")})),
        piece(json!({"index": 1, "function": {"name": "shell", "arguments": "{\"command\": \"echo "}})),
        piece(json!({"id": "", "function": {"arguments": null}})),
        piece(json!({"function": {"arguments": "three >> runs\"}"}})),
        finish("stop"),
    ]);
    let world = world(Api::OpenAi, [reply, says("done")]);
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
    assert_eq!(world.read("runs"), "one\ntwo\nthree\n");
}

#[test]
fn tool_calls_as_the_reason_with_no_call_ends_the_turn() {
    let world = world(Api::OpenAi, [chunks([delta(json!({"content": "hi"})), finish("tool_calls")])]);
    assert_eq!(world.prompt("go").wait_for_answer(), "hi");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn running_totals_and_chunks_without_a_delta_count_once() {
    let usage = |output: u64| json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": output}});
    let reply = chunks([usage(1), delta(json!({"content": "hi"})), usage(2), finish("stop"), usage(3)]);
    let usage = world(Api::OpenAi, [reply]).prompt("go").wait_for_turn_end()["usage"].take();
    assert_eq!((&usage["input_tokens"], &usage["output_tokens"]), (&json!(7), &json!(3)));
}

#[test]
fn a_reply_that_comes_byte_by_byte_is_whole() {
    for api in Api::ALL {
        let world = world(api, [streams_raw(raw_reply(api, "héllo 🦀").chunks(1))]);
        assert_eq!(world.prompt("go").wait_for_answer(), "héllo 🦀");
    }
}

#[test]
fn a_mistaken_call_gets_an_error_that_the_model_can_act_on() {
    for api in Api::ALL {
        let mistakes = calls("bash", json!({})).calls_raw("shell", "{\"command\": oops").calls_raw("shell", "");
        let world = world(api, [mistakes, calls_shell("echo x >> runs"), says("done")]);
        let turn = world.prompt("go");
        let outcomes: Vec<Value> = turn.tool_results().iter().map(|result| result["outcome"].clone()).collect();
        assert_eq!(outcomes, ["error", "error", "error", "ok"]);
        assert_eq!(turn.events_of("tool_call")[2]["input"], json!({}));
        let told = world.model.last_request().tool_results();
        for (told, clue) in told.iter().zip(["shell", "JSON", "command"]) {
            assert!(told.contains(clue), "{told}");
        }
    }
}

#[test]
fn a_reply_cut_off_in_its_arguments_runs_nothing_and_the_model_tries_again() {
    for api in Api::ALL {
        let cut = says("Two things.").calls_shell("echo cut >> runs").calls_raw("shell", "{\"comm").cut_off();
        let world = world(api, [cut, calls_shell("echo whole >> runs"), says("done")]);
        assert_eq!(world.prompt("go").wait_for_answer(), "done");
        assert_eq!(world.read("runs"), "whole\n");
    }
}

#[test]
fn replies_that_are_always_cut_off_end_the_turn_at_a_limit() {
    for api in Api::ALL {
        let world = world(api, Script::by(|_| calls_shell("echo x >> runs").cut_off()));
        assert_eq!(world.prompt("go").wait_for_turn_end()["status"], "limit");
        assert!(world.model.requests().len() <= 4 && !world.exists("runs"));

        world.model.set_script([says("Once upon a").cut_off()]);
        let turn = world.prompt("tell a story");
        assert_eq!(turn.wait_for_turn_end()["status"], "limit");
        assert_eq!(turn.events_of("assistant_message")[0]["text"], "Once upon a");
    }
}

#[test]
fn a_filtered_reply_runs_nothing() {
    for api in Api::ALL {
        let world = world(api, [calls_shell("echo x >> runs").filtered()]);
        assert_ne!(world.prompt("go").wait_for_turn_end()["status"], "completed");
        assert!(!world.exists("runs"));
    }
}

#[test]
fn the_step_limit_ends_a_turn_that_would_never_stop() {
    let script = Script::by(|_| calls_shell("echo x >> runs"));
    let world = World::builder(script).policy("yolo").settings("[turns]\nmax_steps = 3").start();
    assert_eq!(world.prompt("go").wait_for_turn_end()["status"], "limit");
    assert_eq!(world.model.requests().len(), 3);
    world.model.set_script([says("done")]);
    assert_eq!(world.prompt("stop now").wait_for_answer(), "done");
}

#[test]
fn thinking_goes_back_unchanged_after_a_kill_during_an_approval() {
    for api in Api::ALL {
        let script = [thinks(" héllo\n").in_deltas(3).calls_shell("true"), says("done")];
        let mut world = World::builder(script).api(api).start();
        let request = world.prompt("go").wait_for_request();
        world.kill_and_restart_daemon();
        assert_eq!(world.approve(&request).wait_for_answer(), "done");
        let [before, after] = &world.model.requests()[..] else { panic!("expected two requests") };
        assert_eq!((before.system(), &before.body["tools"]), (after.system(), &after.body["tools"]));
        assert_eq!(before.messages(), &after.messages()[..before.messages().len()]);
        // The scripted model itself checks the signature.
        let reply = &after.messages()[before.messages().len()];
        let places = ["/reasoning_content", "/content/0/thinking", "/summary/0/text"];
        assert_eq!(places.iter().find_map(|place| reply.pointer(place)).unwrap(), " héllo\n");
        assert_eq!(before.body["prompt_cache_key"], after.body["prompt_cache_key"]);
    }
}

#[test]
fn a_gateways_opaque_fields_go_back_after_a_kill_during_an_approval() {
    let details = json!([{"type": "reasoning.encrypted", "data": "AAAA", "index": 0}]);
    let signed = json!({"google": {"thought_signature": "BBBB"}});
    let call = piece(json!({"id": "a", "function": appends("x"), "extra_content": signed}));
    let reply = chunks([delta(json!({"reasoning_details": details})), call, finish("tool_calls")]);
    let mut world = World::builder([reply, says("done")]).api(Api::OpenAi).start();
    let request = world.prompt("go").wait_for_request();
    world.kill_and_restart_daemon();
    world.approve(&request).wait_for_answer();
    let sent = world.model.last_request().messages()[2].clone();
    assert_eq!((&sent["reasoning_details"], &sent["tool_calls"][0]["extra_content"]), (&details, &signed));
}

#[test]
fn a_session_moves_between_all_apis_and_each_model_sees_only_its_own_thinking() {
    let script = Script::by(|request| match request.replies() % 2 {
        0 => thinks(format!("private to {:?}", request.api)).says("Looking.").calls_shell("true"),
        _ => says("done"),
    });
    let provider = |api| {
        format!("[providers.{api}]\napi = '{api}'\nbase_url = '{{model_url}}/v1'\napi_key_env = 'ANTHROPIC_API_KEY'\n")
    };
    let settings = provider("openai-chat") + &provider("openai-responses");
    let world = World::builder(script).policy("yolo").settings(&settings).start();
    let models = ["anthropic/claude-sonnet-5-6", "openai-chat/m", "openai-responses/m"];
    for (turns, next) in [0, 1, 2, 0, 2, 1, 0].into_iter().enumerate() {
        world.session().update(json!({"model": models[next]}));
        assert_eq!(world.prompt("go").wait_for_answer(), "done");
        let request = world.model.last_request();
        assert_eq!((request.api, request.tool_results().len()), (Api::ALL[next], turns + 1));
        for api in Api::ALL {
            assert_eq!(request.body.to_string().contains(&format!("private to {api:?}")), api == request.api);
        }
    }
}

#[test]
fn an_input_that_is_too_long_is_recognised_in_each_apis_own_words() {
    for api in Api::ALL {
        let world = world(api, [says("done")]);
        world.model.set_window(10);
        failure(&world.prompt("go"), "context_full");
    }
}

#[test]
fn an_account_that_gets_no_reasoning_summaries_is_refused_once() {
    let script = Script::by(|request| match (request.body["reasoning"]["summary"].is_string(), request.replies()) {
        (true, _) => fails(400, "Your organization must be verified to generate reasoning summaries."),
        (false, 0) => calls_shell("true"),
        (false, _) => says("done"),
    });
    let world = world(Api::Responses, script);
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
    assert_eq!(world.model.requests().len(), 3);
}

#[test]
fn a_broken_attempt_is_retried_and_none_of_its_calls_runs() {
    let doomed = || says("draft").calls_shell("echo doomed >> runs").calls_shell("true");
    for api in Api::ALL {
        for trouble in [doomed().breaks_after(3), doomed().overloaded_after(3), hangs_up(), fails(500, "oops")] {
            let world = world(api, [says("done").after_failing(1, trouble)]);
            let turn = world.prompt("go");
            assert_eq!(turn.wait_for_answer(), "done");
            assert_eq!((turn.events_of("assistant_message").len(), turn.events_of("tool_call").len()), (1, 0));
        }
    }
}

#[test]
fn a_client_is_told_to_discard_the_draft_of_a_retried_reply() {
    let gate = Gate::new();
    let broken = says("draft").in_deltas(5).held_after(1, &gate).breaks_after(2);
    let world = world(Api::Anthropic, [says("done").after_failing(1, broken)]);
    let mut stream = world.session().stream();
    world.prompt("go");
    let draft = stream.wait_for("text_delta")["message_id"].take();
    gate.open();
    assert_eq!(stream.wait_for("message_discarded")["message_id"], draft);
    assert_ne!(stream.wait_for("assistant_message")["message_id"], draft);
}

#[test]
fn a_stall_before_or_within_a_reply_is_retried_and_then_named() {
    for api in Api::ALL {
        let script = [says("never").in_deltas(5).stalls_after(1).after_failing(1, stalls())];
        let world =
            World::builder(script).api(api).settings("[turns]\nstall_timeout_seconds = 1\nmax_retries = 1").start();
        let turn = world.prompt("go");
        assert!(failure(&turn, "provider_stalled").contains("stall_timeout_seconds"));
        assert_eq!(turn.events_of("turn_waiting").len(), 1);
    }
}

#[test]
fn retry_after_is_waited_out() {
    for (api, status, header, value) in
        [(Api::Anthropic, 529, "retry-after", "1"), (Api::OpenAi, 429, "retry-after-ms", "1000")]
    {
        let world = world(api, [says("done").after_failing(1, fails(status, "busy").with_header(header, value))]);
        assert_eq!(world.prompt("go").wait_for_answer(), "done");
        let requests = world.model.requests();
        assert!(requests[1].arrived_at - requests[0].arrived_at >= Duration::from_secs(1));
    }
}

#[test]
fn a_long_pause_is_shown_and_can_be_cancelled() {
    let world = world(Api::Anthropic, [fails(429, "slow down").with_header("retry-after", "500")]);
    let turn = world.prompt("go");
    let session = turn.session.wait_for("waiting_for", "provider");
    assert!(text(&session["waiting_message"]).contains("slow down; trying again in 5"), "{session}");
    turn.cancel();
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
}

#[test]
fn retries_run_out_and_the_session_takes_the_next_prompt() {
    for api in Api::ALL {
        let world = world(api, [fails(429, "slow down").with_header("retry-after-ms", "1")]);
        assert!(failure(&world.prompt("go"), "rate_limited").contains("slow down"));
        assert_eq!(world.model.requests().len(), 7);
        world.model.set_script([says("done")]);
        assert_eq!(world.prompt("again").wait_for_answer(), "done");
    }
}

#[test]
fn what_will_not_heal_fails_at_once_with_its_cause_and_the_way_out() {
    let elsewhere = Model::start([says("a key came here")]);
    for api in Api::ALL {
        let world = world(api, []);
        let redirect = responds(307, "").with_header("location", &format!("{}/v1/messages", elsewhere.url()));
        for (step, code, words) in [
            (fails(402, "Pay up"), "no_quota", "Pay up; top up"),
            (fails(404, "model: unknown"), "model_not_found", "--model"),
            (fails(400, "prompt is too long"), "context_full", "start a new session"),
            (responds(200, r#"{"error": {"code": 403, "message": "No"}}"#), "access_denied", "No; check"),
            (responds(200, "<html>Sign in to the Wi-Fi</html>"), "bad_reply", "a web page"),
            (redirect, "bad_reply", "redirects to"),
        ] {
            world.model.set_script([step]);
            let message = failure(&world.prompt("go"), code);
            assert!(message.contains(words), "{message}");
            assert_eq!(world.model.take_requests().len(), 1);
        }
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn a_wrong_key_is_named_with_the_way_out() {
    for (api, variable, way_out) in [
        (Api::Anthropic, "ANTHROPIC_API_KEY", "sayso login anthropic"),
        (Api::OpenAi, "OPENAI_API_KEY", "sayso login openai"),
    ] {
        let world = World::builder([says("done")]).api(api).env(variable, "sk-wrong").start();
        assert!(failure(&world.prompt("go"), "invalid_key").contains(way_out));
    }
}

#[test]
fn a_key_of_no_workspace_works_once_the_workspace_is_named() {
    let script = Script::by(|request| match request.headers.get("anthropic-workspace-id") {
        Some(workspace) => says(workspace),
        None => fails(400, "anthropic-workspace-id is required when authenticating with an identity-linked API key"),
    });
    let world = World::with_model(script.clone());
    assert!(failure(&world.prompt("go"), "invalid_key").contains("set ANTHROPIC_WORKSPACE_ID"));

    let other = "[providers.other]\napi = 'anthropic'\nbase_url = '{model_url}'\napi_key_env = 'ANTHROPIC_API_KEY'";
    let world = World::builder(script).env("ANTHROPIC_WORKSPACE_ID", "wrkspc_1").settings(other).start();
    assert_eq!(world.prompt("go").wait_for_answer(), "wrkspc_1");
    world.session().update(json!({"model": "other/m"}));
    failure(&world.prompt("go"), "invalid_key");
}

#[test]
fn a_providers_error_text_is_short_plain_and_free_of_the_key() {
    let said = format!("bad\n\u{1b}[2J key {MODEL_KEY} {}", "x".repeat(20_000));
    let world = world(Api::OpenAi, [fails(400, &said).after_failing(1, fails(500, &said))]);
    let turn = world.prompt("go");
    let message = failure(&turn, "request_refused");
    assert!(message.contains("bad [2J key [hidden] xxx") && message.len() < 1000, "{message}");
    assert!(!json!(turn.events()).to_string().contains(MODEL_KEY) && !world.logs().contains(MODEL_KEY));
}

#[test]
fn an_unreachable_provider_is_named_without_its_credentials() {
    let closed = Port::reserve();
    let address = closed.address;
    let base_url = format!("http://ada:hush@{address}/v1?key=hush");
    let settings = format!("model = 'local/m'\n[providers.local]\napi = 'openai-chat'\nbase_url = '{base_url}'");
    let world = World::builder([]).settings(&settings).start();
    let turn = world.prompt("go");
    let message = failure(&turn, "provider_unreachable");
    assert!(
        message.starts_with(&format!("cannot connect to local at http://{address}/v1: Connection refused")),
        "{message}"
    );
    assert!(!format!("{} {} {}", json!(turn.events()), world.get("/status").text, world.logs()).contains("hush"));
}

#[test]
fn a_provider_that_goes_away_in_mid_turn_is_waited_for() {
    let closed = Port::reserve();
    let address = closed.address;
    let mut world = World::with_model([calls_shell("true"), says("done")]);
    let request = world.prompt("go").wait_for_request();
    world.write_settings(&format!("[providers.anthropic]\nbase_url = 'http://{address}'"));
    world.kill_and_restart_daemon();
    let turn = world.approve(&request);
    wait_until("more than the quick retries", || turn.events_of("turn_waiting").len() > 3);
    world.write_settings("");
    assert_eq!(turn.wait_for_answer(), "done");
}

#[test]
fn a_model_that_takes_tools_only_without_reasoning_is_refused_once() {
    let script = Script::by(|request| match (&request.body["reasoning_effort"] == "none", request.replies()) {
        (false, _) => fails(400, "To use function tools, use /v1/responses or set reasoning_effort to 'none'."),
        (true, 0) => calls_shell("true"),
        (true, _) => says("done"),
    });
    let world = world(Api::OpenAi, script);
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
    assert_eq!(world.model.requests().len(), 3);
}

#[test]
fn a_gateway_that_refuses_to_cache_is_asked_without_it() {
    let script = Script::by(|request| match request.body.get("cache_control") {
        Some(_) => fails(400, "Unknown parameter: 'cache_control'."),
        None => says("done"),
    });
    let world = World::builder(script).api(Api::OpenAi).settings("model = 'openai/anthropic/claude-opus-5.6'").start();
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_server_that_demands_thinking_which_is_gone_gets_a_stand_in_and_keeps_its_own() {
    let signed = json!({"google": {"thought_signature": "its own"}});
    let call = piece(json!({"id": "a", "function": appends("x"), "extra_content": signed}));
    let own = chunks([delta(json!({"reasoning_content": "its own"})), call, finish("tool_calls")]);
    for (place, demand, stand_in) in [
        ("/reasoning_content", "The `reasoning_content` in the thinking mode must be passed back to the API.", " "),
        (
            "/tool_calls/0/extra_content/google/thought_signature",
            "Function call is missing a thought_signature in functionCall parts.",
            "skip_thought_signature_validator",
        ),
    ] {
        let sent = move |request: &ModelRequest| -> Vec<Value> {
            let with_calls = request.messages().iter().filter(|message| message["tool_calls"].is_array());
            with_calls.map(|message| message.pointer(place).cloned().unwrap_or_default()).collect()
        };
        let world = world(Api::OpenAi, [calls_shell("true"), says("one")]);
        world.prompt("go").wait_for_answer();
        world.session().update(json!({"model": "openai/thinker"}));
        let own = own.clone();
        world.model.set_script(Script::by(move |request| match sent(request) {
            sent if sent.contains(&Value::Null) => fails(400, demand),
            sent if sent.len() == 1 => own.clone(),
            _ => says("two"),
        }));
        assert_eq!(world.prompt("more").wait_for_answer(), "two");
        assert_eq!(sent(&world.model.last_request()), [stand_in, "its own"]);
        assert_eq!(world.model.requests().len(), 5, "only one request is refused");
    }
}

#[test]
fn thinking_that_the_provider_disowns_does_not_end_the_session() {
    let disowned = fails(400, "messages.1.content.0: Invalid `signature` in `thinking` block");
    let world = world(Api::Anthropic, [thinks("hm").says("one"), says("two").after_failing(1, disowned)]);
    world.prompt("go").wait_for_answer();
    assert_eq!(world.prompt("more").wait_for_answer(), "two");
    assert_eq!(world.model.last_request().messages()[1]["content"], json!([{"type": "text", "text": "one"}]));
}

#[test]
fn a_local_provider_is_reached_without_the_proxy_over_one_connection() {
    let closed = Port::reserve();
    let proxy = closed.address;
    let script = [calls_shell("true"), calls_shell("true"), says("done")];
    let world = World::builder(script).env("HTTP_PROXY", format!("http://{proxy}")).start();
    let turn = world.prompt("go");
    turn.approve_all();
    assert_eq!(turn.wait_for_answer(), "done");
    assert!(world.model.connections() < 3);
}

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn prompt_with_picture(world: &World) -> Turn {
    let body = json!({"prompt": "look", "images": [{"media_type": "image/png", "data": PIXEL}]});
    let session = world.session();
    session.turn_by_id(text(&world.post(&session.path("/prompt"), body).ok()["turn_id"]))
}

#[test]
fn a_picture_in_a_prompt_reaches_the_model() {
    for api in Api::ALL {
        let world = world(api, [says("a dot")]);
        assert_eq!(prompt_with_picture(&world).wait_for_answer(), "a dot");
        assert_eq!(world.model.last_request().images(), [format!("data:image/png;base64,{PIXEL}")]);
    }
}

#[test]
fn a_model_that_cannot_see_is_told_of_the_picture_and_the_session_goes_on() {
    for (api, status, words) in [
        (Api::Anthropic, 400, "Could not process image"),
        (Api::OpenAi, 500, "image input is not supported - hint: you may need to provide the mmproj"),
        (Api::OpenAi, 400, "messages[1].content must be a string"),
        (Api::Responses, 404, "No endpoints found that support image input"),
    ] {
        let script =
            Script::by(move |request| if request.images().is_empty() { says("blind") } else { fails(status, words) });
        let world = world(api, script);
        assert_eq!(prompt_with_picture(&world).wait_for_answer(), "blind");
        assert_eq!(world.prompt("more").wait_for_answer(), "blind");
        assert!(world.model.last_request().first_prompt().contains("An image is left out here"));
        assert_eq!(world.model.requests().len(), 4);
    }
}
