//! The scheduler's parts, and the moves of a job that several of them must agree on.

use std::sync::Arc;

use super::delayed::{Delayed, Due};
use super::jobs::{JobRecord, Jobs};
use super::parts::Parts;
use super::policy::interface::{Cluster, Facts, Journal, Observed, PolicyInputs, Setup, Tenancy};
use super::policy::placement::Placer;
use super::policy::preemption::{PREEMPTIONS, Preemption};
use super::policy::roles::Roles;
use super::quota::{Claim, Organisations, Quotas, Reading};
use super::ranking::Ranking;
use super::resources::{HostMask, Place, Pool, Request, unreserved_for_good};
use super::running::{Run, Running};
use super::waiting::{
    CulpritLog, Culprits, Group, GroupId, Lane, WaitClocks, WaitQueue, WaitReason, Waits,
};
use crate::base::error::Result;
use crate::base::events::Budget;
use crate::base::ids::JobId;
use crate::base::random::Key;
use crate::base::units::Time;
use crate::topology::HostSet;

pub(super) struct State {
    pub jobs: Jobs,
    pub queue: WaitQueue,
    pub clocks: WaitClocks,
    pub ranking: Ranking,
    pub running: Running,
    pub placer: Placer,
    pub pool: Pool,
    pub quotas: Quotas,
    pub preemption: Preemption,
    culprits: CulpritLog,
    delayed: Delayed,
    parts: Parts,
    known: PolicyInputs,
    /// The jobs that have joined the queue for the present pass.
    arrived: Vec<JobId>,
    requeue_delay: Time,
}

/// A run that has ended, with all that [`State::reinstate`] needs.
pub(super) struct Stopped {
    pub run: Run,
    record_before: JobRecord,
}

impl State {
    pub fn new(
        idle: Pool,
        Setup { settings: policy, .. }: &Setup<'_>,
        roles: &mut Roles,
        organisations: &Arc<Organisations>,
        known: PolicyInputs,
    ) -> Result<Self> {
        let preemption = *PREEMPTIONS.find(&policy.preemption)?;
        let reads_claims = roles.backfill.reads_users() || preemption != Preemption::None;
        let reading = match roles.order.abilities().reading {
            Reading::Nothing if roles.is_watched => Reading::Usage,
            own => own,
        };
        let job_count = organisations.owners.len();
        Ok(Self {
            jobs: Jobs::new(job_count, policy.preemption_cost),
            queue: WaitQueue::default(),
            clocks: WaitClocks::new(job_count),
            culprits: CulpritLog::new(job_count, idle.cluster().hosts().len()),
            quotas: Quotas::new(organisations.clone(), policy, reading, reads_claims)?,
            ranking: Ranking::new(roles.order.clone(), roles.formula.take(), job_count),
            running: Running::new(job_count),
            placer: Placer::new(roles.placement.clone()),
            pool: idle,
            preemption,
            delayed: Delayed::default(),
            parts: Parts::default(),
            known,
            arrived: Vec::new(),
            requeue_delay: policy.requeue_delay,
        })
    }

    pub fn now(&self) -> Time {
        self.clocks.now()
    }

    pub fn group(&self, job: JobId) -> &Group {
        self.queue.group(self.jobs[job].group)
    }

    pub fn lane(&self, job: JobId) -> &Lane {
        self.queue.lane(self.group(job))
    }

    /// Whether `policy.preemption` lets `job` stop one that is `running`.
    pub fn may_preempt(&self, job: JobId, running: JobId) -> bool {
        let (waiting, running) = (self.claim(job), self.claim(running));
        self.preemption.allows(waiting, running, self.pool.queues())
            && !self.quotas.shields(running, waiting)
    }

    pub fn request(&self, job: JobId) -> &Request {
        &self.group(job).request
    }

    pub fn claim(&self, job: JobId) -> &Claim {
        &self.group(job).claim
    }

    pub fn arrived(&self) -> &[JobId] {
        &self.arrived
    }

    pub fn observed(&mut self) -> &mut Observed {
        &mut self.known.observed
    }

    pub fn journal(&self) -> &Journal {
        &self.known.journal
    }

    pub fn waits(&self, job: JobId) -> (Waits, Culprits) {
        let (waits, hold) = self.clocks.read(self.parts.queueing_for(job), &self.queue);
        (waits, self.culprits.of(job, hold))
    }

    pub fn stranded_by(&self, job: JobId) -> Option<WaitReason> {
        self.group(self.parts.queueing_for(job)).stranded_by
    }

    pub fn facts(&self) -> Facts<'_> {
        let Self { jobs, running, queue, clocks, placer, quotas, pool, known, .. } = self;
        Facts { jobs, running, queue, clocks, placer, quotas, pool, known, now: self.now() }
    }

    pub fn ranking_with_facts(&mut self) -> (&mut Ranking, Facts<'_>) {
        let Self { jobs, running, queue, quotas, pool, known, clocks, placer, ranking, .. } = self;
        (
            ranking,
            Facts { jobs, running, queue, clocks, placer, quotas, pool, known, now: clocks.now() },
        )
    }

    /// Where the placement policy would put `job`, if `pool` were what is free. With `open`, it may
    /// have only those hosts.
    pub fn place(&self, job: JobId, pool: &Pool, open: Option<&HostMask>) -> Option<Place> {
        let (group, facts) = (self.group(job), &self.facts());
        // A look at a few hosts takes about as long as a packet's hop.
        self.known.journal.spend(Budget::EVENT + pool.hosts().len() as u64 / 4);
        let (key, view) = (self.jobs[job].key, Cluster { facts }.job(job));
        self.placer.choose((&group.request, group.largest_host), pool, open, key, Some(view))
    }

    /// Takes a running job's place out of the pool.
    pub fn take_place(&mut self, job: JobId) {
        self.pool.take(&self.queue.group(self.jobs[job].group).request, self.running.place(job));
    }

    /// Gives a running job's place back to the pool. The job has not stopped, and may take it again.
    pub fn give_place(&mut self, job: JobId) {
        self.pool.give(&self.queue.group(self.jobs[job].group).request, self.running.place(job));
    }

    /// Counts a running job again in what its organisation holds.
    pub fn occupy_quota(&mut self, job: JobId) {
        let queued = &self.queue.group(self.jobs[job].group).claim;
        self.quotas.occupy(self.running.claim(job).unwrap_or(queued));
    }

    /// Leaves a running job out of what its organisation holds, to see what its stopping would allow.
    pub fn vacate_quota(&mut self, job: JobId) {
        let queued = &self.queue.group(self.jobs[job].group).claim;
        self.quotas.vacate(self.running.claim(job).unwrap_or(queued));
    }

    /// Puts a new job behind its equals, and with it any parts that it queues for.
    pub fn rank_arrival(&mut self, job: JobId) {
        for part in [job].into_iter().chain(self.parts.later(job).to_vec()) {
            let (ranking, facts) = self.ranking_with_facts();
            ranking.rank_arrival(part, &facts);
        }
    }

    /// Ranks and queues the present pass's new jobs, and empties `arrivals`.
    pub fn admit(&mut self, arrivals: &mut Vec<JobId>) {
        for &job in &*arrivals {
            self.rank_arrival(job);
            self.enqueue(job);
        }
        std::mem::swap(&mut self.arrived, arrivals);
        arrivals.clear();
    }

    /// Reads the progress of the training jobs that a policy can see, and ranks the running jobs. Their
    /// ranks matter only against a job that waits, or for the order that demotions leave.
    pub fn rank_running(
        &mut self,
        now: Time,
        has_arrivals: bool,
        share_done: &dyn Fn(JobId) -> f64,
    ) {
        let has_waiting = !self.queue.is_empty() || self.queue.has_parked() || has_arrivals;
        let ranks_matter =
            self.ranking.is_preemptive() && (has_waiting || now >= self.ranking.next_demotion());
        let ranked = if ranks_matter { self.ranking.running() } else { &[] };
        for job in ranked.iter().chain(self.known.observed.jobs.keys()) {
            if self.jobs[*job].length.trains {
                self.jobs[*job].share_done = share_done(*job);
            }
        }
        if ranks_matter {
            let (ranking, facts) = self.ranking_with_facts();
            ranking.rank_running(&facts);
        }
    }

    /// Ranks the whole queue afresh, if the order needs that.
    pub fn rank_waiting(&mut self) {
        let (ranking, facts) = self.ranking_with_facts();
        for group in ranking.rank_waiting(&facts) {
            self.queue.rerank(group, |job| self.ranking.rank(job));
        }
    }

    /// After a pass, gives the groups that it left out their reasons, and notes who holds up each lane:
    /// its own first job, or else the first whose lane overlaps it.
    pub fn explain_waits(&mut self) {
        let (blocked, now) = (&self.clocks.blocked, self.now());
        self.queue.explain_holds(blocked.first().map(|(job, _)| self.jobs[*job].group));
        let group = |job: &JobId| self.queue.group(self.jobs[*job].group);
        let fronts = self.queue.lanes().iter().enumerate().map(|(id, lane)| {
            let mut jobs = blocked.iter().map(|(job, _)| *job);
            let own = jobs.clone().find(|job| group(job).lane.0 == id);
            own.or_else(|| {
                jobs.find(|job| !self.queue.lane(group(job)).hosts.is_disjoint(&lane.hosts))
            })
        });
        self.culprits.record_fronts(fronts, now);
    }

    pub fn enqueue(&mut self, job: JobId) {
        let JobRecord { group, stopped_by, .. } = self.jobs[job];
        let (ranking, facts) = self.ranking_with_facts();
        ranking.bound(job, &facts);
        self.clocks.join(job, group, stopped_by, &self.queue);
        self.queue.insert(group, self.ranking.rank(job), job, self.jobs.estimate_left(job));
    }

    /// Frees what is kept of a job that has ended.
    pub fn forget(&mut self, job: JobId) {
        self.jobs.forget(job);
        self.clocks.forget(job);
        self.culprits.forget(job);
        self.ranking.forget(job);
    }

    /// Keeps a job that has been preempted out of the queue for a while.
    pub fn requeue_later(&mut self, job: JobId) {
        let until = self.now() + self.requeue_delay;
        self.jobs[job].queued = (until, Time::ZERO);
        self.clocks.delay(job, WaitReason::Preempted);
        self.delayed.insert(until, job, Due::Queue);
    }

    /// Forgets a job that has been preempted, and will not run again.
    pub fn cancel(&mut self, job: JobId) {
        self.delayed.remove(self.jobs[job].queued.0, job);
        self.clocks.leave(job, &self.queue);
    }

    /// Keeps a new job out of the queue until the `start` that its trace recorded.
    pub fn appoint(&mut self, job: JobId, start: Time, hosts: Option<HostSet>, now: Time) {
        self.clocks.advance(now, &mut self.queue);
        self.clocks.delay(job, WaitReason::Recorded);
        self.delayed.insert(start, job, Due::Start(hosts));
    }

    /// When the first job that is kept out of the queue is due.
    pub fn next_due(&self) -> Time {
        self.delayed.next_time()
    }

    pub fn pop_due(&mut self, now: Time) -> Option<(JobId, Due)> {
        self.delayed.pop_until(now)
    }

    /// Makes `first` queue in the group `whole`, for itself and its `later` parts.
    pub fn tie_parts(&mut self, first: JobId, whole: GroupId, later: Vec<JobId>) {
        let own_group = std::mem::replace(&mut self.jobs[first].group, whole);
        self.parts.insert(first, own_group, later);
    }

    /// Gives `first` its own group back and returns its later parts, if it has queued for any.
    pub fn untie_parts(&mut self, first: JobId) -> Option<Vec<JobId>> {
        let (own_group, later) = self.parts.take(first)?;
        self.jobs[first].group = own_group;
        Some(later)
    }

    pub fn dequeue(&mut self, job: JobId) {
        self.clocks.leave(job, &self.queue);
        self.queue.remove(self.jobs[job].group, self.ranking.rank(job));
    }

    /// Brings the queue up to date with the quotas: budgets filter it, and the rest mark its groups.
    pub fn apply_quotas(&mut self) {
        if !self.quotas.has_limits() {
            return;
        }
        for id in self.queue.in_use() {
            let group = self.queue.group_mut(id);
            group.verdict = self.quotas.verdict(&group.claim);
            let Some((longest, hold)) = self.quotas.affordable(&group.claim) else { continue };
            while let Some(job) = self.queue.group(id).longer_than(longest) {
                self.dequeue(job);
                self.clocks.park(job, hold);
                self.queue.park(id, job, self.jobs.estimate_left(job));
            }
            while let Some(job) = self.queue.unpark(id, longest) {
                self.enqueue(job);
            }
        }
    }

    /// Marks the groups that could not run on what is alive and not drained for good, even if it were
    /// as free as `idle`.
    pub fn find_stranded(&mut self, idle: &Pool) {
        let (alive, now) = (idle.with_failures_of(&self.pool), self.now());
        for group in self.queue.groups_mut() {
            let (shape, key) = ((&group.request, group.largest_host), Key::default());
            let is_stranded = |open: Option<&HostMask>| {
                self.placer.choose(shape, &alive, open, key, None).is_none()
            };
            group.stranded_by = match unreserved_for_good(&alive, &group.request, now) {
                _ if alive.has_failures() && is_stranded(None) => Some(WaitReason::Failure),
                Some(open) if is_stranded(Some(&open)) => Some(WaitReason::Reservation),
                _ => None,
            };
        }
    }

    /// Starts a job that is not in the queue.
    pub fn start(&mut self, job: JobId, mut place: Place) {
        let group = self.queue.group(self.jobs[job].group);
        self.placer.tell(Tenancy::Started, &group.request, &place.shares);
        place.shares.sort();
        self.pool.take(&group.request, &place);
        let is_first = self.jobs[job].stopped_by.is_none();
        let claim =
            group.claim.as_placed(&group.request.partitions, &place, &self.pool).map(Box::new);
        let charge = self.quotas.start(
            claim.as_deref().unwrap_or(&group.claim),
            self.jobs.estimate_left(job),
            is_first,
        );
        self.jobs[job].progress_from = self.now() + self.jobs.restart_time(job);
        let expected_end = self.jobs[job].expected_end();
        self.running.insert(job, Run { place, charge, claim, start: self.now(), expected_end });
    }

    /// Names those who made a job wait, if the run that it has just begun is its first.
    pub fn blame_first_wait(&mut self, job: JobId) {
        if self.jobs[job].stopped_by.is_none() {
            let wait = self.jobs[job].submit..self.now();
            let (lane, shares) = (self.group(job).lane, &self.running.place(job).shares);
            self.culprits.record_start(job, lane, shares, wait);
        }
    }

    /// Moves a running job to `place`, without stopping it.
    pub fn relocate(&mut self, job: JobId, place: Place) {
        let request = &self.queue.group(self.jobs[job].group).request;
        let old = self.running.place(job);
        self.pool.give(request, old);
        self.placer.tell(Tenancy::Stopped, request, &old.shares);
        self.placer.tell(Tenancy::Started, request, &place.shares);
        self.pool.take(request, &place);
        *self.running.place_mut(job) = place;
    }

    /// Undoes a start of this instant, whose place has been given back.
    pub fn withdraw(&mut self, job: JobId) {
        let (run, group) = (self.running.remove(job), self.queue.group(self.jobs[job].group));
        self.placer.tell(Tenancy::Stopped, &group.request, &run.place.shares);
        self.quotas.withdraw(
            run.claim.as_deref().unwrap_or(&group.claim),
            run.charge,
            self.jobs[job].stopped_by.is_none(),
        );
    }

    /// Ends a run whose place has been given back.
    pub fn stop(&mut self, job: JobId, now: Time) -> Stopped {
        let (run, record_before) = (self.running.remove(job), self.jobs[job]);
        let group = self.queue.group(record_before.group);
        self.placer.tell(Tenancy::Stopped, &group.request, &run.place.shares);
        self.quotas.stop(run.claim.as_deref().unwrap_or(&group.claim), run.charge);
        self.ranking.remove_running(job);
        let record = &mut self.jobs[job];
        record.ran = record.ran_by(now);
        (record.progress_from, record.stopped_by) = (now, Some(WaitReason::Preempted));
        Stopped { run, record_before }
    }

    /// Ends a run for good, or until its job is queued again, and frees its place.
    pub fn finish(&mut self, job: JobId, now: Time) {
        self.quotas.advance(now);
        self.give_place(job);
        let Stopped { run, .. } = self.stop(job, now);
        self.culprits.record_leave(job, &run.place.shares, run.start..now);
    }

    /// Notes that `job` held the place of its `run` until `evictor` took it.
    pub fn blame_eviction(&mut self, job: JobId, run: &Run, evictor: JobId) {
        self.culprits.record_leave(job, &run.place.shares, run.start..self.now());
        self.culprits.record_eviction(job, evictor);
    }

    /// Undoes a stop of this instant. The job's place must still be free.
    pub fn reinstate(&mut self, job: JobId, Stopped { run, record_before }: Stopped) {
        let group = self.queue.group(record_before.group);
        self.placer.tell(Tenancy::Reinstated, &group.request, &run.place.shares);
        self.pool.take(&group.request, &run.place);
        self.quotas.reinstate(run.claim.as_deref().unwrap_or(&group.claim), run.charge);
        self.ranking.insert_running(job);
        self.running.insert(job, run);
        self.jobs[job] = record_before;
    }
}
