//! Leaves out a run's first and last jobs, which meet an emptier cluster than the rest.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::report::{Figures, JobReport, JobRows, JobState, TimeSplit, each_stint};

/// Shares of the jobs, in order of submission. They still run, but no figure counts them.
///
/// Shares of jobs, and not times, keep the same jobs in every run of a sweep over load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trim {
    pub warm_up: f64,
    pub drain: f64,
}

impl Trim {
    pub(crate) fn check(self) -> Result<()> {
        if self.warm_up >= 0.0 && self.drain >= 0.0 && self.warm_up + self.drain < 1.0 {
            return Ok(());
        }
        Err(Error::new(
            "the warm-up and the drain must each be 0% or more, and together under 100% of the jobs.",
        ))
    }

    /// The jobs in their places, with those that are left out made as if never submitted. It also says
    /// whether any is.
    pub(super) fn apply(self, jobs: &[Figures]) -> (Cow<'_, [Figures]>, bool) {
        // The nudge makes 29% of 100 jobs 29, where the product is 28.999….
        let count = |share: f64| (share * jobs.len() as f64 + 1e-6) as usize;
        let (first, last) = (count(self.warm_up), count(self.drain));
        if first + last == 0 {
            return (Cow::Borrowed(jobs), false);
        }
        let mut kept = jobs.to_vec();
        let mut order: Vec<usize> = (0..jobs.len()).collect();
        order.sort_by(|a, b| jobs[*a].submit_s.total_cmp(&jobs[*b].submit_s));
        for position in order.iter().take(first).chain(order.iter().rev().take(last)) {
            let job = &mut kept[*position];
            (job.state, job.time_s) = (JobState::Future, TimeSplit::default());
            (job.preemptions, job.restarts) = (0, 0);
        }
        (Cow::Owned(kept), true)
    }
}

/// The mean number of GPUs or cores that `all` jobs held between the first and the last submission
/// of the `kept`. `None` if that is no time.
pub(super) fn mean_held(
    all: &JobRows<'_>,
    kept: &[Figures],
    size: fn(&JobReport) -> u32,
) -> Option<f64> {
    let submits = kept.iter().filter(|job| job.state != JobState::Future).map(|job| job.submit_s);
    let (from, until) = (submits.clone().reduce(f64::min)?, submits.reduce(f64::max)?);
    let mut held = 0.0;
    for job in all.iter() {
        for (start, end, _) in each_stint(&job) {
            let seconds = end.unwrap_or(until).min(until) - start.max(from);
            held += seconds.max(0.0) * f64::from(size(&job));
        }
    }
    (until > from).then(|| held / (until - from))
}
