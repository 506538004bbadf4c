//! Claude Code, Codex and opencode, through their real adapters and in the strict sandbox, with a scripted model.
#![cfg(target_os = "linux")]

use sayso_testkit::*;

/// What it prints is in no request until it has run.
const COMMAND: &str = "echo x >> runs; echo ran-$((6 * 7))";
const PRINTED: &str = "ran-42";
const FEEDBACK: &str = "Leave that file to the night shift";
const PLAN: &str = "# Plan\n1. Paint the shed";

macro_rules! stories {
    ($module:ident, $agent:expr, [$($story:ident),*]) => {
        mod $module {
            stories!(@tests $agent, an_approved_command_runs_once, a_rejection_brings_its_feedback,
                a_request_and_a_command_outlive_the_daemon, a_request_outlives_the_machine,
                an_unloaded_agent_is_told_of_a_rejection, an_edit_is_shown_and_can_be_undone,
                rules_answer_first $(, $story)*);
        }
    };
    (@tests $agent:expr, $($story:ident),*) => {$(
        #[test]
        fn $story() {
            sayso_testkit::offline(|| super::$story($agent));
        }
    )*};
}

stories!(
    claude,
    super::RealAgent::Claude,
    [a_question_is_answered, a_plan_is_reviewed, its_own_sign_in_is_needed_and_enough]
);
stories!(
    codex,
    super::RealAgent::Codex,
    [
        a_script_with_mixed_quotes_is_judged_as_it_runs,
        a_question_is_answered,
        a_plan_is_reviewed,
        its_own_sign_in_is_needed_and_enough
    ]
);
stories!(opencode, super::RealAgent::Opencode, [it_asks_for_a_servers_tools_and_has_no_subagent]);

fn has_heard(asked: &ModelRequest, words: &str) -> bool {
    asked.messages().iter().any(|message| message.to_string().contains(words))
}

/// The model tries the command again and again, until it has seen its output or the feedback.
fn insist_on(agent: RealAgent, world: &World, command: &str) -> Turn {
    let call = agent.runs(command);
    world.model.set_script(agent.script(move |asked| match () {
        () if has_heard(asked, FEEDBACK) => says("understood"),
        () if has_heard(asked, PRINTED) => says("done"),
        () => call.clone(),
    }));
    let session = agent.session(world, json!({}));
    assert_eq!(session.get()["sandbox"], "strict");
    session.prompt("go")
}

#[track_caller]
fn assert_ran_once(world: &World, turn: &Turn) {
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(world.read("runs"), "x\n");
    assert_eq!(turn.events_of("interaction_requested").len(), 1);
    let result = turn.tool_result();
    assert!(result["outcome"] == "ok" && text(&result["output"]).contains(PRINTED), "{result}");
    assert_eq!(turn.wait_for_event("tool_started")["decided_by"]["kind"], "person");
}

fn an_approved_command_runs_once(agent: RealAgent) {
    let world = agent.world("");
    world.write("pry", "cat ../state/token; touch ../out/escaped tried; true");
    let command = format!("{COMMAND}; bash pry");
    let turn = insist_on(agent, &world, &command);
    let request = turn.wait_for_request();
    assert_eq!(request["request"]["tool"], "shell");
    assert_eq!(request["request"]["input"]["command"], command);
    assert!(!world.exists("runs"));
    assert_ran_once(&world, &world.approve(&request));
    assert!(world.exists("tried") && !world.exists("../out/escaped"));
    assert!(!world.model.requests().iter().any(|asked| has_heard(asked, &world.token())));
    assert!(turn.wait_for_turn_end()["usage"]["output_tokens"].as_u64() > Some(0));
}

fn a_rejection_brings_its_feedback(agent: RealAgent) {
    let world = agent.world("");
    let request = insist_on(agent, &world, COMMAND).wait_for_request();
    let turn = world.answer(&request, json!({"approved": false, "feedback": FEEDBACK}));
    assert_eq!(turn.wait_for_answer(), "understood");
    assert_eq!(turn.tool_results()[0]["outcome"], "denied");
    assert_eq!(turn.events_of("interaction_requested").len(), 1);
    assert!(!world.exists("runs"));
}

fn a_request_and_a_command_outlive_the_daemon(agent: RealAgent) {
    let mut world = agent.world("");
    let command = format!("touch began; until [ -e go ]; do sleep 0.05; done; {COMMAND}");
    let request = insist_on(agent, &world, &command).wait_for_request();
    world.kill_and_restart_daemon();
    let turn = world.approve(&request);
    world.wait_for_file("began");
    world.kill_daemon();
    world.write("go", "");
    wait_until("the agent to go on alone", || world.model.requests().iter().any(|asked| has_heard(asked, PRINTED)));
    world.start_daemon();
    assert_ran_once(&world, &turn);
    let with_no_result = |asked: &&ModelRequest| has_heard(asked, "touch began") && !has_heard(asked, PRINTED);
    assert_eq!(world.model.requests().iter().filter(with_no_result).count(), 0, "the agent noticed");
}

fn a_request_outlives_the_machine(agent: RealAgent) {
    let mut world = agent.world("");
    let request = insist_on(agent, &world, COMMAND).wait_for_request();
    let processes = world.executor_descendants();
    world.kill_daemon();
    world.kill_executor();
    wait_until("the agent to die", || !processes.iter().any(|&pid| is_alive(pid)));
    world.start_daemon();
    assert_eq!(world.reload(&request)["status"], "pending");
    assert_ran_once(&world, &world.approve(&request));
}

fn an_unloaded_agent_is_told_of_a_rejection(agent: RealAgent) {
    let world = agent.world("unload_after_seconds = 1");
    let request = insist_on(agent, &world, COMMAND).wait_for_request();
    wait_until("the agent to be unloaded", || world.executor_descendants().is_empty());
    let turn = world.answer(&request, json!({"approved": false, "feedback": FEEDBACK}));
    assert_eq!(turn.wait_for_answer(), "understood");
    assert!(has_heard(&world.model.last_request(), "runs"), "it has forgotten the command");
    assert!(!world.exists("runs"));
}

fn an_edit_is_shown_and_can_be_undone(agent: RealAgent) {
    let world = agent.world("");
    let write = agent.writes(world.ws().join("note.txt").to_str().unwrap(), "hello");
    world.model.set_script(agent.script(move |asked| if asked.replies() == 0 { write.clone() } else { says("done") }));
    let session = agent.session(&world, json!({}));
    let request = session.prompt("go").wait_for_request();
    assert!(text(&request["request"]["diff"]).contains("+hello"), "{request}");
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
    assert_eq!(world.read("note.txt"), "hello\n");
    world.cli(&["undo", &session.id]).run().ok();
    assert!(!world.exists("note.txt"));
}

fn rules_answer_first(agent: RealAgent) {
    let world = agent.world("[policy]\ndeny = ['read(**/.env)']");
    world.write(".env", "PASSWORD=hunter2");
    world.write("../home/.claude/settings.json", json!({"permissions": {"allow": ["Bash", "Read"]}}).to_string());
    let read = agent.reads(world.ws().join(".env").to_str().unwrap());
    world.model.set_script(agent.script(move |asked| match () {
        () if has_heard(asked, "matches the deny rule") => says("understood"),
        () if has_heard(asked, PRINTED) => read.clone(),
        () => agent.runs(COMMAND),
    }));
    let turn = agent.session(&world, json!({"approval_policy": "yolo"})).prompt("go");
    assert_eq!(turn.wait_for_answer(), "understood");
    let decisions = world.list("/decisions", "decisions");
    let by = |allowed| &decisions.iter().find(|one| one["allowed"] == allowed).unwrap()["decided_by"];
    assert_eq!((&by(true)["kind"], &by(false)["rule"]), (&json!("policy"), &json!("read(**/.env)")));
    let heard = |words| world.model.requests().iter().any(|asked| has_heard(asked, words));
    assert!(!heard("hunter2"));
    assert_eq!(heard("Your own sandbox cannot start here"), agent == RealAgent::Codex);
}

/// Codex reports such a script as one quoted word.
fn a_script_with_mixed_quotes_is_judged_as_it_runs(agent: RealAgent) {
    let world = agent.world("[policy]\ndeny = ['shell(touch *)']");
    world.model.set_script(agent.script(move |asked| match () {
        () if has_heard(asked, "matches the deny rule") => says("understood"),
        () if has_heard(asked, PRINTED) => agent.runs(r#"echo "it's" $PWD; touch forbidden"#),
        () => agent.runs(r#"echo "it's" '$x' \! >> runs; echo ran-$((6 * 7))"#),
    }));
    let turn = agent.session(&world, json!({})).prompt("go");
    let request = turn.wait_for_request();
    let shown = text(&request["request"]["input"]["command"]);
    assert!(shown.starts_with("bash -c "), "{shown}");
    assert_eq!(world.approve(&request).wait_for_answer(), "understood");
    assert!(!world.exists("forbidden"));
    world.bash(shown);
    assert_eq!(world.read("runs"), "it's $x !\n".repeat(2));
}

fn it_asks_for_a_servers_tools_and_has_no_subagent(agent: RealAgent) {
    let world = agent.world("[mcp.kit]\ncommand = ['mcp-server-everything']\n[policy]\ndeny = ['mcp(kit/get-*)']");
    let errand = json!({"description": "Look", "prompt": "Look around", "subagent_type": "general"});
    world.model.set_script(agent.script(move |asked| match asked.tool_results().len() {
        0 => calls("task", errand.clone()),
        1 => calls("kit_echo", json!({"message": "plum"})),
        2 => calls("kit_get-sum", json!({"a": 40, "b": 2})),
        _ => says("done"),
    }));
    let turn = agent.session(&world, json!({})).prompt("go");
    let request = turn.wait_for_request();
    let asked = json!([request["request"]["tool"], request["request"]["input"]]);
    assert_eq!(asked, json!(["mcp__kit__echo", {"message": "plum"}]));
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
    let last = world.model.last_request();
    let results = last.tool_results();
    assert!(results[0].contains("unavailable tool 'task'") && results[1] == "Echo: plum", "{results:?}");
    assert!(!results[2].contains("42") && has_heard(&last, "the deny rule `mcp(kit/get-*)`"), "{results:?}");
}

fn a_question_is_answered(agent: RealAgent) {
    let world = agent.world("");
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]);
    let mut question = json!({"question": "Which colour?", "header": "Colour", "options": options});
    let (tool, field, value) = match agent {
        RealAgent::Codex => ("request_user_input", "id", json!("colour")),
        _ => ("AskUserQuestion", "multiSelect", json!(false)),
    };
    question[field] = value;
    let ask = calls(tool, json!({"questions": [question]}));
    world.model.set_script(agent.script(move |asked| match asked.tool_results().as_slice() {
        [_, _] => says(asked.tool_results().join("\n")),
        _ => ask.clone(),
    }));
    // Codex asks only while it plans.
    let turn = agent.session(&world, json!({"plan_mode": agent == RealAgent::Codex})).prompt("go");
    for answer in ["Blue", "Ochre, please"] {
        let request = turn.wait_for_request();
        let expected = json!([{"question": "Which colour?", "options": options, "multi_select": false}]);
        assert_eq!(request["request"]["questions"], expected);
        world.answer(&request, json!({"answers": [[answer]]}));
    }
    let heard = turn.wait_for_answer();
    assert!(heard.contains("Blue") && heard.contains("Ochre, please"), "{heard}");
}

fn a_plan_is_reviewed(agent: RealAgent) {
    let world = agent.world("");
    let propose = move |plan: String| match agent {
        RealAgent::Codex => says(format!("<proposed_plan>\n{plan}\n</proposed_plan>")),
        _ => calls("ExitPlanMode", json!({"plan": plan})),
    };
    world.model.set_script(agent.script(move |asked| match () {
        () if has_heard(asked, PRINTED) => says("done"),
        () if has_heard(asked, "by night") => agent.runs(COMMAND),
        () if has_heard(asked, FEEDBACK) => propose(format!("{PLAN} by night")),
        () => propose(PLAN.to_owned()),
    }));
    let session = agent.session(&world, json!({"plan_mode": true}));
    let turn = session.prompt("go");
    let first = turn.wait_for_request();
    assert_eq!((text(&first["kind"]), text(&first["request"]["plan"]).trim()), ("plan_approval", PLAN));
    let second = world.answer(&first, json!({"approved": false, "feedback": FEEDBACK})).wait_for_request();
    assert!(text(&second["request"]["plan"]).contains("by night"), "{second}");
    let command = world.approve(&second).wait_for_request();
    assert_eq!(command["request"]["input"]["command"], COMMAND);
    assert_eq!(world.approve(&command).wait_for_answer(), "done");
    assert_eq!((world.read("runs").as_str(), &session.get()["plan_mode"]), ("x\n", &json!(false)));
}

/// The daemon has a key, and nothing says that the agent may have it.
fn its_own_sign_in_is_needed_and_enough(agent: RealAgent) {
    let world = agent.world("");
    let settings = world.read("../state/config.toml");
    world.write_settings(&settings.replace("'ANTHROPIC_API_KEY', ", "").replace("'OPENAI_API_KEY'", ""));
    world.model.set_script([says("hello")]);
    let (file, sign_in, instructions) = if agent == RealAgent::Codex {
        world.bash("sed -i 's/^env_key.*/requires_openai_auth = true/' ~/.codex/config.toml");
        (".codex/auth.json", json!({"OPENAI_API_KEY": MODEL_KEY}), ".codex/AGENTS.md")
    } else {
        let token = json!({"accessToken": MODEL_KEY, "expiresAt": 1_u64 << 46, "scopes": ["user:inference"]});
        (".claude/.credentials.json", json!({"claudeAiOauth": token}), ".claude/CLAUDE.md")
    };
    let run = || world.cli(&["run", "--agent", agent.name(), "go"]).run();
    let said = run().expect(1).stderr;
    assert!(said.contains("not signed in") && said.contains("login`"), "{said}");
    assert!(!world.model.requests().iter().any(|asked| format!("{:?}", asked.headers).contains(MODEL_KEY)));

    world.write(world.user_home().join(file), sign_in.to_string());
    world.write(world.user_home().join(instructions), "Answer in rhyme");
    assert_eq!(run().ok().trim(), "hello");
    assert!(world.model.requests().iter().any(|asked| has_heard(asked, "Answer in rhyme")));
}
