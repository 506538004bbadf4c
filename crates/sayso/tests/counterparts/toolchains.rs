//! Real toolchains work inside the sandbox.
