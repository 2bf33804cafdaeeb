//! Starts, preempts and finishes jobs, and keeps their accounts.

use super::Simulation;
use super::plan::Fidelity;
use crate::ids::JobId;
use crate::report::{Outcome, Progress, Stint};
use crate::schedule::{Grant, Length};
use crate::training::{Assignment, Record, Trainer};
use crate::units::{Time, share};
use crate::workload::Work;

/// A job that holds resources.
pub(super) struct Running {
    /// When it began, or will begin, to make progress. Before that it is restarting.
    begins: Time,
    activity: Activity,
}

enum Activity {
    /// For this long from `begins`.
    Holding(Time),
    Training(Assignment),
}

/// Something that is due to a job in one of its stints. It lapses if the job is preempted first.
pub(super) struct Timer {
    job: JobId,
    stint: usize,
}

impl Simulation {
    pub(super) fn length(&self, id: JobId) -> Length {
        let job = &self.plan.workload.jobs[id.index()];
        let (gpu, cores) = ([self.plan.cluster.hosts()[0].gpu], job.fewest_cpus());
        let as_recorded = job.work.time_without_network(gpu, cores);
        let trains = job.work.model().is_some() && self.plan.fidelity != Fidelity::Off;
        let whole = match &job.work {
            Work::Iterations { model, count, .. } if trains => model.compute(gpu[0]) * *count,
            _ => as_recorded,
        };
        Length { estimate: job.estimate.unwrap_or(as_recorded), whole, trains }
    }

    pub(super) fn start(&mut self, id: JobId) {
        let now = self.now();
        let Grant { allocation, shares, restart } = self.scheduler.grant(id);
        let mut progress = match std::mem::replace(&mut self.outcomes[id.index()], Outcome::Waiting)
        {
            Outcome::Started(progress) => progress,
            _ => Box::default(),
        };
        progress.stints.push(Stint { start: now, end: None, allocation, shares });
        let activity = self.activity(id, &mut progress);
        let (begins, timer) = (now + restart, Timer { job: id, stint: progress.stints.len() });
        match &activity {
            Activity::Holding(left) => self.timers.schedule(begins + *left, timer),
            Activity::Training(_) if begins > now => self.timers.schedule(begins, timer),
            Activity::Training(assignment) => self.train(id, assignment.clone()),
        }
        self.running.insert(id, Running { begins, activity });
        self.outcomes[id.index()] = Outcome::Started(progress);
    }

    /// What a job has left to do in its newest stint.
    fn activity(&mut self, id: JobId, progress: &mut Progress) -> Activity {
        let (plan, job) = (&self.plan, &self.plan.workload.jobs[id.index()]);
        let stint = progress.stints.last().expect("the job has started");
        let (key, gpus, hosts) =
            (plan.keys[id.index()], job.gpus, stint.shares.iter().map(|(host, _)| *host));
        let (model, iterations) = match (&job.work, plan.fidelity) {
            (Work::Fixed(_) | Work::Moldable(_), _) | (_, Fidelity::Off) => {
                let types = hosts.map(|host| plan.cluster.hosts()[host.index()].gpu);
                let whole = job.work.time_without_network(types, stint.size());
                return Activity::Holding(
                    whole.since(progress.account.compute).max(Time::from_picos(1)),
                );
            }
            (Work::Iterations { model, count, .. }, _) => (model, *count),
            (Work::Filling { model, duration }, _) => {
                let tightest =
                    self.tightest.entry(gpus).or_insert_with(|| self.scheduler.tightest(gpus));
                let packed =
                    plan.assignment(model, 0..1, tightest.iter().map(|(host, _)| *host), key);
                (model, self.alone.pace(plan, &packed).iterations_filling(*duration))
            }
        };
        let assignment = plan.assignment(model, progress.iterations.start..iterations, hosts, key);
        progress.iterations = assignment.iterations.clone();
        Activity::Training(assignment)
    }

    fn train(&mut self, id: JobId, assignment: Assignment) {
        self.watcher.iter_mut().for_each(|watcher| watcher.watch(&assignment.tree));
        self.trainer.start(id, assignment);
    }

    /// Ends a fixed job, or the restart of one that trains.
    pub(super) fn on_timer(&mut self, Timer { job, stint }: Timer) {
        let is_current = matches!(&self.outcomes[job.index()], Outcome::Started(progress) if progress.stints.len() == stint);
        match self.running.get(&job).filter(|_| is_current).map(|running| &running.activity) {
            Some(Activity::Holding(_)) => self.finish(job, None),
            Some(Activity::Training(assignment)) => self.train(job, assignment.clone()),
            None => {}
        }
    }

    pub(super) fn finish(&mut self, id: JobId, record: Option<Record>) {
        self.end_stint(id, record, true);
        self.scheduler.finish(id, self.now());
        self.ended += 1;
        self.is_pass_due = true;
    }

    pub(super) fn preempt(&mut self, id: JobId) {
        let record = self.trainer.stop(id);
        self.end_stint(id, record, false);
    }

    fn end_stint(&mut self, id: JobId, record: Option<Record>, is_last: bool) {
        let now = self.now();
        let Outcome::Started(mut progress) =
            std::mem::replace(&mut self.outcomes[id.index()], Outcome::Waiting)
        else {
            return;
        };
        self.book(id, &mut progress, record, is_last);
        self.running.remove(&id);
        if let Some(stint) = progress.stints.last_mut() {
            stint.end = Some(now);
            self.scheduler.free(&stint.allocation);
        }
        progress.is_finished = is_last;
        self.outcomes[id.index()] = Outcome::Started(progress);
    }

    /// A running job's progress, as if it stopped now and lost nothing.
    pub(super) fn progress_so_far(&mut self, id: JobId) -> Option<Progress> {
        let Outcome::Started(progress) = &self.outcomes[id.index()] else { return None };
        let mut progress = (**progress).clone();
        self.book(id, &mut progress, self.trainer.record(id), true);
        Some(progress)
    }

    /// Adds the stint that ends now to a job's account. Unless `is_kept`, a part-done iteration is lost.
    fn book(&mut self, id: JobId, progress: &mut Progress, record: Option<Record>, is_kept: bool) {
        let (now, Running { begins, activity }) = (self.trainer.now(), &self.running[&id]);
        let held = now - progress.stints.last().map_or(now, |stint| stint.start);
        let account = &mut progress.account;
        let mut useful = now.since(*begins);
        match (activity, record) {
            (Activity::Training(assignment), Some(record)) => {
                if !is_kept {
                    useful = record.checkpoint.at.since(*begins);
                }
                let iterations = record.checkpoint.iterations - assignment.iterations.start;
                let stall = useful - record.checkpoint.compute.min(useful);
                let was_delayed = !record.blame.is_empty();
                let alone = if was_delayed {
                    self.alone.pace(&self.plan, assignment).stall(iterations).min(stall)
                } else {
                    stall
                };
                account.compute += useful - stall;
                account.communication += alone;
                account.contention += stall - alone;
                account.blame.merge(&record.blame, 1.0);
                progress.packets += record.traffic.packets;
                progress.iterations.start = record.checkpoint.iterations;
                progress.last_record = Some((*begins, record));
            }
            (Activity::Training(_), None) => useful = Time::ZERO,
            (Activity::Holding(_), _) => account.compute += useful,
        }
        account.lost += held - useful;
    }
}

/// How much of its iterations a job that trains has done.
pub(super) fn share_done(trainer: &Trainer, outcome: &Outcome, id: JobId) -> f64 {
    let Outcome::Started(progress) = outcome else { return 0.0 };
    let done = trainer.iterations_done(id).unwrap_or(progress.iterations.start);
    share(done as f64, progress.iterations.end as f64)
}
