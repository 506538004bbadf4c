//! The rules that are offered with a request, and those that may be granted.

use proptest::prelude::*;
use sayso_core::interaction::DeciderKind;
use sayso_core::policy::{Rule, Verdict, check_grantable};

use crate::scripts::{for_each, script};
use crate::setting::{Setting, check, rules, told};

fn suggested(verdict: Verdict) -> Vec<Rule> {
    let Verdict::Ask { suggested_rules, .. } = verdict else { panic!("it did not ask: {verdict:?}") };
    suggested_rules
}

#[test]
fn suggestions_are_narrow() {
    let setting = Setting::new("interactive").allow(&["shell(echo *)"]).ask(&["shell(make deploy)"]);
    for (command, expected) in [
        ("cargo test -p core", &["shell(cargo test *)"][..]),
        ("echo a && ls -l | wc; ls", &["shell(ls *)", "shell(wc *)"]),
        ("timeout 60 npm run build -- -w", &["shell(npm run build *)"]),
        ("CI=1 pytest -x", &["shell(CI=1 pytest *)"]),
        ("gh pr view 1", &["shell(gh pr view *)"]),
        ("echo a > logs/a.txt", &["write(logs/**)"]),
        ("git -C sub status", &["shell(git -C sub status)"]),
        ("git push origin main", &["shell(git push origin main)"]),
        ("git stash", &["shell(git stash)"]),
        ("python3.12 -c 'print(2 * 3)'", &["shell(python3.12 -c 'print(2 * 3)')"]),
        ("sudo ls", &["shell(sudo ls)"]),
        ("npx cowsay hi", &["shell(npx cowsay hi)"]),
        ("bash -c \"echo 'a'\"", &[r"shell(bash -c 'echo '\''a'\''')"]),
        ("rm *.o ~/a", &[r"shell(rm \*.o ~/a)"]),
        ("rm a–b Ada’s*", &[r"shell(rm 'a–b' Ada\’s\*)"]),
        ("rm '*'", &["shell(rm '*')"]),
        ("ls $(pwd)", &[]),
        ("ls; make deploy", &[]),
        ("ls; git stash clear", &[]),
        ("ls; python -c 'a\nb'", &[]),
    ] {
        assert_eq!(suggested(setting.shell(command)), rules(expected), "{command}");
    }
    assert_eq!(suggested(Setting::new("network").shell("npm install a")), rules(&["shell+network(npm install *)"]));
    assert_eq!(suggested(Setting::new("full").shell("cat /x")), rules(&["shell+full(cat /x)"]));
}

#[test]
fn a_file_tool_is_offered_its_folder_only_inside_the_workspace() {
    let setting = Setting::new("interactive");
    for (tool, path, expected) in [
        ("edit_file", "app/[id]/page.ts", &[r"write(app/\[id\]/**)"][..]),
        ("write_file", "README.md", &["write(README.md)"]),
        ("write_file", "9.41\u{202f}AM.png", &["write(9.41\\\u{202f}AM.png)"]),
        ("write_file", "./~a", &["write(./~a)"]),
        ("write_file", ".git/hooks/pre-push", &["write(.git/hooks/pre-push)"]),
        ("write_file", "docs/out/a", &["write(/home/u/out/a)"]),
        ("read_file", "/etc/hosts", &["read(/etc/hosts)"]),
        ("grep", "/usr/include", &["read(/usr/include/**)"]),
        ("grep", "~", &[]),
        ("grep", "/", &[]),
    ] {
        assert_eq!(suggested(setting.file(tool, path)), rules(expected), "{tool} {path}");
    }
}

/// Whether there were suggestions.
fn check_that_suggestions_work(setting: &Setting, judge: impl Fn(&Setting) -> Verdict) -> bool {
    let Verdict::Ask { suggested_rules, .. } = judge(setting) else { return false };
    if suggested_rules.is_empty() {
        return false;
    }
    suggested_rules.iter().for_each(|rule| check_grantable(rule, true).unwrap());
    let stored = suggested_rules.iter().map(|rule| rule.to_string().parse().unwrap()).collect();
    let verdict = judge(&setting.clone().grant(stored));
    assert_eq!(told(&verdict).0, "allow", "{suggested_rules:?} gave {verdict:?}");
    true
}

#[test]
fn granting_what_is_suggested_allows_the_same_command() {
    let words = prop::sample::select(vec!["interactive", "auto network", "auto full", "auto none", "auto partial"]);
    let tried = for_each(2000, (script(), words), |(command, words)| {
        let setting = Setting::new(words).allow(&["shell(good *)"]).deny(&["write(a)"]);
        check_that_suggestions_work(&setting, |setting| setting.shell(&command))
    });
    assert!(tried > 200, "only {tried} commands had suggestions");
}

#[test]
fn granting_what_is_suggested_allows_the_same_file() {
    let parts = vec!["a", "/", "..", ".git", "*", "[", "]", "{a,b}", "\\", " ", ")", "$", "!", "é", "docs/out/", "\n"];
    let path = prop::collection::vec(prop::sample::select(parts), 1..6).prop_map(|parts| parts.concat());
    let tool = prop::sample::select(vec!["read_file", "grep", "write_file"]);
    let tried = for_each(1000, (tool, path), |(tool, path)| {
        !path.trim().is_empty() && check_that_suggestions_work(&Setting::new("interactive"), |s| s.file(tool, &path))
    });
    assert!(tried > 200, "only {tried} paths had suggestions");
}

#[test]
fn a_grant_is_named_as_the_decider_and_never_beats_a_rule() {
    let setting = Setting::new("interactive").grant(rules(&["shell(ls *)", "shell(git *)"]));
    let Verdict::Allow { by, .. } = setting.shell("git log") else { panic!("the grant did not count") };
    assert_eq!(
        (by.kind, by.rule.as_deref(), by.grant_id),
        (DeciderKind::Grant, Some("shell(git *)"), Some("g1".into()))
    );
    check(setting.clone().ask(&["shell(git log *)"]).shell("git log"), "ask", "ask rule");
    check(setting.deny(&["shell(git log *)"]).shell("git log"), "deny", "deny rule");
}

#[test]
fn a_rule_that_covers_nearly_everything_cannot_be_granted() {
    let too_wide = [
        "shell(*)",
        "shell(* --help)",
        "shell(c* *)",
        "shell(A=1 *)",
        "shell(bash *)",
        "shell(/usr/bin/python3 -c *)",
        "shell+network(sudo *)",
        "read(/**)",
        "read(/)",
        "write(~/**)",
        "write({docs,/*}/**)",
        "mcp(*)",
        "fetch(*.com)",
    ];
    for rule in rules(&too_wide) {
        assert!(check_grantable(&rule, true).is_err_and(|error| error.contains("too wide")), "{rule}");
    }
    for rule in rules(&["shell(git *)", "shell(python -m pytest *)", "write(**)", "mcp(a/*)", "fetch(*.a.com)"]) {
        assert_eq!(check_grantable(&rule, false), Ok(()));
    }
    let full = &rules(&["shell+full(docker ps)"])[0];
    assert_eq!(check_grantable(full, true), Ok(()));
    assert!(check_grantable(full, false).unwrap_err().contains("admin"));
}
