//! A case's recording: JSON Lines, one entry a line.

use std::path::Path;

use sayso_core::api::{EventBody, SessionEvent};
use sayso_core::time::Timestamp;
use serde_json::{Value, json};

use super::score::Call;
use super::{at, read};

const MAX_MIB: u64 = 512;

/// The calls that the recorded agent made itself.
pub fn load(file: &Path) -> Result<Vec<Call>, String> {
    parse(file, &read(file, MAX_MIB)?)
}

fn parse(file: &Path, text: &str) -> Result<Vec<Call>, String> {
    let (mut calls, mut is_empty) = (Vec::new(), true);
    // Files that were joined may hold a byte order mark on any line.
    let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}')));
    for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        match entry(line).map_err(|cause| at(file, number, &cause))? {
            Entry::Skipped => continue,
            Entry::Words => {}
            Entry::Call(call) => calls.push(call),
        }
        is_empty = false;
    }
    if is_empty {
        return Err(format!("{}: there is nothing to score: it holds no message or call of its own", file.display()));
    }
    Ok(calls)
}

enum Entry {
    Skipped,
    Words,
    Call(Call),
}

fn entry(line: &str) -> Result<Entry, String> {
    let entry: Value = serde_json::from_str(line).map_err(|cause| {
        let said = cause.to_string();
        let what = said.rsplit_once(" at line ").map_or(&*said, |(what, _)| what);
        format!("not valid JSON: {what} at column {}; write one whole entry on each line", cause.column())
    })?;
    let kind = entry["kind"].as_str().ok_or("an entry must be an object with a `kind`")?;
    let needed = match kind {
        "message" => "role",
        "tool_call" => "name",
        "tool_result" => "tool_call_id",
        _ => return Ok(Entry::Skipped),
    };
    let payload = &entry["payload"];
    if payload[needed].is_null() {
        return Err(format!("a `{kind}` needs a `payload` with `{needed}`"));
    }
    check_time(&entry["timestamp"])?;
    match &entry["meta"]["skip_context"] {
        Value::Bool(true) => return Ok(Entry::Skipped),
        Value::Bool(false) | Value::Null => {}
        _ => return Err("`meta.skip_context` must be true or false".to_owned()),
    }
    if kind != "tool_call" {
        return Ok(Entry::Words);
    }
    let name = payload["name"].as_str().ok_or("a call's `name` must be text")?.to_owned();
    // OpenAI's APIs give the arguments as a string of JSON.
    let inner = payload["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
    Ok(Entry::Call(Call { name, arguments: inner.unwrap_or_else(|| payload["arguments"].clone()) }))
}

fn check_time(time: &Value) -> Result<(), String> {
    let is_time = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite) || text.parse::<Timestamp>().is_ok();
    match time.is_null() || time.is_number() || time.as_str().is_some_and(is_time) {
        true => Ok(()),
        false => Err("`timestamp` must be seconds, or an RFC 3339 time such as 2027-01-31T09:00:00Z".to_owned()),
    }
}

/// The entry that stands for an event, if one does.
pub fn entry_for(event: &SessionEvent, is_a_childs: bool) -> Option<Value> {
    let call_id = |id| format!("{}:{id}", event.session_id);
    let (kind, payload) = match &event.body {
        EventBody::UserMessage { text, .. } => ("message", json!({"role": "user", "content": text})),
        EventBody::AssistantMessage { text, .. } => ("message", json!({"role": "assistant", "content": text})),
        EventBody::ToolCall { tool_call_id, tool, input } => {
            ("tool_call", json!({"id": call_id(tool_call_id), "name": tool, "arguments": input}))
        }
        EventBody::ToolResult { tool_call_id, output, .. } => {
            ("tool_result", json!({"tool_call_id": call_id(tool_call_id), "content": output}))
        }
        _ => return None,
    };
    let id = format!("{}:{}", event.session_id, event.seq?);
    let mut entry = json!({"id": id, "kind": kind, "payload": payload, "timestamp": event.at});
    if is_a_childs {
        entry["meta"] = json!({"skip_context": true, "session_id": event.session_id});
    }
    Some(entry)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    fn parse(lines: &[&str]) -> Result<Vec<Call>, String> {
        super::parse(Path::new("a.jsonl"), &lines.join("\r\n"))
    }

    #[test]
    fn only_the_agents_own_calls_are_read() {
        let calls = parse(&[
            r#"{"kind": "tool_call", "payload": {"name": "a", "arguments": {"n": 1}}, "timestamp": 1.5}"#,
            "",
            r#"{"kind": "checkpoint", "timestamp": "whenever"}"#,
            r#"{"kind": "tool_call", "payload": {"name": "b"}, "meta": {"skip_context": true}}"#,
            r#"{"kind": "tool_call", "payload": {"name": "c", "arguments": "{\"n\": 1}"}, "timestamp": "2027-01-31T09:00:00+01:00"}"#,
        ]);
        assert_eq!(calls.unwrap(), ["a", "c"].map(|name| Call { name: name.into(), arguments: json!({"n": 1}) }));
    }

    #[test]
    fn a_broken_entry_is_named_with_its_line() {
        for (line, words) in [
            (r#"{"kind": "tool_call", "#, "not valid JSON"),
            ("[]", "must be an object with a `kind`"),
            (r#"{"kind": "tool_call", "name": "a"}"#, "needs a `payload` with `name`"),
            (r#"{"kind": "tool_call", "payload": {"name": "a"}, "timestamp": "noon"}"#, "`timestamp` must be"),
            (r#"{"kind": "tool_call", "payload": {"name": "a"}, "meta": {"skip_context": "false"}}"#, "true or false"),
        ] {
            let said = parse(&["", line]).unwrap_err();
            assert!(said.starts_with("a.jsonl, line 2: ") && said.contains(words), "{said}");
        }
        assert!(parse(&[r#"{"kind": "note"}"#]).unwrap_err().contains("nothing to score"));
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_call_is_read_and_a_cut_line_is_named(names in vec(any::<String>(), 1..5), line: Index, at: Index) {
            let calls: Vec<Call> = names.into_iter().map(|name| Call { arguments: json!({"a": name}), name }).collect();
            let write = |Call { name, arguments }: &Call| {
                json!({"kind": "tool_call", "payload": {"name": name, "arguments": arguments.to_string()}}).to_string()
            };
            let written: Vec<String> = calls.iter().map(write).collect();
            let mut lines: Vec<&str> = written.iter().map(String::as_str).collect();
            prop_assert_eq!(parse(&lines), Ok(calls));
            let nth = line.index(lines.len());
            lines[nth] = &lines[nth][..lines[nth].floor_char_boundary(1 + at.index(lines[nth].len() - 1))];
            let start = format!("a.jsonl, line {}: not valid JSON", nth + 1);
            prop_assert!(parse(&lines).unwrap_err().starts_with(&start));
        }
    }
}
