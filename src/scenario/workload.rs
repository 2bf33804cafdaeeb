//! The `[workload]` table: jitter, the trace's options and the generator.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::Names;
use super::check::{positive, within};
use crate::base::error::{Error, Result, require, unknown_name};
use crate::base::limits;
use crate::base::units::{Bytes, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Workload {
    /// The standard deviation of every forward, backward and update time, as a share of its mean.
    /// At most 0.5.
    pub jitter: f64,
    /// Whether GPUs from the A100 on run the catalogue's models at that GPU's own, larger batches.
    pub larger_batches: bool,
    /// The name of a file of jobs, beside the scenario or dropped on the page.
    pub trace: Option<String>,
    /// A job key, and the trace's column that holds it.
    pub columns: BTreeMap<String, String>,
    /// A job key, and the unit of its column's bare numbers.
    pub units: BTreeMap<String, String>,
    /// Keeps the trace's jobs submitted from this time, which becomes 0 s, and those then running or queued.
    pub from: Time,
    /// Leaves out those then running or queued, and all earlier usage.
    pub start_empty: bool,
    /// Keeps those submitted before this time.
    pub until: Option<Time>,
    /// Keeps only those of some owners or partitions.
    pub only: Filter,
    /// Keeps this many, in order of submission, and warns of the rest. Default: all.
    pub first_jobs: Option<u32>,
    /// Divides the trace's submit times, so at 2 the same jobs arrive twice as fast.
    pub multiply_load: f64,
    /// Divides its iterations, rounding down to at least 1, and its durations and estimates.
    pub divide_iterations: u32,
    /// Multiplies the GPUs of each of its jobs.
    pub multiply_gpus: u32,
    /// Submits all its jobs at 0 s, in the order of their recorded submission.
    pub submit_at_once: bool,
    /// Whether its jobs wait for the GPU types that it records.
    pub match_gpu_types: bool,
    /// The GPU types that jobs' durations were recorded on. On any other type, jobs run at its speed-up,
    /// whichever of these they ask for. Default: durations hold on every type.
    pub recorded_on: Option<Names>,
    /// How many times as fast such jobs run, by GPU type. Default: the lesser of its gains in arithmetic
    /// and in the rate of memory.
    pub speedups: BTreeMap<String, f64>,
    /// Whether a job with both a duration and iterations lasts for its duration.
    pub prefer_durations: bool,
    /// A trace's model name, and the model that it stands for.
    pub aliases: BTreeMap<String, String>,
    /// Random jobs.
    pub generate: Option<Generator>,
    /// Models to assume for jobs that have none, by size.
    pub mix: Vec<Mix>,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            jitter: 0.0,
            larger_batches: false,
            trace: None,
            columns: BTreeMap::new(),
            units: BTreeMap::new(),
            from: Time::ZERO,
            start_empty: false,
            until: None,
            only: Filter::default(),
            first_jobs: None,
            multiply_load: 1.0,
            divide_iterations: 1,
            multiply_gpus: 1,
            submit_at_once: false,
            match_gpu_types: false,
            recorded_on: None,
            speedups: BTreeMap::new(),
            prefer_durations: false,
            aliases: BTreeMap::new(),
            generate: None,
            mix: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Generator {
    /// How many.
    pub jobs: u32,
    /// The mean rate of arrivals, which are Poisson from 0 s.
    pub jobs_per_hour: f64,
    /// How far the rate rises and falls over each day, as a share of its mean. At 1 it falls to nothing.
    pub daily_swing: f64,
    /// The time of day at which the rate is highest. The run begins at midnight.
    pub busiest_at: Time,
    /// The mean number of jobs that arrive together. The mean rate of jobs stays the same.
    pub burst: f64,
    /// A weight for each size.
    pub gpus: BTreeMap<u32, f64>,
    /// A weight for each model. With `{}`, the jobs send nothing.
    pub models: BTreeMap<String, f64>,
    /// A weight for each owner.
    pub organisations: BTreeMap<String, f64>,
    /// Durations are log-uniform from this.
    pub shortest: Time,
    /// Up to this.
    pub longest: Time,
}

impl Default for Generator {
    fn default() -> Self {
        Self {
            jobs: 20,
            jobs_per_hour: 240.0,
            daily_swing: 0.0,
            busiest_at: Time::from_secs(14 * 3_600),
            burst: 1.0,
            gpus: [(1, 4.0), (2, 2.0), (4, 2.0), (8, 1.0)].into(),
            models: ["bert", "resnet50", "vgg16"].map(|name| (name.to_owned(), 1.0)).into(),
            organisations: BTreeMap::new(),
            shortest: Time::from_secs(30),
            longest: Time::from_secs(300),
        }
    }
}

/// A job is kept if it is in every list that is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Filter {
    /// The organisations, or accounts, whose jobs are kept. Default: all.
    pub organisations: Option<Names>,
    /// The users whose jobs are kept. Default: all.
    pub users: Option<Names>,
    /// The partitions whose jobs are kept. Default: all.
    pub partitions: Option<Names>,
}

/// The models to assume for jobs that have none, from this size up to the next entry's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Mix {
    /// It applies from this size up to the next entry's.
    pub from_gpus: u32,
    /// A weight for each model. Without any, the jobs send nothing.
    pub models: BTreeMap<String, f64>,
}

impl Workload {
    pub const RECORDED_ON: &str = "workload.recorded_on";

    pub fn recorded_on(&self) -> &[String] {
        self.recorded_on.as_ref().map_or(&[], Names::as_slice)
    }

    /// Whether it says how to read a trace's columns, which makes the trace a plain table.
    pub fn maps_columns(&self) -> bool {
        !self.columns.is_empty() || !self.units.is_empty()
    }

    /// The job keys that a trace's columns can hold.
    pub const COLUMN_KEYS: [&str; 19] = [
        "name",
        "submit",
        "gpus",
        "cpus",
        "memory",
        "model",
        "iterations",
        "duration",
        "estimate",
        "organisation",
        "user",
        "partition",
        "gpu",
        "priority",
        "qos",
        "start",
        "end",
        "hosts",
        "workers",
    ];

    pub(super) fn check(&self) -> Result<()> {
        for (name, speedup) in &self.speedups {
            within(*speedup, 0.01..=100.0, format_args!("workload.speedups.{name}"))?;
        }
        within(self.jitter, 0.0..=0.5, "workload.jitter")?;
        positive(self.first_jobs.unwrap_or(1), "workload.first_jobs")?;
        positive(self.divide_iterations, "workload.divide_iterations")?;
        positive(self.multiply_gpus, "workload.multiply_gpus")?;
        within(self.multiply_load, 0.01..=1e6, "workload.multiply_load")?;
        require(
            self.until.is_none_or(|until| until > self.from),
            "workload.until",
            format_args!("use a time after `from`, which is {}.", self.from),
        )?;
        self.check_columns()?;
        for (position, band) in
            self.mix.iter().enumerate().filter(|(_, band)| !band.models.is_empty())
        {
            check_weights(&band.models, &format!("workload.mix.{position}.models"))?;
        }
        self.generate.as_ref().map_or(Ok(()), Generator::check)
    }

    fn check_columns(&self) -> Result<()> {
        if let Some(key) =
            self.columns.keys().find(|key| !Self::COLUMN_KEYS.contains(&key.as_str()))
        {
            let message = unknown_name("key", key, Self::COLUMN_KEYS);
            return Err(Error::at(format!("workload.columns.{key}"), message));
        }
        for (key, unit) in &self.units {
            let fault = match key.as_str() {
                "submit" | "duration" | "estimate" => Time::parse_or_in("1", unit).err(),
                "memory" => Bytes::parse_or_in("1", unit).err(),
                _ => Some(unknown_name("key", key, ["submit", "duration", "estimate", "memory"])),
            };
            if let Some(message) = fault {
                return Err(Error::at(format!("workload.units.{key}"), message));
            }
        }
        Ok(())
    }
}

impl Generator {
    fn check(&self) -> Result<()> {
        let key = |name| format!("workload.generate.{name}");
        within(self.jobs.into(), 0..=limits::JOBS, key("jobs"))?;
        within(self.jobs_per_hour, 0.001..=1e9, key("jobs_per_hour"))?;
        within(self.daily_swing, 0.0..=1.0, key("daily_swing"))?;
        require(self.busiest_at <= Time::DAY, key("busiest_at"), "use a time from 0 h to 24 h.")?;
        within(self.burst, 1.0..=1e6, key("burst"))?;
        require(!self.gpus.contains_key(&0), key("gpus"), "a job needs at least 1 GPU.")?;
        check_weights(&self.gpus, &key("gpus"))?;
        for (name, weights) in [("models", &self.models), ("organisations", &self.organisations)] {
            if !weights.is_empty() {
                check_weights(weights, &key(name))?;
            }
        }
        require(self.shortest > Time::ZERO, key("shortest"), "use a time above 0.")?;
        require(
            self.longest >= self.shortest,
            key("longest"),
            format_args!("use at least `shortest`, which is {}.", self.shortest),
        )
    }
}

fn check_weights<K: Display>(weights: &BTreeMap<K, f64>, key: &str) -> Result<()> {
    for (choice, weight) in weights {
        within(*weight, 0.0..=1e9, format_args!("{key}.{choice}"))?;
    }
    require(weights.values().any(|weight| *weight > 0.0), key, "give at least one weight above 0.")
}
