//! Who runs where. It knows nothing of tensors.

pub(crate) mod placement;
mod pool;
pub(crate) mod queue;
mod waits;

use std::collections::BTreeMap;
use std::sync::Arc;

use placement::Placement;
use pool::Pool;
pub(crate) use pool::{Allocation, Shares};
use queue::Queue;
pub use waits::WaitReason;
use waits::Waits;

use crate::cluster::Cluster;
use crate::error::Result;
use crate::ids::JobId;
use crate::random::Key;
use crate::scenario::Policy;
use crate::units::Time;
use crate::workload::Job;

pub(crate) struct Scheduler {
    queue: Box<dyn Queue>,
    placement: Box<dyn Placement>,
    placement_name: String,
    pool: Pool,
    /// The cluster with nothing running, and which job sizes the placement policy can put on it.
    idle: Pool,
    fits_when_idle: BTreeMap<u32, bool>,
    /// By job.
    waits: Vec<Waits>,
}

/// One scheduling pass, as a queue policy sees it.
pub(crate) struct Pass<'a> {
    now: Time,
    jobs: &'a [Job],
    keys: &'a [Key],
    placement: &'a mut dyn Placement,
    pool: &'a mut Pool,
    waits: &'a mut [Waits],
    started: Vec<(JobId, Allocation)>,
}

impl Scheduler {
    pub fn new(cluster: &Arc<Cluster>, policy: &Policy, job_count: usize) -> Result<Self> {
        Ok(Self {
            queue: queue::QUEUES.find(&policy.queue)?(),
            placement: placement::PLACEMENTS.find(&policy.placement)?(policy),
            placement_name: policy.placement.clone(),
            pool: Pool::idle(cluster.clone()),
            idle: Pool::idle(cluster.clone()),
            fits_when_idle: BTreeMap::new(),
            waits: vec![Waits::default(); job_count],
        })
    }

    /// Queues a job, or says why it could never run.
    pub fn submit(&mut self, now: Time, id: JobId, job: &Job) -> Result<(), String> {
        self.check_can_ever_run(job)?;
        self.waits[id.index()].set(now, Some(WaitReason::BehindAnotherJob));
        self.queue.add(id);
        Ok(())
    }

    fn check_can_ever_run(&mut self, job: &Job) -> Result<(), String> {
        let (idle, gpus) = (&self.idle, job.gpus);
        if let Some((host, wanted)) =
            job.place.iter().find(|(host, wanted)| idle.free(*host) < *wanted)
        {
            return Err(format!(
                "it asks for {wanted} GPUs on host {}, which has {}",
                host.0,
                idle.free(*host)
            ));
        }
        if !idle.has_free(gpus) {
            return Err(format!(
                "it needs {gpus} GPUs, and the whole cluster has {}",
                idle.cluster.total_gpus()
            ));
        }
        let fits = || self.placement.fits(gpus, idle);
        if job.place.is_empty() && !*self.fits_when_idle.entry(gpus).or_insert_with(fits) {
            return Err(format!(
                "{} placement cannot put {gpus} GPUs on this cluster, even when it is idle",
                self.placement_name
            ));
        }
        Ok(())
    }

    /// Starts what the policies allow. `keys` are the jobs' random keys.
    pub fn pass(&mut self, now: Time, jobs: &[Job], keys: &[Key]) -> Vec<(JobId, Allocation)> {
        let (placement, pool, waits) = (&mut *self.placement, &mut self.pool, &mut self.waits);
        let mut pass = Pass { now, jobs, keys, placement, pool, waits, started: Vec::new() };
        self.queue.schedule(&mut pass);
        pass.started
    }

    pub fn release(&mut self, allocation: &Allocation) {
        self.pool.release(allocation);
    }

    pub fn waits(&self, now: Time, id: JobId) -> Vec<(WaitReason, Time)> {
        self.waits[id.index()].totals(now)
    }

    /// Where `gpus` would go on the idle cluster, packed as tightly as it allows.
    pub fn tightest(&self, gpus: u32) -> Shares {
        let mut shares = placement::pack(gpus, &self.idle);
        shares.sort_unstable();
        shares
    }

    /// Where a job might go on the idle cluster, for estimates. `None` if it could never run.
    pub fn preview(&self, policy: &Policy, job: &Job, key: Key) -> Option<Shares> {
        let mut placement = placement::PLACEMENTS.find(&policy.placement).ok()?(policy);
        let mut shares = choose(job, key, &mut *placement, &self.idle)?;
        shares.sort_unstable();
        Some(shares)
    }
}

impl Pass<'_> {
    /// Starts a waiting job if it can be placed, and otherwise notes why not.
    pub fn try_start(&mut self, id: JobId) -> bool {
        let job = &self.jobs[id.index()];
        let Some(shares) = choose(job, self.keys[id.index()], self.placement, self.pool) else {
            let reason = if self.pool.has_free(job.gpus) {
                WaitReason::Fragmented
            } else {
                WaitReason::NoCapacity
            };
            self.waits[id.index()].set(self.now, Some(reason));
            return false;
        };
        self.waits[id.index()].set(self.now, None);
        self.started.push((id, self.pool.take(shares)));
        true
    }
}

fn choose(job: &Job, key: Key, placement: &mut dyn Placement, pool: &Pool) -> Option<Shares> {
    if job.place.is_empty() {
        let fits = placement.fits(job.gpus, pool);
        fits.then(|| placement.place(job.gpus, pool, &mut key.named("placement").stream()))
    } else {
        job.place.iter().all(|(host, gpus)| pool.free(*host) >= *gpus).then(|| job.place.clone())
    }
}
