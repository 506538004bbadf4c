//! Keeps what is under way for a session equal to what its committed state wants.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use sayso_core::id::{MessageId, SessionId, ToolCallId};
use sayso_core::message::Context;
use sayso_core::protocol::{CallRef, Start, ToExecutor};
use sayso_core::session::{Effect, Input, State, Step, Transcript, wanted};
use tokio::task::AbortHandle;

use super::executor::Link;
use super::live::Channel;
use super::{Fault, Runtime};
use crate::chance;
use crate::provider::Progress;

pub(super) struct Effects {
    runtime: Arc<Runtime>,
    channel: Arc<Channel>,
    under_way: HashMap<Effect, UnderWay>,
}

#[derive(Default)]
struct UnderWay {
    task: Option<AbortHandle>,
    /// The link that it went over. On any other it must be sent again.
    link: Option<Arc<Link>>,
    grants_added: u64,
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

impl Effects {
    pub fn new(runtime: Arc<Runtime>, channel: Arc<Channel>) -> Self {
        Self { runtime, channel, under_way: HashMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.under_way.is_empty()
    }

    pub fn clear(&mut self) {
        self.under_way.clear();
    }

    /// Gives the count of grants from when the inspection began.
    pub fn end_inspection(&mut self, call: ToolCallId) -> Option<u64> {
        self.under_way.remove(&Effect::Inspect(call)).map(|ended| ended.grants_added)
    }

    pub fn reconcile(&mut self, state: &State, transcript: &Transcript) {
        let wanted = wanted(state);
        let link = self.runtime.executors.link(crate::runtime::LOCAL);
        let is_current = |used: &Arc<Link>| link.as_ref().is_some_and(|link| Arc::ptr_eq(link, used));
        self.under_way.retain(|effect, begun| wanted.contains(effect) && begun.link.as_ref().is_none_or(is_current));
        if state.step().is_none() {
            self.channel.close_draft();
        }
        for effect in wanted {
            if !self.under_way.contains_key(&effect)
                && let Some(begun) = self.begin(&effect, state, transcript, link.as_ref())
            {
                self.under_way.insert(effect, begun);
            }
        }
    }

    /// Nothing, if it needs an executor that is not there. The session is woken when one comes.
    fn begin(
        &self,
        effect: &Effect,
        state: &State,
        transcript: &Transcript,
        link: Option<&Arc<Link>>,
    ) -> Option<UnderWay> {
        let call_ref = |id: &ToolCallId| CallRef { session_id: state.session_id.clone(), tool_call_id: id.clone() };
        let mut begun = UnderWay::default();
        match effect {
            Effect::AskModel(step) => {
                let asking = Asking {
                    runtime: self.runtime.clone(),
                    channel: self.channel.clone(),
                    session_id: state.session_id.clone(),
                    step: step.clone(),
                    message_id: chance::ids().fresh(),
                    is_waiting: state.waiting().is_some(),
                };
                let task = tokio::spawn(asking.run(state.model_in_use().to_owned(), transcript.context()));
                begun.task = Some(task.abort_handle());
                return Some(begun);
            }
            Effect::Inspect(id) => {
                link?;
                begun.grants_added = self.runtime.grants_added.load(Ordering::SeqCst);
                begun.task =
                    Some(tokio::spawn(inspect(self.runtime.clone(), state.clone(), id.clone())).abort_handle());
            }
            Effect::Run(id) => {
                let call = state.call(id)?;
                let launch = call.launch()?;
                let link = link.filter(|link| link.hello.incarnation == launch.incarnation || call.is_read())?;
                self.channel.open_output(state.turn_id()?, id);
                link.send(ToExecutor::Start(Box::new(Start {
                    call: call_ref(id),
                    place: self.runtime.place(&state.origin),
                    action: call.action()?.clone(),
                    env: state.options.env.clone(),
                    target: launch.target.clone(),
                    limits: launch.limits.clone(),
                    mcp_server: None,
                })));
            }
            Effect::Stop(id) => {
                let launch = state.call(id)?.launch()?;
                link.filter(|link| link.hello.incarnation == launch.incarnation)?
                    .send(ToExecutor::Cancel(call_ref(id)));
            }
        }
        begun.link = link.cloned();
        Some(begun)
    }
}

async fn inspect(runtime: Arc<Runtime>, state: State, call: ToolCallId) {
    loop {
        match runtime.inspect_call(&state, &call).await {
            Ok(inspected) => return runtime.report(&state.session_id, Input::Inspected(Box::new(inspected))),
            Err(Fault::ExecutorAway) => {}
            Err(fault) => tracing::warn!(session = %state.session_id, "a call cannot be judged yet: {fault}"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// One request to the model, through all of its attempts.
struct Asking {
    runtime: Arc<Runtime>,
    channel: Arc<Channel>,
    session_id: SessionId,
    step: Step,
    message_id: MessageId,
    is_waiting: bool,
}

impl Asking {
    async fn run(mut self, model: String, context: Arc<Context>) {
        let (runtime, step) = (self.runtime.clone(), self.step.clone());
        let mut progress = |progress: Progress<'_>| self.on(progress);
        let outcome =
            AssertUnwindSafe(runtime.models.ask(&model, &context, step.number > 0, &mut progress)).catch_unwind().await;
        // With this handle gone, the transcript grows in place instead of being copied.
        drop(context);
        let input = match outcome {
            Ok(Ok(reply)) => Input::ModelReplied { step, message_id: self.message_id, reply },
            Ok(Err(failure)) => {
                tracing::warn!(session = %self.session_id, code = failure.code, "the turn failed: {:?}", failure.message);
                Input::ModelFailed { step, code: failure.code, message: failure.message }
            }
            Err(_) => {
                let message = "Sayso failed while it read the model's reply; the daemon's log has more".to_owned();
                Input::ModelFailed { step, code: "internal".to_owned(), message }
            }
        };
        runtime.report(&self.session_id, input);
    }

    fn on(&mut self, progress: Progress<'_>) {
        let waiting = match progress {
            Progress::Attempt => {
                self.message_id = chance::ids().fresh();
                self.channel.open_draft(&self.step.turn_id, &self.message_id);
                None
            }
            Progress::Text(text) => return self.channel.extend_draft(&self.message_id, text, ""),
            Progress::Thinking(thinking) => return self.channel.extend_draft(&self.message_id, "", thinking),
            Progress::Waiting(waiting) => Some(waiting),
        };
        if std::mem::replace(&mut self.is_waiting, waiting.is_some()) || waiting.is_some() {
            self.runtime.report(&self.session_id, Input::ModelWaiting { step: self.step.clone(), waiting });
        }
    }
}
