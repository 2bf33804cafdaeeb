//! Takes a job that holds resources through its phases: a restart if it has run before, and then
//! work, with a pause for each checkpoint. Each phase is booked to the job's account when it ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assignment::{Assignment, Placed};
use super::length;
use super::plan::Plan;
use super::progress::{Fate, Progress};
use super::trainees::Done;
use super::trainer::Trainer;
use crate::base::events::EventQueue;
use crate::base::ids::{HostId, JobId};
use crate::base::limits;
use crate::base::units::Time;
use crate::programs::Saving;

pub(super) struct RunningJobs {
    pub trainer: Trainer,
    all: BTreeMap<JobId, Running>,
    /// The ends of phases, each with the job and the phase's serial.
    timers: EventQueue<(JobId, u64)>,
    phases_begun: u64,
}

struct Running {
    phase: Phase,
    since: Time,
    /// This tells the timer of its present phase from those of phases that were cut short.
    serial: u64,
    /// `None` for a job that only takes time.
    training: Option<Training>,
}

/// How a job trains in its present stint.
#[derive(Clone)]
pub(super) struct Training {
    pub job: Arc<Placed>,
    pub iterations_between_checkpoints: u64,
}

#[derive(Clone, Copy)]
enum Phase {
    Restarting,
    /// It only takes time, and does `work` of its own at this share of the usual speed.
    Holding {
        work: Time,
        speed: f64,
        is_last: bool,
    },
    Training,
    Saving,
}

impl RunningJobs {
    pub fn new(plan: &Plan) -> Self {
        Self {
            trainer: Trainer::new(plan),
            all: BTreeMap::new(),
            timers: EventQueue::default(),
            phases_begun: 0,
        }
    }

    pub fn now(&self) -> Time {
        self.trainer.now()
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> + '_ {
        self.all.keys().copied()
    }

    pub fn contains(&self, id: JobId) -> bool {
        self.all.contains_key(&id)
    }

    /// The jobs that have programs, each as it is laid out.
    pub fn placed(&self) -> impl Iterator<Item = (JobId, &Arc<Placed>)> {
        self.all.iter().filter_map(|(id, job)| Some((*id, &job.training.as_ref()?.job)))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether the job's program is running, and deals with dead hosts by itself.
    pub fn outlives_its_hosts(&self, plan: &Plan, id: JobId) -> bool {
        matches!(self.all[&id].phase, Phase::Training)
            && plan.kind(id).get().saving == Saving::Attempts
    }

    /// Begins the job's newest stint, in which it makes no progress for the time `restart`.
    pub fn start(
        &mut self,
        plan: &Plan,
        id: JobId,
        progress: &mut Progress,
        training: Option<Training>,
        restart: Time,
    ) {
        let since = self.now();
        self.all.insert(id, Running { phase: Phase::Restarting, since, serial: 0, training });
        if restart > Time::ZERO {
            self.enter(id, Phase::Restarting, Some(restart));
        } else {
            self.work(plan, id, progress);
        }
    }

    fn enter(&mut self, id: JobId, phase: Phase, length: Option<Time>) {
        let now = self.now();
        self.phases_begun += 1;
        if let Some(running) = self.all.get_mut(&id) {
            (running.phase, running.since, running.serial) = (phase, now, self.phases_begun);
        }
        if let Some(length) = length {
            self.timers.schedule(now + length, (id, self.phases_begun));
        }
    }

    /// Goes on to the job's next checkpoint, or to its end.
    fn work(&mut self, plan: &Plan, id: JobId, progress: &Progress) {
        let Some(training) = self.all[&id].training.clone() else {
            return self.hold(plan, id, progress);
        };
        let (left, most) = (&progress.iterations, training.iterations_between_checkpoints);
        let iterations = left.start..left.end.min(left.start.saturating_add(most));
        self.enter(id, Phase::Training, None);
        let assignment = Assignment { job: training.job, iterations };
        self.trainer.start(plan, id, assignment, &progress.tally.details);
    }

    fn hold(&mut self, plan: &Plan, id: JobId, progress: &Progress) {
        let (stint, speed) = (progress.stint(), self.speed(plan, id, progress));
        let types = stint.hosts().map(|host| plan.cluster.hosts()[host.index()].gpu);
        let whole = plan.job(id).work.time_without_network(types, stint.size());
        let left = whole.since(progress.work_done).max(Time::from_picos(1));
        let to_checkpoint =
            plan.checkpoint_every(id).map(|every| every.since(progress.unsaved_work()));
        let work = left.min(to_checkpoint.unwrap_or(left));
        let length = if speed == 1.0 { work } else { work.scaled(1.0 / speed) };
        self.enter(id, Phase::Holding { work, speed, is_last: work == left }, Some(length));
    }

    /// The speed of the slowest GPU of a job that only takes time.
    fn speed(&self, plan: &Plan, id: JobId, progress: &Progress) -> f64 {
        let (health, seats) = (self.trainer.health(), &progress.stint().allocation);
        let job = plan.job(id);
        let is_timed = job.gpus > 0 && job.work.is_timed();
        let of_host = |(host, gpus): &(HostId, Vec<u32>)| {
            let speedup =
                if is_timed { plan.cluster.speedup(job.recorded_on, *host) } else { None };
            health.gpu_speed(*host, gpus) * speedup.unwrap_or(1.0)
        };
        seats.iter().map(of_host).reduce(f64::min).unwrap_or(1.0)
    }

    pub fn next_timer(&self) -> Time {
        self.timers.next_time()
    }

    /// The next job whose phase ends now. [`Self::end_phase`] must follow.
    pub fn pop_timer(&mut self) -> Option<JobId> {
        loop {
            let (_, (id, serial)) = self.timers.pop_until(self.now())?;
            if self.all.get(&id).is_some_and(|running| running.serial == serial) {
                return Some(id);
            }
        }
    }

    /// Returns the job's fate, if that phase was its last.
    pub fn end_phase(&mut self, plan: &Plan, id: JobId, progress: &mut Progress) -> Option<Fate> {
        self.book(id, progress, true);
        match self.all[&id].phase {
            Phase::Holding { is_last, .. } => return self.end_work(plan, id, is_last),
            Phase::Saving => progress.save(),
            Phase::Restarting | Phase::Training => {}
        }
        self.work(plan, id, progress);
        None
    }

    /// The trainer is done with a job. Returns its fate, unless it has more to do.
    pub fn end_assignment(
        &mut self,
        plan: &Plan,
        id: JobId,
        progress: &mut Progress,
        mut done: Done,
    ) -> Option<Fate> {
        let failure = done.failure.take();
        add(progress, done);
        if let Some(why) = failure {
            progress.roll_back();
            self.all.remove(&id);
            return Some(Fate::Failed(why));
        }
        if length::is_cut_short(plan, id, progress.iterations.start) {
            self.all.remove(&id);
            let why = format!("its workers' clocks end at {} iterations", limits::CLOCK_TICKS);
            return Some(Fate::Failed(why));
        }
        // A job that takes no checkpoints has one assignment, and decides for itself when it ends.
        self.end_work(
            plan,
            id,
            progress.iterations.is_empty() || plan.checkpoint_every(id).is_none(),
        )
    }

    fn end_work(&mut self, plan: &Plan, id: JobId, is_last: bool) -> Option<Fate> {
        if is_last {
            self.all.remove(&id);
            return Some(Fate::Finished);
        }
        self.enter(id, Phase::Saving, Some(plan.recovery(id).checkpoint_time.unwrap_or_default()));
        None
    }

    /// Something has broken or been repaired, which may change the speed of a job that only takes time.
    pub fn adapt(&mut self, plan: &Plan, id: JobId, progress: &mut Progress) {
        if let Phase::Holding { speed, .. } = self.all[&id].phase
            && speed != self.speed(plan, id, progress)
        {
            self.book(id, progress, false);
            self.hold(plan, id, progress);
        }
    }

    /// Stops a job in the middle of a phase.
    pub fn interrupt(&mut self, plan: &Plan, id: JobId, progress: &mut Progress) {
        match self.all[&id].phase {
            Phase::Training => add(progress, self.trainer.interrupt(plan, id)),
            _ => self.book(id, progress, false),
        }
        self.all.remove(&id);
    }

    /// Adds the job's present phase to a copy of its progress, as if it stopped now and lost nothing.
    pub fn book_so_far(&mut self, plan: &Plan, id: JobId, progress: &mut Progress) {
        match self.all[&id].phase {
            Phase::Training => add(progress, self.trainer.done_so_far(plan, id)),
            _ => self.book(id, progress, false),
        }
    }

    /// Books a phase other than training, which has run its whole length if `is_whole`.
    fn book(&self, id: JobId, progress: &mut Progress, is_whole: bool) {
        let Running { phase, since, .. } = self.all[&id];
        let (held, account) = (self.now() - since, &mut progress.tally.account);
        let Phase::Holding { work, speed, .. } = phase else {
            account.lost += held;
            return;
        };
        account.compute += held;
        progress.work_done += match speed {
            1.0 => held,
            _ if is_whole => work,
            speed => held.scaled(speed).min(work),
        };
    }
}

fn add(progress: &mut Progress, done: Done) {
    progress.tally.add(done.tally);
    progress.iterations.start = done.iterations;
}
