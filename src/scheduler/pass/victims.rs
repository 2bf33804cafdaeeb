//! Chooses the running jobs that must stop so that a waiting one can start.

use super::transaction::Transaction;
use crate::base::ids::JobId;
use crate::scheduler::resources::{HostMask, Place};
use crate::scheduler::state::State;

/// A place for a waiting job, and the running jobs that are in its way.
pub(super) type Displacement = (Place, Vec<JobId>);

/// Sets `candidates` aside in turn, while each `is_liable`, until `place` finds one. Each is then
/// spared if a place is still found with it running. If none ever is, nobody stops. `state` ends as it
/// began.
pub(super) fn make_room(
    state: &mut State,
    candidates: Vec<JobId>,
    is_liable: impl Fn(&State, JobId) -> bool,
    place: impl Fn(&State) -> Option<Place>,
) -> Option<Displacement> {
    let (mut aside, mut found) = (Vec::new(), None);
    for candidate in candidates {
        if found.is_none() && is_liable(state, candidate) {
            set_aside(state, candidate);
            aside.push(candidate);
            found = place(state);
        }
    }
    let mut victims = Vec::new();
    for candidate in aside.into_iter().rev() {
        put_back(state, candidate);
        let Some(chosen) = &found else { continue };
        let held = state.running.place(candidate);
        let is_apart = || held.hosts().all(|host| chosen.hosts().all(|other| other != host));
        if !state.quotas.has_limits() && is_apart() {
            continue;
        }
        if let Some(beside) = place(state) {
            found = Some(beside);
        } else {
            set_aside(state, candidate);
            victims.push(candidate);
        }
    }
    for victim in &victims {
        put_back(state, *victim);
    }
    Some((found?, victims))
}

/// Finds room for `job` under `policy.preemption`. As in Slurm, the jobs of the lowest level stop
/// first, and of those the ones on the fewest hosts.
pub(super) fn by_preemption(
    transaction: &mut Transaction<'_>,
    job: JobId,
    open: Option<&HostMask>,
    is_exempt: impl Fn(JobId) -> bool,
) -> Option<Displacement> {
    let state = &*transaction.state;
    state.preemption.class(state.claim(job), state.pool.queues())?;
    let (hosts, mut rest) = (&state.lane(job).hosts, state.pool.clone());
    let mut candidates: Vec<JobId> = state.running.iter().map(|(_, other)| other).collect();
    candidates.retain(|other| {
        state.may_preempt(job, *other)
            && hosts.touches(state.running.place(*other))
            && !is_exempt(*other)
            && transaction.may_stop(*other)
    });
    // Most searches fail, which one try with every candidate gone shows.
    for other in &candidates {
        rest.give(state.request(*other), state.running.place(*other));
    }
    state.place(job, &rest, open)?;
    candidates.sort_by_key(|other| {
        let level = state.preemption.level(state.claim(*other), state.pool.queues());
        (level, state.running.place(*other).shares.len(), *other)
    });
    let is_liable = |state: &State, other| state.may_preempt(job, other);
    make_room(transaction.state, candidates, is_liable, |state| state.place(job, &state.pool, open))
}

fn set_aside(state: &mut State, job: JobId) {
    state.give_place(job);
    state.vacate_quota(job);
}

fn put_back(state: &mut State, job: JobId) {
    state.take_place(job);
    state.occupy_quota(job);
}
