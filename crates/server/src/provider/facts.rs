//! What is known about a model, and what its replies cost. Settings outrank everything else.

use sayso_core::message::Usage;

use super::catalog::{self, Rates};
use super::{Models, anthropic};
use crate::settings::{ModelSettings, Settings, check_url};

/// For a model that Sayso does not know. If it is too large, the provider's refusal still leads to compaction.
const USUAL_WINDOW: u64 = 128_000;
/// The larger GPT models keep this much of their window for output, whatever is asked for.
const GPT_OUTPUT: u64 = 128_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// The tokens that the input may take, with room for the output set aside.
    pub context_window: u64,
    pub apply_patch: bool,
    pub is_priced: bool,
}

impl Models {
    pub fn facts(&self, model: &str) -> Facts {
        facts(model, &self.settings.current())
    }
}

fn facts(model: &str, settings: &Settings) -> Facts {
    let options = settings.models.get(model).cloned().unwrap_or_default();
    let name = model.rsplit('/').next().unwrap_or(model);
    let is_recent_gpt = matches!(name.as_bytes(), [b'g', b'p', b't', b'-', b'5'..=b'9', ..]);
    let window = options.context_window.or(catalog::find(name).map(|listing| listing.window)).unwrap_or(USUAL_WINDOW);
    let usual_output = if is_recent_gpt { GPT_OUTPUT } else { anthropic::usual_max_tokens(name).into() };
    let output = options.max_output_tokens.map_or(usual_output.min(window / 3), u64::from);
    Facts {
        context_window: window - output.min(window / 2),
        apply_patch: options.apply_patch.unwrap_or(is_recent_gpt || name.contains("codex")),
        is_priced: options.price.is_some() || catalog::find_priced(model).is_some() || reports_costs(model, settings),
    }
}

fn reports_costs(model: &str, settings: &Settings) -> bool {
    let provider = model.split_once('/').and_then(|(provider, _)| settings.providers.get(provider));
    let url = provider.and_then(|provider| check_url(provider.base_url.as_ref()?).ok());
    url.is_some_and(|url| url.host_str() == Some("openrouter.ai"))
}

/// `usage` holds the cost that the provider reported, if any. With no tokens reported, a price says nothing.
pub(super) fn cost(model: &str, options: &ModelSettings, usage: &Usage) -> Option<f64> {
    let is_counted = usage.input_tokens > 0 || usage.output_tokens > 0;
    let at = |rates: Option<Rates>| rates.filter(|_| is_counted).map(|rates| rates.cost(usage));
    let listed = catalog::find_priced(model).map(|listing| listing.rates(usage.input_tokens));
    at(options.price.map(Rates::from)).or(usage.cost_usd).or(at(listed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::BUILT_IN;

    fn dollars(model: &str, options: &str, [input, output, read, written]: [u64; 4], reported: Option<f64>) -> String {
        let usage = Usage {
            input_tokens: input,
            output_tokens: output,
            cache_read_tokens: read,
            cache_write_tokens: written,
            cost_usd: reported,
        };
        cost(model, &toml::from_str(options).unwrap(), &usage).map_or("unknown".into(), |cost| format!("{cost:.4}"))
    }

    #[test]
    fn cache_reads_cache_writes_and_long_contexts_have_their_own_prices() {
        // 10,000 × 2 + 1,000 × 10 + 70,000 × 0.1 + 20,000 × 2.5
        assert_eq!(dollars("anthropic/claude-sonnet-5-6", "", [100_000, 1000, 70_000, 20_000], None), "0.0870");
        assert_eq!(dollars("openai/gpt-6.2-sol", "", [272_000, 1000, 0, 0], None), "0.5540");
        // 100,000 × 4 + 1,000 × 15 + 200,000 × 0.2
        assert_eq!(dollars("openai/gpt-6.2-sol", "", [300_000, 1000, 200_000, 0], None), "0.4550");
    }

    #[test]
    fn a_price_is_never_guessed() {
        let million = [1_000_000, 0, 0, 0];
        assert_eq!(dollars("anthropic/claude-haiku-4-5-20251001", "", million, None), "1.0000");
        assert_eq!(dollars("openai/gpt-5.2-2025-12-11", "", million, None), "1.7500");
        for model in ["openai/gpt-5.2-pro", "anthropic/claude-opus-5-7", "gateway/gpt-5.2", "openai/claude-opus-5"] {
            assert_eq!(dollars(model, "", million, None), "unknown", "{model}");
        }
        assert_eq!(dollars("openai/gpt-5.2", "", [0; 4], None), "unknown");
    }

    #[test]
    fn settings_outrank_the_providers_figure_which_outranks_the_list() {
        let tokens = [1_000_000, 0, 500_000, 0];
        assert_eq!(dollars("openai/gpt-5.2", "", tokens, Some(7.0)), "7.0000");
        assert_eq!(dollars("openai/gpt-5.2", "price = {input = 3, output = 9}", tokens, Some(7.0)), "3.0000");
        assert_eq!(dollars("local/m", "price = {input = 0, output = 0}", tokens, None), "0.0000");
    }

    #[test]
    fn room_for_the_output_is_set_aside() {
        let text = "[models.'openai/small']\ncontext_window = 8000\nmax_output_tokens = 1000\napply_patch = true";
        let settings: Settings = toml::from_str(text).unwrap();
        for (model, context_window, apply_patch, is_priced) in [
            ("anthropic/claude-haiku-4-5", 136_000, false, true),
            ("gateway/openai/gpt-5.2", 272_000, true, false),
            ("openai/small", 7000, true, false),
            ("local/unheard-of", 111_616, false, false),
        ] {
            assert_eq!(facts(model, &settings), Facts { context_window, apply_patch, is_priced }, "{model}");
        }
    }

    #[test]
    fn a_retired_model_is_known_but_not_offered() {
        assert_eq!(facts("cloud/claude-sonnet-4-5", &Settings::default()).context_window, 136_000);
        let offered = |model| catalog::names("anthropic").any(|name| name == model);
        assert!(offered("claude-sonnet-4-6") && !offered("claude-sonnet-4-5"));
    }

    #[test]
    fn the_default_models_are_priced() {
        for built_in in BUILT_IN {
            for (_, name) in [built_in.at_home, built_in.elsewhere] {
                assert!(catalog::find_priced(&format!("{}/{name}", built_in.name)).is_some(), "{name}");
            }
        }
    }
}
