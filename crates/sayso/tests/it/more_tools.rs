//! Patches, fetches and background commands, through the daemon. Fetches go only to servers that these tests start.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use sayso_testkit::*;

fn world(policy: &str) -> World {
    World::builder([]).policy(policy).start()
}

/// Has the agent take one more step in a session.
fn take_step(world: &World, session: &Session, step: Step) -> Turn {
    let step = Mutex::new(Some(step));
    world.model.set_script(Script::by(move |_| step.lock().unwrap().take().unwrap_or_else(|| says("done"))));
    session.prompt("go")
}

/// The outcome and the output of one more call, which is approved if it asks.
fn call(world: &World, session: &Session, tool: &str, input: Value) -> (String, String) {
    let turn = take_step(world, session, calls(tool, input));
    turn.approve_all();
    let result = turn.tool_result();
    (text(&result["outcome"]).to_owned(), text(&result["output"]).to_owned())
}

/// The command's id, and what it printed at first.
fn start_in_background(world: &World, session: &Session, command: &str) -> (String, String) {
    let (_, output) = call(world, session, "shell", json!({"command": command, "background": true}));
    let (first, id) = output.split_once("[running in the background, id ").unwrap_or_else(|| panic!("{output}"));
    (id.trim_end_matches(']').to_owned(), first.to_owned())
}

fn commands(world: &World, session: &Session) -> Vec<Value> {
    world.list(&session.path("/commands"), "commands")
}

fn running_calls(world: &World) -> Value {
    world.list("/executors", "executors")[0]["running_calls"].clone()
}

#[test]
fn a_patch_is_one_request_and_its_approval_is_bound_to_every_file() {
    let world = world("interactive");
    world.write("a", "one\n");
    world.write("b", "two\n");
    let patch = "*** Begin Patch\n*** Update File: a\n-one\n+1\n*** Delete File: b\n*** End Patch";
    let turn = world.start_call(json!({}), "apply_patch", json!({"input": patch}));
    let request = turn.wait_for_request();
    assert_eq!(request["request"]["summary"], "Patch 2 files: a, b");
    assert!(text(&request["request"]["diff"]).contains("+1\n--- a/b\n+++ /dev/null\n"));
    world.write("b", "two, and a person's work\n");
    world.approve(&request).wait_for_turn_end();
    assert_eq!(turn.tool_result()["outcome"], "error");
    assert!(world.read("a") == "one\n" && world.exists("b"));

    assert_eq!(world.run_call(json!({}), "apply_patch", json!({"input": patch})).ok(), "Updated a.\nDeleted b.");
    assert!(world.read("a") == "1\n" && !world.exists("b"));
}

#[test]
fn a_background_command_outlives_the_daemon_and_gives_each_line_once() {
    let mut world = world("auto");
    let session = world.session();
    let (id, first) =
        start_in_background(&world, &session, "echo one; until [ -e go ]; do sleep 0.02; done; seq 9999; exit 3");
    world.kill_and_restart_daemon();
    wait_until("it counts as running", || running_calls(&world) == 1);
    world.write("go", "");
    let (outcome, rest) = call(&world, &session, "shell_output", json!({"id": id, "wait_seconds": 600}));
    let numbers: String = (1..=9999).map(|number| format!("{number}\n")).collect();
    assert_eq!((outcome.as_str(), first + &rest), ("error", format!("one\n{numbers}[exit code 3]")));
    assert_eq!(call(&world, &session, "shell_output", json!({"id": id})).1, "[exit code 3]");
    assert_eq!(commands(&world, &session)[0]["status"], "failed");
    wait_until("nothing counts as running", || running_calls(&world) == 0);
}

#[test]
fn a_flood_in_the_background_is_bounded() {
    let world = world("auto");
    let session = world.session();
    let flood = "until [ -e go ]; do sleep 0.02; done; yes | head -c 5000000; echo last";
    let (id, _) = start_in_background(&world, &session, flood);
    world.write("go", "");
    let (_, output) = call(&world, &session, "shell_output", json!({"id": id, "wait_seconds": 600}));
    assert!(output.starts_with("\n[... 4737861 bytes left out ...]\n") && output.ends_with("y\nlast\n[exit code 0]"));
}

#[test]
fn only_its_own_session_or_a_person_stops_a_background_command() {
    let world = world("auto");
    let (session, other) = (world.session(), world.new_session(json!({})));
    let [(id, _), _] = [(); 2].map(|()| start_in_background(&world, &session, "sleep 600"));
    for tool in ["shell_output", "shell_stop"] {
        assert!(call(&world, &other, tool, json!({"id": id})).1.contains("has no background command"));
    }
    assert_eq!(call(&world, &session, "shell_stop", json!({"id": id})), ("ok".into(), "[stopped]".into()));

    let listed = commands(&world, &session);
    assert_eq!([&listed[0]["status"], &listed[1]["status"]], ["stopped", "running"]);
    let second = format!("/commands/{}", text(&listed[1]["tool_call_id"]));
    world.delete(&other.path(&second)).expect(404);
    assert_eq!(world.delete(&session.path(&second)).ok()["status"], "stopped");
}

#[test]
fn a_cancel_ends_the_sessions_background_commands() {
    let world = world("auto");
    let session = world.session();
    start_in_background(&world, &session, "sleep 600");
    session.cancel();
    wait_until("it is stopped", || commands(&world, &session)[0]["status"] == "stopped");
}

#[test]
fn a_purge_while_the_executor_is_away_still_ends_a_background_command() {
    let mut world = world("auto");
    let session = world.session();
    start_in_background(&world, &session, "sleep 600");
    let is_sleep = |pid: &u32| std::fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name == "sleep\n");
    let sleep = wait_for("it to run", || world.executor_descendants().into_iter().find(is_sleep));
    world.kill_daemon();
    world.start_daemon_with(&["--no-executor"]);
    world.delete(&session.path("?purge=true")).ok();
    world.kill_and_restart_daemon();
    wait_until("it to end", || !is_alive(sleep));
}

#[test]
fn a_background_command_dies_with_the_executor_and_the_model_is_told() {
    let mut world = world("auto");
    let session = world.session();
    let (id, _) = start_in_background(&world, &session, "touch started; sleep 600");
    world.wait_for_file("started");
    world.kill_executor();
    wait_until("it is gone", || crate::commands::processes_in_workspace(&world) == 0);
    let (outcome, output) = call(&world, &session, "shell_output", json!({"id": id}));
    assert!(outcome == "error" && output.contains("die when the executor"), "{output}");
}

#[test]
fn stop_refuses_while_a_background_command_runs() {
    let mut world = world("auto");
    start_in_background(&world, &world.session(), "sleep 600");
    let refuses = |world: &World| {
        let output = world.command(sayso_binary()).arg("stop").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("1 call still running"), "{output:?}");
    };
    refuses(&world);
    world.kill_daemon();
    refuses(&world);
    world.start_daemon();
}

#[test]
fn later_commands_share_a_background_commands_network() {
    let world = world("auto");
    let session = world.session();
    start_in_background(&world, &session, "readlink /proc/self/ns/net > n; mv n network; sleep 600");
    world.wait_for_file("network");
    assert_eq!(world.shell("readlink /proc/self/ns/net").ok(), world.read("network"));
}

/// A web server on loopback that notes each path it is asked for.
struct Site {
    port: u16,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `/to/URL` redirects, `/loop` redirects to itself, `/endless` never ends and `/page` is a page.
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), asked: Arc::default() };
        let asked = Arc::clone(&site.asked);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                asked.lock().unwrap().push(path.to_owned());
                let rest = match path {
                    "/page" => "200 OK\r\ncontent-type: text/html\r\n\r\n<h1>Hello</h1><script>no</script>".to_owned(),
                    "/endless" => "200 OK\r\n\r\n".to_owned(),
                    "/absent" => "404 Not Found\r\n\r\nno such page".to_owned(),
                    _ => format!("302 Found\r\nlocation: {}\r\n\r\n", path.trim_start_matches("/to/")),
                };
                let _ = write!(stream, "HTTP/1.1 {rest}");
                while path == "/endless" && stream.write_all(&[b'x'; 65_536]).is_ok() {}
            }
        });
        site
    }

    fn url(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.port)
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

#[test]
fn a_fetch_waits_for_a_person_and_a_grant_covers_the_host() {
    let (world, site) = (world("auto"), Site::start());
    let (session, fetch) = (world.session(), || calls("web_fetch", json!({"url": site.url("127.0.0.1", "/page")})));
    let request = take_step(&world, &session, fetch()).wait_for_request();
    assert_eq!(request["request"]["suggested_rules"], json!(["fetch(127.0.0.1)"]));
    assert!(site.asked().is_empty());
    world.answer(&request, json!({"approved": true, "scope": "session"})).wait_for_turn_end();
    let again = take_step(&world, &session, fetch());
    assert!(again.approve_all().is_empty());
    assert_eq!(again.tool_result()["output"], "# Hello");
    assert_eq!(site.asked(), ["/page", "/page"]);
}

#[test]
fn a_redirect_is_followed_only_as_far_as_the_rules_go() {
    let (world, site, other) = (world("auto"), Site::start(), Site::start());
    let redirect =
        |to: &str| world.run_call(json!({}), "web_fetch", json!({"url": site.url("127.0.0.1", &format!("/to/{to}"))}));
    assert_eq!(redirect("/page").ok(), format!("# Hello\n[Redirected to {}]", site.url("127.0.0.1", "/page")));
    let elsewhere = other.url("localhost", "/page");
    assert!(redirect(&elsewhere).failed().contains(&format!("redirects to <{elsewhere}>")));
    assert!(redirect(&other.url("me:secret@127.0.0.1", "/page")).failed().contains("user name or a password"));
    assert!(other.asked().is_empty());

    world.post("/grants", json!({"repo_path": world.ws(), "rules": ["fetch(localhost)"]})).ok();
    assert!(redirect(&elsewhere).ok().starts_with("# Hello"));
}

#[test]
fn a_fetch_is_judged_on_the_address_as_well_as_the_name() {
    let world = World::builder([]).policy("yolo").settings("[policy]\ndeny = [\"fetch(127.*)\"]").start();
    let site = Site::start();
    let refused = world.run_call(json!({}), "web_fetch", json!({"url": site.url("localhost", "/page")})).failed();
    assert!(refused.contains("its address 127.0.0.1 matches the deny rule"), "{refused}");
    assert!(site.asked().is_empty());
}

#[test]
fn a_member_cannot_fetch_from_the_machine_itself() {
    let (world, site) = (world("auto"), Site::start());
    let session = world.as_caller("guest", "member").create_session(json!({}));
    let (outcome, output) = call(&world, &session, "web_fetch", json!({"url": site.url("127.0.0.1", "/page")}));
    assert!(outcome == "denied" && output.contains("past the sandbox") && site.asked().is_empty(), "{output}");
}

#[test]
fn a_site_that_misbehaves_meets_a_limit() {
    let (world, site) = (world("yolo"), Site::start());
    let fetch = |path| world.run_call(json!({}), "web_fetch", json!({"url": site.url("127.0.0.1", path)}));
    assert_eq!(fetch("/absent").failed(), "no such page\n[HTTP 404 Not Found]");
    assert!(fetch("/loop").failed().contains("more than 10 times"));
    assert!(fetch("/endless").ok().ends_with("[Only the first 10 MiB of the page were read.]"));
}
