//! The rules that a person is offered, or may give, so as not to be asked again.

use super::command_pattern::quote;
use super::rule::{Rule, Subject};
use super::shell::{Run, programs};
use super::situation::shown;
use crate::tool::Access;

/// Checks a rule that a person wants to store as a grant. The error says why it is too wide.
pub fn check_grantable(rule: &Rule, may_leave_sandbox: bool) -> Result<(), String> {
    let (covers, example) = match rule.subject() {
        Subject::Shell(Access::Full, _) if !may_leave_sandbox => {
            return Err(format!("{} gives full access, which only an admin may allow", shown(rule.as_str())));
        }
        Subject::Shell(_, pattern) if pattern.is_boundless() => ("any command", "shell(cargo test *)"),
        Subject::Read(pattern) if pattern.is_boundless() => ("nearly any file", "read(~/notes/**)"),
        Subject::Write(pattern) if pattern.is_boundless() => ("nearly any file", "write(docs/**)"),
        Subject::Mcp { server, .. } if server.literal().is_none() => ("many servers", "mcp(tracker/*)"),
        Subject::Fetch(host) if !host.letters().trim_matches('.').contains('.') && host.literal().is_none() => {
            ("nearly any host", "fetch(*.example.com)")
        }
        _ => return Ok(()),
    };
    Err(format!(
        "{} is too wide for a grant, since it covers {covers}; name less, as in `{example}`",
        shown(rule.as_str())
    ))
}

/// The program and its subcommand with any arguments or, where the arguments are the danger, the very command.
pub(super) fn for_command(run: &Run, access: Access) -> Option<Rule> {
    let words = &run.words[run.proper..];
    let prefix = programs::safe_prefix(&words[run.assignments..]).filter(|_| run.spelled_after_wrappers() == 0);
    // Outside the sandbox, even `cat *` is too much to offer.
    let prefix = prefix.filter(|length| access != Access::Full || *length > 1);
    let mut pattern: Vec<String> = words.iter().map(quote).collect();
    if let Some(length) = prefix {
        pattern.splice(run.assignments + length.., ["*".to_owned()]);
    }
    let kind = match access {
        Access::Workspace => "shell",
        Access::Network => "shell+network",
        Access::Full => "shell+full",
    };
    format!("{kind}({})", pattern.join(" ")).parse().ok()
}
