//! How much a run got done. One that does less can finish sooner without being better.

use serde::{Deserialize, Serialize};

use super::{Figure, Unit};
use crate::base::words::{counted, prefixed};
use crate::report::JobReport;

/// A budget of tokens is rounded up to whole steps, so equal work can differ by this share.
const ROUNDING: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// How many jobs finished.
    pub jobs: usize,
    /// The sequences in a step, and the tokens trained on, over the listed transformer jobs.
    pub batch: u64,
    pub tokens: f64,
}

impl Work {
    /// The work of the transformer jobs. `listed` says, of each job that the scenario lists, whether its
    /// length is a time. Such a job trains on more tokens because it is faster, and not because it was
    /// asked to.
    pub(super) fn trained(jobs: &[(usize, JobReport)], listed: &[bool]) -> Self {
        let mut work = Self::default();
        for (position, job) in jobs {
            if let (Some(it), Some(is_timed)) = (&job.transformer, listed.get(*position)) {
                work.batch += it.batch;
                if !is_timed {
                    work.tokens += (it.tokens_per_s * it.step_s).round() * it.steps as f64;
                }
            }
        }
        work
    }

    /// How it differs from `other` in a way that `figure` would hide, as the end of a sentence.
    pub fn unlike(self, other: Self, figure: Figure) -> Option<String> {
        if [Figure::Finished, Figure::Rejected, Figure::Failed].contains(&figure) {
            None
        } else if self.jobs != other.jobs {
            Some(format!("finishes {} against {}", counted(self.jobs, "job"), other.jobs))
        } else if !matches!(figure.unit(), Unit::Seconds | Unit::Money | Unit::Energy) {
            None
        } else if (self.tokens - other.tokens).abs() > ROUNDING * other.tokens {
            let [own, other] = [self, other].map(|work| prefixed(work.tokens, ""));
            Some(format!("trains on {} tokens against {}", own.trim(), other.trim()))
        } else {
            (self.batch != other.batch)
                .then(|| format!("has a batch of {} against {}", self.batch, other.batch))
        }
    }
}
