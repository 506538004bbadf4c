//! What Sayso means, with no I/O, clock or randomness: the session machine, the policy, and the types that are
//! stored or sent.

pub mod agent;
pub mod api;
pub mod dial;
pub mod event;
pub mod id;
pub mod image;
pub mod interaction;
pub mod message;
pub mod nesting;
pub mod operation;
pub mod outside;
pub mod policy;
pub mod protocol;
pub mod session;
pub mod text;
pub mod time;
pub mod tool;
pub mod web;
pub mod workspace;
