//! `sayso agents`: the agents that `sayso run --agent` can use, and how to get the rest.

use sayso_core::api::{Agent, AgentList, AgentQuery, AgentStatus};

use super::Context;
use crate::client::{Client, environment};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::{output, words};

#[derive(clap::Args)]
pub struct Args {
    /// On this machine of `sayso executors`
    #[arg(long, value_name = "NAME")]
    executor: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let list = list(&context.client().await?, args.executor).await?;
    if let Some(gap) = list.warning.as_ref().filter(|_| !context.json) {
        output::warn(gap);
    }
    let names = list.agents.iter().map(|agent| agent.name.len()).max().unwrap_or_default() + 2;
    context.print(&list, |width| list.agents.iter().flat_map(move |agent| lines(agent, names, width)))
}

/// They are looked for where a session from this shell would look.
pub async fn list(client: &Client, executor: Option<String>) -> Result<AgentList> {
    let is_here = client.shares_disk(executor.as_deref());
    client.query("/agents", &AgentQuery { executor, path: environment::variable("PATH").filter(|_| is_here) }).await
}

fn lines(agent: &Agent, names: usize, width: usize) -> Vec<Line> {
    let tone = if agent.status == AgentStatus::Ready { Tone::Good } else { Tone::Dim };
    let label = Line::of(Tone::Accent, format!("{:<names$}", agent.name));
    let label = label.and(tone, format!("{:<13}", words::name(agent.status)));
    let about = match (&agent.reason, &agent.program) {
        (Some(reason), _) => Line::plain(reason),
        (None, Some(program)) => Line::plain(&agent.title).and(Tone::Dim, format!("  {}", words::path(program))),
        (None, None) => Line::plain(&agent.title),
    };
    let under = |hint: &String| Line::of(Tone::Dim, hint).hanging(&Line::blank(label.width()), width);
    about.hanging(&label, width).into_iter().chain(agent.hint.iter().flat_map(under)).collect()
}
