//! What the sandbox adds to a command.

fn main() {}
