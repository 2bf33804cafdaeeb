//! How well a replay matches the waits that its trace recorded.
//!
//! A job's wait here is the time to its first start. Each error is a mean over jobs, so the three
//! compare with each other and with the mean wait.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{JobReport, JobState};
use crate::base::units::{format_seconds, share};

/// Starts this near each other agree, since a scheduler's loops run about this often.
const TOLERANCE_S: f64 = 30.0;
/// A close match is off in the mean wait by no more than this share of it, and by job by no more than
/// the whole of it. Two runs of one real Slurm differ by about a third as much.
const CLOSE_IN_THE_MEAN: f64 = 0.25;
/// A close match rejects no more than this share of the jobs.
const MOST_REJECTED: f64 = 0.05;

/// A replay against its trace, over the jobs that started in both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct MatchReport {
    /// How many jobs are compared.
    pub jobs: usize,
    /// How many more started on the real cluster, and are rejected here.
    pub rejected: usize,
    /// Their mean wait in the trace.
    pub recorded_wait_s: f64,
    /// The same in the replay.
    pub replayed_wait_s: f64,
    /// How far the mean wait of a job's owner is off.
    pub owner_error_s: f64,
    /// How far a job's own wait is off.
    pub job_error_s: f64,
    /// Whether the replay is near enough to rely on.
    pub is_close: bool,
    /// Each user, or each organisation where jobs name no user. The largest part of the error is first.
    pub owners: Vec<OwnerMatch>,
    /// The position of the job at which the two first part, by starts over 30 s apart.
    pub first_difference: Option<usize>,
}

/// One owner's waits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct OwnerMatch {
    /// Empty for the jobs that name no owner.
    pub name: String,
    /// How many of its jobs are compared.
    pub jobs: usize,
    /// Their mean wait in the trace.
    pub recorded_wait_s: f64,
    /// The same in the replay.
    pub replayed_wait_s: f64,
}

impl OwnerMatch {
    fn total_error_s(&self) -> f64 {
        self.jobs as f64 * (self.replayed_wait_s - self.recorded_wait_s).abs()
    }
}

/// Sums over the jobs so far.
#[derive(Default)]
pub(crate) struct Matcher {
    owners: BTreeMap<String, OwnerMatch>,
    job_error_s: f64,
    /// When the replay and the trace first part, and at which job.
    first_difference: Option<(f64, usize)>,
    rejected: usize,
}

impl Matcher {
    pub fn add(&mut self, position: usize, job: &JobReport) {
        let Some(recorded) = job.recorded_wait_s else { return };
        self.rejected += usize::from(job.state == JobState::Rejected);
        let Some(start) = job.start_s else { return };
        let (replayed, name) =
            (start - job.submit_s, job.user.as_ref().or(job.organisation.as_ref()));
        let owner = self.owners.entry(name.cloned().unwrap_or_default()).or_default();
        owner.jobs += 1;
        owner.recorded_wait_s += recorded;
        owner.replayed_wait_s += replayed;
        self.job_error_s += (replayed - recorded).abs();
        let parted = job.submit_s + recorded.min(replayed);
        if (replayed - recorded).abs() > TOLERANCE_S
            && self.first_difference.is_none_or(|(earliest, _)| parted < earliest)
        {
            self.first_difference = Some((parted, position));
        }
    }

    /// `None` if no job that has started has a recorded wait.
    pub fn report(self) -> Option<MatchReport> {
        let Self { owners, job_error_s, first_difference, rejected } = self;
        let jobs = Some(owners.values().map(|owner| owner.jobs).sum()).filter(|jobs| *jobs > 0)?;
        let mean =
            |part: fn(&OwnerMatch) -> f64| owners.values().map(part).sum::<f64>() / jobs as f64;
        let (recorded_wait_s, replayed_wait_s) =
            (mean(|it| it.recorded_wait_s), mean(|it| it.replayed_wait_s));
        let owners = owners.into_iter().map(|(name, sums)| OwnerMatch {
            name,
            recorded_wait_s: sums.recorded_wait_s / sums.jobs as f64,
            replayed_wait_s: sums.replayed_wait_s / sums.jobs as f64,
            ..sums
        });
        let mut owners: Vec<OwnerMatch> = owners.collect();
        owners.sort_by(|a, b| b.total_error_s().total_cmp(&a.total_error_s()));
        let job_error_s = job_error_s / jobs as f64;
        Some(MatchReport {
            jobs,
            rejected,
            recorded_wait_s,
            replayed_wait_s,
            owner_error_s: owners.iter().map(OwnerMatch::total_error_s).sum::<f64>() / jobs as f64,
            job_error_s,
            is_close: (replayed_wait_s - recorded_wait_s).abs()
                <= TOLERANCE_S.max(CLOSE_IN_THE_MEAN * recorded_wait_s)
                && job_error_s <= TOLERANCE_S.max(recorded_wait_s)
                && rejected as f64 <= MOST_REJECTED * (jobs + rejected) as f64,
            owners,
            first_difference: first_difference.map(|(_, position)| position),
        })
    }
}

impl MatchReport {
    /// The errors in the mean, by owner and by job, as shares of the recorded mean wait, unless that
    /// is 0.
    pub fn errors(&self) -> Option<[f64; 3]> {
        let in_the_mean = (self.replayed_wait_s - self.recorded_wait_s).abs();
        let errors = [in_the_mean, self.owner_error_s, self.job_error_s];
        (self.recorded_wait_s > 0.0).then(|| errors.map(|error| share(error, self.recorded_wait_s)))
    }

    /// Says in a sentence how the two compare. Its wording may change between releases.
    pub fn verdict(&self) -> String {
        let [replayed, recorded, off] =
            [self.replayed_wait_s, self.recorded_wait_s, self.job_error_s].map(format_seconds);
        if self.job_error_s == 0.0 && self.rejected == 0 {
            return "Every job starts when the trace says that it did.".to_owned();
        }
        let opening = if self.is_close { "is close to" } else { "does not match" };
        let rejected = match self.rejected {
            0 => String::new(),
            count => format!(" It rejects {count} of the jobs that really ran."),
        };
        format!(
            "This replay {opening} the trace: jobs wait {replayed} on average, against {recorded} recorded, and each is off by {off}.{rejected}"
        )
    }
}
