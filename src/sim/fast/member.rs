//! What `fast` fidelity keeps for one job, and the job's moves between being simulated and skipping.
//!
//! | The job has | It is |
//! |---|---|
//! | a program and no [`Steady`] | simulated, in a window |
//! | a program and a [`Steady`] | paused, at its window's rate |
//! | only a [`Steady`] | skipping at an estimator's rate |

use std::sync::Arc;

use super::estimators::{Demand, Estimators, Memory};
use super::footprint::Footprint;
use super::rate::Rate;
use super::steady::Steady;
use crate::base::ids::{JobId, NodeId};
use crate::base::units::Time;
use crate::programs::{Details, Executor, Saving};
use crate::runtime::{Devices, Seats};
use crate::sim::baseline::Pace;
use crate::sim::booking::Remainder;
use crate::sim::plan::Plan;
use crate::sim::trainees::Trainees;

pub(super) struct Member {
    pub id: JobId,
    pub seats: Arc<Seats>,
    /// Its pace alone. `None` while it must have its program.
    pub alone: Option<Pace>,
    /// Whether that program holds something that an estimate knows nothing of: slots, attempts that
    /// may have failed, or a model that learns.
    pub keeps_program: bool,
    pub footprint: Footprint,
    pub demand: Option<Demand>,
    pub memory: Memory,
    pub steady: Option<Steady>,
    /// The window that it is in, by the window's first job.
    pub window: Option<JobId>,
    /// The iterations by which it is ahead of its program, which only skips whole ones.
    pub carry: f64,
    /// Its period in the last window that it was in, in picoseconds.
    pub last_period: Option<f64>,
    /// This tells its one timer that counts from those that it has replaced.
    pub serial: u64,
}

impl Member {
    pub fn new(id: JobId, seats: Arc<Seats>, footprint: Footprint) -> Self {
        Self {
            id,
            seats,
            alone: None,
            keeps_program: false,
            footprint,
            demand: None,
            memory: Memory::default(),
            steady: None,
            window: None,
            carry: 0.0,
            last_period: None,
            serial: 0,
        }
    }

    /// Finds what the estimators need to know of it, unless it must keep its program.
    pub fn prepare_to_skip(
        &mut self,
        plan: &Plan,
        estimators: &mut Estimators,
        trainees: &mut Trainees,
    ) {
        if self.keeps_program {
            return;
        }
        let job = trainees.get(self.id).assignment.job.clone();
        let exchange = job.blueprint.exchange(&plan.cluster);
        let has_attempts = job.kind.get().saving == Saving::Attempts;
        if !has_attempts || exchange.is_some() {
            self.alone = trainees.baseline(plan, self.id);
        }
        self.keeps_program = self.alone.is_none();
        if let Some((alone, exchange)) = self.alone.zip(exchange) {
            self.footprint = Footprint::of_exchange(&exchange);
            let path = trainees.executor.steering(self.id).map_or(0, |steering| steering.path);
            self.demand = estimators.demand(plan, &exchange, alone, path);
        }
    }

    /// Its hosts, and all that its traffic crosses.
    pub fn nodes<'a>(&'a self, devices: &'a Devices) -> impl Iterator<Item = NodeId> + 'a {
        let hosts = self.seats.iter().map(|(host, _)| NodeId::from(*host));
        hosts.chain(self.footprint.nodes(&devices.cluster))
    }

    pub fn is_degraded(&self, devices: &Devices) -> bool {
        !devices.health.is_sound(self.nodes(devices))
    }

    /// Whether only the traffic of others can keep it from its pace alone.
    pub fn is_plain(&self, executor: &Executor) -> bool {
        let devices = executor.devices();
        self.alone.is_some()
            && executor.steering(self.id).is_none_or(|steering| !steering.is_timed())
            && !self.is_degraded(devices)
            && devices.neighbours(self.id, &self.seats).is_empty()
    }

    /// Skips on from now at an estimator's rate. A program that it has is ended.
    pub fn skip_at(&mut self, rate: Rate, plan: &Plan, trainees: &mut Trainees) {
        let now = trainees.now();
        if let Some(steady) = &mut self.steady {
            let before = steady.volume_per_pico();
            steady.advance(now, &mut trainees.get_mut(self.id).done.tally);
            steady.rate = rate;
            let more = steady.volume_per_pico() - before;
            return trainees.executor.network_mut().add_steady_load(&self.footprint.cables, more);
        }
        let steady = match (trainees.executor.checkpoint(self.id), self.alone) {
            (None, Some(alone)) => {
                let mut steady = Steady::afresh(self.iterations_left(trainees), alone, now);
                steady.rate = rate;
                steady
            }
            (checkpoint, _) => {
                let since = checkpoint.map_or(now, |checkpoint| checkpoint.at);
                let period = self.last_period.unwrap_or(rate.period);
                let part = ((now - since).picos_f64() / period).min(1.0);
                trainees.end_program(plan, self.id, Remainder::Kept(part));
                let done = part + std::mem::take(&mut self.carry);
                Steady::going_on(self.iterations_left(trainees), done, rate, now)
            }
        };
        self.begin_steady(steady, trainees);
    }

    fn iterations_left(&self, trainees: &Trainees) -> std::ops::Range<u64> {
        let trainee = trainees.get(self.id);
        trainee.done.iterations..trainee.assignment.iterations.end
    }

    fn begin_steady(&mut self, steady: Steady, trainees: &mut Trainees) {
        trainees
            .executor
            .network_mut()
            .add_steady_load(&self.footprint.cables, steady.volume_per_pico());
        self.steady = Some(steady);
    }

    /// Books its skipping, which ends now.
    pub fn end_steady(&mut self, trainees: &mut Trainees) -> Option<Steady> {
        let (mut steady, now) = (self.steady.take()?, trainees.now());
        steady.finish(now, &self.footprint, &mut trainees.get_mut(self.id).done.tally);
        trainees
            .executor
            .network_mut()
            .add_steady_load(&self.footprint.cables, -steady.volume_per_pico());
        Some(steady)
    }

    /// When a job without a program next begins an iteration, and so can be given one. `None` if it
    /// is in its last, which it will end as it is.
    pub fn next_boundary(&mut self, trainees: &mut Trainees) -> Option<Time> {
        let (now, left) = (trainees.now(), self.iterations_left(trainees));
        let Some(steady) = &mut self.steady else { return Some(now) };
        steady.advance(now, &mut trainees.get_mut(self.id).done.tally);
        let progress = steady.progress(now);
        if progress.fract() == 0.0 || steady.rate.period.is_infinite() {
            return Some(now);
        }
        (progress.ceil() < (left.end - left.start) as f64).then(|| steady.time_at(progress.ceil()))
    }

    /// Starts its program at the nearest whole iteration.
    pub fn launch(&mut self, trainees: &mut Trainees) {
        let (now, left) = (trainees.now(), self.iterations_left(trainees));
        if let Some(steady) = self.end_steady(trainees) {
            let whole = (steady.progress(now).round() as u64).min(left.end - left.start - 1);
            self.carry = steady.progress(now) - whole as f64;
            trainees.get_mut(self.id).done.iterations += whole;
        }
        trainees.launch(self.id, &Details::default());
    }

    /// Its program has just been paused.
    pub fn pause(&mut self, rate: Rate, trainees: &mut Trainees) {
        let steady = Steady::going_on(0..u64::MAX, 0.0, rate, trainees.now());
        self.begin_steady(steady, trainees);
    }

    /// Ends its pause, and returns the iterations that its program is to skip.
    pub fn end_pause(&mut self, trainees: &mut Trainees) -> Option<u64> {
        let (now, paused_at) = (trainees.now(), trainees.executor.paused_at(self.id)?);
        let steady = self.end_steady(trainees)?;
        let progress = steady.progress(now) + self.carry;
        let whole =
            (progress.round() as u64).min(trainees.executor.skippable(self.id).unwrap_or(0));
        let trainee = trainees.get_mut(self.id);
        if let Some(life) = &mut trainee.life {
            life.skipped = (life.skipped.0 + (now - paused_at), life.skipped.1 + whole);
        }
        // The job will end early or late by what is carried then.
        if steady.rate.period.is_finite() {
            let squared_s = |iterations: f64| (iterations * steady.rate.period / 1e12).powi(2);
            let more = squared_s(progress - whole as f64) - squared_s(self.carry);
            trainee.done.tally.variance_s2 += more.max(0.0);
        }
        self.carry = progress - whole as f64;
        Some(whole)
    }
}
