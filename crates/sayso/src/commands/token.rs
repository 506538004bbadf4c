//! `sayso token`: who else may use this server.

use sayso_core::api::{NewToken, Role, Token};
use sayso_core::time::Timestamp;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Context, values};
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{output, words};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token and print it, once
    Create {
        /// Whose sessions it works in [default: an owner of its own]
        #[arg(long)]
        owner: Option<String>,
        /// What it may do [default: member]
        #[arg(long, value_parser = values::one_of::<Role>(&["admin", "member", "approver", "viewer", "executor", "monitor"]))]
        role: Option<Role>,
        /// What it is for, such as `phone`
        #[arg(long)]
        name: Option<String>,
        /// When it stops working, such as 30d or 2027-01-31
        #[arg(long, value_name = "WHEN", value_parser = values::future)]
        expires: Option<Timestamp>,
    },
    /// List the tokens that have not been revoked
    List,
    /// Revoke a token, and end its streams
    Revoke {
        /// The token's id
        id: String,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    let client = context.client().await?;
    match command {
        Command::Create { owner, role, name, expires } => {
            create(&client, &NewToken { owner, role, name, expires_at: expires }, context).await
        }
        Command::List => {
            let tokens: Vec<Token> = client.list("/tokens", &(), usize::MAX).await?;
            context.print(&json!({"tokens": tokens}), |width| {
                if tokens.is_empty() {
                    return vec![Line::plain("No tokens but the server's own.")];
                }
                table(["ID", "ROLE", "AGE", "EXPIRES", "OWNER", "NAME"], tokens.iter().map(row), width)
            })
        }
        Command::Revoke { id } => {
            let token: Token = client.find("token", "/tokens", "token_id", &id, "token list").await?;
            client.delete::<IgnoredAny>(&format!("/tokens/{}", token.token_id), &()).await?;
            context.say(&token, format!("Revoked token {} of {}.", token.token_id.short(), token.owner))
        }
    }
}

async fn create(client: &Client, new: &NewToken, context: &Context) -> Result {
    let made: Token = client.post("/tokens", new).await?;
    let id = made.token_id.short();
    // The reply to a repeated request holds no secret.
    let Some(secret) = &made.token else {
        let failure = Failure::new(
            Exit::Failed,
            "secret_lost",
            format!("token {id} was made, but the reply with its secret was lost"),
        );
        return Err(failure.hint(format!("run `{} token revoke {id}`, and make another", client.server().program())));
    };
    context.print(&made, |_| [Line::plain(secret)])?;
    if !context.json {
        output::note(&format!(
            "that is token {id}, for {} as {}; it is not shown again",
            made.owner,
            words::name(made.role)
        ));
    }
    Ok(())
}

fn row(token: &Token) -> [Line; 6] {
    let expires = match token.expires_at {
        None => Line::of(Tone::Dim, "never"),
        Some(end) if end <= words::now() => Line::of(Tone::Bad, "expired"),
        Some(end) => Line::plain(format!("in {}", words::span(end.since(words::now())))),
    };
    [
        Line::of(Tone::Accent, token.token_id.short()),
        Line::plain(words::name(token.role)),
        Line::plain(words::age(token.created_at)),
        expires,
        Line::plain(&token.owner),
        Line::plain(token.name.as_deref().unwrap_or_default())
            .and(Tone::Dim, if token.paired { " (paired)" } else { "" }),
    ]
}
