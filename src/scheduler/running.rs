//! The jobs that hold resources.

use std::collections::BTreeSet;

use super::quota::{Charge, Claim};
use super::resources::Place;
use crate::base::ids::JobId;
use crate::base::table::JobTable;
use crate::base::units::Time;

/// One spell of holding resources.
#[derive(Clone, Default)]
pub(super) struct Run {
    pub place: Place,
    pub charge: Charge,
    /// What it counts as where it is, if that is not what it queued as.
    pub claim: Option<Box<Claim>>,
    pub start: Time,
    pub expected_end: Time,
}

pub(super) struct Running {
    /// Each job's run. A job that is not running has an empty one.
    by_job: JobTable<Run>,
    by_expected_end: BTreeSet<(Time, JobId)>,
}

impl Running {
    pub fn new(job_count: usize) -> Self {
        Self { by_job: JobTable::new(job_count), by_expected_end: BTreeSet::new() }
    }

    pub fn insert(&mut self, job: JobId, run: Run) {
        self.by_expected_end.insert((run.expected_end, job));
        self.by_job[job] = run;
    }

    pub fn remove(&mut self, job: JobId) -> Run {
        let run = self.by_job.remove(job);
        self.by_expected_end.remove(&(run.expected_end, job));
        run
    }

    pub fn claim(&self, job: JobId) -> Option<&Claim> {
        self.by_job[job].claim.as_deref()
    }

    pub fn count(&self) -> usize {
        self.by_expected_end.len()
    }

    /// `None` unless the job is running.
    pub fn start(&self, job: JobId) -> Option<Time> {
        let run = &self.by_job[job];
        (!run.place.shares.is_empty()).then_some(run.start)
    }

    pub fn place(&self, job: JobId) -> &Place {
        &self.by_job[job].place
    }

    pub fn place_mut(&mut self, job: JobId) -> &mut Place {
        &mut self.by_job[job].place
    }

    /// The running jobs, each with the time at which it reaches its estimate, soonest first.
    pub fn iter(&self) -> impl Iterator<Item = (Time, JobId)> + '_ {
        self.ending_from(Time::ZERO)
    }

    /// Those that reach it at `time` or later.
    pub fn ending_from(&self, time: Time) -> impl Iterator<Item = (Time, JobId)> + '_ {
        self.by_expected_end.range((time, JobId(0))..).copied()
    }
}
