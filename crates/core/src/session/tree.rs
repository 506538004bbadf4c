//! Decides for a session and its subagents as one. Whatever an input sets off across their logs is one commit, so a
//! child is made, heard and collected exactly once, whenever a crash comes.

use std::collections::{BTreeMap, VecDeque};

use super::decide::{Decided, Input, Inspected, Kin, Refusal, Said, Surroundings, decide_alone, subagent};
use super::state::State;
use crate::api::SessionPatch;
use crate::event::{Event, Record};
use crate::id::SessionId;
use crate::interaction::{Answer, DeciderKind};
use crate::text::head_and_tail;

const FEEDBACK_BYTES: usize = 16 * 1024;

/// A root, the subagents that are at work below it, and any other of its sessions that has something under way.
pub type Tree = BTreeMap<SessionId, State>;

pub fn decide(tree: &Tree, session_id: &SessionId, input: Input, around: Surroundings) -> Result<Decided, Refusal> {
    let mut round = Round { tree, around, decided: BTreeMap::new(), due: VecDeque::new() };
    let state = tree.get(session_id).ok_or(Refusal::Closed)?;
    match &input {
        Input::Tick => round.due.extend(tree.keys().filter(|id| *id != session_id).map(|id| (id.clone(), Input::Tick))),
        Input::Steer { said, by } => round.due.extend(state.pending().map(|asked| {
            let feedback = Some(head_and_tail(&said.text, FEEDBACK_BYTES).into_owned());
            let answer = Answer { approved: Some(false), feedback, ..Answer::default() };
            let interaction_id = asked.interaction_id.clone();
            (asked.session_id.clone(), Input::Answer { interaction_id, answer, by: by.clone() })
        })),
        _ => {}
    }
    round.play(session_id, input)
}

/// Adds a verdict to what has been decided for the call's session and is not yet committed.
pub fn decide_further(
    tree: &Tree,
    mut earlier: Decided,
    inspected: Inspected,
    around: Surroundings,
) -> Result<Decided, Refusal> {
    let session_id = earlier.state.session_id.clone();
    let parts = std::mem::take(&mut earlier.relatives).into_iter().chain([earlier]);
    let decided = parts.map(|part| (part.state.session_id.clone(), part)).collect();
    Round { tree, around, decided, due: VecDeque::new() }.play(&session_id, Input::Inspected(Box::new(inspected)))
}

struct Round<'a> {
    tree: &'a Tree,
    around: Surroundings,
    decided: BTreeMap<SessionId, Decided>,
    due: VecDeque<(SessionId, Input)>,
}

impl Round<'_> {
    fn play(mut self, session_id: &SessionId, input: Input) -> Result<Decided, Refusal> {
        self.take(session_id, input)?;
        while let Some((relative, input)) = self.due.pop_front() {
            // A relative that has moved on meanwhile has nothing more to do with it.
            let _ = self.take(&relative, input);
        }
        let own = self.decided.remove(session_id).ok_or(Refusal::Closed)?;
        let relatives = self.decided.into_values().filter(|relative| !relative.records.is_empty()).collect();
        Ok(Decided { relatives, ..own })
    }

    fn take(&mut self, session_id: &SessionId, input: Input) -> Result<(), Refusal> {
        let so_far = self.decided.get(session_id).map(|decided| &decided.state);
        let before = so_far.or(self.tree.get(session_id)).ok_or(Refusal::Closed)?.clone();
        let next = decide_alone(&before, input, &mut self.around)?;
        let mut state = before;
        for record in &next.records {
            self.follow(&state, record);
            state.apply(record);
        }
        match self.decided.get_mut(session_id) {
            Some(so_far) => {
                so_far.records.extend(next.records);
                so_far.decisions.extend(next.decisions);
                so_far.state = next.state;
            }
            None => drop(self.decided.insert(session_id.clone(), next)),
        }
        Ok(())
    }

    /// What a record means for the relatives of its session, whose state is from just before it.
    fn follow(&mut self, state: &State, record: &Record) {
        let mut tell_children =
            |input: Input| self.due.extend(state.children().map(|child| (child.clone(), input.clone())));
        match (&record.event, &state.parent) {
            (Event::TurnCancelling { by }, _) => tell_children(Input::Cancel { turn_id: None, by: by.clone() }),
            // A child never keeps a right that its parent has lost.
            (Event::SessionUpdated { options }, _) => tell_children(Input::Kin(Kin::Inherit(SessionPatch {
                approval_policy: Some(options.approval_policy),
                plan_mode: Some(options.plan_mode),
                env: Some(options.env.clone()),
                ..SessionPatch::default()
            }))),
            (Event::SubagentStarted { tool_call_id, child_id, .. }, _) => {
                let Some(goal) = state.call(tool_call_id).and_then(|call| call.goal()) else { return };
                self.decided.insert(child_id.clone(), subagent(state, tool_call_id, &self.around));
                self.due.push_back((child_id.clone(), Input::Kin(Kin::Goal(Said::text(goal)))));
            }
            (
                Event::InteractionRequested { interaction, .. } | Event::InteractionResolved { interaction, .. },
                Some(parent),
            ) => {
                self.due.push_back((parent.session_id.clone(), Input::Kin(Kin::Request(interaction.clone()))));
            }
            (Event::TurnEnded { status, reason, .. }, Some(parent)) => {
                let ended = Kin::Ended { child: Box::new(state.clone()), status: *status, why: reason.clone() };
                self.due.push_back((parent.session_id.clone(), Input::Kin(ended)));
                self.due.push_back((state.session_id.clone(), Input::Close { by: DeciderKind::System.into() }));
            }
            _ => {}
        }
    }
}
