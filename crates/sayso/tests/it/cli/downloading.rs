//! Work on another server or executor: the upload, and the download that a server must not be able to abuse.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use sayso_core::id::sha256_hex;

use super::*;

/// A folder with no git and no daemon, and a server with a home of its own.
struct Apart {
    laptop: World,
    server: World,
}

impl Apart {
    fn new(script: &str) -> Self {
        let apart = Self { laptop: World::builder([]).without_daemon(), server: World::with_model(obedient()) };
        apart.laptop.bash(script);
        apart
    }

    fn cli(&self, args: &[&str]) -> Cli {
        self.laptop.cli(args).env("SAYSO_URL", self.server.url()).env("SAYSO_TOKEN", self.server.token())
    }

    fn workspace(&self) -> String {
        text(&the_session(&self.server).get()["workspace_path"]).to_owned()
    }
}

#[test]
fn a_folder_goes_up_and_its_changes_come_back_byte_for_byte() {
    let apart = Apart::new("git init -q; echo secret | tee .gitignore > secret; echo 1 > a; echo 2 > b; ln -s a link");
    let task = "head -c 900000 /dev/urandom > blob; chmod +x blob; echo more >> a; rm b; ln -s blob second";
    assert_has(
        &apart.cli(&["run", "--policy", "yolo", task]).run().expect(0).stderr,
        &["Uploaded 4 files", "sayso download "],
    );
    assert!(!apart.laptop.exists(format!("{}/secret", apart.workspace())));

    let unasked = apart.cli(&["download"]).run().expect(3);
    assert_has(&unasked.stderr, &["3 new or changed, 1 deleted", "deleted   b", "--yes"]);
    assert!(apart.laptop.exists("b"));
    let mut terminal = apart.cli(&["download"]).on_terminal();
    terminal.expect("[y/N]");
    terminal.send("y\r");
    terminal.wait().expect(0);
    apart.laptop.bash("rm secret");
    assert_eq!(tree(&apart.laptop, "."), tree(&apart.laptop, &apart.workspace()));

    apart.cli(&["run", "-c", "echo again >> a"]).run().ok();
    assert_has(&apart.cli(&["download", "--yes"]).run().ok(), &["Changed 1 file"]);
    assert_eq!(apart.laptop.read("a"), "1\nmore\nagain\n");
}

#[test]
fn a_download_refuses_to_overwrite_an_edit_and_names_the_ways_out() {
    let apart = Apart::new("seq 9 > a; echo 2 > b");
    apart.cli(&["run", "--policy", "yolo", "echo theirs >> a; rm b"]).run().ok();
    apart.laptop.bash("sed -i s/1/mine/ a");
    let before = tree(&apart.laptop, ".");
    assert_has(&apart.cli(&["download", "--yes"]).run().expect(1).stderr, &["overwrite your edits", "sayso apply"]);
    assert_eq!(tree(&apart.laptop, "."), before);

    apart.cli(&["download", "--yes", "--into", "../fresh"]).run().ok();
    apart.cli(&["download", "-o", "../all.tar.gz"]).run().ok();
    apart.cli(&["download", "-o", "../all.tar.gz"]).run().expect(2);
    apart.laptop.bash("tar -xpf ../all.tar.gz -C ../out");
    for copy in ["../fresh", "../out"] {
        assert_eq!(tree(&apart.laptop, copy), tree(&apart.laptop, &apart.workspace()));
    }
    apart.cli(&["apply"]).run().ok();
    assert_eq!(apart.laptop.bash("grep '[a-z]' a; ls"), "mine\ntheirs\na\n");
}

#[test]
fn a_server_behind_a_tunnel_gets_none_of_this_shells_variables() {
    let apart = Apart::new("touch a");
    let task = ["run", "--policy", "yolo", "echo \"[$JAVA_HOME]\" > seen"];
    apart.cli(&task).env("JAVA_HOME", "/jdk").run().expect(0);
    assert_eq!(apart.server.read(format!("{}/seen", apart.workspace())), "[]\n");
}

#[test]
fn a_home_folder_is_not_uploaded() {
    let apart = Apart::new("true");
    let refused = apart.cli(&["run", "go"]).in_folder(apart.laptop.user_home()).run().expect(2);
    assert_has(&refused.stderr, &["not uploaded"]);
    assert!(apart.server.list("/sessions", "sessions").is_empty());
}

#[test]
fn another_executor_gets_an_upload_too() {
    let world = repository("echo 1 > a");
    let _far = world.lend("box", &world.executor_token());
    let id = work(&world, &["--executor", "box"], "echo 2 >> a");
    assert!(workspace_of(&world, &id).starts_with(world.far_home().to_str().unwrap()));
    assert_has(&world.cli(&["executors"]).run().ok(), &["box", "online"]);
    assert_eq!(world.read("a"), "1\n");
    world.cli(&["download", "-y"]).run().ok();
    assert_eq!(world.read("a"), "1\n2\n");
}

/// A server that describes one new file at `path`, and sends `content` for any file or archive. Gives its URL.
fn faulty_server(session: &Value, path: &str, content: &'static str) -> String {
    let now = json!({"kind": "file", "mode": 0o644, "size": 4, "sha256": sha256_hex(b"good")});
    let file = json!({"path": path, "status": "added", "additions": 1, "deletions": 0, "binary": false, "now": now});
    let reply = json!({
        "sessions": [session], "snapshot_id": "now", "start_snapshot_id": "start", "files": [file], "changes": [file],
        "file_count": 1, "total_bytes": 4, "changed_files": [path], "deleted_files": [], "excluded_files": [],
        "archive_sha256": now["sha256"],
    });
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let body = if head.concat().contains("snapshot_id=") { content.to_owned() } else { reply.to_string() };
            let _ =
                write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}

#[test]
fn a_bad_path_or_a_bad_checksum_from_the_server_writes_nothing() {
    let world = repository("echo x > x");
    let (session, outside) = (world.session().get(), world.out().join("x").display().to_string());
    let take = |command: &[&str], path: &str, content| {
        let cli = world.cli(command).args([short(&session["session_id"]), "--json"]);
        cli.env("SAYSO_URL", faulty_server(&session, path, content)).run()
    };
    for command in [&["apply"][..], &["download", "--yes"]] {
        for path in ["../out/x", &outside, ".git/hooks/new"] {
            assert_has(&take(command, path, "good").expect(1).stderr, &["unsafe_path"]);
        }
        for content in ["evil", "good and more"] {
            assert_has(&take(command, "new", content).expect(1).stderr, &["bad_checksum"]);
        }
    }
    assert_eq!(world.bash("find .. -name new; ls -A ../out"), "");
    take(&["apply"], "new", "good").ok();
    assert_eq!(world.read("new"), "good");
}
