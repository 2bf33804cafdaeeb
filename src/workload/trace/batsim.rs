//! Batsim's workloads: jobs in JSON, each with a profile that says what it does.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::json::{self, text_of};
use super::log::Log;
use super::record::Record;
use crate::base::error::{Result, excerpt};
use crate::base::limits;
use crate::base::units::Time;
use crate::base::warning::{Consequence, Remedy};
use crate::scenario::Trace;
use crate::workload::table::refusal;

/// A sequence of sequences is followed this deep.
const DEEPEST: u32 = 4;

#[derive(Deserialize)]
struct Workload {
    nb_res: Option<u32>,
    jobs: Vec<Value>,
    profiles: BTreeMap<String, Profile>,
}

#[derive(Deserialize)]
struct Job {
    id: Value,
    subtime: f64,
    walltime: Option<f64>,
    res: u32,
    profile: Value,
}

#[derive(Deserialize)]
struct Profile {
    delay: Option<f64>,
    #[serde(default)]
    seq: Vec<String>,
    repeat: Option<f64>,
}

pub(super) fn is_batsim(text: &str) -> bool {
    text.contains("\"profiles\"") && text.contains("\"subtime\"")
}

/// Each resource is a host of one core.
pub(super) fn read<'a>(trace: &'a Trace, text: &str) -> Result<Log<'a>> {
    let (text, lines_above) = json::under_comments(text);
    let Workload { nb_res, jobs, profiles } = serde_json::from_str(text).map_err(|error| {
        json::fault(trace, lines_above, "this is not a Batsim workload", &error)
    })?;
    let mut log = Log::new(trace, "batsim");
    (log.place, log.stated_size) = ("job", nb_res.map(|count| (count.into(), count.into())));
    let (delays, mut assumed) = (delays(&profiles), 0);
    for (job, place) in jobs.into_iter().zip(1..) {
        let record = Job::deserialize(job).map_err(|error| error.to_string()).and_then(|job| {
            let delay = delays.get(&*text_of(&job.profile)).copied();
            assumed += usize::from(delay.is_none());
            record(&job, delay, place)
        });
        match record {
            Ok(record) => log.add(record),
            Err(cause) => {
                log.skip_faulty(place, refusal(trace, None, format!("in job {place}, {cause}.")));
            }
        }
    }
    if assumed > 0 {
        let text = format!(
            "gives {assumed} of its jobs a profile that is not a delay, so they run for their walltime."
        );
        log.warn(Consequence::Assumed, &text, Remedy::manual("traces.md#other-schedulers"));
    }
    Ok(log)
}

/// The seconds that each profile takes, for those that are made of delays.
fn delays(profiles: &BTreeMap<String, Profile>) -> BTreeMap<&str, f64> {
    let mut known = BTreeMap::new();
    for _ in 0..DEEPEST {
        for (name, profile) in profiles {
            let parts: Option<f64> = profile.seq.iter().map(|part| known.get(&**part)).sum();
            let of_parts = if profile.seq.is_empty() { None } else { parts };
            let seconds = profile.delay.or(of_parts.map(|it| it * profile.repeat.unwrap_or(1.0)));
            known.extend(seconds.map(|seconds| (&**name, seconds)));
        }
    }
    known
}

/// Batsim kills a job at its walltime.
fn record(job: &Job, delay: Option<f64>, place: usize) -> Result<Record, String> {
    let time = |seconds: f64| {
        let is_in_range = (0.0..=limits::TIME.seconds()).contains(&seconds);
        is_in_range
            .then(|| Time::from_seconds_f64(seconds))
            .ok_or("a time is not from 0 to 100 years")
    };
    let walltime = job.walltime.filter(|seconds| *seconds > 0.0);
    let seconds = delay.into_iter().chain(walltime).reduce(f64::min).ok_or_else(|| {
        format!("`{}` is no delay, and there is no walltime", excerpt(&text_of(&job.profile)))
    })?;
    Ok(Record {
        line: place,
        name: text_of(&job.id),
        submit: time(job.subtime)?,
        cpus: job.res,
        duration: time(seconds)?,
        estimate: walltime.map(time).transpose()?,
        ..Record::default()
    })
}
