//! Ways to give a group its rates without simulating it. Each knows when it can be trusted.

mod blame;
mod demand;
mod fluid;
mod mean_field;
mod race;
mod runner;

pub(super) use demand::Demand;
use demand::Resources;
use fluid::Fluid;
use mean_field::MeanField;
use runner::Runner;

use super::allowance::Allowance;
use super::rate::Rate;
use crate::base::events::Budget;
use crate::base::ids::JobId;
use crate::network::Standing;
use crate::programs::Exchange;
use crate::sim::baseline::Pace;
use crate::sim::plan::Plan;

/// From this size on, a group's luck evens out, and a window of it is dear.
const LARGE_GROUP: usize = 8;
/// A window is of use if it has this many iterations of each job.
const USEFUL_ITERATIONS: f64 = 16.0;

trait Estimator {
    /// The rates of a group, in its order. `None` leaves the group to the next estimator, or else
    /// to a window.
    fn estimate(&mut self, group: &Group<'_>, budget: &mut Budget) -> Option<Vec<(Rate, Memory)>>;
}

/// A job on sound hardware that it has to itself.
pub(super) struct Subject<'a> {
    pub id: JobId,
    pub alone: Pace,
    pub demand: Option<&'a Demand>,
    pub standing: Standing,
    pub memory: &'a Memory,
}

/// What a job keeps from one estimate to the next, so that the next starts near its answer.
#[derive(Clone, Default)]
pub(super) struct Memory {
    /// The share of its period in which it sends.
    duty: Option<f64>,
    runner: Runner,
    /// How many times the steps of a first fluid estimate its last one had.
    length: u32,
}

struct Group<'a> {
    jobs: &'a [Subject<'a>],
    /// Otherwise its last estimate has only run out.
    has_changed: bool,
    /// Whether a useful window of it would cost more than the run can afford.
    is_window_too_dear: bool,
    is_allowance_spent: bool,
    resources: &'a Resources,
}

impl Group<'_> {
    fn demands(&self) -> Option<Vec<&Demand>> {
        self.jobs.iter().map(|job| job.demand).collect()
    }

    fn has_priorities(&self) -> bool {
        self.jobs.iter().any(|job| job.standing.class != self.jobs[0].standing.class)
    }

    /// Whether it is large, or its tensors go in so many chunks that even a small window is dear.
    fn is_heavy(&self) -> bool {
        const MANY_JOBS: usize = 5;
        self.jobs.len() >= MANY_JOBS || self.has_many_chunks()
    }

    /// Whether even its shortest window is. With many chunks, or with a channel for each worker as
    /// under parameter servers, one iteration costs as much as a whole window of other jobs.
    fn is_any_window_too_dear(&self) -> bool {
        let mut demands = self.jobs.iter().filter_map(|job| job.demand);
        self.is_allowance_spent && (self.has_many_chunks() || demands.any(|it| it.channels > 1))
    }

    fn has_many_chunks(&self) -> bool {
        const CHUNKS_PER_TENSOR: f64 = 4.0;
        let demands = self.jobs.iter().filter_map(|job| job.demand);
        let excess = demands.map(|it| it.chunks - CHUNKS_PER_TENSOR * it.stages.len() as f64);
        excess.sum::<f64>() >= 0.0
    }
}

/// A job that affects no other has its pace alone.
struct Baseline;

impl Estimator for Baseline {
    fn estimate(&mut self, group: &Group<'_>, _: &mut Budget) -> Option<Vec<(Rate, Memory)>> {
        let [only] = group.jobs else { return None };
        Some(vec![(Rate::alone(only.alone), Memory::default())])
    }
}

pub(super) struct Estimators {
    /// In the order that they are asked.
    all: Vec<Box<dyn Estimator>>,
    resources: Resources,
}

impl Estimators {
    pub fn new(plan: &Plan) -> Self {
        let mut all: Vec<Box<dyn Estimator>> = vec![Box::new(Baseline), Box::new(Fluid::new(plan))];
        if plan.settings.collective.turns().is_none() {
            all.push(Box::new(MeanField::new(plan)));
        }
        Self { all, resources: Resources::new(plan) }
    }

    /// `path` is the one that a policy has given the job.
    pub fn demand(
        &mut self,
        plan: &Plan,
        exchange: &Exchange<'_>,
        alone: Pace,
        path: u32,
    ) -> Option<Demand> {
        Demand::of(plan, exchange, alone.volume(), path, &mut self.resources)
    }

    pub fn estimate(
        &mut self,
        jobs: &[Subject<'_>],
        has_changed: bool,
        allowance: &Allowance,
        budget: &mut Budget,
    ) -> Option<Vec<(Rate, Memory)>> {
        // Priorities and weights make any estimate several times less exact than a window.
        if jobs.len() > 1 && !allowance.is_spent() && jobs.iter().any(|it| !it.standing.is_usual())
        {
            return None;
        }
        let demands = jobs.iter().filter_map(|job| job.demand);
        let events: f64 =
            demands.map(|it| (it.chunks + it.stages.len() as f64) * it.channels as f64).sum();
        let work = Allowance::work(USEFUL_ITERATIONS * events, jobs.len());
        let is_window_too_dear = work > allowance.for_measuring();
        let group = Group {
            jobs,
            has_changed,
            is_window_too_dear,
            is_allowance_spent: allowance.is_spent(),
            resources: &self.resources,
        };
        self.all.iter_mut().find_map(|estimator| estimator.estimate(&group, budget))
    }
}
