//! `sayso publish`: commits a session's work and pushes it as a branch.

use sayso_core::api::{Publish, PublishMode, Published};

use super::Context;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::meter::Meter;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// The branch on the remote [default: the session's own]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Also open a pull request, through `gh`
    #[arg(long)]
    pr: bool,
    /// For the commit and the pull request [default: the session's title]
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let path = format!("/sessions/{}/publish", client.session(args.session.as_deref()).await?.session_id);
    let publish = Publish { branch_name: args.branch, mode: args.pr.then_some(PublishMode::Pr), message: args.message };
    let published: Published = Meter::show("Publishing", async |_| client.post(&path, &publish).await).await?;
    let Published { branch_name, commit, remote, pr_url, .. } = &published;
    let pushed = format!("Pushed {} to the branch {branch_name} of {remote}", commit.get(..10).unwrap_or(commit));
    context.print(&published, |width| {
        Line::plain(pushed).rows(width).into_iter().chain(pr_url.iter().map(|url| Line::of(Tone::Accent, url)))
    })
}
