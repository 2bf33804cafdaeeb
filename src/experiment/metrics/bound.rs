//! The least time that a step can take, in closed form.
//!
//! Between two starts of forward step k, a host computes the layers from k on, both ways, and then
//! sends tensors 0 to k over its own link. No order of sending avoids that, so the longest such cycle
//! bounds the step. Headers, delays, slots, other links and other jobs only add to it.

use crate::base::ids::HostId;
use crate::base::units::{Elements, Time};
use crate::programs::{JobKind, SYNCS};
use crate::report::JobReport;
use crate::scenario::Layer;
use crate::sim::Plan;
use crate::topology::{Operation, Topology};

/// A lower bound on a job's step in seconds, unless chance, compression or a restart could beat it.
pub(super) fn least_step(plan: &Plan, job: &JobReport) -> Option<f64> {
    let scenario = &plan.scenario;
    let is_plain = scenario.workload.jitter == 0.0
        && !scenario.policy.compression
        && scenario.failures.is_empty()
        && !plan.cluster.has_nvlink_between_hosts()
        && job.stints.is_empty()
        && job.transformer.is_none();
    if !is_plain {
        return None;
    }
    let name = job.model.as_ref()?;
    let mut models = plan.jobs.iter().filter_map(|job| job.work.model());
    let model = models.find(|model| model.name == *name)?;
    let sync = *SYNCS.find(job.sync.as_ref()?).ok()?;
    let by_host = job.hosts.iter().map(|share| {
        let host = HostId(share.host);
        let layers = model.layers(plan.cluster.hosts()[host.index()].gpu);
        let per_element = copies(sync, job, host) * seconds_per_element(&plan.cluster, host);
        longest_cycle(layers, per_element, sync == JobKind::ParameterServer)
    });
    by_host.reduce(f64::min)
}

/// How many times its size each tensor sends up `host`'s link.
fn copies(sync: JobKind, job: &JobReport, host: HostId) -> f64 {
    match (&job.parameter_server, sync) {
        (Some(parameter_server), _) => {
            let remote =
                parameter_server.servers.iter().filter(|server| **server != host.0).count();
            remote as f64 / parameter_server.servers.len() as f64
        }
        _ if job.hosts.len() == 1 => 0.0,
        (_, JobKind::Ring) => Operation::AllReduce.sent_share(job.gpus),
        (_, JobKind::Hierarchical) => Operation::AllReduce.sent_share(job.hosts.len() as u32),
        _ => 1.0,
    }
}

fn seconds_per_element(cluster: &Topology, host: HostId) -> f64 {
    let cable = cluster.climb(host).next().map(|link| cluster.cable(link));
    cable.map_or(0.0, |cable| Elements::BYTES / cable.bandwidth.bytes_per_pico() * 1e-12)
}

/// With `is_pulled`, the last tensor to be sent must then come back, and it may be the smallest.
fn longest_cycle(layers: &[Layer], seconds_per_element: f64, is_pulled: bool) -> f64 {
    let steps = |layer: &Layer| layer.forward + layer.backward;
    let mut compute: Time = layers.iter().map(steps).sum();
    let (mut sent, mut smallest, mut longest) = (0.0, f64::INFINITY, 0.0_f64);
    for layer in layers {
        sent += layer.parameters.0 as f64;
        smallest = smallest.min(layer.parameters.0 as f64);
        let pulled = if is_pulled { smallest } else { 0.0 };
        longest = longest.max(compute.seconds() + (sent + pulled) * seconds_per_element);
        compute = compute.since(steps(layer));
    }
    longest
}
