//! Keeps other people's programs off the network.

use std::process::Command;
use std::{env, thread};

const MARK: &str = "SAYSO_TEST_IS_OFFLINE";
const WITH_LOOPBACK: &str = "PATH=$PATH:/usr/sbin:/sbin ip link set lo up; exec \"$@\"";

/// Does the work with a loopback and no other network, by running this test or benchmark again in a namespace.
/// So it must be all that the caller does.
pub fn offline(work: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        return work();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "bash", "-ec", WITH_LOOPBACK, "bash"]).env(MARK, "1");
    again.arg(env::current_exe().unwrap());
    let Some(test) = thread::current().name().filter(|name| *name != "main").map(str::to_owned) else {
        return assert!(again.args(env::args_os().skip(1)).status().expect("cannot run unshare").success());
    };
    let output = again.args(["--exact", &test]).output().expect("cannot run unshare");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}
