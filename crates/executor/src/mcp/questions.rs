//! The questions that running calls have put to a person. They outlive the daemon, and end with their call.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use sayso_core::interaction::Question;
use sayso_core::protocol::{CallRef, FromExecutor};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::form::{Form, Step};
use super::lock;
use crate::service::Shared;

/// `None` is a refusal.
type Answers = Option<Vec<Vec<String>>>;

#[derive(Default)]
pub struct Questions {
    asked: AtomicU64,
    open: Mutex<BTreeMap<String, Open>>,
}

struct Open {
    call: CallRef,
    questions: Vec<Question>,
    tell: oneshot::Sender<Answers>,
}

/// Has a person fill in the form of an `elicitation/create` request, and gives the result for the server.
pub async fn elicit(shared: &Shared, call: &CallRef, server: &str, params: &Value) -> Result<Value, String> {
    let mut form = Form::new(server, params)?;
    loop {
        let Some(answers) = shared.mcp.questions.ask(shared, call, form.questions()).await else { break };
        match form.take(&answers) {
            Step::Accept(content) => return Ok(json!({"action": "accept", "content": content})),
            Step::Decline => break,
            Step::AskAgain => {}
        }
    }
    Ok(json!({"action": "decline"}))
}

impl Questions {
    async fn ask(&self, shared: &Shared, call: &CallRef, questions: Vec<Question>) -> Answers {
        let key = self.asked.fetch_add(1, Ordering::Relaxed).to_string();
        let (tell, told) = oneshot::channel();
        let open = Open { call: call.clone(), questions, tell };
        let notice = open.notice(&key);
        self.live().insert(key, open);
        shared.notify(notice);
        told.await.ok()?
    }

    pub fn answer(&self, call: &CallRef, key: &str, answers: Answers) {
        let mut open = self.live();
        if open.get(key).is_some_and(|open| open.call == *call)
            && let Some(open) = open.remove(key)
        {
            let _ = open.tell.send(answers);
        }
    }

    pub fn ask_again(&self, shared: &Shared) {
        self.live().iter().for_each(|(key, open)| shared.notify(open.notice(key)));
    }

    fn live(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, Open>> {
        let mut open = lock(&self.open);
        open.retain(|_, open| !open.tell.is_closed());
        open
    }
}

impl Open {
    fn notice(&self, key: &str) -> FromExecutor {
        FromExecutor::Question { call: self.call.clone(), key: key.to_owned(), questions: self.questions.clone() }
    }
}
