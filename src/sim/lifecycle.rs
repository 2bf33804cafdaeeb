//! Moves jobs between the queue and their GPUs: arrivals, starts, preemption, failures and ends.
//!
//! A job that a failure cuts off goes back to its last checkpoint, and to the queue. A job whose
//! program outlives its hosts looks after itself instead, and asks for new ones.

use std::ops::Range;
use std::sync::Arc;

use super::arrivals::Arrivals;
use super::assignment::Placed;
use super::job_report::job_report;
use super::length::{IterationCounter, length};
use super::observer::Observer;
use super::plan::Plan;
use super::progress::{Fate, Outcome, Progress, Stint};
use super::running::{RunningJobs, Training};
use super::trainees::Done;
use crate::base::ids::{HostId, JobId, NodeId};
use crate::base::limits;
use crate::base::steering::Steering;
use crate::base::units::Time;
use crate::programs::Saving;
use crate::report::PackedJob;
use crate::runtime::{HostWanted, Seats};
use crate::scheduler::{Actions, Decisions, Grant, Scheduler, Submission};
use crate::topology::Health;
use crate::workload::Preempted;

pub(super) struct Lifecycle {
    pub arrivals: Arrivals,
    pub scheduler: Scheduler,
    pub running: RunningJobs,
    /// By job.
    pub outcomes: Vec<Outcome>,
    /// How many jobs have finished, failed, or been cancelled or rejected.
    pub ended: usize,
    /// Something has changed in the present instant that a scheduling pass must see.
    pub is_pass_due: bool,
    /// From the first submission of a job that has started, to the last end of one.
    pub extent: Range<Time>,
    counter: IterationCounter,
    /// `None` unless a policy reads what it sees.
    observer: Option<Observer>,
    /// Whether the jobs that train have changed since their traffic was last set.
    has_new_neighbours: bool,
}

impl Lifecycle {
    pub fn new(plan: &Plan, scheduler: Scheduler, observer: Option<Observer>) -> Self {
        Self {
            arrivals: Arrivals::new(plan),
            scheduler,
            running: RunningJobs::new(plan),
            outcomes: vec![Outcome::Future; plan.jobs.len()],
            ended: 0,
            is_pass_due: false,
            extent: Time::NEVER..Time::ZERO,
            counter: IterationCounter::default(),
            observer,
            has_new_neighbours: false,
        }
    }

    pub fn now(&self) -> Time {
        self.running.now()
    }

    fn health(&self) -> &Health {
        self.running.trainer.health()
    }

    fn progress(&mut self, id: JobId) -> &mut Progress {
        self.outcomes[id.index()].progress_mut()
    }

    /// How much of its iterations a job has done.
    pub fn share_done(&self, id: JobId) -> f64 {
        share_done(&self.running, &self.outcomes, id)
    }

    /// Hands the scheduler every job that joins the queue now.
    pub fn submit_arrivals(&mut self, plan: &Plan) {
        while let Some(id) = self.arrivals.pop(plan, self.now()) {
            self.submit(plan, id);
        }
    }

    fn submit(&mut self, plan: &Plan, first: JobId) {
        let later = plan.job(first).ties.as_ref().map_or(&[][..], |ties| &ties.later_parts);
        let all = || [first].into_iter().chain(later.iter().copied());
        let submission = |id: JobId| Submission {
            id,
            job: plan.job(id),
            length: length(plan, id),
            key: plan.keys[id.index()],
        };
        let queued = match all().find_map(|id| plan.job(id).refusal.as_ref()) {
            Some(refusal) => Err(refusal.to_string()),
            None => {
                let later: Vec<Submission<'_>> = later.iter().copied().map(submission).collect();
                self.scheduler.submit(&submission(first), &later, self.now())
            }
        };
        self.is_pass_due |= queued.is_ok();
        for id in all() {
            self.outcomes[id.index()] =
                queued.clone().map_or_else(Outcome::Rejected, |()| Outcome::Waiting);
            if queued.is_err() {
                self.count_end(plan, id);
            }
        }
    }

    /// Gets a scheduling pass ready if one is due, and says whether it has. The policy's own
    /// `decide` acts here. [`Self::end_pass`] must follow, at the same instant.
    pub fn begin_pass(&mut self, plan: &Plan) -> bool {
        let now = self.now();
        if !std::mem::take(&mut self.is_pass_due) && self.scheduler.next_pass() > now {
            return false;
        }
        self.observe(plan);
        self.scheduler.prepare(now, &|id| share_done(&self.running, &self.outcomes, id));
        while let decisions = self.scheduler.decide()
            && !decisions.is_empty()
        {
            self.carry_out(plan, decisions);
        }
        true
    }

    /// Carries out the actions of someone who steps the run, and says whether they moved any job.
    pub fn act(&mut self, plan: &Plan, actions: &Actions) -> bool {
        let decisions = self.scheduler.act(actions, false);
        let has_moved_any = !decisions.is_empty();
        self.carry_out(plan, decisions);
        has_moved_any
    }

    pub fn end_pass(&mut self, plan: &Plan) {
        let decisions = self.scheduler.pass();
        self.carry_out(plan, decisions);
        for (id, steering) in self.scheduler.steer(std::mem::take(&mut self.has_new_neighbours)) {
            self.running.trainer.steer(plan, id, steering);
        }
        let has_arrivals = self.arrivals.next_time(plan) < Time::NEVER;
        self.scheduler.note_idleness(self.running.is_empty() && !has_arrivals);
    }

    fn observe(&mut self, plan: &Plan) {
        if let Some(observer) = &mut self.observer {
            self.has_new_neighbours |=
                observer.observe(plan, &mut self.running, self.scheduler.observed());
        }
    }

    fn carry_out(&mut self, plan: &Plan, Decisions { preempted, started }: Decisions) {
        if preempted.is_empty() && started.is_empty() {
            return;
        }
        for (id, fate) in preempted {
            self.preempt(plan, id, fate);
        }
        // All are seated before any starts, since a job books its first steps at the speed it then has.
        let restarts: Vec<Time> = started.iter().map(|id| self.seat(plan, *id)).collect();
        for (id, restart) in started.into_iter().zip(restarts) {
            let training = self.plan_training(plan, id);
            self.running.trainer.steer(plan, id, Steering::default());
            self.running.start(
                plan,
                id,
                self.outcomes[id.index()].progress_mut(),
                training,
                restart,
            );
        }
        self.observe(plan);
    }

    fn preempt(&mut self, plan: &Plan, id: JobId, fate: Preempted) {
        self.interrupt(plan, id);
        self.progress(id).preemptions += 1;
        if fate == Preempted::Resume {
            return self.progress(id).save();
        }
        let redone = self.roll_back(plan, id);
        let is_futile = self.progress(id).fruitless_restarts >= limits::FRUITLESS_RESTARTS;
        if fate == Preempted::Cancel || is_futile {
            self.scheduler.cancel(id);
            self.progress(id).fate = Some(Fate::Cancelled);
            self.extent.end = self.now();
            self.count_end(plan, id);
        } else {
            self.scheduler.redo(id, redone, self.share_done(id));
        }
    }

    /// Takes a job that has been interrupted back to what it last saved, and returns the time lost.
    fn roll_back(&mut self, plan: &Plan, id: JobId) -> Time {
        let progress = self.progress(id);
        if plan.kind(id).get().saving == Saving::EveryIteration && progress.has_unsaved_iterations()
        {
            progress.save();
        }
        progress.roll_back()
    }

    /// Begins a stint, and returns how long the job takes to restart.
    fn seat(&mut self, plan: &Plan, id: JobId) -> Time {
        self.extent.start = self.extent.start.min(self.arrivals.time_of(plan, id));
        let (start, Grant { allocation, shares, restart }) = (self.now(), self.scheduler.grant(id));
        self.set_tenant(id, &allocation, true);
        let progress = self.progress(id);
        // Most jobs have one stint, and a first push would make room for four.
        progress.stints.reserve_exact(usize::from(progress.stints.is_empty()));
        progress.stints.push(Stint { start, end: None, allocation, shares });
        progress.tally.details.layers = None;
        restart
    }

    fn set_tenant(&mut self, id: JobId, seats: &Seats, is_seated: bool) {
        let trainer = &mut self.running.trainer;
        for other in trainer.executor_mut().set_tenant(id, seats, is_seated) {
            trainer.on_tenants_change(
                other,
                &self.outcomes[other.index()].progress_mut().stint().allocation,
            );
        }
    }

    /// `None` for a job that only takes time.
    fn plan_training(&mut self, plan: &Plan, id: JobId) -> Option<Training> {
        if !plan.has_program(id) {
            return None;
        }
        let progress = self.outcomes[id.index()].progress_mut();
        let job = Arc::new(Placed::new(plan, id, progress.stint().allocation[..].into())?);
        let baselines = self.running.trainer.baselines();
        if progress.iterations.end == 0 {
            progress.iterations.end =
                self.counter.count(plan, id, &job.seats, &self.scheduler, baselines);
        }
        let between = plan.checkpoint_every(id).and_then(|every| {
            Some(baselines.pace(plan, &job.blueprint)?.iterations_filling(every))
        });
        Some(Training { job, iterations_between_checkpoints: between.unwrap_or(u64::MAX) })
    }

    /// Ends the phases whose time is up.
    pub fn end_phases(&mut self, plan: &Plan) {
        while let Some(id) = self.running.pop_timer() {
            if let Some(fate) =
                self.running.end_phase(plan, id, self.outcomes[id.index()].progress_mut())
            {
                self.release(id);
                self.end(plan, id, fate);
            }
        }
    }

    pub fn end_assignment(&mut self, plan: &Plan, id: JobId, done: Done) {
        let progress = self.outcomes[id.index()].progress_mut();
        if let Some(fate) = self.running.end_assignment(plan, id, progress, done) {
            self.release(id);
            self.end(plan, id, fate);
        }
    }

    /// These nodes have broken or been repaired. `has_deaths` says that some died or came back.
    pub fn on_health_change(&mut self, plan: &Plan, nodes: &[NodeId], has_deaths: bool) {
        if has_deaths {
            self.scheduler.set_islands(self.health().islands(&plan.cluster));
            self.is_pass_due = true;
        }
        for id in self.running.ids().collect::<Vec<_>>() {
            if has_deaths && self.is_cut_off(plan, id) {
                self.fail(plan, id);
            } else {
                self.running.adapt(plan, id, self.outcomes[id.index()].progress_mut());
            }
        }
        self.running.trainer.on_health_change(nodes);
    }

    /// A job's routes stay between its own hosts, but for those to a federated job's clients.
    fn is_cut_off(&self, plan: &Plan, id: JobId) -> bool {
        let Some(stint) = self.outcomes[id.index()].progress().map(Progress::stint) else {
            return false;
        };
        let (health, has_clients) = (self.health(), plan.job(id).work.federation().is_some());
        let reaches_clients =
            || stint.hosts().all(|host| health.reaches_outside(&plan.cluster, host));
        !self.running.outlives_its_hosts(plan, id)
            && (!health.connects(&plan.cluster, stint.hosts()) || has_clients && !reaches_clients())
    }

    fn fail(&mut self, plan: &Plan, id: JobId) {
        self.interrupt(plan, id);
        let redone = self.roll_back(plan, id);
        if self.progress(id).fruitless_restarts < limits::FRUITLESS_RESTARTS {
            return self.requeue(id, redone);
        }
        let count = limits::FRUITLESS_RESTARTS;
        let why = format!("{count} failures in a row each struck before it had saved anything");
        self.end(plan, id, Fate::Failed(why));
    }

    fn requeue(&mut self, id: JobId, redone: Time) {
        self.progress(id).restarts += 1;
        self.scheduler.requeue(id, self.now(), redone, self.share_done(id));
        self.is_pass_due = true;
    }

    /// Finds hosts for workers that want them, ahead of the queue. A job whose dead host will never
    /// return, and that cannot have another now, gives up all its hosts and queues again.
    pub fn rehouse_workers(&mut self, plan: &Plan, permanent: &Health) {
        for (id, HostWanted { host, master, is_slow }) in self.running.trainer.hosts_wanted() {
            if !self.running.contains(id) {
                continue;
            }
            let reaches = |health: &Health, other: HostId| {
                health.connects_pair(&plan.cluster, master.unwrap_or(other), other)
            };
            let before = self.progress(id).stint().allocation.clone();
            let (now, mut allocation) = (self.now(), before.clone());
            let health = self.running.trainer.health();
            let suits = |other| reaches(health, other);
            if let Some((home, shares)) = self.scheduler.replace(id, host, &mut allocation, &suits)
            {
                self.set_tenant(id, &before, false);
                self.set_tenant(id, &allocation, true);
                self.running.trainer.relocate(id, host, &home);
                self.running.trainer.on_tenants_change(id, &allocation);
                let progress = self.progress(id);
                progress.end_stint(now);
                progress.stints.push(Stint { start: now, end: None, allocation, shares });
                self.is_pass_due = true;
            } else if !is_slow && !reaches(permanent, host) {
                self.interrupt(plan, id);
                self.progress(id).save();
                self.requeue(id, Time::ZERO);
            }
        }
    }

    fn interrupt(&mut self, plan: &Plan, id: JobId) {
        self.running.interrupt(plan, id, self.outcomes[id.index()].progress_mut());
        self.release(id);
    }

    fn release(&mut self, id: JobId) {
        let now = self.now();
        let seats = std::mem::take(&mut self.progress(id).end_stint(now).allocation);
        self.scheduler.free(&seats);
        self.running.trainer.forget_steering(id);
        self.set_tenant(id, &seats, false);
        self.progress(id).end_stint(now).allocation = seats;
    }

    fn end(&mut self, plan: &Plan, id: JobId, fate: Fate) {
        self.progress(id).fate = Some(fate);
        self.scheduler.finish(id, self.now());
        self.count_end(plan, id);
        (self.is_pass_due, self.extent.end) = (true, self.now());
        if !plan.has_program(id) {
            let (submit, outcome) =
                (self.arrivals.time_of(plan, id), &mut self.outcomes[id.index()]);
            let report = job_report(plan, id, submit, outcome, self.scheduler.waits(id));
            *outcome = Outcome::Ended(PackedJob::new(&report));
            self.scheduler.forget(id);
        }
    }

    fn count_end(&mut self, plan: &Plan, id: JobId) {
        self.ended += 1;
        self.arrivals.on_end(plan, id);
        self.is_pass_due |= self.arrivals.has_ready();
    }
}

fn share_done(running: &RunningJobs, outcomes: &[Outcome], id: JobId) -> f64 {
    let progress = outcomes[id.index()].progress();
    progress.map_or(0.0, |progress| progress.share_done(running.trainer.iterations_done(id)))
}
