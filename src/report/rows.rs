//! The jobs of a report, in a fraction of the room that their [`JobReport`]s take.
//!
//! A job's report is kept as bytes, and unpacked when it is written out. The few figures that totals
//! and sentences need of every job are beside it, in its row.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::{JobReport, JobState, Report, TimeSplit};
use crate::scheduler::WaitReason;

/// A [`JobReport`] as bytes.
#[derive(Clone, Debug)]
pub(crate) struct PackedJob(Box<[u8]>);

impl PackedJob {
    pub fn new(job: &JobReport) -> Self {
        /// Most jobs fit in this many bytes.
        const USUAL: usize = 512;
        let bytes = postcard::to_extend(job, Vec::with_capacity(USUAL));
        Self(bytes.expect("a report is plain data")[..].into())
    }

    pub fn unpack(&self) -> JobReport {
        postcard::from_bytes(&self.0).expect("it was packed from a report")
    }
}

/// The fields are those of a [`JobReport`].
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub state: JobState,
    pub gpus: u32,
    pub cpus: u32,
    pub preemptions: u32,
    pub restarts: u32,
    pub submit_s: f64,
    pub time_s: TimeSplit,
    pub finish_time_fairness: Option<f64>,
    /// Zero without prices.
    pub cost: f64,
    pub energy_mwh: f64,
    /// Its wait for [`WaitReason::Failure`].
    pub after_failures_s: f64,
    pub has_reason: bool,
    pub spans_hosts: bool,
    /// Whether it has a model, and so may have figures that only its kind of job has.
    pub trains: bool,
}

impl From<&JobReport> for Figures {
    fn from(job: &JobReport) -> Self {
        Self {
            state: job.state,
            gpus: job.gpus,
            cpus: job.cpus,
            preemptions: job.preemptions,
            restarts: job.restarts,
            submit_s: job.submit_s,
            time_s: job.time_s,
            finish_time_fairness: job.finish_time_fairness,
            cost: job.cost.unwrap_or(0.0),
            energy_mwh: job.energy_mwh,
            after_failures_s: job.waiting_s.get(&WaitReason::Failure).copied().unwrap_or(0.0),
            has_reason: job.reason.is_some(),
            spans_hosts: job.hosts.len() > 1,
            trains: job.sync.is_some() || job.model.is_some(),
        }
    }
}

/// The jobs of a report, which are unpacked one at a time. It serialises as a list of [`JobReport`]s.
pub struct JobRows<'a> {
    pub(crate) figures: Vec<Figures>,
    pub(crate) packed: Vec<Cow<'a, PackedJob>>,
    pub(crate) has_prices: bool,
}

impl JobRows<'_> {
    /// The job at a position.
    pub fn get(&self, position: usize) -> JobReport {
        let (mut job, figures) = (self.packed[position].unpack(), &self.figures[position]);
        (job.cost, job.energy_mwh) = (self.has_prices.then_some(figures.cost), figures.energy_mwh);
        job.finish_time_fairness = figures.finish_time_fairness;
        job
    }

    /// Every job, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = JobReport> + '_ {
        (0..self.figures.len()).map(|position| self.get(position))
    }

    /// The jobs that train, with their positions. No other has steps, rounds or traffic.
    pub(crate) fn training(&self) -> impl Iterator<Item = (usize, JobReport)> + '_ {
        let all = self.figures.iter().enumerate();
        all.filter(|(_, job)| job.trains).map(|(position, _)| (position, self.get(position)))
    }

    /// Each job's time, with no job unpacked.
    pub fn times(&self) -> impl ExactSizeIterator<Item = TimeSplit> + '_ {
        self.figures.iter().map(|job| job.time_s)
    }

    /// The positions of the jobs in a state that have a reason for it.
    pub(crate) fn with_reasons(&self, state: JobState) -> impl Iterator<Item = usize> + '_ {
        let all = self.figures.iter().enumerate();
        all.filter(move |(_, job)| job.state == state && job.has_reason)
            .map(|(position, _)| position)
    }
}

impl Report<JobRows<'_>> {
    /// The same report, with every job in memory at once.
    #[doc(hidden)]
    pub fn unpacked(self) -> Report {
        self.map_jobs(|jobs| jobs.iter().collect())
    }
}

impl Serialize for JobRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
