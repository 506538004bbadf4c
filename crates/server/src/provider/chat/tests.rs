use sayso_core::message::{Block, Context, Message, Reply, Stop, text_of, thinking_of};
use serde_json::{Value, json};

use super::{ChatDecoder, encode};
use crate::provider::tests::{calls, decode, encoded, events, sent_back};
use crate::provider::wire::{Origin, fields};

fn reply(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Reply {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta, "finish_reason": null}]}));
    let end = json!({"choices": [{"finish_reason": finish_reason}]});
    decode::<ChatDecoder>(&(events(chunks.chain([end])) + "data: [DONE]\n\n")).unwrap()
}

/// The calls made by pieces of the form `[index, id, name, arguments]`.
fn calls_from(pieces: Value) -> Value {
    let delta = |piece: &Value| json!({"tool_calls": [{"index": piece[0], "id": piece[1], "function": {"name": piece[2], "arguments": piece[3]}}]});
    calls(&reply(pieces.as_array().unwrap().iter().map(delta), "stop"))
}

#[test]
fn arguments_without_an_index_continue_the_open_call() {
    let pieces = json!([[0, "a", "f", "{}"], [1, "b", "g", "{\"x\""], [null, null, null, ":1}"]]);
    assert_eq!(calls_from(pieces), json!([["a", "f", {}], ["b", "g", {"x": 1}]]));
}

#[test]
fn interleaved_calls_are_told_apart_by_index_or_by_id() {
    let both = json!([["a", "f", {"x": 1}], ["b", "f", {"y": 2}]]);
    let by_index = json!([[0, "a", "f", "{\"x\""], [1, "b", "f", "{\"y\""], [0, "", "", ":1}"], [1, "", "", ":2}"]]);
    let by_id = json!([[0, "a", "f", "{\"x\""], [0, "b", "f", "{\"y\""], [0, "a", "", ":1}"], [0, "b", "", ":2}"]]);
    assert_eq!((calls_from(by_index), calls_from(by_id)), (both.clone(), both));
}

#[test]
fn two_whole_calls_at_index_0_are_two_calls() {
    for (first, second) in [("a", "b"), ("", ""), ("call_0", "call_0")] {
        let pieces = json!([[0, first, "f", "{\"x\":1}"], [0, second, "f", "{\"x\":2}"]]);
        assert_eq!(calls_from(pieces), json!([[first, "f", {"x": 1}], [second, "f", {"x": 2}]]));
    }
}

#[test]
fn empty_ids_and_null_arguments_in_later_chunks_change_nothing() {
    let pieces = json!([[0, "a", "f", null], [0, "", "", "{\"x\":1}"], [0, "", null, null]]);
    assert_eq!(calls_from(pieces), json!([["a", "f", {"x": 1}]]));
}

#[test]
fn a_repeated_heading_or_call_is_one_call() {
    for pieces in [
        json!([[0, "a", "f", "{\"x\""], [0, "a", "f", ":1}"], [0, "a", "f", ""]]),
        json!([[0, "a", "f", "{\"x\":1}"], [0, "a", "f", "{\"x\":1}"]]),
        json!([[0, "a", "f", "{\"x\":1}"], [0, "a", "f", "{\"x\":1}"], [0, "a", "f", "{\"x\":1}"]]),
        json!([[0, "a", "f", "{\"x\":1}"], [0, "a", "f", ""], [0, "a", "f", "{\"x\": 1}"]]),
        json!([[0, "a", "f", "{\"x\""], [0, "new", null, ":1}"], [0, "newer", null, ""]]),
        json!([[0, "a", "f", "{}"], [0, null, null, "{\"x\":1}"]]),
    ] {
        assert_eq!(calls_from(pieces.clone()), json!([["a", "f", {"x": 1}]]), "{pieces}");
    }
}

#[test]
fn arguments_may_be_empty_parsed_or_broken() {
    let pieces = json!([[0, "a", "f", ""], [1, "b", "f", {"x": 1}], [2, "c", "f", "{\"x\":"]]);
    assert_eq!(calls_from(pieces), json!([["a", "f", {}], ["b", "f", {"x": 1}], ["c", "f", "{\"x\":"]]));
}

#[test]
fn the_finish_reason_tells_only_whether_the_reply_was_cut() {
    for (reason, stop) in [("tool_calls", Stop::Done), ("length", Stop::Length), ("content_filter", Stop::Refusal)] {
        assert_eq!(reply([json!({"content": "hi", "tool_calls": []})], reason).stop, stop);
    }
    assert_eq!(reply([json!({"refusal": "no"})], "stop").stop, Stop::Refusal);
}

#[test]
fn a_finish_reason_stands_in_for_a_missing_end_unless_a_call_follows_it() {
    let finished = events([json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}]})]);
    assert_eq!(decode::<ChatDecoder>(&finished).unwrap().blocks, [Block::text("hi")]);
    let begun = events([json!({"choices": [{"delta": {"tool_calls": [{"function": {"name": "f"}}]}}]})]);
    assert!(decode::<ChatDecoder>(&(finished + &begun)).is_err());
}

#[test]
fn running_usage_totals_are_not_summed() {
    let chunks = [
        json!({"choices": [], "usage": null, "error": null}),
        json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}),
        json!({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}}),
    ];
    let usage = decode::<ChatDecoder>(&events(chunks)).unwrap().usage;
    assert_eq!((usage.input_tokens, usage.output_tokens, usage.cache_read_tokens), (9, 2, 4));
}

#[test]
fn thinking_that_is_counted_only_in_the_total_is_output() {
    for (input, total, output) in [(9, 11, 2), (9, 500, 491), (9, 0, 2), (0, 500, 2)] {
        let usage = json!({"prompt_tokens": input, "completion_tokens": 2, "total_tokens": total});
        let reply = decode::<ChatDecoder>(&events([json!({"choices": [{"finish_reason": "stop"}], "usage": usage})]));
        assert_eq!(reply.unwrap().usage.output_tokens, output, "{usage}");
    }
}

#[test]
fn thinking_goes_back_under_the_name_it_came_by() {
    for (deltas, sent) in [
        ([json!({"reasoning_content": "a"}), json!({"reasoning_content": "b"})], json!({"reasoning_content": "ab"})),
        ([json!({"reasoning_content": ""}), json!({"reasoning_content": null})], json!({"reasoning_content": ""})),
        ([json!({"reasoning_content": ""}), json!({"reasoning": "a", "channel": "x"})], json!({"reasoning": "a"})),
        ([json!({"reasoning_content": "a", "reasoning": "a"}), json!({})], json!({"reasoning_content": "a"})),
    ] {
        let mut expected = fields(json!({"role": "assistant", "content": ""}));
        expected.extend(fields(sent));
        assert_eq!(sent_back(encode, &reply(deltas, "stop")), Value::from(expected));
    }
}

#[test]
fn openrouter_reasoning_details_are_joined_under_their_signature() {
    let pieces = [
        json!({"type": "reasoning.text", "index": 0, "text": "ha", "signature": ""}),
        json!({"type": "reasoning.text", "index": 0, "text": "ha"}),
        json!({"type": "reasoning.text", "index": 0, "signature": "s"}),
        json!({"type": "reasoning.text", "index": 0, "text": "next"}),
        json!({"type": "reasoning.encrypted", "index": 0, "data": "x"}),
    ];
    let joined =
        json!([{"type": "reasoning.text", "index": 0, "text": "haha", "signature": "s"}, pieces[3], pieces[4]]);
    let reply = reply(pieces.map(|piece| json!({"reasoning_details": [piece]})), "stop");
    assert_eq!(sent_back(encode, &reply)["reasoning_details"], joined);
}

#[test]
fn gemini_signatures_go_back_on_their_call() {
    let signed = json!({"google": {"thought_signature": "s"}});
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}, "extra_content": signed});
    assert_eq!(sent_back(encode, &reply([json!({"tool_calls": [call]})], "stop"))["tool_calls"], json!([call]));
}

#[test]
fn another_models_opaque_fields_stay_behind() {
    let extra = Origin::new("api", "another/model").mark(fields(json!({"field": "reasoning"})));
    let blocks =
        vec![Block::Thinking { text: "hm".into(), extra: extra.clone() }, Block::Opaque { extra }, Block::text("hi")];
    let reply = Reply { blocks, ..reply([], "stop") };
    assert_eq!(sent_back(encode, &reply), json!({"role": "assistant", "content": "hi"}));
}

#[test]
fn a_malformed_call_goes_back_in_a_form_that_servers_take() {
    let call = json!({"id": "a", "function": {"name": "a.b<|x|>", "arguments": "{oops"}});
    assert_eq!(
        sent_back(encode, &reply([json!({"tool_calls": [call]})], "stop"))["tool_calls"][0]["function"],
        json!({"name": "a_b__x__", "arguments": "{\"invalid_arguments\":\"{oops\"}"})
    );
}

#[test]
fn content_may_be_a_list_of_parts() {
    let parts = json!([{"type": "thinking", "thinking": [{"text": "hm"}]}, {"type": "text", "text": "hi"}]);
    let blocks = reply([json!({"content": parts})], "stop").blocks;
    assert_eq!((thinking_of(&blocks), text_of(&blocks)), ("hm".into(), "hi".into()));
}

#[test]
fn a_server_may_ignore_stream() {
    let call = json!({"function": {"name": "f", "arguments": "{}"}});
    let whole = json!({"choices": [{"message": {"content": "hi", "tool_calls": [call, call]}}]});
    let reply = decode::<ChatDecoder>(&whole.to_string()).unwrap();
    assert_eq!((text_of(&reply.blocks), calls(&reply)), ("hi".into(), json!([["", "f", {}], ["", "f", {}]])));
}

#[test]
fn a_plain_request_holds_only_what_every_server_knows() {
    let messages = ["one", "two"].map(|text| Message::User { text: text.into(), images: vec![] }).to_vec();
    let context = Context { system: "be brief".into(), tools: Vec::new(), messages };
    let messages = json!([{"role": "system", "content": "be brief"}, {"role": "user", "content": "one\n\ntwo"}]);
    assert_eq!(
        encoded(encode, "m", "", &context),
        json!({"model": "m", "stream": true, "stream_options": {"include_usage": true}, "messages": messages})
    );
}

#[test]
fn the_output_limit_takes_the_name_that_the_model_knows() {
    let body = |name| encoded(encode, name, "max_output_tokens = 9", &Context::default());
    assert_eq!(body("gpt-5.5")["max_completion_tokens"], 9);
    assert_eq!(body("gpt-oss:20b")["max_tokens"], 9);
}
