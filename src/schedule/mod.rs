//! Who runs where. It knows nothing of tensors.
//!
//! An order ranks the jobs, a backfill rule walks them in a [`Pass`], and a placement policy
//! chooses hosts.

pub(crate) mod backfill;
mod indices;
mod line;
mod need;
mod pass;
pub(crate) mod placement;
mod pool;
pub(crate) mod queue;
mod ranking;
mod state;
mod waits;

use std::collections::BTreeMap;
use std::sync::Arc;

use backfill::{BACKFILLS, Rule};
pub(crate) use indices::Allocation;
use indices::Indices;
use line::GroupId;
use need::Need;
use pass::Pass;
use pool::Pool;
pub(crate) use pool::Shares;
use ranking::Ranking;
pub(crate) use state::Length;
use state::{Entry, State, choose};
pub use waits::WaitReason;
pub(crate) use waits::Waits;

use crate::cluster::Cluster;
use crate::error::Result;
use crate::ids::JobId;
use crate::random::Key;
use crate::scenario::Policy;
use crate::units::{Bytes, Time};
use crate::workload::Job;

pub(crate) struct Scheduler {
    ranking: Ranking,
    rule: Box<dyn Rule>,
    placement_name: String,
    state: State,
    indices: Indices,
    /// The cluster with nothing running.
    idle: Pool,
    /// Each need's group in the line, or why it can never be met.
    groups: BTreeMap<Need, Result<GroupId, String>>,
    /// Since the last pass.
    arrivals: Vec<JobId>,
    has_completions: bool,
    /// Waiting times are booked up to here.
    booked_until: Time,
    next_demotion: Time,
}

/// What a pass decided. A job that moves to other hosts is in both lists.
pub(crate) struct Decisions {
    pub preempted: Vec<JobId>,
    pub started: Vec<JobId>,
}

impl Scheduler {
    pub fn new(cluster: &Arc<Cluster>, policy: &Policy, job_count: usize) -> Result<Self> {
        let queue = queue::QUEUES.find(&policy.queue)?;
        let rule =
            policy.backfill.as_ref().map_or(Ok(&queue.backfill), |name| BACKFILLS.find(name))?;
        let idle = Pool::idle(cluster.clone());
        let state = State {
            placement: placement::PLACEMENTS.find(&policy.placement)?(policy),
            preemption_cost: policy.preemption_cost,
            pool: idle.clone(),
            line: Default::default(),
            entries: vec![Entry::default(); job_count],
            ranked: Vec::new(),
            expected_ends: Default::default(),
            blocked: None,
        };
        Ok(Self {
            ranking: Ranking::new((queue.order)(policy)),
            rule: rule(),
            placement_name: policy.placement.clone(),
            state,
            indices: Indices::new(cluster.hosts().len()),
            idle,
            groups: BTreeMap::new(),
            arrivals: Vec::new(),
            has_completions: false,
            booked_until: Time::ZERO,
            next_demotion: Time::NEVER,
        })
    }

    /// Queues a job for the next pass, or says why it could never run.
    pub fn submit(&mut self, id: JobId, job: &Job, length: Length, key: Key) -> Result<(), String> {
        let need = Need::of(job, &self.idle.cluster);
        if !self.groups.contains_key(&need) {
            let group = match self.preview(job, key) {
                Some(_) => {
                    Ok(self.state.line.add_group(need.clone(), self.idle.largest_host(&need)))
                }
                None => Err(self.why_never(&need)),
            };
            self.groups.insert(need.clone(), group);
        }
        self.state.entries[id.index()] = Entry::new(key, length, self.groups[&need].clone()?);
        self.arrivals.push(id);
        Ok(())
    }

    fn why_never(&self, need: &Need) -> String {
        let cluster = &self.idle.cluster;
        let whole = |each: u64| u128::from(each) * cluster.hosts().len() as u128;
        let (cpus, memory) =
            (whole(cluster.cpus.unwrap_or(0).into()), whole(cluster.memory.unwrap_or_default().0));
        let short =
            need.place.iter().find(|(host, gpus)| cluster.hosts()[host.index()].gpus < *gpus);
        if let Some((host, gpus)) = short {
            format!(
                "it asks for {gpus} GPUs on host {}, which has {}",
                host.0,
                cluster.hosts()[host.index()].gpus
            )
        } else if u64::from(need.gpus) > cluster.total_gpus() {
            format!(
                "it needs {} GPUs, and the whole cluster has {}",
                need.gpus,
                cluster.total_gpus()
            )
        } else if u128::from(need.cpus) > cpus {
            format!("it needs {} cores, and the whole cluster has {cpus}", need.cpus)
        } else if u128::from(need.memory) > memory {
            format!(
                "it needs {} of memory, which is more than the whole cluster has",
                Bytes(need.memory)
            )
        } else if !need.place.is_empty() || !self.idle.room(need, 0).has_free(need.units) {
            "its hosts cannot have the cores and memory that go with each share of it".to_owned()
        } else {
            format!(
                "{} placement cannot put it on this cluster, even when it is idle",
                self.placement_name
            )
        }
    }

    /// Starts and preempts what the policies say. `share_done` gives a training job's progress.
    pub fn pass(&mut self, now: Time, share_done: &dyn Fn(JobId) -> f64) -> Decisions {
        self.book_waits(now);
        let (state, ranking) = (&mut self.state, &mut self.ranking);
        state.blocked = None;
        let is_preemptive = ranking.order.is_preemptive();
        // Ranks matter only against a job that waits, or for the order that demotions leave.
        if is_preemptive
            && (!state.line.is_empty() || !self.arrivals.is_empty() || now >= self.next_demotion)
        {
            ranking.rank_running(state, now, share_done);
        }
        for job in self.arrivals.drain(..) {
            ranking.rank_arrival(state, job);
            state.join_line(job);
        }
        let mut pass =
            Pass::new(state, now, std::mem::take(&mut self.has_completions), is_preemptive);
        self.rule.schedule(&mut pass);
        let (preempted, started) = pass.end();
        for job in preempted.iter().filter(|job| !started.contains(job)) {
            state.join_line(*job);
        }
        if is_preemptive {
            started.iter().for_each(|job| ranking.add_running(state, *job, now, share_done));
            let demotions = state.ranked.iter().filter_map(|job| state.entry(*job).demotion);
            self.next_demotion = demotions.min().unwrap_or(Time::NEVER);
        }
        Decisions { preempted, started }
    }

    /// When a pass is due even if no job arrives or finishes.
    pub fn next_pass(&self) -> Time {
        self.next_demotion.min(self.rule.next_pass())
    }

    /// The GPUs of a job that has started, and how long it takes to restart on them. Those of the
    /// jobs that the same pass preempted must have been freed.
    pub fn allocate(&mut self, job: JobId) -> (Allocation, Time) {
        let allocation =
            self.indices.take(&self.state.entry(job).shares, self.state.need(job).gpus > 0);
        (allocation, self.state.restart_time(job))
    }

    pub fn free(&mut self, allocation: &Allocation) {
        self.indices.release(allocation);
    }

    pub fn finish(&mut self, job: JobId, now: Time) {
        self.state.give(job);
        self.state.stop(job, now);
        self.state.ranked.retain(|other| *other != job);
        self.has_completions = true;
    }

    /// Brings [`Self::waits`] up to `now`.
    pub fn book_waits(&mut self, now: Time) {
        self.state.tick(now - std::mem::replace(&mut self.booked_until, now));
    }

    pub fn waits(&self, job: JobId) -> Waits {
        self.state.waits(job)
    }

    /// Where `gpus` would go on the idle cluster, packed as tightly as it allows.
    pub fn tightest(&self, gpus: u32) -> Shares {
        let mut shares = placement::pack(gpus, &self.idle.room(&Need::gpus_alone(gpus), 0));
        shares.sort_unstable();
        shares
    }

    /// Where a job might go on the idle cluster. `None` if it could never run.
    pub fn preview(&self, job: &Job, key: Key) -> Option<Shares> {
        let need = Need::of(job, &self.idle.cluster);
        let mut shares =
            choose(&*self.state.placement, &need, self.idle.largest_host(&need), &self.idle, key)?;
        shares.sort_unstable();
        Some(shares)
    }
}
