//! The jobs that are at work on an assignment, with their programs and what they have done of it.

use std::collections::BTreeMap;

use super::assignment::Assignment;
use super::baseline::{Baselines, Pace};
use super::booking::{Life, Remainder};
use super::plan::Plan;
use super::progress::Tally;
use crate::base::ids::JobId;
use crate::base::units::Time;
use crate::programs::{Details, Executor, Launch, StintEnd};

pub(super) struct Trainees {
    pub executor: Executor,
    pub baselines: Baselines,
    all: BTreeMap<JobId, Trainee>,
}

pub(super) struct Trainee {
    pub assignment: Assignment,
    /// `None` while it has no program, which only `fast` fidelity allows.
    pub life: Option<Life>,
    pub done: Done,
    /// When it was last left without a program, and the iterations that it had done then.
    skipping_since: (Time, u64),
}

impl Trainee {
    /// What the report has of the time for which it has had no program, now that it has done `iterations`.
    pub fn skipped(&self, iterations: u64, now: Time, end: Option<StintEnd>) -> Details {
        let (since, before) = self.skipping_since;
        if self.life.is_some() || since == now && before == self.assignment.iterations.start {
            return Details::default();
        }
        self.assignment.job.blueprint.skipped(since, before..iterations, end)
    }
}

/// What a job has done of an assignment.
#[derive(Clone, Default)]
pub(super) struct Done {
    pub tally: Tally,
    /// Its whole iterations, from the start of the job.
    pub iterations: u64,
    /// Why it has given up, if it has.
    pub failure: Option<String>,
}

impl Trainees {
    pub fn new(executor: Executor) -> Self {
        Self { executor, baselines: Baselines::default(), all: BTreeMap::new() }
    }

    pub fn now(&self) -> Time {
        self.executor.now()
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> + '_ {
        self.all.keys().copied()
    }

    pub fn contains(&self, id: JobId) -> bool {
        self.all.contains_key(&id)
    }

    pub fn get(&self, id: JobId) -> &Trainee {
        &self.all[&id]
    }

    pub fn get_mut(&mut self, id: JobId) -> &mut Trainee {
        self.all.get_mut(&id).expect("the job is at work")
    }

    pub fn add(&mut self, id: JobId, assignment: Assignment) {
        let done = Done { iterations: assignment.iterations.start, ..Done::default() };
        let skipping_since = (self.now(), done.iterations);
        self.all.insert(id, Trainee { assignment, life: None, done, skipping_since });
    }

    /// Its program must have been ended.
    pub fn remove(&mut self, id: JobId) -> Done {
        self.all.remove(&id).map(|trainee| trainee.done).unwrap_or_default()
    }

    pub fn baseline(&mut self, plan: &Plan, id: JobId) -> Option<Pace> {
        self.baselines.pace(plan, &self.all[&id].assignment.job.blueprint)
    }

    /// Whether nothing that the job's hosts need to reach each other is slow or dead.
    pub fn is_sound(&self, id: JobId) -> bool {
        let nodes = self.get(id).assignment.job.tree.nodes();
        self.executor.devices().health.is_sound(nodes.iter().copied())
    }

    /// Starts a program for the rest of the job's assignment.
    pub fn launch(&mut self, id: JobId, earlier: &Details) {
        let (began, is_degraded) = (self.now(), !self.is_sound(id));
        let trainee = self.all.get_mut(&id).expect("the job is at work");
        let skipped = trainee.skipped(trainee.done.iterations, began, None);
        let Trainee { assignment: Assignment { job, iterations }, life, done, .. } = trainee;
        done.tally.details.add(skipped);
        let first_iteration = done.iterations;
        *life = Some(Life { began, first_iteration, skipped: Default::default(), is_degraded });
        let (iterations, executor) = (first_iteration..iterations.end, &mut self.executor);
        job.blueprint.clone().start(Launch {
            job: id,
            key: job.key,
            iterations,
            earlier,
            executor,
        });
    }

    /// Ends the job's program, if it has one, and books its time.
    pub fn end_program(&mut self, plan: &Plan, id: JobId, remainder: Remainder) {
        let ended = match remainder {
            Remainder::None => self.executor.remove(id),
            Remainder::Lost | Remainder::Kept(_) => self.executor.interrupt(id),
        };
        let (now, trainee) =
            (self.executor.now(), self.all.get_mut(&id).expect("the job is at work"));
        if let Some((ended, life)) = ended.zip(trainee.life.take()) {
            let alone = || self.baselines.pace(plan, &trainee.assignment.job.blueprint);
            let done = &mut trainee.done;
            (done.iterations, done.failure) =
                (ended.0.checkpoint.iterations, ended.0.failure.clone());
            done.tally.add(life.book(ended, now, remainder, alone));
            trainee.skipping_since = (now, done.iterations);
        } else {
            let end = StintEnd { at: now, is_interrupted: matches!(remainder, Remainder::Lost) };
            let skipped = trainee.skipped(trainee.done.iterations, now, Some(end));
            trainee.done.tally.details.add(skipped);
        }
    }

    /// What the job has done, as if its program had ended at `until` and lost nothing.
    pub fn done_so_far(&mut self, plan: &Plan, id: JobId, until: Time) -> Done {
        let Trainee { assignment, life, done, .. } = &self.all[&id];
        let mut done = done.clone();
        if let Some((so_far, life)) = self.executor.record(id).zip(*life) {
            done.iterations = so_far.0.checkpoint.iterations;
            let alone = || self.baselines.pace(plan, &assignment.job.blueprint);
            done.tally.add(life.book(so_far, until, Remainder::None, alone));
        }
        done
    }
}
