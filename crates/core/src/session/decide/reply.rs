//! Takes the model's reply. One that did not end as the model meant it to runs none of its calls.

use super::Commit;
use crate::api::TurnStatus;
use crate::event::{Event, Topic};
use crate::id::MessageId;
use crate::message::{Block, Reply, Stop, Usage};
use crate::nesting::is_too_deep;

const MAX_CUT_OFFS_IN_A_ROW: u32 = 3;
const CUT_OFF: &str = "Your last reply hit the output limit in the middle of a tool call, so none of its calls ran. \
                       Go on in smaller pieces.";

impl Commit<'_> {
    pub(super) fn reply(&mut self, message_id: MessageId, reply: Reply) {
        let Reply { mut blocks, stop, usage } = reply;
        blocks.iter_mut().for_each(bound_nesting);
        let calls: Vec<Event> = blocks.iter().filter_map(|block| self.call_in(block)).collect();
        if stop != Stop::Done {
            blocks.retain(|block| !matches!(block, Block::Call { .. }));
        }
        self.wait(None);
        self.say(message_id, blocks, usage);
        let cut_offs = self.state.turn.as_ref().map_or(0, |turn| turn.cut_offs_in_a_row);
        let is_steered = self.deliver_steers();
        match stop {
            Stop::Done if calls.is_empty() && !is_steered => self.end_turn(TurnStatus::Completed, None),
            Stop::Done => calls.into_iter().for_each(|call| self.emit(call)),
            Stop::Length if calls.is_empty() || cut_offs >= MAX_CUT_OFFS_IN_A_ROW => {
                self.end_turn(TurnStatus::Limit, Some("the model's reply hit its output limit".to_owned()));
            }
            Stop::Length => self.note(Topic::CutOff, CUT_OFF),
            Stop::Refusal => self.fail("refusal".to_owned(), "the provider's filter stopped the reply".to_owned()),
        }
    }

    pub(super) fn say(&mut self, message_id: MessageId, blocks: Vec<Block>, usage: Usage) {
        self.emit(Event::AssistantMessage { message_id, model: self.state.model_in_use().to_owned(), blocks, usage });
    }

    /// The id is ours, so that a model which repeats its own can never reuse an approval.
    fn call_in(&mut self, block: &Block) -> Option<Event> {
        let Block::Call { name, input, .. } = block else { return None };
        Some(Event::ToolCall { tool_call_id: self.around.ids.fresh(), tool: name.clone(), input: input.clone() })
    }

    pub(super) fn fail(&mut self, code: String, message: String) {
        if self.state.turn.is_none() {
            return self.emit(Event::CompactionFailed { message });
        }
        self.deliver_steers();
        self.emit(Event::Error { code, message: message.clone() });
        self.end_turn(TurnStatus::Error, Some(message));
    }

    pub(super) fn end_turn(&mut self, status: TurnStatus, reason: Option<String>) {
        if let Some(turn) = &self.state.turn {
            self.emit(Event::TurnEnded { status, usage: turn.usage, reason });
        }
    }
}

/// Arguments that are too deep become text, which makes the call a bad one.
fn bound_nesting(block: &mut Block) {
    if let Block::Call { input, .. } = block
        && is_too_deep(input)
    {
        *input = input.to_string().into();
    }
    let (Block::Text { extra, .. }
    | Block::Thinking { extra, .. }
    | Block::Call { extra, .. }
    | Block::Opaque { extra }) = block;
    extra.retain(|_, value| !is_too_deep(value));
}
