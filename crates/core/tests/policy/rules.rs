//! Reading rules, and what their patterns match.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;
use proptest::test_runner::RngSeed::Fixed;
use sayso_core::policy::Rule;

use crate::setting::Setting;

fn rule(text: &str) -> Rule {
    text.parse().unwrap()
}

#[test]
fn a_bad_rule_is_told_what_is_wrong_and_shown_the_form() {
    for (text, told) in [
        ("Bash(ls)", "must start with one of shell, shell+network"),
        ("shell", "in brackets. A rule looks like `shell(cargo test *)`"),
        ("shell(ls", "in brackets"),
        ("write( )", "empty. A rule looks like `write(docs/**)`"),
        ("shell(curl * | sh)", "one command"),
        ("shell(echo > x)", "redirects"),
        ("shell(echo 'a)", "not closed"),
        ("shell(git:*)", "write `git *`"),
        ("shell(npm run test:*)x", "in brackets"),
        ("shell(A=1)", "no program"),
        ("shell(ls\nrm)", "line break"),
        ("shell(git\u{a0}push *)", "an unusual or invisible space, U+00A0: type the rule again, or put a backslash"),
        ("shell(git push –force *)", "a typographic quote or dash, U+2013"),
        ("shell(psql -c “drop *”)", "a typographic quote or dash, U+201C"),
        ("read(\u{202a}secrets)", "invisible space, U+202A"),
        ("write(a\\\\\u{200b}b)", "invisible space, U+200B"),
        ("mcp(tracker/\u{feff}delete_*)", "invisible space, U+FEFF: type the rule again. "),
        ("read(../x)", "absolute"),
        ("read($HOME/x)", "`~/`"),
        ("read(~bob/x)", "`~/`"),
        ("read(!x)", "negated"),
        ("read([a)", "not closed"),
        ("read({a,{b,c}})", "nested"),
        (&format!("read({})", "{a,b}".repeat(9)), "more than 256"),
        (&format!("read({})", "a".repeat(9000)), "longer than 8192"),
        ("mcp(tracker)", "a server and a tool"),
        ("fetch(https://example.com/)", "no scheme"),
    ] {
        let error = text.parse::<Rule>().unwrap_err();
        assert!(error.contains(told), "{text}: {error}");
    }
}

#[test]
fn a_rule_is_stored_as_its_text() {
    let json = r#""shell+network(npm install *)""#;
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Rule>(json).unwrap()).unwrap(), json);
    assert!(serde_json::from_str::<Rule>(r#""npm install""#).is_err());
}

#[test]
fn path_patterns_match_name_by_name() {
    let workspace = Setting::new("").workspace;
    for (pattern, path, expected) in [
        (".env", "/home/u/ws/.env", true),
        (".env", "/home/u/ws/sub/.env", false),
        (".env", "/home/u/ws/.ENV", false),
        (".env", "/home/u/ws2/.env", false),
        ("**/.env", "/srv/.env", true),
        ("**/u/**", "/home/u/ws/a", false),
        ("**", "/srv/a", false),
        ("secrets", "/home/u/ws/secrets/a/b", true),
        ("./secrets/**", "/home/u/ws/secrets", true),
        ("secrets/", "/home/u/ws/secrets2", false),
        ("*.pem", "/home/u/ws/a/b.pem", false),
        ("a/**/*.{pem,key}", "/home/u/ws/a/b/c/.d.key", true),
        ("log[0-9]?", "/home/u/ws/log1é", true),
        ("log[!0-9]", "/home/u/ws/log1", false),
        ("app/\\[id\\]", "/home/u/ws/app/[id]/page.ts", true),
        ("9.41\\\u{202f}AM.png", "/home/u/ws/9.41\u{202f}AM.png", true),
        ("Ada’s – notes", "/home/u/ws/Ada’s – notes", true),
        ("~/.aws", "/home/u/.aws/config", true),
        ("/etc/*", "/etc/ssl/key", true),
    ] {
        let matched = rule(&format!("read({pattern})")).matches_path(Path::new(path), &workspace);
        assert_eq!(matched, expected, "{pattern} on {path}");
    }
}

#[test]
fn a_denial_minds_case_only_on_linux_and_holds_in_a_subfolder_of_the_project() {
    let mut workspace = Setting::new("macos").workspace;
    assert!(rule("read(secrets/*.pem)").matches_path(Path::new("/HOME/u/ws/Secrets/A.PEM"), &workspace));
    workspace.path = "/home/u/ws/app".into();
    assert!(rule("read(app/secrets)").matches_path(Path::new("/home/u/ws/app/secrets"), &workspace));
}

#[test]
fn only_fetch_rules_match_hosts() {
    assert!(rule("fetch(*.internal)").matches_host("DB.eu.Internal."));
    assert!(!rule("fetch(*.internal)").matches_host("internal.example.com"));
    assert!(!rule("mcp(*)").matches_host("example.com"));
}

fn fits<P, I>(pattern: &[P], items: &[I], is_gap: &dyn Fn(&P) -> bool, takes: &dyn Fn(&P, &I) -> bool) -> bool {
    match pattern {
        [] => items.is_empty(),
        [gap, rest @ ..] if is_gap(gap) => (0..=items.len()).any(|at| fits(rest, &items[at..], is_gap, takes)),
        [one, rest @ ..] => {
            items.first().is_some_and(|item| takes(one, item)) && fits(rest, &items[1..], is_gap, takes)
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_path_rule_matches_as_trying_every_way_would(
        pattern in vec(vec(select(&["a", "é", "*", "?", "[a-c]", "[!a]", "\\*", "{a,é}"]), 0..3), 1..4),
        path in vec(vec(select(&['a', 'a', 'é', '*']), 1..3), 1..5),
    ) {
        let pattern: Vec<Vec<&str>> =
            pattern.into_iter().map(|parts| if parts == ["*"; 2] { Vec::new() } else { parts }).collect();
        let names: Vec<String> =
            pattern.iter().map(|parts| if parts.is_empty() { "**".into() } else { parts.concat() }).collect();
        let real: String = path.iter().flat_map(|name| ['/'].iter().chain(name)).collect();
        let takes = |part: &&str, c: &char| match *part {
            "?" => true,
            "[a-c]" => *c == 'a',
            "[!a]" => *c != 'a',
            _ => part.contains(*c),
        };
        let name_fits = |parts: &Vec<&str>, name: &Vec<char>| fits(parts, name, &|part| *part == "*", &takes);
        // A folder's rule covers what is in it.
        let expected = (0..=path.len()).any(|depth| fits(&pattern, &path[..depth], &Vec::is_empty, &name_fits));
        let rule = rule(&format!("read(/{})", names.join("/")));
        prop_assert_eq!(rule.matches_path(Path::new(&real), &Setting::new("").workspace), expected);
    }

    #[test]
    fn a_rule_comes_back_from_its_text_and_a_refusal_is_one_short_line(
        kind in select(&["shell", "shell+full", "read", "mcp", "fetch", "é", ""]),
        parts in vec(select(&[
            "a", "a", "é", "/", "*", ".", " ", "[", "]", "{", ",", "}", "\\", "'", ":", ")", "\x1b",
        ]), 0..6),
        times in select(&[1_usize, 1, 1, 40]),
    ) {
        match format!(" {kind}({})\n", parts.concat().repeat(times)).parse::<Rule>() {
            Ok(read) => prop_assert_eq!(rule(read.as_str()), read),
            Err(told) => prop_assert!(told.len() < 1000 && !told.contains(char::is_control), "{}", told),
        }
    }
}
