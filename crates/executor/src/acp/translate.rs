//! Puts an agent's call into the name and input of our own tool for the job, so that one set of rules holds for every
//! agent. Nothing is guessed: a command or an edit that cannot be read keeps an input that no rule allows.

use std::path::Path;

use sayso_core::api::Problem;
use sayso_core::message::Usage;
use sayso_core::nesting::is_too_deep;
use sayso_core::outside::{Ending, FOREIGN_PREFIX};
use sayso_core::text::{first_line, head_and_tail};
use sayso_core::tool::{MCP_PREFIX, STORED_OUTPUT_BYTES, Todo, TodoStatus, Tool, mcp_name};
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
    let ours = mcp(report, setting).or_else(|| for_a_person(report, setting)).or_else(|| match report.kind.as_str() {
        "execute" => shell(report, setting),
        "edit" | "delete" => edit(report, Path::new(setting.workspace)),
        "read" => named("read_file", json!({"path": only(&paths(report))?})),
        "search" => search(report),
        "fetch" => named("web_fetch", json!({"url": report.input["url"].as_str()?})),
        _ => None,
    });
    match ours {
        Some((tool, input)) if is_storable(&input) && Tool::parse(&tool, &input).is_ok() => (tool, input),
        // Rules know a server's tool by its name, whatever its arguments are.
        Some((tool, _)) if tool.starts_with(MCP_PREFIX) && Tool::parse(&tool, &json!({})).is_ok() => {
            (tool, as_sent(report))
        }
        _ => (name_of_unread(report), as_sent(report)),
    }
}

fn named(tool: &str, input: Value) -> Option<Named> {
    Some((tool.to_owned(), input))
}

fn is_storable(input: &Value) -> bool {
    !is_too_deep(input) && input.to_string().len() <= MAX_INPUT_BYTES
}

/// Under one of our names it always asks, so it gets one wherever a rule might hold for it.
fn name_of_unread(report: &Report) -> String {
    let is_word =
        |text: &&String| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    match report.kind.as_str() {
        "execute" => "shell".to_owned(),
        "edit" | "delete" | "move" => "edit_file".to_owned(),
        "read" if !paths(report).is_empty() => "read_file".to_owned(),
        "search" if !report.input["pattern"].is_null() => "grep".to_owned(),
        "fetch" if report.input.is_null() || !report.input["url"].is_null() => "web_fetch".to_owned(),
        _ => {
            let name = [&report.name, &report.title, &report.kind].into_iter().find(is_word);
            format!("{FOREIGN_PREFIX}{}", name.map_or("tool", |name| &name[..name.len().min(MAX_NAME_CHARS)]))
        }
    }
}

fn as_sent(report: &Report) -> Value {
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
    input
}

fn field<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}

/// Each of these fields that is there, with `None` for one that is no text.
fn fields<'a>(input: &'a Value, names: &[&str]) -> Vec<Option<&'a str>> {
    names.iter().map(|name| &input[name]).filter(|given| !given.is_null()).map(Value::as_str).collect()
}

/// If they differ, nobody knows which the agent goes by.
fn only<'a>(given: &[Option<&'a str>]) -> Option<&'a str> {
    let first = given.first()?;
    first.filter(|_| given.iter().all(|other| other == first))
}

/// The agent's own word comes before the model's, which may hold fields that the agent ignores.
fn paths(report: &Report) -> Vec<Option<&str>> {
    match report.locations.as_slice() {
        [] => fields(&report.input, &PATH_FIELDS),
        locations => locations.iter().map(|path| Some(path.as_str())).collect(),
    }
}

/// Each agent has its own way to name a server's tool.
fn mcp(report: &Report, setting: &Setting<'_>) -> Option<Named> {
    let arguments = |input: &Value| if input.is_null() { json!({}) } else { input.clone() };
    let (input, title) = (&report.input, report.title.as_str());
    if let Some((server, tool)) = report.name.strip_prefix(MCP_PREFIX).and_then(|name| name.split_once("__")) {
        return named(&mcp_name::of_tool(server, tool), arguments(input));
    }
    // A model may add these fields to any call, so they count only alone.
    if report.kind == "execute"
        && input.as_object().is_some_and(|fields| fields.len() == 3)
        && let (Some(server), Some(tool), Some(given)) =
            (input["server"].as_str(), input["tool"].as_str(), input.get("arguments"))
    {
        return named(&mcp_name::of_tool(server, tool), arguments(given));
    }
    let by_suffix =
        title.strip_suffix(" MCP Server)").and_then(|rest| rest.split_once(" (")).map(|(tool, server)| (server, tool));
    let by_prefix =
        setting.servers.iter().filter_map(|server| Some((*server, title.strip_prefix(server)?.strip_prefix('_')?)));
    let (server, tool) = by_suffix
        .or(by_prefix.max_by_key(|(server, _)| server.len()))
        .filter(|_| ["other", ""].contains(&&*report.kind))?;
    named(&mcp_name::of_tool(server, tool), arguments(input))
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
    let given = fields(input, names);
    let folder = folder.or_else(|| if given.is_empty() { Some("") } else { only(&given) })?;
    let is_elsewhere = Path::new(setting.workspace).join(folder) != Path::new(setting.workspace);
    let command = if is_elsewhere { run_in(folder, &command) } else { command };
    let mut ours = json!({"command": command});
    if report.is_background() {
        ours["background"] = true.into();
    }
    if let Some(reason) = field(input, &["description", "justification"]) {
        ours["reason"] = reason.into();
    }
    named("shell", ours)
}

fn run_in(folder: &str, command: &str) -> String {
    let dot = if folder.starts_with('-') { "./" } else { "" };
    // After `&&`, a job that is put in the background would take the `cd` with it.
    let starts_a_job = command.replace("&&", "").replace(">&", "").contains('&');
    format!("cd {dot}{}{} {command}", quoted(folder), if starts_a_job { ";" } else { " &&" })
}

/// Codex drops the shell's name, and leaves a script with mixed quotes as the one word that it was. It takes a single
/// pair of quotes off by itself, so a word in one pair is the script's own.
fn is_quoted_word(text: &str) -> bool {
    let (mut quote, mut pairs, mut chars) = (None, 0, text.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => _ = chars.next(),
            (None, '\'' | '"') => (quote, pairs) = (Some(c), pairs + 1),
            (None, _) if c.is_whitespace() || ";&|<>()".contains(c) => return false,
            _ => {}
        }
    }
    pairs > 1 || pairs == 1 && !(text.starts_with(['\'', '"']) && text.ends_with(['\'', '"']))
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
    let paths = paths(report);
    let path = if paths.is_empty() { "." } else { only(&paths)? };
    let input = json!({"pattern": report.input["pattern"].as_str()?, "path": path});
    named(if is_glob { "glob" } else { "grep" }, input)
}

/// The file that the input names, unless the agent itself says that it touches another. A diff may have its name alone.
fn edited_path<'a>(report: &'a Report, workspace: &Path) -> Option<&'a str> {
    let path = only(&fields(&report.input, &PATH_FIELDS)).filter(|_| report.kind == "edit")?;
    let full = workspace.join(path);
    let is_it = |other: &String| workspace.join(other) == full;
    let is_its = |diff: &Diff| !diff.deletes && (is_it(&diff.path) || full.ends_with(&diff.path));
    (report.locations.iter().all(is_it) && report.diffs.iter().all(is_its)).then_some(path)
}

fn edit(report: &Report, workspace: &Path) -> Option<Named> {
    let input = &report.input;
    let (old, new) = (field(input, &["old_string", "oldString"]), field(input, &["new_string", "newString"]));
    match (edited_path(report, workspace), old.zip(new), input["content"].as_str()) {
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
