//! Decides who is to be told of what a commit holds, and when. The store writes that down in the same transaction.

use std::time::Duration;

use sayso_core::api::TurnStatus;
use sayso_core::event::{Event, Record};
use sayso_core::session::{Decided, State};

use crate::settings::{Live, Occasion};
use crate::store::{Addressee, Posting};

/// The least that a turn's end waits, so that a stream which shows it can call the notification off.
const WATCHERS_GRACE: Duration = Duration::from_secs(1);

pub fn postings(settings: &Live, decided: &Decided) -> Vec<Posting> {
    let mut postings = Vec::new();
    for Decided { records, state, .. } in decided.parts() {
        for (record, occasion) in records.iter().filter_map(|record| Some((record, occasion(state, record)?))) {
            let (settings, owner) = (settings.current(), &state.origin.owner);
            let targets =
                settings.notify.iter().filter(|target| target.on.contains(&occasion) && target.hears_of(owner));
            let targets = targets.map(|target| (Addressee::Target(target.name.clone()), target.after_seconds));
            // Whoever can answer hears of a request, but only its owner of a turn's end.
            let devices = Addressee::Devices { owner: owner.clone(), overseers_too: occasion == Occasion::Request };
            let devices = settings.push.on.contains(&occasion).then_some((devices, settings.push.after_seconds));
            postings.extend(targets.chain(devices).map(|(to, seconds)| posting(state, record, to, seconds)));
        }
    }
    postings
}

fn occasion(state: &State, record: &Record) -> Option<Occasion> {
    match &record.event {
        // A subagent's request is in its ancestors' logs too.
        Event::InteractionRequested { interaction, .. } => {
            (interaction.session_id == state.session_id).then_some(Occasion::Request)
        }
        Event::TurnEnded { status, .. } if state.depth() == 0 => match status {
            TurnStatus::Completed => Some(Occasion::Completed),
            TurnStatus::Error | TurnStatus::Limit => Some(Occasion::Failed),
            TurnStatus::Cancelled | TurnStatus::Queued | TurnStatus::Running => None,
        },
        _ => None,
    }
}

fn posting(state: &State, record: &Record, to: Addressee, after_seconds: u32) -> Posting {
    let delay = Duration::from_secs(after_seconds.into());
    let (interaction_id, delay) = match &record.event {
        Event::InteractionRequested { interaction, .. } => (Some(interaction.interaction_id.clone()), delay),
        _ => (None, delay.max(WATCHERS_GRACE)),
    };
    Posting { to, session_id: state.session_id.clone(), seq: record.seq, interaction_id, due_at: record.at.plus(delay) }
}
