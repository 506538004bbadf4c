//! Reads a reply. A reasoning item is kept whole, as its last event gave it; unknown events are skipped.

use sayso_core::message::{Block, Extra, Reply, Stop, Usage};
use serde_json::Value;

use crate::provider::fault::{Fault, Refusal};
use crate::provider::wire::{
    Decoder, Draft, MAX_BLOCKS, Origin, fields, items, parse_arguments, reported_cost, take, text_at,
};

#[derive(Default)]
pub struct ResponseDecoder {
    parts: Vec<Part>,
    refused: bool,
    stop: Option<Stop>,
    usage: Usage,
}

struct Part {
    kind: Kind,
    index: Option<u64>,
    /// Its text, its thinking, or its arguments.
    streamed: String,
    /// Which paragraph of a summary came last.
    paragraph: Option<u64>,
    item: Value,
    is_done: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Message,
    Reasoning,
    Call,
    Opaque,
}

impl Kind {
    fn of(item: &Value) -> Option<Self> {
        match text_at(item, "type") {
            "" => None,
            "message" => Some(Self::Message),
            "reasoning" => Some(Self::Reasoning),
            "function_call" => Some(Self::Call),
            _ => Some(Self::Opaque),
        }
    }
}

impl Decoder for ResponseDecoder {
    fn event(&mut self, mut event: Value, draft: &mut Draft<'_>) -> Result<bool, Fault> {
        let (index, item) = (event["output_index"].as_u64(), take(&mut event, "item"));
        let delta = text_at(&event, "delta");
        match text_at(&event, "type") {
            "response.output_item.added" => {
                if let Some(kind) = Kind::of(&item) {
                    draft.count(item.to_string().len())?;
                    self.open(kind, index)?.item = item;
                }
            }
            "response.output_item.done" => self.close(index, item, draft)?,
            kind @ ("response.output_text.delta" | "response.refusal.delta") => {
                self.refused |= kind == "response.refusal.delta";
                draft.say(&mut self.last(Kind::Message)?.streamed, delta)?;
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                self.last(Kind::Reasoning)?.think(event["summary_index"].as_u64(), delta, draft)?;
            }
            "response.function_call_arguments.delta" => draft.extend(&mut self.open_call(index)?.streamed, delta)?,
            "response.function_call_arguments.done" => {
                if let Ok(call) = self.open_call(index) {
                    call.settle_arguments(&event, draft)?;
                }
            }
            "response.completed" | "response.incomplete" | "response.failed" | "response.done" => {
                return self.end(take(&mut event, "response"), draft).map(|()| true);
            }
            "message_start" => return Err(Fault::NotThisApi("Anthropic's format")),
            _ if event["choices"].is_array() => return Err(Fault::NotThisApi("OpenAI's chat format")),
            _ => {}
        }
        Ok(false)
    }

    fn whole(&mut self, reply: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if !reply["output"].is_array() {
            return Err(Fault::NotThisApi("JSON that holds no output"));
        }
        self.end(reply, draft)
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self, origin: &Origin) -> Reply {
        // An item's id ties it to the reasoning before it, so one is refused without the other.
        let mut is_tied = false;
        let blocks = self.parts.into_iter().map(|part| {
            if part.kind == Kind::Reasoning {
                is_tied = part.stands_alone();
            }
            part.into_block(is_tied, origin)
        });
        let stop = if self.refused { Stop::Refusal } else { self.stop.unwrap_or(Stop::Done) };
        Reply { blocks: blocks.collect(), stop, usage: self.usage }
    }
}

impl ResponseDecoder {
    fn open(&mut self, kind: Kind, index: Option<u64>) -> Result<&mut Part, Fault> {
        let part = Part { kind, index, streamed: String::new(), paragraph: None, item: Value::Null, is_done: false };
        if self.parts.len() < MAX_BLOCKS { Ok(self.parts.push_mut(part)) } else { Err(Fault::TooLarge) }
    }

    /// Text goes to the newest part of its kind, whatever its index, so that the blocks read as the stream did.
    fn last(&mut self, kind: Kind) -> Result<&mut Part, Fault> {
        match self.parts.iter().rposition(|part| part.kind == kind) {
            Some(position) => Ok(&mut self.parts[position]),
            None => self.open(kind, None),
        }
    }

    fn open_call(&mut self, index: Option<u64>) -> Result<&mut Part, Fault> {
        let call = self.parts.iter_mut().rfind(|part| part.is_open(Kind::Call, index));
        call.ok_or_else(|| Fault::BrokeOff("arguments came for a call that never began".into()))
    }

    /// Some servers send an item only here, with no deltas before it.
    fn close(&mut self, index: Option<u64>, item: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let Some(kind) = Kind::of(&item) else { return Ok(()) };
        let named = self.parts.iter().rposition(|part| part.is_at(kind, index) && part.is_named_as(&item));
        let found = named.or_else(|| self.parts.iter().rposition(|part| part.is_open(kind, index)));
        let is_newest = found.is_none_or(|found| self.parts[found + 1..].iter().all(|part| part.kind != kind));
        let part = match found {
            Some(position) => &mut self.parts[position],
            None => self.open(kind, index)?,
        };
        let is_unheard = part.streamed.is_empty() && is_newest;
        let listed = |key| item[key].as_array().into_iter().flatten();
        match kind {
            Kind::Message if is_unheard => {
                for said in listed("content").flat_map(|content| [&content["text"], &content["refusal"]]) {
                    draft.say(&mut part.streamed, said.as_str().unwrap_or_default())?;
                }
            }
            Kind::Reasoning if is_unheard => {
                for (paragraph, thought) in (0..).zip(listed("summary").chain(listed("content"))) {
                    part.think(Some(paragraph), text_at(thought, "text"), draft)?;
                }
            }
            Kind::Call => part.settle_arguments(&item, draft)?,
            Kind::Message | Kind::Reasoning | Kind::Opaque => {}
        }
        let refuses = listed("content").any(|content| content["type"] == "refusal");
        draft.count(item.to_string().len().saturating_sub(part.streamed.len()))?;
        (part.item, part.is_done) = (item, true);
        self.refused |= refuses;
        Ok(())
    }

    fn end(&mut self, mut response: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        self.stop = Some(match (text_at(&response, "status"), text_at(&response["incomplete_details"], "reason")) {
            ("failed", _) => return Err(Fault::Refused(Refusal::new(None, &response["error"].to_string(), None))),
            ("cancelled", _) => return Err(Fault::BrokeOff("the server cancelled it".to_owned())),
            (_, "content_filter") => Stop::Refusal,
            ("incomplete", _) => Stop::Length,
            (_, "") => Stop::Done,
            _ => Stop::Length,
        });
        let usage = &response["usage"];
        let count = |figure: &Value| figure.as_u64().unwrap_or(0);
        self.usage = Usage {
            input_tokens: count(&usage["input_tokens"]),
            output_tokens: count(&usage["output_tokens"]),
            cache_read_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write_tokens: count(&usage["input_tokens_details"]["cache_write_tokens"]),
            cost_usd: reported_cost(usage),
        };
        // The list repeats what was streamed, at times under other ids, so only an open item or a new kind is news.
        let heard: Vec<Kind> = self.parts.iter().map(|part| part.kind).collect();
        for item in items(take(&mut response, "output")) {
            let is_open = self.parts.iter().any(|part| !part.is_done && part.is_named_as(&item));
            if is_open || Kind::of(&item).is_some_and(|kind| !heard.contains(&kind)) {
                self.close(None, item, draft)?;
            }
        }
        Ok(())
    }
}

impl Part {
    fn is_open(&self, kind: Kind, index: Option<u64>) -> bool {
        !self.is_done && self.is_at(kind, index)
    }

    fn is_at(&self, kind: Kind, index: Option<u64>) -> bool {
        self.kind == kind && self.index.zip(index).is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn is_named_as(&self, item: &Value) -> bool {
        let key = if self.kind == Kind::Call { "call_id" } else { "id" };
        !text_at(item, key).is_empty() && self.item[key] == item[key]
    }

    fn think(&mut self, paragraph: Option<u64>, more: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
        if std::mem::replace(&mut self.paragraph, paragraph) != paragraph && !self.streamed.is_empty() {
            draft.think(&mut self.streamed, "\n\n")?;
        }
        draft.think(&mut self.streamed, more)
    }

    /// The whole arguments outrank their pieces.
    fn settle_arguments(&mut self, holder: &Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let whole = match &holder["arguments"] {
            object @ Value::Object(_) => object.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        if !whole.is_empty() {
            draft.count(whole.len().saturating_sub(self.streamed.len()))?;
            self.streamed = whole;
        }
        Ok(())
    }

    /// Whether a reasoning item means something to a server that stored nothing.
    fn stands_alone(&self) -> bool {
        self.is_done && (!text_at(&self.item, "encrypted_content").is_empty() || self.item["content"][0].is_object())
    }

    fn into_block(self, is_tied: bool, origin: &Origin) -> Block {
        let Self { kind, streamed, item, .. } = self;
        let only = |always: &str| {
            let kept = [always].into_iter().chain(["id", "status"].into_iter().filter(|_| is_tied));
            origin.mark(kept.filter(|key| item[key].is_string()).map(|key| (key.into(), item[key].clone())).collect())
        };
        match kind {
            Kind::Message => Block::Text { text: streamed, extra: only("phase") },
            Kind::Call => {
                let (id, name) = (text_at(&item, "call_id").to_owned(), text_at(&item, "name").to_owned());
                let given = if streamed.is_empty() { text_at(&item, "arguments").to_owned() } else { streamed };
                Block::Call { id, name, input: parse_arguments(given), extra: only("namespace") }
            }
            Kind::Reasoning if !is_tied => Block::Thinking { text: streamed, extra: Extra::new() },
            Kind::Reasoning => Block::Thinking { text: streamed, extra: origin.mark(fields(item)) },
            Kind::Opaque => Block::Opaque { extra: origin.mark(fields(item)) },
        }
    }
}
