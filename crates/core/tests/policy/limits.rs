//! No command, however long or deep, overflows the stack, panics or keeps the judge for long.

use proptest::prelude::*;
use sayso_core::tool::MAX_COMMAND_BYTES;

use crate::scripts::for_each;
use crate::setting::{Setting, check, told};

#[rustfmt::skip]
const NESTINGS: &[(&str, &str)] = &[
    ("( ", " )"), ("{ ", "; }"), ("echo $(", ")"), ("echo \"$(", ")\""), ("cat <(", ")"), ("echo ${a:-", "}"),
    ("echo $((", "))"), ("echo $[", "]"), ("if a; then ", "; fi"), ("if a; then echo fi; ", "; fi"),
    ("while a; do ", "; done"), ("case a in a) ", "\nesac"), ("f() { ", "; }"), ("a=(", ")"), ("eval ", ""),
    ("env ", ""), ("find -exec ", ""), ("[[ $(", ") ]]"), ("echo $(if a; then ", "; fi)"),
];

fn setting() -> Setting {
    Setting::new("yolo").deny(&["shell(touch * a * b)", "read(**/*a*a*a*b)", "write(x/**/y)"])
}

/// With half the stack of an ordinary thread, to leave the caller room.
fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1024 * 1024).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_command_that_is_too_deep_asks() {
    on_a_small_stack(|| {
        for (open, close) in NESTINGS {
            let nested = |depth: usize| format!("{}ls{}", open.repeat(depth), close.repeat(depth));
            check(setting().shell(&nested(3)), "allow", "");
            (4..30).for_each(|depth| assert_ne!(told(&setting().shell(&nested(depth))).0, "deny"));
            let most = MAX_COMMAND_BYTES / (open.len() + close.len()) - 1;
            check(Setting::new("yolo").shell(&nested(most)), "ask", "too long or too deeply nested");
        }
    });
}

#[test]
fn anything_repeated_up_to_the_longest_command_is_judged() {
    #[rustfmt::skip]
    let units = [
        "(", "((", "((a #(\n) );", "a[", "{", "{a,b}", "{1..9}", "[", "*a", "a ", "a;", "a|", "a&&", "! ", "`a`", "\\\n",
        "cd a;", "cd a&&", "<<E\n", "a<<E\nE\n", "$a ", "$(a)", "'", "[[ a ]];", "[[ ! ", "coproc ", "time ", "../", "é",
    ];
    on_a_small_stack(move || {
        for unit in units {
            for start in ["", "touch "] {
                let command = format!("{start}{}", unit.repeat((MAX_COMMAND_BYTES - 6) / unit.len()));
                assert!(told(&setting().shell(&command)).1.len() < 1000, "{unit} got a long reason");
            }
        }
    });
}

#[test]
fn long_commands_of_the_ordinary_kind_are_judged_in_full() {
    let document = format!("cat > a.rs <<'E'\n{}E\n", "fn f() { g(((1))); }\n".repeat(5000));
    check(setting().shell(&document), "allow", "");
    check(setting().shell(&format!("{document}touch a b")), "deny", "");
    let files: Vec<String> = (0..3000).map(|number| format!("src/{number}.rs")).collect();
    check(setting().shell(&format!("git add {}", files.join(" "))), "allow", "");
    check(setting().shell(&"ls; ".repeat(20_000)), "ask", "too long");
}

#[test]
fn any_jumble_of_syntax_is_judged_and_may_be_tried_as_a_rule() {
    #[rustfmt::skip]
    let parts = vec![
        " ", " ", " ", "\n", ";", ";;", "&", "|", "(", ")", "{", "}", "[", "]", "[[", "]]", "<", ">", "<<", "'", "\"", "`",
        "\\", "$", "$'", "#", "=", "*", "~", "/", ",", "..", "-", "-c", "-C", "é", "1", "a", "touch", "git", "env", "cd",
        "find", "-exec", "+", "cp", "bash", "if", "then", "fi", "case", "in", "esac", "for", "do", "done", "function",
    ];
    let jumble = prop::collection::vec(prop::sample::select(parts), 1..12).prop_map(|parts| parts.concat());
    let rules = for_each(10_000, (jumble.clone(), jumble), |(command, pattern)| {
        let mut setting = Setting::new("interactive partial");
        setting
            .rules
            .allow
            .extend(["shell", "write"].iter().filter_map(|kind| format!("{kind}({pattern})").parse().ok()));
        setting.shell(&command);
        setting.rules.deny = std::mem::take(&mut setting.rules.allow);
        setting.shell(&command);
        !setting.rules.deny.is_empty()
    });
    assert!(rules > 1000, "only {rules} patterns parsed");
}
