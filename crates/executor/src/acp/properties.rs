//! Calls and forms of any shape, made from a seed: nothing panics, and what a rule could allow is what the agent sent.

use std::path::Path;
use std::process::Command;

use sayso_core::nesting::is_too_deep;
use sayso_core::outside::FOREIGN_PREFIX;
use sayso_core::tool::{Action, Tool};
use serde_json::{Map, Value, json};

use super::questions::Questionnaire;
use super::report::{Report, items};
use super::translate::{self, Setting};
use crate::mcp::Step;

const KINDS: [&str; 9] = ["execute", "edit", "delete", "move", "read", "search", "fetch", "switch_mode", "other"];
const PATHS: [&str; 6] = ["/ws/a", "/ws/a", "/ws/.env", "/out/b", "/ws/c d", "/ws/e\n*** Delete File: f"];
const WORDS: [&str; 15] =
    ["", " ", "make", "a & b", "it's", "\"$x\" `y`", "\\", "-", "~", "é\u{202e}", "x=1", "*", "#", "db", "1\n+2\n@@"];
const PATH_FIELDS: [&str; 3] = ["file_path", "filePath", "path"];

/// Xorshift, so that a seed names a case for good.
struct Chance(u64);

impl Chance {
    fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 32) as usize % bound
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    fn junk(&mut self) -> Value {
        match self.below(8) {
            0 => self.pick(&[json!(null), json!(true), json!(-1), json!(u64::MAX), json!(0.5), json!("\0")]),
            1 => (0..70).fold(json!(1), |inner, _| Value::Array(vec![inner])),
            2 | 3 => (0..self.below(3)).map(|_| self.junk()).collect(),
            4 => json!({self.pick(&["path", "text", "const", "type"]): self.junk()}),
            _ => self.pick(&WORDS).into(),
        }
    }

    /// The value with some of its fields left out, and now and then junk in the place of a part.
    fn spoil(&mut self, sound: Value) -> Value {
        match sound {
            _ if self.below(25) == 0 => self.junk(),
            Value::Object(fields) => {
                let kept =
                    fields.into_iter().filter_map(|(name, it)| (self.below(8) > 0).then(|| (name, self.spoil(it))));
                Value::Object(kept.collect())
            }
            Value::Array(all) => all.into_iter().map(|it| self.spoil(it)).collect(),
            other => other,
        }
    }

    fn some(&mut self, most: usize, make: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }

    fn input(&mut self) -> Value {
        let (one, other, path) = (self.pick(&WORDS), self.pick(&WORDS), self.pick(&PATHS));
        match self.below(8) {
            0 => json!({"command": one, self.pick(&["cwd", "workdir"]): self.pick(&["/ws", "/out", "-", "c d"])}),
            1 => json!({self.pick(&PATH_FIELDS): path, "content": one}),
            2 => json!({self.pick(&PATH_FIELDS): path, "old_string": one, "new_string": other}),
            3 => json!({self.pick(&PATH_FIELDS): path, "pattern": one}),
            4 => json!({"url": self.pick(&["https://a.example/x", "https://me@a.example", "a"])}),
            5 => json!({"server": self.pick(&["db", "db__x"]), "tool": "run", "arguments": {"id": self.junk()}}),
            6 => json!({"questions": [{"question": one, "options": [{"label": other}]}], "plan": one}),
            _ => json!({}),
        }
    }

    fn call(&mut self) -> Value {
        let mut input = self.input();
        if self.below(4) == 0 {
            input.as_object_mut().unwrap().extend(self.input().as_object().unwrap().clone());
        }
        let diff = |it: &mut Self| json!({"type": "diff", "path": it.pick(&PATHS), "oldText": it.pick(&WORDS), "newText": it.pick(&WORDS)});
        let call = json!({
            "title": self.pick(&["Work", "glob", "db_run", "run (db MCP Server)"]),
            "kind": self.pick(&KINDS),
            "status": self.pick(&["pending", "in_progress", "completed"]),
            "rawInput": input,
            "rawOutput": self.junk(),
            "locations": self.some(2, |it| json!({"path": it.pick(&PATHS)})),
            "content": self.some(2, diff),
            "_meta": {"terminal_output": {"data": self.pick(&WORDS)}},
        });
        self.spoil(call)
    }

    fn form(&mut self) -> Value {
        let mut fields = Map::new();
        for name in ["a", "a_note", "a_note_note", "b", "b_custom"] {
            let choices = self.some(3, |it| {
                let label = it.pick(&["Red", "Blue", "None of the above"]);
                json!({"title": label, "const": format!("choice {}", it.below(1 << 30))})
            });
            let mut field = match self.below(4) {
                0 => json!({"type": "string", "oneOf": choices}),
                1 => json!({"type": "array", "items": {"anyOf": choices}}),
                2 => json!({"type": self.pick(&["string", "string", "integer", "boolean"])}),
                _ => continue,
            };
            field["_meta"] = self.pick(&[json!({}), json!({}), json!({"codex": {}})]);
            fields.insert(name.to_owned(), field);
        }
        self.spoil(json!({"mode": "form", "message": "Say", "requestedSchema": {"properties": fields}}))
    }
}

fn translated(call: &Value) -> (String, Value) {
    let mut report = Report::default();
    report.merge(call);
    report.result();
    translate::call(&report, &Setting { preset: None, workspace: "/ws", servers: &["db"], last_written: None })
}

fn paths_in(list: &Value) -> Vec<&str> {
    items(list).filter_map(|item| item["path"].as_str()).collect()
}

/// Says what is wrong, if the action is not the call.
fn departure(call: &Value, action: &Action) -> Option<&'static str> {
    let input = &call["rawInput"];
    let diffs: Vec<&Value> = items(&call["content"]).filter(|item| item["type"] == "diff").collect();
    let is_in_diff = |field: &str, text: &str| diffs.iter().any(|it| it[field].as_str().unwrap_or_default() == text);
    let mut touched = paths_in(&call["locations"]);
    if action.may_change_files() {
        touched.extend(diffs.iter().filter_map(|diff| diff["path"].as_str()).filter(|path| path.starts_with('/')));
    }
    if touched.is_empty() && diffs.is_empty() {
        touched.extend(PATH_FIELDS.iter().filter_map(|field| input[field].as_str()));
    }
    let shown = action.paths();
    let is_shown = |path: &&str| shown.iter().any(|it| Path::new("/ws").join(it) == Path::new("/ws").join(path));
    if !shown.is_empty() && !touched.iter().all(|path| path.is_empty() || is_shown(path)) {
        return Some("a path is hidden");
    }
    if !shown.iter().all(|path| *path == "." || call.to_string().contains(&json!(path).to_string())) {
        return Some("a path is made up");
    }
    let is_true = match action {
        Action::Shell(shell) => {
            let mut folders = ["cwd", "workdir"].iter().map(|field| &input[field]).filter(|it| !it.is_null());
            let is_entered = |folder: &Value| {
                let is_named = |folder: &str| shell.command.starts_with("cd ") && shell.command.contains(folder);
                folder.as_str().is_some_and(|it| ["/ws", ""].contains(&it) || it.contains('\'') || is_named(it))
            };
            let is_whole = input["command"].as_str().is_none_or(|command| shell.command.ends_with(command));
            is_whole && folders.all(is_entered) && !shell.command.starts_with("cd -")
        }
        Action::WriteFile(write) => input["content"] == write.content || is_in_diff("newText", &write.content),
        Action::EditFile(edit) => input["new_string"] == edit.new_string || is_in_diff("newText", &edit.new_string),
        Action::Glob(search) | Action::Grep(search) => input["pattern"] == search.pattern,
        Action::WebFetch(fetch) => input["url"] == fetch.url,
        Action::Mcp(mcp) => {
            let sent = if call["kind"] == "execute" { &input["arguments"] } else { input };
            let is_cut = mcp.arguments["title"].is_string();
            (mcp.tool == "run" || input["tool"] != "run" && call["kind"] == "execute")
                && (mcp.arguments == *sent || sent.is_null() || is_cut)
        }
        _ => true,
    };
    let is_deleted_unseen = call["kind"] == "delete" && !matches!(action, Action::ApplyPatch(_));
    (!is_true || is_deleted_unseen).then_some("it is another call")
}

#[test]
fn a_call_that_a_rule_could_allow_is_the_call_that_was_sent() {
    let mut judged = std::collections::BTreeSet::new();
    for seed in 0..10_000 {
        let call = Chance::new(seed).call();
        let (tool, input) = translated(&call);
        assert!(!is_too_deep(&input), "seed {seed}");
        if let Ok(Tool::Action(action)) = Tool::parse(&tool, &input) {
            assert_eq!(departure(&call, &action), None, "seed {seed}: {call} became {tool} {input}");
            judged.insert(tool.split("__").next().unwrap().to_owned());
        } else if tool.starts_with(FOREIGN_PREFIX) {
            // The policy `yolo` allows these, whatever the rules say.
            let is_for_rules = match call["kind"].as_str().unwrap_or_default() {
                "execute" | "edit" | "delete" | "move" => true,
                "read" => !paths_in(&call["locations"]).is_empty(),
                "search" => call["rawInput"]["pattern"].is_string(),
                "fetch" => call["rawInput"]["url"].is_string(),
                "other" => call["title"] == "db_run",
                _ => false,
            };
            assert!(!is_for_rules, "seed {seed}: {call} became {tool}");
        }
    }
    let all = "apply_patch edit_file glob grep mcp read_file shell web_fetch write_file";
    assert_eq!(Vec::from_iter(judged).join(" "), all);
}

#[test]
fn a_command_given_as_words_is_the_same_words_to_bash() {
    let (mut chance, mut script, mut sent) = (Chance::new(1), String::new(), String::new());
    for _ in 0..200 {
        let words: Vec<String> = (0..3).map(|_| [chance.pick(&WORDS), chance.pick(&WORDS)].concat()).collect();
        let (_, input) = translated(&json!({"kind": "execute", "rawInput": {"command": words}}));
        script += &format!("printf '%s|' {}\n", input["command"].as_str().unwrap());
        sent += &format!("{}|", words.join("|"));
    }
    let printed = Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap(), sent);
}

#[test]
fn a_form_of_any_shape_gets_back_only_its_own_fields_and_the_choices_that_were_made() {
    let mut chosen = 0;
    for seed in 0..3000 {
        let mut chance = Chance::new(seed);
        let params = chance.form();
        let Ok(mut form) = Questionnaire::new("It", &params) else { continue };
        let questions = form.questions();
        let answers: Vec<Vec<String>> = questions
            .iter()
            .map(|asked| asked.options.get(chance.below(3)).map_or("7", |option| option.label.as_str()))
            .map(|answer| vec![answer.to_owned()])
            .collect();
        let Step::Accept(content) = form.take(&answers) else { continue };
        for (name, value) in &content {
            let schema = params["requestedSchema"]["properties"].get(name).expect("a field of the form");
            let fits = (schema["type"] != "integer" || !value.is_string())
                && (schema["type"] != "boolean" || value.is_boolean());
            assert!(fits, "seed {seed}: {params} got {content:?}");
            let is_given = |choice: &&Value| items(value).chain([value]).any(|given| *given == choice["const"]);
            let given = items(&schema["oneOf"]).chain(items(&schema["items"]["anyOf"])).filter(is_given);
            let is_sound = |choice: &&Value| choice["const"].as_str().is_some_and(|it| it.starts_with("choice"));
            for choice in given.filter(is_sound).filter(|it| it["title"] == "Red" || it["title"] == "Blue") {
                // Choices with one title are numbered.
                let is_its = |answer: &String| choice["title"] == answer.split(" (").next().unwrap();
                assert!(answers.concat().iter().any(is_its), "seed {seed}: {params}");
                chosen += 1;
            }
        }
    }
    assert!(chosen > 100, "{chosen}");
}
