//! Turns an elicitation's schema into questions, and the answers into values that fit it.

use std::collections::HashSet;

use sayso_core::interaction::{Question, QuestionOption};
use sayso_core::text::{first_line, head_and_tail};
use serde_json::{Map, Value};

const MAX_FIELDS: usize = 50;
const MAX_CHOICES: usize = 500;
const MAX_MESSAGE_BYTES: usize = 16 * 1024;
const MAX_LABEL_CHARS: usize = 500;
const SKIP: &str = "Skip";

pub struct Form {
    /// Says which server asks, and why.
    heading: String,
    /// The fields that have no good answer yet. A form with none at all only asks whether to go on.
    open: Vec<Field>,
    content: Map<String, Value>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Accept(Map<String, Value>),
    Decline,
    AskAgain,
}

struct Field {
    name: String,
    schema: Value,
    is_required: bool,
    /// Each with its label.
    choices: Vec<(String, Value)>,
    /// What was wrong with the last answer.
    fault: Option<String>,
}

impl Form {
    pub fn new(server: &str, params: &Value) -> Result<Self, String> {
        Self::from_asker(&format!("The MCP server `{server}`"), params)
    }

    pub fn from_asker(asker: &str, params: &Value) -> Result<Self, String> {
        if params["mode"].as_str().is_some_and(|mode| mode != "form") {
            return Err("only a form can be put to a person".to_owned());
        }
        let schema = &params["requestedSchema"];
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let field = |(name, schema): (&String, &Value)| Field {
            name: name.clone(),
            schema: schema.clone(),
            is_required: required.iter().any(|required| required == name),
            choices: choices(schema),
            fault: None,
        };
        let open: Vec<Field> = schema["properties"].as_object().into_iter().flatten().map(field).collect();
        if open.len() > MAX_FIELDS || open.iter().any(|field| field.choices.len() > MAX_CHOICES) {
            return Err(format!("a form has at most {MAX_FIELDS} fields, each with at most {MAX_CHOICES} choices"));
        }
        let message = head_and_tail(params["message"].as_str().unwrap_or_default(), MAX_MESSAGE_BYTES);
        Ok(Self { heading: format!("{asker} asks: {message}"), open, content: Map::new() })
    }

    pub fn questions(&self) -> Vec<Question> {
        let mut questions: Vec<Question> = self.open.iter().map(Field::question).collect();
        match questions.first_mut() {
            Some(first) => first.question = format!("{}\n\n{}", self.heading, first.question),
            None => questions.push(Question {
                question: self.heading.clone(),
                options: ["Yes", "No"].map(option).into(),
                multi_select: false,
            }),
        }
        questions
    }

    pub fn take(&mut self, answers: &[Vec<String>]) -> Step {
        if self.open.is_empty() {
            return match answers.concat().first().and_then(|answer| boolean(answer)) {
                Some(true) => Step::Accept(Map::new()),
                Some(false) => Step::Decline,
                None => Step::AskAgain,
            };
        }
        let mut answers = answers.iter();
        self.open.retain_mut(|field| {
            let value = field.convert(answers.next().map_or(&[], Vec::as_slice));
            field.fault = value.map(|value| self.content.extend(value.map(|value| (field.name.clone(), value)))).err();
            field.fault.is_some()
        });
        if self.open.is_empty() { Step::Accept(std::mem::take(&mut self.content)) } else { Step::AskAgain }
    }
}

impl Field {
    fn kind(&self) -> &str {
        let schema = &self.schema;
        // Pydantic writes an optional field as "this type or null".
        [&schema["type"], &schema["type"][0], &schema["anyOf"][0]["type"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or("string")
    }

    fn default(&self) -> Option<&Value> {
        self.schema.get("default").filter(|default| !default.is_null())
    }

    fn can_skip(&self) -> bool {
        (!self.is_required || self.default().is_some()) && self.choice(SKIP).is_none()
    }

    fn question(&self) -> Question {
        let text = |key: &str| self.schema[key].as_str().map(|text| first_line(text, MAX_LABEL_CHARS));
        let mut question = text("title").unwrap_or_else(|| first_line(&self.name, MAX_LABEL_CHARS));
        question.extend(text("description").map(|description| format!(": {description}")));
        let notes = [
            ["number", "integer"].contains(&self.kind()).then(|| self.kind().to_owned()),
            text("format"),
            self.default().map(|default| format!("default: {}", first_line(&default.to_string(), MAX_LABEL_CHARS))),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        question.extend((!notes.is_empty()).then(|| format!(" ({})", notes.join(", "))));
        question.extend((!self.is_required || self.default().is_some()).then_some(" (optional)"));
        question.extend(self.fault.iter().map(|fault| format!("\nThat answer did not fit: {fault}.")));
        let labels = self.choices.iter().map(|(label, _)| label.as_str()).chain(self.can_skip().then_some(SKIP));
        Question { question, options: labels.map(option).collect(), multi_select: self.kind() == "array" }
    }

    /// `None` leaves the field out.
    fn convert(&self, answer: &[String]) -> Result<Option<Value>, String> {
        let is_given = |text: &&str| !(text.trim().is_empty() || (*text == SKIP && self.can_skip()));
        let given: Vec<&str> = answer.iter().map(String::as_str).filter(is_given).collect();
        let value = match given.as_slice() {
            [] if self.default().is_some() || !self.is_required => return Ok(self.default().cloned()),
            many if self.kind() == "array" => {
                self.within(many.len() as f64, ["minItems", "maxItems"], " choices")?;
                many.iter().map(|text| self.one(text)).collect::<Result<_, _>>()?
            }
            [] => return Err("it needs an answer".to_owned()),
            [text] => self.one(text)?,
            _ => return Err("it takes one answer".to_owned()),
        };
        Ok(Some(value))
    }

    fn one(&self, text: &str) -> Result<Value, String> {
        match self.kind() {
            "boolean" => boolean(text).map(Value::from).ok_or_else(|| "it must be yes or no".to_owned()),
            _ if !self.choices.is_empty() => {
                self.choice(text).ok_or_else(|| "it must be one of the choices".to_owned())
            }
            kind @ ("number" | "integer") => {
                let whole = text.trim().parse::<i64>().ok().map(Value::from);
                let fraction = || serde_json::Number::from_f64(text.trim().parse().ok()?).map(Value::from);
                let number = match kind {
                    "integer" => whole.ok_or("it must be a whole number, such as 12")?,
                    _ => whole.or_else(fraction).ok_or("it must be a number, such as 1.5")?,
                };
                self.within(number.as_f64().unwrap_or_default(), ["minimum", "maximum"], "")?;
                Ok(number)
            }
            _ => {
                self.within(text.chars().count() as f64, ["minLength", "maxLength"], " characters long")?;
                let (fits, example) = match self.schema["format"].as_str() {
                    Some("email") => (text.trim_matches('@').contains('@'), "name@example.com"),
                    Some("uri") => (
                        !text.contains(char::is_whitespace) && reqwest::Url::parse(text).is_ok(),
                        "https://example.com",
                    ),
                    Some("date") => (text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok(), "2030-12-31"),
                    Some("date-time") => (is_rfc_3339(text), "2030-12-31T09:30:00Z"),
                    _ => (true, ""),
                };
                if fits { Ok(text.into()) } else { Err(format!("it must look like {example}")) }
            }
        }
    }

    /// By its label, or else by its value.
    fn choice(&self, text: &str) -> Option<Value> {
        let choices = || self.choices.iter();
        let found = choices().find(|(label, _)| label == text).or_else(|| choices().find(|(_, value)| value == text));
        let found = found.or_else(|| choices().find(|(label, _)| label.eq_ignore_ascii_case(text.trim())));
        found.map(|(_, value)| value.clone())
    }

    fn within(&self, amount: f64, bounds: [&str; 2], unit: &str) -> Result<(), String> {
        match bounds.map(|key| self.schema[key].as_f64()) {
            [Some(least), _] if amount < least => Err(format!("it must be at least {least}{unit}")),
            [_, Some(most)] if amount > most => Err(format!("it must be at most {most}{unit}")),
            _ => Ok(()),
        }
    }
}

fn choices(schema: &Value) -> Vec<(String, Value)> {
    if schema["type"] == "boolean" {
        return vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())];
    }
    let schema = schema.get("items").unwrap_or(schema);
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let plain = list("enum").enumerate().map(|(index, value)| (&schema["enumNames"][index], value));
    let titled = list("oneOf").chain(list("anyOf")).filter_map(|one| Some((&one["title"], one.get("const")?)));
    // An answer names its choice by the label, so none may be blank or the same as another.
    let mut taken = HashSet::new();
    let label = |(title, value): (&Value, &Value)| {
        let text = [title, value].into_iter().filter_map(Value::as_str).find(|text| !text.trim().is_empty());
        let text = first_line(&text.map_or_else(|| value.to_string(), str::to_owned), MAX_LABEL_CHARS);
        let (mut label, mut count) = (text.clone(), 1);
        while !taken.insert(label.clone()) {
            count += 1;
            label = format!("{text} ({count})");
        }
        (label, value.clone())
    };
    plain.chain(titled).take(MAX_CHOICES + 1).map(label).collect()
}

/// The library also takes ISO 8601's shorter forms, which a server need not.
fn is_rfc_3339(text: &str) -> bool {
    let shape: String = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c.to_ascii_uppercase() }).collect();
    let zone = shape.strip_prefix("0000-00-00T00:00:00").map(|rest| rest.trim_start_matches(['.', '0']));
    matches!(zone, Some("Z" | "+00:00" | "-00:00")) && text.parse::<jiff::Timestamp>().is_ok()
}

fn option(label: &str) -> QuestionOption {
    QuestionOption { label: label.to_owned(), description: String::new() }
}

fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "yes" | "y" | "true" => Some(true),
        "no" | "n" | "false" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;
    use serde_json::json;

    use super::*;

    fn answer(schema: &Value, is_required: bool, answer: &[&str]) -> Result<Value, String> {
        let required = Vec::from_iter(is_required.then_some("f"));
        let params = json!({"message": "m", "requestedSchema": {"properties": {"f": schema}, "required": required}});
        let mut form = Form::new("s", &params).unwrap();
        match form.take(&[answer.iter().map(|text| (*text).to_owned()).collect()]) {
            Step::Accept(content) => Ok(Value::from(content)["f"].clone()),
            Step::AskAgain | Step::Decline => Err(form.questions()[0].question.clone()),
        }
    }

    #[test]
    fn answers_become_values_of_the_fields_type() {
        let titled = json!([{"const": "r", "title": "Red"}, {"const": "g", "title": "Green"}]);
        for (schema, given, value) in [
            (json!({"type": "boolean"}), &["No"][..], json!(false)),
            (json!({"type": "integer"}), &[" 12"], json!(12)),
            (json!({"type": "number"}), &["1.5"], json!(1.5)),
            (json!({"type": "string"}), &["007"], json!("007")),
            (json!({"format": "date-time"}), &["2030-12-31T09:30:00.5-01:00"], json!("2030-12-31T09:30:00.5-01:00")),
            (json!({"type": "string", "oneOf": titled}), &["Green"], json!("g")),
            (json!({"type": "string", "enum": ["a"], "enumNames": ["Ant"]}), &["a"], json!("a")),
            (json!({"type": "array", "items": {"anyOf": titled}}), &["red", "g"], json!(["r", "g"])),
            (json!({"type": "integer", "default": 3}), &["Skip"], json!(3)),
            (json!({"type": "string", "enum": ["Skip"], "default": "x"}), &["Skip"], json!("Skip")),
        ] {
            assert_eq!(answer(&schema, true, given), Ok(value), "{schema}");
        }
        assert_eq!(answer(&json!({"type": "integer"}), false, &[]), Ok(Value::Null));
    }

    #[test]
    fn an_answer_that_does_not_fit_is_asked_for_again_with_the_reason() {
        for (schema, given, told) in [
            (json!({"type": "string"}), &[][..], "needs an answer"),
            (json!({"type": "integer"}), &["1.5"], "whole number"),
            (json!({"type": "number"}), &["NaN"], "a number"),
            (json!({"type": "number", "maximum": 9}), &["10"], "at most 9"),
            (json!({"type": "string", "enum": ["a"]}), &["b"], "one of the choices"),
            (json!({"type": "string", "format": "date"}), &["2030-02-30"], "2030-12-31"),
            (json!({"type": "string", "format": "date-time"}), &["2030-12-31 09:30Z"], "T09:30:00Z"),
            (json!({"type": "string", "format": "uri"}), &["https://example.com/a b"], "https://"),
            (json!({"type": "array", "minItems": 1, "items": {"enum": ["a"]}}), &[], "at least 1 choices"),
        ] {
            assert!(answer(&schema, true, given).unwrap_err().contains(told), "{schema}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn each_option_that_is_shown_gives_its_own_value(
            titles in vec(select(&["a", "A", "a (2)", "a\nb", "a\nc", "", " ", "é", "Skip", "1"]), 1..6),
            is_titled: bool,
            is_required: bool,
        ) {
            let values: Vec<String> = (0..)
                .zip(&titles)
                .map(|(nth, title)| if is_titled { nth.to_string() } else { (*title).into() })
                .collect();
            let schema = json!({"type": "string", "enum": values, "enumNames": is_titled.then_some(&titles)});
            let form = Form::new("s", &json!({"requestedSchema": {"properties": {"f": schema}}})).unwrap();
            let options = form.questions().remove(0).options;
            for (nth, value) in values.iter().enumerate() {
                prop_assert_eq!(answer(&schema, is_required, &[&options[nth].label]), Ok(json!(value)));
            }
        }

        #[test]
        fn a_value_is_sent_only_if_it_fits_the_schema(
            kind in select(&["integer", "number", "string", "boolean"]),
            parts in vec(select(&["1", "1", "7", "-", ".", "e", "999", " ", "é", "y", "inf", "Skip"]), 0..4),
            (least, most) in (0..3_u32, 1..20_u32),
        ) {
            let schema =
                json!({"type": kind, "minimum": least, "maximum": most, "minLength": least, "maxLength": most});
            let (text, range) = (parts.concat(), f64::from(least)..=f64::from(most));
            let fits = |number: &f64| range.contains(number);
            let expected = match kind {
                _ if text.trim().is_empty() => None,
                "integer" => text.trim().parse::<i32>().ok().map(f64::from).filter(fits).map(Value::from),
                "number" => text.trim().parse().ok().filter(fits).map(Value::from),
                "string" => fits(&(text.chars().count() as f64)).then(|| json!(text)),
                _ => (text.trim() == "y").then_some(json!(true)),
            };
            let sent = answer(&schema, true, &[&text]).ok();
            prop_assert_eq!(sent.map(|value| value.as_f64().map_or(value, Value::from)), expected);
        }
    }
}
