//! `sayso notify`: where notifications go, and whether they arrive.

use sayso_core::api::{NewNotifyTest, NotifyTarget, NotifyTargetList, NotifyTest, NotifyTestList, Status};

use super::Context;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

const HOW_TO_ADD: &str = "add [[notify]] to the settings, or run `sayso pair` and turn notifications on in the web UI";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the targets and devices, and how the last notification to each fared
    List,
    /// Send a test message now
    Test {
        /// A name of `sayso notify list` [default: every target, and your own devices]
        target: Option<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    let client = context.client().await?;
    match command {
        Command::List => {
            let list: NotifyTargetList = client.get("/notify/targets").await?;
            context.print(&list, |width| listing(&list.targets, width))
        }
        Command::Test { target } => {
            // A file with a fault is not in force, and the test would be of other targets than the person thinks.
            let status: Status = client.get("/status").await?;
            if let Some(fault) = status.settings_error {
                return Err(Failure::settings(fault));
            }
            let list: NotifyTestList = client.post("/notify/test", &NewNotifyTest { target }).await?;
            if list.tests.is_empty() {
                return Err(Failure::settings("there is nowhere to send a notification").advise(HOW_TO_ADD));
            }
            context.print(&list, |width| list.tests.iter().flat_map(move |test| outcome(test, width)))?;
            if list.tests.iter().all(|test| test.error.is_none()) { Ok(()) } else { Err(Failure::silent(Exit::Failed)) }
        }
    }
}

fn listing(targets: &[NotifyTarget], width: usize) -> Vec<Line> {
    if targets.is_empty() {
        return Line::plain(format!("Notifications go nowhere: {HOW_TO_ADD}.")).rows(width);
    }
    let row = |target: &NotifyTarget| {
        let last = match (&target.error, target.last_tried_at) {
            (Some(_), _) => Line::of(Tone::Bad, "failing"),
            (None, Some(at)) => Line::plain(format!("{} ago", words::age(at))),
            (None, None) => Line::of(Tone::Dim, "never"),
        };
        let [kind, waiting, to] = [&target.kind, &target.waiting.to_string(), &target.destination].map(Line::plain);
        [Line::of(Tone::Accent, &target.name), kind, waiting, last, to]
    };
    let mut lines = table(["NAME", "KIND", "WAITING", "LAST SENT", "TO"], targets.iter().map(row), width);
    for target in targets.iter().filter(|target| target.error.is_some()) {
        lines.extend(outcome(&NotifyTest { target: target.name.clone(), error: target.error.clone() }, width));
    }
    lines
}

fn outcome(test: &NotifyTest, width: usize) -> Vec<Line> {
    let (mark, what) = match &test.error {
        None => (Line::of(Tone::Good, "✓ "), "sent"),
        Some(cause) => (Line::of(Tone::Bad, "✗ "), cause.as_str()),
    };
    Line::plain(format!("{}: {what}", test.target)).hanging(&mark, width)
}
