//! Clones a repository into a new workspace. The clone shares no file with its source.

use sayso_core::api::Problem;
use sayso_core::workspace::WorkspaceKind;

use super::Result;
use super::find::text;
use super::host::Host;
use super::make::{Making, branch_of, free_branch, no_such_ref};
use super::record::History;
use super::remote::{Remote, without_password};
use super::repository::Repository;

/// Starts at `history.base`.
pub async fn from_repository(making: &mut Making<'_>, source: &Repository, mut history: History) -> Result<()> {
    let path = text(source.top.as_ref().unwrap_or(&source.own))?;
    history.remote.fallback.get_or_insert_with(|| path.clone());
    let base = history.base.clone();
    let git = clone(making, making.host().with_files(), &path, history).await?;
    if let Some(base) = &base
        && git.commit_of(base).await.is_none()
    {
        git.git(&["fetch", "--quiet", "--update-shallow", "origin", base]).await?;
    }
    start_branch(making, &git, base.as_deref()).await
}

pub async fn from_url(making: &mut Making<'_>, url: &str, base_ref: Option<&str>) -> Result<()> {
    let shown = without_password(url);
    making.record.place.workspace.project.clone_from(&shown);
    let cloned = fetch_and_start(making, url, base_ref).await;
    cloned.map_err(|problem| Problem { message: problem.message.replace(url, &shown), ..problem })
}

async fn fetch_and_start(making: &mut Making<'_>, url: &str, base_ref: Option<&str>) -> Result<()> {
    let (repository, remote) = (repository_of(making), Remote::at(url));
    let history = History { repository, base: None, base_branch: None, remote, published: Vec::new() };
    let git = clone(making, making.host().with_network(), url, history).await?;
    let base = match base_ref {
        Some(name) => Some(look_up(&git, name).await?),
        None => git.commit_of("HEAD").await,
    };
    if let Some(history) = &mut making.record.history {
        (history.base, history.base_branch) = (base.clone(), base_ref.map(str::to_owned));
    }
    start_branch(making, &git, base.as_deref()).await?;
    git.git(&["remote", "set-url", "origin", &without_password(url)]).await?;
    // It names the URL as it was given.
    let _ = std::fs::remove_file(making.record.top().join(".git/FETCH_HEAD"));
    if making.record.top().join(".gitmodules").is_file()
        && let Err(problem) = git.git(&["submodule", "--quiet", "update", "--init", "--recursive"]).await
    {
        making.warnings.push(Problem::new("submodules", problem.message));
    }
    Ok(())
}

/// Gives a git that works in the clone, where no agent has been yet.
async fn clone(making: &mut Making<'_>, git: Host, from: &str, history: History) -> Result<Host> {
    let history = History { repository: repository_of(making), ..history };
    making.become_git(WorkspaceKind::Clone, branch_of(&making.record), history).await?;
    let top = making.record.workspace().top();
    // Without `--no-local` objects would be hard links, through which an agent could damage the source.
    let arguments = ["clone", "--quiet", "--no-local", "--no-checkout", "--origin=origin", "--", from, top];
    tokio::select! {
        cloned = git.git(&arguments) => cloned.map_err(|problem| Problem { code: "clone_failed".to_owned(), ..problem })?,
        () = making.slot.abandoned() => return Err(Problem::new("conflict", "the session was given up")),
    };
    Ok(git.inside(making.record.top()))
}

fn repository_of(making: &Making<'_>) -> Repository {
    let top = making.record.top();
    Repository { top: Some(top.to_owned()), own: top.join(".git"), common: top.join(".git") }
}

/// A name that a clone does not bring, such as `refs/pull/7/head`, is fetched.
async fn look_up(git: &Host, name: &str) -> Result<String> {
    for known in [&format!("refs/remotes/origin/{name}"), name] {
        if let Some(commit) = git.commit_of(known).await {
            return Ok(commit);
        }
    }
    git.git(&["fetch", "--quiet", "--", "origin", name])
        .await
        .map_err(|cause| no_such_ref(name).hint(cause.message))?;
    git.commit_of("FETCH_HEAD").await.ok_or_else(|| no_such_ref(name))
}

async fn start_branch(making: &mut Making<'_>, git: &Host, base: Option<&str>) -> Result<()> {
    let branch = free_branch(&making.record, git).await;
    making.record.place.workspace.branch = Some(branch.clone());
    match base {
        Some(base) => git.git(&["checkout", "--quiet", "--force", "-b", &branch, base, "--"]).await.map(drop),
        None => git.git(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]).await.map(drop),
    }
}
