//! Publishes in two halves. The commit is made inside the sandbox, without credentials. The push, which has them, runs
//! in a new repository that borrows the workspace's objects and nothing else: no config, no hook, no remote.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use sayso_core::api::{Problem, PublishMode, Published};
use sayso_core::operation::workspace::Push;
use sayso_core::text::first_line;
use sayso_core::workspace::{Isolation, SandboxLevel, WorkspaceKind};

use super::confined::{Confined, commit_id};
use super::host::Host;
use super::make::branch_of;
use super::record::{self, History, Record};
use super::remote::{Destination, Remote, local_path, without_password};
use super::remove::remove_folder;
use super::repository::Repository;
use super::{Result, cannot, on_thread};
use crate::files::{read_small, resolve};
use crate::service::Shared;

const MAX_SHALLOW_BYTES: usize = 16 * 1024 * 1024;
/// GitHub's limit.
const MAX_TITLE_CHARS: usize = 255;

struct Publishing<'a> {
    shared: &'a Arc<Shared>,
    order: &'a Push,
    record: Record,
    history: History,
    /// Where the new repository is.
    scratch: &'a Path,
}

pub async fn publish(shared: &Arc<Shared>, order: Push) -> Result<Published> {
    let slot = shared.workspaces.slot(&order.session_id);
    let _turn = slot.turn.lock().await;
    let record = Record::load(&shared.state, &order.session_id)?;
    let Some((history, record)) = record.and_then(|record| Some((record.history.clone()?, record))) else {
        let problem = Problem::new("conflict", "this session did not start in a git repository, so it has no remote");
        return Err(problem.hint("take its files with `sayso download`"));
    };
    let scratch = record::folder(&shared.state, &order.session_id)?.with_extension("push");
    remove_folder(&scratch)?;
    fs::create_dir(&scratch).map_err(cannot("make a folder to push from"))?;
    let published = Publishing { shared, order: &order, record, history, scratch: &scratch }.run().await;
    remove_folder(&scratch).and(published)
}

impl Publishing<'_> {
    async fn run(mut self) -> Result<Published> {
        let has_credentials = self.record.has_credentials && self.order.is_trusted;
        let host = Host::new(&Record { has_credentials, ..self.record.clone() }, &self.order.env).inside(self.scratch);
        let own_branch = || self.record.workspace().branch.clone().unwrap_or_else(|| branch_of(&self.record));
        let branch = self.order.branch_name.clone().unwrap_or_else(own_branch);
        self.check(&host, &branch, has_credentials).await?;
        let Destination { url, config } = self.destination(&host).await?;
        let (git, url) = self.reach(&host.configured(config), url)?;
        let shown = without_password(&url);
        let hide_password = |problem: Problem| Problem { message: problem.message.replace(&url, &shown), ..problem };

        let commit = self.commit().await?;
        self.borrow_objects(&git, &commit).await?;
        push(&git, &url, &commit, &branch).await.map_err(hide_password)?;
        self.history.published.retain(|earlier| *earlier != commit);
        self.history.published.push(commit.clone());
        self.record.history = Some(self.history.clone());
        on_thread(self.shared, &self.record, |shared, record| record.save(&shared.state)).await?;

        let pr_url = match self.order.mode {
            PublishMode::Branch => None,
            PublishMode::Pr => Some(self.open_pull_request(&git, &url, &branch).await?),
        };
        Ok(Published { branch_name: branch, commit, remote: shown, pr_url })
    }

    /// All that can be refused before anything is committed.
    async fn check(&self, host: &Host, branch: &str, has_credentials: bool) -> Result<()> {
        let wants_pr = self.order.mode == PublishMode::Pr;
        let Remote { config, fallback } = &self.history.remote;
        let is_own_url = config.is_empty() && fallback.as_deref().is_some_and(|url| local_path(url).is_none());
        if !has_credentials && (wants_pr || !is_own_url) {
            let message = "on a shared executor, a member's work can only be pushed, and only to its own `repo_url`";
            let hint = "use `sayso download`, or ask an admin about `[members] allow_full_access`";
            return Err(Problem::new("forbidden", message).hint(hint));
        }
        if wants_pr && !host.has("gh") {
            let problem = Problem::new("unsupported", "a pull request needs `gh`, which the executor's machine lacks");
            return Err(problem.hint("install GitHub's CLI and run `gh auth login`, or publish a branch alone"));
        }
        if branch.starts_with('-') || host.git(&["check-ref-format", &format!("refs/heads/{branch}")]).await.is_err() {
            return Err(Problem::new("invalid", format!("`branch_name`: git takes no branch named {branch:?}")));
        }
        match self.record.workspace().kind {
            WorkspaceKind::Clone => self.history.repository.check_within(self.record.top()),
            WorkspaceKind::Direct | WorkspaceKind::Worktree | WorkspaceKind::Empty => Ok(()),
        }
    }

    /// A remote that came after the session's start counts only if the agent cannot have added it.
    async fn destination(&self, git: &Host) -> Result<Destination> {
        if let Some(noted) = self.history.remote.destination(git, self.scratch).await? {
            return Ok(noted);
        }
        let is_config_locked = self.shared.commands.report().level == SandboxLevel::Strict
            && self.record.place.isolation == Isolation::Sandbox;
        if is_config_locked
            && let Some(new) = Remote::of(&self.history.repository).destination(git, self.scratch).await?
        {
            return Ok(new);
        }
        let problem = Problem::new("conflict", "the repository had no remote to push to when the session started");
        Err(problem.hint(match is_config_locked {
            true => "add one with `git remote add origin URL`",
            false => "one added since may be the agent's: push with git yourself, or use `sayso apply`",
        }))
    }

    /// A remote on this machine runs its own hooks, so it must not be a place where agents write.
    fn reach(&self, git: &Host, url: String) -> Result<(Host, String)> {
        let Some(path) = local_path(&url) else { return Ok((git.with_network(), url)) };
        let path = resolve(&Path::new(&self.record.workspace().project).join(path)).real;
        if path.starts_with(self.record.top()) {
            return Err(Problem::new("conflict", format!("the remote {} is inside the workspace", path.display())));
        }
        Repository::holding(&path).as_ref().map_or(Ok(()), Repository::check_untampered)?;
        Ok((git.with_files(), path.to_string_lossy().into_owned()))
    }

    async fn commit(&self) -> Result<String> {
        let is_kept = self.record.workspace().kind.is_kept();
        let previous = self.history.published.last().filter(|_| !is_kept);
        let git = Confined::new(self.shared, &self.record)
            .with("MESSAGE", &self.order.message)
            .with("PREVIOUS", previous.map_or("", String::as_str))
            .with("ADVANCE", if is_kept { "yes" } else { "" });
        let commit = commit_id(&git.run("commit", "the commit").await?)?;
        commit.filter(|commit| Some(commit) != self.history.base.as_ref()).ok_or_else(|| {
            Problem::new("conflict", "there is nothing to publish: the workspace is as it was at the start")
        })
    }

    async fn borrow_objects(&self, git: &Host, commit: &str) -> Result<()> {
        let format = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        git.git(&["init", "--quiet", "--template=", format]).await?;
        let (common, own) = (&self.history.repository.common, self.scratch.join(".git"));
        let objects = common.join("objects");
        let borrowed = fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes());
        let shallow = read_small(&common.join("shallow"), MAX_SHALLOW_BYTES);
        borrowed.and(shallow.map_or(Ok(()), |ends| fs::write(own.join("shallow"), ends))).map_err(cannot("push"))
    }

    async fn open_pull_request(&self, host: &Host, url: &str, branch: &str) -> Result<String> {
        let (title, body) = self.order.message.split_once('\n').unwrap_or((&self.order.message, ""));
        let (title, repo) = (first_line(title, MAX_TITLE_CHARS), without_password(url));
        let mut arguments = vec!["pr", "create", "--repo", &repo, "--head", branch];
        arguments.extend(["--title", &title, "--body", body.trim()]);
        // A base that the remote lacks, such as a tag or a local branch, leaves the choice to `gh`.
        if let Some(base) = self.history.base_branch.as_deref().map(|name| name.trim_start_matches("origin/"))
            && host.git(&["ls-remote", "--exit-code", "--", url, &format!("refs/heads/{base}")]).await.is_ok()
        {
            arguments.extend(["--base", base]);
        }
        let printed = match host.run("gh", &arguments).await {
            Ok(printed) => printed,
            // The push has brought the open one up to date, and `gh` ends by naming it.
            Err(problem) if problem.message.contains("already exists") => problem.message,
            Err(problem) => {
                let message = format!("the branch {branch} was pushed, but {}", problem.message);
                return Err(Problem::new("pr_failed", message).hint("`gh auth status` says whether it is signed in"));
            }
        };
        Ok(printed.split_whitespace().last().unwrap_or_default().to_owned())
    }
}

async fn push(git: &Host, url: &str, commit: &str, branch: &str) -> Result<()> {
    let refspec = format!("{commit}:refs/heads/{branch}");
    let mut arguments = vec!["push", "--quiet", "--no-verify"];
    // A checkout's hooks may be files of the project, which an agent working there can change.
    if local_path(url).is_some_and(|path| Path::new(path).join(".git").exists()) {
        arguments.push("--receive-pack=git -c core.hooksPath=/dev/null -c receive.autogc=false receive-pack");
    }
    arguments.extend(["--", url, &refspec]);
    git.git(&arguments).await.map(drop).map_err(|problem| match problem.message.contains("[rejected]") {
        true => Problem::new("conflict", format!("the remote's branch {branch} has commits that this work lacks"))
            .hint("Sayso never forces a push: choose another `branch_name`"),
        false => Problem { code: "push_failed".to_owned(), ..problem }.hint(
            "nothing can prompt here: use a credential helper or an SSH key, and name an SSH agent's or a proxy's \
             variable in `[shell] pass_env`",
        ),
    })
}
