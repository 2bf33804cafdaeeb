//! What a trace holds, without running it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::log::{Progress, Record};
use crate::error::{Error, Result};
use crate::scenario::{Input, Scenario};
use crate::units::Time;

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
    /// From the first submission to the last.
    pub span_s: f64,
    pub organisations: usize,
    /// By GPUs, and then by CPUs.
    pub largest_job: Option<LargestJob>,
    /// The most in use at once. A job without a recorded start counts from its submission.
    pub peak_gpus: i64,
    pub peak_cpus: i64,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub jobs: usize,
    pub gpu_seconds: f64,
    pub cpu_seconds: f64,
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
    let mut log = super::read(trace, &Scenario::read(&input.scenario)?.workload)?;
    if let jobs @ 1.. = log.records.iter().filter(|record| record.duration == Time::ZERO).count() {
        log.warn(&format!(
            "gives {jobs} of its jobs no duration, so the totals and peaks omit them."
        ));
    }
    let records = &log.records;
    let [mut finished, mut running, mut pending] = [Totals::default(); 3];
    for record in records {
        let totals = match record.progress {
            Progress::Finished => &mut finished,
            Progress::Running { .. } => &mut running,
            Progress::Pending => &mut pending,
        };
        totals.jobs += 1;
        totals.gpu_seconds += record.gpu_seconds();
        totals.cpu_seconds += f64::from(record.cpus) * record.duration.seconds();
    }
    let submits = records.iter().map(|record| record.submit);
    let span = submits.clone().max().unwrap_or_default() - submits.min().unwrap_or_default();
    let organisations: BTreeSet<_> =
        records.iter().flat_map(|record| &record.organisation).collect();
    let largest = records.iter().rev().max_by_key(|record| (record.gpus, record.cpus));
    Ok(Inspection {
        format: log.format,
        finished,
        running,
        pending,
        skipped: log.skipped.iter().map(|skipped| (skipped.reason.name(), skipped.rows)).collect(),
        span_s: span.seconds(),
        organisations: organisations.len(),
        largest_job: largest.map(|job| LargestJob {
            name: job.name.clone(),
            gpus: job.gpus,
            cpus: job.cpus,
        }),
        peak_gpus: peak(records, |record| record.gpus),
        peak_cpus: peak(records, |record| record.cpus),
        warnings: log.warnings,
    })
}

fn peak(records: &[Record], size: fn(&Record) -> u32) -> i64 {
    let mut changes = Vec::new();
    for record in records.iter().filter(|record| record.progress != Progress::Pending) {
        let (start, size) =
            (record.submit + record.wait.unwrap_or_default(), i64::from(size(record)));
        changes.extend([(start, size), (start + record.duration, -size)]);
    }
    // At one instant, ends sort before starts.
    changes.sort_unstable();
    let in_use = changes.iter().scan(0, |in_use, (_, change)| {
        *in_use += change;
        Some(*in_use)
    });
    in_use.max().unwrap_or(0)
}
