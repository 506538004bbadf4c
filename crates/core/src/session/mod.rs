//! A session is its log. [`decide`] turns an input into events, [`State::apply`] folds them, and [`wanted`] says
//! what should be under way. Nothing here knows whether it runs live or after a crash.

mod apply;
mod decide;
mod decision_log;
mod history;
mod outside;
mod provisions;
mod room;
mod state;
mod system_prompt;
mod transcript;
mod tree;
mod turn;
mod wanted;

pub use self::decide::{
    ContextChange, Decided, Evidence, Input, Inspected, Refusal, Said, SubagentLimits, Surroundings, create, fork,
    grantable,
};
pub use self::history::{History, Rewinds};
pub use self::outside::{Outside, Run, Words};
pub use self::provisions::Provisions;
pub use self::room::{Room, Shrink};
pub use self::state::{Life, State, Step};
pub use self::system_prompt::Opening;
pub use self::transcript::Transcript;
pub use self::tree::{Tree, decide, decide_further};
pub use self::turn::{Call, Phase};
pub use self::wanted::{Effect, deadline, is_stop_overdue, wanted};
