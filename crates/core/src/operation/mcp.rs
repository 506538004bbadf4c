//! MCP servers, which the executor starts or calls.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::operations;
use crate::api::McpState;
use crate::message::ToolSpec;
use crate::protocol::Place;
use crate::tool::Access;

/// An `[mcp.NAME]` table: either a `command` or a `url`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    pub command: Vec<String>,
    pub url: Option<String>,
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub timeout_seconds: Option<u64>,
}

/// A server that a session may use, and on what terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Permitted {
    pub name: String,
    /// The session's. Owners never share a running server.
    pub owner: String,
    pub server: McpServer,
    /// Where its command runs.
    pub folder: String,
    /// How far its command reaches.
    pub access: Access,
    /// Whether the session's `env` has a say in it.
    pub heeds_session: bool,
    /// Values for `${NAME}` where the session has none.
    pub variables: BTreeMap<String, String>,
}

/// Reads a project's `.mcp.json`, and starts nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadEntries {
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    /// The folder that holds the file.
    pub folder: String,
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub server: McpServer,
    /// All that counts of it, as JSON.
    pub text: String,
    /// The SHA-256 of `text`.
    pub hash: String,
}

/// Reports on each server, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Describe {
    pub place: Place,
    /// The session's. Without one, the report is on each server as it was last used in this workspace.
    pub env: Option<BTreeMap<String, String>>,
    pub servers: Vec<Permitted>,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// Start nothing.
    Look,
    /// Start the servers whose tools are not known yet, and wait a little.
    Learn,
    /// Start every server that is not running, and wait for the outcome.
    Check,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub state: McpState,
    /// Why its last start failed.
    pub failure: Option<String>,
    /// By name, as it last listed them.
    pub tools: Vec<ToolSpec>,
    /// The tools that were left out, and why.
    pub warnings: Vec<String>,
}

/// Stops an owner's server of this name in every workspace of a project, once its calls have ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dismiss {
    pub owner: String,
    pub project: String,
    pub name: String,
}

operations! {
    ReadEntries = "mcp.read_entries" -> Entries;
    Describe = "mcp.describe" -> Vec<Report>;
    Dismiss = "mcp.dismiss" -> ();
}

impl McpServer {
    /// Replaces each `${NAME}` and `${NAME:-default}`. The error is the first name that has neither value.
    pub fn fill(&self, mut look_up: impl FnMut(&str) -> Option<String>) -> Result<Self, String> {
        let mut filled = self.clone();
        let Self { command, url, env, headers, timeout_seconds: _ } = &mut filled;
        for text in command.iter_mut().chain(url).chain(env.values_mut()).chain(headers.values_mut()) {
            *text = fill(text, &mut look_up)?;
        }
        Ok(filled)
    }
}

/// The same for one text.
pub fn fill(text: &str, look_up: &mut impl FnMut(&str) -> Option<String>) -> Result<String, String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        filled.push_str(before);
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name {
            let value = look_up(name).filter(|value| !value.is_empty() || default.is_none());
            filled.push_str(value.as_deref().or(default).ok_or(name)?);
        } else {
            filled.push_str(&rest[before.len()..rest.len() - after.len()]);
        }
        rest = after;
    }
    Ok(filled + rest)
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
    fn variables_are_filled_once_and_all_else_is_kept() {
        let mut look_up = |name: &str| (name == "A").then(|| "${B}".to_owned());
        let mut filled = |text| fill(text, &mut look_up);
        assert_eq!(filled("x${A}y${env:A}${B:-z}${B:-}").as_deref(), Ok("x${B}y${B}z"));
        assert_eq!(filled("$A ${1} ${a[0]} ${} ${A").as_deref(), Ok("$A ${1} ${a[0]} ${} ${A"));
        assert_eq!(filled("${A}${B}"), Err("B".to_owned()));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn each_variable_is_filled_whatever_stands_around_it(
            parts in vec(select(&[
                ("${A}", "${A}é"), ("${env:A:-x}", "${A}é"), ("${EMPTY}", ""), ("${EMPTY:-é}", "é"),
                ("${B:-a:-b}", "a:-b"), ("${é}", "${é}"), ("${}", "${}"), ("$", "$"), ("}", "}"), ("é{", "é{"),
            ]), 0..8),
        ) {
            let (text, filled): (String, String) = parts.into_iter().unzip();
            let values = BTreeMap::from([("A", "${A}é"), ("EMPTY", "")]);
            let mut look_up = |name: &str| values.get(name).map(|value| (*value).to_owned());
            prop_assert_eq!(fill(&text, &mut look_up), Ok(filled));
            prop_assert_eq!(fill(&(text + "${B}"), &mut look_up), Err("B".to_owned()));
        }
    }
}
