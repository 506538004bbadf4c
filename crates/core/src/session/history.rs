//! The points that a session can go back to. They are places in its log, and cost nothing until one is used.

use crate::api::{Checkpoint, CheckpointKind};
use crate::event::{Event, Record};
use crate::id::{CheckpointId, SessionId, SnapshotId, ToolCallId, derived};
use crate::text::first_line;

const LABEL_CHARS: usize = 80;

/// Each restore of the history: its own `seq`, and the one that it went back to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewinds(Vec<(u64, u64)>);

impl Rewinds {
    pub(super) fn apply(&mut self, record: &Record) {
        if let Event::Restored { restore, .. } = &record.event
            && restore.history
        {
            self.0.push((record.seq, restore.to_seq));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the event `seq` is part of the conversation as it stood at the event `end`.
    pub fn keeps(&self, seq: u64, mut end: u64) -> bool {
        for (at, to) in self.0.iter().rev() {
            if *at <= end && seq < *at {
                end = *to;
            }
        }
        seq <= end
    }
}

/// Folded from a whole log.
#[derive(Debug)]
pub struct History {
    session_id: SessionId,
    checkpoints: Vec<(Checkpoint, Option<SnapshotId>)>,
    changes: Vec<(u64, ToolCallId)>,
    children: Vec<(u64, SessionId)>,
    rewinds: Rewinds,
    file_rewinds: Rewinds,
    last_seq: u64,
    is_outside: bool,
}

impl History {
    pub fn new(session_id: SessionId) -> Self {
        let (checkpoints, changes, children) = Default::default();
        Self {
            session_id,
            checkpoints,
            changes,
            children,
            rewinds: Rewinds::default(),
            file_rewinds: Rewinds::default(),
            last_seq: 0,
            is_outside: false,
        }
    }

    pub fn apply(&mut self, record: &Record) {
        self.rewinds.apply(record);
        self.last_seq = record.seq;
        match &record.event {
            Event::TurnStarted => self.mark(record, CheckpointKind::BeforeTurn, record.seq - 1, None),
            Event::UserMessage { text, .. } => {
                if let Some(before) = self.before_turn(record) {
                    before.label.get_or_insert_with(|| first_line(text, LABEL_CHARS));
                }
            }
            Event::TurnEnded { .. } => {
                if let Some(label) = self.before_turn(record).map(|before| before.label.clone()) {
                    self.mark(record, CheckpointKind::AfterTurn, record.seq, label);
                }
            }
            Event::Checkpoint { snapshot, .. } => {
                self.checkpoints
                    .extend(Checkpoint::requested(&self.session_id, record).map(|made| (made, Some(snapshot.clone()))));
            }
            Event::Restoring { restore } => {
                self.mark(record, CheckpointKind::BeforeRestore, record.seq - 1, None);
                self.changes.push((record.seq, restore.change_id.clone()));
            }
            Event::Restored { restore, .. } if restore.files => self.file_rewinds.0.push((record.seq, restore.to_seq)),
            Event::ToolStarted { tool_call_id, .. } => self.changes.push((record.seq, tool_call_id.clone())),
            Event::AgentPrompted { run_id, .. } => self.changes.push((record.seq, run_id.as_call())),
            Event::AgentHeard { changes, .. } => self.changes.extend(changes.iter().map(|id| (record.seq, id.clone()))),
            // An outside agent goes on after any reply, and what it does then is noted under that call.
            Event::ToolResult { tool_call_id, decided_by: Some(_), .. } => {
                self.changes.extend(self.is_outside.then(|| (record.seq, tool_call_id.clone())));
            }
            Event::SessionCreated { origin, .. } => self.is_outside = origin.agent.is_some(),
            Event::SubagentStarted { child_id, .. } => self.children.push((record.seq, child_id.clone())),
            _ => {}
        }
    }

    pub fn checkpoints(&self) -> impl Iterator<Item = Checkpoint> {
        self.checkpoints.iter().map(|(checkpoint, _)| {
            // One that comes before something is undone along with that thing.
            let is_before = matches!(checkpoint.kind, CheckpointKind::BeforeTurn | CheckpointKind::BeforeRestore);
            let is_undone = |rewinds: &Rewinds| !rewinds.keeps(checkpoint.seq + u64::from(is_before), self.last_seq);
            Checkpoint {
                undone: is_undone(&self.rewinds),
                files_undone: is_undone(&self.file_rewinds),
                ..checkpoint.clone()
            }
        })
    }

    /// The checkpoint's `seq`, and its snapshot if a person asked for one.
    pub fn find(&self, id: &CheckpointId) -> Option<(u64, Option<SnapshotId>)> {
        let (checkpoint, snapshot) = self.checkpoints.iter().find(|(checkpoint, _)| checkpoint.checkpoint_id == *id)?;
        Some((checkpoint.seq, snapshot.clone()))
    }

    /// The calls and restores after `seq`. Those of [`Self::children_after`] belong with them.
    pub fn changes_after(&self, seq: u64) -> impl Iterator<Item = ToolCallId> {
        self.changes.iter().filter(move |(at, _)| *at > seq).map(|(_, id)| id.clone())
    }

    pub fn children_after(&self, seq: u64) -> impl Iterator<Item = SessionId> {
        self.children.iter().filter(move |(at, _)| *at > seq).map(|(_, id)| id.clone())
    }

    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    fn before_turn(&mut self, record: &Record) -> Option<&mut Checkpoint> {
        let mut checkpoints = self.checkpoints.iter_mut().rev().map(|(checkpoint, _)| checkpoint);
        checkpoints
            .find(|checkpoint| checkpoint.kind == CheckpointKind::BeforeTurn)
            .filter(|last| last.turn_id == record.turn_id)
    }

    fn mark(&mut self, record: &Record, kind: CheckpointKind, seq: u64, label: Option<String>) {
        let checkpoint = Checkpoint {
            checkpoint_id: derived(&format!("{} {}", self.session_id, record.seq)),
            session_id: self.session_id.clone(),
            kind,
            label,
            turn_id: record.turn_id.clone(),
            seq,
            created_at: record.at,
            undone: false,
            files_undone: false,
        };
        self.checkpoints.push((checkpoint, None));
    }
}

impl Checkpoint {
    /// The one that a `Checkpoint` event makes.
    pub fn requested(session_id: &SessionId, record: &Record) -> Option<Self> {
        let Event::Checkpoint { checkpoint_id, label, .. } = &record.event else { return None };
        Some(Self {
            checkpoint_id: checkpoint_id.clone(),
            session_id: session_id.clone(),
            kind: CheckpointKind::Requested,
            label: label.clone(),
            turn_id: record.turn_id.clone(),
            seq: record.seq,
            created_at: record.at,
            undone: false,
            files_undone: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(rewinds: &[(u64, u64)], end: u64) -> Vec<u64> {
        (1..=12).filter(|seq| Rewinds(rewinds.to_vec()).keeps(*seq, end)).collect()
    }

    #[test]
    fn a_rewind_can_itself_be_rewound() {
        assert_eq!(kept(&[(7, 2)], 8), [1, 2, 7, 8]);
        assert_eq!(kept(&[(7, 2)], 6), [1, 2, 3, 4, 5, 6]);
        assert_eq!(kept(&[(7, 2), (10, 5)], 11), [1, 2, 3, 4, 5, 10, 11]);
        assert_eq!(kept(&[(7, 2), (10, 5), (12, 8)], 12), [1, 2, 7, 8, 12]);
    }
}
