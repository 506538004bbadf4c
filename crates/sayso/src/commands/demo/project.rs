//! The repository of the demo: a shell script with a real bug, and a test that shows it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

pub const SOURCE_FILE: &str = "leap.sh";
pub const TEST_COMMAND: &str = "bash test.sh";
pub const BUG: &str = "  (( year % 4 == 0 && year % 100 != 0 ))";
pub const FIX: &str = "  (( year % 4 == 0 && year % 100 != 0 || year % 400 == 0 ))";
pub const FAILED: &str = "FAIL";
pub const PASSED: &str = "All tests pass.";

const TEST: &str = r#"source ./leap.sh
status=0
for case in 2023:no 2024:yes 1900:no 2000:yes; do
  year=${case%:*} expected=${case#*:}
  if is_leap_year "$year"; then got=yes; else got=no; fi
  if [[ $got == "$expected" ]]; then
    echo "ok    is_leap_year $year"
  else
    echo "FAIL  is_leap_year $year: expected $expected, got $got"
    status=1
  fi
done
(( status == 0 )) && echo "All tests pass."
"#;

pub fn create(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    fs::write(folder.join(SOURCE_FILE), format!("is_leap_year() {{\n  local year=$1\n{BUG}\n}}\n"))?;
    fs::write(folder.join("test.sh"), TEST)?;
    // The demo works in a plain folder too, so git may be missing.
    let _ = succeeds(
        folder,
        "git init -q && git add . && git -c user.name=demo -c user.email=demo@example.com commit -qm 'Add leap years'",
    );
    Ok(())
}

/// Runs the test itself, and takes nobody's word for it.
pub fn passes(folder: &Path) -> io::Result<bool> {
    succeeds(folder, TEST_COMMAND)
}

fn succeeds(folder: &Path, script: &str) -> io::Result<bool> {
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).current_dir(folder).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    let status = bash.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status
        .map(|status| status.success())
        .map_err(|cause| io::Error::new(cause.kind(), format!("cannot run bash: {cause}")))
}
