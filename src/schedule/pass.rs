//! One scheduling pass, as a backfill rule sees it.
//!
//! Under a preemptive order, a waiting job that does not fit *releases* running jobs that rank
//! below it, worst first, until it does. A released job is preempted only if its place has been
//! taken by the time its own turn comes. On one host this equals handing out an empty cluster in
//! order; on many, nobody is evicted for a job that still could not be placed.

use super::line::Rank;
use super::need::Need;
use super::pool::{Pool, Shares};
use super::{State, WaitReason};
use crate::ids::JobId;
use crate::units::Time;

pub(crate) struct Pass<'a> {
    pub now: Time,
    /// Whether a job has finished since the last pass.
    pub has_completions: bool,
    state: &'a mut State,
    is_preemptive: bool,
    /// The best-ranked is last.
    released: Vec<JobId>,
    started: Vec<JobId>,
    preempted: Vec<JobId>,
}

impl<'a> Pass<'a> {
    /// When a job that is past its estimate is expected to end, from now.
    pub const ANY_MOMENT: Time = Time::from_picos(1);

    pub(super) fn new(
        state: &'a mut State,
        now: Time,
        has_completions: bool,
        is_preemptive: bool,
    ) -> Self {
        state.line.rewind();
        let (released, started, preempted) = Default::default();
        Self { now, has_completions, state, is_preemptive, released, started, preempted }
    }

    /// Returns the jobs that were preempted and those that started. One that moved is in both.
    pub(super) fn end(mut self) -> (Vec<JobId>, Vec<JobId>) {
        self.settle(None);
        (self.preempted, self.started)
    }

    pub fn is_preemptive(&self) -> bool {
        self.is_preemptive
    }

    pub fn pool(&self) -> &Pool {
        &self.state.pool
    }

    pub fn need(&self, job: JobId) -> &Need {
        self.state.need(job)
    }

    pub fn estimate_left(&self, job: JobId) -> Time {
        self.state.estimate_left(job)
    }

    /// Running jobs by when their estimates end, each with what it will free.
    pub fn expected_ends(&self) -> impl Iterator<Item = (Time, &Need, &Shares)> {
        let soonest = self.now + Self::ANY_MOMENT;
        self.state.expected_ends.iter().map(move |(end, job)| {
            (soonest.max(*end), self.need(*job), &self.state.entry(*job).shares)
        })
    }

    /// The next waiting job, in the policy's order.
    pub fn next(&mut self) -> Option<JobId> {
        let job = self.state.line.next()?;
        self.settle(Some(self.state.entry(job).rank));
        Some(job)
    }

    /// Every waiting job, in order. It ends the scan.
    pub fn all_waiting(&mut self) -> Vec<JobId> {
        self.state.line.rewind();
        std::iter::from_fn(|| self.next()).collect()
    }

    /// Where the placement policy would put `job`, if `pool` were what is free.
    pub fn place(&self, job: JobId, pool: &Pool) -> Option<Shares> {
        self.state.place(job, pool)
    }

    /// The same for now, taking the places of worse running jobs if the order allows and it must.
    pub fn place_by_preempting(&mut self, job: JobId) -> Option<Shares> {
        if let Some(shares) =
            self.place_around_released(job).or_else(|| self.place(job, self.pool()))
        {
            return Some(shares);
        }
        let (state, released) = (&mut *self.state, self.released.len());
        let rank = state.entry(job).rank;
        while let Some(worst) =
            state.ranked.last().copied().filter(|worst| state.entry(*worst).rank > rank)
        {
            state.ranked.pop();
            state.give(worst);
            self.released.push(worst);
            if let Some(shares) = state.place(job, &state.pool) {
                return Some(shares);
            }
        }
        for spared in self.released.drain(released..).rev() {
            state.take(spared);
            state.ranked.push(spared);
        }
        None
    }

    /// A place that costs no released job its chance to stay.
    fn place_around_released(&self, job: JobId) -> Option<Shares> {
        let mut pool = self.released.first().map(|_| self.pool().clone())?;
        for other in self.released.iter().rev() {
            let (need, shares) = (self.need(*other), &self.state.entry(*other).shares);
            if pool.holds(need, shares) {
                pool.take(need, shares);
            }
        }
        self.place(job, &pool)
    }

    /// Decides the fate of the released jobs that rank before `until`, or of all.
    fn settle(&mut self, until: Option<Rank>) {
        let is_due =
            |state: &State, job: JobId| until.is_none_or(|until| state.entry(job).rank < until);
        while let Some(job) = self.released.pop_if(|job| is_due(self.state, *job)) {
            if self.pool().holds(self.need(job), &self.state.entry(job).shares) {
                self.state.take(job);
                self.state.ranked.push(job);
                continue;
            }
            self.state.stop(job, self.now);
            self.preempted.push(job);
            if let Some(shares) =
                self.place_around_released(job).or_else(|| self.place(job, self.pool()))
            {
                self.begin(job, shares);
            }
        }
    }

    pub fn start(&mut self, job: JobId, shares: Shares) {
        self.state.leave_line(job);
        self.begin(job, shares);
    }

    fn begin(&mut self, job: JobId, shares: Shares) {
        self.state.begin(job, shares, self.now);
        self.started.push(job);
    }

    /// Starts jobs from the front while they fit, and returns the one that does not.
    pub fn start_front(&mut self) -> Option<JobId> {
        while let Some(job) = self.next() {
            let Some(shares) = self.place_by_preempting(job) else {
                self.settle(None);
                self.state.blocked = Some((job, self.why_not(job)));
                return Some(job);
            };
            self.start(job, shares);
        }
        self.settle(None);
        None
    }

    /// The job last seen does not fit, so the scan skips all that need the same.
    pub fn refuse_alike(&mut self, job: JobId) {
        let reason = self.why_not(job);
        self.state.line.refuse(reason);
    }

    /// The job last seen fits but is too long, so the scan skips those like it that are too.
    pub fn skip_alike_longer_than(&mut self, longest: Time) {
        self.state.line.put_forward(longest);
    }

    /// Gives each waiting job its reason, for a rule that has not refused any itself.
    pub fn refuse_those_that_do_not_fit(&mut self) {
        self.state.line.rewind();
        while let Some(job) = self.next() {
            let fits = self.place(job, self.pool()).is_some();
            let reason = if fits { WaitReason::BehindAnotherJob } else { self.why_not(job) };
            self.state.line.refuse(reason);
        }
    }

    fn why_not(&self, job: JobId) -> WaitReason {
        if self.pool().has_enough(self.need(job)) {
            WaitReason::Fragmented
        } else {
            WaitReason::NoCapacity
        }
    }
}
