//! Checks what a new workspace is to be made from. Nothing that passes can be taken by git as an option, or as a
//! transport that runs a program.

use std::path::{Component, Path};

use sayso_core::api::NewSession;
use sayso_core::operation::workspace::Source;
use sayso_core::text::first_line;
use sayso_core::workspace::WorkspaceKind;

use super::folder::Machine;
use crate::http::error::{ApiError, Result};

const SCHEMES: [&str; 4] = ["https", "http", "ssh", "git"];
const MAX_URL_BYTES: usize = 4096;
const MAX_REF_BYTES: usize = 250;
const MAX_SETUP_BYTES: usize = 64 * 1024;
const MAX_COPIED: usize = 1000;

/// Gives the kind that was asked for, or the default.
pub fn check(new: &NewSession) -> Result<WorkspaceKind> {
    use WorkspaceKind::{Clone, Direct, Empty, Worktree};

    let (has_path, has_url) = (new.repo_path.is_some(), new.repo_url.is_some());
    let kind = new.workspace.unwrap_or(match (has_path, has_url) {
        (true, _) => Direct,
        (false, true) => Clone,
        (false, false) => Empty,
    });
    let copies = new.copy.as_ref().is_some_and(|list| !list.is_empty());
    let fault = match kind {
        _ if has_path && has_url => "give `repo_path` or `repo_url`, not both",
        Direct if !has_path => "the workspace `direct` needs a `repo_path`",
        Worktree if !has_path => "the workspace `worktree` needs a `repo_path`",
        Clone if !has_path && !has_url => "the workspace `clone` needs a `repo_path` or a `repo_url`",
        Empty if has_path || has_url => "the workspace `empty` takes no `repo_path` or `repo_url`",
        Direct | Empty if new.base_ref.is_some() => "`base_ref` needs the workspace `worktree` or `clone`",
        Direct if copies || new.setup.as_ref().is_some_and(|setup| !setup.is_empty()) => {
            "`setup` and `copy` are for a new workspace, such as a `worktree`; `direct` is the folder as it is"
        }
        _ if copies && !has_path => "`copy` needs a `repo_path` to copy from",
        Direct | Worktree | Clone | Empty => return check_values(new).map(|()| kind),
    };
    Err(ApiError::invalid(fault))
}

/// Also gives the project, if it is a folder.
pub async fn find(machine: &Machine, new: &NewSession, kind: WorkspaceKind) -> Result<(Source, Option<String>)> {
    let base_ref = new.base_ref.clone();
    let Some(path) = new.repo_path.as_deref().or(new.repo_url.as_deref().and_then(local_path)) else {
        let Some(url) = new.repo_url.clone() else { return Ok((Source::Nothing, None)) };
        if !machine.is_trusted && !["https://", "http://", "git://"].iter().any(|start| url.starts_with(start)) {
            let error = ApiError::forbidden("a member may not clone with the SSH keys of a shared executor");
            return Err(error.hint("use an https URL, with your own token in it if the repository is private"));
        }
        return Ok((Source::Url { url, base_ref }, None));
    };
    let found = match kind {
        WorkspaceKind::Direct => machine.find(path.to_owned()).await?.workspace,
        _ => machine.find_repository(path.to_owned()).await?,
    };
    let source = match kind {
        WorkspaceKind::Worktree => Source::Worktree { path: found.path, base_ref },
        WorkspaceKind::Clone => Source::Clone { path: found.path, base_ref },
        WorkspaceKind::Direct | WorkspaceKind::Empty => Source::Direct { path: found.path },
    };
    Ok((source, Some(found.project)))
}

/// Git checks the finer points.
pub fn check_ref(field: &str, name: &str) -> Result<()> {
    let is_odd = |letter: char| letter.is_whitespace() || letter.is_control() || ":*?[\\".contains(letter);
    check_length(field, name, MAX_REF_BYTES)?;
    if name.is_empty() || name.starts_with(['-', '+', '^']) || name.contains(is_odd) {
        let name = first_line(name, 80);
        return Err(ApiError::invalid(format!("`{field}`: {name:?} is not a name that git takes")));
    }
    Ok(())
}

fn check_length(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(ApiError::invalid(format!("`{field}` is longer than {limit} bytes")));
    }
    Ok(())
}

fn check_values(new: &NewSession) -> Result<()> {
    new.base_ref.iter().try_for_each(|name| check_ref("base_ref", name))?;
    new.repo_url.iter().try_for_each(|url| check_length("repo_url", url, MAX_URL_BYTES))?;
    if new.repo_url.as_deref().is_some_and(|url| !is_url(url)) {
        let error = ApiError::invalid("`repo_url` is not the URL of a git repository");
        return Err(error.hint("write it as https://host/path, ssh://user@host/path, user@host:path or file:///path"));
    }
    if new.setup.as_ref().is_some_and(|setup| setup.len() > MAX_SETUP_BYTES || setup.contains('\0')) {
        return Err(ApiError::invalid(format!("`setup` must be a command of at most {MAX_SETUP_BYTES} bytes")));
    }
    let copy = new.copy.as_deref().unwrap_or_default();
    if copy.len() > MAX_COPIED {
        return Err(ApiError::invalid(format!("`copy` may hold up to {MAX_COPIED} paths; name their folders")));
    }
    copy.iter().enumerate().try_for_each(|(nth, path)| check_length(&format!("copy[{nth}]"), path, MAX_URL_BYTES))?;
    let is_inside = |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
    let is_path = |path: &&String| {
        !path.is_empty() && !path.contains(char::is_control) && Path::new(path).components().all(is_inside)
    };
    match copy.iter().find(|path| !is_path(path)).map(|path| first_line(path, 80)) {
        Some(path) => Err(ApiError::invalid(format!("`copy`: {path:?} is not a path inside the repository"))),
        None => Ok(()),
    }
}

fn local_path(url: &str) -> Option<&str> {
    Some(url.strip_prefix("file://").unwrap_or(url)).filter(|path| path.starts_with('/'))
}

fn is_url(url: &str) -> bool {
    let is_host = |authority: &str| {
        let host = authority.rsplit('@').next().unwrap_or_default();
        let is_plain = host.chars().all(|letter| letter.is_alphanumeric() || "-._:[]".contains(letter));
        is_plain && !host.is_empty() && !host.trim_start_matches('[').starts_with('-') && !authority.starts_with('-')
    };
    let has_form = match (url.split_once("://"), url.split_once(':')) {
        _ if local_path(url).is_some() => true,
        (Some((scheme, rest)), _) => SCHEMES.contains(&scheme) && rest.split('/').next().is_some_and(is_host),
        (None, Some((host, path))) => is_host(host) && !host.contains('/') && !path.starts_with([':', '-']),
        (None, None) => false,
    };
    has_form && !url.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_urls_of_plain_transports_pass() {
        for url in ["https://me:x@host:1/a b.git", "ssh://git@[::1]/a", "git@host:a/b", "host:a", "file:///a", "/a"] {
            assert!(is_url(url), "{url}");
        }
        let odd = ["", "a/b", "ext::x", "fd::3", "ext::x://y", "--depth=1", "-x:y", "ssh://-x/a", "ssh://u@-x/a"];
        for url in odd.into_iter().chain(["h:-x", "ftp://h/a", "https:///a", "https://h/a\nb", "file://h/a"]) {
            assert!(!is_url(url), "{url}");
        }
    }
}
