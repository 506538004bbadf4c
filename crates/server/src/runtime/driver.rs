//! The loop of one session and its subagents: take an input, decide, commit, and only then act. If a commit fails,
//! nothing starts.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::OptionFuture;
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::outside::RunRef;
use sayso_core::protocol::{CallRef, ToExecutor};
use sayso_core::session::{
    Decided, Effect, Input, Inspected, State, Surroundings, deadline, decide, decide_further, is_stop_overdue,
};
use sayso_core::time::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, timeout_at};

use super::effects::Effects;
use super::loaded::Loaded;
use super::look_ahead::LookAhead;
use super::{Fault, Message, Receipting, Report, Runtime};
use crate::store::StoreError;
use crate::{chance, clock};

/// How often reports are tried again while the store is unavailable.
const RETRY: Duration = Duration::from_millis(500);

pub(super) struct Driver {
    runtime: Arc<Runtime>,
    root: SessionId,
    loaded: Loaded,
    effects: HashMap<SessionId, Effects>,
    uncommitted: VecDeque<Report>,
    retry_at: Option<Instant>,
    /// Whether the last commit's fate is still unknown.
    is_in_doubt: bool,
}

impl Driver {
    pub fn new(runtime: Arc<Runtime>, root: SessionId, loaded: Loaded) -> Self {
        Self {
            runtime,
            root,
            loaded,
            effects: HashMap::new(),
            uncommitted: VecDeque::new(),
            retry_at: None,
            is_in_doubt: false,
        }
    }

    pub async fn run(mut self, first: Message, mut messages: UnboundedReceiver<Message>) {
        let mut next = Some(first);
        loop {
            if let Some(message) = next {
                self.take(message).await;
            }
            self.commit_reports().await;
            self.act();
            if self.retry_at.is_none() && self.effects.is_empty() && self.leave(&messages) {
                return;
            }
            next = match self.retry_at {
                Some(at) => timeout_at(at, messages.recv()).await.ok().flatten(),
                None => messages.recv().await,
            };
        }
    }

    fn leave(&mut self, messages: &UnboundedReceiver<Message>) -> bool {
        let mut drivers = self.runtime.drivers();
        if !messages.is_empty() {
            return false;
        }
        drivers.mailboxes.remove(&self.root);
        drivers.shelf.put(self.root.clone(), std::mem::take(&mut self.loaded));
        true
    }

    fn act(&mut self) {
        // A node that was frozen, or cannot reach the database, may have been replaced.
        if self.loaded.fence.as_ref().is_some_and(|fence| !self.runtime.holds(fence)) {
            if self.retry_at.is_none() {
                self.look_again();
                self.retry_at = Some(Instant::now());
            }
            return;
        }
        self.reconcile(|_| true);
        self.effects.retain(|_, effects| !effects.is_empty());
        self.loaded.drop_finished_subagents();
    }

    fn reconcile(&mut self, is_meant: impl Fn(&State) -> bool) {
        for (id, state) in self.loaded.tree.iter().filter(|(_, state)| is_meant(state)) {
            let effects = self.effects.entry(id.clone()).or_insert_with(|| Effects::new(self.runtime.clone(), state));
            effects.reconcile(state, &self.loaded.transcripts[id]);
        }
    }

    async fn take(&mut self, message: Message) {
        match message {
            Message::Request { session_id, input, receipt, tell } => {
                let outcome = self.commit(&session_id, input, receipt.as_ref()).await;
                let _ = tell.send(self.runtime.vouch_for(outcome, self.loaded.fence.as_ref()).await);
            }
            Message::Report(report) => self.uncommitted.push_back(report),
            Message::StillRunning { executor, call } => self.stop_if_given_up(&executor, call).await,
        }
    }

    async fn stop_if_given_up(&mut self, executor: &str, call: CallRef) {
        let given_up = match self.commit(&call.session_id, Input::Tick, None).await {
            Ok(decided) => {
                decided.state.origin.executor != executor || decided.state.call(&call.tool_call_id).is_none()
            }
            Err(fault) => matches!(fault, Fault::NoSession),
        };
        if given_up {
            self.runtime.executors.send(executor, ToExecutor::Cancel(call));
        }
    }

    async fn commit_reports(&mut self) {
        if self.retry_at.is_some_and(|at| at > Instant::now()) {
            return;
        }
        let was_stalled = self.retry_at.take().is_some();
        while let Some(report) = self.uncommitted.pop_front() {
            match self.commit_report(&report).await {
                Ok(()) | Err(Fault::NoSession) => self.acknowledge(report),
                // The holder asks for it all again.
                Err(Fault::Elsewhere(_)) => {}
                Err(Fault::Store(fault)) if fault.is_passing() => {
                    if !was_stalled {
                        tracing::error!(session_id = %report.session_id, "the session stands still until it can be stored: {fault}");
                    }
                    self.uncommitted.push_front(report);
                    self.retry_at = Some(Instant::now() + RETRY);
                    return;
                }
                Err(fault) => {
                    tracing::error!(session_id = %report.session_id, "the session is set aside: {fault}");
                    self.let_go();
                }
            }
        }
    }

    async fn commit_report(&mut self, report: &Report) -> Result<(), Fault> {
        self.load(&report.session_id).await?;
        let own_executor = &self.loaded.tree[&report.session_id].origin.executor;
        if report.from_executor.as_ref().is_some_and(|executor| executor != own_executor) {
            return Err(Fault::NoSession);
        }
        self.commit(&report.session_id, report.input.clone(), None).await.map(drop)
    }

    fn acknowledge(&mut self, committed: Report) {
        let Report { session_id, input, from_executor } = committed;
        match (input, from_executor) {
            (Input::Finished { tool_call_id, .. }, Some(executor)) => {
                self.runtime.executors.send(&executor, ToExecutor::Ack { tool_call_id });
            }
            (Input::AgentHeard { run_id, first, frames }, Some(executor)) => {
                let state = self.loaded.tree.get(&session_id);
                let ack = super::outside::ack(state, RunRef { session_id, run_id }, first, frames.len());
                self.runtime.executors.send(&executor, ack);
            }
            (Input::Inspected(inspected), _) => {
                let effects = self.effects.get_mut(&session_id);
                let grants_then = effects.and_then(|effects| effects.end_inspection(inspected.tool_call_id.clone()));
                self.mind_new_grants(session_id, &inspected, grants_then);
            }
            _ => {}
        }
    }

    /// A grant that came during an inspection could not yet see the request that was then made.
    fn mind_new_grants(&self, session_id: SessionId, inspected: &Inspected, grants_then: Option<u64>) {
        if let Some(state) = self.loaded.tree.get(&session_id) {
            self.runtime.mind_other_nodes_grants(state, &inspected.tool_call_id, &inspected.evidence.grants);
        }
        if grants_then.is_some_and(|then| then != self.runtime.grants_added.load(Ordering::SeqCst)) {
            let runtime = self.runtime.clone();
            tokio::spawn(async move { runtime.judge_again(&session_id).await });
        }
    }

    /// A tree that is loaded in part must not be acted on.
    async fn load(&mut self, session_id: &SessionId) -> Result<(), Fault> {
        self.check_hold().await?;
        let outcome = self.loaded.load(&self.runtime.store, session_id).await;
        if !self.loaded.is_whole() {
            self.loaded = Loaded::default();
        }
        outcome
    }

    /// Whatever was loaded or begun under an earlier hold is dropped: another node may have gone on meanwhile.
    async fn check_hold(&mut self) -> Result<(), Fault> {
        let Some(cluster) = self.runtime.cluster.clone() else { return Ok(()) };
        let fence = match cluster.fence(&cluster.executor_of(&self.runtime.store, &self.root).await?) {
            Err(fault @ Fault::Elsewhere(_)) => {
                self.let_go();
                return Err(fault);
            }
            fence => Some(fence?),
        };
        if self.loaded.fence != fence {
            self.let_go();
            self.loaded.fence = fence;
        }
        if self.is_in_doubt {
            cluster.check_settled(&self.root).await?;
            self.is_in_doubt = false;
            self.runtime.wake_timers();
        }
        Ok(())
    }

    async fn commit(
        &mut self,
        id: &SessionId,
        input: Input,
        receipt: Option<&Receipting>,
    ) -> Result<Arc<Decided>, Fault> {
        self.load(id).await?;
        let now = clock::now();
        self.reconcile(|state| is_stop_overdue(state, now));
        // A request that has timed out is closed for good before a late answer is refused.
        if self.loaded.tree.values().filter_map(deadline).any(|at| at <= now) {
            self.commit_at(now, id, Input::Tick, None).await?;
        }
        self.commit_at(now, id, input, receipt).await
    }

    async fn commit_at(
        &mut self,
        now: Timestamp,
        id: &SessionId,
        input: Input,
        receipt: Option<&Receipting>,
    ) -> Result<Arc<Decided>, Fault> {
        let may_cancel = matches!(input, Input::Cancel { .. } | Input::Close { .. } | Input::Answer { .. });
        let mut decided = decide(&self.loaded.tree, id, input, self.surroundings(now, may_cancel)?)?;
        if decided.records.is_empty() && decided.relatives.is_empty() && receipt.is_none() {
            return Ok(Arc::new(decided));
        }
        let is_under_way = |effect: &Effect| self.effects.get(id).is_some_and(|effects| effects.has(effect));
        let mut look = LookAhead::begin(&self.runtime, &decided.state, is_under_way);
        let inspected = OptionFuture::from(look.as_mut().map(LookAhead::if_quick)).await.flatten();
        if let Some(inspected) = inspected.clone() {
            decided = decide_further(&self.loaded.tree, decided, inspected, self.surroundings(now, false)?)?;
        }
        let decided = Arc::new(decided);
        self.store(&decided, receipt).await?;
        match (look, inspected, self.loaded.tree.get(id)) {
            (Some(look), Some(inspected), _) => self.mind_new_grants(id.clone(), &inspected, Some(look.grants_added)),
            (Some(look), None, Some(state)) => {
                let new = || Effects::new(self.runtime.clone(), state);
                self.effects.entry(id.clone()).or_insert_with(new).adopt(look, state);
            }
            (Some(_), None, None) | (None, ..) => {}
        }
        Ok(decided)
    }

    async fn store(&mut self, decided: &Arc<Decided>, receipt: Option<&Receipting>) -> Result<(), Fault> {
        let receipt = receipt.map(|make| make(decided));
        let append = self.runtime.append(decided.clone(), receipt, self.loaded.fence.as_ref());
        match self.runtime.observed(decided, append).await {
            Ok(()) => self.committed(decided),
            // The log is not as it was thought to be: a commit that was reported as failed has reached the disk.
            Err(Fault::Store(StoreError::Conflict)) => {
                self.reload();
                return Err(StoreError::Unavailable(StoreError::Conflict.to_string()).into());
            }
            Err(fault @ Fault::Store(StoreError::Uncertain(_))) => {
                self.is_in_doubt = true;
                self.reload();
                return Err(fault);
            }
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    fn surroundings(&self, now: Timestamp, may_cancel: bool) -> Result<Surroundings, Fault> {
        let origin = &self.loaded.tree.get(&self.root).ok_or(Fault::NoSession)?.origin;
        let drafts =
            self.effects.iter().filter(|_| may_cancel).filter_map(|(id, effects)| Some((id.clone(), effects.draft()?)));
        let executor = self.runtime.executors.link(&origin.executor).map(|link| link.hello.incarnation.clone());
        // A node that has just sent the executor on must not take it for away.
        self.loaded.fence.iter().try_for_each(|fence| self.runtime.check_held(&fence.executor))?;
        Ok(Surroundings {
            now,
            ids: chance::ids(),
            executor,
            drafts: drafts.collect(),
            may_leave_sandbox: self.runtime.may_leave_sandbox(origin),
            subagents: self.runtime.subagent_limits(),
        })
    }

    fn committed(&mut self, decided: &Decided) {
        let grants =
            |record: &Record| matches!(&record.event, Event::InteractionResolved { grants, .. } if !grants.is_empty());
        let mut is_rewound = false;
        for part in decided.parts() {
            is_rewound |= self.loaded.take_in(part);
            self.runtime.hub.channel(&part.state.session_id).publish(part.state.seq, &part.records);
            if deadline(&part.state).is_some() {
                self.runtime.deadline_set.notify_one();
            }
            if part.records.iter().any(grants) {
                self.runtime.release_waiting();
            }
        }
        if is_rewound {
            self.reload();
        }
    }

    fn reload(&mut self) {
        self.let_go();
        self.look_again();
    }

    fn let_go(&mut self) {
        self.loaded = Loaded::default();
        self.effects.clear();
    }

    fn look_again(&mut self) {
        self.uncommitted.push_back(Report { session_id: self.root.clone(), input: Input::Tick, from_executor: None });
    }
}
