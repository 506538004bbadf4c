//! Verdicts on the file tools.

use sayso_core::interaction::DeciderKind;
use sayso_core::policy::{self, Rules, Verdict};

use crate::setting::{Setting, action, check, rules};

const TOOLS: [&str; 5] = ["read_file", "glob", "grep", "write_file", "edit_file"];

#[test]
fn each_policy_lets_its_share_run_unasked() {
    for (policy, verdicts) in [
        ("interactive", ["allow", "ask", "ask", "ask"]),
        ("auto", ["allow", "allow", "ask", "ask"]),
        ("yolo", ["allow", "allow", "allow", "allow"]),
    ] {
        let calls =
            [("grep", "."), ("edit_file", "src/a.rs"), ("read_file", "../ws2/a"), ("write_file", ".git/config")];
        for ((tool, path), expected) in calls.into_iter().zip(verdicts) {
            check(Setting::new(policy).file(tool, path), expected, "");
        }
    }
}

#[test]
fn a_hidden_path_is_denied_whatever_is_allowed() {
    let setting = Setting::new("yolo").allow(&["read(/**)", "write(/**)"]);
    for tool in TOOLS {
        check(setting.file(tool, "keys/id"), "deny", "`/home/u/.ssh/id` is hidden");
    }
}

#[test]
fn a_symlink_out_of_the_workspace_asks_and_shows_the_real_path() {
    let verdict = Setting::new("auto").allow(&["write(docs/**)"]).file("write_file", "docs/out/new.txt");
    check(verdict, "ask", "`/home/u/out/new.txt` (reached through `docs/out/new.txt`) is outside the workspace");
    check(Setting::new("auto").allow(&["write(~/out/**)"]).file("write_file", "docs/out/new.txt"), "allow", "~/out");
}

#[test]
fn a_denial_holds_as_written_and_after_symlinks() {
    let setting = Setting::new("yolo").deny(&["read(**/.env)"]);
    for path in ["innocent", "linked/.env", "/srv/app/.env"] {
        check(setting.file("read_file", path), "deny", "read(**/.env)");
    }
    check(setting.file("edit_file", ".env"), "deny", "read(**/.env)");
    check(setting.file("write_file", ".env"), "allow", "");
}

#[test]
fn a_write_to_git_or_to_the_rules_needs_a_rule_that_names_it() {
    let setting = Setting::new("auto").allow(&["write(**)", "write(.git/info/exclude)"]);
    for path in [".git/hooks/pre-commit", "hooks/pre-commit", "vendor/lib/.git", ".sayso/config.toml"] {
        check(setting.file("write_file", path), "ask", "writing");
    }
    check(setting.file("write_file", ".git/info/exclude"), "allow", "");
    check(setting.file("write_file", ".gitignore"), "allow", "");
    check(Setting::new("auto macos").file("write_file", ".GIT/config"), "ask", "outside the sandbox");
}

#[test]
fn a_session_that_may_not_leave_the_sandbox_is_refused_and_not_asked() {
    let setting = Setting::new("yolo confined").grant(rules(&["read(/etc/**)", "write(.git/config)"]));
    check(setting.file("read_file", "/etc/hosts"), "deny", "may not reach past the sandbox");
    check(setting.file("write_file", ".git/config"), "deny", "may not reach past the sandbox");
    check(setting.file("read_file", ".git/config"), "allow", "");
}

#[test]
fn plan_mode_comes_after_denials_and_before_all_else() {
    let setting = Setting::new("yolo plan").deny(&["write(a)"]).ask(&["write(b)"]).grant(rules(&["write(**)"]));
    check(setting.file("write_file", "a"), "deny", "deny rule");
    check(setting.file("read_file", "b"), "allow", "");
    let Verdict::Deny { by, .. } = setting.file("write_file", "b") else { panic!("plan mode let a write through") };
    assert_eq!((by.kind, by.rule.as_deref()), (DeciderKind::Policy, Some("plan_mode")));
}

#[test]
fn a_repository_can_only_tighten() {
    let mut setting = Setting::new("interactive");
    setting.project_rules =
        Ok(Rules { allow: rules(&["write(**)"]), ask: rules(&["read(a)"]), deny: rules(&["read(b)"]) });
    check(setting.file("write_file", "c"), "ask", "matches no allow rule");
    check(setting.file("read_file", "a"), "ask", "ask rule");
    check(setting.file("read_file", "b"), "deny", "deny rule");
    check(Setting::new("yolo broken").file("read_file", "c"), "ask", "cannot be read");
}

#[test]
fn a_search_needs_a_rule_for_all_that_is_below_it() {
    let setting = Setting::new("auto").allow(&["read(/srv/*)", "read(/opt/**)"]);
    check(setting.file("read_file", "/srv/a"), "allow", "");
    check(setting.file("grep", "/srv/a"), "ask", "outside");
    check(setting.file("grep", "/opt"), "allow", "");
}

#[test]
fn a_search_skips_what_is_denied_or_asked_about_unless_that_was_approved() {
    let mut setting = Setting::new("auto").deny(&["read(**/.env)", "write(a)"]).ask(&["read(notes/**)", "shell(ls)"]);
    setting.project_rules = Ok(Rules { deny: rules(&["read(b)"]), ..Rules::default() });
    let skipped = |path| policy::unreadable_below(&[setting.resolve(path)], &setting.situation());
    assert_eq!(skipped("."), rules(&["read(**/.env)", "read(b)", "read(notes/**)"]));
    assert_eq!(skipped("."), policy::unreadable_below(&[], &setting.situation()));
    check(setting.file("grep", "notes"), "ask", "ask rule");
    assert_eq!(skipped("notes"), rules(&["read(**/.env)", "read(b)"]));
}

#[test]
fn a_patch_gets_the_strictest_verdict_on_any_of_its_paths() {
    let judge = |setting: &Setting, rest: &str| {
        let input = format!("*** Begin Patch\n*** Add File: src/a\n+x\n{rest}\n*** End Patch");
        setting.judge(&action("apply_patch", serde_json::json!({"input": input})))
    };
    let setting = Setting::new("auto").deny(&["read(**/.env)", "write(vendor/**)"]);
    for (rest, expected, reason) in [
        ("*** Delete File: b", "allow", "edits inside"),
        ("*** Delete File: vendor/b", "deny", "vendor"),
        ("*** Update File: b\n*** Move to: vendor/b", "deny", "vendor"),
        ("*** Update File: .env\n*** Move to: readable", "deny", ".env"),
        ("*** Update File: b\n*** Move to: docs/out/b", "ask", "outside the workspace"),
        ("*** Add File: hooks/pre-commit", "ask", "make git run code"),
    ] {
        check(judge(&setting, rest), expected, reason);
    }
    check(judge(&Setting::new("plan"), ""), "deny", "plan mode");
    let asked = judge(&Setting::new("interactive"), "*** Delete File: docs/b\n*** Delete File: src/c");
    let Verdict::Ask { suggested_rules, .. } = asked else { panic!("it did not ask") };
    assert_eq!(suggested_rules, rules(&["write(docs/**)", "write(src/**)"]));
}
