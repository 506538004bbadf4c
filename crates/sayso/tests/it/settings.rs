//! The settings file and the providers' keys, as the running program takes them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use sayso_server::home::Home;
use sayso_server::provider::keys;
use sayso_testkit::*;

const LOCAL: &str = "[providers.local]\napi = 'openai-chat'\nbase_url = '{model_url}/v1/'\napi_key_env = 'LOCAL_KEY'\n";

fn provider(world: &World, name: &str) -> Value {
    let status = world.get("/status").ok();
    status["providers"].as_array().unwrap().iter().find(|provider| provider["name"] == name).unwrap().clone()
}

/// Waits until the turn stands still for lack of settings, and gives what the person is told.
fn lack(turn: &Turn) -> String {
    let waiting = turn.wait_for_event("turn_waiting");
    assert_eq!(waiting["code"], "not_configured");
    assert_eq!(turn.session.get()["waiting_for"], "provider");
    text(&waiting["message"]).to_owned()
}

#[test]
fn a_key_alone_picks_a_model() {
    for (api, model) in [
        (Api::Anthropic, "anthropic/claude-sonnet-5-6"),
        (Api::OpenAi, "openai/gpt-5.5"),
        (Api::Responses, "openai/gpt-6.2-sol"),
    ] {
        let world = World::builder([says("hi")]).api(api).start();
        assert_eq!(world.prompt("go").wait_for_answer(), "hi");
        assert_eq!(world.session().get()["model"], model);
    }
}

#[test]
fn an_unknown_model_is_asked_with_its_own_options() {
    let options = "[models.'local/org/new']\nmax_output_tokens = 99\neffort = 'low'\nextra_body.temperature = 0.5";
    let settings = format!("model = 'local/org/new'\n{LOCAL}{options}");
    let world = World::builder([says("hi")]).settings(&settings).env("LOCAL_KEY", format!("{MODEL_KEY}\r\n")).start();
    assert_eq!(world.prompt("go").wait_for_answer(), "hi");
    let body = world.model.last_request().body;
    let sent = ["model", "max_tokens", "reasoning_effort", "temperature"].map(|field| body[field].clone());
    assert_eq!(json!(sent), json!(["org/new", 99, "low", 0.5]));
}

#[test]
fn a_provider_that_names_no_key_is_sent_none() {
    let settings = "model = 'local/m'\n[providers.local]\napi = 'anthropic'\nbase_url = '{model_url}'";
    let world = World::builder([says("hi")]).settings(settings).start();
    world.prompt("go").wait_for_turn_end();
    let headers = world.model.last_request().headers;
    assert_eq!((headers.get("x-api-key"), headers.get("authorization")), (None, None));
    assert_eq!(provider(&world, "local")["key"], "not_needed");
}

#[test]
fn a_misspelt_provider_is_refused_with_the_likely_one() {
    let world = World::with_model([]);
    let refusal = world.post("/sessions", json!({"model": "antropic/x"}));
    assert!([400, 422].contains(&refusal.status));
    assert!(text(&refusal.json["error"]["hint"]).ends_with("did you mean `anthropic`?"), "{}", refusal.text);
}

#[test]
fn a_file_saved_on_windows_loads() {
    let mut world = World::builder([]).without_daemon();
    let file = world.home().join("config.toml");
    let windows =
        format!("\u{feff}model = 'openai/café'\n{}", fs::read_to_string(&file).unwrap()).replace('\n', "\r\n");
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(&file, bytes).unwrap();
        world.start_daemon();
        assert_eq!(world.get("/status").ok()["default_model"], "openai/café");
        world.terminate_daemon();
    }
}

#[test]
fn a_broken_file_stops_start_up_and_names_its_line() {
    let world = World::builder([]).without_daemon();
    for (settings, cause, hint) in [
        ("[turns]\nmax_stpes = 3", "line 2: `turns.max_stpes` is not a setting", "did you mean `max_steps`?"),
        ("[policy]\ndeny = [\n'read(.env)',\n'shel(rm *)',\n]", "line 4: `policy.deny`", "shell"),
        ("[providers.openai]\napi_key = 'sk-hush'", "line 2: `providers.openai.api_key`", "sayso login"),
        ("\nmodel = sk-hush", "line 2: `model` is not valid TOML", "name = \"text\""),
    ] {
        world.write_settings(settings);
        for command in [&["serve"][..], &["run", "go"]] {
            let said = world.cli(command).run().expect(2).stderr;
            assert!(said.contains(&format!("config.toml, {cause}")) && said.contains(hint), "{said}");
            assert!(!said.contains("hush"), "{said}");
        }
    }
}

#[test]
fn a_change_applies_at_once_and_a_broken_one_changes_nothing() {
    let world = World::with_model([]);
    let status = || world.get("/status").ok();
    world.write_settings("model = 'anthropic/one'");
    assert_eq!(status()["default_model"], "anthropic/one");

    world.write_settings("model = 'anthropic/two'\n[policy]\ndeny = ['shell(']");
    assert_eq!(status()["default_model"], "anthropic/one");
    assert!(text(&status()["settings_error"]).contains("line 3"));
    wait_until("the fault to be logged", || world.logs().contains("line 3"));
    assert_eq!(world.logs().matches("line 3").count(), 1);

    world.write_settings("model = 'anthropic/two'");
    assert_eq!((&status()["default_model"], &status()["settings_error"]), (&json!("anthropic/two"), &Value::Null));
}

#[test]
fn after_a_restart_with_no_key_the_answer_is_kept_and_the_turn_waits_for_one() {
    let script = [calls_shell("echo x >> runs"), says("done")];
    let mut world = World::builder(script).settings("[providers.anthropic]\nbase_url = '{model_url}'").start();
    let request = world.prompt("go").wait_for_request();
    world.remove_env("ANTHROPIC_API_KEY");
    world.kill_and_restart_daemon();

    let turn = world.approve(&request);
    assert!(lack(&turn).contains("sayso login anthropic"));
    world.cli(&["login", "anthropic"]).stdin(format!("{MODEL_KEY}\n")).run().ok();
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!((world.read("runs").as_str(), turn.events_of("turn_waiting").len()), ("x\n", 1));
}

#[test]
fn a_turn_waits_for_a_provider_that_left_the_settings() {
    let world = World::builder([says("hi")]).settings(LOCAL).env("LOCAL_KEY", MODEL_KEY).start();
    let session = world.new_session(json!({"model": "local/m"}));
    world.write_settings("");
    let turn = session.prompt("go");
    assert!(lack(&turn).contains("add [providers.local] to"));
    world.write_settings(LOCAL);
    assert_eq!(turn.wait_for_answer(), "hi");
}

#[test]
fn a_stored_key_beats_the_environment_and_stays_with_its_server() {
    let own_server = Model::start([says("from its own server")]);
    let world = World::builder([]).env("ANTHROPIC_API_KEY", "sk-another-key").start();
    let home = Home::at(&world.home());
    keys::store(&home, "anthropic", MODEL_KEY, Some(&own_server.url())).unwrap();
    assert_eq!(world.prompt("go").wait_for_answer(), "from its own server");
    assert_eq!(provider(&world, "anthropic")["key_fingerprint"], keys::fingerprint(MODEL_KEY));
    assert_eq!(fs::metadata(world.home().join("keys/anthropic.json")).unwrap().permissions().mode() & 0o777, 0o600);

    keys::store(&home, "anthropic", MODEL_KEY, None).unwrap();
    assert_eq!(provider(&world, "anthropic")["base_url"], world.model.url());
    assert!(keys::remove(&home, "anthropic").unwrap());
    assert_eq!(provider(&world, "anthropic")["key"], "environment");
    assert_eq!(world.model.connections(), 0);
}

#[test]
fn a_key_or_address_that_cannot_be_sent_is_named() {
    for (variable, value) in [("ANTHROPIC_API_KEY", "“sk-hush”"), ("ANTHROPIC_BASE_URL", "hush")] {
        let world = World::builder([]).settings("model = 'anthropic/m'").env(variable, value).start();
        let told = lack(&world.prompt("go"));
        assert!(told.contains(variable) && !told.contains("hush"), "{told}");
    }
}
