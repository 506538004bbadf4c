//! The command line, as a person on a terminal and as a script on pipes.

mod access;
mod agent;
mod applying;
mod asking;
mod daemon;
mod downloading;
mod honesty;
mod manual;
mod mistakes;
mod requests;
mod rules;
mod running;
mod undoing;

use sayso_testkit::*;

/// The end of the line of choices. Keys count from the moment that it shows.
const CHOICES: &str = "[x] stop the turn";

/// `sayso run` under the policy in which commands and edits ask.
fn run_asking(world: &World) -> Cli {
    world.cli(&["run", "--policy", "interactive", "go"])
}

/// A model that runs each prompt as a command.
fn obedient() -> Script {
    Script::by(|request| match request.prompts() {
        prompts if request.tool_results().len() < prompts.len() => {
            // Sayso's own notes to the model come before the person's words.
            calls_shell(prompts.last().unwrap().rsplit("</sayso>").next().unwrap())
        }
        _ => says("Done."),
    })
}

/// A world with an obedient model, in a repository that holds what `script` makes.
fn repository(script: &str) -> World {
    let world = World::with_model(obedient());
    world.bash(&format!(
        "git config --global user.name Ada; git config --global user.email ada@example.net
         git init -q -b main . && {script} && git add -A && git commit -qm start"
    ));
    world
}

/// Has an obedient model run `command`, and gives the session's id.
#[track_caller]
fn work(world: &World, flags: &[&str], command: &str) -> String {
    let events = world.cli(&["run", "--json", "--policy", "yolo"]).args(flags).args([command]).run().ok();
    assert_has(&events, &[r#""outcome":"ok""#]);
    text(&serde_json::from_str::<Value>(events.lines().next().unwrap()).unwrap()["session_id"]).to_owned()
}

/// Each file of a folder, with its kind, its mode and its content.
fn tree(world: &World, folder: &str) -> String {
    let list =
        r"find . -name .git -prune -o -type l -printf '%p -> %l\n' -o -type f -printf '%p %m ' -exec cksum {} ';'";
    world.bash(&format!("cd '{folder}' && {list} | sort -s"))
}

fn workspace_of(world: &World, id: &str) -> String {
    text(&world.session_by_id(id).get()["workspace_path"]).to_owned()
}

fn short(id: &Value) -> &str {
    &text(id)[..8]
}

fn the_request(world: &World) -> Value {
    wait_for("a request", || world.pending().pop())
}

fn the_session(world: &World) -> Session {
    world.session_by_id(text(&world.list("/sessions", "sessions")[0]["session_id"]))
}

fn colour_question() -> Value {
    json!({"question": "Which colour?", "options": [{"label": "Red", "description": "warm"}, {"label": "Blue"}]})
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[test]
fn a_request_outlives_the_terminal_and_the_daemon_and_its_turn_finishes() {
    let fix = calls("edit_file", json!({"path": "answer.txt", "old_string": "41", "new_string": "42"}));
    let test = calls_shell("echo x >> runs; grep 42 answer.txt");
    let script = [calls("read_file", json!({"path": "answer.txt"})), fix, test, says("It passes now.")];
    let mut world = World::builder(script).settings("[policy]\nask = [\"shell(grep *)\"]").without_daemon();
    world.write("answer.txt", "41\n");

    let mut laptop = world.cli(&["run", "fix the failing test"]).on_terminal();
    assert_has(&laptop.expect(CHOICES), &["Read answer.txt", "+42", "│ echo x >> runs; grep 42 answer.txt"]);
    let request = the_request(&world);
    laptop.hang_up();
    laptop.wait();
    world.kill_daemon();

    let id = short(&request["interaction_id"]);
    assert_has(&world.cli(&["inbox"]).run().ok(), &[id, "grep 42 answer.txt"]);
    assert_has(&world.cli(&["approve", id]).run().ok(), &["Approved"]);
    assert_eq!(world.cli(&["attach"]).run().ok(), "It passes now.\n");
    assert_eq!(world.read("runs"), "x\n");
    assert_eq!(the_session(&world).events_of("turn_ended")[0]["turn_id"], request["turn_id"]);
}
