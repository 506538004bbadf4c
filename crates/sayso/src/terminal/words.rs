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

/// `None` if the provider counted nothing.
pub fn usage(usage: &Usage) -> Option<String> {
    let tokens = |number: u64| if number < 10_000 { number.to_string() } else { format!("{}k", number / 1000) };
    let cost = usage.cost_usd.map(|cost| format!(" · ${cost:.2}")).unwrap_or_default();
    (usage.input_tokens > 0 || usage.output_tokens > 0)
        .then(|| format!("{} tokens in, {} out{cost}", tokens(usage.input_tokens), tokens(usage.output_tokens)))
}
