//! Shell commands and the processes that they start.
