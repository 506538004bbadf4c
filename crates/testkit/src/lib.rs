//! A strict scripted model and a disposable installation of the real `sayso`, for tests and benchmarks.
//!
//! ```ignore
//! use sayso_testkit::*;
//!
//! let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
//! let request = world.prompt("go").wait_for_request();
//! world.kill_and_restart_daemon();
//! world.approve(&request).wait_for_turn_end();
//! assert_eq!(world.read("runs"), "x\n");
//! ```
//!
//! | To | See |
//! |---|---|
//! | say what the model does | [`Step`], [`Script`], [`Gate`] |
//! | see what the model was sent | [`Model`], [`ModelRequest`] |
//! | set up, kill and restart | [`World`], [`WorldBuilder`] |
//! | bound memory | [`MEMORY_CAP`], [`WorldBuilder::memory_cap`] |
//! | use PostgreSQL | [`Postgres`], [`WorldBuilder::on_postgres`]; `SAYSO_TEST_STORE=postgres` for every world |
//! | run several nodes | [`Cluster`] |
//! | call the API | [`Client`], which a `World` derefs to; [`Session`], [`Turn`], [`EventStream`] |
//! | try a single call | [`World::shell`], [`World::run_call`] |
//! | run Claude Code, Codex or opencode | [`RealAgent`], [`offline`] |
//! | take notifications | [`Receiver`] |
//! | run the command line | [`Cli`], [`Running`] |
//! | be an editor | [`World::editor`], [`Editor`] |
//!
//! Everything blocks, every wait panics after [`PATIENCE`], and all data is plain JSON. This crate knows none of
//! Sayso's own types, so tests check the names on the wire.

mod cli;
mod client;
mod cluster;
mod daemon;
mod editor;
mod executor;
mod model;
mod offline;
mod port;
mod postgres;
mod promises;
mod real_agent;
mod receiver;
mod session;
mod shell;
mod stream;
mod wait;
mod wire;
mod world;

pub use rustix::process::Signal;
pub use serde_json::{Value, json};

pub use self::cli::{Cli, Output, Running};
pub use self::client::{Call, Client, Response};
pub use self::cluster::Cluster;
pub use self::daemon::{is_alive, sayso_binary, send_signal};
pub use self::editor::Editor;
pub use self::model::*;
pub use self::offline::offline;
pub use self::port::Port;
pub use self::postgres::{POSTGRES_PASSWORD, Postgres};
pub use self::promises::broken_promise;
pub use self::real_agent::RealAgent;
pub use self::receiver::{Received, Receiver};
pub use self::session::{Session, Turn};
pub use self::shell::Ran;
pub use self::stream::{EventStream, Frame};
pub use self::wait::{PATIENCE, wait_for, wait_until};
pub use self::wire::Headers;
pub use self::world::{MEMORY_CAP, World, WorldBuilder};

/// The string in a JSON value. Panics on any other kind of value.
#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("expected a string, found {value}") };
    text
}

/// The items of a JSON array, and none for any other kind of value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
