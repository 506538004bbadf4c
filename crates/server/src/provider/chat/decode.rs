//! Reads a reply from its chunks.

use sayso_core::message::{Block, Extra, Reply, Stop, Usage};
use serde_json::Value;

use super::calls::Calls;
use super::{THINKING_FIELD, opaque};
use crate::provider::fault::Fault;
use crate::provider::wire::{Decoder, Draft, Origin, fields, items, reported_cost, take, text_at};

/// Fields of a delta that describe the stream, or that servers send but do not take back.
const NOT_SENT_BACK: [&str; 9] = [
    "role",
    "index",
    "channel",
    "annotations",
    "audio",
    "function_call",
    "provider_specific_fields",
    "token_id",
    "token_ids",
];

#[derive(Default)]
pub struct ChatDecoder {
    text: String,
    thinking: String,
    thinking_field: Option<&'static str>,
    calls: Calls,
    opaque: Extra,
    refused: bool,
    stop: Option<Stop>,
    usage: Usage,
}

impl Decoder for ChatDecoder {
    fn event(&mut self, event: Value, draft: &mut Draft<'_>) -> Result<bool, Fault> {
        if event["type"] == "message_start" {
            return Err(Fault::NotThisApi("Anthropic's format"));
        }
        if event["type"] == "response.created" {
            return Err(Fault::NotThisApi("OpenAI's Responses format"));
        }
        self.chunk(event, "delta", draft).map(|()| false)
    }

    fn whole(&mut self, mut reply: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let Some(message) = reply.pointer_mut("/choices/0/message") else {
            return Err(Fault::NotThisApi("JSON that holds no message"));
        };
        for (index, call) in items(take(message, "tool_calls")).into_iter().enumerate() {
            let mut call = fields(call);
            call.insert("index".to_owned(), index.into());
            self.calls.add(call.into(), draft)?;
        }
        self.chunk(reply, "message", draft)
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self, origin: &Origin) -> Reply {
        let mut blocks = Vec::new();
        if self.thinking_field.is_some() || !self.thinking.is_empty() {
            let field = self.thinking_field.map(|field| (THINKING_FIELD.to_owned(), field.into()));
            blocks.push(Block::Thinking { text: self.thinking, extra: origin.mark(Extra::from_iter(field)) });
        }
        if !self.text.is_empty() {
            blocks.push(Block::text(self.text));
        }
        blocks.extend(self.calls.into_blocks(origin));
        if !self.opaque.is_empty() {
            blocks.push(Block::Opaque { extra: origin.mark(self.opaque) });
        }
        let stop = if self.refused { Stop::Refusal } else { self.stop.unwrap_or(Stop::Done) };
        Reply { blocks, stop, usage: self.usage }
    }
}

impl ChatDecoder {
    fn chunk(&mut self, mut chunk: Value, content_key: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
        self.note_usage(&chunk["usage"]);
        let Some(choice) = chunk.pointer_mut("/choices/0") else { return Ok(()) };
        Fault::check(choice)?;
        self.note_usage(&choice["usage"]);
        self.delta(take(choice, content_key), draft)?;
        self.stop = match text_at(choice, "finish_reason") {
            "" => self.stop,
            "length" | "max_tokens" | "model_length" => Some(Stop::Length),
            reason if reason.starts_with("content_filter") => Some(Stop::Refusal),
            reason @ ("error" | "abort" | "network_error" | "insufficient_system_resource") => {
                return Err(Fault::BrokeOff(format!("the server gave the reason `{reason}`")));
            }
            _ => self.stop.or(Some(Stop::Done)),
        };
        Ok(())
    }

    fn delta(&mut self, mut delta: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        // Some servers send the same thinking under both names.
        for field in ["reasoning_content", "reasoning"] {
            let Value::String(more) = take(&mut delta, field) else { continue };
            if self.thinking_field.is_none() || (self.thinking.is_empty() && !more.is_empty()) {
                self.thinking_field = Some(field);
            }
            if self.thinking_field == Some(field) {
                draft.think(&mut self.thinking, &more)?;
            }
        }
        match take(&mut delta, "content") {
            Value::String(more) => draft.say(&mut self.text, &more)?,
            parts => items(parts).iter().try_for_each(|part| self.content_part(part, draft))?,
        }
        if let Value::String(refusal) = take(&mut delta, "refusal") {
            self.refused |= !refusal.is_empty();
            draft.say(&mut self.text, &refusal)?;
        }
        for piece in items(take(&mut delta, "tool_calls")) {
            // Some servers give a finish reason after each call, so only one that follows the last call counts.
            self.stop = self.stop.filter(|&stop| stop != Stop::Done);
            self.calls.add(piece, draft)?;
        }
        let rest = fields(delta).into_iter().filter(|(key, _)| !NOT_SENT_BACK.contains(&key.as_str()));
        opaque::merge(&mut self.opaque, rest, draft)
    }

    /// Mistral sends content as a list, with the thinking inside it.
    fn content_part(&mut self, part: &Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        for thought in part["thinking"].as_array().into_iter().flatten() {
            draft.think(&mut self.thinking, text_at(thought, "text"))?;
        }
        draft.say(&mut self.text, text_at(part, "text"))
    }

    /// Each figure is a running total.
    fn note_usage(&mut self, usage: &Value) {
        self.usage.cost_usd = reported_cost(usage).or(self.usage.cost_usd);
        let details = &usage["prompt_tokens_details"];
        for (figure, total) in [
            (&usage["prompt_tokens"], &mut self.usage.input_tokens),
            (&usage["completion_tokens"], &mut self.usage.output_tokens),
            (
                details.get("cached_tokens").unwrap_or(&usage["prompt_cache_hit_tokens"]),
                &mut self.usage.cache_read_tokens,
            ),
            (&details["cache_write_tokens"], &mut self.usage.cache_write_tokens),
        ] {
            *total = figure.as_u64().filter(|&tokens| tokens > 0).unwrap_or(*total);
        }
        // Gemini and Grok bill thinking as output, but count it only in the sum.
        if let (Some(sum), Some(input @ 1..)) = (usage["total_tokens"].as_u64(), usage["prompt_tokens"].as_u64()) {
            self.usage.output_tokens = self.usage.output_tokens.max(sum.saturating_sub(input));
        }
    }
}
