//! What a workspace's diffs, archives and uploads take.

use std::io::Read;
use std::net::TcpStream;

use super::files::write_sparse;
use super::*;

const GIB: usize = 1 << 30;

/// A session in a new folder, whose start is what `before` makes. Gives its diff once `after` has run.
fn diff(world: &World, before: &str, after: &str) -> Value {
    let folder = world.bash(&format!("cd $(mktemp -d -p ../out); {before}; echo -n $PWD"));
    let path = world.new_session(json!({"repo_path": folder})).path("/workspace/diff");
    world.get(&path).ok();
    world.bash(&format!("cd {folder}; {after}"));
    world.get(&path).ok()
}

#[test]
fn what_a_diff_compares() {
    in_plain_world(|world| {
        edge(8 * MIB, r#""binary":true"#, |bytes| {
            let files = &diff(world, ":", &format!("yes {} | head -c {bytes} > f", x(99)))["files"];
            unless(files[0]["binary"] == true, files)
        });
        let renamed = |before: String| {
            let files = &diff(world, &before, "mv old new; echo -n y | dd of=new conv=notrunc")["files"];
            unless(!files.to_string().contains("renamed"), files)
        };
        edge(256 * KIB, "added", |bytes| renamed(format!("yes {} | head -c {bytes} > old", x(99))));
        edge(200, "added", |deleted| {
            let before = format!("seq 10 > old; for n in $(seq 2 {deleted}); do echo $n > gone$n; done");
            let files = &diff(world, &before, "rm gone*; mv old new; echo more >> new")["files"];
            unless(!files.to_string().contains("renamed"), files)
        });
        edge(128, "d/d/d", |folders| {
            let excluded =
                &diff(world, ":", &format!("mkdir -p {0}; touch {0}f", "d/".repeat(folders)))["excluded_files"];
            unless(*excluded != json!([]), excluded)
        });
    });
}

/// Within the limits these would be copied, which takes too long.
#[test]
fn gigabytes_in_a_workspace() {
    in_plain_world(|world| {
        let path = world.session().path("/workspace/diff");
        world.get(&path).ok();
        write_sparse(world, "one", "", 2 * GIB + 1);
        assert_eq!(world.get(&path).ok()["excluded_files"], json!(["one"]));
        for (name, bytes) in [("one", 2 * GIB), ("two", 2 * GIB), ("three", 1)] {
            write_sparse(world, name, "", bytes);
        }
        refused("4 GiB", reply(world.get(&path)));
    });
}

#[test]
fn an_upload() {
    in_world(World::builder([]).memory_cap(128 << 20), |world| {
        let upload = |script: String| {
            world.bash(&format!("cd $(mktemp -d -p ../out); touch f; ({script}) > ../archive"));
            let session = world.create_session(json!({}));
            let archive = std::fs::read(world.out().join("archive")).unwrap();
            let outcome = reply(world.call("PUT", &session.path("/workspace/archive")).body(archive).send());
            let files = std::fs::read_dir(text(&session.get()["workspace_path"])).unwrap().count();
            assert_eq!(files, usize::from(outcome.is_ok()));
            outcome
        };
        let named = |name: String| upload(format!("tar cz --transform s,f,{name}, f"));
        edge(2048, "2048 bytes", |bytes| named(format!("{}/", x(99)).repeat(20) + &x(bytes - 2000)));
        assert_eq!(named("d/".repeat(127) + "f"), Ok(()));
        refused("128 folders", named("d/".repeat(129) + "f"));
        refused("2 GiB", upload(format!("truncate -s {} f; tar czS f", 2 * GIB + 1)));

        // Gzip members may follow each other, so one megabyte that is packed once stands for all of them.
        let zeros = |mib| format!("head -c {MIB} /dev/zero | gzip > z; cat {}", "z ".repeat(mib));
        let header = |mib: usize| format!("truncate -s {mib}M f; tar c f | head -c 512 | gzip");
        assert_eq!(upload(format!("{}; {}", header(160), zeros(161))), Ok(()));
        refused("longer than 1 MiB", upload(format!("tar cz f; {}", zeros(1024))));
    });
}

#[test]
fn downloads_at_once() {
    in_plain_world(|world| {
        // More than a socket's buffers hold, so that none of them can end.
        world.bash("head -c 16000000 /dev/urandom > large");
        let session = world.session();
        let snapshot = world.get(&session.path("/workspace/diff")).ok()["snapshot_id"].clone();
        let path = session.path(&format!("/workspace/file?path=large&snapshot_id={}", text(&snapshot)));
        let request =
            format!("GET {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\r\n", world.token());
        let mut sockets = [(); 65].map(|()| TcpStream::connect(world.address()).unwrap());
        sockets.iter_mut().for_each(|socket| socket.write_all(request.as_bytes()).unwrap());
        let mut statuses = sockets.each_mut().map(|socket| {
            let mut line = [0; 12];
            socket.read_exact(&mut line).unwrap();
            String::from_utf8_lossy(&line[9..]).into_owned()
        });
        statuses.sort();
        assert_eq!(statuses[..], [vec!["200"; 64], vec!["503"]].concat());
    });
}
