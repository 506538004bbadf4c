//! Web Push (RFC 8030): a notification goes, encrypted, to the service that the person's browser named.

mod encrypt;
mod identity;

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use sayso_core::api::{PushKeys, PushSubscription, Role};
use sayso_core::id::sha256_hex;
use serde_json::json;

use self::encrypt::encrypt;
pub use self::identity::Identity;
use super::notice::Notice;
use super::post::{Undelivered, post};
use crate::outbound::Clients;
use crate::settings::{PushSettings, Settings};

/// Those of Chrome, Firefox, Safari and Edge, each with the names below it.
const SERVICES: [&str; 5] =
    ["fcm.googleapis.com", "jmt17.google.com", "push.services.mozilla.com", "push.apple.com", "notify.windows.com"];
/// How long a service keeps a push for a phone that is off.
const KEEP_SECONDS: u32 = 24 * 3600;
/// Some services insist on a contact.
const NO_CONTACT: &str = "mailto:nobody@example.com";

/// Only an admin chooses where the daemon posts. Anyone else is held to a list of names, which no trick of DNS or of
/// spelling an address gets around.
pub fn may_post_to(endpoint: &Url, role: Role, settings: &PushSettings) -> bool {
    let host = endpoint.host_str().unwrap_or_default();
    let place = endpoint.port().map_or(host.to_owned(), |port| format!("{host}:{port}"));
    let is_under =
        |service: &&str| place.strip_suffix(*service).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let is_service = endpoint.scheme() == "https" && SERVICES.iter().any(is_under);
    role == Role::Admin || is_service || settings.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(&place))
}

pub fn are_sound(keys: &PushKeys) -> bool {
    encrypt(keys, b"").is_ok()
}

pub async fn send(
    clients: &Clients,
    identity: &Identity,
    settings: &Settings,
    to: &PushSubscription,
    notice: &Notice,
) -> Result<(), Undelivered> {
    let Notice { kind, title, body, route, tag, .. } = notice;
    let message = json!({"type": kind, "title": title, "body": body, "route": route, "tag": tag}).to_string();
    let sealed = encrypt(&to.keys, message.as_bytes()).map_err(|_| "its keys are not valid".to_owned())?;
    let origin = Url::parse(&to.endpoint).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let authorization = identity.authorization(&origin, &contact(settings)).map_err(|_| "signing failed".to_owned())?;
    post(clients, &to.endpoint, |request| {
        request
            .header(AUTHORIZATION, authorization)
            .header(CONTENT_ENCODING, "aes128gcm")
            .header(CONTENT_TYPE, "application/octet-stream")
            .header("ttl", KEEP_SECONDS)
            .header("urgency", if notice.is_request() { "high" } else { "normal" })
            // A service keeps only the newest of a topic, so a phone that was off gets one for each session.
            .header("topic", &sha256_hex(tag.as_bytes())[..32])
            .body(sealed)
    })
    .await
}

fn contact(settings: &Settings) -> String {
    let site = settings.server.public_url.as_deref().and_then(|url| Url::parse(url).ok());
    let site = site.filter(|url| url.scheme() == "https").map(|url| url.origin().ascii_serialization());
    settings.push.contact.clone().or(site).unwrap_or(NO_CONTACT.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_may_name_only_a_known_or_listed_service() {
        let settings = PushSettings { hosts: vec!["push.example.net".to_owned()], ..PushSettings::default() };
        let may = |url: &str| may_post_to(&url.parse().unwrap(), Role::Member, &settings);
        for url in
            ["https://fcm.googleapis.com/fcm/send/a", "https://web.push.apple.com/a", "https://push.example.net/a"]
        {
            assert!(may(url), "{url}");
        }
        for url in [
            "http://fcm.googleapis.com/a",
            "https://fcm.googleapis.com:8443/a",
            "https://fcm.googleapis.com.example.net/a",
            "https://fcm.googleapis.com@example.net/a",
            "https://push.example.net:8443/a",
            "https://other.push.example.net/a",
        ] {
            assert!(!may(url), "{url}");
        }
    }
}
