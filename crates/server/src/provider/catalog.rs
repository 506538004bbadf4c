//! The models that Sayso knows: their windows and their makers' list prices, as of 2026-12-29.
//! docs/models.md names the sources.

use sayso_core::message::Usage;

use crate::settings::PriceSettings;

/// US dollars for a million tokens of input, output, cache reads and cache writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rates([f64; 4]);

/// Above this many input tokens, a whole request costs `input` and `output` times as much.
#[derive(Clone, Copy)]
struct LongContext {
    above: u64,
    input: f64,
    output: f64,
}

pub(super) struct Listing {
    names: &'static [&'static str],
    /// Input and output together.
    pub window: u64,
    rates: Rates,
    long: Option<LongContext>,
}

const fn flat(names: &'static [&'static str], window: u64, rates: [f64; 4]) -> Listing {
    Listing { names, window, rates: Rates(rates), long: None }
}

const fn long_gpt(names: &'static [&'static str], rates: [f64; 4]) -> Listing {
    Listing { long: Some(LongContext { above: 272_000, input: 2.0, output: 1.5 }), ..flat(names, 1_050_000, rates) }
}

const ANTHROPIC: &[Listing] = &[
    flat(&["claude-fable-5-2", "claude-mythos-5-2"], 1_000_000, [8.0, 40.0, 0.2, 10.0]),
    flat(&["claude-fable-5-1", "claude-mythos-5-1"], 1_000_000, [10.0, 50.0, 0.25, 12.5]),
    flat(&["claude-fable-5", "claude-mythos-5"], 1_000_000, [10.0, 50.0, 1.0, 12.5]),
    flat(&["claude-opus-5-6", "claude-opus-5-5"], 1_000_000, [4.0, 20.0, 0.2, 5.0]),
    flat(
        &["claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6"],
        1_000_000,
        [5.0, 25.0, 0.5, 6.25],
    ),
    flat(&["claude-opus-4-5"], 200_000, [5.0, 25.0, 0.5, 6.25]),
    flat(&["claude-sonnet-5-6", "claude-sonnet-5-5"], 1_000_000, [2.0, 10.0, 0.1, 2.5]),
    flat(&["claude-sonnet-5"], 1_000_000, [2.0, 10.0, 0.2, 2.5]),
    flat(&["claude-sonnet-4-6"], 1_000_000, [3.0, 15.0, 0.3, 3.75]),
    flat(&["claude-sonnet-4-5"], 200_000, [3.0, 15.0, 0.3, 3.75]),
    Listing {
        long: Some(LongContext { above: 100_000, input: 5.0, output: 5.0 }),
        ..flat(&["claude-haiku-5-5"], 1_000_000, [0.1, 0.5, 0.01, 0.125])
    },
    flat(&["claude-haiku-4-5"], 200_000, [1.0, 5.0, 0.1, 1.25]),
];

/// Before GPT-5.6, writing to the cache costs the same as plain input.
const OPENAI: &[Listing] = &[
    long_gpt(&["gpt-6.3-astra", "gpt-6.2-astra"], [8.0, 40.0, 0.4, 10.0]),
    long_gpt(&["gpt-6.2-sol", "gpt-6.1-sol"], [2.0, 10.0, 0.1, 2.5]),
    long_gpt(&["gpt-6.1-terra"], [1.0, 5.0, 0.05, 1.25]),
    long_gpt(&["gpt-6-astra"], [10.0, 50.0, 1.0, 12.5]),
    long_gpt(&["gpt-6-sol"], [2.0, 10.0, 0.2, 2.5]),
    long_gpt(&["gpt-6-luna"], [0.1, 0.5, 0.01, 0.125]),
    long_gpt(&["gpt-5.6-sol", "gpt-5.6"], [5.0, 30.0, 0.5, 6.25]),
    long_gpt(&["gpt-5.6-terra"], [2.0, 12.0, 0.2, 2.5]),
    long_gpt(&["gpt-5.6-luna"], [0.2, 1.2, 0.02, 0.25]),
    long_gpt(&["gpt-5.5"], [5.0, 30.0, 0.5, 5.0]),
    long_gpt(&["gpt-5.5-pro", "gpt-5.4-pro"], [30.0, 180.0, 30.0, 30.0]),
    long_gpt(&["gpt-5.4"], [2.5, 15.0, 0.25, 2.5]),
    flat(&["gpt-5.4-mini"], 400_000, [0.75, 4.5, 0.075, 0.75]),
    flat(&["gpt-5.4-nano"], 400_000, [0.2, 1.25, 0.02, 0.2]),
    flat(&["gpt-5.3-codex", "gpt-5.2"], 400_000, [1.75, 14.0, 0.175, 1.75]),
    flat(&["gpt-5.1", "gpt-5"], 400_000, [1.25, 10.0, 0.125, 1.25]),
    flat(&["gpt-5-mini"], 400_000, [0.25, 2.0, 0.025, 0.25]),
    flat(&["gpt-4.1"], 1_047_576, [2.0, 8.0, 0.5, 2.0]),
    flat(&["gpt-4.1-mini"], 1_047_576, [0.4, 1.6, 0.1, 0.4]),
    flat(&["gpt-4o"], 128_000, [2.5, 10.0, 1.25, 2.5]),
    flat(&["gpt-4o-mini"], 128_000, [0.15, 0.6, 0.075, 0.15]),
];

/// Listed only for the clouds and gateways that still serve them.
const RETIRED: &[&str] = &["claude-sonnet-4-5"];

/// By the model's own name, whoever serves it.
pub(super) fn find(name: &str) -> Option<&'static Listing> {
    ANTHROPIC.iter().chain(OPENAI).find(|listing| listing.is_of(name))
}

/// By `provider/model`, if the provider is its maker: others set their own prices.
pub(super) fn find_priced(model: &str) -> Option<&'static Listing> {
    let (provider, name) = model.split_once('/')?;
    made_by(provider).iter().find(|listing| listing.is_of(name))
}

/// One name from each listing that its maker still serves.
pub(super) fn names(provider: &str) -> impl Iterator<Item = &'static str> + use<> {
    made_by(provider).iter().filter_map(|listing| listing.names.first().copied()).filter(|name| !RETIRED.contains(name))
}

fn made_by(provider: &str) -> &'static [Listing] {
    match provider {
        "anthropic" => ANTHROPIC,
        "openai" => OPENAI,
        _ => &[],
    }
}

impl Listing {
    /// A date may follow a name, and nothing else: `gpt-5.5-pro` is not `gpt-5.5`.
    fn is_of(&self, name: &str) -> bool {
        let is_date = |rest: &str| {
            let digits = rest.replace('-', "");
            rest.starts_with("-20") && digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        self.names.iter().filter_map(|known| name.strip_prefix(known)).any(|rest| rest.is_empty() || is_date(rest))
    }

    pub fn rates(&self, input_tokens: u64) -> Rates {
        let Some(long) = self.long.filter(|long| input_tokens > long.above) else { return self.rates };
        let Rates([input, output, read, write]) = self.rates;
        Rates([input * long.input, output * long.output, read * long.input, write * long.input])
    }
}

impl From<PriceSettings> for Rates {
    fn from(PriceSettings { input, output, cache_read, cache_write }: PriceSettings) -> Self {
        Self([input, output, cache_read.unwrap_or(input), cache_write.unwrap_or(input)])
    }
}

impl Rates {
    pub fn cost(self, usage: &Usage) -> f64 {
        let (read, written) = (usage.cache_read_tokens, usage.cache_write_tokens);
        let uncached = usage.input_tokens.saturating_sub(read).saturating_sub(written);
        let tokens = [uncached, usage.output_tokens, read, written];
        tokens.into_iter().zip(self.0).map(|(tokens, rate)| tokens as f64 * rate).sum::<f64>() / 1e6
    }
}
