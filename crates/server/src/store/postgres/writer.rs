//! Commits a batch of writes as one transaction. Savepoints would cost round trips, so when one write fails, the batch
//! is rolled back and run again in halves.

use super::Postgres;
use super::link::{Health, Link};
use crate::store::sql::Transaction;
use crate::store::writer::Job;
use crate::store::{Result, cluster};

const TRIES_AFTER_DEADLOCK: usize = 3;

pub struct Committer {
    pub postgres: Postgres,
    pub link: Option<Link>,
}

impl Committer {
    pub fn commit(&mut self, mut jobs: Vec<Box<dyn Job>>) {
        let mut tries = 0;
        let outcome = loop {
            let link = match self.link.take().filter(Link::is_usable).map_or_else(|| self.postgres.link(), Ok) {
                Ok(link) => self.link.insert(link),
                Err(fault) => break Err(fault),
            };
            let Err(fault) = attempt(link, &self.postgres, &mut jobs) else { break Ok(()) };
            let health = link.health();
            link.roll_back();
            tries += 1;
            match health {
                Health::Refused | Health::Lost => {
                    tracing::error!("a commit failed: {fault}");
                    break Err(fault);
                }
                Health::Sound | Health::Deadlocked if jobs.len() > 1 => {
                    let later = jobs.split_off(jobs.len() / 2);
                    self.commit(jobs);
                    return self.commit(later);
                }
                Health::Deadlocked if tries <= TRIES_AFTER_DEADLOCK => {}
                Health::Sound | Health::Deadlocked => break Err(fault),
            }
        };
        jobs.into_iter().for_each(|job| job.report(outcome.clone()));
    }
}

fn attempt(link: &Link, postgres: &Postgres, jobs: &mut [Box<dyn Job>]) -> Result<()> {
    let mut batch = Transaction::new(link);
    batch.execute("BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE", &[])?;
    for job in jobs {
        let mut transaction = Transaction::new(link);
        job.run(&mut transaction)?;
        batch.changes.append(&mut transaction.changes);
        batch.last.append(&mut transaction.last);
    }
    cluster::record(&batch)?;
    batch.execute_last_ones()?;
    link.commit()?;
    if !batch.changes.is_empty() {
        postgres.committed().notify_one();
    }
    Ok(())
}
