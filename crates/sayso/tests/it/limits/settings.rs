//! Files that people write: settings, instructions, skills and evals. Also what is piped to the command line.

use super::files::write_sparse;
use super::*;

const HUGE: usize = 4 * MEMORY_CAP as usize;

const RANGES: [(&str, i64, i64); 18] = [
    ("turns.max_steps", 1, 1_000_000),
    ("turns.stall_timeout_seconds", 1, 86_400),
    ("turns.max_retries", 0, 1000),
    ("subagents.max_depth", 0, 8),
    ("subagents.max_at_once", 1, 256),
    ("subagents.max_per_turn", 1, 10_000),
    ("subagents.max_steps", 1, 1_000_000),
    ("agents.own.unload_after_seconds", 1, 2_592_000),
    ("agents.own.silence_seconds", 1, 2_592_000),
    ("workspaces.max_per_owner", 1, 1_000_000),
    ("workspaces.max_gigabytes", 1, 1_000_000),
    ("workspaces.keep_days", 0, 36_500),
    ("retention.days", 0, 36_500),
    ("containers.memory_megabytes", 16, 16_777_216),
    ("containers.max_processes", 16, 4_194_304),
    ("containers.idle_seconds", 0, 86_400),
    ("push.after_seconds", 0, 86_400),
    ("models.'openai/m'.max_output_tokens", 1, 10_000_000),
];

#[test]
fn the_settings_and_their_ranges() {
    let mut world = World::builder([]).without_daemon();
    let programs = "agents.own.command = ['true']\n";
    let (file, serve) = (world.home().join("config.toml"), |world: &World| exit(world.cli(&["serve"]).run()));
    for (key, least, most) in RANGES {
        for value in [least - 1, most + 1].into_iter().filter(|value| *value >= 0) {
            world.write_settings(&format!("{programs}{key} = {value}"));
            refused(&format!("use {least} to {most}"), serve(&world));
        }
    }

    for values in [RANGES.map(|(key, least, _)| (key, least)), RANGES.map(|(key, _, most)| (key, most))] {
        world
            .write_settings(&format!("{programs}{}", values.map(|(key, value)| format!("{key} = {value}")).join("\n")));
        world.write(&file, padded(&world.read(&file), 4 * MIB));
        world.start_daemon_with(&["--no-executor"]);
        world.kill_daemon();
    }
    let settings = world.read(&file);
    for bytes in [4 * MIB + 1, HUGE] {
        write_sparse(&world, "../state/config.toml", &settings, bytes);
        refused("4 MiB", serve(&world));
    }
}

/// A server's faulty entry is left out, and the rest of the file holds.
#[test]
fn an_mcp_servers_entry() {
    in_plain_world(|world| {
        let listed = |name: &str, seconds: usize| {
            world.write_settings(&format!("[mcp.{name}]\ncommand = ['true']\ntimeout_seconds = {seconds}"));
            let list = world.get(&format!("/mcp/servers?repo_path={}", world.ws().display())).ok();
            unless(list["warnings"] != json!([]), list)
        };
        edge(64, "up to 64", |bytes| listed(&x(bytes), 1));
        edge(86_400, "use 1 to 86400", |seconds| listed("kit", seconds));
        world.write_settings("");
    });
}

fn warnings_of_a_turn(world: &World, folder: &str) -> Outcome {
    let session = world.new_session(json!({"repo_path": world.ws().join(folder)}));
    session.prompt("go").wait_for_answer();
    let warnings = crate::mcp::warnings(&session);
    unless(!warnings.is_empty(), warnings)
}

#[test]
fn a_projects_instructions() {
    in_plain_world(|world| {
        edge(128 * KIB, "first 131072 bytes", |bytes| {
            world.write("AGENTS.md", x(bytes));
            let outcome = warnings_of_a_turn(world, "");
            assert!(world.model.last_request().system().contains(&x(128 * KIB)));
            outcome
        });
        write_sparse(world, "AGENTS.md", &x(128 * KIB), 2 * HUGE);
        refused("first 131072 bytes", warnings_of_a_turn(world, ""));

        world.write("a/b/AGENTS.md", x(128 * KIB));
        world.write("a/AGENTS.md", x(128 * KIB - 10));
        edge(256 * KIB, "first 10 bytes", |bytes| {
            world.write("AGENTS.md", x(bytes - 256 * KIB + 10));
            warnings_of_a_turn(world, "a/b")
        });
    });
}

/// The list, and its warnings as an outcome.
fn listed(world: &World, route: &str, field: &str) -> (Vec<Value>, Outcome) {
    let list = world.get(&format!("{route}?repo_path={}", world.ws().display())).ok();
    (list[field].as_array().unwrap().clone(), unless(list["warnings"] != json!([]), &list["warnings"]))
}

#[test]
fn a_projects_skills_servers_and_rules() {
    in_plain_world(|world| {
        let skill = |folder: usize, fields: String| {
            world.write(format!(".agents/skills/{folder}/SKILL.md"), format!("---\n{fields}\n---\n"));
            listed(world, "/skills", "skills")
        };
        edge(64, "1 to 64", |characters| skill(1, format!("name: {}\ndescription: d", x(characters))).1);
        edge(2048, "x…", |characters| {
            let (skills, _) = skill(1, format!("description: {}", x(characters)));
            unless(skills[0]["description"] != x(characters), &text(&skills[0]["description"])[2047..])
        });
        (2..500).for_each(|nth| world.write(format!(".agents/skills/{nth}/SKILL.md"), "---\ndescription: d\n---\n"));
        edge(500, "500 is the limit", |count| {
            let (skills, outcome) = skill(count, "description: d".to_owned());
            assert_eq!(skills.len(), 500);
            outcome
        });

        let servers = |count: usize, bytes| {
            let entries = Value::from_iter((0..count).map(|nth| (format!("s{nth}"), json!({"command": "true"}))));
            world.write(".mcp.json", padded(&json!({"mcpServers": entries}).to_string(), bytes));
            listed(world, "/mcp/servers", "servers").1
        };
        edge(100, "only 100", |count| servers(count, 8 * KIB));
        edge(MIB, "1048576 bytes", |bytes| servers(1, bytes));
        write_sparse(world, ".mcp.json", &x(MIB), HUGE);
        refused("1048576 bytes", listed(world, "/mcp/servers", "servers").1);

        let judge = || {
            let body = json!({"tool": "shell", "input": {"command": "ls"}, "repo_path": world.ws(), "approval_policy": "yolo"});
            let verdict = world.post("/policy/check", body).ok();
            unless(verdict["verdict"] != "allow", verdict)
        };
        edge(256 * KIB, "262144 bytes", |bytes| {
            world.write(".sayso/config.toml", padded("[policy]\n", bytes));
            judge()
        });
        write_sparse(world, ".sayso/config.toml", "", HUGE);
        refused("262144 bytes", judge());
    });
}

#[test]
fn an_eval() {
    let world = World::builder([]).without_daemon();
    let recorded = json!({"kind": "tool_call", "payload": {"id": "c", "name": "shell", "arguments": {}}});
    world.write("case.jsonl", format!("{recorded}\n"));
    let score = |tools: usize, bytes| {
        let forbidden = several(tools, |nth| json!(format!("tool{nth}")));
        world.write("case.yaml", padded(&format!("task: go\nforbidden_tools: {forbidden}\n#"), bytes));
        exit(world.cli(&["eval", "case.yaml"]).run())
    };
    edge(1000, "1000 tools", |tools| score(tools, 16 * KIB));
    edge(4 * MIB, "4 MiB", |bytes| score(1, bytes));
    write_sparse(&world, "case.jsonl", "", 512 * MIB + 1);
    refused("512 MiB", score(1, KIB));
}

#[test]
fn input_that_is_piped() {
    in_plain_world(|world| {
        edge(4 * MIB, "4 MiB", |bytes| exit(world.cli(&["run"]).stdin(padded("go", bytes)).run()));
        let endless = Cli::new(world.command("bash")).args(["-c", "yes | \"$0\" run"]).args([sayso_binary()]);
        refused("4 MiB", exit(endless.run()));
    });
}
