//! `sayso completions`: a script that teaches a shell the commands and their flags.

use clap::CommandFactory;

use crate::failure::Result;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "sayso", &mut script);
    output::print_raw(&script)
}
