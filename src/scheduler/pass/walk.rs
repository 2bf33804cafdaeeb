//! The part of a pass that a backfill rule drives.

use super::release::Released;
use super::scan::{Among, position};
use super::transaction::Transaction;
use super::victims;
use crate::base::ids::{JobId, UserId};
use crate::base::units::Time;
use crate::scheduler::jobs::ANY_MOMENT;
use crate::scheduler::policy::backfill::{ExpectedEnd, Front, Pass};
use crate::scheduler::policy::preemption::Preemption;
use crate::scheduler::resources::{HostMask, Place, Pool, Request, unreserved};
use crate::scheduler::state::State;
use crate::scheduler::waiting::{Group, Lane, WaitReason};

pub(super) struct Walk<'a> {
    transaction: Transaction<'a>,
    has_completions: bool,
    released: Released,
}

impl<'a> Walk<'a> {
    pub fn new(transaction: Transaction<'a>, has_completions: bool) -> Self {
        let mut walk = Self { transaction, has_completions, released: Released::default() };
        walk.rewind();
        walk
    }

    pub fn end(mut self) -> Transaction<'a> {
        self.settle();
        self.transaction
    }

    fn state(&self) -> &State {
        self.transaction.state
    }

    fn settle(&mut self) {
        self.released.settle(&mut self.transaction, None);
    }

    fn give_reason(&mut self, job: JobId, reason: WaitReason) {
        let state = &mut *self.transaction.state;
        state.queue.group_mut(state.jobs[job].group).reason = reason;
        if !state.placer.take_has_declined() {
            self.skip_alike();
        }
    }

    /// Notes a job as the first of its lane that cannot start, unless the lane has one.
    fn block(&mut self, job: JobId, reason: WaitReason) {
        let (state, lane) = (self.state(), self.group(job).lane);
        if state.clocks.blocked.iter().all(|(other, _)| state.group(*other).lane != lane) {
            self.transaction.state.clocks.blocked.push((job, reason));
        }
    }

    /// Says why a job that cannot be placed waits.
    fn why_not(&self, job: JobId) -> WaitReason {
        let (request, pool) = (self.request(job), self.pool());
        let mut totals = pool.totals_for(request).into_iter().zip(request.amounts());
        if !request.later_parts.is_empty() || totals.any(|(free, asked)| free < asked.into()) {
            WaitReason::NoCapacity
        } else if unreserved(pool, request).is_some()
            && self.place(job, &pool.without_reservations(), None).is_some()
        {
            WaitReason::Reservation
        } else {
            WaitReason::Fragmented
        }
    }
}

impl Pass for Walk<'_> {
    fn now(&self) -> Time {
        self.state().now()
    }

    fn has_completions(&self) -> bool {
        self.has_completions
    }

    fn is_preemptive(&self) -> bool {
        self.state().ranking.is_preemptive() || self.state().preemption != Preemption::None
    }

    fn pool(&self) -> &Pool {
        &self.state().pool
    }

    fn request(&self, job: JobId) -> &Request {
        self.state().request(job)
    }

    fn group(&self, job: JobId) -> &Group {
        self.state().group(job)
    }

    fn lane(&self, job: JobId) -> &Lane {
        self.state().lane(job)
    }

    fn user(&self, job: JobId) -> Option<UserId> {
        self.state().quotas.tree().user_of(self.state().claim(job).member?)
    }

    fn may_preempt(&self, job: JobId, running: JobId) -> bool {
        self.state().may_preempt(job, running)
    }

    fn preemptor_class(&self, job: JobId) -> Option<i64> {
        self.state().preemption.class(self.state().claim(job), self.pool().queues())
    }

    fn next_ranking(&self) -> Time {
        self.state().quotas.next_ranking()
    }

    fn estimate_left(&self, job: JobId) -> Time {
        self.state().jobs.estimate_left(job)
    }

    fn admits(&self, job: JobId) -> bool {
        self.transaction.admits(job)
    }

    fn expected_ends_after(&self, time: Time) -> Box<dyn Iterator<Item = ExpectedEnd<'_>> + '_> {
        let (state, soonest) = (self.state(), self.now() + ANY_MOMENT);
        let from = if time < soonest { Time::ZERO } else { time + ANY_MOMENT };
        let held = state.running.ending_from(from).filter(|(_, job)| !self.released.contains(*job));
        let ends = held.map(move |(end, job)| ExpectedEnd {
            at: soonest.max(end),
            job: Some((job, state.request(job), state.running.place(job))),
        });
        let boundaries = self.pool().queues().boundaries_after(time);
        if boundaries.is_empty() {
            return Box::new(ends);
        }
        let boundaries = boundaries.iter().map(|at| ExpectedEnd { at: *at, job: None });
        let mut all: Vec<ExpectedEnd<'_>> = ends.chain(boundaries).collect();
        all.sort_by_key(|end| end.at);
        Box::new(all.into_iter())
    }

    fn next_job(&mut self) -> Option<JobId> {
        loop {
            let job = self.transaction.scan.next(self.transaction.state)?;
            let rank = self.state().ranking.rank(job);
            self.released.settle(&mut self.transaction, Some(rank));
            // A job that has just moved has been charged anew, perhaps to this job's budget.
            if !self.transaction.has_evictions() || self.admits(job) {
                return Some(job);
            }
        }
    }

    /// Until a group is refused, its jobs are behind another.
    fn rewind(&mut self) {
        let Transaction { state, scan, .. } = &mut self.transaction;
        state.queue.update_occupied(|group| group.reason = WaitReason::BehindAnotherJob);
        scan.rewind(state, Among::Admitted);
    }

    fn all_waiting(&mut self) -> Vec<JobId> {
        self.rewind();
        std::iter::from_fn(|| self.next_job()).collect()
    }

    fn arrivals_beyond(&self, known: usize) -> Option<Vec<JobId>> {
        let (State { queue, quotas, .. }, arrived) = (self.state(), self.state().arrived());
        let lengths = queue.occupied().map(|(_, group)| group.is_ready().then(|| group.len()));
        if quotas.has_limits() || lengths.sum::<Option<usize>>()? != known + arrived.len() {
            return None;
        }
        let mut arrived = arrived.to_vec();
        self.sort(&mut arrived);
        Some(arrived)
    }

    fn sort(&self, jobs: &mut [JobId]) {
        jobs.sort_by_cached_key(|job| position(self.state(), *job));
    }

    fn place(&self, job: JobId, pool: &Pool, open: Option<&HostMask>) -> Option<Place> {
        self.state().place(job, pool, open)
    }

    fn place_by_preempting(&mut self, job: JobId, open: Option<&HostMask>) -> Option<Place> {
        let Self { transaction, released, .. } = self;
        let free = released.place_sparingly(transaction.state, job, open);
        free.or_else(|| released.release_for(transaction.state, job, open)).or_else(|| {
            let (place, victims) =
                victims::by_preemption(transaction, job, open, |it| released.contains(it))?;
            transaction.stop_for(job, victims);
            Some(place)
        })
    }

    fn start(&mut self, job: JobId, place: Place) {
        self.transaction.start(job, place);
    }

    fn start_front(&mut self, depth: Option<u32>) -> Front {
        let (mut front, mut open, mut seen) = (Front::default(), None::<HostMask>, 0);
        let mut has_passed_one = false;
        while let Some(job) = self.next_job() {
            has_passed_one |= open.is_some();
            seen += 1;
            if depth.is_some_and(|depth| seen > depth) {
                front.is_cut_short = true;
                break;
            }
            if open.as_ref().is_some_and(|open| open.is_disjoint(&self.lane(job).hosts)) {
                // With a depth, every job that is passed over counts.
                if depth.is_none() {
                    self.skip_alike();
                }
            } else if let Some(place) = self.place_by_preempting(job, open.as_ref()) {
                self.start(job, place);
            } else {
                self.settle();
                let is_kept_off = open.is_some() && self.place(job, self.pool(), None).is_some();
                let reason =
                    if is_kept_off { WaitReason::BehindAnotherJob } else { self.why_not(job) };
                self.block(job, reason);
                front.blocked.push(job);
                let open = open.get_or_insert_with(|| HostMask::all(self.pool().hosts().len()));
                open.remove_all(&self.lane(job).hosts);
                if self.state().queue.lanes().iter().all(|lane| open.is_disjoint(&lane.hosts)) {
                    break;
                }
            }
        }
        self.settle();
        if has_passed_one {
            self.rewind();
        }
        front
    }

    fn refuse_alike(&mut self, job: JobId) {
        self.give_reason(job, self.why_not(job));
    }

    fn skip_alike(&mut self) {
        self.transaction.scan.skip_alike();
    }

    fn skip_alike_longer_than(&mut self, longest: Time) {
        self.transaction.scan.put_forward(self.transaction.state, longest);
    }

    fn refuse_those_that_do_not_fit(&mut self) {
        self.rewind();
        while let Some(job) = self.next_job() {
            let fits = self.place(job, self.pool(), None).is_some();
            let reason = if fits { WaitReason::BehindAnotherJob } else { self.why_not(job) };
            self.block(job, reason);
            self.give_reason(job, reason);
        }
    }
}
