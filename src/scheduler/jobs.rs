//! What the scheduler has been told of each job, and how far each has got.

use std::ops::{Index, IndexMut};

use super::waiting::{GroupId, WaitReason};
use crate::base::ids::JobId;
use crate::base::random::Key;
use crate::base::table::JobTable;
use crate::base::units::Time;
use crate::workload::{Moldable, Preempted};

/// A job that is past its estimate is expected to end this soon. It is the clock's smallest step,
/// so that no plan counts on the job's resources now.
pub(crate) const ANY_MOMENT: Time = Time::from_picos(1);

/// What the scheduler is told of a job's length.
#[derive(Clone, Copy, Default)]
pub(crate) struct Length {
    pub estimate: Time,
    /// The job's duration, or its compute time if it trains.
    pub whole: Time,
    /// Whether the job's progress is counted in iterations and not in time.
    pub trains: bool,
    pub restart_after_failure: Time,
}

#[derive(Clone, Copy, Default)]
pub(super) struct JobRecord {
    /// The key of the job's draws for placement.
    pub key: Key,
    pub submit: Time,
    /// When it last joined the queue as a new job, and how long it had already waited then.
    pub queued: (Time, Time),
    pub if_preempted: Preempted,
    pub length: Length,
    /// A moldable job's work and the most cores that it can use, until its cores are chosen.
    pub moldable: Option<(Moldable, u32)>,
    /// The group that has the job's request and its claim on quotas.
    pub group: GroupId,
    /// How long the job made progress in its earlier runs.
    pub ran: Time,
    /// The share of its iterations that a job which trains had done, when that was last needed.
    pub share_done: f64,
    /// When the present run makes its first progress, which is after any restart.
    pub progress_from: Time,
    /// Why the job last stopped, if it has run before.
    pub stopped_by: Option<WaitReason>,
}

impl JobRecord {
    /// How long a running job has made progress by `now`, in all its runs.
    pub fn ran_by(&self, now: Time) -> Time {
        self.ran + now.since(self.progress_from)
    }

    /// How long the job has been queueing by `time`, for the orders that count age.
    pub fn age_at(&self, time: Time) -> Time {
        time.since(self.queued.0) + self.queued.1
    }

    /// When a running job reaches its estimate.
    pub fn expected_end(&self) -> Time {
        self.progress_from + self.length.estimate.since(self.ran)
    }
}

pub(super) struct Jobs {
    records: JobTable<JobRecord>,
    preemption_cost: Time,
}

impl Jobs {
    pub fn new(count: usize, preemption_cost: Time) -> Self {
        Self { records: JobTable::new(count), preemption_cost }
    }

    pub fn is_submitted(&self, job: JobId) -> bool {
        self.records.contains(job)
    }

    pub fn forget(&mut self, job: JobId) {
        self.records.remove(job);
    }

    /// How long a waiting job is expected to hold what it gets.
    pub fn estimate_left(&self, job: JobId) -> Time {
        self.restart_time(job) + self[job].length.estimate.since(self[job].ran).max(ANY_MOMENT)
    }

    /// How long a job that starts holds its resources before it makes progress.
    pub fn restart_time(&self, job: JobId) -> Time {
        match self[job].stopped_by {
            None => Time::ZERO,
            Some(WaitReason::Failure) => self[job].length.restart_after_failure,
            Some(_) => self.preemption_cost,
        }
    }
}

impl Index<JobId> for Jobs {
    type Output = JobRecord;

    fn index(&self, job: JobId) -> &JobRecord {
        &self.records[job]
    }
}

impl IndexMut<JobId> for Jobs {
    fn index_mut(&mut self, job: JobId) -> &mut JobRecord {
        &mut self.records[job]
    }
}
