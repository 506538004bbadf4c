//! What the runtime needs to know about a model.

use super::Models;

/// For a model that Sayso does not know. If it is too large, the provider's refusal still leads to compaction.
const USUAL_WINDOW: u64 = 128_000;
const USUAL_OUTPUT: u64 = 32_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// The tokens that the input may take, with room for the output set aside.
    pub context_window: u64,
    pub apply_patch: bool,
    pub is_priced: bool,
}

impl Models {
    pub fn facts(&self, model: &str) -> Facts {
        let options = self.settings.current().models.get(model).cloned().unwrap_or_default();
        let window = options.context_window.unwrap_or(USUAL_WINDOW);
        let output = options.max_output_tokens.map_or(USUAL_OUTPUT.min(window / 4), u64::from);
        Facts {
            context_window: window - output.min(window / 2),
            apply_patch: options.apply_patch.unwrap_or(model.contains("/gpt-5")),
            is_priced: options.price.is_some(),
        }
    }
}
