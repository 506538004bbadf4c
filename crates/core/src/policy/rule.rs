//! A rule, parsed once. One that could never match what its author meant is refused.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use super::command_pattern::CommandPattern;
use super::lookalike;
use super::path_pattern::{PathPattern, Spot};
use super::wildcard::{Case, Wildcard};
use crate::text::{first_line, is_unseen};
use crate::tool::Access;
use crate::workspace::Workspace;

const MAX_RULE_BYTES: usize = 8192;

/// Each kind of rule, with a pattern to show as an example.
const KINDS: [(&str, &str); 7] = [
    ("shell", "cargo test *"),
    ("shell+network", "npm install *"),
    ("shell+full", "docker compose up *"),
    ("read", "**/.env"),
    ("write", "docs/**"),
    ("mcp", "tracker/delete_*"),
    ("fetch", "*.example.com"),
];

/// A rule such as `shell(cargo test *)`, written and read as that text.
#[derive(Clone, ToSchema)]
#[schema(value_type = String)]
pub struct Rule(Arc<Parsed>);

struct Parsed {
    text: String,
    subject: Subject,
}

/// What a rule is about.
#[derive(Debug)]
pub(super) enum Subject {
    Shell(Access, CommandPattern),
    Read(PathPattern),
    Write(PathPattern),
    Mcp { server: Wildcard, tool: Wildcard },
    Fetch(Wildcard),
}

impl Rule {
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// Whether this `read` or `write` rule, taken as a denial, holds for an absolute path.
    pub fn matches_path(&self, real: &Path, workspace: &Workspace) -> bool {
        match self.subject() {
            Subject::Read(pattern) | Subject::Write(pattern) => {
                pattern.catches(&Spot::new(&real.to_string_lossy(), workspace))
            }
            Subject::Shell(..) | Subject::Mcp { .. } | Subject::Fetch(_) => false,
        }
    }

    /// Whether this is a `fetch` rule that holds for a host, given without a port.
    pub fn matches_host(&self, host: &str) -> bool {
        matches!(self.subject(), Subject::Fetch(pattern) if pattern.matches(host.trim_end_matches('.'), Case::Ignored))
    }

    pub(super) fn subject(&self) -> &Subject {
        &self.0.subject
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let kind = text.split('(').next().unwrap_or_default();
        let refuse = |fault: &str| {
            let shown = first_line(&text.replace(char::is_control, " "), 120);
            let (kind, example) = KINDS.iter().find(|(name, _)| *name == kind).unwrap_or(&KINDS[0]);
            format!("bad rule `{shown}`: {fault}. A rule looks like `{kind}({example})`")
        };
        if text.len() > MAX_RULE_BYTES {
            return Err(refuse(&format!("it is longer than {MAX_RULE_BYTES} bytes")));
        }
        if text.contains(|c: char| c.is_control() && c != '\t') {
            return Err(refuse("it holds a line break or a control character"));
        }
        let pattern = text[kind.len()..].strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let subject = Subject::parse(kind, pattern.map(str::trim)).map_err(|fault| refuse(&fault))?;
        Ok(Self(Arc::new(Parsed { text: text.to_owned(), subject })))
    }
}

impl Subject {
    fn parse(kind: &str, pattern: Option<&str>) -> Result<Self, String> {
        let pattern = match pattern {
            Some("") => Err("its pattern is empty"),
            Some(pattern) => Ok(pattern),
            None => Err("it must end with a pattern in brackets"),
        };
        match kind {
            "shell" => Ok(Self::Shell(Access::Workspace, CommandPattern::parse(pattern?)?)),
            "shell+network" => Ok(Self::Shell(Access::Network, CommandPattern::parse(pattern?)?)),
            "shell+full" => Ok(Self::Shell(Access::Full, CommandPattern::parse(pattern?)?)),
            "read" => PathPattern::parse(pattern?).map(Self::Read),
            "write" => PathPattern::parse(pattern?).map(Self::Write),
            "mcp" => Self::mcp(pattern?),
            "fetch" => Self::fetch(pattern?),
            _ => Err(format!("it must start with one of {}", KINDS.map(|(name, _)| name).join(", "))),
        }
    }

    fn mcp(pattern: &str) -> Result<Self, String> {
        if let Some(c) = pattern.chars().find(|c| is_unseen(*c)) {
            return Err(lookalike::fault(c));
        }
        match if pattern == "*" { Some(("*", "*")) } else { pattern.split_once('/') } {
            Some((server, tool)) if !server.is_empty() && !tool.is_empty() && !pattern.contains(' ') => {
                Ok(Self::Mcp { server: Wildcard::of_stars(server), tool: Wildcard::of_stars(tool) })
            }
            _ => Err("it must name a server and a tool, or `*` for all of the server's tools".to_owned()),
        }
    }

    fn fetch(pattern: &str) -> Result<Self, String> {
        let is_name = pattern.chars().all(|c| c.is_ascii_alphanumeric() || "*.-_".contains(c));
        let address = pattern.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if let Some(address) = address.and_then(|address| address.parse::<std::net::Ipv6Addr>().ok()) {
            Ok(Self::Fetch(Wildcard::of_stars(&crate::web::spelling(address.into()))))
        } else if is_name {
            Ok(Self::Fetch(Wildcard::of_stars(pattern.trim_end_matches('.'))))
        } else {
            Err("it must be a host in ASCII, with no scheme, port or path".to_owned())
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Rule {}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Failing inside the visitor lets TOML point at the rule's own line, not at the start of its list.
        struct Text;

        impl serde::de::Visitor<'_> for Text {
            type Value = Rule;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a rule such as \"shell(cargo test *)\"")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Rule, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Text)
    }
}
