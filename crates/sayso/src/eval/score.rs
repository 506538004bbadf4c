//! Compares the calls of a run with a case. Their order does not count, and one call meets one expectation.

use serde::Serialize;
use serde_json::{Map, Value};

use super::case::{Case, Wanted};

#[derive(Debug, PartialEq)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

#[derive(Debug, Serialize)]
pub struct Score {
    /// The share of the expected tools that were called.
    pub score: f64,
    pub threshold: f64,
    pub missing: Vec<Wanted>,
    /// Those of the forbidden tools that were called.
    pub forbidden: Vec<Wanted>,
}

impl Score {
    pub fn of(case: &Case, calls: &[Call]) -> Self {
        let fitting = |wanted: &Wanted| (0..calls.len()).filter(|&call| fits(wanted, &calls[call])).collect::<Vec<_>>();
        let choices: Vec<Vec<usize>> = case.expected_tools.iter().map(fitting).collect();
        let mut holders = vec![None; calls.len()];
        let unmet =
            (0..choices.len()).filter(|&nth| !assign(nth, &choices, &mut holders, &mut vec![false; calls.len()]));
        let missing: Vec<Wanted> = unmet.map(|nth| case.expected_tools[nth].clone()).collect();
        let score =
            if missing.is_empty() { 1.0 } else { (choices.len() - missing.len()) as f64 / choices.len() as f64 };
        let forbidden = case.forbidden_tools.iter().filter(|tool| calls.iter().any(|call| fits(tool, call)));
        Self { score, threshold: case.threshold, missing, forbidden: forbidden.cloned().collect() }
    }

    pub fn passes(&self) -> bool {
        self.score >= self.threshold && self.forbidden.is_empty()
    }
}

/// Finds a call for an expectation, moving an earlier one to another call if it must.
fn assign(expectation: usize, choices: &[Vec<usize>], holders: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    let own = || choices[expectation].iter().copied();
    let free = own().find(|&call| holders[call].is_none()).or_else(|| {
        own().find(|&call| {
            !std::mem::replace(&mut tried[call], true)
                && holders[call].is_some_and(|holder| assign(holder, choices, holders, tried))
        })
    });
    free.inspect(|&call| holders[call] = Some(expectation)).is_some()
}

fn fits(wanted: &Wanted, call: &Call) -> bool {
    wanted.name == call.name && has_all(&call.arguments, &wanted.input_parameters)
}

fn has_all(given: &Value, wanted: &Map<String, Value>) -> bool {
    wanted.iter().all(|(key, value)| agrees(&given[key], value))
}

fn agrees(given: &Value, wanted: &Value) -> bool {
    match (given, wanted) {
        (Value::Object(_), Value::Object(wanted)) => has_all(given, wanted),
        (Value::Array(given), Value::Array(wanted)) => {
            given.len() == wanted.len() && given.iter().zip(wanted).all(|(given, wanted)| agrees(given, wanted))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        _ => given == wanted,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn score(expected: Value, calls: &[Value]) -> f64 {
        let expected_tools = serde_json::from_value(expected).unwrap();
        let case = Case { task: String::new(), expected_tools, forbidden_tools: Vec::new(), threshold: 1.0 };
        let calls = calls.iter().map(|arguments| Call { name: "f".into(), arguments: arguments.clone() });
        Score::of(&case, &calls.collect::<Vec<_>>()).score
    }

    #[test]
    fn one_call_meets_one_expectation_and_the_best_pairing_counts() {
        let expected = json!(["f", {"name": "f", "input_parameters": {"n": 1}}]);
        assert_eq!(score(expected.clone(), &[json!({"n": 1})]), 0.5);
        assert_eq!(score(expected, &[json!({"n": 1}), json!({"n": 2})]), 1.0);
    }

    #[test]
    fn a_call_may_have_more_arguments_but_not_other_ones() {
        let expected = json!([{"name": "f", "input_parameters": {"a": {"n": 1}, "b": ["x"]}}]);
        for (arguments, share) in [
            (json!({"a": {"n": 1.0, "m": 2}, "b": ["x"], "c": 3}), 1.0),
            (json!({"a": {"n": "1"}, "b": ["x"]}), 0.0),
            (json!({"a": {"n": 1}, "b": ["x", "y"]}), 0.0),
            (json!("not JSON"), 0.0),
        ] {
            assert_eq!(score(expected.clone(), &[arguments]), share);
        }
    }
}
