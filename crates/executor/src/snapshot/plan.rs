//! Works out what taking back some changes means for each path, and where someone else has had a hand in it.

use std::collections::{BTreeMap, HashMap, HashSet};

use sayso_core::id::ToolCallId;

use super::fault::Result;
use super::node::{Edit, Node};
use super::site::Site;
use super::store::Store;
use super::store::journal::{Change, State};

/// What the changes did to one path over a stretch of ticks.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    opened: i64,
    closed: i64,
    pub before: Node,
    pub after: Node,
    /// Whether someone else may have changed it meanwhile.
    pub is_mixed: bool,
}

pub struct Plan {
    /// For each path, all the steps as one.
    pub paths: BTreeMap<Vec<u8>, Step>,
    /// How many of the changes are not known.
    pub unknown: usize,
}

pub fn plan(site: &Site, store: &mut Store, ids: &[ToolCallId]) -> Result<Plan> {
    let ids: HashSet<_> = ids.iter().collect();
    let mut ours = Vec::new();
    for id in &ids {
        ours.extend(store.change(id)?);
    }
    let from = ours.iter().map(|change| change.opened).min().unwrap_or(i64::MAX);
    let to = ours.iter().map(|change| change.closed).max().unwrap_or(0);
    let mut theirs = store.changes_between(from, to)?;
    theirs.retain(|other| !ids.contains(&other.id) && ours.iter().any(|own| overlap(own, other)));
    for change in ours.iter_mut().chain(&mut theirs).filter(|change| change.state == State::Running) {
        change.edits = site.edits_so_far(store, change)?;
    }
    for change in ours.iter_mut().filter(|change| change.state == State::Reverting) {
        let paths: Vec<_> = change.edits.iter().map(|edit| edit.path.as_slice()).collect();
        let mut now = site.look_at(store, &paths)?.into_iter();
        change.edits.retain(|edit| now.next() != Some(edit.before));
    }
    let unknown = ours.iter().filter(|change| change.state == State::Unknown).count();
    Ok(Plan { paths: net_steps(&ours, &theirs), unknown })
}

fn overlap(one: &Change, other: &Change) -> bool {
    one.opened <= other.closed && other.opened <= one.closed
}

fn net_steps(ours: &[Change], theirs: &[Change]) -> BTreeMap<Vec<u8>, Step> {
    let mut by_others: HashMap<&[u8], Vec<(&Change, &Edit)>> = HashMap::new();
    for other in theirs {
        other.edits.iter().for_each(|edit| by_others.entry(&edit.path).or_default().push((other, edit)));
    }
    let mut steps: BTreeMap<&[u8], Vec<Step>> = BTreeMap::new();
    for (own, edit) in ours.iter().flat_map(|own| own.edits.iter().map(move |edit| (own, edit))) {
        let rivals = || by_others.get(&*edit.path).into_iter().flatten().filter(|(other, _)| overlap(own, other));
        // A command sees all that happens while it runs, so an edit that a file tool claims is the file tool's.
        if !own.exact && rivals().any(|(other, same)| other.exact && *same == edit) {
            continue;
        }
        let is_mixed = rivals().any(|(_, same)| !own.exact || *same != edit);
        let step = Step { opened: own.opened, closed: own.closed, before: edit.before, after: edit.after, is_mixed };
        steps.entry(&edit.path).or_default().push(step);
    }
    steps.into_iter().filter_map(|(path, steps)| Some((path.to_vec(), net(steps)?))).collect()
}

/// Joins the steps that overlap, then those that follow on from each other. What remains apart, someone came between.
fn net(mut steps: Vec<Step>) -> Option<Step> {
    steps.sort_by_key(|step| step.opened);
    for joins in [|a: &Step, b: &Step| b.opened <= a.closed, |a: &Step, b: &Step| a.after == b.before] {
        steps.dedup_by(|next, kept| {
            let is_joined = joins(kept, next);
            if is_joined {
                let last = if next.closed > kept.closed { *next } else { *kept };
                *kept =
                    Step { opened: kept.opened, before: kept.before, is_mixed: kept.is_mixed || next.is_mixed, ..last };
            }
            is_joined
        });
    }
    steps.retain(|step| step.before != step.after);
    let (first, last) = (steps.first()?, steps.last()?);
    Some(Step { before: first.before, is_mixed: steps.len() > 1 || first.is_mixed, ..*last })
}
