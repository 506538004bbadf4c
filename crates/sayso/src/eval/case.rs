//! A case's YAML file. Nothing in it that could change a verdict is skipped in silence.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::{MessageFormatter, Spanned, UserMessageFormatter};

use super::{at, read};

const MAX_MIB: u64 = 4;
const MAX_TOOLS: usize = 1000;
const KEYS: [&str; 4] = ["task", "expected_tools", "forbidden_tools", "threshold"];
const FOR_PEOPLE: [&str; 2] = ["name", "description"];

#[derive(Debug, PartialEq, Serialize)]
pub struct Case {
    pub task: String,
    pub expected_tools: Vec<Wanted>,
    pub forbidden_tools: Vec<Wanted>,
    /// The share of `expected_tools` that must be called.
    pub threshold: f64,
}

/// Stands for the calls of a tool that have at least these arguments.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Wanted {
    pub name: String,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub input_parameters: Map<String, Value>,
}

#[derive(Deserialize)]
struct Written {
    task: Spanned<String>,
    expected_tools: Option<Spanned<Vec<Wanted>>>,
    forbidden_tools: Option<Vec<Wanted>>,
    threshold: Option<Spanned<f64>>,
}

impl Case {
    /// With a warning for each key that is skipped.
    pub fn load(file: &Path) -> Result<(Self, Vec<String>), String> {
        Self::parse(file, &read(file, MAX_MIB)?)
    }

    fn parse(file: &Path, text: &str) -> Result<(Self, Vec<String>), String> {
        let explain = |error: serde_saphyr::Error| {
            let line = error.location().map_or(1, |location| location.line().max(1));
            let cause = UserMessageFormatter.format_message(error.without_snippet());
            let written = text.lines().nth(line as usize - 1).unwrap_or_default();
            at(file, line, &format!("{cause}{}", hint_for(written)))
        };
        let options = || serde_saphyr::options! { strict_booleans: true };
        let warnings = check_keys(file, serde_saphyr::from_str_with_options(text, options()).map_err(explain)?)?;
        let Written { task, expected_tools, forbidden_tools, threshold } =
            serde_saphyr::from_str_with_options(text, options()).map_err(explain)?;
        if task.value.trim().is_empty() {
            return Err(at(file, task.referenced.line(), "`task` is empty"));
        }
        if let Some(share) = threshold.as_ref().filter(|share| !(0.0..=1.0).contains(&share.value)) {
            return Err(at(file, share.referenced.line(), "`threshold` must be a share from 0 to 1, such as 0.8"));
        }
        let line = expected_tools.as_ref().map_or(1, |tools| tools.referenced.line());
        let case = Self {
            task: task.value,
            expected_tools: expected_tools.map(|tools| tools.value).unwrap_or_default(),
            forbidden_tools: forbidden_tools.unwrap_or_default(),
            threshold: threshold.map_or(1.0, |share| share.value),
        };
        match case.expected_tools.len() + case.forbidden_tools.len() {
            0 => Err(at(file, line, "there is nothing to score: name `expected_tools` or `forbidden_tools`")),
            1..=MAX_TOOLS => Ok((case, warnings)),
            _ => Err(at(file, line, &format!("a case may name at most {MAX_TOOLS} tools"))),
        }
    }
}

fn hint_for(line: &str) -> &'static str {
    if line.starts_with("```") {
        "; remove the Markdown fence"
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "; the line holds an unusual space: type it again"
    } else if line.contains([':', '-']) {
        ""
    } else {
        "; a case starts as in `task: fix the failing test`"
    }
}

/// Other programs keep keys of their own in a case, so only one that looks like a slip is refused.
fn check_keys(file: &Path, keys: HashMap<Spanned<String>, IgnoredAny>) -> Result<Vec<String>, String> {
    let mut keys: Vec<(u64, String)> = keys.into_keys().map(|key| (key.referenced.line(), key.value)).collect();
    keys.retain(|(_, key)| !KEYS.contains(&key.as_str()) && !FOR_PEOPLE.contains(&key.as_str()));
    keys.sort();
    let judge = |(line, key): (u64, String)| {
        let plain = key.to_lowercase();
        let is_meant = |known: &&str| {
            known.split('_').next() == Some(&plain) || strsim::osa_distance(&plain, known) <= known.len() / 4
        };
        match KEYS.into_iter().find(is_meant) {
            Some(known) => Err(at(file, line, &format!("`{key}` is not a key of a case; did you mean `{known}`?"))),
            None => Ok(at(file, line, &format!("`{key}` is skipped; a case has `{}`", KEYS.join("`, `")))),
        }
    };
    keys.into_iter().map(judge).collect()
}

impl<'de> Deserialize<'de> for Wanted {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct InFull {
            name: String,
            input_parameters: Option<Map<String, Value>>,
        }
        struct NameOrMap;

        impl<'de> Visitor<'de> for NameOrMap {
            type Value = Wanted;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a tool's name, or a map with `name` and `input_parameters`")
            }

            // A name such as `shell, grep` would match no call, and so forbid nothing.
            fn visit_str<E: de::Error>(self, name: &str) -> Result<Wanted, E> {
                if !Wanted::is_name(name) {
                    return Err(E::custom(format!("`{name}` is not the name of one tool")));
                }
                Ok(Wanted::named(name))
            }

            fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Wanted, A::Error> {
                let InFull { name, input_parameters } = InFull::deserialize(MapAccessDeserializer::new(entries))?;
                Ok(Wanted { input_parameters: input_parameters.unwrap_or_default(), ..self.visit_str(&name)? })
            }
        }

        source.deserialize_any(NameOrMap)
    }
}

impl Wanted {
    pub fn is_name(name: &str) -> bool {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
    }

    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), input_parameters: Map::new() }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.input_parameters.is_empty() {
            true => write!(f, "{}", self.name),
            false => write!(f, "{} with {}", self.name, Value::from(self.input_parameters.clone())),
        }
    }
}

pub fn is_case_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
}

/// The case that `path` or its transcript names, or those in a folder and below it, in order.
pub fn find(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        let stem =
            if path.extension().is_some_and(|ending| ending == "jsonl") { &path.with_extension("") } else { path };
        let beside =
            ["yaml", "yml"].into_iter().map(|ending| stem.with_added_extension(ending)).find(|file| file.exists());
        return beside.map_or_else(|| fs::metadata(path).map(|_| vec![path.to_owned()]), |file| Ok(vec![file]));
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut cases = Vec::new();
    for entry in entries {
        if entry.file_type()?.is_dir() {
            cases.extend(find(&entry.path())?);
        } else if is_case_file(&entry.path()) {
            cases.push(entry.path());
        }
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    fn parse(text: &str) -> Result<(Case, Vec<String>), String> {
        Case::parse(Path::new("a.yaml"), text)
    }

    #[test]
    fn a_broken_case_is_named_with_its_line() {
        for (rest, line, words) in [
            ("forbiden_tools: [shell]", 2, "did you mean `forbidden_tools`?"),
            ("Forbidden: [shell]", 2, "did you mean `forbidden_tools`?"),
            ("forbidden_tools: shell", 2, "sequence"),
            ("forbidden_tools:\n- grep\n- shell, glob", 4, "`shell, glob` is not the name of one tool"),
            ("expected_tools:\n- name: a\n  input: {}", 4, "`input`"),
            ("expected_tools:\n- name: a\n- input_parameters: {}", 4, "`name`"),
            ("expected_tools: [a]\nthreshold: 80", 3, "a share from 0 to 1"),
            ("expected_tools: [a]\nthreshold: .nan", 3, "not a finite number"),
            ("expected_tools: [a]\nexpected_tools: [b]", 3, "duplicate"),
            ("expected_tools: [a]\n```", 3, "remove the Markdown fence"),
            ("forbidden_tools:\u{a0}[a]\nthreshold: 1", 2, "unusual space"),
            ("expected_tools: []", 2, "nothing to score"),
        ] {
            let said = parse(&format!("task: go\n{rest}")).unwrap_err();
            assert!(said.starts_with(&format!("a.yaml, line {line}: ")) && said.contains(words), "{rest:?}: {said}");
        }
    }

    #[test]
    fn a_key_of_another_program_is_skipped_with_a_warning() {
        let (case, warnings) = parse("name: x\ntask: go\ntags: [slow]\nexpected_tools:\nforbidden_tools: [a]").unwrap();
        assert_eq!((case.threshold, case.forbidden_tools), (1.0, vec![Wanted::named("a")]));
        assert!(matches!(&warnings[..], [only] if only.starts_with("a.yaml, line 3: `tags` is skipped")));
    }

    #[test]
    fn words_that_older_yaml_took_for_booleans_stay_words() {
        let (case, _) =
            parse("task: go\nexpected_tools:\n- name: grep\n  input_parameters: {pattern: no, n: 1}").unwrap();
        assert_eq!(case.expected_tools[0].to_string(), r#"grep with {"pattern":"no","n":1}"#);
    }

    /// What YAML might take for something other than text.
    fn words() -> impl Strategy<Value = String> {
        let parts = [
            "a", "é", " ", "\n", "\r", "\t", "\x1b", ": ", " #", "- ", "'", "\"", "[", "*", "<<", "no", "null", "1",
            ".",
        ];
        vec(select(parts.to_vec()), 0..4).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_exported_case_loads_as_it_was(task in words(), key in words(), value in words(), share in 0..=100_u8) {
            let mut wanted = Wanted::named("shell");
            wanted.input_parameters.insert(key, value.into());
            let case = Case {
                task: task + "x",
                expected_tools: vec![wanted],
                forbidden_tools: vec![Wanted::named("null")],
                threshold: f64::from(share) / 100.0,
            };
            let text = serde_saphyr::to_string(&case).unwrap();
            prop_assert_eq!(parse(&text), Ok((case, Vec::new())), "{}", text);
        }

        #[test]
        fn a_damaged_case_still_scores_something_or_is_refused_with_a_line(at: Index, stray in words()) {
            let mut text =
                "task: é\nexpected_tools:\n- name: a\n  input_parameters: {b: 1}\nthreshold: 0.5\n".to_owned();
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &stray);
            match parse(&text) {
                Ok((case, _)) => prop_assert!(!case.expected_tools.is_empty() && (0.0..=1.0).contains(&case.threshold)),
                Err(told) => {
                    let line = told.strip_prefix("a.yaml, line ").and_then(|rest| rest.split(':').next()?.parse().ok());
                    prop_assert!(
                        line.is_some_and(|line| (1..=text.split(['\n', '\r']).count()).contains(&line)),
                        "{}",
                        told
                    );
                }
            }
        }
    }
}
