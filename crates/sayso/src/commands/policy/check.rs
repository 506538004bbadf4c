//! `sayso policy check`: judges a call as a session would, and runs nothing.

use std::path::PathBuf;

use sayso_core::api::{PolicyCheck, PolicyVerdict, VerdictKind};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::tool::Access;
use serde_json::json;

use crate::commands::{Context, values};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::request::detail;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// A shell command, in quotes
    #[arg(required_unless_present = "path", conflicts_with = "path")]
    command: Option<String>,
    /// Judge reading this file instead
    #[arg(long, value_name = "PATH", group = "path")]
    read: Option<String>,
    /// Judge writing this file instead
    #[arg(long, value_name = "PATH", group = "path")]
    write: Option<String>,
    /// The access that the command asks for [default: workspace]
    #[arg(long, conflicts_with = "path", value_parser = values::one_of::<Access>(&["workspace", "network", "full"]))]
    access: Option<Access>,
    /// Judge under this policy
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Judge in plan mode
    #[arg(long)]
    plan: bool,
    /// Judge in this session, with its grants [default: a new one here]
    #[arg(long, value_name = "ID", conflicts_with = "repo")]
    session: Option<String>,
    /// Judge in this folder, on the server's machine
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let (tool, input) = match (args.read, args.write) {
        (Some(path), _) => ("read_file", json!({"path": path})),
        (_, Some(path)) => ("write_file", json!({"path": path, "content": ""})),
        (None, None) => ("shell", json!({"command": args.command, "access": args.access.unwrap_or_default()})),
    };
    let (session_id, repo_path) = match &args.session {
        Some(prefix) => (Some(client.session(Some(prefix)).await?.session_id), None),
        None => (None, Some(values::folder(args.repo.as_deref(), &client)?)),
    };
    let check = PolicyCheck {
        tool: tool.to_owned(),
        input,
        session_id,
        repo_path,
        approval_policy: args.policy,
        plan_mode: args.plan.then_some(true),
    };
    let verdict: PolicyVerdict = client.post("/policy/check", &check).await?;
    context.print(&verdict, |width| explained(&verdict, width))
}

fn explained(verdict: &PolicyVerdict, width: usize) -> Vec<Line> {
    let tone = match verdict.verdict {
        VerdictKind::Allow => Tone::Good,
        VerdictKind::Ask => Tone::Warn,
        VerdictKind::Deny => Tone::Bad,
    };
    let terms = format!("{}, sandbox {}", words::name(verdict.approval_policy), words::name(verdict.sandbox));
    let mut lines =
        Line::plain(&verdict.reason).hanging(&Line::of(tone, format!("{}: ", words::name(verdict.verdict))), width);
    lines.extend(verdict.decided_by.iter().flat_map(|by| detail("Decided by", Line::plain(words::decider(by)), width)));
    lines.extend(detail("Policy", Line::plain(terms), width));
    lines.extend(
        verdict.suggested_rules.iter().flat_map(|rule| detail("Rule offered", Line::of(Tone::Accent, rule), width)),
    );
    let untrusted = |rule| Line::plain(rule).and(Tone::Dim, "  see `sayso policy trust`");
    lines.extend(verdict.untrusted_rules.iter().flat_map(|rule| detail("Not trusted", untrusted(rule), width)));
    lines
}
