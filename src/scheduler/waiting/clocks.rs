//! How long each job has waited, by reason.
//!
//! Time is added to the clock of each group, so its cost does not grow with the queue. A job's own
//! wait is the difference between that clock's readings when it joins and when it leaves.

use super::queue::{GroupId, WaitQueue};
use super::reasons::{WaitReason, Waits};
use crate::base::ids::JobId;
use crate::base::table::JobTable;
use crate::base::units::Time;
use crate::scheduler::quota::Hold;

#[derive(Clone, Copy, Default)]
enum Waiting {
    #[default]
    No,
    /// The job is in the queue, and its group's clock had this reading when it joined.
    Queued(GroupId, Waits),
    /// The job has been out of the queue since this time, for this reason.
    Parked(Time, WaitReason),
}

#[derive(Clone, Copy, Default)]
struct Account {
    /// The waits before the present one.
    booked: Waits,
    waiting: Waiting,
    /// Why the job last stopped. All of a later wait has that reason.
    stopped_by: Option<WaitReason>,
    /// The limit that held the job last.
    hold: Option<Hold>,
}

pub(crate) struct WaitClocks {
    by_job: JobTable<Account>,
    /// The jobs at the front that could not start, which have reasons of their own.
    pub blocked: Vec<(JobId, WaitReason)>,
    /// Waits are counted up to this time.
    now: Time,
}

impl WaitClocks {
    pub fn new(job_count: usize) -> Self {
        Self { by_job: JobTable::new(job_count), blocked: Vec::new(), now: Time::ZERO }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Counts the time up to `now` under the reasons that the last pass gave.
    pub fn advance(&mut self, now: Time, queue: &mut WaitQueue) {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        queue.update_occupied(|group| group.clock.add(group.reason, elapsed));
        for &(job, own_reason) in &self.blocked {
            if !self.by_job.contains(job) {
                continue;
            }
            let account = &mut self.by_job[job];
            if let Waiting::Queued(group, joined_at) = &mut account.waiting
                && account.stopped_by.is_none()
                && queue.group(*group).reason != WaitReason::OverQuota
            {
                joined_at.add(queue.group(*group).reason, elapsed);
                account.booked.add(own_reason, elapsed);
            }
        }
    }

    /// Starts a job's wait in `group`. `stopped_by` says why it stopped, if it has run before.
    pub fn join(
        &mut self,
        job: JobId,
        group: GroupId,
        stopped_by: Option<WaitReason>,
        queue: &WaitQueue,
    ) {
        self.leave(job, queue);
        let account = &mut self.by_job[job];
        account.waiting = Waiting::Queued(group, queue.group(group).clock);
        account.stopped_by = stopped_by;
    }

    /// Starts the wait of a job that has left the queue because of the budget `hold`.
    pub fn park(&mut self, job: JobId, hold: Hold) {
        let account = &mut self.by_job[job];
        (account.waiting, account.hold) =
            (Waiting::Parked(self.now, WaitReason::OverQuota), Some(hold));
    }

    /// Starts the wait of a job that joins the queue only at a set time.
    pub fn delay(&mut self, job: JobId, reason: WaitReason) {
        let account = &mut self.by_job[job];
        (account.waiting, account.stopped_by) = (Waiting::Parked(self.now, reason), None);
    }

    pub fn forget(&mut self, job: JobId) {
        self.by_job.remove(job);
    }

    pub fn is_queued(&self, job: JobId) -> bool {
        matches!(self.by_job[job].waiting, Waiting::Queued(..))
    }

    /// Gives `part` the waits of the job that has queued for it, and has just left the queue.
    pub fn copy(&mut self, first: JobId, part: JobId) {
        self.by_job[part] = self.by_job[first];
    }

    /// Ends a job's present wait, if it has one.
    pub fn leave(&mut self, job: JobId, queue: &WaitQueue) {
        if !matches!(self.by_job[job].waiting, Waiting::No) {
            let (booked, hold) = self.read(job, queue);
            let account = &mut self.by_job[job];
            (account.booked, account.hold, account.waiting) = (booked, hold, Waiting::No);
        }
    }

    /// All of a job's waits so far, and the limit that held it last.
    pub fn read(&self, job: JobId, queue: &WaitQueue) -> (Waits, Option<Hold>) {
        let Account { mut booked, waiting, stopped_by, mut hold } = self.by_job[job];
        let mut present = Waits::default();
        match waiting {
            Waiting::No => {}
            Waiting::Parked(since, reason) => present.add(reason, self.now - since),
            Waiting::Queued(group, joined_at) => {
                present = queue.group(group).clock.since(joined_at);
                if present.has(WaitReason::OverQuota) {
                    hold = queue.group(group).last_hold;
                }
            }
        }
        for (reason, time) in present.iter() {
            booked.add(stopped_by.unwrap_or(reason), time);
        }
        (booked, hold)
    }
}
