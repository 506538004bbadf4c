//! `sayso remote`: named servers. Their tokens are stored, and never printed.

use sayso_core::api::Caller;
use sayso_server::home::Home;
use serde_json::json;

use super::{Context, login};
use crate::client::Client;
use crate::client::environment::variable;
use crate::client::remotes::{LOCAL, Remote, Remotes};
use crate::client::server::{Server, base, parse_url};
use crate::failure::{Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{output, words};

const MAX_NAME_BYTES: usize = 64;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Name a server, and store a token for it: typed, piped, or from SAYSO_TOKEN
    Add {
        /// What to call it
        name: String,
        /// Where it is, such as https://box.example.net
        url: String,
    },
    /// List the named servers
    List,
    /// Send commands to this server from now on
    Use {
        /// Its name, or `local` for this machine
        name: String,
    },
    /// Forget a server and its token
    Remove {
        /// Its name
        name: String,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    let home = context.home()?;
    let mut remotes = Remotes::load(&home)?;
    match command {
        Command::Add { name, url } => add(&home, name, &url, context).await,
        Command::List => list(&remotes, context),
        Command::Use { name } => {
            remotes.in_use = (name != LOCAL).then(|| remotes.get(&name).map(|_| name.clone())).transpose()?;
            remotes.save(&home)?;
            if variable("SAYSO_URL").is_some() {
                output::warn("SAYSO_URL is set in this shell, and comes first");
            }
            context.say(&json!({"in_use": name}), format!("Commands now go to {name}."))
        }
        Command::Remove { name } => {
            remotes.get(&name)?;
            remotes.servers.remove(&name);
            let fallback = if remotes.in_use.take_if(|in_use| *in_use == name).is_some() {
                " Commands now go to local."
            } else {
                ""
            };
            remotes.save(&home)?;
            context.say(&json!({"removed": name}), format!("Removed {name}.{fallback}"))
        }
    }
}

async fn add(home: &Home, name: String, url: &str, context: &Context) -> Result {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_word || !(1..=MAX_NAME_BYTES).contains(&name.len()) || name == LOCAL {
        return Err(Failure::usage(format!(
            "a remote's name is up to {MAX_NAME_BYTES} letters, digits, -, _ and dots, and not `{LOCAL}`"
        )));
    }
    let url = parse_url(url).map_err(|fault| Failure::usage(format!("the server's address {fault}")))?;
    // With SAYSO_URL set, SAYSO_TOKEN belongs to that server.
    let is_for_it =
        variable("SAYSO_URL").is_none_or(|other| parse_url(&other).is_ok_and(|other| base(&other) == base(&url)));
    let token = login::read_secret(&format!("token for {name}"), is_for_it.then_some("SAYSO_TOKEN")).await?;
    let remote = Remote { url: base(&url), token };

    let client = Client::new(Server::remote(Some(name.clone()), url, Some(remote.token.clone())))?;
    let caller = client.get::<Caller>("/whoami").await;
    let caller = caller.map_err(|failure| {
        failure.advise("nothing was stored; check the URL, and the token from `sayso token create` there")
    })?;
    let json = json!({"name": name, "url": remote.url, "caller": caller});
    let mut remotes = Remotes::load(home)?;
    remotes.servers.insert(name.clone(), remote);
    remotes.save(home)?;
    let who = format!("{} ({})", caller.owner, words::name(caller.role));
    context.say(&json, format!("Added {name}, as {who}. Pass `--remote {name}`, or run `sayso remote use {name}`."))
}

fn list(remotes: &Remotes, context: &Context) -> Result {
    let in_use = remotes.in_use.as_deref().unwrap_or(LOCAL);
    let named = || remotes.servers.iter().map(|(name, remote)| (name.as_str(), remote.url.as_str()));
    let json: Vec<_> = named().map(|(name, url)| json!({"name": name, "url": url})).collect();
    let rows = [(LOCAL, "this machine")].into_iter().chain(named()).map(|(name, url)| {
        [Line::of(Tone::Good, if name == in_use { "*" } else { "" }), Line::of(Tone::Accent, name), Line::plain(url)]
    });
    context.print(&json!({"in_use": in_use, "remotes": json}), |width| table(["", "NAME", "URL"], rows, width))
}
