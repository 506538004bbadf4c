//! The official SDKs read the scripted model, so what Sayso is tested on is what the providers send.

use sayso_testkit::*;

use crate::python;

fn converse(world: &World, api: Api, prompts: &[&str]) -> Value {
    let sdk = match api {
        Api::Anthropic => "anthropic",
        Api::OpenAi => "openai",
        Api::Responses => "responses",
    };
    python(world, "sdks.py").args([sdk]).args(prompts).run().json()
}

#[test]
fn the_sdks_read_thinking_text_and_calls_and_are_understood_in_return() {
    for (api, calling, done) in [
        (Api::Anthropic, "tool_use", "end_turn"),
        (Api::OpenAi, "tool_calls", "stop"),
        (Api::Responses, "completed", "completed"),
    ] {
        let first = thinks("Two things.").says("Voilà 🙂").calls_shell("ls").calls_shell("pwd").in_deltas(5);
        let world = World::builder([first, says("done")]).api(api).without_daemon();

        let calls = json!([["shell", {"command": "ls"}], ["shell", {"command": "pwd"}]]);
        let usage = [INPUT_TOKENS, OUTPUT_TOKENS];
        let replies = json!([
            {"thinking": "Two things.", "text": "Voilà 🙂", "calls": calls, "stop": calling, "usage": usage},
            {"thinking": "", "text": "done", "calls": [], "stop": done, "usage": usage},
        ]);
        assert_eq!(converse(&world, api, &["go"]), json!([{"replies": replies}]));
        assert_eq!(world.model.last_request().tool_results(), ["ran", "ran"]);
    }
}

#[test]
fn the_sdks_raise_their_own_errors_for_the_models_failures() {
    for (api, in_stream) in
        [(Api::Anthropic, "APIStatusError"), (Api::OpenAi, "APIError"), (Api::Responses, "APIError")]
    {
        let script = Script::when("limited", [fails(429, "Slow down")])
            .or_when("broken", [fails(500, "Our fault")])
            .or_when("overloaded", [says("half").overloaded_after(1)]);
        let mut world = World::builder(script).api(api).without_daemon();
        let assert_raises = |report: &Value, error: &str, words: &str| {
            assert!(report["error"] == error && text(&report["message"]).contains(words), "{api:?}: {report}");
        };

        let reports = converse(&world, api, &["limited", "broken", "overloaded", ""]);
        assert_raises(&reports[0], "RateLimitError", "Slow down");
        assert_raises(&reports[1], "InternalServerError", "Our fault");
        assert_raises(&reports[2], in_stream, "Overloaded");
        assert_raises(&reports[3], "BadRequestError", "empty");
        assert_eq!(world.model.take_rejections().len(), 1);

        world.set_env("ANTHROPIC_API_KEY", "wrong");
        world.set_env("OPENAI_API_KEY", "wrong");
        assert_raises(&converse(&world, api, &["go"])[0], "AuthenticationError", "key");
    }
}
