//! Real toolchains inside the sandbox, with registries that the tests serve on loopback.

use std::net::TcpStream;
use std::process::Command;

use sayso_testkit::*;

/// As whoever runs the tests and, if that is root, as an ordinary user too.
fn worlds(level: &'static str) -> impl Iterator<Item = World> {
    let builder = move || World::builder([]).policy("auto").env("SAYSO_SANDBOX", level);
    let ordinary = rustix::process::geteuid().is_root().then(|| builder().unprivileged());
    std::iter::once(builder()).chain(ordinary).map(WorldBuilder::start)
}

fn worlds_at_both_levels() -> impl Iterator<Item = World> {
    worlds("strict").chain(worlds("partial").take(1))
}

/// Runs a command with the tests' own `PATH`, after the world's toolchains.
fn shell(world: &World, access: &str, command: &str) -> Ran {
    let path = format!("{}/rust/bin:{}", world.user_home().display(), std::env::var("PATH").unwrap());
    world.run_call(json!({"env": {"PATH": path}}), "shell", json!({"command": command, "access": access}))
}

/// Serves the world's `out` folder.
struct Registry {
    url: String,
    _server: Running,
    _port: Port,
}

impl Registry {
    fn start(world: &World) -> Self {
        let port = Port::reserve();
        let mut server = Command::new("python3");
        server
            .args(["-m", "http.server", "--bind", "127.0.0.1", &port.address.port().to_string()])
            .current_dir(world.out());
        let server = Cli::new(server).spawn();
        wait_until("the registry to listen", || TcpStream::connect(port.address).is_ok());
        Self { url: format!("http://localhost:{}", port.address.port()), _server: server, _port: port }
    }
}

/// Puts the Rust that runs these tests under the world's home, where people keep theirs.
fn install_rust(world: &World) {
    let copy =
        "mkdir \"$0\"; cd \"$(rustc --print sysroot)\"; cp -al bin lib \"$0\" 2>/dev/null || cp -a bin lib \"$0\"";
    Cli::new(Command::new("bash")).args(["-ec", copy]).args([world.user_home().join("rust")]).run().ok();
}

#[test]
fn an_approved_cargo_fetch_fills_the_cache_and_cargo_test_then_runs_unasked() {
    for world in worlds_at_both_levels() {
        install_rust(&world);
        let registry = Registry::start(&world);
        let package = |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
        world.write("../out/answer-1.0.0/Cargo.toml", package("answer"));
        world.write("../out/answer-1.0.0/src/lib.rs", "pub const ANSWER: u8 = 42;");
        let sum = world.bash("cd ../out; tar czf answer.crate answer-1.0.0; sha256sum answer.crate");
        let entry = json!({"name": "answer", "vers": "1.0.0", "deps": [], "cksum": sum[..64], "features": {}});
        world.write("../out/an/sw/answer", entry.to_string());
        world.write("../out/config.json", json!({"dl": format!("{}/{{crate}}.crate", registry.url)}).to_string());
        let source =
            format!("[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+{}/'", registry.url);
        world.write("../home/.cargo/config.toml", source + "\n[net]\nretry = 0");
        world.write("Cargo.toml", package("app") + "[dependencies]\nanswer = '1'");
        world.write("src/lib.rs", "#[test] fn knows() { assert_eq!(answer::ANSWER, 42) }");

        let blocked = shell(&world, "workspace", "cargo test").failed();
        assert!(blocked.contains("`access` set to `network`"), "{blocked}");
        let fetch = shell(&world, "network", "cargo fetch");
        assert!(fetch.asked);
        fetch.ok();
        drop(registry);
        assert!(shell(&world, "workspace", "cargo test").unasked().contains("test knows ... ok"));
    }
}

#[test]
fn an_approved_npm_install_fills_the_cache_and_npm_test_then_runs_unasked() {
    for world in worlds_at_both_levels() {
        let registry = Registry::start(&world);
        let tarball = format!("{}/answer.tgz", registry.url);
        let release = json!({"name": "answer", "version": "1.0.0", "dist": {"tarball": tarball}});
        world.write("../out/package/package.json", release.to_string());
        world.write("../out/package/index.js", "module.exports = 42");
        world.bash("cd ../out; tar czf answer.tgz package");
        let listing = json!({"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}});
        world.write("../out/answer", listing.to_string());
        world.write("../home/.npmrc", format!("registry={}\naudit=false\nupdate-notifier=false", registry.url));
        world.write(".npmrc", "update-notifier=false");
        world.write("package.json", json!({"scripts": {"test": "node test.js"}}).to_string());
        world.write("test.js", "console.log('the answer is', require('answer'))");

        let install = shell(&world, "network", "npm install answer");
        assert!(install.asked);
        install.ok();
        assert!(world.exists("../home/.npm/_cacache/content-v2"));
        assert!(shell(&world, "workspace", "npm test").unasked().contains("the answer is 42"));
    }
}

#[test]
fn an_approved_pip_install_works_in_a_virtual_environment() {
    let world = worlds("strict").next().unwrap();
    let registry = Registry::start(&world);
    world.write("../out/answer.py", "ANSWER = 42");
    world.write("../out/answer-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n");
    world.write("../out/answer-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    world.write("../out/answer-1.0.dist-info/RECORD", "");
    world.bash("cd ../out; python3 -m zipfile -c answer-1.0-py3-none-any.whl answer.py answer-1.0.dist-info");

    shell(&world, "workspace", "python3 -m venv .venv").unasked();
    let install = format!(".venv/bin/pip install --disable-pip-version-check --no-index -f {}/ answer", registry.url);
    let output = shell(&world, "network", &install).ok();
    assert!(!output.contains("cache has been disabled"), "{output}");
    assert_eq!(
        shell(&world, "workspace", ".venv/bin/python -c 'import answer; print(answer.ANSWER)'").unasked(),
        "42\n"
    );
}

#[test]
fn pytest_runs_unasked_with_its_own_server_processes_and_terminal() {
    let world = worlds("strict").next().unwrap();
    world.write(
        "test_own.py",
        r#"
import http.server, multiprocessing, os, socket, threading, urllib.request

def test_loopback():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert b"test_own.py" in urllib.request.urlopen(f"http://localhost:{server.server_port}/").read()

def test_unix_socket(tmp_path):
    server = socket.create_server(str(tmp_path / "socket"), family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect(server.getsockname())

def test_processes():
    with multiprocessing.Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]

def test_terminal():
    assert os.isatty(os.openpty()[1])
"#,
    );
    assert!(shell(&world, "workspace", "pytest -q").unasked().contains("4 passed"));
}

#[test]
fn the_kernels_side_doors_are_shut() {
    let world = worlds("strict").next().unwrap();
    world.write(
        "doors.py",
        r#"
import ctypes, errno, os, socket

IO_URING_SETUP = 425
assert ctypes.CDLL(None, use_errno=True).syscall(IO_URING_SETUP, 0, 0) == -1 and ctypes.get_errno() == errno.EPERM
try:
    socket.socket(socket.AF_VSOCK)
except PermissionError:
    print("no vsock")
print(os.access("/proc/sys/kernel/core_pattern", os.W_OK), open("/proc/self/status").read().split("CapPrm:")[1].split()[0])
"#,
    );
    for access in ["workspace", "network"] {
        assert_eq!(shell(&world, access, "python3 doors.py").ok(), "no vsock\nFalse 0000000000000000\n");
    }
}
