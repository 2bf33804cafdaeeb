//! What the run knows of one job.
//!
//! The account follows the job's lowest-numbered host, and is exact in picoseconds. Its stall is
//! its running time less its compute. The stall that it would have had alone is communication,
//! and the rest is contention.

use std::ops::Range;

use crate::base::ids::{HostId, LinkId};
use crate::base::units::{Time, share};
use crate::network::Blame;
use crate::programs::Details;
use crate::report::{Estimator, PackedJob};
use crate::runtime::IterationLog;
use crate::scheduler::{Allocation, Shares};
use crate::topology::merge;

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Future,
    Waiting,
    Rejected(String),
    Started(Box<Progress>),
    /// It only took time and has ended, so its report is all that is left of it.
    Ended(PackedJob),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fate {
    Finished,
    Failed(String),
    /// It was preempted, and does not run again.
    Cancelled,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    pub stints: Vec<Stint>,
    pub fate: Option<Fate>,
    pub preemptions: u32,
    /// How often a failure sent it back to the queue.
    pub restarts: u32,
    /// How often a failure or a preemption has undone the job's work since it last saved any.
    pub fruitless_restarts: u32,
    /// The totals of the phases that have ended.
    pub tally: Tally,
    /// The work done by a job that only takes time, at full speed.
    pub work_done: Time,
    /// The iterations that were left when its last phase ended, or when its present one began.
    pub iterations: Range<u64>,
    saved: Option<Box<Saved>>,
}

/// What a job has done over some time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub account: Account,
    pub packets: u64,
    /// The bytes that it has put on each cable, in ascending order.
    pub carried: Vec<(LinkId, f64)>,
    /// The variance of its time that `fast` fidelity's rates leave.
    pub variance_s2: f64,
    /// The seconds that it skipped at the rates of each estimator.
    pub skipped_s: Vec<(Estimator, f64)>,
    pub iterations: IterationLog,
    pub details: Details,
}

impl Tally {
    pub fn add(&mut self, later: Self) {
        let (ours, theirs) = (&mut self.account, later.account);
        ours.compute += theirs.compute;
        ours.communication += theirs.communication;
        ours.contention += theirs.contention;
        ours.lost += theirs.lost;
        ours.blame.merge(&theirs.blame, 1.0);
        self.packets += later.packets;
        self.variance_s2 += later.variance_s2;
        self.iterations.merge(later.iterations);
        self.details.add(later.details);
        add_all(&mut self.carried, later.carried);
        add_all(&mut self.skipped_s, later.skipped_s);
    }
}

/// Both lists are in ascending order. It keeps no spare room, since every job has these lists.
pub(super) fn add_all<K: Copy + Ord>(sums: &mut Vec<(K, f64)>, more: Vec<(K, f64)>) {
    if sums.is_empty() {
        *sums = more;
    } else {
        sums.extend(more);
        merge(sums);
    }
    sums.shrink_to_fit();
}

/// A job as it was at its last checkpoint.
#[derive(Clone, Debug, Default)]
struct Saved {
    account: Account,
    work_done: Time,
    iteration: u64,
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

impl Account {
    fn useful(&self) -> Time {
        self.compute + self.communication + self.contention
    }
}

impl Stint {
    /// Its GPUs, or its cores if it has none.
    pub fn size(&self) -> u32 {
        self.shares.iter().map(|(_, units)| units).sum()
    }

    pub fn hosts(&self) -> impl Iterator<Item = HostId> + Clone + '_ {
        self.shares.iter().map(|(host, _)| *host)
    }
}

impl Outcome {
    pub fn progress(&self) -> Option<&Progress> {
        if let Self::Started(progress) = self { Some(progress) } else { None }
    }

    /// The job's progress. This marks a job that had none as started.
    pub fn progress_mut(&mut self) -> &mut Progress {
        match self {
            Self::Started(progress) => progress,
            _ => {
                *self = Self::Started(Box::default());
                self.progress_mut()
            }
        }
    }
}

impl Progress {
    /// Its newest stint. A job has progress only once it has started.
    pub fn stint(&self) -> &Stint {
        self.stints.last().expect("the job has started")
    }

    pub fn end_stint(&mut self, now: Time) -> &mut Stint {
        let stint = self.stints.last_mut().expect("the job has started");
        stint.end = Some(now);
        stint
    }

    /// When the job finished, failed or was cancelled.
    pub fn end(&self) -> Option<Time> {
        if self.fate.is_some() { self.stints.last()?.end } else { None }
    }

    /// How much of its iterations a job that trains has done, given the trainer's count if it has one.
    pub fn share_done(&self, iterations_done: Option<u64>) -> f64 {
        share(iterations_done.unwrap_or(self.iterations.start) as f64, self.iterations.end as f64)
    }

    pub fn unsaved_work(&self) -> Time {
        self.work_done - self.saved.as_ref().map_or(Time::ZERO, |saved| saved.work_done)
    }

    pub fn has_unsaved_iterations(&self) -> bool {
        self.iterations.start > self.saved.as_ref().map_or(0, |saved| saved.iteration)
    }

    pub fn save(&mut self) {
        let saved = Saved {
            account: self.tally.account.clone(),
            work_done: self.work_done,
            iteration: self.iterations.start,
        };
        (self.saved, self.fruitless_restarts) = (Some(Box::new(saved)), 0);
    }

    /// Goes back to its last checkpoint, and returns the time that this turns into loss.
    pub fn roll_back(&mut self) -> Time {
        let Saved { account, work_done, iteration } =
            self.saved.as_deref().cloned().unwrap_or_default();
        let redone = self.tally.account.useful() - account.useful();
        self.tally.account = Account { lost: self.tally.account.lost + redone, ..account };
        (self.work_done, self.iterations.start) = (work_done, iteration);
        self.fruitless_restarts += 1;
        redone
    }
}
