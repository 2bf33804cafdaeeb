//! One job in [the fluid estimate](super::fluid): its layers become ready, and drain at a given speed.

use std::collections::VecDeque;

use super::demand::Demand;
use crate::base::units::share;

/// Where a job is in its iteration, which it keeps from one estimate to the next.
#[derive(Clone, Default)]
pub(super) struct Runner {
    /// When layer 0 is ready, from the start of the present step.
    origin: f64,
    /// How many layers have been ready.
    emitted: usize,
    /// Ready layers from the highest down, each with the work that it has left.
    ready: VecDeque<(usize, f64)>,
    /// The work of this iteration that is done.
    sent: f64,
    /// How much longer than alone this iteration is, so far.
    delay: f64,
    /// Iterations ended in this estimate.
    laps: f64,
}

impl Runner {
    /// The same place in its iteration, for the next estimate.
    pub fn carried_over(self) -> Self {
        Self { laps: 0.0, ..self }
    }

    /// How long ago layer 0 was ready, which is negative until it is.
    pub fn since_ready(&self) -> f64 {
        -self.origin
    }

    /// The share of its iteration's work that it has sent.
    pub fn share_sent(&self, demand: &Demand) -> f64 {
        share(self.sent, demand.work)
    }

    /// Counts time from the start of the next step.
    pub fn end_step(&mut self, step: f64) {
        self.origin -= step;
    }

    /// The next layer to be ready, when that is, and its work.
    fn next(&self, demand: &Demand) -> Option<(usize, f64, f64)> {
        let layer = demand.stages.len().checked_sub(self.emitted + 1)?;
        let stage = &demand.stages[layer];
        Some((layer, self.origin + stage.ready_at, stage.work))
    }

    fn emit(&mut self, demand: &Demand, now: f64) {
        while let Some((layer, _, work)) = self.next(demand).filter(|(_, at, _)| *at <= now) {
            self.ready.push_back((layer, work));
            self.emitted += 1;
        }
    }

    /// The layer that it sends first in this step, and the work left in that.
    pub fn candidate(&mut self, demand: &Demand, step: f64) -> Option<(usize, f64)> {
        self.emit(demand, 0.0);
        self.ready.back().copied().or_else(|| {
            self.next(demand).filter(|(_, at, _)| *at < step).map(|(layer, _, work)| (layer, work))
        })
    }

    /// The work that it has ready, or will have within the step.
    pub fn backlog(&self, demand: &Demand, step: f64) -> f64 {
        let unready = demand.stages.iter().rev().skip(self.emitted);
        let coming = unready.take_while(|stage| self.origin + stage.ready_at < step);
        self.ready.iter().map(|(_, work)| *work).chain(coming.map(|stage| stage.work)).sum()
    }

    /// Sends at `speed` times its rate alone, and returns the work done.
    pub fn step(&mut self, demand: &Demand, period: f64, step: f64, speed: f64) -> f64 {
        let (mut now, mut done) = (0.0, 0.0);
        while now < step {
            self.emit(demand, now);
            let next = self.next(demand).map_or(step, |(_, at, _)| at.min(step));
            let Some((layer, left)) = self.ready.back_mut() else {
                now = next;
                continue;
            };
            let work = left.min((next - now) * speed);
            (done, self.sent) = (done + work, self.sent + work);
            if work < *left {
                (*left, now) = (*left - work, next);
                continue;
            }
            now += work / speed;
            let end = now - self.origin - demand.stages[*layer].slack;
            self.delay = self.delay.max(end - demand.end_alone);
            self.ready.pop_back();
            if self.ready.is_empty() && self.emitted == demand.stages.len() {
                self.origin += period + self.delay;
                (self.emitted, self.sent, self.delay, self.laps) =
                    (0, 0.0, demand.least_delay(), self.laps + 1.0);
            }
        }
        done
    }

    /// As time alone, up to a constant: its laps, less the least that its present one can still take.
    pub fn progress(&self, demand: &Demand, period: f64) -> f64 {
        let by_compute = self.origin + demand.end_alone + self.delay;
        self.laps * period - by_compute.max(demand.work - self.sent - demand.slack)
    }
}
