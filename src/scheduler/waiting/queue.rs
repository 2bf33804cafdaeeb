//! The waiting jobs, grouped by what they need and whose they are.
//!
//! If one job of a group cannot be placed, neither can the rest. So a pass costs time in the number
//! of groups and of jobs that start, not in the length of the queue. A group also keeps one clock
//! of reasons for all its jobs, and each job reads it when it joins and when it leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use super::lanes::{Lane, LaneId, Lanes};
use super::reasons::{WaitReason, Waits};
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scheduler::quota::{Claim, Hold, Verdict};
use crate::scheduler::resources::{Pool, Request};

/// A lower rank goes first. No two jobs have the same tie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub key: u128,
    pub tie: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupId(pub usize);

/// Groups with the same request have the same shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ShapeId(usize);

/// The jobs that have one request and one claim on quotas.
pub(crate) struct Group {
    pub request: Request,
    pub claim: Claim,
    pub shape: ShapeId,
    pub lane: LaneId,
    /// The most units that one idle host holds.
    pub largest_host: u32,
    /// The queued jobs, each with what is left of its estimate.
    jobs: BTreeMap<Rank, (JobId, Time)>,
    estimates: BTreeSet<(Time, JobId)>,
    /// The jobs that are out of the queue until their budgets have room, by estimate.
    parked: BTreeSet<(Time, JobId)>,
    pub verdict: Verdict,
    /// Why its jobs could not run even if nothing else did. They block nobody meanwhile.
    pub stranded_by: Option<WaitReason>,
    /// Why its jobs have been waiting since the last pass.
    pub reason: WaitReason,
    pub clock: Waits,
    /// The limit that last made that reason [`WaitReason::OverQuota`].
    pub last_hold: Option<Hold>,
}

impl Group {
    /// Whether its jobs would start, given room.
    pub fn is_ready(&self) -> bool {
        self.verdict.cap.is_none() && self.stranded_by.is_none()
    }

    /// Its jobs have at least this many hosts.
    pub fn fewest_hosts(&self) -> u32 {
        self.request.host_count.unwrap_or(self.request.units.div_ceil(self.largest_host.max(1)))
    }

    /// The group's first job from `start` on with an estimate of at most `longest`.
    pub fn first(&self, start: Bound<Rank>, longest: Time) -> Option<JobId> {
        if self.estimates.first()?.0 > longest {
            return None;
        }
        let mut jobs = self.jobs.range((start, Bound::Unbounded)).map(|(_, job)| job);
        jobs.find(|(_, estimate)| *estimate <= longest).map(|(job, _)| *job)
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Its jobs with an estimate of at most `longest`, as they are filed.
    pub fn at_most(&self, longest: Time) -> impl Iterator<Item = (Rank, JobId)> {
        let has_any = self.estimates.first().is_some_and(|(shortest, _)| *shortest <= longest);
        let jobs = has_any.then_some(&self.jobs).into_iter().flatten();
        jobs.filter(move |(_, (_, estimate))| *estimate <= longest)
            .map(|(at, (job, _))| (*at, *job))
    }

    pub fn jobs(&self) -> impl Iterator<Item = (Rank, JobId)> {
        self.jobs.iter().map(|(rank, (job, _))| (*rank, *job))
    }

    /// The group's longest job, if its estimate is over `longest`.
    pub fn longer_than(&self, longest: Time) -> Option<JobId> {
        self.estimates.last().filter(|(estimate, _)| *estimate > longest).map(|(_, job)| *job)
    }
}

#[derive(Default)]
pub(crate) struct WaitQueue {
    groups: Vec<Group>,
    shapes: BTreeMap<Request, ShapeId>,
    ids: BTreeMap<(ShapeId, Claim), GroupId>,
    lanes: Lanes,
    occupied: BTreeSet<GroupId>,
    with_parked: BTreeSet<GroupId>,
}

impl WaitQueue {
    pub fn group_of(&mut self, request: Request, claim: Claim, idle: &Pool) -> GroupId {
        let shape = self.shapes.get(&request).copied().unwrap_or_else(|| {
            let next = ShapeId(self.shapes.len());
            *self.shapes.entry(request.clone()).or_insert(next)
        });
        *self.ids.entry((shape, claim)).or_insert_with_key(|(_, claim)| {
            self.groups.push(Group {
                shape,
                lane: self.lanes.of(&request, idle),
                largest_host: idle.largest_host(&request),
                request,
                claim: claim.clone(),
                jobs: BTreeMap::new(),
                estimates: BTreeSet::new(),
                parked: BTreeSet::new(),
                verdict: Verdict::default(),
                stranded_by: None,
                reason: WaitReason::BehindAnotherJob,
                clock: Waits::default(),
                last_hold: None,
            });
            GroupId(self.groups.len() - 1)
        })
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0]
    }

    pub fn lane(&self, group: &Group) -> &Lane {
        &self.lanes.all[group.lane.0]
    }

    pub fn lanes(&self) -> &[Lane] {
        &self.lanes.all
    }

    pub fn group_mut(&mut self, id: GroupId) -> &mut Group {
        &mut self.groups[id.0]
    }

    pub fn is_empty(&self) -> bool {
        self.occupied.is_empty()
    }

    pub fn has_parked(&self) -> bool {
        !self.with_parked.is_empty()
    }

    /// The groups with a job in the queue.
    pub fn occupied(&self) -> impl Iterator<Item = (GroupId, &Group)> {
        self.occupied.iter().map(|id| (*id, self.group(*id)))
    }

    pub fn update_occupied(&mut self, mut change: impl FnMut(&mut Group)) {
        for id in &self.occupied {
            change(&mut self.groups[id.0]);
        }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn groups_mut(&mut self) -> &mut [Group] {
        &mut self.groups
    }

    /// The groups with a job in the queue or parked.
    pub fn in_use(&self) -> Vec<GroupId> {
        self.occupied.union(&self.with_parked).copied().collect()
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

    /// Gives their reasons to the groups that a pass has left out, or passed over for their share.
    /// `front` is the group of the job that the pass left blocked.
    pub fn explain_holds(&mut self, front: Option<GroupId>) {
        let is_front_within_share =
            front.is_some_and(|front| self.group(front).verdict.over_share.is_none());
        self.update_occupied(|group| {
            let mut hold = group.verdict.cap;
            if is_front_within_share && group.reason == WaitReason::BehindAnotherJob {
                hold = hold.or(group.verdict.over_share);
            }
            if let Some(reason) = group.stranded_by {
                group.reason = reason;
            } else if hold.is_some() {
                (group.reason, group.last_hold) = (WaitReason::OverQuota, hold);
            }
        });
    }

    /// Gives every job of a group a new rank.
    pub fn rerank(&mut self, id: GroupId, rank: impl Fn(JobId) -> Rank) {
        let group = &mut self.groups[id.0];
        group.jobs = group.jobs.values().map(|entry| (rank(entry.0), *entry)).collect();
    }

    /// Parks a job that has been removed from the queue.
    pub fn park(&mut self, id: GroupId, job: JobId, estimate: Time) {
        self.groups[id.0].parked.insert((estimate, job));
        self.with_parked.insert(id);
    }

    /// Takes out a parked job with an estimate of at most `longest`.
    pub fn unpark(&mut self, id: GroupId, longest: Time) -> Option<JobId> {
        let parked = &mut self.groups[id.0].parked;
        let (_, job) = parked.first().filter(|(estimate, _)| *estimate <= longest).copied()?;
        parked.pop_first();
        if parked.is_empty() {
            self.with_parked.remove(&id);
        }
        Some(job)
    }
}
