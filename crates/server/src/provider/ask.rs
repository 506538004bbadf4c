//! Gets one whole reply from a model: waits for a key, asks, and asks again while that may help.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::api::{Waiting, WaitingFor};
use sayso_core::message::{Context, Reply};
use sayso_core::text::first_line;

use super::endpoint::{Endpoint, shown};
use super::fault::{Explanation, Fault, Subject};
use super::retry::Retries;
use super::wire::{Concessions, Draft, Origin, Request};
use super::{Failure, Models, Progress, facts, http, images};
use crate::settings::Settings;

const LOOK_AGAIN: Duration = Duration::from_millis(500);
const MAX_CAUSE_CHARS: usize = 700;

impl Models {
    /// `mid_turn` says that the provider has answered in this turn. Dropping the future cancels the request.
    pub async fn ask(
        &self,
        model: &str,
        context: &Context,
        mid_turn: bool,
        progress: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Result<Reply, Failure> {
        let (provider, name) = model.split_once('/').ok_or_else(|| Failure {
            code: "invalid_model".to_owned(),
            message: "the model must be provider/model".to_owned(),
        })?;
        let mut retries = Retries::new(mid_turn);
        let mut concessions = self.learned().get(model).copied().unwrap_or_default();
        let mut context = images::within_limits(context);
        loop {
            let (settings, endpoint) = self.wait_for_endpoint(provider, progress).await;
            let options = settings.models.get(model).cloned().unwrap_or_default();
            let origin = Origin::new(endpoint.api.name(), model);
            let request = Request { name, origin: &origin, options: &options, concessions, context: &context };
            let stall = Duration::from_secs(settings.turns.stall_timeout_seconds);
            progress(Progress::Attempt);
            let fault = match http::ask(&self.clients, &endpoint, &request, stall, &mut Draft::new(progress)).await {
                Ok(mut reply) => {
                    reply.usage.cost_usd = facts::cost(model, &options, &reply.usage);
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            let subject = Subject { provider, name, url: &shown(&endpoint.base_url) };
            let Explanation { code, cause, way_out } = fault.explain(&subject);
            let cause = self.harmless(cause, &endpoint);
            if let Fault::Refused(refusal) = &fault
                && refusal.concede(concessions) != concessions
            {
                concessions = refusal.concede(concessions);
                tracing::warn!("{cause}; asking {model} again with {concessions:?}");
                self.learned().insert(model.to_owned(), concessions.lasting());
                continue;
            }
            if matches!(&fault, Fault::Refused(refusal) if refusal.may_be_about_images())
                && let Some(fewer) = images::with_fewer(&context)
            {
                tracing::warn!("{cause}; asking {model} again with fewer images");
                context = Cow::Owned(fewer);
                continue;
            }
            let chance = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
            let Some(pause) = retries.pause_after(&fault, settings.turns.max_retries, chance) else {
                return Err(Failure { code: code.to_owned(), message: format!("{cause}; {way_out}") });
            };
            progress(waiting("retrying", format!("{cause}; trying again in {:.1} s", pause.as_secs_f64())));
            tokio::time::sleep(pause).await;
        }
    }

    async fn wait_for_endpoint(
        &self,
        provider: &str,
        progress: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> (Arc<Settings>, Endpoint) {
        let mut reported = String::new();
        loop {
            let settings = self.settings.current();
            let setup = self.setup(provider, &settings).ok_or_else(|| {
                let file = self.home.settings_file();
                format!("there is no provider {provider}; add [providers.{provider}] to {}", file.display())
            });
            match setup.and_then(Endpoint::try_from) {
                Ok(endpoint) => return (settings, endpoint),
                Err(lack) if lack != reported => {
                    progress(waiting("not_configured", lack.clone()));
                    reported = lack;
                }
                Err(_) => {}
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    /// A provider's words may repeat the key, run on for pages, or hold terminal escapes.
    fn harmless(&self, mut cause: String, endpoint: &Endpoint) -> String {
        const SHORTEST_KEY: usize = 4;
        let used = endpoint.key.iter().filter(|key| key.len() >= SHORTEST_KEY);
        for secret in self.secrets().iter().chain(used) {
            cause = cause.replace(secret, "[hidden]");
        }
        let words: Vec<&str> =
            cause.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).collect();
        first_line(words.join(" ").trim_end_matches('.'), MAX_CAUSE_CHARS)
    }

    fn learned(&self) -> MutexGuard<'_, HashMap<String, Concessions>> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn waiting(code: &str, message: String) -> Progress<'static> {
    Progress::Waiting(Waiting { waiting_for: WaitingFor::Provider, code: code.to_owned(), message })
}
