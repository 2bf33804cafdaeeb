//! One job as a trace recorded it.

use crate::base::units::{Bytes, Time};

/// One job.
#[derive(Clone, Default)]
pub(crate) struct Record {
    /// The record's line, or in JSON its place in the list.
    pub line: usize,
    /// Its place among the records as they were read, by which others refer to it.
    pub serial: usize,
    pub name: String,
    /// When it began to wait for the scheduler.
    pub submit: Time,
    pub gpus: u32,
    pub cpus: u32,
    pub memory: Bytes,
    /// Zero if the trace gives only iterations.
    pub duration: Time,
    pub model: Option<Box<str>>,
    pub iterations: Option<u64>,
    pub estimate: Option<Time>,
    pub organisation: Option<Box<str>>,
    pub user: Option<Box<str>>,
    pub partition: Option<Box<str>>,
    pub qos: Option<Box<str>>,
    /// The GPU types that the job accepts. An empty list accepts any.
    pub gpu_types: Vec<String>,
    /// Whether those are only what it happened to be given.
    pub takes_any_gpu: bool,
    /// How many hosts it asked for.
    pub host_count: Option<u32>,
    /// The names of the hosts that it ran on, as Slurm lists them.
    pub hosts: Option<Box<str>>,
    pub priority: i32,
    pub wait: Option<Time>,
    pub progress: Progress,
    pub details: Option<Box<BatchDetails>>,
}

/// What few jobs have, and only in a batch system's accounting.
#[derive(Clone, Default)]
pub(crate) struct BatchDetails {
    /// How long before it began to wait it was submitted.
    pub held: Time,
    /// The ids that its command names as dependencies.
    pub dependencies: Vec<String>,
    /// The records that it followed.
    pub after: Vec<usize>,
    /// Whether those, or its array's limit, are all that held it.
    pub was_held_by_others: bool,
    /// The first task of its array, and how many tasks may run at once.
    pub throttle: Option<(usize, u32)>,
    /// The first part of its heterogeneous job, if it is a later one.
    pub first_part: Option<usize>,
    pub was_preempted: bool,
    /// The record of its next run, after it was preempted.
    pub next_run: Option<usize>,
    /// Whether it was stopped for some time, though not when.
    pub was_suspended: bool,
    /// Whether it had its partition's time limit.
    pub has_no_limit: bool,
    /// Whether its command is known, and with that its dependencies.
    pub has_command: bool,
    pub reservation: Option<String>,
}

/// How far a job had come when the trace was taken.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Progress {
    #[default]
    Finished,
    Running {
        since: Time,
    },
    Pending,
}

impl Record {
    pub fn details(&self) -> Option<&BatchDetails> {
        self.details.as_deref()
    }

    pub fn details_mut(&mut self) -> &mut BatchDetails {
        self.details.get_or_insert_default()
    }

    pub fn start(&self) -> Option<Time> {
        Some(self.submit + self.wait?)
    }

    /// When a finished job ended.
    pub fn end(&self) -> Option<Time> {
        if self.progress == Progress::Finished { Some(self.start()? + self.duration) } else { None }
    }

    /// For how long from its start it surely held its resources.
    pub fn sure_time(&self) -> Time {
        let was_suspended = self.details().is_some_and(|details| details.was_suspended);
        if was_suspended { self.duration.min(Time::SECOND) } else { self.duration }
    }

    /// Its partition, or each of those that it could have run in.
    pub fn partitions(&self) -> impl Iterator<Item = &str> {
        self.partition.iter().flat_map(|list| list.split(',')).map(str::trim)
    }

    pub fn gpu_seconds(&self) -> f64 {
        f64::from(self.gpus) * self.duration.seconds()
    }

    pub fn gpu_hours(&self) -> f64 {
        self.gpu_seconds() / 3600.0
    }
}

pub(super) fn gpu_hours<'a>(records: impl IntoIterator<Item = &'a Record>) -> f64 {
    records.into_iter().fold(0.0, |sum, record| sum + record.gpu_hours())
}

/// The most of `size` in use at once. A job without a recorded start counts from its submission.
pub(super) fn peak(records: &[Record], size: &dyn Fn(&Record) -> u64) -> u64 {
    let mut changes = Vec::new();
    for record in records.iter().filter(|record| record.progress != Progress::Pending) {
        let (start, size) = (record.submit + record.wait.unwrap_or_default(), size(record) as i64);
        if size > 0 {
            changes.extend([(start, size), (start + record.sure_time(), -size)]);
        }
    }
    highest(changes)
}

/// The highest running sum of changes at given times.
pub(crate) fn highest(mut changes: Vec<(Time, i64)>) -> u64 {
    // At one instant, ends sort before starts.
    changes.sort();
    let in_use = changes.iter().scan(0i64, |in_use, (_, change)| {
        *in_use = in_use.saturating_add(*change);
        Some(*in_use)
    });
    in_use.fold(0, i64::max) as u64
}
