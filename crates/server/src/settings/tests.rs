use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;
use proptest::test_runner::RngSeed::Fixed;

use super::*;

const SAMPLE: &str = r#"model = "local/org/qwen3-coder"

[server]
listen = "127.0.0.1:7297"
public_url = "https://box.example.net/sayso/"
allowed_hosts = ["box.lan", "[::1]:7297"]

[providers.local]  # café
api = "openai-chat"
base_url = "http://127.0.0.1:8080/v1"
api_key_env = "LOCAL_KEY"

[models."local/org/qwen3-coder"]
extra_body = { temperature = 0.2 }

[policy]
deny = ["read(**/.env)"]
"#;

fn load(bytes: &[u8]) -> Result<Settings, SettingsError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("config.toml"), bytes).unwrap();
    Settings::load(&Home::at(folder.path()))
}

fn complaint(text: &str) -> String {
    Settings::parse(Path::new("config.toml"), text).unwrap_err().with_hint()
}

#[test]
fn a_file_loads_the_same_from_any_editor() {
    let plain = load(SAMPLE.as_bytes()).unwrap();
    assert_eq!(plain.providers["local"].api, Some(Api::OpenaiChat));
    assert_eq!(plain.models["local/org/qwen3-coder"].extra_body["temperature"], 0.2);
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    for bytes in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(load(&bytes).unwrap(), plain);
    }
}

#[test]
fn the_manuals_examples_load() {
    for page in [include_str!("../../../../docs/settings.md"), include_str!("../../../../docs/models.md")] {
        let examples = page.split("```toml").skip(1).filter_map(|rest| rest.split("```").next());
        assert_ne!(load(examples.collect::<String>().as_bytes()).unwrap(), Settings::default());
    }
}

#[test]
fn a_file_that_is_not_settings_is_refused() {
    let cause = |bytes: &[u8]| load(bytes).unwrap_err().to_string();
    assert!(cause(b"\n# caf\xe9").ends_with("config.toml: line 2 is not UTF-8"));
    assert!(cause(b"m\0o\0").ends_with("UTF-16 with no byte order mark"));
    assert!(cause(b"\xff\xfem\0o").ends_with("does not go on so"));
    assert!(cause(&vec![b'#'; (4 << 20) + 1]).ends_with("larger than 4 MiB"));
}

#[test]
fn a_misspelt_key_is_named_with_its_line() {
    assert_eq!(
        complaint("\r\n[turns]\r\nmax_stpes = 3\r\n"),
        "config.toml, line 3: `turns.max_stpes` is not a setting; did you mean `max_steps`?"
    );
    assert_eq!(complaint("\n[polcy]"), "config.toml, line 2: `polcy` is not a setting; did you mean `policy`?");
}

#[test]
fn a_wrong_value_is_named_with_its_line() {
    for (text, expected) in [
        ("model = 'gpt'", "line 1: `model` must be provider/model"),
        ("model = 'antropic/x'", "did you mean `anthropic`?"),
        ("model = gpt", "line 1: `model` is not valid TOML"),
        ("model = “a/b”", "curly quotes"),
        (
            "```toml\n",
            "line 1: this line is not valid TOML: key with no value, expected `=`; remove the Markdown fence",
        ),
        ("[policy]\ndeny = ['read(x)'\n'read(y)']", "missing comma or ]"),
        ("server = ['127.0.0.1:1']", "line 1: `server` must be a table"),
        ("\n[[providers.x]]", "line 2: `providers.x` must be a table"),
        ("[server]\nmodel = 'openai/x'", "move it to the top"),
        ("[server]\nlisten = '7297'", "line 2: `server.listen` must be an address and a port"),
        ("[server]\npublic_url = 'box.lan:80'", "line 2: `server.public_url` is not an HTTP address"),
        ("[server]\nallowed_hosts = [\n'a',\n'http://b']", "line 4: `server.allowed_hosts` must hold host names"),
        ("\n[providers.x]\napi = 'anthropic'", "line 2: `providers.x` has no `base_url`"),
        ("[providers.x]\napi = 'openai'", "line 2: `providers.x.api` has an unknown value"),
        ("[providers.x]\napi = 'anthropic'\nbase_url = 'http://x/v1/'", "remove /v1 from its end"),
        ("[models.'openai/x']\nextra_body.stream = false", "line 2: `models.\"openai/x\".extra_body.stream` is"),
        ("[turns]\nmax_steps = 0", "line 2: `turns.max_steps` cannot be 0; use 1 to 1000000"),
        ("[turns]\nmax_steps = -1", "line 2: `turns.max_steps` must be a whole number"),
        ("[turns]\nbudget_usd = nan", "line 2: `turns.budget_usd` cannot be NaN"),
        ("[turns]\nbudget_usd = '$5'", "line 2: `turns.budget_usd` must be a number"),
        ("[models.'openai/x']\nprice.input = 1", "line 2: `models.\"openai/x\".price` has no `output`"),
        ("[models.'openai/x']\nprice = {input = 1, output = -1}", "price.output` cannot be -1"),
        ("[projects.app]", "line 1: `projects.app` must be named by an absolute path"),
        ("[projects.'/a']\ncopy = ['../x']", "line 2: `projects.\"/a\".copy` must hold paths inside"),
        ("[containers]\nimages = ['--privileged']", "line 2: `containers.images` must hold names of images"),
        ("[shell]\npass_env = 'A'", "line 2: `shell.pass_env` must be a list"),
        ("[shell]\npass_env = ['OPENAI_API_KEY']", "names a provider's key"),
        ("[agents.mine]", "line 1: `agents.mine` has no `command`"),
        ("[agents.builtin]\ncommand = ['x']", "`agents.builtin` is the name of Sayso's own agent"),
        ("[agents.'a b']\ncommand = ['x']", "is not an agent's name"),
        ("[agents.work]\npreset = 'cluade'", "line 2: `agents.work.preset` is not a preset; did you mean `claude`?"),
        ("[agents.gemini]\ncommand = 'gemini --acp'", "line 2: `agents.gemini.command` must be a list"),
        ("[agents.gemini]\ncommand = ['gemini --acp']", "give each argument by itself"),
        ("[agents.gemini]\ncommand = []", "`agents.gemini.command` cannot be run"),
        ("[agents.mine]\ncommand = ['./agent']", "`agents.mine.command` has a relative path"),
        ("[agents.claude]\npass_env = ['SAYSO_TOKEN']", "which no agent gets"),
        ("[agents.claude]\nenv = { A = 1 }", "line 2: `agents.claude.env.A` must be text"),
        ("[agents.claude]\nstate = ['~/']", "`agents.claude.state` must hold the agent's own folders"),
        ("[agents.claude]\nunload_after_seconds = 0", "`agents.claude.unload_after_seconds` cannot be 0"),
        ("[policy]\ndeny = [\n'read(x)',\n7]", "line 4: `policy.deny` must be text"),
        ("[sandbox]\nwritable = ['cache']", "line 2: `sandbox.writable` must hold full paths"),
        ("[sandbox]\nforward_in = [70000]", "line 2: `sandbox.forward_in` must be a port"),
        ("[workspaces]\nroots = ['~/x']", "line 2: `workspaces.roots` must hold absolute paths"),
        ("\"\\u001b[2J\" = 1", "`\"\\u{1b}[2J\"` is not a setting"),
    ] {
        assert!(complaint(text).contains(expected), "{text:?} gave {:?}", complaint(text));
    }
}

#[test]
fn a_broken_mcp_server_is_left_out_and_named() {
    for (entry, expected) in [
        ("[mcp.bad]\ncomand = ['x']", "line 4: `mcp.bad.comand` is not a setting; did you mean `command`?"),
        ("[mcp.bad]\ncommand = 'x y'", "line 4: `mcp.bad.command` must be a list"),
        ("[mcp.bad]", "line 3: `mcp.bad` has no `command` or `url`"),
        ("[mcp.bad]\ncommand = ['x']\nurl = 'http://x'", "line 3: `mcp.bad` has both"),
        ("[mcp.a__b]\ncommand = ['x']", "line 3: `mcp.a__b` is not a server's name"),
        ("[mcp.bad]\nurl = 'http://x'\nheaders.a = \"b\\nc\"", "line 5: `mcp.bad.headers.a` is not an HTTP header"),
        ("[mcp]\nbad = 1", "line 4: `mcp.bad` must be a table"),
    ] {
        let settings =
            load(format!("[mcp.good]\ncommand = ['x']\n{entry}\n[turns]\nmax_steps = 7").as_bytes()).unwrap();
        assert_eq!((Vec::from_iter(settings.mcp.keys()), settings.turns.max_steps), (vec![&"good".to_owned()], 7));
        assert!(matches!(&settings.warnings[..], [only] if only.contains(expected)), "{:?}", settings.warnings);
    }
}

#[test]
fn a_pasted_key_is_never_repeated() {
    for key in ["sk-ant-hush", "gsk_hush4567890123456789012"] {
        for place in [
            "KEY",
            "KEY = 1",
            "model = 'KEY'",
            "model = KEY",
            "api_key = 'KEY'",
            "[providers.openai]\napi = 'KEY'",
            "[providers.openai]\napi_key_env = 'KEY'",
            "[providers.openai]\nbase_url = 'KEY'",
            "[providers]\nopenai = 'KEY'",
            "[shell]\npass_env = ['A=KEY']",
            "[turns]\nmax_steps = 'KEY'",
        ] {
            let said = complaint(&place.replace("KEY", key));
            assert!(!said.contains("hush"), "{said}");
        }
    }
}

#[test]
fn a_repository_may_set_rules_and_nothing_else() {
    assert_eq!(project_rules("\u{feff}[policy]\nask = ['shell(git push *)']").unwrap().ask.len(), 1);
    assert_eq!(
        project_rules("[sandbox]\nwritable = ['/']").unwrap_err(),
        ".sayso/config.toml, line 1: `sandbox` is not a setting; the choices here are `policy`"
    );
}

#[test]
fn live_settings_follow_the_file_and_outlast_a_broken_one() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    let live = Live::open(&home).unwrap();
    assert_eq!(live.current().turns.max_steps, 500);
    for steps in 1..10 {
        fs::write(home.settings_file(), format!("turns.max_steps = {steps}")).unwrap();
        assert_eq!(live.current().turns.max_steps, steps);
    }
    fs::write(home.settings_file(), "turns.max_steps = ").unwrap();
    assert_eq!(live.current().turns.max_steps, 9);
    assert!(live.error().unwrap().contains("line 1"));
    fs::remove_file(home.settings_file()).unwrap();
    assert_eq!((live.current().turns.max_steps, live.error()), (500, None));
}

const PASTED_KEY: &str = "sk-a1b2c3d4e5f6g7h8i9j0k1l2";

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_decoded_alike_from_each_encoding(characters in vec(prop::char::range('\x01', char::MAX), 0..12)) {
        let text: String = characters.into_iter().collect();
        let marked = format!("\u{feff}{text}");
        let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
        for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            prop_assert_eq!(decode(&bytes), Ok(text.clone()));
            prop_assert_ne!(decode(&bytes[..bytes.len() - 1]), Ok(text.clone()));
        }
    }

    #[test]
    fn a_complaint_about_a_damaged_file_has_a_line_and_no_key_or_control_character(
        at: Index,
        lost in 0..12_usize,
        strays in vec(select(&[
            "\"", "\n", "\r", "=", ".", "[", "{a=", "é", "\\u001b", "\x1b", "-1", PASTED_KEY,
        ]), 0..4),
        times in select(&[1_usize, 1, 1, 1, 200]),
    ) {
        let (mut text, at) = (SAMPLE.to_owned(), at.index(SAMPLE.len()));
        let [start, end] = [at, at + lost].map(|at| SAMPLE.floor_char_boundary(at));
        text.replace_range(start..end, &strays.concat().repeat(times));
        if let Err(error) = Settings::parse(Path::new("f"), &text) {
            let told = error.with_hint();
            let line = told.strip_prefix("f, line ").and_then(|rest| rest.split(':').next()?.parse().ok());
            prop_assert!(line.is_some_and(|line| (1..=text.split('\n').count()).contains(&line)), "{}", told);
            prop_assert!(!told.contains(&PASTED_KEY[3..]) && !told.contains(char::is_control), "{}", told);
        }
    }
}
