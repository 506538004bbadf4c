//! Keeps the reference in `docs/cli.md` the same as the program's own help. `SAYSO_UPDATE_DOCS=1` rewrites it.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::*;

const HEADING: &str = "## Reference\n";

fn help(command: &[&str]) -> String {
    let mut sayso = Command::new(sayso_binary());
    sayso.env_clear();
    Cli::new(sayso).args(command).args(["--help"]).run().ok()
}

/// The help of a command and of those under it, without what every command repeats.
fn reference(command: &[&str]) -> String {
    let help = help(command);
    let (about, rest) = help.split_once("\n\n").unwrap();
    let own = rest.split("\nGlobal options:").next().unwrap().lines().filter(|line| !line.ends_with("Print help"));
    let own = own.map(|line| line.trim_end().to_owned() + "\n").collect::<String>();
    let listed = own.split_once("Commands:\n").map_or("", |(_, list)| list.split("\n\n").next().unwrap());
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below: String =
        names.filter(|name| !["", "help"].contains(name)).map(|name| reference(&[command, &[name]].concat())).collect();
    if command.is_empty() || own.lines().next().unwrap().ends_with("<COMMAND>") {
        return below;
    }
    let own = own.trim_end().trim_end_matches("Options:").trim_end();
    format!("\n### sayso {}\n\n{about}.\n\n```text\n{own}\n```\n{below}", command.join(" "))
}

#[test]
fn the_manual_lists_every_command_as_it_is() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/cli.md");
    let manual = fs::read_to_string(&file).unwrap();
    let wanted = format!("{}{HEADING}{}", manual.split_once(HEADING).unwrap().0, reference(&[]));
    if std::env::var_os("SAYSO_UPDATE_DOCS").is_some() {
        fs::write(&file, &wanted).unwrap();
    }
    assert!(
        fs::read_to_string(&file).unwrap() == wanted,
        "docs/cli.md is stale: run this test with SAYSO_UPDATE_DOCS=1"
    );
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let world = World::builder([]).without_daemon();
    world.write("completions", world.cli(&["completions", "bash"]).run().ok());
    let complete = "source ./completions; COMP_WORDS=(sayso approve --sc); COMP_CWORD=2; _sayso sayso --sc approve; echo $COMPREPLY";
    assert_eq!(world.bash(complete), "--scope\n");
}
