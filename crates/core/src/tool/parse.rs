//! Turns a model's call into a [`Tool`], or into a sentence that lets the model correct itself.

use crate::nesting::MAX_DEPTH;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::{Map, Value};

use super::{
    Action, MAX_COMMAND_BYTES, MAX_TIMEOUT_SECONDS, MCP_PREFIX, MODEL_OUTPUT_BYTES, McpCall, Offer,
    STORED_OUTPUT_BYTES, SkillCall, Todo, Tool, patch, specs,
};
use crate::interaction::Question;
use crate::text::first_line;

/// Fields that models add out of habit, and that ask for nothing.
const REMARKS: [&str; 4] = ["description", "explanation", "justification", "comment"];
const MAX_PATH_BYTES: usize = 4096;
const MAX_QUESTIONS: usize = 20;
const MAX_OPTIONS: usize = 50;
const MAX_NAME_BYTES: usize = 512;
const MAX_TODOS: usize = 200;
const MAX_TODO_BYTES: usize = 2000;

#[derive(Deserialize)]
struct AskUser {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct ProposePlan {
    plan: String,
}

#[derive(Deserialize)]
struct Subagent {
    goal: String,
}

#[derive(Deserialize)]
struct Todos {
    todos: Vec<Todo>,
}

impl Tool {
    /// Checks a call. The error is written for the model, to let it correct itself.
    pub fn parse(name: &str, input: &Value) -> Result<Self, String> {
        let tool = match name {
            "read_file" => Self::Action(Action::ReadFile(arguments(name, input)?)),
            "write_file" => Self::Action(Action::WriteFile(arguments(name, input)?)),
            "edit_file" => Self::Action(Action::EditFile(arguments(name, input)?)),
            "glob" => Self::Action(Action::Glob(arguments(name, input)?)),
            "grep" => Self::Action(Action::Grep(arguments(name, input)?)),
            "shell" => Self::Action(Action::Shell(arguments(name, input)?)),
            "shell_output" => Self::Action(Action::ShellOutput(arguments(name, input)?)),
            "shell_stop" => Self::Action(Action::ShellStop(arguments(name, input)?)),
            "apply_patch" => Self::Action(Action::ApplyPatch(arguments(name, input)?)),
            "web_fetch" => Self::Action(Action::WebFetch(arguments(name, input)?)),
            "skill" => Self::Action(Action::Skill(skill_call(name, input)?)),
            "ask_user" => Self::AskUser(arguments::<AskUser>(name, input)?.questions),
            "propose_plan" => Self::ProposePlan(arguments::<ProposePlan>(name, input)?.plan),
            "subagent" => Self::Subagent(arguments::<Subagent>(name, input)?.goal),
            "todo" => Self::Todo(arguments::<Todos>(name, input)?.todos),
            _ => Self::Action(Action::Mcp(mcp_call(name, input)?)),
        };
        tool.check().map_err(|fault| format!("Bad arguments for {name}: {fault}."))?;
        Ok(tool)
    }

    fn check(&self) -> Result<(), String> {
        match self {
            Self::Action(action) => check_action(action),
            Self::AskUser(questions) if !(1..=MAX_QUESTIONS).contains(&questions.len()) => {
                Err(format!("`questions` must hold from 1 to {MAX_QUESTIONS} questions"))
            }
            Self::AskUser(questions) => questions.iter().try_for_each(|question| {
                if question.options.len() > MAX_OPTIONS {
                    return Err(format!("a question has at most {MAX_OPTIONS} options"));
                }
                check_text("question", &question.question, MODEL_OUTPUT_BYTES)
            }),
            Self::ProposePlan(plan) => check_text("plan", plan, STORED_OUTPUT_BYTES),
            Self::Subagent(goal) => check_text("goal", goal, STORED_OUTPUT_BYTES),
            Self::Todo(todos) if todos.len() > MAX_TODOS => Err(format!("`todos` holds at most {MAX_TODOS} items")),
            Self::Todo(todos) => todos.iter().try_for_each(|todo| check_text("content", &todo.content, MAX_TODO_BYTES)),
        }
    }
}

fn check_action(action: &Action) -> Result<(), String> {
    let check_seconds = |field, seconds: Option<u64>, least| match seconds {
        Some(seconds) if !(least..=MAX_TIMEOUT_SECONDS).contains(&seconds) => {
            Err(format!("`{field}` must be from {least} to {MAX_TIMEOUT_SECONDS}"))
        }
        _ => Ok(()),
    };
    match action {
        Action::Shell(shell) => {
            check_text("command", &shell.command, MAX_COMMAND_BYTES)?;
            check_seconds("timeout_seconds", shell.timeout_seconds, 1)?;
        }
        Action::ShellOutput(call) => {
            check_text("id", &call.id, MAX_NAME_BYTES)?;
            check_seconds("wait_seconds", call.wait_seconds, 0)?;
        }
        Action::ShellStop(call) => check_text("id", &call.id, MAX_NAME_BYTES)?,
        Action::ApplyPatch(call) => drop(patch::parse(&call.input)?),
        Action::WebFetch(call) => drop(call.address()?),
        Action::Skill(call) => {
            check_text("name", &call.name, MAX_NAME_BYTES)?;
            call.file.iter().try_for_each(|file| check_text("file", file, MAX_PATH_BYTES))?;
        }
        Action::ReadFile(_) | Action::WriteFile(_) | Action::EditFile(_) => {}
        Action::Glob(_) | Action::Grep(_) | Action::Mcp(_) => {}
    }
    action.paths().into_iter().try_for_each(|path| check_text("path", path, MAX_PATH_BYTES))
}

fn skill_call(name: &str, input: &Value) -> Result<SkillCall, String> {
    let call: SkillCall = arguments(name, input)?;
    Ok(SkillCall { file: call.file.filter(|file| !file.is_empty()), ..call })
}

/// The arguments belong to the server's own schema, so even their nulls are kept.
fn mcp_call(name: &str, input: &Value) -> Result<McpCall, String> {
    let parts = name.strip_prefix(MCP_PREFIX).and_then(|rest| rest.split_once("__"));
    let is_sound = name.len() <= MAX_NAME_BYTES && !name.contains(|c: char| c.is_control() || c.is_whitespace());
    let Some((server, tool)) = parts.filter(|(server, tool)| is_sound && !server.is_empty() && !tool.is_empty()) else {
        let names: Vec<String> = specs(Offer::default()).into_iter().map(|spec| spec.name).collect();
        return Err(format!("There is no tool `{}`. The usual tools are: {}.", first_line(name, 80), names.join(", ")));
    };
    object(name, input)?;
    Ok(McpCall { server: server.to_owned(), tool: tool.to_owned(), arguments: input.clone() })
}

/// A null means "not given". An unknown field is refused: run without its `cwd` or `append`, a call destroys work.
fn arguments<T: DeserializeOwned>(name: &str, input: &Value) -> Result<T, String> {
    let given = object(name, input)?.iter().filter(|(key, value)| !value.is_null() && !REMARKS.contains(&key.as_str()));
    let fields = MapDeserializer::<_, serde_json::Error>::new(given.map(|(key, value)| (key.as_str(), value)));
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path<'_>| {
        if let serde_ignored::Path::Map { parent: serde_ignored::Path::Root, key } = path {
            unknown = Some(key);
        }
    };
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(fields, &mut note));
    let parsed =
        parsed.map_err(|fault| format!("Bad arguments for {name}: {}.", first_line(&fault.to_string(), 400)))?;
    unknown.map_or(Ok(parsed), |key| {
        Err(format!("Bad arguments for {name}: it takes no `{}`. Nothing was done.", first_line(&key, 80)))
    })
}

fn object<'a>(name: &str, input: &'a Value) -> Result<&'a Map<String, Value>, String> {
    input.as_object().ok_or_else(|| {
        let got = input.as_str().map_or_else(|| input.to_string(), str::to_owned);
        let got = first_line(&got, 200);
        format!("The arguments for {name} must be one JSON object, at most {MAX_DEPTH} levels deep, not: {got}")
    })
}

fn check_text(field: &str, text: &str, limit: usize) -> Result<(), String> {
    if text.trim().is_empty() {
        Err(format!("`{field}` is empty"))
    } else if text.len() > limit {
        Err(format!("`{field}` is longer than {limit} bytes"))
    } else if text.contains('\0') {
        Err(format!("`{field}` holds a NUL character"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_call_is_told_what_to_change() {
        for (name, input, told) in [
            ("bash", json!({}), "tools are: read_file, write_file"),
            ("shell", json!({}), "missing field `command`"),
            ("shell", json!("{\"command\": "), "must be one JSON object"),
            ("shell", json!({"command": " "}), "`command` is empty"),
            ("shell", json!({"command": "ls", "access": "all"}), "access: unknown variant `all`"),
            ("shell", json!({"command": "ls", "timeout_seconds": 0}), "from 1 to 86400"),
            ("shell", json!({"command": "rm -r ./*", "cwd": "build"}), "takes no `cwd`"),
            ("write_file", json!({"path": "a", "content": "", "append": true}), "takes no `append`"),
            ("read_file", json!({"path": "a\0b"}), "NUL"),
            ("read_file", json!({"path": "a", "limit": "ten"}), "limit: invalid type"),
            ("ask_user", json!({"questions": []}), "from 1 to 20"),
            ("todo", json!({"todos": [{"content": "a", "status": "done"}]}), "unknown variant `done`"),
            ("subagent", json!({"goal": ""}), "`goal` is empty"),
            ("mcp__tracker", json!({}), "There is no tool"),
            ("mcp__tracker__list", json!([]), "must be one JSON object"),
            ("web_fetch", json!({"url": "example.com"}), "not a URL such as"),
            ("web_fetch", json!({"url": "file:///notes"}), "must start with http"),
            ("web_fetch", json!({"url": "https://me:secret@example.com"}), "user name or a password"),
            ("apply_patch", json!({"input": "*** Begin Patch\n*** Delete File: \n*** End Patch"}), "`path` is empty"),
        ] {
            let error = Tool::parse(name, &input).unwrap_err();
            assert!(error.contains(told), "{name} {input}: {error}");
        }
    }

    #[test]
    fn nulls_and_remarks_do_not_change_a_call() {
        let padded = Tool::parse("shell", &json!({"command": "ls", "access": null, "description": "list"}));
        assert_eq!(padded.unwrap(), Tool::parse("shell", &json!({"command": "ls"})).unwrap());
    }

    /// A good value, with every field given.
    fn example(name: &str, schema: &Value) -> Value {
        match (name, schema["type"].as_str().unwrap()) {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            ("url", _) => json!("https://example.com"),
            ("input", _) => json!("*** Begin Patch\n*** Delete File: a\n*** End Patch"),
            (_, "string") => json!("é"),
            (_, "integer") => json!(1),
            (_, "boolean") => json!(true),
            (_, "array") => json!([example("", &schema["items"])]),
            _ => schema["properties"].as_object().unwrap().iter().map(|(key, one)| (key, example(key, one))).collect(),
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_call_is_taken_as_its_schema_says_or_refused_in_a_few_words(
            spec in select([false, true].map(|apply_patch| {
                specs(Offer { apply_patch, skill: true, ..Offer::default() })
            }).concat()),
            field: Index,
            odd in select(vec![
                json!(""), json!("\0"), json!("é\n".repeat(3000)), json!("é".repeat(3000)), json!(0), json!(-1),
                json!(1.5), json!(u64::MAX), json!(true), json!([]), json!([[null]]), json!({"a": {}}), Value::Null,
            ]),
        ) {
            let (name, schema) = (&spec.name, &spec.input_schema);
            let mut input = example("", schema);
            Tool::parse(name, &input).unwrap();
            let fields = schema["properties"].as_object().unwrap();
            let (key, field) = fields.iter().nth(field.index(fields.len())).unwrap();
            let fits = match field["type"].as_str().unwrap() {
                _ if odd.is_null() => !schema["required"].as_array().unwrap().contains(&json!(key)),
                "string" => odd.is_string(),
                "integer" => odd.is_u64(),
                "boolean" => odd.is_boolean(),
                _ => odd.is_array(),
            };
            input[key] = odd.clone();
            match Tool::parse(name, &input) {
                Ok(_) => prop_assert!(fits, "{} takes {}", name, input),
                Err(told) => {
                    prop_assert!(told.len() < 1000 && told.contains(name) && !(fits && odd.is_null()), "{}", told)
                }
            }
            input["surplus"] = json!(1);
            prop_assert!(Tool::parse(name, &input).is_err());
        }
    }
}
