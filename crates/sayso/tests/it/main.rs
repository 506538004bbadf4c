//! Tests of the built program. They need only git and bash.

mod cli;
mod commands;
mod crashes;
mod demo;
mod executor;
mod files;
mod grants;
mod http;
mod model_streams;
mod owners;
mod requests;
mod rules;
mod sandbox;
mod settings;
mod streams;
