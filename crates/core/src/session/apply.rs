//! Folds events into state. It is all that replay calls and it judges nothing, so no later policy rewrites history.

use std::sync::Arc;

use super::decide::Said;
use super::history::Rewinds;
use super::outside::Outside;
use super::state::{Background, ContextState, Life, State, ToldMode};
use super::system_prompt::PLAN_MODE_ON;
use super::turn::{Call, Turn};
use crate::event::{Event, Record, Topic};
use crate::id::SessionId;
use crate::message::{Message, Usage};
use crate::text::first_line;
use crate::tool::Action;

const TITLE_CHARS: usize = 80;

impl State {
    /// The state after a log's first record, which must be `SessionCreated`.
    pub fn open(session_id: SessionId, first: &Record) -> Option<Self> {
        let Event::SessionCreated { origin, options, parent } = &first.event else { return None };
        Some(Self {
            session_id,
            origin: Arc::new((**origin).clone()),
            parent: parent.clone(),
            options: Arc::new(options.clone()),
            life: Life::Open,
            seq: first.seq,
            usage: Usage::default(),
            created_at: first.at,
            updated_at: first.at,
            context: ContextState::default(),
            rewinds: Rewinds::default(),
            restoring: None,
            outside: Outside::default(),
            spent_usd: 0.0,
            budget_step: options.budget_usd,
            first_words: None,
            turn: None,
            doubted: Vec::new(),
            queue: Vec::new(),
            background: Background::None,
            warned: Arc::default(),
        })
    }

    pub fn apply(&mut self, record: &Record) {
        self.seq = record.seq;
        self.updated_at = record.at;
        match &record.event {
            Event::SessionUpdated { options } => {
                self.budget_step = self.budget_step.or(options.budget_usd);
                self.options = Arc::new(options.clone());
            }
            Event::SessionClosing => self.life = Life::Closing,
            Event::SessionClosed => self.life = Life::Closed,
            Event::TurnQueued { prompt, images } => {
                let said = Arc::new(Said { text: prompt.clone(), images: images.clone() });
                self.queue.extend(record.turn_id.clone().map(|id| (id, said)));
            }
            Event::TurnStarted => {
                self.queue.retain(|(id, _)| Some(id) != record.turn_id.as_ref());
                self.turn = record.turn_id.clone().map(|id| Turn::new(id, record.seq));
            }
            Event::TurnEnded { .. } => {
                self.queue.retain(|(id, _)| Some(id) != record.turn_id.as_ref());
                self.turn.take_if(|turn| Some(&turn.id) == record.turn_id.as_ref());
            }
            Event::UserMessage { text, .. } => {
                self.first_words.get_or_insert_with(|| first_line(text, TITLE_CHARS));
            }
            Event::AssistantMessage { usage, .. } | Event::Compacted { usage, .. } => {
                self.spend(*usage, usage.cost_usd.unwrap_or_default());
            }
            Event::SubagentEnded { usage, spent_usd, .. } => self.spend(*usage, *spent_usd),
            Event::ToolStarted { tool_call_id, .. }
                if self.call(tool_call_id).and_then(Call::action).is_some_and(Action::is_background) =>
            {
                self.background = Background::MayRun;
            }
            Event::BackgroundStopping => self.background = Background::Stopping,
            Event::BackgroundStopped => self.background = Background::None,
            Event::Restoring { restore } => self.restoring = Some(Arc::new(restore.clone())),
            Event::Restored { .. } | Event::RestoreFailed { .. } => self.restoring = None,
            Event::Reset { .. } => self.doubted = self.calls_that_may_have_run(),
            Event::Warning { message, .. } => _ = Arc::make_mut(&mut self.warned).insert(message.clone()),
            _ => {}
        }
        self.rewinds.apply(record);
        self.context.apply(record);
        if let Some(turn) = &mut self.turn {
            turn.apply(record);
        }
        if self.is_outside() {
            self.apply_outside(record);
        }
    }

    fn spend(&mut self, usage: Usage, usd: f64) {
        self.usage += usage;
        self.spent_usd += usd;
    }
}

fn tells_of_planning(message: &Message) -> bool {
    matches!(message, Message::User { text, .. } if text.contains(PLAN_MODE_ON))
}

impl ContextState {
    fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::Note { topic: Topic::PlanModeOn, .. } => self.told_mode = ToldMode::Planning,
            Event::Note { topic: Topic::PlanModeOff, .. } => self.told_mode = ToldMode::Working,
            Event::Forked { messages, .. } if messages.iter().any(tells_of_planning) => {
                self.told_mode = ToldMode::Unsure;
            }
            Event::Note { topic: Topic::Guide(path), .. } => {
                _ = Arc::make_mut(&mut self.known_guides).insert(path.clone())
            }
            Event::CompactionRequested => self.compaction_requested = true,
            Event::CompactionFailed { .. } => (self.compaction_requested, self.changed_at) = (false, record.seq),
            Event::ContextOpened { model, key, window, .. } => {
                self.stated_window = *window;
                self.window = self.window.filter(|_| self.model.as_ref() == Some(model));
                (self.model, self.key, self.changed_at) = (Some(model.clone()), Some(key.clone()), record.seq);
            }
            // A reply that was cancelled has no count.
            Event::AssistantMessage { usage, .. } if usage.input_tokens > 0 => {
                self.used_tokens = Some(usage.input_tokens.saturating_add(usage.output_tokens));
            }
            Event::Trimmed { window, .. } => {
                (self.window, self.used_tokens, self.changed_at) = (window.or(self.window), None, record.seq);
            }
            Event::Compacted { window, .. } => {
                let (key, model, stated_window) = (self.key.take(), self.model.take(), self.stated_window);
                let told_mode = if self.told_mode == ToldMode::Planning { ToldMode::Working } else { self.told_mode };
                *self = Self {
                    told_mode,
                    key,
                    model,
                    window: window.or(self.window),
                    stated_window,
                    changed_at: record.seq,
                    ..Self::default()
                };
            }
            Event::Restored { restore, .. } if restore.history => {
                let (model, window) = (self.model.take(), self.window);
                let told_mode = if self.told_mode == ToldMode::Never { ToldMode::Never } else { ToldMode::Unsure };
                *self = Self { model, window, told_mode, changed_at: record.seq, ..Self::default() };
            }
            _ => {}
        }
    }
}
