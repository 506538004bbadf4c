//! The daemon: it stores every session's log, drives the turns, calls the models and serves the HTTP API.

mod chance;
mod clock;
pub mod database;
mod feed;
pub mod home;
mod http;
mod metrics;
mod node;
mod notify;
mod outbound;
pub mod provider;
mod runtime;
mod serve;
pub mod settings;
mod store;
mod threads;

pub use self::runtime::LOCAL;
pub use self::serve::{ServeError, ServeOptions, serve};

/// The `tracing` target of the lines for each HTTP request, turn and request for a person.
pub const ACTIVITY: &str = "activity";
