//! Importing Claude Code's permission lists.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;
use proptest::test_runner::RngSeed::Fixed;
use sayso_core::policy::import::{Imported, from_claude_settings};
use serde_json::json;

use crate::setting::{Setting, check, rules, told};

fn import(list: &str, entries: &[&str]) -> Imported {
    from_claude_settings(&json!({"model": "opus", "permissions": {list: entries}}).to_string()).unwrap()
}

#[test]
fn entries_keep_their_meaning() {
    for (entry, as_allow, as_deny) in [
        ("Bash", "shell(*)", "shell(*)"),
        ("Bash(npm run build)", "shell(npm run build)", "shell(npm run build)"),
        ("Bash(npm run test:*)", "shell(npm run test *)", "shell(npm run test *)"),
        ("Bash(git * main)", "shell(git * main)", "shell(git * main)"),
        ("Bash(curl http://a/:*)", "shell(curl http://a/ *)", "shell(curl http://a/*)"),
        ("Bash(rake db::*)", "shell(rake db: *)", "shell(rake db:*)"),
        ("Read", "read(**)", "read(/**)"),
        ("Read(./.env)", "read(./.env)", "read(**/.env)"),
        ("Read(//etc/**)", "read(/etc/**)", "read(/etc/**)"),
        ("Read(~/.zshrc)", "read(~/.zshrc)", "read(~/.zshrc)"),
        ("Edit(/docs/**)", "write(docs/**)", "write(docs/**)"),
        ("WebFetch(domain:example.com)", "fetch(example.com)", "fetch(example.com)"),
        ("mcp__tracker", "mcp(tracker/*)", "mcp(tracker/*)"),
        ("mcp__tracker__close_issue", "mcp(tracker/close_issue)", "mcp(tracker/close_issue)"),
    ] {
        assert_eq!(import("allow", &[entry, entry]).rules.allow, rules(&[as_allow]));
        assert_eq!(import("deny", &[entry]).rules.deny, rules(&[as_deny]));
        assert_eq!(import("ask", &[entry]).rules.ask, rules(&[as_deny]));
    }
}

#[test]
fn a_star_in_a_denial_still_spans_words() {
    let mut setting = Setting::new("yolo");
    setting.rules = import("deny", &["Bash(git push*main)", "Bash(*secret*)"]).rules;
    check(setting.shell("git push origin main"), "deny", "");
    check(setting.shell("cat my-secret.txt b"), "deny", "");
    check(setting.shell("git push origin topic"), "allow", "");
}

#[test]
fn what_cannot_be_carried_over_is_listed_with_the_reason() {
    let entries = ["Bash(curl * | sh)", "Agent(Explore)", "Read(../x)", "WebFetch(example.com)", "Bash(ls"];
    let imported = import("deny", &entries);
    assert_eq!(imported.rules.deny, []);
    assert_eq!(imported.skipped.iter().map(|(entry, _)| entry).collect::<Vec<_>>(), entries);
    assert!(imported.skipped.iter().all(|(_, why)| why.starts_with("left out of `deny`: ")));

    assert_eq!(import("allow", &["Grep(//etc/**)"]).rules.allow, []);
    assert_eq!(import("deny", &["Write(gen/**)"]).rules.deny, rules(&["write(gen/**)"]));
    assert_eq!(import("additionalDirectories", &["../docs"]).skipped.len(), 1);
}

#[test]
fn a_file_that_is_not_such_settings_is_refused() {
    assert!(from_claude_settings("{\n\"permissions\": {\"deny\": \"Bash\"}}").unwrap_err().contains("line 2"));
    assert!(from_claude_settings("\u{feff}{}").unwrap_err().contains("no `permissions`"));
}

#[test]
fn a_very_long_entry_is_only_left_out() {
    assert_eq!(import("deny", &[&format!("Bash(a {}*)", ":".repeat(100_000))]).skipped.len(), 1);
}

/// As Claude Code matches: `*` is any text.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start)
        .is_some_and(|text| (0..=text.len()).filter_map(|at| text.get(at..)).any(|end| fits(rest, end)))
}

fn words(parts: &'static [&'static str]) -> impl Strategy<Value = String> {
    let word = vec(select(parts), 1..4).prop_map(|parts| parts.concat());
    vec(word, 1..3).prop_map(|words| format!("zap {}", words.join(" ")))
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_allowance_never_widens_and_a_denial_never_narrows(
        pattern in words(&["a", "b", "é", "*"]),
        fillings in vec(select(&["", "a", "b", "a b", "a é b"]), 9),
        other in words(&["a", "b", "é"]),
    ) {
        let entry = format!("Bash({pattern})");
        let filled: String =
            pattern.split('*').zip([""].into_iter().chain(fillings)).flat_map(|(a, b)| [b, a]).collect();
        let (mut allowing, mut denying) = (Setting::new("interactive"), Setting::new("yolo"));
        (allowing.rules, denying.rules) = (import("allow", &[&entry]).rules, import("deny", &[&entry]).rules);
        for command in [filled.split_whitespace().collect::<Vec<_>>().join(" "), other] {
            let is_bare = |pattern: &str| fits(pattern.trim_end_matches([' ', '*']), &command);
            if !fits(&pattern, &command) {
                prop_assert!(told(&allowing.shell(&command)).0 != "allow" || is_bare(&pattern), "{}", command);
            } else if !denying.rules.deny.is_empty() {
                prop_assert_eq!(told(&denying.shell(&command)).0, "deny", "{}", command);
            }
        }
    }
}
