//! Where one job's time went.
//!
//! The account follows the job's lowest-numbered host, and is exact in picoseconds. Its stall is
//! its running time less its compute. The stall that it would have had alone is communication,
//! and the rest is contention.

use std::ops::Range;

use super::{
    Delay, DelayCause, HostShare, JobReport, JobState, Responsible, StintReport, TimeSplit,
    TrainingMetrics, share,
};
use crate::cluster::Cluster;
use crate::ids::JobId;
use crate::network::{Blame, Cause, Protocol};
use crate::schedule::{Allocation, Culprits, Organisations, Shares, WaitReason, Waits};
use crate::training::Record;
use crate::units::Time;
use crate::workload::Job;

/// What the run knows of one job.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Future,
    Waiting,
    Rejected(String),
    Started(Box<Progress>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    pub stints: Vec<Stint>,
    pub is_finished: bool,
    /// Over the stints that have ended.
    pub account: Account,
    pub packets: u64,
    /// Those left when its last stint ended, or when its present one began.
    pub iterations: Range<u64>,
    /// When it last began to train, and what it did then.
    pub last_record: Option<(Time, Record)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Stint {
    pub start: Time,
    pub end: Option<Time>,
    pub allocation: Allocation,
    /// Its GPUs by host, or its cores if it has none.
    pub shares: Shares,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    pub compute: Time,
    pub communication: Time,
    pub contention: Time,
    pub lost: Time,
    pub blame: Blame,
}

impl Stint {
    /// Its GPUs, or its cores if it has none.
    pub fn size(&self) -> u32 {
        self.shares.iter().map(|(_, units)| units).sum()
    }
}

impl Outcome {
    pub fn progress(&self) -> Option<&Progress> {
        if let Self::Started(progress) = self { Some(progress) } else { None }
    }
}

impl Progress {
    pub fn finish(&self) -> Option<Time> {
        self.stints.last().filter(|_| self.is_finished)?.end
    }
}

impl JobReport {
    pub(crate) fn new(
        job: &Job,
        outcome: &Outcome,
        (waits, culprits): (Waits, Culprits),
        organisations: &Organisations,
        cluster: &Cluster,
        protocol: &Protocol,
    ) -> Self {
        let waiting: Time = waits.iter().map(|(_, time)| time).sum();
        let responsible = |reason| {
            let hold = culprits.hold.filter(|_| reason == WaitReason::OverQuota);
            Responsible {
                jobs: culprits.jobs(reason).map(JobId::index).collect(),
                organisation: hold
                    .map(|hold| organisations.get(hold.organisation).given.name.clone()),
                limit: hold.map(|hold| hold.limit.key()),
            }
        };
        let mut report = Self {
            name: job.name.clone(),
            model: job.work.model().map(|model| model.name.clone()),
            organisation: job.organisation.clone(),
            user: job.user.clone(),
            partition: job.constraint.as_ref().and_then(|constraint| constraint.partition.clone()),
            gpus: job.gpus,
            cpus: job.cpus,
            state: JobState::Future,
            reason: None,
            submit_s: job.submit.seconds(),
            start_s: None,
            finish_s: None,
            preemptions: 0,
            waiting_s: waits.iter().map(|(reason, time)| (reason, time.seconds())).collect(),
            waited_for: waits.iter().map(|(reason, _)| (reason, responsible(reason))).collect(),
            recorded_wait_s: job.recorded_wait.map(Time::seconds),
            time_s: TimeSplit { waiting: waiting.seconds(), ..TimeSplit::default() },
            slowdown: None,
            delayed_by: Vec::new(),
            hosts: Vec::new(),
            stints: Vec::new(),
            training: None,
        };
        match outcome {
            Outcome::Future => {}
            Outcome::Waiting => report.state = JobState::Waiting,
            Outcome::Rejected(reason) => {
                (report.state, report.reason) = (JobState::Rejected, Some(reason.clone()))
            }
            Outcome::Started(progress) => report.add_progress(progress, cluster, protocol),
        }
        report
    }

    fn add_progress(&mut self, progress: &Progress, cluster: &Cluster, protocol: &Protocol) {
        let Progress { stints, is_finished, account, last_record, .. } = progress;
        let Some((first, last)) = stints.first().zip(stints.last()) else { return };
        self.state = match (is_finished, last.end) {
            (true, _) => JobState::Finished,
            (false, Some(_)) => JobState::Waiting,
            (false, None) => JobState::Running,
        };
        self.start_s = Some(first.start.seconds());
        self.finish_s = progress.finish().map(Time::seconds);
        self.preemptions = stints.len() as u32 - u32::from(self.state != JobState::Waiting);
        if self.gpus == 0 {
            self.cpus = last.size();
        }
        self.hosts = hosts(last, self.cpus);
        if self.preemptions > 0 {
            let stint = |stint: &Stint| StintReport {
                start_s: stint.start.seconds(),
                end_s: stint.end.map(Time::seconds),
                hosts: hosts(stint, self.cpus),
            };
            self.stints = stints.iter().map(stint).collect();
        }

        let time = &mut self.time_s;
        [time.compute, time.communication, time.contention, time.lost] =
            [account.compute, account.communication, account.contention, account.lost]
                .map(Time::seconds);
        self.slowdown = is_finished.then(|| share(time.total(), time.compute + time.communication));
        self.delayed_by = delays(&account.blame, time.contention, cluster);
        let record = last_record.as_ref().filter(|_| *is_finished);
        self.training = record.map(|(start, record)| {
            TrainingMetrics::new(record, *start, &last.allocation, cluster, protocol)
        });
    }
}

/// Each host gives the job's `cpus` in proportion to its share.
fn hosts(stint: &Stint, cpus: u32) -> Vec<HostShare> {
    let size = u64::from(stint.size());
    let shares =
        stint.allocation.iter().zip(&stint.shares).map(|((host, gpus), (_, units))| HostShare {
            host: host.0,
            gpus: gpus.clone(),
            cpus: (u64::from(cpus) * u64::from(*units)).div_ceil(size) as u32,
        });
    shares.collect()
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
