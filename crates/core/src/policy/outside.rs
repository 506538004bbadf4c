//! Judges the calls that go to another program or machine: an MCP server's tool, and a fetch.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::rule::{Rule, Subject};
use super::situation::{Restriction, shown};
use super::wildcard::Case;
use super::{ApprovalPolicy, Situation, Verdict};
use crate::tool::{McpCall, WebFetch};
use crate::web;

pub(super) fn judge_mcp(call: &McpCall, situation: &Situation<'_>) -> Verdict {
    let covers = |subject: &Subject| {
        matches!(subject, Subject::Mcp { server, tool }
            if server.matches(&call.server, Case::Exact) && tool.matches(&call.tool, Case::Exact))
    };
    let name = format!("{}/{}", call.server, call.tool);
    Named { kind: "mcp", name, catches: &covers, covers: &covers }.judge(situation.refusal_by_plan_mode(), situation)
}

pub(super) fn judge_fetch(call: &WebFetch, situation: &Situation<'_>) -> Verdict {
    let url = match call.address() {
        Ok(url) => url,
        Err(fault) => return situation.refuse(fault),
    };
    let (host, is_private) = (web::host_of(&url), web::is_plainly_private(&url));
    let refusal = (is_private && !situation.may_leave_sandbox)
        .then(|| situation.refuse_leaving(&format!("{} is on this machine or a private network", shown(&host))));
    let (catches, covers) =
        (|subject: &_| holds(subject, &host, false), |subject: &_| holds(subject, &host, is_private));
    Named { kind: "fetch", name: host.clone(), catches: &catches, covers: &covers }.judge(refusal, situation)
}

/// A private host must be named: `fetch(*)` does not open it.
fn holds(subject: &Subject, host: &str, must_name: bool) -> bool {
    matches!(subject, Subject::Fetch(pattern) if pattern.matches(host, Case::Ignored)
        && (!must_name || pattern.letters().contains(char::is_alphanumeric)))
}

/// Something that rules know by its name alone.
struct Named<'a> {
    kind: &'static str,
    name: String,
    /// Whether a `deny` or `ask` rule holds.
    catches: &'a dyn Fn(&Subject) -> bool,
    /// Whether an `allow` rule or a grant does.
    covers: &'a dyn Fn(&Subject) -> bool,
}

impl Named<'_> {
    /// `refusal` comes after the `deny` rules and before all else.
    fn judge(&self, refusal: Option<Verdict>, situation: &Situation<'_>) -> Verdict {
        let restricted = |restriction: Restriction| {
            let rule = situation.restrictions(restriction).find(|rule| (self.catches)(rule.subject()))?;
            Some((rule, format!("{} matches {}", shown(&self.name), restriction.name(rule))))
        };
        restricted(Restriction::Deny)
            .map(|(rule, reason)| Verdict::denied_by(rule, reason))
            .or(refusal)
            .or_else(|| restricted(Restriction::Ask).map(|(_, reason)| Verdict::ask(reason)))
            .or_else(|| situation.doubt_about_project_rules())
            .or_else(|| Verdict::permitted(situation.permit(self.covers).as_slice()))
            .unwrap_or_else(|| self.default(situation))
    }

    fn default(&self, situation: &Situation<'_>) -> Verdict {
        if situation.policy == ApprovalPolicy::Yolo {
            return situation.allow("all that no rule stops");
        }
        let exact = format!("{}({})", self.kind, self.name).parse::<Rule>().ok();
        Verdict::Ask {
            reason: format!("{} matches no `{}` allow rule", shown(&self.name), self.kind),
            suggested_rules: exact.filter(|_| !self.name.contains('*')).into_iter().collect(),
        }
    }
}

/// Where a fetch may go beyond the URL that was judged: by a redirect, or by what a name resolves to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FetchLimits {
    deny: Vec<Rule>,
    ask: Vec<Rule>,
    /// Grants too.
    allow: Vec<Rule>,
    any_public_host: bool,
    may_reach_private: bool,
}

impl FetchLimits {
    pub(super) fn new(situation: &Situation<'_>) -> Self {
        fn about_hosts<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<Rule> {
            rules.filter(|rule| matches!(rule.subject(), Subject::Fetch(_))).cloned().collect()
        }
        let is_sure = situation.project_rules.is_ok();
        let allowed = situation.rules.allow.iter().chain(situation.grants.iter().map(|grant| &grant.rule));
        Self {
            deny: about_hosts(situation.restrictions(Restriction::Deny)),
            ask: about_hosts(situation.restrictions(Restriction::Ask)),
            allow: about_hosts(allowed.filter(|_| is_sure)),
            any_public_host: is_sure && situation.policy == ApprovalPolicy::Yolo,
            may_reach_private: situation.may_leave_sandbox,
        }
    }

    /// Whether a fetch of `judged` may follow a redirect to `next` with nobody asked.
    pub fn may_follow(&self, judged: &Url, next: &Url) -> bool {
        let (host, is_private) = (web::host_of(next), web::is_plainly_private(next));
        // On a private host, another port is another service than the one that was approved.
        if host == web::host_of(judged) && (!is_private || next.port() == judged.port()) {
            return true;
        }
        !self.deny.iter().chain(&self.ask).any(|rule| rule.matches_host(&host))
            && (self.any_public_host && !is_private || self.allows(&host, is_private))
    }

    /// Checks an address before it is connected to, for a URL that may be fetched. The error is for the model.
    pub fn check_address(&self, url: &Url, address: IpAddr) -> Result<(), String> {
        let spelled = web::spelling(address);
        if let Some(rule) = self.deny.iter().find(|rule| rule.matches_host(&spelled)) {
            return Err(format!("its address {spelled} matches {}", Restriction::Deny.name(rule)));
        }
        if !web::is_private(address) {
            return Ok(());
        }
        let fact = format!("its address {spelled} is on this machine or a private network");
        if !self.may_reach_private {
            return Err(format!("{fact}, and this session may not reach past the sandbox"));
        }
        let is_as_written =
            web::literal_address(url) == Some(address) || web::is_localhost(url) && address.is_loopback();
        if is_as_written || self.allows(&spelled, true) && !self.ask.iter().any(|rule| rule.matches_host(&spelled)) {
            return Ok(());
        }
        Err(format!("{fact}, which nobody allowed. The user can allow it with the rule `fetch({spelled})`"))
    }

    fn allows(&self, host: &str, must_name: bool) -> bool {
        self.allow.iter().any(|rule| holds(rule.subject(), host, must_name))
    }
}
