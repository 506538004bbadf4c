//! What the daemon costs.

fn main() {}
