//! One session's loop: take an input, decide, commit, and only then act. If a commit fails, nothing starts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use sayso_core::event::{Event, Record};
use sayso_core::id::{SessionId, ToolCallId};
use sayso_core::protocol::{CallRef, ToExecutor};
use sayso_core::session::{Decided, Input, State, Surroundings, Transcript, deadline, decide};
use sayso_core::time::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, timeout_at};

use super::effects::Effects;
use super::live::Channel;
use super::{Fault, Message, Receipting, Runtime};
use crate::store::{Span, StoreError};
use crate::{chance, clock};

/// How often reports are tried again while the store is unavailable.
const RETRY: Duration = Duration::from_millis(500);

pub(super) struct Driver {
    runtime: Arc<Runtime>,
    session_id: SessionId,
    channel: Arc<Channel>,
    state: Option<State>,
    transcript: Transcript,
    effects: Effects,
    uncommitted: VecDeque<Input>,
    retry_at: Option<Instant>,
}

impl Driver {
    pub fn new(runtime: Arc<Runtime>, session_id: SessionId) -> Self {
        let channel = runtime.hub.channel(&session_id);
        Self {
            effects: Effects::new(runtime.clone(), channel.clone()),
            runtime,
            session_id,
            channel,
            state: None,
            transcript: Transcript::default(),
            uncommitted: VecDeque::new(),
            retry_at: None,
        }
    }

    pub async fn run(mut self, first: Message, mut messages: UnboundedReceiver<Message>) {
        let mut next = Some(first);
        loop {
            if let Some(message) = next {
                self.take(message).await;
            }
            self.commit_reports().await;
            if let Some(state) = &self.state {
                self.effects.reconcile(state, &self.transcript);
            }
            next = match self.retry_at {
                Some(at) => timeout_at(at, messages.recv()).await.ok().flatten(),
                None if self.effects.is_empty() && self.leave(&messages) => return,
                None => messages.recv().await,
            };
        }
    }

    fn leave(&self, messages: &UnboundedReceiver<Message>) -> bool {
        let mut drivers = self.runtime.drivers();
        messages.is_empty() && drivers.remove(&self.session_id).is_some()
    }

    async fn take(&mut self, message: Message) {
        match message {
            Message::Request { input, receipt, tell } => {
                let outcome = self.commit(input, receipt.as_ref()).await;
                let _ = tell.send(outcome);
            }
            Message::Report(Input::Tick) if !self.uncommitted.is_empty() => {}
            Message::Report(input) => self.uncommitted.push_back(input),
            Message::StillRunning(tool_call_id) => self.stop_if_given_up(tool_call_id).await,
        }
    }

    async fn stop_if_given_up(&mut self, tool_call_id: ToolCallId) {
        let given_up = match self.commit(Input::Tick, None).await {
            Ok(decided) => decided.state.call(&tool_call_id).is_none(),
            Err(fault) => matches!(fault, Fault::NoSession),
        };
        if given_up {
            self.runtime.executors.send(
                crate::runtime::LOCAL,
                ToExecutor::Cancel(CallRef { session_id: self.session_id.clone(), tool_call_id }),
            );
        }
    }

    async fn commit_reports(&mut self) {
        if self.retry_at.is_some_and(|at| at > Instant::now()) {
            return;
        }
        self.retry_at = None;
        while let Some(input) = self.uncommitted.pop_front() {
            match self.commit(input.clone(), None).await {
                Ok(_) | Err(Fault::NoSession) => self.acknowledge(input),
                Err(Fault::Store(StoreError::Unavailable(_))) => {
                    self.uncommitted.push_front(input);
                    self.retry_at = Some(Instant::now() + RETRY);
                    return;
                }
                Err(fault) => {
                    tracing::error!(session = %self.session_id, "the session is set aside: {fault}");
                    self.state = None;
                    self.effects.clear();
                }
            }
        }
    }

    fn acknowledge(&mut self, committed: Input) {
        match committed {
            Input::Finished { tool_call_id, .. } => {
                self.runtime.executors.send(crate::runtime::LOCAL, ToExecutor::Ack { tool_call_id })
            }
            Input::Inspected(inspected) => {
                // A grant that came meanwhile could not yet see the request that was just made.
                let grants_then = self.effects.end_inspection(inspected.tool_call_id);
                if grants_then.is_some_and(|then| then != self.runtime.grants_added.load(Ordering::SeqCst)) {
                    let (runtime, session_id) = (self.runtime.clone(), self.session_id.clone());
                    tokio::spawn(async move { runtime.judge_again(&session_id).await });
                }
            }
            _ => {}
        }
    }

    async fn commit(&mut self, input: Input, receipt: Option<&Receipting>) -> Result<Arc<Decided>, Fault> {
        let now = clock::now();
        // A request that has timed out is closed for good before a late answer is refused.
        if deadline(self.load().await?).is_some_and(|at| at <= now) {
            self.commit_at(now, Input::Tick, None).await?;
        }
        self.commit_at(now, input, receipt).await
    }

    async fn commit_at(
        &mut self,
        now: Timestamp,
        input: Input,
        receipt: Option<&Receipting>,
    ) -> Result<Arc<Decided>, Fault> {
        let runtime = self.runtime.clone();
        let ends_turn = matches!(input, Input::Cancel { .. } | Input::Close { .. });
        let draft = ends_turn.then(|| self.channel.draft_text()).flatten();
        let state = self.load().await?;
        let around = Surroundings {
            now,
            ids: chance::ids(),
            executor: runtime.executors.link(crate::runtime::LOCAL).map(|link| link.hello.incarnation.clone()),
            draft,
            may_leave_sandbox: runtime.may_leave_sandbox(&state.origin),
        };
        let decided = Arc::new(decide(state, input, around)?);
        if decided.records.is_empty() && receipt.is_none() {
            return Ok(decided);
        }
        match runtime.store.append(decided.clone(), receipt.map(|make| make(&decided))).await {
            Ok(()) => self.committed(&decided),
            // The log is not as it was thought to be: a commit that was reported as failed has reached the disk.
            Err(StoreError::Conflict) => {
                self.state = None;
                return Err(StoreError::Unavailable(StoreError::Conflict.to_string()).into());
            }
            Err(fault) => return Err(fault.into()),
        }
        Ok(decided)
    }

    fn committed(&mut self, decided: &Decided) {
        decided.records.iter().for_each(|record| self.transcript.apply(record));
        self.state = Some(decided.state.clone());
        self.channel.publish(decided.state.seq, &decided.records);
        if deadline(&decided.state).is_some() {
            self.runtime.deadline_set.notify_one();
        }
        let grants =
            |record: &Record| matches!(&record.event, Event::InteractionResolved { grants, .. } if !grants.is_empty());
        if decided.records.iter().any(grants) {
            self.runtime.release_waiting();
        }
    }

    async fn load(&mut self) -> Result<&State, Fault> {
        let state = match self.state.take() {
            Some(state) => state,
            None => self.replay().await?,
        };
        Ok(self.state.insert(state))
    }

    async fn replay(&mut self) -> Result<State, Fault> {
        let (mut state, mut transcript) = (None::<State>, Transcript::default());
        let mut more = true;
        while more {
            let mut seq = state.as_ref().map_or(0, |state| state.seq);
            let records;
            (records, more) = self.runtime.store.records(&self.session_id, Span::after(seq)).await?;
            for record in &records {
                seq += 1;
                match &mut state {
                    Some(state) => state.apply(record),
                    None => state = State::open(self.session_id.clone(), record),
                }
                if record.seq != seq || state.is_none() {
                    return Err(StoreError::Unreadable(format!("event {seq} is missing")).into());
                }
                transcript.apply(record);
            }
        }
        let state = state.ok_or(Fault::NoSession)?;
        self.transcript = transcript;
        self.channel.publish(state.seq, &[]);
        Ok(state)
    }
}
