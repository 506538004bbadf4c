//! A situation to judge in, on a made-up machine with a few symlinks and hidden folders.

use sayso_core::interaction::{DeciderKind, Scope};
use sayso_core::policy::{self, ApprovalPolicy, Grant, Rule, Rules, Situation, Verdict};
use sayso_core::tool::{Access, Action, Shell, Tool};
use sayso_core::workspace::{ResolvedPath, SandboxLevel, Workspace, WorkspaceKind};
use serde_json::json;

const SYMLINKS: [(&str, &str); 5] = [
    ("/home/u/ws/innocent", "/home/u/ws/.env"),
    ("/home/u/ws/docs/out", "/home/u/out"),
    ("/home/u/ws/keys", "/home/u/.ssh"),
    ("/home/u/ws/linked/.env", "/home/u/ws/settings"),
    ("/home/u/ws/hooks", "/home/u/ws/.git/hooks"),
];

#[derive(Clone)]
pub struct Setting {
    pub policy: ApprovalPolicy,
    pub access: Access,
    pub plan_mode: bool,
    pub sandbox: SandboxLevel,
    pub workspace: Workspace,
    pub rules: Rules,
    pub project_rules: Result<Rules, &'static str>,
    pub grants: Vec<Grant>,
    pub may_leave_sandbox: bool,
}

pub fn rules(texts: &[&str]) -> Vec<Rule> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

impl Setting {
    /// `auto` in a strict sandbox on Linux, but for what `words` say.
    pub fn new(words: &str) -> Self {
        let workspace = Workspace {
            kind: WorkspaceKind::Direct,
            path: "/home/u/ws".into(),
            project: "/home/u/ws".into(),
            is_git: true,
            branch: None,
            within: None,
            os: "linux".into(),
            user_home: "/home/u".into(),
        };
        let mut setting = Self {
            policy: ApprovalPolicy::Auto,
            access: Access::Workspace,
            plan_mode: false,
            sandbox: SandboxLevel::Strict,
            workspace,
            rules: Rules::default(),
            project_rules: Ok(Rules::default()),
            grants: Vec::new(),
            may_leave_sandbox: true,
        };
        for word in words.split_whitespace() {
            match word {
                "interactive" | "auto" | "yolo" => setting.policy = serde_json::from_value(json!(word)).unwrap(),
                "workspace" | "network" | "full" => setting.access = serde_json::from_value(json!(word)).unwrap(),
                "partial" | "none" => setting.sandbox = serde_json::from_value(json!(word)).unwrap(),
                "plan" => setting.plan_mode = true,
                "confined" => setting.may_leave_sandbox = false,
                "broken" => setting.project_rules = Err("line 3"),
                "empty" => setting.workspace.kind = WorkspaceKind::Empty,
                "macos" => setting.workspace.os = word.into(),
                _ => panic!("`{word}` says nothing of a setting"),
            }
        }
        setting
    }

    pub fn allow(mut self, texts: &[&str]) -> Self {
        self.rules.allow.extend(rules(texts));
        self
    }

    pub fn ask(mut self, texts: &[&str]) -> Self {
        self.rules.ask.extend(rules(texts));
        self
    }

    pub fn deny(mut self, texts: &[&str]) -> Self {
        self.rules.deny.extend(rules(texts));
        self
    }

    pub fn grant(mut self, rules: Vec<Rule>) -> Self {
        self.grants.extend(rules.into_iter().enumerate().map(|(number, rule)| Grant {
            grant_id: format!("g{number}").into(),
            rule,
            scope: Scope::Session,
            owner: "local".into(),
            project: "/home/u/ws".into(),
            session_id: None,
            interaction_id: None,
            granted_by: DeciderKind::Person.into(),
            created_at: serde_json::from_value(json!("2026-01-01T00:00:00Z")).unwrap(),
        }));
        self
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            policy: self.policy,
            plan_mode: self.plan_mode,
            sandbox: self.sandbox,
            workspace: &self.workspace,
            rules: &self.rules,
            project_rules: self.project_rules.as_ref().map_err(|cause| *cause),
            grants: &self.grants,
            may_leave_sandbox: self.may_leave_sandbox,
        }
    }

    pub fn resolve(&self, given: &str) -> ResolvedPath {
        let path = match given.strip_prefix('~') {
            Some(rest) => format!("{}{rest}", self.workspace.user_home),
            None if given.starts_with('/') => given.to_owned(),
            None => format!("{}/{given}", self.workspace.path),
        };
        let mut real = String::new();
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => real.truncate(real.rfind('/').unwrap_or(0)),
                _ => real.extend(["/", name]),
            }
            if let Some((_, target)) = SYMLINKS.iter().find(|(link, _)| *link == real) {
                real = (*target).to_owned();
            }
        }
        let real = if real.is_empty() { "/".to_owned() } else { real };
        ResolvedPath {
            given: given.to_owned(),
            hidden: real.starts_with("/home/u/.ssh") || real.starts_with("/proc/"),
            real,
        }
    }

    pub fn judge(&self, action: &Action) -> Verdict {
        let paths: Vec<ResolvedPath> = policy::paths_to_resolve(action).iter().map(|path| self.resolve(path)).collect();
        policy::judge(action, &paths, &self.situation())
    }

    pub fn shell(&self, command: &str) -> Verdict {
        let shell = Shell {
            command: command.to_owned(),
            timeout_seconds: None,
            access: self.access,
            reason: None,
            background: false,
        };
        self.judge(&Action::Shell(shell))
    }

    pub fn file(&self, tool: &str, path: &str) -> Verdict {
        let input = match tool {
            "write_file" => json!({"path": path, "content": ""}),
            "edit_file" => json!({"path": path, "old_string": "a", "new_string": "b"}),
            "glob" | "grep" => json!({"path": path, "pattern": "x"}),
            _ => json!({"path": path}),
        };
        self.judge(&action(tool, input))
    }
}

pub fn action(tool: &str, input: serde_json::Value) -> Action {
    let Ok(Tool::Action(action)) = Tool::parse(tool, &input) else { panic!("not an action: {tool} {input}") };
    action
}

/// `allow`, `ask` or `deny`, and the reason.
pub fn told(verdict: &Verdict) -> (&'static str, &str) {
    match verdict {
        Verdict::Allow { reason, .. } => ("allow", reason),
        Verdict::Ask { reason, .. } => ("ask", reason),
        Verdict::Deny { reason, .. } => ("deny", reason),
    }
}

#[track_caller]
pub fn check(verdict: Verdict, expected: &str, reason: &str) {
    let (kind, given) = told(&verdict);
    assert!(kind == expected && given.contains(reason), "expected {expected} for `{reason}`, got {verdict:?}");
}
