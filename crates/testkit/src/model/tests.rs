//! The model's strictness is what makes other tests mean something, so each refusal is pinned here.

use serde_json::{Value, json};

use super::*;

fn opening(prompt: &str) -> Value {
    json!({"model": "m", "max_tokens": 2000, "stream": true, "messages": [{"role": "user", "content": prompt}]})
}

fn thinking_model() -> Model {
    Model::start([thinks("hm").calls_shell("ls").with_call_id("c1"), says("done")])
}

/// Plays the first step, and gives the request that a correct client would send next.
fn sequel(model: &Model, api: Api) -> Value {
    let mut body = opening("go");
    let events = model.call(api).json(body.clone()).stream().read_to_end();
    let signature = events.iter().find_map(|event| event["delta"].get("signature"));
    let next = match api {
        Api::Anthropic => [
            json!({"role": "assistant", "content": [
                {"type": "thinking", "thinking": "hm", "signature": signature},
                {"type": "tool_use", "id": "c1", "name": "shell", "input": {"command": "ls"}},
            ]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "a.txt"}]}),
        ],
        Api::Responses => unreachable!("its conversation is no list of messages"),
        Api::OpenAi => [
            json!({"role": "assistant", "reasoning_content": "hm", "tool_calls": [
                {"id": "c1", "type": "function", "function": {"name": "shell", "arguments": "{}"}},
            ]}),
            json!({"role": "tool", "tool_call_id": "c1", "content": "a.txt"}),
        ],
    };
    list(&mut body["messages"]).extend(next);
    body
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    value.as_array_mut().unwrap()
}

fn repeat_last(value: &mut Value) {
    let last = list(value).last().unwrap().clone();
    list(value).push(last);
}

type Damage = fn(&mut Value);

fn assert_refused(api: Api, cases: &[(&str, Damage)]) {
    let model = thinking_model();
    let sound = sequel(&model, api);
    model.call(api).json(sound.clone()).send().ok();
    for (reason, damage) in cases {
        let mut body = sound.clone();
        damage(&mut body);
        let refusal = model.call(api).json(body).send();
        assert!(refusal.status == 400 && refusal.text.contains(reason), "{reason}: {}", refusal.text);
    }
    assert_eq!(model.take_rejections().len(), cases.len());
}

#[test]
fn anthropic_refuses_malformed_requests() {
    let breakpoints = |body: &mut Value| {
        body["system"] = vec![json!({"type": "text", "text": "s", "cache_control": {"type": "ephemeral"}}); 5].into();
    };
    assert_refused(
        Api::Anthropic,
        &[
            ("max_tokens: Field required", |body| body["max_tokens"] = Value::Null),
            ("colour: Extra inputs", |body| body["colour"] = "red".into()),
            ("budget_tokens", |body| body["thinking"] = json!({"type": "enabled", "budget_tokens": 2000})),
            ("non-empty content", |body| body["messages"][2]["content"] = json!([])),
            ("non-whitespace text", |body| body["messages"][0]["content"] = json!([{"type": "text", "text": " "}])),
            ("valid dictionary", |body| body["messages"][1]["content"][1]["input"] = "{".into()),
            ("end with a user message", |body| list(&mut body["messages"]).truncate(2)),
            ("Found 5", breakpoints),
        ],
    );
}

#[test]
fn anthropic_refuses_unpaired_calls() {
    assert_refused(
        Api::Anthropic,
        &[
            ("without `tool_result`", |body| body["messages"][2]["content"] = "and now?".into()),
            ("without `tool_result`", |body| {
                list(&mut body["messages"][2]["content"]).insert(0, json!({"type": "text", "text": "first"}));
            }),
            ("unexpected `tool_use_id`", |body| body["messages"][2]["content"][0]["tool_use_id"] = "c2".into()),
            ("unexpected `tool_use_id`", |body| repeat_last(&mut body["messages"][2]["content"])),
            ("must be unique", |body| repeat_last(&mut body["messages"][1]["content"])),
        ],
    );
}

#[test]
fn anthropic_refuses_thinking_that_was_changed_dropped_or_moved() {
    assert_refused(
        Api::Anthropic,
        &[
            ("Invalid `signature`", |body| body["messages"][1]["content"][0]["thinking"] = "hm!".into()),
            ("Invalid `signature`", |body| body["messages"][1]["content"][0]["signature"] = "".into()),
            ("signature: Field required", |body| body["messages"][1]["content"][0]["signature"] = Value::Null),
            ("Expected `thinking`", |body| drop(list(&mut body["messages"][1]["content"]).remove(0))),
            ("Invalid `signature`", |body| body["system"] = "new".into()),
            ("Invalid `signature`", |body| body["tools"] = json!([{"name": "t", "input_schema": {"type": "object"}}])),
            ("Invalid `signature`", |body| body["messages"][0]["content"] = "stop".into()),
        ],
    );
}

#[test]
fn a_cache_breakpoint_may_move_without_spoiling_a_signature() {
    let model = thinking_model();
    let mut body = sequel(&model, Api::Anthropic);
    body["messages"][0]["content"] = json!([{"type": "text", "text": "go", "cache_control": {"type": "ephemeral"}}]);
    assert_eq!(model.call(Api::Anthropic).json(body).send().status, 200);
}

#[test]
fn openai_refuses_malformed_requests() {
    assert_refused(
        Api::OpenAi,
        &[
            ("Unknown parameter: 'colour'", |body| body["colour"] = "red".into()),
            ("'tools': empty array", |body| body["tools"] = json!([])),
            ("'content' is empty", |body| body["messages"][0]["content"] = "".into()),
            ("string of JSON", |body| body["messages"][1]["tool_calls"][0]["function"]["arguments"] = json!({})),
            ("must be followed by tool messages", |body| list(&mut body["messages"]).truncate(2)),
            ("must be a response", |body| repeat_last(&mut body["messages"])),
            ("Duplicate value", |body| repeat_last(&mut body["messages"][1]["tool_calls"])),
            ("must be passed back", |body| body["messages"][1]["reasoning_content"] = Value::Null),
        ],
    );
}

#[test]
#[should_panic(expected = "anthropic-version: header is required")]
fn a_refusal_that_the_test_did_not_expect_fails_it() {
    let model = thinking_model();
    Client::at(model.address).call("POST", "/v1/messages").header("x-api-key", MODEL_KEY).json(opening("go")).send();
}

#[test]
fn each_conversation_meets_a_steps_failures_in_order() {
    let model = Model::start([says("done").after_failing(2, fails(529, "busy")).after_failing(1, fails(429, "slow"))]);
    let status = |prompt| model.call(Api::OpenAi).json(opening(prompt)).send().status;
    assert_eq!(["a", "a", "b", "a", "a", "a"].map(status), [529, 529, 529, 429, 200, 200]);
}

#[test]
fn a_reply_waits_at_its_gate_and_then_breaks_off() {
    let gate = Gate::new();
    let model = Model::start([says("añb").in_deltas(3).held_after(1, &gate).breaks_after(2)]);
    let mut stream = model.call(Api::Anthropic).json(opening("go")).stream();
    assert_eq!(stream.wait_for("content_block_delta")["delta"]["text"], "a");
    gate.wait_until_reached();
    gate.open();
    let rest: Vec<Value> = stream.read_to_end().iter().map(|event| event["delta"]["text"].clone()).collect();
    assert_eq!(rest, ["ñ"]);
}
