//! Tests against other people's programs. `scripts/counterparts` installs those and runs this; a missing one fails.

mod toolchains;
