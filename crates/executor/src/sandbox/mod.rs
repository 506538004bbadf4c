//! The limits that a command runs under.
