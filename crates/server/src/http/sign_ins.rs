//! Limits failed sign-ins by address. A new guess costs more than a stale client that repeats one dead token.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(60);
const BUDGET: u32 = 100;
const NEW_GUESS: u32 = 5;
const MAX_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub struct SignIns(HashMap<IpAddr, Failures>);

struct Failures {
    since: Instant,
    spent: u32,
    last_hash: String,
}

impl SignIns {
    /// How long the address must still wait, if it is over the limit.
    pub fn lockout(&self, address: IpAddr, now: Instant) -> Option<Duration> {
        let failures = self.0.get(&address).filter(|failures| failures.spent >= BUDGET)?;
        (failures.since + WINDOW).checked_duration_since(now)
    }

    pub fn fail(&mut self, address: IpAddr, token_hash: &str, now: Instant) {
        let failures = self.failures(address, now);
        failures.spent += if failures.last_hash == token_hash { 1 } else { NEW_GUESS };
        token_hash.clone_into(&mut failures.last_hash);
    }

    pub fn guess(&mut self, address: IpAddr, now: Instant) {
        self.failures(address, now).spent += NEW_GUESS;
    }

    pub fn forgive_guess(&mut self, address: IpAddr) {
        self.0.entry(address).and_modify(|failures| failures.spent = failures.spent.saturating_sub(NEW_GUESS));
    }

    fn failures(&mut self, address: IpAddr, now: Instant) -> &mut Failures {
        if self.0.len() >= MAX_ADDRESSES {
            self.0.retain(|_, failures| now < failures.since + WINDOW && failures.spent >= BUDGET / 2);
        }
        if self.0.len() >= MAX_ADDRESSES {
            self.0.clear();
        }
        let fresh = || Failures { since: now, spent: 0, last_hash: String::new() };
        let failures = self.0.entry(address).or_insert_with(fresh);
        if now > failures.since + WINDOW {
            *failures = fresh();
        }
        failures
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twenty_guesses_lock_one_address_out_for_the_rest_of_the_minute() {
        let (guesser, other) = (IpAddr::from([127, 0, 0, 2]), IpAddr::from([127, 0, 0, 3]));
        let (mut sign_ins, start) = (SignIns::default(), Instant::now());
        for guess in 0..20 {
            assert_eq!(sign_ins.lockout(guesser, start), None);
            sign_ins.fail(guesser, &guess.to_string(), start);
        }
        assert_eq!(sign_ins.lockout(guesser, start + Duration::from_secs(15)), Some(Duration::from_secs(45)));
        assert_eq!(sign_ins.lockout(other, start), None);

        let later = start + Duration::from_secs(61);
        sign_ins.fail(guesser, "again", later);
        assert_eq!(sign_ins.lockout(guesser, later), None);
    }
}
