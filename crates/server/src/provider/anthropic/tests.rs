use sayso_core::message::{Block, Context, Extra, Message, Reply, Stop};
use serde_json::{Value, json};

use super::{MessageDecoder, encode};
use crate::provider::tests::{calls, decode, encoded, events, sent_back};

fn start(index: usize, block: Value) -> Value {
    json!({"type": "content_block_start", "index": index, "content_block": block})
}

fn delta(index: usize, kind: &str, key: &str, more: &str) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: more}})
}

fn reply(content: impl IntoIterator<Item = Value>, stop_reason: &str) -> Reply {
    let end =
        [json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}}), json!({"type": "message_stop"})];
    decode::<MessageDecoder>(&events(content.into_iter().chain(end))).unwrap()
}

#[test]
fn signed_redacted_and_unknown_blocks_go_back_unchanged_and_in_order() {
    let whole = json!([
        {"type": "thinking", "thinking": "", "signature": "omitted"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "novel", "note": null},
        {"type": "tool_use", "id": "a", "name": "f", "input": {"b": 1, "a": 2}, "caller": {"type": "direct"}},
    ]);
    let mut content = vec![
        start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
        delta(0, "thinking_delta", "thinking", " hm\n"),
        delta(0, "signature_delta", "signature", "si"),
        json!({"type": "novel_event"}),
        delta(0, "signature_delta", "signature", "g"),
    ];
    content.extend((0..4).map(|nth| start(nth + 1, whole[nth].clone())));
    let sent = sent_back(encode, &reply(content, "tool_use"));
    let sent = sent["content"].as_array().unwrap();
    assert_eq!(sent[0], json!({"type": "thinking", "thinking": " hm\n", "signature": "sig"}));
    assert_eq!(Value::from(&sent[1..]).to_string(), whole.to_string());
}

#[test]
fn what_the_api_would_refuse_is_not_sent_back() {
    let blocks = vec![
        Block::Thinking { text: "unsigned".into(), extra: Extra::new() },
        Block::text("\n\n"),
        Block::Call { id: "functions.f:0".into(), name: String::new(), input: json!("{oops"), extra: Extra::new() },
    ];
    assert_eq!(
        sent_back(encode, &Reply { blocks, ..reply([], "end_turn") })["content"],
        json!([{"type": "tool_use", "id": "functions_2e_f_3a_0", "name": "unnamed", "input": {"invalid_arguments": "{oops"}}])
    );
}

#[test]
fn arguments_follow_their_index_and_may_be_empty_or_cut() {
    let call = |index, id| start(index, json!({"type": "tool_use", "id": id, "name": "f", "input": {}}));
    let more = |index, json| delta(index, "input_json_delta", "partial_json", json);
    let content =
        [call(0, "a"), call(1, "b"), call(2, "c"), more(0, "{\"x\""), more(1, ""), more(2, "{"), more(0, ":1}")];
    let reply = reply(content, "max_tokens");
    assert_eq!(
        (calls(&reply), reply.stop),
        (json!([["a", "f", {"x": 1}], ["b", "f", {}], ["c", "f", "{"]]), Stop::Length)
    );
}

#[test]
fn input_counts_cached_tokens_and_running_totals_are_not_summed() {
    let first =
        json!({"input_tokens": 3, "cache_read_input_tokens": 50, "cache_creation_input_tokens": 7, "output_tokens": 1});
    let later = |output| json!({"type": "message_delta", "usage": {"input_tokens": 0, "output_tokens": output}});
    let usage =
        reply([json!({"type": "message_start", "message": {"usage": first}}), later(5), later(9)], "end_turn").usage;
    assert_eq!(
        (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens),
        (60, 9, 50, 7)
    );
}

#[test]
fn a_reply_that_the_api_says_to_discard_is_asked_for_again() {
    let call = start(0, json!({"type": "tool_use", "id": "a", "name": "f", "input": {}}));
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "schema_enforcement_failed"}});
    assert!(decode::<MessageDecoder>(&events([call, end])).unwrap_err().may_pass());
}

#[test]
fn a_server_may_ignore_stream() {
    let whole = json!({"type": "message", "content": [{"type": "text", "text": "no"}], "stop_reason": "refusal"});
    let reply = decode::<MessageDecoder>(&whole.to_string()).unwrap();
    assert_eq!((reply.blocks, reply.stop), (vec![Block::text("no")], Stop::Refusal));
}

#[test]
fn the_cache_is_marked_at_the_prompt_and_at_the_last_two_requests() {
    let user = |text: &str| Message::User { text: text.into(), images: vec![] };
    let answer = Message::Assistant { blocks: vec![Block::text("ok")] };
    let result = Message::Result { call_id: "a".into(), output: "out".into(), is_error: true, images: vec![] };
    let messages = vec![user("1"), answer.clone(), user("2"), answer, result, user("3")];
    let body = encoded(encode, "m", "", &Context { system: "be brief".into(), tools: Vec::new(), messages });
    let marked = |text| json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
    assert_eq!(body["system"], json!([marked("be brief")]));
    assert_eq!(body["messages"][0]["content"], json!([{"type": "text", "text": "1"}]));
    assert_eq!(body["messages"][2]["content"], json!([marked("2")]));
    assert_eq!(
        body["messages"][4]["content"],
        json!([{"type": "tool_result", "tool_use_id": "a", "content": "out", "is_error": true}, marked("3")])
    );
}

#[test]
fn each_generation_is_asked_to_think_in_the_way_it_knows() {
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    let budget = |tokens: u32| json!({"type": "enabled", "budget_tokens": tokens});
    for (name, options, max_tokens, thinking) in [
        ("claude-sonnet-5-6", "", 64_000, adaptive.clone()),
        ("claude-novel-9", "", 64_000, adaptive.clone()),
        ("anthropic/claude-opus-4.6", "", 64_000, adaptive),
        ("claude-haiku-4-5-20251001", "", 64_000, budget(32_000)),
        ("claude-opus-4-20250514", "", 32_000, budget(16_000)),
        ("claude-haiku-4-5", "max_output_tokens = 1000", 1000, Value::Null),
        ("claude-haiku-4-5", "thinking = false", 64_000, json!({"type": "disabled"})),
        ("claude-haiku-5-5", "thinking = false", 64_000, json!({"type": "disabled"})),
        ("claude-sonnet-5-5", "thinking = false", 64_000, json!({"type": "between_tools"})),
        ("claude-3-5-haiku", "", 8192, Value::Null),
        ("qwen3-coder", "", 16_384, Value::Null),
        ("qwen3-coder", "thinking = true", 16_384, budget(8192)),
        ("claude-opus-5", "extra_body.thinking.type = 'novel'", 64_000, json!({"type": "novel"})),
    ] {
        let body = encoded(encode, name, options, &Context::default());
        assert_eq!((&body["max_tokens"], &body["thinking"]), (&json!(max_tokens), &thinking), "{name}");
    }
}
