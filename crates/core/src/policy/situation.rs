//! The steps that judging a file tool and judging a command share.

use super::rule::{Rule, Subject};
use super::{ApprovalPolicy, Situation, Verdict};
use crate::interaction::{DecidedBy, DeciderKind};
use crate::text::first_line;
use crate::workspace::SandboxLevel;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Restriction {
    Deny,
    Ask,
}

impl Restriction {
    pub fn name(self, rule: &Rule) -> String {
        format!("the {} rule {}", if self == Self::Deny { "deny" } else { "ask" }, shown(rule.as_str()))
    }
}

impl ApprovalPolicy {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Interactive => "interactive",
            Self::Auto => "auto",
            Self::Yolo => "yolo",
        }
    }
}

impl Verdict {
    /// Asks where no grant would stop the asking.
    pub(super) fn ask(reason: String) -> Self {
        Self::Ask { reason, suggested_rules: Vec::new() }
    }

    pub(super) fn denied_by(rule: &Rule, reason: String) -> Self {
        Self::Deny { by: decider(DeciderKind::Rule, rule.as_str()), reason }
    }

    /// Allows by the first of `permits`, and names them all.
    pub(super) fn permitted(permits: &[DecidedBy]) -> Option<Self> {
        let mut names = Vec::new();
        for permit in permits {
            let kind = if permit.kind == DeciderKind::Grant { "grant" } else { "allow rule" };
            let name = format!("the {kind} {}", shown(permit.rule.as_deref()?));
            if !names.contains(&name) && names.len() < 8 {
                names.push(name);
            }
        }
        Some(Self::Allow { by: permits.first()?.clone(), reason: format!("it matches {}", names.join(" and ")) })
    }
}

impl Situation<'_> {
    pub(super) fn restrictions(&self, restriction: Restriction) -> impl Iterator<Item = &Rule> {
        [Some(self.rules), self.project_rules.ok()].into_iter().flatten().flat_map(move |rules| match restriction {
            Restriction::Deny => &rules.deny,
            Restriction::Ask => &rules.ask,
        })
    }

    /// The first `allow` rule, or else grant, that `covers` accepts.
    pub(super) fn permit(&self, covers: impl Fn(&Subject) -> bool) -> Option<DecidedBy> {
        if let Some(rule) = self.rules.allow.iter().find(|rule| covers(rule.subject())) {
            return Some(decider(DeciderKind::Rule, rule.as_str()));
        }
        let grant = self.grants.iter().find(|grant| covers(grant.rule.subject()))?;
        Some(DecidedBy { grant_id: Some(grant.grant_id.clone()), ..decider(DeciderKind::Grant, grant.rule.as_str()) })
    }

    pub(super) fn allow(&self, what: &str) -> Verdict {
        let name = self.policy.name();
        Verdict::Allow { by: decider(DeciderKind::Policy, name), reason: format!("the {name} policy allows {what}") }
    }

    pub(super) fn refuse(&self, reason: String) -> Verdict {
        Verdict::Deny { by: decider(DeciderKind::Policy, self.policy.name()), reason }
    }

    pub(super) fn refuse_hidden(&self, path: &str) -> Verdict {
        let has_way_out = self.may_leave_sandbox && self.sandbox != SandboxLevel::None;
        let way_out = if has_way_out { ". Unless it is Sayso's own, a command can ask for `access: full`" } else { "" };
        self.refuse(format!("{} is hidden from every tool{way_out}", shown(path)))
    }

    pub(super) fn refuse_leaving(&self, what: &str) -> Verdict {
        self.refuse(format!("{what}, and this session may not reach past the sandbox"))
    }

    pub(super) fn refusal_by_plan_mode(&self) -> Option<Verdict> {
        self.plan_mode.then(|| Verdict::Deny {
            by: decider(DeciderKind::Policy, "plan_mode"),
            reason: "plan mode is read-only: look around with read_file, glob and grep, then call propose_plan"
                .to_owned(),
        })
    }

    pub(super) fn doubt_about_project_rules(&self) -> Option<Verdict> {
        let cause = self.project_rules.err()?;
        Some(Verdict::ask(format!("the repository's own rules cannot be read, so everything asks: {cause}")))
    }
}

fn decider(kind: DeciderKind, rule: &str) -> DecidedBy {
    DecidedBy { rule: Some(rule.to_owned()), ..kind.into() }
}

/// Text from outside, set off and kept to a line.
pub(super) fn shown(text: &str) -> String {
    format!("`{}`", first_line(text, 200))
}
