//! One step with the model. If the context must first be opened anew or made smaller, that is the step's outcome,
//! and the driver then asks again.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use sayso_core::id::MessageId;
use sayso_core::message::{Context, Reply, Stop, Usage, text_of};
use sayso_core::session::{ContextChange, Input, Opening, Room, Shrink, State, Step};

use super::Runtime;
use super::effects::persist;
use super::live::Channel;
use crate::provider::{CONTEXT_FULL, Failure, Progress};
use crate::{chance, clock};

/// After this many, the last words alone do not fit.
const MAX_SHRINKS_IN_A_ROW: u32 = 3;

pub(super) struct Asking {
    runtime: Arc<Runtime>,
    channel: Arc<Channel>,
    state: State,
    step: Step,
    message_id: MessageId,
    is_waiting: bool,
}

impl Asking {
    pub fn new(runtime: Arc<Runtime>, channel: Arc<Channel>, state: State, step: Step) -> Self {
        let is_waiting = state.waiting().is_some();
        Self { runtime, channel, state, step, message_id: chance::ids().fresh(), is_waiting }
    }

    /// `room` is dropped before the report, so that the transcript grows in place instead of being copied.
    pub async fn run(mut self, room: Room) {
        let outcome = AssertUnwindSafe(self.take_step(room)).catch_unwind().await.unwrap_or_else(|_| {
            let message = "Sayso failed while it asked the model; the daemon's log has more".to_owned();
            Err(Failure { code: "internal".to_owned(), message })
        });
        let input = outcome.unwrap_or_else(|Failure { code, message }| {
            tracing::warn!(session_id = %self.state.session_id, code, "the model gave no reply: {message:?}");
            Input::ModelFailed { step: self.step, code, message }
        });
        self.runtime.report(&self.state.session_id, input);
    }

    async fn take_step(&mut self, room: Room) -> Result<Input, Failure> {
        self.runtime.await_capacity(&self.state).await;
        let step = self.step.clone();
        let changed = |change| Input::ContextChanged { step: step.clone(), change };
        if let Some(opening) = self.new_opening().await {
            return Ok(changed(ContextChange::Open(opening)));
        }
        let known = self.runtime.models.facts(self.state.model_in_use()).context_window;
        let window = self.state.context.window.map_or(known, |learnt| learnt.min(known));
        let shrinks = self.state.shrinks_in_a_row();
        if self.state.context.compaction_requested {
            let Some(shrink) = room.shrink_all() else {
                return Ok(changed(ContextChange::Failed("there is nothing to compact yet".to_owned())));
            };
            let change = self.shrink(&room, shrink, window, None).await;
            return Ok(changed(change.unwrap_or_else(|failure| ContextChange::Failed(failure.message))));
        }
        if shrinks == 0
            && room.is_nearly_full(window)
            && let Some(shrink) = room.shrink(window)
        {
            return self.shrink(&room, shrink, window, None).await.map(changed);
        }
        let failure = match self.ask(&room.context, true).await {
            Ok(reply) => return Ok(Input::ModelReplied { step, message_id: self.message_id.clone(), reply }),
            Err(failure) if failure.code == CONTEXT_FULL && shrinks < MAX_SHRINKS_IN_A_ROW => failure,
            Err(failure) => return Err(failure),
        };
        let window = room.window_after_refusal(window);
        let shrink = room.shrink(window).filter(|_| shrinks == 0).or(room.shrink_all()).ok_or(failure)?;
        self.shrink(&room, shrink, window, Some(window)).await.map(changed)
    }

    async fn new_opening(&self) -> Option<Opening> {
        let (runtime, state) = (&self.runtime, &self.state);
        if !state.must_check_context() {
            return None;
        }
        let mut provisions = persist(|| runtime.provisions(state)).await;
        // A subagent's parent has been told already.
        for warning in provisions.warnings.drain(..).filter(|_| state.parent.is_none()) {
            runtime.report(&state.session_id, Input::Warn { code: "left_out".to_owned(), message: warning });
        }
        let (facts, max_depth) = (runtime.models.facts(&state.options.model), runtime.subagent_limits().max_depth);
        let opening = Opening::new(state, provisions, facts.apply_patch, max_depth, clock::now());
        let is_resized = state.context.stated_window.is_some_and(|stated| stated != facts.context_window);
        (is_resized || state.context.key.as_ref() != Some(&opening.key))
            .then_some(Opening { window: Some(facts.context_window), ..opening })
    }

    async fn shrink(
        &mut self,
        room: &Room,
        how: Shrink,
        window: u64,
        learnt: Option<u64>,
    ) -> Result<ContextChange, Failure> {
        let before = match how {
            Shrink::Trim(before) => return Ok(ContextChange::Trim { before, window: learnt }),
            Shrink::Summarise(before) => before,
        };
        let mut usage = Usage::default();
        let mut cause = "the model wrote no summary".to_owned();
        for request in room.summary_requests(before, window) {
            match self.ask(&request, false).await {
                Ok(reply) => {
                    usage += reply.usage;
                    let summary = text_of(&reply.blocks);
                    // One that makes calls has gone on with the work instead.
                    if !summary.trim().is_empty() && reply.stop != Stop::Refusal && !reply.has_calls() {
                        let text = room.around_summary(&summary, before, window);
                        return Ok(ContextChange::Summary { before, text, window: learnt, usage });
                    }
                }
                Err(failure) if failure.code == CONTEXT_FULL => cause = failure.message,
                Err(failure) => return Err(failure),
            }
        }
        Err(Failure {
            code: CONTEXT_FULL.to_owned(),
            message: format!("the conversation could not be summarised: {cause}"),
        })
    }

    async fn ask(&mut self, context: &Context, is_shown: bool) -> Result<Reply, Failure> {
        let (runtime, model, mid_turn) =
            (self.runtime.clone(), self.state.model_in_use().to_owned(), self.step.number > 0);
        runtime.models.ask(&model, context, mid_turn, &mut |progress| self.on(progress, is_shown)).await
    }

    fn on(&mut self, progress: Progress<'_>, is_shown: bool) {
        let waiting = match progress {
            Progress::Attempt => {
                self.message_id = chance::ids().fresh();
                if let Some(turn_id) = self.step.turn_id.as_ref().filter(|_| is_shown) {
                    self.channel.open_draft(turn_id, &self.message_id);
                }
                None
            }
            Progress::Text(text) => return self.channel.extend_draft(&self.message_id, text, ""),
            Progress::Thinking(thinking) => return self.channel.extend_draft(&self.message_id, "", thinking),
            Progress::Waiting(waiting) => Some(waiting),
        };
        if std::mem::replace(&mut self.is_waiting, waiting.is_some()) || waiting.is_some() {
            self.runtime.report(&self.state.session_id, Input::ModelWaiting { step: self.step.clone(), waiting });
        }
    }
}
