//! Figures for a whole run.

use serde::{Deserialize, Serialize};

use super::{Figures, JobState, TimeSplit, share};
use crate::network;
use crate::runtime::IterationLog;
use crate::topology::Topology;

/// Means and percentiles are over finished jobs, and are zero if there are none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Summary {
    /// How many jobs finished.
    pub finished: usize,
    /// How many could never run.
    pub rejected: usize,
    /// How many gave up after failures.
    pub failed: usize,
    /// How many were preempted, and did not run again.
    pub cancelled: usize,
    /// The mean job completion time, from submission to finish.
    pub mean_jct_s: f64,
    /// Its 95th percentile, by nearest rank.
    pub p95_jct_s: f64,
    /// The mean time without GPUs.
    pub mean_wait_s: f64,
    /// Its 95th percentile, by nearest rank.
    pub p95_wait_s: f64,
    /// From the first submission to the last finish, leaving out rejected jobs.
    pub makespan_s: f64,
    /// The share of the cluster's GPU time over the makespan that jobs held.
    pub gpu_use: f64,
    /// The share of it that they spent computing.
    pub gpu_compute: f64,
    /// The share of its core time that they held. `None` if the cluster does not state them.
    pub cpu_use: Option<f64>,
    /// The share of held GPU time that went to communication.
    pub communication_share: f64,
    /// The share of held GPU time that went to contention.
    pub contention_share: f64,
    /// The share of held GPU time that was lost.
    pub lost_share: f64,
    /// GPU time whose work was kept, over that held or spent waiting after a failure.
    pub goodput: f64,
    /// The GPU time that went to computing work that was kept.
    pub useful_gpu_s: f64,
    /// That over the GPU time that jobs held.
    pub useful_share: f64,
    /// The highest finish-time fairness of any job.
    pub worst_fairness: f64,
    /// The share of jobs whose finish-time fairness is over 1.
    pub unfair_share: f64,
    /// The median time of all jobs' iterations. `None` if none was simulated.
    pub p50_iteration_s: Option<f64>,
    /// Their 99th percentile.
    pub p99_iteration_s: Option<f64>,
    /// The price of the whole cluster, busy or not, for the makespan, if the scenario has prices.
    pub cost: Option<f64>,
    /// Its energy over that time, with the site's overhead.
    pub energy_mwh: f64,
    /// By all hosts, with retransmissions. Zero unless the fidelity is `packet`.
    pub packets_sent: u64,
    /// `None` unless the fidelity is `packet`.
    pub peak_queue: Option<QueuePeaks>,
}

/// The most packets that ever waited, not counting those being transmitted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct QueuePeaks {
    /// At one host.
    pub host: u32,
    /// At one port of a switch.
    pub switch_port: u32,
    /// In one whole switch.
    pub switch: u32,
}

impl Summary {
    /// `packets` holds the count sent and the longest queues, if packets were simulated.
    pub(crate) fn new(
        jobs: &[Figures],
        makespan_s: f64,
        cluster: &Topology,
        packets: Option<(u64, network::QueuePeaks)>,
    ) -> Self {
        let in_state = |state| jobs.iter().filter(move |job| job.state == state);
        let spread = |part: fn(&TimeSplit) -> f64| {
            mean_and_p95(in_state(JobState::Finished).map(|job| part(&job.time_s)).collect())
        };
        let gpu_seconds = |part: fn(&TimeSplit) -> f64| {
            jobs.iter().fold(0.0, |sum, job| sum + part(&job.time_s) * f64::from(job.gpus))
        };
        let (mean_jct_s, p95_jct_s) = spread(TimeSplit::total);
        let (mean_wait_s, p95_wait_s) = spread(|time| time.waiting);
        let held = gpu_seconds(TimeSplit::running);
        let after_failures = jobs
            .iter()
            .filter(|job| job.restarts > 0)
            .map(|job| job.after_failures_s * f64::from(job.gpus));
        let recovering: f64 = after_failures.sum();
        let core_seconds =
            jobs.iter().fold(0.0, |sum, job| sum + job.time_s.running() * f64::from(job.cpus));
        let fairness: Vec<f64> = jobs.iter().filter_map(|job| job.finish_time_fairness).collect();
        // A job that never waited can be over 1 by rounding.
        let unfair = fairness.iter().filter(|rho| **rho > 1.0 + 1e-9).count();
        let useful_gpu_s = gpu_seconds(|time| time.compute);
        Self {
            useful_gpu_s,
            useful_share: share(useful_gpu_s, held),
            worst_fairness: fairness.iter().copied().fold(0.0, f64::max),
            unfair_share: share(unfair as f64, fairness.len() as f64),
            p50_iteration_s: None,
            p99_iteration_s: None,
            cost: None,
            energy_mwh: 0.0,
            finished: in_state(JobState::Finished).count(),
            rejected: in_state(JobState::Rejected).count(),
            failed: in_state(JobState::Failed).count(),
            cancelled: in_state(JobState::Cancelled).count(),
            mean_jct_s,
            p95_jct_s,
            mean_wait_s,
            p95_wait_s,
            makespan_s,
            gpu_use: share(held, makespan_s * cluster.total_gpus() as f64),
            gpu_compute: share(useful_gpu_s, makespan_s * cluster.total_gpus() as f64),
            cpu_use: cluster.total_cpus().map(|cpus| share(core_seconds, makespan_s * cpus as f64)),
            lost_share: share(gpu_seconds(|time| time.lost), held),
            communication_share: share(gpu_seconds(|time| time.communication), held),
            contention_share: share(gpu_seconds(|time| time.contention), held),
            goodput: share(held - gpu_seconds(|time| time.lost), held + recovering),
            packets_sent: packets.map_or(0, |(sent, _)| sent),
            peak_queue: packets.map(|(_, network::QueuePeaks { host, switch_port, switch })| {
                QueuePeaks { host, switch_port, switch }
            }),
        }
    }

    /// `all` has the iterations of every job.
    pub(crate) fn with_iterations(self, all: &IterationLog) -> Self {
        let [p50_iteration_s, p99_iteration_s] =
            [0.5, 0.99].map(|part| Some(all.quantile(part)).filter(|time| *time > 0.0));
        Self { p50_iteration_s, p99_iteration_s, ..self }
    }
}

fn mean_and_p95(mut values: Vec<f64>) -> (f64, f64) {
    (mean(&values), percentile(&mut values, 95))
}

pub(super) fn mean(values: &[f64]) -> f64 {
    share(values.iter().sum(), values.len() as f64)
}

/// By nearest rank, and zero if there are no values.
pub(super) fn percentile(values: &mut [f64], percent: usize) -> f64 {
    let rank = (values.len() * percent).div_ceil(100).checked_sub(1);
    rank.map_or(0.0, |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_95th_percentile_is_by_nearest_rank() {
        let one_to = |last: u32| (1..=last).rev().map(f64::from).collect();
        assert_eq!(mean_and_p95(one_to(20)), (10.5, 19.0));
        assert_eq!(mean_and_p95(one_to(21)), (11.0, 20.0));
        assert_eq!(mean_and_p95(one_to(0)), (0.0, 0.0));
    }
}
