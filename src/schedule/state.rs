//! What the scheduler knows of every job, and the moves between waiting and running.

use std::collections::BTreeSet;

use super::line::{GroupId, Line, Rank};
use super::need::Need;
use super::pass::Pass;
use super::placement::Placement;
use super::pool::{Pool, Shares};
use super::waits::{WaitReason, Waits};
use crate::ids::JobId;
use crate::random::Key;
use crate::units::Time;

pub(super) struct State {
    pub placement: Box<dyn Placement>,
    pub preemption_cost: Time,
    pub pool: Pool,
    pub line: Line,
    /// By job.
    pub entries: Vec<Entry>,
    /// Running jobs by rank, as of the present pass. Empty unless the order is preemptive.
    pub ranked: Vec<JobId>,
    /// Of running jobs.
    pub expected_ends: BTreeSet<(Time, JobId)>,
    /// The job at the front that could not start, which has a reason of its own.
    pub blocked: Option<(JobId, WaitReason)>,
}

/// What the scheduler is told of a job's length.
#[derive(Clone, Copy, Default)]
pub(crate) struct Length {
    pub estimate: Time,
    /// Its duration, or the compute time of a job that trains.
    pub whole: Time,
    /// If so, its progress is counted in iterations and not in time.
    pub trains: bool,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub key: Key,
    pub length: Length,
    pub group: GroupId,
    /// Its place among all arrivals.
    pub arrival: i64,
    pub rank: Rank,
    /// When its rank next changes while it runs, if the order says.
    pub demotion: Option<Time>,
    /// In its earlier runs, not counting restarts.
    ran: Time,
    /// When its present run began to make progress.
    since: Time,
    pub shares: Shares,
    was_preempted: bool,
    waits: Waits,
    /// Its group's clock when it joined the line, while it is in it.
    joined_at: Option<Waits>,
}

impl Entry {
    pub fn new(key: Key, length: Length, group: GroupId) -> Self {
        Self { key: key.named("placement"), length, group, ..Self::default() }
    }

    /// For a running job.
    pub fn ran_by(&self, now: Time) -> Time {
        self.ran + now.since(self.since)
    }

    pub fn progress_resumes(&self, now: Time) -> Time {
        now.max(self.since)
    }
}

impl State {
    pub fn entry(&self, job: JobId) -> &Entry {
        &self.entries[job.index()]
    }

    pub fn need(&self, job: JobId) -> &Need {
        &self.line.group(self.entry(job).group).need
    }

    /// For a waiting job: how long it is expected to hold what it gets.
    pub fn estimate_left(&self, job: JobId) -> Time {
        let entry = self.entry(job);
        self.restart_time(job) + entry.length.estimate.since(entry.ran).max(Pass::ANY_MOMENT)
    }

    pub fn restart_time(&self, job: JobId) -> Time {
        if self.entry(job).was_preempted { self.preemption_cost } else { Time::ZERO }
    }

    pub fn place(&self, job: JobId, pool: &Pool) -> Option<Shares> {
        let (entry, group) = (self.entry(job), self.line.group(self.entry(job).group));
        choose(&*self.placement, &group.need, group.largest_host, pool, entry.key)
    }

    pub fn take(&mut self, job: JobId) {
        let entry = &self.entries[job.index()];
        self.pool.take(&self.line.group(entry.group).need, &entry.shares);
    }

    pub fn give(&mut self, job: JobId) {
        let entry = &self.entries[job.index()];
        self.pool.give(&self.line.group(entry.group).need, &entry.shares);
    }

    pub fn join_line(&mut self, job: JobId) {
        let estimate = self.estimate_left(job);
        let entry = &mut self.entries[job.index()];
        entry.joined_at = Some(self.line.group(entry.group).clock);
        self.line.insert(entry.group, entry.rank, job, estimate);
    }

    pub fn leave_line(&mut self, job: JobId) {
        let waits = self.waits(job);
        let entry = &mut self.entries[job.index()];
        (entry.waits, entry.joined_at) = (waits, None);
        self.line.remove(entry.group, entry.rank);
    }

    pub fn begin(&mut self, job: JobId, mut shares: Shares, now: Time) {
        if self.need(job).place.is_empty() {
            self.placement.commit(&shares, &self.pool.cluster);
        }
        shares.sort_unstable();
        let since = now + self.restart_time(job);
        let entry = &mut self.entries[job.index()];
        (entry.shares, entry.since, entry.demotion) = (shares, since, None);
        self.expected_ends.insert((self.expected_end(job), job));
        self.take(job);
    }

    fn expected_end(&self, job: JobId) -> Time {
        let entry = self.entry(job);
        entry.since + entry.length.estimate.since(entry.ran)
    }

    /// Ends a run whose resources have been given back.
    pub fn stop(&mut self, job: JobId, now: Time) {
        if self.need(job).place.is_empty() {
            self.placement.release(&self.entries[job.index()].shares, &self.pool.cluster);
        }
        self.expected_ends.remove(&(self.expected_end(job), job));
        let entry = &mut self.entries[job.index()];
        (entry.ran, entry.was_preempted, entry.shares) = (entry.ran_by(now), true, Shares::new());
    }

    /// Books `elapsed` to the reasons that the last pass gave.
    pub fn tick(&mut self, elapsed: Time) {
        self.line.tick(elapsed);
        let Some((job, reason)) = self.blocked else { return };
        let entry = &mut self.entries[job.index()];
        if let Some(joined_at) = entry.joined_at.as_mut().filter(|_| !entry.was_preempted) {
            joined_at.add(self.line.group(entry.group).reason, elapsed);
            entry.waits.add(reason, elapsed);
        }
    }

    /// Up to the last tick.
    pub fn waits(&self, job: JobId) -> Waits {
        let entry = self.entry(job);
        let mut waits = entry.waits;
        let in_line =
            entry.joined_at.map(|joined_at| self.line.group(entry.group).clock.since(joined_at));
        for (reason, time) in in_line.into_iter().flat_map(Waits::iter) {
            waits.add(if entry.was_preempted { WaitReason::Preempted } else { reason }, time);
        }
        waits
    }
}

pub(super) fn choose(
    placement: &dyn Placement,
    need: &Need,
    largest_host: u32,
    pool: &Pool,
    key: Key,
) -> Option<Shares> {
    if !pool.has_enough(need) {
        return None;
    }
    if !need.place.is_empty() {
        return pool.holds(need, &need.place).then(|| need.place.clone());
    }
    let room = pool.room(need, largest_host);
    room.has_free(need.units).then(|| placement.place(need.units, &room, key))?
}
