//! Starts MCP servers and calls their tools. A server's failure is its own calls' alone, and no call is ever repeated.
//! The `rmcp` crate is known only to `connection`, `stdio` and `http`.

mod call;
mod catalogue;
mod connection;
mod dialect;
mod form;
mod http;
mod pool;
mod project_file;
mod questions;
mod recipe;
mod result;
mod stdio;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::operation::Operation;
use sayso_core::operation::mcp::{Describe, Dismiss, McpServer, Permitted, ReadEntries};
use sayso_core::protocol::{CallRef, Place};
use serde_json::Value;

pub use self::call::run;
pub use self::form::{Form, Step};
use crate::files::Reach;
use crate::knowledge::Project;
use crate::operations::{self, Replied, unknown};
use crate::service::Shared;

/// The largest message that a server may send.
const MAX_MESSAGE_BYTES: usize = 16 * 1024 * 1024;

pub async fn serve(shared: Arc<Shared>, name: &str, body: Value) -> Replied {
    match name {
        ReadEntries::NAME => {
            let read =
                move |ReadEntries { place }| Ok(project_file::read(&Project::new(&Reach::new(&shared.state, &place))));
            operations::run_blocking(body, read).await
        }
        Describe::NAME => {
            operations::run::<Describe>(body, async move |asked| Ok(pool::describe(&shared, asked).await)).await
        }
        Dismiss::NAME => {
            let dismiss = async move |asked| {
                shared.mcp.pool.dismiss(&asked);
                Ok(())
            };
            operations::run::<Dismiss>(body, dismiss).await
        }
        _ => Err(unknown(name)),
    }
}

/// A server with its variables filled in, for an outside agent to start.
pub fn filled(permitted: &Permitted, place: &Place, session: &BTreeMap<String, String>) -> Result<McpServer, String> {
    recipe::Recipe::new(permitted, place, session).map(|recipe| recipe.server)
}

#[derive(Default)]
pub struct Servers {
    pool: pool::Pool,
    questions: questions::Questions,
}

impl Servers {
    /// Passes a person's answers, or their refusal, to the server that asked. A repeat is harmless.
    pub fn answer(&self, call: &CallRef, key: &str, answers: Option<Vec<Vec<String>>>) {
        self.questions.answer(call, key, answers);
    }

    /// A daemon has attached: open questions must be put to it again.
    pub fn ask_again(&self, shared: &Shared) {
        self.questions.ask_again(shared);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
