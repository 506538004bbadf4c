//! Feeds one session its inputs, and keeps its log.

use std::collections::BTreeMap;
use std::time::Duration;

use sayso_core::event::{Event, Options, Origin, Record};
use sayso_core::id::{Ids, SessionId, ToolCallId};
use sayso_core::interaction::{Answer, DecidedBy, InteractionKind};
use sayso_core::message::{Block, Context, Extra, Reply, Stop, Usage};
use sayso_core::policy::{ApprovalPolicy, Rules, paths_to_resolve};
use sayso_core::protocol::Inspection;
use sayso_core::session::{
    self, Effect, Evidence, Input, Inspected, Refusal, Said, State, SubagentLimits, Surroundings, Transcript, wanted,
};
use sayso_core::time::Timestamp;
use sayso_core::tool::Outcome;
use sayso_core::workspace::{Isolation, ResolvedPath, SandboxLevel, Workspace, WorkspaceKind};
use serde_json::{Value, json};

pub struct Machine {
    pub state: State,
    pub log: Vec<Record>,
    /// Its subagents, with their logs.
    pub kin: BTreeMap<SessionId, (State, Vec<Record>)>,
    inputs: u64,
    pub now: Timestamp,
    pub executor: Option<String>,
}

pub fn call(name: &str, input: Value) -> Block {
    Block::Call { id: "call_0".to_owned(), name: name.to_owned(), input, extra: Extra::new() }
}

pub fn shell() -> Block {
    call("shell", json!({"command": "make"}))
}

pub fn person() -> DecidedBy {
    DecidedBy::person("local", &"local".into())
}

pub fn reply_input(state: &State, blocks: Vec<Block>, stop: Stop) -> Option<Input> {
    let reply = Reply { blocks, stop, usage: Usage { cost_usd: Some(1.0), ..Usage::default() } };
    Some(Input::ModelReplied { step: state.step()?, message_id: state.seq.to_string().into(), reply })
}

pub fn inspection_input(state: &State, tool_call_id: ToolCallId) -> Input {
    let action = state.call(&tool_call_id).unwrap().action().unwrap().clone();
    let resolve = |given: String| {
        let real = if given.starts_with('/') { given.clone() } else { format!("/ws/{given}") };
        ResolvedPath { given, real, hidden: false }
    };
    let inspection = Inspection {
        paths: paths_to_resolve(&action).into_iter().map(resolve).collect(),
        target: None,
        diff: None,
        problem: None,
        guides: Vec::new(),
        sandbox: SandboxLevel::Strict,
        project_settings: None,
    };
    let evidence =
        Evidence { inspection, rules: Rules::default(), project_rules: Ok(Rules::default()), grants: vec![] };
    Input::Inspected(Box::new(Inspected { tool_call_id, action, evidence }))
}

pub fn answer_input(state: &State, approved: bool) -> Option<Input> {
    let asked = state.pending().filter(|asked| asked.session_id == state.session_id).last()?;
    let answers = (approved && asked.request.kind() == InteractionKind::Question).then(|| vec![vec!["a".to_owned()]]);
    let answer = Answer { approved: Some(approved), answers, ..Answer::default() };
    Some(Input::Answer { interaction_id: asked.interaction_id.clone(), answer, by: person() })
}

impl Machine {
    pub fn prompted(approval_timeout_seconds: Option<u64>) -> Self {
        Self::of_agent(None, approval_timeout_seconds)
    }

    pub fn of_agent(agent: Option<&str>, approval_timeout_seconds: Option<u64>) -> Self {
        let workspace = Workspace {
            kind: WorkspaceKind::Direct,
            path: "/ws".to_owned(),
            project: "/ws".to_owned(),
            is_git: true,
            branch: None,
            within: None,
            os: "linux".to_owned(),
            user_home: "/home/user".to_owned(),
        };
        let (owner, executor) = ("local".to_owned(), "local".to_owned());
        let origin = Origin {
            owner,
            by_admin: true,
            executor,
            workspace,
            isolation: Isolation::Sandbox,
            image: None,
            agent: agent.map(str::to_owned),
        };
        let options = Options {
            title: None,
            model: "a/model".to_owned(),
            approval_policy: ApprovalPolicy::Interactive,
            plan_mode: false,
            approval_timeout_seconds,
            max_steps: 5,
            budget_usd: Some(6.0),
            sandbox: SandboxLevel::Strict,
            env: BTreeMap::new(),
        };
        let now = Timestamp::from_millis(0);
        let created = session::create("a-session-of-twenty!".into(), origin, options, now);
        let mut machine = Self {
            state: created.state,
            log: created.records,
            kin: BTreeMap::new(),
            inputs: 0,
            now,
            executor: Some("first".to_owned()),
        };
        machine.prompt();
        machine
    }

    pub fn asking(approval_timeout_seconds: Option<u64>) -> Self {
        let mut machine = Self::prompted(approval_timeout_seconds);
        machine.reply(vec![shell()], Stop::Done);
        machine.inspect_all();
        machine
    }

    pub fn running() -> Self {
        let mut machine = Self::asking(None);
        machine.answer(true).unwrap();
        machine.inspect_all();
        machine
    }

    pub fn feed(&mut self, input: Input) -> Result<(), Refusal> {
        self.feed_to(&self.state.session_id.clone(), input)
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.kin.values().map(|(state, _)| state).chain([&self.state])
    }

    pub fn feed_to(&mut self, session_id: &SessionId, input: Input) -> Result<(), Refusal> {
        self.inputs += 1;
        let around = Surroundings {
            now: self.now,
            ids: Ids::from_seed(u128::from(self.inputs).to_le_bytes()),
            executor: self.executor.clone().map(Into::into),
            drafts: BTreeMap::new(),
            may_leave_sandbox: true,
            subagents: SubagentLimits { max_depth: 2, max_at_once: 2, max_per_turn: 4, max_steps: 4, budget_usd: None },
        };
        let tree = self.states().map(|state| (state.session_id.clone(), state.clone())).collect();
        for part in session::decide(&tree, session_id, input, around)?.parts() {
            let (state, log) = if part.state.parent.is_none() {
                (&mut self.state, &mut self.log)
            } else {
                let (state, log) =
                    self.kin.entry(part.state.session_id.clone()).or_insert((part.state.clone(), vec![]));
                (state, log)
            };
            log.extend(part.records.clone());
            *state = part.state.clone();
        }
        Ok(())
    }

    pub fn prompt(&mut self) {
        let _ = self.feed(Input::Prompt(Said::text("go")));
    }

    pub fn cancel(&mut self) {
        self.feed(Input::Cancel { turn_id: None, by: person() }).unwrap();
    }

    pub fn pass(&mut self, time: Duration) {
        self.now = self.now.plus(time);
        self.feed(Input::Tick).unwrap();
    }

    pub fn set_executor(&mut self, incarnation: Option<&str>) {
        self.executor = incarnation.map(str::to_owned);
        self.feed(Input::Tick).unwrap();
    }

    pub fn reply(&mut self, blocks: Vec<Block>, stop: Stop) {
        self.feed(reply_input(&self.state, blocks, stop).unwrap()).unwrap();
    }

    pub fn inspect_all(&mut self) {
        for effect in wanted(&self.state) {
            if let Effect::Inspect(id) = effect {
                self.feed(inspection_input(&self.state, id)).unwrap();
            }
        }
    }

    pub fn answer(&mut self, approved: bool) -> Result<(), Refusal> {
        self.feed(answer_input(&self.state, approved).unwrap())
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        let outcome = |record: &Record| match &record.event {
            Event::ToolResult { result, .. } => Some(result.outcome),
            _ => None,
        };
        self.log.iter().filter_map(outcome).collect()
    }

    pub fn context(&self) -> Context {
        context_of(&self.log)
    }
}

pub fn context_of(log: &[Record]) -> Context {
    let mut transcript = Transcript::default();
    log.iter().for_each(|record| transcript.apply(record));
    (*transcript.room().context).clone()
}
