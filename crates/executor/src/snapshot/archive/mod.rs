//! Packs and unpacks the `.tar.gz` archives that carry a workspace's files, for executors and clients alike.

mod pack;
mod repository;
#[cfg(test)]
mod tests;
mod unpack;

pub(super) use self::pack::Packer;
pub use self::pack::{Packed, pack};
pub use self::unpack::unpack;
pub(super) use self::unpack::{Source, unpack_from};
