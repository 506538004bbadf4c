//! Tells the model when a failed command looks blocked by the sandbox, and how to ask for more.

use sayso_core::text::last;
use sayso_core::tool::Access;

/// How much of the output's end is searched.
const SEARCHED_BYTES: usize = 16 * 1024;

const NETWORK_SIGNS: [&str; 15] = [
    "network is unreachable",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "name or service not known",
    "no such host",
    "failed to lookup address",
    "connection refused",
    "could not connect",
    "couldn't connect",
    "eai_again",
    "enotfound",
    "enetunreach",
    "econnrefused",
    "socket: operation not permitted",
];
const FILE_SIGNS: [&str; 7] = [
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "device or resource busy",
    "erofs",
    "eacces",
    "eperm",
];

pub fn hint(access: Access, output: &str) -> Option<&'static str> {
    let end = last(output, SEARCHED_BYTES).to_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| end.contains(sign));
    match access {
        Access::Workspace if shows(&NETWORK_SIGNS) => Some(
            "The sandbox may have blocked this: it has no outside network. If the command needs one, run it again \
             with `access` set to `network`, and give a `reason`.",
        ),
        Access::Workspace if shows(&FILE_SIGNS) => Some(
            "The sandbox may have blocked this: a command writes only to the working directory and $TMPDIR, and \
             cannot change git's hooks or config, read credentials or use the network. If it needs more, run it \
             again with `access` set to `network` (the network and package caches) or `full`, and give a `reason`.",
        ),
        Access::Network if shows(&FILE_SIGNS) => Some(
            "The sandbox may have blocked this: a command writes only to the working directory, $TMPDIR and package \
             caches, and cannot read credentials. If it needs more, run it again with `access` set to `full`, and \
             give a `reason`.",
        ),
        Access::Workspace | Access::Network if end.lines().any(misses_a_temporary_file) => Some(
            "The sandbox may have a /tmp of its own, without the machine's files. `read_file` and `access` set to \
             `full` see the machine's.",
        ),
        Access::Workspace | Access::Network | Access::Full => None,
    }
}

fn misses_a_temporary_file(line: &str) -> bool {
    line.contains("no such file") && [" /tmp/", "'/tmp/"].iter().any(|start| line.contains(start))
}
