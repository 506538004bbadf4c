//! The pattern of a `read(…)` or `write(…)` rule. It is matched name by name, and never looks at a disk.

use super::lookalike;
use super::wildcard::{Case, Wildcard, matches_in_order};
use crate::text::is_unseen;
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
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if is_unseen(c) {
                return Err(lookalike::escapable_fault(c));
            }
        }
        let texts = expand_braces(text)?;
        texts.iter().map(|text| Alternative::parse(text)).collect::<Result<_, _>>().map(Self)
    }

    /// The wide reading, for `deny` and `ask`: a folder covers its contents, and `**/x` holds anywhere.
    pub fn catches(&self, spot: &Spot<'_>) -> bool {
        self.0.iter().any(|alternative| {
            alternative.starts(spot).any(|names| {
                matches(&alternative.segments, names.iter(), |pattern, name| pattern.matches(name, spot.case))
            })
        })
    }

    /// Whether the wide reading could hold for what a shell's glob finds in a folder. A bare `*` is not taken to mean
    /// a name that could be anywhere, or `ls *` would ask.
    pub fn may_catch_glob(&self, folder: &Spot<'_>, glob: &[Wildcard]) -> bool {
        self.0.iter().any(|alternative| {
            let may_overlap = |pattern: &Wildcard, glob: &Wildcard| {
                let (own, given) = (pattern.letters(), glob.letters());
                let needs_dot = pattern.matches(&own, Case::Exact) && !pattern.matches(&format!("x{own}"), Case::Exact);
                let misses_dot = needs_dot && own.starts_with('.') && !given.starts_with('.');
                let is_too_vague = given.is_empty() && alternative.floats();
                !misses_dot
                    && !is_too_vague
                    && (glob.matches(&own, folder.case) || pattern.matches(&given, folder.case))
            };
            alternative.starts(folder).any(|names| {
                let items = names.iter().map(Ok).chain(glob.iter().map(Err));
                matches(&alternative.segments, items, |pattern, item| match item {
                    Ok(name) => pattern.matches(name, folder.case),
                    Err(Wildcard::Literal(name)) => pattern.matches(name, folder.case),
                    Err(glob) => may_overlap(pattern, glob),
                })
            })
        })
    }

    /// Whether the pattern spells out a way through `folder`, so that what it names goes when the folder does.
    pub fn leads_through(&self, folder: &Spot<'_>) -> bool {
        self.0.iter().any(|alternative| {
            alternative.starts(folder).any(|names| {
                names.len() < alternative.segments.len()
                    && names.iter().zip(&alternative.segments).all(|(name, segment)| {
                        matches!(segment, Segment::Name(Wildcard::Literal(own)) if folder.case.same(own, name))
                    })
            })
        })
    }

    /// The narrow reading, for `allow`. A search needs all that is in a folder, or its very name. A guarded folder,
    /// such as `.git`, must be spelled out.
    pub fn allows(&self, spot: &Spot<'_>, is_search: bool, guarded: Option<&str>) -> bool {
        self.0.iter().any(|alternative| {
            let own = &alternative.segments[..alternative.segments.len() - 1];
            let names = match alternative.base {
                Base::Root => Some(&spot.names[..]),
                Base::Home => spot.below(spot.home),
                Base::Workspace => spot.below(spot.workspace),
            };
            names.is_some_and(|names| matches(own, names.iter(), |pattern, name| pattern.matches(name, Case::Exact)))
                && guarded.is_none_or(|name| own.iter().any(|segment| segment.literal() == Some(name)))
                && (!is_search || own.last() == Some(&Segment::AnyDepth) || own.iter().all(|s| s.literal().is_some()))
        })
    }

    /// Whether it ranges over the whole disk or home folder.
    pub fn is_boundless(&self) -> bool {
        self.0
            .iter()
            .any(|alternative| alternative.base != Base::Workspace && alternative.segments[0].literal().is_none())
    }
}

impl Segment {
    fn literal(&self) -> Option<&str> {
        match self {
            Self::Name(name) => name.literal(),
            Self::AnyDepth => None,
        }
    }
}

/// An absolute path, split once for all the rules that it meets.
pub(super) struct Spot<'a> {
    names: Vec<&'a str>,
    /// How many of the names make up each of these folders, if the path is in it.
    workspace: Option<usize>,
    project: Option<usize>,
    home: Option<usize>,
    case: Case,
}

impl<'a> Spot<'a> {
    pub fn new(path: &'a str, workspace: &Workspace) -> Self {
        let case = case_of(workspace);
        let own: Vec<&str> = names(path).collect();
        let depth_of = |folder: &str| {
            names(folder).try_fold(0, |depth, name| case.same(own.get(depth)?, name).then_some(depth + 1))
        };
        let (project, home) = (depth_of(&workspace.project), depth_of(&workspace.user_home));
        Self { workspace: depth_of(&workspace.path), project, home, names: own, case }
    }

    fn below(&self, depth: Option<usize>) -> Option<&[&'a str]> {
        depth.map(|depth| &self.names[depth..])
    }

    /// Its names below the workspace, or below the project, or else all of them.
    pub fn own_names(&self) -> &[&'a str] {
        self.below(self.workspace.or(self.project)).unwrap_or(&self.names)
    }

    pub fn is_in_project(&self) -> bool {
        self.workspace.or(self.project).is_some()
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

    /// The names of a path below each folder that the wide reading may start from.
    fn starts<'s>(&self, spot: &'s Spot<'_>) -> impl Iterator<Item = &'s [&'s str]> {
        let depths = match self.base {
            Base::Root => [Some(0), None],
            Base::Home => [spot.home, None],
            Base::Workspace if !spot.is_in_project() => [self.floats().then_some(0), None],
            // A repository's rules must also hold for a session in one of its subfolders.
            Base::Workspace => [spot.workspace, spot.project.filter(|_| spot.project != spot.workspace)],
        };
        depths.into_iter().filter_map(|depth| spot.below(depth))
    }

    fn floats(&self) -> bool {
        matches!(self.segments[..], [Segment::AnyDepth, Segment::Name(_), ..])
    }
}

fn matches<I: Iterator + Clone>(segments: &[Segment], names: I, accepts: impl Fn(&Wildcard, &I::Item) -> bool) -> bool {
    matches_in_order(
        segments,
        names,
        |segment| matches!(segment, Segment::AnyDepth),
        |segment, name| matches!(segment, Segment::Name(pattern) if accepts(pattern, name)),
    )
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

/// Takes `.` and `..` out of a path, as if it held no symlink.
pub(super) fn tidy(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut kept = Vec::new();
    for name in names(path) {
        match (name, &kept[..]) {
            ("..", []) if is_absolute => {}
            ("..", [] | [.., ".."] | ["~"]) => kept.push(name),
            ("..", _) => drop(kept.pop()),
            _ => kept.push(name),
        }
    }
    let is_named_tilde = !path.starts_with('~') && kept.first().is_some_and(|name| name.starts_with('~'));
    let start = if is_absolute {
        "/"
    } else if is_named_tilde {
        "./"
    } else {
        ""
    };
    format!("{start}{}", kept.join("/"))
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
