//! The daemon: it stores every session's log, drives the turns, calls the models and serves the HTTP API.

pub mod home;
pub mod provider;
pub mod settings;
