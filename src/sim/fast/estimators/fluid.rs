//! Estimates the rates of a group in which some jobs go before others, because of their priorities or
//! because a collective scheduler makes them take turns.
//!
//! Who goes first depends on how far each job is through its tensors, so no formula gives the rates.
//! The group is run in fixed steps of time, with tensors as fluids, as a [`Race`].

use super::blame::BlameSampler;
use super::race::Race;
use super::runner::Runner;
use super::{Estimator, Group, Memory};
use crate::base::events::Budget;
use crate::base::ids::JobId;
use crate::base::units::{Time, share};
use crate::report;
use crate::runtime::collective::{COMPRESSION_RATIO, Turns};
use crate::sim::fast::rate::Rate;
use crate::sim::plan::Plan;

/// A first estimate's steps over all of a group's jobs, which cost about as much as the shortest
/// window does without chunks. This and the next five were chosen by trials against `flow`.
const STEPS_IN_ALL: usize = 3_200;
const FEWEST_STEPS: usize = 48;
/// It lasts this many of the group's mean periods, as far as the limits on the steps in one allow.
const PERIODS: f64 = 8.0;
const STEPS_PER_PERIOD: [f64; 2] = [24.0, 96.0];
/// It holds for this many times the time that it measured. One n times as long holds n² times as long.
const HOLDS: f64 = 5_000.0;
/// An estimate this many times as long as the first holds until the group changes.
const LONGEST: u32 = 16;
/// Where turns are equal, at most one job in this many may have another top switch.
const APART_ONE_IN: usize = 16;
/// A job with less of its pace alone than this stands still.
const STARVED: f64 = 1e-6;
/// As shares of the time lost to neighbours. Measured against `flow`: see `docs/validation.md`.
const RANKED_BIAS: f64 = 0.25;
const EQUAL_BIAS: f64 = 0.07;

pub(super) struct Fluid {
    /// `None` if only priorities put one job before another.
    turns: Option<Turns>,
    sampler: BlameSampler,
}

impl Fluid {
    pub fn new(plan: &Plan) -> Self {
        Self { turns: plan.settings.collective.turns(), sampler: BlameSampler::new(plan) }
    }
}

impl Estimator for Fluid {
    /// Where jobs take equal turns, it refuses those whose top switches differ, since they wait for
    /// others that are not in their way.
    fn estimate(&mut self, group: &Group<'_>, budget: &mut Budget) -> Option<Vec<(Rate, Memory)>> {
        // DRR treats a tensor's short last chunk apart, which evens out only among many whole ones.
        let applies = match self.turns {
            Some(Turns::ByChunk) => group.has_many_chunks(),
            Some(Turns::ByIteration | Turns::Ranked(_)) => group.is_heavy(),
            None => group.has_priorities() && (group.is_heavy() || group.is_any_window_too_dear()),
        };
        if !group.is_window_too_dear || !applies {
            return None;
        }
        let (demands, count) = (group.demands()?, group.jobs.len());
        // The best job is taken to send whole chunks on empty links, which a priority would deny it.
        if group.has_priorities() && demands.iter().any(|demand| demand.compressed.is_some()) {
            return None;
        }
        let mut rates: Vec<Rate> = group.jobs.iter().map(|job| Rate::alone(job.alone)).collect();
        let steps = (STEPS_IN_ALL / count).max(FEWEST_STEPS);
        let per_period = (steps as f64 / PERIODS).clamp(STEPS_PER_PERIOD[0], STEPS_PER_PERIOD[1]);
        let doubled = group.jobs.iter().map(|job| 2 * job.memory.length).fold(1, u32::max);
        let length = if group.has_changed { 1 } else { doubled.min(LONGEST) };
        let steps = steps * length as usize;
        // Among equals each job is slower by their number, and so the steps are longer by it.
        let mut step = rates.iter().map(|rate| rate.period).sum::<f64>() / per_period;
        let has_equal_turns = matches!(self.turns, Some(Turns::ByChunk | Turns::ByIteration));
        if !has_equal_turns {
            step /= count as f64;
        } else {
            let tops = demands.iter().map(|demand| demand.links.last().map(|(link, _)| *link));
            let highest = tops.clone().max()?;
            if tops.filter(|top| *top != highest).count() > count / APART_ONE_IN {
                return None;
            }
        }
        let mut race = Race::new(self.turns, group, &demands, step);
        // The first quarter is not measured, since jobs start from their places in another group.
        let [began, ended] = [steps / 4, steps - steps / 4].map(|steps| race.run(steps));
        let (outcomes, runners) = race.finish();
        budget.spend(Budget::EVENT * (steps * count) as u64);
        let span = (steps - steps / 4) as f64 * step;
        let holds_for =
            (length < LONGEST).then(|| Time::from_picos_f64(HOLDS * span * f64::from(length)));
        let bias = if has_equal_turns { EQUAL_BIAS } else { RANKED_BIAS };
        for (position, rate) in rates.iter_mut().enumerate() {
            let pace = (ended[position] - began[position]) / span;
            let shortest = rate.period + demands[position].least_delay();
            let period =
                if pace > STARVED { (rate.period / pace).max(shortest) } else { f64::INFINITY };
            rate.bias = bias * (1.0 - shortest / period);
            (rate.contention, rate.period) = ((period - rate.period).max(0.0), period);
            let [whole, compressed] = outcomes[position].work_done;
            let saved = 1.0 - 1.0 / COMPRESSION_RATIO as f64;
            rate.volume *= 1.0 - saved * share(compressed, whole + compressed);
            (rate.source, rate.holds_for) = (report::Estimator::Fluid, holds_for);
        }
        let ids: Vec<JobId> = group.jobs.iter().map(|job| job.id).collect();
        let bottlenecks: Vec<_> = outcomes.iter().map(|outcome| outcome.bottleneck).collect();
        self.sampler.blame((&ids, &demands), &bottlenecks, group.resources, &mut rates);
        let memory = |runner: Runner| Memory { duty: None, runner: runner.carried_over(), length };
        Some(rates.into_iter().zip(runners.into_iter().map(memory)).collect())
    }
}
