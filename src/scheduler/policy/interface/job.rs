//! A policy's view of one job.

use super::abilities::Foresight;
use super::cluster::{Cluster, Host, Link, Owner};
use super::facts::{Cycle, Facts, Training};
use crate::base::ids::{HostId, JobId};
use crate::base::units::Time;
use crate::scheduler::jobs::JobRecord;
use crate::scheduler::quota::Claim;
use crate::scheduler::resources::Request;
use crate::workload;

/// A job that has been submitted. Times are in seconds.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub(crate) id: JobId,
    pub(crate) facts: &'a Facts<'a>,
}

impl<'a> Job<'a> {
    /// Its position in the report's jobs.
    pub fn id(self) -> JobId {
        self.id
    }

    /// Its name, which need not be unique.
    pub fn name(self) -> &'a str {
        &self.given().name
    }

    /// The model that it trains.
    pub fn model(self) -> Option<&'a str> {
        Some(&self.given().work.model()?.name)
    }

    /// Its organisation.
    pub fn owner(self) -> Owner<'a> {
        Owner { id: self.facts.quotas.tree().owners[self.id.index()], facts: self.facts }
    }

    /// Who submitted it.
    pub fn user(self) -> Option<&'a str> {
        self.given().user.as_deref()
    }

    /// Its partition, or the first of several.
    pub fn partition(self) -> Option<&'a str> {
        Some(&self.facts.pool.queues().partition(*self.given().partitions().first()?).given.name)
    }

    /// Its `priority` in the scenario or the trace.
    pub fn priority(self) -> i32 {
        self.given().priority
    }

    /// The GPUs that it asks for.
    pub fn gpus(self) -> u32 {
        self.given().gpus
    }

    /// The cores that it asks for.
    pub fn cpus(self) -> u32 {
        self.given().cpus
    }

    /// The memory that it asks for.
    pub fn memory_gib(self) -> f64 {
        self.given().memory.gibibytes()
    }

    /// Its GPUs, or its cores if it has none.
    pub fn size(self) -> u32 {
        self.request().units
    }

    /// When it joined the queue.
    pub fn submit_s(self) -> f64 {
        self.record().submit.seconds()
    }

    /// What the scheduler is told of its whole length.
    pub fn estimate_s(self) -> f64 {
        self.facts.known.journal.note(Foresight::Estimates);
        self.record().length.estimate.seconds()
    }

    /// How much longer it will truly run, which no real scheduler knows. A job that trains has the
    /// compute time of its remaining iterations.
    pub fn left_s(self) -> f64 {
        self.facts.known.journal.note(Foresight::Truth);
        self.left().seconds()
    }

    /// The time since it was submitted, less the time that it has run.
    pub fn wait_s(self) -> f64 {
        self.facts.now.since(self.record().submit + self.ran()).seconds()
    }

    /// How long it has run, not counting restarts or work that it lost.
    pub fn ran_s(self) -> f64 {
        self.ran().seconds()
    }

    /// Its attained service, which is its running time times its size.
    pub fn service_s(self) -> f64 {
        (self.ran() * u64::from(self.size())).seconds()
    }

    /// Whether it holds resources.
    pub fn is_running(self) -> bool {
        !self.shares().is_empty()
    }

    /// How long it has held them since it last started, or 0.
    pub fn stint_s(self) -> f64 {
        self.facts.running.start(self.id).map_or(0.0, |it| self.facts.now.since(it).seconds())
    }

    /// Whether it is waiting, its quotas let it start, and enough is free for it.
    pub fn fits(self) -> bool {
        let Facts { pool, quotas, jobs, queue, clocks, placer, .. } = self.facts;
        let group = queue.group(self.record().group);
        clocks.is_queued(self.id)
            && quotas.admits(&group.claim, jobs.estimate_left(self.id))
            && placer.pack((&group.request, group.largest_host), pool, None).is_some()
    }

    /// The hosts that it holds.
    pub fn hosts(self) -> Vec<Host<'a>> {
        self.shares().iter().map(|(host, _)| Host::new(*host, self.facts)).collect()
    }

    /// The cables that its traffic crosses.
    pub fn links(self) -> Vec<Link<'a>> {
        let nodes = self.cycle().map(Cycle::cables).unwrap_or_default();
        nodes.into_iter().map(|node| Link { node, facts: self.facts }).collect()
    }

    /// The iterations that it has done, while it trains.
    pub fn iterations(self) -> Option<u64> {
        Some(self.training()?.iterations)
    }

    /// How long its last iteration took, among its neighbours.
    pub fn iteration_s(self) -> Option<f64> {
        self.training()?.last_iteration_s
    }

    /// How long an iteration would take in its place with no neighbours.
    pub fn alone_s(self) -> Option<f64> {
        self.cycle()?.period_s
    }

    /// How long it computes in an iteration.
    pub fn compute_s(self) -> Option<f64> {
        Some(self.cycle()?.compute_s)
    }

    /// How long an iteration's traffic keeps its worst link full.
    pub fn sending_s(self) -> Option<f64> {
        Some(self.cycle()?.sending_s())
    }

    pub(crate) fn cluster(self) -> Cluster<'a> {
        Cluster { facts: self.facts }
    }

    pub(crate) fn cycle(self) -> Option<&'a Cycle> {
        Some(&self.training()?.cycle)
    }

    #[inline]
    pub(crate) fn ran(self) -> Time {
        if self.is_running() { self.record().ran_by(self.facts.now) } else { self.record().ran }
    }

    #[inline]
    pub(crate) fn left(self) -> Time {
        let JobRecord { length, share_done, .. } = self.record();
        match length.trains {
            true if *share_done > 0.0 => length.whole.scaled(1.0 - share_done),
            true => length.whole,
            false => length.whole.since(self.ran()),
        }
    }

    /// The claim is filled in only for a policy that reads owners.
    pub(crate) fn claim(self) -> &'a Claim {
        &self.facts.queue.group(self.record().group).claim
    }

    pub(in crate::scheduler) fn record(self) -> &'a JobRecord {
        &self.facts.jobs[self.id]
    }

    fn request(self) -> &'a Request {
        &self.facts.queue.group(self.record().group).request
    }

    fn given(self) -> &'a workload::Job {
        &self.facts.known.jobs[self.id.index()]
    }

    fn shares(self) -> &'a [(HostId, u32)] {
        &self.facts.running.place(self.id).shares
    }

    fn training(self) -> Option<&'a Training> {
        self.facts.known.observed.jobs.get(&self.id)
    }
}
