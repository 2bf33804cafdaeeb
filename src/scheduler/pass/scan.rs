//! Scans the queue in order, by merging its groups.
//!
//! Higher tiers come first. In each, jobs within a guarantee come before those that would borrow. In
//! each of the two, those that pass their share checks come first, and the policy orders each part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scheduler::state::State;
use crate::scheduler::waiting::{GroupId, Rank};

/// A job's tier, whether it would borrow, and whether its owner is over a share.
type Part = (Reverse<u64>, bool, bool);

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Among {
    /// The jobs whose quotas let them start.
    #[default]
    Admitted,
    /// The jobs that may stop borrowers to get a guarantee.
    Reclaiming,
}

#[derive(Default)]
pub(crate) struct Scan {
    among: Among,
    /// Each group's next job.
    heads: BinaryHeap<Reverse<(Part, Rank, JobId)>>,
    /// The job that was seen last, whose group has yet to put its next job forward.
    seen: Option<JobId>,
}

impl Scan {
    pub(super) fn rewind(&mut self, state: &State, among: Among) {
        self.heads.clear();
        (self.among, self.seen) = (among, None);
        for (id, _) in state.queue.occupied() {
            self.offer(state, id, Unbounded, Time::NEVER);
        }
    }

    pub(super) fn next(&mut self, state: &State) -> Option<JobId> {
        self.put_forward(state, Time::NEVER);
        self.seen = self.heads.pop().map(|Reverse((.., job))| job);
        self.seen
    }

    /// Goes on, in the group last seen, to its next job with an estimate of at most `longest`.
    pub(super) fn put_forward(&mut self, state: &State, longest: Time) {
        if let Some(job) = self.seen.take() {
            let start = Excluded(state.ranking.in_group(job, &state.facts()));
            self.offer(state, state.jobs[job].group, start, longest);
        }
    }

    /// Leaves out the rest of the group last seen.
    pub(super) fn skip_alike(&mut self) {
        self.seen = None;
    }

    /// Goes on from where each group had got to, after quotas have changed.
    pub(super) fn reorder(&mut self, state: &State) {
        for Reverse((.., job)) in std::mem::take(&mut self.heads) {
            let start = Included(state.ranking.in_group(job, &state.facts()));
            self.offer(state, state.jobs[job].group, start, Time::NEVER);
        }
    }

    fn offer(&mut self, state: &State, id: GroupId, start: Bound<Rank>, longest: Time) {
        let group = state.queue.group(id);
        let is_included = match self.among {
            Among::Admitted => group.is_ready(),
            Among::Reclaiming => group.verdict.may_reclaim,
        };
        if is_included && let Some(job) = state.ranking.first(group, start, longest, &state.facts())
        {
            let (part, rank) = position(state, job);
            self.heads.push(Reverse((part, rank, job)));
        }
    }
}

/// A waiting job's position in the whole queue.
pub(super) fn position(state: &State, job: JobId) -> (Part, Rank) {
    let group = state.group(job);
    let tier = Reverse(state.queue.lane(group).tier);
    let part = (tier, !group.verdict.is_guaranteed, group.verdict.over_share.is_some());
    (part, state.ranking.rank_now(job, &state.facts()))
}
