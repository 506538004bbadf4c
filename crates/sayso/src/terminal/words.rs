//! How times, counts, paths and deciders are put into words.

use std::path::Path;
use std::time::{Duration, SystemTime};

use sayso_core::interaction::{DecidedBy, DeciderKind};
use sayso_core::message::Usage;
use sayso_core::time::Timestamp;
use serde::Serialize;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// In its largest unit: `45s`, `3m`, `2h`, `6d`.
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..120 => format!("{seconds}s"),
        seconds @ 120..7200 => format!("{}m", seconds / 60),
        seconds @ 7200..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn age(time: Timestamp) -> String {
    span(now().since(time))
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// What the API calls a value of one of its enums.
pub fn name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// With `~` for the home folder.
pub fn path(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => format!("~/{}", rest.display()),
        None => path.display().to_string(),
    }
}

pub fn decider(by: &DecidedBy) -> String {
    match (by.kind, &by.owner, &by.rule) {
        (DeciderKind::Person, Some(owner), _) => owner.clone(),
        (kind, _, Some(rule)) => format!("{} {rule}", name(kind)),
        (kind, _, None) => name(kind),
    }
}

/// The first `most` names, and how many more there are.
pub fn some(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// As one word of a shell command.
pub fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}

pub fn size(bytes: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let unit = units.into_iter().find(|(unit, _)| bytes >= *unit);
    unit.map_or_else(|| format!("{bytes} B"), |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit as f64))
}

pub fn tokens(number: u64) -> String {
    match number {
        0..10_000 => number.to_string(),
        10_000..10_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}

/// Nothing that costs something shows as free.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.005 { "<$0.01".to_owned() } else { format!("${amount:.2}") }
}

/// `None` if the provider counted nothing.
pub fn usage(usage: &Usage) -> Option<String> {
    let cost = usage.cost_usd.map_or_else(|| "cost unknown".to_owned(), dollars);
    (usage.input_tokens > 0 || usage.output_tokens > 0)
        .then(|| format!("{} tokens in, {} out · {cost}", tokens(usage.input_tokens), tokens(usage.output_tokens)))
}
