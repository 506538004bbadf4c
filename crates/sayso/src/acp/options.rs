//! The session's policy, plan mode and model, as an editor's pickers.

use sayso_core::api::{Model, ModelList, Session, SessionPatch};
use sayso_core::policy::ApprovalPolicy;
use serde_json::{Value, json};

use super::fault::{Result, invalid};
use crate::client::Client;
use crate::terminal::words;

pub const MODE: &str = "mode";
pub const MODEL: &str = "model";
const PLAN: &str = "plan";
const MODES: [(&str, &str, &str); 4] = [
    ("interactive", "Interactive", "Only reads inside the workspace run unasked"),
    ("auto", "Auto", "Edits in the workspace and sandboxed commands run unasked"),
    ("yolo", "Yolo", "Only your own ask rules ask"),
    (PLAN, "Plan", "Nothing changes until you approve a plan"),
];

pub struct Options {
    pub policy: ApprovalPolicy,
    pub plan_mode: bool,
    pub model: String,
    models: Vec<Model>,
}

pub fn patch(option: &str, value: &str) -> Result<SessionPatch> {
    let mut patch = SessionPatch::default();
    match (option, value) {
        (MODEL, model) => patch.model = Some(model.to_owned()),
        (MODE, PLAN) => patch.plan_mode = Some(true),
        (MODE, policy) => {
            let policy = serde_json::from_value(policy.into());
            let policy = policy.map_err(|_| invalid("the modes are `interactive`, `auto`, `yolo` and `plan`"))?;
            (patch.approval_policy, patch.plan_mode) = (Some(policy), Some(false));
        }
        _ => return Err(invalid("the options are `mode` and `model`")),
    }
    Ok(patch)
}

impl Options {
    /// An outside agent has models of its own. Without the list, the picker holds the session's model alone.
    pub async fn of(session: &Session, client: &Client) -> Self {
        let mut options = Self {
            policy: session.approval_policy,
            plan_mode: session.plan_mode,
            model: session.model.clone(),
            models: Vec::new(),
        };
        if !session.is_outside() {
            options.models = client.get::<ModelList>("/models").await.map(|list| list.models).unwrap_or_default();
            options.choose_model(&session.model, client).await;
        }
        options
    }

    pub async fn choose_model(&mut self, model: &str, client: &Client) {
        model.clone_into(&mut self.model);
        if self.context_window().is_none()
            && let Ok(list) = client.query::<ModelList>("/models", &[("model", model)]).await
        {
            self.models.extend(list.models);
        }
    }

    pub fn context_window(&self) -> Option<u64> {
        self.models.iter().find(|known| known.model == self.model).map(|known| known.context_window)
    }

    pub fn mode(&self) -> String {
        if self.plan_mode { PLAN.to_owned() } else { words::name(self.policy) }
    }

    /// For editors from before `configOptions`.
    pub fn modes(&self) -> Value {
        let modes = MODES.map(|(id, name, description)| json!({"id": id, "name": name, "description": description}));
        json!({"currentModeId": self.mode(), "availableModes": modes})
    }

    pub fn pickers(&self) -> Value {
        let picker = |id: &str, name: &str, current: &str, options: Vec<Value>| json!({"id": id, "name": name, "category": id, "type": "select", "currentValue": current, "options": options});
        let modes = MODES.map(|(id, name, description)| json!({"value": id, "name": name, "description": description}));
        let unlisted = self.context_window().is_none().then_some(&self.model);
        let models = unlisted.into_iter().chain(self.models.iter().map(|known| &known.model));
        let models = models.map(|model| json!({"value": model, "name": model})).collect();
        json!([picker(MODE, "Mode", &self.mode(), modes.into()), picker(MODEL, "Model", &self.model, models)])
    }
}
