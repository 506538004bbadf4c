//! Puts an agent in the mode that asks, or the one that plans, and gives it the session's model. Agents offer these as
//! `modes` and `models`, or as config options.

use sayso_core::api::Problem;
use sayso_core::text::first_line;
use serde_json::{Value, json};

use super::agent::Agent;
use super::connection::Fault;

const LISTED_CHARS: usize = 1000;

#[derive(Default)]
pub struct Choices {
    /// The response that opened the session.
    offer: Value,
    /// A load or a resume need not list the choices again, so one that is not listed may still be there.
    may_hide_choices: bool,
    /// None until it has been set: what an agent says of itself after a load is not to be trusted.
    mode: Option<String>,
    model: Option<String>,
    /// For an agent that plans by a config option.
    plans: Option<bool>,
}

/// What can be chosen in one respect.
#[derive(Default)]
struct Menu {
    /// The config option, if it is one.
    option: Option<String>,
    first: Option<String>,
    /// Each id with its name.
    items: Vec<(String, String)>,
}

impl Menu {
    fn of(option: Option<&Value>, current: &Value, items: &Value, id: &str) -> Self {
        let list = |items: &Value| items.as_array().cloned().unwrap_or_default();
        let ungrouped = list(items).into_iter().flat_map(|item| item.get("options").map(list).unwrap_or(vec![item]));
        let pair =
            |item: Value| Some((item[id].as_str()?.to_owned(), item["name"].as_str().unwrap_or_default().to_owned()));
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Self { option: option.and_then(text), first: text(current), items: ungrouped.filter_map(pair).collect() }
    }

    fn of_option(option: &Value) -> Self {
        Self::of(Some(&option["id"]), &option["currentValue"], &option["options"], "value")
    }

    fn find(&self, wanted: &str) -> Option<&str> {
        let by_name = || self.items.iter().find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        self.items.iter().find(|(id, _)| id == wanted).or_else(by_name).map(|(id, _)| id.as_str())
    }

    fn listing(&self) -> String {
        let ids: Vec<&str> = self.items.iter().map(|(id, _)| id.as_str()).collect();
        if ids.is_empty() {
            "it offers none".to_owned()
        } else {
            first_line(&format!("it offers {}", ids.join(", ")), LISTED_CHARS)
        }
    }
}

impl Choices {
    pub fn offered(opened: &Value) -> Self {
        Self { offer: opened.clone(), ..Self::default() }
    }

    pub fn offered_again(reopened: &Value) -> Self {
        let offer = if reopened.is_object() { reopened.clone() } else { json!({}) };
        Self { offer, may_hide_choices: true, ..Self::default() }
    }

    /// Says whether the mode has changed from the one that was set.
    pub fn take_update(&mut self, update: &Value) -> bool {
        let mode = match update["sessionUpdate"].as_str() {
            Some("current_mode_update") => update["currentModeId"].as_str().or(update["modeId"].as_str()),
            Some("config_option_update") => option_for(update, "mode").and_then(|it| it["currentValue"].as_str()),
            Some("agent_message_chunk") => mode_in_chunk(update),
            _ => None,
        };
        let (Some(mode), Some(set)) = (mode, &mut self.mode) else { return false };
        std::mem::replace(set, mode.to_owned()) != mode
    }

    /// An approved plan takes an agent to a mode of its own choosing.
    pub fn forget_mode(&mut self) {
        (self.mode, self.plans) = (Some(String::new()), None);
    }

    fn modes(&self) -> Menu {
        let modes = &self.offer["modes"];
        let own = Menu::of(None, &modes["currentModeId"], &modes["availableModes"], "id");
        option_for(&self.offer, "mode").map(Menu::of_option).filter(|_| own.items.is_empty()).unwrap_or(own)
    }

    fn models(&self) -> Menu {
        let models = &self.offer["models"];
        let own = || Menu::of(None, &models["currentModelId"], &models["availableModels"], "modelId");
        option_for(&self.offer, "model").map_or_else(own, Menu::of_option)
    }
}

fn option_in<'a>(holder: &'a Value, field: &str, value: &str) -> Option<&'a Value> {
    holder["configOptions"].as_array()?.iter().find(|option| option[field] == value)
}

/// A category is only a hint, which an agent may leave out or make up.
fn option_for<'a>(holder: &'a Value, what: &str) -> Option<&'a Value> {
    let has_no_other = |option: &&Value| option["category"].as_str().is_none_or(|category| category.starts_with('_'));
    option_in(holder, "category", what).or_else(|| option_in(holder, "id", what).filter(has_no_other))
}

/// Gemini tells of a new mode as if the model had said it.
pub fn mode_in_chunk(update: &Value) -> Option<&str> {
    update["content"]["text"]
        .as_str()?
        .strip_prefix("[MODE_UPDATE] ")
        .filter(|mode| !mode.contains(char::is_whitespace))
}

impl Agent {
    /// An agent that cannot be put in its mode is not prompted, since it might not ask.
    pub async fn choose(&mut self, plan_mode: bool, model: Option<&str>) -> Result<(), Problem> {
        let modes = self.choices.modes();
        if let Some(mode) = self.wanted_mode(plan_mode).filter(|mode| self.choices.mode.as_ref() != Some(mode)) {
            self.set(&modes, "mode", &mode).await?;
            self.choices.mode = Some(mode);
        }
        let plan = self.terms.spec.plan_mode.clone().unwrap_or_default();
        if let Some((option, planning)) = plan.split_once('=').filter(|_| self.choices.plans != Some(plan_mode)) {
            match option_in(&self.choices.offer, "id", option).map(Menu::of_option) {
                Some(menu) => {
                    let other = menu.items.iter().map(|(id, _)| id.as_str()).find(|id| *id != planning);
                    self.set(&menu, "mode", other.filter(|_| !plan_mode).unwrap_or(planning)).await?;
                }
                None if plan_mode => return Err(self.lacks("mode", &plan, "it has no such option")),
                None => {}
            }
            self.choices.plans = Some(plan_mode);
        }
        if self.choices.model.as_deref() != model {
            let models = self.choices.models();
            if let Some(wanted) = model.or(models.first.as_deref()) {
                self.set(&models, "model", wanted).await?;
            }
            self.choices.model = model.map(str::to_owned);
        }
        Ok(())
    }

    /// For an agent that has left its mode in the middle of a run. It may go to the one that plans.
    pub fn return_to_asking(&mut self) {
        let spec = &self.terms.spec;
        let is_fine =
            [&spec.mode, &spec.plan_mode].into_iter().any(|mode| mode.is_some() && *mode == self.choices.mode);
        if let Some(mode) = spec.mode.clone().filter(|_| !is_fine) {
            let (method, params) = self.setter(&self.choices.modes(), "mode", &mode);
            self.connection.request(&method, params);
        }
    }

    fn wanted_mode(&self, plan_mode: bool) -> Option<String> {
        let spec = &self.terms.spec;
        let planning = spec.plan_mode.clone().filter(|mode| !mode.contains('='));
        let usual = || {
            let Menu { first, items, .. } = self.choices.modes();
            let planning = planning.as_ref()?;
            first.into_iter().chain(items.into_iter().map(|(id, _)| id)).find(|mode| mode != planning)
        };
        planning.clone().filter(|_| plan_mode).or_else(|| spec.mode.clone()).or_else(usual)
    }

    /// A model that is not on the menu is tried all the same, since agents know more names than they list.
    async fn set(&mut self, menu: &Menu, what: &str, wanted: &str) -> Result<(), Problem> {
        if menu.items.is_empty() && self.choices.may_hide_choices {
            return self.set_unlisted(what, wanted).await;
        }
        let Some(id) = menu.find(wanted).or((what == "model" && !menu.items.is_empty()).then_some(wanted)) else {
            return Err(self.lacks(what, wanted, &menu.listing()));
        };
        let (method, params) = self.setter(menu, what, id);
        match self.call(&method, params).await {
            Ok(_) => Ok(()),
            Err(Fault::Refused { .. }) if menu.find(wanted).is_none() => Err(self.lacks(what, wanted, &menu.listing())),
            Err(fault) => Err(self.explain(fault).await),
        }
    }

    /// Tries both ways to set it. The reply to the first lists the options, and so shows whether it took.
    async fn set_unlisted(&mut self, what: &str, wanted: &str) -> Result<(), Problem> {
        for menu in [Menu { option: Some(what.to_owned()), ..Menu::default() }, Menu::default()] {
            let (method, params) = self.setter(&menu, what, wanted);
            match self.call(&method, params).await {
                Ok(_) if menu.option.is_none() => return Ok(()),
                Ok(listed) if option_for(&listed, what).is_some_and(|option| option["currentValue"] == wanted) => {
                    self.choices.offer["configOptions"] = listed["configOptions"].clone();
                    return Ok(());
                }
                Ok(_) | Err(Fault::Refused { .. }) => {}
                Err(fault) => return Err(self.explain(fault).await),
            }
        }
        Err(self.lacks(what, wanted, "it lists none, and refused this one"))
    }

    fn setter(&self, menu: &Menu, what: &str, id: &str) -> (String, Value) {
        let session = &self.session;
        match &menu.option {
            Some(option) => {
                ("session/set_config_option".to_owned(), json!({"sessionId": session, "configId": option, "value": id}))
            }
            None => (format!("session/set_{what}"), json!({"sessionId": session, format!("{what}Id"): id})),
        }
    }

    fn lacks(&self, what: &str, wanted: &str, listing: &str) -> Problem {
        let spec = &self.terms.spec;
        let hint = match what {
            "model" => "name a model that it offers, or `default`".to_owned(),
            _ => format!("set `mode` or `plan_mode` under [agents.{}]", spec.name),
        };
        let told = format!("{} has no {what} `{}`: {listing}", spec.title, first_line(wanted, 200));
        Problem::new(&format!("agent_{what}"), told).hint(hint)
    }
}
