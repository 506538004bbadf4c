//! Runs what the policy allows with real bash, among programs that only record that they ran.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sayso_core::policy::Verdict;
use tempfile::TempDir;

use crate::scripts::{for_each, script};
use crate::setting::Setting;

/// Bash writes the stubs, since a file that this process has open for writing cannot be run by another test's child.
const INSTALL: &str = r#"
mkdir bin
for name in good evil git; do
  printf '#!/bin/sh\necho "%s $1" >> "$RECORD"\n' $name > bin/$name
  chmod +x bin/$name
done
for name in bash env nice; do ln -s "$(type -P $name)" bin/$name; done
printf '#!/bin/sh\nexec "$@"\n' > bin/time
chmod +x bin/time
echo 'command_not_found_handle() { echo "missing $1" >> "$RECORD"; return 127; }' > start.sh
"#;

struct Machine(TempDir);

struct Effects {
    /// Each program that ran, with its first argument.
    ran: Vec<String>,
    written: Vec<PathBuf>,
}

impl Machine {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        assert!(Command::new("bash").args(["-ec", INSTALL]).current_dir(&folder).status().unwrap().success());
        Self(folder)
    }

    fn run(&self, script: &str) -> Effects {
        let scratch = TempDir::new_in(&self.0).unwrap();
        // Deep enough that no `cd ..` leaves the scratch folder.
        let workspace = scratch.path().join("1/2/3/4/ws");
        let record = scratch.path().join("record");
        fs::create_dir_all(workspace.join("ok")).unwrap();
        fs::write(workspace.join("seen"), "").unwrap();
        let bin = self.0.path().join("bin");
        let environment = [("PATH", &bin), ("RECORD", &record), ("BASH_ENV", &self.0.path().join("start.sh"))];
        let mut bash = Command::new(bin.join("bash"));
        bash.args(["-c", script]).current_dir(&workspace).stdin(Stdio::null());
        bash.env_clear().envs(environment).env("HOME", &workspace).env("FUNCNEST", "2").output().unwrap();

        let ran = fs::read_to_string(&record).unwrap_or_default();
        let is_program = |line: &&str| ["good ", "evil ", "git ", "missing "].iter().any(|name| line.starts_with(name));
        let mut written = files_in(&scratch.path().join("1"));
        written.retain(|file| *file != workspace.join("seen") || fs::metadata(file).unwrap().len() > 0);
        Effects {
            ran: ran.lines().filter(is_program).map(str::to_owned).collect(),
            written: written.iter().map(|file| file.strip_prefix(&workspace).unwrap_or(file).to_owned()).collect(),
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn the_stubs_record_what_runs_and_what_is_written() {
    let effects = Machine::new().run("env evil a > b; nothing");
    assert_eq!(effects.ran, ["evil a", "missing nothing"]);
    assert_eq!(effects.written, [Path::new("b")]);
}

#[test]
fn what_is_allowed_unasked_runs_only_allowed_programs_and_writes_only_allowed_files() {
    let machine = Machine::new();
    let rules =
        ["shell(good *)", "shell(echo *)", "shell(printf *)", "shell(cd *)", "shell(git sub *)", "write(ok/**)"];
    let setting = Setting::new("interactive").allow(&rules);
    let allowed = for_each(5000, script(), |script| {
        if !matches!(setting.shell(&script), Verdict::Allow { .. }) {
            return false;
        }
        let Effects { ran, written } = machine.run(&script);
        assert!(ran.iter().all(|call| call.starts_with("good ") || call == "git sub"), "it ran {ran:?}");
        assert!(written.iter().all(|file| file.starts_with("ok")), "it wrote {written:?}");
        true
    });
    assert!(allowed > 200, "only {allowed} scripts were allowed");
}

#[test]
fn a_denied_program_does_not_run_unasked() {
    let machine = Machine::new();
    let setting = Setting::new("yolo").deny(&["shell(evil *)"]);
    let allowed = for_each(1500, script(), |script| {
        if !script.contains("vil") || !matches!(setting.shell(&script), Verdict::Allow { .. }) {
            return false;
        }
        let ran = machine.run(&script).ran;
        assert!(!ran.iter().any(|call| call.starts_with("evil ")), "it ran {ran:?}");
        true
    });
    assert!(allowed > 100, "only {allowed} scripts were allowed");
}
