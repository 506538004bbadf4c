//! What this node counts, for Prometheus. No label holds an id or an owner, and each has a bounded set of values.

mod shared;

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};
use sayso_core::api::{Executor, TurnStatus};
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::message::Usage;
use sayso_core::session::Decided;
use sayso_core::text::first_line;
use sayso_core::time::Timestamp;

use crate::store::{Census, word};

/// A session may name any model, so those after the first so many share the label `other`.
const MAX_MODELS: usize = 50;
const MODEL_CHARS: usize = 100;
const HTTP_SECONDS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];
const COMMIT_SECONDS: [f64; 12] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];
const WAIT_SECONDS: [f64; 9] = [1.0, 10.0, 60.0, 300.0, 1800.0, 3600.0, 14_400.0, 86_400.0, 604_800.0];

type Labels<const N: usize> = [(&'static str, String); N];
type Dollars = Counter<f64, AtomicU64>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<3>, Counter>,
    request_seconds: Family<Labels<2>, Histogram>,
    commit_seconds: Histogram,
    commit_failures: Counter,
    turns_started: Counter,
    turns_ended: Family<Labels<1>, Counter>,
    tool_calls: Family<Labels<1>, Counter>,
    resolved: Family<Labels<2>, Counter>,
    wait_seconds: Histogram,
    tokens: Family<Labels<2>, Counter>,
    cost: Family<Labels<1>, Dollars>,
    models: Mutex<HashSet<String>>,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(started_at: Timestamp) -> Self {
        let mut registry = Registry::with_prefix("sayso");
        let all = &mut registry;
        let build = add(all, "build_info", "This node's version", Family::<Labels<1>, Gauge>::default());
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION").to_owned())]).set(1);
        add(all, "start_time_seconds", "When this node started", Gauge::<i64>::default())
            .set(started_at.millis() / 1000);
        let by_route = Family::<_, _>::new_with_constructor(|| Histogram::new(HTTP_SECONDS));
        let metrics = Self {
            requests: add(all, "http_requests", "HTTP requests to this node", Family::default()),
            request_seconds: add(all, "http_request_duration_seconds", "Time until a reply's head", by_route),
            commit_seconds: add(all, "commit_duration_seconds", "Time to store events", Histogram::new(COMMIT_SECONDS)),
            commit_failures: add(all, "commit_failures", "Commits of events that failed", Counter::default()),
            turns_started: add(all, "turns_started", "Turns started, without subagents'", Counter::default()),
            turns_ended: add(all, "turns_ended", "Turns ended, without subagents'", Family::default()),
            tool_calls: add(all, "tool_calls", "Tool calls that got their result", Family::default()),
            resolved: add(all, "interactions_resolved", "Requests for a person that ended", Family::default()),
            wait_seconds: add(all, "interaction_wait_seconds", "How long they waited", Histogram::new(WAIT_SECONDS)),
            tokens: add(all, "tokens", "Tokens; input includes cache_read and cache_write", Family::default()),
            cost: add(all, "cost_usd", "US dollars, where the price is known", Family::default()),
            models: Mutex::default(),
            registry,
        };
        // A series that appears with its first count hides that count from `increase`.
        for status in [TurnStatus::Completed, TurnStatus::Cancelled, TurnStatus::Error, TurnStatus::Limit] {
            drop(metrics.turns_ended.get_or_create(&[("status", word(status))]));
        }
        metrics
    }

    /// `route` is a pattern, such as `/sessions/{id}`.
    pub fn request(&self, method: &'static str, route: &str, status: u16, took: Duration) {
        let (method, route) = (("method", method.to_owned()), ("route", route.to_owned()));
        self.requests.get_or_create(&[method.clone(), route.clone(), ("status", status.to_string())]).inc();
        self.request_seconds.get_or_create(&[method, route]).observe(took.as_secs_f64());
    }

    pub fn commit_failed(&self) {
        self.commit_failures.inc();
    }

    pub fn committed(&self, decided: &Decided, took: Duration) {
        self.commit_seconds.observe(took.as_secs_f64());
        for part in decided.parts() {
            part.records.iter().for_each(|record| self.count(&part.state.session_id, record));
        }
    }

    fn count(&self, session_id: &SessionId, record: &Record) {
        let is_root = || session_id.root() == *session_id;
        match &record.event {
            Event::TurnStarted if is_root() => {
                self.turns_started.inc();
            }
            Event::TurnEnded { status, .. } if is_root() => {
                self.turns_ended.get_or_create(&[("status", word(status))]).inc();
            }
            Event::ToolResult { result, .. } => {
                self.tool_calls.get_or_create(&[("outcome", word(result.outcome))]).inc();
            }
            // A subagent's request is in its ancestors' logs too.
            Event::InteractionResolved { interaction, .. } if interaction.session_id == *session_id => {
                let labels = [("kind", word(interaction.request.kind())), ("status", word(interaction.status))];
                self.resolved.get_or_create(&labels).inc();
                self.wait_seconds.observe(record.at.since(interaction.created_at).as_secs_f64());
            }
            Event::AssistantMessage { model, usage, .. } | Event::Compacted { model, usage, .. } => {
                self.spend(model, usage);
            }
            _ => {}
        }
    }

    fn spend(&self, model: &str, usage: &Usage) {
        if *usage == Usage::default() {
            return;
        }
        let model = ("model", self.model_label(model));
        for (kind, tokens) in [
            ("input", usage.input_tokens),
            ("output", usage.output_tokens),
            ("cache_read", usage.cache_read_tokens),
            ("cache_write", usage.cache_write_tokens),
        ] {
            self.tokens.get_or_create(&[model.clone(), ("kind", kind.to_owned())]).inc_by(tokens);
        }
        if let Some(dollars) = usage.cost_usd.filter(|dollars| *dollars >= 0.0) {
            self.cost.get_or_create(&[model]).inc_by(dollars);
        }
    }

    fn model_label(&self, model: &str) -> String {
        let (label, mut known) =
            (first_line(model, MODEL_CHARS), self.models.lock().unwrap_or_else(PoisonError::into_inner));
        if known.len() < MAX_MODELS {
            known.insert(label.clone());
        }
        if known.contains(&label) { label } else { "other".to_owned() }
    }

    /// Prometheus's text format. `census` is `None` if the database did not answer.
    pub fn render(&self, census: Option<&Census>, executors: &[Executor], now: Timestamp) -> String {
        let mut text = String::new();
        for registry in [&self.registry, &shared::gauges(census, executors, now)] {
            prometheus_text::encode(&mut text, registry).expect("a String takes any text");
        }
        text
    }
}
