//! The built-in agent's tools: their inputs, checked once, and what comes of a call.

mod spec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use self::spec::specs;
use crate::interaction::Question;
use crate::message::Image;
use crate::text::first_line;

/// The most of a result that is stored.
pub const STORED_OUTPUT_BYTES: usize = 1024 * 1024;
/// The most of a result that the model is sent.
pub const MODEL_OUTPUT_BYTES: usize = 48 * 1024;
pub const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
pub const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;
/// Linux takes no single argument above 128 KiB.
pub const MAX_COMMAND_BYTES: usize = 120 * 1024;
const MAX_PATH_BYTES: usize = 4096;
const MAX_QUESTIONS: usize = 20;
const MAX_OPTIONS: usize = 50;
const SUMMARY_CHARS: usize = 200;

/// A call whose input has been checked.
#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Action(Action),
    AskUser(Vec<Question>),
    ProposePlan(String),
}

/// A call that an executor carries out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", content = "input", rename_all = "snake_case")]
pub enum Action {
    ReadFile(ReadFile),
    WriteFile(WriteFile),
    EditFile(EditFile),
    Glob(Search),
    Grep(Search),
    Shell(Shell),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadFile {
    pub path: String,
    /// The first line, counted from 1.
    pub offset: Option<u64>,
    /// How many lines.
    pub limit: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WriteFile {
    pub path: String,
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditFile {
    pub path: String,
    pub old_string: String,
    pub new_string: String,
    #[serde(default)]
    pub replace_all: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub pattern: String,
    pub path: Option<String>,
    /// For `grep`: a glob that the files must match.
    pub include: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shell {
    pub command: String,
    pub timeout_seconds: Option<u64>,
    #[serde(default)]
    pub access: Access,
    /// Why the model wants it, for the person who is asked.
    pub reason: Option<String>,
}

/// How far beyond its workspace a command may reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Workspace,
    Network,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Error,
    Denied,
    /// Stopped before it started.
    Cancelled,
    /// Stopped after it started.
    Interrupted,
    /// It was sent to an executor that is gone, and may or may not have run.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub outcome: Outcome,
    pub output: String,
    /// Whether `output` leaves something out.
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// For people, not the model: such as that the call's changes could not be noted for undo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl ToolResult {
    pub fn new(outcome: Outcome, output: impl Into<String>) -> Self {
        Self { outcome, output: output.into(), truncated: false, images: Vec::new(), warning: None }
    }
}

impl Tool {
    /// Checks a call. The error is written for the model, to let it correct itself.
    pub fn parse(name: &str, input: &Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct AskUser {
            questions: Vec<Question>,
        }
        #[derive(Deserialize)]
        struct ProposePlan {
            plan: String,
        }

        let tool = match name {
            "read_file" => Self::Action(Action::ReadFile(arguments(name, input)?)),
            "write_file" => Self::Action(Action::WriteFile(arguments(name, input)?)),
            "edit_file" => Self::Action(Action::EditFile(arguments(name, input)?)),
            "glob" => Self::Action(Action::Glob(arguments(name, input)?)),
            "grep" => Self::Action(Action::Grep(arguments(name, input)?)),
            "shell" => Self::Action(Action::Shell(arguments(name, input)?)),
            "ask_user" => Self::AskUser(arguments::<AskUser>(name, input)?.questions),
            "propose_plan" => Self::ProposePlan(arguments::<ProposePlan>(name, input)?.plan),
            _ => {
                let names: Vec<String> = specs().into_iter().map(|spec| spec.name).collect();
                return Err(format!(
                    "There is no tool `{}`. The tools are: {}.",
                    first_line(name, 80),
                    names.join(", ")
                ));
            }
        };
        tool.check().map_err(|fault| format!("Bad arguments for {name}: {fault}."))?;
        Ok(tool)
    }

    fn check(&self) -> Result<(), String> {
        match self {
            Self::Action(Action::Shell(shell)) => {
                check_text("command", &shell.command, MAX_COMMAND_BYTES)?;
                match shell.timeout_seconds {
                    None | Some(1..=MAX_TIMEOUT_SECONDS) => Ok(()),
                    Some(_) => Err(format!("`timeout_seconds` must be from 1 to {MAX_TIMEOUT_SECONDS}")),
                }
            }
            Self::Action(action) => action.path().map_or(Ok(()), |path| check_text("path", path, MAX_PATH_BYTES)),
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
        }
    }
}

impl Action {
    /// Whether it changes nothing, and so may run beside others or run again.
    pub fn is_read(&self) -> bool {
        match self {
            Self::ReadFile(_) | Self::Glob(_) | Self::Grep(_) => true,
            Self::WriteFile(_) | Self::EditFile(_) | Self::Shell(_) => false,
        }
    }

    /// The file or folder that a file tool works on.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::ReadFile(ReadFile { path, .. })
            | Self::WriteFile(WriteFile { path, .. })
            | Self::EditFile(EditFile { path, .. }) => Some(path),
            Self::Glob(search) | Self::Grep(search) => {
                Some(search.path.as_deref().filter(|path| !path.is_empty()).unwrap_or("."))
            }
            Self::Shell(_) => None,
        }
    }

    /// One line for a list, with `path` as the name of what a file tool works on.
    pub fn summary(&self, path: &str) -> String {
        match self {
            Self::ReadFile(_) => format!("Read {path}"),
            Self::WriteFile(_) => format!("Write {path}"),
            Self::EditFile(_) => format!("Edit {path}"),
            Self::Glob(search) => format!("List {} in {path}", first_line(&search.pattern, SUMMARY_CHARS)),
            Self::Grep(search) => format!("Search for {} in {path}", first_line(&search.pattern, SUMMARY_CHARS)),
            Self::Shell(shell) => format!("Run {}", first_line(&shell.command, SUMMARY_CHARS)),
        }
    }
}

/// Unknown fields are let through and nulls mean "not given": models add both, and neither changes the call.
fn arguments<T: DeserializeOwned>(name: &str, input: &Value) -> Result<T, String> {
    let Value::Object(fields) = input else {
        let got = input.as_str().map_or_else(|| input.to_string(), str::to_owned);
        return Err(format!("The arguments for {name} must be one JSON object, not: {}", first_line(&got, 200)));
    };
    let given = fields.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.as_str(), value));
    serde_path_to_error::deserialize(serde::de::value::MapDeserializer::<_, serde_json::Error>::new(given))
        .map_err(|fault| format!("Bad arguments for {name}: {}.", first_line(&fault.to_string(), 400)))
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
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_call_is_told_what_to_change() {
        for (name, input, told) in [
            ("bash", json!({}), "The tools are: read_file, write_file"),
            ("shell", json!({}), "missing field `command`"),
            ("shell", json!("{\"command\": "), "must be one JSON object"),
            ("shell", json!({"command": " "}), "`command` is empty"),
            ("shell", json!({"command": "ls", "access": "all"}), "access: unknown variant `all`"),
            ("shell", json!({"command": "ls", "timeout_seconds": 0}), "from 1 to 86400"),
            ("read_file", json!({"path": "a\0b"}), "NUL"),
            ("read_file", json!({"path": "a", "limit": "ten"}), "limit: invalid type"),
            ("ask_user", json!({"questions": []}), "from 1 to 20"),
        ] {
            let error = Tool::parse(name, &input).unwrap_err();
            assert!(error.contains(told), "{name} {input}: {error}");
        }
    }

    #[test]
    fn nulls_and_unknown_fields_do_not_change_a_call() {
        let padded = Tool::parse("shell", &json!({"command": "ls", "access": null, "description": "list"}));
        assert_eq!(padded.unwrap(), Tool::parse("shell", &json!({"command": "ls"})).unwrap());
    }
}
