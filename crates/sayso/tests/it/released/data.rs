//! `format-N.sql` is a database as format N wrote it, with a pending request of each kind. It is never changed, and
//! every later release must finish its turns.

use std::fs;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use sayso_testkit::*;

use super::{fixture, may_bless};

/// Stands for the folder of the world that made the database.
const ROOT: &str = "{root}";
const TITLES: [&str; 6] = ["command", "edit", "question", "plan", "subagent", "finished"];

fn script() -> Script {
    let question = json!({"questions": [{"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}]});
    let then_done = |step| [step, says("done")];
    Script::when("command", then_done(says("First this.").calls_shell("echo command >> runs")))
        .or_when("edit", then_done(calls("write_file", json!({"path": "new", "content": "é\u{0}\n"}))))
        .or_when("question", then_done(calls("ask_user", question)))
        .or_when("plan", then_done(calls("propose_plan", json!({"plan": "1. Paint it."}))))
        .or_when("subagent", then_done(calls("subagent", json!({"goal": "a part"}))))
        .or_when("a part", then_done(calls_shell("echo part >> runs")))
        .or_when("finished", then_done(calls_shell("true")))
}

fn open(world: &World) -> Connection {
    Connection::open(world.home().join("sayso.db")).unwrap()
}

fn format_of(database: &Connection) -> u32 {
    database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

fn dump(database: &Connection) -> String {
    let spell = |value: ValueRef| match value {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}"),
        ValueRef::Text(text) => format!("'{}'", String::from_utf8_lossy(text).replace('\'', "''")),
        ValueRef::Blob(bytes) => format!("x'{}'", String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))),
    };
    let mut lines = vec![format!("PRAGMA user_version = {};", format_of(database))];
    let mut schema =
        database.prepare("SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'").unwrap();
    for part in schema.query_map([], |row| <(String, String, String)>::try_from(row)).unwrap() {
        let (kind, name, definition) = part.unwrap();
        lines.push(format!("{definition};"));
        if kind == "table" {
            let mut select = database.prepare(&format!("SELECT * FROM {name}")).unwrap();
            let columns = 0..select.column_count();
            let rows =
                select.query_map([], |row| Ok(Vec::from_iter(columns.clone().map(|at| spell(row.get_ref_unwrap(at))))));
            lines.extend(rows.unwrap().map(|row| format!("INSERT INTO {name} VALUES ({});", row.unwrap().join(", "))));
        }
    }
    lines.join("\n") + "\n"
}

fn fill(world: &World) {
    for title in TITLES {
        let request =
            world.new_session(json!({"title": title, "plan_mode": title == "plan"})).prompt(title).wait_for_request();
        if title == "finished" {
            world
                .answer(&request, json!({"approved": true, "scope": "always", "rules": ["shell(true)"]}))
                .wait_for_answer();
        }
    }
}

fn current_format() -> u32 {
    format_of(&open(&World::with_model([])))
}

#[test]
fn the_current_format_has_a_fixture() {
    let file = fixture(&format!("format-{}.sql", current_format()));
    if may_bless() && !file.exists() {
        let mut world = World::with_model(script());
        fill(&world);
        world.kill_daemon();
        fs::write(&file, dump(&open(&world)).replace(world.root().to_str().unwrap(), ROOT)).unwrap();
    }
    assert!(file.exists(), "make {} by running this test with SAYSO_RELEASE=1", file.display());
}

#[test]
fn the_turns_of_every_format_are_finished() {
    for format in 1..=current_format() {
        let mut world = World::builder(script()).without_daemon();
        let stored = fs::read_to_string(fixture(&format!("format-{format}.sql"))).unwrap();
        let stored = stored.replace(ROOT, world.root().to_str().unwrap());
        open(&world).execute_batch(&format!("PRAGMA foreign_keys = OFF; {stored}")).unwrap();
        world.start_daemon();

        let pending = world.pending();
        let kinds: Vec<_> = pending.iter().map(|request| text(&request["kind"])).collect();
        assert_eq!(kinds, ["permission", "permission", "question", "plan_approval", "permission"]);
        assert!(pending.iter().all(|request| stored.contains(text(&request["interaction_id"]))));
        for request in &pending {
            let answer =
                if request["kind"] == "question" { json!({"answers": [["Blue"]]}) } else { json!({"approved": true}) };
            assert_eq!(world.answer(request, answer).wait_for_answer(), "done");
        }
        let sessions = world.list("/sessions", "sessions");
        for title in TITLES {
            let session =
                world.session_by_id(text(&sessions.iter().find(|it| it["title"] == title).unwrap()["session_id"]));
            assert_eq!(session.prompt("And now?").wait_for_answer(), "done");
            assert_eq!(session.events_of("tool_result")[0]["outcome"], "ok");
        }
        assert_eq!((&*world.read("runs"), &*world.read("new")), ("command\npart\n", "é\u{0}\n"));
        assert_eq!(world.list("/grants", "grants")[0]["rule"], "shell(true)");
        assert!(world.list("/decisions", "decisions").iter().any(|it| it["input"]["command"] == "true"));
    }
}
