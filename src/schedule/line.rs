//! The waiting jobs, in order, grouped by what they need.
//!
//! If one job of a group cannot be placed, neither can the rest. So a pass costs time in the number
//! of groups and of jobs that start, not in the length of the queue. A group also keeps one clock
//! of reasons for all its jobs, and each job reads it when it joins and when it leaves.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Bound::{Excluded, Unbounded};

use super::need::Need;
use super::waits::{WaitReason, Waits};
use crate::ids::JobId;
use crate::units::Time;

/// Lower goes first. The tie is unique.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub key: u128,
    pub tie: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupId(usize);

pub(super) struct Group {
    pub need: Need,
    /// The most units that one idle host holds.
    pub largest_host: u32,
    /// With what is left of each one's estimate.
    jobs: BTreeMap<Rank, (JobId, Time)>,
    estimates: BTreeSet<(Time, JobId)>,
    /// Why its jobs have been waiting since the last pass.
    pub reason: WaitReason,
    pub clock: Waits,
}

#[derive(Default)]
pub(super) struct Line {
    groups: Vec<Group>,
    occupied: BTreeSet<GroupId>,
    /// The next job that the present pass will see of each group.
    heads: BinaryHeap<Reverse<(Rank, GroupId, JobId)>>,
    /// The group of the job that it saw last, which has yet to put its next job forward.
    seen: Option<(GroupId, Rank)>,
}

impl Line {
    pub fn add_group(&mut self, need: Need, largest_host: u32) -> GroupId {
        let (jobs, estimates, clock) = Default::default();
        self.groups.push(Group {
            need,
            largest_host,
            jobs,
            estimates,
            reason: WaitReason::BehindAnotherJob,
            clock,
        });
        GroupId(self.groups.len() - 1)
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0]
    }

    pub fn is_empty(&self) -> bool {
        self.occupied.is_empty()
    }

    pub fn insert(&mut self, id: GroupId, rank: Rank, job: JobId, estimate: Time) {
        self.groups[id.0].jobs.insert(rank, (job, estimate));
        self.groups[id.0].estimates.insert((estimate, job));
        self.occupied.insert(id);
    }

    pub fn remove(&mut self, id: GroupId, rank: Rank) {
        let group = &mut self.groups[id.0];
        if let Some((job, estimate)) = group.jobs.remove(&rank) {
            group.estimates.remove(&(estimate, job));
        }
        if group.jobs.is_empty() {
            self.occupied.remove(&id);
        }
    }

    /// Adds `elapsed` to each group's present reason.
    pub fn tick(&mut self, elapsed: Time) {
        for id in &self.occupied {
            let group = &mut self.groups[id.0];
            group.clock.add(group.reason, elapsed);
        }
    }

    /// Starts a scan from the front. Until a group is refused, its jobs are behind another.
    pub fn rewind(&mut self) {
        self.heads.clear();
        self.seen = None;
        for id in &self.occupied {
            let group = &mut self.groups[id.0];
            group.reason = WaitReason::BehindAnotherJob;
            self.heads.extend(
                group.jobs.first_key_value().map(|(rank, (job, _))| Reverse((*rank, *id, *job))),
            );
        }
    }

    pub fn next(&mut self) -> Option<JobId> {
        self.put_forward(Time::NEVER);
        let Reverse((rank, group, job)) = self.heads.pop()?;
        self.seen = Some((group, rank));
        Some(job)
    }

    /// Goes on, in the group last seen, to its next job with an estimate of at most `longest`.
    pub fn put_forward(&mut self, longest: Time) {
        let Some((id, rank)) = self.seen.take() else { return };
        let group = &self.groups[id.0];
        if group.estimates.first().is_some_and(|(shortest, _)| *shortest <= longest) {
            let next = group
                .jobs
                .range((Excluded(rank), Unbounded))
                .find(|(_, (_, estimate))| *estimate <= longest);
            self.heads.extend(next.map(|(rank, (job, _))| Reverse((*rank, id, *job))));
        }
    }

    /// Leaves the rest of the group last seen out of the scan.
    pub fn refuse(&mut self, reason: WaitReason) {
        if let Some((id, _)) = self.seen.take() {
            self.groups[id.0].reason = reason;
        }
    }
}
