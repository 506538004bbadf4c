//! What each kind of target is sent, and what is said of one that cannot work.

use sayso_testkit::*;

use super::{standings, target};

const HOSTILE: &str = "<!channel> @here <https://example.net|a> $(touch pwned) \x1b[2J\r\nX-Actions: view, é";

fn world_asking(settings: &str) -> World {
    let question = json!({"questions": [{"question": HOSTILE, "options": []}]});
    let world = World::builder([calls("ask_user", question)]).settings(settings).start();
    world.new_session(json!({"title": "é <@U1>"})).prompt("go").wait_for_request();
    world
}

#[test]
fn a_sessions_words_stay_text_in_slack_and_ntfy() {
    let hook = Receiver::start();
    let settings = target("slack", &hook.url("/slack"), 0, "")
        + &target("ntfy", &hook.url("/topic"), 0, "")
        + &target("ntfy", &hook.url("/terse"), 0, "details = false");
    let world = world_asking(&settings);
    let link = format!("{}/ui/#/interactions/{}", world.url(), text(&world.pending()[0]["interaction_id"]));

    let slack = hook.wait_for("/slack", 1).text();
    let rest = slack.replace(&format!("<{link}|Open in Sayso>"), "");
    assert!(rest.len() < slack.len() && rest.contains("&lt;!channel&gt;"), "{slack}");
    assert!(!rest.contains(['<', '>']) && !rest.contains("@here") && !rest.contains("\\u001b"), "{slack}");

    let ntfy = hook.wait_for("/topic", 1);
    assert_eq!((ntfy.header("click"), ntfy.headers.get("x-actions")), (&*link, None));
    assert_eq!(ntfy.text(), HOSTILE.replace('\x1b', "�").replace('\r', ""));
    let terse = hook.wait_for("/terse", 1);
    assert_eq!((terse.header("title"), &*terse.text()), ("Sayso", "Question"));
    assert!(!format!("{slack}{ntfy:?}").contains(&world.token()));
}

#[test]
fn a_command_gets_the_event_and_the_words_but_no_key() {
    let script = "cd {root}/out; cat > event; env > env; printf %s \"$SAYSO_NOTIFY_BODY\" > draft; mv draft body";
    let world =
        world_asking(&format!("[[notify]]\nkind = 'command'\nafter_seconds = 0\ncommand = ['bash', '-c', '{script}']"));
    world.wait_for_file("../out/body");
    assert_eq!(world.read("../out/body"), HOSTILE.replace('\x1b', "�").replace('\r', ""));
    assert_eq!(world.read("../out/event").parse::<Value>().unwrap()["interaction"], world.pending()[0]);
    let environment = world.read("../out/env");
    assert!(environment.contains("SAYSO_NOTIFY_TITLE=Question: é <@U1>\n") && !environment.contains(MODEL_KEY));
    assert!(!world.exists("../out/pwned"));
}

#[test]
fn a_test_says_of_each_target_whether_it_works_and_why_not() {
    let (hook, closed) = (Receiver::start(), Port::reserve());
    let command =
        |name, script| format!("[[notify]]\nkind = 'command'\nname = '{name}'\ncommand = ['bash', '-c', '{script}']\n");
    let settings = [
        target("ntfy", &hook.url("/topic"), 20, "secret_file = 'ntfy.token'"),
        target("slack", &format!("http://{}/hook", closed.address), 20, ""),
        target("webhook", &hook.url("/unset"), 20, "secret_env = 'UNSET'"),
        target("webhook", &hook.url("/garbled"), 20, "secret_file = 'ntfy.token'"),
        command("fails", "echo no display >&2; exit 3"),
        command("hangs", "sleep 300 & echo $! > {root}/out/pid; wait"),
    ];
    let world = World::builder([]).settings(&settings.concat()).start();
    world.write(world.home().join("ntfy.token"), "\u{feff}tk_abc\r\n");
    assert!(text(&standings(&world, "error")[2]).contains("no UNSET"));
    let told = world.cli(&["notify", "test"]).run().expect(1).stdout;
    let causes = ["ntfy: sent", "refused", "no UNSET", "not `whsec_`", "3: no display", "within 10 seconds"];
    assert!(told.lines().count() == 6 && told.lines().zip(causes).all(|(line, cause)| line.contains(cause)), "{told}");
    assert_eq!(hook.wait_for("/topic", 1).header("authorization"), "Bearer tk_abc");
    assert!(hook.received("/unset").is_empty() && hook.received("/garbled").is_empty());
    wait_until("what the hanging command started to end", || {
        !is_alive(world.read("../out/pid").trim().parse().unwrap())
    });
    assert_eq!(world.cli(&["notify", "test", "ntfy"]).run().ok(), "✓ ntfy: sent\n");
}

#[test]
fn a_fault_in_a_target_is_named_with_its_line_and_the_way_out() {
    let world = World::builder([]).without_daemon();
    let slack = "[[notify]]\nkind = 'slack'\nurl = 'https://example.net/a'\n";
    for (settings, expected) in [
        ("[notify]\nkind = 'slack'", "double brackets"),
        ("[[notify]]\nkind = 'slak'", "did you mean `slack`?"),
        ("[[notify]]\nkind = 'slack'", "line 1: `notify` has no `url`"),
        ("[[notify]]\nkind = 'command'\ncommand = 'say hi'", "line 3: `notify.command` must be a list"),
        ("[[notify]]\nkind = 'ntfy'\nurl = 'https://example.net'", "names no topic"),
        (&format!("{slack}secret = 'whsec_abc'"), "`secret_file`"),
        (&format!("{slack}secret_env = 'A'"), "line 4: `notify.secret_env` is not for the kind `slack`"),
        (&format!("{slack}after_seconds = 90000"), "use 0 to 86400"),
        (&format!("{slack}{slack}name = 'slack'"), "line 7: `notify.name` is that of another target"),
    ] {
        world.write_settings(settings);
        let told = world.cli(&["serve"]).run().expect(2).stderr;
        assert!(told.contains(expected) && !told.contains("whsec_abc"), "{settings}: {told}");
    }
}
