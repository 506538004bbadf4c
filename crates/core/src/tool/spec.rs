//! What the model is told of each tool.

use serde_json::{Value, json};

use super::DEFAULT_TIMEOUT_SECONDS;
use crate::message::ToolSpec;

pub fn specs() -> Vec<ToolSpec> {
    let path = field("string", "Relative to the working directory, or absolute.");
    let folder = field("string", "Where to look. The working directory by default.");
    vec![
        spec(
            "read_file",
            "Reads a text file. Each line comes after its number and a tab, which are not part of the file. A long \
             file comes in parts: go on with `offset`.",
            json!({
                "path": path,
                "offset": field("integer", "The first line to read, counted from 1."),
                "limit": field("integer", "How many lines to read."),
            }),
            &["path"],
        ),
        spec(
            "write_file",
            "Creates a file, with its folders, or replaces all of one. To change part of a file, use edit_file.",
            json!({"path": path, "content": field("string", "The whole content.")}),
            &["path", "content"],
        ),
        spec(
            "edit_file",
            "Replaces exact text in a file that you have read. `old_string` must match once, indentation included: \
             add neighbouring lines until it does.",
            json!({
                "path": path,
                "old_string": field("string", "The text to replace, without line numbers."),
                "new_string": field("string", "What takes its place."),
                "replace_all": field("boolean", "Replace every match."),
            }),
            &["path", "old_string", "new_string"],
        ),
        spec(
            "glob",
            "Lists the files whose path matches a pattern, less what git ignores.",
            json!({"pattern": field("string", "Such as `src/**/*.rs`, or `*.md` for any depth."), "path": folder}),
            &["pattern"],
        ),
        spec(
            "grep",
            "Searches files, less what git ignores, and gives `path:line:text` for each matching line.",
            json!({
                "pattern": field("string", "A regular expression. Start it with `(?i)` to ignore case."),
                "path": folder,
                "include": field("string", "Search only files that match this glob, such as `*.ts`."),
            }),
            &["pattern"],
        ),
        shell(),
        ask_user(),
        spec(
            "propose_plan",
            "Puts a plan before the user and waits for approval, which ends plan mode. Use it in plan mode, once \
             you have read enough to be specific.",
            json!({"plan": field("string", "Markdown: what will change, where, and how it will be checked.")}),
            &["plan"],
        ),
    ]
}

fn shell() -> ToolSpec {
    spec(
        "shell",
        "Runs a command with bash in the working directory, and gives its output and exit code. Each call is a new \
         shell with no terminal and no input. Whatever it leaves running is ended when it returns, so start a \
         server and use it in one command.",
        json!({
            "command": field("string", "The command."),
            "timeout_seconds": field("integer", &format!("{DEFAULT_TIMEOUT_SECONDS} by default.")),
            "access": {
                "type": "string",
                "enum": ["workspace", "network", "full"],
                "description": "`workspace` (default): write to the working directory and $TMPDIR, with no outside \
                    network. `network`: also the network and package caches. `full`: whatever the user can do. The \
                    last two usually wait for the user, so ask for the least that works.",
            },
            "reason": field("string", "One sentence for the user on why the command needs more access."),
        }),
        &["command"],
    )
}

fn ask_user() -> ToolSpec {
    let option = json!({
        "type": "object",
        "properties": {"label": field("string", "A few words."), "description": field("string", "What it entails.")},
        "required": ["label"],
    });
    let question = json!({
        "type": "object",
        "properties": {
            "question": field("string", "Clear to someone who has not read the conversation."),
            "options": {"type": "array", "items": option},
            "multi_select": field("boolean", "Whether several options may be chosen."),
        },
        "required": ["question"],
    });
    spec(
        "ask_user",
        "Asks the user and waits, perhaps for hours. Use it for a decision that is theirs and that you cannot settle \
         by reading. Ask all that you need at once. They may choose an option or write their own answer.",
        json!({"questions": {"type": "array", "items": question}}),
        &["questions"],
    )
}

fn field(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        input_schema: json!({"type": "object", "properties": properties, "required": required}),
    }
}
