//! A push over HTTP with the person's credentials, and a pull request through the real `gh`.

use std::net::TcpStream;

use sayso_testkit::*;

use crate::python;

#[test]
fn work_is_pushed_with_a_credential_helper_and_gh_opens_one_pull_request() {
    offline(|| {
        let port = Port::reserve();
        let world = World::builder([calls_shell("echo work > new"), says("done")])
            .settings("[shell]\npass_env = ['GH_TOKEN', 'http_proxy']")
            .env("GH_TOKEN", "a-token")
            .start();
        world.bash(
            "git clone -q --bare . ../out/team/app.git; git remote add origin http://github.localhost/team/app.git",
        );
        let forge = python(&world, "forge.py").args([port.address.port().to_string()]).args([world.out()]).spawn();
        wait_until("the forge to listen", || TcpStream::connect(port.address).is_ok());
        let run = world.cli(&["run", "--worktree", "--title", "Fix it", "go"]).env("NO_PROXY", "127.0.0.1");
        run.env("http_proxy", format!("http://{}", port.address)).run().ok();

        let publish = || world.cli(&["publish", "--pr", "--branch", "topic", "--json"]).run();
        assert!(publish().expect(1).stderr.contains("credential helper"));
        world.bash(
            "git config --global credential.helper store; echo http://me:a-token@github.localhost > ~/.git-credentials",
        );
        for _ in 0..2 {
            assert_eq!(publish().json()["pr_url"], "http://github.localhost/team/app/pull/1");
        }
        assert_eq!(world.bash("git -C ../out/team/app.git show topic:new"), "work\n");
        let opened: Value =
            serde_json::from_str(&wait_for("its report", || Some(forge.stdout()).filter(|it| it.ends_with('\n'))))
                .unwrap();
        assert_eq!([&opened["title"], &opened["headRefName"], &opened["baseRefName"]], ["Fix it", "topic", "main"]);
    });
}
