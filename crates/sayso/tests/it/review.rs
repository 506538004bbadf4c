//! Diffs, patches, manifests and archives, checked with git and tar.

mod uploads;

use std::io::{Read, Write};
use std::net::TcpStream;

use sayso_core::id::sha256_hex;
use sayso_testkit::*;

const GIT: &str = "git -c user.name=a -c user.email=a@example.com -c init.defaultBranch=main";
const EXACT_TREE: &str = "find . -mindepth 1 -name .git -prune -o -name target -prune -o -printf '%p %y %m %l\\n' \
                          -type f -exec cksum {} \\; | LC_ALL=C sort | cat -v";
const PROJECT: &str = r"
    umask 022; seq 100 > edited; seq 200 300 > moved; seq 400 500 > reworked; echo gone > deleted; echo x > script
    printf 'a\0b' > image; printf 'one\r\ntwo' > 'no end é'; echo f > to-link; echo f > to-folder; echo target > .gitignore";
const WORK: &str = r#"
    umask 022; sed -i -e 1d -e 's/^50$/fifty/' -e '$a101' edited; mkdir sub target; mv moved 'sub/mo ved'; rm deleted
    mv reworked sub/reworked; echo more >> sub/reworked; chmod +x script; head -c 5000 /dev/urandom >> image
    printf 'one\r\nthree' > 'no end é'; ln -sf edited to-link; rm to-folder; mkdir to-folder; echo in > to-folder/in
    touch empty target/built; printf 'caf\xe9\n' > $'"odd\xff\n'"#;

fn after_work() -> World {
    let world = World::builder([calls_shell(WORK), says("done")]).policy("yolo").start();
    world.bash(&format!("{PROJECT}; {GIT} init -q; git add -A; {GIT} commit -qm first; git clone -q . ../out/clone"));
    let turn = world.prompt("go");
    turn.wait_for_answer();
    assert_eq!(turn.tool_result()["outcome"], "ok");
    world
}

fn fetch(world: &World, session: &Session, rest: &str) -> Response {
    let response = world.get(&session.path(&format!("/workspace{rest}")));
    assert_eq!(response.status, 200, "{}", response.text);
    response
}

/// A session whose start is the folder as it is now.
fn begun(world: &World) -> Session {
    let session = world.new_session(json!({}));
    assert_eq!(fetch(world, &session, "/diff").json["files"], json!([]));
    session
}

#[test]
fn the_diff_names_each_kind_of_change() {
    let world = after_work();
    let diff = fetch(&world, &world.session(), "/diff").json;
    let line = |file: &Value| {
        let from = file["old_path"].as_str().map(|path| format!(" from {path}")).unwrap_or_default();
        let binary = if file["binary"] == true { " binary" } else { "" };
        format!(
            "{} {}{from} +{} -{}{binary}",
            text(&file["status"]),
            text(&file["path"]),
            file["additions"],
            file["deletions"]
        )
    };
    let files = diff["files"].as_array().unwrap();
    let expected = [
        r#"added "\"odd\377\012" +1 -0"#,
        "deleted deleted +0 -1",
        "modified edited +2 -2",
        "added empty +0 -0",
        "modified image +0 -0 binary",
        "modified no end é +1 -1",
        "modified script +0 -0",
        "renamed sub/mo ved from moved +0 -0",
        "renamed sub/reworked from reworked +1 -0",
        "deleted to-folder +0 -1",
        "added to-folder/in +1 -0",
        "modified to-link +1 -1",
    ];
    assert_eq!(files.iter().map(line).collect::<Vec<_>>(), expected);
    assert_eq!([&files[6]["start"]["mode"], &files[6]["now"]["mode"]], [0o644, 0o755]);
    assert_eq!(files[11]["now"]["kind"], "symlink");
}

#[test]
fn git_applies_the_patch_both_ways() {
    let world = after_work();
    world.write("../out/patch", fetch(&world, &world.session(), "/patch").bytes);
    let in_clone = |script: &str| world.bash(&format!("umask 022; cd ../out/clone; {script}; {EXACT_TREE}"));
    in_clone("git ls-files -z | xargs -0 chmod 644");
    let first = in_clone(":");
    assert_eq!(in_clone("git apply ../patch"), world.bash(EXACT_TREE));
    // Git cannot turn a change of kind, or a folder in a file's place, around.
    let reversed = in_clone("git apply -R --exclude='to-*' ../patch; rm -r to-*; git checkout -q to-link to-folder");
    assert_eq!(reversed, first);
}

#[test]
fn git_merges_the_patch_into_a_checkout_that_has_moved_on() {
    let world = after_work();
    world.write("../out/patch", fetch(&world, &world.session(), "/patch").bytes);
    world.bash(&format!("cd ../out/clone; sed -i 's/^48$/mine/' edited; {GIT} commit -qam mine"));
    let merged = world.bash("cd ../out/clone; git apply --3way --include=edited ../patch; sed -n 47,49p edited");
    assert_eq!(merged, "mine\n49\nfifty\n");
}

#[test]
fn git_applies_the_patch_of_any_edit() {
    let world = World::with_model([says("done")]);
    let mut seed = 1_u32;
    let mut write_texts = || {
        for file in 0..150 {
            let mut next = |below: u32| {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (seed >> 16) % below
            };
            let lines = (0..next(40))
                .map(|line| if next(4) == 0 { "\n".repeat(next(3) as usize) } else { format!("{}\n", line % 5) });
            let lines = lines.collect::<String>();
            world.write(format!("f{file}"), lines + ["", "end"][next(2) as usize]);
        }
    };
    write_texts();
    world.bash("cp -a . ../out/copy");
    let session = begun(&world);
    write_texts();
    world.write("../out/patch", fetch(&world, &session, "/patch").bytes);
    assert_eq!(world.bash(&format!("cd ../out/copy; git apply ../patch; {EXACT_TREE}")), world.bash(EXACT_TREE));
}

#[test]
fn the_manifest_describes_the_very_archive_that_is_sent_later() {
    let mut world = after_work();
    let (session, tree) = (world.session(), world.bash(EXACT_TREE));
    let manifest = fetch(&world, &session, "/archive/manifest").json;
    assert_eq!(manifest["deleted_files"], json!(["deleted", "moved", "reworked", "to-folder"]));
    assert_eq!(manifest["changed_files"].as_array().unwrap().len(), 10);
    assert_eq!((&manifest["file_count"], &manifest["excluded_files"]), (&json!(11), &json!(["target"])));

    world.bash("echo later > edited");
    world.kill_executor();
    world.kill_and_restart_daemon();
    let query = format!("?snapshot_id={}", text(&manifest["snapshot_id"]));
    let path = session.path(&format!("/workspace/archive{query}"));
    let archive = wait_for("the executor", || Some(world.get(&path)).filter(|reply| reply.status != 503)).bytes;
    assert_eq!(manifest["archive_sha256"], sha256_hex(&archive));
    assert_eq!(manifest["archive_bytes"], archive.len());
    assert_eq!(fetch(&world, &session, &query).bytes, archive);
    assert_eq!(fetch(&world, &session, &format!("/archive/manifest{query}")).json, manifest);
    world.write("../out/archive", archive);
    assert_eq!(world.bash(&format!("mkdir ../out/x; cd ../out/x; tar xpzf ../archive; {EXACT_TREE}")), tree);
}

#[test]
fn a_file_can_be_fetched_as_it_was_and_as_it_is() {
    let world = after_work();
    let session = world.session();
    let manifest = fetch(&world, &session, "/archive/manifest").json;
    let change = manifest["changes"].as_array().unwrap().iter().find(|change| change["path"] == "image").unwrap();
    let start = format!("snapshot_id={}", text(&manifest["start_snapshot_id"]));
    assert_eq!(fetch(&world, &session, &format!("/file?path=image&{start}")).bytes, b"a\0b");
    assert_eq!(change["start"]["sha256"], sha256_hex(b"a\0b"));
    assert_eq!(change["now"]["sha256"], sha256_hex(&fetch(&world, &session, "/file?path=image").bytes));
    assert_eq!(fetch(&world, &session, "/file?path=to-link").text, "edited");
    for query in ["path=deleted", "path=../out/clone/edited", "path=.git/config", "path=image&snapshot_id=none"] {
        world.get(&session.path(&format!("/workspace/file?{query}"))).expect(404);
    }
    world.get(&begun(&world).path(&format!("/workspace/archive?{start}"))).expect(404);
}

#[test]
fn a_repository_is_neither_touched_nor_obeyed() {
    let world = World::builder([calls("write_file", json!({"path": "f", "content": "2"})), says("done")])
        .policy("yolo")
        .start();
    world.bash(&format!(
        "{GIT} init -q; echo 1 > f; echo '* filter=x diff=x' > .gitattributes; git add -A; {GIT} commit -qm first
         for key in core.fsmonitor filter.x.clean diff.x.textconv; do git config $key 'touch ../out/ran'; done"
    ));
    let repository = || world.bash("find .git -type f -printf '%p %T@ %s\\n' | sort");
    let before = repository();
    world.prompt("go").wait_for_answer();
    ["/diff", "/patch", "/archive"].iter().for_each(|rest| drop(fetch(&world, &world.session(), rest)));
    assert_eq!(repository(), before);
    assert!(!world.exists("../out/ran"));
}

#[test]
fn an_archive_holds_neither_saysos_state_nor_credentials() {
    let world = World::with_model([says("done")]);
    world.write("mine", "x");
    world.write(world.user_home().join(".ssh/id_ed25519"), "secret");
    let session = world.new_session(json!({"repo_path": world.root()}));
    world.write("../out/archive", fetch(&world, &session, "/archive").bytes);
    let names = world.bash("tar tzf ../out/archive");
    let state = world.home().strip_prefix(world.root()).unwrap().to_owned();
    assert!(names.contains("ws/mine") && !names.contains(".ssh"), "{names}");
    assert!(!names.lines().any(|name| std::path::Path::new(name).starts_with(&state)), "{names}");
}

#[test]
fn what_is_too_large_is_named_and_the_work_goes_on() {
    let world = World::builder([calls_shell("echo ran > proof"), says("done")]).policy("yolo").start();
    let session = begun(&world);
    world.bash("truncate -s 3G huge");
    assert_eq!(fetch(&world, &session, "/diff").json["excluded_files"], json!(["huge"]));

    world.bash("truncate -s 1500M one two three");
    session.prompt("go").wait_for_answer();
    assert_eq!(world.read("proof"), "ran\n");
    let warning = &session.events_of("warning")[0];
    assert!(text(&warning["message"]).starts_with("Changes cannot be undone: the folder is too large"), "{warning}");
    let error = world.get(&session.path("/workspace/diff")).expect(413)["error"].clone();
    assert!(
        text(&error["message"]).starts_with("the folder is too large") && text(&error["hint"]).contains(".gitignore")
    );
}

#[test]
fn a_stalled_download_holds_up_no_call_and_a_failed_one_never_looks_whole() {
    let mut world = World::builder([calls_shell("echo ran > proof"), says("done")]).policy("yolo").start();
    world.bash("head -c 24000000 /dev/urandom > large");
    let mut socket = TcpStream::connect(world.address()).unwrap();
    let (path, token) = (world.session().path("/workspace/archive"), world.token());
    write!(socket, "GET {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\r\n").unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut received = vec![0; 12];
    socket.read_exact(&mut received).unwrap();
    assert_eq!(received, b"HTTP/1.1 200");

    world.prompt("go").wait_for_answer();
    assert_eq!(world.read("proof"), "ran\n");
    world.kill_executor();
    let ending = socket.read_to_end(&mut received).map_err(|cause| cause.kind());
    assert!(matches!(ending, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{ending:?}");
    assert!(!received.ends_with(b"\r\n0\r\n\r\n"));
}
