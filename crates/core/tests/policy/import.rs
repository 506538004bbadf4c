//! Importing Claude Code's permission lists.

use sayso_core::policy::import::{Imported, from_claude_settings};
use serde_json::json;

use crate::setting::{Setting, check, rules};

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
