//! Questions as a form or, for an editor without forms, as words that the next prompt answers.
//! They are never permission dialogs: an editor that allows everything would pick an answer that nobody gave.

use sayso_core::interaction::Question;
use serde_json::{Map, Value, json};

use super::markdown::plain;
use crate::terminal::request::{is_numbered, is_optional};

pub fn form(questions: &[Question]) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (index, question) in questions.iter().enumerate() {
        let (field, title) = (field(index), &question.question);
        if question.options.is_empty() {
            properties.insert(field.clone(), json!({"type": "string", "title": title}));
            required.extend((!is_optional(question)).then_some(field));
            continue;
        }
        let options = question.options.iter();
        let options =
            options.map(|one| json!({"const": one.label, "title": one.label, "description": one.description}));
        let options = Value::from_iter(options);
        let choice = if question.multi_select {
            json!({"type": "array", "title": title, "items": {"anyOf": options}})
        } else {
            json!({"type": "string", "title": title, "oneOf": options})
        };
        properties.insert(field.clone(), choice);
        properties.insert(format!("{field}_other"), json!({"type": "string", "title": "Or in your own words"}));
    }
    json!({"type": "object", "properties": properties, "required": required})
}

fn field(index: usize) -> String {
    format!("question_{}", index + 1)
}

/// What a form's `content` says to each question.
pub fn filled_in(questions: &[Question], content: &Value) -> Vec<Vec<String>> {
    let answer = |index| {
        let (chosen, other) = (&content[field(index)], &content[format!("{}_other", field(index))]);
        let chosen = chosen.as_array().map_or(std::slice::from_ref(chosen), Vec::as_slice);
        let texts = chosen.iter().chain([other]).filter_map(Value::as_str);
        texts.filter(|text| !text.trim().is_empty()).map(str::to_owned).collect()
    };
    (0..questions.len()).map(answer).collect()
}

pub fn in_words(questions: &[Question], index: usize) -> String {
    let question = &questions[index];
    let count = if questions.len() > 1 { format!(" {} of {}", index + 1, questions.len()) } else { String::new() };
    let mut text = format!("**Question{count}:** {}\n\n", plain(&question.question));
    for (number, option) in (1..).zip(&question.options) {
        let mark = if is_numbered(question) { format!("{number}.") } else { "-".to_owned() };
        let dash = if option.description.is_empty() { "" } else { ": " };
        text += &format!("{mark} {}{dash}{}\n", plain(&option.label), plain(&option.description));
    }
    let how = match (question.options.is_empty() || !is_numbered(question), question.multi_select) {
        (true, _) => "",
        (false, false) => ": a number, or your own words",
        (false, true) => ": numbers with commas between them, or your own words",
    };
    let skip = if is_optional(question) { " `-` leaves it out." } else { "" };
    format!("{}\n\nYour next message is the answer{how}.{skip} `/deny` declines to answer.", text.trim_end())
}

/// The options that these words pick, unless they are an answer of their own.
pub fn chosen(question: &Question, text: &str) -> Option<Vec<String>> {
    let text = text.trim();
    if text == "-" && is_optional(question) {
        return Some(Vec::new());
    }
    let label = |number: &str| {
        let option = question.options.get(number.trim().parse::<usize>().ok()?.checked_sub(1)?)?;
        is_numbered(question).then(|| option.label.clone())
    };
    let labels: Option<Vec<String>> = text.split(',').map(label).collect();
    labels.filter(|labels| question.multi_select || labels.len() == 1)
}
