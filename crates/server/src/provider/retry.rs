//! Decides how long to pause after a failed request, and when to give up.

use std::time::Duration;

use super::fault::Fault;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
/// A provider that has never answered is more likely misspelt or off than briefly away.
const QUICK_RETRIES: u32 = 3;
const FIRST_QUICK_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_OUTAGE: Duration = Duration::from_secs(3600);

pub(super) struct Retries {
    has_answered: bool,
    failures: u32,
    failed_connects: u32,
    /// The pauses since the provider was last reached. A laptop's sleep does not count.
    outage: Duration,
}

impl Retries {
    pub fn new(has_answered: bool) -> Self {
        Self { has_answered, failures: 0, failed_connects: 0, outage: Duration::ZERO }
    }

    /// `None` to give up. `chance` is random, from 0 to 1, so that sessions that failed together return apart.
    pub fn pause_after(&mut self, fault: &Fault, max_retries: u32, chance: f64) -> Option<Duration> {
        let backoff = |first: Duration, count: u32| {
            first.saturating_mul(2u32.saturating_pow(count - 1)).min(LONGEST_PAUSE).mul_f64(1.0 - chance / 4.0)
        };
        if let Fault::Unreachable(_) = fault {
            self.failed_connects += 1;
            let pause = backoff(FIRST_QUICK_PAUSE, self.failed_connects);
            self.outage += pause;
            let is_early = self.failed_connects <= QUICK_RETRIES.min(max_retries);
            return (is_early || (self.has_answered && self.outage <= LONGEST_OUTAGE)).then_some(pause);
        }
        self.has_answered |= matches!(fault, Fault::BrokeOff(_));
        (self.failed_connects, self.outage) = (0, Duration::ZERO);
        self.failures += 1;
        let usual = backoff(FIRST_PAUSE, self.failures);
        let asked = match fault {
            // A message's few milliseconds are for one request alone, and other sessions share the limit.
            Fault::Refused(refusal) => refusal.retry_after.or(refusal.wait_in_words().filter(|&wait| wait > usual)),
            _ => None,
        };
        // A zero would use up every retry in an instant.
        let pause = asked.filter(|asked| !asked.is_zero()).map_or(usual, |asked| {
            asked.min(LONGEST_RETRY_AFTER).mul_f64(1.0 + chance / 10.0).min(LONGEST_RETRY_AFTER)
        });
        (fault.may_pass() && self.failures <= max_retries).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::fault::Refusal;

    fn pauses(mut retries: Retries, fault: &Fault, chance: f64) -> Vec<u128> {
        std::iter::from_fn(|| retries.pause_after(fault, 6, chance)).map(|pause| pause.as_millis()).collect()
    }

    fn refused(status: u16, retry_after: Option<u64>) -> Fault {
        Fault::Refused(Refusal::new(Some(status), "", retry_after.map(Duration::from_secs)))
    }

    #[test]
    fn pauses_double_and_vary() {
        assert_eq!(pauses(Retries::new(true), &refused(529, None), 0.0), [500, 1000, 2000, 4000, 8000, 16_000]);
        assert_eq!(pauses(Retries::new(true), &refused(529, None), 1.0)[..2], [375, 750]);
        assert!(pauses(Retries::new(true), &refused(401, Some(1)), 0.0).is_empty());
    }

    #[test]
    fn retry_after_is_never_cut_short_below_the_cap() {
        assert_eq!(pauses(Retries::new(false), &refused(429, Some(40)), 0.0), [40_000; 6]);
        assert_eq!(pauses(Retries::new(false), &refused(429, Some(40)), 1.0), [44_000; 6]);
        assert_eq!(pauses(Retries::new(false), &refused(429, Some(u64::MAX)), 1.0), [600_000; 6]);
        assert_eq!(pauses(Retries::new(false), &refused(429, Some(0)), 0.0)[..2], [500, 1000]);
    }

    #[test]
    fn a_wait_that_only_the_message_names_lengthens_the_pause() {
        for (message, first_pause) in [
            ("Rate limit reached. Please try again in 11.5s. Visit the limits page.", 11_500),
            ("Please try again in 1m30s", 90_000),
            ("Quota exceeded.\nPlease retry in 44.000123456s.", 44_000),
            ("Please retry after 35 seconds. Or ask for more.", 35_000),
            ("Please try again in 114h18m0s.", 600_000),
            ("Please try again in 20ms.", 500),
            ("Try again in a moment.", 500),
            ("Try again in -5s.", 500),
        ] {
            let body = serde_json::json!({"code": "rate_limit_exceeded", "message": message}).to_string();
            let fault = Fault::Refused(Refusal::new(None, &body, None));
            assert_eq!(pauses(Retries::new(false), &fault, 0.0)[0], first_pause, "{message}");
        }
    }

    #[test]
    fn an_unreachable_provider_is_given_an_hour_only_once_it_has_answered() {
        let away = Fault::Unreachable(String::new());
        assert_eq!(pauses(Retries::new(false), &away, 0.0), [200, 400, 800]);
        let mut cut_off = Retries::new(false);
        cut_off.pause_after(&Fault::BrokeOff(String::new()), 6, 0.0);
        for retries in [Retries::new(true), cut_off] {
            assert_eq!(pauses(retries, &away, 0.0).iter().sum::<u128>() / 60_000, 59);
        }
    }
}
