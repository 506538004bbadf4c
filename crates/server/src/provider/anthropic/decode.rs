//! Reads a reply. Blocks and fields that Sayso does not know are kept whole, and unknown events are skipped.

use sayso_core::message::{Block, Extra, Reply, Stop, Usage};
use serde_json::Value;

use crate::provider::fault::Fault;
use crate::provider::wire::{
    Decoder, Draft, MAX_BLOCKS, Origin, fields, items, parse_arguments, reported_cost, take, text_at,
};

#[derive(Default)]
pub struct MessageDecoder {
    parts: Vec<Part>,
    stop: Option<Stop>,
    uncached_tokens: u64,
    usage: Usage,
}

struct Part {
    index: Option<u64>,
    kind: Kind,
    /// Its text, its thinking, or its input as JSON.
    streamed: String,
    fields: Extra,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Thinking,
    Call,
    Opaque,
}

impl Decoder for MessageDecoder {
    fn event(&mut self, mut event: Value, draft: &mut Draft<'_>) -> Result<bool, Fault> {
        let index = event["index"].as_u64();
        match text_at(&event, "type") {
            "message_start" => self.note_usage(&event["message"]["usage"]),
            "content_block_start" => self.open(index, take(&mut event, "content_block"), draft)?,
            "content_block_delta" => self.add(index, &event["delta"], draft)?,
            "message_delta" => {
                self.note_usage(&event["usage"]);
                self.stop = stop(&event["delta"])?.or(self.stop);
            }
            "message_stop" => return Ok(true),
            "response.created" => return Err(Fault::NotThisApi("OpenAI's Responses format")),
            _ if event["choices"].is_array() => return Err(Fault::NotThisApi("OpenAI's chat format")),
            _ => {}
        }
        Ok(false)
    }

    fn whole(&mut self, mut reply: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if !reply["content"].is_array() {
            return Err(Fault::NotThisApi("JSON that holds no message"));
        }
        self.note_usage(&reply["usage"]);
        self.stop = stop(&reply)?;
        items(take(&mut reply, "content")).into_iter().try_for_each(|block| self.open(None, block, draft))
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self, origin: &Origin) -> Reply {
        let cached_tokens = self.usage.cache_read_tokens.saturating_add(self.usage.cache_write_tokens);
        Reply {
            blocks: self.parts.into_iter().map(|part| part.into_block(origin)).collect(),
            stop: self.stop.unwrap_or(Stop::Done),
            usage: Usage { input_tokens: self.uncached_tokens.saturating_add(cached_tokens), ..self.usage },
        }
    }
}

impl MessageDecoder {
    fn open(&mut self, index: Option<u64>, mut block: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let mut streamed = String::new();
        let kind = match text_at(&block, "type") {
            "" => return Ok(()),
            "text" => Kind::Text,
            "thinking" => Kind::Thinking,
            "tool_use" => Kind::Call,
            _ => Kind::Opaque,
        };
        match kind {
            Kind::Text => draft.say(&mut streamed, take(&mut block, "text").as_str().unwrap_or_default())?,
            Kind::Thinking => draft.think(&mut streamed, take(&mut block, "thinking").as_str().unwrap_or_default())?,
            Kind::Call | Kind::Opaque => {}
        }
        draft.count(block.to_string().len())?;
        self.push(Part { index, kind, streamed, fields: fields(block) }).map(drop)
    }

    fn push(&mut self, part: Part) -> Result<&mut Part, Fault> {
        if self.parts.len() < MAX_BLOCKS { Ok(self.parts.push_mut(part)) } else { Err(Fault::TooLarge) }
    }

    fn add(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        match text_at(delta, "type") {
            "text_delta" => draft.say(&mut self.last(Kind::Text)?.streamed, text_at(delta, "text")),
            "thinking_delta" => draft.think(&mut self.last(Kind::Thinking)?.streamed, text_at(delta, "thinking")),
            "signature_delta" => {
                let mut signature = take_text(&mut self.last(Kind::Thinking)?.fields, "signature");
                draft.extend(&mut signature, text_at(delta, "signature"))?;
                self.last(Kind::Thinking)?.fields.insert("signature".to_owned(), signature.into());
                Ok(())
            }
            "input_json_delta" => {
                let takes_input = |part: &&mut Part| matches!(part.kind, Kind::Call | Kind::Opaque);
                let part =
                    self.parts.iter_mut().filter(takes_input).rfind(|part| index.is_none() || part.index == index);
                let part = part.ok_or_else(|| Fault::BrokeOff("arguments came for a call that never began".into()))?;
                draft.extend(&mut part.streamed, text_at(delta, "partial_json"))
            }
            _ => Ok(()),
        }
    }

    /// Text goes to the newest block of its kind, whatever its index, so that the blocks read as the stream did.
    fn last(&mut self, kind: Kind) -> Result<&mut Part, Fault> {
        match self.parts.iter().rposition(|part| part.kind == kind) {
            Some(position) => Ok(&mut self.parts[position]),
            None => self.push(Part { index: None, kind, streamed: String::new(), fields: Extra::new() }),
        }
    }

    /// Each figure is a running total. Some gateways repeat as zero what they reported at the start.
    fn note_usage(&mut self, usage: &Value) {
        self.usage.cost_usd = reported_cost(usage).or(self.usage.cost_usd);
        for (key, total) in [
            ("input_tokens", &mut self.uncached_tokens),
            ("output_tokens", &mut self.usage.output_tokens),
            ("cache_read_input_tokens", &mut self.usage.cache_read_tokens),
            ("cache_creation_input_tokens", &mut self.usage.cache_write_tokens),
        ] {
            *total = usage[key].as_u64().filter(|&tokens| tokens > 0).unwrap_or(*total);
        }
    }
}

impl Part {
    fn into_block(self, origin: &Origin) -> Block {
        let Self { kind, streamed, mut fields, .. } = self;
        if kind != Kind::Opaque {
            fields.retain(|key, value| !value.is_null() && key != "type" && key != "cache_control");
        }
        match kind {
            Kind::Text => Block::Text { text: streamed, extra: origin.mark(fields) },
            Kind::Thinking => Block::Thinking { text: streamed, extra: origin.mark(fields) },
            Kind::Call => {
                let (id, name) = (take_text(&mut fields, "id"), take_text(&mut fields, "name"));
                let given = fields.shift_remove("input").filter(|_| streamed.trim().is_empty());
                let input = given.unwrap_or_else(|| parse_arguments(streamed));
                Block::Call { id, name, input, extra: origin.mark(fields) }
            }
            Kind::Opaque => {
                if !streamed.is_empty() {
                    fields.insert("input".to_owned(), parse_arguments(streamed));
                }
                Block::Opaque { extra: origin.mark(fields) }
            }
        }
    }
}

fn take_text(fields: &mut Extra, key: &str) -> String {
    if let Some(Value::String(text)) = fields.shift_remove(key) { text } else { String::new() }
}

fn stop(holder: &Value) -> Result<Option<Stop>, Fault> {
    Ok(match text_at(holder, "stop_reason") {
        "" => None,
        "max_tokens" | "model_context_window_exceeded" => Some(Stop::Length),
        "refusal" => Some(Stop::Refusal),
        reason @ "schema_enforcement_failed" => {
            return Err(Fault::BrokeOff(format!("the server gave the reason `{reason}`")));
        }
        _ => Some(Stop::Done),
    })
}
