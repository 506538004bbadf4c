//! Keeps what is under way for a session equal to what its committed state wants.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use sayso_core::id::{MessageId, ToolCallId};
use sayso_core::operation::background::StopAll;
use sayso_core::protocol::{CallRef, Start, ToExecutor};
use sayso_core::session::{Effect, Input, State, Transcript, wanted};
use sayso_core::tool::Action;
use tokio::task::AbortHandle;

use super::asking::Asking;
use super::executor::Link;
use super::live::Channel;
use super::look_ahead::LookAhead;
use super::{Fault, Runtime, outside};

const RETRY: Duration = Duration::from_secs(1);

pub(super) struct Effects {
    runtime: Arc<Runtime>,
    channel: Arc<Channel>,
    under_way: HashMap<Effect, UnderWay>,
}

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
    pub fn new(runtime: Arc<Runtime>, state: &State) -> Self {
        let channel = runtime.hub.channel(&state.session_id);
        channel.publish(state.seq, &[]);
        Self { runtime, channel, under_way: HashMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.under_way.is_empty()
    }

    pub fn has(&self, effect: &Effect) -> bool {
        self.under_way.contains_key(effect)
    }

    /// Takes over an inspection that was too slow to share the commit that asked for it.
    pub fn adopt(&mut self, mut look: LookAhead, state: &State) {
        let (effect, link, grants_added) = (Effect::Inspect(look.call.clone()), look.link.clone(), look.grants_added);
        let (runtime, state) = (self.runtime.clone(), state.clone());
        let task = spawn(async move {
            match look.outcome().await {
                Some(inspected) => runtime.report(&state.session_id, Input::Inspected(Box::new(inspected))),
                None => inspect(runtime, state, look.call).await,
            }
        });
        self.under_way.insert(effect, UnderWay { task, link: Some(link), grants_added });
    }

    pub fn draft(&self) -> Option<(MessageId, String)> {
        self.channel.draft_text()
    }

    /// Gives the count of grants from when the inspection began.
    pub fn end_inspection(&mut self, call: ToolCallId) -> Option<u64> {
        self.under_way.remove(&Effect::Inspect(call)).map(|ended| ended.grants_added)
    }

    pub fn reconcile(&mut self, state: &State, transcript: &Transcript) {
        let wanted = wanted(state);
        let link = self.runtime.executors.link(&state.origin.executor);
        let is_current = |used: &Arc<Link>| link.as_ref().is_some_and(|link| Arc::ptr_eq(link, used));
        self.under_way.retain(|effect, begun| wanted.contains(effect) && begun.link.as_ref().is_none_or(is_current));
        if state.step().is_none() && state.outside.run.is_none() {
            self.channel.close_draft();
        }
        outside::open_outputs(&self.channel, state);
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
        let (runtime, grants_added) = (self.runtime.clone(), self.runtime.grants_added.load(Ordering::SeqCst));
        if let Effect::AskModel(step) = effect {
            if state.must_check_context() {
                link?;
            }
            let asking = Asking::new(runtime, self.channel.clone(), state.clone(), step.clone());
            let task = self.runtime.model_threads.spawn(asking.run(transcript.room()));
            return Some(UnderWay { task: Some(task.abort_handle()), link: None, grants_added });
        }
        let link = link?.clone();
        let call_ref = |id: &ToolCallId| CallRef { session_id: state.session_id.clone(), tool_call_id: id.clone() };
        let knows = |id| Some(state.call(id)?.launch()?.incarnation == link.hello.incarnation);
        let send = |message| {
            link.send(message);
            None
        };
        let task = match effect {
            Effect::AskModel(_) => return None,
            Effect::Inspect(id) => spawn(inspect(runtime, state.clone(), id.clone())),
            Effect::Run(id) if knows(id)? || state.call(id)?.is_read() => self.run(state, call_ref(id), &link)?,
            Effect::Tell(id, key) if knows(id)? => {
                let (_, answers) = state.call(id)?.answers.iter().find(|(answered, _)| answered == key)?;
                send(ToExecutor::Answer { call: call_ref(id), key: key.clone(), answers: answers.clone() })
            }
            Effect::Stop(id) if knows(id)? => send(ToExecutor::Cancel(call_ref(id))),
            Effect::Run(_) | Effect::Tell(..) | Effect::Stop(_) => return None,
            Effect::Converse(_) => spawn(outside::converse(runtime, &self.channel, state, transcript, &link)?),
            Effect::Reply(..) | Effect::Interrupt(_) | Effect::StopRun(_) => {
                send(outside::order(effect, state, &link)?)
            }
            Effect::AwaitExecutor => return None,
            Effect::StopBackground => spawn(stop_background(runtime, state.clone(), link.clone())),
            Effect::Restore(_) => spawn(restore(runtime, state.clone(), link.clone())),
        };
        Some(UnderWay { task, link: Some(link), grants_added })
    }

    fn run(&self, state: &State, call: CallRef, link: &Arc<Link>) -> Option<Option<AbortHandle>> {
        let open = state.call(&call.tool_call_id)?;
        let launch = open.launch()?;
        self.channel.open_output(&state.origin.executor, state.turn_id()?, &call.tool_call_id);
        let mut start = Box::new(Start {
            call,
            place: self.runtime.place(&state.origin),
            action: open.action()?.clone(),
            env: state.options.env.clone(),
            target: launch.target.clone(),
            limits: launch.limits.clone(),
            mcp_server: None,
        });
        let Action::Mcp(mcp) = &start.action else {
            link.send(ToExecutor::Start(start));
            return Some(None);
        };
        // A cancel may overtake it, and then it can no longer start.
        let (runtime, origin, name, link) =
            (self.runtime.clone(), state.origin.clone(), mcp.server.clone(), link.clone());
        Some(spawn(async move {
            start.mcp_server = persist(|| runtime.mcp_server(&origin, &name)).await;
            link.send(ToExecutor::Start(start));
        }))
    }
}

fn spawn(task: impl Future<Output = ()> + Send + 'static) -> Option<AbortHandle> {
    Some(tokio::spawn(task).abort_handle())
}

/// Tries until it works, or its effect is no longer wanted.
pub(super) async fn persist<T, F: Future<Output = Result<T, Fault>>>(attempt: impl Fn() -> F) -> T {
    loop {
        match attempt().await {
            Ok(done) => return done,
            Err(Fault::ExecutorAway | Fault::Elsewhere(_)) => {}
            Err(fault) => tracing::warn!("a turn cannot go on yet: {fault}"),
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn inspect(runtime: Arc<Runtime>, state: State, call: ToolCallId) {
    let inspected = persist(|| runtime.inspect_call(&state, &call)).await;
    runtime.report(&state.session_id, Input::Inspected(Box::new(inspected)));
}

async fn stop_background(runtime: Arc<Runtime>, state: State, link: Arc<Link>) {
    if !matches!(
        link.operate(StopAll { session_id: state.session_id.clone() }).await,
        Err(Fault::ExecutorAway | Fault::Elsewhere(_))
    ) {
        runtime.report(&state.session_id, Input::BackgroundStopped);
    }
}

async fn restore(runtime: Arc<Runtime>, state: State, link: Arc<Link>) {
    let Some(restore) = &state.restoring else { return };
    let outcome = match link.operate(runtime.revert(&state, restore, false)).await {
        Ok(paths) => Ok(paths),
        Err(Fault::Executor(problem)) => Err(problem),
        Err(_) => return,
    };
    runtime.report(&state.session_id, Input::Restored { change_id: restore.change_id.clone(), outcome });
}
