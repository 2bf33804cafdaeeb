//! Why a job waited, and for how long.

use serde::{Deserialize, Serialize};

use crate::units::Time;

/// Why a job that has been submitted is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitReason {
    /// Too few GPUs are free.
    NoCapacity,
    /// Enough GPUs are free, but not where its placement needs them.
    Fragmented,
    /// The queue policy has not let it try.
    BehindAnotherJob,
}

impl WaitReason {
    /// Words that complete "The job waited …".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::NoCapacity => "for GPUs to come free",
            Self::Fragmented => "because the free GPUs were in the wrong places",
            Self::BehindAnotherJob => "behind earlier jobs in the queue",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Waits {
    ended: Vec<(WaitReason, Time)>,
    current: Option<(WaitReason, Time)>,
}

impl Waits {
    /// From `now` the job waits for `reason`, or not at all.
    pub(super) fn set(&mut self, now: Time, reason: Option<WaitReason>) {
        if self.current.map(|(current, _)| current) == reason {
            return;
        }
        let last = std::mem::replace(&mut self.current, reason.map(|reason| (reason, now)));
        let Some((reason, since)) = last.filter(|(_, since)| *since < now) else { return };
        match self.ended.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, total)) => *total += now - since,
            None => self.ended.push((reason, now - since)),
        }
    }

    /// The time spent on each reason up to `now`.
    pub fn totals(&self, now: Time) -> Vec<(WaitReason, Time)> {
        let mut waits = self.clone();
        waits.set(now, None);
        waits.ended
    }
}
