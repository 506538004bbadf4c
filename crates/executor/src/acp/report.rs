//! All that an agent has said of one call, joined from its updates and its request. A part that is left out or empty
//! never takes the place of one that was given.

use sayso_core::text::{gap, head_and_tail, keep_last};
use sayso_core::tool::{Outcome, STORED_OUTPUT_BYTES, ToolResult, mcp_name};
use serde_json::Value;

/// What a request's input leaves out, and an earlier update had.
const LASTING_FIELDS: [&str; 5] = ["cwd", "workdir", "server", "tool", "arguments"];

#[derive(Default)]
pub struct Report {
    pub name: String,
    pub title: String,
    pub kind: String,
    pub input: Value,
    pub diffs: Vec<Diff>,
    pub locations: Vec<String>,
    /// The text of its latest content.
    pub text: String,
    pub has_begun: bool,
    status: String,
    raw_output: Value,
    exit_code: Option<i64>,
    /// The head and the tail of what it has streamed, and how much that is in all.
    streamed: (String, String, u64),
}

pub struct Diff {
    pub path: String,
    pub old: String,
    pub new: String,
    pub deletes: bool,
}

pub fn is_final(status: &Value) -> bool {
    ["completed", "failed", "cancelled"].iter().any(|word| status == word)
}

/// A content block as text.
pub fn text_of(block: &Value) -> String {
    let text =
        block.as_str().or(block["text"].as_str()).or(block["resource"]["text"].as_str()).or(block["uri"].as_str());
    text.map(str::to_owned)
        .or_else(|| block["type"].as_str().filter(|kind| *kind != "text").map(|kind| format!("[{kind}]")))
        .unwrap_or_default()
}

impl Report {
    /// Gives the output that is new, with its offset.
    pub fn merge(&mut self, update: &Value) -> Option<(u64, String)> {
        let meta = &update["_meta"];
        let name = [&update["name"], &meta["claudeCode"]["toolName"], &meta["toolName"]]
            .into_iter()
            .find(|name| name.is_string());
        let parts = [
            (&mut self.name, name.unwrap_or(&Value::Null)),
            (&mut self.title, &update["title"]),
            (&mut self.kind, &update["kind"]),
            (&mut self.status, &update["status"]),
        ];
        for (part, given) in parts {
            if let Some(given) = given.as_str().filter(|given| !given.is_empty()) {
                given.clone_into(part);
            }
        }
        self.has_begun |= self.status == "in_progress";
        self.merge_input(&update["rawInput"]);
        let paths = items(&update["locations"]).filter_map(|location| location["path"].as_str().map(str::to_owned));
        replace_unless_empty(&mut self.locations, paths.collect());
        replace_unless_empty(&mut self.diffs, items(&update["content"]).filter_map(diff_in).collect());
        if !update["rawOutput"].is_null() {
            self.raw_output = update["rawOutput"].clone();
        }
        let codes =
            [&meta["terminal_exit"]["exit_code"], &self.raw_output["metadata"]["exit"], &self.raw_output["exitCode"]];
        self.exit_code = codes.into_iter().find_map(Value::as_i64).or(self.exit_code);
        let grown = self.merge_text(update);
        let mcp = &meta["gemini-cli"]["mcp"];
        if let (Some(server), Some(tool)) = (mcp["server_name"].as_str(), mcp["tool_name"].as_str()) {
            // Gemini gives the arguments only in words.
            (self.name, self.input) =
                (mcp_name::of_tool(server, tool), serde_json::json!({"call": self.title, "details": self.text}));
        }
        let delta = ["terminal_output_delta", "terminal_output"].into_iter().find_map(|key| meta[key]["data"].as_str());
        delta.filter(|delta| !delta.is_empty()).map(|delta| self.stream(delta)).or(grown)
    }

    fn merge_input(&mut self, given: &Value) {
        if given.is_null() || given.as_object().is_some_and(serde_json::Map::is_empty) {
            return;
        }
        let earlier = std::mem::replace(&mut self.input, given.clone());
        for (field, fields) in LASTING_FIELDS.iter().filter_map(|field| Some((field, earlier.get(field)?))) {
            self.input.as_object_mut().map(|input| input.entry(*field).or_insert_with(|| fields.clone()));
        }
    }

    /// Some agents give a running command's whole output again and again. Others describe the command there.
    fn merge_text(&mut self, update: &Value) -> Option<(u64, String)> {
        let blocks = items(&update["content"]).filter(|item| item["type"] == "content");
        let text = blocks.map(|item| text_of(&item["content"])).collect::<Vec<_>>().join("\n");
        if text.is_empty() && !is_final(&update["status"]) {
            return None;
        }
        let earlier = std::mem::replace(&mut self.text, text);
        let is_output = self.kind == "execute"
            && update["status"] == "in_progress"
            && update["sessionUpdate"] == "tool_call_update";
        let new = self.text.strip_prefix(&earlier).filter(|new| is_output && !new.is_empty())?;
        Some((earlier.len() as u64, new.to_owned()))
    }

    fn stream(&mut self, delta: &str) -> (u64, String) {
        let (head, tail, total) = &mut self.streamed;
        let room = if tail.is_empty() { (STORED_OUTPUT_BYTES / 2).saturating_sub(head.len()) } else { 0 };
        let (first, rest) = delta.split_at(delta.floor_char_boundary(room));
        head.push_str(first);
        tail.push_str(rest);
        if tail.len() > STORED_OUTPUT_BYTES {
            keep_last(tail, STORED_OUTPUT_BYTES / 2);
        }
        *total += delta.len() as u64;
        (*total - delta.len() as u64, delta.to_owned())
    }

    /// A subagent is at work from its start, whatever its status.
    pub fn seems_to_run(&self) -> bool {
        self.status == "in_progress" || self.kind == "think" && self.input["prompt"].is_string()
    }

    pub fn is_background(&self) -> bool {
        ["run_in_background", "is_background"].iter().any(|field| self.input[field] == true)
    }

    pub fn output(&self) -> String {
        if self.streamed.2 == 0 && self.raw_output.is_null() { String::new() } else { self.result().output }
    }

    pub fn result(&self) -> ToolResult {
        let (mut output, mut truncated) = self.whole_output();
        truncated |= output.len() > 2 * STORED_OUTPUT_BYTES;
        if truncated {
            output = head_and_tail(&output, STORED_OUTPUT_BYTES).into_owned();
        }
        let failure = self.exit_code.filter(|code| *code != 0);
        output.extend(failure.map(|code| format!("\n[exit code {code}]")));
        let outcome = if self.status == "completed" && failure.is_none() { Outcome::Ok } else { Outcome::Error };
        ToolResult { truncated, ..ToolResult::new(outcome, output) }
    }

    /// The plain form comes first, since content is dressed for an editor. Also says whether some is left out.
    fn whole_output(&self) -> (String, bool) {
        let ((head, tail, total), raw) = (&self.streamed, &self.raw_output);
        let missing = total - (head.len() + tail.len()) as u64;
        let plain = [raw, &raw["output"], &raw["formatted_output"]]
            .into_iter()
            .filter_map(Value::as_str)
            .find(|text| !text.is_empty());
        let output = match plain {
            _ if missing > 0 => format!("{head}{}{tail}", gap(missing)),
            _ if *total > 0 => format!("{head}{tail}"),
            Some(plain) => plain.to_owned(),
            None if self.text.is_empty() && self.diffs.is_empty() && (raw.is_object() || raw.is_array()) => {
                raw.to_string()
            }
            None => self.text.clone(),
        };
        (output, missing > 0)
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn replace_unless_empty<T>(kept: &mut Vec<T>, given: Vec<T>) {
    if !given.is_empty() {
        *kept = given;
    }
}

fn diff_in(item: &Value) -> Option<Diff> {
    let text = |field: &str| item[field].as_str().unwrap_or_default().to_owned();
    let deletes = item["_meta"]["kind"] == "delete";
    (item["type"] == "diff").then(|| Diff { path: text("path"), old: text("oldText"), new: text("newText"), deletes })
}
