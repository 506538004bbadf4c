//! What the HTTP API takes and gives. Requests refuse unknown fields; replies only ever gain them.

mod access;
mod decision;
mod error;
mod event;
mod session;
mod status;

pub use self::access::*;
pub use self::decision::*;
pub use self::error::*;
pub use self::event::*;
pub use self::session::*;
pub use self::status::*;
