//! Commands that run on after their call has returned. Each runs as any other command does, and so dies with the executor.

mod command;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::api::Problem;
use sayso_core::id::SessionId;
use sayso_core::operation::Operation;
use sayso_core::operation::background::{List, Stop, StopAll};
use sayso_core::protocol::Start;
use sayso_core::text::first_line;
use sayso_core::tool::{Outcome, Shell, ShellOutput, ShellStop, ToolResult};
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::timeout;

use self::command::Command;
use crate::operations::{self, Replied};
use crate::service::Shared;
use crate::tools;

const MAX_RUNNING_IN_A_SESSION: usize = 16;
const MAX_RUNNING: usize = 256;
const MAX_ENDED_IN_A_SESSION: usize = 32;
const MAX_ENDED: usize = 256;
/// Long enough for a mistyped command to fail in its own call.
const FIRST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Background {
    /// Oldest first.
    commands: Mutex<Vec<Arc<Command>>>,
    change: Notify,
}

pub async fn serve(shared: Arc<Shared>, name: &str, body: Value) -> Replied {
    let background = &shared.background;
    let list = async |List { session_id }| {
        Ok(background.of_family(&session_id).iter().map(|command| command.describe()).collect())
    };
    let stop_one = async |Stop { session_id, tool_call_id }| {
        let found = background.of_family(&session_id).into_iter().find(|one| one.call.tool_call_id == tool_call_id);
        let command = found.ok_or_else(|| Problem::new("not_found", "this session has no such background command"))?;
        stop_each(std::slice::from_ref(&command)).await;
        Ok(command.describe())
    };
    let stop_all = async |StopAll { session_id }| {
        stop_family(&shared, &session_id).await;
        Ok(())
    };
    match name {
        List::NAME => operations::run::<List>(body, list).await,
        Stop::NAME => operations::run::<Stop>(body, stop_one).await,
        StopAll::NAME => operations::run::<StopAll>(body, stop_all).await,
        _ => Err(operations::unknown(name)),
    }
}

/// Returns once the background commands of a session and its subagents have ended, and so has its outside agent.
pub async fn stop_family(shared: &Shared, session_id: &SessionId) {
    stop_each(&shared.background.of_family(session_id)).await;
    shared.agents.dismiss(session_id).await;
}

pub async fn start(shared: &Arc<Shared>, start: &Start, shell: &Shell, cancel: impl Future<Output = ()>) -> ToolResult {
    let command = Arc::new(Command::new(start.call.clone(), shell.clone()));
    if let Err(refusal) = shared.background.admit(&command) {
        return ToolResult::new(Outcome::Error, refusal);
    }
    tokio::spawn(run(Arc::clone(shared), Arc::clone(&command), start.clone()));
    tokio::select! {
        biased;
        () = cancel => {
            stop_each(std::slice::from_ref(&command)).await;
            ToolResult { outcome: Outcome::Interrupted, ..command.news() }
        }
        _ = timeout(FIRST_WAIT, command.ended()) => command.news(),
    }
}

async fn run(shared: Arc<Shared>, command: Arc<Command>, start: Start) {
    // In a task of its own, so that even after a panic the command counts as ended.
    let result = tokio::spawn({
        let (shared, command) = (Arc::clone(&shared), Arc::clone(&command));
        async move {
            let output = |_, text: &str| command.print(text);
            shared.commands.run(&command.shell, &start.place, &start.env, command.asked_to_stop(), output).await
        }
    });
    command.end(result.await.unwrap_or_else(|panic| tools::crashed(&panic)));
    shared.background.change.notify_one();
}

async fn stop_each(commands: &[Arc<Command>]) {
    commands.iter().for_each(|command| command.ask_to_stop());
    for command in commands {
        command.ended().await;
    }
}

impl Background {
    pub async fn output(&self, start: &Start, input: &ShellOutput, cancel: impl Future<Output = ()>) -> ToolResult {
        let Some(command) = self.find(start, &input.id) else { return self.unknown(start, &input.id) };
        tokio::select! {
            _ = timeout(Duration::from_secs(input.wait_seconds.unwrap_or(0)), command.ended()) => command.news(),
            () = cancel => ToolResult::new(Outcome::Interrupted, "The wait was stopped."),
        }
    }

    pub async fn stop(&self, start: &Start, input: &ShellStop) -> ToolResult {
        let Some(command) = self.find(start, &input.id) else { return self.unknown(start, &input.id) };
        stop_each(std::slice::from_ref(&command)).await;
        ToolResult { outcome: Outcome::Ok, ..command.news() }
    }

    pub async fn stop_everything(&self) {
        stop_each(&self.those(|_| true)).await;
    }

    pub fn running(&self) -> u64 {
        self.commands().iter().filter(|command| command.is_running()).count() as u64
    }

    /// Returns when [`Self::running`] may have changed. For one waiter.
    pub async fn changed(&self) {
        self.change.notified().await;
    }

    fn admit(&self, new: &Arc<Command>) -> Result<(), String> {
        let mut commands = self.commands();
        let is_own = |command: &Command| command.call.session_id == new.call.session_id;
        let running = || commands.iter().filter(|command| command.is_running());
        if running().filter(|command| is_own(command)).count() >= MAX_RUNNING_IN_A_SESSION {
            let limit = format!("a session runs at most {MAX_RUNNING_IN_A_SESSION} background commands");
            return Err(format!("Not started: {limit}. End one with shell_stop."));
        }
        if running().count() >= MAX_RUNNING {
            return Err(format!(
                "Not started: this machine runs {MAX_RUNNING} background commands, which is its limit."
            ));
        }
        forget_oldest(&mut commands, MAX_ENDED_IN_A_SESSION, is_own);
        forget_oldest(&mut commands, MAX_ENDED, |_| true);
        commands.push(Arc::clone(new));
        self.change.notify_one();
        Ok(())
    }

    fn find(&self, start: &Start, id: &str) -> Option<Arc<Command>> {
        self.those(|command| command.call.session_id == start.call.session_id && command.id() == id.trim()).pop()
    }

    fn unknown(&self, start: &Start, id: &str) -> ToolResult {
        let running = self.those(|command| command.call.session_id == start.call.session_id && command.is_running());
        let ids: Vec<&str> = running.iter().map(|command| command.id()).collect();
        let told = format!(
            "This session has no background command `{}`. If you were given that id, the command no longer runs and \
             its output is gone: background commands die when the executor or its machine restarts. Running now: {}.",
            first_line(id, 80),
            if ids.is_empty() { "none".to_owned() } else { ids.join(", ") }
        );
        ToolResult::new(Outcome::Error, told)
    }

    fn of_family(&self, session_id: &SessionId) -> Vec<Arc<Command>> {
        self.those(|command| command.call.session_id == *session_id || command.call.session_id.root() == *session_id)
    }

    fn those(&self, is_wanted: impl Fn(&Command) -> bool) -> Vec<Arc<Command>> {
        self.commands().iter().filter(|command| is_wanted(command)).cloned().collect()
    }

    fn commands(&self) -> MutexGuard<'_, Vec<Arc<Command>>> {
        self.commands.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps at most `limit` of the ended commands that `counts` picks.
fn forget_oldest(commands: &mut Vec<Arc<Command>>, limit: usize, counts: impl Fn(&Command) -> bool) {
    let is_counted = |command: &Command| !command.is_running() && counts(command);
    let surplus = commands.iter().filter(|command| is_counted(command)).count().saturating_sub(limit);
    commands.extract_if(.., |command| is_counted(command)).take(surplus).for_each(drop);
}

#[cfg(test)]
mod tests {
    use sayso_core::protocol::CallRef;

    use super::*;

    fn admit(background: &Background, session: &str) -> Result<Arc<Command>, String> {
        let call = CallRef { session_id: session.into(), tool_call_id: "c".into() };
        let shell = serde_json::from_value(serde_json::json!({"command": "true"})).unwrap();
        let command = Arc::new(Command::new(call, shell));
        background.admit(&command).map(|()| command)
    }

    #[test]
    fn running_commands_are_limited_and_ended_ones_are_forgotten() {
        let background = Background::default();
        let admitted = |session: &str| (0..100).filter(|_| admit(&background, session).is_ok()).count();
        for _ in 0..100 {
            admit(&background, "busy").unwrap().end(ToolResult::new(Outcome::Ok, ""));
        }
        assert_eq!(admitted("busy"), MAX_RUNNING_IN_A_SESSION);
        assert_eq!(background.commands().len(), MAX_RUNNING_IN_A_SESSION + MAX_ENDED_IN_A_SESSION);
        let others: usize = (0..20).map(|session| admitted(&session.to_string())).sum();
        assert_eq!(others, MAX_RUNNING - MAX_RUNNING_IN_A_SESSION);
    }
}
