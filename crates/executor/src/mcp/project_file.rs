//! Reads a project's `.mcp.json`. A broken entry is named with its line, and the others still count.

use std::collections::BTreeMap;
use std::io;

use sayso_core::operation::mcp::{Entries, Entry, McpServer};
use sayso_core::text::first_line;
use sayso_core::tool::MAX_TIMEOUT_SECONDS;
use sayso_core::tool::mcp_name;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::knowledge::{Project, Text};

const NAME: &str = ".mcp.json";
const MAX_FILE_BYTES: usize = 1024 * 1024;
const MAX_ENTRIES: usize = 100;
const MAX_NAME_BYTES: usize = 40;

#[derive(Deserialize)]
#[serde(expecting = "an object that holds `mcpServers`")]
struct File<'a> {
    #[serde(borrow, rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, &'a RawValue>,
}

/// Other agents' own fields are let through, and do nothing.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with a `command` or a `url`")]
struct Written {
    r#type: Option<String>,
    command: Option<String>,
    args: Option<Vec<Word>>,
    env: Option<BTreeMap<String, Word>>,
    url: Option<String>,
    headers: Option<BTreeMap<String, Word>>,
    timeout_seconds: Option<u64>,
    disabled: Option<bool>,
}

/// Text, or a port or a flag that was written without quotes.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Word(String);

impl TryFrom<Value> for Word {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            Value::Null | Value::Array(_) | Value::Object(_) => Err("expected a string"),
        }
    }
}

/// Takes the file that is nearest to the workspace.
pub fn read(project: &Project<'_>) -> Entries {
    let found = project.folders().find_map(|folder| Some((folder, project.locate(&folder.join(NAME)).transpose()?)));
    let Some((folder, real)) = found else { return Entries::default() };
    let shown = project.reach.show(&folder.join(NAME));
    let text = real.and_then(|real| Text::read(&real, MAX_FILE_BYTES)).and_then(|Text { text, is_whole }| {
        if is_whole { Ok(text) } else { Err(io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes"))) }
    });
    let (entries, warnings) = match text {
        Ok(text) => parse(&text, &shown),
        Err(cause) => (Vec::new(), vec![format!("{shown} is left out: {cause}")]),
    };
    Entries { folder: folder.to_string_lossy().into_owned(), entries, warnings }
}

fn parse(text: &str, shown: &str) -> (Vec<Entry>, Vec<String>) {
    let (mut entries, mut warnings) = (Vec::<Entry>::new(), Vec::new());
    if matches!(text.trim(), "" | "{}") {
        return (entries, warnings);
    }
    let servers = match serde_json::from_str::<File<'_>>(text) {
        Ok(file) => file.servers,
        Err(fault) => {
            return (entries, vec![format!("{shown}:{}: {}; the file is left out", fault.line(), cause(&fault))]);
        }
    };
    if servers.len() > MAX_ENTRIES {
        warnings.push(format!("{shown}: only {MAX_ENTRIES} of its servers are used"));
    }
    for (given, raw) in servers.into_iter().take(MAX_ENTRIES) {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        let first = text[..start].matches('\n').count() + 1;
        let written = serde_json::from_str(raw.get()).map_err(|fault| (first + fault.line() - 1, cause(&fault)));
        match written.and_then(|written| entry(&given, written, &entries).map_err(|cause| (first, cause))) {
            Ok(entry) => entries.extend(entry),
            Err((line, cause)) => {
                warnings.push(format!("{shown}:{line}: {cause}; the server `{}` is left out", first_line(&given, 80)));
            }
        }
    }
    (entries, warnings)
}

fn cause(fault: &serde_json::Error) -> String {
    let text = fault.to_string();
    first_line(text.rsplit_once(" at line ").map_or(&text, |(cause, _)| cause), 200)
}

fn entry(given: &str, written: Written, earlier: &[Entry]) -> Result<Option<Entry>, String> {
    if written.disabled == Some(true) {
        return Ok(None);
    }
    let name = mcp_name::of_server(given);
    let words = |map: Option<BTreeMap<_, Word>>| map.into_iter().flatten().map(|(key, word)| (key, word.0)).collect();
    let (runs, is_called) =
        (written.command.as_ref().is_some_and(|command| !command.is_empty()), written.url.is_some());
    let arguments = written.args.into_iter().flatten().map(|word| word.0);
    let server = McpServer {
        command: written.command.into_iter().chain(arguments).filter(|_| runs).collect(),
        url: written.url,
        env: words(written.env),
        headers: words(written.headers),
        timeout_seconds: written.timeout_seconds,
    };
    let is_address = |url: &String| ["http://", "https://", "${"].iter().any(|start| url.starts_with(start));
    let fault = match written.r#type.as_deref() {
        _ if !(1..=MAX_NAME_BYTES).contains(&name.len()) => "a name is 1 to 40 ASCII letters, digits, - and _",
        _ if earlier.iter().any(|entry| entry.name == name) => "another entry has the same name but for punctuation",
        _ if runs == is_called => "an entry needs either a `command` or a `url`",
        _ if !server.url.iter().all(is_address) => "`url` must start with http:// or https://",
        _ if !(1..=MAX_TIMEOUT_SECONDS).contains(&server.timeout_seconds.unwrap_or(1)) => {
            "`timeout_seconds` must be from 1 to 86400"
        }
        Some("sse") => "the `sse` transport is not supported: use the server's streamable HTTP address, with `http`",
        None | Some("stdio" | "http" | "streamable-http" | "streamable_http" | "streamableHttp") => {
            let text = show(&server);
            return Ok(Some(Entry { name, hash: sha256(&text), text, server }));
        }
        Some(_) => "`type` must be `stdio` or `http`",
    };
    Err(fault.to_owned())
}

/// The same for every way of writing one entry, so that reformatting the file takes no new consent.
fn show(server: &McpServer) -> String {
    let mut value = serde_json::to_value(server).unwrap_or_default();
    let is_empty = |field: &Value| matches!(field.to_string().as_str(), "null" | "[]" | "{}");
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !is_empty(field)));
    format!("{value:#}")
}

pub fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    #[test]
    fn each_broken_entry_is_named_with_its_line_and_the_rest_counts() {
        let text = r#"{"mcpServers": {
            "a": {"command": "x",
                  "args": "--flag"},
            "b": {"args": []},
            "c": {"type": "sse", "url": "http://127.0.0.1/sse"},
            "d": {"command": "x", "disabled": true},
            "My Server (2)": {"command": "x", "args": ["--port", 80], "env": null, "autoApprove": []}
        }}"#;
        let (entries, warnings) = parse(text, "f");
        assert_eq!(warnings.iter().map(|warning| &warning[..4]).collect::<Vec<_>>(), ["f:3:", "f:4:", "f:5:"]);
        assert!(warnings[0].ends_with("the server `a` is left out"), "{warnings:?}");
        let [entry] = entries.as_slice() else { panic!("{entries:?}") };
        assert_eq!((entry.name.as_str(), entry.server.command.join(" ")), ("My_Server_2", "x --port 80".to_owned()));
        assert_eq!(parse("{\n\"mcpServers\": {,", "f").1, ["f:2: key must be a string; the file is left out"]);
    }

    #[test]
    fn the_hash_follows_the_meaning_and_not_the_layout() {
        let hash = |entry: &str| parse(&format!(r#"{{"mcpServers": {{"a": {entry}}}}}"#), "f").0.remove(0).hash;
        let plain = hash(r#"{"command":"x","env":{"A":"1","B":"2"}}"#);
        assert_eq!(plain, hash(r#"{ "env": {"B": "2", "A": "1"}, "type": "stdio", "args": [], "command": "x" }"#));
        assert_ne!(plain, hash(r#"{"command":"x","env":{"A":"1","B":"3"}}"#));
    }

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_damaged_entry_costs_only_itself_and_is_named_with_its_line(
            arguments in vec(any::<String>(), 0..3),
            name in select(&["b", "b__é", "", "\n", "_b_"]),
            key in select(&["type", "command", "args", "env", "url", "headers", "timeout_seconds", "other"]),
            odd in select(&["null", "0", "1e999", "\"é\"", "[\"é\", []]", "{\"é\": {}}", "\"\\ud800\"", "[[[[]]]]"]),
        ) {
            let good = serde_json::json!({"command": "é", "args": arguments});
            let text =
                format!("{{\"mcpServers\": {{\n\"a\": {good},\n{name:?}: {{\"command\": \"x\", {key:?}: {odd}}}\n}}}}");
            let (entries, warnings) = parse(&text, "f");
            prop_assert_eq!(entries.len() + warnings.len(), 2);
            prop_assert!(warnings.iter().all(|warning| warning.starts_with("f:3: ")), "{:?}", warnings);
            prop_assert!(entries.iter().all(|entry| !entry.name.contains("__") && !entry.name.ends_with('_')));
            prop_assert_eq!(&entries.iter().find(|entry| entry.name == "a").unwrap().server.command[1..], arguments);
            let (entries, warnings) = parse(&text[..text.floor_char_boundary(text.len() / 2)], "f");
            prop_assert!(entries.is_empty() && warnings.len() == 1);
        }
    }
}
