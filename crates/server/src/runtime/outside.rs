//! Carries an outside agent's runs to its executor, and what they give back to the session's driver.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::api::Problem;
use sayso_core::id::TurnId;
use sayso_core::message::{Message as Said, text_of};
use sayso_core::outside::{Call, DEFAULT_MODEL, Ending, Frame, News, Order, Prompt, RunRef};
use sayso_core::protocol::ToExecutor;
use sayso_core::session::{Effect, Input, Run, State, Transcript, Words};
use sayso_core::text::{head_and_tail, last};

use super::effects::persist;
use super::executor::Link;
use super::live::Channel;
use super::mcp::Offered;
use super::{Message, Report, Runtime};

const RECAP_BYTES: usize = 64 * 1024;
/// An executor ends a message well before this.
const MAX_DRAFT_BYTES: usize = 4 * 1024 * 1024;
const LAST_WORDS_BYTES: usize = 200;

/// Where the live text of each run goes, by its executor's name: an executor is believed only about its own.
#[derive(Default)]
pub(super) struct Listeners(Mutex<HashMap<(String, RunRef), Arc<Listener>>>);

struct Listener {
    turn_id: TurnId,
    channel: Arc<Channel>,
    draft_bytes: AtomicUsize,
}

/// Keeps a listener in its place, unless a later one has taken it.
struct Listening(Arc<Runtime>, (String, RunRef), Arc<Listener>);

impl Listeners {
    fn all(&self) -> MutexGuard<'_, HashMap<(String, RunRef), Arc<Listener>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let Self(runtime, key, own) = self;
        let mut all = runtime.listeners.all();
        if all.get(key).is_some_and(|listener| Arc::ptr_eq(listener, own)) {
            all.remove(key);
        }
    }
}

/// The session's run, if this is the incarnation that it was started on.
fn run_on<'a>(state: &'a State, link: &Link) -> Option<(&'a Run, RunRef)> {
    let run = state.outside.run.as_ref().filter(|run| run.incarnation == link.hello.incarnation)?;
    Some((run, RunRef { session_id: state.session_id.clone(), run_id: run.id.clone() }))
}

/// Sends or joins the run, and passes on its live text until the future is dropped.
pub(super) fn converse(
    runtime: Arc<Runtime>,
    channel: &Arc<Channel>,
    state: &State,
    transcript: &Transcript,
    link: &Arc<Link>,
) -> Option<impl Future<Output = ()> + Send + use<>> {
    let (run, named) = run_on(state, link)?;
    let listener =
        Arc::new(Listener { turn_id: state.turn_id()?.clone(), channel: channel.clone(), draft_bytes: 0.into() });
    let key = (link.name.clone(), named.clone());
    runtime.listeners.all().insert(key.clone(), listener.clone());
    let listening = Listening(runtime.clone(), key, listener);
    let unsent = (run.heard == 0).then(|| (state.clone(), run.clone(), Past::of(transcript, run)));
    let link = link.clone();
    Some(async move {
        let _listening = listening;
        let order = match unsent {
            Some((state, run, past)) => {
                runtime.await_capacity(&state).await;
                // Its options may have changed during the wait.
                let state = super::effects::persist(|| runtime.state(&state.session_id)).await;
                runtime.prompt_for(&state, &run, past).await.map(Order::Prompt)
            }
            None => Ok(Order::Join),
        };
        match order {
            Ok(order) => link.send(ToExecutor::Agent { run: named, order }),
            Err(problem) => runtime.report(&named.session_id, Input::AgentUnusable { run_id: named.run_id, problem }),
        }
        std::future::pending().await
    })
}

pub(super) fn order(effect: &Effect, state: &State, link: &Link) -> Option<ToExecutor> {
    let (run, named) = run_on(state, link)?;
    let order = match effect {
        Effect::Reply(_, id) => Order::Reply { tool_call_id: id.clone(), reply: run.reply(id)?.clone() },
        Effect::Interrupt(_) => Order::Interrupt,
        Effect::StopRun(_) => Order::Stop,
        _ => return None,
    };
    Some(ToExecutor::Agent { run: named, order })
}

/// For a batch that has been committed. A run that its session has given up on is told so.
pub(super) fn ack(state: Option<&State>, run: RunRef, first: u64, count: usize) -> ToExecutor {
    let is_over = state.and_then(|state| state.outside.run.as_ref()).is_none_or(|own| own.id != run.run_id);
    let frame = first.saturating_add(count as u64).saturating_sub(1);
    ToExecutor::Agent { run, order: Order::Ack { frame, is_over } }
}

/// Makes room for the live output of the agent's running calls.
pub(super) fn open_outputs(channel: &Channel, state: &State) {
    let Some(turn_id) = state.turn_id().filter(|_| state.is_outside()) else { return };
    for call in state.calls().iter().filter(|call| call.launch().is_some()) {
        channel.open_output(&state.origin.executor, turn_id, &call.id);
    }
}

/// The conversation before a run.
struct Past {
    recap: String,
    last_words: Option<String>,
}

impl Past {
    fn of(transcript: &Transcript, run: &Run) -> Self {
        let context = transcript.room().context;
        let is_user = |said: &&Said| matches!(said, Said::User { .. });
        let own = context.messages.iter().rev().take(run.prompt.len()).take_while(is_user).count();
        let past = &context.messages[..context.messages.len() - own];
        let agents = |said: &Said| if let Said::Assistant { blocks } = said { Some(text_of(blocks)) } else { None };
        let line = |said: &Said| match said {
            Said::User { text, .. } => Some(format!("User: {text}\n\n")),
            _ => agents(said).map(|text| format!("You: {text}\n\n")),
        };
        let (mut lines, mut bytes) = (Vec::new(), 0);
        for line in past.iter().rev().filter_map(line) {
            bytes += line.len().min(RECAP_BYTES / 2);
            if bytes > RECAP_BYTES {
                break;
            }
            lines.push(head_and_tail(&line, RECAP_BYTES / 2).into_owned());
        }
        let end = |text: String| last(&text, LAST_WORDS_BYTES).to_owned();
        Self { recap: lines.into_iter().rev().collect(), last_words: past.iter().rev().find_map(agents).map(end) }
    }
}

impl Runtime {
    async fn prompt_for(&self, state: &State, run: &Run, past: Past) -> Result<Box<Prompt>, Problem> {
        let (origin, options) = (&state.origin, &state.options);
        let agent = self.agent_spec(origin.agent_name(), origin, &options.env)?;
        let offers = persist(|| self.mcp_offers(origin)).await;
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for words in &run.prompt {
            match words {
                Words::User(said) => {
                    texts.push(said.text.clone());
                    images.extend_from_slice(&said.images);
                }
                Words::Note(text) => texts.push(format!("<sayso>{text}</sayso>")),
            }
        }
        let owed = state.owed_calls().map(|call| Call {
            tool_call_id: call.id.clone(),
            tool: call.name.clone(),
            input: (*call.input).clone(),
        });
        Ok(Box::new(Prompt {
            agent,
            place: self.place(origin),
            env: options.env.clone(),
            mcp_servers: offers.servers.iter().filter_map(Offered::permitted).cloned().collect(),
            agent_session: state.outside.session.clone(),
            model: Some(options.model.clone()).filter(|model| model != DEFAULT_MODEL),
            plan_mode: options.plan_mode,
            texts,
            images,
            owed: owed.collect(),
            recap: past.recap,
            last_words: past.last_words,
            spent_usd: state.spent_usd(),
        }))
    }

    pub(super) fn hear_agent(self: &Arc<Self>, executor: &str, run: RunRef, news: News) {
        let run_id = run.run_id.clone();
        let input = match news {
            News::Frames { first, mut frames } => {
                frames.iter_mut().for_each(|frame| self.redact_frame(frame));
                Input::AgentHeard { run_id, first, frames }
            }
            News::Forgotten => Input::AgentLost { run_id },
            News::Draft { message_id, from_start, mut text, mut thinking } => {
                let Some(listener) = self.listeners.all().get(&(executor.to_owned(), run)).cloned() else { return };
                if from_start {
                    listener.channel.open_draft(&listener.turn_id, &message_id);
                    listener.draft_bytes.store(0, Ordering::Relaxed);
                }
                if listener.draft_bytes.fetch_add(text.len() + thinking.len(), Ordering::Relaxed) > MAX_DRAFT_BYTES {
                    return;
                }
                [&mut text, &mut thinking].into_iter().for_each(|text| self.redact(text));
                return listener.channel.extend_draft(&message_id, &text, &thinking);
            }
        };
        let root = run.session_id.root();
        let report = Report { session_id: run.session_id, input, from_executor: Some(executor.to_owned()) };
        self.send(&root, Message::Report(report));
    }

    fn redact_frame(&self, frame: &mut Frame) {
        match frame {
            Frame::Said { text, thinking, .. } => [text, thinking].into_iter().for_each(|text| self.redact(text)),
            Frame::Finished { result, .. } => self.make_storable(result),
            Frame::Warning(problem) | Frame::Ended(Ending::Failed { problem }) => self.redact(&mut problem.message),
            Frame::Opened { .. } | Frame::Todos(_) | Frame::Fill(_) | Frame::Changes(_) | Frame::Ended(_) => {}
            Frame::Announced(_) | Frame::Asks(_) | Frame::Replied(_) | Frame::Runs(_) => {}
        }
    }
}
