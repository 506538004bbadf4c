//! What holds for every API, and the fixtures for each one's own tests.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use sayso_core::message::{Block, Context, Image, Message, Reply, text_of, thinking_of};
use sayso_testkit as kit;
use serde_json::{Value, json};

use super::anthropic::MessageDecoder;
use super::chat::ChatDecoder;
use super::endpoint::Setup;
use super::fault::{Fault, Refusal, Subject};
use super::responses::ResponseDecoder;
use super::retry::Retries;
use super::wire::{Concessions, Decoder, Draft, Origin, Request};
use super::{Progress, body};
use crate::home::Home;
use crate::settings::{Api, ModelSettings};

const STALL: Duration = Duration::from_secs(600);

fn origin() -> Origin {
    Origin::new("api", "provider/model")
}

/// Reads a body on a clock that skips every wait, and checks that the deltas add up to the reply.
fn read<D: Decoder>(mut chunks: impl body::Chunks) -> Result<Reply, Fault> {
    let (mut text, mut thinking) = (String::new(), String::new());
    let mut progress = |progress: Progress<'_>| match progress {
        Progress::Text(more) => text.push_str(more),
        Progress::Thinking(more) => thinking.push_str(more),
        other => panic!("a decoder reported {other:?}"),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let reply = runtime.block_on(body::read::<D>(&mut chunks, STALL, &origin(), &mut Draft::new(&mut progress)))?;
    assert_eq!((text, thinking), (text_of(&reply.blocks), thinking_of(&reply.blocks)));
    Ok(reply)
}

fn once(body: &str) -> impl body::Chunks + use<> {
    stream::iter([Ok(Bytes::from(body.to_owned()))])
}

pub(super) fn decode<D: Decoder>(body: &str) -> Result<Reply, Fault> {
    read::<D>(once(body))
}

pub(super) fn events(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Each call as `[id, name, input]`.
pub(super) fn calls(reply: &Reply) -> Value {
    let calls = reply.blocks.iter().filter_map(|block| match block {
        Block::Call { id, name, input, .. } => Some(json!([id, name, input])),
        _ => None,
    });
    calls.collect()
}

pub(super) type Encoder = fn(&Request<'_>) -> serde_json::Result<Vec<u8>>;

pub(super) fn encoded(encode: Encoder, name: &str, options: &str, context: &Context) -> Value {
    let options: ModelSettings = toml::from_str(options).unwrap();
    let request = Request { name, origin: &origin(), options: &options, concessions: Concessions::default(), context };
    serde_json::from_slice(&encode(&request).unwrap()).unwrap()
}

/// The assistant's message in the next request, after a trip through the log.
pub(super) fn sent_back(encode: Encoder, reply: &Reply) -> Value {
    let blocks = serde_json::from_str(&serde_json::to_string(&reply.blocks).unwrap()).unwrap();
    let context = Context { messages: vec![Message::Assistant { blocks }], ..Context::default() };
    encoded(encode, "model", "", &context)["messages"][0].take()
}

fn anthropic_stream() -> String {
    events([
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "é?"}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "s"}}),
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": "日本🦀"}}),
        json!({"type": "content_block_start", "index": 2, "content_block": {"type": "tool_use", "id": "a", "name": "f"}}),
        json!({"type": "content_block_delta", "index": 2, "delta": {"type": "input_json_delta", "partial_json": "{\"x\":1}"}}),
        json!({"type": "message_stop"}),
    ])
}

fn chat_stream() -> String {
    let call = json!({"id": "a", "function": {"name": "f", "arguments": "{\"x\":1}"}});
    let deltas = [json!({"reasoning": "é?"}), json!({"content": "日本🦀"}), json!({"tool_calls": [call]})];
    events(deltas.map(|delta| json!({"choices": [{"delta": delta}]}))) + "data: [DONE]\n\n"
}

fn responses_stream() -> String {
    let call = json!({"type": "function_call", "call_id": "a", "name": "f", "arguments": "{\"x\":1}"});
    events([
        json!({"type": "response.reasoning_summary_text.delta", "delta": "é?"}),
        json!({"type": "response.output_text.delta", "delta": "日本🦀"}),
        json!({"type": "response.output_item.done", "item": call}),
        json!({"type": "response.completed"}),
    ])
}

fn read_in_pieces<D: Decoder>(body: impl Into<Bytes>, sizes: &[usize]) -> Result<Reply, Fault> {
    let mut rest: Bytes = body.into();
    let pieces =
        sizes.iter().cycle().map_while(|&size| (!rest.is_empty()).then(|| rest.split_to(size.min(rest.len()))));
    read::<D>(stream::iter(pieces.map(Ok)))
}

/// Each edit puts its bytes in the place of a few others.
fn damaged(stream: &str, edits: &[(Index, usize, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = stream.as_bytes().to_vec();
    for (place, length, instead) in edits {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), instead.iter().copied());
    }
    bytes
}

fn fares_the_same_in_pieces<D: Decoder>(body: Vec<u8>, sizes: &[usize]) {
    assert_eq!(read_in_pieces::<D>(body.clone(), sizes), read_in_pieces::<D>(body, &[usize::MAX]));
}

fn reads_the_same_in_pieces<D: Decoder>(stream: &str, line_end: &str, sizes: &[usize]) {
    let reply = read_in_pieces::<D>(format!("\u{feff}: hello\n\n{stream}").replace('\n', line_end), sizes).unwrap();
    assert_eq!((text_of(&reply.blocks).as_str(), calls(&reply)), ("日本🦀", json!([["a", "f", {"x": 1}]])));
    assert_eq!(Ok(reply), decode::<D>(stream));
}

/// Rich in the bytes that mean something to events or to JSON.
fn any_bytes(longest: usize) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"\r\n:{}[]\"\\, d0"[..])], 0..longest)
}

fn any_json() -> impl Strategy<Value = Value> {
    const WORDS: &[&str] = &[
        "type",
        "index",
        "delta",
        "choices",
        "message",
        "content",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "id",
        "text",
        "thinking",
        "usage",
        "content_block",
        "content_block_start",
        "content_block_delta",
        "tool_use",
        "text_delta",
        "signature_delta",
        "input_json_delta",
        "reasoning",
        "{}",
        "",
    ];
    let word = || prop::sample::select(WORDS);
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), word().prop_map(Value::from)];
    leaf.prop_recursive(4, 64, 8, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from);
        prop_oneof![list, prop::collection::vec((word(), inner), 0..8).prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn bytes_may_be_split_anywhere(
        sizes in prop::collection::vec(1..24usize, 1..12),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        reads_the_same_in_pieces::<MessageDecoder>(&anthropic_stream(), line_end, &sizes);
        reads_the_same_in_pieces::<ChatDecoder>(&chat_stream(), line_end, &sizes);
        reads_the_same_in_pieces::<ResponseDecoder>(&responses_stream(), line_end, &sizes);
    }

    #[test]
    fn a_damaged_stream_fares_the_same_however_it_is_split(
        edits in prop::collection::vec((any::<Index>(), 0..4usize, any_bytes(4)), 1..4),
        sizes in prop::collection::vec(1..24usize, 1..12),
    ) {
        fares_the_same_in_pieces::<MessageDecoder>(damaged(&anthropic_stream(), &edits), &sizes);
        fares_the_same_in_pieces::<ChatDecoder>(damaged(&chat_stream(), &edits), &sizes);
        fares_the_same_in_pieces::<ResponseDecoder>(damaged(&responses_stream(), &edits), &sizes);
    }

    #[test]
    fn any_bytes_give_an_error(
        start in prop::sample::select(&["", "{", "data: ", "data: {", "event: error\ndata: retry in "][..]),
        noise in any_bytes(200),
        size in 1..64usize,
    ) {
        let body = [start.as_bytes(), noise.as_slice()].concat();
        for outcome in [
            read_in_pieces::<MessageDecoder>(body.clone(), &[size]),
            read_in_pieces::<ChatDecoder>(body.clone(), &[size]),
            read_in_pieces::<ResponseDecoder>(body, &[size]),
        ] {
            let fault = outcome.unwrap_err();
            prop_assert_eq!(Retries::new(false).pause_after(&fault, 1, 0.0).is_some(), verdict(&fault).1);
        }
    }

    #[test]
    fn arguments_may_be_split_into_deltas_anywhere(value in any_json(), size in 1..12usize) {
        let input = json!({"é": value});
        let characters: Vec<char> = input.to_string().chars().collect();
        let stream = |start: Value, delta: fn(String) -> Value, end: Value| {
            let deltas = characters.chunks(size).map(|piece| delta(piece.iter().collect()));
            events([start].into_iter().chain(deltas).chain([end]))
        };
        let anthropic = stream(
            json!({"type": "content_block_start", "content_block": {"type": "tool_use", "id": "a", "name": "f"}}),
            |more| json!({"type": "content_block_delta", "delta": {"type": "input_json_delta", "partial_json": more}}),
            json!({"type": "message_stop"}),
        );
        let chat = stream(
            json!({"choices": [{"delta": {"tool_calls": [{"id": "a", "function": {"name": "f"}}]}}]}),
            |more| json!({"choices": [{"delta": {"tool_calls": [{"function": {"arguments": more}}]}}]}),
            json!({"choices": [{"finish_reason": "tool_calls"}]}),
        );
        let responses = stream(
            json!({"type": "response.output_item.added", "item": {"type": "function_call", "call_id": "a", "name": "f"}}),
            |more| json!({"type": "response.function_call_arguments.delta", "delta": more}),
            json!({"type": "response.completed"}),
        );
        for reply in
            [decode::<MessageDecoder>(&anthropic), decode::<ChatDecoder>(&chat), decode::<ResponseDecoder>(&responses)]
        {
            prop_assert_eq!(calls(&reply.unwrap()), json!([["a", "f", input]]));
        }
    }

    #[test]
    fn json_of_any_shape_in_any_place_is_survived(odd in any_json()) {
        let chat = [
            json!({"choices": [odd]}),
            json!({"choices": [{"delta": odd}], "usage": odd}),
            json!({"choices": [{"delta": {"content": odd, "tool_calls": [odd, {"function": odd}], "more": odd}}]}),
        ];
        prop_assert!(decode::<ChatDecoder>(&(events(chat) + &chat_stream())).is_ok());
        let anthropic = [
            json!({"type": "message_start", "message": odd}),
            json!({"type": "content_block_start", "content_block": {"type": "tool_use", "id": odd, "input": odd}}),
            json!({"type": "content_block_start", "index": odd, "content_block": odd}),
            json!({"type": "content_block_delta", "delta": odd}),
        ];
        prop_assert!(decode::<MessageDecoder>(&(events(anthropic) + &anthropic_stream())).is_ok());
        let responses = [
            json!({"type": "response.output_item.added", "output_index": odd, "item": odd}),
            json!({"type": "response.output_item.done", "item": {"type": "reasoning", "id": odd, "summary": odd}}),
            json!({"type": "response.output_item.done", "item": {"type": "message", "content": odd}}),
            json!({"type": "response.output_item.done", "item": {"type": "function_call", "arguments": odd}}),
            json!({"type": "response.completed", "response": {"output": [odd], "usage": odd}}),
        ];
        prop_assert!(decode::<ResponseDecoder>(&events(responses)).is_ok());
    }
}

#[test]
fn a_stream_that_ends_anywhere_before_its_last_event_gives_no_reply() {
    let (anthropic, chat) = (anthropic_stream(), chat_stream());
    let cut = |stream: &str, length| stream::iter([Ok(Bytes::copy_from_slice(&stream.as_bytes()[..length]))]);
    for length in 0..anthropic.trim_end().len() {
        assert!(read::<MessageDecoder>(cut(&anthropic, length)).unwrap_err().may_pass(), "{length}");
    }
    for length in 0..chat.trim_end().len() {
        assert!(read::<ChatDecoder>(cut(&chat, length)).unwrap_err().may_pass(), "{length}");
    }
    for length in 0..responses_stream().trim_end().len() {
        assert!(read::<ResponseDecoder>(cut(&responses_stream(), length)).unwrap_err().may_pass(), "{length}");
    }
    assert!(decode::<ChatDecoder>(chat.trim_end()).is_ok());
}

#[test]
fn the_last_event_ends_a_reply_though_the_body_stays_open() {
    let never_read = || stream::poll_fn(|_| panic!("read past the last event"));
    assert!(read::<MessageDecoder>(once(&anthropic_stream()).chain(never_read())).is_ok());
    assert!(read::<ChatDecoder>(once(&chat_stream()).chain(never_read())).is_ok());
}

#[test]
fn silence_is_a_stall_and_keep_alives_only_put_it_off() {
    assert_eq!(read::<ChatDecoder>(once("data: {}\n\n").chain(stream::pending())), Err(Fault::Stalled(STALL)));
    for keep_alive in [": busy\n\n", "event: ping\ndata: {}\n\n", "data: {\"choices\": []}\n\n", "\n"] {
        let beat = move |beat| async move {
            tokio::time::sleep(STALL / 2).await;
            Ok(Bytes::from(beat))
        };
        let beats = || stream::repeat(keep_alive).then(beat).boxed();
        assert!(read::<ChatDecoder>(beats().take(5).chain(once(&chat_stream()))).is_ok());
        assert_eq!(read::<ChatDecoder>(beats()), Err(Fault::Stalled(STALL * 6)));
    }
}

#[test]
fn an_endless_event_body_or_reply_is_cut_off() {
    let endless = |piece: String| stream::repeat(Bytes::from(piece)).map(Ok);
    let filler = "x".repeat(1 << 20);
    let text = events([json!({"choices": [{"delta": {"content": filler}}]})]);
    let blocks = events([json!({"type": "content_block_start", "content_block": {"type": "text"}})]);
    assert_eq!(read::<ChatDecoder>(once("data: ").chain(endless(filler.clone()))), Err(Fault::TooLarge));
    assert_eq!(read::<ChatDecoder>(once("{\"").chain(endless(filler))), Err(Fault::TooLarge));
    assert_eq!(read::<ChatDecoder>(endless(text)), Err(Fault::TooLarge));
    assert_eq!(read::<MessageDecoder>(endless(blocks)), Err(Fault::TooLarge));
}

#[test]
fn a_server_that_speaks_something_else_is_not_asked_again() {
    let anthropic = events([json!({"type": "message_start"})]);
    for body in ["\n<!doctype html>", "Ollama is running", "{\"status\": \"ok\"}", "[1]", &anthropic] {
        assert!(matches!(decode::<ChatDecoder>(body), Err(Fault::NotThisApi(_))), "{body}");
    }
    assert!(matches!(decode::<MessageDecoder>(&chat_stream()), Err(Fault::NotThisApi(_))));
}

fn verdict(fault: &Fault) -> (&'static str, bool) {
    (fault.explain(&Subject { provider: "p", name: "m", url: "u" }).code, fault.may_pass())
}

#[test]
fn an_untrusted_certificate_has_its_own_way_out() {
    let fault = Fault::Unreachable(rustls::Error::from(rustls::CertificateError::UnknownIssuer).to_string());
    assert!(fault.explain(&Subject { provider: "p", name: "m", url: "u" }).way_out.contains("SSL_CERT_FILE"));
}

#[test]
fn a_model_that_needs_the_responses_api_has_its_own_way_out() {
    let said = "To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
    let fault = Fault::Refused(Refusal::new(Some(400), said, None));
    let way_out = fault.explain(&Subject { provider: "p", name: "m", url: "u" }).way_out;
    assert_eq!(way_out, "set `api = \"openai-responses\"` under [providers.p]");
}

#[test]
fn an_error_inside_a_200_is_judged_like_any_other() {
    for (body, expected) in [
        (r#"data: {"type":"error","error":{"type":"overloaded_error"}}"#, ("provider_error", true)),
        (r#"data: {"choices":[{"error":{"code":429,"message":"slow"}}]}"#, ("rate_limited", true)),
        (r#"data: {"object":"error","message":"maximum context length is 8","code":400}"#, ("context_full", false)),
        (r#"data: {"choices":[{"finish_reason":"error"}]}"#, ("provider_error", true)),
        ("event: error\ndata: out of memory", ("provider_error", true)),
        (r#"{"error":{"type":"authentication_error"}}"#, ("invalid_key", false)),
    ] {
        assert_eq!(verdict(&decode::<ChatDecoder>(body).unwrap_err()), expected, "{body}");
    }
}

#[test]
fn only_refusals_that_may_heal_are_retried() {
    for (status, body, expected) in [
        (400, r#"[{"error":{"message":"Please pass a valid API key"}}]"#, ("invalid_key", false)),
        (400, r#"{"error":{"message":"Your credit balance is too low"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"code":"insufficient_quota"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"code":"billing_not_active"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"code":"credit_balance_exhausted"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"code":"organization_usage_limit_exceeded"}}"#, ("no_quota", false)),
        (400, r#"{"error":{"code":"billing_hard_limit_reached"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"type":"exceeded_current_quota_error"}}"#, ("no_quota", false)),
        (429, r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#, ("no_quota", false)),
        (429, r#"[{"error":{"message":"You exceeded your current quota, retry in 9s"}}]"#, ("rate_limited", true)),
        (404, r#"{"error":"model 'm' not found"}"#, ("model_not_found", false)),
        (404, "404 page not found", ("request_refused", false)),
        (400, r#"{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}"#, ("context_full", false)),
        (500, r#"{"error":{"message":"Context size has been exceeded."}}"#, ("context_full", false)),
        (400, r#"{"error":{"type":"exceed_context_size_error","n_ctx":8}}"#, ("context_full", false)),
        (400, "The decoder prompt (length 9) is longer than the maximum model length of 8.", ("context_full", false)),
        (400, r#"{"error":"prompt too long; exceeded max context length by 1 tokens"}"#, ("context_full", false)),
        (400, "This endpoint's maximum context length is 8 tokens.", ("context_full", false)),
        (400, "input length and `max_tokens` exceed context limit: 7 + 2 > 8", ("context_full", false)),
        (403, "", ("access_denied", false)),
        (503, r#"{"error":{"message":"Loading model"}}"#, ("provider_error", true)),
        (502, "<html>Bad Gateway</html>", ("provider_error", true)),
        (501, "", ("request_refused", false)),
    ] {
        assert_eq!(verdict(&Fault::Refused(Refusal::new(Some(status), body, None))), expected, "{body}");
    }
}

#[test]
fn a_request_gives_up_only_what_the_provider_names() {
    let none = Concessions::default();
    for (said, expected) in [
        ("use /v1/responses or set reasoning_effort to 'none'.", Concessions { no_reasoning: true, ..none }),
        ("Unrecognized request argument: stream_options", Concessions { no_stream_options: true, ..none }),
        ("messages.1.content.0: Invalid `signature` in `thinking`", Concessions { no_opaque_fields: true, ..none }),
        ("'messages.2': property 'reasoning_content' is unsupported", Concessions { no_opaque_fields: true, ..none }),
        (
            "Your organization must be verified to generate reasoning summaries.",
            Concessions { no_summary: true, ..none },
        ),
        (r#"{"error":{"code":"invalid_encrypted_content"}}"#, Concessions { no_opaque_fields: true, ..none }),
        ("Missing `reasoning_content` field in messages", Concessions { stand_in_reasoning: true, ..none }),
        (
            "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified",
            Concessions { no_opaque_fields: true, ..none },
        ),
        (
            "messages.1.content.0.thinking: each thinking block must contain thinking",
            Concessions { no_opaque_fields: true, ..none },
        ),
        (
            "The final block in an assistant message cannot be `thinking`.",
            Concessions { no_opaque_fields: true, ..none },
        ),
        ("Missing required parameter: 'messages'.", none),
    ] {
        assert_eq!(Refusal::new(Some(400), said, None).concede(none), expected, "{said}");
    }
}

#[test]
fn claude_behind_a_gateway_is_asked_to_cache() {
    for encode in [super::chat::encode as Encoder, super::responses::encode] {
        let asked = |name| encoded(encode, name, "", &Context::default())["cache_control"].clone();
        assert_eq!(asked("anthropic/claude-sonnet-5.6"), json!({"type": "ephemeral"}));
        assert_eq!(asked("qwen/qwen3-coder"), Value::Null);
    }
}

#[test]
fn only_openais_own_server_is_taken_to_speak_responses() {
    let folder = tempfile::tempdir().unwrap();
    let api = |settings, base_url: Option<&str>| {
        let environment = base_url.map(|url| ("OPENAI_BASE_URL".to_owned(), url.to_owned())).into_iter().collect();
        Setup::find("openai", &Home::at(folder.path()), &toml::from_str(settings).unwrap(), &environment).unwrap().api
    };
    assert_eq!(api("", None), Api::OpenaiResponses);
    assert_eq!(api("", Some("https://api.openai.com/v1/")), Api::OpenaiResponses);
    assert_eq!(api("", Some("http://127.0.0.1:1/v1")), Api::OpenaiChat);
    assert_eq!(api("providers.openai.api = 'openai-responses'", Some("http://127.0.0.1:1/v1")), Api::OpenaiResponses);
}

#[test]
fn each_api_gets_the_pictures_of_prompts_and_results_in_a_form_that_it_takes() {
    let picture = |data: &str| vec![Image { media_type: "image/gif".into(), data: data.into() }];
    let call = |id: &str| Block::Call { id: id.into(), name: "f".into(), input: json!({}), extra: Default::default() };
    let result =
        |id: &str, images| Message::Result { call_id: id.into(), output: "ok".into(), is_error: false, images };
    let messages = vec![
        Message::User { text: "look".into(), images: picture("R0lGODAA") },
        Message::Assistant { blocks: vec![call("a"), call("b")] },
        result("a", picture("R0lGODBB")),
        result("b", Vec::new()),
    ];
    let context = Context { messages, ..Context::default() };
    let model = kit::Model::start([kit::says("seen")]);
    let encoders: [Encoder; 3] = [super::anthropic::encode, super::chat::encode, super::responses::encode];
    for (api, encode) in kit::Api::ALL.into_iter().zip(encoders) {
        assert_eq!(model.call(api).json(encoded(encode, "m", "", &context)).send().status, 200, "{api:?}");
        let request = model.last_request();
        assert_eq!(request.images(), ["data:image/gif;base64,R0lGODAA", "data:image/gif;base64,R0lGODBB"]);
        assert_eq!(request.tool_results(), ["ok", "ok"]);
    }
}
