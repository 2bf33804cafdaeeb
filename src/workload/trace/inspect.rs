//! What a trace holds, without running it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::log::Log;
use super::offer::Offer;
use super::record::{Progress, Record, peak};
use crate::base::error::{Error, Result};
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy, rank};
use crate::scenario::{Input, Scenario};

/// A trace as it was recorded, before any option reshapes it.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub format: &'static str,
    #[serde(flatten)]
    pub finished: Totals,
    /// The unfinished jobs, at the lengths that a replay gives them.
    pub running: Totals,
    pub pending: Totals,
    /// Rows by the reason that they are not jobs.
    pub skipped: BTreeMap<&'static str, usize>,
    /// The time from the first submission to the last.
    pub span_s: f64,
    pub organisations: usize,
    /// The job with the most GPUs, and then the most CPUs.
    pub largest_job: Option<LargestJob>,
    /// The most in use at once. A job without a recorded start counts from its submission.
    pub peak_gpus: i64,
    pub peak_cpus: i64,
    /// Over finished and unfinished jobs. A job counts for each GPU type that it accepts.
    pub by_organisation: BTreeMap<String, Totals>,
    pub by_partition: BTreeMap<String, Totals>,
    pub by_gpu_type: BTreeMap<String, Totals>,
    pub by_qos: BTreeMap<String, Totals>,
    /// A cluster that fits the trace, such as `14 hosts of 8 GPUs`.
    pub cluster_offer: Option<String>,
    /// How long after the first submission its window begins. It is 0 unless the trace is a window.
    pub window_start_s: f64,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub jobs: usize,
    pub gpu_seconds: f64,
    pub cpu_seconds: f64,
}

impl Totals {
    fn add(&mut self, record: &Record) {
        self.jobs += 1;
        self.gpu_seconds += record.gpu_seconds();
        self.cpu_seconds += f64::from(record.cpus) * record.duration.seconds();
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct LargestJob {
    pub name: String,
    pub gpus: u32,
    pub cpus: u32,
}

/// Reads the input's trace, by the scenario's columns and units if it has any.
pub fn inspect(input: &Input) -> Result<Inspection> {
    let trace = input.trace.as_ref().ok_or_else(|| Error::new("there is no trace to inspect."))?;
    Ok(inspect_log(&mut super::read(trace, &Scenario::read(&input.scenario)?.workload)?))
}

pub(crate) fn inspect_log(log: &mut Log<'_>) -> Inspection {
    if let jobs @ 1.. = log.records.iter().filter(|record| record.duration == Time::ZERO).count() {
        let text =
            format!("gives {jobs} of its jobs no duration, so the totals and peaks omit them.");
        log.warn(Consequence::Omitted, &text, Remedy::manual("traces.md#inspecting-a-trace"));
    }
    let records = &log.records;
    let [mut finished, mut running, mut pending] = [Totals::default(); 3];
    for record in records {
        let totals = match record.progress {
            Progress::Finished => &mut finished,
            Progress::Running { .. } => &mut running,
            Progress::Pending => &mut pending,
        };
        totals.add(record);
    }
    let submits = records.iter().map(|record| record.submit);
    let span = submits.clone().max().unwrap_or_default() - submits.min().unwrap_or_default();
    let by_organisation = totals_by(records, |record| record.organisation.as_slice());
    let offer = Offer::of(log);
    let largest = records.iter().rev().max_by_key(|record| (record.gpus, record.cpus));
    Inspection {
        format: log.format,
        finished,
        running,
        pending,
        skipped: log.skipped.iter().map(|skipped| (skipped.reason.name(), skipped.rows)).collect(),
        span_s: span.seconds(),
        organisations: by_organisation.len(),
        largest_job: largest.map(|job| LargestJob {
            name: job.name.clone(),
            gpus: job.gpus,
            cpus: job.cpus,
        }),
        peak_gpus: peak(records, &|record| record.gpus.into()) as i64,
        peak_cpus: peak(records, &|record| record.cpus.into()) as i64,
        by_organisation,
        by_partition: totals_by(records, |record| record.partition.as_slice()),
        by_gpu_type: totals_by(records, |record| &record.gpu_types),
        by_qos: totals_by(records, |record| record.qos.as_slice()),
        cluster_offer: offer.as_ref().map(Offer::phrase),
        window_start_s: log.window_start.seconds(),
        warnings: rank(&mut log.warnings),
    }
}

/// The totals of the jobs that bear each label.
fn totals_by<L: ToString>(
    records: &[Record],
    labels: fn(&Record) -> &[L],
) -> BTreeMap<String, Totals> {
    let mut totals = BTreeMap::<String, Totals>::new();
    for record in records {
        for label in labels(record) {
            totals.entry(label.to_string()).or_default().add(record);
        }
    }
    totals
}
