//! One organisation's part of the report.

use serde::{Deserialize, Serialize};

use super::summary::{mean, percentile};
use super::{Figures, JobState, share};
use crate::base::ids::OrganisationId;
use crate::scheduler::{Organisations, ROOT};

/// What an organisation and those under it got. Waits are over finished jobs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct OrganisationReport {
    /// Empty for the jobs that name no organisation.
    pub name: String,
    /// The organisation that it is part of.
    pub parent: Option<String>,
    /// How many jobs it has.
    pub jobs: usize,
    /// How many of them finished.
    pub finished: usize,
    /// The GPU time that it held.
    pub gpu_hours: f64,
    /// The core time that it held.
    pub cpu_hours: f64,
    /// Its part of all GPU time held, or of all core time on a cluster without GPUs.
    pub share: f64,
    /// Its part of the cluster by guarantees if any are set, or else by shares, or else by weights.
    pub entitlement: f64,
    /// In GPUs, or in cores on a cluster without GPUs.
    pub guarantee: u64,
    /// The mean time without resources.
    pub mean_wait_s: f64,
    /// Its median, by nearest rank.
    pub median_wait_s: f64,
    /// Its 95th percentile, by nearest rank.
    pub p95_wait_s: f64,
    /// The mean job completion time.
    pub mean_jct_s: f64,
    /// How often its jobs were stopped for others.
    pub preemptions: u64,
    /// The part of its GPU time that was lost.
    pub lost_gpu_hours: f64,
    /// The price of what its jobs held, if the scenario has prices.
    pub cost: Option<f64>,
    /// The energy of that.
    pub energy_mwh: f64,
}

impl OrganisationReport {
    /// Empty if no organisation has a name.
    pub(crate) fn all(tree: &Organisations, jobs: &[Figures], has_prices: bool) -> Vec<Self> {
        let mut ids: Vec<OrganisationId> = tree.ids().collect();
        if ids.iter().all(|id| tree.get(*id).given.name.is_empty()) {
            return Vec::new();
        }
        ids.sort_by_key(|id| {
            tree.path(*id).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        });
        let mut members: Vec<Vec<&Figures>> = vec![Vec::new(); ids.len() + 1];
        for (job, owner) in jobs.iter().zip(&tree.owners) {
            for id in tree.path(*owner) {
                members[id.index()].push(job);
            }
        }
        let size = if tree.counts_gpus { gpus } else { cpus };
        let all_held = hours(jobs, size, running);
        let report = |id: OrganisationId| {
            let (organisation, jobs) = (tree.get(id), members[id.index()].iter().copied());
            let finished = jobs.clone().filter(|job| job.state == JobState::Finished);
            let mut waits: Vec<f64> = finished.clone().map(|job| job.time_s.waiting).collect();
            Self {
                name: organisation.given.name.clone(),
                parent: organisation.given.parent.clone(),
                jobs: jobs.len(),
                finished: waits.len(),
                gpu_hours: hours(jobs.clone(), gpus, running),
                cpu_hours: hours(jobs.clone(), cpus, running),
                share: share(hours(jobs.clone(), size, running), all_held),
                entitlement: entitlement(tree, id),
                guarantee: organisation.guarantee,
                mean_wait_s: mean(&waits),
                median_wait_s: percentile(&mut waits, 50),
                p95_wait_s: percentile(&mut waits, 95),
                mean_jct_s: mean(&finished.map(|job| job.time_s.total()).collect::<Vec<_>>()),
                preemptions: jobs.clone().map(|job| u64::from(job.preemptions)).sum(),
                cost: has_prices.then(|| jobs.clone().fold(0.0, |sum, job| sum + job.cost)),
                energy_mwh: jobs.clone().fold(0.0, |sum, job| sum + job.energy_mwh),
                lost_gpu_hours: hours(jobs, gpus, |job| job.time_s.lost),
            }
        };
        ids.into_iter().map(report).collect()
    }
}

fn gpus(job: &Figures) -> u32 {
    job.gpus
}

fn cpus(job: &Figures) -> u32 {
    job.cpus
}

fn running(job: &Figures) -> f64 {
    job.time_s.running()
}

fn hours<'a>(
    jobs: impl IntoIterator<Item = &'a Figures>,
    size: fn(&Figures) -> u32,
    seconds: fn(&Figures) -> f64,
) -> f64 {
    jobs.into_iter().fold(0.0, |sum, job| sum + f64::from(size(job)) * seconds(job)) / 3_600.0
}

fn entitlement(tree: &Organisations, id: OrganisationId) -> f64 {
    if tree.get(ROOT).guarantee > 0 {
        return share(tree.get(id).guarantee as f64, tree.cluster_size());
    }
    let local = tree.path(id).map(|id| tree.get(id)).map(|organisation| {
        let stated = organisation.given.share;
        let of_time = if tree.counts_gpus { stated.gpu_hours } else { stated.cpu_hours };
        of_time.or(stated.jobs).unwrap_or(organisation.local_entitlement)
    });
    local.product()
}
