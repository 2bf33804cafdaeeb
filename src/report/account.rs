//! Where one job's time went.
//!
//! The account follows the job's lowest-numbered host, and is exact in picoseconds. Its stall is
//! its running time less its compute. The stall that it would have had alone is communication,
//! and the rest is contention.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{TrainingMetrics, share};
use crate::cluster::Cluster;
use crate::ids::JobId;
use crate::network::{Blame, Cause, Protocol};
use crate::schedule::{Allocation, WaitReason};
use crate::training::Record;
use crate::units::Time;
use crate::workload::Job;

/// One job's account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobReport {
    /// Not necessarily unique.
    pub name: String,
    /// `None` for a job that only holds its GPUs for a duration.
    pub model: Option<String>,
    /// Whose job it is.
    pub organisation: Option<String>,
    /// Its size.
    pub gpus: u32,
    /// The cores that it asked for.
    pub cpus: u32,
    /// How far it got.
    pub state: JobState,
    /// Why it was rejected.
    pub reason: Option<String>,
    /// When it was submitted.
    pub submit_s: f64,
    /// When it first started.
    pub start_s: Option<f64>,
    /// When it finished.
    pub finish_s: Option<f64>,
    /// How often it was stopped for another job.
    pub preemptions: u32,
    /// Its waiting time, by reason.
    pub waiting_s: BTreeMap<WaitReason, f64>,
    /// How long its trace says that it really waited.
    pub recorded_wait_s: Option<f64>,
    /// Its time from submission to finish, by cause.
    pub time_s: TimeSplit,
    /// Its completion time over the time that it would take alone in the same place.
    pub slowdown: Option<f64>,
    /// Its contention time by neighbour and cause, largest first.
    pub delayed_by: Vec<Delay>,
    /// Where it ran.
    pub hosts: Vec<HostShare>,
    /// `None` unless its layers were simulated.
    pub training: Option<TrainingMetrics>,
}

/// How far a job got. A run that ends by itself leaves only finished and rejected jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JobState {
    /// Not yet submitted.
    Future,
    /// In the queue.
    Waiting,
    /// Holding its GPUs.
    Running,
    /// Done.
    Finished,
    /// It could never run on this cluster.
    Rejected,
}

impl JobState {
    /// As in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Future => "future",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Rejected => "rejected",
        }
    }
}

/// Seconds, which add up to a job's completion time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TimeSplit {
    /// Without its GPUs.
    pub waiting: f64,
    /// Forward and backward steps, or a fixed job's duration.
    pub compute: f64,
    /// Stalled on its own aggregations and updates, as it would be alone.
    pub communication: f64,
    /// Stalled because of other jobs.
    pub contention: f64,
    /// Spent on work that was thrown away.
    pub lost: f64,
}

impl TimeSplit {
    /// The time that it held its GPUs.
    pub fn running(&self) -> f64 {
        self.compute + self.communication + self.contention + self.lost
    }

    /// The completion time.
    pub fn total(&self) -> f64 {
        self.waiting + self.running()
    }
}

/// One neighbour's part of a job's contention time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delay {
    /// The neighbour's position in the report's jobs.
    pub job: usize,
    /// What the two jobs competed for.
    pub cause: DelayCause,
    /// The same in words, such as `rack 0's uplink`.
    pub over: String,
    /// Its part.
    pub seconds: f64,
}

/// What two jobs competed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DelayCause {
    /// A cable.
    Link,
    /// Turns at the collective scheduler.
    Scheduler,
    /// A switch's slot memory.
    Slots,
}

/// A job's GPUs on one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostShare {
    /// The host's number.
    pub host: u32,
    /// Their indices on that host.
    pub gpus: Vec<u32>,
}

/// What the run knows of one job.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Future,
    Waiting,
    Rejected(String),
    Started(Box<Progress>),
}

#[derive(Clone, Debug)]
pub(crate) struct Progress {
    pub start: Time,
    pub finish: Option<Time>,
    pub allocation: Allocation,
    /// `None` for a job that only takes time.
    pub record: Option<Record>,
    /// `None` if no other job delayed it.
    pub stall_alone: Option<Time>,
}

impl JobReport {
    pub(crate) fn new(
        job: &Job,
        outcome: &Outcome,
        waits: Vec<(WaitReason, Time)>,
        now: Time,
        cluster: &Cluster,
        protocol: &Protocol,
    ) -> Self {
        let waiting: Time = waits.iter().map(|(_, time)| *time).sum();
        let mut report = Self {
            name: job.name.clone(),
            model: job.work.model().map(|model| model.name.clone()),
            organisation: job.organisation.clone(),
            gpus: job.gpus,
            cpus: job.cpus,
            recorded_wait_s: job.recorded_wait.map(Time::seconds),
            state: JobState::Future,
            reason: None,
            submit_s: job.submit.seconds(),
            start_s: None,
            finish_s: None,
            preemptions: 0,
            waiting_s: waits.into_iter().map(|(reason, time)| (reason, time.seconds())).collect(),
            time_s: TimeSplit { waiting: waiting.seconds(), ..TimeSplit::default() },
            slowdown: None,
            delayed_by: Vec::new(),
            hosts: Vec::new(),
            training: None,
        };
        match outcome {
            Outcome::Future => {}
            Outcome::Waiting => report.state = JobState::Waiting,
            Outcome::Rejected(reason) => {
                (report.state, report.reason) = (JobState::Rejected, Some(reason.clone()))
            }
            Outcome::Started(progress) => report.add_progress(progress, now, cluster, protocol),
        }
        report
    }

    fn add_progress(
        &mut self,
        progress: &Progress,
        now: Time,
        cluster: &Cluster,
        protocol: &Protocol,
    ) {
        let Progress { start, finish, allocation, record, stall_alone } = progress;
        self.state = if finish.is_some() { JobState::Finished } else { JobState::Running };
        self.start_s = Some(start.seconds());
        self.finish_s = finish.map(Time::seconds);
        self.hosts = allocation
            .iter()
            .map(|(host, gpus)| HostShare { host: host.0, gpus: gpus.clone() })
            .collect();

        let running = finish.unwrap_or(now) - *start;
        // A running job has booked steps that it has not yet reached.
        let compute = record.as_ref().map_or(running, |record| record.compute().min(running));
        let stall = running - compute;
        let communication = stall_alone.map_or(stall, |alone| alone.min(stall));
        self.time_s.compute = compute.seconds();
        self.time_s.communication = communication.seconds();
        self.time_s.contention = (stall - communication).seconds();
        let alone = self.time_s.compute + self.time_s.communication;
        self.slowdown = finish.map(|_| share(self.time_s.total(), alone));

        let Some(record) = record else { return };
        self.delayed_by = delays(&record.blame, self.time_s.contention, cluster);
        self.training =
            finish.map(|_| TrainingMetrics::new(record, *start, allocation, cluster, protocol));
    }
}

fn delays(blame: &Blame, contention: f64, cluster: &Cluster) -> Vec<Delay> {
    let total: f64 = blame.iter().map(|(.., weight)| weight).sum();
    let delay = |(neighbour, cause, weight): (JobId, Cause, f64)| {
        let (cause, over) = match cause {
            Cause::Uplink(node) => (DelayCause::Link, cluster.uplink_name(node)),
            Cause::Scheduler => (DelayCause::Scheduler, "the collective scheduler".to_owned()),
            Cause::Slots(switch) => {
                (DelayCause::Slots, format!("{} slot memory", cluster.possessive(switch)))
            }
        };
        Delay { job: neighbour.index(), cause, over, seconds: contention * weight / total }
    };
    let mut delays: Vec<Delay> =
        blame.iter().map(delay).filter(|delay| delay.seconds > 0.0).collect();
    delays.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    delays
}
