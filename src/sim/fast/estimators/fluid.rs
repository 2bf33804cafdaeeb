//! Estimates the rates of a group whose collective scheduler makes jobs take turns.
//!
//! Who goes first depends on how far each job is through its tensors, so no formula gives the rates.
//! The group is run in fixed steps of time, with tensors as fluids. In each step, jobs
//! take what is left of their cables, or their switches, in the order that the scheduler would give.

use std::collections::VecDeque;

use super::blame::BlameSampler;
use super::demand::Demand;
use super::{Estimator, Group, Memory};
use crate::base::events::Budget;
use crate::base::ids::{JobId, LinkId};
use crate::base::units::{Elements, Time, share};
use crate::report;
use crate::runtime::collective::{Bssi, COMPRESSION_RATIO, Standing, Turns};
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
/// Unless turns are by rank, at most one job in this many may have another top switch.
const APART_ONE_IN: usize = 16;
/// A job with less of its pace alone than this stands still.
const STARVED: f64 = 1e-6;
const ROUNDING: f64 = 1e-9;
/// A job that compresses catches up with the best, if their tensors are alike. Each is then the best
/// as it releases its next chunk, and sends that whole. This share of its time is fitted to `flow`.
const LEVEL_WITH_THE_BEST: f64 = 0.5;
/// As shares of the time lost to neighbours. Measured against `flow`: see `docs/validation.md`.
const RANKED_BIAS: f64 = 0.25;
const EQUAL_BIAS: f64 = 0.07;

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
    /// The work that it has done in this estimate, whole and compressed.
    work_done: [f64; 2],
}

/// What is spoken for of one link, in the present step.
#[derive(Clone, Copy, Default)]
struct Room {
    capacity: f64,
    taken: f64,
    /// The claims of the jobs that have yet to take theirs.
    claims: f64,
}

struct Race<'a> {
    turns: Turns,
    demands: &'a [&'a Demand],
    /// Each job's period alone. This and the step are in picoseconds.
    periods: Vec<f64>,
    runners: Vec<Runner>,
    step: f64,
    rooms: Vec<Room>,
    bssi: Bssi,
    /// The jobs that have something to send in this step.
    order: Vec<usize>,
    /// Those among them that have claimed or taken any room.
    takers: Vec<usize>,
    bottlenecks: Vec<Option<LinkId>>,
}

pub(super) struct Fluid {
    turns: Turns,
    sampler: BlameSampler,
}

impl Fluid {
    pub fn new(plan: &Plan, turns: Turns) -> Self {
        Self { turns, sampler: BlameSampler::new(plan) }
    }
}

impl Estimator for Fluid {
    /// Unless turns are by rank, it refuses jobs whose top switches differ, since those wait for
    /// others that are not in their way.
    fn estimate(&mut self, group: &Group<'_>, budget: &mut Budget) -> Option<Vec<(Rate, Memory)>> {
        // DRR treats a tensor's short last chunk apart, which evens out only among many whole ones.
        let applies = match self.turns {
            Turns::ByChunk => group.has_many_chunks(),
            Turns::ByIteration | Turns::Ranked(_) => group.is_heavy(),
        };
        if !group.is_window_too_dear || !applies {
            return None;
        }
        let (demands, count, mut bssi) = (group.demands()?, group.jobs.len(), Bssi::default());
        let mut rates: Vec<Rate> = group.jobs.iter().map(|job| Rate::alone(job.alone)).collect();
        let steps = (STEPS_IN_ALL / count).max(FEWEST_STEPS);
        let per_period = (steps as f64 / PERIODS).clamp(STEPS_PER_PERIOD[0], STEPS_PER_PERIOD[1]);
        let doubled = group.jobs.iter().map(|job| 2 * job.memory.length).fold(1, u32::max);
        let length = if group.has_changed { 1 } else { doubled.min(LONGEST) };
        let steps = steps * length as usize;
        // Among equals each job is slower by their number, and so the steps are longer by it.
        let mut step = rates.iter().map(|rate| rate.period).sum::<f64>() / per_period;
        if let Turns::Ranked(_) = self.turns {
            step /= count as f64;
            bssi.seat(demands.iter().map(|demand| &demand.hosts[..]));
        } else {
            let tops = demands.iter().map(|demand| demand.links.last().map(|(link, _)| *link));
            let highest = tops.clone().max()?;
            if tops.filter(|top| *top != highest).count() > count / APART_ONE_IN {
                return None;
            }
        }
        let mut rooms = vec![Room::default(); group.resources.count()];
        for (link, _) in demands.iter().flat_map(|demand| &demand.links) {
            rooms[link.index()].capacity = group.resources.capacity(*link);
        }
        let mut race = Race {
            turns: self.turns,
            demands: &demands,
            periods: rates.iter().map(|rate| rate.period).collect(),
            runners: group.jobs.iter().map(|job| job.memory.runner.clone()).collect(),
            step,
            rooms,
            bssi,
            order: Vec::new(),
            takers: Vec::new(),
            bottlenecks: vec![None; count],
        };
        // The first quarter is not measured, since jobs start from their places in another group.
        let [began, ended] = [steps / 4, steps - steps / 4].map(|steps| race.run(steps));
        budget.spend(Budget::EVENT * (steps * count) as u64);
        let span = (steps - steps / 4) as f64 * step;
        let holds_for =
            (length < LONGEST).then(|| Time::from_picos_f64(HOLDS * span * f64::from(length)));
        let bias = if matches!(self.turns, Turns::Ranked(_)) { RANKED_BIAS } else { EQUAL_BIAS };
        for (position, rate) in rates.iter_mut().enumerate() {
            let pace = (ended[position] - began[position]) / span;
            let shortest = rate.period + demands[position].least_delay();
            let period =
                if pace > STARVED { (rate.period / pace).max(shortest) } else { f64::INFINITY };
            rate.bias = bias * (1.0 - shortest / period);
            (rate.contention, rate.period) = ((period - rate.period).max(0.0), period);
            let [whole, compressed] = race.runners[position].work_done;
            let saved = 1.0 - 1.0 / COMPRESSION_RATIO as f64;
            rate.volume *= 1.0 - saved * share(compressed, whole + compressed);
            (rate.source, rate.holds_for) = (report::Estimator::Fluid, holds_for);
        }
        let ids: Vec<JobId> = group.jobs.iter().map(|job| job.id).collect();
        self.sampler.blame((&ids, &demands), &race.bottlenecks, group.resources, &mut rates);
        let memory = |runner| Memory {
            duty: None,
            runner: Runner { laps: 0.0, work_done: [0.0; 2], ..runner },
            length,
        };
        Some(rates.into_iter().zip(race.runners.into_iter().map(memory)).collect())
    }
}

impl Race<'_> {
    /// Returns each job's progress.
    fn run(&mut self, steps: usize) -> Vec<f64> {
        for _ in 0..steps {
            self.line_up();
            let mut silence = 1.0;
            for turn in 0..self.order.len() {
                silence *= 1.0 - self.take_turn(self.order[turn], silence);
            }
            for runner in &mut self.runners {
                runner.origin -= self.step;
            }
            for (link, _) in self.takers.drain(..).flat_map(|job| &self.demands[job].links) {
                let room = &mut self.rooms[link.index()];
                (room.taken, room.claims) = (0.0, 0.0);
            }
        }
        let jobs = self.runners.iter().zip(self.demands).zip(&self.periods);
        jobs.map(|((runner, demand), period)| runner.progress(demand, *period)).collect()
    }

    /// A job's weight among those that divide a link. Ranked jobs do not divide one.
    fn claim(&self, demand: &Demand) -> f64 {
        match self.turns {
            Turns::Ranked(_) => 0.0,
            Turns::ByChunk => demand.work / demand.chunks,
            Turns::ByIteration => demand.work,
        }
    }

    fn line_up(&mut self) {
        self.order.clear();
        for (position, demand) in self.demands.iter().enumerate() {
            let runner = &mut self.runners[position];
            let Some((layer, left)) = runner.candidate(demand, self.step) else { continue };
            if let Turns::Ranked(weighting) = self.turns {
                let stage = &demand.stages[layer];
                let standing = Standing {
                    // The scheduler sees only whole chunks arrive.
                    share_left: (share(left, stage.work) * stage.chunks).ceil() / stage.chunks,
                    depth: layer as f64 / demand.stages.len() as f64,
                    idle_s: Time::from_picos_f64(-runner.origin * demand.hosts.len() as f64)
                        .seconds(),
                };
                let remaining = Elements((standing.share_left * stage.size.0 as f64) as u64 + 1);
                self.bssi.enter(position, remaining, weighting(&standing));
            } else {
                let claim = self.claim(demand);
                for (link, _) in &demand.links {
                    self.rooms[link.index()].claims += claim;
                }
                self.order.push(position);
            }
        }
        self.order.extend(self.bssi.rank());
    }

    /// Returns the share of the step in which the job sends. `silence` is the share in which no better
    /// job does. A job that compresses by rank is then the best, and sends whole chunks on empty links.
    fn take_turn(&mut self, position: usize, silence: f64) -> f64 {
        let demand = self.demands[position];
        let (whole, level) = match demand.compressed {
            Some(_) if demand.bytes == self.demands[self.order[0]].bytes => {
                (silence, LEVEL_WITH_THE_BEST)
            }
            Some(_) => (silence, 0.0),
            None => (0.0, 1.0),
        };
        let mix = |whole: f64, compressed: f64| level * whole + (1.0 - level) * compressed;
        let (speed, most) = demand
            .compressed
            .map_or((1.0, demand.load), |it| (mix(1.0, it.speed), mix(demand.load, it.load)));
        let (mut load, claim) = ((1.0 - whole) * most, self.claim(demand));
        for (link, weight) in &demand.links {
            let room = &mut self.rooms[link.index()];
            let mut left = ((1.0 - whole) * room.capacity - room.taken) / weight;
            if room.claims > claim {
                left *= claim / room.claims;
                room.claims -= claim;
            }
            if left < load - ROUNDING * demand.load {
                (load, self.bottlenecks[position]) = (left, Some(*link));
                if claim == 0.0 && load <= ROUNDING * demand.load {
                    break;
                }
            }
        }
        let rest = if load > ROUNDING * demand.load { speed * load / most } else { 0.0 };
        let sends = whole + rest > ROUNDING;
        self.takers.extend((sends || claim > 0.0).then_some(position));
        if !sends {
            return 0.0;
        }
        let runner = &mut self.runners[position];
        let work = runner.step(demand, self.periods[position], self.step, whole + rest);
        let whole_work = work * whole / (whole + rest);
        let compressed = (work - whole_work) * (1.0 - level / speed);
        runner.work_done =
            [runner.work_done[0] + work - compressed, runner.work_done[1] + compressed];
        let taken = (demand.load * whole_work + most * (work - whole_work) / speed) / self.step;
        for (link, weight) in &demand.links {
            self.rooms[link.index()].taken += taken * weight;
        }
        (work / (whole + rest) / self.step).min(1.0)
    }
}

impl Runner {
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
    fn candidate(&mut self, demand: &Demand, step: f64) -> Option<(usize, f64)> {
        self.emit(demand, 0.0);
        self.ready.back().copied().or_else(|| {
            self.next(demand).filter(|(_, at, _)| *at < step).map(|(layer, _, work)| (layer, work))
        })
    }

    /// Sends at `speed` times its rate alone, and returns the work done.
    fn step(&mut self, demand: &Demand, period: f64, step: f64, speed: f64) -> f64 {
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
    fn progress(&self, demand: &Demand, period: f64) -> f64 {
        let by_compute = self.origin + demand.end_alone + self.delay;
        self.laps * period - by_compute.max(demand.work - self.sent - demand.slack)
    }
}
