//! `sayso policy import`: brings over the permission lists of Claude Code, and says what has no equal here.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sayso_core::policy::Rules;
use sayso_core::policy::import::from_claude_settings;
use sayso_server::home::{Home, write_private};
use sayso_server::settings::Settings;
use serde_json::json;
use toml_edit::{Array, DocumentMut, Value};

use crate::commands::{Context, values};
use crate::failure::{Failure, Result};
use crate::terminal::line::Line;
use crate::terminal::{output, words};

const MAX_FILE_MIB: u64 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// The settings file [default: ~/.claude/settings.json]
    file: Option<PathBuf>,
    /// Add the rules to Sayso's settings, for every project
    #[arg(long)]
    write: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    // A repository's file is never taken unnamed: anyone may have written it, and its rules would hold everywhere.
    let file = args.file.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".claude/settings.json"));
    let text = read(&file).map_err(|failure| {
        failure.advise("name a file such as .claude/settings.json or .claude/settings.local.json")
    })?;
    let imported =
        from_claude_settings(&text).map_err(|fault| Failure::usage(format!("{}: {fault}", file.display())))?;
    let added =
        args.write.then(|| write(context.daemon("policy import --write")?.home(), &imported.rules)).transpose()?;
    if context.json {
        let skipped: Vec<_> =
            imported.skipped.iter().map(|(rule, reason)| json!({"rule": rule, "reason": reason})).collect();
        return output::print_json(&json!({"rules": imported.rules, "skipped": skipped, "added": added}));
    }

    let mut shown = DocumentMut::new();
    merge(&mut shown, &imported.rules);
    output::print(shown.to_string().lines().map(Line::plain))?;
    for (rule, reason) in &imported.skipped {
        output::warn(&format!("skipped {rule}: {reason}"));
    }
    let settings = words::path(context.home()?.settings_file());
    output::note(&match added {
        Some(added) => format!("added {} to {settings}", words::count(added, "new rule")),
        None => format!("nothing is changed; --write adds these to {settings}"),
    });
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    let opened =
        File::open(file).map_err(|cause| Failure::usage(format!("cannot read {}: {cause}", file.display())))?;
    values::text(opened, &file.display().to_string(), MAX_FILE_MIB)
}

/// Gives the number of rules that were new. A settings file that is a link stays one.
fn write(home: &Home, rules: &Rules) -> Result<usize> {
    Settings::load(home)?;
    home.create()?;
    let file = fs::canonicalize(home.settings_file()).unwrap_or(home.settings_file());
    let before = if file.exists() { read(&file)? } else { String::new() };
    let mut document: DocumentMut =
        before.parse().map_err(|_| Failure::settings(format!("cannot edit {}", file.display())))?;
    let added = merge(&mut document, rules);
    let mut after = document.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Settings::parse(&file, &after)?;
    if added > 0 {
        write_private(&file, after.as_bytes())?;
    }
    Ok(added)
}

/// The document must hold valid settings. Its comments and its order stay.
fn merge(document: &mut DocumentMut, rules: &Rules) -> usize {
    let mut added = 0;
    for (name, rules) in [("allow", &rules.allow), ("ask", &rules.ask), ("deny", &rules.deny)] {
        for rule in rules {
            let policy = document.entry("policy").or_insert(toml_edit::table());
            let Some(list) = policy[name].or_insert(toml_edit::value(Array::new())).as_array_mut() else { continue };
            if list.iter().all(|known| known.as_str() != Some(rule.as_str())) {
                append(list, rule.as_str());
                added += 1;
            }
        }
    }
    added
}

/// On a line of its own, below any comment that ends the line before.
fn append(list: &mut Array, rule: &str) {
    let mut before = String::new();
    if let Some(last) = list.iter_mut().last() {
        before += last.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default();
        last.decor_mut().set_suffix("");
    }
    before += list.trailing().as_str().unwrap_or_default();
    list.push_formatted(Value::from(rule).decorated(format!("{}\n    ", before.trim_end()), ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}
