//! What the HTTP API takes and gives. Requests refuse unknown fields; replies only ever gain them.

mod access;
mod agent;
mod checkpoint;
mod command;
mod database;
mod decision;
mod error;
mod event;
mod executor;
mod extension;
mod model;
mod notify;
mod pairing;
mod review;
mod session;
mod status;
mod usage;
mod workspace;

pub use self::access::*;
pub use self::agent::*;
pub use self::checkpoint::*;
pub use self::command::*;
pub use self::database::*;
pub use self::decision::*;
pub use self::error::*;
pub use self::event::*;
pub use self::executor::*;
pub use self::extension::*;
pub use self::model::*;
pub use self::notify::*;
pub use self::pairing::*;
pub use self::review::*;
pub use self::session::*;
pub use self::status::*;
pub use self::usage::*;
pub use self::workspace::*;
