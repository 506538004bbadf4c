//! An executor in a network namespace of its own, whose one wire leads to an nginx with TLS in a second namespace.
//! That reaches the daemon through a unix socket, so the test needs no root and leaves the machine's network alone.
#![cfg(target_os = "linux")]

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::UnixListener;
use std::thread;

use sayso_testkit::*;

const PROXY: &str = "10.0.0.1";
const HOLDS: [&str; 3] = ["bash", "-c", "echo made; exec sleep 600"];
const FILLS: &str = "mkdir -p src/deep; head -c 3000000 /dev/urandom > src/deep/noise; echo old > gone
    printf '#!/bin/sh\\n' > run.sh; chmod +x run.sh; ln -s src/deep/noise link; echo text > 'naïve name'";
const CHANGES: &str = "echo x >> runs; rm gone; cat src/deep/noise src/deep/noise > twice";
const WAITS: &str = "echo before; until [ -e go ]; do sleep 0.05; done; echo after; rm go";

struct Namespace(Running);

impl Namespace {
    fn held_by(command: Cli) -> Self {
        let mut holder = command.args(HOLDS).spawn();
        holder.expect("made");
        Self(holder)
    }

    fn enter(&self, world: &World) -> Cli {
        let target = ["--target", &self.0.pid().to_string(), "--user", "--net", "--preserve-credentials"];
        Cli::new(world.command("nsenter")).args(target)
    }

    fn bash(&self, world: &World, script: &str) {
        self.enter(world).args(["bash", "-ec", &format!("PATH=$PATH:/usr/sbin:/sbin; {script}")]).run().ok();
    }
}

/// The proxy's namespace and the executor's, joined by a veth pair.
fn wire(world: &World) -> (Namespace, Namespace) {
    let near = Namespace::held_by(Cli::new(world.command("unshare")).args(["--map-root-user", "--net"]));
    let far = Namespace::held_by(near.enter(world).args(["unshare", "--net"]));
    near.bash(world, &format!("ip link add near type veth peer name far netns {}", far.0.pid()));
    near.bash(world, &format!("ip address add {PROXY}/30 dev near; ip link set near up"));
    far.bash(world, "ip address add 10.0.0.2/30 dev far; ip link set far up");
    (near, far)
}

fn start_proxy(world: &World, near: &Namespace) -> Running {
    let socket = world.out().join("daemon.sock");
    let (listener, daemon) = (UnixListener::bind(&socket).unwrap(), world.address());
    thread::spawn(move || {
        for proxy in listener.incoming().flatten() {
            let daemon = TcpStream::connect(daemon).unwrap();
            pump(proxy.try_clone().unwrap(), daemon.try_clone().unwrap(), |to| to.shutdown(Shutdown::Write));
            pump(daemon, proxy, |to| to.shutdown(Shutdown::Write));
        }
    });
    world.bash(&format!(
        "cd ../out; openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=proxy \
         -addext subjectAltName=IP:{PROXY} -addext basicConstraints=critical,CA:FALSE"
    ));
    world.write("../out/nginx.conf", include_str!("far_executor.conf").replace("SOCKET", socket.to_str().unwrap()));
    near.enter(world).args(["nginx", "-e", "stderr", "-c", "nginx.conf", "-p"]).args([world.out()]).spawn()
}

fn pump<To: Write + Send + 'static>(mut from: impl Read + Send + 'static, mut to: To, end: fn(&To) -> io::Result<()>) {
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        end(&to)
    });
}

/// Its first address has nothing behind it.
fn start_executor(world: &World, far: &Namespace) -> Running {
    let urls = ["--url", &format!("ws://{PROXY}/"), "--url", &format!("wss://{PROXY}/sayso/")];
    let command = far.enter(world).args([sayso_binary()]).args(["executor", "--name", "far"]).args(urls);
    let command = command.env("SAYSO_TOKEN", world.executor_token()).env("SAYSO_HOME", world.far_home());
    command.env("SSL_CERT_FILE", world.out().join("certificate.pem")).without_env("ANTHROPIC_API_KEY").spawn()
}

#[test]
fn work_goes_to_a_far_executor_and_comes_back_whole_through_a_cut_link() {
    let world = World::with_model([calls_shell(format!("{CHANGES}; {WAITS}")), says("done")]);
    let (near, far) = wire(&world);
    let _proxy = start_proxy(&world, &near);
    let executor = start_executor(&world, &far);
    executor.expect_stderr(&format!("the token goes to http://{PROXY} without TLS"));
    executor.expect_stderr(&format!("attached to https://{PROXY}/sayso"));
    world.wait_for_executor("far", "online");

    let session = world.create_session(json!({"executor": "far", "approval_policy": "interactive"}));
    world.bash(&format!("mkdir ../ours; cd ../ours; {FILLS}; tar -czf ../out/up.tar.gz ."));
    let archive = session.path("/workspace/archive");
    world.call("PUT", &archive).body(std::fs::read(world.out().join("up.tar.gz")).unwrap()).send().ok();

    let mut events = session.stream();
    let turn = session.prompt("go");
    world.approve(&turn.wait_for_request());
    assert_eq!(events.wait_for("tool_output")["text"], "before\n");
    near.bash(&world, "ip link set near down");
    session.wait_for("waiting_for", "executor");
    let go = format!("{}/go", text(&session.get()["workspace_path"]));
    world.write(&go, "");
    wait_until("the command to end", || !world.exists(&go));
    executor.expect_stderr("the link has gone silent");
    near.bash(&world, "ip link set near up");
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(turn.tool_result()["output"], "before\nafter\n");

    let manifest = world.get(&format!("{archive}/manifest")).ok();
    let download = world.get(&format!("{archive}?snapshot_id={}", text(&manifest["snapshot_id"])));
    assert_eq!(manifest["archive_sha256"], sayso_core::id::sha256_hex(&download.bytes));
    world.write("../out/down.tar.gz", &download.bytes);
    world.bash(&format!("mkdir ../back; tar -xzf ../out/down.tar.gz -C ../back; cd ../ours; {CHANGES}"));
    world.bash("diff -r --no-dereference ../ours ../back; test -x ../back/run.sh");
    assert_eq!(world.read("../back/runs"), "x\n");
}
