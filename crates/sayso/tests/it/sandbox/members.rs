//! A member's commands read their own project and the toolchains, and leave the user's files and caches alone.

use sayso_testkit::*;

use super::{CONFINED, builder, output_in, worlds_at_both_levels};

const ROOTS: &str = "[workspaces]\nroots = ['{root}/ws']\n";

fn members_session(world: &World, mut fields: Value) -> Session {
    fields["approval_policy"] = json!("yolo");
    world.as_caller("mia", "member").create_session(fields)
}

#[test]
fn a_member_reads_the_project_and_the_toolchains_but_nobodys_files() {
    for world in worlds_at_both_levels() {
        let elsewhere = tempfile::NamedTempFile::new_in("/tmp").unwrap();
        std::fs::write(&elsewhere, "machine\n").unwrap();
        std::fs::set_permissions(&elsewhere, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
        let open = ["../above", "~/.cargo/bin/tool", "~/.rustup/toolchain", "~/shared/data"];
        let closed =
            ["~/notes", "~/.npmrc", "~/.cargo/credentials.toml", "~/.npm/_cacache/x", "~/.nvm/x", "../../out/f"];
        let files = [&open[..], &closed].concat().join(" ");
        world
            .bash(&format!("mkdir part; cd part; for f in {files}; do mkdir -p ${{f%/*}}; echo ${{f##*/}} > $f; done"));
        world.write_settings(&format!("{ROOTS}[sandbox]\nreadable = ['~/shared']\nhidden = ['~/.nvm']"));
        let session = members_session(&world, json!({"repo_path": world.ws().join("part")}));
        let script =
            format!("cat {files} {} 2>/dev/null; touch ~/.rustup/new 2>/dev/null; true", elsewhere.path().display());
        for access in CONFINED {
            assert_eq!(output_in(&world, &session, access, &script), "above\ntool\ntoolchain\ndata\n");
        }
        assert!(!world.exists("../home/.rustup/new"));

        world.write_settings(&format!("{ROOTS}[members]\nallow_full_access = true"));
        assert_eq!(output_in(&world, &session, "workspace", "cat ~/notes"), "notes\n");
    }
}

#[test]
fn a_member_commits_in_every_kind_of_workspace() {
    for world in worlds_at_both_levels() {
        world.write_settings(ROOTS);
        for kind in ["direct", "worktree", "clone"] {
            let session = members_session(&world, json!({"repo_path": world.ws(), "workspace": kind}));
            let commit =
                "echo $RANDOM >> file; git add file; git commit -qm Work 2>/dev/null && git log -1 --format=%s";
            assert_eq!(output_in(&world, &session, "workspace", commit), "Work\n", "{kind}");
        }
    }
}

#[test]
fn a_members_caches_are_private_wherever_the_environment_points() {
    for world in worlds_at_both_levels() {
        world.bash("mkdir -p ~/.cargo/bin ~/.cargo/registry/cache; touch ~/.cargo/bin/cargo ~/.cargo/bin/npm");
        let session = members_session(&world, json!({"env": {"npm_config_cache": world.out().join("worktrees")}}));
        let download = "touch ~/.cargo/registry/cache/new 2>/dev/null
                        for d in $CARGO_HOME $npm_config_cache; do mkdir -p $d/_logs && echo kept > $d/_logs/new; done";
        assert_eq!(output_in(&world, &session, "network", download), "");
        let read = "cat $CARGO_HOME/_logs/new $npm_config_cache/_logs/new";
        assert_eq!(output_in(&world, &session, "workspace", read), "kept\nkept\n");
        assert_eq!(world.bash("ls -A ../out; find ~ -name new"), "");
    }
}

#[test]
fn the_projects_rules_hold_for_a_member_after_its_repository_is_broken() {
    let world = builder("strict").settings(ROOTS).start();
    world.bash("mkdir part");
    world.write(".sayso/config.toml", "[policy]\ndeny = ['shell(bash *)']");
    let session = members_session(&world, json!({"repo_path": world.ws().join("part")}));
    world.bash("rm .git/HEAD");
    assert!(output_in(&world, &session, "workspace", "echo ran").contains("deny rule"));
}

#[test]
fn a_repository_of_dotfiles_does_not_give_a_member_the_home_folder() {
    for world in worlds_at_both_levels() {
        world.bash("git init -q ~; mkdir ~/work; echo private > ~/notes");
        world.write_settings("[workspaces]\nroots = ['{root}/home/work']");
        let session = members_session(&world, json!({"repo_path": world.user_home().join("work")}));
        assert_eq!(output_in(&world, &session, "workspace", "cat ~/notes ~/.git/HEAD 2>/dev/null; echo ran"), "ran\n");
    }
}
