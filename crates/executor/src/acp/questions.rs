//! Turns an agent's form into questions, and the answers back into its fields. Agents pair each list of choices with a
//! field for other words, and a person sees the two as one question.

use sayso_core::interaction::{Question, QuestionOption};
use serde_json::{Map, Value};

use super::report::items;
use crate::mcp::{Form, Step};

const OTHER_SUFFIXES: [&str; 2] = ["_custom", "_note"];
/// Codex's choice for "see the note".
const NONE_OF_THESE: &str = "None of the above";

pub enum Questionnaire {
    /// What a model asks: it takes any words for an answer.
    Free(Vec<Field>),
    /// What an MCP server asks through the agent: each answer must fit its field.
    Typed(Form),
}

pub struct Field {
    name: String,
    question: Question,
    /// Each label with its value.
    values: Vec<(String, Value)>,
    /// The field for words that are none of the choices.
    other: Option<String>,
    /// The choice that stands for those words.
    see_other: Option<Value>,
}

impl Questionnaire {
    pub fn new(agent: &str, params: &Value) -> Result<Self, String> {
        let typed = Form::from_asker(agent, params)?;
        let Some(fields) = params["requestedSchema"]["properties"].as_object() else { return Ok(Self::Typed(typed)) };
        let other_of = |name: &str| other_field(fields, name);
        let others: Vec<String> = fields.keys().filter_map(|name| other_of(name)).collect();
        let is_from_a_model = !others.is_empty() || fields.values().any(|schema| schema["_meta"]["codex"].is_object());
        let takes_words = |schema: &Value| schema["type"] == "string" || schema["type"] == "array";
        if !is_from_a_model || !fields.values().all(takes_words) {
            return Ok(Self::Typed(typed));
        }
        let asked = fields.iter().filter(|(name, _)| !others.contains(name));
        Ok(Self::Free(
            asked.map(|(name, schema)| Field::new(name, schema, other_of(name), &params["message"])).collect(),
        ))
    }

    pub fn questions(&self) -> Vec<Question> {
        match self {
            Self::Free(fields) => fields.iter().map(|field| field.question.clone()).collect(),
            Self::Typed(form) => form.questions(),
        }
    }

    pub fn take(&mut self, answers: &[Vec<String>]) -> Step {
        match self {
            Self::Free(fields) => {
                Step::Accept(fields.iter().zip(answers).flat_map(|(field, given)| field.fill(given)).collect())
            }
            Self::Typed(form) => form.take(answers),
        }
    }
}

/// Only a list of choices has one, and it is plain text: a server's `release` and `release_note` are two questions.
fn other_field(fields: &Map<String, Value>, name: &str) -> Option<String> {
    choices(&fields[name]).next()?;
    let is_marked = |(_, schema): &(&String, &Value)| schema["_meta"]["codex"]["questionId"] == name;
    let is_named =
        |(other, _): &(&String, &Value)| other.strip_prefix(name).is_some_and(|it| OTHER_SUFFIXES.contains(&it));
    let plain = || fields.iter().filter(|(_, schema)| choices(schema).next().is_none());
    plain().find(is_marked).or_else(|| plain().find(is_named)).map(|(other, _)| other.clone())
}

fn choices(schema: &Value) -> impl Iterator<Item = &Value> {
    let list = schema.get("items").unwrap_or(schema);
    items(&list["oneOf"]).chain(items(&list["anyOf"])).chain(items(&list["enum"]))
}

impl Field {
    fn new(name: &str, schema: &Value, other: Option<String>, message: &Value) -> Self {
        // Codex has the question in the title. Claude has a heading there, and a lone question in the message.
        let is_codexs = schema["_meta"]["codex"].is_object();
        let places = match is_codexs {
            true => [&schema["title"], &schema["description"], message],
            false => [&schema["description"], message, &schema["title"]],
        };
        let question = places.into_iter().find_map(Value::as_str).unwrap_or(name).to_owned();
        let (mut options, mut values, mut see_other) = (Vec::new(), Vec::new(), None);
        for choice in choices(schema) {
            let value = choice.get("const").unwrap_or(choice);
            let label = choice["title"].as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
            let description = choice["description"].as_str().unwrap_or_default().to_owned();
            if is_codexs && other.is_some() && label == NONE_OF_THESE {
                see_other = Some(value.clone());
            } else {
                options.push(QuestionOption { label: label.clone(), description });
            }
            values.push((label, value.clone()));
        }
        let question = Question { question, options, multi_select: schema["type"] == "array" };
        Self { name: name.to_owned(), question, values, other, see_other }
    }

    fn fill(&self, given: &[String]) -> Map<String, Value> {
        let value_of =
            |label: &str| self.values.iter().find(|(known, _)| known == label).map(|(_, value)| value.clone());
        let mut picked: Vec<Value> = given.iter().filter_map(|label| value_of(label)).collect();
        let words: Vec<&str> = given.iter().map(String::as_str).filter(|words| value_of(words).is_none()).collect();
        let mut content = Map::new();
        match &self.other {
            _ if words.is_empty() => {}
            Some(other) => {
                content.insert(other.clone(), words.join("\n").into());
                picked.extend(self.see_other.clone());
            }
            None => picked.push(words.join("\n").into()),
        }
        let value = if self.question.multi_select { Some(picked.into()) } else { picked.into_iter().next() };
        content.extend(value.map(|value| (self.name.clone(), value)));
        content
    }
}
