//! The models to offer in a picker. A provider is never asked for its list, and any other name works too.

use sayso_core::api::Model;

use super::{Models, catalog};

impl Models {
    /// The default, those in the settings, and the known ones of each built-in provider that has a key.
    pub fn choices(&self) -> Vec<Model> {
        let settings = self.settings.current();
        let with_key = self.setups(&settings).into_iter().filter(|(_, setup)| setup.key.is_ok());
        let known =
            with_key.flat_map(|(provider, _)| catalog::names(&provider).map(move |name| format!("{provider}/{name}")));
        let mut choices: Vec<Model> = Vec::new();
        for model in self.default_model().into_iter().chain(settings.models.keys().cloned()).chain(known) {
            if choices.iter().all(|chosen| chosen.model != model) {
                choices.push(self.describe(model));
            }
        }
        choices
    }

    pub fn describe(&self, model: String) -> Model {
        let facts = self.facts(&model);
        Model { model, context_window: facts.context_window, priced: facts.is_priced }
    }
}
