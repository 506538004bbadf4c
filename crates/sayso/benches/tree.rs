//! What a large workspace costs, through the daemon: a checkpoint against `git status`, the grep tool against ripgrep,
//! and the memory that a large archive takes. `cargo bench --bench tree [-- --files N --megabytes N]`.

#[path = "daemon/report.rs"]
mod report;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::time::Duration;

use sayso_testkit::*;

const ROUNDS: usize = 15;
const FILES_IN_A_FOLDER: u64 = 25;
const PATTERN: &str = r"needle_\d+";

fn main() -> ExitCode {
    let (mut files, mut megabytes) = (50_000, 1000);
    // Cargo passes `--bench`.
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    while let Some(flag) = arguments.next() {
        match (flag.as_str(), arguments.next().and_then(|number| number.parse::<u64>().ok())) {
            ("--files", Some(number @ 1..)) => files = number,
            ("--megabytes", Some(number @ 1..)) => megabytes = number,
            _ => {
                eprintln!("error: cannot use {flag:?}\nhint: give --files N or --megabytes N");
                return ExitCode::from(2);
            }
        }
    }
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures say nothing about a release.");
    }
    if std::process::Command::new("rg").arg("--version").output().is_err() {
        eprintln!("error: ripgrep is missing\nhint: source scripts/tools.sh");
        return ExitCode::FAILURE;
    }
    let world = World::with_model([calls("grep", json!({"pattern": PATTERN})), says("done")]);
    make_repository(&world, files);
    println!("\n{files} files");
    checkpoints(&world);
    searches(&world);
    drop(world);
    println!("\nan archive of {megabytes} MB that does not compress");
    archives(megabytes);
    ExitCode::SUCCESS
}

fn path_of(file: u64) -> String {
    let folder = file / FILES_IN_A_FOLDER;
    format!("part{}/module{folder}/file{file}.rs", folder / 40)
}

fn make_repository(world: &World, files: u64) {
    for file in 0..files {
        let lines = (0..40).map(|line| format!("pub fn item_{file}_{line}(input: u64) -> u64 {{ input + {line} }}\n"));
        let needle = if file % 1000 == 0 { format!("// needle_{file}\n") } else { String::new() };
        world.write(path_of(file), lines.collect::<String>() + &needle);
    }
    world.write(".gitignore", "/target/\n*.log\n*.tmp\nnode_modules/\n");
    world.write("target/built", "");
    let commit = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-qm", "first"];
    for arguments in [&["init", "-q"][..], &["add", "-A"], &commit] {
        run(world, "git", arguments);
    }
}

fn run(world: &World, program: &str, arguments: &[&str]) -> (Duration, String) {
    let mut printed = String::new();
    let time = report::time(|| {
        let mut command = world.command(program);
        let output = command.env("PATH", std::env::var_os("PATH").unwrap()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        printed = String::from_utf8(output.stdout).unwrap();
    });
    (time, printed)
}

fn checkpoints(world: &World) {
    report::line(
        "first session, which copies every file",
        report::milliseconds(report::time(|| drop(world.session()))),
    );
    let sessions = (0..ROUNDS).map(|_| report::time(|| drop(world.new_session(json!({})))));
    report::timings("another session", sessions.collect());
    // Git reads again each file that is as new as its index.
    std::thread::sleep(Duration::from_secs(1));
    run(world, "git", &["update-index", "--really-refresh", "--force-write-index"]);
    let round = |round| {
        world.write(path_of(0), format!("// needle_{round}\n"));
        let ours = report::time(|| drop(world.post(&world.session().path("/checkpoints"), json!({})).ok()));
        let (theirs, status) = run(world, "git", &["status", "--porcelain"]);
        assert_eq!(status.lines().count(), 1);
        (ours, theirs)
    };
    let (ours, theirs) = (0..ROUNDS).map(round).unzip();
    report::baseline("git status", theirs, report::timings("a checkpoint after one edit", ours));
    let diff = world.get(&world.session().path("/workspace/diff")).ok();
    assert_eq!(diff["files"][0]["path"], path_of(0));
}

fn searches(world: &World) {
    let round = |_| {
        world.new_session(json!({})).prompt("go").wait_for_answer();
        let [first, second] = &world.model.take_requests()[..] else { panic!("a search asks the model twice") };
        let (theirs, found) = run(world, "rg", &["--line-number", PATTERN, "."]);
        assert_eq!(second.last_tool_result().matches("needle_").count(), found.lines().count());
        (second.arrived_at - first.last_byte_at(), theirs)
    };
    let (ours, theirs) = (0..ROUNDS).map(round).unzip();
    report::baseline("ripgrep", theirs, report::timings("grep, from the model's call to its next request", ours));
}

fn archives(megabytes: u64) {
    let world = World::with_model([]);
    let mut noise = io::Read::take(File::open("/dev/urandom").unwrap(), megabytes * 1_000_000);
    io::copy(&mut noise, &mut File::create(world.ws().join("noise")).unwrap()).unwrap();
    let target = world.create_session(json!({}));
    let before = memory_kib(&world, "VmRSS:");
    let (source, file) = (world.session(), world.out().join("archive"));
    let down = report::time(|| {
        let mut body = exchange(&world, "GET", &source, None);
        io::copy(&mut body, &mut File::create(&file).unwrap()).unwrap();
    });
    let up = report::time(|| drop(exchange(&world, "PUT", &target, Some(File::open(&file).unwrap()))));
    let manifest = |session: &Session| world.get(&session.path("/workspace/archive/manifest")).ok();
    assert_eq!(manifest(&source)["archive_bytes"], file.metadata().unwrap().len());
    assert_eq!(manifest(&source)["snapshot_id"], manifest(&target)["snapshot_id"]);
    for (label, time) in [("download", down), ("upload", up)] {
        report::line(label, format!("{:.0} MB/s", megabytes as f64 / time.as_secs_f64()));
    }
    if let Some((peak, before)) = memory_kib(&world, "VmHWM:").zip(before) {
        report::line(
            "peak memory above idle, daemon and executor",
            format!("{:.1} MiB", (peak - before) as f64 / 1024.0),
        );
    }
}

/// HTTP/1.0, so that the reply's body comes plain. The tests' own client would hold it all in memory.
fn exchange(world: &World, method: &str, session: &Session, body: Option<File>) -> BufReader<TcpStream> {
    let mut socket = TcpStream::connect(world.address()).unwrap();
    let (path, length) =
        (session.path("/workspace/archive"), body.as_ref().map_or(0, |it| it.metadata().unwrap().len()));
    let headers = format!("host: localhost\r\nauthorization: Bearer {}\r\ncontent-length: {length}", world.token());
    write!(socket, "{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
    if let Some(mut body) = body {
        io::copy(&mut body, &mut socket).unwrap();
    }
    let mut reply = BufReader::new(socket);
    let head: Vec<_> = (&mut reply).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert!(head[0].ends_with("200 OK"), "{head:?}");
    reply
}

/// `None` without Linux's `/proc`.
fn memory_kib(world: &World, field: &str) -> Option<u64> {
    let of = |pid: Option<u32>| {
        let status = fs::read_to_string(format!("/proc/{}/status", pid?)).ok()?;
        status.lines().find_map(|line| line.strip_prefix(field))?.trim_end_matches("kB").trim().parse::<u64>().ok()
    };
    Some(of(world.daemon_pid())? + of(world.executor_pid())?)
}
