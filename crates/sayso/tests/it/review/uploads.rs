//! An upload replaces a workspace's files whole, or leaves them as they were.

use sayso_testkit::*;

use super::{EXACT_TREE, GIT, fetch};

/// `script` runs in a new folder, and writes the archive to its stdout.
fn upload(world: &World, session: &Session, script: &str) -> Response {
    world.bash(&format!("cd ../out; rm -rf source; mkdir source; cd source; ({script}) > ../archive"));
    let archive = std::fs::read(world.out().join("archive")).unwrap();
    let call = world.call("PUT", &session.path("/workspace/archive"));
    call.header("content-type", "application/gzip").body(archive).send()
}

fn in_workspace(world: &World, session: &Session, script: &str) -> String {
    world.bash(&format!("cd '{}'; {script}", text(&session.get()["workspace_path"])))
}

#[test]
fn an_upload_replaces_the_files_and_becomes_the_start() {
    let world = World::with_model([calls("write_file", json!({"path": "kept.log", "content": "new"})), says("done")]);
    let session = world.create_session(json!({"approval_policy": "yolo"}));
    upload(&world, &session, "touch earlier; tar cz earlier").ok();
    let files = "mkdir -p a/empty; head -c 1500000 /dev/urandom > a/large; echo x > run; chmod 750 run; ln run twin
                 ln -s ../run a/link; echo '*.log' > .gitignore; echo old > kept.log; tar cz --format=pax .";
    assert_eq!(upload(&world, &session, files).ok()["file_count"], 6);
    assert_eq!(in_workspace(&world, &session, EXACT_TREE), world.bash(&format!("cd ../out/source; {EXACT_TREE}")));

    session.prompt("go").wait_for_answer();
    let manifest = fetch(&world, &session, "/archive/manifest").json;
    assert_eq!((&manifest["changed_files"], &manifest["deleted_files"]), (&json!(["kept.log"]), &json!([])));
    assert_eq!(in_workspace(&world, &session, "ls -A ../.uploads"), "");
}

#[test]
fn an_upload_can_bring_its_history() {
    let world = World::with_model([says("done")]);
    let session = world.create_session(json!({}));
    let repository = format!(
        "{GIT} init -q; touch f; git add f; {GIT} commit -qm first; git remote add origin git@example.com:a/b; tar cz ."
    );
    assert_eq!(upload(&world, &session, &repository).ok()["file_count"], 1);
    assert_eq!(in_workspace(&world, &session, "git log --format=%s; git status --short; git fsck"), "first\n");
}

#[test]
fn a_bad_archive_is_refused_and_the_workspace_is_as_it_was() {
    let world = World::with_model([says("done")]);
    let session = world.create_session(json!({}));
    upload(&world, &session, "echo mine > mine; tar cz mine").ok();
    let tree = in_workspace(&world, &session, EXACT_TREE);
    let config = |text: &str| format!("mkdir .git; printf '{text}' > .git/config; tar cz .");
    for (script, status, cause) in [
        (":", 422, "cut short"),
        ("echo plain", 422, "no .tar.gz"),
        ("seq 50000 > f; tar cz f | head -c 9000", 422, "cut short"),
        ("seq 50 > f; tar cz f | head -c -4", 422, "cut short"),
        ("seq 50000 > f; tar c f | head -c 9000 | gzip", 422, "cut short"),
        ("echo 1 > f; echo 2 > g; tar c f g | head -c 1024 | gzip", 422, "no end mark"),
        ("touch f; tar czP --transform 's,^,../,' f", 422, "`../f` is a path that leads out"),
        ("touch f; tar czP $PWD/f", 422, "is a path that leads out"),
        ("ln -s $PWD l; tar cz l", 422, "`l` is a link that leads out"),
        ("ln -s . here; ln -s here/.. up; tar cz up here", 422, "`up` is a link that leads out"),
        ("ln -s $PWD/.. l; touch f; tar cz --transform 's,^f,l/planted,' l f", 422, "lies below a link"),
        ("touch f; ln f g; tar czP --transform 's,^f,../f,RS' f g", 422, "leads out"),
        ("mkfifo p; tar cz p", 422, "`p` is a device, a pipe"),
        ("touch f g; tar cz --transform s,g,f, f g", 422, "`f` is in it twice"),
        ("mkdir -p .git/hooks; touch .git/hooks/pre-commit; tar cz .", 422, "is a git hook"),
        (&config(r"[core]\n\tfsmonitor = x\n"), 422, "sets `core.fsmonitor`"),
        (&config(r"[user]\n[core] pager = x\n"), 422, "could run code"),
        (&config(r#"[remote "o"]\nurl = ext::x\n"#), 422, "sets `remote.url`"),
        ("truncate -s 5G f; tar czS f", 413, "past the limit"),
    ] {
        let error = upload(&world, &session, script).expect(status)["error"].clone();
        assert!(text(&error["message"]).contains(cause), "{script}: {error}");
    }
    assert_eq!(in_workspace(&world, &session, &format!("ls -A ../.uploads; {EXACT_TREE}")), tree);
    assert!(!world.exists("../out/planted"));
}

#[test]
fn an_upload_needs_an_idle_workspace_of_saysos_own() {
    let world = World::with_model([calls_shell("true"), says("done")]);
    let error = upload(&world, &world.session(), "touch f; tar cz f").expect(422)["error"].clone();
    assert!(text(&error["message"]).contains("`direct`") && !world.exists("f"), "{error}");

    let session = world.create_session(json!({"approval_policy": "interactive"}));
    let request = session.prompt("go").wait_for_request();
    assert_eq!(upload(&world, &session, "touch f; tar cz f").expect(409)["error"]["code"], "conflict");
    world.approve(&request).wait_for_answer();
    upload(&world, &session, "touch f; tar cz f").ok();
}

#[test]
fn an_upload_replaces_unsaved_work_only_by_force() {
    let world = World::with_model([]);
    let session = world.create_session(json!({}));
    in_workspace(&world, &session, "echo words > work");
    assert_eq!(upload(&world, &session, "touch f; tar cz f").expect(409)["error"]["code"], "unsaved_work");
    assert_eq!(in_workspace(&world, &session, "ls"), "work\n");
    let archive = std::fs::read(world.out().join("archive")).unwrap();
    world.call("PUT", &session.path("/workspace/archive?force=true")).body(archive).send().ok();
    assert_eq!(in_workspace(&world, &session, "ls"), "f\n");
}

#[test]
fn commits_made_in_an_empty_workspace_count_as_unsaved() {
    let world = World::with_model([]);
    let session = world.create_session(json!({}));
    in_workspace(
        &world,
        &session,
        "git init -q; git -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m work",
    );
    assert!(text(&world.delete(&session.path("")).expect(409)["error"]["message"]).contains("commits"));
}
