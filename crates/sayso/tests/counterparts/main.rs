//! Tests against other people's programs. `scripts/counterparts` installs those and runs this; a missing one fails.

mod cluster;
mod editors;
mod far_executor;
mod llama_server;
mod mcp_servers;
mod nginx;
mod notifications;
mod openapi;
mod postgres;
mod prometheus;
mod publishing;
mod real_agents;
mod schemathesis;
mod sdks;
mod service;
mod terminal_ui;
mod toolchains;

use std::path::{Path, PathBuf};

use sayso_testkit::{Cli, World};

/// A file that lies beside these tests.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/counterparts").join(name)
}

fn python(world: &World, script: &str) -> Cli {
    Cli::new(world.command("python3")).args([fixture(script)])
}
