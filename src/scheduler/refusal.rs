//! Why a job could not run even on the idle cluster.

use super::resources::{Pool, Request, Room};
use crate::base::error::excerpt;
use crate::base::ids::HostId;
use crate::base::units::{Bytes, Time};
use crate::workload::{Job, Queues};

/// Says why the policy named `placement` cannot place a job on `idle`.
pub(super) fn never_fits(job: &Job, request: &Request, idle: &Pool, placement: &str) -> String {
    let whole = job.constraint.as_ref().map_or("the whole cluster", |constraint| &constraint.words);
    let [gpus, cpus, memory] = idle.totals_for(request);
    let usable = |host: HostId| idle.cluster().hosts()[host.index()].gpus();
    if request.hosts.as_ref().is_some_and(|hosts| hosts.is_empty()) {
        format!("it is for {whole}, which has no hosts")
    } else if let Some((host, _)) = request.place.iter().find(|(host, _)| !request.allows(*host)) {
        format!("it asks for host {}, which is outside {whole}", host.0)
    } else if let Some((host, gpus)) =
        request.place.iter().find(|(host, gpus)| usable(*host) < *gpus)
    {
        format!("it asks for {gpus} GPUs on host {}, which has {}", host.0, usable(*host))
    } else if u128::from(request.gpus) > gpus {
        format!("it needs {} GPUs, and {whole} has {gpus}", request.gpus)
    } else if u128::from(request.cpus) > cpus {
        format!("it needs {} cores, and {whole} has {cpus}", request.cpus)
    } else if u128::from(request.memory) > memory {
        format!("it needs {} of memory, which is more than {whole} has", Bytes(request.memory))
    } else if !Room::new(idle, &Request::for_gpus(1, request.hosts.clone()), 0)
        .has_free(request.gpus)
    {
        format!("it needs {} different GPUs, and {whole} has fewer", request.gpus)
    } else if let Some(count) = request.host_count
        && request.place.is_empty()
        && !Room::new(idle, request, 0).in_parts_of(request.least_on_a_host()).has_free(count)
    {
        let hosts = if count == 1 { "one host".to_owned() } else { format!("{count} hosts") };
        format!("it asks for {hosts}, and {whole} has too few that are large enough")
    } else if !request.place.is_empty() || !Room::new(idle, request, 0).has_free(request.units) {
        "its hosts cannot have the cores and memory that go with each share of it".to_owned()
    } else {
        format!("{placement} placement cannot put it on this cluster, even when it is idle")
    }
}

/// Refuses a job whose estimate is over the time limit of its partition or of a QOS.
pub(super) fn check_time_limit(job: &Job, estimate: Time, queues: &Queues) -> Result<(), String> {
    let of_partition = job.partitions().first().and_then(|id| queues.partition(*id).qos);
    let all = of_partition.into_iter().chain(job.qos).map(|id| &queues.qos(id).given);
    if let Some((name, limit)) = all.filter_map(|qos| Some((&qos.name, qos.time_limit?))).next()
        && estimate > limit
    {
        let name = excerpt(name);
        return Err(format!("its estimate is {estimate}, and the QOS `{name}` allows {limit}"));
    }
    if let Some(constraint) = &job.constraint
        && let Some(limit) = constraint.time_limit
        && estimate > limit
    {
        return Err(format!("its estimate is {estimate}, and {} allows {limit}", constraint.words));
    }
    Ok(())
}
