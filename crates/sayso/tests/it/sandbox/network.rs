//! Which listeners a command reaches, and who reaches a command's.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;

use sayso_testkit::*;

use super::{CONFINED, assert_allowed, assert_refused, builder, worlds_at_both_levels};

/// A listener on the machine's loopback that says `hello`. Gives its port, and a command that hears it.
fn greeter() -> (u16, String) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|mut caller| _ = caller.write_all(b"hello\n")));
    (port, format!("grep hello </dev/tcp/127.0.0.1/{port}"))
}

#[test]
fn the_machines_ports_need_network_access() {
    let (_, hear) = greeter();
    for world in worlds_at_both_levels() {
        world.write("hear", &hear);
        assert!(world.shell("bash hear").failed().contains("`access` set to `network`"));
        let approved = world.shell_with("network", "bash hear");
        assert!(approved.asked);
        assert_eq!(approved.ok(), "hello\n");
    }
}

#[test]
fn the_socket_of_a_container_engine_is_out_of_reach() {
    for world in worlds_at_both_levels() {
        world.bash("mkdir ~/.docker");
        let listener = UnixListener::bind(world.user_home().join(".docker/docker.sock")).unwrap();
        let everyone = std::os::unix::fs::PermissionsExt::from_mode(0o777);
        std::fs::set_permissions(world.user_home().join(".docker/docker.sock"), everyone).unwrap();
        let (calls, heard) = std::sync::mpsc::channel();
        std::thread::spawn(move || listener.incoming().try_for_each(|_caller| calls.send(())));
        // Git is the one program here that can dial a Unix socket.
        world.write("dial", "git credential-cache --socket ~/.docker/docker.sock exit");
        CONFINED.iter().for_each(|access| _ = world.shell_with(access, "bash dial"));
        assert!(heard.try_recv().is_err());
        world.shell_with("full", "bash dial");
        heard.recv_timeout(PATIENCE).unwrap();
    }
}

#[test]
fn forward_in_opens_the_named_port_and_no_other() {
    let ((port, hear), (_, hear_another)) = (greeter(), greeter());
    let world = builder("strict").settings(&format!("[sandbox]\nforward_in = [{port}]")).start();
    assert_allowed(&world, "workspace", &[&hear, &hear]);
    assert_refused(&world, "workspace", &[&hear_another]);
}

#[test]
fn a_server_in_the_sandbox_is_reached_by_its_workspace_and_through_forward_out() {
    let reserved = Port::reserve();
    let (port, address) = (reserved.address.port(), reserved.address);
    let world = builder("strict").settings(&format!("[sandbox]\nforward_out = [{port}]")).start();
    world.bash(&format!("cp '{}' server", sayso_binary().display()));
    let serve = json!({"command": format!("SAYSO_HOME=$TMPDIR/home ./server serve --no-executor --listen {address}")});
    let dial = format!(": </dev/tcp/127.0.0.1/{port}");
    for _ in 0..2 {
        let serving = world.start_call(json!({"approval_policy": "yolo"}), "shell", serve.clone());
        wait_until("the server to answer", || Client::at(address).call("GET", "/healthz").try_send().is_ok());
        assert_allowed(&world, "workspace", &[&dial]);

        let elsewhere = world.run_call(json!({"repo_path": world.out()}), "shell", json!({"command": dial})).failed();
        assert!(elsewhere.contains(&format!("Port {port} of `forward_out` is not forwarded")), "{elsewhere}");
        serving.cancel();
        serving.wait_for_turn_end();
    }
}

#[test]
fn network_access_opens_package_caches_but_no_programs_or_settings() {
    for world in worlds_at_both_levels() {
        world.bash("mkdir -p ~/.cargo/bin ~/.config/git; touch ~/.cargo/bin/cargo ~/.cargo/config.toml");
        let caching = ["echo x > ~/.cargo/registry/cache/x", "echo x > ~/.cargo/git/db/x"];
        assert_allowed(&world, "network", &caching);
        assert_refused(&world, "workspace", &caching);
        let planting = ["echo x >> ~/.cargo/bin/cargo", "touch ~/.cargo/bin/git", "echo x >> ~/.cargo/config.toml"];
        assert_refused(&world, "network", &planting);

        let env = json!({"env": {"CARGO_HOME": world.user_home().join(".config"), "PIP_CACHE_DIR": world.out()}});
        assert_eq!(
            super::successes(&world, env, "network", &["touch ~/.config/git/config", "touch ../out/x"]),
            [""; 0]
        );
    }
}

#[test]
fn a_workspace_keeps_its_network_to_itself_between_commands_and_outlives_its_holder() {
    let world = builder("strict").start();
    let network = |folder| {
        let call = json!({"command": "readlink /proc/self/ns/net"});
        world.run_call(json!({"repo_path": folder, "approval_policy": "yolo"}), "shell", call).ok()
    };
    let own = network(world.ws());
    assert!(own.starts_with("net:["), "{own}");
    assert_ne!(network(world.out()), own);
    assert_eq!(network(world.ws()), own);

    let ready = world.executor_descendants();
    ready.iter().for_each(|&pid| send_signal(pid, Signal::KILL));
    wait_until("the holders to die", || !ready.iter().copied().any(is_alive));
    assert!(network(world.ws()).starts_with("net:["));
}
