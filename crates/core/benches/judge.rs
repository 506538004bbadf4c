//! Times judging a command against 1,000 rules, as a share of the time to spawn a process.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use sayso_core::policy::{self, ApprovalPolicy, Rule, Rules, Situation, Verdict};
use sayso_core::tool::{Access, Action, Shell};
use sayso_core::workspace::{ResolvedPath, SandboxLevel, Workspace, WorkspaceKind};

const ROUNDS: usize = 500;
const TARGET: f64 = 0.1;
const COMMANDS: [&str; 3] = [
    "cargo test -p core",
    "git status --short && cargo test -p core 2>&1 | tail -n 20",
    "cd crates/core && grep -rn 'fn judge' src tests | head -n 5 > ../../notes/found.txt",
];

/// No rule matches but the last few, so every one of them is tried.
fn thousand_rules() -> Rules {
    let rule = |text: String| text.parse::<Rule>().expect("the rule parses");
    let numbered = |number: usize| match number % 10 {
        0 => rule(format!("read(**/secret{number}/*.pem)")),
        1 => rule(format!("write(generated{number}/**)")),
        2 => rule(format!("shell(git task{number} *)")),
        _ => rule(format!("shell(tool{number} run *)")),
    };
    let needed = ["cargo test", "git status", "tail", "cd", "grep", "head"].map(|start| format!("shell({start} *)"));
    let needed = needed.into_iter().chain(["write(notes/**)".to_owned()]).map(rule);
    Rules {
        deny: (0..250).map(numbered).collect(),
        ask: (250..500).map(numbered).collect(),
        allow: (500..993).map(numbered).chain(needed).collect(),
    }
}

fn resolve(given: String) -> ResolvedPath {
    let real = format!("/repo/{}", given.trim_start_matches("crates/core/../../"));
    ResolvedPath { given, real, hidden: false }
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn median_microseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

fn main() {
    let workspace = Workspace {
        kind: WorkspaceKind::Direct,
        path: "/repo".into(),
        project: "/repo".into(),
        is_git: true,
        branch: None,
        within: None,
        os: "linux".into(),
        user_home: "/home/user".into(),
    };
    let situation = Situation {
        policy: ApprovalPolicy::Interactive,
        plan_mode: false,
        sandbox: SandboxLevel::Strict,
        workspace: &workspace,
        rules: &thousand_rules(),
        project_rules: Ok(&Rules::default()),
        grants: &[],
        may_leave_sandbox: true,
    };
    println!("{:>9} {:>9} {:>6}  (medians of {ROUNDS}; the target is under {TARGET})", "judge µs", "spawn µs", "ratio");
    for command in COMMANDS {
        let shell = Shell {
            command: command.into(),
            timeout_seconds: None,
            access: Access::Workspace,
            reason: None,
            background: false,
        };
        let action = Action::Shell(shell);
        let judge = || {
            let paths: Vec<ResolvedPath> = policy::paths_to_resolve(&action).into_iter().map(resolve).collect();
            policy::judge(&action, &paths, &situation)
        };
        assert!(matches!(judge(), Verdict::Allow { .. }), "{:?}", judge());
        let spawn = || Command::new("/usr/bin/true").status().expect("`true` runs");
        let judging = median_microseconds((0..ROUNDS).map(|_| timed(judge)).collect());
        let spawning = median_microseconds((0..ROUNDS).map(|_| timed(spawn)).collect());
        println!("{judging:9.1} {spawning:9.1} {:6.3}  {command}", judging / spawning);
    }
}
