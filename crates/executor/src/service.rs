//! Answers one daemon at a time, over any transport. Calls belong to the service, not to a link, and run on without one.

use std::collections::VecDeque;
use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::id::ToolCallId;
use sayso_core::protocol::{self, CallRef, FromExecutor, Hello, Start, ToExecutor};
use sayso_core::tool::{Action, Outcome, ToolResult};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::files::StateFolders;
use crate::inspect::inspect;
use crate::ledger::{Admission, Ledger, Memory};
use crate::process::Commands;
use crate::{acp, background, knowledge, mcp, operations, snapshot, tools, web, workspace};

/// Messages can be large, so few wait in either direction.
const QUEUE: usize = 4;
/// With this many requests unanswered, no more are read until the daemon reads.
const MAX_OPEN_REQUESTS: usize = 256;
/// How long the first daemon gets to connect.
const FIRST_PATIENCE: Duration = Duration::from_secs(30);
/// How long interrupted calls get to end.
const STOP_PATIENCE: Duration = Duration::from_secs(10);
/// How long a daemon gets to take the last results of an executor that is leaving.
const FAREWELL_PATIENCE: Duration = Duration::from_millis(500);

/// A connection to a daemon. It is over when either channel closes.
pub struct Link {
    incoming: mpsc::Receiver<ToExecutor>,
    outgoing: mpsc::Sender<FromExecutor>,
}

impl Link {
    /// Also gives the transport's ends: for what it receives, and for what it is to send.
    pub fn new() -> (Self, mpsc::Sender<ToExecutor>, mpsc::Receiver<FromExecutor>) {
        let ((received, incoming), (outgoing, to_send)) = (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
        (Self { incoming, outgoing }, received, to_send)
    }
}

/// Why the service has nothing more to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Unused,
    Retired,
    Stopped,
}

pub struct Service {
    shared: Arc<Shared>,
    daemon: Option<Daemon>,
    /// Calls and operations.
    work: JoinSet<()>,
    retiring: bool,
}

pub struct Shared {
    pub state: StateFolders,
    pub commands: Commands,
    pub snapshots: snapshot::Snapshots,
    pub workspaces: workspace::Workspaces,
    pub mcp: mcp::Servers,
    pub watches: knowledge::Watches,
    pub background: background::Background,
    pub agents: acp::Agents,
    notices: Mutex<VecDeque<FromExecutor>>,
    ledger: Mutex<Ledger>,
    has_output: Notify,
}

/// Request numbers mean something on one link only, so what is owed to a daemon goes with its link.
struct Daemon {
    link: Link,
    requests: JoinSet<FromExecutor>,
    replies: VecDeque<FromExecutor>,
    /// How many background commands it has been told of.
    background: u64,
}

impl Service {
    pub fn new(state: StateFolders, commands: Commands, mut memory: Memory) -> Self {
        let shared = Shared {
            state,
            commands,
            snapshots: Default::default(),
            workspaces: Default::default(),
            mcp: Default::default(),
            watches: Default::default(),
            background: Default::default(),
            agents: acp::Agents::new(std::mem::take(&mut memory.runs)),
            notices: Mutex::default(),
            ledger: Mutex::new(Ledger::new(memory)),
            has_output: Notify::new(),
        };
        snapshot::finish_swaps(&shared.snapshots, &shared.state);
        Self { shared: Arc::new(shared), daemon: None, work: JoinSet::new(), retiring: false }
    }

    pub fn memory(&self) -> Memory {
        let (runs, unended) = self.shared.agents.hand_over();
        let mut memory = Memory { runs, ..self.shared.ledger().memory() };
        memory.tombstones.extend(unended.iter().map(|run| run.run_id.as_call()));
        memory
    }

    /// Serves each link until the next one comes. Ends after `linger`, if any, with neither a daemon nor work, once idle after
    /// `Retire`, or on `stop`, which interrupts what runs.
    pub async fn serve(
        &mut self,
        links: &mut mpsc::Receiver<Link>,
        stop: impl Future<Output = ()>,
        linger: Option<Duration>,
    ) -> Ending {
        let mut stop = std::pin::pin!(stop);
        let (mut unused_since, mut patience) = (None, linger.and(Some(FIRST_PATIENCE)));
        let ending = loop {
            let background = self.tell_of_background();
            let is_idle = background == 0
                && !self.shared.agents.has_runs()
                && self.work.is_empty()
                && self.daemon.as_ref().is_none_or(|daemon| daemon.requests.is_empty());
            if is_idle && self.retiring {
                break Ending::Retired;
            }
            unused_since = (is_idle && self.daemon.is_none()).then(|| unused_since.unwrap_or_else(Instant::now));
            let unused = async {
                match unused_since.zip(patience) {
                    Some((since, patience)) => sleep_until(since + patience).await,
                    None => pending().await,
                }
            };
            tokio::select! {
                Some(link) = links.recv() => {
                    self.attach(link);
                    patience = linger;
                }
                message = exchange(&mut self.daemon, &self.shared) => self.handle(message),
                Some(_) = self.work.join_next() => {}
                () = self.shared.background.changed() => {}
                () = self.shared.agents.changed() => {}
                () = unused => break Ending::Unused,
                () = &mut stop => break Ending::Stopped,
            }
        };
        self.wind_up().await;
        ending
    }

    /// Gives the number of background commands and outside agents at work, and tells the daemon if that is news.
    fn tell_of_background(&mut self) -> u64 {
        let running = self.shared.at_work_unattended();
        if let Some(daemon) = self.daemon.as_mut().filter(|daemon| daemon.background != running) {
            daemon.background = running;
            daemon.replies.push_back(FromExecutor::Background { running });
        }
        running
    }

    /// Reads nothing more: the daemon sends what is unanswered again, to the next process.
    async fn wind_up(&mut self) {
        self.shared.ledger().cancel_all();
        let ended = async {
            tokio::join!(self.shared.background.stop_everything(), self.shared.agents.leave());
            while self.work.join_next().await.is_some() {}
        };
        let _ = tokio::time::timeout(STOP_PATIENCE, ended).await;
        let Some(mut daemon) = self.daemon.take() else { return };
        let farewell = async {
            while let Some(message) = daemon.replies.pop_front().or_else(|| self.shared.next_message()) {
                let _ = daemon.link.outgoing.send(message).await;
            }
            // The transport closes the other channel once it has written everything.
            drop(daemon.link.outgoing);
            while daemon.link.incoming.recv().await.is_some() {}
        };
        let _ = tokio::time::timeout(FAREWELL_PATIENCE, farewell).await;
    }

    fn attach(&mut self, link: Link) {
        let mut ledger = self.shared.ledger();
        let background = self.shared.at_work_unattended();
        let hello = FromExecutor::Hello(Hello {
            protocol: protocol::VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            incarnation: ledger.incarnation().clone(),
            sandbox: self.shared.commands.report().clone(),
            running: ledger.attach(),
            background,
        });
        self.daemon = Some(Daemon { link, requests: JoinSet::new(), replies: VecDeque::from([hello]), background });
        drop(ledger);
        self.shared.notices().clear();
        self.shared.agents.attach();
        self.shared.mcp.ask_again(&self.shared);
    }

    fn handle(&mut self, message: Option<ToExecutor>) {
        let (Some(message), Some(daemon)) = (message, &mut self.daemon) else { return };
        let shared = Arc::clone(&self.shared);
        match message {
            ToExecutor::Inspect { request, place, action, paths } => {
                daemon.requests.spawn_blocking(move || {
                    let inspection = inspect(&shared.state, shared.commands.report().level, &place, &action, &paths);
                    FromExecutor::Inspected { request, inspection }
                });
            }
            ToExecutor::Start(start) => match self.shared.ledger().start(&start.call) {
                Admission::New(cancelled) => {
                    self.work.spawn(carry_out(shared, *start, cancelled));
                }
                Admission::Known => {}
                Admission::Forgotten => daemon.replies.push_back(forgotten(start.call)),
            },
            ToExecutor::Cancel(call) => {
                if !shared.ledger().cancel(&call) {
                    daemon.replies.push_back(forgotten(call));
                }
            }
            ToExecutor::Ack { tool_call_id } => shared.ledger().acknowledge(tool_call_id),
            ToExecutor::Operate { request, name, body } => {
                // It goes on if the link breaks: half an operation would be worse than a lost reply.
                let (tell, told) = oneshot::channel();
                self.work.spawn(async move { drop(tell.send(operations::serve(shared, name, body).await)) });
                daemon.requests.spawn(async move {
                    let failed =
                        |_| Err(sayso_core::api::Problem::new("internal", "the executor failed; its log has more"));
                    FromExecutor::Operated { request, reply: told.await.unwrap_or_else(failed) }
                });
            }
            ToExecutor::Answer { call, key, answers } => shared.mcp.answer(&call, &key, answers),
            ToExecutor::Agent { run, order } => acp::obey(&shared, run, order),
            ToExecutor::Retire => self.retiring = true,
        }
    }
}

impl Shared {
    /// Tells the daemon, if one is attached. Whatever must arrive is told again on each new link.
    pub fn notify(&self, notice: FromExecutor) {
        self.notices().push_back(notice);
        self.has_output.notify_one();
    }

    /// The id can never start again.
    pub fn forget(&self, id: ToolCallId) {
        self.ledger().acknowledge(id);
    }

    pub fn has_forgotten(&self, id: &ToolCallId) -> bool {
        self.ledger().has_forgotten(id)
    }

    fn at_work_unattended(&self) -> u64 {
        self.background.running() + self.agents.working()
    }

    fn next_message(&self) -> Option<FromExecutor> {
        let of_a_call = self.ledger().next_message();
        of_a_call.or_else(|| self.agents.next_message())
    }

    fn notices(&self) -> MutexGuard<'_, VecDeque<FromExecutor>> {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Moves one thing along the link, and gives the message if that thing was one from the daemon.
async fn exchange(slot: &mut Option<Daemon>, shared: &Shared) -> Option<ToExecutor> {
    let Some(Daemon { link, requests, replies, .. }) = slot else { return pending().await };
    replies.append(&mut shared.notices());
    let has_due = !replies.is_empty() || shared.ledger().has_due() || shared.agents.has_due();
    let has_room = requests.len() + replies.len() < MAX_OPEN_REQUESTS;
    let is_open = tokio::select! {
        message = link.incoming.recv(), if has_room => match message {
            Some(message) => return Some(message),
            None => false,
        },
        permit = link.outgoing.reserve(), if has_due => permit.is_ok_and(|permit| {
            if let Some(message) = replies.pop_front().or_else(|| shared.next_message()) {
                permit.send(message);
            }
            true
        }),
        // A request that cannot be answered ends the link, or the daemon would wait for ever.
        Some(reply) = requests.join_next() => reply.map(|reply| replies.push_back(reply)).is_ok(),
        () = shared.has_output.notified() => true,
    };
    if !is_open {
        *slot = None;
    }
    None
}

async fn carry_out(shared: Arc<Shared>, start: Start, cancelled: oneshot::Receiver<()>) {
    let id = start.call.tool_call_id.clone();
    // In a task of its own, so that a panic fails this call alone.
    let result = tokio::spawn({
        let shared = Arc::clone(&shared);
        async move { snapshot::around(&shared, &start, run(Arc::clone(&shared), start.clone(), cancelled)).await }
    })
    .await;
    shared.ledger().finish(&id, result.unwrap_or_else(|panic| tools::crashed(&panic)));
}

async fn run(shared: Arc<Shared>, start: Start, cancelled: oneshot::Receiver<()>) -> ToolResult {
    let cancel = async {
        let _ = cancelled.await;
    };
    let output = |offset, text: &str| {
        shared.ledger().output(&start.call.tool_call_id, offset, text);
        shared.has_output.notify_one();
    };
    let shell = match &start.action {
        Action::Shell(shell) => shell,
        Action::ShellOutput(input) => return shared.background.output(&start, input, cancel).await,
        Action::ShellStop(input) => return shared.background.stop(&start, input).await,
        Action::WebFetch(input) => return web::fetch(&start, input, cancel).await,
        Action::Mcp(call) => return mcp::run(&shared, &start, call, cancel, output).await,
        Action::Skill(call) => return knowledge::run_skill(shared, start.place, call.clone()).await,
        _ => return tools::run(shared.state.clone(), start, cancel).await,
    };
    if let Err(problem) = workspace::check_present(&start.place.workspace) {
        return ToolResult::new(Outcome::Error, problem);
    }
    if shell.background {
        return background::start(&shared, &start, shell, cancel).await;
    }
    shared.commands.run(shell, &start.place, &start.env, cancel, output).await
}

fn forgotten(call: CallRef) -> FromExecutor {
    let told =
        "This call was settled earlier and its result is gone. It may or may not have run, and was not repeated.";
    FromExecutor::Finished { call, result: ToolResult::new(Outcome::Unknown, told) }
}
