//! Brings a session's changes into a folder of the person's own. The server is not trusted with the disk: every path is
//! checked, every content is staged and matched with its checksum, and only then is the folder touched.

pub mod changes;
pub mod folder;
pub mod merge;
pub mod plan;
