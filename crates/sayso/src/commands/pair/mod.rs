//! `sayso pair`: signs a phone in by a QR code, or says why no phone could reach this daemon and how to change that.

mod addresses;
mod qr;

use std::net::SocketAddr;

use reqwest::Url;
use sayso_core::api::{NewPairing, Pairing, Role};
use sayso_core::web::is_loopback;
use sayso_server::settings::Settings;
use serde_json::json;

use super::{Context, values};
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::{output, words};

#[derive(clap::Args)]
pub struct Args {
    /// What the device may do [default: all that you may]
    #[arg(long, value_parser = values::one_of::<Role>(&["admin", "member", "approver", "viewer"]))]
    role: Option<Role>,
    /// What to call it in `sayso token list`
    #[arg(long)]
    name: Option<String>,
}

pub async fn run(Args { role, name }: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let (given, pairing) = invite(&client, &NewPairing { role, name, next: None }).await?;
    let given =
        Url::parse(&given).map_err(|fault| Failure::failed(format!("the server's link is not a URL: {fault}")))?;
    let url = reachable(&client, &given, context)?;
    let code = pairing.code.unwrap_or_default();
    if context.json {
        let (reachable, url) = (url.is_some(), url.unwrap_or(given).to_string());
        let (role, expires_at) = (pairing.role, pairing.expires_at);
        let made = json!({"code": code, "url": url, "role": role, "expires_at": expires_at, "reachable": reachable});
        return output::print_json(&made);
    }
    let Some(url) = url else {
        let settings = if client.is_own_daemon() {
            words::path(context.home()?.settings_file())
        } else {
            "its config.toml".into()
        };
        return output::print(how_to_be_reached(&given, &settings, output::width()));
    };
    output::print_raw(qr::draw(url.as_str(), output::is_capable(&std::io::stdout())).as_bytes())?;
    let terms = format!("It signs one device in as {}, within ten minutes.", words::name(pairing.role));
    output::print([
        Line::plain("Scan it, or open ").and(Tone::Accent, url.as_str()),
        Line::plain("Where the page asks for a code, type ").and(Tone::Strong, &code),
        Line::of(Tone::Dim, terms),
    ])?;
    if url.scheme() == "http" {
        output::warn("this address has no TLS: anyone on the network can read the token, and phones allow no push");
    }
    Ok(())
}

/// A new pairing, and its link.
pub async fn invite(client: &Client, new: &NewPairing) -> Result<(String, Pairing)> {
    let pairing: Pairing = client.post("/pairings", new).await?;
    let lost = || Failure::new(Exit::Failed, "secret_lost", "the reply with the code was lost").advise("try again");
    Ok((pairing.url.clone().ok_or_else(lost)?, pairing))
}

/// The link as another device can follow it, if one can.
fn reachable(client: &Client, given: &Url, context: &Context) -> Result<Option<Url>> {
    let server = client.server();
    // A daemon with no `public_url` does not know of the TLS and the prefix that a proxy adds.
    if let Some(address) = server.address().filter(|_| server.uses_tls() && given.scheme() == "http") {
        return Ok(Url::parse(&format!("{}/ui/#{}", address.url, given.fragment().unwrap_or_default())).ok());
    }
    if !is_loopback(given) {
        return Ok(Some(given.clone()));
    }
    let home = context.home()?;
    let listen = home.daemon().and_then(|daemon| daemon.listen).or_else(|| Settings::load(&home).ok()?.server.listen);
    let is_everywhere =
        listen.and_then(|listen| listen.parse::<SocketAddr>().ok()).is_some_and(|at| at.ip().is_unspecified());
    let address = (client.is_own_daemon() && is_everywhere).then(addresses::on_the_network).flatten();
    let mut url = given.clone();
    Ok(address.and_then(|address| url.set_ip_host(address.into()).ok()).map(|()| url))
}

fn how_to_be_reached(url: &Url, settings: &str, width: usize) -> Vec<Line> {
    let port = url.port_or_known_default().unwrap_or_default();
    let say = |text: &str| [vec![Line::default()], Line::plain(text).rows(width)].concat();
    let typed = |text: &str| vec![Line::of(Tone::Accent, format!("    {text}"))];
    [
        Line::of(Tone::Strong, "The daemon listens on this machine alone, so a phone cannot reach it yet.").rows(width),
        say("Over HTTPS, from anywhere and with push: put a proxy before it. With Tailscale that is"),
        typed(&format!("tailscale serve --bg {port}")),
        Line::plain(format!("Put the address that it prints under [server] in {settings}:")).rows(width),
        typed("public_url = \"https://NAME.ts.net/\""),
        say("Or on a network that you trust, with no TLS and no push: put this there, and run `sayso restart`."),
        typed(&format!("listen = \"0.0.0.0:{port}\"")),
        say("Then run `sayso pair` again. Through an SSH tunnel, this link works as it is, once:"),
        typed(url.as_str()),
    ]
    .concat()
}
