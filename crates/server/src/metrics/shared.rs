//! The gauges that are read afresh for each scrape. Every node gives the same values.

use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use sayso_core::api::{Executor, ExecutorStatus, SessionStatus, WaitingFor};
use sayso_core::interaction::InteractionKind;
use sayso_core::time::Timestamp;
use serde::Serialize;

use super::{Labels, add};
use crate::store::{Census, word};

const STATUSES: [SessionStatus; 4] =
    [SessionStatus::Idle, SessionStatus::Running, SessionStatus::NeedsInput, SessionStatus::Closed];
const CAUSES: [WaitingFor; 3] = [WaitingFor::Executor, WaitingFor::Provider, WaitingFor::Capacity];
const KINDS: [InteractionKind; 3] =
    [InteractionKind::Permission, InteractionKind::Question, InteractionKind::PlanApproval];

pub fn gauges(census: Option<&Census>, executors: &[Executor], now: Timestamp) -> Registry {
    let mut registry = Registry::with_prefix("sayso");
    let all = &mut registry;
    add(all, "database_up", "Whether the database answered this node", Gauge::<i64>::default())
        .set(census.is_some().into());
    let Some(Census { sessions, waiting, pending }) = census else { return registry };

    let by_status = by("status", STATUSES, |status| sessions.get(status).map_or(0.0, |count| *count as f64));
    add(all, "sessions", "Sessions, without subagents'", by_status);
    let by_cause = by("waiting_for", CAUSES, |cause| waiting.get(cause).map_or(0.0, |count| *count as f64));
    add(all, "turns_waiting", "Turns that stand still, and not for a person", by_cause);
    let by_kind = by("kind", KINDS, |kind| pending.get(kind).map_or(0.0, |(count, _)| *count as f64));
    add(all, "interactions_pending", "Requests that wait for a person", by_kind);
    let ages = by("kind", KINDS, |kind| pending.get(kind).map_or(0.0, |(_, oldest)| now.since(*oldest).as_secs_f64()));
    add(all, "interaction_oldest_age_seconds", "How long the oldest of them has waited", ages);

    let count = |status: &str| executors.iter().filter(|executor| word(executor.status) == status).count() as f64;
    add(all, "executors", "Executors", by("status", [ExecutorStatus::Online, ExecutorStatus::Away], count));
    registry
}

/// Every variant gets a series, so that none is ever absent.
fn by<const N: usize>(
    label: &'static str,
    variants: [impl Serialize; N],
    value: impl Fn(&str) -> f64,
) -> Family<Labels<1>, Gauge<f64, AtomicU64>> {
    let family = Family::<_, Gauge<f64, AtomicU64>>::default();
    for variant in variants.map(word) {
        let value = value(&variant);
        family.get_or_create(&[(label, variant)]).set(value);
    }
    family
}
