//! How many packets and transfers a run will simulate, from the scenario alone.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::Plan;
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::scheduler::Scheduler;
use crate::topology::Tree;
use crate::workload::{Model, Work};

/// The real time that one packet takes over one link, rounded from `docs/performance.md`.
const SECONDS_PER_HOP: f64 = if cfg!(target_family = "wasm") { 30e-9 } else { 22e-9 };
/// The same for one host's part in one transfer, with no neighbours or jitter.
const SECONDS_PER_TRANSFER: f64 = if cfg!(target_family = "wasm") { 140e-9 } else { 75e-9 };
/// This many take a few seconds. It is the same everywhere, as a run's result must be.
const MOST_FLOW_TRANSFERS: f64 = 3e7;
/// Every transfer shares the links afresh among all that are joined to it. Each time that there are
/// this many more of them, a transfer costs as much again.
const NEIGHBOURS_PER_DOUBLING: f64 = 8.0;

pub(super) fn packet_seconds(plan: &Plan, scheduler: &Scheduler) -> f64 {
    let hops = |job: Expected<'_>| {
        job.iterations * packets(plan, job.model) * job.tree.links().count() as f64
    };
    each_job(plan, scheduler, hops) * SECONDS_PER_HOP
}

/// The least that the run takes at `flow`, with every job where it would be on the idle cluster.
pub(super) fn flow_seconds(plan: &Plan, scheduler: &Scheduler) -> f64 {
    each_job(plan, scheduler, |job| transfers(plan, &job, job.tree.hosts().len()))
        * SECONDS_PER_TRANSFER
}

/// The least that the run takes at `fast`, which simulates a few iterations of each shape of job.
pub(super) fn fast_seconds(plan: &Plan, scheduler: &Scheduler) -> f64 {
    /// Those of the probes of a job's pace alone, and of a short window.
    const ITERATIONS: f64 = 4.0;
    let mut seen = BTreeSet::new();
    let cost = |job: Expected<'_>| {
        let hosts = job.tree.hosts().len();
        let iterations = if seen.insert((job.model.id, hosts)) { ITERATIONS } else { 0.0 };
        transfers(plan, &Expected { iterations, ..job }, hosts)
    };
    each_job(plan, scheduler, cost) * SECONDS_PER_TRANSFER
}

/// It errs towards saying so, since `fast` loses little where `flow` would have done. So a job that
/// its placement could split is taken as split, and jobs that could meet on a link as meeting.
pub(super) fn is_too_long_for_flow(plan: &Plan, scheduler: &Scheduler) -> bool {
    let is_crowded = plan.jobs.len() > 1 || !plan.scenario.failures.is_empty();
    let (mut spanning_jobs, mut spanning_gpus, mut on_links) = (0.0, 0.0, 0.0);
    let on_one_host = each_job(plan, scheduler, |expected| {
        let job = plan.job(expected.id);
        let may_split = is_crowded && job.gpus > 1 && job.place.is_empty() && scheduler.may_split();
        let hosts = expected.tree.hosts().len().max(1 + usize::from(may_split));
        if hosts == 1 {
            return transfers(plan, &expected, 1);
        }
        (spanning_jobs, spanning_gpus) = (spanning_jobs + 1.0, spanning_gpus + f64::from(job.gpus));
        on_links += transfers(plan, &expected, hosts);
        0.0
    });
    let at_once = spanning_jobs * (plan.cluster.total_gpus() as f64 / spanning_gpus).min(1.0);
    on_one_host + on_links * (at_once / NEIGHBOURS_PER_DOUBLING).max(1.0) > MOST_FLOW_TRANSFERS
}

/// A job with a model, where it would be on the idle cluster.
struct Expected<'a> {
    id: JobId,
    model: &'a Model,
    tree: &'a Tree,
    iterations: f64,
}

fn transfers(plan: &Plan, job: &Expected<'_>, hosts: usize) -> f64 {
    let kind = plan.kind(job.id).get();
    let is_undisturbed = plan.settings.jitter == 0.0 && !plan.cluster.has_shared_gpus();
    if kind.skips_on_one_host && hosts == 1 && is_undisturbed {
        return 0.0;
    }
    job.iterations * (kind.cost)(job.model, hosts, &plan.settings)
}

fn packets(plan: &Plan, model: &Model) -> f64 {
    model.tensors().map(|size| plan.settings.protocol.packets(size)).sum::<u64>() as f64
}

/// Adds up a cost over the jobs that have a model, and that could run.
fn each_job(plan: &Plan, scheduler: &Scheduler, mut cost: impl FnMut(Expected<'_>) -> f64) -> f64 {
    let (protocol, mut trees, mut sum) = (plan.settings.protocol, BTreeMap::new(), 0.0);
    for id in plan.job_ids() {
        let job = plan.job(id);
        let Some(model) = job.work.model() else { continue };
        let preview = || {
            let shares = scheduler.preview(job, plan.keys[id.index()])?;
            Some(Tree::new(&plan.cluster, shares.into_iter().map(|(host, _)| host)))
        };
        let allowed = job.constraint.as_ref().map(|constraint| &constraint.hosts);
        let Some(tree) =
            trees.entry((job.gpus, &job.place, allowed, job.host_count)).or_insert_with(preview)
        else {
            continue;
        };
        let iterations = if let Work::Iterations { count, .. } = job.work {
            count
        } else {
            // An iteration takes at least its compute time, and the time to send all its gradients.
            let sent = if model.layout().is_some() { 0.0 } else { packets(plan, model) };
            let sending =
                protocol.path(&plan.cluster, tree).picos_per_packet(protocol.slots) * sent;
            let compute = model.compute(plan.cluster.hosts()[tree.hosts()[0].index()].gpu);
            let period = compute.max(Time::from_picos_f64(sending));
            job.work.time_without_network([], 0).count_of(period).max(1)
        };
        sum += cost(Expected { id, model, tree, iterations: iterations as f64 });
    }
    sum
}
