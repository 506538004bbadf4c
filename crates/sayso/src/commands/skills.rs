//! `sayso skills`: the skills that an agent would find here.

use std::path::PathBuf;

use sayso_core::api::{ExecutorList, ExecutorStatus, ExtensionQuery, SkillList};
use sayso_server::LOCAL;

use super::{Context, values};
use crate::client::Client;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::output;
use crate::terminal::table::table;

/// Whose skills or MCP servers are meant.
#[derive(clap::Args, Default)]
pub struct Subject {
    /// Those of this session [default: of a new one here]
    #[arg(long, value_name = "ID", global = true, conflicts_with_all = ["repo", "executor"])]
    session: Option<String>,
    /// Those of this folder, on the executor's machine
    #[arg(long, value_name = "PATH", global = true)]
    repo: Option<PathBuf>,
    /// The executor that has that folder
    #[arg(long, value_name = "NAME", global = true)]
    executor: Option<String>,
}

impl Subject {
    /// This folder, for a report that does without if the daemon's own executor cannot look at it now.
    pub async fn here(client: &Client) -> Option<ExtensionQuery> {
        let ExecutorList { executors, .. } = client.get("/executors").await.ok()?;
        executors.iter().find(|executor| executor.name == LOCAL && executor.status == ExecutorStatus::Online)?;
        Self::default().query(client).await.ok()
    }

    /// This folder means nothing on another machine, so there its latest session stands for it.
    pub async fn query(self, client: &Client) -> Result<ExtensionQuery> {
        let is_here = client.shares_disk(self.executor.as_deref());
        if self.session.is_some() || !is_here && self.repo.is_none() {
            let session_id = Some(client.session(self.session.as_deref()).await?.session_id.to_string());
            return Ok(ExtensionQuery { session_id, ..ExtensionQuery::default() });
        }
        let repo_path = Some(values::folder_on(self.repo.as_deref(), is_here)?);
        Ok(ExtensionQuery { session_id: None, repo_path, executor: self.executor })
    }
}

pub async fn run(subject: Subject, context: &Context) -> Result {
    let client = context.client().await?;
    let list: SkillList = client.query("/skills", &subject.query(&client).await?).await?;
    if !context.json {
        list.warnings.iter().for_each(|warning| output::warn(warning));
    }
    let rows = list.skills.iter().map(|skill| {
        let description = skill.description.split_whitespace().collect::<Vec<_>>().join(" ");
        [Line::of(Tone::Accent, &skill.name), Line::prose(Tone::Plain, &description)]
    });
    context.print(&list, |width| match list.skills.as_slice() {
        [] => vec![Line::plain("No skills.")],
        _ => table(["NAME", "DESCRIPTION"], rows, width),
    })
}
