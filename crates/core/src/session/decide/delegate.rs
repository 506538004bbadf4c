//! Starts subagents and takes their results. A child begins with its parent's rights, and a share of its budget.

use super::create::begin;
use super::{Commit, Decided, Said, Surroundings};
use crate::api::{SessionPatch, TurnStatus};
use crate::event::{Event, Options, Parent};
use crate::id::ToolCallId;
use crate::interaction::{DeciderKind, Interaction, InteractionStatus};
use crate::session::state::State;
use crate::session::turn::Phase;
use crate::text::head_and_tail;
use crate::tool::{Outcome, STORED_OUTPUT_BYTES, ToolResult};

#[derive(Clone, Copy, Debug)]
pub struct SubagentLimits {
    pub max_depth: u32,
    /// For each parent. More wait their turn.
    pub max_at_once: u32,
    pub max_per_turn: u32,
    pub max_steps: u32,
    /// For each child.
    pub budget_usd: Option<f64>,
}

/// What the sessions of a tree tell each other.
#[derive(Clone, Debug)]
pub enum Kin {
    Goal(Said),
    Inherit(SessionPatch),
    /// A descendant's request has opened or closed.
    Request(Box<Interaction>),
    /// `child` is as it was just before its turn ended.
    Ended {
        child: Box<State>,
        status: TurnStatus,
        why: Option<String>,
    },
}

pub fn subagent(parent: &State, tool_call_id: &ToolCallId, around: &Surroundings) -> Decided {
    let siblings = parent.calls().iter().filter(|call| call.goal().is_some()).count().max(1);
    let share = parent.options.budget_usd.map(|budget| (budget - parent.spent_usd).max(0.0) / siblings as f64);
    let options = Options {
        title: None,
        model: parent.model_in_use().to_owned(),
        max_steps: around.subagents.max_steps.min(parent.options.max_steps),
        budget_usd: share.into_iter().chain(around.subagents.budget_usd).reduce(f64::min),
        ..(*parent.options).clone()
    };
    let link =
        Parent { session_id: parent.session_id.clone(), tool_call_id: tool_call_id.clone(), depth: parent.depth() + 1 };
    begin(parent.session_id.child(tool_call_id), (*parent.origin).clone(), options, Some(link), around.now)
}

impl Commit<'_> {
    /// Starts or refuses one subagent whose time has come, and says whether there was one.
    pub(super) fn delegate(&mut self) -> bool {
        let limits = self.around.subagents;
        let due = self.state.current_calls().iter().find(|call| call.goal().is_some() && call.phase == Phase::Proposed);
        let Some(id) = due.map(|call| call.id.clone()) else { return false };
        if self.state.depth() >= limits.max_depth {
            let told = format!("Subagents go at most {} deep. Do this yourself.", limits.max_depth);
            self.settle(&id, Outcome::Error, told, DeciderKind::System);
        } else if self.state.turn.as_ref().is_some_and(|turn| turn.subagents >= limits.max_per_turn) {
            let told = format!("A turn may start at most {} subagents. Do this yourself.", limits.max_per_turn);
            self.settle(&id, Outcome::Error, told, DeciderKind::System);
        } else if self.state.children().count() < limits.max_at_once.max(1) as usize {
            // It needs no approval: each of its own calls is judged.
            let (child_id, decided_by) = (self.state.session_id.child(&id), DeciderKind::Policy.into());
            self.emit(Event::SubagentStarted { tool_call_id: id, decided_by, child_id });
        } else {
            return false;
        }
        true
    }

    pub(super) fn hear(&mut self, kin: Kin) {
        match kin {
            Kin::Goal(goal) => {
                let turn_id = self.around.ids.fresh();
                self.start_turn(turn_id, goal);
            }
            Kin::Inherit(patch) => self.update(patch),
            Kin::Request(interaction) if interaction.status == InteractionStatus::Pending => {
                self.emit(Event::InteractionRequested { interaction, target: None, key: None });
            }
            Kin::Request(interaction) => self.emit(Event::InteractionResolved { interaction, grants: Vec::new() }),
            Kin::Ended { child, status, why } => self.collect(&child, status, why),
        }
    }

    fn collect(&mut self, child: &State, status: TurnStatus, why: Option<String>) {
        let Some(parent) = &child.parent else { return };
        let words = child.turn.as_ref().and_then(|turn| turn.last_words.as_deref()).unwrap_or("(It said nothing.)");
        let why = why.unwrap_or_default();
        let (outcome, output) = match status {
            TurnStatus::Completed => (Outcome::Ok, words.to_owned()),
            TurnStatus::Error | TurnStatus::Limit => {
                (Outcome::Error, format!("The subagent stopped early: {why}. Its last words:\n{words}"))
            }
            TurnStatus::Cancelled | TurnStatus::Queued | TurnStatus::Running => {
                (Outcome::Interrupted, format!("The subagent was cancelled. Its last words:\n{words}"))
            }
        };
        let truncated = output.len() > STORED_OUTPUT_BYTES;
        let result = ToolResult { truncated, ..ToolResult::new(outcome, head_and_tail(&output, STORED_OUTPUT_BYTES)) };
        self.emit(Event::SubagentEnded {
            child_id: child.session_id.clone(),
            usage: child.usage,
            spent_usd: child.spent_usd,
        });
        self.finish(parent.tool_call_id.clone(), result);
    }
}
