//! What a backfill rule does, and what it can ask of the pass that it drives.

use crate::base::ids::{JobId, UserId};
use crate::base::units::Time;
use crate::scenario::Policy;
use crate::scheduler::policy::interface::Foresight;
use crate::scheduler::resources::{HostMask, Place, Pool, Request};
use crate::scheduler::waiting::{Group, Lane};

pub(crate) type BuildBackfill = fn(&Policy) -> Box<dyn Backfill>;

pub(crate) trait Backfill {
    /// Starts jobs. It is called once in each instant that a job arrives, finishes or is demoted.
    fn schedule(&mut self, pass: &mut dyn Pass);

    fn foresight(&self) -> Foresight {
        Foresight::None
    }

    /// Whether a job that does not fit holds back all that are behind it.
    fn is_blocking(&self) -> bool {
        false
    }

    /// Whether the rule tells jobs apart by their users.
    fn reads_users(&self) -> bool {
        false
    }

    /// When the rule needs a pass, even if nothing else happens.
    fn next_pass(&self) -> Time {
        Time::NEVER
    }
}

/// A time at which more may be free, because a job is expected to end or a reservation changes.
#[derive(Clone, Copy)]
pub(crate) struct ExpectedEnd<'a> {
    pub at: Time,
    pub job: Option<(JobId, &'a Request, &'a Place)>,
}

impl ExpectedEnd<'_> {
    /// Makes `pool` what is free once this has come.
    pub fn apply_to(self, pool: &mut Pool) {
        pool.set_time(self.at);
        if let Some((_, request, place)) = self.job {
            pool.give(request, place);
        }
    }
}

/// Where starting jobs in order has come to a stop.
#[derive(Default)]
pub(crate) struct Front {
    /// The first job of each partition that does not fit, in the order of the queue.
    pub blocked: Vec<JobId>,
    /// Whether jobs were left unseen for lack of depth.
    pub is_cut_short: bool,
}

/// One scheduling pass, in which the jobs that reclaim a guarantee have already started.
///
/// A pass scans the queue once, in order. Jobs are *alike* if they have the same request and the
/// same claim on quotas, and the scan can skip all of them in one step.
pub(crate) trait Pass {
    fn now(&self) -> Time;

    /// Whether anything has come free since the last pass.
    fn has_completions(&self) -> bool;

    /// Whether a waiting job can ever take the place of a running one.
    fn is_preemptive(&self) -> bool;

    /// What is free now.
    fn pool(&self) -> &Pool;

    fn request(&self, job: JobId) -> &Request;

    /// What a waiting job has in common with those that are alike.
    fn group(&self, job: JobId) -> &Group;

    fn lane(&self, job: JobId) -> &Lane;

    fn user(&self, job: JobId) -> Option<UserId>;

    /// Whether `policy.preemption` lets `job` stop a running job.
    fn may_preempt(&self, job: JobId, running: JobId) -> bool;

    /// Jobs of one class may stop the same running jobs. It is `None` for a job that may stop none.
    fn preemptor_class(&self, job: JobId) -> Option<i64>;

    /// When the order of the queue can next change with nothing else happening.
    fn next_ranking(&self) -> Time;

    /// How long a waiting job is expected to hold what it gets.
    fn estimate_left(&self, job: JobId) -> Time;

    /// Whether a job's quotas still let it start, after those that this pass has started.
    fn admits(&self, job: JobId) -> bool;

    /// The ends of the running jobs and the changes of reservations, soonest first.
    fn expected_ends(&self) -> Box<dyn Iterator<Item = ExpectedEnd<'_>> + '_> {
        self.expected_ends_after(self.now())
    }

    fn expected_ends_after(&self, time: Time) -> Box<dyn Iterator<Item = ExpectedEnd<'_>> + '_>;

    /// The next waiting job whose quotas let it start.
    fn next_job(&mut self) -> Option<JobId>;

    /// Goes back to the front of the queue.
    fn rewind(&mut self);

    /// Every such job from the front of the queue. This ends the scan.
    fn all_waiting(&mut self) -> Vec<JobId>;

    /// The jobs that have just arrived, in order, if the queue has only those and `known` others, and
    /// no quota or failure could have changed who may start.
    fn arrivals_beyond(&self, known: usize) -> Option<Vec<JobId>>;

    /// Puts waiting jobs in the order of the queue.
    fn sort(&self, jobs: &mut [JobId]);

    /// Where the placement policy would put `job`, if `pool` were what is free. With `open`, it
    /// may have only those hosts.
    fn place(&self, job: JobId, pool: &Pool, open: Option<&HostMask>) -> Option<Place>;

    /// Finds `job` a place now, at the cost of worse running jobs if it must and may.
    /// The job must then be started there.
    fn place_by_preempting(&mut self, job: JobId, open: Option<&HostMask>) -> Option<Place>;

    fn start(&mut self, job: JobId, place: Place);

    /// Starts jobs in order, looking at no more than `depth`. One that does not fit closes its
    /// partition's hosts to all behind it. The scan then goes on with every job that was not started,
    /// except perhaps the blocked ones.
    fn start_front(&mut self, depth: Option<u32>) -> Front;

    /// Skips the jobs that are like `job`, which was the last one seen and does not fit.
    fn refuse_alike(&mut self, job: JobId);

    /// Skips the jobs that are like the last one seen.
    fn skip_alike(&mut self);

    /// Goes on to the next job like the last one seen whose estimate is at most `longest`.
    fn skip_alike_longer_than(&mut self, longest: Time);

    /// Gives each waiting job its reason, for a rule that has not refused any itself.
    fn refuse_those_that_do_not_fit(&mut self);
}
