//! Tables of commands and verdicts. `== WORDS` starts a setting, `allow = […]` gives it rules, and any other line is a
//! verdict, a command and perhaps `⇒` and part of the reason. `⏎` is a line break and `␣` a space.

use crate::setting::{Setting, told};

fn check_table(table: &str) {
    let mut setting = Setting::new("");
    let mut faults = Vec::new();
    for (number, line) in (1..).zip(table.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        let (first, rest) = line.split_once(' ').unwrap();
        if first == "==" {
            setting = Setting::new(rest);
        } else if let Some(list) = rest.strip_prefix("= ") {
            let rules = &mut setting.rules;
            let lists = [("allow", &mut rules.allow), ("ask", &mut rules.ask), ("deny", &mut rules.deny)];
            *lists.into_iter().find(|(name, _)| *name == first).unwrap().1 = serde_json::from_str(list).unwrap();
        } else {
            let (command, reason) = rest.trim().split_once(" ⇒ ").unwrap_or((rest.trim(), ""));
            let verdict = setting.shell(&command.replace('⏎', "\n").replace('␣', " "));
            let (kind, given) = told(&verdict);
            if kind != first || !given.contains(reason) {
                faults.push(format!("line {number}: {line}\n    got {kind}: {given}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_command_of_a_chain_and_each_redirect_is_judged() {
    check_table(include_str!("cases/basics.txt"));
}

#[test]
fn allow_rules_cover_only_what_is_understood() {
    check_table(include_str!("cases/allow.txt"));
}

#[test]
fn deny_and_ask_rules_are_found_wherever_a_command_hides() {
    check_table(include_str!("cases/deny.txt"));
}

#[test]
fn the_policy_and_the_sandbox_decide_what_no_rule_does() {
    check_table(include_str!("cases/policies.txt"));
}
