//! Picks the best mechanism that works on this machine, and says what it leaves open.

use sayso_core::workspace::{SandboxLevel, SandboxReport};

use super::walls::Mechanism;

/// Caps the level.
const VARIABLE: &str = "SAYSO_SANDBOX";
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// `try_out` runs a real command within a mechanism, and gives the cause if that fails.
pub fn choose(mut try_out: impl FnMut(Mechanism) -> Result<(), String>) -> (Mechanism, SandboxReport) {
    let setting = std::env::var(VARIABLE).unwrap_or_default();
    let cap = match setting.as_str() {
        "" | "strict" => Some(SandboxLevel::Strict),
        "partial" => Some(SandboxLevel::Partial),
        "none" => Some(SandboxLevel::None),
        _ => None,
    };
    let candidates: &[_] =
        if cfg!(target_os = "macos") { &[Mechanism::Seatbelt] } else { &[Mechanism::Namespaces, Mechanism::Landlock] };
    let mut cure = None;
    let mut works = |&mechanism: &Mechanism| {
        if cap.is_some_and(|cap| level(mechanism) > cap) {
            cure = Some(format!("Start Sayso without {VARIABLE}={setting}."));
            return false;
        }
        try_out(mechanism).map_err(|cause| _ = cure.get_or_insert_with(|| remedy(mechanism, &cause))).is_ok()
    };
    let mechanism = candidates.iter().copied().find(&mut works).unwrap_or(Mechanism::None);
    let mut gaps: Vec<String> = gaps(mechanism, landlock_version()).into_iter().map(str::to_owned).collect();
    if cap.is_none() {
        gaps.push(format!("{VARIABLE}={setting} is ignored: it must be strict, partial or none."));
    }
    (mechanism, SandboxReport { level: level(mechanism), gaps, cure })
}

fn level(mechanism: Mechanism) -> SandboxLevel {
    match mechanism {
        Mechanism::Namespaces => SandboxLevel::Strict,
        Mechanism::Landlock | Mechanism::Seatbelt => SandboxLevel::Partial,
        Mechanism::None => SandboxLevel::None,
    }
}

fn remedy(mechanism: Mechanism, cause: &str) -> String {
    let way_out = match mechanism {
        Mechanism::Namespaces if std::fs::read(APPARMOR_SWITCH).is_ok_and(|switch| switch.starts_with(b"1")) => {
            "AppArmor restricts user namespaces here: give sayso a profile with `userns,` (see docs/sandbox.md)"
        }
        Mechanism::Namespaces => {
            "The strict sandbox needs Linux 5.12 and user namespaces, which containers and the sysctl \
             user.max_user_namespaces may forbid (see docs/sandbox.md)"
        }
        Mechanism::Landlock => "The partial sandbox needs Linux 6.2 with Landlock switched on",
        Mechanism::Seatbelt | Mechanism::None => "Start Sayso outside any other sandbox",
    };
    format!("{way_out}. The self-check gave: {cause}")
}

fn gaps(mechanism: Mechanism, landlock: i64) -> Vec<&'static str> {
    let when = |open: bool, gap| open.then_some(gap);
    let no_loopback = Some("Commands have no loopback, so a test that starts a server needs `network` access.");
    let gaps = match mechanism {
        Mechanism::Namespaces => vec![
            when(landlock < 9, "Commands can connect to Unix sockets that lie outside /run, /tmp and covered folders."),
            when(landlock < 6, "Commands with `network` access can connect to the machine's abstract Unix sockets."),
        ],
        Mechanism::Landlock => vec![
            Some("Commands can change git's hooks and config, and the workspace's .sayso folder."),
            Some("Commands can change the modes and times of files outside the workspace."),
            Some("Commands can see the names of covered files, and other processes with their arguments."),
            when(landlock < 6, "Commands can signal this user's other processes."),
            Some("Commands with `full` access cannot read Sayso's state, but can overwrite it."),
            no_loopback,
            when(landlock < 9, "Commands cannot open Unix sockets, not even their own."),
        ],
        Mechanism::Seatbelt => vec![
            Some("The macOS sandbox is untested beyond its self-check."),
            Some("A process that leaves its process group can outlive its command."),
            no_loopback,
        ],
        Mechanism::None => vec![Some("Commands can do whatever this user can, and so read Sayso's state and keys.")],
    };
    gaps.into_iter().flatten().collect()
}

fn landlock_version() -> i64 {
    #[cfg(target_os = "linux")]
    return super::linux::landlock_version();
    #[cfg(not(target_os = "linux"))]
    0
}
