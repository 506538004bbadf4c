//! Turns TOML into a type, and any fault on the way into words about a key and its line.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::SettingsError;

/// One step from the top of the file towards a value.
#[derive(Clone)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

/// What is wrong with one value.
pub(super) struct Fault {
    pub path: Vec<Step>,
    /// Goes on from the key's name: "must be a list".
    pub cause: String,
    pub hint: String,
}

/// Valid TOML, which remembers where each value was written.
pub(super) struct Document<'a> {
    file: &'a Path,
    text: &'a str,
    table: Spanned<DeTable<'a>>,
}

impl<'a> Document<'a> {
    pub fn parse(file: &'a Path, text: &'a str) -> Result<Self, SettingsError> {
        let text = text.trim_start_matches('\u{feff}');
        let table = DeTable::parse(text).map_err(|error| {
            let line = error.span().map(|span| line_at(text, span.start));
            let written = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
            let subject = key_on(written).map_or("this line".to_owned(), |key| format!("`{key}`"));
            let cause = format!("{subject} is not valid TOML: {}", error.message());
            SettingsError::new(file, line, &cause, syntax_hint(written, error.message()))
        })?;
        Ok(Self { file, text, table })
    }

    /// Moves each entry of the table `name` into a document of its own.
    pub fn split_off(&mut self, name: &str) -> Vec<Self> {
        let span = self.table.span();
        let Some((key, value)) = self.table.get_mut().iter_mut().find(|(key, _)| key.get_ref() == name) else {
            return Vec::new();
        };
        let DeValue::Table(entries) = value.get_mut() else { return Vec::new() };
        let alone = |entry| {
            let inner = Spanned::new(span.clone(), DeValue::Table(DeTable::from_iter([entry])));
            let table = Spanned::new(span.clone(), DeTable::from_iter([(key.clone(), inner)]));
            Self { file: self.file, text: self.text, table }
        };
        std::mem::take(entries).into_iter().map(alone).collect()
    }

    pub fn read<T: DeserializeOwned>(self, check: impl Fn(&T) -> Result<(), Fault>) -> Result<T, SettingsError> {
        let value = serde_path_to_error::deserialize(Deserializer::from(self.table.clone()));
        value.map_err(|error| explain(&error)).and_then(|value| check(&value).map(|()| value)).map_err(|fault| {
            let line = line_at(self.text, offset_of(self.table, &fault.path));
            let cause = format!("`{}` {}", dotted(&fault.path), fault.cause);
            SettingsError::new(self.file, Some(line), &cause, &fault.hint)
        })
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

fn key_on(line: &str) -> Option<&str> {
    let key = line.split_once('=')?.0.trim();
    is_bare(key).then_some(key)
}

fn is_bare(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

fn syntax_hint(line: &str, message: &str) -> &'static str {
    if line.starts_with("```") {
        "remove the Markdown fence"
    } else if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones"
    } else if line.contains(sayso_core::text::is_unseen) {
        "the line holds an unusual or invisible space: type it again"
    } else if line.contains('\r') {
        "save the file with LF or CRLF line ends"
    } else if message.contains("array") {
        "look here and above for a missing comma or ]"
    } else if line.contains('\\') {
        "text with a backslash goes in single quotes"
    } else if line.trim_start().starts_with('[') {
        "write each table's name once, as in [providers.local] or [models.\"local/name\"]"
    } else {
        "write each setting once, as in `name = \"text\"` or `name = [\"one\", \"two\"]`"
    }
}

/// Serde's own words would repeat the value, which may be a key that was pasted in the wrong place.
fn explain(error: &serde_path_to_error::Error<toml::de::Error>) -> Fault {
    let steps = error.path().iter().filter_map(|segment| match segment {
        Segment::Map { key } => Some(Step::Key(key.clone())),
        Segment::Seq { index } => Some(Step::Item(*index)),
        Segment::Enum { .. } | Segment::Unknown => None,
    });
    let path: Vec<Step> = steps.collect();
    let message = error.inner().message();
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let choices: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let (cause, hint) = if let Some(key) = found.strip_prefix("unknown field ") {
        ("is not a setting".to_owned(), unknown_key_hint(key.trim_matches('`'), &choices, path.len()))
    } else if let Some(value) = found.strip_prefix("unknown variant ") {
        ("has an unknown value".to_owned(), suggest(value.trim_matches('`'), &choices))
    } else if let Some(key) = found.strip_prefix("missing field ") {
        (format!("has no {key}"), "add it".to_owned())
    } else if found.starts_with("invalid type") || found.starts_with("invalid value") {
        let (kind, example) = kind_of(expected);
        (format!("must be {kind}"), format!("write it as in {example}"))
    } else {
        (format!("is not valid: {message}"), "correct it, or remove it".to_owned())
    };
    Fault { path, cause, hint }
}

fn kind_of(expected: &str) -> (&str, &'static str) {
    match expected {
        "a sequence" => ("a list", "`name = [\"one\", \"two\"]`"),
        "a boolean" => ("true or false", "`name = true`, with no quotes"),
        "u16" => ("a port from 1 to 65535", "`name = [5432]`, with no quotes"),
        "u32" | "u64" => ("a whole number", "`name = 10`: no quotes, no minus, and at most nine digits"),
        "f64" => ("a number", "`name = 2.5`, with no quotes and no currency sign"),
        "a map" => ("a table", "`[name]`, with single brackets and its keys below"),
        "maps" => ("a list of tables", "`[[name]]`, with double brackets, once for each"),
        _ => ("text", "`name = \"text\"`"),
    }
}

fn unknown_key_hint(key: &str, choices: &[&str], depth: usize) -> String {
    let plain = key.to_lowercase().replace(['-', '_'], "");
    if choices.contains(&"secret_env") && ["key", "token", "secret", "password"].contains(&&*plain) {
        "secrets stay out of this file: name a file in `secret_file`, or a variable in `secret_env`".to_owned()
    } else if plain.ends_with("apikey") || ["key", "token", "secret"].contains(&&*plain) {
        "keys stay out of this file: run `sayso login PROVIDER`, or name a variable in `api_key_env`".to_owned()
    } else if key == "model" && depth > 1 {
        "move it to the top of the file, above the first [table]".to_owned()
    } else {
        suggest(key, choices)
    }
}

/// Names the choice that `given` is a slip for, or else all of them.
pub(super) fn suggest(given: &str, choices: &[&str]) -> String {
    let given: String = given.to_lowercase().chars().take(100).collect();
    let nearest = choices.iter().map(|choice| (strsim::osa_distance(&given, choice), choice)).min();
    match nearest {
        Some((distance, choice)) if distance <= choice.len().div_ceil(3) => format!("did you mean `{choice}`?"),
        _ => format!("the choices here are `{}`", choices.join("`, `")),
    }
}

fn dotted(path: &[Step]) -> String {
    let keys = path.iter().filter_map(|step| match step {
        Step::Key(key) if is_bare(key) => Some(key.clone()),
        Step::Key(key) => Some(format!("\"{key}\"")),
        Step::Item(_) => None,
    });
    keys.collect::<Vec<_>>().join(".")
}

/// Where the deepest part of `path` that exists was written.
fn offset_of(table: Spanned<DeTable<'_>>, path: &[Step]) -> usize {
    let top = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let mut value = &top;
    for step in path {
        let next = match step {
            Step::Key(key) => value.get_ref().get(key.as_str()),
            Step::Item(index) => value.get_ref().get(*index),
        };
        let Some(next) = next else { break };
        value = next;
    }
    value.span().start
}
