//! What could finish the words before the cursor: a command, its argument, a file, or an earlier prompt.

use std::path::Path;

use sayso_core::text::first_line;

use super::command::{COMMANDS, Name};

const MOST_ITEMS: usize = 50;
const MOST_FILES: usize = 200_000;
const LABEL_CHARS: usize = 200;

#[derive(Default)]
pub struct Sources {
    pub files: Vec<String>,
    pub models: Vec<String>,
    pub agents: Vec<(String, &'static str)>,
}

pub struct Menu {
    /// The byte at which the text that an item replaces begins.
    pub from: usize,
    pub items: Vec<Item>,
    pub selected: usize,
}

pub struct Item {
    pub label: String,
    pub detail: &'static str,
    pub text: String,
    /// Whether Enter also sends it.
    pub is_whole: bool,
}

pub fn suggest(typed: &str, sources: &Sources) -> Option<Menu> {
    if let Some((from, query)) = mention(typed) {
        let item = |path: &str| {
            let quoted = if path.contains(' ') { format!("@\"{path}\"") } else { format!("@{path}") };
            let text = if path.ends_with('/') && !path.contains(' ') { quoted } else { quoted + " " };
            Item { label: path.to_owned(), detail: "", text, is_whole: path == query }
        };
        return menu(from, ranked(sources.files.iter().map(String::as_str), query).map(item));
    }
    let words = typed.strip_prefix('/').filter(|words| !words.contains('\n'))?;
    let Some((word, query)) = words.split_once(' ') else {
        let fitting = COMMANDS.iter().filter(|command| command.word.starts_with(words));
        let mut items: Vec<Item> = fitting
            .map(|command| {
                let is_whole = command.argument.is_empty() || command.argument.starts_with('[');
                let label = format!("/{} {}", command.word, command.argument);
                Item { label, detail: command.about, text: format!("/{} ", command.word), is_whole }
            })
            .collect();
        items.sort_by_key(|item| item.text[1..].trim_end() != words);
        return menu(0, items.into_iter());
    };
    let listed =
        |values: &[(&str, &'static str)]| values.iter().map(|(value, detail)| (value.to_string(), *detail)).collect();
    let choices: Vec<(String, &'static str)> = match COMMANDS.iter().find(|command| command.word == word)?.name {
        Name::Model => sources.models.iter().map(|model| (model.clone(), "")).collect(),
        Name::Agent => sources.agents.clone(),
        Name::Image => sources.files.iter().filter(|path| is_image(path)).map(|path| (path.clone(), "")).collect(),
        Name::Policy => listed(&[
            ("interactive", "only reads run unasked"),
            ("auto", "also edits and sandboxed commands"),
            ("yolo", "only `ask` rules ask"),
        ]),
        Name::Login => listed(&[("anthropic", ""), ("openai", "")]),
        _ => return None,
    };
    let query = query.to_lowercase();
    let mut fitting: Vec<_> = choices.into_iter().filter(|(value, _)| value.to_lowercase().contains(&query)).collect();
    fitting.sort_by_key(|(value, _)| (value.to_lowercase() != query, !value.starts_with(&query)));
    let item = |(value, detail): (String, _)| Item { label: value.clone(), detail, text: value, is_whole: true };
    menu(word.len() + 2, fitting.into_iter().map(item))
}

/// Earlier prompts that hold `query`, newest first.
pub fn search(query: &str, history: &[String]) -> Option<Menu> {
    let query = query.to_lowercase();
    let item =
        |text: &String| Item { label: first_line(text, LABEL_CHARS), detail: "", text: text.clone(), is_whole: false };
    menu(0, history.iter().rev().filter(|text| text.to_lowercase().contains(&query)).map(item))
}

/// Where the `@word` that `typed` ends in begins, and the word.
pub fn mention(typed: &str) -> Option<(usize, &str)> {
    let word = typed.rsplit(char::is_whitespace).next()?;
    Some((typed.len() - word.len(), word.strip_prefix('@')?))
}

pub fn is_image(path: &str) -> bool {
    let ending = path.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
    matches!(ending.as_deref(), Some("png" | "jpg" | "jpeg" | "gif" | "webp"))
}

/// The files and folders under `folder` that no ignore file names. A folder ends in a slash.
pub fn list_files(folder: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let name = |entry: ignore::DirEntry| {
        let path = entry.path().strip_prefix(folder).ok()?.to_str().filter(|path| !path.is_empty())?;
        Some(format!("{path}{}", if entry.file_type()?.is_dir() { "/" } else { "" }))
    };
    walk.build().flatten().filter_map(name).take(MOST_FILES).collect()
}

fn menu(from: usize, items: impl Iterator<Item = Item>) -> Option<Menu> {
    let items: Vec<Item> = items.take(MOST_ITEMS).collect();
    (!items.is_empty()).then_some(Menu { from, items, selected: 0 })
}

/// Best first: the name begins with the query, the name holds it, the path holds it, the path has its letters in order.
fn ranked<'a>(paths: impl Iterator<Item = &'a str>, query: &str) -> impl Iterator<Item = &'a str> {
    let query = query.to_lowercase();
    let rank = |path: &'a str| {
        let lower = path.to_lowercase();
        let name = lower.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let mut letters = lower.chars();
        let rank = match () {
            // A folder that has been picked makes way for what is in it.
            () if lower == query && lower.ends_with('/') => return None,
            () if lower == query || name.starts_with(&query) => 0,
            () if name.contains(&query) => 1,
            () if lower.contains(&query) => 2,
            () if query.chars().all(|wanted| letters.any(|letter| letter == wanted)) => 3,
            () => return None,
        };
        Some((rank, path.trim_end_matches('/').matches('/').count(), path.starts_with('.'), path))
    };
    let mut found: Vec<_> = paths.filter_map(rank).collect();
    if found.len() > MOST_ITEMS {
        found.select_nth_unstable(MOST_ITEMS);
        found.truncate(MOST_ITEMS);
    }
    found.sort_unstable();
    found.into_iter().map(|(.., path)| path)
}
