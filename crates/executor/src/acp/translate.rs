//! Puts an agent's call into the name and input of our own tool for the job, so that one set of rules holds for every
//! agent. Nothing is guessed: a command or an edit that cannot be read keeps an input that no rule allows.

use std::path::Path;

use sayso_core::api::Problem;
use sayso_core::message::Usage;
use sayso_core::nesting::is_too_deep;
use sayso_core::outside::{Ending, FOREIGN_PREFIX};
use sayso_core::text::{first_line, head_and_tail};
use sayso_core::tool::{MCP_PREFIX, STORED_OUTPUT_BYTES, Todo, TodoStatus, Tool};
use serde_json::{Value, json};

use super::report::{Diff, Report, items};

const MAX_INPUT_BYTES: usize = 8 * 1024 * 1024;
const MAX_NAME_CHARS: usize = 64;
const MAX_TITLE_BYTES: usize = 16 * 1024;
const MAX_TODOS: usize = 200;
const MAX_TODO_CHARS: usize = 500;
const PATH_FIELDS: [&str; 5] = ["file_path", "filePath", "filepath", "absolute_path", "path"];

pub struct Setting<'a> {
    pub preset: Option<&'a str>,
    pub workspace: &'a str,
    /// The names of the MCP servers that the agent was given.
    pub servers: &'a [&'a str],
    /// The path and the text of the agent's last write or edit.
    pub last_written: Option<&'a (String, String)>,
}

type Named = (String, Value);

pub fn is_for_a_person(tool: &str) -> bool {
    ["ask_user", "propose_plan"].contains(&tool)
}

pub fn call(report: &Report, setting: &Setting<'_>) -> Named {
    let fits = |(tool, input): &Named| is_storable(input) && Tool::parse(tool, input).is_ok();
    let ours = mcp(report, setting).or_else(|| for_a_person(report, setting)).or_else(|| match report.kind.as_str() {
        "execute" => shell(report, setting),
        "edit" | "delete" => edit(report),
        "read" => named("read_file", json!({"path": path(report)?})),
        "search" => search(report),
        "fetch" => named("web_fetch", json!({"url": report.input["url"].as_str()?})),
        _ => None,
    });
    ours.filter(fits).unwrap_or_else(|| unread(report))
}

fn named(tool: &str, input: Value) -> Option<Named> {
    Some((tool.to_owned(), input))
}

fn is_storable(input: &Value) -> bool {
    !is_too_deep(input) && input.to_string().len() <= MAX_INPUT_BYTES
}

fn unread(report: &Report) -> Named {
    let is_word =
        |text: &&String| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let tool = match report.kind.as_str() {
        "execute" => "shell".to_owned(),
        "edit" | "delete" | "move" => "edit_file".to_owned(),
        "fetch" if report.input.is_null() => "web_fetch".to_owned(),
        _ => {
            let name = [&report.name, &report.title, &report.kind].into_iter().find(is_word);
            format!("{FOREIGN_PREFIX}{}", name.map_or("tool", |name| &name[..name.len().min(MAX_NAME_CHARS)]))
        }
    };
    let title = head_and_tail(&report.title, MAX_TITLE_BYTES);
    let mut input = json!({"title": title, "input": report.input});
    if report.input.is_null() && !report.text.is_empty() {
        input["details"] = json!(head_and_tail(&report.text, MAX_TITLE_BYTES));
    }
    if !report.locations.is_empty() {
        input["paths"] = json!(report.locations);
    }
    if !report.diffs.is_empty() {
        input["diffs"] =
            report.diffs.iter().map(|diff| json!({"path": diff.path, "old": diff.old, "new": diff.new})).collect();
    }
    if !is_storable(&input) {
        input = json!({"title": title, "input": head_and_tail(&input.to_string(), STORED_OUTPUT_BYTES)});
    }
    (tool, input)
}

fn field<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}

/// The agent's own word comes before the model's, which may hold fields that the agent ignores.
fn path(report: &Report) -> Option<&str> {
    match report.locations.as_slice() {
        [only] => Some(only),
        _ => field(&report.input, &PATH_FIELDS),
    }
}

/// Each agent has its own way to name a server's tool.
fn mcp(report: &Report, setting: &Setting<'_>) -> Option<Named> {
    let arguments = |input: &Value| if input.is_null() { json!({}) } else { input.clone() };
    let (input, title) = (&report.input, report.title.as_str());
    if report.name.starts_with(MCP_PREFIX) {
        return named(&report.name, arguments(input));
    }
    // A model may add these fields to any call, so they count only alone.
    if report.kind == "execute"
        && input.as_object().is_some_and(|fields| fields.len() == 3)
        && let (Some(server), Some(tool), Some(given)) =
            (input["server"].as_str(), input["tool"].as_str(), input.get("arguments"))
    {
        return named(&format!("{MCP_PREFIX}{server}__{tool}"), arguments(given));
    }
    let by_suffix =
        title.strip_suffix(" MCP Server)").and_then(|rest| rest.split_once(" (")).map(|(tool, server)| (server, tool));
    let by_prefix =
        setting.servers.iter().filter_map(|server| Some((*server, title.strip_prefix(server)?.strip_prefix('_')?)));
    let (server, tool) = by_suffix
        .or(by_prefix.max_by_key(|(server, _)| server.len()))
        .filter(|_| ["other", ""].contains(&&*report.kind))?;
    named(&format!("{MCP_PREFIX}{server}__{tool}"), arguments(input))
}

fn for_a_person(report: &Report, setting: &Setting<'_>) -> Option<Named> {
    let question = |asked: &Value| {
        let option = |option: &Value| json!({"label": option["label"], "description": option["description"].as_str().unwrap_or_default()});
        let options: Vec<Value> = items(&asked["options"]).map(option).collect();
        json!({"question": asked["question"], "options": options, "multi_select": asked["multiSelect"] == true})
    };
    if report.input["questions"].is_array() && ["think", "other", ""].contains(&&*report.kind) {
        return named(
            "ask_user",
            json!({"questions": items(&report.input["questions"]).map(question).collect::<Value>()}),
        );
    }
    // Gemini only names the file that it has written the plan to.
    let plan = match report.kind.as_str() {
        "switch_mode" => report.input["plan"].as_str().unwrap_or(&report.text),
        "other" => {
            let path = report.title.strip_prefix("Requesting plan approval for: ")?;
            setting.last_written.filter(|(written, _)| written == path).map_or(&report.title, |(_, text)| text)
        }
        _ => return None,
    };
    named("propose_plan", json!({"plan": plan}))
}

fn shell(report: &Report, setting: &Setting<'_>) -> Option<Named> {
    let input = &report.input;
    let (command, folder) = match input.get("command").or(input.get("cmd")) {
        Some(Value::Array(words)) => (joined(words)?, None),
        Some(Value::String(word)) if setting.preset == Some("codex") && is_quoted_word(word) => {
            (format!("bash -c {word}"), None)
        }
        Some(command) => (unwrapped(command.as_str()?).to_owned(), None),
        None => (report.title.clone(), Some(folder_in_text(&report.text)?)),
    };
    // A field that the agent ignores must not decide what a person is shown.
    let names: &[&str] = match setting.preset {
        Some("claude") => &[],
        Some("opencode") => &["workdir"],
        Some("qwen") => &["directory"],
        _ => &["workdir", "cwd", "directory", "dir_path"],
    };
    let folder = folder.or(field(input, names)).unwrap_or_default();
    let is_elsewhere = Path::new(setting.workspace).join(folder) != Path::new(setting.workspace);
    let command = if is_elsewhere { format!("cd {} && {command}", quoted(folder)) } else { command };
    let mut ours = json!({"command": command});
    if report.is_background() {
        ours["background"] = true.into();
    }
    if let Some(reason) = field(input, &["description", "justification"]) {
        ours["reason"] = reason.into();
    }
    named("shell", ours)
}

/// Codex drops the shell's name, and leaves a script with mixed quotes as the one word that it was.
fn is_quoted_word(text: &str) -> bool {
    let (mut quote, mut chars) = (None, text.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => _ = chars.next(),
            (None, '\'' | '"') => quote = Some(c),
            (None, _) if c.is_whitespace() || ";&|<>()".contains(c) => return false,
            _ => {}
        }
    }
    text.contains(['\'', '"'])
}

/// Gemini's command is its title, which is known by how the content says where it runs.
fn folder_in_text(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("[current working directory ").or(text.strip_prefix("[in "))?;
    Some(rest.split_once(']')?.0)
}

fn is_shell(program: &str) -> bool {
    let name = program.strip_prefix("/bin/").or(program.strip_prefix("/usr/bin/")).unwrap_or(program);
    ["bash", "zsh", "sh"].contains(&name)
}

/// `bash -lc 'make'` is `make`.
fn unwrapped(command: &str) -> &str {
    let script = command.split_once(" -lc ").or(command.split_once(" -c ")).filter(|(program, _)| is_shell(program));
    let inner = script.and_then(|(_, script)| script.strip_prefix('\'')?.strip_suffix('\''));
    inner.filter(|inner| !inner.contains('\'')).unwrap_or(command)
}

fn joined(words: &[Value]) -> Option<String> {
    Some(match words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.as_slice() {
        [program, "-c" | "-lc", script] if is_shell(program) => (*script).to_owned(),
        words => words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
    })
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:,@+".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn search(report: &Report) -> Option<Named> {
    let is_glob = [&report.name, &report.title].iter().any(|name| name.eq_ignore_ascii_case("glob"));
    let input = json!({"pattern": report.input["pattern"].as_str()?, "path": path(report).unwrap_or(".")});
    named(if is_glob { "glob" } else { "grep" }, input)
}

fn edit(report: &Report) -> Option<Named> {
    let input = &report.input;
    let (old, new) = (field(input, &["old_string", "oldString"]), field(input, &["new_string", "newString"]));
    match (field(input, &PATH_FIELDS), old.zip(new), input["content"].as_str()) {
        (Some(path), Some((old, new)), None) if !old.is_empty() => {
            let mut ours = json!({"path": path, "old_string": old, "new_string": new});
            if input["replace_all"] == true || input["replaceAll"] == true {
                ours["replace_all"] = true.into();
            }
            return named("edit_file", ours);
        }
        (Some(path), None, Some(content)) => return named("write_file", json!({"path": path, "content": content})),
        _ => {}
    }
    // A file that it touches with no diff, as the source of a move, would escape the rules.
    if report.locations.iter().any(|path| report.diffs.iter().all(|diff| diff.path != *path)) {
        return None;
    }
    let deletes = |diff: &Diff| diff.deletes || report.kind == "delete";
    match report.diffs.as_slice() {
        [diff] if !deletes(diff) && diff.old.is_empty() => {
            named("write_file", json!({"path": diff.path, "content": diff.new}))
        }
        [diff] if !deletes(diff) => {
            named("edit_file", json!({"path": diff.path, "old_string": diff.old, "new_string": diff.new}))
        }
        diffs if diffs.iter().any(|diff| diff.path.contains(['\n', '\r']) || diff.path.trim() != diff.path) => None,
        diffs => named("apply_patch", json!({"input": patch(diffs, deletes)})),
    }
}

fn patch(diffs: &[Diff], deletes: impl Fn(&Diff) -> bool) -> String {
    let marked = |mark: char, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    let mut patch = "*** Begin Patch\n".to_owned();
    for hunks in diffs.chunk_by(|one, next| one.path == next.path) {
        let path = &hunks[0].path;
        patch += &match hunks {
            [diff] if deletes(diff) => format!("*** Delete File: {path}\n"),
            [diff] if diff.old.is_empty() => format!("*** Add File: {path}\n{}", marked('+', &diff.new)),
            hunks => {
                let hunks: String = hunks
                    .iter()
                    .map(|hunk| format!("@@\n{}{}", marked('-', &hunk.old), marked('+', &hunk.new)))
                    .collect();
                format!("*** Update File: {path}\n{hunks}")
            }
        };
    }
    patch + "*** End Patch"
}

pub fn todos(entries: &Value) -> Vec<Todo> {
    let todo = |entry: &Value| {
        let status = match entry["status"].as_str() {
            Some("completed") => TodoStatus::Completed,
            Some("cancelled") => return None,
            Some("in_progress") => TodoStatus::InProgress,
            _ => TodoStatus::Pending,
        };
        Some(Todo { content: first_line(entry["content"].as_str()?, MAX_TODO_CHARS), status })
    };
    items(entries).filter_map(todo).take(MAX_TODOS).collect()
}

/// Agents count cached input apart.
pub fn usage(given: &Value) -> Usage {
    let count = |field: &str| given[field].as_u64().unwrap_or_default().min(u32::MAX.into());
    let (cache_read_tokens, cache_write_tokens) = (count("cachedReadTokens"), count("cachedWriteTokens"));
    let input_tokens = count("inputTokens") + cache_read_tokens + cache_write_tokens;
    Usage { input_tokens, output_tokens: count("outputTokens"), cache_read_tokens, cache_write_tokens, cost_usd: None }
}

/// `cancelled` is no more than an end: agents give it after a rejection too.
pub fn ending(stop_reason: &Value) -> Ending {
    match stop_reason.as_str() {
        Some("max_tokens") => Ending::Limit { reason: "the model's reply hit its output limit".to_owned() },
        Some("max_turn_requests") => Ending::Limit { reason: "the agent reached its own limit of steps".to_owned() },
        Some("refusal") => Ending::Failed { problem: Problem::new("refusal", "the agent's model refused to go on") },
        _ => Ending::Done,
    }
}
