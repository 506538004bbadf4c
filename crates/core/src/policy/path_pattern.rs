//! The pattern of a `read(…)` or `write(…)` rule. It is matched name by name, and never looks at a disk.

use super::wildcard::{Case, Wildcard, matches_in_order};
use crate::workspace::Workspace;

const MAX_ALTERNATIVES: usize = 256;

/// One entry for each alternative of its `{a,b}` groups.
#[derive(Debug)]
pub(super) struct PathPattern(Vec<Alternative>);

#[derive(Debug)]
struct Alternative {
    base: Base,
    /// Always ends in an added `**`, which stands for the contents of a folder.
    segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Base {
    Root,
    Home,
    Workspace,
}

#[derive(Debug, PartialEq)]
enum Segment {
    /// `**`
    AnyDepth,
    Name(Wildcard),
}

impl PathPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let texts = expand_braces(text)?;
        texts.iter().map(|text| Alternative::parse(text)).collect::<Result<_, _>>().map(Self)
    }

    /// The wide reading, for `deny` and `ask`: a folder covers its contents, and `**/x` holds anywhere.
    pub fn catches(&self, path: &str, workspace: &Workspace) -> bool {
        let case = case_of(workspace);
        self.0.iter().any(|alternative| {
            alternative
                .remainders(path, workspace, case)
                .any(|rest| matches(&alternative.segments, rest, |pattern, name| pattern.matches(name, case)))
        })
    }
}

impl Alternative {
    fn parse(text: &str) -> Result<Self, String> {
        let (base, rest) = match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (Base::Home, rest),
            Some(_) => return Err("only `~/` may stand for a home folder".to_owned()),
            None if text.starts_with('/') => (Base::Root, text),
            None if text.starts_with('$') => return Err("variables are not expanded; use `~/` for home".to_owned()),
            None if text.starts_with('!') => return Err("a pattern cannot be negated".to_owned()),
            None => (Base::Workspace, text),
        };
        let mut segments = Vec::new();
        for name in names(rest) {
            segments.push(match name {
                ".." => return Err("`..` cannot be part of a pattern; give an absolute path".to_owned()),
                "**" => Segment::AnyDepth,
                _ => Segment::Name(Wildcard::of_glob(name)?),
            });
        }
        if text.ends_with('/') {
            segments.push(Segment::AnyDepth);
        }
        segments.dedup_by(|a, b| *a == Segment::AnyDepth && *b == Segment::AnyDepth);
        segments.push(Segment::AnyDepth);
        Ok(Self { base, segments })
    }

    /// What is left of `path` below each folder that the wide reading may start from.
    fn remainders<'a>(&self, path: &'a str, workspace: &Workspace, case: Case) -> impl Iterator<Item = &'a str> {
        let starts = match self.base {
            Base::Root => [Some(path), None],
            Base::Home => [below(path, &workspace.user_home, case), None],
            Base::Workspace => {
                // A repository's rules must also hold for a session in one of its subfolders.
                let in_project = (workspace.project != workspace.path).then(|| below(path, &workspace.project, case));
                match [below(path, &workspace.path, case), in_project.flatten()] {
                    [None, None] if self.floats() => [Some(path), None],
                    starts => starts,
                }
            }
        };
        starts.into_iter().flatten()
    }

    fn floats(&self) -> bool {
        matches!(self.segments[..], [Segment::AnyDepth, Segment::Name(_), ..])
    }
}

fn matches(segments: &[Segment], path: &str, accepts: impl Fn(&Wildcard, &str) -> bool) -> bool {
    matches_in_order(
        segments,
        names(path),
        |segment| matches!(segment, Segment::AnyDepth),
        |segment, name| matches!(segment, Segment::Name(pattern) if accepts(pattern, name)),
    )
}

pub(super) fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// What is left of `path` below `folder`, if it is that folder or lies in it.
pub(super) fn below<'a>(path: &'a str, folder: &str, case: Case) -> Option<&'a str> {
    let folder = folder.trim_end_matches('/');
    let (head, rest) = path.split_at_checked(folder.len())?;
    ((rest.is_empty() || rest.starts_with('/')) && case.same(head, folder)).then(|| rest.trim_start_matches('/'))
}

/// Only Linux can be counted on to tell `.env` from `.ENV`.
pub(super) fn case_of(workspace: &Workspace) -> Case {
    if workspace.os == "linux" { Case::Exact } else { Case::Ignored }
}

fn expand_braces(text: &str) -> Result<Vec<String>, String> {
    let mut done = vec![String::new()];
    let mut group: Option<Vec<String>> = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        match (c, &mut group) {
            ('{', Some(_)) => return Err("`{…}` groups cannot be nested".to_owned()),
            ('{', None) => group = Some(vec![String::new()]),
            (',', Some(choices)) => choices.push(String::new()),
            ('}', Some(choices)) if done.len() * choices.len() > MAX_ALTERNATIVES => {
                return Err(format!("its `{{…}}` groups make more than {MAX_ALTERNATIVES} patterns"));
            }
            ('}', Some(choices)) => {
                done = done.iter().flat_map(|head| choices.iter().map(move |tail| format!("{head}{tail}"))).collect();
                group = None;
            }
            (_, Some(choices)) => {
                choices.iter_mut().rev().take(1).for_each(|s| s.extend([c].into_iter().chain(escaped)))
            }
            (_, None) => done.iter_mut().for_each(|s| s.extend([c].into_iter().chain(escaped))),
        }
    }
    if group.is_some() { Err("a `{` is not closed; write `\\{` for the character itself".to_owned()) } else { Ok(done) }
}
