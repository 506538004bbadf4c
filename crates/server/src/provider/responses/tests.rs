use sayso_core::message::{Context, Message, Reply, Stop, Usage, text_of, thinking_of};
use serde_json::{Value, json};

use super::{ResponseDecoder, encode};
use crate::provider::fault::Fault;
use crate::provider::tests::{calls, decode, encoded, events};

fn read(stream: impl IntoIterator<Item = Value>) -> Result<Reply, Fault> {
    decode::<ResponseDecoder>(&events(stream))
}

fn added(index: u64, item: Value) -> Value {
    json!({"type": "response.output_item.added", "output_index": index, "item": item})
}

fn done(index: u64, item: Value) -> Value {
    json!({"type": "response.output_item.done", "output_index": index, "item": item})
}

fn completed() -> Value {
    json!({"type": "response.completed", "response": {"status": "completed"}})
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "f", "arguments": arguments})
}

fn message(text: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
    json!({"type": "message", "role": "assistant", "content": content, "phase": "commentary", "id": "m", "status": "completed"})
}

fn reasoning(encrypted: &str) -> Value {
    let summary = ["One.", "Two."].map(|text| json!({"type": "summary_text", "text": text}));
    json!({"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": encrypted})
}

fn sent_back(reply: Reply) -> Value {
    let context = Context { messages: vec![Message::Assistant { blocks: reply.blocks }], ..Context::default() };
    encoded(encode, "model", "", &context)["input"].take()
}

#[test]
fn items_go_back_as_their_last_event_gave_them() {
    let items = [reasoning("whole"), message("Hi"), call("a", "{}")];
    let stream = (0..).zip(items.clone()).map(|(index, item)| done(index, item));
    let reply = read([added(0, reasoning("wh"))].into_iter().chain(stream).chain([completed()])).unwrap();
    assert_eq!((thinking_of(&reply.blocks), text_of(&reply.blocks)), ("One.\n\nTwo.".into(), "Hi".into()));
    assert_eq!(sent_back(reply), json!(items));
}

#[test]
fn reasoning_that_is_not_encrypted_or_led_to_nothing_stays_behind() {
    let reply = read([done(0, reasoning("")), done(1, message("Hi")), done(2, reasoning("x")), completed()]).unwrap();
    assert_eq!(
        sent_back(reply),
        json!([{"type": "message", "role": "assistant", "content": "Hi", "phase": "commentary"}])
    );
}

#[test]
fn calls_are_read_once_however_they_are_numbered() {
    let piece = |index: Value, text| json!({"type": "response.function_call_arguments.delta", "output_index": index, "delta": text});
    let end = json!({"type": "response.completed", "response": {"output": [call("renamed", "{}")]}});
    let reply = read([
        done(0, call("a", "")),
        done(0, call("b", "{\"n\":2}")),
        done(0, call("b", "{\"n\":2}")),
        added(1, call("c", "")),
        added(2, call("", "")),
        piece(json!(1), "{\"n\":3}"),
        piece(Value::Null, "{\"n\":"),
        end,
    ]);
    let expected = json!([["a", "f", {}], ["b", "f", {"n": 2}], ["c", "f", {"n": 3}], ["", "f", "{\"n\":"]]);
    assert_eq!(calls(&reply.unwrap()), expected);
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let usage = json!({"input_tokens": 100, "output_tokens": 7, "input_tokens_details": details});
    let body = json!({"error": null, "output": [message("Hi"), call("a", "{}"), call("b", "{}")], "usage": usage});
    let reply = decode::<ResponseDecoder>(&body.to_string()).unwrap();
    assert_eq!((text_of(&reply.blocks), calls(&reply)), ("Hi".into(), json!([["a", "f", {}], ["b", "f", {}]])));
    let expected =
        Usage { input_tokens: 100, output_tokens: 7, cache_read_tokens: 60, cache_write_tokens: 30, cost_usd: None };
    assert_eq!(reply.usage, expected);
}

#[test]
fn only_a_completed_reply_counts_as_done() {
    let ending =
        |response| read([done(0, call("a", "{}")), json!({"type": "response.incomplete", "response": response})]);
    let incomplete = |reason| ending(json!({"status": "incomplete", "incomplete_details": {"reason": reason}}));
    assert_eq!(incomplete("max_output_tokens").unwrap().stop, Stop::Length);
    assert_eq!(incomplete("content_filter").unwrap().stop, Stop::Refusal);
    assert!(matches!(read([done(0, call("a", "{}"))]), Err(Fault::BrokeOff(_))));
    for (code, may_pass) in [("server_error", true), ("rate_limit_exceeded", true), ("invalid_prompt", false)] {
        let fault = ending(json!({"status": "failed", "error": {"code": code, "message": "No."}})).unwrap_err();
        assert_eq!(fault.may_pass(), may_pass, "{code}");
    }
}

#[test]
fn reasoning_is_asked_for_where_a_model_has_it() {
    let asked = |name, options| {
        let body = encoded(encode, name, options, &Context::default());
        assert_eq!(body["store"], false);
        json!([body["reasoning"], body["include"][0]])
    };
    let encrypted = "reasoning.encrypted_content";
    assert_eq!(asked("gpt-6.2-sol", "effort = 'high'"), json!([{"effort": "high", "summary": "auto"}, encrypted]));
    assert_eq!(asked("gpt-6.2-sol", "thinking = false"), json!([{"effort": "none"}, null]));
    assert_eq!(asked("gpt-4.1", ""), json!([null, null]));
}

#[test]
fn the_system_prompt_goes_where_the_model_caches_it() {
    let context = Context { system: "be brief".into(), ..Context::default() };
    let leading = json!([null, [{"type": "message", "role": "developer", "content": "be brief"}]]);
    let apart = json!(["be brief", []]);
    for (name, expected) in
        [("gpt-6.2-sol", &leading), ("openai/gpt-6.3-astra", &leading), ("gpt-5.5", &apart), ("gpt-oss-20b", &apart)]
    {
        let body = encoded(encode, name, "", &context);
        assert_eq!(&json!([body["instructions"], body["input"]]), expected, "{name}");
    }
}
