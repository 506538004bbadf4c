//! Random bash scripts over the programs `good` and `evil`: well-formed ones, and those with stray syntax spliced in.
//! They are safe to run: no loop is endless, and no path is absolute but /dev/null.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "good", "good", "good", "good", "good", "good", "echo", "echo", "g''ood", "cd ok", "cd ..", "time good", "evil",
    "e\\vil", "$'ev\\x69l'", "{evil,a}", "env evil", "nice good", "nice evil", "A=1 good", "command evil", "eval evil",
    "printf -v", "git sub", "git other", "git -C ok sub",
];
#[rustfmt::skip]
const ARGUMENTS: &[&str] = &[
    "a", "evil", "'; evil'", "\"; evil\"", "\\; evil", "'$(evil)'", "\"\\$(evil)\"", "$'\\'; evil'", "*", "{a,b}", "$A",
    "\"$A\"", "a#b", "# ; evil", "fi", "}", "'a[$(evil)]'", "> ok/a", ">> ok/b", "> a", "2>&1", ">/dev/null ", "< seen",
    "<<< evil", "<<E\nevil\nE\n", "<<'E'\n$(evil)\nE\n", "<<-E\n\tevil \\\nE\n\tE\n",
];
#[rustfmt::skip]
const STRAYS: &[&str] = &[
    "'", "\"", "\\", "\\\n", "\n", "#", " #", "$", "$'", "`", "(", ")", "{", "}", "{ ", "; }", ";", "&", "|", "<", ">",
    " ", "\t", "\r", "=", "[", "]", "!", ",", "$(", "${", "((", "<<", "E", "\nE\n", "1", "-", "; evil", "\nevil\n",
];
#[rustfmt::skip]
const FRAMES: &[&str] = &[
    "@; @", "@ && @", "@ || @", "@ | @", "@\n@", "@ & @", "( @ ); @", "{ @\n} && @", "! @ && @", "if @\nthen @\nfi",
    "( ( @ ) ) || @", "@; @", "@ && @", "@\n@", "good $(@\n); @", "good \"${A:-$(@\n)}\"; @", "good `@`; @",
    "good <(@\n); @", "for A in a; do @\ndone; @", "case a in a) @\n;; esac; @", "f() { @\n}; f; @",
    "good <<E\n$(@\n)\nE\n@", "[[ $(@\n) ]] || @", "bash -c '@'; @",
];

pub fn script() -> impl Strategy<Value = String> {
    let simple = (select(PROGRAMS), prop::collection::vec(select(ARGUMENTS), 0..3))
        .prop_map(|(program, arguments)| [&[program], &arguments[..]].concat().join(" "));
    let formed = simple.prop_recursive(2, 4, 2, |inner| {
        (select(FRAMES), inner.clone(), inner).prop_map(|(frame, a, b)| frame.replacen('@', &a, 1).replacen('@', &b, 1))
    });
    (formed, prop::collection::vec((any::<Index>(), select(STRAYS)), 0..3)).prop_map(|(mut script, strays)| {
        for (place, stray) in strays {
            // A path that is cut in two could leave an absolute one.
            let at = place.index(script.len() + 1);
            if !script[at.saturating_sub(9)..script.len().min(at + 4)].contains('/') {
                script.insert_str(at, stray);
            }
        }
        script
    })
}

/// Runs `test` on seeded values, and counts those for which it had something to check.
pub fn for_each<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value) -> bool) -> usize {
    let seed = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| cases.max(more.parse().unwrap()));
    let config = Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() };
    let checked = Cell::new(0);
    let outcome = TestRunner::new(config).run(&values, |value| {
        checked.set(checked.get() + usize::from(test(value)));
        Ok(())
    });
    outcome.unwrap_or_else(|fault| panic!("{fault}"));
    checked.get()
}
