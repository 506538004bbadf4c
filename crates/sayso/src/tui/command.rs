//! The commands that start with a slash: their names, and how a line is told from a prompt.

use crate::failure::{Failure, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Help,
    New,
    Resume,
    Model,
    Agent,
    Policy,
    Plan,
    Compact,
    Undo,
    Redo,
    Fork,
    Diff,
    Inbox,
    Image,
    Copy,
    Title,
    Budget,
    Login,
    Mouse,
    /// The command line has a command of this name, whose output is shown.
    Passed(&'static str),
    Quit,
}

pub struct Command {
    pub name: Name,
    pub word: &'static str,
    /// In brackets if it may be left out.
    pub argument: &'static str,
    pub about: &'static str,
}

const fn command(name: Name, word: &'static str, argument: &'static str, about: &'static str) -> Command {
    Command { name, word, argument, about }
}

const fn passed(word: &'static str, argument: &'static str, about: &'static str) -> Command {
    command(Name::Passed(word), word, argument, about)
}

pub const COMMANDS: &[Command] = &[
    command(Name::Help, "help", "", "Show the keys and the commands"),
    command(Name::New, "new", "[PROMPT]", "Start another session; this one goes on"),
    command(Name::Resume, "resume", "[ID]", "Open an earlier session"),
    command(Name::Model, "model", "MODEL", "Use this provider/model from the next turn"),
    command(Name::Plan, "plan", "[PROMPT]", "Turn plan mode on or off"),
    command(Name::Policy, "policy", "POLICY", "Choose what runs unasked"),
    command(Name::Agent, "agent", "NAME", "Start a session with another agent"),
    command(Name::Compact, "compact", "", "Summarise the older messages, to make room"),
    command(Name::Undo, "undo", "[files|history|force]", "Take back the last turn"),
    command(Name::Redo, "redo", "[force]", "Take back the last undo"),
    command(Name::Fork, "fork", "", "Go on in a copy of this session and its files"),
    command(Name::Diff, "diff", "", "Show what this session has changed"),
    command(Name::Inbox, "inbox", "", "Show all that waits for an answer"),
    command(Name::Image, "image", "FILE", "Attach a picture to the next prompt"),
    command(Name::Copy, "copy", "", "Copy the last reply to the clipboard"),
    command(Name::Title, "title", "TEXT", "Name this session"),
    command(Name::Budget, "budget", "USD", "Ask whether to go on at this spend"),
    passed("apply", "[--check]", "Merge a worktree's or an upload's changes here"),
    passed("publish", "[--pr]", "Commit the work and push it as a branch"),
    passed("close", "[--force]", "Close this session for good"),
    passed("background", "[stop ID]", "List or stop background commands"),
    passed("grants", "[revoke ID]", "List or revoke what was allowed for good"),
    passed("mcp", "[check NAME]", "List or check MCP servers"),
    passed("skills", "", "List the skills that the agent finds"),
    passed("usage", "[--since 7d]", "Show tokens and dollars by day and model"),
    command(Name::Login, "login", "PROVIDER", "Store a provider's key"),
    command(Name::Mouse, "mouse", "", "Switch the mouse between scrolling and selecting"),
    command(Name::Quit, "quit", "", "Leave; a running turn goes on"),
];

/// What other agents' terminals call them.
const ALIASES: [(&str, &str); 7] = [
    ("exit", "quit"),
    ("clear", "new"),
    ("sessions", "resume"),
    ("rename", "title"),
    ("rewind", "undo"),
    ("permissions", "policy"),
    ("approvals", "policy"),
];

/// `None` for a prompt, which may well start with a path.
pub fn parse(text: &str) -> Option<Result<(Name, &str)>> {
    let text = text.strip_prefix('/')?;
    let (word, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    if !word.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return None;
    }
    let word = ALIASES.iter().find(|(alias, _)| *alias == word).map_or(word, |(_, word)| word);
    Some(match (COMMANDS.iter().find(|command| command.word == word), argument.trim()) {
        (None, _) => Err(Failure::usage(format!("there is no /{word}; to send it as a prompt, start with a space"))),
        (Some(command), "") if command.argument.starts_with(char::is_uppercase) => {
            Err(Failure::usage(format!("say /{word} {}", command.argument)))
        }
        (Some(command), argument) if command.argument.is_empty() && !argument.is_empty() => {
            Err(Failure::usage(format!("/{word} takes nothing after it")))
        }
        (Some(command), argument) => Ok((command.name, argument)),
    })
}
