//! The run loop, which joins the scheduler to running jobs on one clock.
//!
//! At one instant, completions come first, then arrivals in row order, then one scheduling pass.

mod alone;
mod cost;
pub(crate) mod plan;
mod results;
pub(crate) mod watch;

use std::collections::{BTreeMap, VecDeque};

use alone::Alone;
use plan::{Fidelity, Plan};
use watch::Watcher;

use crate::clock::{Budget, EventQueue};
use crate::error::Error;
use crate::ids::JobId;
use crate::limits;
use crate::report::{Outcome, Progress, Report};
use crate::scenario::{Input, locate};
use crate::schedule::{Allocation, Scheduler, Shares};
use crate::training::{Assignment, Record, Stop, Trainer};
use crate::units::Time;
use crate::workload::Work;

/// Runs a scenario to its end. The same input always gives the same report, on any platform.
pub fn simulate(input: &Input) -> Result<Report, Error> {
    let mut simulation = Simulation::new(input)?;
    while simulation.advance() {}
    Ok(simulation.report())
}

/// A run that advances in short slices, so that its caller can show progress, or stop.
pub struct Simulation {
    plan: Plan,
    scheduler: Scheduler,
    trainer: Trainer,
    alone: Alone,
    /// In order of submission.
    arrivals: VecDeque<JobId>,
    /// Of jobs that only take time.
    fixed_finishes: EventQueue<JobId>,
    /// Jobs that hold GPUs. Those that train have their assignment.
    running: BTreeMap<JobId, Option<Assignment>>,
    /// The tightest placement of each job size.
    tightest: BTreeMap<u32, Shares>,
    /// By job.
    outcomes: Vec<Outcome>,
    ended: usize,
    /// A job has finished in the present instant, so a scheduling pass is due.
    is_pass_due: bool,
    is_out_of_time: bool,
    watcher: Option<Watcher>,
}

impl Simulation {
    /// Work of a few milliseconds.
    const SLICE: Budget = Budget(200_000);

    /// Checks the input, and sets the run up at time zero.
    pub fn new(input: &Input) -> Result<Self, Error> {
        Self::set_up(input).map_err(|error| locate(error, &input.scenario))
    }

    fn set_up(input: &Input) -> Result<Self, Error> {
        let plan = Plan::new(input)?;
        let jobs = &plan.workload.jobs;
        let mut arrivals: Vec<JobId> = (0..jobs.len()).map(JobId::new).collect();
        arrivals.sort_by_key(|job| jobs[job.index()].submit);
        Ok(Self {
            scheduler: Scheduler::new(&plan.cluster, &plan.scenario.policy, jobs.len())?,
            trainer: plan.trainer(plan.fidelity),
            alone: Alone::default(),
            arrivals: arrivals.into(),
            fixed_finishes: EventQueue::default(),
            running: BTreeMap::new(),
            tightest: BTreeMap::new(),
            outcomes: vec![Outcome::Future; jobs.len()],
            ended: 0,
            is_pass_due: false,
            is_out_of_time: false,
            watcher: None,
            plan,
        })
    }

    /// Runs one slice, and says whether there is more to do. Slicing never changes the result.
    pub fn advance(&mut self) -> bool {
        let mut budget = Self::SLICE;
        while self.ended < self.outcomes.len() && !self.is_out_of_time {
            let next_pass = if self.is_pass_due {
                self.now()
            } else {
                self.next_arrival().min(self.fixed_finishes.next_time())
            };
            let until = next_pass
                .min(self.watcher.as_ref().map_or(Time::NEVER, Watcher::next_time))
                .min(limits::CLOCK);
            match self.trainer.advance(until, &mut budget) {
                Stop::BudgetSpent => return !self.has_watched_enough(),
                Stop::Finished(job, record) => self.finish(job, Some(record)),
                Stop::Reached if until == next_pass => self.end_instant(),
                Stop::Reached if until == limits::CLOCK => self.is_out_of_time = true,
                Stop::Reached if self.pause_for_watcher() => return false,
                Stop::Reached => {}
            }
            budget.spend(Budget::EVENT);
        }
        false
    }

    /// How much of the run is done, from 0 to 1. Every job counts the same.
    pub fn progress(&self) -> f64 {
        let training = self.running.iter().filter_map(|(job, assignment)| {
            Some(self.trainer.iterations_done(*job) as f64 / assignment.as_ref()?.iterations as f64)
        });
        (self.ended as f64 + training.sum::<f64>()) / self.outcomes.len().max(1) as f64
    }

    fn now(&self) -> Time {
        self.trainer.now()
    }

    fn next_arrival(&self) -> Time {
        self.arrivals.front().map_or(Time::NEVER, |job| self.plan.workload.jobs[job.index()].submit)
    }

    /// What follows the training of one instant.
    fn end_instant(&mut self) {
        let now = self.now();
        while let Some((_, job)) = self.fixed_finishes.pop_until(now) {
            self.finish(job, None);
        }
        let jobs = &self.plan.workload.jobs;
        while let Some(job) = self.arrivals.pop_front_if(|job| jobs[job.index()].submit == now) {
            let queued = self.scheduler.submit(now, job, &jobs[job.index()]);
            self.ended += usize::from(queued.is_err());
            self.outcomes[job.index()] =
                queued.map_or_else(Outcome::Rejected, |()| Outcome::Waiting);
        }
        self.is_pass_due = false;
        for (job, allocation) in self.scheduler.pass(now, jobs, &self.plan.keys) {
            self.start(job, allocation);
        }
    }

    fn start(&mut self, id: JobId, allocation: Allocation) {
        let (now, job) = (self.now(), &self.plan.workload.jobs[id.index()]);
        let hosts = allocation.iter().map(|(host, _)| *host);
        let key = self.plan.keys[id.index()];
        let assignment = match (&job.work, self.plan.fidelity) {
            (Work::Fixed(duration), _)
            | (
                Work::Filling { duration, .. } | Work::Iterations { recorded: Some(duration), .. },
                Fidelity::Off,
            ) => {
                self.fixed_finishes.schedule(now + *duration, id);
                None
            }
            (Work::Iterations { model, count, .. }, Fidelity::Off) => {
                let slowest = hosts
                    .map(|host| model.compute(self.plan.cluster.hosts()[host.index()].gpu))
                    .max();
                self.fixed_finishes.schedule(now + slowest.unwrap_or_default() * *count, id);
                None
            }
            (Work::Iterations { model, count, .. }, _) => {
                Some(self.plan.assignment(model, *count, hosts, key))
            }
            (Work::Filling { model, duration }, _) => {
                let tightest = self
                    .tightest
                    .entry(job.gpus)
                    .or_insert_with(|| self.scheduler.tightest(job.gpus));
                let packed =
                    self.plan.assignment(model, 1, tightest.iter().map(|(host, _)| *host), key);
                let count = self.alone.pace(&self.plan, &packed).iterations_filling(*duration);
                Some(self.plan.assignment(model, count, hosts, key))
            }
        };
        if let Some(assignment) = &assignment {
            self.watcher.iter_mut().for_each(|watcher| watcher.watch(&assignment.tree));
            self.trainer.start(id, assignment.clone());
        }
        self.running.insert(id, assignment);
        let progress =
            Progress { start: now, finish: None, allocation, record: None, stall_alone: None };
        self.outcomes[id.index()] = Outcome::Started(Box::new(progress));
    }

    fn finish(&mut self, id: JobId, record: Option<Record>) {
        self.update_record(id, record);
        self.running.remove(&id);
        let now = self.now();
        if let Outcome::Started(progress) = &mut self.outcomes[id.index()] {
            progress.finish = Some(now);
            self.scheduler.release(&progress.allocation);
        }
        self.ended += 1;
        self.is_pass_due = true;
    }

    fn update_record(&mut self, id: JobId, record: Option<Record>) {
        let Outcome::Started(progress) = &mut self.outcomes[id.index()] else { return };
        let Some((record, assignment)) = record.zip(self.running[&id].as_ref()) else { return };
        let was_delayed = !record.blame.is_empty();
        progress.stall_alone =
            was_delayed.then(|| self.alone.pace(&self.plan, assignment).stall(record.iterations));
        progress.record = Some(record);
    }
}
