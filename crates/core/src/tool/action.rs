//! The calls that an executor carries out, and their inputs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use utoipa::ToSchema;

use super::{SUMMARY_CHARS, patch};
use crate::text::first_line;
use crate::web;

/// A call that an executor carries out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "tool", content = "input", rename_all = "snake_case")]
pub enum Action {
    ReadFile(ReadFile),
    WriteFile(WriteFile),
    EditFile(EditFile),
    ApplyPatch(ApplyPatch),
    Glob(Search),
    Grep(Search),
    Shell(Shell),
    ShellOutput(ShellOutput),
    ShellStop(ShellStop),
    WebFetch(WebFetch),
    Mcp(McpCall),
    Skill(SkillCall),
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
    /// Whether it runs on after the call has returned.
    #[serde(default)]
    pub background: bool,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApplyPatch {
    #[serde(alias = "patch")]
    pub input: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShellOutput {
    /// That of the call which started the command.
    pub id: String,
    /// How long to wait for the command to end.
    pub wait_seconds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShellStop {
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WebFetch {
    pub url: String,
    /// How many bytes of the page's text to skip.
    pub offset: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct McpCall {
    pub server: String,
    pub tool: String,
    /// An object, as the model gave it.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkillCall {
    pub name: String,
    /// A file in the skill's folder, in place of its `SKILL.md`.
    pub file: Option<String>,
}

impl ApplyPatch {
    /// Empty for a patch that does not parse, which no checked call holds.
    pub fn sections(&self) -> Vec<patch::Section<'_>> {
        patch::parse(&self.input).unwrap_or_default()
    }
}

impl WebFetch {
    pub fn address(&self) -> Result<Url, String> {
        web::parse_url(&self.url)
    }
}

impl Action {
    /// Whether it changes nothing, and so may run beside others or run again.
    pub fn is_read(&self) -> bool {
        match self {
            Self::ReadFile(_) | Self::Glob(_) | Self::Grep(_) => true,
            Self::ShellOutput(_) | Self::WebFetch(_) | Self::Skill(_) => true,
            Self::WriteFile(_) | Self::EditFile(_) | Self::ApplyPatch(_) => false,
            Self::Shell(_) | Self::ShellStop(_) | Self::Mcp(_) => false,
        }
    }

    pub fn may_change_files(&self) -> bool {
        !self.is_read() && !matches!(self, Self::ShellStop(_))
    }

    /// Whether it starts a command that runs on after the call has returned.
    pub fn is_background(&self) -> bool {
        matches!(self, Self::Shell(shell) if shell.background)
    }

    /// The file or folder that a file tool works on, unless it is a patch, which may have many.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::ReadFile(ReadFile { path, .. })
            | Self::WriteFile(WriteFile { path, .. })
            | Self::EditFile(EditFile { path, .. }) => Some(path),
            Self::Glob(search) | Self::Grep(search) => {
                Some(search.path.as_deref().filter(|path| !path.is_empty()).unwrap_or("."))
            }
            Self::ApplyPatch(_) | Self::Shell(_) | Self::ShellOutput(_) | Self::ShellStop(_) => None,
            Self::WebFetch(_) | Self::Mcp(_) | Self::Skill(_) => None,
        }
    }

    /// Every file or folder that a file tool works on, each once.
    pub fn paths(&self) -> Vec<&str> {
        let Self::ApplyPatch(call) = self else { return self.path().into_iter().collect() };
        let mut paths = Vec::new();
        for path in call.sections().iter().flat_map(patch::Section::paths) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    /// One line for a list, with `path` as the name of what [`Self::path`] gives.
    pub fn summary(&self, path: &str) -> String {
        let brief = |text: &str| first_line(text, SUMMARY_CHARS);
        match self {
            Self::ReadFile(_) => format!("Read {path}"),
            Self::WriteFile(_) => format!("Write {path}"),
            Self::EditFile(_) => format!("Edit {path}"),
            Self::ApplyPatch(_) => match self.paths().as_slice() {
                [path] => format!("Patch {}", brief(path)),
                paths => format!("Patch {} files: {}", paths.len(), brief(&paths.join(", "))),
            },
            Self::Glob(search) => format!("List {} in {path}", brief(&search.pattern)),
            Self::Grep(search) => format!("Search for {} in {path}", brief(&search.pattern)),
            Self::Shell(shell) if shell.background => format!("Run in the background {}", brief(&shell.command)),
            Self::Shell(shell) => format!("Run {}", brief(&shell.command)),
            Self::ShellOutput(call) => format!("Check on the background command {}", brief(&call.id)),
            Self::ShellStop(call) => format!("Stop the background command {}", brief(&call.id)),
            // As it was understood, so that no spelling of the host can mislead.
            Self::WebFetch(call) => format!("Fetch {}", brief(call.address().as_ref().map_or(&call.url, Url::as_str))),
            Self::Mcp(call) => format!("Call {}/{}", brief(&call.server), brief(&call.tool)),
            Self::Skill(SkillCall { name, file: None }) => format!("Read the skill {}", brief(name)),
            Self::Skill(SkillCall { name, file: Some(file) }) => {
                format!("Read {} of the skill {}", brief(file), brief(name))
            }
        }
    }
}
