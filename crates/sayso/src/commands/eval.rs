//! `sayso eval`: scores golden cases, and makes them from sessions.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sayso_core::api::NewSession;
use sayso_core::id::SessionId;
use sayso_core::policy::ApprovalPolicy;
use sayso_core::text::first_line;
use sayso_core::workspace::WorkspaceKind;
use sayso_server::settings::Settings;
use serde::Serialize;
use serde_json::json;

use super::{Context, values};
use crate::client::environment;
use crate::eval::case::{self, Case};
use crate::eval::live::Runner;
use crate::eval::score::Score;
use crate::eval::{export, transcript};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::signals::Signals;
use crate::terminal::{output, words};

const MAX_SHOWN_CHARS: usize = 600;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A case's YAML file, or a folder of cases
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run each task with a model, and score that in place of the recording
    #[arg(long)]
    live: bool,
    /// The repository to clone for each task [default: this folder's, or else none]
    #[arg(long, value_name = "PATH", requires = "live")]
    repo: Option<PathBuf>,
    /// The model, as provider/model
    #[arg(long, requires = "live")]
    model: Option<String>,
    /// What may run unasked; whatever asks is rejected [default: auto]
    #[arg(long, value_parser = values::policy(), requires = "live")]
    policy: Option<ApprovalPolicy>,
    /// How long one task may take
    #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "30m", requires = "live")]
    timeout: Duration,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save a session as a case, with its subagents
    #[command(allow_missing_positional = true)]
    Export {
        /// The session
        session: Option<String>,
        /// The case's YAML file, or a folder for it
        path: PathBuf,
    },
}

#[derive(Default, Serialize)]
struct Report {
    case: String,
    passed: bool,
    #[serde(flatten)]
    score: Option<Score>,
    /// Why there is no score.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<SessionId>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    if let Some(Command::Export { session, path }) = args.command {
        return save(session.as_deref(), path, context).await;
    }
    let files = args.paths.iter().map(|path| cases_at(path)).collect::<Result<Vec<_>>>()?.concat();
    let mut runner = if args.live { Some(runner(args, context).await?) } else { None };
    let mut reports = Vec::new();
    for file in files {
        let mut report = Report { case: file.display().to_string(), ..Report::default() };
        match score(&file, runner.as_mut(), &mut report).await {
            Ok(score) => (report.passed, report.score) = (score.passes(), Some(score)),
            Err(failure) if failure.exit == Exit::Interrupted => return Err(failure),
            Err(failure) => report.error = Some(with_hint(&failure)),
        }
        if !context.json {
            output::print(report.lines(output::width()))?;
        }
        reports.push(report);
    }
    let passed = reports.iter().filter(|report| report.passed).count();
    let (failed, sentence) =
        (reports.len() - passed, format!("{passed} of {} passed", words::count(reports.len(), "case")));
    context.say(&json!({"cases": reports, "passed": passed, "failed": failed}), sentence)?;
    if failed == 0 { Ok(()) } else { Err(Failure::silent(Exit::Failed)) }
}

fn cases_at(path: &Path) -> Result<Vec<PathBuf>> {
    match case::find(path) {
        Ok(files) if files.is_empty() => Err(Failure::failed(format!("there is no case in {}", path.display()))
            .advise("a case is NAME.yaml beside NAME.jsonl; `sayso eval export` makes one from a session")),
        found => found.map_err(|cause| Failure::usage(format!("cannot read {}: {cause}", path.display()))),
    }
}

async fn runner(args: Args, context: &Context) -> Result<Runner> {
    let client = context.client().await?;
    let is_local = client.shares_disk(None);
    let here = std::env::current_dir()?;
    let around = here.ancestors().find(|folder| is_local && folder.join(".git").exists());
    let repo = args.repo.as_deref().or(around).map(|folder| values::folder(Some(folder), &client)).transpose()?;
    let settings = Settings::load(&context.home()?).unwrap_or_default();
    let template = NewSession {
        workspace: Some(if repo.is_some() { WorkspaceKind::Clone } else { WorkspaceKind::Empty }),
        repo_path: repo,
        model: args.model,
        approval_policy: args.policy,
        env: is_local.then(|| environment::for_session(&settings)),
        ..NewSession::default()
    };
    Ok(Runner { client, template, timeout: args.timeout, signals: Signals::catch()? })
}

async fn score(file: &Path, runner: Option<&mut Runner>, report: &mut Report) -> Result<Score> {
    let (case, warnings) = Case::load(file).map_err(Failure::failed)?;
    report.warnings = warnings;
    let calls = match runner {
        None => transcript::load(&file.with_extension("jsonl")).map_err(Failure::failed)?,
        Some(runner) => {
            let session_id = runner.open(first_line(&format!("eval {}", report.case), 200)).await?;
            runner.run(report.session_id.insert(session_id), &case.task).await?
        }
    };
    Ok(Score::of(&case, &calls))
}

fn with_hint(failure: &Failure) -> String {
    let hint = failure.reply.as_ref().and_then(|reply| reply.error.hint.as_ref());
    hint.map_or_else(|| failure.message().to_owned(), |hint| format!("{}; {hint}", failure.message()))
}

impl Report {
    fn lines(&self, width: usize) -> Vec<Line> {
        let mut head = if self.passed { Line::of(Tone::Good, "pass  ") } else { Line::of(Tone::Bad, "FAIL  ") };
        head = head.and(Tone::Plain, &self.case);
        let mut details: Vec<String> = self.error.iter().cloned().collect();
        if let Some(Score { score, threshold, missing, forbidden }) = &self.score {
            head = head.and(Tone::Dim, format!("  score {score:.3}, needs {threshold}"));
            details.extend(forbidden.iter().map(|tool| format!("forbidden, but called: {tool}")));
            details.extend(missing.iter().map(|tool| format!("expected, but not called: {tool}")));
        }
        details.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        details.extend(self.session_id.iter().map(|id| format!("session {id}")));
        let indented =
            |detail: &String| Line::plain(first_line(detail, MAX_SHOWN_CHARS)).hanging(&Line::blank(6), width);
        [head].into_iter().chain(details.iter().flat_map(indented)).collect()
    }
}

async fn save(session: Option<&str>, path: PathBuf, context: &Context) -> Result {
    let client = context.client().await?;
    let session_id = client.session(session).await?.session_id;
    let file = if case::is_case_file(&path) { path } else { path.join(format!("{session_id}.yaml")) };
    let transcript = file.with_extension("jsonl");
    export::export(&client, &session_id, &file, &transcript).await?;
    let (case, transcript) = (file.display().to_string(), transcript.display().to_string());
    context.say(&json!({"case": case, "transcript": transcript}), format!("wrote {case} and {transcript}"))
}
