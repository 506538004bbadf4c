//! `sayso serve`: the daemon, in the foreground.

use sayso_server::ServeOptions;
use sayso_server::settings::LogFormat;

use super::Context;
use crate::failure::{Failure, Result};
use crate::log;

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on [default: 127.0.0.1:7297]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Start no executor on this machine
    #[arg(long)]
    no_executor: bool,
    /// Take a free port if the default one is taken
    #[arg(long, hide = true)]
    any_port: bool,
}

pub fn run(Args { listen, no_executor, any_port }: Args, context: &Context) -> Result {
    let home = context.home()?;
    let format = log::start(&home)?;
    sayso_server::serve(ServeOptions { home, listen, no_executor, any_port }).map_err(|fault| {
        let failure = Failure::from(fault);
        failure.report(context.json || format == LogFormat::Json);
        Failure::silent(failure.exit)
    })
}
