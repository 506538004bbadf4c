//! Sayso behind a real nginx, under a path prefix. The model waits in mid-reply, so whatever arrives was not buffered.

use sayso_testkit::*;

struct Proxy {
    url: String,
    _nginx: Running,
    _port: Port,
}

fn start_proxy(world: &World) -> Proxy {
    let port = Port::reserve();
    let config = include_str!("nginx.conf").replace("PROXY", &port.address.to_string()).replace("DAEMON", &world.url());
    world.write("../out/nginx.conf", config);
    let nginx = Cli::new(world.command("nginx")).args(["-e", "stderr", "-c", "nginx.conf", "-p"]).args([world.out()]);
    let mut nginx = nginx.spawn();
    wait_until("nginx to listen", || {
        assert!(!nginx.has_exited(), "{}", nginx.stderr());
        Client::at(port.address).call("GET", "/sayso/healthz").try_send().is_ok()
    });
    Proxy { url: format!("http://{}/sayso/", port.address), _nginx: nginx, _port: port }
}

/// Follows a stream as a browser would, with compression.
fn follow(world: &World, proxy: &Proxy, path: &str) -> Running {
    Cli::new(world.command("curl"))
        .args(["--silent", "--show-error", "--no-buffer", "--compressed", "--include"])
        .args(["--header", "Accept: text/event-stream", "--oauth2-bearer", &world.token()])
        .args([format!("{}{}", proxy.url, path.trim_start_matches('/'))])
        .spawn()
}

#[test]
fn events_pass_a_buffering_and_compressing_proxy_at_once() {
    let gate = Gate::new();
    let world = World::with_model([says("first words").calls_shell("true").held_after(1, &gate), says("done")]);
    let proxy = start_proxy(&world);
    let mut events = follow(&world, &proxy, &world.session().path("/events"));
    let mut feed = follow(&world, &proxy, "/events");
    events.expect("Content-Encoding: gzip");
    events.expect("session_created");
    feed.expect("snapshot");

    world.prompt("go");
    events.expect("first words");
    gate.open();
    events.expect("interaction_requested");
    feed.expect("interaction_requested");
}

#[test]
fn the_command_line_works_through_a_proxy_under_a_prefix() {
    let world = World::with_model([calls_shell("echo x >> runs"), says("All done.")]);
    let proxy = start_proxy(&world);
    let remote = |args: &[&str]| world.cli(args).env("SAYSO_URL", &proxy.url).env("SAYSO_TOKEN", world.token());
    let turn = world.prompt("go");
    let request = turn.wait_for_request();

    assert!(remote(&["inbox"]).run().ok().contains("echo x >> runs"));
    remote(&["approve", text(&request["interaction_id"])]).run().ok();
    turn.wait_for_turn_end();
    assert_eq!(world.read("runs"), "x\n");
    assert_eq!(remote(&["run", "--session", &turn.session.id, "again"]).run().ok().trim(), "All done.");
}
