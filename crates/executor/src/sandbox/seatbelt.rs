//! The macOS sandbox: a Seatbelt profile for `sandbox-exec`, in which the last rule that matches counts.
//! Paths go in as parameters, so none is ever read as part of the profile.

use std::path::Path;
use std::process::Command;

use sayso_core::tool::Access;

use super::layout::View;
use super::walls::Walls;

const OPEN: &str = "(allow default)
(deny process-info* (target others))
";
const CLOSED: &str = r#"(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.bsd.dirhelper"))
"#;
const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.trustd.agent"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.networkd"))
"#;
const DESCRIPTORS: &str = r#"(allow file-read* file-write-data file-ioctl (subpath "/dev/fd") (literal "/dev/ptmx"))
(allow file-read-metadata)
"#;

pub fn command(walls: &Walls, program: &Path) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    for (number, (path, _)) in walls.layout.entries().enumerate() {
        command.arg("-D").arg(format!("P{number}={}", path.display()));
    }
    command.arg("-p").arg(profile(walls)).arg(program);
    command
}

fn profile(walls: &Walls) -> String {
    let mut profile = match walls.access {
        Access::Workspace => ["(version 1)\n", CLOSED].concat(),
        Access::Network => ["(version 1)\n", CLOSED, NETWORK].concat(),
        Access::Full => ["(version 1)\n", OPEN].concat(),
    };
    for port in &walls.ports {
        profile += &format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n");
        profile += &format!("(allow network-bind network-inbound (local ip \"localhost:{port}\"))\n");
    }
    for (number, (_, view)) in walls.layout.entries().enumerate() {
        let within = format!("(subpath (param \"P{number}\"))");
        profile += &match view {
            View::Hidden => format!("(deny file-read* file-write* network-outbound {within})\n"),
            View::ReadOnly => format!("(allow file-read* {within})\n"),
            View::Locked => format!("(deny file-write* {within})\n"),
            View::Writable | View::Replaced(_) | View::Scratch => format!(
                "(allow file-read* file-write* network-bind network-outbound {within})\n\
                 (deny file-write-unlink (literal (param \"P{number}\")))\n"
            ),
        };
    }
    profile + DESCRIPTORS
}
