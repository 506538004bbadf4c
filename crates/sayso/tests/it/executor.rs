//! The executor on its own, spoken to as a daemon would.

mod peer;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use sayso_core::operation::workspace::{Make, Remove, Source};
use sayso_core::protocol::{FromExecutor, ToExecutor};
use sayso_core::tool::Outcome;
use sayso_core::workspace::WorkspaceKind;
use sayso_testkit::*;

use self::peer::{Executor, call, world};
use crate::files::endless_read;

/// Counts its runs, says `first`, and says `last` once the file `go` exists.
const GATED: &str = "echo x >> runs; echo first; until [ -e go ]; do sleep 0.02; done; echo last";

#[test]
fn a_repeated_start_joins_the_call_and_gets_its_output_again() {
    let world = world();
    let executor = Executor::start(&world);
    let first_output = Some(FromExecutor::Output { call: call("a"), offset: 0, text: "first\n".into() });
    let mut old = executor.dial();
    old.start_shell("a", GATED);
    assert_eq!(old.receive(), first_output);

    let mut new = executor.dial();
    assert_eq!(old.receive(), None);
    assert_eq!((&new.hello.incarnation, &new.hello.running), (&old.hello.incarnation, &vec![call("a")]));
    new.start_shell("a", GATED);
    assert_eq!(new.receive(), first_output);
    world.write("go", "");
    assert_eq!(new.result("a").output, "first\nlast\n");
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_result_is_offered_until_it_is_acknowledged_and_the_call_never_starts_again() {
    let world = world();
    let executor = Executor::start(&world);
    world.write("go", "");
    let mut peer = executor.dial();
    peer.start_shell("a", GATED);
    let result = peer.result("a");

    let mut peer = executor.dial();
    assert_eq!(peer.result("a"), result);
    peer.start_shell("a", GATED);
    assert_eq!(peer.result("a"), result);
    peer.acknowledge("a");
    peer.sync();

    let mut peer = executor.dial();
    peer.sync();
    peer.start_shell("a", GATED);
    assert_eq!(peer.result("a").outcome, Outcome::Unknown);
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_cancel_interrupts_a_running_call_and_bars_an_unseen_one() {
    let world = world();
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    peer.start_shell("running", GATED);
    world.wait_for_file("runs");
    peer.send(&ToExecutor::Cancel(call("running")));
    assert_eq!(peer.result("running").outcome, Outcome::Interrupted);

    peer.send(&ToExecutor::Cancel(call("late")));
    assert_eq!(peer.result("late").outcome, Outcome::Cancelled);
    peer.start_shell("late", "touch late");
    assert_eq!(peer.result("late").outcome, Outcome::Cancelled);
    assert!(!world.exists("late"));
}

#[test]
fn an_endless_read_holds_up_no_other_and_can_be_cancelled() {
    let world = world();
    world.write("file", "text\n");
    let endless = endless_read(&world);
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    peer.start("endless", "read_file", endless);
    peer.start("read", "read_file", json!({"path": "file"}));
    assert_eq!(peer.result("read").output, "1\ttext\n");
    peer.send(&ToExecutor::Cancel(call("endless")));
    assert_eq!(peer.result("endless").outcome, Outcome::Interrupted);
}

#[test]
fn a_daemon_that_does_not_read_stalls_no_command() {
    let world = world();
    let executor = Executor::start(&world);
    let mut deaf = executor.dial();
    let ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
    ids.iter().for_each(|id| deaf.start_shell(id, &format!("yes | head -c 2000000; touch {id}")));
    ids.iter().for_each(|id| world.wait_for_file(id));
    deaf.start_shell("after", "touch after");
    world.wait_for_file("after");

    let mut peer = executor.dial();
    let results = std::iter::from_fn(|| peer.receive()).take(9);
    let is_ok = |message: &_| matches!(message, FromExecutor::Finished { result, .. } if result.outcome == Outcome::Ok);
    assert_eq!(results.filter(is_ok).count(), 9);
}

#[test]
fn sigterm_interrupts_calls_and_the_next_executor_remembers_them() {
    let world = world();
    let mut executor = Executor::start(&world);
    let mut before = executor.dial();
    before.acknowledge("settled");
    before.start_shell("running", GATED);
    world.wait_for_file("runs");
    executor.signal(Signal::TERM);
    assert!(executor.wait_for_exit().success());

    let executor = Executor::start(&world);
    let mut after = executor.dial();
    assert_eq!(after.hello.incarnation, before.hello.incarnation);
    assert_eq!(after.result("running").outcome, Outcome::Interrupted);
    after.start_shell("settled", GATED);
    assert_eq!(after.result("settled").outcome, Outcome::Unknown);
}

#[test]
fn neither_a_crash_nor_a_restored_handover_brings_an_incarnation_back() {
    let world = world();
    let mut executor = Executor::start(&world);
    let first = executor.dial().hello.incarnation;
    executor.signal(Signal::INT);
    executor.wait_for_exit();
    world.bash("cp -p ../state/executor/handover.* ../out");
    assert_eq!(Executor::start(&world).dial().hello.incarnation, first);

    assert_ne!(Executor::start(&world).dial().hello.incarnation, first);
    world.bash("cp -p ../out/handover.* ../state/executor");
    assert_ne!(Executor::start(&world).dial().hello.incarnation, first);
}

#[test]
fn a_retired_executor_finishes_its_calls_first() {
    let world = world();
    let mut executor = Executor::start(&world);
    let mut peer = executor.dial();
    peer.start_shell("a", GATED);
    peer.send(&ToExecutor::Retire);
    world.wait_for_file("runs");
    world.write("go", "");
    assert_eq!(peer.result("a").output, "first\nlast\n");
    assert!(executor.wait_for_exit().success());
}

#[test]
fn it_leaves_by_itself_once_it_has_neither_daemon_nor_work() {
    let world = world();
    let mut executor = Executor::start_with(&world, &world.home().join("executor"), &["--linger-ms", "0"]);
    executor.dial().start_shell("a", GATED);
    world.wait_for_file("runs");
    world.write("go", "");
    assert!(executor.wait_for_exit().success());
    assert_eq!(Executor::start(&world).dial().result("a").output, "first\nlast\n");
}

#[test]
fn a_second_executor_leaves_quietly_and_the_first_serves_on() {
    let world = world();
    let first = Executor::start(&world);
    let (mut second, said) = Executor::spawn(&world, &world.home().join("executor"), &[]);
    assert!(second.wait_for_exit().success() && said.is_empty());
    assert_eq!(Some(first.dial().hello.pid), world.executor_pid());
}

#[test]
fn the_socket_is_private_and_its_folder_may_have_a_long_path() {
    let world = world();
    let folder = world.home().join("long".repeat(50));
    let executor = Executor::start_with(&world, &folder, &[]);
    assert_eq!(folder.join("socket").metadata().unwrap().mode() & 0o777, 0o600);
    symlink(&folder, world.root().join("short")).unwrap();
    executor.dial_at(&world.root().join("short/socket")).sync();
}

#[test]
fn a_hang_up_or_a_garbled_message_ends_no_call() {
    let world = world();
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    peer.start_shell("a", GATED);
    assert!(matches!(peer.receive(), Some(FromExecutor::Output { .. })));
    executor.signal(Signal::HUP);
    peer.link.get_mut().write_all(b"{\"type\": \"start\"}\n").unwrap();
    assert_eq!(peer.receive(), None);
    world.write("go", "");
    assert_eq!(executor.dial().result("a").output, "first\nlast\n");
}

#[test]
fn commands_get_the_signals_that_the_executor_shrugs_off() {
    let world = world();
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    for signal in ["HUP", "XFSZ"] {
        peer.start_shell(signal, &format!("ulimit -c 0; kill -{signal} $$; echo survived"));
        let output = peer.result(signal).output;
        assert!(output.contains("killed by signal"), "{signal}: {output}");
    }
}

#[test]
fn a_folder_opens_as_its_real_path_with_its_repository() {
    let world = world();
    world.bash(
        "mkdir sub ../planted; ln -s ws/sub ../link; git worktree add -q ../tree; cp ../tree/.git ../planted
         git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../of-bare",
    );
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    for (given, path, project, is_git) in [
        ("ws/", "ws", "ws", true),
        ("link", "ws/sub", "ws", true),
        ("tree", "tree", "ws", true),
        ("of-bare", "of-bare", "bare.git", true),
        ("planted", "planted", "planted", true),
        ("out", "out", "out", false),
    ] {
        let found = peer.find(&world.root().join(given)).unwrap();
        let under_root = |path: &str| world.root().join(path).to_str().unwrap().to_owned();
        assert_eq!((found.path, found.project, found.is_git), (under_root(path), under_root(project), is_git));
    }
}

fn make_empty(session: &str) -> Make {
    Make {
        session_id: session.into(),
        source: Source::Nothing,
        isolation: Default::default(),
        sandbox: Default::default(),
        is_trusted: true,
        env: Default::default(),
        recipe: Default::default(),
    }
}

#[test]
fn a_folder_that_cannot_be_a_workspace_is_refused_with_the_reason() {
    let world = world();
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    for (given, told) in [
        (Path::new("ws").to_owned(), "not an absolute path"),
        (world.root().join("absent"), "does not exist"),
        (world.ws().join(".git/HEAD"), "not a folder"),
        (world.home().join("executor"), "Sayso's own state"),
    ] {
        let refusal = peer.find(&given).unwrap_err();
        assert!(refusal.contains(told), "{refusal}");
    }
    assert!(peer.operate(make_empty("../escape")).unwrap_err().contains("not a session id"));
}

#[test]
fn an_empty_workspace_is_made_once_and_discarded_without_following_links() {
    let world = world();
    let executor = Executor::start(&world);
    let mut peer = executor.dial();
    let workspace = peer.operate(make_empty("one")).unwrap().workspace;
    assert_eq!((workspace.kind, workspace.is_git), (WorkspaceKind::Empty, false));
    world.bash(&format!("cd {}; ln -s {} link; mkdir -p a/b; chmod 500 a", workspace.path, world.ws().display()));
    assert_eq!(peer.operate(make_empty("one")).unwrap().workspace, workspace);
    assert_eq!(fs::read_dir(&workspace.path).unwrap().count(), 2);

    peer.operate(Remove { session_id: "one".into(), purge: None, force: true }).unwrap();
    assert!(!world.exists(&workspace.path));
    assert!(world.exists(".git/HEAD"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_finds_the_disk_full_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let world = world();
    world.bash("echo old > plain; echo old > linked; ln linked twin");
    let executor = Executor::start(&world);
    let limit = Rlimit { current: Some(1000), maximum: Some(1000) };
    prlimit(Some(Pid::from_child(&executor.process)), Resource::Fsize, limit).unwrap();
    let mut peer = executor.dial();
    for path in ["plain", "linked", "new"] {
        peer.start(path, "write_file", json!({"path": path, "content": "x".repeat(5000)}));
        let result = peer.result(path);
        assert!(result.outcome == Outcome::Error && result.output.contains("Nothing was changed"), "{result:?}");
    }
    assert_eq!(world.bash("ls -A; cat plain linked"), ".git\nlinked\nplain\ntwin\nold\nold\n");
}

#[test]
fn a_full_log_moves_aside() {
    let mut world = world();
    let log = world.home().join("executor/log");
    world.write(&log, "old\n".repeat(2 << 20));
    world.start_daemon();
    assert_eq!((world.read(&log).len(), world.read(log.with_extension("old")).len()), (0, 8 << 20));
}
