//! Microsoft's Philly log: the original JSON, and the CSV that Pollux made of it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json;
use super::log::{Log, Skip};
use super::moment::Moments;
use super::record::{Progress, Record};
use crate::base::error::{Result, excerpt};
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::Trace;
use crate::workload::table::{Table, refusal};

#[derive(Deserialize)]
#[serde(expecting = "a job")]
struct Job {
    jobid: String,
    vc: Option<String>,
    /// Any JSON, since an odd user is no reason to refuse a job.
    #[serde(default)]
    user: serde_json::Value,
    submitted_time: Option<String>,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
#[serde(expecting = "an attempt")]
struct Attempt {
    start_time: Option<String>,
    end_time: Option<String>,
    detail: Vec<Machine>,
}

#[derive(Deserialize)]
#[serde(expecting = "a machine")]
struct Machine {
    gpus: Vec<IgnoredAny>,
}

pub(super) fn read_json<'a>(trace: &'a Trace, text: &str) -> Result<Log<'a>> {
    let (text, lines_above) = json::under_comments(text);
    let expected = "a trace in JSON must be the output of `sacct --json`, a Batsim workload, or a list of jobs like Philly's cluster_job_log";
    let jobs: Vec<Job> = serde_json::from_str(text)
        .map_err(|error| json::fault(trace, lines_above, expected, &error))?;
    let mut log = Log::dated(trace, "philly");
    log.place = "job";
    let mut moments = Moments::default();
    let mut untimed = 0;
    for (job, place) in jobs.iter().zip(1..) {
        match add(&mut log, job, place, &mut moments) {
            Ok(count) => untimed += count,
            Err(cause) => {
                let message = format!("in job {place} (`{}`), {cause}", excerpt(&job.jobid));
                log.skip_faulty(place, refusal(trace, None, message));
            }
        }
    }
    if untimed > 0 {
        let text = format!(
            "lacks a start or an end for {untimed} of its attempts, so their GPU-hours are unknown and left out."
        );
        log.warn(Consequence::Omitted, &text, Remedy::manual("traces.md#public-traces"));
    }
    Ok(log)
}

/// Adds a job's attempts as one run on the most GPUs that any held, with the same GPU time.
/// Returns how many attempts could not be timed.
fn add(log: &mut Log<'_>, job: &Job, place: usize, moments: &mut Moments) -> Result<usize, String> {
    let mut date = |text: &Option<String>| match text.as_deref().map(str::trim) {
        None | Some("") => Ok(None),
        Some(text) => moments.read(text, || None),
    };
    let submit = date(&job.submitted_time)?;
    let mut record = Record {
        line: place,
        name: job.jobid.clone(),
        organisation: job.vc.as_deref().map(Box::from),
        user: job.user.as_str().map(Box::from),
        ..Record::default()
    };
    let (mut gpu_time, mut first_start, mut untimed) = (Time::ZERO, None, 0);
    for (attempt, number) in job.attempts.iter().zip(1..) {
        let gpus = attempt.detail.iter().map(|machine| machine.gpus.len() as u32).sum();
        let (start, end) = (date(&attempt.start_time)?, date(&attempt.end_time)?);
        log.reaches(&[submit, start, end]);
        first_start = first_start.or(start);
        match (start, end) {
            (Some(start), Some(end)) => gpu_time += end.since(start) * u64::from(gpus),
            (Some(since), None) if number == job.attempts.len() => {
                record.progress = Progress::Running { since }
            }
            _ => untimed += 1,
        }
        record.gpus = record.gpus.max(gpus);
    }
    record.duration = gpu_time / u64::from(record.gpus.max(1));
    match (submit, first_start) {
        (_, None) => log.skip(Skip::NeverStarted, place, 0.0),
        (None, _) => log.skip(Skip::NoSubmitTime, place, record.gpu_hours()),
        (Some(submit), Some(start)) => {
            log.add(Record { submit, wait: Some(start.since(submit)), ..record })
        }
    }
    Ok(untimed)
}

pub(super) fn read_pollux<'a>(trace: &'a Trace, table: &Table<'_>) -> Result<Log<'a>> {
    let [submit, duration, gpus, cluster] =
        table.columns([&["timestamp"], &["duration"], &["num_gpus"], &["cluster"]])?;
    let mut log = Log::dated(trace, "pollux");
    let mut moments = Moments::default();
    log.read_rows(table, &mut |log, row| {
        log.add(Record {
            line: row.line(),
            name: log.row_name(),
            submit: moments.date(row, submit)?.ok_or_else(|| row.lacks("submit time"))?,
            gpus: row.count(gpus)?.ok_or_else(|| row.lacks("GPU count"))?,
            duration: row.time(duration, "s")?.ok_or_else(|| row.lacks("duration"))?,
            organisation: row.string(cluster),
            ..Record::default()
        });
        Ok(())
    })?;
    Ok(log)
}
