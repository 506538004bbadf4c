//! A session is its log. [`decide`] turns an input into events, [`State::apply`] folds them, and [`wanted`] says
//! what should be under way. Nothing here knows whether it runs live or after a crash.

mod apply;
mod decide;
mod decision_log;
mod provisions;
mod state;
mod system_prompt;
mod transcript;
mod wanted;

pub use self::decide::{Decided, Evidence, Input, Inspected, Refusal, Surroundings, create, decide, grantable};
pub use self::provisions::Provisions;
pub use self::state::{Call, Life, Phase, State, Step};
pub use self::transcript::Transcript;
pub use self::wanted::{Effect, deadline, wanted};
