//! How long a job is: what the scheduler is told, and how many iterations the job does.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assignment::Placed;
use super::baseline::Baselines;
use super::plan::Plan;
use crate::base::ids::JobId;
use crate::base::limits;
use crate::programs::Saving;
use crate::runtime::Seats;
use crate::scheduler::{Length, Scheduler};
use crate::topology::{GpuType, HostSet};
use crate::workload::Work;
use crate::workload::federation::Length as Rounds;

/// What the scheduler is told of a job's length.
pub(super) fn length(plan: &Plan, id: JobId) -> Length {
    let (job, gpu, trains) = (plan.job(id), plan.cluster.hosts()[0].gpu, plan.has_program(id));
    let as_recorded = job.work.time_without_network([gpu], job.fewest_cpus());
    let whole = match &job.work {
        Work::Iterations { model, count, .. } if trains => model.compute(gpu) * *count,
        _ => as_recorded,
    };
    let estimate = job.estimate.unwrap_or(as_recorded);
    Length { estimate, whole, trains, restart_after_failure: plan.restart_time(id) }
}

/// Whether a job with clocks has come to their end after these `iterations`, and not to its own.
pub(super) fn is_cut_short(plan: &Plan, id: JobId, iterations: u64) -> bool {
    iterations == limits::CLOCK_TICKS
        && plan.kind(id).get().saving == Saving::Attempts
        && !matches!(plan.job(id).work, Work::Iterations { count: limits::CLOCK_TICKS, .. })
}

/// A number of GPUs, the types that they are of, the hosts that the job may have, and how many it must.
type Wants = (u32, Vec<GpuType>, Option<HostSet>, Option<u32>);

/// Counts the iterations of jobs that start for the first time.
#[derive(Default)]
pub(super) struct IterationCounter {
    tightest: BTreeMap<Wants, Arc<Seats>>,
}

impl IterationCounter {
    /// A job that states a duration does as many as fill it when it is alone and tightly packed, on
    /// the type of GPU that it has been given. Zero is for a job that decides as it runs.
    pub fn count(
        &mut self,
        plan: &Plan,
        id: JobId,
        seats: &Seats,
        scheduler: &Scheduler,
        baselines: &mut Baselines,
    ) -> u64 {
        let count = match &plan.job(id).work {
            Work::Iterations { count, .. } => *count,
            Work::Filling { duration, .. } => {
                let packed = Placed::new(plan, id, self.tightest(plan, id, seats, scheduler));
                let pace = packed.and_then(|packed| baselines.pace(plan, &packed.blueprint));
                let on = |host| plan.cluster.speedup(plan.job(id).recorded_on, host).unwrap_or(1.0);
                let slowest = seats.iter().map(|(host, _)| on(*host)).reduce(f64::min);
                let duration = match slowest.unwrap_or(1.0) {
                    1.0 => *duration,
                    speedup => duration.scaled(1.0 / speedup),
                };
                pace.map_or(1, |pace| pace.iterations_filling(duration))
            }
            Work::Federated(federation) => match federation.length {
                Rounds::Rounds(count) => count,
                Rounds::Time(_) => 0,
            },
            Work::Fixed(_) | Work::Moldable(_) => 0,
        };
        let has_clocks = plan.kind(id).get().saving == Saving::Attempts;
        if has_clocks { count.min(limits::CLOCK_TICKS) } else { count }
    }

    fn tightest(
        &mut self,
        plan: &Plan,
        id: JobId,
        seats: &Seats,
        scheduler: &Scheduler,
    ) -> Arc<Seats> {
        let (job, hosts) = (plan.job(id), plan.cluster.hosts());
        let mut types: Vec<GpuType> =
            seats.iter().map(|(host, _)| hosts[host.index()].gpu).collect();
        types.sort_by_key(|gpu| (job.work.model().map(|model| model.compute(*gpu)), *gpu));
        types.dedup();
        let allowed = job.constraint.as_ref().map(|constraint| constraint.hosts.clone());
        let packed = self
            .tightest
            .entry((job.gpus, types, allowed, job.host_count))
            .or_insert_with_key(|(_, types, allowed, _)| {
                let of_types = |types: &[GpuType]| {
                    let all = plan.cluster.host_ids().zip(hosts);
                    let is_allowed = |host| allowed.as_ref().is_none_or(|it| it.contains(host));
                    all.filter(|(id, host)| types.contains(&host.gpu) && is_allowed(*id))
                        .collect::<Vec<_>>()
                };
                // The slowest of its types sets its pace, and is enough if the cluster has so many.
                let mut usable = of_types(&types[types.len() - 1..]);
                if usable.iter().map(|(_, host)| u64::from(host.gpus())).sum::<u64>()
                    < job.gpus.into()
                {
                    usable = of_types(types);
                }
                let shares =
                    scheduler.tightest(job, &HostSet::of(usable.into_iter().map(|(id, _)| id)));
                shares.into_iter().map(|(host, gpus)| (host, (0..gpus).collect())).collect()
            });
        packed.clone()
    }
}
