//! Reads the patch format that OpenAI's models are trained on. It has no line numbers: a hunk is found by its text.

mod apply;
#[cfg(test)]
mod tests;

pub use self::apply::apply;
use crate::text::first_line;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";
const MAX_FILES: usize = 500;

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Section<'a> {
    pub path: &'a str,
    pub edit: Edit<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit<'a> {
    Add(Vec<&'a str>),
    Delete,
    Update { move_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hunk<'a> {
    /// Lines to pass first, in order, such as those that open a class and its method.
    pub anchors: Vec<&'a str>,
    pub lines: Vec<Line<'a>>,
    pub ends_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line<'a> {
    Kept(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

impl<'a> Section<'a> {
    pub fn move_to(&self) -> Option<&'a str> {
        match self.edit {
            Edit::Update { move_to, .. } => move_to,
            Edit::Add(_) | Edit::Delete => None,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        [self.path].into_iter().chain(self.move_to())
    }
}

/// The error is written for the model, and names the line.
pub fn parse(patch: &str) -> Result<Vec<Section<'_>>, String> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    for (number, line) in body(patch)? {
        let taken = match (header(line), sections.last_mut()) {
            (Some(section), _) => {
                sections.push(section);
                Ok(())
            }
            (None, _) if [BEGIN, END].contains(&line.trim_end()) => Err("one call takes one patch"),
            (None, Some(section)) => section.edit.take(line),
            (None, None) if line.trim().is_empty() => Ok(()),
            (None, None) => Err("expected `*** Add File: `, `*** Update File: ` or `*** Delete File: ` and a path"),
        };
        taken.map_err(|fault| format!("line {number} of the patch (`{}`): {fault}", first_line(line, 80)))?;
    }
    if !(1..=MAX_FILES).contains(&sections.len()) {
        return Err(format!("a patch must name from 1 to {MAX_FILES} files"));
    }
    sections.iter_mut().try_for_each(finish)?;
    Ok(sections)
}

/// The numbered lines between the two markers. Models often wrap them as they would for a shell.
fn body(patch: &str) -> Result<Vec<(usize, &str)>, String> {
    let lines: Vec<(usize, &str)> = (1..).zip(patch.trim_end().lines()).collect();
    let mut lines = &lines[lines.iter().take_while(|(_, line)| line.trim().is_empty()).count()..];
    if let [(_, first), inner @ .., (_, last)] = lines
        && (first.contains("<<") && first.contains(last.trim()) || first.starts_with("```") && last.trim() == "```")
    {
        lines = inner;
    }
    match lines {
        [(_, first), inner @ .., (_, last)] if first.trim() == BEGIN && last.trim() == END => Ok(inner.to_vec()),
        [(_, first), ..] if first.trim() == BEGIN => Err(format!("the patch's last line must be `{END}`")),
        _ => Err(format!("the patch's first line must be `{BEGIN}`")),
    }
}

fn header(line: &str) -> Option<Section<'_>> {
    let update = Edit::Update { move_to: None, hunks: Vec::new() };
    [(ADD, Edit::Add(Vec::new())), (DELETE, Edit::Delete), (UPDATE, update)]
        .into_iter()
        .find_map(|(marker, edit)| Some(Section { path: line.strip_prefix(marker)?.trim(), edit }))
}

impl<'a> Edit<'a> {
    fn take(&mut self, line: &'a str) -> Result<(), &'static str> {
        match self {
            // A bare empty line is kept until it is known whether it only sets off the next file.
            Self::Add(lines) if line.is_empty() || line.starts_with('+') => lines.push(line),
            Self::Add(_) => return Err("each line of a new file must start with `+`"),
            Self::Delete if line.trim().is_empty() => {}
            Self::Delete => return Err("nothing may follow `*** Delete File:` but another file"),
            Self::Update { move_to, hunks } => match line.strip_prefix(MOVE) {
                Some(path) if move_to.is_none() && hunks.is_empty() => *move_to = Some(path.trim()),
                Some(_) => return Err("`*** Move to:` must come right after `*** Update File:`"),
                None => take_for_hunk(hunks, line)?,
            },
        }
        Ok(())
    }
}

fn take_for_hunk<'a>(hunks: &mut Vec<Hunk<'a>>, line: &'a str) -> Result<(), &'static str> {
    let anchor = line.strip_prefix("@@");
    let is_open = hunks.last().is_some_and(|hunk| !hunk.ends_file && (anchor.is_none() || hunk.lines.is_empty()));
    if !is_open {
        if line.is_empty() {
            return Ok(());
        }
        hunks.push(Hunk::default());
    }
    let Some(hunk) = hunks.last_mut() else { return Ok(()) };
    match (anchor, line.split_at_checked(1)) {
        (Some(anchor), _) => hunk.anchors.extend(anchor_text(anchor)),
        _ if line.trim_end() == END_OF_FILE => hunk.ends_file = true,
        _ if line.is_empty() => hunk.lines.push(Line::Kept("")),
        (_, Some((" ", text))) => hunk.lines.push(Line::Kept(text)),
        (_, Some(("-", text))) => hunk.lines.push(Line::Removed(text)),
        (_, Some(("+", text))) => hunk.lines.push(Line::Added(text)),
        _ => return Err("each line of a hunk must start with a space, `-` or `+`"),
    }
    Ok(())
}

/// What follows `@@`, unless that is nothing or a unified diff's line numbers.
fn anchor_text(text: &str) -> Option<&str> {
    let is_ranges = |ranges: &str| ranges.chars().all(|c| c.is_ascii_digit() || " -+,".contains(c));
    let is_unified = text.split_once("@@").is_some_and(|(ranges, _)| is_ranges(ranges));
    (!is_unified && !text.trim().is_empty()).then(|| text.strip_prefix(' ').unwrap_or(text))
}

fn finish(section: &mut Section<'_>) -> Result<(), String> {
    match &mut section.edit {
        Edit::Add(lines) => {
            lines.truncate(lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
            lines.iter_mut().for_each(|line| *line = line.get(1..).unwrap_or_default());
        }
        Edit::Delete => {}
        Edit::Update { move_to, hunks } => {
            if hunks.iter().any(|hunk| hunk.lines.is_empty()) || hunks.is_empty() && move_to.is_none() {
                return Err(format!("the update of {} has a hunk with no lines", first_line(section.path, 200)));
            }
        }
    }
    Ok(())
}
