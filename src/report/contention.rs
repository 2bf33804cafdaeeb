//! Who slowed whom, over the whole cluster.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::JobReport;

const NAMED: usize = 10;
/// The most delays that one job's report lists at `fast` fidelity, where the job can have had thousands
/// of neighbours.
pub(crate) const DELAYS_LISTED: usize = 16;

/// The GPU time that jobs lost to each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ContentionReport {
    /// In all.
    pub gpu_hours: f64,
    /// The ten links, or other things, where most was lost.
    pub worst_links: Vec<ContendedLink>,
    /// The ten jobs that cost others most.
    pub worst_neighbours: Vec<Neighbour>,
}

/// Something that jobs competed for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ContendedLink {
    /// As in the report's links, or else the collective scheduler or a switch's slot memory.
    pub name: String,
    /// What was lost there.
    pub gpu_hours: f64,
}

/// A job that slowed others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Neighbour {
    /// Its position in the report's jobs.
    pub job: usize,
    /// What it cost them.
    pub gpu_hours: f64,
}

/// The GPU hours that have been lost by the jobs so far.
#[derive(Default)]
pub(crate) struct Delays {
    in_all: f64,
    by_link: BTreeMap<String, f64>,
    by_neighbour: BTreeMap<usize, f64>,
}

impl Delays {
    pub fn add(&mut self, job: &JobReport) {
        let gpu_hours = |seconds: f64| seconds * f64::from(job.gpus) / 3_600.0;
        self.in_all += gpu_hours(job.time_s.contention);
        for delay in &job.delayed_by {
            match self.by_link.get_mut(&delay.over) {
                Some(sum) => *sum += gpu_hours(delay.seconds),
                None => {
                    self.by_link.insert(delay.over.clone(), gpu_hours(delay.seconds));
                }
            }
            *self.by_neighbour.entry(delay.job).or_default() += gpu_hours(delay.seconds);
        }
    }

    pub fn report(self) -> ContentionReport {
        ContentionReport {
            gpu_hours: self.in_all,
            worst_links: largest(self.by_link, NAMED)
                .map(|(name, gpu_hours)| ContendedLink { name, gpu_hours })
                .collect(),
            worst_neighbours: largest(self.by_neighbour, NAMED)
                .map(|(job, gpu_hours)| Neighbour { job, gpu_hours })
                .collect(),
        }
    }
}

/// The `count` entries with the largest amounts, the earlier first on a tie.
pub fn largest<T>(
    entries: impl IntoIterator<Item = (T, f64)>,
    count: usize,
) -> impl Iterator<Item = (T, f64)> {
    let mut kept: Vec<(T, f64)> = Vec::new();
    for entry in entries {
        let position = kept.partition_point(|(_, amount)| *amount >= entry.1);
        if position < count {
            kept.truncate(count - 1);
            kept.insert(position, entry);
        }
    }
    kept.into_iter()
}
