//! `sayso acp`: the command that an editor runs to have Sayso as its agent.

use std::io::{self, IsTerminal};

use sayso_core::api::NewSession;
use sayso_core::policy::ApprovalPolicy;

use super::{Context, login, values};
use crate::acp::{self, Setup};
use crate::failure::Result;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Args {
    /// The model of new sessions, as provider/model
    #[arg(long, short)]
    model: Option<String>,
    /// The agent of new sessions [default: builtin]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// What runs unasked in new sessions [default: auto]
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Start new sessions in plan mode
    #[arg(long)]
    plan: bool,
    /// The machine of `sayso executors` that has the editor's folders
    #[arg(long, value_name = "NAME")]
    executor: Option<String>,
    /// Do what `sayso login` does instead; an editor adds this for its sign-in button
    #[arg(long, value_name = "PROVIDER")]
    login: Option<String>,
}

pub async fn run(Args { model, agent, policy, plan, executor, login }: Args, context: &Context) -> Result {
    if let Some(provider) = login {
        return login::run(login::Args::of(provider), context).await;
    }
    if io::stdin().is_terminal() {
        output::note("this speaks the Agent Client Protocol, and is for an editor to run; Ctrl-D ends it");
    }
    let (approval_policy, plan_mode) = (policy, Some(plan));
    let choices = NewSession { model, agent, approval_policy, plan_mode, executor, ..NewSession::default() };
    acp::serve(Setup { home: context.home()?, remote: context.remote.clone(), choices }).await;
    Ok(())
}
