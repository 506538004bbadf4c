//! Schemathesis makes up requests from `/openapi.json`, fitting and not. None may get a 5xx or a reply that the file
//! does not describe. `SAYSO_EXAMPLES=200` tries more of them.

use sayso_testkit::*;

const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
/// These never end.
const STREAMS: &str = r"^/events$|/link$";
const FOR_ADMINS: &str = "^/(status|tokens|executors|metrics|usage)";

/// Real ids, or nearly every request would stop at a 404.
fn real_ids(world: &World, member: &Client) -> String {
    let ask = || member.create_session(json!({"approval_policy": "interactive"})).prompt("go").wait_for_request();
    let (answered, pending, doomed) = (ask(), ask(), ask());
    member.approve(&answered).wait_for_answer();
    let session = world.session_by_id(text(&answered["session_id"]));
    let checkpoint = member.post(&session.path("/checkpoints"), json!({})).ok();
    let for_routes = |filter: &str, ids: String| format!("[[operations]]\n{filter}\nparameters = {{ {ids} }}\n");
    let (turn, checkpoint) = (&answered["turn_id"], &checkpoint["checkpoint_id"]);
    [
        for_routes("include-name = 'DELETE /sessions/{id}'", format!("id = {}", doomed["session_id"])),
        for_routes("include-path-regex = '^/interactions/'", format!("id = {}", pending["interaction_id"])),
        for_routes(
            "include-path-regex = '^/(sessions|workspaces)/'\nexclude-name = 'DELETE /sessions/{id}'",
            format!("id = {}, turn_id = {turn}, checkpoint_id = {checkpoint}", answered["session_id"]),
        ),
    ]
    .concat()
}

fn run(world: &World, caller: &Client, filter: [&str; 2]) {
    let examples = std::env::var("SAYSO_EXAMPLES").unwrap_or("5".to_owned());
    let mut command = world.command("schemathesis");
    command.args(["--no-color", "--config-file", "ids.toml", "run", &format!("{}/openapi.json", world.url())]);
    command
        .args(["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", &examples, "--seed", "1"])
        .args(filter);
    command.args(["--suppress-health-check", "all", "--warnings", "off", "--no-shrink", "--max-redirects", "0"]);
    command.args(["-H", &format!("Authorization: Bearer {}", caller.token()), "-H", "Accept: application/json"]);
    // It cannot make up an archive.
    command.args(["--exclude-name", "PUT /sessions/{id}/workspace/archive"]);
    let ran = command.output().expect("cannot run schemathesis");
    let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    assert!(ran.status.success() && said.contains(" passed"), "{said}");
    println!("{said}");
}

/// As a member with no roots, whose made-up paths and addresses lead nowhere.
#[test]
fn no_made_up_request_breaks_the_daemon() {
    offline(|| {
        let world = World::with_model([calls_shell("true"), says("done")]);
        let member = world.as_caller("fuzzer", "member");
        world.write("ids.toml", real_ids(&world, &member));
        run(&world, &member, ["--exclude-path-regex", &format!("{STREAMS}|{FOR_ADMINS}")]);
        run(&world, &world, ["--include-path-regex", &format!("{FOR_ADMINS}(?!.*/link$)")]);
    });
}
