//! Fits a software stack to measured steps, and finds how well it predicts runs that it has not seen.

mod least_squares;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::ids::JobId;
use crate::scenario::{self, Draft, Input, Scenario, Stack};
use crate::sim::Simulation;
use crate::workload::transformer::{Estimate, Layout, Traffic};

/// Cross-validation leaves out each of at most this many groups of runs in turn.
const MOST_FOLDS: usize = 8;
/// Runs of one model say little of the next, which well-fitted stacks miss by about this much.
const LEAST_ERROR_FROM_ONE_MODEL: f64 = 0.1;
const STACK_NAME: &str = "calibrated";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub stack: Stack,
    pub runs: Vec<CalibratedRun>,
}

/// A job with a `measured_step`. Times are its step when it runs alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalibratedRun {
    /// The position of its scenario among those that were given.
    pub scenario: usize,
    pub job: String,
    pub measured_s: f64,
    /// With the stack that the first measured job had.
    pub before_s: f64,
    pub fitted_s: f64,
    /// With a stack that was fitted to the other models, or else to the other runs. It needs three runs.
    pub held_out_s: Option<f64>,
}

/// A measured job, alone on its cluster.
pub struct MeasuredRun {
    scenario: Scenario,
    job: String,
    measured_s: f64,
    layout: Layout,
    estimate: Estimate,
    /// What its simulated step was last found to be, over the closed form's.
    correction: f64,
}

/// The jobs of a scenario that have a `measured_step`. There is at least one.
pub fn measured_runs(input: &Input) -> Result<Vec<MeasuredRun>> {
    let read = |scenario: Scenario| {
        let jobs =
            (0..scenario.jobs.len()).filter(|job| scenario.jobs[*job].measured_step.is_some());
        let in_job =
            |job: usize| move |error: Error| error.in_entry("jobs.0", &format!("jobs.{job}"));
        let runs: Vec<_> = jobs
            .map(|job| MeasuredRun::new(&scenario, job).map_err(in_job(job)))
            .collect::<Result<_>>()?;
        let fix = "no job has a `measured_step`. Give one to a transformer job, as in `measured_step = \"8.1 s\"`.";
        Some(runs).filter(|runs| !runs.is_empty()).ok_or_else(|| Error::at("jobs", fix))
    };
    Scenario::read(&input.scenario)
        .and_then(read)
        .map_err(|error| scenario::locate(error, &input.scenario))
}

impl MeasuredRun {
    fn new(whole: &Scenario, position: usize) -> Result<Self> {
        let given = &whole.jobs[position];
        let job = scenario::Job {
            model: given.model.clone(),
            gpus: given.gpus,
            gpu: given.gpu.clone(),
            place: given.place.clone(),
            transformer: given.transformer.clone(),
            measured_step: given.measured_step,
            iterations: Some(1),
            ..scenario::Job::default()
        };
        let mut scenario = Scenario {
            jobs: vec![job],
            failures: Vec::new(),
            organisations: Vec::new(),
            workload: scenario::Workload::default(),
            recovery: scenario::Recovery::default(),
            ..whole.clone()
        };
        scenario.network.fidelity = "flow".into();
        // An earlier fit has seen these runs, so starting from it would flatter the errors.
        scenario.stacks.insert(STACK_NAME.into(), Stack::default());
        let simulation = start(&scenario)?;
        let (plan, id) = (simulation.plan(), JobId(0));
        let layout = plan.job(id).work.model().and_then(|model| model.layout());
        let layout = Layout::clone(layout.expect("only a transformer has a measured step"));
        let host = &plan.cluster.hosts()[0];
        let gpu = plan.cluster.gpu_types.get(host.gpu);
        Ok(Self {
            job: given.name.clone().unwrap_or_else(|| format!("job-{}", position + 1)),
            measured_s: given.measured_step.unwrap_or_default().seconds(),
            estimate: Estimate::new(&layout, &plan.cluster, gpu, host.installed_gpus.max(1)),
            correction: 1.0,
            scenario,
            layout,
        })
    }

    /// The closed form is quick enough to fit with, and the correction makes it agree with the simulation.
    fn predict(&self, stack: Stack) -> f64 {
        let layout = Layout { stack, ..self.layout.clone() };
        self.correction * self.estimate.step_picos(&layout, Traffic::Data) / 1e12
    }

    /// Simulates a step, and corrects the closed form to it.
    fn simulate(&mut self, stack: Stack) -> Result<f64> {
        self.scenario.stacks.insert(STACK_NAME.into(), stack);
        self.scenario.jobs[0].transformer.get_or_insert_default().stack = STACK_NAME.into();
        let mut simulation = start(&self.scenario)?;
        while simulation.advance() {}
        let job = simulation.report().jobs.swap_remove(0);
        let cannot_run = || {
            Error::new(format!("`{}` cannot run: {}.", self.job, job.reason.unwrap_or_default()))
        };
        let step_s = job.transformer.ok_or_else(cannot_run)?.step_s;
        self.correction *= step_s / self.predict(stack);
        Ok(step_s)
    }

    /// Runs with the same count of parameters are of one model.
    fn model(&self) -> u64 {
        self.layout.shape.parameters().0
    }
}

fn start(scenario: &Scenario) -> Result<Simulation> {
    let text = serde_json::to_string(scenario).expect("a scenario is plain data");
    // The place would be in a text that the user never sees.
    Simulation::new(&Input::new(text)).map_err(|error| Error { line: None, column: None, ..error })
}

/// Takes each scenario's [`measured_runs`], and starts from the stack of the first.
pub fn calibrate(by_scenario: Vec<Vec<MeasuredRun>>) -> Result<Calibration> {
    let numbered = by_scenario
        .into_iter()
        .enumerate()
        .flat_map(|(at, runs)| runs.into_iter().map(move |run| (at, run)));
    let (scenarios, mut runs): (Vec<usize>, Vec<MeasuredRun>) = numbered.unzip();
    let base = runs.first().map_or_else(Stack::default, |run| run.layout.stack);
    let simulate = |runs: &mut [MeasuredRun], stack| {
        runs.iter_mut().map(|run| run.simulate(stack)).collect::<Result<Vec<_>>>()
    };
    let before = simulate(&mut runs, base)?;
    let (mut stack, mut fitted) = (base, Vec::new());
    // The second round makes up for what the first changed in the corrections.
    for _ in 0..2 {
        stack = fit(&runs.iter().collect::<Vec<_>>(), base, stack);
        fitted = simulate(&mut runs, stack)?;
    }
    let held_out = cross_validate(&runs, base);
    for (has_experts, error) in [(false, &mut stack.error), (true, &mut stack.error_with_experts)] {
        let tested = runs
            .iter()
            .zip(&held_out)
            .filter(|(run, _)| run.layout.shape.has_experts() == has_experts);
        let (tested, predicted): (Vec<_>, Vec<f64>) =
            tested.filter_map(|(run, step)| Some((run, (*step)?))).unzip();
        let errors =
            tested.iter().zip(predicted).map(|(run, step)| (run.measured_s / step - 1.0).abs());
        if !tested.is_empty() {
            let has_one_model = count_by(tested.iter().map(|run| run.model())).len() == 1;
            let least = if has_one_model { LEAST_ERROR_FROM_ONE_MODEL } else { 0.0 };
            let mean: f64 =
                errors.zip(weights(&tested)).map(|(error, weight)| error * weight).sum();
            *error = rounded(mean.max(least), 2);
        }
    }
    let runs = runs.into_iter().enumerate().map(|(at, run)| CalibratedRun {
        scenario: scenarios[at],
        job: run.job,
        measured_s: run.measured_s,
        before_s: before[at],
        fitted_s: fitted[at],
        held_out_s: held_out[at],
    });
    Ok(Calibration { stack, runs: runs.collect() })
}

fn fit(runs: &[&MeasuredRun], base: Stack, start: Stack) -> Stack {
    let errors = |stack| runs.iter().map(|run| run.measured_s / run.predict(stack) - 1.0).collect();
    let models = count_by(runs.iter().map(|run| run.model())).len();
    let mut stack = least_squares::fit(errors, &weights(runs), models, base, start);
    for (.., value) in stack.constants() {
        *value = rounded(*value, 4);
    }
    stack
}

/// Each run's step by a stack that has not seen its model, or its own measurement if all have one model.
fn cross_validate(runs: &[MeasuredRun], base: Stack) -> Vec<Option<f64>> {
    let mut held_out = vec![None; runs.len()];
    if runs.len() < 3 {
        return held_out;
    }
    let models: Vec<u64> = count_by(runs.iter().map(MeasuredRun::model)).into_keys().collect();
    let fold_of = |at: usize| if models.len() > 1 { models.partition_point(|it| *it < runs[at].model()) } else { at } % MOST_FOLDS;
    for fold in count_by((0..runs.len()).map(fold_of)).into_keys() {
        let (unseen, seen): (Vec<usize>, Vec<usize>) =
            (0..runs.len()).partition(|at| fold_of(*at) == fold);
        let stack = fit(&seen.iter().map(|at| &runs[*at]).collect::<Vec<_>>(), base, base);
        for at in unseen {
            held_out[at] = Some(runs[at].predict(stack));
        }
    }
    held_out
}

/// Each run's weight in the fit. The weights add up to 1. Each scenario name counts equally, and within
/// it each model, however many runs it has.
fn weights(runs: &[&MeasuredRun]) -> Vec<f64> {
    let of_model = count_by(runs.iter().map(|run| (&run.scenario.name, run.model())));
    let of_name = count_by(of_model.keys().map(|(name, _)| *name));
    let share = |run: &&MeasuredRun| {
        of_name.len() * of_name[&run.scenario.name] * of_model[&(&run.scenario.name, run.model())]
    };
    runs.iter().map(|run| 1.0 / share(run) as f64).collect()
}

fn count_by<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
    counts
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value)
}

impl Calibration {
    /// The stack as a table of a scenario.
    pub fn table(&self) -> String {
        let lines =
            self.stack.settings().into_iter().map(|(key, value)| format!("{key} = {value:?}\n"));
        format!("[stacks.{STACK_NAME}]\n{}", lines.collect::<String>())
    }

    /// Writes the stack into a scenario, and gives it to each of `jobs`.
    pub fn write_into(&self, draft: &mut Draft, jobs: impl Iterator<Item = usize>) -> Result<()> {
        for (key, value) in self.stack.settings() {
            draft.set(&format!("stacks.{STACK_NAME}.{key}"), &format!("{value:?}"))?;
        }
        jobs.map(|job| format!("jobs.{job}.transformer.stack"))
            .try_for_each(|key| draft.set(&key, STACK_NAME))
    }
}
