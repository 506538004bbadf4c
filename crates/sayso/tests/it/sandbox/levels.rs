//! A lesser sandbox is never had in silence.

use sayso_testkit::*;

use super::{assert_allowed, builder, worlds};

#[test]
fn the_partial_sandbox_runs_ordinary_work() {
    for world in worlds("partial") {
        let work = [
            "mkdir -p a/b && echo x > a/b/f && mv a/b/f g && ln g h && rm -r a",
            "cat <(echo piped) >/dev/stdout && head -c 1 /dev/urandom && ls ~",
            "grep Tester ~/.gitconfig && git add g && git commit -m Work",
            "echo x > \"$(mktemp)\"",
        ];
        assert_allowed(&world, "workspace", &work);
        assert!(!world.shell("touch new").asked);
    }
}

#[test]
fn doctor_names_the_gaps_and_the_cure() {
    for (level, gap) in [("partial", "git's hooks and config"), ("none", "whatever this user can")] {
        let world = builder(level).start();
        assert_eq!(world.session().get()["sandbox"], level);
        let report = world.cli(&["doctor", "--json"]).run().stdout;
        assert!(report.contains(gap) && report.contains(&format!("without SAYSO_SANDBOX={level}")), "{report}");
    }
}

#[test]
fn a_misspelt_cap_lowers_nothing() {
    let world = builder("off").start();
    assert_eq!(world.session().get()["sandbox"], "strict");
    assert!(world.cli(&["doctor", "--json"]).run().stdout.contains("SAYSO_SANDBOX=off is ignored"));
}

#[test]
fn with_no_sandbox_commands_ask() {
    assert!(builder("none").start().shell("touch new").asked);
}

#[test]
fn a_machine_that_refuses_user_namespaces_gets_the_partial_sandbox() {
    let world = builder("").without_daemon();
    let refusing = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$0\" serve";
    let mut serve = world.command("bash");
    serve.args(["-c", refusing]).arg(sayso_binary());
    within_a_user_namespace(&mut serve);
    let _daemon = Cli::new(serve).spawn();
    world.wait_for_file("../state/daemon.json");
    assert_eq!(world.session().get()["sandbox"], "partial");
    assert!(world.cli(&["doctor", "--json"]).run().stdout.contains("needs Linux 5.12 and user namespaces"));
    super::assert_refused(&world, "workspace", &["grep . ../state/token", "touch ../out/x"]);
}

/// Makes the program the root of a user namespace of its own, whose limits bind nobody else.
fn within_a_user_namespace(command: &mut std::process::Command) {
    let maps = [
        ("/proc/self/setgroups", "deny".to_owned()),
        ("/proc/self/uid_map", format!("0 {} 1", rustix::process::geteuid().as_raw())),
        ("/proc/self/gid_map", format!("0 {} 1", rustix::process::getegid().as_raw())),
    ];
    let enter = move || {
        // SAFETY: the table of file descriptors is not unshared.
        unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::NEWUSER) }?;
        maps.iter().try_for_each(|(file, map)| std::fs::write(file, map))
    };
    // SAFETY: `enter` only makes system calls; short paths are not copied to the heap.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, enter) };
}

#[test]
fn a_sandbox_that_cannot_be_set_up_fails_the_call_with_the_cause() {
    let world = builder("strict").start();
    world.shell("true").ok();
    world.bash("rm -r ../state/executor/tmp; touch ../state/executor/tmp");
    let output = world.shell("touch ran").failed();
    assert!(output.starts_with("[the command did not start: cannot make the temporary folder"), "{output}");
    assert!(!world.exists("ran"));
}
