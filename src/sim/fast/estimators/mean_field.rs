//! Estimates the rates of a large group on full links, without simulating it.
//!
//! At a steady sending rate r, the next iteration waits for the latest, over the layers, of when a
//! layer is ready plus the time to send it and all below it. If the lowest go first, the forward
//! steps below it overlap that. This gives each job's period, and its *duty*: the share of the period
//! in which it sends. Max-min rates, with each load scaled by its duty, give r again, and a few
//! rounds settle both.
//!
//! This ignores who happens to send when, which matters little only among many jobs that are nearly
//! always sending. Other groups are left to a window, unless the run can afford none for them.

use super::blame::BlameSampler;
use super::demand::Demand;
use super::{Estimator, Group, LARGE_GROUP, Memory};
use crate::base::events::Budget;
use crate::base::ids::{JobId, LinkId};
use crate::network::MaxMin;
use crate::report;
use crate::sim::fast::rate::Rate;
use crate::sim::plan::Plan;

/// A job with less duty than this is quiet, and at most one job in [`QUIET_ONE_IN`] may be. With
/// more, the estimate was several percent off in trials.
const BUSY: f64 = 0.65;
const QUIET_ONE_IN: usize = 16;
/// Rounds end when no duty moves by more than this, which is well within the estimate's error.
const SETTLED: f64 = 0.002;
const MOST_ROUNDS: usize = 20;
/// This was measured against `flow`, as `docs/validation.md` describes.
const TYPICAL_ERROR: f64 = 0.01;
/// The error for a group that the estimate does not suit, as a share of the time lost to neighbours.
const LAST_RESORT_BIAS: f64 = 0.25;
/// The same for a group in which any job has a weight.
const WEIGHTED_BIAS: f64 = 0.06;

/// Means over time, on one link.
#[derive(Clone, Copy, Default)]
struct Load {
    /// Each counts by its job's weight.
    senders: f64,
    traffic: f64,
}

pub(super) struct MeanField {
    /// By link.
    loads: Vec<Load>,
    solver: MaxMin<usize>,
    sampler: BlameSampler,
}

impl Estimator for MeanField {
    fn estimate(&mut self, group: &Group<'_>, budget: &mut Budget) -> Option<Vec<(Rate, Memory)>> {
        // Weights that grow are meant to make quiet jobs take turns, which means cannot show.
        let has_growing_weights = group.jobs.iter().any(|job| job.standing.weight_gain != 0.0);
        let is_last_resort = group.is_any_window_too_dear() && !has_growing_weights;
        let suits = group.jobs.len() >= LARGE_GROUP || group.is_window_too_dear && group.is_heavy();
        if !suits && !is_last_resort || group.has_priorities() {
            return None;
        }
        let demands = group.demands()?;
        for link in self.loads.len()..group.resources.count() {
            self.loads.push(Load::default());
            self.solver.add_link(group.resources.capacity(LinkId::new(link)));
        }
        let alone = group.jobs.iter().map(|job| Rate::alone(job.alone));
        let source = report::Estimator::MeanField;
        let mut rates: Vec<Rate> =
            alone.map(|it| Rate { source, error: TYPICAL_ERROR, ..it }).collect();
        let mut duties: Vec<f64> =
            group.jobs.iter().map(|job| job.memory.duty.unwrap_or(1.0)).collect();
        let weights: Vec<f64> = group.jobs.iter().map(|job| job.standing.mean_weight()).collect();
        let bottlenecks = self.settle(&demands, &weights, &mut rates, &mut duties, budget);
        let quiet = duties.iter().filter(|duty| **duty < BUSY).count();
        let bias = match suits && quiet <= duties.len() / QUIET_ONE_IN {
            true if group.jobs.iter().all(|job| job.standing.is_usual()) => 0.0,
            true => WEIGHTED_BIAS,
            false if is_last_resort => LAST_RESORT_BIAS,
            false => return None,
        };
        for rate in &mut rates {
            rate.bias = bias * rate.contention / rate.period;
        }
        let ids: Vec<JobId> = group.jobs.iter().map(|job| job.id).collect();
        self.sampler.blame((&ids, &demands), &bottlenecks, group.resources, &mut rates);
        let memories =
            duties.into_iter().map(|duty| Memory { duty: Some(duty), ..Memory::default() });
        Some(rates.into_iter().zip(memories).collect())
    }
}

impl MeanField {
    pub fn new(plan: &Plan) -> Self {
        Self {
            loads: Vec::new(),
            solver: MaxMin::new(Vec::new()),
            sampler: BlameSampler::new(plan),
        }
    }

    /// Turns `rates` alone into rates together, and returns each job's bottleneck.
    fn settle(
        &mut self,
        demands: &[&Demand],
        weights: &[f64],
        rates: &mut [Rate],
        duties: &mut [f64],
        budget: &mut Budget,
    ) -> Vec<Option<LinkId>> {
        let (mut bottlenecks, mut route) = (vec![None; demands.len()], Vec::new());
        let periods_alone: Vec<f64> = rates.iter().map(|rate| rate.period).collect();
        for _ in 0..MOST_ROUNDS {
            budget.spend(Budget::EVENT * demands.len() as u64);
            self.solver.clear();
            self.tally(demands, weights, rates, duties);
            for (job, demand) in demands.iter().enumerate() {
                route.clear();
                route.extend(demand.links.iter().map(|(link, share)| (*link, share * duties[job])));
                let cap;
                (cap, bottlenecks[job]) =
                    self.while_sending(demand, weights[job], &rates[job], duties[job]);
                self.solver.add(job, &route, cap, Default::default(), weights[job]);
            }
            let mut largest_move: f64 = 0.0;
            for share in self.solver.solve() {
                let (job, rate) = (share.flow, &mut rates[share.flow]);
                rate.contention = demands[job].delay(share.rate);
                rate.period = periods_alone[job] + rate.contention;
                let duty = demands[job].bytes / share.rate / rate.period;
                largest_move =
                    largest_move.max((duty - std::mem::replace(&mut duties[job], duty)).abs());
                bottlenecks[job] = share.bottleneck.or(bottlenecks[job]);
            }
            if largest_move < SETTLED {
                break;
            }
        }
        bottlenecks
    }

    fn tally(&mut self, demands: &[&Demand], weights: &[f64], rates: &[Rate], duties: &[f64]) {
        for (link, _) in demands.iter().flat_map(|demand| &demand.links) {
            self.loads[link.index()] = Load::default();
        }
        for (job, demand) in demands.iter().enumerate() {
            let (senders, traffic) = (weights[job] * duties[job], demand.bytes / rates[job].period);
            for (link, share) in &demand.links {
                let load = &mut self.loads[link.index()];
                load.senders += share * senders;
                load.traffic += share * traffic;
            }
        }
    }

    /// The most that a job can expect while it sends, even where links are not full on average: on
    /// each, what the others leave, or else its weight's part among as many as send on average.
    fn while_sending(
        &self,
        demand: &Demand,
        weight: f64,
        rate: &Rate,
        duty: f64,
    ) -> (f64, Option<LinkId>) {
        let (own_traffic, mut least) = (demand.bytes / rate.period, (demand.cap, None));
        for (link, share) in &demand.links {
            let (capacity, load) = (self.solver.capacity(*link), self.loads[link.index()]);
            let left = (capacity - load.traffic) / share + own_traffic;
            let most = left.max(capacity / (load.senders / weight + share * (1.0 - duty)));
            if most < least.0 {
                least = (most, Some(*link));
            }
        }
        least
    }
}
