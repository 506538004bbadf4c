//! The policy, judged through its public functions.

mod against_bash;
mod commands;
mod files;
mod grants;
mod import;
mod limits;
mod outside;
mod rules;
mod scripts;
mod setting;
