//! What a comparison keeps of a run, so that large ones arrive quickly and fit in memory.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use trainyard::unstable::{JobResult, Measurement};

use super::{Run, Steps, Window};

/// With more jobs than this, a timeline shows only their totals.
const MOST_BARS: usize = 6;
/// Two for each pixel of a wide timeline.
const MOST_STEPS: usize = 4_000;

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub measurement: Measurement,
    pub jobs: Vec<JobResult>,
    /// Of the finished jobs, from the shortest.
    pub completions: Vec<f64>,
    pub waits: Vec<f64>,
    pub extent: Window,
    pub held: Steps,
    pub queue: Steps,
    pub longest_queue: f64,
    /// What `held` counts, and how many the cluster has.
    pub unit: String,
    pub capacity: f64,
    /// `None` if there are many jobs.
    pub bars: Option<Vec<Bar>>,
}

#[derive(Serialize, Deserialize)]
pub struct Bar {
    pub name: String,
    /// From submission to finish.
    pub life: Range<f64>,
    pub stints: Vec<Range<f64>>,
}

impl Outcome {
    /// `None` unless the run has finished.
    pub fn of(run: &Run) -> Option<Self> {
        let measurement = run.measurement.clone()?;
        let jobs: Vec<JobResult> = run.report.jobs.iter().map(JobResult::from).collect();
        let sorted = |of: fn(&JobResult) -> Option<f64>| {
            let mut seconds: Vec<f64> = jobs.iter().filter_map(of).collect();
            seconds.sort_by(f64::total_cmp);
            seconds
        };
        let bars = run.lives.iter().map(|life| Bar {
            name: run.job(life.job).name.clone(),
            life: life.submit..life.end,
            stints: run.stints(life.job).map(|(during, _)| during).collect(),
        });
        Some(Self {
            completions: sorted(|job| job.jct_s),
            waits: sorted(|job| job.jct_s.map(|_| job.wait_s)),
            extent: run.extent,
            held: run.usage.all.held.coarse(MOST_STEPS),
            queue: run.usage.all.queue.coarse(MOST_STEPS),
            longest_queue: run.usage.all.queue.peak(),
            unit: run.unit.to_owned(),
            capacity: run.capacity,
            bars: (run.lives.len() <= MOST_BARS).then(|| bars.collect()),
            measurement,
            jobs,
        })
    }
}
