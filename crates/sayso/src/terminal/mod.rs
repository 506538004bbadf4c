//! What a person sees and types. Text reaches the terminal only as a [`line::Line`], which cannot hold a character
//! that a terminal would obey or hide.

pub mod block;
pub mod call;
pub mod dialog;
pub mod field;
pub mod hidden;
pub mod keyboard;
pub mod keys;
pub mod line;
pub mod markdown;
pub mod meter;
pub mod notice;
pub mod output;
pub mod patch;
pub mod request;
pub mod screen;
pub mod signals;
pub mod table;
pub mod transcript;
pub mod typed;
pub mod words;
