//! Workspaces are made, kept, published and removed without harm to the person's repository.

mod closing;
mod forking;
mod keeping;
mod making;
mod members;
mod publishing;

use std::path::PathBuf;

use sayso_testkit::*;

/// A repository with a few files, of which `.env` is ignored.
fn furnished(world: World) -> World {
    world.write("kept.txt", "one\n");
    world.write("a part/née.txt", "two\n");
    world.write(".gitignore", ".env\n");
    world.write(".env", "KEY=secret\n");
    world.bash("git add . && git commit -qm Files");
    world
}

fn world() -> World {
    world_with("")
}

fn world_with(settings: &str) -> World {
    furnished(World::builder([says("hello")]).policy("yolo").settings(settings).start())
}

fn start(world: &World, kind: &str) -> Session {
    world.new_session(json!({"workspace": kind}))
}

fn folder(session: &Session) -> PathBuf {
    text(&session.get()["workspace_path"]).into()
}

fn branch(session: &Session) -> String {
    text(&session.get()["branch"]).to_owned()
}

/// Runs a script in the session's workspace, as a person would.
#[track_caller]
fn inside(world: &World, session: &Session, script: &str) -> String {
    world.bash(&format!("cd '{}'; {script}", folder(session).display()))
}

/// Starts a turn in which the session's agent runs a command.
#[track_caller]
fn agent_starts(world: &World, session: &Session, command: &str) -> Turn {
    let mut script = vec![says("done"); 2 * session.events_of("turn_ended").len()];
    script.extend([calls_shell(command), says("done")]);
    world.model.set_script(script);
    session.prompt("go")
}

#[track_caller]
fn agent_runs(world: &World, session: &Session, command: &str) -> String {
    let result = agent_starts(world, session, command).tool_result();
    assert_eq!(result["outcome"], "ok", "{result}");
    text(&result["output"]).to_owned()
}

#[track_caller]
fn assert_says(reply: &Value, code: &str, words: &str) {
    assert!(reply["error"]["code"] == code && text(&reply["error"]["message"]).contains(words), "{reply}");
}

/// The repository is sound, and neither it nor Sayso has a trace of any workspace.
#[track_caller]
fn assert_nothing_is_left(world: &World) {
    let traces = "git fsck --no-dangling 2>&1; git branch --list 'sayso*'; ls .git/worktrees ../state/workspaces";
    let traces = world.bash(&format!("{{ {traces}; }} 2>/dev/null | grep -v -e ':$' -e '^$' || true"));
    assert_eq!(traces, "");
    assert_eq!(world.list("/workspaces", "workspaces"), [] as [Value; 0]);
}

/// Serves the bare repositories in `out/` over HTTP to those who have the password `hunter2`, and gives the address.
fn serve_out(world: &World) -> std::net::SocketAddr {
    use std::io::{BufRead, BufReader, Write};

    let (listener, out) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), world.out());
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let path = head[0].split([' ', '?']).nth(1).unwrap();
            let (status, body) = match std::fs::read(out.join(&path[1..])) {
                _ if !head.iter().any(|line| line.ends_with("Basic bWU6aHVudGVyMg==")) => (401, Vec::new()),
                Ok(body) => (200, body),
                Err(_) => (404, Vec::new()),
            };
            let headers = format!("www-authenticate: Basic\r\nconnection: close\r\ncontent-length: {}", body.len());
            let _ =
                stream.write_all(&[format!("HTTP/1.1 {status} -\r\n{headers}\r\n\r\n").into_bytes(), body].concat());
        }
    });
    world.bash("git clone -q --bare . ../out/app.git; git -C ../out/app.git update-server-info");
    address
}
