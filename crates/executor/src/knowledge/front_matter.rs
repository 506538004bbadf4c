//! Reads the YAML between the two `---` lines that open a `SKILL.md`.

use sayso_core::text::first_line;
use serde::Deserialize;

const MAX_NAME_CHARS: usize = 64;
/// Twice what the convention allows, since published skills overrun it.
const MAX_DESCRIPTION_CHARS: usize = 2048;

/// A line's number, and what is wrong there.
type Fault = (usize, String);

#[derive(Default, Deserialize)]
struct Fields {
    name: Option<String>,
    description: Option<String>,
}

/// Gives the name, which is the folder's by default, and the description.
pub fn parse(text: &str, folder_name: &str) -> Result<(String, String), Fault> {
    let (yaml, _) = split(text)?;
    let fields = load(yaml).or_else(|fault| load(&quote_plain_values(yaml)).map_err(|_| fault))?;
    let line_of = |key: &str| yaml.lines().position(|line| line.starts_with(key)).map_or(1, |index| index + 1);
    let name = one_line(fields.name.as_deref().unwrap_or(folder_name));
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count())
        || !name.chars().all(|c| c.is_alphanumeric() || "-_.: ".contains(c))
    {
        return Err((line_of("name"), format!("`name` must be 1 to {MAX_NAME_CHARS} letters, digits and hyphens")));
    }
    let description = one_line(&fields.description.unwrap_or_default());
    if description.is_empty() {
        return Err((line_of("description"), "it has no `description`, which says when to use it".to_owned()));
    }
    Ok((name, first_line(&description, MAX_DESCRIPTION_CHARS)))
}

/// The front matter, from the file's first line on so that line numbers hold, and the body.
pub fn split(text: &str) -> Result<(&str, &str), Fault> {
    let (mut offset, mut opened) = (0, None);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        match (line.trim_end(), opened) {
            ("---", None) => opened = Some(index + 1),
            ("---", Some(_)) => return Ok((&text[..offset], &text[offset + line.len()..])),
            ("", _) | (_, Some(_)) => {}
            (_, None) => break,
        }
        offset += line.len();
    }
    Err(match opened {
        Some(line) => (line, "no second `---` line closes the front matter".to_owned()),
        None => (1, "it must start with a `name` and a `description` between two `---` lines".to_owned()),
    })
}

fn load(yaml: &str) -> Result<Fields, Fault> {
    let fields = serde_saphyr::from_str::<Option<Fields>>(yaml).map_err(|fault| {
        let line = fault.location().map_or(1, |location| location.line() as usize);
        (line, format!("bad YAML: {}", first_line(&fault.without_snippet().to_string(), 200)))
    })?;
    Ok(fields.unwrap_or_default())
}

/// Other agents take `description: Use when: x` and `argument-hint: [a] [b]`, so skills are written that way.
fn quote_plain_values(yaml: &str) -> String {
    let quote = |line: &str| {
        let (key, value) = line.split_once(": ").filter(|(key, _)| key.starts_with(char::is_alphabetic))?;
        let is_used = ["name", "description"].contains(&key);
        let is_plain = !value.trim().is_empty() && !value.trim_start().starts_with(['"', '\'', '|', '>', '{']);
        (is_plain && !(is_used && value.trim_start().starts_with('['))).then(|| format!("{key}: >-\n {}", value.trim()))
    };
    yaml.replace('\u{a0}', " ").lines().map(|line| quote(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    #[test]
    fn front_matter_is_read_as_people_write_it() {
        for (yaml, name, description) in [
            ("name: pdf\ndescription: Fills forms.\nmetadata:\n  version: 1", "pdf", "Fills forms."),
            ("description: >\n  Two\n  lines.", "folder", "Two lines."),
            ("description: Use when: it\n  rains\nargument-hint: [a] [b]", "folder", "Use when: it rains"),
            ("description:\u{a0}Pasted\u{a0}text", "folder", "Pasted text"),
            ("name: 2048\ndescription: 'It''s a game'", "2048", "It's a game"),
        ] {
            let text = format!("\n--- \n{yaml}\n---\nBody\n---\n");
            assert_eq!(parse(&text, "folder"), Ok((name.to_owned(), description.to_owned())), "{yaml}");
            assert_eq!(split(&text).unwrap().1, "Body\n---\n");
        }
    }

    #[test]
    fn a_fault_is_given_with_its_line() {
        for (text, line, told) in [
            ("# Title", 1, "must start with"),
            ("---\nname: a\n", 1, "no second"),
            ("---\n---\n", 1, "no `description`"),
            ("---\nname: a\ndescription:\n---", 3, "no `description`"),
            ("---\ndescription: b\nname: a/b\n---", 3, "`name` must"),
            ("---\nname: a\ndescription: [b, c]\n---", 3, "bad YAML"),
        ] {
            let fault = parse(text, "folder").unwrap_err();
            assert!(fault.0 == line && fault.1.contains(told), "{text}: {fault:?}");
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_description_comes_back_however_it_is_written(
            parts in vec(select(&["a", " ", "é", "日", ": ", "'", "\"", "\\", "[", "---", "&", "*", "\u{a0}"]), 0..8),
            end in select(&["\n", "\r\n"]),
        ) {
            let said = format!("Use {}.", parts.concat());
            let quoted = [serde_json::json!(said).to_string(), format!("'{}'", said.replace('\'', "''"))];
            for written in quoted.into_iter().chain([format!("|{end}  {said}"), said.clone()]) {
                let text = ["---", &format!("description: {written}"), "---", &said].join(end);
                prop_assert_eq!(parse(&text, "f"), Ok(("f".to_owned(), one_line(&said))), "{}", text);
                prop_assert_eq!(split(&text).unwrap().1, &said);
            }
        }

        #[test]
        fn damage_gives_one_plain_line_or_a_fault_within_the_file(
            at: Index,
            strays in vec(select(&[
                "\n", "\r", "\t", "\x1b", "\0", "é", ": ", "\"", "\\e", "---", "&a ", "*a", "[",
            ]), 1..4),
            times in select(&[1_usize, 1, 1, 1, 300]),
        ) {
            let mut text = "---\nname: é-1\ndescription: \"Fills forms.\"\nother: a\n---\n".to_owned();
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &strays.concat().repeat(times));
            match parse(&text, "f") {
                Ok((name, description)) => {
                    prop_assert!(!name.contains('/') && !(name + &description).contains(char::is_control));
                }
                Err((line, _)) => prop_assert!((1..=text.split(['\n', '\r']).count()).contains(&line)),
            }
        }
    }
}
