//! Looks at a folder: a walk that reads no file, then the reading of those that the stat cache does not know.

mod capture;
mod ignores;
mod repository;
mod walk;

pub use self::capture::{capture, capture_paths};
pub use self::ignores::Matchers;
pub use self::repository::{Repository, Tracked};
pub use self::walk::{Ground, walk};
