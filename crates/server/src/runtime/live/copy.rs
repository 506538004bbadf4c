//! Carries a picture from the node that drives a session to one that only has readers of it.

use std::collections::HashMap;

use sayso_core::id::{MessageId, ToolCallId};
use serde::{Deserialize, Serialize};
use tokio::task::AbortHandle;

use super::{Channel, Draft, Output, Picture};

/// A whole picture, less the text that has been sent before.
#[derive(Serialize, Deserialize)]
pub struct Update {
    seq: u64,
    draft: Option<Draft>,
    continues_draft: bool,
    outputs: Vec<Output>,
}

/// How much of a picture another node has.
#[derive(Default)]
pub struct Copied {
    /// With the lengths of its text and its thinking.
    draft: Option<(MessageId, usize, usize)>,
    output_ends: HashMap<ToolCallId, u64>,
}

impl Copied {
    pub fn catch_up(&mut self, picture: &Picture) -> Update {
        let draft = picture.draft.as_ref();
        let had = self.draft.take().filter(|(id, ..)| draft.is_some_and(|draft| draft.message_id == *id));
        let (had_text, had_thinking) = had.as_ref().map_or((0, 0), |(_, text, thinking)| (*text, *thinking));
        let rest = |all: &str, had: usize| all.get(had..).unwrap_or_default().to_owned();
        let draft_news = |draft: &Draft| Draft {
            turn_id: draft.turn_id.clone(),
            message_id: draft.message_id.clone(),
            text: rest(&draft.text, had_text),
            thinking: rest(&draft.thinking, had_thinking),
        };
        let output_news = |output: &Output| {
            let had = self.output_ends.get(&output.tool_call_id).map_or(0, |end| end.saturating_sub(output.offset));
            let had = Some(had as usize).filter(|had| output.text.is_char_boundary(*had)).unwrap_or(0);
            Output {
                executor: output.executor.clone(),
                turn_id: output.turn_id.clone(),
                tool_call_id: output.tool_call_id.clone(),
                offset: output.offset.saturating_add(had as u64),
                text: rest(&output.text, had),
            }
        };
        let outputs = picture.outputs.iter().map(output_news).collect();
        self.draft = draft.map(|draft| (draft.message_id.clone(), draft.text.len(), draft.thinking.len()));
        self.output_ends = picture.outputs.iter().map(|output| (output.tool_call_id.clone(), output.end())).collect();
        Update { seq: picture.seq, draft: draft.map(draft_news), continues_draft: had.is_some(), outputs }
    }
}

impl Picture {
    fn update(&mut self, Update { seq, draft, continues_draft, outputs }: Update) {
        (self.seq, self.is_copy) = (seq, true);
        match (&mut self.draft, draft) {
            (Some(own), Some(more)) if continues_draft => {
                own.text += &more.text;
                own.thinking += &more.thinking;
            }
            (own, new) => *own = new.filter(|_| !continues_draft),
        }
        self.outputs.retain(|own| outputs.iter().any(|output| output.tool_call_id == own.tool_call_id));
        for more in outputs {
            match self.outputs.iter_mut().find(|own| own.tool_call_id == more.tool_call_id) {
                Some(own) => own.extend(more.offset, &more.text),
                None => self.outputs.push(more),
            }
        }
    }
}

impl Channel {
    /// Starts the task that copies into this channel, unless there is one. It ends with the channel.
    pub(in crate::runtime) fn keep_mirror(&self, start: impl FnOnce() -> AbortHandle) {
        self.mirror.get_or_init(start);
    }

    /// `is_wanted` is asked under the picture's lock, so that no copy follows the first word of a driver here.
    pub(in crate::runtime) fn copy(&self, update: Update, is_wanted: impl FnOnce() -> bool) {
        self.picture.send_if_modified(|picture| is_wanted().then(|| picture.update(update)).is_some());
    }

    pub(in crate::runtime) fn drop_copy(&self) {
        self.picture.send_if_modified(|picture| picture.is_copy.then(|| picture.wipe()).is_some());
    }
}

#[cfg(test)]
mod tests {
    use super::super::Hub;
    use super::*;

    #[tokio::test]
    async fn a_copy_equals_its_original_and_no_text_is_sent_twice() {
        let (original, turn, call) = (Hub::default().channel(&"s".into()), "t".into(), "c".into());
        let (mut copied, mut copy) = (Copied::default(), Picture::default());
        let mut carry = || {
            let picture = original.picture.borrow();
            let update = copied.catch_up(&picture);
            let texts = update.draft.iter().map(|draft| &draft.text).chain(update.outputs.iter().map(|one| &one.text));
            let sent: String = texts.cloned().collect();
            copy.update(update);
            assert_eq!(
                format!("{:?}", (&copy.draft, &copy.outputs)),
                format!("{:?}", (&picture.draft, &picture.outputs))
            );
            sent
        };
        original.open_draft(&turn, &"m".into());
        original.extend_draft(&"m".into(), "é1", "hm");
        assert_eq!(carry(), "é1");
        original.extend_draft(&"m".into(), "2", "");
        original.open_output("box", &turn, &call);
        original.extend_output("box", &call, 0, "ab");
        assert_eq!(carry(), "2ab");
        original.open_draft(&turn, &"retry".into());
        original.extend_draft(&"retry".into(), "x", "");
        original.extend_output("box", &call, 2, "c");
        assert_eq!(carry(), "xc");
        original.close_draft();
        original.extend_output("box", &call, 100, "after a jump");
        assert_eq!(carry(), "after a jump");
    }
}
