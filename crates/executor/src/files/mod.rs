//! How the executor reaches files: where a path really leads, what no tool may touch, and opening and replacing safely.

pub mod batch;
mod open;
mod reach;
mod replace;
mod resolve;

pub use self::open::{open_file, open_in, open_parent, read_small};
pub use self::reach::{Reach, StateFolders};
pub use self::replace::{create, replace};
pub use self::resolve::{Resolved, resolve};
