//! Where a workspace's work is pushed. It is noted when the workspace is made, so an agent has no say in it.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::repository::Repository;
use super::{Result, cannot};

/// The repository's own settings that bear on reaching a remote.
const FOR_PUSHING: [&str; 4] = ["credential.", "http.", "url.", "core.sshcommand"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Remote {
    /// The text of the source repository's config.
    pub config: String,
    /// What was cloned, which serves if the config names no remote.
    pub fallback: Option<String>,
}

pub struct Destination {
    pub url: String,
    pub config: Vec<(String, String)>,
}

impl Remote {
    /// A bare repository is itself the place to push to.
    pub fn of(repository: &Repository) -> Self {
        match repository.top {
            Some(_) => Self { config: repository.config(), fallback: None },
            None => Self::at(&repository.own.to_string_lossy()),
        }
    }

    pub fn at(url: &str) -> Self {
        Self { config: String::new(), fallback: Some(url.to_owned()) }
    }

    /// The remote that `remote.pushDefault` names, or else `origin`, or else the first.
    pub async fn destination(&self, git: &Host, scratch: &Path) -> Result<Option<Destination>> {
        let file = scratch.join("noted-config");
        fs::write(&file, &self.config).map_err(cannot("note the repository's config"))?;
        let listed = git.git(&["config", "--list", "--null", "--file", &file.to_string_lossy()]).await?;
        let entries: Vec<_> = listed.split('\0').filter_map(|entry| entry.split_once('\n')).collect();
        let value = |wanted: &str| entries.iter().find(|(key, _)| *key == wanted).map(|(_, value)| *value);
        let url_of = |name: &str| value(&format!("remote.{name}.pushurl")).or(value(&format!("remote.{name}.url")));
        let first = entries.iter().find_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
        let named = [value("remote.pushdefault"), Some("origin"), first].into_iter().flatten().find_map(url_of);
        let config = entries.iter().filter(|(key, _)| FOR_PUSHING.iter().any(|start| key.starts_with(start)));
        let config = config.map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        Ok(named.or(self.fallback.as_deref()).map(|url| Destination { url: url.to_owned(), config }))
    }
}

/// Over HTTP a user name alone is often a token, so it goes too.
pub fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rsplit_once('@') {
        Some((user, _)) if scheme != "ssh" || user.contains(':') => format!("{scheme}://{}", &rest[user.len() + 1..]),
        Some(_) | None => url.to_owned(),
    }
}

/// The folder that a URL names, if it is one on this machine.
pub fn local_path(url: &str) -> Option<&str> {
    let has_host = url.split('/').next().is_some_and(|start| start.contains(':'));
    url.strip_prefix("file://").or((!has_host).then_some(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_leave_a_url_and_all_else_stays() {
        for (given, shown) in [
            ("https://me:p@ss@host/a@b.git", "https://host/a@b.git"),
            ("https://token@host/a", "https://host/a"),
            ("ssh://git@host/a", "ssh://git@host/a"),
            ("git@host:a/b", "git@host:a/b"),
            ("/srv/a@b", "/srv/a@b"),
        ] {
            assert_eq!(without_password(given), shown);
        }
    }
}
