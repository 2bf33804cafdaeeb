//! Starts the jobs that are within a guarantee with `reclaim`, and stops borrowers for them.
//!
//! Guarantees nest, so a job can start within its parent's and have borrowed from a sibling, whose
//! job then takes its place in the same pass. The first job's start is then withdrawn.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::scan::Among;
use super::transaction::Transaction;
use super::victims::{Displacement, make_room};
use crate::base::ids::JobId;
use crate::scheduler::state::State;

pub(super) fn reclaim(transaction: &mut Transaction<'_>) {
    // A withdrawn job may have a claim on other borrowers, so the queue is scanned again. Only a
    // job's first withdrawal brings another scan, which bounds their number.
    let mut withdrawn = BTreeSet::new();
    loop {
        let count_before = withdrawn.len();
        transaction.scan.rewind(transaction.state, Among::Reclaiming);
        while let Some(job) = transaction.scan.next(transaction.state) {
            match among_borrowers(transaction, job) {
                Some(room) => withdrawn.extend(displace(transaction, job, room)),
                None => transaction.scan.skip_alike(),
            }
        }
        if withdrawn.len() == count_before {
            break;
        }
    }
    for job in transaction.evicted() {
        if transaction.may_move(job)
            && let Some(place) = transaction.state.place(job, &transaction.state.pool, None)
        {
            transaction.restart(job, place);
        }
    }
}

/// Starts `job` in place of `victims`, and returns those of them whose starts it has withdrawn.
fn displace(
    transaction: &mut Transaction<'_>,
    job: JobId,
    (place, victims): Displacement,
) -> Vec<JobId> {
    let withdrawn = transaction.stop_for(job, victims);
    transaction.start(job, place);
    if !withdrawn.is_empty() {
        transaction.reconsider_evictions(&withdrawn, job);
    }
    withdrawn
}

/// As in Kueue, the borrowers of lowest priority stop first, and of those the latest to start.
fn among_borrowers(transaction: &mut Transaction<'_>, job: JobId) -> Option<Displacement> {
    let place = |state: &State| match state.quotas.cap(state.claim(job)) {
        None => state.place(job, &state.pool, None),
        Some(_) => None,
    };
    let state = &*transaction.state;
    if let Some(place) = place(state) {
        return Some((place, Vec::new()));
    }
    // An organisation stops borrowing once enough of its jobs are set aside.
    let owes = |state: &State, other| state.quotas.owes(state.claim(other), state.claim(job));
    let mut borrowers: Vec<JobId> = state.running.iter().map(|(_, other)| other).collect();
    borrowers.retain(|other| owes(state, *other) && transaction.may_stop(*other));
    borrowers.sort_by_key(|other| {
        (state.claim(*other).priority, Reverse((state.jobs[*other].progress_from, *other)))
    });
    make_room(transaction.state, borrowers, owes, place)
}
