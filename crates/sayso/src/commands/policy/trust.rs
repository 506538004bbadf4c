//! `sayso policy trust`: turns a repository's `allow` rules into grants. Consent is to the rules that were shown, so a
//! rule that is added later needs its own.

use std::path::PathBuf;

use sayso_core::api::{GrantList, NewGrants, PolicyCheck, PolicyVerdict};
use sayso_core::protocol::PROJECT_SETTINGS;
use serde_json::json;

use crate::client::Client;
use crate::commands::{Context, values};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::{block, output, typed, words};

#[derive(clap::Args)]
pub struct Args {
    /// Consent without being asked
    #[arg(long, short)]
    yes: bool,
    /// The repository, on the server's machine [default: this folder]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let repo_path = values::folder(args.repo.as_deref(), &client)?;
    let rules = untrusted_rules(&client, &repo_path).await?;
    if rules.is_empty() {
        return context
            .say(&json!({"grants": []}), format!("{PROJECT_SETTINGS} has no allow rule that waits for your trust."));
    }
    let width = output::size_of(std::io::stderr()).0;
    output::tell([Line::plain(format!("{PROJECT_SETTINGS} would let agents do this unasked:"))]);
    output::tell(rules.iter().flat_map(|rule| block::quoted(rule, Tone::Accent, width)));
    let number = words::count(rules.len(), "rule");
    if !args.yes {
        typed::confirm(&format!("Trust {number} in this project?"), "nothing was trusted").await?;
    }
    let GrantList { grants, .. } = client.post("/grants", &NewGrants { repo_path, rules }).await?;
    context.say(&json!({"grants": grants}), format!("Trusted {number}. `sayso grants` lists and revokes them."))
}

/// The server reads the file, since the repository is on its machine. Any verdict names them.
pub async fn untrusted_rules(client: &Client, repo_path: &str) -> Result<Vec<String>> {
    let check = PolicyCheck {
        tool: "shell".to_owned(),
        input: json!({"command": "true"}),
        session_id: None,
        repo_path: Some(repo_path.to_owned()),
        approval_policy: None,
        plan_mode: None,
    };
    Ok(client.post::<PolicyVerdict>("/policy/check", &check).await?.untrusted_rules)
}
