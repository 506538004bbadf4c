//! Verdicts on fetches and MCP calls, and where a fetch may go on to. Nothing here opens a connection.

use sayso_core::policy::{self, FetchLimits, Verdict};
use sayso_core::web::{is_private, parse_url};
use serde_json::json;

use crate::setting::{Setting, action, check, rules};

fn fetch(setting: &Setting, url: &str) -> Verdict {
    setting.judge(&action("web_fetch", json!({"url": url})))
}

fn limits(setting: &Setting) -> FetchLimits {
    let limits = policy::limits(&action("web_fetch", json!({"url": "http://a.test"})), &[], &setting.situation());
    let stored: policy::Limits = serde_json::from_value(json!(limits)).unwrap();
    *stored.fetch.unwrap()
}

#[test]
fn an_mcp_call_asks_unless_allowed_and_suggests_its_own_rule() {
    let call = action("mcp__tracker__delete__all", json!({}));
    let Verdict::Ask { suggested_rules, .. } = Setting::new("auto").judge(&call) else { panic!("it did not ask") };
    assert_eq!(suggested_rules, rules(&["mcp(tracker/delete__all)"]));
    check(Setting::new("interactive").grant(suggested_rules).judge(&call), "allow", "the grant");
    check(Setting::new("yolo").judge(&call), "allow", "yolo");
    check(Setting::new("yolo").ask(&["mcp(tracker/*)"]).judge(&call), "ask", "the ask rule");
    check(Setting::new("yolo").deny(&["mcp(tracker/delete_*)"]).judge(&call), "deny", "the deny rule");
    check(Setting::new("yolo").deny(&["mcp(track/delete_*)"]).judge(&call), "allow", "yolo");
    check(Setting::new("plan").allow(&["mcp(*)"]).judge(&call), "deny", "plan mode");
}

#[test]
fn skills_and_a_sessions_own_commands_never_ask() {
    for (tool, field) in [("skill", "name"), ("shell_output", "id"), ("shell_stop", "id")] {
        check(Setting::new("interactive plan").judge(&action(tool, json!({field: "a"}))), "allow", "");
    }
}

#[test]
fn a_fetch_asks_by_host_in_plan_mode_too() {
    for words in ["interactive", "auto", "auto plan"] {
        let verdict = fetch(&Setting::new(words), "https://Docs.Example.com.:8443/a?b");
        let Verdict::Ask { suggested_rules, .. } = verdict else { panic!("{words} did not ask") };
        assert_eq!(suggested_rules, rules(&["fetch(docs.example.com)"]));
        let granted = Setting::new(words).grant(suggested_rules);
        check(fetch(&granted, "http://docs.example.com/other"), "allow", "the grant");
        check(fetch(&granted, "http://docs.example.com.other.test"), "ask", "");
    }
}

#[test]
fn a_private_host_must_be_named_however_it_is_spelled() {
    for url in ["http://127.0.0.1", "http://0x7f.1", "http://2130706433", "http://[::ffff:127.0.0.1]"] {
        check(fetch(&Setting::new("auto").allow(&["fetch(*)"]), url), "ask", "`127.0.0.1`");
        check(fetch(&Setting::new("auto").allow(&["fetch(127.*)"]), url), "allow", "");
        check(fetch(&Setting::new("yolo").deny(&["fetch(127.0.0.1)"]), url), "deny", "the deny rule");
        check(fetch(&Setting::new("yolo confined").allow(&["fetch(127.*)"]), url), "deny", "past the sandbox");
    }
    check(fetch(&Setting::new("yolo").deny(&["fetch([fd00:0::01])"]), "http://[FD00::1]"), "deny", "the deny rule");
}

#[test]
fn addresses_are_told_apart() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.168.1.1 \
                   198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 fd00::1 fe80::1 ff02::1 \
                   64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1";
    let public = "9.255.255.255 100.128.0.1 172.15.0.1 172.32.0.1 203.0.113.1 ::ffff:203.0.113.1 2001:db8::1 \
                  64:ff9b::203.0.113.1";
    for (addresses, expected) in [(private, true), (public, false)] {
        for address in addresses.split_whitespace() {
            assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[test]
fn a_redirect_is_followed_only_where_nobody_would_be_asked() {
    for (setting, from, to, expected) in [
        (Setting::new("auto"), "http://a.test", "https://a.test/b", true),
        (Setting::new("auto"), "http://a.test", "http://b.test", false),
        (Setting::new("auto").grant(rules(&["fetch(b.test)"])), "http://a.test", "http://b.test", true),
        (Setting::new("yolo"), "http://a.test", "http://b.test", true),
        (Setting::new("yolo broken"), "http://a.test", "http://b.test", false),
        (Setting::new("yolo").ask(&["fetch(b.*)"]), "http://a.test", "http://b.test", false),
        (Setting::new("yolo").deny(&["fetch(b.*)"]), "http://a.test", "http://b.test", false),
        (Setting::new("yolo").allow(&["fetch(*)"]), "http://a.test", "http://10.0.0.1", false),
        (Setting::new("auto"), "http://localhost:1", "http://localhost:2", false),
    ] {
        let [from, to] = [from, to].map(|url| parse_url(url).unwrap());
        assert_eq!(limits(&setting).may_follow(&from, &to), expected, "{from} to {to}");
    }
}

#[test]
fn a_name_may_lead_to_a_private_address_only_if_a_rule_names_that_address() {
    for (setting, url, address, refusal) in [
        (Setting::new("confined"), "http://a.test", "203.0.113.1", None),
        (Setting::new("yolo").allow(&["fetch(*)", "fetch(a.test)"]), "http://a.test", "10.0.0.1", Some("nobody")),
        (Setting::new("auto").allow(&["fetch(10.0.*)"]), "http://a.test", "::ffff:10.0.0.1", None),
        (Setting::new("confined").allow(&["fetch(10.0.*)"]), "http://a.test", "10.0.0.1", Some("sandbox")),
        (Setting::new("yolo").deny(&["fetch(203.*)"]), "http://a.test", "203.0.113.1", Some("deny rule")),
        (Setting::new("auto"), "http://10.0.0.1", "10.0.0.1", None),
        (Setting::new("auto"), "http://localhost", "::1", None),
        (Setting::new("auto"), "http://localhost", "10.0.0.1", Some("nobody")),
    ] {
        match (limits(&setting).check_address(&parse_url(url).unwrap(), address.parse().unwrap()), refusal) {
            (Ok(()), None) => {}
            (Err(fault), Some(told)) if fault.contains(told) => {}
            (outcome, _) => panic!("{url} at {address}: {outcome:?}"),
        }
    }
}
