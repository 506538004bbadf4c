use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn patched(file: &[u8], hunks: &str) -> Result<Vec<u8>, String> {
    let patch = format!("{BEGIN}\n{UPDATE} f\n{hunks}\n{END}\n");
    let Edit::Update { hunks, .. } = &parse(&patch)?[0].edit else { panic!("not an update") };
    apply(file, hunks)
}

#[test]
fn every_kind_of_section_is_read_however_the_patch_is_wrapped() {
    let patch = "*** Begin Patch\n*** Add File: a b\n+one\n\n+*** End Patch\n\n*** Delete File: c\n\
                 *** Update File: d\n*** Move to: e\n@@ class A\n@@ def f\n x\n-y\n+z\n*** End of File\n*** End Patch";
    let lines = vec![Line::Kept("x"), Line::Removed("y"), Line::Added("z")];
    let hunks = vec![Hunk { anchors: vec!["class A", "def f"], lines, ends_file: true }];
    let sections = [
        Section { path: "a b", edit: Edit::Add(vec!["one", "", END]) },
        Section { path: "c", edit: Edit::Delete },
        Section { path: "d", edit: Edit::Update { move_to: Some("e"), hunks } },
    ];
    let wrapped = [format!("\napply_patch <<'EOF'\n{patch}\nEOF\n"), format!("```diff\n{patch}\n```")];
    for text in [patch.to_owned(), patch.replace('\n', "\r\n")].iter().chain(&wrapped) {
        assert_eq!(parse(text).unwrap(), sections, "{text}");
    }
}

#[test]
fn a_malformed_patch_is_told_where() {
    for (patch, told) in [
        ("--- a/f\n+++ b/f", "first line must be"),
        ("*** Begin Patch\n*** Add File: f\n+cut off", "last line must be"),
        ("*** Begin Patch\n*** End Patch", "from 1 to 500 files"),
        ("*** Begin Patch\n*** Add File: f\nbare\n*** End Patch", "line 3 of the patch (`bare`)"),
        ("*** Begin Patch\n*** Update File: f\n@@\né\n*** End Patch", "line 4 of the patch (`é`)"),
        ("*** Begin Patch\n*** Update File: f\n*** End Patch", "no lines"),
        ("*** Begin Patch\n*** Update File: f\n-a\n*** Move to: g\n*** End Patch", "right after"),
    ] {
        let fault = parse(patch).unwrap_err();
        assert!(fault.contains(told), "{patch}: {fault}");
    }
}

#[test]
fn hunks_are_found_as_models_write_them() {
    for (file, hunks, expected) in [
        ("f:\n x\ng:\n x\n", "@@ g\n- x\n+ y", "f:\n x\ng:\n y\n"),
        ("f:\n x\n", "@@ f:\n f:\n- x\n+ y", "f:\n y\n"),
        ("f:\na\nb\n", "@@ f:\n-a\n+A\n@@ f:\n-b\n+B", "f:\nA\nB\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n+B", "a\nB\n"),
        ("x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"),
        ("  x\nx\n", "-x\n+y", "  x\ny\n"),
        ("\t“a” – b \nc\n", " \"a\" - b\n-c\n+d", "\t“a” – b \nd\n"),
        ("a\n\nb\n", " a\n\n-b\n+B\n\n", "a\n\nB\n"),
        ("a\nb\n", "@@\n+c", "a\nb\nc\n"),
        ("a\nb\n", "@@ a\n+c", "a\nc\nb\n"),
        ("", "+a", "a\n"),
        ("a\r\nb", " b\n+c", "a\r\nb\r\nc"),
        ("\u{feff}a\r\nb\n", "-a\n+A\n b\n+c", "\u{feff}A\r\nb\nc\n"),
    ] {
        assert_eq!(String::from_utf8(patched(file.as_bytes(), hunks).unwrap()).unwrap(), expected, "{hunks}");
    }
    assert_eq!(patched(b"caf\xe9\na\n", " caf\u{fffd}\n-a\n+b").unwrap(), b"caf\xe9\nb\n");
}

#[test]
fn a_hunk_that_does_not_fit_is_told_why() {
    for (hunks, told) in [
        (" a\n-z", "hunk 1 expects the line `z`"),
        (" a\n-c", "not one after the other"),
        ("-c\n@@\n-a", "hunk 2 matches at line 1"),
        ("-a\n*** End of File", "hunk 1 matches at line 1"),
        ("@@ z\n-a", "no such line"),
    ] {
        let fault = patched(b"a\nb\nc\n", hunks).unwrap_err();
        assert!(fault.contains(told), "{hunks}: {fault}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_patch_written_from_two_files_turns_one_into_the_other(
        runs in prop::collection::vec(prop::collection::vec(("[ +-]", "[ab@* +é-]{0,4}"), 0..5), 1..6),
        ending in "\r?\n",
    ) {
        let (mut old, mut new, mut hunks) = (String::new(), String::new(), Vec::new());
        for (number, run) in runs.iter().enumerate() {
            let untouched = format!("between {number}{ending}");
            old += &untouched;
            new += &untouched;
            hunks.push("@@".to_owned());
            for (mark, text) in [&(" ".to_owned(), format!("place {number}"))].into_iter().chain(run) {
                old.extend((mark != "+").then(|| format!("{text}{ending}")));
                new.extend((mark != "-").then(|| format!("{text}{ending}")));
                hunks.push(format!("{mark}{text}"));
            }
        }
        prop_assert_eq!(patched(old.as_bytes(), &hunks.join("\n")), Ok(new.into_bytes()));
    }

    #[test]
    fn each_file_of_a_patch_comes_back_however_the_patch_is_wrapped(
        files in prop::collection::vec(
            (0..3_u8, prop::collection::vec(prop::sample::select(&["", "é", "+", " ", END, ADD, "```"]), 0..4)),
            1..4,
        ),
        (opening, closing) in prop::sample::select(&[("", ""), ("```diff", "```"), ("apply_patch <<'EOF'", "EOF")]),
        gap in prop::sample::select(&["", "\n"]),
    ) {
        let (mut patch, mut sections) = (format!("{opening}\n{BEGIN}\n"), Vec::new());
        for (kind, lines) in files {
            let (text, edit) = match kind {
                0 => (format!("{DELETE} é b\n"), Edit::Delete),
                1 => (format!("{UPDATE} é b\n{MOVE} c\n"), Edit::Update { move_to: Some("c"), hunks: Vec::new() }),
                _ => {
                    (lines.iter().fold(format!("{ADD} é b\n"), |text, line| text + "+" + line + "\n"), Edit::Add(lines))
                }
            };
            patch.extend([text.as_str(), gap]);
            sections.push(Section { path: "é b", edit });
        }
        patch += &format!("{END}\n{closing}\n");
        prop_assert_eq!(parse(&patch), Ok(sections));
    }

    #[test]
    fn no_patch_or_file_causes_a_panic(
        lines in prop::collection::vec("@@( a)?|[ +-][aé]?|é||\\*\\*\\* End of File", 1..8),
        file in prop::collection::vec(prop::sample::select(&b"a\n\r\xff"[..]), 0..8),
    ) {
        let _ = patched(&file, &lines.join("\n"));
    }
}
