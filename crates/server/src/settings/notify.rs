//! `[[notify]]` and `[push]`: where notifications go, and when.

use serde::Deserialize;

use super::check::{Refusal, at, check_url, each, host, is_provider_name, one, require, variable, within};
use super::parse::{Fault, Step};
use super::{Settings, table};

const AFTER_SECONDS: u32 = 20;
const MAX_AFTER_SECONDS: u32 = 86_400;
const MAX_TARGETS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub kind: TargetKind,
    /// Its kind if none is given, with a number from the second of that kind on.
    #[serde(default)]
    pub name: String,
    pub url: Option<String>,
    #[serde(default)]
    pub command: Vec<String>,
    pub secret_env: Option<String>,
    /// A relative path starts at the settings' folder.
    pub secret_file: Option<String>,
    #[serde(default = "after_seconds")]
    pub after_seconds: u32,
    #[serde(default = "every_occasion")]
    pub on: Vec<Occasion>,
    /// Whose sessions it hears of. Everyone's, if this is left out.
    pub owners: Option<Vec<String>>,
    /// Whether a message quotes the session. A service that others run need not see commands.
    pub details: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Webhook,
    Ntfy,
    Slack,
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Request,
    Completed,
    /// A turn ended with an error or at a limit.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PushSettings {
    pub after_seconds: u32,
    pub on: Vec<Occasion>,
    /// More push services that anyone's device may name.
    pub hosts: Vec<String>,
    /// Where a push service can reach the operator.
    pub contact: Option<String>,
}

impl Default for PushSettings {
    fn default() -> Self {
        Self { after_seconds: AFTER_SECONDS, on: every_occasion(), hosts: Vec::new(), contact: None }
    }
}

fn after_seconds() -> u32 {
    AFTER_SECONDS
}

fn every_occasion() -> Vec<Occasion> {
    vec![Occasion::Request, Occasion::Completed, Occasion::Failed]
}

impl TargetKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Webhook => "webhook",
            Self::Ntfy => "ntfy",
            Self::Slack => "slack",
            Self::Command => "command",
        }
    }
}

impl Target {
    pub fn hears_of(&self, owner: &str) -> bool {
        self.owners.as_ref().is_none_or(|owners| owners.iter().any(|heard| heard == owner))
    }
}

/// Reads `[[notify]]`, and names the targets that have no name.
pub(super) fn targets<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Vec<Target>, D::Error> {
    let mut targets: Vec<Target> = table::list_of_tables(source)?;
    for index in 0..targets.len().min(MAX_TARGETS) {
        let kind = targets[index].kind;
        if targets[index].name.is_empty() {
            targets[index].name = match targets[..index].iter().filter(|earlier| earlier.kind == kind).count() {
                0 => kind.name().to_owned(),
                earlier => format!("{}-{}", kind.name(), earlier + 1),
            };
        }
    }
    Ok(targets)
}

pub(super) fn check(settings: &Settings) -> Result<(), Fault> {
    let Settings { notify: targets, push, .. } = settings;
    at(&["notify"], require(targets.len() <= MAX_TARGETS, "has too many targets", "keep to 1000"))?;
    for (index, target) in targets.iter().enumerate() {
        let is_first = targets[..index].iter().all(|earlier| earlier.name != target.name);
        let unique = at(&["name"], require(is_first, "is that of another target", "give each its own `name`"));
        check_target(target).and(unique).map_err(|mut fault| {
            fault.path.splice(..0, [Step::Key("notify".to_owned()), Step::Item(index)]);
            fault
        })?;
    }
    at(&["push", "after_seconds"], within(push.after_seconds, 0, MAX_AFTER_SECONDS))?;
    each(&["push", "hosts"], &push.hosts, |name| host(name))?;
    one(&["push", "contact"], &push.contact, |contact| {
        let is_address = ["mailto:", "https://"].iter().any(|scheme| contact.starts_with(scheme));
        require(is_address, "is not an address", "write it as in \"mailto:me@example.net\"")
    })
}

fn check_target(target: &Target) -> Result<(), Fault> {
    use TargetKind::{Command, Ntfy, Slack, Webhook};
    let Target { kind, url, command, secret_env, secret_file, .. } = target;
    for (key, is_given, kinds) in [
        ("url", url.is_some(), &[Webhook, Ntfy, Slack][..]),
        ("command", !command.is_empty(), &[Command]),
        ("secret_env", secret_env.is_some(), &[Webhook, Ntfy]),
        ("secret_file", secret_file.is_some(), &[Webhook, Ntfy]),
        ("details", target.details.is_some(), &[Ntfy, Slack]),
    ] {
        let cause = format!("is not for the kind `{}`", kind.name());
        at(&[key], require(!is_given || kinds.contains(kind), &cause, "remove it, or change `kind`"))?;
    }
    at(&["name"], require(is_provider_name(&target.name), "is not a name", "use up to 64 letters, digits, - and _"))?;
    if *kind == Command {
        let can_run = command.first().is_some_and(|program| !program.is_empty()) && !command.concat().contains('\0');
        at(&["command"], require(can_run, "must name a program", "list it and its arguments: [\"my-script\"]"))?;
    } else {
        at(&[], require(url.is_some(), "has no `url`", "add one, starting with http:// or https://"))?;
    }
    one(&["url"], url, |url| check_address(*kind, url))?;
    let hint = "write a name such as \"HOOK_SECRET\", not its value; or put the value in a file, as `secret_file`";
    one(&["secret_env"], secret_env, |name| variable(name).map_err(|(cause, _)| (cause, hint.to_owned())))?;
    one(&["secret_file"], secret_file, |file| {
        let is_path = !file.is_empty() && !file.contains('\0') && !file.starts_with("whsec_");
        require(is_path, "must name a file", "put the secret in a file beside the settings, and write that file's name")
    })?;
    at(&["secret_file"], require(secret_env.is_none() || secret_file.is_none(), "is a second secret", "remove one"))?;
    at(&["after_seconds"], within(target.after_seconds, 0, MAX_AFTER_SECONDS))
}

fn check_address(kind: TargetKind, url: &str) -> Result<(), Refusal> {
    let has_path = check_url(url)?.path() != "/";
    require(
        has_path || kind != TargetKind::Ntfy,
        "names no topic",
        "add it, as in \"https://ntfy.example.net/my-topic\"",
    )
}
