//! A workspace for tests.
