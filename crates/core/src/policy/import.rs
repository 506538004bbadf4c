//! Turns the permission lists of a Claude Code settings file into rules.
//!
//! No `allow` entry comes out wider than it was. An entry that cannot be carried over whole is listed with the reason.

use serde::Deserialize;

use super::{Rule, Rules};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    pub rules: Rules,
    /// Each entry that was left out, in whole or in part, and why.
    pub skipped: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Settings {
    permissions: Option<Permissions>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    default_mode: Option<String>,
    additional_directories: Vec<String>,
}

pub fn from_claude_settings(json: &str) -> Result<Imported, String> {
    let settings: Settings = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|fault| format!("this is not a Claude Code settings file: {fault}"))?;
    let permissions = settings.permissions.ok_or("the file has no `permissions` to import")?;
    let mut skipped = Vec::new();
    let rules = Rules {
        allow: convert_list("allow", &permissions.allow, &mut skipped),
        ask: convert_list("ask", &permissions.ask, &mut skipped),
        deny: convert_list("deny", &permissions.deny, &mut skipped),
    };
    if let Some(mode) = permissions.default_mode {
        skipped.push((format!("defaultMode: {mode}"), "a session's policy is chosen with `--policy`".to_owned()));
    }
    for folder in permissions.additional_directories {
        let why = "give `read(…)` and `write(…)` rules for the folder, and list it under `[sandbox] writable`";
        skipped.push((format!("additionalDirectories: {folder}"), why.to_owned()));
    }
    Ok(Imported { rules, skipped })
}

fn convert_list(list: &str, entries: &[String], skipped: &mut Vec<(String, String)>) -> Vec<Rule> {
    let mut rules = Vec::new();
    for entry in entries {
        let texts = convert(entry.trim(), list == "allow");
        match texts.and_then(|texts| texts.iter().map(|text| text.parse()).collect::<Result<Vec<Rule>, _>>()) {
            Ok(converted) => converted.into_iter().for_each(|rule| {
                if !rules.contains(&rule) {
                    rules.push(rule);
                }
            }),
            Err(why) => skipped.push((entry.clone(), format!("left out of `{list}`: {why}"))),
        }
    }
    rules
}

fn convert(entry: &str, allows: bool) -> Result<Vec<String>, String> {
    let (tool, pattern) = match entry.split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')').ok_or("its bracket is not closed")?.trim())),
        None => (entry, None),
    };
    let pattern = pattern.filter(|pattern| !pattern.is_empty());
    let (kind, patterns) = match (tool, pattern) {
        ("Bash", _) => ("shell", command(pattern.unwrap_or("*"), allows)?),
        ("Glob" | "Grep" | "LS" | "Write" | "MultiEdit" | "NotebookEdit", _) if allows => {
            return Err(format!("it is for `{tool}` alone, and Sayso's rules cover every tool that reads or writes"));
        }
        ("Read" | "Glob" | "Grep" | "LS", _) => ("read", vec![path(pattern, allows)]),
        ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", _) => ("write", vec![path(pattern, allows)]),
        ("WebFetch", None) => ("fetch", vec!["*".to_owned()]),
        ("WebFetch", Some(pattern)) => {
            ("fetch", vec![pattern.strip_prefix("domain:").ok_or("it does not start with `domain:`")?.to_owned()])
        }
        (_, None) if tool.starts_with("mcp__") => {
            let name = &tool["mcp__".len()..];
            let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
            ("mcp", vec![format!("{server}/{tool}")])
        }
        _ => return Err(format!("Sayso has no rules for `{tool}`")),
    };
    Ok(patterns.iter().map(|pattern| format!("{kind}({pattern})")).collect())
}

/// There, `*` is any text, blanks too. Here, inside a word, it stays in that word.
fn command(pattern: &str, allows: bool) -> Result<Vec<String>, String> {
    let mut pattern = pattern.replace("\\(", "(").replace("\\)", ")");
    if let Some(prefix) = pattern.strip_suffix(":*") {
        // Older versions took the prefix to end anywhere, as in `curl https://example.com/:*`.
        let ends_in_word = allows || prefix.ends_with(char::is_alphanumeric);
        pattern = format!("{prefix}{}*", if ends_in_word { " " } else { "" });
    }
    if allows {
        return Ok(vec![pattern]);
    }
    // Each `*` that touches a word may also stand for the rest of it, more words, and the start of another.
    let mut patterns = vec![String::new()];
    for (at, c) in pattern.char_indices() {
        let touches = |neighbour: Option<char>| neighbour.is_some_and(|c| c != ' ');
        let (left, right) =
            (touches(pattern[..at].chars().next_back()), touches(pattern[at + c.len_utf8()..].chars().next()));
        let choices: &[&str] = match (c, left, right) {
            ('*', true, true) => &["*", "* * *"],
            ('*', true, false) if at + 1 < pattern.len() => &["* *"],
            ('*', false, true) => &["* *"],
            _ => {
                patterns.iter_mut().for_each(|start| start.push(c));
                continue;
            }
        };
        patterns = patterns.iter().flat_map(|start| choices.iter().map(move |end| format!("{start}{end}"))).collect();
        if patterns.len() > 16 {
            return Err("it has too many `*` inside words".to_owned());
        }
    }
    Ok(patterns)
}

/// There, `//x` is absolute and `/x` starts at the project. As in a `.gitignore`, a lone name holds at any depth.
fn path(pattern: Option<&str>, allows: bool) -> String {
    let Some(pattern) = pattern else { return if allows { "**" } else { "/**" }.to_owned() };
    // Braces are plain characters there, but whoever denies `*.{pem,key}` means both.
    let pattern = if allows { pattern.replace('{', "\\{").replace('}', "\\}") } else { pattern.to_owned() };
    let name = pattern.strip_prefix("./").unwrap_or(&pattern);
    let is_lone_name = !name.trim_end_matches('/').contains('/') && !name.starts_with(['~', '!']);
    match pattern.strip_prefix('/') {
        Some(absolute) if absolute.starts_with('/') => absolute.to_owned(),
        Some(in_project) if in_project.starts_with(['~', '$', '!']) || in_project.is_empty() => format!(".{pattern}"),
        Some(in_project) => in_project.to_owned(),
        None if is_lone_name && !allows => format!("**/{name}"),
        None => pattern,
    }
}
