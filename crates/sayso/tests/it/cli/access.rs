//! Tokens and named servers. Each "remote" is a second world on loopback.

use super::*;

#[test]
fn a_token_is_shown_once_works_and_can_be_revoked() {
    let world = World::with_model([]);
    let made = world
        .cli(&["token", "create", "--owner", "ada", "--role", "viewer", "--name", "phone", "--expires", "30d"])
        .run()
        .ok();
    let secret = made.trim();
    let status = || world.cli(&["status"]).env("SAYSO_URL", world.url()).env("SAYSO_TOKEN", secret).run();
    assert_has(&status().ok(), &["ada (viewer)"]);

    let listed = world.cli(&["token", "list"]).run().ok();
    assert_has(&listed, &["viewer", "in 29d", "phone"]);
    assert!(!listed.contains(secret));
    let id = &listed.lines().find(|line| line.contains("phone")).unwrap()[..8];
    world.cli(&["token", "revoke", id]).run().ok();
    assert_has(&status().expect(1).stderr, &["error: ", "hint: set SAYSO_TOKEN"]);
}

#[test]
fn a_remote_is_added_used_and_removed() {
    let (laptop, server) = (World::builder([]).without_daemon(), World::with_model([calls_shell("true"), says("ok")]));
    let request = server.prompt("go").wait_for_request();
    let id = short(&request["interaction_id"]);
    let add = |token: &str| laptop.cli(&["remote", "add", "box", &format!("{}/", server.url())]).stdin(token).run();
    assert_has(&add("wrong").expect(1).stderr, &["nothing was stored"]);
    assert_has(&laptop.cli(&["--remote", "box", "inbox"]).run().expect(2).stderr, &["no remote named `box`"]);

    assert_has(&add(&server.token()).ok(), &["as local (admin)"]);
    assert_has(
        &laptop.cli(&["approve", "--remote", "box"]).run().expect(3).stderr,
        &[&format!("`sayso --remote box approve {id}`")],
    );
    laptop.cli(&["remote", "use", "box"]).run().ok();
    laptop.cli(&["approve", id]).run().ok();
    assert_has(&laptop.cli(&["stop"]).run().expect(2).stderr, &["--remote local stop"]);
    let listed = laptop.cli(&["remote", "list", "--json"]).run().json();
    assert_eq!(listed, json!({"in_use": "box", "remotes": [{"name": "box", "url": server.url()}]}));
    assert_eq!(laptop.daemon_pid(), None);

    laptop.cli(&["remote", "remove", "box"]).run().ok();
    assert_has(&laptop.cli(&["remote", "list"]).run().ok(), &["*  local"]);
    assert!(!laptop.read(laptop.home().join("remotes.json")).contains(&server.token()));
}

#[test]
fn with_a_url_nothing_is_started_and_the_local_token_stays_home() {
    let laptop = World::with_model([]);
    // This server would accept the laptop's token, if it ever saw it.
    let server = World::builder([]).env("SAYSO_ADMIN_TOKEN", laptop.token()).start();
    let sessions = |url: &str| laptop.cli(&["sessions"]).env("SAYSO_URL", url);
    sessions(&server.url()).env("SAYSO_TOKEN", laptop.token()).run().ok();
    assert_has(&sessions(&server.url()).run().expect(1).stderr, &["set SAYSO_TOKEN"]);
    sessions(&laptop.url()).run().ok();

    laptop.cli(&["stop"]).run().ok();
    assert_has(&sessions(&laptop.url()).run().expect(1).stderr, &["cannot reach", "unset SAYSO_URL"]);
    assert_eq!(laptop.daemon_pid(), None);
    assert_has(&sessions("box:7297").run().expect(2).stderr, &["SAYSO_URL is not a URL"]);
}

#[test]
fn a_token_that_would_cross_a_network_in_the_clear_is_warned_of() {
    // A closed port of the test's own is the proxy, so that nothing leaves this machine.
    let laptop = World::builder([]).without_daemon();
    let nowhere = Port::reserve();
    let warns = |url: &str| {
        let sessions = laptop.cli(&["sessions"]).env("ALL_PROXY", format!("http://{}", nowhere.address));
        sessions.env("SAYSO_URL", url).env("SAYSO_TOKEN", "secret").run().expect(1).stderr.contains("without TLS")
    };
    assert!(warns("http://box.invalid"));
    assert!(!warns("https://box.invalid") && !warns(&laptop.url()));
}
