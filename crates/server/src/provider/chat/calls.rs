//! Sorts streamed pieces into calls. Servers leave out, repeat and reuse both `index` and `id`, so neither decides alone.

use sayso_core::message::{Block, Extra};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::opaque;
use crate::provider::fault::Fault;
use crate::provider::wire::{Draft, MAX_BLOCKS, Origin, fields, parse_arguments, take, text_at};

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    opaque: Extra,
    /// It repeats the heading of a finished call, so it counts only if it brings arguments of its own.
    may_be_echo: bool,
}

struct Heading<'a> {
    index: Option<u64>,
    id: &'a str,
    name: &'a str,
}

impl Calls {
    pub fn add(&mut self, mut piece: Value, draft: &mut Draft<'_>) -> Result<(), Fault> {
        let mut function = take(&mut piece, "function");
        let arguments = match take(&mut function, "arguments") {
            Value::Null => String::new(),
            Value::String(text) => text,
            parsed => parsed.to_string(),
        };
        let heading =
            Heading { index: piece["index"].as_u64(), id: text_at(&piece, "id"), name: text_at(&function, "name") };
        let call = self.call_for(&heading)?;
        if call.id.is_empty() {
            draft.extend(&mut call.id, heading.id)?;
        }
        if call.name != heading.name {
            draft.extend(&mut call.name, heading.name)?;
        }
        // Some gateways open every call with `{}`.
        if call.arguments == "{}" && arguments.starts_with('{') {
            call.arguments.clear();
        }
        draft.extend(&mut call.arguments, &arguments)?;
        let rest = fields(piece).into_iter().filter(|(key, _)| !["index", "id", "type"].contains(&key.as_str()));
        opaque::merge(&mut call.opaque, rest, draft)
    }

    fn call_for(&mut self, heading: &Heading<'_>) -> Result<&mut Call, Fault> {
        let mut may_be_echo = false;
        if let Some(position) = self.open_call(heading) {
            let open = &self.0[position];
            if !open.is_followed_by(heading) {
                return Ok(&mut self.0[position]);
            }
            may_be_echo = open.name == heading.name && !open.has_other_id(heading);
        }
        if self.0.len() == MAX_BLOCKS {
            return Err(Fault::TooLarge);
        }
        Ok(self.0.push_mut(Call { index: heading.index, may_be_echo, ..Call::default() }))
    }

    /// The call that the piece continues, unless it starts one.
    fn open_call(&self, heading: &Heading<'_>) -> Option<usize> {
        let in_place = |call: &Call| heading.index.is_none() || call.index == heading.index;
        let by_id = self.0.iter().rposition(|call| in_place(call) && !call.id.is_empty() && call.id == heading.id);
        let newest = self.0.len().checked_sub(1).filter(|_| heading.is_blank());
        by_id.or_else(|| self.0.iter().rposition(in_place)).or(newest)
    }

    pub fn into_blocks(self, origin: &Origin) -> Vec<Block> {
        let mut blocks = Vec::new();
        for call in self.0 {
            let is_bare = call.arguments.is_empty();
            let input = parse_arguments(call.arguments);
            let is_same = |earlier: &Block| matches!(earlier, Block::Call { id, input: theirs, .. } if !id.is_empty() && *id == call.id && *theirs == input);
            let is_echo = call.may_be_echo && (is_bare || blocks.iter().any(is_same));
            let is_padding = is_bare && call.name.is_empty();
            if !is_echo && !is_padding {
                blocks.push(Block::Call { id: call.id, name: call.name, input, extra: origin.mark(call.opaque) });
            }
        }
        blocks
    }
}

impl Call {
    fn is_followed_by(&self, heading: &Heading<'_>) -> bool {
        if heading.name.is_empty() || self.name.is_empty() {
            return self.has_other_id(heading) && self.is_whole();
        }
        let is_other_tool = heading.name != self.name && (heading.index.is_none() || !self.arguments.is_empty());
        self.has_other_id(heading) || is_other_tool || (self.arguments != "{}" && self.is_whole())
    }

    fn has_other_id(&self, heading: &Heading<'_>) -> bool {
        !heading.id.is_empty() && !self.id.is_empty() && heading.id != self.id
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }
}

impl Heading<'_> {
    fn is_blank(&self) -> bool {
        self.id.is_empty() && self.name.is_empty()
    }
}
