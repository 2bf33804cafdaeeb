//! Gives moldable jobs their cores.
//!
//! Such a job queues for one core. If a pass leaves no other job ready to start, those that it
//! started are molded together over all that is free, as far as their quotas allow.

use super::mold::{Amounts, MoldableJob, least, mold};
use crate::base::ids::{HostId, JobId};
use crate::scheduler::resources::{Pool, Request, unreserved};
use crate::scheduler::state::State;
use crate::workload::Moldable;

/// Molds the moldable jobs among those that a pass has `started`.
pub(in crate::scheduler) fn grow(state: &mut State, idle: &Pool, started: &[JobId]) {
    let (mut ids, mut jobs) = (Vec::new(), Vec::new());
    for &id in started {
        if let Some((work, most_cores)) = state.jobs[id].moldable.take() {
            let Request { memory, hosts, .. } = state.request(id);
            ids.push(id);
            jobs.push(MoldableJob {
                work,
                most: [0, most_cores.into(), *memory],
                hosts: hosts.clone(),
            });
        }
    }
    if ids.is_empty() || state.queue.occupied().any(|(_, group)| group.is_ready()) {
        return;
    }
    for id in &ids {
        state.give_place(*id);
    }
    let Some(molded) = mold(&jobs, &free_by_host(state, &ids)) else {
        for id in ids {
            state.take_place(id);
        }
        return;
    };
    for ((id, job), (host, cores)) in ids.into_iter().zip(jobs).zip(molded) {
        state.withdraw(id);
        let cores = cores_within_quota(state, id, job.work, cores);
        start_on(state, idle, id, job.work, (host, cores));
    }
}

/// What each host has free. One that is down, or reserved against any of `jobs`, has nothing.
fn free_by_host(state: &State, jobs: &[JobId]) -> Vec<Amounts> {
    let pool = &state.pool;
    let open: Vec<_> =
        jobs.iter().filter_map(|job| unreserved(pool, state.request(*job))).collect();
    let free_on = |host| {
        if pool.connects(&Request::default(), [host]) && open.iter().all(|it| it.contains(host)) {
            pool.free_on(host).map(|free| free.unwrap_or(u64::MAX))
        } else {
            [0; 3]
        }
    };
    pool.hosts().map(free_on).collect()
}

/// The most cores, from one to `wanted`, that a job's quotas admit.
fn cores_within_quota(state: &State, job: JobId, work: Moldable, wanted: u32) -> u32 {
    let is_refused = |cores: u64| {
        let estimate = state.jobs[job].length.estimate.scaled(work.shrinkage(cores as u32));
        !state.quotas.admits(&state.claim(job).with_cores(cores as u32), estimate)
    };
    (least(2, u64::from(wanted) + 1, is_refused) - 1) as u32
}

/// Makes `job` an ordinary job of `cores` cores, and starts it on `host`.
fn start_on(
    state: &mut State,
    idle: &Pool,
    job: JobId,
    work: Moldable,
    (host, cores): (HostId, u32),
) {
    let on_one = state.request(job);
    let request = Request { units: cores, cpus: on_one.cpus * u64::from(cores), ..on_one.clone() };
    let claim = state.claim(job).with_cores(cores);
    let place = state.pool.seat(&request, vec![(host, cores)]);
    let record = &mut state.jobs[job];
    record.group = state.queue.group_of(request, claim, idle);
    record.length.estimate = record.length.estimate.scaled(work.shrinkage(cores));
    record.length.whole = work.time_on(cores);
    state.start(job, place);
    state.blame_first_wait(job);
}
